/* Random problems that mix every feature. They need only the core, and are the same on every
 * machine. */
#ifndef SCALEPLAN_TESTS_GENERATE_H
#define SCALEPLAN_TESTS_GENERATE_H

#include "support/choices.h"

#include <scaleplan/scaleplan.h>

typedef enum problem_size {
    SIZE_TINY, /* few enough copies to search exhaustively */
    SIZE_SMALL,
    SIZE_MEDIUM,
    SIZE_CROWD /* many nodes, each unlike the others, and many gangs and demands tied to a few */
} problem_size;

/* Valid, unless the allocator failed. */
scaleplan_problem *generate_problem(const scaleplan_allocator *allocator, choices *from,
                                    problem_size size);
/* Gives its work labels, spread, affinity and anti-affinity, and most of its types a zone. */
void add_topology(scaleplan_problem *problem, choices *from);
/* Mostly small problems, with some of the other sizes. */
scaleplan_problem *generate_mixed(const scaleplan_allocator *allocator, uint64_t seed);

#endif
