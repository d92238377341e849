#include "bound/column_generation.h"

#include "base/sort.h"
#include "bound/master.h"

/* Partial pricing: among many bins most never give a column, so one that gave none sits out a
 * number of rounds, which doubles each time. */
typedef struct sp_backoff {
    uint8_t length, left;
} backoff;

sp_relaxation *sp_relaxation_new(sp_packer *packer) {
    sp_relaxation *relaxation = SP_NEW(packer->arena, sp_relaxation, 1);
    relaxation->packer = packer;
    relaxation->duals = sp_duals_new(packer);
    relaxation->backoffs = SP_NEW(packer->arena, backoff, packer->instance->most_bins);
    return relaxation;
}

void sp_relaxation_forget(sp_relaxation *relaxation) {
    for (size_t p = 0; p < relaxation->patterns.count; p++)
        sp_pattern_drop(relaxation->packer, relaxation->patterns.at[p].pattern);
    relaxation->patterns.count = 0;
}

void sp_relaxation_suggest(sp_relaxation *relaxation, const sp_pattern *pattern) {
    SP_PUSH(relaxation->packer->arena, relaxation->patterns,
            (sp_lp_pattern){sp_pattern_keep(relaxation->packer, pattern), 0});
}

/* Adds several patterns with no item in common, which make the most progress in one round. */
static size_t price_bin(sp_master *lp, sp_knapsack *knapsack, size_t bin, sp_node_limits limits) {
    sp_pricing_problem problem = sp_master_pricing_problem(lp, bin, lp->simplex.duals, limits);
    size_t first = lp->patterns.count;
    while (lp->patterns.count < first + SP_COLUMNS_PER_BIN) {
        sp_pattern *pattern = NULL;
        sp_knapsack_solve(knapsack, problem, &pattern);
        if (!pattern || !sp_master_add_pattern(lp, pattern))
            break;
        for (size_t p = 0; p < pattern->entry_count; p++)
            lp->values[pattern->entries[p].item] = 0;
    }
    for (size_t c = first; c < lp->patterns.count; c++)
        sp_simplex_try(&lp->simplex, c);
    return lp->patterns.count - first;
}

/* Prices the bins that are due, or `all`. Returns the number of new columns. */
static size_t price_bins(sp_master *lp, sp_knapsack *knapsack, sp_pricing pricing,
                         backoff *backoffs, bool all) {
    size_t added = 0;
    for (size_t i = 0; i < lp->bins.count && !sp_packer_spent(lp->packer, pricing.deadline); i++) {
        backoff *own = &backoffs[lp->bins.at[i]];
        if (own->left && !all) {
            own->left--;
            continue;
        }
        size_t found = price_bin(lp, knapsack, lp->bins.at[i], pricing.limits);
        own->left = own->length = found ? 0 : SP_MIN(2 * own->length + 1, SP_LONGEST_BACKOFF);
        added += found;
    }
    return added;
}

static void generate_columns(sp_master *lp, sp_pricing pricing, backoff *backoffs) {
    const sp_packing *packing = lp->packing;
    sp_knapsack *knapsack =
        sp_knapsack_new(lp->packer, packing->open, packing->open_count, packing->left);
    sp_simplex_solve(&lp->simplex, pricing.deadline);
    bool few = lp->bins.count < SP_BACKOFF_BINS;
    bool all = few;
    for (int round = 0; round < pricing.rounds; round++) {
        size_t added = price_bins(lp, knapsack, pricing, backoffs, all);
        if (!added && all)
            return;
        all = few || !added;
        sp_simplex_solve(&lp->simplex, pricing.deadline);
    }
}

static void keep_patterns(sp_relaxation *relaxation, sp_master *lp) {
    double *merits = SP_NEW(lp->packer->scratch, double, lp->patterns.count);
    size_t *columns = SP_NEW(lp->packer->scratch, size_t, lp->patterns.count);
    size_t count = 0;
    for (size_t c = 0; c < lp->patterns.count; c++) {
        if (!lp->patterns.at[c])
            continue;
        merits[count] = lp->simplex.columns.at[c].basic_in != SP_NONE
                            ? 1 + sp_simplex_level(&lp->simplex, c)
                            : -SP_MAX(sp_simplex_reduced_cost(&lp->simplex, c), 0);
        columns[count++] = c;
    }
    const size_t *order = sp_sorted_by_key(lp->packer->scratch, count, merits);
    sp_relaxation_forget(relaxation);
    for (size_t i = 0; i < SP_MIN(count, 16 + SP_COLUMNS_KEPT_PER_ROW * lp->sides.count); i++) {
        sp_relaxation_suggest(relaxation, lp->patterns.at[columns[order[i]]]);
        relaxation->patterns.at[i].level = sp_simplex_level(&lp->simplex, columns[order[i]]);
    }
    lp->packer->ticks += 80 * count;
}

static void read_solution(sp_relaxation *relaxation, sp_master *lp) {
    relaxation->cost = sp_simplex_cost(&lp->simplex);
    relaxation->missing = 0;
    for (size_t i = 0; i < lp->packing->open_count; i++) {
        relaxation->missing += sp_simplex_level(&lp->simplex, i);
        relaxation->cost -= sp_simplex_level(&lp->simplex, i) * lp->simplex.columns.at[i].cost;
    }
    relaxation->cost *= lp->cost_unit;
    sp_master_export(lp, lp->simplex.duals, relaxation->duals);
    keep_patterns(relaxation, lp);
}

bool sp_relaxation_solve(sp_relaxation *relaxation, const sp_packing *packing, sp_pricing pricing) {
    sp_mark mark = sp_arena_mark(relaxation->packer->scratch);
    sp_master lp;
    bool small_enough = sp_master_open(&lp, packing);
    if (small_enough) {
        for (size_t p = 0; p < relaxation->patterns.count; p++)
            sp_master_add_known(&lp, relaxation->patterns.at[p].pattern, p < lp.sides.count);
        generate_columns(&lp, pricing, relaxation->backoffs);
        read_solution(relaxation, &lp);
    }
    sp_arena_rewind(relaxation->packer->scratch, mark);
    return small_enough;
}
