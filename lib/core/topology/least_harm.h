/* One order of binding that often works where rules interact: the least harmful copy goes next. */
#ifndef SCALEPLAN_TOPOLOGY_LEAST_HARM_H
#define SCALEPLAN_TOPOLOGY_LEAST_HARM_H

#include "topology/replay.h"

/* Starts afresh with the bindings of one component. Returns whether all are then bound; if not,
 * they and the counts are as they were. Adds to *checks. */
bool sp_bind_by_least_harm(sp_arena *arena, const sp_topology *topology, sp_domain_counts *counts,
                           sp_binding *const *bindings, size_t count, uint64_t *checks);

#endif
