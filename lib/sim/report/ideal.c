/* The ideal bill: the planner's lower bound on the cost of the running work, integrated over time.
 *
 * A short run is integrated exactly. A long one is sampled in strata of equal weight, where an
 * instant weighs what its work would cost on a node each. That sum is known exactly and follows
 * the bound closely, so only their ratio is left to chance. */
#include <math.h>
#include <stdlib.h>

#include "sim/report/results.h"

#define SAMPLES 400

/* Copies of a shape start or end. */
typedef struct change {
    double time_s;
    size_t shape;
    int64_t copies;
} change;

typedef struct integrator {
    const scaleplan_sim *sim;
    scaleplan_error **error;
    scaleplan_status status;
    /* The cluster without the trace's work; the same with no upper limits; and its types alone. */
    scaleplan_problem *limited, *unlimited, *bare;
    change *changes; /* in order, and ending at the present */
    size_t change_count, change_capacity;
    int64_t *running; /* by shape */
    double *alone;    /* by shape: the price of one copy on nodes of its own */
    double standing;  /* the price of the cluster without the trace's work */
} integrator;

static bool fail_memory(integrator *in) {
    if (!in->status)
        in->status = txt_no_memory(in->error);
    return false;
}

/* ---- The problems ---- */

static void clear_types(scaleplan_record *root, scaleplan_field field) {
    scaleplan_record *type;
    for (size_t i = 0; (type = scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, i)); i++)
        scaleplan_record_clear(type, field);
}

/* Of the policy, only the devices and perhaps the limits bear on the ideal. */
static void trim_policy(scaleplan_record *root, bool keeps_limits) {
    scaleplan_record *policy = scaleplan_record_at(root, SCALEPLAN_FIELD_POLICY, 0);
    scaleplan_field field;
    for (size_t i = 0; policy && (field = scaleplan_kind_field_at(SCALEPLAN_KIND_POLICY, i)); i++) {
        bool is_limit = field == SCALEPLAN_FIELD_MAX_NODES || field == SCALEPLAN_FIELD_LIMITS ||
                        field == SCALEPLAN_FIELD_MAX_PRICE;
        if (field != SCALEPLAN_FIELD_DEVICES && !(is_limit && keeps_limits))
            scaleplan_record_clear(policy, field);
    }
}

static bool make_problems(integrator *in) {
    scaleplan_problem *given = scaleplan_problem_clone(in->sim->given);
    scaleplan_record_clear(scaleplan_problem_root(given), SCALEPLAN_FIELD_DEMANDS);
    scaleplan_record_clear(scaleplan_problem_root(given), SCALEPLAN_FIELD_GANGS);
    if (given)
        in->status = scaleplan_problem_unpack(given, &in->limited, NULL, in->error);
    scaleplan_problem_free(given);
    if (!in->limited)
        return fail_memory(in);
    scaleplan_record *root = scaleplan_problem_root(in->limited);
    trim_policy(root, true);
    clear_types(root, SCALEPLAN_FIELD_PRIORITY);
    for (size_t i = 0; i < in->sim->listed_type_count; i++)
        scaleplan_record_set_number(scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, i),
                                    SCALEPLAN_FIELD_PRICE, in->sim->types[i].price);
    if (!(in->unlimited = scaleplan_problem_clone(in->limited)))
        return fail_memory(in);
    root = scaleplan_problem_root(in->unlimited);
    trim_policy(root, false);
    clear_types(root, SCALEPLAN_FIELD_MAX);
    if (!(in->bare = scaleplan_problem_clone(in->unlimited)))
        return fail_memory(in);
    root = scaleplan_problem_root(in->bare);
    clear_types(root, SCALEPLAN_FIELD_MIN);
    scaleplan_record_clear(root, SCALEPLAN_FIELD_NODES);
    scaleplan_record_clear(root, SCALEPLAN_FIELD_DEMANDS);
    scaleplan_record_clear(root, SCALEPLAN_FIELD_FLOORS);
    return true;
}

static void add_work(scaleplan_problem *problem, const sim_shape *shape, int64_t copies) {
    scaleplan_record *record =
        scaleplan_record_add(scaleplan_problem_root(problem),
                             shape->is_gang ? SCALEPLAN_FIELD_GANGS : SCALEPLAN_FIELD_DEMANDS);
    scaleplan_record_merge(record, shape->record);
    scaleplan_record_clear(record, SCALEPLAN_FIELD_PRIORITY);
    if (!shape->is_gang)
        scaleplan_record_set_number(record, SCALEPLAN_FIELD_COUNT, (double)copies);
}

typedef struct pricing {
    double bound; /* per hour, with the nodes that stay */
    bool at_limit;
} pricing;

/* Frees the problem. */
static pricing solve(integrator *in, scaleplan_problem *problem) {
    scaleplan_plan *plan = NULL;
    if (!in->status)
        in->status =
            problem ? scaleplan_solve(problem, NULL, &plan, in->error) : txt_no_memory(in->error);
    const scaleplan_record *root = scaleplan_plan_root(plan), *unmet;
    const scaleplan_record *cost = scaleplan_record_at(root, SCALEPLAN_FIELD_COST, 0);
    pricing found = {0};
    if (plan)
        found.bound = scaleplan_record_number(cost, SCALEPLAN_FIELD_BEFORE) +
                      scaleplan_record_number(cost, SCALEPLAN_FIELD_LOWER_BOUND);
    for (size_t i = 0; (unmet = scaleplan_record_at(root, SCALEPLAN_FIELD_UNMET, i)); i++)
        found.at_limit |=
            scaleplan_record_number(unmet, SCALEPLAN_FIELD_REASON) == SCALEPLAN_UNMET_AT_LIMIT;
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    return found;
}

static pricing price_running_on(integrator *in, const scaleplan_problem *cluster) {
    scaleplan_problem *problem = scaleplan_problem_clone(cluster);
    for (size_t i = 0; i < in->sim->shapes.count; i++)
        if (in->running[i])
            add_work(problem, in->sim->shapes.at[i], in->running[i]);
    return solve(in, problem);
}

/* Nothing waits in the ideal, so the limits give way where they would make it. */
static double price_running(integrator *in) {
    pricing within = price_running_on(in, in->limited);
    return within.at_limit ? price_running_on(in, in->unlimited).bound : within.bound;
}

/* ---- The work over time ---- */

static bool add_change(integrator *in, change next) {
    change *all = txt_grow(in->changes, &in->change_capacity, in->change_count, sizeof *all);
    if (!all)
        return fail_memory(in);
    in->changes = all;
    all[in->change_count++] = next;
    return true;
}

/* How much of its work a task has done. Time that it lost to moves is none of that. */
static double done_s(const scaleplan_sim *sim, const sim_task *task) {
    if (isnan(task->start_s))
        return 0;
    return fmin(task->job->duration_s, fmin(task->end_s, sim->now_s) - task->start_s);
}

static bool add_job(integrator *in, const sim_job *job) {
    /* A gang is one copy of its shape. */
    size_t count = job->shape->is_gang && job->task_count ? 1 : job->task_count;
    for (size_t first = 0, next = 0; first < count; first = next) {
        double duration_s = done_s(in->sim, &job->tasks[first]);
        while (next < count && done_s(in->sim, &job->tasks[next]) == duration_s)
            next++;
        int64_t copies = (int64_t)(next - first);
        if (duration_s > 0 &&
            !(add_change(in, (change){job->submit_s, job->shape->index, copies}) &&
              add_change(in, (change){job->submit_s + duration_s, job->shape->index, -copies})))
            return false;
    }
    return true;
}

static int by_time(const void *left, const void *right) {
    const change *a = left, *b = right;
    if (a->time_s != b->time_s)
        return a->time_s < b->time_s ? -1 : 1;
    if (a->shape != b->shape)
        return a->shape < b->shape ? -1 : 1;
    return (a->copies > b->copies) - (a->copies < b->copies);
}

static bool list_changes(integrator *in) {
    const scaleplan_sim *sim = in->sim;
    for (size_t i = 0; i < sim->jobs.count; i++)
        if (!((const sim_job *)sim->jobs.at[i])->resident && !add_job(in, sim->jobs.at[i]))
            return false;
    if (!add_change(in, (change){sim->now_s, 0, 0}))
        return false;
    qsort(in->changes, in->change_count, sizeof *in->changes, by_time);
    return true;
}

/* A stretch of time in which the same work runs. */
typedef struct stretch {
    size_t next; /* change */
    double end_s, hours;
    double alone; /* the price of its work on a node each */
    int64_t copies;
} stretch;

/* Start from {0}. After the last, in->running is all zero again. */
static bool next_stretch(integrator *in, stretch *at) {
    for (; at->next < in->change_count && in->changes[at->next].time_s <= at->end_s; at->next++) {
        const change *now = &in->changes[at->next];
        in->running[now->shape] += now->copies;
        at->copies += now->copies;
        at->alone = at->copies ? at->alone + (double)now->copies * in->alone[now->shape] : 0;
    }
    if (at->next == in->change_count || in->status)
        return false;
    at->hours = (in->changes[at->next].time_s - at->end_s) / 3600;
    at->end_s = in->changes[at->next].time_s;
    return true;
}

/* ---- The integral ---- */

static double integrate(integrator *in) {
    double total = 0;
    for (stretch at = {0}; next_stretch(in, &at);)
        total += at.hours * (at.copies ? price_running(in) : in->standing);
    return total;
}

static void price_shapes(integrator *in) {
    for (size_t i = 0; i < in->sim->shapes.count && !in->status; i++) {
        const sim_shape *shape = in->sim->shapes.at[i];
        if (shape->gang || shape->hopeless || shape->daemon)
            continue;
        scaleplan_problem *problem = scaleplan_problem_clone(in->bare);
        add_work(problem, shape, 1);
        in->alone[i] = solve(in, problem).bound;
    }
}

/* The error comes from the differences between neighbouring strata. */
static sim_ideal sample(integrator *in) {
    price_shapes(in);
    double total = 0, passed = 0, sum = 0, squares = 0, last = NAN;
    for (stretch at = {0}; next_stretch(in, &at);)
        total += at.hours * (in->standing + at.alone);
    size_t taken = 0;
    for (stretch at = {0}; next_stretch(in, &at);) {
        double ratio = NAN;
        passed += at.hours * (in->standing + at.alone);
        for (;
             taken < SAMPLES && total * ((double)taken + sim_chance(taken + 1)) / SAMPLES < passed;
             taken++) {
            ratio = isnan(ratio) ? price_running(in) / (in->standing + at.alone) : ratio;
            sum += ratio;
            squares += taken ? (ratio - last) * (ratio - last) : 0;
            last = ratio;
        }
    }
    double spread = 2 * sqrt(squares / 2);
    /* Ratios that differ only by rounding leave nothing to chance. */
    return (sim_ideal){total * sum / SAMPLES, spread > 1e-6 * sum ? total * spread / SAMPLES : 0};
}

scaleplan_status sim_find_ideal(const scaleplan_sim *sim, sim_ideal *ideal,
                                scaleplan_error **error) {
    integrator in = {.sim = sim, .error = error};
    in.running = calloc(sim->shapes.count + 1, sizeof *in.running);
    in.alone = calloc(sim->shapes.count + 1, sizeof *in.alone);
    if (((in.running && in.alone) || fail_memory(&in)) && make_problems(&in) && list_changes(&in)) {
        in.standing = price_running(&in);
        size_t busy = 0;
        for (stretch at = {0}; next_stretch(&in, &at);)
            busy += at.copies > 0;
        *ideal = busy <= SAMPLES ? (sim_ideal){integrate(&in), 0} : sample(&in);
    }
    scaleplan_problem_free(in.limited);
    scaleplan_problem_free(in.unlimited);
    scaleplan_problem_free(in.bare);
    free(in.changes);
    free(in.running);
    free(in.alone);
    return in.status;
}
