/* Edits a problem from what earlier rounds saw. In doubt a timer starts again, which keeps nodes.
 */
#include "base/phrase.h"
#include "problem/cluster.h"
#include "problem/error.h"
#include "problem/record.h"
#include "track/history.h"

#include <math.h>

enum {
    LEAST_STALE_S = 600,
    LONGEST_HOLD = 10 /* times backoff_s */
};

typedef struct observation {
    sp_arena *arena;
    const scaleplan_record *before, *policy;
    scaleplan_problem *whole;
    scaleplan_record *problem, *after; /* the first is the root of `whole` */
    double now_s, gap_s;               /* the gap is NaN in the first round */
    sp_names tracked_nodes, tracked_types, failures;
    const sp_cluster *cluster; /* the problem's, before any edit */
    scaleplan_error *error;
} observation;

static sp_names index_by(sp_arena *arena, const scaleplan_record *owner, scaleplan_field list,
                         scaleplan_field key) {
    sp_names index = {0};
    sp_list records = sp_record_list(owner, list);
    for (size_t i = 0; i < records.count; i++) {
        const char *name = scaleplan_record_text(records.at[i].record, key);
        if (name)
            sp_names_put(arena, &index, name, i);
    }
    return index;
}

static const scaleplan_record *find(const scaleplan_record *owner, scaleplan_field list,
                                    const sp_names *index, const char *name) {
    return scaleplan_record_at(owner, list, sp_names_find(index, name));
}

/* Whether the last round is too far back to say that nothing happened in between. */
static bool is_stale(const observation *round, double timeout_s) {
    double longest = scaleplan_record_number(round->policy, SCALEPLAN_FIELD_STALE_AFTER_S);
    if (isnan(longest))
        longest = fmax(LEAST_STALE_S, isfinite(timeout_s) ? 2 * timeout_s : 0);
    return !(round->gap_s >= 0 && round->gap_s <= longest);
}

/* Carries a node's timer into the next round, and returns how long it has run. */
static double keep_time(observation *round, const char *id, scaleplan_field timer,
                        double timeout_s) {
    double since = scaleplan_record_number(
        find(round->before, SCALEPLAN_FIELD_NODES, &round->tracked_nodes, id), timer);
    if (is_stale(round, timeout_s) || !(since <= round->now_s))
        since = round->now_s;
    scaleplan_record *tracked = scaleplan_record_add(round->after, SCALEPLAN_FIELD_NODES);
    scaleplan_record_set_text(tracked, SCALEPLAN_FIELD_ID, id);
    scaleplan_record_set_number(tracked, timer, since);
    /* To the millisecond, since the difference of two large times is not exact. */
    return fmin(floor((round->now_s - since) * 1000 + 0.5) / 1000,
                scaleplan_field_maximum(SCALEPLAN_KIND_NODE, SCALEPLAN_FIELD_IDLE_S));
}

static bool is_reported_empty(const scaleplan_record *node) {
    return !sp_node_holds_work(node) && scaleplan_record_number(node, SCALEPLAN_FIELD_IDLE_S) == 0;
}

static void time_idle(observation *round, scaleplan_record *node, const char *id) {
    const scaleplan_record *type =
        find(round->problem, SCALEPLAN_FIELD_NODE_TYPES, &round->cluster->type_names,
             scaleplan_record_text(node, SCALEPLAN_FIELD_TYPE));
    double timeout_s = scaleplan_record_number(
        scaleplan_record_has(type, SCALEPLAN_FIELD_IDLE_TIMEOUT_S) ? type : round->policy,
        SCALEPLAN_FIELD_IDLE_TIMEOUT_S);
    scaleplan_record_set_number(node, SCALEPLAN_FIELD_IDLE_S,
                                keep_time(round, id, SCALEPLAN_FIELD_IDLE_SINCE_S, timeout_s));
}

static void time_pending(observation *round, scaleplan_record *node, const char *id) {
    double timeout_s = scaleplan_record_number(round->policy, SCALEPLAN_FIELD_LAUNCH_TIMEOUT_S);
    double pending_s = keep_time(round, id, SCALEPLAN_FIELD_PENDING_SINCE_S, timeout_s);
    if (pending_s < timeout_s)
        return;
    const char *cause = scaleplan_record_text(node, SCALEPLAN_FIELD_MESSAGE);
    sp_phrase message = {.arena = round->arena};
    /* Not the time so far, which would make each round's message differ. */
    sp_phrase_add(&message, "still pending after the launch timeout of %s s",
                  sp_number(timeout_s).text);
    if (cause && *cause)
        sp_phrase_add(&message, ": %s", cause);
    scaleplan_record_set_number(node, SCALEPLAN_FIELD_STATE, SCALEPLAN_STATE_FAILED);
    scaleplan_record_set_text(node, SCALEPLAN_FIELD_MESSAGE, message.text);
}

static void observe_node(observation *round, scaleplan_record *node) {
    const char *id = scaleplan_record_text(node, SCALEPLAN_FIELD_ID);
    int64_t state = sp_record_integer(node, SCALEPLAN_FIELD_STATE);
    if (state == SCALEPLAN_STATE_PENDING)
        time_pending(round, node, id);
    else if (state == SCALEPLAN_STATE_RUNNING && is_reported_empty(node))
        time_idle(round, node, id);
}

static double hold_s(double backoff_s, int64_t failures) {
    return backoff_s * fmin(ldexp(1, (int)SP_MIN(failures - 1, 30)), LONGEST_HOLD);
}

static void observe_type(observation *round, scaleplan_record *type) {
    const char *name = scaleplan_record_text(type, SCALEPLAN_FIELD_NAME);
    const scaleplan_record *tracked =
        find(round->before, SCALEPLAN_FIELD_NODE_TYPES, &round->tracked_types, name);
    double backoff_s = scaleplan_record_number(round->policy, SCALEPLAN_FIELD_BACKOFF_S);
    double until = scaleplan_record_number(tracked, SCALEPLAN_FIELD_HELD_UNTIL_S);
    /* A run of failures ends once the type has been free for as long as the longest hold. */
    bool remembered = round->now_s < until + LONGEST_HOLD * backoff_s;
    int64_t failures = remembered ? sp_record_integer(tracked, SCALEPLAN_FIELD_COUNT) : 0;
    const char *pool = scaleplan_record_text(type, SCALEPLAN_FIELD_POOL);
    if (sp_names_find(&round->failures, name) != SP_NONE ||
        (pool && sp_names_find(&round->failures, pool) != SP_NONE)) {
        failures = SP_MIN(failures + 1, 1000000);
        until = INFINITY;
    }
    if (failures == 0)
        return;
    /* This also keeps a clock that went back from holding the type for longer. */
    until = fmin(until, round->now_s + hold_s(backoff_s, failures));
    until = fmin(
        until, scaleplan_field_maximum(SCALEPLAN_KIND_TRACKED_TYPE, SCALEPLAN_FIELD_HELD_UNTIL_S));
    scaleplan_record *kept = scaleplan_record_add(round->after, SCALEPLAN_FIELD_NODE_TYPES);
    scaleplan_record_set_text(kept, SCALEPLAN_FIELD_NAME, name);
    scaleplan_record_set_number(kept, SCALEPLAN_FIELD_COUNT, (double)failures);
    scaleplan_record_set_number(kept, SCALEPLAN_FIELD_HELD_UNTIL_S, until);
    if (round->now_s < until)
        scaleplan_record_set_number(type, SCALEPLAN_FIELD_AVAILABLE, 0);
}

static void pass_on_packing(const observation *round) {
    const scaleplan_record *packing =
        scaleplan_record_at(round->before, SCALEPLAN_FIELD_LAST_PACKING, 0);
    const scaleplan_record *forecast =
        scaleplan_record_at(round->problem, SCALEPLAN_FIELD_FORECAST, 0);
    /* It would hold work to a node that boots, while a spare is free. */
    if (!packing || sp_record_list(forecast, SCALEPLAN_FIELD_SPARES).count)
        return;
    scaleplan_record_clear(round->problem, SCALEPLAN_FIELD_LAST_PACKING);
    scaleplan_record_merge(scaleplan_record_add(round->problem, SCALEPLAN_FIELD_LAST_PACKING),
                           packing);
    scaleplan_record_merge(scaleplan_record_add(round->after, SCALEPLAN_FIELD_LAST_PACKING),
                           packing);
}

/* A clock that went back leaves nothing to go by. After a gap, idle timeouts hold again for a time.
 */
static void pass_on_history(const observation *round) {
    const scaleplan_record *past = scaleplan_record_at(round->before, SCALEPLAN_FIELD_HISTORY, 0);
    if (!past || !(round->gap_s >= 0) || !sp_record_value(round->policy, SCALEPLAN_FIELD_ADAPTIVE))
        return;
    scaleplan_record *history = scaleplan_record_add(round->after, SCALEPLAN_FIELD_HISTORY);
    scaleplan_record_merge(history, past);
    if (is_stale(round, 0))
        scaleplan_record_set_number(history, SCALEPLAN_FIELD_SINCE_S, round->now_s);
    scaleplan_record_clear(round->problem, SCALEPLAN_FIELD_FORECAST);
    sp_forecast(history, round->now_s, round->cluster);
}

static scaleplan_status observe(sp_arena *arena, void *context) {
    observation *round = context;
    round->arena = arena;
    sp_cluster *cluster = SP_NEW(arena, sp_cluster, 1);
    round->cluster = cluster;
    round->error = sp_cluster_read(arena, round->whole, cluster);
    if (round->error)
        return SCALEPLAN_OK;
    round->tracked_nodes =
        index_by(arena, round->before, SCALEPLAN_FIELD_NODES, SCALEPLAN_FIELD_ID);
    round->tracked_types =
        index_by(arena, round->before, SCALEPLAN_FIELD_NODE_TYPES, SCALEPLAN_FIELD_NAME);
    sp_list failures = sp_record_list(round->problem, SCALEPLAN_FIELD_LAUNCH_FAILURES);
    for (size_t i = 0; i < failures.count; i++)
        sp_names_put(arena, &round->failures, failures.at[i].text, i);

    sp_list nodes = sp_record_list(round->problem, SCALEPLAN_FIELD_NODES);
    for (size_t i = 0; i < nodes.count; i++)
        observe_node(round, nodes.at[i].record);
    sp_list types = sp_record_list(round->problem, SCALEPLAN_FIELD_NODE_TYPES);
    for (size_t i = 0; i < types.count; i++)
        observe_type(round, types.at[i].record);
    pass_on_history(round);
    pass_on_packing(round);
    return SCALEPLAN_OK;
}

/* The next state is a new tree, so a tracker that runs for months holds one round's memory. */
static scaleplan_status advance(scaleplan_tracker *tracker, scaleplan_tracker *next,
                                scaleplan_problem *problem, double now_s, scaleplan_error **error) {
    observation round = {.before = scaleplan_tracker_root(tracker),
                         .after = scaleplan_tracker_root(next),
                         .whole = problem,
                         .problem = scaleplan_problem_root(problem),
                         .policy = sp_problem_policy(problem),
                         .now_s = now_s};
    round.gap_s = now_s - scaleplan_record_number(round.before, SCALEPLAN_FIELD_TIME_S);
    scaleplan_record_set_number(round.after, SCALEPLAN_FIELD_VERSION, 1);
    if (scaleplan_record_set_number(round.after, SCALEPLAN_FIELD_TIME_S, now_s) == SCALEPLAN_OK &&
        sp_with_arena(tracker->tree.arena.allocator, observe, &round) != SCALEPLAN_OK)
        return sp_error_give(sp_error_memory(), error);
    if (round.error)
        return sp_error_give(round.error, error);
    scaleplan_status status = scaleplan_record_status(round.after, error);
    if (status == SCALEPLAN_OK)
        status = scaleplan_record_status(round.problem, error);
    if (status != SCALEPLAN_OK)
        return status;
    sp_tree_swap(&tracker->tree, &next->tree);
    return SCALEPLAN_OK;
}

scaleplan_status scaleplan_tracker_observe(scaleplan_tracker *tracker, scaleplan_problem *problem,
                                           double now_s, scaleplan_error **error) {
    if (!tracker || !problem)
        return sp_error_give(sp_error_memory(), error);
    scaleplan_status status = scaleplan_record_status(scaleplan_tracker_root(tracker), error);
    if (status != SCALEPLAN_OK)
        return status;
    scaleplan_tracker *next = scaleplan_tracker_new(tracker->tree.arena.allocator);
    status = next ? advance(tracker, next, problem, now_s, error)
                  : sp_error_give(sp_error_memory(), error);
    scaleplan_tracker_free(next);
    return status;
}
