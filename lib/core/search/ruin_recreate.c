/* Ruin and recreate (Schrimpf, Schneider, Stamm-Wilbrandt and Dueck, "Record breaking optimization
 * results using the ruin and recreate principle", 2000): take a few wasteful nodes apart, pack
 * their items anew, and keep the result unless it is worse. */
#include "pack/sequential_pattern.h"
#include "search/search.h"

static size_t any_group(sp_packing *packing) {
    size_t group = sp_random_below(packing->packer, packing->groups.count);
    for (size_t tries = 0; !packing->groups.at[group].count; tries++) {
        if (tries == packing->groups.count)
            return SP_NONE;
        group = group + 1 < packing->groups.count ? group + 1 : 0;
    }
    return group;
}

/* What the node costs beyond the value of its items. */
static double waste_of(const sp_packing *packing, size_t group, const double *values) {
    const sp_instance *instance = packing->packer->instance;
    const sp_pattern *pattern = packing->groups.at[group].pattern;
    const sp_bin *bin = &instance->bins[pattern->bin];
    packing->packer->ticks += 20;
    return sp_offer_size(&instance->offers[bin->offer]) / (double)bin->per_purchase -
           sp_pattern_value(pattern, values);
}

static size_t wasteful_group(sp_packing *packing, const double *values, size_t rivals) {
    size_t worst = any_group(packing);
    for (; worst != SP_NONE && rivals; rivals--) {
        size_t rival = any_group(packing);
        if (waste_of(packing, rival, values) > waste_of(packing, worst, values))
            worst = rival;
    }
    return worst;
}

/* A node that could take some item of the pattern, if a few tries find one. */
static size_t related_group(sp_packing *packing, const sp_pattern *pattern, const double *values) {
    sp_packer *packer = packing->packer;
    size_t group = SP_NONE;
    for (int tries = 0; tries < SP_RELATED_TRIES; tries++) {
        group = wasteful_group(packing, values, sp_random_below(packer, SP_LATER_TOURNAMENT));
        size_t item = pattern->entries[sp_random_below(packer, pattern->entry_count)].item;
        if (group == SP_NONE || sp_bin_holds(packer, packing->groups.at[group].pattern->bin, item))
            break;
    }
    return group;
}

/* Takes so many nodes apart. Where groups are large, it may take many copies of each. */
static void ruin(sp_packing *packing, const double *values, size_t nodes) {
    sp_packer *packer = packing->packer;
    size_t group = wasteful_group(packing, values, sp_random_below(packer, SP_FIRST_TOURNAMENT));
    int64_t times = 1;
    if (group != SP_NONE && packing->groups.at[group].count > 4 && sp_random(packer) & 1)
        times = packing->groups.at[group].count >> sp_random_below(packer, 3);
    for (; nodes && group != SP_NONE; nodes--) {
        const sp_pattern *pattern = packing->groups.at[group].pattern;
        sp_packing_take(packing, group, SP_MIN(times, packing->groups.at[group].count));
        group = related_group(packing, pattern, values);
    }
}

static bool is_finished(sp_packing *packing, sp_search_limits limits, int64_t fruitless) {
    return sp_packing_meets(packing, limits.bound) ||
           packing->groups.count == packing->empty_groups || fruitless > limits.patience ||
           sp_packer_spent(packing->packer, limits.deadline);
}

/* Returns whether it was a gain. */
static bool keep_unless_worse(sp_packing *packing, sp_score before) {
    int order = sp_score_order(packing->score, before);
    if (order > 0)
        sp_packing_rollback(packing, 0);
    sp_packing_commit(packing);
    return order < 0;
}

void sp_search_greedily(sp_packing *packing, sp_search_limits limits) {
    static const float size_biases[] = SP_RECREATE_BIASES;
    sp_packer *packer = packing->packer;
    sp_mark mark = sp_arena_mark(packer->scratch);
    double *noisy = SP_NEW(packer->scratch, double, packer->instance->item_count);
    sp_packing_commit(packing);
    for (int64_t fruitless = 0; !is_finished(packing, limits, fruitless); fruitless++) {
        sp_score before = packing->score;
        ruin(packing, limits.values, 1 + sp_random_below(packer, SP_MOST_RUINED));
        double noise = SP_VALUE_NOISE * sp_random_fraction(packer);
        for (size_t i = 0; i < packing->open_count; i++)
            noisy[packing->open[i]] =
                limits.values[packing->open[i]] * (1 + noise * sp_random_fraction(packer));
        size_t first_group = packing->groups.count;
        sp_greedy(packing, (sp_heuristic){
                               .values = noisy,
                               .size_bias = size_biases[sp_random_below(packer, 4)],
                               .price_noise = SP_PRICE_NOISE * sp_random_fraction(packer),
                               .most_tried = SP_NODES_TOPPED_UP,
                               .by_limits = before.missing + before.optional_missing &&
                                            sp_random(packer) & 1,
                           });
        sp_downsize(packing, first_group);
        if (keep_unless_worse(packing, before))
            fruitless = 0;
    }
    sp_arena_rewind(packer->scratch, mark);
}

void sp_search_by_dives(sp_packing *packing, sp_relaxation *relaxation, sp_search_limits limits) {
    sp_packer *packer = packing->packer;
    sp_packing_commit(packing);
    for (int64_t fruitless = 0; !is_finished(packing, limits, fruitless); fruitless++) {
        sp_diving diving = {
            .pricing = {4, SP_RECREATE_PRICING, limits.deadline},
            .noise = SP_ROUNDING_NOISE * sp_random_fraction(packer),
            .rival = packing->score,
        };
        ruin(packing, limits.values, 3 + sp_random_below(packer, SP_MOST_RUINED_FOR_DIVE - 2));
        sp_relaxation_forget(relaxation);
        for (size_t c = 0; c < packing->log.count; c++)
            sp_relaxation_suggest(relaxation,
                                  packing->groups.at[packing->log.at[c].subject].pattern);
        sp_pricing root = diving.pricing;
        root.rounds *= 3;
        if (!sp_relaxation_solve(relaxation, packing, root) ||
            !sp_dive(packing, relaxation, diving))
            sp_packing_rollback(packing, 0);
        if (keep_unless_worse(packing, diving.rival))
            fruitless = 0;
    }
}
