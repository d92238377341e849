/* Holds a serving to the rules of topology: what cannot bind is taken out of it. */
#ifndef SCALEPLAN_PLAN_TOPOLOGY_BINDING_H
#define SCALEPLAN_PLAN_TOPOLOGY_BINDING_H

#include "plan/planner.h"
#include "topology/counts.h"

/* The nodes that there are once a plan is carried out. */
typedef struct sp_fleet {
    bool *absent;   /* by replica: it goes, or is counted in `fresh` */
    int64_t *fresh; /* by type, in replicas */
} sp_fleet;

typedef struct sp_bound_serving {
    sp_serving
        serving; /* a copy, in which each host with a profile on it has a pattern of its own */
    sp_domain_counts *counts; /* with all that is left bound */
    bool dropped;
    uint64_t ticks;
} sp_bound_serving;

/* `standing_in` is by replica, or NULL. */
sp_fleet sp_fleet_of(const sp_planner *planner, sp_situation situation, const bool *standing_in);
sp_domain_counts *sp_fleet_counts(sp_arena *arena, const sp_rules *rules, sp_fleet fleet);
/* No member is served more than `serving` says, and no gang in part. In the counts, new hosts are
 * numbered after the nodes, by their place among all the host patterns. */
sp_bound_serving sp_bind(sp_arena *arena, const sp_rules *rules, sp_fleet fleet,
                         const sp_serving *serving);
/* Takes out the batches that hold nothing. */
void sp_drop_empty_batches(sp_serving *serving);
/* The outcome as far as it holds on that fleet; the same one if all of it does. */
const sp_outcome *sp_bind_outcome(sp_planner *planner, sp_fleet fleet, const sp_outcome *outcome);

#endif
