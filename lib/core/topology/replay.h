/* Looks for an order in which planned copies can be bound one at a time. */
#ifndef SCALEPLAN_TOPOLOGY_REPLAY_H
#define SCALEPLAN_TOPOLOGY_REPLAY_H

#include "topology/counts.h"

typedef struct sp_binding {
    const sp_profile *profile;
    sp_location where;
    int64_t priority;
    int64_t count, bound;
} sp_binding;

/* Binds in the counts as many copies as it finds an order for, and sets each `bound`. Returns the
 * number of checks that it made. */
uint64_t sp_replay(sp_arena *arena, const sp_topology *topology, sp_domain_counts *counts,
                   sp_binding *bindings, size_t count);

#endif
