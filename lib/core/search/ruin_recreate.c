#include "search/ruin_recreate.h"

#include "pack/greedy.h"
#include "search/diving.h"

#define NODES_TOPPED_UP 48
#define MOST_RUINED 7
#define MOST_RUINED_FOR_DIVE 18
/* The first node is the most wasteful of up to so many, and each further one of fewer. */
#define FIRST_RIVALS 8
#define LATER_RIVALS 3
#define VALUE_NOISE 0.4
#define PRICE_NOISE 0.3
#define ROUNDING_NOISE 0.6

static size_t any_group(sp_packing *packing) {
    size_t group = sp_random_below(packing->packer, packing->groups.count);
    for (size_t tries = 0; !packing->groups.at[group].count; tries++) {
        if (tries == packing->groups.count)
            return SP_NONE;
        group = group + 1 < packing->groups.count ? group + 1 : 0;
    }
    return group;
}

/* What the node costs beyond the value of its load. */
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

/* A node that could take some item of the given load, if a few tries find one. */
static size_t related_group(sp_packing *packing, const sp_pattern *pattern, const double *values) {
    sp_packer *packer = packing->packer;
    size_t group = SP_NONE;
    for (int tries = 0; tries < 6; tries++) {
        group = wasteful_group(packing, values, sp_random_below(packer, LATER_RIVALS));
        size_t item = pattern->entries[sp_random_below(packer, pattern->entry_count)].item;
        if (group == SP_NONE || sp_bin_holds(packer, packing->groups.at[group].pattern->bin, item))
            break;
    }
    return group;
}

/* Takes so many nodes apart; from large groups, many times over. */
static void ruin(sp_packing *packing, const double *values, size_t nodes) {
    sp_packer *packer = packing->packer;
    size_t group = wasteful_group(packing, values, sp_random_below(packer, FIRST_RIVALS));
    int64_t times = 1;
    if (group != SP_NONE && packing->groups.at[group].count > 4 && sp_random(packer) & 1)
        times = packing->groups.at[group].count >> sp_random_below(packer, 3);
    for (; nodes && group != SP_NONE; nodes--) {
        const sp_pattern *pattern = packing->groups.at[group].pattern;
        sp_packing_take(packing, group, SP_MIN(times, packing->groups.at[group].count));
        group = related_group(packing, pattern, values);
    }
}

static bool is_finished(sp_packing *packing, sp_searching searching, int64_t fruitless) {
    return (!packing->open_count && packing->score.cost <= searching.bound) ||
           packing->groups.count == packing->empty_groups || fruitless > searching.patience ||
           sp_packer_spent(packing->packer, searching.deadline);
}

/* Returns whether it was a gain. */
static bool keep_unless_worse(sp_packing *packing, sp_score before) {
    int order = sp_score_order(packing->score, before);
    if (order > 0)
        sp_packing_rollback(packing, 0);
    sp_packing_commit(packing);
    return order < 0;
}

void sp_search_greedily(sp_packing *packing, sp_searching searching) {
    static const float size_biases[] = {0.05F, 0.3F, 1, 100};
    sp_packer *packer = packing->packer;
    sp_mark mark = sp_arena_mark(packer->scratch);
    double *noisy = SP_NEW(packer->scratch, double, packer->instance->item_count);
    sp_packing_commit(packing);
    for (int64_t fruitless = 0; !is_finished(packing, searching, fruitless); fruitless++) {
        sp_score before = packing->score;
        ruin(packing, searching.values, 1 + sp_random_below(packer, MOST_RUINED));
        double noise = VALUE_NOISE * sp_random_fraction(packer);
        for (size_t i = 0; i < packing->open_count; i++)
            noisy[packing->open[i]] =
                searching.values[packing->open[i]] * (1 + noise * sp_random_fraction(packer));
        size_t first_group = packing->groups.count;
        sp_greedy(packing,
                  (sp_style){
                      .values = noisy,
                      .size_bias = size_biases[sp_random_below(packer, 4)],
                      .price_noise = PRICE_NOISE * sp_random_fraction(packer),
                      .most_tried = NODES_TOPPED_UP,
                      .thrifty = before.missing + before.optional_missing && sp_random(packer) & 1,
                  });
        sp_downsize(packing, first_group);
        if (keep_unless_worse(packing, before))
            fruitless = 0;
    }
    sp_arena_rewind(packer->scratch, mark);
}

void sp_search_by_dives(sp_packing *packing, sp_relaxation *relaxation, sp_searching searching) {
    sp_packer *packer = packing->packer;
    sp_packing_commit(packing);
    for (int64_t fruitless = 0; !is_finished(packing, searching, fruitless); fruitless++) {
        sp_diving diving = {
            .pricing = {4, {1, 200, 0.002}, searching.deadline},
            .noise = ROUNDING_NOISE * sp_random_fraction(packer),
            .rival = packing->score,
        };
        ruin(packing, searching.values, 3 + sp_random_below(packer, MOST_RUINED_FOR_DIVE - 2));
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
