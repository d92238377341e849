/* Rounded capacity inequalities (Laporte and Nobert, "A branch and bound algorithm for the
 * capacitated vehicle routing problem", 1983): items that only certain offers hold need a whole
 * number of those. Nine GPUs of a model that comes in eights need two nodes, where a linear program
 * buys 1.125. Offers of unlike sizes are weighed by mixed-integer rounding. */
#ifndef SCALEPLAN_BOUND_ROUNDED_CAPACITY_H
#define SCALEPLAN_BOUND_ROUNDED_CAPACITY_H

#include "base/set.h"
#include "pack/packing.h"

/* In every packing, the purchases of `offers` that hold a member, each times its share, add up to
 * at least `purchases`. */
typedef struct sp_capacity_row {
    sp_set offers;
    bool *members;           /* by open item */
    int64_t least[SP_DENSE]; /* every member needs at least so much */
    size_t resource;
    sp_wide remainder; /* of it: what the last of the largest purchases must hold; more than 0 */
    int64_t purchases;
} sp_capacity_row;

typedef SP_VECTOR(sp_capacity_row) sp_capacity_rows;

/* For packings of what `empty` wants that cost at most `ceiling`. In the packer's scratch. */
sp_capacity_rows sp_rounded_capacity_rows(const sp_packing *empty, sp_wide ceiling);
/* What one purchase of the offer counts for, from 0 to 1. */
double sp_capacity_row_share(const sp_instance *instance, const sp_capacity_row *row, size_t offer);

#endif
