/* Lower bounds on the cost of packing all that `empty` wants; `empty` has nothing placed. `ceiling`
 * is the cost of a known packing, so only packings that cost no more need be considered. */
#ifndef SCALEPLAN_BOUND_BOUND_H
#define SCALEPLAN_BOUND_BOUND_H

#include "pack/packing.h"

/* Far more than doubles lose over a bound's sums. Each term gives it up in the safe direction. */
#define SP_MARGIN 1e-9

/* A bound above the cost of a packing is a fault, which test builds catch and releases hide. */
static inline sp_wide sp_checked_bound(sp_wide bound, sp_wide cost) {
    assert(bound <= cost);
    return SP_MIN(bound, cost);
}

/* By offer, whether it holds any open item. It is in the packer's scratch. */
const bool *sp_offers_of_use(const sp_packing *empty);
/* What one purchase has of a dense resource. */
double sp_offer_total(const sp_instance *instance, const sp_offer *offer, size_t d);
/* How often a packing that costs no more than the ceiling could buy the offer. */
double sp_most_purchases(const sp_packing *empty, const sp_offer *offer, sp_wide ceiling);
/* continuous.c: from the total of one resource. */
double sp_bound_by_totals(const sp_packing *empty, sp_wide ceiling);

/* Lagrange multipliers, in the units of the offers' costs. Any such values prove a bound. */
typedef struct sp_duals {
    double *items;           /* by item */
    double *rows;            /* by row, for each unit of a charge; not negative */
    double *bins;            /* by bin: no pattern's items add up to more */
    double of_capacity_rows; /* what rounded_capacity.h's rows earn, if `bins` count them */
} sp_duals;

/* lagrangian.c. The new duals have no `bins`, and last as long as the packer. */
sp_duals sp_duals_new(sp_packer *packer);
double sp_bound_by_duals(const sp_packing *empty, sp_wide ceiling, sp_duals duals);

/* dual_ascent.c: fills the items and rows of `duals`. It makes fewer rounds to stay within
 * `most_work`; if that leaves too few, it fills nothing and returns -1. */
double sp_dual_ascent_bound(const sp_packing *empty, sp_wide ceiling, int rounds,
                            uint64_t most_work, sp_duals duals);

/* integer_rounding.c: raises `bound` to a cost that whole purchases can add up to. */
sp_wide sp_integer_rounding_bound(const sp_packing *empty, double bound, sp_wide ceiling,
                                  int steps);
sp_wide sp_common_divisor(sp_wide a, sp_wide b);

#endif
