/* Inequalities that every load of a bin keeps to: on each gauge, its items read at most 1 in all.
 */
#ifndef SCALEPLAN_BOUND_DUAL_FEASIBLE_H
#define SCALEPLAN_BOUND_DUAL_FEASIBLE_H

#include "pack/packing.h"

typedef struct sp_gauges {
    uint32_t
        *items; /* positions among the open items of those that fit; padded with one past them */
    size_t count, width;
    float *readings; /* by gauge, then item */
    size_t gauge_count;
    float *own; /* each item also has a gauge to itself: 1 over the copies that fit */
} sp_gauges;

/* In the packer's scratch. Each resource has a gauge, and up to `roundings` more that count its
 * amounts in halves, thirds and so on. Readings are right to 1 part in 10 million. */
sp_gauges sp_gauges_of(const sp_packing *packing, size_t bin, int roundings);

/* Fekete and Schepers' function: amounts that fit `whole` together have images that sum to at most
 * 1. It rounds down to `parts` - 1 steps, and so up for an amount just over one part. */
static inline double sp_rounded_share(int64_t amount, int64_t whole, double fraction, int parts) {
    int steps = (int)(fraction * parts + 1e-9);
    sp_wide over = (sp_wide)amount * parts - (sp_wide)whole * steps;
    return over ? (double)(steps - (over < 0)) / (parts - 1) : fraction;
}

static inline double sp_device_share(int64_t amount, int parts) {
    return sp_rounded_share(amount, SP_UNIT, (double)amount / SP_UNIT, parts);
}

#endif
