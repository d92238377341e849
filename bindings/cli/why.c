#include "cli.h"

static int run(const cli_arguments *arguments) {
    cli_arguments inputs = *arguments;
    inputs.files++;
    inputs.file_count--;
    scaleplan_loader *loader = NULL;
    scaleplan_problem *problem = NULL;
    scaleplan_plan *plan = NULL;
    scaleplan_error *error = NULL;
    char *answer = NULL;
    int status = cli_load(&inputs, inputs.file_count, &loader, &problem);
    if (!status)
        status = cli_make_plan(arguments, loader, problem, &plan);
    if (!status)
        status =
            cli_check((cli_output_is(arguments, "json") ? scaleplan_json_why : scaleplan_text_why)(
                          loader, problem, plan, arguments->files[0], &answer, &error),
                      &error);
    cli_print(stdout, answer);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return status;
}

const cli_command cli_why = {
    .name = "why",
    .operands = "NAME FILE...",
    .summary = "Says why one Pod or workload waits, or what keeps one node",
    .least_files = 2,
    .outputs = (const char *const[]){"text", "json", NULL},
    .loads = true,
    .run = run,
};
