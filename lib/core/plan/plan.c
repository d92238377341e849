#include "plan/plan.h"

#include "bound/bound.h"
#include "plan/trim.h"

static bool serves_no_more(const sp_work *asked, const int64_t *served, const int64_t *other) {
    for (size_t m = 0; m < asked->member_count; m++)
        if (served[m] > other[m])
            return false;
    return true;
}

/* A bound from the search holds for any plan that serves all that the search did. */
static sp_wide lower_bound(sp_planner *planner, const sp_decision *decision,
                           const sp_trimmed *trimmed, sp_wide cost, scaleplan_effort effort) {
    if (decision->bound >= 0 && decision->bound <= cost)
        return decision->bound;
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
                 serves_no_more(&planner->rules->floors, search->floors.served,
                                trimmed->floors.served) &&
                 serves_no_more(&planner->rules->demands, search->demands.served,
                                trimmed->demands.served);
        bound = proven ? SP_MAX(bound, search->bound) : bound;
    }
    /* A search of a large cluster with capacity to spare leaves the proof until now. */
    if ((!proven || !bound) && !mins_deferred && bound < cost) {
        sp_wide afresh = sp_prove_for(planner, decision->start, trimmed->floors.served,
                                      trimmed->demands.served, cost, effort);
        bound = SP_MAX(bound, afresh);
    }
    return sp_checked_bound(bound, cost);
}

/* Whether the plan launches some type until a limit allows no more. */
static bool meets_limit(sp_planner *planner, const sp_decision *decision, const int64_t *launch) {
    const sp_wide *charged = sp_situation_charges(planner, planner->arena, decision->end, true);
    for (size_t t = 0; t < planner->cluster->type_count; t++)
        if (launch[t] && !sp_may_launch(planner, decision->end, charged, t))
            return true;
    return false;
}

sp_result sp_plan(sp_arena *arena, sp_workspace *workspace, const sp_rules *rules,
                  const sp_result *base) {
    const sp_cluster *cluster = rules->cluster;
    sp_planner *planner = sp_planner_new(arena, workspace, rules);
    planner->blind &= !base;
    sp_decision decision = sp_remove_unwanted(planner, base);
    sp_settle(planner, &decision, base ? NULL : sp_last_packing(planner), workspace->effort);
    sp_trimmed trimmed = sp_trim(planner, &decision);
    sp_result result = {.rules = rules, .launch = trimmed.launch, .cancel = decision.cancelled};
    for (size_t t = 0; t < cluster->type_count; t++)
        result.cost +=
            (sp_wide)cluster->types[t].price * cluster->types[t].hosts * result.launch[t];
    /* A trial is made only where the waiting work alone needs no launch. */
    if (!base)
        result.bound = lower_bound(planner, &decision, &trimmed, result.cost, workspace->effort);
    if (!base && result.cost && !planner->callbacks->stopped &&
        meets_limit(planner, &decision, result.launch))
        result.last_copies =
            sp_find_last_copies(planner, decision.start, trimmed.demands.served, result.cost);
    result.placements = sp_place_members(planner, &decision, &rules->demands, &trimmed.demands);
    result.floor_placements = sp_place_members(planner, &decision, &rules->floors, &trimmed.floors);
    sp_list_actions(planner, &decision, &trimmed, &result);
    return result;
}
