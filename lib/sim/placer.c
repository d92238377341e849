/* Schedulers that know nothing of the plan. They serve the queue by priority and then by age, and
 * pass over what does not fit. */
#include <math.h>
#include <stdlib.h>

#include "sim/state.h"

static double fullness(const sim_node *node) {
    double most = 0;
    for (const sim_stock *stock = node->stocks; stock < node->stocks + node->stock_count; stock++)
        most = fmax(most, (double)stock->used / (double)stock->total);
    return most;
}

static bool has_devices(const sim_node *node) {
    for (size_t i = 0; i < node->stock_count; i++)
        if (node->stocks[i].device_count)
            return true;
    return false;
}

/* Ray, and tainted GPU pools in Kubernetes, keep other work off accelerators while they can. */
static bool is_better(const scaleplan_sim *sim, const sim_shape *shape, const sim_node *node,
                      const sim_node *best) {
    if (!best)
        return true;
    if (!shape->wants_device && has_devices(node) != has_devices(best))
        return !has_devices(node);
    if (sim->settings.placer == SIM_SPREAD && fullness(node) != fullness(best))
        return fullness(node) < fullness(best);
    return node->index < best->index;
}

static bool holds_part_of(const sim_node *node, const sim_job *gang) {
    /* A gang takes its room in one go, so its tasks are the last on a node. */
    return node->tasks.last && node->tasks.last->job == gang;
}

/* What fitted nowhere before can only fit where room has been freed since. */
static sim_node *choose(const scaleplan_sim *sim, const sim_shape *shape, const sim_job *apart) {
    sim_node *best = NULL, *next = sim->oldest;
    for (size_t i = 0; shape->blocked ? i < sim->freed.count : next != NULL; i++) {
        sim_node *node = shape->blocked ? sim->freed.at[i] : next;
        next = node->after;
        if (sim_fits(node, shape) && !holds_part_of(node, apart) &&
            is_better(sim, shape, node, best))
            best = node;
    }
    return best;
}

static bool pack_on(scaleplan_sim *sim, sim_job *gang, sim_node *node) {
    for (sim_task *task = gang->tasks; task < gang->tasks + gang->task_count; task++) {
        if (!sim_bar_nodes(sim, task->shape))
            return false;
        if (!sim_fits(node, task->shape))
            break;
        sim_take_room(node, task, NULL);
    }
    return sim_start_gang_if_whole(sim, gang);
}

/* A gang that must stay within a domain is left to the plan. */
static bool place_gang(scaleplan_sim *sim, sim_job *gang) {
    const scaleplan_record *record = gang->shape->record;
    double strategy = scaleplan_record_number(record, SCALEPLAN_FIELD_STRATEGY);
    if (scaleplan_record_has(record, SCALEPLAN_FIELD_WITHIN))
        return true;
    if (strategy == SCALEPLAN_STRATEGY_STRICT_PACK) {
        for (sim_node *node = sim->oldest; node && gang->shape->queue.count; node = node->after)
            if (!pack_on(sim, gang, node))
                return false;
        return true;
    }
    const sim_job *apart = strategy == SCALEPLAN_STRATEGY_STRICT_SPREAD ? gang : NULL;
    for (sim_task *task = gang->tasks; task < gang->tasks + gang->task_count; task++) {
        if (!sim_bar_nodes(sim, task->shape))
            return false;
        sim_node *node = choose(sim, task->shape, apart);
        if (!node)
            break;
        sim_take_room(node, task, NULL);
    }
    return sim_start_gang_if_whole(sim, gang);
}

static bool place_next(scaleplan_sim *sim, sim_shape *shape, bool *placed) {
    if (shape->is_gang) {
        bool ok = place_gang(sim, shape->queue.first->job);
        *placed = !shape->queue.count;
        return ok;
    }
    if (!sim_bar_nodes(sim, shape))
        return false;
    sim_node *node = choose(sim, shape, NULL);
    *placed = node != NULL;
    return !node || sim_start_next(sim, shape, node, NULL);
}

static bool goes_before(const sim_shape *a, const sim_shape *b) {
    if (a->priority != b->priority)
        return a->priority > b->priority;
    const sim_job *x = a->queue.first->job, *y = b->queue.first->job;
    return x->submit_s != y->submit_s ? x->submit_s < y->submit_s : x->index < y->index;
}

static void sift(sim_shape **heap, size_t count, size_t hole) {
    sim_shape *shape = heap[hole];
    for (size_t child = 2 * hole + 1; child < count; hole = child, child = 2 * child + 1) {
        child += child + 1 < count && goes_before(heap[child + 1], heap[child]);
        if (!goes_before(heap[child], shape))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = shape;
}

static bool serve(scaleplan_sim *sim, sim_shape **heap, size_t count) {
    for (size_t i = count / 2; i-- > 0;)
        sift(heap, count, i);
    while (count) {
        sim_shape *shape = heap[0];
        bool placed = false;
        if (!place_next(sim, shape, &placed))
            return false;
        if (!placed || !shape->queue.count) {
            shape->blocked = !placed && !sim->has_rules;
            heap[0] = heap[--count];
        }
        sift(heap, count, 0);
    }
    return true;
}

static bool place_waiting(scaleplan_sim *sim) {
    sim_shape **heap = sim_allocate(sim, sim->waiting.count, sizeof *heap);
    if (!heap)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < sim->waiting.count; i++) {
        sim_shape *shape = sim->waiting.at[i];
        shape->blocked &= shape->queue.count != 0;
        if (shape->queue.count && (!shape->blocked || sim->freed.count))
            heap[count++] = shape;
    }
    bool ok = serve(sim, heap, count);
    free(heap);
    while (sim->freed.count)
        ((sim_node *)sim->freed.at[--sim->freed.count])->freed = false;
    sim_forget_served(sim);
    return ok;
}

/* Under spread and affinity, a start can let in work that was passed over. */
bool sim_place(scaleplan_sim *sim) {
    for (bool again = sim->settings.placer != SIM_BY_PLAN; again;) {
        size_t starts = sim->counts.starts;
        if (!place_waiting(sim))
            return false;
        again = sim->has_rules && sim->counts.starts > starts;
    }
    return true;
}
