#include "verify/verify.h"

#include "problem/error.h"
#include "verify/check.h"

#include <string.h>

enum {
    DEVICE_SEARCH_STEPS = 20000000
};

static void check_revision(sp_check *check) {
    const char *problem = check_text(check->problem, SCALEPLAN_FIELD_REVISION);
    const char *plan = check_text(check->plan, SCALEPLAN_FIELD_REVISION);
    if (problem && plan && strcmp(problem, plan) != 0)
        sp_check_fault(check, "revision", "The plan is for revision %s, and the problem is %s.",
                       plan, problem);
}

static scaleplan_status check_all(sp_arena *arena, void *context) {
    sp_check *check = context;
    check->arena = arena;
    sp_check_read_problem(check);
    check_revision(check);
    sp_check_actions(check);
    sp_check_removals(check);
    sp_check_limits(check);
    sp_check_placements(check);
    sp_check_figures(check);
    sp_check_spread_and_affinity(check);
    return scaleplan_record_status(check->report, NULL);
}

scaleplan_status sp_verify_valid(const scaleplan_problem *problem, const scaleplan_plan *plan,
                                 scaleplan_report **report, scaleplan_error **error) {
    *report = NULL;
    scaleplan_status status = scaleplan_record_status(scaleplan_plan_root(plan), error);
    if (status != SCALEPLAN_OK)
        return status;
    const scaleplan_allocator *allocator = problem->tree.arena.allocator;
    scaleplan_report *found = scaleplan_report_new(allocator);
    sp_check check = {.source = problem,
                      .problem = scaleplan_problem_root(problem),
                      .policy = sp_problem_policy(problem),
                      .plan = scaleplan_plan_root(plan),
                      .report = scaleplan_report_root(found),
                      .search_left = DEVICE_SEARCH_STEPS};
    /* Findings are valid text and few, so only memory can fail. */
    if (!found || sp_with_arena(allocator, check_all, &check) != SCALEPLAN_OK) {
        scaleplan_report_free(found);
        return sp_error_give(sp_error_memory(), error);
    }
    *report = found;
    return sp_error_give(NULL, error);
}

scaleplan_status scaleplan_verify(const scaleplan_problem *problem, const scaleplan_plan *plan,
                                  scaleplan_report **report, scaleplan_error **error) {
    if (!report)
        return sp_error_give(
            scaleplan_error_new(SCALEPLAN_ERROR_INVALID, "Give a place for the report."), error);
    *report = NULL;
    scaleplan_status status = scaleplan_problem_validate(problem, error);
    return status == SCALEPLAN_OK ? sp_verify_valid(problem, plan, report, error) : status;
}
