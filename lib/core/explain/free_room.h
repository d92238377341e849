/* Room on the nodes that are there already. Looking at nodes is limited, so that the time does not
 * grow as nodes times demands; past the work limit, these calls find no room. */
#ifndef SCALEPLAN_EXPLAIN_FREE_ROOM_H
#define SCALEPLAN_EXPLAIN_FREE_ROOM_H

#include "explain/explainer.h"

typedef struct sp_free_total {
    sp_wide amount;
    size_t nodes;
} sp_free_total;

/* What is free now, on those classes' nodes that take work. */
sp_free_total sp_spare_total(sp_explainer *explainer, sp_set classes, size_t resource);
/* Gives a gang's bundle the room that the plan leaves on those classes, and lowers its `left`. */
void sp_spare_take(sp_explainer *explainer, const sp_subject *subject, sp_request *request,
                   sp_set classes);

#endif
