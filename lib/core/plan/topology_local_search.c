/* Ruin and recreate under the rules of topology. It finds what no assignment to domains can say:
 * which nodes there are at all, and who shares one. */
#include "plan/topology_local_search.h"

#include "pack/tuning.h"

/* A score has what is missing by priority, then the cost of each tier from the last, then these. */
enum {
    IDLE_PRICE,
    MISSING_BELOW_CUTOFF,
    LAST_FIGURES
};

static size_t tier_count(const sp_repairer *repairer) {
    const sp_instance *instance = &repairer->map.model->instance;
    return instance->offer_count ? (size_t)instance->offers[instance->offer_count - 1].tier : 0;
}

static size_t score_length(const sp_repairer *repairer) {
    return repairer->map.work->shape_count + tier_count(repairer) + LAST_FIGURES;
}

static sp_scored scored(const sp_repairer *repairer, sp_arena *arena, sp_serving serving) {
    const sp_work *work = repairer->map.work;
    const sp_cluster *cluster = repairer->planner->cluster;
    sp_scored result = {.serving = serving,
                        .score = SP_NEW(arena, sp_wide, score_length(repairer))};
    sp_wide *last = result.score + work->shape_count + tier_count(repairer);
    int64_t *missing = SP_NEW(arena, int64_t, work->shape_count);
    sp_count_missing(work, serving.served, missing);
    for (size_t s = 0; s < work->shape_count; s++)
        result.score[s] = missing[s];
    for (size_t m = 0; m < work->member_count; m++)
        last[MISSING_BELOW_CUTOFF] += work->members[m].count - serving.served[m];
    sp_limit_usage usage = sp_usage_of(arena, repairer->supply, &serving);
    for (size_t t = 0; t < cluster->type_count; t++) {
        int64_t launched = usage.used[t] - repairer->supply->coming[t];
        if (launched <= 0)
            continue;
        size_t offer = repairer->map.offer_of[t];
        const sp_offer *own = &repairer->map.model->instance.offers[offer];
        last[-own->tier] += own->cost * launched;
        result.cost += repairer->map.model->origins[offer].price * launched;
    }
    for (size_t b = 0; b < serving.batches.count; b++) {
        size_t node = serving.batches.at[b].host_patterns->node;
        sp_role role =
            node == SP_NONE ? SP_STAYING : repairer->supply->roles[cluster->nodes[node].replica];
        if (role != SP_STAYING)
            last[IDLE_PRICE] += (1 + (sp_wide)cluster->nodes[node].price) *
                                (role == SP_RELEASABLE ? SP_UNEXPIRED_DISCOUNT : 1);
    }
    result.uses_idle = last[IDLE_PRICE] != 0;
    return result;
}

static int score_order(const sp_repairer *repairer, const sp_scored *a, const sp_scored *b) {
    for (size_t i = 0, length = score_length(repairer); b->score && i < length; i++)
        if (a->score[i] != b->score[i])
            return SP_ORDER(a->score[i], b->score[i]);
    return b->score ? 0 : -1;
}

sp_serving sp_serving_copy(sp_arena *arena, const sp_work *work, const sp_serving *serving) {
    sp_serving copy = {.served = SP_COPY(arena, int64_t, serving->served, work->member_count)};
    copy.batches.count = copy.batches.capacity = serving->batches.count;
    copy.batches.at = SP_COPY(arena, sp_batch, serving->batches.at, serving->batches.count);
    for (sp_batch *batch = copy.batches.at; batch < SP_END(copy.batches); batch++) {
        batch->host_patterns =
            SP_COPY(arena, sp_host_pattern, batch->host_patterns, batch->host_pattern_count);
        for (size_t p = 0; p < batch->host_pattern_count; p++) {
            sp_host_pattern *own = &batch->host_patterns[p];
            own->entries = SP_COPY(arena, sp_pattern_entry, own->entries, own->entry_count);
            own->device_uses =
                SP_COPY(arena, sp_device_use, own->device_uses, own->device_use_count);
        }
    }
    return copy;
}

static sp_scored kept(const sp_repairer *repairer, sp_scored trial) {
    sp_arena *arena = repairer->map.arena;
    trial.serving = sp_serving_copy(arena, repairer->map.work, &trial.serving);
    trial.score = SP_COPY(arena, sp_wide, trial.score, score_length(repairer));
    return trial;
}

/* Returns whether the repair serves all. */
static bool offer(const sp_repairer *repairer, const sp_serving *serving, bool cautious,
                  sp_scored *best, bool *intact) {
    sp_arena *scratch = repairer->planner->scratch;
    sp_mark mark = sp_arena_mark(scratch);
    sp_repair_style style = {.cautious = cautious};
    sp_scored trial =
        scored(repairer, scratch, sp_repair(repairer, scratch, serving, style, intact));
    if (score_order(repairer, &trial, best) < 0)
        *best = kept(repairer, trial);
    bool all = sp_serves_as_much(repairer->map.work, &trial.serving, repairer->counts);
    sp_arena_rewind(scratch, mark);
    return all;
}

bool sp_offer_serving(const sp_repairer *repairer, const sp_serving *serving, sp_scored *best) {
    bool intact = false;
    if (!offer(repairer, serving, false, best, &intact))
        offer(repairer, serving, true, best, &intact);
    return intact;
}

bool sp_serves_as_much(const sp_work *work, const sp_serving *serving, const int64_t *served) {
    for (size_t m = 0; m < work->member_count; m++)
        if (serving->served[m] < served[m] && work->members[m].priority >= work->min_priority)
            return false;
    return true;
}

/* ---- Ruins ---- */

/* Takes out every copy of `shape`, or with SP_NONE of all shapes, that a repair can put back. */
static void clear(const sp_work *work, sp_batch *batch, size_t shape) {
    for (size_t p = 0; p < batch->host_pattern_count; p++) {
        sp_host_pattern *pattern = &batch->host_patterns[p];
        size_t left = 0;
        for (size_t e = 0; e < pattern->entry_count; e++) {
            size_t own = pattern->entries[e].item;
            if ((shape != SP_NONE && own != shape) || !sp_repair_may_place(work, own))
                pattern->entries[left++] = pattern->entries[e];
        }
        pattern->entry_count = left;
    }
}

/* One replica of the batch, apart from the rest. */
static sp_batch *one_of(sp_arena *arena, const sp_work *work, sp_serving *serving, size_t index) {
    if (serving->batches.at[index].replicas == 1)
        return &serving->batches.at[index];
    sp_serving alone = {{&serving->batches.at[index], 1, 1}, serving->served};
    sp_batch batch = *sp_serving_copy(arena, work, &alone).batches.at;
    batch.replicas = 1;
    serving->batches.at[index].replicas--;
    SP_PUSH(arena, serving->batches, batch);
    return &serving->batches.at[serving->batches.count - 1];
}

static void add_any_launch(const sp_repairer *repairer, sp_arena *arena, sp_serving *serving) {
    const sp_cluster *cluster = repairer->planner->cluster;
    if (!cluster->type_count)
        return;
    size_t type = repairer->planner->rules
                      ->type_order[sp_random_below(repairer->map.packer, cluster->type_count)];
    sp_limit_usage usage = sp_usage_of(arena, repairer->supply, serving);
    if (sp_usage_may_use(&usage, type))
        SP_PUSH(arena, serving->batches, (sp_batch){.type = type, .replicas = 1});
}

/* One that the serving holds. It has a batch, and none that is empty. */
static size_t any_shape(sp_packer *packer, const sp_serving *serving) {
    const sp_host_pattern *pattern =
        serving->batches.at[sp_random_below(packer, serving->batches.count)].host_patterns;
    while (!pattern->entry_count)
        pattern++;
    return pattern->entries[sp_random_below(packer, pattern->entry_count)].item;
}

static sp_serving ruined(const sp_repairer *repairer, sp_arena *arena, const sp_serving *whole) {
    const sp_work *work = repairer->map.work;
    sp_packer *packer = repairer->map.packer;
    sp_serving serving = sp_serving_copy(arena, work, whole);
    size_t count = serving.batches.count;
    bool small = count <= SP_MOST_RUINED_WHOLE;
    size_t kind = sp_random_below(packer, small ? 8 : 6);
    for (size_t shapes = kind < 2 ? 1 + kind : 0; shapes && count; shapes--) {
        size_t shape = any_shape(packer, whole);
        for (size_t b = 0; b < count; b++)
            clear(work, &serving.batches.at[b], shape);
    }
    for (size_t b = 0; kind >= 6 && b < count; b++)
        clear(work, &serving.batches.at[b], SP_NONE);
    /* Otherwise the emptied launches stay, for the repair to fill. */
    if (kind == 6 || (kind < 2 && sp_random(packer) & 1))
        sp_drop_empty_batches(&serving);
    for (size_t nodes = sp_random_below(packer, 3) + (kind >= 2 && kind < 6);
         nodes && serving.batches.count; nodes--) {
        sp_batch *batch =
            one_of(arena, work, &serving, sp_random_below(packer, serving.batches.count));
        clear(work, batch, SP_NONE);
        if (batch->host_pattern_count == 1 && !batch->host_patterns->entry_count)
            *batch = serving.batches.at[--serving.batches.count];
    }
    for (size_t launches = sp_random_below(packer, 5); launches > 1; launches--)
        add_any_launch(repairer, arena, &serving);
    return serving;
}

void sp_improve_serving(const sp_repairer *repairer, sp_scored *best, scaleplan_effort effort,
                        const int64_t *most_served, sp_wide bound) {
    static const int tries[] = SP_REARRANGE_TRIES;
    static const uint64_t ticks[] = SP_REARRANGE_TICKS;
    sp_packer *packer = repairer->map.packer;
    sp_arena *scratch = repairer->planner->scratch;
    uint64_t deadline = sp_packer_work(packer) + ticks[effort];
    sp_scored current = *best;
    for (int fruitless = 0; fruitless < tries[effort] && !sp_packer_spent(packer, deadline);
         fruitless++) {
        if (best->cost <= bound && !best->uses_idle &&
            sp_serves_as_much(repairer->map.work, &best->serving, most_served))
            return;
        sp_mark mark = sp_arena_mark(scratch);
        sp_serving start = ruined(repairer, scratch, &current.serving);
        uint64_t bits = sp_random(packer);
        sp_repair_style style = {(bits & 3) != 0, (bits & 4) != 0, (bits & 24) == 0};
        bool intact = false;
        sp_scored trial =
            scored(repairer, scratch, sp_repair(repairer, scratch, &start, style, &intact));
        if (score_order(repairer, &trial, &current) <= 0)
            current = kept(repairer, trial);
        if (score_order(repairer, &current, best) < 0) {
            *best = current;
            fruitless = 0;
        }
        sp_arena_rewind(scratch, mark);
    }
}
