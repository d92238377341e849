/* What the fuzz targets share. A finding is a crash, a sanitizer's report or a failed REQUIRE. */
#ifndef SCALEPLAN_FUZZ_H
#define SCALEPLAN_FUZZ_H

#include <scaleplan/io.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void report_finding(const char *what, const char *detail);
#define REQUIRE(condition) ((condition) ? (void)0 : report_finding("required", #condition))

/* Whether the call succeeded. It may refuse its input, with a message that is safe to print, but it
 * must not fail in any other way. Frees *error. */
bool accepted(scaleplan_status status, scaleplan_error **error);
/* Checks that the text is safe to print, and frees it. */
void check_text(scaleplan_status status, char **text);
/* Checks that the tree's JSON, read into the empty tree `copy`, gives the same JSON. */
void check_round_trip(const scaleplan_record *root, scaleplan_record *copy);
/* Solves with little effort, and prints the plan every way. NULL if the problem is past a limit. */
scaleplan_plan *solve_briefly(scaleplan_problem *problem);
/* For a problem that is known to be valid. */
scaleplan_problem *problem_from(const char *text);

#endif
