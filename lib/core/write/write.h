/* The result as a plan's records. A failed edit sticks to the plan. */
#ifndef SCALEPLAN_WRITE_WRITE_H
#define SCALEPLAN_WRITE_WRITE_H

#include "adaptive/adaptive.h"

/* `cluster` is the problem's own, without a trial's drains. */
void sp_write_plan(sp_arena *arena, const sp_cluster *cluster, const sp_result *result,
                   scaleplan_record *plan);
/* placements.c: for the demands, or the floors. */
void sp_write_placements(const sp_rules *rules, const sp_work *work, sp_placements placements,
                         scaleplan_record *plan);
/* choices.c: `adaptive` may be NULL. */
void sp_write_choices(const sp_adaptive *adaptive, scaleplan_record *plan);

#endif
