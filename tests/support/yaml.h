/* Trees from YAML, for Criterion tests. Text that does not load fails the test. */
#ifndef SCALEPLAN_TESTS_YAML_H
#define SCALEPLAN_TESTS_YAML_H

#include <scaleplan/io.h>

#include <criterion/criterion.h>

#include <string.h>

static inline void read_yaml(scaleplan_record *root, const char *text) {
    scaleplan_error *error = NULL;
    scaleplan_status status = scaleplan_json_read(root, "test", text, strlen(text), &error);
    cr_assert_eq(status, SCALEPLAN_OK, "%s", scaleplan_error_message(error));
}

static inline scaleplan_problem *problem_from(const char *text) {
    scaleplan_problem *problem = scaleplan_problem_new(NULL);
    read_yaml(scaleplan_problem_root(problem), text);
    return problem;
}

#endif
