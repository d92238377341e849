/* Depth-first search over a knapsack's goods, bounded by one set of surrogate prices. */
#ifndef SCALEPLAN_BOUND_KNAPSACK_DFS_H
#define SCALEPLAN_BOUND_KNAPSACK_DFS_H

#include "bound/knapsack_items.h"

/* The best load so far, across the enumerations of one knapsack. */
typedef struct sp_hunt {
    sp_packer *packer;
    size_t bin;
    double tolerance;
    double cutoff;    /* a load must be worth more than this */
    double undecided; /* the most that a load may be worth which the tray could not judge */
    sp_pattern_entry *chosen, *best;
    size_t best_count;
    struct sp_candidate *candidates;
    uint32_t *lists; /* the candidates that are still open, level after level */
} sp_hunt;

/* What is in the bin already: `depth` portions of `chosen`. */
typedef struct sp_start {
    size_t depth;
    double value;
    double free[SP_DIMENSIONS];
} sp_start;

/* For up to `count` goods, after up to `most_depth` portions. It lives in the packer's scratch. */
sp_hunt sp_hunt_new(sp_packer *packer, size_t count, size_t most_depth);
/* Takes the chosen portions as the best if they fit and are. False if they do not fit. */
bool sp_hunt_consider(sp_hunt *hunt, size_t depth, double value, double bound);
/* `bound` is the surrogate's, with the start's value. False if the steps ran out. */
bool sp_hunt_enumerate(sp_hunt *hunt, const sp_start *start, const sp_goods *goods,
                       const sp_surrogate *surrogate, double bound, int64_t steps);

#endif
