/* Ruin and recreate: take a few nodes apart, pack their items anew, and keep what is no worse. */
#ifndef SCALEPLAN_SEARCH_RUIN_RECREATE_H
#define SCALEPLAN_SEARCH_RUIN_RECREATE_H

#include "bound/column_generation.h"

typedef struct sp_searching {
    const double *values;
    sp_wide bound; /* it stops at this cost */
    uint64_t deadline;
    int64_t patience; /* tries without a gain */
} sp_searching;

/* Both commit. The first recreates with the greedy, the second with a dive. */
void sp_search_greedily(sp_packing *packing, sp_searching searching);
void sp_search_by_dives(sp_packing *packing, sp_relaxation *relaxation, sp_searching searching);

#endif
