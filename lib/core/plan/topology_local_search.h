/* The best valid serving so far, and a search that improves it node by node. */
#ifndef SCALEPLAN_PLAN_TOPOLOGY_LOCAL_SEARCH_H
#define SCALEPLAN_PLAN_TOPOLOGY_LOCAL_SEARCH_H

#include "plan/topology_repair.h"

typedef struct sp_scored {
    sp_serving serving;
    sp_wide *score; /* lower is better, figure by figure; NULL for no serving yet */
    sp_wide cost;   /* of the launches */
    bool uses_idle;
} sp_scored;

/* Repairs the serving, and keeps it if that is better than *best. Returns whether all of it could
 * bind as it was. */
bool sp_offer_serving(const sp_repairer *repairer, const sp_serving *serving, sp_scored *best);
/* Whether it serves as much of each member as `served`, of the work that launches are made for. */
bool sp_serves_as_much(const sp_work *work, const sp_serving *serving, const int64_t *served);
/* Stops early once it serves as much as `most_served` for no more than `bound`. */
void sp_improve_serving(const sp_repairer *repairer, sp_scored *best, scaleplan_effort effort,
                        const int64_t *most_served, sp_wide bound);
/* A copy that shares no memory with it. */
sp_serving sp_serving_copy(sp_arena *arena, const sp_work *work, const sp_serving *serving);

#endif
