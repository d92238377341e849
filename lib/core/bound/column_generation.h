/* The linear relaxation over patterns, by column generation (Gilmore and Gomory, "A linear
 * programming approach to the cutting-stock problem", 1961): the cheapest way to place what a
 * packing has left, if nodes could be bought in fractions. */
#ifndef SCALEPLAN_BOUND_COLUMN_GENERATION_H
#define SCALEPLAN_BOUND_COLUMN_GENERATION_H

#include "bound/bound.h"
#include "bound/knapsack.h"

typedef struct sp_lp_pattern {
    sp_pattern *pattern;
    double level; /* nodes with it in the solution */
} sp_lp_pattern;

/* The last solution, whose patterns start the next solve. */
typedef struct sp_relaxation {
    sp_packer *packer;
    SP_VECTOR(sp_lp_pattern) patterns; /* those in use first */
    sp_duals duals;                    /* only the open items' are current */
    struct sp_backoff *backoffs;       /* by bin */
    double cost;
    double missing; /* copies that it could not place */
} sp_relaxation;

typedef struct sp_pricing {
    int rounds;
    sp_node_limits limits;
    uint64_t deadline;
} sp_pricing;

sp_relaxation *sp_relaxation_new(sp_packer *packer);
void sp_relaxation_forget(sp_relaxation *relaxation);
void sp_relaxation_suggest(sp_relaxation *relaxation, const sp_pattern *pattern);
/* False, with nothing done, if it would need too many rows. */
bool sp_relaxation_solve(sp_relaxation *relaxation, const sp_packing *packing, sp_pricing pricing);

/* dual_smoothing.c: a bound as in bound.h, or 0 if it would need too many rows. It starts from the
 * duals in `centre`, and leaves there those of its best bound. */
double sp_relaxation_prove(const sp_relaxation *relaxation, const sp_packing *empty,
                           sp_wide ceiling, sp_duals centre, sp_pricing pricing);

#endif
