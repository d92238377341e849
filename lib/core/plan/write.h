/* From a decision to a plan's records. */
#ifndef SCALEPLAN_PLAN_WRITE_H
#define SCALEPLAN_PLAN_WRITE_H

#include "plan/trim.h"

/* placements.c */
void sp_write_placements(sp_planner *planner, const sp_decision *decision, const sp_work *asked,
                         const sp_serving *serving, scaleplan_record *plan);
/* actions.c: launch, cancel, terminate, unmet, kept and next_change_s. */
void sp_write_actions(sp_planner *planner, const sp_decision *decision, const sp_trimmed *trimmed,
                      scaleplan_record *plan);

#endif
