/* Serves the demands under the rules of topology. It takes the place of one stage. */
#ifndef SCALEPLAN_PLAN_TOPOLOGY_SEARCH_H
#define SCALEPLAN_PLAN_TOPOLOGY_SEARCH_H

#include "plan/planner.h"

typedef struct sp_topology_result {
    sp_serving serving; /* in the planner's arena */
    sp_wide bound;      /* -1 if none was proven */
    bool complete;
    bool strayed; /* not all of the warm start could be kept */
} sp_topology_result;

/* All use the planner's model arena. */
sp_topology_result sp_topology_solve(sp_planner *planner, const sp_supply *supply,
                                     scaleplan_effort effort);
/* Puts the start back and repairs it, with no search and no bound. */
sp_topology_result sp_topology_solve_from(sp_planner *planner, const sp_supply *supply,
                                          scaleplan_effort effort, const sp_warm_start *start);
/* As sp_stage_prove. */
sp_wide sp_topology_prove(sp_planner *planner, const sp_supply *supply, const int64_t *served,
                          sp_wide ceiling, scaleplan_effort effort);

#endif
