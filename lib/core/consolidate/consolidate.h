/* Moving work to save money. A trial plans with some nodes draining and their workloads waiting. */
#ifndef SCALEPLAN_CONSOLIDATE_CONSOLIDATE_H
#define SCALEPLAN_CONSOLIDATE_CONSOLIDATE_H

#include "plan/plan.h"

/* Replaces the result by the best trial's, if the policy allows drains and some save enough, and
 * says why under-used nodes stay. `move_costs` is NULL, or by node: the price per hour that a
 * saving must exceed to pay for restarting its work. */
void sp_consolidate(sp_arena *arena, sp_workspace *workspace, sp_result *result,
                    const sp_wide *move_costs);

#endif
