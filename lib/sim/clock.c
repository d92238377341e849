/* The queue of events, and the loop that runs them. */
#include <math.h>

#include "sim/state.h"

static bool precedes(const sim_event *a, const sim_event *b) {
    if (a->time_s != b->time_s)
        return a->time_s < b->time_s;
    return a->what != b->what ? a->what < b->what : a->serial < b->serial;
}

bool sim_schedule(scaleplan_sim *sim, double time_s, sim_happening what, void *subject) {
    sim_heap *heap = &sim->events;
    sim_event *at = txt_grow(heap->at, &heap->capacity, heap->count, sizeof *at);
    if (!at)
        return sim_fail_memory(sim);
    heap->at = at;
    sim_event event = {time_s, what, heap->serial++, subject};
    size_t hole = heap->count++;
    for (; hole && precedes(&event, &at[(hole - 1) / 2]); hole = (hole - 1) / 2)
        at[hole] = at[(hole - 1) / 2];
    at[hole] = event;
    sim->work_ahead += what == SIM_ARRIVE || what == SIM_END;
    sim->nodes_ahead += what == SIM_BOOT || what == SIM_EVICT;
    return true;
}

static sim_event pop(sim_heap *heap) {
    sim_event *at = heap->at, first = at[0], last = at[--heap->count];
    size_t hole = 0;
    for (size_t child = 1; child < heap->count; hole = child, child = 2 * child + 1) {
        child += child + 1 < heap->count && precedes(&at[child + 1], &at[child]);
        if (!precedes(&at[child], &last))
            break;
        at[hole] = at[child];
    }
    at[hole] = last;
    return first;
}

void sim_request_round(scaleplan_sim *sim, double time_s) {
    double interval_s = sim->settings.interval_s;
    double tick = ceil(fmax(time_s, sim->last_round_s) / interval_s);
    /* The quotient may have been rounded either way. */
    for (int nudge = -1; nudge <= 2; nudge++) {
        double tick_s = (tick + nudge) * interval_s;
        if (tick_s >= time_s && tick_s > sim->last_round_s)
            sim->next_round_s = fmin(sim->next_round_s, tick_s);
    }
}

void sim_announce(scaleplan_sim *sim, scaleplan_sim_event event, const sim_node *node,
                  const sim_task *task) {
    sim->active_s = sim->now_s;
    if (sim->observer)
        sim->observer(sim->observer_context, event, sim->now_s, node->id,
                      task ? task->job->id : NULL);
}

static bool happen(scaleplan_sim *sim, sim_event event) {
    sim->nodes_ahead -= event.what == SIM_BOOT || event.what == SIM_EVICT;
    switch (event.what) {
    case SIM_END: {
        /* A task that was stopped leaves its event behind. */
        sim_task *task = event.subject;
        return !task->node || task->work_s + task->left_s != event.time_s || sim_finish(sim, task);
    }
    case SIM_BOOT:
        return sim_boot(sim, event.subject);
    case SIM_EVICT:
        return sim_evict(sim, event.subject);
    case SIM_INTERRUPT:
        /* Without work ahead they pass by, or nodes kept for a min would never let a run end. */
        if (event.time_s < sim->now_s || !sim->work_ahead)
            return sim_expose_to_interruption(sim, event.subject);
        return sim_interrupt(sim, event.subject);
    case SIM_ARRIVE:
        break;
    }
    sim->work_ahead--;
    return sim_arrive(sim, event.subject);
}

static bool run_instant(scaleplan_sim *sim) {
    while (sim->events.count && sim->events.at[0].time_s <= sim->now_s)
        if (!happen(sim, pop(&sim->events)))
            return false;
    if (!sim_place(sim))
        return false;
    if (sim->first_snapshot && sim->first_snapshot->due_s <= sim->now_s)
        return sim_deliver(sim);
    return sim->next_round_s > sim->now_s || sim_round(sim);
}

double scaleplan_sim_now_s(const scaleplan_sim *sim) {
    return sim ? sim->now_s : 0;
}

double scaleplan_sim_next_s(const scaleplan_sim *sim) {
    if (!sim || sim->broken)
        return INFINITY;
    if (sim->freed.count)
        return sim->now_s;
    double next_s = sim->next_round_s;
    if (sim->first_snapshot)
        next_s = fmin(next_s, sim->first_snapshot->due_s);
    if (sim->work_ahead || sim->nodes_ahead)
        next_s = fmin(next_s, sim->events.at[0].time_s);
    return fmax(next_s, sim->now_s);
}

static bool advance(scaleplan_sim *sim, double until_s) {
    if (!sim->started && !sim_set_going(sim))
        return false;
    for (;;) {
        double next_s = scaleplan_sim_next_s(sim);
        if (next_s > until_s || isinf(next_s))
            break;
        sim->now_s = next_s;
        if (!run_instant(sim))
            return false;
    }
    /* Rounds that found nothing to do are no part of the run, and add nothing to its bill. */
    if (isfinite(until_s) && until_s > sim->now_s)
        sim->active_s = until_s;
    sim->now_s = isinf(until_s) ? sim->active_s : until_s;
    return true;
}

scaleplan_status scaleplan_sim_advance(scaleplan_sim *sim, double until_s,
                                       scaleplan_error **error) {
    if (!sim_usable(sim))
        return sim_conclude(sim, error);
    if (!(until_s >= sim->now_s))
        sim_fail(sim, SCALEPLAN_ERROR_INVALID, "until_s: it is in the past. Time only goes on.");
    else
        sim->broken = !advance(sim, until_s);
    return sim_conclude(sim, error);
}
