/* All that a simulation holds. A function that returns false has left its error in the simulation,
 * through sim_fail or one of its kin. */
#ifndef SCALEPLAN_SIM_STATE_H
#define SCALEPLAN_SIM_STATE_H

#include <scaleplan/sim.h>

#include "text/buffer.h"
#include "text/names.h"

/* Amounts count 1/SIM_UNIT, as the planner's do, so both agree on what fits. */
#define SIM_UNIT 10000
#define SIM_MAX_SECONDS 1e12
#define SIM_MAX_TASKS 10000000
#define SIM_MAX_NODES 10000000
#define SIM_MAX_LIVE_NODES 1000000
#define SIM_MAX_DEVICES 1024
/* Kinds of device that one task may hold a share of. */
#define SIM_MAX_SHARES 4
/* Under policy.adaptive, a cluster where no work waits is searched for moves after so long. */
#define SIM_SHORTEST_QUIET_S 600
#define SIM_LONGEST_QUIET_S 86400
/* Shapes appear in problems as this and their index. */
#define SIM_SHAPE_PREFIX "job/"

typedef struct sim_job sim_job;
typedef struct sim_node sim_node;
typedef struct sim_rule sim_rule;
typedef struct sim_shape sim_shape;
typedef struct sim_task sim_task;

typedef struct sim_list {
    void **at;
    size_t count, capacity;
} sim_list;

typedef struct sim_tasks {
    sim_task *first, *last;
    size_t count;
} sim_tasks;

typedef struct sim_need {
    size_t resource; /* in sim->resources */
    int64_t amount;
    int share; /* for part of a device, which of a task's `devices` says where it is; else -1 */
} sim_need;

/* What like tasks have in common. The planner sees one demand for each shape that waits. A gang is
 * a shape with no needs, whose bundles are shapes that never wait by themselves. */
struct sim_shape {
    size_t index;
    char id[32];
    scaleplan_record *record;
    sim_need *needs;
    size_t need_count;
    double priority, max_per_node;
    sim_rule *rules; /* of spread and affinity */
    size_t rule_count;
    scaleplan_record *labels;
    bool movable, daemon, terminating, wants_device;
    bool is_gang;
    size_t bundle_count; /* they follow it in sim->shapes */
    sim_shape *gang;     /* of a bundle */
    sim_task *tasks;     /* of a bundle: its own among the gang's */
    sim_tasks queue;     /* of a gang, its first task alone */
    size_t leaving;      /* tasks on draining nodes that are not in the queue yet */
    bool listed;         /* in sim->waiting */
    bool blocked;        /* fitted no node when a placer last tried */
    bool hopeless;       /* no node will ever hold it, so the planner is not asked again */
    const char *reason;  /* from the last plan that left it unmet */
    char *message, *hint;
    size_t tally; /* scratch, zero between uses */
};

typedef enum sim_link {
    SIM_IN_QUEUE,
    SIM_ON_NODE
} sim_link;

/* One copy of a job. While it waits to leave a draining node, it is both queued and running. */
struct sim_task {
    sim_job *job;
    sim_shape *shape;
    sim_node *node;
    struct {
        sim_task *before, *after;
    } links[2];
    double left_s;  /* of its work, as of `work_s` */
    double work_s;  /* when it last began to make progress */
    double start_s; /* when it first ran, or NaN */
    double end_s;   /* when it finished, or NaN */
    uint16_t devices[SIM_MAX_SHARES];
    bool queued;
};

struct sim_job {
    const char *id;
    size_t index;
    sim_shape *shape;
    double submit_s, duration_s;
    bool resident;     /* a workload of one of the problem's own nodes, which no figure counts */
    sim_job *namesake; /* an earlier job with the same id */
    size_t task_count;
    sim_task tasks[];
};

/* One resource of one node. Whole devices are only counted; shares are pinned to theirs. */
typedef struct sim_stock {
    size_t resource;
    int64_t total, used;
    size_t device_count; /* 0 if the resource is no device */
    int64_t whole;
    int64_t *shares;
} sim_stock;

typedef enum sim_phase {
    SIM_PENDING,
    SIM_RUNNING,
    SIM_FAILED,
    SIM_GONE
} sim_phase;

typedef struct sim_type {
    const scaleplan_record *record; /* NULL for a type that the problem does not list */
    const char *name;
    double price;
    bool spot;
    bool failed; /* a launch did, since the last round */
} sim_type;

struct sim_node {
    size_t index;
    const char *id;
    const sim_type *type;
    const scaleplan_record *record; /* of one of the problem's own nodes */
    sim_phase phase;
    bool draining, evicted;
    bool opaque; /* holds work that is known only by what it uses, and never ends */
    bool freed;  /* in sim->freed */
    bool barred; /* by the last sim_bar_nodes */
    sim_node *first_host, *next_host;
    sim_node *before, *after; /* among the live ones, oldest first */
    sim_stock *stocks;
    size_t stock_count;
    sim_tasks tasks;
    size_t busy; /* tasks that are no daemons */
    double launch_s, idle_since_s, end_s;
};

/* At one instant, events happen in this order, and then the planner's round. */
typedef enum sim_happening {
    SIM_END,
    SIM_BOOT,
    SIM_EVICT,
    SIM_INTERRUPT,
    SIM_ARRIVE
} sim_happening;

typedef struct sim_event {
    double time_s;
    sim_happening what;
    uint64_t serial;
    void *subject;
} sim_event;

typedef struct sim_heap {
    sim_event *at;
    size_t count, capacity;
    uint64_t serial;
} sim_heap;

/* What the cluster looked like, on its way to the planner. */
typedef struct sim_snapshot {
    scaleplan_problem *problem;
    double due_s;
    size_t node_count; /* how many had ever existed */
    struct sim_snapshot *next;
} sim_snapshot;

typedef struct sim_stock_out {
    const sim_type *type;
    double from_s, until_s;
} sim_stock_out;

typedef enum sim_placer {
    SIM_BY_PLAN,
    SIM_SPREAD,
    SIM_FIRST_FIT
} sim_placer;

typedef struct sim_settings {
    double boot_s, interval_s, lag_s, restart_s, seed;
    double launch_failure_rate, stock_out_rate, stock_out_s, interruptions_per_hour;
    sim_placer placer;
    bool ideal;
    const char *name;
    const char *column; /* a line for each NAME=HEADING, or NULL */
    txt_names old_accelerators;
    sim_list new_accelerators; /* text, in the same order */
} sim_settings;

typedef struct sim_counts {
    size_t tasks, starts, finished, launches, terminations, rounds;
    size_t launch_failures, interruptions, drains, moves, stale_terminations, peak_nodes;
} sim_counts;

typedef struct sim_ideal {
    double cost;
    double error; /* two standard errors of the sampling; 0 if there was none */
} sim_ideal;

struct scaleplan_sim {
    scaleplan_error *error;
    bool broken; /* only fit to be freed */
    bool started;
    sim_settings settings;
    scaleplan_status (*planner)(void *, const scaleplan_problem *, scaleplan_plan *);
    void *planner_context;
    void (*observer)(void *, scaleplan_sim_event, double, const char *, const char *);
    void *observer_context;

    scaleplan_problem *given;       /* as the caller gave it */
    scaleplan_problem *catalog;     /* its types, policy and floors: what each round starts from */
    scaleplan_problem *store;       /* the shapes' records */
    const scaleplan_record *policy; /* the given one, or NULL */
    scaleplan_tracker *tracker;
    bool consolidates, adapts, estimated;

    bool has_rules; /* some work has a spread or an affinity */

    txt_names texts; /* owns all other text */
    txt_names resources, type_names, node_ids, job_ids, shape_keys;
    txt_names ignored; /* what traces held that the run leaves out, in words */
    sim_type *types;
    size_t listed_type_count, resident_tasks;
    sim_list nodes, jobs, shapes;
    sim_list keyed_shapes; /* by the number of their key */
    sim_list named_jobs;   /* the latest with each id */
    sim_stock_out *stock_outs;
    size_t stock_out_count, stock_out_capacity;

    sim_node *oldest, *newest;
    size_t live_count;
    sim_list waiting; /* shapes; some may have been served since */
    sim_list freed;   /* nodes that gained room since a placer last ran */

    sim_heap events;
    size_t work_ahead;  /* arrivals and ends among the events */
    size_t nodes_ahead; /* boots and evictions */
    double now_s;
    double active_s; /* when something last happened, or the caller let time pass */
    double next_round_s, last_round_s;
    sim_snapshot *first_snapshot, *last_snapshot;
    size_t restless_rounds;
    uint64_t random, replica_serial;
    sim_counts counts;
    sim_ideal ideal;    /* as last written, since it takes many plans */
    double ideal_now_s; /* the time that it is for; NaN if none */
};

/* ---- support.c ---- */

bool sim_fail(scaleplan_sim *sim, scaleplan_status status, const char *format, ...)
    TXT_PRINTF(3, 4);
bool sim_fail_memory(scaleplan_sim *sim);
/* Whether all edits of the record's tree went well. */
bool sim_check(scaleplan_sim *sim, const scaleplan_record *record);
/* How a public call ends: it hands over the error, if there is one. */
scaleplan_status sim_conclude(scaleplan_sim *sim, scaleplan_error **error);
/* Whether a public call may go on. */
bool sim_usable(scaleplan_sim *sim);
void *sim_allocate(scaleplan_sim *sim, size_t count, size_t size);
bool sim_push(scaleplan_sim *sim, sim_list *list, void *item);
/* A copy that lives as long as the simulation. */
const char *sim_keep(scaleplan_sim *sim, const char *text);
void sim_link_task(sim_tasks *tasks, sim_task *task, sim_link link, bool in_front);
void sim_unlink_task(sim_tasks *tasks, sim_task *task, sim_link link);

/* ---- clock.c ---- */

bool sim_schedule(scaleplan_sim *sim, double time_s, sim_happening what, void *subject);
/* Has the planner run at its first tick from `time_s` on. */
void sim_request_round(scaleplan_sim *sim, double time_s);
void sim_announce(scaleplan_sim *sim, scaleplan_sim_event event, const sim_node *node,
                  const sim_task *task);

/* ---- settings.c ---- */

void sim_default_settings(scaleplan_sim *sim);
const char *sim_accelerator_name(const scaleplan_sim *sim, const char *in_trace);
/* The type that a setting names; NULL if the problem does not list it. */
sim_type *sim_listed_type(scaleplan_sim *sim, const char *setting, const char *name);

/* ---- mishaps.c ---- */

/* A number in [0, 1) that depends on `key` alone. */
double sim_chance(uint64_t key);
bool sim_is_out_of_stock(const scaleplan_sim *sim, const sim_type *type);
bool sim_boot_fails(scaleplan_sim *sim);
/* Schedules the replica's next interruption, if it can have one. */
bool sim_expose_to_interruption(scaleplan_sim *sim, sim_node *node);

/* ---- shape.c ---- */

/* The shape of a demand, a workload or a gang, which is checked if it is new. */
sim_shape *sim_shape_of(scaleplan_sim *sim, const scaleplan_record *work);
/* By its id in a plan; NULL for any other id. */
sim_shape *sim_shape_named(const scaleplan_sim *sim, const char *id);

/* ---- job.c ---- */

sim_job *sim_add_job(scaleplan_sim *sim, const scaleplan_record *work, const char *id,
                     double submit_s, double duration_s);
/* Adds it and schedules its arrival. */
bool sim_submit(scaleplan_sim *sim, const scaleplan_record *work, double submit_s,
                double duration_s);
bool sim_arrive(scaleplan_sim *sim, sim_job *job);
bool sim_enqueue(scaleplan_sim *sim, sim_task *task, bool in_front);
bool sim_list_as_waiting(scaleplan_sim *sim, sim_shape *shape);
void sim_forget_served(scaleplan_sim *sim);
/* For a task that has taken its room. */
bool sim_start(scaleplan_sim *sim, sim_task *task);
/* Starts the first in the shape's queue, which fits the node. */
bool sim_start_next(scaleplan_sim *sim, sim_shape *shape, sim_node *node, const uint16_t *devices);
/* A gang's tasks take their room one by one, and then all start or all give it back. */
bool sim_start_gang_if_whole(scaleplan_sim *sim, sim_job *gang);
/* Takes it off its node, keeping the progress that it has made. */
bool sim_stop(scaleplan_sim *sim, sim_task *task);
bool sim_finish(scaleplan_sim *sim, sim_task *task);

/* ---- room.c ---- */

int64_t sim_to_units(double amount);
double sim_from_units(int64_t units);
bool sim_stock_node(scaleplan_sim *sim, sim_node *node);
void sim_unstock_node(sim_node *node);
sim_stock *sim_stock_of(const sim_node *node, size_t resource);
/* Whether one more task of the shape could start there now. Call sim_bar_nodes first. */
bool sim_fits(const sim_node *node, const sim_shape *shape);
/* Each share goes on the device that `devices`, which may be NULL, names for it; failing that, on
 * the fullest that holds it. */
void sim_take_room(sim_node *node, sim_task *task, const uint16_t *devices);
void sim_give_room(sim_task *task);
/* Fills `amounts` with what is in use of each device. */
void sim_device_use(const sim_stock *stock, double *amounts);
/* Whether a planner that is given the node's workloads would infer how its devices are shared. */
bool sim_shares_can_be_inferred(const sim_node *node);

/* ---- topology.c ---- */

bool sim_read_rules(scaleplan_sim *sim, sim_shape *shape);
/* Marks the nodes where spread or affinity allow no more of the shape, until a task starts or ends.
 */
bool sim_bar_nodes(scaleplan_sim *sim, const sim_shape *shape);

/* ---- cluster.c and adopt.c ---- */

sim_node *sim_add_node(scaleplan_sim *sim, const sim_type *type, const char *id);
sim_node *sim_node_named(const scaleplan_sim *sim, const char *id);
bool sim_launch(scaleplan_sim *sim, sim_type *type);
bool sim_boot(scaleplan_sim *sim, sim_node *node);
bool sim_interrupt(scaleplan_sim *sim, sim_node *node);
bool sim_drain(scaleplan_sim *sim, sim_node *node, double evict_s);
bool sim_evict(scaleplan_sim *sim, sim_node *node);
/* Removes the node unless it, or another host of its replica, has work. */
void sim_terminate(scaleplan_sim *sim, sim_node *node);
/* After a node has gained room. */
bool sim_freed(scaleplan_sim *sim, sim_node *node);
bool sim_is_idle(const sim_node *node);
/* Until when it has been billed. */
double sim_node_end_s(const scaleplan_sim *sim, const sim_node *node);
/* Takes on the problem's types and nodes; and, once the settings are known, sets those going. */
bool sim_adopt(scaleplan_sim *sim);
bool sim_set_going(scaleplan_sim *sim);

/* ---- snapshot.c, round.c, follow.c and placer.c ---- */

/* These add to a problem: the cluster as it is, or as an earlier snapshot has it. */
bool sim_describe(scaleplan_sim *sim, scaleplan_record *root);
bool sim_describe_from(scaleplan_sim *sim, const sim_snapshot *snapshot, scaleplan_record *root);
/* The planner's tick, and the arrival of the oldest snapshot. */
bool sim_round(scaleplan_sim *sim);
bool sim_deliver(scaleplan_sim *sim);
/* Starts the work that the plan puts on running nodes. */
bool sim_follow(scaleplan_sim *sim, const scaleplan_record *plan);
/* Starts what waits wherever it fits, as a scheduler that sees no plan would. */
bool sim_place(scaleplan_sim *sim);

#endif
