/* Offers are bought whole, which lifts a bound that took them in fractions. */
#ifndef SCALEPLAN_BOUND_INTEGER_ROUNDING_H
#define SCALEPLAN_BOUND_INTEGER_ROUNDING_H

#include "pack/packing.h"

/* The least cost, from `bound` up to `ceiling`, of a set of purchases that could hold what `empty`
 * wants. If listing the sets takes more than `steps`, it only rounds to the costs' common divisor.
 */
sp_wide sp_integer_rounding_bound(const sp_packing *empty, double bound, sp_wide ceiling,
                                  int steps);

#endif
