/* The pricing problem: the most valuable pattern of one bin, a bounded multidimensional knapsack.
 */
#ifndef SCALEPLAN_BOUND_KNAPSACK_H
#define SCALEPLAN_BOUND_KNAPSACK_H

#include "pack/packer.h"

typedef struct sp_knapsack sp_knapsack;

typedef struct sp_node_limits {
    int64_t branches;
    int64_t steps;    /* of depth-first search, in each branch */
    double tolerance; /* patterns that gain less than this fraction are not sought */
} sp_node_limits;

typedef struct sp_pricing_problem {
    size_t bin;
    const double *values; /* by item */
    double threshold;     /* only patterns worth more are of interest */
    sp_node_limits limits;
} sp_pricing_problem;

/* For these items, and at most `most[item]` of each. It lives in the packer's scratch. */
sp_knapsack *sp_knapsack_new(sp_packer *packer, const size_t *items, size_t count,
                             const int64_t *most);
/* Returns an upper bound on the value of any pattern. *pattern is the best found, in the scratch,
 * or NULL. */
double sp_knapsack_solve(sp_knapsack *knapsack, sp_pricing_problem problem, sp_pattern **pattern);

typedef struct sp_fraction {
    size_t item;
    double amount;
} sp_fraction;

/* After a solve that ran out of branches: the fractional solution that set its bound. Returns the
 * number of entries, 0 after other solves. They last until the next solve. */
size_t sp_knapsack_fractions(sp_knapsack *knapsack, const sp_fraction **fractions);

#endif
