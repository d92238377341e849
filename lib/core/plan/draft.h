/* The two halves of a solve. A failed edit sticks to the plan. */
#ifndef SCALEPLAN_PLAN_DRAFT_H
#define SCALEPLAN_PLAN_DRAFT_H

#include "pack/packer.h"
#include "problem/cluster.h"

/* The arenas of one solve. The second and third hold nothing between drafts. */
typedef struct sp_workspace {
    sp_arena *arena, *model_arena, *scratch;
    sp_callbacks callbacks;
} sp_workspace;

/* Writes into an empty plan its actions, placements, kept, unmet (with no reason but `deferred`),
 * next_change_s, and the cost's launch and lower_bound. */
void sp_plan_draft(sp_workspace *workspace, const sp_cluster *cluster, scaleplan_effort effort,
                   scaleplan_plan *plan);
/* Adds all that follows from a plan's records: the rest of the cost, targets, explanations and the
 * digest. */
void sp_plan_finish(sp_arena *arena, const sp_cluster *cluster, scaleplan_plan *plan);

#endif
