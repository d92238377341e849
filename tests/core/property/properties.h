/* What must hold for the plan of any problem. */
#ifndef SCALEPLAN_TESTS_PROPERTIES_H
#define SCALEPLAN_TESTS_PROPERTIES_H

#include <scaleplan/scaleplan.h>

/* How a problem fared against the exhaustive search. */
typedef enum standing {
    NOT_SEARCHED,
    OPTIMAL,
    NOT_OPTIMAL
} standing;

typedef struct verdict {
    char fault[512]; /* empty if the property holds */
    standing standing;
} verdict;

typedef struct trial trial;

typedef struct property {
    const char *name;
    void (*check)(trial *run);
} property;

/* Ends with a NULL name. The first is that the plan verifies. */
extern const property properties[];

/* NULL for an unknown name. */
const property *property_named(const char *name);
verdict judge(const property *rule, const scaleplan_problem *problem, scaleplan_effort effort);
/* Whether only the cost counts, so that a thorough search should find the optimum. */
bool is_about_cost_alone(const scaleplan_problem *problem);

#endif
