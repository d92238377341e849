/* The most valuable load of one bin, by branch and bound. */
#ifndef SCALEPLAN_PACK_KNAPSACK_H
#define SCALEPLAN_PACK_KNAPSACK_H

#include "pack/packer.h"

typedef struct sp_knapsack sp_knapsack;

typedef struct sp_question {
    size_t bin;
    const double *values; /* by item */
    double threshold;     /* only loads worth more are of interest */
    double tolerance;     /* and only those better than the best so far by this fraction */
    int64_t steps;
} sp_question;

/* For these items, and at most `most[item]` of each. It lives in the packer's scratch. */
sp_knapsack *sp_knapsack_new(sp_packer *packer, const size_t *items, size_t count,
                             const int64_t *most);
/* Returns what no load is worth more than. *load is the best found, in the scratch, or NULL. */
double sp_knapsack_solve(sp_knapsack *knapsack, sp_question question, sp_load **load);

#endif
