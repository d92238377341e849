#include "plan/draft.h"

#include "plan/write.h"

static bool serves_no_more(const sp_work *asked, const int64_t *served, const int64_t *other) {
    for (size_t m = 0; m < asked->member_count; m++)
        if (served[m] > other[m])
            return false;
    return true;
}

/* A bound from the search holds for any plan that serves all that the search did. */
static sp_wide lower_bound(sp_planner *planner, const sp_decision *decision,
                           const sp_trimmed *trimmed, sp_wide cost, scaleplan_effort effort) {
    bool mins_deferred = false;
    for (size_t t = 0; t < planner->cluster->type_count; t++)
        mins_deferred |= trimmed->min_missing[t] &&
                         trimmed->launch[t] < decision->end.coming[t] - decision->start.coming[t];
    sp_wide bound = 0;
    bool proven = false;
    for (int level = SCALEPLAN_EFFORT_FAST; level <= (int)effort && !mins_deferred; level++) {
        const sp_outcome *search = sp_recall(planner, decision->start, (scaleplan_effort)level);
        if (!search)
            continue;
        proven = search->bound >= 0 &&
                 serves_no_more(&planner->floors, search->floors.served, trimmed->floors.served) &&
                 serves_no_more(&planner->demands, search->demands.served, trimmed->demands.served);
        bound = proven ? SP_MAX(bound, search->bound) : bound;
    }
    if (!proven && !mins_deferred && bound < cost) {
        sp_wide afresh = sp_prove_for(planner, decision->start, trimmed->floors.served,
                                      trimmed->demands.served, cost, effort);
        bound = SP_MAX(bound, afresh);
    }
    return SP_MIN(bound, cost);
}

void sp_plan_draft(sp_workspace *workspace, const sp_cluster *cluster, scaleplan_effort effort,
                   scaleplan_plan *plan) {
    sp_planner *planner = sp_planner_new(workspace->arena, cluster, &workspace->callbacks);
    planner->model_arena = workspace->model_arena;
    planner->scratch = workspace->scratch;
    sp_decision decision = {0};
    sp_remove_unwanted(planner, &decision);
    sp_settle(planner, &decision, effort);
    sp_trimmed trimmed = sp_trim(planner, &decision);
    sp_wide cost = 0;
    for (size_t t = 0; t < cluster->type_count; t++)
        cost += (sp_wide)cluster->types[t].price * cluster->types[t].hosts * trimmed.launch[t];
    sp_wide bound = lower_bound(planner, &decision, &trimmed, cost, effort);

    scaleplan_record *root = scaleplan_plan_root(plan);
    sp_write_actions(planner, &decision, &trimmed, root);
    sp_write_placements(planner, &decision, &planner->demands, &trimmed.demands, root);
    sp_write_placements(planner, &decision, &planner->floors, &trimmed.floors, root);
    scaleplan_record *costs = scaleplan_record_add(root, SCALEPLAN_FIELD_COST);
    scaleplan_record_set_number(costs, SCALEPLAN_FIELD_LAUNCH, sp_price_to_number(cost));
    scaleplan_record_set_number(costs, SCALEPLAN_FIELD_LOWER_BOUND, sp_price_to_number(bound));
}
