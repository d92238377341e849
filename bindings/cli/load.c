#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli.h"

/* Those that apply_option does not know go to the loader's readers. */
const cli_option cli_input_options[] = {
    {"demand", "SPEC", "add work, as in GPU=1,accelerator_type=A10G,count=3"},
    {"floor", "SPEC", "add a floor: what the empty cluster must hold"},
    {"gang", "SPEC", "add a gang, as in 'strategy=PACK;GPU=8,count=2;CPU=4'"},
    {"set", "PATH=VALUE", "change a field, as in node_types.a10g.max=8"},
    {"without", "LABEL=VALUE", "lose the nodes and types that have that label"},
    {"effort", "EFFORT", "fast, balanced (the default) or thorough"},
    {"scheduler", "SCHEDULER", "follows (the default), or blind if it ignores the plan"},
    {"cluster", "NS/NAME", "the Ray cluster, if the manifests hold several"},
    {"layer", "LAYER", "ray scales its pods, kubernetes the Nodes"},
    {"serve-replicas", "WHICH", "min (the default), or max to ask if Serve's peak fits"},
    {"replicas", "WHICH", "min or max: that end of each autoscaler's range"},
    {"queued", NULL, "plan gated and suspended work as if admitted"},
    {"prices", "FILE", "a price list, or a map of each type to its price"},
    {"reserve", "AMOUNTS", "taken off a price list's types, as in CPU=0.5,memory=10%"},
    {"where", "COLUMN=VALUES", "only these rows of a price list, as in arch=amd64"},
    {"column", "NAME=HEADING", "which column of a CSV file holds NAME, as in price=Cost"},
    {"now", "SECONDS", "the time since 1970, in place of the clock's"},
    {NULL, NULL, NULL},
};

static bool is_input_option(const char *name) {
    const cli_option *option = cli_input_options;
    while (option->name && strcmp(option->name, name) != 0)
        option++;
    return option->name;
}

static void apply_option(scaleplan_loader *loader, const char *name, const char *value) {
    if (strcmp(name, "demand") == 0) {
        scaleplan_loader_add_spec(loader, SCALEPLAN_FIELD_DEMANDS, value, NULL);
    } else if (strcmp(name, "floor") == 0) {
        scaleplan_loader_add_spec(loader, SCALEPLAN_FIELD_FLOORS, value, NULL);
    } else if (strcmp(name, "gang") == 0) {
        scaleplan_loader_add_spec(loader, SCALEPLAN_FIELD_GANGS, value, NULL);
    } else if (strcmp(name, "set") == 0) {
        scaleplan_loader_set(loader, value, NULL);
    } else if (strcmp(name, "effort") == 0 || strcmp(name, "scheduler") == 0) {
        char assignment[128];
        snprintf(assignment, sizeof assignment, "policy.%s=%s", name, value);
        scaleplan_loader_set(loader, assignment, NULL);
    } else if (is_input_option(name) && strcmp(name, "prices") != 0 &&
               strcmp(name, "without") != 0) {
        scaleplan_loader_set_option(loader, name, value, NULL);
    }
}

/* Gives the readers all values of a repeated option. */
static int pass_on(const cli_arguments *arguments, const char *name, scaleplan_loader *loader,
                   const char *option) {
    char *lines = NULL;
    int status = cli_values(arguments, name, &lines);
    if (lines)
        scaleplan_loader_set_option(loader, option, lines, NULL);
    free(lines);
    return status;
}

int cli_load_with_loss(const cli_arguments *arguments, int file_count, scaleplan_loader **loader,
                       scaleplan_problem **problem, cli_loss *loss) {
    if (cli_seconds(arguments, "now", &(double){0}))
        return CLI_BAD_INPUT;
    /* The loader keeps its first error for scaleplan_loader_finish. */
    *loader = scaleplan_loader_new();
    for (int i = 0; i < arguments->given_count; i++)
        apply_option(*loader, arguments->given[i].name, arguments->given[i].value);
    /* Work that is placed again may need a part of a pool: one zone, or no spot nodes. */
    if (cli_value(arguments, "from-empty"))
        scaleplan_loader_set_option(*loader, "split-pools", "", NULL);
    if (pass_on(arguments, "without", *loader, "split-pools") ||
        pass_on(arguments, "column", *loader, "column"))
        return CLI_BAD_INPUT;
    for (int i = 0; i < file_count; i++)
        scaleplan_loader_add_file(*loader, arguments->files[i], NULL);
    for (int i = 0; i < arguments->given_count; i++)
        if (strcmp(arguments->given[i].name, "prices") == 0)
            scaleplan_loader_add_file(*loader, arguments->given[i].value, NULL);
    scaleplan_error *error = NULL;
    int status = cli_check(scaleplan_loader_finish(*loader, problem, &error), &error);
    return status ? status : cli_lose_nodes(arguments, problem, loss);
}

int cli_load(const cli_arguments *arguments, int file_count, scaleplan_loader **loader,
             scaleplan_problem **problem) {
    return cli_load_with_loss(arguments, file_count, loader, problem, &(cli_loss){0});
}

int cli_print_input_warnings(scaleplan_loader *loader) {
    scaleplan_report *warnings = NULL;
    scaleplan_error *error = NULL;
    int status = cli_check(scaleplan_loader_warnings(loader, &warnings, &error), &error);
    if (!status)
        status = cli_print_report(stderr, warnings);
    scaleplan_report_free(warnings);
    return status;
}

int cli_now(const cli_arguments *arguments, double *now_s) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long milliseconds = now.tv_nsec / 1000000;
    *now_s = (double)now.tv_sec + (double)milliseconds / 1000;
    return cli_seconds(arguments, "now", now_s);
}
