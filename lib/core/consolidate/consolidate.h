/* Moving work to save money. It sits above the planner: a trial is the problem with some nodes
 * draining and their workloads waiting, and the best trial's plan is rewritten in terms of moves.
 */
#ifndef SCALEPLAN_CONSOLIDATE_CONSOLIDATE_H
#define SCALEPLAN_CONSOLIDATE_CONSOLIDATE_H

#include "plan/draft.h"

/* The trees of the trials. They are the caller's, so that they are freed if memory runs out. */
typedef struct sp_trial_trees {
    scaleplan_problem *problem;
    scaleplan_plan *draft, *candidate, *best;
} sp_trial_trees;

/* `base` is the draft without consolidation. If draining nodes saves enough, trees->best is the
 * finished plan that does so. */
void sp_consolidate(sp_workspace *workspace, const sp_cluster *cluster, const scaleplan_plan *base,
                    sp_trial_trees *trees);
void sp_trial_trees_free(sp_trial_trees *trees);

typedef SP_VECTOR(size_t) sp_node_list;

/* One workload of a drained node. */
typedef struct sp_mover {
    const sp_node *from;
    const scaleplan_record *workload;
    scaleplan_record *demand; /* in the trial's problem, while that is being written */
    size_t index;
    int64_t left; /* copies that have no move yet */
    size_t next;  /* the next that shares its demand, or SP_NONE */
} sp_mover;

typedef struct sp_trial {
    sp_node_list drained;
    SP_VECTOR(sp_mover) movers;
    sp_names demands; /* the first mover of each demand that the trial adds */
    scaleplan_plan *plan;
    sp_wide price, saving;
} sp_trial;

typedef struct sp_consolidation {
    sp_arena *arena;
    const sp_cluster *cluster;
    const scaleplan_record *base; /* the plan without consolidation */
    bool *terminated;             /* by that plan, for each node */
    bool *expiring;               /* idle, and due to go unless it is given work */
    double min_saving;            /* a fraction of the drained nodes' price */
    sp_wide min_saving_per_hour;
} sp_consolidation;

/* Whether an estimated saving, from draining nodes of that price, is too small. NaN is not. */
static inline bool sp_saves_too_little(const sp_consolidation *state, double saving, double price) {
    return saving <= 0 || saving < state->min_saving * price ||
           saving < (double)state->min_saving_per_hour;
}

/* The node or the type that an entry of a plan names. */
static inline size_t sp_node_in(const sp_cluster *cluster, const scaleplan_record *entry) {
    return sp_names_find(&cluster->node_ids, scaleplan_record_text(entry, SCALEPLAN_FIELD_NODE));
}

static inline size_t sp_type_in(const sp_cluster *cluster, const scaleplan_record *entry) {
    return sp_names_find(&cluster->type_names, scaleplan_record_text(entry, SCALEPLAN_FIELD_TYPE));
}

static inline bool sp_is_expiring(const scaleplan_record *kept) {
    int64_t reason = sp_record_integer(kept, SCALEPLAN_FIELD_REASON);
    return reason == SCALEPLAN_KEPT_NOT_YET || reason == SCALEPLAN_KEPT_DEFERRED;
}

/* rank.c */

typedef struct sp_estimator sp_estimator;

/* The nodes that may be drained, most wasteful first; and those of them that by a quick estimate
 * save enough alone, best first. */
sp_estimator *sp_rank_candidates(const sp_consolidation *state, sp_node_list *wasteful,
                                 sp_node_list *promising);
/* For draining those nodes together. NaN once the estimates have used up their work. */
double sp_estimate_saving(sp_estimator *guess, const size_t *nodes, size_t count);

/* trial.c. Failed edits stick to the tree that is written. */

void sp_copy_records(scaleplan_record *to, const scaleplan_record *from, scaleplan_field list);
void sp_write_trial(const sp_consolidation *state, sp_trial *trial, scaleplan_record *problem);
/* Sets its price and saving. False unless all its work moves, and all else is as it was. */
bool sp_judge_trial(const sp_consolidation *state, sp_trial *trial);

/* moves.c */

void sp_write_moves(const sp_consolidation *state, sp_trial *trial, scaleplan_record *plan);

#endif
