#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "sweep.h"

typedef struct study {
    const cli_arguments *arguments;
    scaleplan_problem *problem;
    char *trace;
    size_t trace_size;
    cli_sweeps sweeps;
    scaleplan_sim *sims[CLI_MAX_RUNS];
    int run;
    /* For the line of progress. */
    double total, finished;
    time_t shown_at;
    bool shown;
} study;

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
            runs->sweeps.run_count, runs->finished, runs->total, time_s / 3600);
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
        scaleplan_sim_write(runs->sims, (size_t)runs->sweeps.run_count, format, &text, &error),
        &error);
    /* A sweep's JSON is a list, however few its values. */
    bool listed = format == SCALEPLAN_SIM_JSON && runs->sweeps.count && runs->sweeps.run_count == 1;
    if (!status)
        fprintf(stream, listed ? "[%s]\n" : "%s", text);
    scaleplan_text_free(text);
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
    const char *report = cli_value(arguments, "report");
    if (report && (!*report || strcmp(report, "-") == 0))
        return cli_complain("--report takes the path of a file to write, such as runs.html.");
    int status = cli_read_sweeps(arguments, &runs->sweeps);
    if (!status && (cli_value(arguments, "demand") || cli_value(arguments, "gang")))
        status = cli_complain("simulate takes its work from the trace. Add a row there.");
    scaleplan_loader *loader = NULL;
    if (!status)
        status = cli_load(arguments, arguments->file_count - 1, &loader, &runs->problem);
    if (!status)
        status = cli_print_input_warnings(loader);
    scaleplan_loader_free(loader);
    return status ? status : read_trace(runs, arguments->files[arguments->file_count - 1]);
}

static int run(const cli_arguments *arguments) {
    study runs = {.arguments = arguments, .shown_at = time(NULL) + 1};
    int status = prepare(&runs);
    for (; runs.run < runs.sweeps.run_count && !status; runs.run++) {
        scaleplan_sim **sim = &runs.sims[runs.run];
        status = cli_new_run(arguments, &runs.sweeps, runs.run, runs.problem, sim);
        if (!status)
            status = replay(&runs, *sim);
    }
    if (!status && cli_value(arguments, "report"))
        status = write_report(&runs, cli_value(arguments, "report"));
    if (!status)
        status = write_results(
            &runs, cli_output_is(arguments, "json") ? SCALEPLAN_SIM_JSON : SCALEPLAN_SIM_TEXT,
            stdout);
    for (int i = 0; i < runs.sweeps.run_count; i++)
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
    {"ideal", NULL, "add the bill with instant starts and free moves"},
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
