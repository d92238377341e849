#include "judge.h"

void expect_finding(const char *problem_text, const char *plan_text, const char *code) {
    scaleplan_problem *problem = problem_from(problem_text);
    scaleplan_plan *plan = scaleplan_plan_new(NULL);
    read_yaml(scaleplan_plan_root(plan), plan_text);
    scaleplan_report *report = NULL;
    scaleplan_error *error = NULL;
    scaleplan_status status = scaleplan_verify(problem, plan, &report, &error);
    cr_assert_eq(status, SCALEPLAN_OK, "%s", scaleplan_error_message(error));

    const scaleplan_record *root = scaleplan_report_root(report);
    size_t count = scaleplan_record_count(root, SCALEPLAN_FIELD_FINDINGS);
    cr_expect(count > 0 || !code, "no finding %s in\n%s\nfor\n%s", code, plan_text, problem_text);
    for (size_t i = 0; i < count; i++) {
        const scaleplan_record *finding = scaleplan_record_at(root, SCALEPLAN_FIELD_FINDINGS, i);
        const char *found = scaleplan_record_text(finding, SCALEPLAN_FIELD_CODE);
        cr_expect(code && strcmp(found, code) == 0, "%s: %s\nin\n%s\nfor\n%s", found,
                  scaleplan_record_text(finding, SCALEPLAN_FIELD_MESSAGE), plan_text, problem_text);
    }
    scaleplan_report_free(report);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
}
