/* Adds to the best serving the copies that can bind only before some of its own. */
#ifndef SCALEPLAN_PLAN_TOPOLOGY_INSERTION_H
#define SCALEPLAN_PLAN_TOPOLOGY_INSERTION_H

#include "plan/topology_local_search.h"

void sp_insert_copies(const sp_repairer *repairer, sp_scored *best);

#endif
