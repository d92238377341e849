/* Makes any packing of the demands valid under the rules of topology, and as full as it can be. */
#ifndef SCALEPLAN_PLAN_TOPOLOGY_REPAIR_H
#define SCALEPLAN_PLAN_TOPOLOGY_REPAIR_H

#include "plan/topology_binding.h"
#include "topology/capacity_map.h"

/* What all the repairs on one supply share. */
typedef struct sp_repairer {
    const sp_planner *planner;
    const sp_supply *supply;
    sp_capacity_map map;
    const int64_t *levels; /* the highest that are possible; see sp_work */
    int64_t *counts;       /* by member: all its copies */
} sp_repairer;

typedef struct sp_repair_style {
    bool random;     /* in the order of shapes and hosts, and in prices */
    bool one_by_one; /* shapes take turns, where otherwise each goes on while it can */
    bool cautious;   /* it launches no node that would lower the least count of a spread */
} sp_repair_style;

/* The nodes that there would be with that serving. */
sp_fleet sp_fleet_for(sp_arena *arena, const sp_supply *supply, const sp_serving *serving);
/* Takes out what cannot bind, then adds copies one at a time where they fit and pass, launching
 * where none does. An empty batch of a type is a launch to try. The result is in `arena`.
 * *intact says whether all of `serving` could bind. */
sp_serving sp_repair(const sp_repairer *repairer, sp_arena *arena, const sp_serving *serving,
                     sp_repair_style style, bool *intact);
/* Whether a repair would put the shape's copies back. */
bool sp_repair_may_place(const sp_work *work, size_t shape);

/* ---- topology_limits.c ---- */

/* What a serving takes of the limits. */
typedef struct sp_limit_usage {
    const sp_supply *supply;
    int64_t *used;     /* replicas by type */
    bool *kept;        /* by replica: releasable, but given work */
    sp_wide *charged;  /* by limit */
    int64_t *launches; /* by limit: how many add to it */
} sp_limit_usage;

sp_limit_usage sp_usage_of(sp_arena *arena, const sp_supply *supply, const sp_serving *serving);
/* Replicas that are coming are used first, for nothing. `replicas` may be negative. */
void sp_usage_use(sp_limit_usage *usage, size_t type, int64_t replicas);
bool sp_usage_may_use(const sp_limit_usage *usage, size_t type);
void sp_usage_keep(sp_limit_usage *usage, size_t replica);
bool sp_usage_may_keep(const sp_limit_usage *usage, size_t replica);

#endif
