/* Why work is unmet, and what would meet it. */
#ifndef SCALEPLAN_EXPLAIN_EXPLAIN_H
#define SCALEPLAN_EXPLAIN_EXPLAIN_H

#include "problem/cluster.h"

/* Gives each `unmet` entry of a finished plan its reason, message and hint. Entries come with an id
 * and a count, and with a reason only if that is `deferred`. The arena needs an escape; a failed
 * edit sticks to the plan. */
void sp_explain(sp_arena *arena, const scaleplan_problem *problem, const sp_cluster *cluster,
                scaleplan_plan *plan);

#endif
