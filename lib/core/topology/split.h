/* The waiting work with its shapes split by domain, so that the ordinary packer can pack it. */
#ifndef SCALEPLAN_TOPOLOGY_SPLIT_H
#define SCALEPLAN_TOPOLOGY_SPLIT_H

#include "topology/capacity_map.h"

typedef struct sp_part {
    size_t shape;
    sp_pin pin;
    int64_t count;
} sp_part;

/* By rising shape, with at least one of each. */
typedef SP_VECTOR(sp_part) sp_parts;

/* Its shapes are the parts. */
typedef struct sp_split {
    sp_work work;
    const sp_part *parts;
    sp_indices origins; /* by member */
} sp_split;

/* split.c. `counts` is by member, or NULL for all copies. A gang that the parts do not cover is
 * left with none. For `levels`, see sp_work. */
sp_split sp_split_work(sp_arena *arena, const sp_work *whole, sp_parts parts, const int64_t *counts,
                       const int64_t *levels);

/* relax.c: only what holds in every valid plan that serves `counts`, so its bound holds for all. */
sp_split sp_relax(const sp_capacity_map *map, const int64_t *counts);

/* A choice of cell for each copy. The arrays are by shape, then by the cell's place in its reach.
 */
typedef struct sp_assignment {
    const sp_capacity_map *map;
    int64_t *wanted;          /* by shape */
    int64_t **hinted, **most; /* where a packing had them, and how many may go there */
    int64_t **assigned;
    bool *opened; /* by site: it is taken to have a node */
} sp_assignment;

/* assign.c */
sp_assignment sp_assignment_new(const sp_capacity_map *map);
/* Assigns as many copies as can bind, as hinted where the rules allow. `counts` has the nodes that
 * are there anyway, and gains those opened. Rules on key `node` become limits that are safe. */
sp_split sp_assign(sp_assignment *assignment, sp_domain_counts *counts);

static inline sp_pin sp_pin_to(const sp_reach *reach, const size_t *cell_of, size_t cell,
                               uint64_t division) {
    return (sp_pin){reach->allowed.allowed, cell_of, cell,
                    sp_fingerprint(reach->allowed.fingerprint + division, cell)};
}

#endif
