/* The life of a node, from its launch to its end. */
#include <stdlib.h>

#include "sim/state.h"

sim_node *sim_add_node(scaleplan_sim *sim, const sim_type *type, const char *id) {
    if (sim->nodes.count == SIM_MAX_NODES || sim->live_count == SIM_MAX_LIVE_NODES) {
        sim_fail(sim, SCALEPLAN_ERROR_LIMIT,
                 "a simulation holds at most %d nodes at once, and %d in all. Simulate less work.",
                 SIM_MAX_LIVE_NODES, SIM_MAX_NODES);
        return NULL;
    }
    sim_node *node = sim_allocate(sim, 1, sizeof *node);
    if (!node || txt_names_add(&sim->node_ids, id) == TXT_NONE ||
        !sim_push(sim, &sim->nodes, node)) {
        free(node);
        sim_fail_memory(sim);
        return NULL;
    }
    node->index = sim->nodes.count - 1;
    node->id = sim->node_ids.at[node->index];
    node->type = type;
    node->first_host = node;
    node->launch_s = node->idle_since_s = sim->now_s;
    node->before = sim->newest;
    *(sim->newest ? &sim->newest->after : &sim->oldest) = node;
    sim->newest = node;
    if (++sim->live_count > sim->counts.peak_nodes)
        sim->counts.peak_nodes = sim->live_count;
    return node;
}

sim_node *sim_node_named(const scaleplan_sim *sim, const char *id) {
    size_t index = txt_names_find(&sim->node_ids, id);
    return index == TXT_NONE ? NULL : sim->nodes.at[index];
}

bool sim_is_idle(const sim_node *node) {
    return !node->busy && !node->opaque;
}

double sim_node_end_s(const scaleplan_sim *sim, const sim_node *node) {
    return node->phase == SIM_GONE ? node->end_s : sim->now_s;
}

static void record_failure(scaleplan_sim *sim, const sim_type *type) {
    sim->types[type - sim->types].failed = true;
    sim->counts.launch_failures++;
    sim_request_round(sim, sim->now_s);
}

/* Hosts are numbered to one width, since a replica's resources are on its least id. */
static sim_node *add_host(scaleplan_sim *sim, const sim_type *type, size_t host, size_t hosts) {
    txt_buffer id = {0};
    txt_printf(&id, "%s-%llu", type->name, (unsigned long long)sim->replica_serial);
    if (hosts > 1)
        txt_printf(&id, "-%05zu", host);
    while (!id.failed && sim_node_named(sim, id.data))
        txt_put(&id, "+");
    sim_node *node = id.failed ? NULL : sim_add_node(sim, type, id.data);
    if (!node)
        sim_fail_memory(sim);
    txt_buffer_free(&id);
    return node;
}

bool sim_launch(scaleplan_sim *sim, sim_type *type) {
    if (sim_is_out_of_stock(sim, type)) {
        record_failure(sim, type);
        return true;
    }
    size_t hosts = (size_t)scaleplan_record_number(type->record, SCALEPLAN_FIELD_HOSTS);
    sim_node *previous = NULL;
    sim->replica_serial++;
    for (size_t host = 0; host < hosts; host++) {
        sim_node *node = add_host(sim, type, host, hosts);
        if (!node)
            return false;
        if (previous) {
            previous->next_host = node;
            node->first_host = previous->first_host;
        }
        previous = node;
        if (!sim_stock_node(sim, node) ||
            (!host && !sim_schedule(sim, sim->now_s + sim->settings.boot_s, SIM_BOOT, node)))
            return false;
        sim->counts.launches++;
        sim_announce(sim, SCALEPLAN_SIM_LAUNCHED, node, NULL);
    }
    return true;
}

/* A replica's hosts start, or fail to, together. */
bool sim_boot(scaleplan_sim *sim, sim_node *node) {
    if (node->phase == SIM_GONE)
        return true;
    bool fails = sim_boot_fails(sim);
    for (sim_node *host = node; host; host = host->next_host) {
        if (host->phase != SIM_PENDING)
            continue;
        host->phase = fails ? SIM_FAILED : SIM_RUNNING;
        host->idle_since_s = sim->now_s;
        sim_announce(sim, fails ? SCALEPLAN_SIM_FAILED : SCALEPLAN_SIM_READY, host, NULL);
        if (!sim_freed(sim, host))
            return false;
    }
    if (fails)
        record_failure(sim, node->type);
    return fails || sim_expose_to_interruption(sim, node);
}

static void remove_node(scaleplan_sim *sim, sim_node *node, scaleplan_sim_event event) {
    node->phase = SIM_GONE;
    node->end_s = sim->now_s;
    *(node->before ? &node->before->after : &sim->oldest) = node->after;
    *(node->after ? &node->after->before : &sim->newest) = node->before;
    sim->live_count--;
    sim->counts.terminations += event == SCALEPLAN_SIM_TERMINATED;
    sim->counts.interruptions += event == SCALEPLAN_SIM_INTERRUPTED;
    sim_announce(sim, event, node, NULL);
}

void sim_terminate(scaleplan_sim *sim, sim_node *node) {
    if (node->phase == SIM_GONE)
        return;
    for (const sim_node *host = node->first_host; host; host = host->next_host)
        if (host->phase != SIM_GONE && !sim_is_idle(host)) {
            sim->counts.stale_terminations++;
            sim_request_round(sim, sim->now_s);
            return;
        }
    for (sim_node *host = node->first_host; host; host = host->next_host)
        if (host->phase != SIM_GONE)
            remove_node(sim, host, SCALEPLAN_SIM_TERMINATED);
}

static bool remove_if_drained(scaleplan_sim *sim, sim_node *node) {
    bool drained = node->draining && node->phase != SIM_GONE;
    for (const sim_node *host = node->first_host; drained && host; host = host->next_host)
        drained = host->phase == SIM_GONE || sim_is_idle(host);
    if (drained)
        sim_terminate(sim, node);
    return drained;
}

bool sim_freed(scaleplan_sim *sim, sim_node *node) {
    /* Our own plans settle, so room on a node that stays busy matters only to work that waits. */
    if (sim->planner || sim->waiting.count || sim_is_idle(node))
        sim_request_round(sim, sim->now_s);
    else if (sim->consolidates)
        sim_request_round(sim, sim->now_s + (sim->adapts ? SIM_SHORTEST_QUIET_S : 0));
    if (remove_if_drained(sim, node) || node->freed || sim->settings.placer == SIM_BY_PLAN)
        return true;
    node->freed = true;
    return sim_push(sim, &sim->freed, node);
}

/* A gang that loses one task stops whole. Daemons end with their node. */
static bool displace(scaleplan_sim *sim, sim_task *task) {
    sim_job *job = task->job;
    size_t count = job->shape->is_gang ? job->task_count : 1;
    sim_task *first = job->shape->is_gang ? job->tasks : task;
    for (size_t i = 0; i < count; i++)
        if (first[i].node && !sim_stop(sim, &first[i]))
            return false;
    return task->shape->daemon || sim_enqueue(sim, task, true);
}

bool sim_interrupt(scaleplan_sim *sim, sim_node *node) {
    sim->restless_rounds = 0;
    for (sim_node *host = node; host; host = host->next_host)
        if (host->phase != SIM_GONE) {
            remove_node(sim, host, SCALEPLAN_SIM_INTERRUPTED);
            sim_request_round(sim, sim->now_s);
        }
    for (sim_node *host = node; host; host = host->next_host)
        while (host->tasks.last)
            if (!displace(sim, host->tasks.last))
                return false;
    return true;
}

bool sim_drain(scaleplan_sim *sim, sim_node *node, double evict_s) {
    if (node->phase != SIM_RUNNING || node->draining || node->opaque)
        return true;
    /* A stale plan may not know all that runs there now. */
    for (const sim_task *task = node->tasks.first; task; task = task->links[SIM_ON_NODE].after)
        if (!task->shape->movable && !task->shape->daemon)
            return true;
    node->draining = true;
    for (const sim_task *task = node->tasks.first; task; task = task->links[SIM_ON_NODE].after) {
        sim_shape *shape = task->shape;
        if (shape->daemon)
            continue;
        shape->leaving++;
        if (!sim_list_as_waiting(sim, shape))
            return false;
    }
    sim->counts.drains++;
    sim_announce(sim, SCALEPLAN_SIM_DRAINING, node, NULL);
    return remove_if_drained(sim, node) || sim_schedule(sim, evict_s, SIM_EVICT, node);
}

/* Its tasks join the queue, but run on until each has a place to go. Those with a spread stop at
 * once, since the node is a domain that holds them back until it is gone. */
bool sim_evict(scaleplan_sim *sim, sim_node *node) {
    node->evicted = true;
    for (sim_task *task = node->tasks.last; task; task = task->links[SIM_ON_NODE].before) {
        if (task->shape->daemon)
            continue;
        task->shape->leaving--;
        if (!sim_enqueue(sim, task, true))
            return false;
    }
    for (sim_task *task = node->tasks.last, *before; task; task = before) {
        before = task->links[SIM_ON_NODE].before;
        if (task->shape->daemon ||
            !scaleplan_record_count(task->shape->record, SCALEPLAN_FIELD_SPREAD))
            continue;
        sim->counts.moves++;
        if (!sim_stop(sim, task))
            return false;
    }
    return true;
}
