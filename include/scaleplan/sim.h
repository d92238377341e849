/* A cluster in simulated time: work arrives, a planner launches and removes nodes, and the bill and
 * the waits are added up. docs/simulator.md describes the model. Part of libscaleplan-adapters.
 *
 * The same problem, settings and work always give the same run. A simulation is for one thread at
 * a time. `error` may be NULL; otherwise a failed call leaves there an error for you to free. After
 * a failed scaleplan_sim_advance, or once memory has run out, a simulation can only be freed. */
#ifndef SCALEPLAN_SIM_H
#define SCALEPLAN_SIM_H

#include <scaleplan/io.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct scaleplan_sim scaleplan_sim;

/* Copies the problem's node types, policy, floors and nodes, which are the cluster at time 0. Its
 * demands and gangs are left out. On failure *sim is NULL. */
scaleplan_status scaleplan_sim_new(const scaleplan_problem *problem, scaleplan_sim **sim,
                                   scaleplan_error **error);
void scaleplan_sim_free(scaleplan_sim *sim);

/* ---- Setting up, before the first scaleplan_sim_advance ---- */

/* One setting, as text: "boot_s" and "120", or "placer" and "spread". */
scaleplan_status scaleplan_sim_set(scaleplan_sim *sim, const char *setting, const char *value,
                                   scaleplan_error **error);
/* The names of the settings, but for "column" and "ideal"; NULL past the last. */
const char *scaleplan_sim_setting_at(size_t index);

/* Launches of a type are refused from `from_s` until `until_s`, which is finite. */
scaleplan_status scaleplan_sim_stock_out(scaleplan_sim *sim, const char *type, double from_s,
                                         double until_s, scaleplan_error **error);

/* Takes the place of scaleplan_solve. It fills in the empty `plan`'s launch, terminate and, if it
 * has them, drain and placements; without placements, set a "placer". Both trees are only lent.
 * Any status but SCALEPLAN_OK ends the run. It must not call the simulation. */
void scaleplan_sim_set_planner(scaleplan_sim *sim,
                               scaleplan_status (*planner)(void *context,
                                                           const scaleplan_problem *problem,
                                                           scaleplan_plan *plan),
                               void *context);

/* The numbers are permanent. */
typedef enum scaleplan_sim_event {
    SCALEPLAN_SIM_LAUNCHED = 0,    /* a node is ordered, and billed from now */
    SCALEPLAN_SIM_READY = 1,       /* it can take work */
    SCALEPLAN_SIM_FAILED = 2,      /* it will never start */
    SCALEPLAN_SIM_DRAINING = 3,    /* its work is to move */
    SCALEPLAN_SIM_TERMINATED = 4,  /* it is removed */
    SCALEPLAN_SIM_INTERRUPTED = 5, /* the provider took it back */
    SCALEPLAN_SIM_STARTED = 6,     /* one copy of a job starts, or resumes, on a node */
    SCALEPLAN_SIM_STOPPED = 7,     /* it leaves that node unfinished */
    SCALEPLAN_SIM_FINISHED = 8     /* it ends there */
} scaleplan_sim_event;

/* `observer` hears of each event as it happens. `job` is NULL for a node's own events. The text is
 * only lent. It must not call the simulation. */
void scaleplan_sim_set_observer(scaleplan_sim *sim,
                                void (*observer)(void *context, scaleplan_sim_event event,
                                                 double time_s, const char *node, const char *job),
                                void *context);

/* ---- Work, which may also be added between steps ---- */

/* Copies a demand, a workload or a gang, of any tree, as a job that arrives at `submit_s`, which is
 * not in the past. Each copy runs for `duration_s`; INFINITY means until scaleplan_sim_finish.
 * Consolidation may move demands, and workloads that are movable. */
scaleplan_status scaleplan_sim_submit(scaleplan_sim *sim, const scaleplan_record *work,
                                      double submit_s, double duration_s, scaleplan_error **error);
/* Submits each job of a trace: a CSV file, the output of sacct, or a List of finished Pods. `name`
 * is for messages. After a failure, some of its jobs may have been submitted. */
scaleplan_status scaleplan_sim_read_trace(scaleplan_sim *sim, const char *name, const void *bytes,
                                          size_t size, scaleplan_error **error);
/* Ends, now, the running copies of each job with this id. It is an error if none runs. */
scaleplan_status scaleplan_sim_finish(scaleplan_sim *sim, const char *job, scaleplan_error **error);

/* ---- The clock ---- */

double scaleplan_sim_now_s(const scaleplan_sim *sim);
/* When something next happens; INFINITY once nothing more can. */
double scaleplan_sim_next_s(const scaleplan_sim *sim);
/* Runs all that happens up to and at `until_s`, and sets the clock to it. INFINITY runs until
 * nothing more can happen, and leaves the clock at the last event. */
scaleplan_status scaleplan_sim_advance(scaleplan_sim *sim, double until_s, scaleplan_error **error);

/* ---- Results so far ---- */

/* A number of the JSON summary, such as "cost", "finished" or "wait_s.p99". NaN for any other
 * name, or without memory. "ideal_cost" is the bill with instant starts, free moves and no idle
 * nodes, and "ideal_error" its sampling error. Each takes hundreds of plans, so summaries have them
 * only if the setting "ideal" is "true", which may be set at any time. */
double scaleplan_sim_figure(const scaleplan_sim *sim, const char *name);

typedef enum scaleplan_sim_format {
    SCALEPLAN_SIM_TEXT = 0,
    SCALEPLAN_SIM_JSON = 1, /* an object for one run, and a list of them for several */
    SCALEPLAN_SIM_HTML = 2  /* one page that needs no other file */
} scaleplan_sim_format;

/* Writes the summary of a run, or compares several by their "name" settings. *text is NULL on
 * failure; otherwise release it with scaleplan_text_free. */
scaleplan_status scaleplan_sim_write(scaleplan_sim *const *sims, size_t count,
                                     scaleplan_sim_format format, char **text,
                                     scaleplan_error **error);

/* ---- What if ---- */

/* Makes the problem of holding all the work, running and waiting, on a new cluster: only head and
 * protected nodes are kept. docs/savings.md has the rules. `price`, which may be NULL, gets what
 * today's nodes cost per hour. On failure *unpacked is NULL. */
scaleplan_status scaleplan_problem_unpack(const scaleplan_problem *problem,
                                          scaleplan_problem **unpacked, double *price,
                                          scaleplan_error **error);

#ifdef __cplusplus
}
#endif

#endif
