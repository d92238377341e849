/* Placing work as a plan says, as far as the cluster still allows it. Whichever placer is set,
 * a gang that still waits is placed this way too, so one that a placer cannot pack is not stuck. */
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

static bool follow_load(scaleplan_sim *sim, const scaleplan_record *placement, sim_node *node,
                        size_t entry) {
    sim_shape *shape =
        sim_shape_named(sim, scaleplan_record_key_at(placement, SCALEPLAN_FIELD_DEMANDS, entry));
    if (!shape || (!shape->gang && sim->settings.placer != SIM_BY_PLAN))
        return true;
    double count = scaleplan_record_amount_at(placement, SCALEPLAN_FIELD_DEMANDS, entry);
    for (size_t copy = 0; (double)copy < count && is_waiting(shape) && sim_fits(node, shape);
         copy++) {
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

bool sim_follow(scaleplan_sim *sim, const scaleplan_record *plan) {
    for (size_t i = 0; i < scaleplan_record_count(plan, SCALEPLAN_FIELD_PLACEMENTS); i++) {
        const scaleplan_record *placement =
            scaleplan_record_at(plan, SCALEPLAN_FIELD_PLACEMENTS, i);
        sim_node *node =
            sim_node_named(sim, scaleplan_record_text(placement, SCALEPLAN_FIELD_NODE));
        size_t count = node ? scaleplan_record_count(placement, SCALEPLAN_FIELD_DEMANDS) : 0;
        for (size_t entry = 0; entry < count; entry++)
            if (!follow_load(sim, placement, node, entry))
                return false;
    }
    if (!start_whole_gangs(sim))
        return false;
    sim_forget_served(sim);
    return true;
}
