/* The cluster at time 0, from the problem's types and nodes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/state.h"

static sim_type *add_type(scaleplan_sim *sim, const char *name) {
    size_t index = txt_names_add(&sim->type_names, name);
    if (index == TXT_NONE) {
        sim_fail_memory(sim);
        return NULL;
    }
    sim->types[index].name = sim->type_names.at[index];
    return &sim->types[index];
}

static bool adopt_types(scaleplan_sim *sim, const scaleplan_record *root) {
    double *prices = sim_allocate(sim, sim->listed_type_count, sizeof *prices);
    bool ok = prices && scaleplan_problem_prices(sim->catalog, prices, &sim->estimated,
                                                 &sim->error) == SCALEPLAN_OK;
    for (size_t i = 0; ok && i < sim->listed_type_count; i++) {
        const scaleplan_record *record = scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, i);
        sim_type *type = add_type(sim, scaleplan_record_text(record, SCALEPLAN_FIELD_NAME));
        ok = type != NULL;
        if (ok)
            *type = (sim_type){record, type->name, prices[i], .spot = true};
    }
    free(prices);
    return ok;
}

static void use_device(sim_stock *stock, size_t device, int64_t amount) {
    if (amount >= SIM_UNIT)
        stock->whole++;
    else if (device < stock->device_count)
        stock->shares[device] = amount;
}

static void adopt_used(const scaleplan_sim *sim, sim_node *node) {
    const scaleplan_record *record = node->record;
    for (size_t i = 0; i < scaleplan_record_count(record, SCALEPLAN_FIELD_USED); i++) {
        const char *name = scaleplan_record_key_at(record, SCALEPLAN_FIELD_USED, i);
        int64_t used = sim_to_units(scaleplan_record_amount_at(record, SCALEPLAN_FIELD_USED, i));
        node->opaque |= used > 0;
        sim_stock *stock = sim_stock_of(node, txt_names_find(&sim->resources, name));
        if (!stock)
            continue;
        stock->used = used;
        size_t count = 0;
        const double *each =
            scaleplan_record_device_amounts_at(record, SCALEPLAN_FIELD_USED, i, &count);
        for (size_t device = 0; device < stock->device_count; device++, used -= SIM_UNIT)
            if (each ? device < count : used > 0)
                use_device(stock, device, each ? sim_to_units(each[device]) : used);
    }
}

static bool adopt_workloads(scaleplan_sim *sim, sim_node *node) {
    for (size_t i = 0; i < scaleplan_record_count(node->record, SCALEPLAN_FIELD_WORKLOADS); i++) {
        const scaleplan_record *workload =
            scaleplan_record_at(node->record, SCALEPLAN_FIELD_WORKLOADS, i);
        sim_job *job = sim_add_job(
            sim, workload, scaleplan_record_text(workload, SCALEPLAN_FIELD_ID), 0, INFINITY);
        if (!job)
            return false;
        job->resident = true;
        sim->resident_tasks += job->task_count;
        for (sim_task *task = job->tasks; task < job->tasks + job->task_count; task++) {
            sim_take_room(node, task, NULL);
            if (!sim_start(sim, task))
                return false;
        }
    }
    return true;
}

static bool adopt_load(scaleplan_sim *sim, sim_node *node) {
    if (!sim_stock_node(sim, node) || !adopt_workloads(sim, node))
        return false;
    adopt_used(sim, node);
    if (scaleplan_record_has(node->record, SCALEPLAN_FIELD_IDLE_S))
        node->idle_since_s = -scaleplan_record_number(node->record, SCALEPLAN_FIELD_IDLE_S);
    else if (node->phase != SIM_PENDING && !node->busy)
        node->opaque = true;
    return true;
}

static sim_node *adopt_node(scaleplan_sim *sim, const scaleplan_record *record) {
    const sim_type *type = add_type(sim, scaleplan_record_text(record, SCALEPLAN_FIELD_TYPE));
    sim_node *node =
        type ? sim_add_node(sim, type, scaleplan_record_text(record, SCALEPLAN_FIELD_ID)) : NULL;
    if (!node)
        return NULL;
    double state = scaleplan_record_number(record, SCALEPLAN_FIELD_STATE);
    node->record = record;
    node->phase = state == SCALEPLAN_STATE_PENDING  ? SIM_PENDING
                  : state == SCALEPLAN_STATE_FAILED ? SIM_FAILED
                                                    : SIM_RUNNING;
    /* Its work, if it names any, waits among the problem's demands, which are left out. */
    node->draining = node->evicted = state == SCALEPLAN_STATE_DRAINING;
    return node;
}

static const char *replica_of(const sim_node *node) {
    bool multi_host = scaleplan_record_number(node->type->record, SCALEPLAN_FIELD_HOSTS) > 1 &&
                      !scaleplan_record_flag(node->record, SCALEPLAN_FIELD_HEAD);
    return multi_host ? scaleplan_record_text(node->record, SCALEPLAN_FIELD_REPLICA) : "";
}

static int by_replica(const void *left, const void *right) {
    const sim_node *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->type != b->type)
        return a->type < b->type ? -1 : 1;
    int order = strcmp(replica_of(a), replica_of(b));
    return order ? order : strcmp(a->id, b->id);
}

static bool join_replicas(scaleplan_sim *sim) {
    size_t count = sim->nodes.count;
    void **sorted = sim_allocate(sim, count, sizeof *sorted);
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++)
        sorted[i] = sim->nodes.at[i];
    qsort(sorted, count, sizeof *sorted, by_replica);
    for (size_t i = 1; i < count; i++) {
        sim_node *previous = sorted[i - 1], *node = sorted[i];
        if (previous->type == node->type && *replica_of(node) &&
            strcmp(replica_of(previous), replica_of(node)) == 0) {
            previous->next_host = node;
            node->first_host = previous->first_host;
        }
    }
    free(sorted);
    return true;
}

bool sim_adopt(scaleplan_sim *sim) {
    const scaleplan_record *root = scaleplan_problem_root(sim->given);
    size_t node_count = scaleplan_record_count(root, SCALEPLAN_FIELD_NODES);
    sim->listed_type_count = scaleplan_record_count(root, SCALEPLAN_FIELD_NODE_TYPES);
    sim->types = sim_allocate(sim, sim->listed_type_count + node_count, sizeof *sim->types);
    bool ok = sim->types && adopt_types(sim, root);
    for (size_t i = 0; ok && i < node_count; i++)
        ok = adopt_node(sim, scaleplan_record_at(root, SCALEPLAN_FIELD_NODES, i)) != NULL;
    ok = ok && join_replicas(sim);
    for (size_t i = 0; ok && i < node_count; i++)
        ok = adopt_load(sim, sim->nodes.at[i]);
    return ok;
}

static bool is_starting(const sim_node *replica) {
    for (const sim_node *host = replica; host; host = host->next_host)
        if (host->phase == SIM_PENDING)
            return true;
    return false;
}

static void set_unless_given(scaleplan_record *record, scaleplan_field field, double number) {
    if (!scaleplan_record_has(record, field))
        scaleplan_record_set_number(record, field, number);
}

/* The tracker will see the nodes. A gap between rounds hides nothing here, and no boot hangs. */
static bool prepare_adaptive(scaleplan_sim *sim) {
    scaleplan_record *policy =
        scaleplan_record_at(scaleplan_problem_root(sim->catalog), SCALEPLAN_FIELD_POLICY, 0);
    set_unless_given(policy, SCALEPLAN_FIELD_STALE_AFTER_S, SIM_MAX_SECONDS);
    set_unless_given(policy, SCALEPLAN_FIELD_LAUNCH_TIMEOUT_S, SIM_MAX_SECONDS);
    if (sim->settings.restart_s > 0)
        set_unless_given(scaleplan_record_at(policy, SCALEPLAN_FIELD_ADAPTIVE, 0),
                         SCALEPLAN_FIELD_RESTART_S, sim->settings.restart_s);
    return sim_check(sim, policy);
}

bool sim_set_going(scaleplan_sim *sim) {
    sim->started = true;
    if (sim->adapts && !prepare_adaptive(sim))
        return false;
    for (size_t i = 0; i < sim->nodes.count; i++) {
        sim_node *node = sim->nodes.at[i];
        if (node->first_host == node &&
            !(is_starting(node) ? sim_schedule(sim, sim->settings.boot_s, SIM_BOOT, node)
                                : sim_expose_to_interruption(sim, node)))
            return false;
        if (!sim_freed(sim, node))
            return false;
    }
    return true;
}
