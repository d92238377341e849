/* Many nodes for many: a large neighbourhood search (Shaw, 1998), led by the plan from empty. */
#ifndef SCALEPLAN_CONSOLIDATE_REPACK_H
#define SCALEPLAN_CONSOLIDATE_REPACK_H

#include "consolidate/trial.h"

void sp_repack(sp_drain_set *set);

#endif
