/* The strongest bound: column generation with exact pricing and smoothed duals (Wentges, "Weighted
 * Dantzig-Wolfe decomposition for linear mixed-integer programming", 1997). The LP's own duals
 * swing wildly, so patterns are priced at a point between them and the best duals so far. If a
 * knapsack is too hard to close, its fractional solution becomes a column, which steers the duals
 * to where they can be proven. */
#include "bound/column_generation.h"
#include "bound/master.h"

typedef struct smoothed_pricing {
    sp_master lp;
    sp_knapsack *knapsack;
    sp_wide ceiling;
    sp_pricing pricing;
    double *centre, *point; /* by row */
    sp_duals duals;
    double best;
} smoothed_pricing;

/* Prices every bin, and moves the centre if the point proves more. True if a column improves the
 * LP. */
static bool try_point(smoothed_pricing *work, double smoothing) {
    sp_master *lp = &work->lp;
    size_t first = lp->patterns.count;
    for (size_t r = 0; r < lp->sides.count; r++)
        work->point[r] = smoothing * work->centre[r] + (1 - smoothing) * lp->simplex.duals[r];
    for (size_t i = 0; i < lp->bins.count; i++) {
        size_t bin = lp->bins.at[i];
        if (sp_packer_spent(lp->packer, work->pricing.deadline))
            return false;
        sp_pattern *pattern = NULL;
        sp_pricing_problem problem =
            sp_master_pricing_problem(lp, bin, work->point, work->pricing.limits);
        work->duals.bins[bin] =
            sp_knapsack_solve(work->knapsack, problem, &pattern) * lp->cost_unit;
        if (pattern)
            sp_master_add_pattern(lp, pattern);
        const sp_fraction *fractions = NULL;
        size_t count = sp_knapsack_fractions(work->knapsack, &fractions);
        if (count)
            sp_master_add_fractions(lp, bin, fractions, count);
    }
    sp_master_export(lp, work->point, work->duals);
    double bound = sp_bound_by_duals(lp->packing, work->ceiling, work->duals);
    if (bound > work->best) {
        work->best = bound;
        for (size_t r = 0; r < lp->sides.count; r++)
            work->centre[r] = work->point[r];
    }
    bool gains = false;
    for (size_t c = first; c < lp->patterns.count; c++)
        gains |= sp_simplex_reduced_cost(&lp->simplex, c) < -1e-6;
    return gains;
}

static void prove(smoothed_pricing *work) {
    sp_master *lp = &work->lp;
    try_point(work, 1);
    double smoothing = SP_SMOOTHING;
    for (int round = 0; round < work->pricing.rounds; round++) {
        sp_simplex_solve(&lp->simplex, work->pricing.deadline);
        double reachable = sp_simplex_cost(&lp->simplex) * lp->cost_unit;
        if (work->best > reachable * (1 - 2 * work->pricing.limits.tolerance))
            return;
        if (try_point(work, smoothing))
            smoothing = SP_MIN(smoothing + 0.1, SP_SMOOTHING);
        else if (smoothing > 0)
            smoothing = SP_MAX(smoothing - 0.2, 0);
        else
            return;
    }
}

double sp_relaxation_prove(const sp_relaxation *relaxation, const sp_packing *empty,
                           sp_wide ceiling, sp_duals centre, sp_pricing pricing) {
    sp_packer *packer = relaxation->packer;
    sp_mark mark = sp_arena_mark(packer->scratch);
    smoothed_pricing work = {.ceiling = ceiling, .pricing = pricing, .duals = centre};
    if (sp_master_open(&work.lp, empty)) {
        size_t size = work.lp.sides.count;
        for (size_t p = 0; p < relaxation->patterns.count; p++)
            sp_master_add_known(&work.lp, relaxation->patterns.at[p].pattern, p < size);
        work.knapsack = sp_knapsack_new(packer, empty->open, empty->open_count, empty->left);
        work.centre = SP_NEW(packer->scratch, double, size);
        work.point = SP_NEW(packer->scratch, double, size);
        work.duals.bins = SP_NEW(packer->scratch, double, packer->instance->bin_count);
        sp_master_import(&work.lp, centre, work.centre);
        prove(&work);
        sp_master_export(&work.lp, work.centre, centre);
    }
    sp_arena_rewind(packer->scratch, mark);
    return work.best;
}
