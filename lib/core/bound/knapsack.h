/* The most valuable load of one bin, by branch and bound. */
#ifndef SCALEPLAN_BOUND_KNAPSACK_H
#define SCALEPLAN_BOUND_KNAPSACK_H

#include "pack/packer.h"

typedef struct sp_knapsack sp_knapsack;

/* How hard to try. */
typedef struct sp_digging {
    int64_t branches;
    int64_t steps;    /* of enumeration, in each branch */
    double tolerance; /* loads that gain less than this fraction are not sought */
} sp_digging;

typedef struct sp_question {
    size_t bin;
    const double *values; /* by item */
    double threshold;     /* only loads worth more are of interest */
    sp_digging digging;
} sp_question;

/* For these items, and at most `most[item]` of each. It lives in the packer's scratch. */
sp_knapsack *sp_knapsack_new(sp_packer *packer, const size_t *items, size_t count,
                             const int64_t *most);
/* Returns what no load is worth more than. *load is the best found, in the scratch, or NULL. */
double sp_knapsack_solve(sp_knapsack *knapsack, sp_question question, sp_pattern **pattern);

typedef struct sp_fraction {
    size_t item;
    double amount;
} sp_fraction;

/* After a solve that ran out of branches: the load, in fractions of copies, that kept it from a
 * lower answer. Else none. Returns how many; they last until the next call. */
size_t sp_knapsack_fractions(sp_knapsack *knapsack, const sp_fraction **fractions);

#endif
