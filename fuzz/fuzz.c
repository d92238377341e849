#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void report_finding(const char *what, const char *detail) {
    fprintf(stderr, "%s: %s\n", what, detail);
    abort();
}

static void check_printable(const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if ((*c < ' ' && *c != '\n') || *c == 0x7f || (c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0))
            report_finding("a control character", text);
}

bool accepted(scaleplan_status status, scaleplan_error **error) {
    const char *message = scaleplan_error_message(*error);
    if (status != SCALEPLAN_OK && status != SCALEPLAN_ERROR_INVALID &&
        status != SCALEPLAN_ERROR_LIMIT)
        report_finding("not a refusal", message);
    REQUIRE(scaleplan_error_status(*error) == status && (status == SCALEPLAN_OK || *message));
    check_printable(message);
    scaleplan_error_free(*error);
    *error = NULL;
    return status == SCALEPLAN_OK;
}

void check_text(scaleplan_status status, char **text) {
    REQUIRE(status == SCALEPLAN_OK);
    check_printable(*text);
    scaleplan_text_free(*text);
    *text = NULL;
}

void check_round_trip(const scaleplan_record *root, scaleplan_record *copy) {
    char *first = NULL, *second = NULL;
    scaleplan_error *error = NULL;
    REQUIRE(scaleplan_json_write(root, &first, NULL) == SCALEPLAN_OK);
    if (scaleplan_json_read(copy, "copy", first, strlen(first), &error) != SCALEPLAN_OK)
        report_finding(scaleplan_error_message(error), first);
    REQUIRE(scaleplan_json_write(copy, &second, NULL) == SCALEPLAN_OK);
    if (strcmp(first, second) != 0)
        report_finding(first, second);
    scaleplan_text_free(first);
    scaleplan_text_free(second);
}

static bool stop_soon(void *context) {
    return ++*(int *)context > 20;
}

scaleplan_plan *solve_briefly(scaleplan_problem *problem) {
    scaleplan_record *policy =
        scaleplan_record_add(scaleplan_problem_root(problem), SCALEPLAN_FIELD_POLICY);
    if (!scaleplan_record_has(policy, SCALEPLAN_FIELD_EFFORT))
        scaleplan_record_set_text(policy, SCALEPLAN_FIELD_EFFORT, "fast");
    int polls = 0;
    scaleplan_options *options = scaleplan_options_new();
    scaleplan_options_set_stop(options, stop_soon, &polls);
    scaleplan_plan *plan = NULL;
    scaleplan_error *error = NULL;
    scaleplan_status status = scaleplan_solve(problem, options, &plan, &error);
    scaleplan_options_free(options);
    if (status != SCALEPLAN_OK && status != SCALEPLAN_ERROR_LIMIT)
        report_finding("a problem that loads is not solved", scaleplan_error_message(error));
    scaleplan_error_free(error);
    if (!plan)
        return NULL;

    char *text = NULL;
    check_text(scaleplan_text_plan(problem, plan, &text, NULL), &text);
    check_text(scaleplan_text_status(problem, plan, &text, NULL), &text);
    scaleplan_plan *copy = scaleplan_plan_new(NULL);
    check_round_trip(scaleplan_plan_root(plan), scaleplan_plan_root(copy));
    scaleplan_report *report = NULL;
    REQUIRE(scaleplan_verify(problem, copy, &report, NULL) == SCALEPLAN_OK);
    REQUIRE(!scaleplan_record_count(scaleplan_report_root(report), SCALEPLAN_FIELD_FINDINGS));
    scaleplan_report_free(report);
    scaleplan_plan_free(copy);
    return plan;
}

scaleplan_problem *problem_from(const char *text) {
    scaleplan_problem *problem = scaleplan_problem_new(NULL);
    REQUIRE(scaleplan_json_read(scaleplan_problem_root(problem), "problem", text, strlen(text),
                                NULL) == SCALEPLAN_OK);
    return problem;
}
