/* Column generation: the cheapest way to place what a packing has left, if nodes could be bought in
 * fractions. */
#ifndef SCALEPLAN_BOUND_COLUMN_GENERATION_H
#define SCALEPLAN_BOUND_COLUMN_GENERATION_H

#include "bound/bound.h"
#include "bound/knapsack.h"

typedef struct sp_lp_pattern {
    sp_pattern *pattern;
    double level;
} sp_lp_pattern;

/* What one solve leaves for the next. */
typedef struct sp_relaxation {
    sp_packer *packer;
    SP_VECTOR(sp_lp_pattern) patterns; /* those in use first */
    sp_duals duals;                    /* only the open items' are current */
    double cost;
    double missing; /* copies that it could not place */
} sp_relaxation;

typedef struct sp_pricing {
    int rounds;
    sp_digging digging;
    uint64_t deadline;
} sp_pricing;

sp_relaxation *sp_relaxation_new(sp_packer *packer);
void sp_relaxation_forget(sp_relaxation *relaxation);
void sp_relaxation_suggest(sp_relaxation *relaxation, const sp_pattern *pattern);
/* False, with nothing done, if it would need too many rows. */
bool sp_relaxation_solve(sp_relaxation *relaxation, const sp_packing *packing, sp_pricing pricing);

/* proof.c: a bound on what `empty` wants, given a packing that costs `ceiling`; 0 if it would need
 * too many rows. It starts from `centre`, and leaves there the duals of its best bound. */
double sp_relaxation_prove(const sp_relaxation *relaxation, const sp_packing *empty,
                           sp_wide ceiling, sp_duals centre, sp_pricing pricing);

#endif
