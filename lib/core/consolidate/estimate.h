/* Which replicas are worth a trial. These are only estimates: the planner has the last word. */
#ifndef SCALEPLAN_CONSOLIDATE_ESTIMATE_H
#define SCALEPLAN_CONSOLIDATE_ESTIMATE_H

#include "consolidate/candidates.h"

typedef struct sp_estimator sp_estimator;

sp_estimator *sp_estimator_new(const sp_consolidation *state);
/* Those of the most wasteful replicas that save enough alone, the best first. */
sp_indices sp_promising_replicas(sp_estimator *guess);
/* For draining those replicas together. -INFINITY if some of their work has nowhere to go, and NaN
 * once the estimates have used up their work. */
double sp_estimate_saving(sp_estimator *guess, const size_t *replicas, size_t count);

#endif
