/* Placing work as a plan says, as far as the cluster still allows it. Whichever placer is set,
 * a gang that still waits is placed this way too, so one that a placer cannot pack is not stuck. */
#include <stdlib.h>

#include "sim/state.h"

/* Which of the placement's devices holds this copy of the shape's share of a resource. */
static uint16_t planned_device(const scaleplan_sim *sim, const scaleplan_record *placement,
                               const sim_shape *shape, size_t resource, size_t copy) {
    double before = 0;
    for (size_t i = 0; i < scaleplan_record_count(placement, SCALEPLAN_FIELD_DEVICES); i++) {
        const scaleplan_record *device = scaleplan_record_at(placement, SCALEPLAN_FIELD_DEVICES, i);
        const char *name = scaleplan_record_text(device, SCALEPLAN_FIELD_RESOURCE);
        if (txt_names_find(&sim->resources, name) != resource)
            continue;
        before += scaleplan_record_amount_at(
            device, SCALEPLAN_FIELD_DEMANDS,
            scaleplan_record_find(device, SCALEPLAN_FIELD_DEMANDS, shape->id));
        double index = scaleplan_record_number(device, SCALEPLAN_FIELD_INDEX);
        if ((double)copy < before && index < SIM_MAX_DEVICES)
            return (uint16_t)index;
    }
    return SIM_MAX_DEVICES;
}

static bool is_waiting(const sim_shape *shape) {
    if (!shape->gang)
        return shape->queue.count && !shape->is_gang;
    return shape->gang->queue.count && shape->gang->listed &&
           (double)shape->tally < scaleplan_record_number(shape->record, SCALEPLAN_FIELD_COUNT);
}

/* `placed` counts the entry's copies that have taken their room. */
static bool follow_load(scaleplan_sim *sim, const scaleplan_record *placement, sim_node *node,
                        size_t entry, size_t *placed, bool *progress) {
    sim_shape *shape =
        sim_shape_named(sim, scaleplan_record_key_at(placement, SCALEPLAN_FIELD_DEMANDS, entry));
    if (!shape || (!shape->gang && sim->settings.placer != SIM_BY_PLAN))
        return true;
    double count = scaleplan_record_amount_at(placement, SCALEPLAN_FIELD_DEMANDS, entry);
    while ((double)*placed < count && is_waiting(shape)) {
        if (!sim_bar_nodes(sim, shape))
            return false;
        if (!sim_fits(node, shape))
            break;
        size_t copy = (*placed)++;
        *progress = true;
        uint16_t devices[SIM_MAX_SHARES] = {0};
        for (const sim_need *need = shape->needs; need < shape->needs + shape->need_count; need++)
            if (need->share >= 0)
                devices[need->share] = planned_device(sim, placement, shape, need->resource, copy);
        if (shape->gang)
            sim_take_room(node, &shape->tasks[shape->tally++], devices);
        else if (!sim_start_next(sim, shape, node, devices))
            return false;
    }
    return true;
}

static bool start_whole_gangs(scaleplan_sim *sim) {
    for (size_t i = 0; i < sim->waiting.count; i++) {
        const sim_shape *shape = sim->waiting.at[i];
        if (!shape->is_gang || !shape->queue.count)
            continue;
        for (size_t bundle = 1; bundle <= shape->bundle_count; bundle++)
            ((sim_shape *)sim->shapes.at[shape->index + bundle])->tally = 0;
        if (!sim_start_gang_if_whole(sim, shape->queue.first->job))
            return false;
    }
    return true;
}

static bool follow_loads(scaleplan_sim *sim, const scaleplan_record *plan, size_t *placed,
                         bool *progress) {
    for (size_t i = 0; i < scaleplan_record_count(plan, SCALEPLAN_FIELD_PLACEMENTS); i++) {
        const scaleplan_record *placement =
            scaleplan_record_at(plan, SCALEPLAN_FIELD_PLACEMENTS, i);
        sim_node *node =
            sim_node_named(sim, scaleplan_record_text(placement, SCALEPLAN_FIELD_NODE));
        size_t count = node ? scaleplan_record_count(placement, SCALEPLAN_FIELD_DEMANDS) : 0;
        for (size_t entry = 0; entry < count; entry++)
            if (!follow_load(sim, placement, node, entry, placed++, progress))
                return false;
    }
    return true;
}

bool sim_follow(scaleplan_sim *sim, const scaleplan_record *plan) {
    size_t entries = 0;
    for (size_t i = 0; i < scaleplan_record_count(plan, SCALEPLAN_FIELD_PLACEMENTS); i++)
        entries += scaleplan_record_count(scaleplan_record_at(plan, SCALEPLAN_FIELD_PLACEMENTS, i),
                                          SCALEPLAN_FIELD_DEMANDS);
    size_t *placed = sim_allocate(sim, entries, sizeof *placed);
    bool ok = placed != NULL;
    /* Spread and affinity let copies start only in some orders, which a plan does not give. */
    for (bool again = ok; again;) {
        bool progress = false;
        ok = follow_loads(sim, plan, placed, &progress);
        again = ok && progress && sim->has_rules;
    }
    free(placed);
    if (!ok || !start_whole_gangs(sim))
        return false;
    sim_forget_served(sim);
    return true;
}
