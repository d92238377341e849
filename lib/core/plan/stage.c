/* The order of a stage's decisions: what is served, what is launched, and which idle nodes stay. */
#include "plan/stage.h"

#include "explain/screen.h"
#include "pack/construct.h"
#include "pack/eligible.h"
#include "plan/domains.h"

/* More items than this will not fit a tight set of launches again from nothing. */
#define MOST_REPACKED 32

/* Past so many pairs of a shape and a bin, an index finds misfits sooner than trying each does. */
#define MANY_PAIRS 200000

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
    sp_list demands = {.at = SP_NEW(planner->model_arena, sp_entry, work->shape_count)};
    /* A composite fits nowhere if its first member does not. NULL asks for nothing. */
    for (size_t s = 0; s < work->shape_count; s++) {
        const sp_shape *shape = &work->shapes[s];
        const sp_member *first = shape->member_count ? &work->members[shape->members[0]] : NULL;
        demands.at[demands.count++].record =
            first && first->count ? (scaleplan_record *)first->record : NULL;
    }
    sp_screen(planner->scratch, planner->cluster, demands, included);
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
        if (before < MANY_PAIRS && pairs >= MANY_PAIRS)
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
    sp_close_dominated(stage->packer, copies_asked(stage));
    sp_value_items(stage->packer);
    stage->minimiser = sp_minimiser_new(stage->packer);
    stage->packing = sp_packing_new(stage->packer);
    stage->spare = sp_packing_new(stage->packer);
    sp_gangs_open(stage);
    return stage;
}

bool sp_stage_is_complete(const sp_stage *stage) {
    for (size_t g = 0; g < stage->work->gang_count; g++)
        if (stage->possible[g] && !stage->admitted[g])
            return false;
    for (size_t i = 0; i < stage->model->instance.item_count; i++) {
        const sp_shape *shape = &stage->work->shapes[stage->model->shape_of[i]];
        if (!shape->of_gangs && stage->packing->wanted[i] < shape->count)
            return false;
    }
    return true;
}

/* Offers and rows as they were before a search for another end changed them. */
typedef struct terms {
    const sp_offer *offers;
    const sp_row *rows;
} terms;

static terms save_terms(const sp_stage *stage) {
    const sp_instance *instance = &stage->model->instance;
    return (terms){SP_COPY(stage->model->arena, sp_offer, instance->offers, instance->offer_count),
                   SP_COPY(stage->model->arena, sp_row, instance->rows, instance->row_count)};
}

static void restore_terms(sp_stage *stage, terms saved) {
    sp_instance *instance = &stage->model->instance;
    for (size_t o = 0; o < instance->offer_count; o++)
        instance->offers[o] = saved.offers[o];
    for (size_t r = 0; r < instance->row_count; r++)
        instance->rows[r] = saved.rows[r];
    sp_packing_recount(stage->packing);
}

static void buy_no_more(sp_stage *stage, const sp_offer *offer) {
    stage->model->instance.rows[offer->charges->row].capacity =
        stage->packing->charged[offer->charges->row];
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
    sp_instance *instance = &stage->model->instance;
    terms saved = save_terms(stage);
    int last = last_tier(stage, true);
    stage->minimiser->share = 2.0 / SP_MAX(last, 2);
    for (int tier = last; tier > 0; tier--) {
        for (size_t o = 0; o < instance->offer_count; o++) {
            sp_offer *offer = &instance->offers[o];
            offer->cost = offer->tier == tier ? saved.offers[o].cost : 0;
            if (offer->tier > tier)
                buy_no_more(stage, offer);
        }
        sp_packing_recount(stage->packing);
        if (stage->packing->score.cost)
            sp_minimise(stage->minimiser, stage->packing, stage->effort, false);
    }
    stage->minimiser->share = 1;
    restore_terms(stage, saved);
}

/* With the launches settled, idle nodes are what costs: most of all, those that could go now. */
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
    terms saved = save_terms(stage);
    for (size_t o = 0; o < instance->offer_count; o++) {
        sp_offer *offer = &instance->offers[o];
        const sp_origin *origin = &stage->model->origins[o];
        sp_wide price = SP_MAX(origin->price, SP_PRICE_UNIT / 1000);
        offer->cost = origin->role == SP_RELEASABLE ? price
                      : origin->role == SP_IDLE     ? price / 1024
                                                    : 0;
        offer->weight = (double)offer->cost;
        offer->tier = 0;
        if (origin->role == SP_LAUNCHABLE)
            buy_no_more(stage, offer);
    }
    sp_packing_recount(stage->packing);
    sp_value_items(stage->packer);
    stage->minimiser->only_refines = launches && instance->item_count > MOST_REPACKED;
    sp_minimise(stage->minimiser, stage->packing,
                launches ? SCALEPLAN_EFFORT_FAST : SP_MIN(stage->effort, SCALEPLAN_EFFORT_BALANCED),
                false);
    stage->minimiser->only_refines = false;
    restore_terms(stage, saved);
    sp_value_items(stage->packer);
}

/* The packer takes a launch that is free to cost a trace. This is the most that those add up to. */
static sp_wide tie_break_costs(const sp_stage *stage) {
    const sp_instance *instance = &stage->model->instance;
    for (size_t o = 0; o < instance->offer_count; o++)
        if (stage->model->origins[o].role == SP_LAUNCHABLE && !stage->model->origins[o].price &&
            instance->rows[instance->offers[o].charges->row].capacity)
            return copies_asked(stage);
    return 0;
}

sp_wide sp_stage_solve(sp_stage *stage) {
    bool tiers = last_tier(stage, false) > 1;
    bool choices = false;
    for (size_t g = 0; g < stage->work->gang_count; g++)
        choices |= stage->possible[g] && sp_gang_chooses_domain(&stage->work->gangs[g]);
    sp_wide bound = 0;
    stage->minimiser->reports = !tiers && !stage->work->floors;
    if (!sp_admit_all(stage, tiers ? SCALEPLAN_EFFORT_FAST : stage->effort, &bound)) {
        stage->minimiser->reports = false;
        sp_admit_by_priority(stage, true);
        if (!tiers)
            bound = sp_minimise(stage->minimiser, stage->packing, stage->effort, false);
    }
    stage->minimiser->reports = false;
    if (tiers)
        minimise_tiers(stage);
    else if (choices)
        sp_gangs_move(stage);
    empty_idle_nodes(stage);
    if (!sp_stage_is_complete(stage))
        sp_admit_by_priority(stage, false);
    else
        sp_spread_gangs(stage);
    return tiers || choices ? -1 : SP_MAX(bound - tie_break_costs(stage), 0);
}

sp_wide sp_stage_prove(sp_stage *stage, const int64_t *served, sp_wide ceiling) {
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
    sp_wide bound =
        sp_prove(stage->minimiser, stage->packing, ceiling + tie_break_costs(stage), stage->effort);
    return SP_MAX(bound - tie_break_costs(stage), 0);
}
