/* The searches that improve on a first packing. */
#ifndef SCALEPLAN_SEARCH_SEARCH_H
#define SCALEPLAN_SEARCH_SEARCH_H

#include "bound/column_generation.h"

typedef struct sp_diving {
    sp_pricing pricing;
    double stride;  /* the fraction of the remaining nodes that one step rounds up */
    double noise;   /* in the choice of what to round */
    sp_score rival; /* it gives up once it cannot beat this */
} sp_diving;

/* diving.c: places what is left. The relaxation must be solved for it. False if it gave up. */
bool sp_dive(sp_packing *packing, sp_relaxation *relaxation, sp_diving diving);

typedef struct sp_search_limits {
    const double *values;
    sp_wide bound; /* it stops at this cost */
    uint64_t deadline;
    int64_t patience; /* tries without a gain */
} sp_search_limits;

/* ruin_recreate.c. Both commit. The first recreates with the greedy, the second with a dive. */
void sp_search_greedily(sp_packing *packing, sp_search_limits searching);
void sp_search_by_dives(sp_packing *packing, sp_relaxation *relaxation, sp_search_limits searching);

#endif
