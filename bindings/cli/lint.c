#include <scaleplan/k8s.h>

#include "cli.h"

static bool has_error(const scaleplan_record *report) {
    for (size_t i = 0; i < scaleplan_record_count(report, SCALEPLAN_FIELD_FINDINGS); i++) {
        const scaleplan_record *finding = scaleplan_record_at(report, SCALEPLAN_FIELD_FINDINGS, i);
        if (scaleplan_record_number(finding, SCALEPLAN_FIELD_SEVERITY) == SCALEPLAN_SEVERITY_ERROR)
            return true;
    }
    return false;
}

static int print_findings(const cli_arguments *arguments, const scaleplan_report *report) {
    const scaleplan_record *root = scaleplan_report_root(report);
    int status = CLI_OK;
    if (cli_output_is(arguments, "json"))
        status = cli_print_json(root);
    else if (scaleplan_record_count(root, SCALEPLAN_FIELD_FINDINGS))
        status = cli_print_report(stdout, report);
    else
        puts("No findings.");
    return !status && has_error(root) ? CLI_FAULT_FOUND : status;
}

static int run(const cli_arguments *arguments) {
    scaleplan_loader *loader = NULL;
    scaleplan_problem *problem = NULL;
    scaleplan_report *report = NULL;
    scaleplan_error *error = NULL;
    int status = cli_load(arguments, arguments->file_count, &loader, &problem);
    if (!status)
        status = cli_check(scaleplan_k8s_lint(loader, problem, &report, &error), &error);
    if (!status)
        status = print_findings(arguments, report);
    scaleplan_report_free(report);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return status;
}

const cli_command cli_lint = {
    .name = "lint",
    .operands = "FILE...",
    .summary = "Finds what would keep work pending, with the line and its correction",
    .least_files = 1,
    .outputs = (const char *const[]){"text", "json", NULL},
    .loads = true,
    .run = run,
};
