/* The clock around a solve, which the core does not have. */
#include <math.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

typedef struct watch {
    double start_s, limit_s;
    bool on_terminal, shown;
    double next_show_s, cost, bound;
} watch;

static volatile sig_atomic_t interrupted;

static void interrupt(int signal) {
    interrupted = signal;
}

static double clock_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void note_progress(void *context, double cost, double bound) {
    watch *run = context;
    run->cost = cost;
    run->bound = bound;
}

static void show_progress(watch *run, double elapsed_s) {
    if (!run->shown) {
        /* From now on the first Ctrl-C takes the best plan so far, and a second one quits. */
        struct sigaction once = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND};
        sigaction(SIGINT, &once, NULL);
    }
    fprintf(stderr, "\r\033[KSearching for %.0f s", elapsed_s);
    if (run->bound > 0 && run->cost >= run->bound)
        fprintf(stderr, ": %s/h, within %.1f%% of the cheapest", cli_format_price(run->cost).text,
                ceil(1000 * (run->cost / run->bound - 1)) / 10);
    fputs(". Ctrl-C stops here.", stderr);
    run->shown = true;
    run->next_show_s = elapsed_s + 0.25;
}

static bool should_stop(void *context) {
    watch *run = context;
    double elapsed_s = clock_s() - run->start_s;
    if (run->on_terminal && elapsed_s >= run->next_show_s)
        show_progress(run, elapsed_s);
    return interrupted || elapsed_s >= run->limit_s;
}

static int solve(const cli_arguments *arguments, const scaleplan_problem *problem,
                 scaleplan_plan **plan) {
    watch run = {.limit_s = INFINITY, .on_terminal = isatty(STDERR_FILENO), .next_show_s = 0.5};
    *plan = NULL;
    if (cli_seconds(arguments, "time-limit", &run.limit_s))
        return CLI_BAD_INPUT;
    scaleplan_options *options = scaleplan_options_new();
    if (!options)
        return cli_complain("out of memory.");
    if (run.on_terminal || isfinite(run.limit_s)) {
        scaleplan_options_set_stop(options, should_stop, &run);
        scaleplan_options_set_progress(options, note_progress, &run);
    }
    scaleplan_error *error = NULL;
    run.start_s = clock_s();
    scaleplan_status status = scaleplan_solve(problem, options, plan, &error);
    double solve_s = clock_s() - run.start_s;
    scaleplan_options_free(options);
    if (run.shown) {
        signal(SIGINT, SIG_DFL);
        fputs("\r\033[K", stderr);
    }
    if (status == SCALEPLAN_OK && cli_value(arguments, "stats"))
        fprintf(stderr, "{\"solve_s\": %.9f}\n", solve_s);
    return cli_check(status, &error);
}

int cli_make_plan(const cli_arguments *arguments, scaleplan_loader *loader,
                  const scaleplan_problem *problem, scaleplan_plan **plan) {
    if (solve(arguments, problem, plan))
        return CLI_BAD_INPUT;
    cli_warn_of_loss(arguments, problem, *plan);
    scaleplan_error *error = NULL;
    return cli_check(scaleplan_loader_annotate(loader, problem, *plan, &error), &error);
}
