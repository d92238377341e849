/* Which replicas may be drained at all, and how many. A replica is most often one node. */
#ifndef SCALEPLAN_CONSOLIDATE_CANDIDATES_H
#define SCALEPLAN_CONSOLIDATE_CANDIDATES_H

#include "plan/result.h"

typedef enum sp_obstacle {
    SP_NO_OBSTACLE,
    SP_NOT_RUNNING, /* or it holds no work, or costs nothing: there is nothing to explain */
    SP_IS_HEAD,
    SP_IS_PROTECTED,
    SP_ANCHORS_GANG,
    SP_UNLISTED_WORK,
    SP_FIXED_WORK,
    SP_TOO_MANY_COPIES,
    SP_TOO_SOON
} sp_obstacle;

typedef struct sp_candidate {
    sp_obstacle obstacle;
    size_t host;          /* on which the obstacle is */
    const char *workload; /* for SP_FIXED_WORK */
    sp_wide price, move_cost;
    double waste;            /* the part of its price that pays for unused resources */
    bool needs_pending_node; /* a trial would have moved its work to one */
} sp_candidate;

typedef struct sp_consolidation {
    sp_arena *arena;
    const sp_cluster *cluster;
    const sp_result *base; /* the plan without consolidation */
    double min_saving;     /* a fraction of the drained nodes' price */
    sp_wide min_saving_per_hour;
    double after_s;
    bool pays_for_moves;
    sp_candidate *candidates; /* by replica */
    size_t *by_id;            /* the replicas, so that the order of the input decides no tie */
    sp_indices wasteful;      /* those with no obstacle, the most wasteful first */
    int64_t max_nodes;
    int64_t *budgets; /* nodes that may yet go: by max_nodes, and then by each quota */
} sp_consolidation;

sp_consolidation sp_consolidation_new(sp_arena *arena, const sp_result *base,
                                      const scaleplan_record *policy, const sp_wide *move_costs);
/* The first of `budgets` that has no room for the replica, or SP_NONE. */
size_t sp_spent_budget(const sp_consolidation *state, const int64_t *budgets, size_t replica);
void sp_spend_budgets(const sp_consolidation *state, int64_t *budgets, size_t replica);
/* How much longer the node's work must stay unchanged; 0 or less if no longer, and INFINITY
 * for the longest delay that can be given, which means never. */
double sp_settling_s(const sp_consolidation *state, size_t index);
/* Those of `replicas` whose key is at least 0, by falling key. */
sp_indices sp_ranked(sp_arena *arena, const size_t *replicas, const double *keys, size_t count);

/* Whether an estimated saving, from draining nodes of that price, is too small. NaN is not. */
static inline bool sp_saves_too_little(const sp_consolidation *state, double saving, double price,
                                       double move_cost) {
    return saving <= move_cost || saving < state->min_saving * price ||
           saving < (double)state->min_saving_per_hour;
}

/* Whether work that is put on the node makes its price part of the bill: it is idle and due to
 * go, or else it is a spare that another would replace. */
bool sp_room_has_a_price(const sp_consolidation *state, size_t node);

#endif
