#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"

static bool holds_nothing(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 ? about.st_size == 0 : errno == ENOENT;
}

/* A file that holds something else is refused, since it would be overwritten. */
static int restore(scaleplan_tracker *tracker, const char *path) {
    scaleplan_error *error = NULL;
    if (!*path || strcmp(path, "-") == 0)
        return cli_complain("--state takes the path of a file that it may write.");
    if (holds_nothing(path) ||
        !cli_check(scaleplan_json_read_file(scaleplan_tracker_root(tracker), path, &error), &error))
        return CLI_OK;
    return cli_complain("%s is not a saved tracker. Name another file for --state, or delete this "
                        "one to start afresh.",
                        path);
}

static int save(const cli_arguments *arguments, const scaleplan_tracker *tracker) {
    scaleplan_error *error = NULL;
    return cli_check(scaleplan_json_write_file(scaleplan_tracker_root(tracker),
                                               cli_value(arguments, "state"), &error),
                     &error);
}

/* *tracker stays NULL without --state. Its timers are saved at once, in case the solve is ended. */
static int track(const cli_arguments *arguments, scaleplan_problem *problem,
                 scaleplan_tracker **tracker) {
    const char *path = cli_value(arguments, "state");
    if (!path)
        return CLI_OK;
    *tracker = scaleplan_tracker_new(NULL);
    scaleplan_error *error = NULL;
    double now_s = 0;
    int status = *tracker ? cli_now(arguments, &now_s) : cli_complain("out of memory.");
    if (!status)
        status = restore(*tracker, path);
    if (!status)
        status = cli_check(scaleplan_tracker_observe(*tracker, problem, now_s, &error), &error);
    return status ? status : save(arguments, *tracker);
}

static int remember(const cli_arguments *arguments, scaleplan_tracker *tracker,
                    const scaleplan_problem *problem, const scaleplan_plan *plan) {
    scaleplan_error *error = NULL;
    int status = cli_check(scaleplan_tracker_remember(tracker, problem, plan, &error), &error);
    return status ? status : save(arguments, tracker);
}

/* By default the status follows the plan, if there is a cluster to speak of. */
static int print_text(const cli_arguments *arguments, const scaleplan_problem *problem,
                      const scaleplan_plan *plan) {
    bool alone = cli_output_is(arguments, "status");
    scaleplan_error *error = NULL;
    char *actions = NULL, *cluster = NULL;
    int status = CLI_OK;
    if (!alone)
        status = cli_check(scaleplan_text_plan(problem, plan, &actions, &error), &error);
    if (!status &&
        (alone || scaleplan_record_count(scaleplan_problem_root(problem), SCALEPLAN_FIELD_NODES)))
        status = cli_check(scaleplan_text_status(problem, plan, &cluster, &error), &error);
    if (!status)
        printf("%s%s%s", actions ? actions : "", actions && cluster ? "\n" : "",
               cluster ? cluster : "");
    scaleplan_text_free(actions);
    scaleplan_text_free(cluster);
    return status;
}

static int print_plan(const cli_arguments *arguments, scaleplan_loader *loader,
                      const scaleplan_problem *problem, scaleplan_plan *plan) {
    if (cli_output_is(arguments, "json"))
        return cli_print_json(scaleplan_plan_root(plan));
    if (cli_output_is(arguments, "patch"))
        return cli_print_patch(loader, problem, plan);
    return print_text(arguments, problem, plan);
}

static bool leaves_work_out(const scaleplan_record *plan) {
    for (size_t i = 0; i < scaleplan_record_count(plan, SCALEPLAN_FIELD_WARNINGS); i++) {
        const char *code = scaleplan_record_text(
            scaleplan_record_at(plan, SCALEPLAN_FIELD_WARNINGS, i), SCALEPLAN_FIELD_CODE);
        if (strcmp(code, "not-modelled") == 0 || strcmp(code, "held") == 0)
            return true;
    }
    return false;
}

static bool fails_check(const cli_arguments *arguments, const scaleplan_record *plan) {
    bool unmet = scaleplan_record_count(plan, SCALEPLAN_FIELD_UNMET);
    if (cli_value(arguments, "strict"))
        return unmet || leaves_work_out(plan);
    return unmet && cli_value(arguments, "fail-on-unmet");
}

static int run(const cli_arguments *arguments) {
    scaleplan_loader *loader = NULL;
    scaleplan_problem *problem = NULL;
    scaleplan_plan *plan = NULL;
    scaleplan_tracker *tracker = NULL;
    cli_loss loss = {0};
    int status = cli_load_with_loss(arguments, arguments->file_count, &loader, &problem, &loss);
    if (!status)
        status = track(arguments, problem, &tracker);
    bool from_empty = cli_value(arguments, "from-empty") != NULL;
    cli_today today = {0};
    if (!status && from_empty)
        status = cli_unpack(arguments, &problem, &today);
    today.price += loss.price;
    if (!status)
        status = cli_make_plan(arguments, loader, problem, &plan);
    if (!status && tracker && !from_empty && !cli_value(arguments, "without"))
        status = remember(arguments, tracker, problem, plan);
    if (!status && from_empty)
        cli_compare_with_today(arguments, plan, today);
    else if (!status && cli_value(arguments, "without") && cli_output_is(arguments, "text"))
        cli_print_loss(&loss, plan);
    if (!status)
        status = print_plan(arguments, loader, problem, plan);
    if (!status && fails_check(arguments, scaleplan_plan_root(plan)))
        status = CLI_FAULT_FOUND;
    scaleplan_tracker_free(tracker);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return status;
}

static const char *const outputs[] = {"text", "json", "status", "patch", NULL};
static const cli_option options[] = {
    {"time-limit", "SECONDS", "stop searching then, with the best plan so far"},
    {"state", "FILE", "keep a tracker there, to time idle and pending nodes"},
    {"from-empty", NULL, "repack all work on new nodes, and compare with today"},
    {"fail-on-unmet", NULL, "exit with 1 if anything is unmet"},
    {"strict", NULL, "the same, or if a warning is not-modelled or held"},
    {"stats", NULL, "print {\"solve_s\": ...} on standard error"},
    {NULL, NULL, NULL},
};

const cli_command cli_plan = {
    .name = "plan",
    .operands = "FILE...",
    .summary = "Says what to launch and remove, what it costs, and what cannot be met",
    .least_files = 1,
    .outputs = outputs,
    .options = options,
    .loads = true,
    .run = run,
};
