/* Finds work that fits nowhere, without trying each demand on each type. */
#ifndef SCALEPLAN_EXPLAIN_SCREEN_H
#define SCALEPLAN_EXPLAIN_SCREEN_H

#include "problem/cluster.h"

/* Clears `possible[i]` if no type or node would hold one copy of the ith demand even when empty.
 * Leaves nothing in the arena, which needs an escape. */
void sp_screen(sp_arena *arena, const sp_cluster *cluster, sp_list demands, bool *possible);

#endif
