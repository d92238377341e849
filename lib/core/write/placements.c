/* Placements, with the workloads of drained nodes written as moves. */
#include "base/phrase.h"
#include "write/write.h"

/* The device that holds a copy's share of a resource, or SP_NONE. Cuts *run down to the copies from
 * this one on that are on the same device. */
static size_t device_of(const sp_placement *placement, size_t member, const char *resource,
                        int64_t copy, int64_t *run) {
    for (size_t s = 0; s < placement->shares.count; s++) {
        const sp_device_copies *share = &placement->shares.at[s];
        if (share->resource != resource || share->copies.member != member ||
            (copy -= share->copies.count) >= 0)
            continue;
        *run = SP_MIN(*run, -copy);
        return share->device;
    }
    return SP_NONE;
}

/* One move for each run of copies that share the same devices. */
static void write_moves(const sp_rules *rules, const sp_placement *placement, sp_copies copies,
                        scaleplan_record *record) {
    const sp_member *member = &rules->demands.members[copies.member];
    for (int64_t copy = 0, run = 0; copy < copies.count; copy += run) {
        scaleplan_record *move = scaleplan_record_add(record, SCALEPLAN_FIELD_MOVED);
        run = copies.count - copy;
        for (size_t i = 0; i < member->need_count; i++) {
            const char *resource = rules->classes->resources.at[member->needs[i].resource].name;
            size_t device = device_of(placement, copies.member, resource, copy, &run);
            if (device != SP_NONE)
                scaleplan_record_set_amount(move, SCALEPLAN_FIELD_DEVICES, resource,
                                            (double)device);
        }
        scaleplan_record_set_text(move, SCALEPLAN_FIELD_FROM,
                                  rules->cluster->nodes[member->from].id);
        scaleplan_record_set_text(move, SCALEPLAN_FIELD_ID, sp_member_name(member));
        scaleplan_record_set_number(move, SCALEPLAN_FIELD_COUNT, (double)run);
        scaleplan_record_set_number(move, SCALEPLAN_FIELD_INDEX, member->record->index);
    }
}

/* The record of the share's device, looked for from the `first` of its resource on. */
static scaleplan_record *device_in(scaleplan_record *placement, size_t first,
                                   const sp_device_copies *share) {
    sp_list devices = sp_record_list(placement, SCALEPLAN_FIELD_DEVICES);
    for (size_t d = devices.count; d-- > first;)
        if (sp_record_integer(devices.at[d].record, SCALEPLAN_FIELD_INDEX) ==
            (int64_t)share->device)
            return devices.at[d].record;
    scaleplan_record *device = scaleplan_record_add(placement, SCALEPLAN_FIELD_DEVICES);
    scaleplan_record_set_text(device, SCALEPLAN_FIELD_RESOURCE, share->resource);
    scaleplan_record_set_number(device, SCALEPLAN_FIELD_INDEX, (double)share->device);
    return device;
}

static void write_devices(const sp_work *work, const sp_placement *placement,
                          scaleplan_record *record) {
    for (size_t s = 0, first = 0; s < placement->shares.count; s++) {
        const sp_device_copies *share = &placement->shares.at[s];
        const sp_member *member = &work->members[share->copies.member];
        if (s && share->resource != share[-1].resource)
            first = sp_record_list(record, SCALEPLAN_FIELD_DEVICES).count;
        if (member->from != SP_NONE)
            continue;
        scaleplan_record *device = device_in(record, first, share);
        double before =
            sp_amount_to_number(sp_record_amount(device, SCALEPLAN_FIELD_DEMANDS, member->id));
        scaleplan_record_set_amount(device, SCALEPLAN_FIELD_DEMANDS, member->id,
                                    before + (double)share->copies.count);
    }
}

static void write_new_nodes(const sp_type *type, const sp_placement *placement,
                            scaleplan_record *record) {
    scaleplan_record_set_text(record, SCALEPLAN_FIELD_TYPE, type->name);
    scaleplan_record_set_number(record, SCALEPLAN_FIELD_COUNT, (double)placement->count);
    if (placement->ordered)
        scaleplan_record_set_flag(record, SCALEPLAN_FIELD_ORDERED, true);
    if (type->hosts > 1)
        scaleplan_record_set_text(record, SCALEPLAN_FIELD_REPLICA,
                                  sp_number((double)placement->group).text);
    if (type->hosts > 1 && placement->replicas > 1)
        scaleplan_record_set_number(record, SCALEPLAN_FIELD_REPLICAS, (double)placement->replicas);
    if (placement->first_host)
        scaleplan_record_set_flag(record, SCALEPLAN_FIELD_FIRST_HOST, true);
}

void sp_write_placements(const sp_rules *rules, const sp_work *work, sp_placements placements,
                         scaleplan_record *plan) {
    for (size_t p = 0; p < placements.count; p++) {
        const sp_placement *placement = &placements.at[p];
        scaleplan_record *record = scaleplan_record_add(
            plan, work->floors ? SCALEPLAN_FIELD_FLOOR_PLACEMENTS : SCALEPLAN_FIELD_PLACEMENTS);
        if (placement->node == SP_NONE)
            write_new_nodes(&rules->cluster->types[placement->type], placement, record);
        else
            scaleplan_record_set_text(record, SCALEPLAN_FIELD_NODE,
                                      rules->cluster->nodes[placement->node].id);
        for (size_t c = 0; c < placement->copies.count; c++) {
            sp_copies copies = placement->copies.at[c];
            if (work->members[copies.member].from != SP_NONE)
                write_moves(rules, placement, copies, record);
            else
                scaleplan_record_set_amount(record, SCALEPLAN_FIELD_DEMANDS,
                                            work->members[copies.member].id, (double)copies.count);
        }
        write_devices(work, placement, record);
    }
}
