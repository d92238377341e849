/* The parts of the pricing knapsack. It sees a bin as a few dimensions of size 1: its dense
 * resources, and cuts for its devices. That is a relaxation, so its bounds hold for the bin, but
 * the open bin must confirm each pattern. */
#ifndef SCALEPLAN_BOUND_KNAPSACK_ITEMS_H
#define SCALEPLAN_BOUND_KNAPSACK_ITEMS_H

#include "pack/packer.h"

/* Valid inequalities for shares of devices, which act as further dimensions. */
#define SP_CUTS 3
#define SP_DIMENSIONS (SP_DENSE + SP_CUTS)
/* More than rounding can lose of a capacity of 1. */
#define SP_SLACK 1e-10

/* What is the same about an item in every bin. */
typedef struct sp_item_traits {
    size_t item;
    double cuts[SP_CUTS];
    double devices; /* the size of its one share or its whole devices; 0 without */
    /* Its dimensions say all that limits it, so it can replace any item that is no smaller. */
    bool substitutes;
} sp_item_traits;

/* The items of one knapsack, as arrays. `most` is the copies that fit. */
typedef struct sp_subproblem {
    size_t count, dimensions;
    const sp_item_traits **traits;
    double *needs[SP_DIMENSIONS];
    double *values, *most;
} sp_subproblem;

/* Both live in the packer's scratch. */
sp_item_traits *sp_item_traits_new(sp_packer *packer, const size_t *items, size_t count);
sp_subproblem sp_subproblem_new(sp_packer *packer, size_t capacity);

/* Takes the items that have a value and fit the bin, at most `most[item]` of each. Values are
 * rounded up by less than `tolerance`, so that near ties become ties. */
void sp_subproblem_fill(sp_subproblem *sub, sp_packer *packer, size_t bin,
                        const sp_item_traits *traits, size_t count, const double *values,
                        const int64_t *most, double tolerance);

/* ---- surrogate.c: the linear relaxation ---- */

typedef struct sp_surrogate {
    double prices[SP_DIMENSIONS]; /* by dimension; not negative */
    double *gains;                /* by item: its value, less its needs at those prices */
    double *signs; /* by item: 1 if it is left out, -1 if all is taken, 0 if it is basic */
    size_t basic[SP_DIMENSIONS];  /* by dimension: the basic item, or SP_NONE */
    double levels[SP_DIMENSIONS]; /* and how much it takes of each */
} sp_surrogate;

/* Returns the upper bound on the value within `free` that the prices prove. */
double sp_surrogate_solve(sp_surrogate *result, const sp_subproblem *sub, const double *free,
                          uint64_t *ticks);

/* ---- knapsack_dfs.c ---- */

/* The best pattern so far, across the branches of one knapsack. */
typedef struct sp_incumbent {
    sp_packer *packer;
    size_t bin;
    double tolerance;
    double cutoff;    /* a pattern must be worth more than this */
    double undecided; /* upper bound on the patterns that could be neither found nor ruled out */
    sp_pattern_entry *chosen, *best;
    size_t best_count;
    struct sp_candidate *candidates;
    uint32_t *lists; /* the candidates that are still open, level after level */
} sp_incumbent;

/* A partial pattern: the first `depth` entries of `chosen`. */
typedef struct sp_partial {
    size_t depth;
    double value;
    double free[SP_DIMENSIONS];
} sp_partial;

/* For up to `count` items, after up to `most_depth` entries. It lives in the packer's scratch. */
sp_incumbent sp_incumbent_new(sp_packer *packer, size_t count, size_t most_depth);
/* Keeps the chosen entries if they fit and beat the cutoff. False if they do not fit. */
bool sp_incumbent_consider(sp_incumbent *found, size_t depth, double value, double bound);
/* Searches all ways to complete `start`. `bound` is the surrogate's plus the start's value. False
 * if the steps ran out. */
bool sp_knapsack_dfs(sp_incumbent *found, const sp_partial *start, const sp_subproblem *sub,
                     const sp_surrogate *surrogate, double bound, int64_t steps);

#endif
