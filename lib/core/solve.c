/* A whole solve: validate, compile the rules, plan, consolidate, explain, write, and verify. */
#include "adaptive/adaptive.h"
#include "consolidate/consolidate.h"
#include "explain/explain.h"
#include "problem/error.h"
#include "verify/verify.h"
#include "write/write.h"

#include <stdlib.h>

struct scaleplan_options {
    sp_callbacks callbacks;
};

scaleplan_options *scaleplan_options_new(void) {
    return calloc(1, sizeof(scaleplan_options));
}

void scaleplan_options_free(scaleplan_options *options) {
    free(options);
}

void scaleplan_options_set_stop(scaleplan_options *options, bool (*stop)(void *context),
                                void *context) {
    if (options) {
        options->callbacks.stop = stop;
        options->callbacks.stop_context = context;
    }
}

void scaleplan_options_set_progress(scaleplan_options *options,
                                    void (*progress)(void *context, double cost, double bound),
                                    void *context) {
    if (options) {
        options->callbacks.progress = progress;
        options->callbacks.progress_context = context;
    }
}

typedef struct request {
    const scaleplan_problem *problem;
    const scaleplan_options *options;
    scaleplan_plan *plan;
    scaleplan_error *error;
} request;

static scaleplan_status make_plan(sp_arena *arena, void *context) {
    request *asked = context;
    sp_cluster cluster;
    asked->error = sp_cluster_read(arena, asked->problem, &cluster);
    if (asked->error)
        return SCALEPLAN_OK;
    sp_workspace workspace = {
        .effort = (scaleplan_effort)sp_record_integer(cluster.policy, SCALEPLAN_FIELD_EFFORT)};
    workspace.model_arena = sp_arena_sibling(arena);
    workspace.scratch = sp_arena_sibling(arena);
    if (asked->options)
        workspace.callbacks = asked->options->callbacks;
    sp_rules rules = sp_rules_compile(sp_arena_sibling(arena), &cluster);
    sp_adaptive *adaptive = sp_adaptive_new(arena, &workspace, &rules);
    sp_result result = sp_plan(arena, &workspace, &rules, NULL);
    sp_adaptive_place(adaptive, &result);
    if (!sp_adaptive_defers_moves(adaptive))
        sp_consolidate(arena, &workspace, &result, sp_adaptive_move_costs(adaptive));
    sp_explain(&result);
    sp_explain_last_copies(&result);
    sp_adaptive_finish(adaptive, &result);
    scaleplan_record *plan = scaleplan_plan_root(asked->plan);
    sp_write_plan(arena, &cluster, &result, plan);
    sp_write_choices(adaptive, plan);
    if (workspace.callbacks.stopped)
        scaleplan_record_set_flag(plan, SCALEPLAN_FIELD_STOPPED, true);
    asked->error = sp_error_copy(asked->plan->tree.error);
    return SCALEPLAN_OK;
}

static scaleplan_error *check_plan(const scaleplan_problem *problem, const scaleplan_plan *plan) {
    scaleplan_report *report = NULL;
    scaleplan_error *error = NULL;
    sp_verify_valid(problem, plan, &report, &error);
    const scaleplan_record *fault =
        scaleplan_record_at(scaleplan_report_root(report), SCALEPLAN_FIELD_FINDINGS, 0);
    if (fault)
        error = sp_error_at(SCALEPLAN_ERROR_INTERNAL, NULL, SCALEPLAN_FIELD_NONE, NULL,
                            "The planner made a plan that breaks a rule, so it is withheld: %s "
                            "Please report this, with the output of scaleplan convert.",
                            scaleplan_record_text(fault, SCALEPLAN_FIELD_MESSAGE));
    scaleplan_report_free(report);
    return error;
}

scaleplan_status scaleplan_solve(const scaleplan_problem *problem, const scaleplan_options *options,
                                 scaleplan_plan **plan, scaleplan_error **error) {
    request asked = {.problem = problem, .options = options};
    asked.plan = problem ? scaleplan_plan_new(problem->tree.arena.allocator) : NULL;
    if (!asked.plan ||
        sp_with_arena(problem->tree.arena.allocator, make_plan, &asked) != SCALEPLAN_OK)
        asked.error = sp_error_memory();
    if (!asked.error)
        asked.error = check_plan(problem, asked.plan);
    if (asked.error || !plan) {
        scaleplan_plan_free(asked.plan);
        asked.plan = NULL;
    }
    if (plan)
        *plan = asked.plan;
    return sp_error_give(asked.error, error);
}
