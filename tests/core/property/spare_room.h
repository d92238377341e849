#ifndef SCALEPLAN_TESTS_SPARE_ROOM_H
#define SCALEPLAN_TESTS_SPARE_ROOM_H

#include <scaleplan/scaleplan.h>

/* The node or type where one more copy of an unmet demand, floor or min would go with nothing
 * moved, or NULL. It tries each place, and asks the verifier. */
const char *spare_room_for(const scaleplan_problem *problem, const scaleplan_plan *plan,
                           const char *id);

#endif
