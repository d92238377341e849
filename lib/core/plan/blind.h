/* Launching in waves, for a scheduler that ignores the packing. */
#ifndef SCALEPLAN_PLAN_BLIND_H
#define SCALEPLAN_PLAN_BLIND_H

#include "plan/planner.h"

/* By type, how many of the replicas that are coming or launched are in this wave. NULL for all. */
const int64_t *sp_first_wave(sp_planner *planner, const sp_decision *decision);

#endif
