#include "rules/residual.h"

#include "rules/devices.h"

struct sp_residuals {
    const sp_classes *classes;
    sp_residual *known[2]; /* as it is, and emptied; by node, then two for each type */
    sp_wide *used;         /* by resource; all zeros between calls */
};

sp_residuals *sp_residuals_new(const sp_classes *classes) {
    sp_residuals *residuals = SP_NEW(classes->arena, sp_residuals, 1);
    residuals->classes = classes;
    residuals->used = SP_NEW(classes->arena, sp_wide, classes->resources.count);
    return residuals;
}

/* Counts only what the class offers, so that clearing those leaves `used` all zeros. */
static void add_used(sp_residuals *residuals, const sp_class *like, sp_list amounts,
                     int64_t times) {
    for (size_t i = 0; i < amounts.count; i++) {
        size_t resource = sp_names_find(&residuals->classes->resource_names, amounts.at[i].key);
        if (sp_class_slot(like, resource) != SP_NONE)
            residuals->used[resource] += amounts.at[i].amount * times;
    }
}

static sp_free free_on_devices(sp_arena *arena, const sp_host *host, const sp_classes *classes,
                               size_t resource, bool emptied) {
    sp_mark mark = sp_arena_mark(arena);
    sp_device_list devices =
        sp_devices_of(arena, host, classes->resources.at[resource].name, emptied);
    sp_free free = {resource, (int64_t)devices.whole_count * SP_UNIT, NULL, devices.part_count};
    if (!devices.part_count)
        sp_arena_rewind(arena, mark);
    free.parts = SP_NEW(arena, int64_t, devices.part_count);
    for (size_t d = 0; d < devices.part_count; d++)
        free.parts[d] = devices.free[devices.order[d]];
    return free;
}

static sp_residual measure(sp_residuals *residuals, sp_host_id id, bool emptied) {
    const sp_classes *classes = residuals->classes;
    const sp_host *host = sp_host_at(classes->cluster, id);
    const sp_class *like = &classes->list.at[sp_class_of(classes, id.node, id.type)];
    add_used(residuals, like, sp_record_list(emptied ? NULL : host->node, SCALEPLAN_FIELD_USED), 1);
    sp_list workloads = sp_record_list(host->node, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t w = 0; w < workloads.count; w++)
        add_used(residuals, like, sp_record_list(workloads.at[w].record, SCALEPLAN_FIELD_RESOURCES),
                 sp_workload_copies(workloads.at[w].record, emptied));
    bool lacks_replica_resources =
        !host->replica_resources.count && !sp_record_value(host->node, SCALEPLAN_FIELD_RESOURCES);
    sp_residual residual = {SP_NEW(classes->arena, sp_free, like->amount_count), 0};
    for (const sp_offered *offered = like->amounts; offered < like->amounts + like->amount_count;
         offered++) {
        sp_wide left = (lacks_replica_resources ? offered->on_other_hosts : offered->amount) -
                       residuals->used[offered->resource];
        residuals->used[offered->resource] = 0;
        if (left > 0)
            residual.at[residual.count++] =
                classes->resources.at[offered->resource].device
                    ? free_on_devices(classes->arena, host, classes, offered->resource, emptied)
                    : (sp_free){offered->resource, (int64_t)left, NULL, 0};
    }
    return residual;
}

sp_residual sp_residual_of(sp_residuals *residuals, sp_host_id id, bool emptied) {
    const sp_cluster *cluster = residuals->classes->cluster;
    sp_residual **known = &residuals->known[emptied && id.node != SP_NONE];
    if (!*known)
        *known = SP_NEW(residuals->classes->arena, sp_residual,
                        cluster->node_count + 2 * cluster->type_count);
    sp_residual *residual =
        &(*known)[id.node != SP_NONE ? id.node : cluster->node_count + 2 * id.type + id.first];
    if (!residual->at)
        *residual = measure(residuals, id, emptied);
    return *residual;
}
