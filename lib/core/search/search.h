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
void sp_search_greedily(sp_packing *packing, sp_search_limits limits);
void sp_search_by_dives(sp_packing *packing, sp_relaxation *relaxation, sp_search_limits limits);

/* surrogate_limits.c: improves `best`, which has copies left over, if a shared limit is tight.
 * `trial` is scratch. */
void sp_serve_more(sp_packing *best, const sp_packing *empty, sp_packing *trial, int rounds,
                   uint64_t deadline);
/* Whether the limit is nearly used up, or stops one more of an offer that was bought. */
bool sp_limit_is_tight(const sp_packing *packing, size_t offer, sp_charge charge);

typedef struct sp_exact_limits {
    size_t items;
    int64_t patterns; /* that may be looked at */
    uint64_t deadline;
} sp_exact_limits;

typedef struct sp_exact {
    sp_wide bound;   /* on the cost of placing everything; 0 if none was proven */
    bool finished;   /* no packing has a better score */
    bool infeasible; /* nor does any place all the copies that are not optional */
} sp_exact;

/* branch_and_bound.c: improves `best`, a packing of what `empty` wants, unless the problem is past
 * the limits. `ceiling` is the cost of a packing of everything, or -1 if none is known; given one,
 * `best` may be NULL. `trial` is scratch. */
sp_exact sp_solve_exactly(const sp_packing *empty, sp_packing *best, sp_packing *trial,
                          sp_wide ceiling, sp_exact_limits limits);

#endif
