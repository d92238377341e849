/* Valid inequalities ("cuts") for one bin, from the dual-feasible functions of Fekete and Schepers
 * ("New classes of fast lower bounds for bin packing problems", 2001). In each cut, the
 * coefficients of the items of any pattern add up to at most 1. */
#ifndef SCALEPLAN_BOUND_DUAL_FEASIBLE_H
#define SCALEPLAN_BOUND_DUAL_FEASIBLE_H

#include "bound/rounded_capacity.h"

typedef struct sp_cuts {
    uint32_t *items; /* those that fit, as positions in `open`, then rows; see sp_cuts_of */
    size_t count, width;
    float *coefficients; /* by cut, then item */
    size_t cut_count;
    float *own; /* each item also has a cut to itself: 1 over the copies that fit */
} sp_cuts;

/* In the packer's scratch. Each resource gives its plain capacity constraint, and up to `roundings`
 * cuts that count in halves, thirds and so on. Coefficients are right to 1e-7.
 * A row that the bin's offer counts for is one more item, which takes no room, and of which a
 * purchase holds its share. Rows are numbered after the open items, and the padding after them. */
sp_cuts sp_cuts_of(const sp_packing *packing, size_t bin, sp_capacity_rows rows, int roundings);

/* The two sides of such a cut for a set of devices, each of which is rounded by itself. */
double sp_rounded_devices(const sp_device_set *set, int parts);
double sp_rounded_shares(const sp_item *item, size_t set, int parts);

#endif
