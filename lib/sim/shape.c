/* Finding the shape of a piece of work, so that a round costs its variety rather than its size. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/what_if/id_label.h"
#include "sim/key.h"
#include "sim/state.h"

/* Has the planner refuse now, with the work's own place, what it would refuse in mid-run. */
static bool validate(scaleplan_sim *sim, const scaleplan_record *work, scaleplan_field list) {
    scaleplan_problem *trial = scaleplan_problem_new(NULL);
    scaleplan_record *root = scaleplan_problem_root(trial);
    scaleplan_record *rules = scaleplan_record_add(root, SCALEPLAN_FIELD_POLICY);
    if (sim->policy)
        scaleplan_record_merge(rules, sim->policy);
    scaleplan_record_clear(rules, SCALEPLAN_FIELD_MAX_PRICE);
    scaleplan_record_set_empty(root, SCALEPLAN_FIELD_NODE_TYPES);
    scaleplan_record_merge(scaleplan_record_add(root, list), work);
    scaleplan_error *error = NULL;
    scaleplan_status status = scaleplan_problem_validate(trial, &error);
    if (status != SCALEPLAN_OK) {
        const char *message = scaleplan_error_message(error), *own = strstr(message, "[0].");
        sim_fail(sim, status, "%s", own ? own + strlen("[0].") : message);
    }
    scaleplan_error_free(error);
    scaleplan_problem_free(trial);
    return status == SCALEPLAN_OK;
}

static bool read_needs(scaleplan_sim *sim, sim_shape *shape) {
    const scaleplan_record *record = shape->record;
    size_t count = scaleplan_record_count(record, SCALEPLAN_FIELD_RESOURCES);
    shape->needs = sim_allocate(sim, count, sizeof *shape->needs);
    if (!shape->needs)
        return false;
    int shares = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = scaleplan_record_key_at(record, SCALEPLAN_FIELD_RESOURCES, i);
        int64_t amount =
            sim_to_units(scaleplan_record_amount_at(record, SCALEPLAN_FIELD_RESOURCES, i));
        if (!amount)
            continue;
        size_t resource = txt_names_add(&sim->resources, name);
        if (resource == TXT_NONE)
            return sim_fail_memory(sim);
        bool device = scaleplan_problem_is_device(sim->given, name);
        shape->wants_device |= device;
        shape->needs[shape->need_count++] =
            (sim_need){resource, amount, device && amount < SIM_UNIT ? shares++ : -1};
    }
    return shares <= SIM_MAX_SHARES ||
           sim_fail(sim, SCALEPLAN_ERROR_LIMIT,
                    "resources: the simulator takes shares of at most %d kinds of device.",
                    SIM_MAX_SHARES);
}

/* `record` is in the store. */
static sim_shape *add_shape(scaleplan_sim *sim, scaleplan_record *record) {
    sim_shape *shape = sim_check(sim, scaleplan_problem_root(sim->store))
                           ? sim_allocate(sim, 1, sizeof *shape)
                           : NULL;
    if (!shape || !sim_push(sim, &sim->shapes, shape)) {
        free(shape);
        return NULL;
    }
    shape->index = sim->shapes.count - 1;
    snprintf(shape->id, sizeof shape->id, SIM_SHAPE_PREFIX "%zu", shape->index);
    if (io_has_rule_by_id(record))
        io_label_with_id(record);
    scaleplan_record_set_text(record, SCALEPLAN_FIELD_ID, shape->id);
    shape->record = record;
    shape->priority = scaleplan_record_number(record, SCALEPLAN_FIELD_PRIORITY);
    shape->max_per_node = scaleplan_record_number(record, SCALEPLAN_FIELD_MAX_PER_NODE);
    return sim_check(sim, record) && read_needs(sim, shape) && sim_read_rules(sim, shape) ? shape
                                                                                          : NULL;
}

static sim_shape *add_checked(scaleplan_sim *sim, const scaleplan_record *work,
                              scaleplan_field list) {
    if (!validate(sim, work, list))
        return NULL;
    scaleplan_record *record = scaleplan_record_add(scaleplan_problem_root(sim->store), list);
    scaleplan_record_merge(record, work);
    return add_shape(sim, record);
}

static sim_shape *add_gang(scaleplan_sim *sim, const scaleplan_record *work) {
    sim_shape *gang = add_checked(sim, work, SCALEPLAN_FIELD_GANGS);
    if (!gang)
        return NULL;
    gang->is_gang = true;
    gang->bundle_count = scaleplan_record_count(work, SCALEPLAN_FIELD_BUNDLES);
    for (size_t i = 0; i < gang->bundle_count; i++) {
        sim_shape *bundle =
            add_shape(sim, scaleplan_record_at(gang->record, SCALEPLAN_FIELD_BUNDLES, i));
        if (!bundle)
            return NULL;
        bundle->gang = gang;
    }
    return gang;
}

static sim_shape *add_demand(scaleplan_sim *sim, const scaleplan_record *work, const char *key) {
    sim_shape *shape = add_checked(sim, work, SCALEPLAN_FIELD_DEMANDS);
    if (!shape || !sim_push(sim, &sim->keyed_shapes, shape))
        return NULL;
    shape->daemon = scaleplan_record_flag(work, SCALEPLAN_FIELD_DAEMON);
    shape->terminating = scaleplan_record_flag(work, SCALEPLAN_FIELD_TERMINATING);
    shape->movable = scaleplan_record_kind(work) == SCALEPLAN_KIND_DEMAND ||
                     scaleplan_record_flag(work, SCALEPLAN_FIELD_MOVABLE);
    if (txt_names_add(&sim->shape_keys, key) != TXT_NONE)
        return shape;
    sim_fail_memory(sim);
    return NULL;
}

sim_shape *sim_shape_of(scaleplan_sim *sim, const scaleplan_record *work) {
    if (scaleplan_record_kind(work) == SCALEPLAN_KIND_GANG)
        return add_gang(sim, work);
    txt_buffer key = {0};
    sim_put_shape_key(&key, work);
    sim_shape *shape = NULL;
    size_t number = txt_names_find(&sim->shape_keys, txt_string(&key));
    if (key.failed)
        sim_fail_memory(sim);
    else if (number != TXT_NONE)
        shape = sim->keyed_shapes.at[number];
    else
        shape = add_demand(sim, work, txt_string(&key));
    txt_buffer_free(&key);
    return shape;
}

sim_shape *sim_shape_named(const scaleplan_sim *sim, const char *id) {
    size_t prefix = strlen(SIM_SHAPE_PREFIX);
    if (!id || strncmp(id, SIM_SHAPE_PREFIX, prefix) != 0)
        return NULL;
    unsigned long long index = strtoull(id + prefix, NULL, 10);
    sim_shape *shape = index < sim->shapes.count ? sim->shapes.at[index] : NULL;
    return shape && strcmp(shape->id, id) == 0 ? shape : NULL;
}
