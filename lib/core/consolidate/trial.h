/* A set of replicas to drain, which grows while each addition saves enough by itself. The planner
 * judges every addition, so that all the rules hold for the work that moves. */
#ifndef SCALEPLAN_CONSOLIDATE_TRIAL_H
#define SCALEPLAN_CONSOLIDATE_TRIAL_H

#include "consolidate/estimate.h"
#include "plan/plan.h"

typedef struct sp_drain_set {
    const sp_consolidation *state;
    sp_workspace *workspace;
    sp_arena *trial_arena, *best_arena; /* they swap when a trial is taken */
    sp_result best;
    int trials_left;
    sp_estimator *sieve; /* passes over hopeless trials, if it is not NULL */
    bool repacks;        /* it may launch a type that it drains, to pack that more tightly */
    sp_indices chosen;
    bool *is_chosen;
    int64_t *budgets;
    sp_wide price, saving, move_cost; /* of those chosen */
} sp_drain_set;

sp_drain_set sp_drain_set_new(const sp_consolidation *state, sp_workspace *workspace, int trials);
/* Whether there are trials, budget and time left. */
bool sp_drain_set_may_grow(sp_drain_set *set);
/* Tries to add, together, the first `count` of `replicas` that are new to it and within budget. */
bool sp_drain_set_try(sp_drain_set *set, const size_t *replicas, size_t available, size_t count);
/* The plan with those replicas drained. It lasts until the next trial. */
sp_result sp_plan_trial(sp_drain_set *set, sp_indices replicas);

#endif
