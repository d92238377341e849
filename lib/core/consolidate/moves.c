/* A trial's plan, with the demands that it added written as moves. */
#include "consolidate/consolidate.h"

#include <string.h>

/* The device that holds a copy's share of a resource, or -1. Cuts *run down to the copies from this
 * one on that are on the same device. */
static int64_t device_of(const scaleplan_record *placement, const char *id, const char *resource,
                         int64_t copy, int64_t *run) {
    sp_list devices = sp_record_list(placement, SCALEPLAN_FIELD_DEVICES);
    for (size_t i = 0; i < devices.count; i++) {
        const scaleplan_record *device = devices.at[i].record;
        if (strcmp(scaleplan_record_text(device, SCALEPLAN_FIELD_RESOURCE), resource) != 0)
            continue;
        copy -= (int64_t)(sp_record_amount(device, SCALEPLAN_FIELD_DEMANDS, id) / SP_UNIT);
        if (copy < 0) {
            *run = SP_MIN(*run, -copy);
            return sp_record_integer(device, SCALEPLAN_FIELD_INDEX);
        }
    }
    return -1;
}

static void write_moves(sp_trial *trial, const scaleplan_record *planned, const sp_entry *load,
                        scaleplan_record *placement) {
    int64_t copies = (int64_t)(load->amount / SP_UNIT);
    int64_t nodes = sp_record_integer(placement, SCALEPLAN_FIELD_COUNT);
    sp_mover *mover = &trial->movers.at[sp_names_find(&trial->demands, load->key)];
    for (int64_t copy = 0, run = 0; copy < copies; copy += run) {
        while (mover->left < nodes && mover->next != SP_NONE)
            mover = &trial->movers.at[mover->next];
        run = SP_MIN(copies - copy, SP_MAX(mover->left / nodes, 1));
        scaleplan_record *move = scaleplan_record_add(placement, SCALEPLAN_FIELD_MOVED);
        sp_list needs = sp_record_list(mover->workload, SCALEPLAN_FIELD_RESOURCES);
        for (size_t i = 0; i < needs.count; i++) {
            int64_t device = device_of(planned, load->key, needs.at[i].key, copy, &run);
            if (device >= 0)
                scaleplan_record_set_amount(move, SCALEPLAN_FIELD_DEVICES, needs.at[i].key,
                                            (double)device);
        }
        scaleplan_record_set_text(move, SCALEPLAN_FIELD_FROM, mover->from->id);
        scaleplan_record_set_text(move, SCALEPLAN_FIELD_ID,
                                  scaleplan_record_text(mover->workload, SCALEPLAN_FIELD_ID));
        scaleplan_record_set_number(move, SCALEPLAN_FIELD_COUNT, (double)run);
        scaleplan_record_set_number(move, SCALEPLAN_FIELD_INDEX, (double)mover->index);
        mover->left -= run * nodes;
    }
}

/* Replaces a copy's `demands` by those that are no moves. */
static void keep_own_demands(const sp_trial *trial, const scaleplan_record *planned,
                             scaleplan_record *copy) {
    sp_list loads = sp_record_list(planned, SCALEPLAN_FIELD_DEMANDS);
    scaleplan_record_set_empty(copy, SCALEPLAN_FIELD_DEMANDS);
    for (size_t i = 0; i < loads.count; i++)
        if (sp_names_find(&trial->demands, loads.at[i].key) == SP_NONE)
            scaleplan_record_set_amount(copy, SCALEPLAN_FIELD_DEMANDS, loads.at[i].key,
                                        sp_amount_to_number(loads.at[i].amount));
}

static bool has_own_demands(const sp_trial *trial, const scaleplan_record *planned) {
    sp_list loads = sp_record_list(planned, SCALEPLAN_FIELD_DEMANDS);
    for (size_t i = 0; i < loads.count; i++)
        if (sp_names_find(&trial->demands, loads.at[i].key) == SP_NONE)
            return true;
    return false;
}

static void write_placement(sp_trial *trial, const scaleplan_record *planned, bool singly,
                            scaleplan_record *plan) {
    scaleplan_record *placement = scaleplan_record_add(plan, SCALEPLAN_FIELD_PLACEMENTS);
    scaleplan_record_merge(placement, planned);
    if (singly)
        scaleplan_record_set_number(placement, SCALEPLAN_FIELD_COUNT, 1);
    keep_own_demands(trial, planned, placement);
    scaleplan_record_clear(placement, SCALEPLAN_FIELD_DEVICES);
    sp_list devices = sp_record_list(planned, SCALEPLAN_FIELD_DEVICES);
    for (size_t i = 0; i < devices.count; i++)
        if (has_own_demands(trial, devices.at[i].record)) {
            scaleplan_record *device = scaleplan_record_add(placement, SCALEPLAN_FIELD_DEVICES);
            scaleplan_record_merge(device, devices.at[i].record);
            keep_own_demands(trial, devices.at[i].record, device);
        }
    sp_list loads = sp_record_list(planned, SCALEPLAN_FIELD_DEMANDS);
    for (size_t i = 0; placement && i < loads.count; i++)
        if (sp_names_find(&trial->demands, loads.at[i].key) != SP_NONE)
            write_moves(trial, planned, &loads.at[i], placement);
}

/* Like nodes are no longer alike if the copies of one demand come from several nodes. */
static bool has_mixed_origins(const sp_trial *trial, const scaleplan_record *planned) {
    sp_list loads = sp_record_list(planned, SCALEPLAN_FIELD_DEMANDS);
    for (size_t i = 0; i < loads.count; i++) {
        size_t first = sp_names_find(&trial->demands, loads.at[i].key);
        if (first != SP_NONE && trial->movers.at[first].next != SP_NONE)
            return true;
    }
    return false;
}

void sp_write_moves(const sp_consolidation *state, sp_trial *trial, scaleplan_record *plan) {
    scaleplan_record *planned = scaleplan_plan_root(trial->plan);
    sp_list placements = sp_record_list(planned, SCALEPLAN_FIELD_PLACEMENTS);
    scaleplan_record_merge(plan, planned);
    scaleplan_record_clear(plan, SCALEPLAN_FIELD_PLACEMENTS);
    for (size_t i = 0; i < placements.count; i++) {
        const scaleplan_record *placement = placements.at[i].record;
        int64_t nodes = sp_record_integer(placement, SCALEPLAN_FIELD_COUNT);
        bool singly = nodes > 1 && !scaleplan_record_has(placement, SCALEPLAN_FIELD_REPLICA) &&
                      has_mixed_origins(trial, placement);
        for (int64_t node = 0; node < (singly ? nodes : 1); node++)
            write_placement(trial, placement, singly, plan);
    }
    sp_copy_records(plan, state->base, SCALEPLAN_FIELD_TERMINATE);
    for (size_t i = 0; i < trial->drained.count; i++)
        scaleplan_record_set_text(scaleplan_record_add(plan, SCALEPLAN_FIELD_DRAIN),
                                  SCALEPLAN_FIELD_NODE,
                                  state->cluster->nodes[trial->drained.at[i]].id);
    /* The waiting work alone needs no launch. */
    scaleplan_record_set_number(scaleplan_record_add(plan, SCALEPLAN_FIELD_COST),
                                SCALEPLAN_FIELD_LOWER_BOUND, 0);
}
