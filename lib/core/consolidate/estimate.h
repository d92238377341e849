/* Which nodes are worth a trial. These are only estimates: the planner has the last word. */
#ifndef SCALEPLAN_CONSOLIDATE_ESTIMATE_H
#define SCALEPLAN_CONSOLIDATE_ESTIMATE_H

#include "plan/result.h"

typedef struct sp_consolidation {
    sp_arena *arena;
    const sp_cluster *cluster;
    const sp_result *base; /* the plan without consolidation */
    double min_saving;     /* a fraction of the drained nodes' price */
    sp_wide min_saving_per_hour;
} sp_consolidation;

/* Whether an estimated saving, from draining nodes of that price, is too small. NaN is not. */
static inline bool sp_saves_too_little(const sp_consolidation *state, double saving, double price) {
    return saving <= 0 || saving < state->min_saving * price ||
           saving < (double)state->min_saving_per_hour;
}

/* Idle, and due to go unless it is given work. */
static inline bool sp_is_expiring(sp_node_result node) {
    return node.action == SP_KEEP &&
           (node.reason == SCALEPLAN_KEPT_NOT_YET || node.reason == SCALEPLAN_KEPT_DEFERRED);
}

typedef struct sp_estimator sp_estimator;

/* The nodes that may be drained, most wasteful first; and those of them that by a quick estimate
 * save enough alone, best first. */
sp_estimator *sp_rank_candidates(const sp_consolidation *state, sp_indices *wasteful,
                                 sp_indices *promising);
/* For draining those nodes together. NaN once the estimates have used up their work. */
double sp_estimate_saving(sp_estimator *guess, const size_t *nodes, size_t count);

#endif
