/* The runs of `simulate`: one for each combination of the values of its --sweep options. */
#ifndef SCALEPLAN_CLI_SWEEP_H
#define SCALEPLAN_CLI_SWEEP_H

#include <scaleplan/sim.h>

#include "cli.h"

enum {
    CLI_MAX_SWEEPS = 4,
    CLI_MAX_RUNS = 64,
    CLI_MAX_SWEEP_SIZE = 256
};

/* One --sweep NAME=A,B,C. */
typedef struct cli_sweep {
    char name[CLI_MAX_SWEEP_SIZE];
    const char *values;
    int count;
} cli_sweep;

typedef struct cli_sweeps {
    cli_sweep at[CLI_MAX_SWEEPS];
    int count, run_count;
} cli_sweeps;

/* Each returns an exit status. */
int cli_read_sweeps(const cli_arguments *arguments, cli_sweeps *sweeps);
/* Makes one run's simulation, with the options' settings and its values. Free it in any case. */
int cli_new_run(const cli_arguments *arguments, const cli_sweeps *sweeps, int run,
                const scaleplan_problem *problem, scaleplan_sim **sim);

#endif
