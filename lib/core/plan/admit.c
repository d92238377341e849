/* What is served: everything if that can be done, else as much as can be at each priority. */
#include "model/objective.h"
#include "pack/sequential_pattern.h"
#include "pack/tuning.h"
#include "plan/domains.h"

/* A run of the items, and of the gangs in their order. */
typedef struct level {
    size_t first_item, end_item, first_gang, end_gang;
} level;

static const sp_shape *shape_of(const sp_stage *stage, size_t item) {
    return &stage->work->shapes[stage->model->shape_of[item]];
}

/* All the work that launches may be made for. */
static level above_cutoff(const sp_stage *stage) {
    const sp_work *work = stage->work;
    level part = {0, stage->model->instance.item_count, 0, work->gang_count};
    while (part.end_item && shape_of(stage, part.end_item - 1)->priority < work->min_priority)
        part.end_item--;
    while (part.end_gang &&
           work->gangs[work->gang_order[part.end_gang - 1]].priority < work->min_priority)
        part.end_gang--;
    return part;
}

static void want_demands(sp_stage *stage, level part) {
    for (size_t i = part.first_item; i < part.end_item; i++)
        if (!shape_of(stage, i)->of_gangs)
            sp_packing_want(stage->packing, i,
                            shape_of(stage, i)->count - stage->packing->wanted[i]);
}

/* Wants the waiting gangs that have no domain to choose, or (with `admit`) marks them as placed. */
static void take_plain_gangs(sp_stage *stage, level part, bool admit) {
    for (size_t k = part.first_gang; k < part.end_gang; k++) {
        size_t index = stage->work->gang_order[k];
        const sp_gang *gang = &stage->work->gangs[index];
        if (!sp_gang_waits(stage, index) || sp_gang_chooses_domain(gang))
            continue;
        if (admit)
            stage->admitted[index] = true;
        else
            sp_gang_want(stage, index, sp_gang_anywhere(gang), 1);
    }
}

void sp_start_over(sp_stage *stage) {
    sp_packing_empty(stage->packing);
    for (size_t i = 0; i < stage->model->instance.item_count; i++)
        sp_packing_want(stage->packing, i, -stage->packing->wanted[i]);
    sp_packing_commit(stage->packing);
    for (size_t g = 0; g < stage->work->gang_count; g++)
        stage->admitted[g] = false;
    sp_domains_forget(stage);
}

static void start_admitting(sp_stage *stage) {
    static const uint64_t ticks[] = SP_ADMISSION_TICKS;
    stage->minimiser->last_tick = sp_packer_work(stage->packer) + ticks[stage->effort];
    stage->epoch++;
}

/* The cheapest domain for each gang in turn may leave no room for the rest. */
static bool place_in_any_domains(sp_stage *stage, level all) {
    sp_start_over(stage);
    take_plain_gangs(stage, all, false);
    want_demands(stage, all);
    for (size_t k = 0; k < all.end_gang; k++) {
        size_t index = stage->work->gang_order[k];
        const sp_gang *gang = &stage->work->gangs[index];
        if (sp_gang_waits(stage, index) && sp_gang_chooses_domain(gang)) {
            sp_gang_want(stage, index, sp_gang_anywhere(gang), 1);
            stage->admitted[index] = true;
        }
    }
    stage->minimiser->reports = false;
    return sp_search_domains(stage) >= 0;
}

static bool admit_choosing_gangs(sp_stage *stage, level all, bool largest_first) {
    bool placed = true;
    start_admitting(stage);
    for (size_t k = 0; k < all.end_gang && placed; k++) {
        size_t gang = stage->work->gang_order[largest_first ? all.end_gang - 1 - k : k];
        if (sp_gang_waits(stage, gang) && sp_gang_chooses_domain(&stage->work->gangs[gang]))
            placed = sp_gang_admit(stage, gang, true) || !stage->possible[gang];
    }
    stage->minimiser->last_tick = UINT64_MAX;
    return placed;
}

/* For too many shapes to search: gangs choose among what the rest leaves, or can be moved to leave,
 * and those that are hardest to place choose first. */
static bool place_choosing_gangs_last(sp_stage *stage, level all, scaleplan_effort effort) {
    sp_start_over(stage);
    take_plain_gangs(stage, all, false);
    want_demands(stage, all);
    stage->minimiser->reports = false;
    sp_minimise(stage->minimiser, stage->packing, SCALEPLAN_EFFORT_FAST, true);
    if (stage->packing->open_count || !admit_choosing_gangs(stage, all, true))
        return false;
    sp_minimise(stage->minimiser, stage->packing, effort, true);
    return true;
}

bool sp_admit_all(sp_stage *stage, scaleplan_effort effort, sp_wide *bound) {
    level all = above_cutoff(stage);
    bool placed = admit_choosing_gangs(stage, all, false);
    if (placed) {
        take_plain_gangs(stage, all, false);
        want_demands(stage, all);
        *bound = sp_minimise(stage->minimiser, stage->packing, effort, true);
        placed = !stage->packing->open_count;
    }
    if (!placed && sp_domains_are_searched(stage))
        placed = place_in_any_domains(stage, all);
    else if (!placed && sp_stage_has_choices(stage))
        placed = place_choosing_gangs_last(stage, all, effort);
    if (placed)
        take_plain_gangs(stage, all, true);
    else
        sp_start_over(stage);
    return placed;
}

static void place_greedily(sp_stage *stage) {
    sp_greedy(stage->packing, (sp_heuristic){.values = stage->packer->values, .size_bias = 1});
}

/* Tries them all at once, and then by halves, so that few tries are made where most fit. */
static void admit_plain_gangs(sp_stage *stage, level part, bool repack) {
    if (part.end_gang - part.first_gang == 1) {
        size_t gang = stage->work->gang_order[part.first_gang];
        if (sp_gang_waits(stage, gang) && !sp_gang_chooses_domain(&stage->work->gangs[gang]))
            sp_gang_admit(stage, gang, repack);
        return;
    }
    sp_packing_commit(stage->packing);
    take_plain_gangs(stage, part, false);
    place_greedily(stage);
    if (!stage->packing->open_count) {
        take_plain_gangs(stage, part, true);
        return;
    }
    sp_packing_rollback(stage->packing, 0);
    size_t middle = (part.first_gang + part.end_gang) / 2;
    admit_plain_gangs(stage, (level){0, 0, part.first_gang, middle}, repack);
    admit_plain_gangs(stage, (level){0, 0, middle, part.end_gang}, repack);
}

static void set_optional(sp_stage *stage, level part, bool optional) {
    for (size_t i = part.first_item; i < part.end_item; i++)
        stage->model->instance.items[i].optional = optional && !shape_of(stage, i)->of_gangs;
}

static void admit_demands(sp_stage *stage, level part, bool repack) {
    sp_packing *packing = stage->packing;
    set_optional(stage, part, true);
    want_demands(stage, part);
    place_greedily(stage);
    if (packing->open_count && repack &&
        !sp_packer_spent(stage->packer, stage->minimiser->last_tick)) {
        sp_minimise(stage->minimiser, packing, stage->effort, false);
        stage->epoch++;
        place_greedily(stage);
    }
    while (packing->open_count)
        sp_packing_want(packing, packing->open[0], -packing->left[packing->open[0]]);
    set_optional(stage, part, false);
    sp_packing_commit(packing);
}

static void admit_levels(sp_stage *stage, level all, bool repack) {
    const sp_work *work = stage->work;
    start_admitting(stage);
    for (level part = {0, all.first_item, 0, all.first_gang}; part.end_item < all.end_item;) {
        part = (level){part.end_item, part.end_item, part.end_gang, part.end_gang};
        int64_t priority = shape_of(stage, part.first_item)->priority;
        while (part.end_item < all.end_item && shape_of(stage, part.end_item)->priority == priority)
            part.end_item++;
        for (; part.end_gang < work->gang_count &&
               work->gangs[work->gang_order[part.end_gang]].priority >= priority;
             part.end_gang++) {
            size_t gang = work->gang_order[part.end_gang];
            if (sp_gang_waits(stage, gang) && sp_gang_chooses_domain(&work->gangs[gang]))
                sp_gang_admit(stage, gang, repack);
        }
        admit_plain_gangs(stage, part, repack);
        admit_demands(stage, part, repack);
    }
    stage->minimiser->last_tick = UINT64_MAX;
    for (size_t g = 0; g < work->gang_count; g++)
        stage->admitted[g] |= !work->gangs[g].copies;
}

void sp_admit_by_priority(sp_stage *stage, bool repack) {
    admit_levels(stage, above_cutoff(stage), repack);
}

void sp_admit_without_launches(sp_stage *stage) {
    level above = above_cutoff(stage);
    level below = {above.end_item, stage->model->instance.item_count, above.end_gang,
                   stage->work->gang_count};
    if (below.first_item == below.end_item)
        return;
    sp_model_end_launches(stage->model, stage->packing->charged);
    admit_levels(stage, below, false);
}
