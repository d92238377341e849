/* Which of a decision's launches happen now. The rest, and the work on them, is deferred. */
#ifndef SCALEPLAN_PLAN_TRIM_H
#define SCALEPLAN_PLAN_TRIM_H

#include "plan/planner.h"

typedef struct sp_trimmed {
    int64_t *launch;            /* by type */
    int64_t *min_missing;       /* by type */
    bool *min_deferred;         /* by type: all that is missing will follow */
    sp_serving floors, demands; /* what is left of the decision's, the highest priority first */
} sp_trimmed;

sp_trimmed sp_trim(sp_planner *planner, const sp_decision *decision);

/* Adds the batch's copies to `copies`, by shape. */
void sp_count_copies(const sp_batch *batch, int64_t *copies);
/* Takes from `copies` what each member is `served`: up to `planned`, and for a gang all or none. */
void sp_share_out(const sp_work *asked, const int64_t *planned, int64_t *copies, int64_t *served);

/* placements.c */
sp_placements sp_place_members(sp_planner *planner, const sp_decision *decision,
                               const sp_work *asked, const sp_serving *serving);
/* actions.c: fills the result's nodes, unmet and next_change_s. */
void sp_list_actions(sp_planner *planner, const sp_decision *decision, const sp_trimmed *trimmed,
                     sp_result *result);

#endif
