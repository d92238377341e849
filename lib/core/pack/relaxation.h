/* Column generation: the cheapest way to place what a packing has left, if nodes could be bought
 * in fractions. It has a row for each item and each limit that may bind, and a column per load. */
#ifndef SCALEPLAN_PACK_RELAXATION_H
#define SCALEPLAN_PACK_RELAXATION_H

#include "pack/packing.h"

#define SP_MOST_LP_ROWS 720

typedef struct sp_pattern {
    sp_load *load;
    double level;
} sp_pattern;

/* What one solve leaves for the next, and for the bound. */
typedef struct sp_relaxation {
    sp_packer *packer;
    SP_VECTOR(sp_pattern) patterns; /* those in use first */
    double *item_duals;             /* in the offers' costs; only open items' are current */
    double *row_duals;              /* for each unit of a charge; not negative */
    double cost;
    double missing; /* copies that it could not place */
} sp_relaxation;

typedef struct sp_pricing {
    int rounds;
    int64_t steps;    /* for each knapsack */
    double tolerance; /* loads that gain less than this fraction are not sought */
    uint64_t deadline;
} sp_pricing;

sp_relaxation *sp_relaxation_new(sp_packer *packer);
void sp_relaxation_forget(sp_relaxation *relaxation);
void sp_relaxation_suggest(sp_relaxation *relaxation, const sp_load *load);
/* False, with nothing done, if it would need more than SP_MOST_LP_ROWS rows. */
bool sp_relaxation_solve(sp_relaxation *relaxation, const sp_packing *packing, sp_pricing pricing);

#endif
