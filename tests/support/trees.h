/* Whole trees through the public API: fingerprints, and copies that are shuffled or cut down. */
#ifndef SCALEPLAN_TESTS_TREES_H
#define SCALEPLAN_TESTS_TREES_H

#include "support/choices.h"

#include <scaleplan/scaleplan.h>

/* These cover every bit that a file of the tree would show. */
uint64_t fingerprint(const scaleplan_record *record);
uint64_t fingerprint_field(const scaleplan_record *record, scaleplan_field field);

/* With every list and map in a new order. */
scaleplan_problem *shuffled_copy(const scaleplan_problem *problem, choices *from);
/* With one field or entry left out, or one count lowered. NULL past the last such cut. */
scaleplan_problem *cut_copy(const scaleplan_problem *problem, size_t cut);

#endif
