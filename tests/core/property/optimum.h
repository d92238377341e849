/* An exhaustive search for the cheapest plan. It shares nothing with the planner: it tries every
 * node for every copy, and asks the verifier whether the rules still hold. */
#ifndef SCALEPLAN_TESTS_OPTIMUM_H
#define SCALEPLAN_TESTS_OPTIMUM_H

#include <scaleplan/scaleplan.h>

/* The least launch cost under `ceiling` that serves everything; INFINITY if there is none, and NaN
 * if the problem is too large. Nodes that are failed, outdated or over a limit go before any work
 * is placed, so those are taken from `plan`. Type priorities are ignored. */
double cheapest_cost(const scaleplan_problem *problem, const scaleplan_plan *plan, double ceiling);

#endif
