#include "cli.h"

static int run(const cli_arguments *arguments) {
    scaleplan_loader *loader = NULL;
    scaleplan_problem *problem = NULL;
    int status = cli_load(arguments, arguments->file_count, &loader, &problem);
    if (!status)
        status = cli_print_input_warnings(loader);
    if (!status)
        status = cli_print_json(scaleplan_problem_root(problem));
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return status;
}

const cli_command cli_convert = {
    .name = "convert",
    .operands = "FILE...",
    .summary = "Prints the one problem that the files amount to",
    .least_files = 1,
    .outputs = (const char *const[]){"json", NULL},
    .loads = true,
    .run = run,
};
