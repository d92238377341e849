#include "cli.h"

static int print_verdict(const cli_arguments *arguments, const scaleplan_report *report) {
    const scaleplan_record *root = scaleplan_report_root(report);
    bool valid = !scaleplan_record_count(root, SCALEPLAN_FIELD_FINDINGS);
    int status = CLI_OK;
    if (cli_output_is(arguments, "json"))
        status = cli_print_json(root);
    else if (valid)
        puts("The plan breaks no rule.");
    else
        status = cli_print_report(stdout, report);
    return status || valid ? status : CLI_FAULT_FOUND;
}

static int run(const cli_arguments *arguments) {
    scaleplan_loader *loader = NULL;
    scaleplan_problem *problem = NULL;
    scaleplan_plan *plan = scaleplan_plan_new(NULL);
    scaleplan_report *report = NULL;
    scaleplan_error *error = NULL;
    int last = arguments->file_count - 1;
    int status = cli_load(arguments, last, &loader, &problem);
    if (!status)
        status = cli_check(
            scaleplan_json_read_file(scaleplan_plan_root(plan), arguments->files[last], &error),
            &error);
    if (!status)
        status = cli_check(scaleplan_verify(problem, plan, &report, &error), &error);
    if (!status)
        status = print_verdict(arguments, report);
    scaleplan_report_free(report);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return status;
}

const cli_command cli_verify = {
    .name = "verify",
    .operands = "PROBLEM... PLAN",
    .summary = "Lists each rule that a plan breaks",
    .least_files = 2,
    .outputs = (const char *const[]){"text", "json", NULL},
    .loads = true,
    .run = run,
};
