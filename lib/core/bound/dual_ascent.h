/* A quick bound. Each offer spreads its cost over its gauges, and each item pays the least that any
 * offer then asks of it. No load pays more than its offer costs, so every tariff proves a bound,
 * and the search only has to find a good one. */
#ifndef SCALEPLAN_BOUND_DUAL_ASCENT_H
#define SCALEPLAN_BOUND_DUAL_ASCENT_H

#include "bound/bound.h"

/* For what `empty` wants, given a packing that costs `ceiling`. Fills the items and rows of
 * `duals`. It makes fewer rounds to stay within `most_work`; where too few are left, it fills
 * nothing and returns -1. */
double sp_dual_ascent_bound(const sp_packing *empty, sp_wide ceiling, int rounds,
                            uint64_t most_work, sp_duals duals);

#endif
