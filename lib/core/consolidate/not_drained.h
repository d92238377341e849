/* Why the dearest under-used nodes stay. */
#ifndef SCALEPLAN_CONSOLIDATE_NOT_DRAINED_H
#define SCALEPLAN_CONSOLIDATE_NOT_DRAINED_H

#include "consolidate/trial.h"

/* Fills the `not_drained` of the set's best result. `unsettled` is what holds all drains back, or
 * NULL. */
void sp_list_not_drained(sp_drain_set *set, const char *unsettled);

#endif
