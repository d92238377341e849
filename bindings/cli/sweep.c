#include "sweep.h"

#include <stdlib.h>
#include <string.h>

typedef struct value {
    char text[CLI_MAX_SWEEP_SIZE];
} value;

/* The setting that an option or a sweep names, whether with dashes or underscores; else NULL. */
static const char *setting_named(const char *name) {
    const char *setting = NULL;
    for (size_t i = 0; (setting = scaleplan_sim_setting_at(i)); i++) {
        size_t at = 0;
        while (name[at] && setting[at] == (name[at] == '-' ? '_' : name[at]))
            at++;
        if (!name[at] && !setting[at])
            break;
    }
    return setting;
}

static int add_sweep(cli_sweeps *sweeps, const char *text) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || strchr(",", equals[1]) || strstr(equals, ",,") ||
        text[strlen(text) - 1] == ',' || strlen(text) >= CLI_MAX_SWEEP_SIZE)
        return cli_complain("--sweep takes a name and its values, as in idle_timeout_s=30,60,300.");
    cli_sweep sweep = {.values = equals + 1, .count = 1};
    memcpy(sweep.name, text, (size_t)(equals - text));
    for (const char *at = equals; *at; at++)
        sweep.count += *at == ',';
    for (int i = 0; i < sweeps->count; i++)
        if (strcmp(sweeps->at[i].name, sweep.name) == 0)
            return cli_complain("--sweep names %s twice. Put its values in one list.", sweep.name);
    if (sweeps->count == CLI_MAX_SWEEPS || sweeps->run_count * sweep.count > CLI_MAX_RUNS)
        return cli_complain("--sweep makes at most %d runs, over %d names. Give fewer values.",
                            CLI_MAX_RUNS, CLI_MAX_SWEEPS);
    sweeps->at[sweeps->count++] = sweep;
    sweeps->run_count *= sweep.count;
    return CLI_OK;
}

int cli_read_sweeps(const cli_arguments *arguments, cli_sweeps *sweeps) {
    *sweeps = (cli_sweeps){.run_count = 1};
    int status = CLI_OK;
    for (int i = 0; i < arguments->given_count && !status; i++)
        if (strcmp(arguments->given[i].name, "sweep") == 0)
            status = add_sweep(sweeps, arguments->given[i].value);
    return status;
}

/* The last sweep varies fastest. */
static value value_in_run(const cli_sweeps *sweeps, int which, int run) {
    for (int later = which + 1; later < sweeps->count; later++)
        run /= sweeps->at[later].count;
    const char *at = sweeps->at[which].values;
    for (run %= sweeps->at[which].count; run > 0; run--)
        at += strcspn(at, ",") + 1;
    value chosen = {""};
    memcpy(chosen.text, at, strcspn(at, ","));
    return chosen;
}

/* A name that is no setting is a path into the problem. A single word is taken as the policy's, so
 * that a misspelt one is compared with those. */
static int vary_problem(const cli_sweeps *sweeps, int run, scaleplan_problem *problem) {
    int status = CLI_OK;
    for (int i = 0; i < sweeps->count && !status; i++) {
        if (setting_named(sweeps->at[i].name))
            continue;
        char assignment[3 * CLI_MAX_SWEEP_SIZE];
        snprintf(assignment, sizeof assignment, "%s%s=%s",
                 strchr(sweeps->at[i].name, '.') ? "" : "policy.", sweeps->at[i].name,
                 value_in_run(sweeps, i, run).text);
        scaleplan_error *error = NULL;
        status = cli_check(scaleplan_problem_set(problem, assignment, &error), &error);
    }
    return status;
}

static int set_if_setting(scaleplan_sim *sim, const char *name, const char *text) {
    const char *setting = setting_named(name);
    scaleplan_error *error = NULL;
    return setting ? cli_check(scaleplan_sim_set(sim, setting, text, &error), &error) : CLI_OK;
}

/* The settings that no sweep can vary. */
static int set_fixed(const cli_arguments *arguments, scaleplan_sim *sim) {
    scaleplan_error *error = NULL;
    char *columns = NULL;
    int status = cli_values(arguments, "column", &columns);
    if (columns)
        status = cli_check(scaleplan_sim_set(sim, "column", columns, &error), &error);
    free(columns);
    if (!status && cli_value(arguments, "ideal"))
        status = cli_check(scaleplan_sim_set(sim, "ideal", "true", &error), &error);
    return status;
}

static int vary_settings(const cli_sweeps *sweeps, int run, scaleplan_sim *sim) {
    char title[CLI_MAX_SWEEPS * CLI_MAX_SWEEP_SIZE] = "";
    int status = CLI_OK;
    for (int i = 0; i < sweeps->count && !status; i++) {
        value chosen = value_in_run(sweeps, i, run);
        snprintf(title + strlen(title), sizeof title - strlen(title), "%s%s=%s", i ? " " : "",
                 sweeps->at[i].name, chosen.text);
        status = set_if_setting(sim, sweeps->at[i].name, chosen.text);
    }
    return status || !*title ? status : set_if_setting(sim, "name", title);
}

int cli_new_run(const cli_arguments *arguments, const cli_sweeps *sweeps, int run,
                const scaleplan_problem *problem, scaleplan_sim **sim) {
    scaleplan_problem *varied = scaleplan_problem_clone(problem);
    scaleplan_error *error = NULL;
    int status = varied ? vary_problem(sweeps, run, varied) : cli_complain("out of memory.");
    if (!status)
        status = cli_check(scaleplan_sim_new(varied, sim, &error), &error);
    scaleplan_problem_free(varied);
    for (int i = 0; i < arguments->given_count && !status; i++)
        status = set_if_setting(*sim, arguments->given[i].name, arguments->given[i].value);
    if (!status)
        status = set_fixed(arguments, *sim);
    return status ? status : vary_settings(sweeps, run, *sim);
}
