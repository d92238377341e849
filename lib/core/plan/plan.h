/* From the rules to a result, with no drains and no explanations yet. */
#ifndef SCALEPLAN_PLAN_PLAN_H
#define SCALEPLAN_PLAN_PLAN_H

#include "pack/packer.h"
#include "plan/result.h"

/* What all the planning of one solve shares. The arenas hold nothing between calls of sp_plan. */
typedef struct sp_workspace {
    sp_arena *model_arena, *scratch;
    sp_callbacks callbacks;
    scaleplan_effort effort;
} sp_workspace;

/* The result lives in `arena`. `base`, if not NULL, is the result that a trial of consolidation
 * builds on: the trial makes the same removals, and launches at once even for a blind scheduler. */
sp_result sp_plan(sp_arena *arena, sp_workspace *workspace, const sp_rules *rules,
                  const sp_result *base);

#endif
