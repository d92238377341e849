/* The order of a stage's decisions: what is served, what is launched, and which idle nodes stay. */
#include "plan/stage.h"
#include "pack/tuning.h"

#include "model/objective.h"
#include "pack/construct.h"
#include "pack/eligible_offers.h"
#include "plan/domains.h"

static bool fits_somewhere(sp_packer *packer, size_t item, size_t *pairs) {
    const sp_instance *instance = packer->instance;
    sp_eligible eligible = instance->items[item].eligible;
    for (size_t k = sp_eligible_count(instance, eligible); k--;) {
        const sp_offer *offer = &instance->offers[sp_eligible_at(eligible, k)];
        for (size_t b = 0; b < offer->bin_count; b++, ++*pairs)
            if (sp_bin_holds(packer, offer->first_bin + b, item))
                return true;
    }
    return false;
}

static void screen(sp_planner *planner, const sp_work *work, bool *included) {
    /* A composite fits nowhere if its first member does not. */
    for (size_t s = 0; s < work->shape_count; s++) {
        const sp_member *first = &work->members[work->shapes[s].members[0]];
        sp_request request = sp_request_of(planner->model_arena, first, 1);
        if (included[s] && first->count)
            included[s] =
                sp_match_judge(planner->rules->matcher, &(sp_subject){.anchor = SP_NONE}, &request,
                               &planner->rules->matcher->found) == SP_MATCH_FITS;
    }
}

static bool is_possible(const sp_work *work, const sp_gang *gang, const bool *included) {
    if (gang->strategy == SCALEPLAN_STRATEGY_STRICT_PACK)
        return !gang->copies || included[gang->composite];
    for (size_t m = gang->first_member; m < gang->first_member + gang->member_count; m++)
        if (work->members[m].count && !included[work->members[m].shape])
            return false;
    return true;
}

static void keep_what_fits(sp_planner *planner, const sp_stage *stage, bool *included) {
    const sp_work *work = stage->work;
    const sp_instance *instance = &stage->model->instance;
    int64_t most[SP_DENSE] = {0};
    for (size_t b = 0; b < instance->bin_count; b++)
        for (size_t d = 0; d < instance->dense_count; d++)
            most[d] = SP_MAX(most[d], instance->bins[b].capacity->free[d]);
    for (size_t s = 0, pairs = 0; s < work->shape_count; s++) {
        size_t before = pairs;
        included[s] = included[s] && sp_dense_fits(instance, sp_stage_item(stage, s)->need, most) &&
                      fits_somewhere(stage->packer, stage->model->item_of[s], &pairs);
        if (before < SP_PAIRS_BEFORE_INDEX && pairs >= SP_PAIRS_BEFORE_INDEX)
            screen(planner, work, included);
    }
}

/* Leaves out what fits nowhere, and what only impossible gangs ask for. True if that was any. */
static bool exclude_misfits(sp_planner *planner, const sp_stage *stage, bool *included) {
    const sp_work *work = stage->work;
    keep_what_fits(planner, stage, included);
    bool *asked = SP_NEW(planner->model_arena, bool, work->shape_count);
    for (size_t g = 0; g < work->gang_count; g++) {
        stage->possible[g] = is_possible(work, &work->gangs[g], included);
        if (stage->possible[g] && work->gangs[g].composite != SP_NONE)
            asked[work->gangs[g].composite] = true;
    }
    for (size_t m = 0; m < work->member_count; m++) {
        const sp_member *member = &work->members[m];
        if (member->shape != SP_NONE && member->count &&
            (member->gang == SP_NONE || stage->possible[member->gang]))
            asked[member->shape] = true;
    }
    size_t count = 0;
    for (size_t s = 0; s < work->shape_count; s++) {
        included[s] &= asked[s];
        count += included[s];
    }
    return count < stage->model->instance.item_count;
}

static void build(sp_stage *stage, sp_planner *planner, const sp_supply *supply,
                  const bool *included) {
    stage->model =
        sp_model_build(planner->model_arena, planner->scratch, supply, stage->work, included);
    stage->packer = sp_packer_new(planner->model_arena, planner->scratch, &stage->model->instance,
                                  planner->callbacks);
}

static int64_t copies_asked(const sp_stage *stage) {
    int64_t copies = 0;
    for (size_t m = 0; m < stage->work->member_count; m++) {
        const sp_member *member = &stage->work->members[m];
        if (member->gang == SP_NONE ? stage->model->item_of[member->shape] != SP_NONE
                                    : stage->possible[member->gang])
            copies += member->count;
    }
    return copies;
}

sp_stage *sp_stage_open(sp_planner *planner, const sp_supply *supply, const sp_work *work,
                        scaleplan_effort effort) {
    sp_arena *arena = planner->model_arena;
    if (!work->shape_count)
        return NULL;
    sp_stage *stage = SP_NEW(arena, sp_stage, 1);
    stage->work = work;
    stage->effort = effort;
    stage->possible = SP_NEW(arena, bool, work->gang_count);
    stage->admitted = SP_NEW(arena, bool, work->gang_count);
    stage->choices = SP_NEW(arena, sp_domain_choice, work->gang_count);
    bool *included = SP_NEW(arena, bool, work->shape_count);
    for (size_t s = 0; s < work->shape_count; s++)
        included[s] = work->shapes[s].count != 0;
    sp_mark mark = sp_arena_mark(arena);
    build(stage, planner, supply, included);
    /* Built again without them, misfits cannot sway the search. */
    if (exclude_misfits(planner, stage, included)) {
        sp_arena_rewind(arena, mark);
        build(stage, planner, supply, included);
    }
    if (!stage->model->instance.item_count)
        return NULL;
    stage->packer->ticks = stage->packer->open_bin.ticks = 0;
    /* Until work is split by domain, nothing tells the presolve that domains differ. */
    if (!work->topology || work->levels)
        sp_presolve(&stage->model->instance, planner->scratch, copies_asked(stage));
    sp_value_items(stage->packer);
    stage->minimiser = sp_minimiser_new(stage->packer);
    stage->packing = sp_packing_new(stage->packer);
    stage->spare = sp_packing_new(stage->packer);
    sp_gangs_open(stage);
    return stage;
}

bool sp_stage_is_complete(const sp_stage *stage) {
    const sp_work *work = stage->work;
    for (size_t g = 0; g < work->gang_count; g++)
        if (stage->possible[g] && !stage->admitted[g] &&
            work->gangs[g].priority >= work->min_priority)
            return false;
    for (size_t i = 0; i < stage->model->instance.item_count; i++) {
        const sp_shape *shape = &work->shapes[stage->model->shape_of[i]];
        if (!shape->of_gangs && stage->packing->wanted[i] < shape->count &&
            shape->priority >= work->min_priority)
            return false;
    }
    return true;
}

static void use_objective(sp_stage *stage, sp_instance *instance) {
    stage->packer->instance = instance;
    sp_packing_recount(stage->packing);
}

static int last_tier(const sp_stage *stage, bool only_bought) {
    int last = 0;
    for (size_t o = 0; o < stage->model->instance.offer_count; o++)
        if (!only_bought || stage->packing->bought[o])
            last = SP_MAX(last, stage->model->instance.offers[o].tier);
    return last;
}

/* Types of the lowest priority are cut down first, with all others free. */
static void minimise_tiers(sp_stage *stage) {
    if (stage->effort != SCALEPLAN_EFFORT_FAST && sp_domains_are_searched(stage)) {
        use_objective(stage, sp_objective_of_tier(stage->model, stage->packing->charged,
                                                  last_tier(stage, false)));
        sp_search_domains(stage);
    }
    int last = last_tier(stage, true);
    stage->minimiser->share = 2.0 / SP_MAX(last, 2);
    for (int tier = last; tier > 0; tier--) {
        use_objective(stage, sp_objective_of_tier(stage->model, stage->packing->charged, tier));
        if (stage->packing->score.cost)
            sp_minimise(stage->minimiser, stage->packing, stage->effort, false);
    }
    stage->minimiser->share = 1;
    use_objective(stage, &stage->model->instance);
}

/* With the launches fixed, work moves off idle nodes so that they can go. */
static void empty_idle_nodes(sp_stage *stage) {
    sp_instance *instance = &stage->model->instance;
    bool any = false;
    for (size_t o = 0; o < instance->offer_count; o++) {
        sp_role role = stage->model->origins[o].role;
        any |= stage->packing->bought[o] && (role == SP_IDLE || role == SP_RELEASABLE);
    }
    if (!any)
        return;
    bool launches = stage->packing->score.cost != 0;
    use_objective(stage, sp_objective_of_idle_nodes(stage->model, stage->packing->charged));
    sp_value_items(stage->packer);
    stage->minimiser->only_refines = launches && instance->item_count > SP_MOST_REPACKED;
    sp_minimise(stage->minimiser, stage->packing,
                launches ? SCALEPLAN_EFFORT_FAST : SP_MIN(stage->effort, SCALEPLAN_EFFORT_BALANCED),
                false);
    stage->minimiser->only_refines = false;
    use_objective(stage, instance);
    sp_value_items(stage->packer);
}

/* A launch with a price of 0 has a tie-break cost. This is the most that those add up to. */
static sp_wide tie_break_costs(const sp_stage *stage) {
    const sp_instance *instance = &stage->model->instance;
    for (size_t o = 0; o < instance->offer_count; o++)
        if (stage->model->origins[o].role == SP_LAUNCHABLE && !stage->model->origins[o].price &&
            instance->rows[instance->offers[o].charges->row].capacity)
            return copies_asked(stage);
    return 0;
}

/* What is left to do once the launches are chosen. */
static void tidy(sp_stage *stage) {
    empty_idle_nodes(stage);
    if (!sp_stage_is_complete(stage))
        sp_admit_by_priority(stage, false);
    else
        sp_spread_gangs(stage);
}

bool sp_stage_has_choices(const sp_stage *stage) {
    for (size_t g = 0; g < stage->work->gang_count; g++)
        if (stage->possible[g] && sp_gang_chooses_domain(&stage->work->gangs[g]))
            return true;
    return false;
}

sp_wide sp_stage_solve(sp_stage *stage) {
    bool tiers = last_tier(stage, false) > 1;
    bool choices = sp_stage_has_choices(stage);
    sp_wide bound = 0;
    stage->minimiser->reports = !tiers && !stage->work->floors && !stage->work->topology;
    if (!sp_admit_all(stage, tiers ? SCALEPLAN_EFFORT_FAST : stage->effort, &bound)) {
        stage->minimiser->reports = false;
        sp_admit_by_priority(stage, true);
        if (!tiers)
            bound = sp_minimise(stage->minimiser, stage->packing, stage->effort, false);
    }
    stage->minimiser->reports = false;
    bound = tiers || choices ? -1 : bound;
    if (tiers)
        minimise_tiers(stage);
    else if (stage->effort != SCALEPLAN_EFFORT_FAST && sp_domains_are_searched(stage))
        bound = sp_search_domains(stage);
    else if (choices)
        sp_gangs_move(stage);
    tidy(stage);
    sp_admit_without_launches(stage);
    return bound < 0 ? -1 : SP_MAX(bound - tie_break_costs(stage), 0);
}

static bool is_launched(const sp_stage *stage, const sp_group *group) {
    const sp_model *model = stage->model;
    return model->origins[model->instance.bins[group->pattern->bin].offer].role == SP_LAUNCHABLE;
}

/* Searches for the cheapest launches for the work that is on launches, and moves no other. */
static void minimise_launches(sp_stage *stage) {
    sp_packing *all = stage->packing, *launches = stage->spare;
    sp_packing_assign(launches, all);
    for (size_t g = 0; g < launches->groups.count; g++)
        if (launches->groups.at[g].count && !is_launched(stage, &launches->groups.at[g]))
            sp_packing_take(launches, g, launches->groups.at[g].count);
    while (launches->open_count)
        sp_packing_want(launches, launches->open[0], -launches->left[launches->open[0]]);
    for (size_t g = 0; g < all->groups.count; g++)
        if (all->groups.at[g].count && is_launched(stage, &all->groups.at[g]))
            sp_packing_take(all, g, all->groups.at[g].count);
    stage->packer->instance = sp_objective_of_rest(stage->model, all->charged);
    sp_minimise(stage->minimiser, launches, stage->effort, false);
    stage->packer->instance = &stage->model->instance;
    for (size_t g = 0; g < launches->groups.count; g++)
        if (launches->groups.at[g].count)
            sp_packing_place(all, launches->groups.at[g].pattern, launches->groups.at[g].count);
    sp_packing_commit(all);
}

bool sp_stage_solve_from(sp_stage *stage, const sp_planner *planner, const sp_serving *start,
                         bool exact) {
    bool whole = sp_restore_packing(stage, planner, start, exact);
    sp_admit_by_priority(stage, false);
    if (!exact && stage->packing->score.cost && last_tier(stage, false) <= 1)
        minimise_launches(stage);
    if (!exact)
        tidy(stage);
    sp_admit_without_launches(stage);
    return whole;
}

void sp_stage_want(sp_stage *stage, const int64_t *served) {
    const sp_work *work = stage->work;
    for (size_t m = 0; m < work->member_count; m++) {
        const sp_member *member = &work->members[m];
        if (!served[m])
            continue;
        if (member->gang == SP_NONE) {
            sp_packing_want(stage->packing, stage->model->item_of[member->shape], served[m]);
        } else if (!stage->admitted[member->gang]) {
            stage->admitted[member->gang] = true;
            sp_gang_want(stage, member->gang, sp_gang_anywhere(&work->gangs[member->gang]), 1);
        }
    }
}

sp_wide sp_stage_prove(sp_stage *stage, const int64_t *served, sp_wide ceiling) {
    sp_stage_want(stage, served);
    sp_wide bound =
        sp_prove(stage->minimiser, stage->packing, ceiling + tie_break_costs(stage), stage->effort);
    return SP_MAX(bound - tie_break_costs(stage), 0);
}
