#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <scaleplan/sim.h>

#include "cli.h"

enum {
    MAX_SWEEPS = 4,
    MAX_RUNS = 64,
    MAX_ASSIGNMENT = 512
};

/* One --sweep NAME=A,B,C. */
typedef struct sweep {
    const char *name, *values;
    int name_length, count;
} sweep;

typedef struct study {
    const cli_arguments *arguments;
    scaleplan_problem *problem;
    char *trace;
    size_t trace_size;
    sweep sweeps[MAX_SWEEPS];
    int sweep_count, run_count, run;
    scaleplan_sim *sims[MAX_RUNS];
    double total, finished;
    time_t shown_at;
    bool shown;
} study;

/* The setting that an option or a sweep names, whether with dashes or underscores; else NULL. */
static const char *setting_named(const char *name, size_t length) {
    const char *setting = NULL;
    for (size_t i = 0; (setting = scaleplan_sim_setting_at(i)); i++) {
        size_t at = 0;
        while (at < length && setting[at] == (name[at] == '-' ? '_' : name[at]))
            at++;
        if (at == length && !setting[at])
            break;
    }
    return setting;
}

static int add_sweep(study *runs, const char *text) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || strchr(",", equals[1]) || strstr(equals, ",,") ||
        text[strlen(text) - 1] == ',' || strlen(text) > MAX_ASSIGNMENT / 2)
        return cli_complain("--sweep takes a name and its values, as in idle_timeout_s=30,60,300.");
    int count = 1;
    for (const char *at = equals; *at; at++)
        count += *at == ',';
    if (runs->sweep_count == MAX_SWEEPS || runs->run_count * count > MAX_RUNS)
        return cli_complain("--sweep makes at most %d runs, over %d names. Give fewer values.",
                            MAX_RUNS, MAX_SWEEPS);
    runs->sweeps[runs->sweep_count++] = (sweep){text, equals + 1, (int)(equals - text), count};
    runs->run_count *= count;
    return CLI_OK;
}

/* This run's value of a sweep. The last sweep varies fastest. */
static void choose(const study *runs, int which, char value[MAX_ASSIGNMENT / 2]) {
    int index = runs->run;
    for (int later = which + 1; later < runs->sweep_count; later++)
        index /= runs->sweeps[later].count;
    const char *at = runs->sweeps[which].values;
    for (index %= runs->sweeps[which].count; index > 0; index--)
        at += strcspn(at, ",") + 1;
    snprintf(value, MAX_ASSIGNMENT / 2, "%.*s", (int)strcspn(at, ","), at);
}

/* A name that is no setting is a path into the problem, or else into its policy. */
static int vary_problem(const study *runs, scaleplan_problem *problem) {
    for (int i = 0; i < runs->sweep_count; i++) {
        const sweep *one = &runs->sweeps[i];
        if (setting_named(one->name, (size_t)one->name_length))
            continue;
        char value[MAX_ASSIGNMENT / 2], assignment[MAX_ASSIGNMENT];
        choose(runs, i, value);
        bool whole = strncmp(one->name, "policy.", strlen("policy.")) == 0 ||
                     strncmp(one->name, "node", strlen("node")) == 0 ||
                     strncmp(one->name, "floors", strlen("floors")) == 0;
        snprintf(assignment, sizeof assignment, "%s%.*s=%s", whole ? "" : "policy.",
                 one->name_length, one->name, value);
        scaleplan_error *error = NULL;
        if (cli_check(scaleplan_problem_set(problem, assignment, &error), &error))
            return CLI_BAD_INPUT;
    }
    return CLI_OK;
}

static int set(scaleplan_sim *sim, const char *name, size_t length, const char *value) {
    const char *setting = setting_named(name, length);
    scaleplan_error *error = NULL;
    return setting ? cli_check(scaleplan_sim_set(sim, setting, value, &error), &error) : CLI_OK;
}

static int apply_settings(const study *runs, scaleplan_sim *sim) {
    int status = CLI_OK;
    for (int i = 0; i < runs->arguments->given_count && !status; i++) {
        struct cli_given given = runs->arguments->given[i];
        status = set(sim, given.name, strlen(given.name), given.value);
    }
    char name[MAX_SWEEPS * MAX_ASSIGNMENT] = "", value[MAX_ASSIGNMENT / 2];
    for (int i = 0; i < runs->sweep_count && !status; i++) {
        const sweep *one = &runs->sweeps[i];
        choose(runs, i, value);
        snprintf(name + strlen(name), sizeof name - strlen(name), "%s%.*s=%s", i ? " " : "",
                 one->name_length, one->name, value);
        status = set(sim, one->name, (size_t)one->name_length, value);
    }
    return status || !*name ? status : set(sim, "name", strlen("name"), name);
}

static void show_progress(void *context, scaleplan_sim_event event, double time_s, const char *node,
                          const char *job) {
    (void)node;
    (void)job;
    study *runs = context;
    runs->finished += event == SCALEPLAN_SIM_FINISHED;
    time_t now = time(NULL);
    if (now <= runs->shown_at)
        return;
    runs->shown_at = now;
    runs->shown = true;
    fprintf(stderr, "\r\033[KRun %d of %d: %.0f of %.0f finished, %.1f h simulated", runs->run + 1,
            runs->run_count, runs->finished, runs->total, time_s / 3600);
}

static int replay(study *runs, scaleplan_sim *sim) {
    const cli_arguments *arguments = runs->arguments;
    const char *path = arguments->files[arguments->file_count - 1];
    scaleplan_error *error = NULL;
    double until_s = INFINITY;
    if (cli_seconds(arguments, "until-s", &until_s) ||
        cli_check(scaleplan_sim_read_trace(sim, strcmp(path, "-") == 0 ? "<stdin>" : path,
                                           runs->trace, runs->trace_size, &error),
                  &error))
        return CLI_BAD_INPUT;
    if (isatty(STDERR_FILENO)) {
        runs->total = scaleplan_sim_figure(sim, "unfinished");
        runs->finished = 0;
        scaleplan_sim_set_observer(sim, show_progress, runs);
    }
    scaleplan_status status = scaleplan_sim_advance(sim, until_s, &error);
    if (runs->shown)
        fputs("\r\033[K", stderr);
    return cli_check(status, &error);
}

static int run_one(study *runs) {
    scaleplan_problem *problem = scaleplan_problem_clone(runs->problem);
    scaleplan_sim **sim = &runs->sims[runs->run];
    scaleplan_error *error = NULL;
    int status = problem ? vary_problem(runs, problem) : cli_complain("out of memory.");
    if (!status)
        status = cli_check(scaleplan_sim_new(problem, sim, &error), &error);
    scaleplan_problem_free(problem);
    if (!status)
        status = apply_settings(runs, *sim);
    return status ? status : replay(runs, *sim);
}

/* Once for all runs, since it may be a pipe. */
static int read_trace(study *runs, const char *path) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    int failure = file ? 0 : errno;
    for (size_t room = 1 << 16; !failure && !feof(file); room *= 2) {
        char *larger = room > (uint64_t)1 << 32 ? NULL : realloc(runs->trace, room);
        if (larger) {
            runs->trace = larger;
            runs->trace_size += fread(larger + runs->trace_size, 1, room - runs->trace_size, file);
        }
        failure = !larger ? EFBIG : ferror(file) ? errno : 0;
    }
    if (file && file != stdin)
        fclose(file);
    return failure ? cli_complain("%s: it cannot be read: %s.", path, strerror(failure)) : CLI_OK;
}

static int write_results(const study *runs, scaleplan_sim_format format, FILE *stream) {
    scaleplan_error *error = NULL;
    char *text = NULL;
    int status = cli_check(
        scaleplan_sim_write(runs->sims, (size_t)runs->run_count, format, &text, &error), &error);
    cli_print(stream, text);
    return status;
}

static int write_report(const study *runs, const char *path) {
    FILE *file = fopen(path, "wb");
    int status = file ? write_results(runs, SCALEPLAN_SIM_HTML, file) : CLI_OK;
    bool failed = !file || ferror(file);
    if ((file && fclose(file) != 0) || failed)
        return cli_complain("%s: it cannot be written: %s.", path, strerror(errno));
    return status;
}

static int prepare(study *runs) {
    const cli_arguments *arguments = runs->arguments;
    int status = CLI_OK;
    for (int i = 0; i < arguments->given_count && !status; i++)
        if (strcmp(arguments->given[i].name, "sweep") == 0)
            status = add_sweep(runs, arguments->given[i].value);
    if (!status && (cli_value(arguments, "demand") || cli_value(arguments, "gang")))
        status = cli_complain("simulate takes its work from the trace. Add a row there.");
    scaleplan_loader *loader = NULL;
    if (!status)
        status = cli_load(arguments, arguments->file_count - 1, &loader, &runs->problem);
    scaleplan_loader_free(loader);
    return status ? status : read_trace(runs, arguments->files[arguments->file_count - 1]);
}

static int run(const cli_arguments *arguments) {
    study runs = {.arguments = arguments, .run_count = 1, .shown_at = time(NULL) + 1};
    int status = prepare(&runs);
    for (; runs.run < runs.run_count && !status; runs.run++)
        status = run_one(&runs);
    if (!status && cli_value(arguments, "report"))
        status = write_report(&runs, cli_value(arguments, "report"));
    if (!status)
        status = write_results(
            &runs, cli_output_is(arguments, "json") ? SCALEPLAN_SIM_JSON : SCALEPLAN_SIM_TEXT,
            stdout);
    for (int i = 0; i < runs.run_count; i++)
        scaleplan_sim_free(runs.sims[i]);
    scaleplan_problem_free(runs.problem);
    free(runs.trace);
    return status;
}

static const char *const outputs[] = {"text", "json", NULL};
static const cli_option options[] = {
    {"sweep", "NAME=A,B,C", "compare values, as in idle_timeout_s=30,60,300"},
    {"report", "FILE.html", "also write a page of charts"},
    {"boot-s", "SECONDS", "from a launch until the node takes work (60)"},
    {"interval-s", "SECONDS", "the planner's period (10)"},
    {"lag-s", "SECONDS", "how old its view of usage and the queue is (0)"},
    {"restart-s", "SECONDS", "what moved or interrupted work loses (0)"},
    {"until-s", "SECONDS", "stop then, and not when nothing more can happen"},
    {"placer", "PLACER", "plan, spread or first-fit: who places the work"},
    {"launch-failure-rate", "P", "the share of launches that never start (0)"},
    {"stock-out-rate", "P", "the share of the time that a type cannot be had (0)"},
    {"stock-out-s", "SECONDS", "how long a stock-out lasts (600)"},
    {"interruptions-per-hour", "N", "how often a spot node is taken back (0)"},
    {"spot-types", "NAMES", "the types that can be (all)"},
    {"rename-accelerators", "MAP", "the trace's names as the problem's, as in G2=A10G"},
    {"seed", "NUMBER", "for all that is left to chance (0)"},
    {NULL, NULL, NULL},
};

const cli_command cli_simulate = {
    .name = "simulate",
    .operands = "PROBLEM... TRACE",
    .summary = "Replays a trace of jobs, and adds up the bill and the waits",
    .least_files = 2,
    .outputs = outputs,
    .options = options,
    .loads = true,
    .run = run,
};
