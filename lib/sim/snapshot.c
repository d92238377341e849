/* The cluster and its queue, written as a problem for the planner. */
#include <math.h>

#include "sim/state.h"

static void describe_shape(const sim_shape *shape, scaleplan_record *root) {
    scaleplan_record *record = scaleplan_record_add(root, shape->is_gang ? SCALEPLAN_FIELD_GANGS
                                                                         : SCALEPLAN_FIELD_DEMANDS);
    scaleplan_record_merge(record, shape->record);
    if (!shape->is_gang)
        scaleplan_record_set_number(record, SCALEPLAN_FIELD_COUNT,
                                    (double)(shape->queue.count + shape->leaving));
}

static void describe_used(const scaleplan_sim *sim, const sim_node *node,
                          scaleplan_record *record) {
    for (const sim_stock *stock = node->stocks; stock < node->stocks + node->stock_count; stock++) {
        const char *name = sim->resources.at[stock->resource];
        if (!stock->used)
            continue;
        if (stock->device_count > 1) {
            double amounts[SIM_MAX_DEVICES];
            sim_device_use(stock, amounts);
            scaleplan_record_set_device_amounts(record, SCALEPLAN_FIELD_USED, name, amounts,
                                                stock->device_count);
        } else {
            scaleplan_record_set_amount(record, SCALEPLAN_FIELD_USED, name,
                                        sim_from_units(stock->used));
        }
    }
}

/* Like tasks are one workload, which has the age of the oldest. */
static void describe_workloads(const scaleplan_sim *sim, const sim_node *node,
                               scaleplan_record *record) {
    for (const sim_task *task = node->tasks.first; task; task = task->links[SIM_ON_NODE].after)
        task->shape->tally++;
    for (const sim_task *task = node->tasks.first; task; task = task->links[SIM_ON_NODE].after) {
        sim_shape *shape = task->shape;
        if (!shape->tally)
            continue;
        scaleplan_record *workload = scaleplan_record_add(record, SCALEPLAN_FIELD_WORKLOADS);
        scaleplan_record_merge(workload, shape->record);
        scaleplan_record_set_number(workload, SCALEPLAN_FIELD_COUNT, (double)shape->tally);
        scaleplan_record_set_flag(workload, SCALEPLAN_FIELD_MOVABLE, shape->movable);
        scaleplan_record_set_flag(workload, SCALEPLAN_FIELD_DAEMON, shape->daemon);
        if (shape->terminating)
            scaleplan_record_set_flag(workload, SCALEPLAN_FIELD_TERMINATING, true);
        if (sim->adapts)
            scaleplan_record_set_number(workload, SCALEPLAN_FIELD_AGE_S,
                                        sim->now_s - task->start_s);
        shape->tally = 0;
    }
}

/* `used` is exact and quick, but cannot tell daemons, capped copies or what may move. */
static bool needs_workloads(const scaleplan_sim *sim, const sim_node *node) {
    if (node->opaque && scaleplan_record_has(node->record, SCALEPLAN_FIELD_USED))
        return false;
    /* Rules select workloads, and work that is being moved counts only where it goes. */
    if (sim->has_rules && node->busy)
        return !node->draining;
    for (const sim_task *task = node->tasks.first; task; task = task->links[SIM_ON_NODE].after)
        if ((task->shape->daemon && !node->busy) || isfinite(task->shape->max_per_node))
            return true;
    return sim->consolidates && !node->opaque && !node->draining &&
           sim_shares_can_be_inferred(node);
}

/* Workloads do not say which device each share is on, so a planner would misjudge this node's free
 * room. While nothing else asks for room, it can still be offered for draining. */
static bool may_only_be_drained(const scaleplan_sim *sim, const sim_node *node) {
    return sim->adapts && sim->consolidates && !node->opaque && !node->draining &&
           !sim->waiting.count &&
           !scaleplan_record_count(scaleplan_problem_root(sim->catalog), SCALEPLAN_FIELD_FLOORS);
}

/* The taint keeps moved work off it. */
static void describe_closed(const scaleplan_sim *sim, const sim_node *node,
                            scaleplan_record *record) {
    describe_workloads(sim, node, record);
    scaleplan_record_set_text(scaleplan_record_add(record, SCALEPLAN_FIELD_TAINTS),
                              SCALEPLAN_FIELD_KEY, "scaleplan/shares-unknown");
}

static scaleplan_record *describe_identity(const sim_node *node, scaleplan_record *root) {
    scaleplan_record *record = scaleplan_record_add(root, SCALEPLAN_FIELD_NODES);
    if (node->record) {
        scaleplan_record_merge(record, node->record);
        scaleplan_record_clear(record, SCALEPLAN_FIELD_USED);
        scaleplan_record_clear(record, SCALEPLAN_FIELD_WORKLOADS);
        scaleplan_record_clear(record, SCALEPLAN_FIELD_IDLE_S);
    } else {
        scaleplan_record_set_text(record, SCALEPLAN_FIELD_ID, node->id);
        scaleplan_record_set_text(record, SCALEPLAN_FIELD_TYPE, node->type->name);
        if (node->first_host->next_host)
            scaleplan_record_set_text(record, SCALEPLAN_FIELD_REPLICA, node->first_host->id);
    }
    scaleplan_record_set_tag(record, node->index);
    return record;
}

static void describe_idleness(scaleplan_sim *sim, const sim_node *node, scaleplan_record *record) {
    const scaleplan_record *rule = node->type->record;
    if (!scaleplan_record_has(rule, SCALEPLAN_FIELD_IDLE_TIMEOUT_S))
        rule = sim->policy;
    double timeout_s = scaleplan_record_number(rule, SCALEPLAN_FIELD_IDLE_TIMEOUT_S);
    double idle_s = sim->now_s - node->idle_since_s;
    scaleplan_record_set_number(record, SCALEPLAN_FIELD_IDLE_S, idle_s);
    /* Some planners, Ray's among them, wait until the timeout has been passed. */
    if (idle_s <= timeout_s && isfinite(timeout_s))
        sim_request_round(sim, node->idle_since_s + timeout_s);
}

static void describe_node(scaleplan_sim *sim, const sim_node *node, scaleplan_record *root) {
    scaleplan_record *record = describe_identity(node, root);
    scaleplan_state state = node->phase == SIM_PENDING  ? SCALEPLAN_STATE_PENDING
                            : node->phase == SIM_FAILED ? SCALEPLAN_STATE_FAILED
                            : node->draining            ? SCALEPLAN_STATE_DRAINING
                                                        : SCALEPLAN_STATE_RUNNING;
    scaleplan_record_set_number(record, SCALEPLAN_FIELD_STATE, state);
    if (needs_workloads(sim, node))
        describe_workloads(sim, node, record);
    else if (may_only_be_drained(sim, node))
        describe_closed(sim, node, record);
    else
        describe_used(sim, node, record);
    if (node->phase != SIM_PENDING && sim_is_idle(node))
        describe_idleness(sim, node, record);
}

bool sim_describe(scaleplan_sim *sim, scaleplan_record *root) {
    sim_forget_served(sim);
    for (size_t i = 0; i < sim->waiting.count; i++)
        describe_shape(sim->waiting.at[i], root);
    for (const sim_node *node = sim->oldest; node; node = node->after)
        describe_node(sim, node, root);
    return sim_check(sim, root);
}

static void copy_list(scaleplan_record *root, const scaleplan_record *from, scaleplan_field list) {
    for (size_t i = 0; i < scaleplan_record_count(from, list); i++)
        scaleplan_record_merge(scaleplan_record_add(root, list),
                               scaleplan_record_at(from, list, i));
}

/* Only usage and the queue are stale: a control loop knows what it has launched and removed. */
bool sim_describe_from(scaleplan_sim *sim, const sim_snapshot *snapshot, scaleplan_record *root) {
    const scaleplan_record *then = scaleplan_problem_root(snapshot->problem);
    copy_list(root, then, SCALEPLAN_FIELD_DEMANDS);
    copy_list(root, then, SCALEPLAN_FIELD_GANGS);
    for (size_t i = 0; i < scaleplan_record_count(then, SCALEPLAN_FIELD_NODES); i++) {
        const scaleplan_record *seen = scaleplan_record_at(then, SCALEPLAN_FIELD_NODES, i);
        const sim_node *node = sim->nodes.at[scaleplan_record_tag(seen)];
        if (node->phase == SIM_GONE)
            continue;
        scaleplan_record *record = scaleplan_record_add(root, SCALEPLAN_FIELD_NODES);
        scaleplan_record_merge(record, seen);
        if (node->draining)
            scaleplan_record_set_number(record, SCALEPLAN_FIELD_STATE, SCALEPLAN_STATE_DRAINING);
    }
    for (size_t i = snapshot->node_count; i < sim->nodes.count; i++) {
        const sim_node *node = sim->nodes.at[i];
        if (node->phase != SIM_GONE)
            scaleplan_record_set_number(describe_identity(node, root), SCALEPLAN_FIELD_STATE,
                                        SCALEPLAN_STATE_PENDING);
    }
    return sim_check(sim, root);
}
