#include <string.h>

#include "cli.h"

static int run(const cli_arguments *arguments) {
    static const scaleplan_kind kinds[] = {SCALEPLAN_KIND_PROBLEM, SCALEPLAN_KIND_PLAN,
                                           SCALEPLAN_KIND_TRACKER};
    const char *name = arguments->file_count ? arguments->files[0] : "problem";
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && arguments->file_count < 2; i++) {
        if (strcmp(name, scaleplan_kind_name(kinds[i])) != 0)
            continue;
        scaleplan_error *error = NULL;
        char *json = NULL;
        int status = cli_check(scaleplan_json_schema(kinds[i], &json, &error), &error);
        cli_print(stdout, json);
        return status;
    }
    return cli_complain("schema takes one of problem, plan and tracker.");
}

const cli_command cli_schema = {
    .name = "schema",
    .operands = "[problem|plan|tracker]",
    .summary = "Prints a JSON Schema, for editors",
    .outputs = (const char *const[]){"json", NULL},
    .run = run,
};
