#include "rules/devices.h"

#include "base/sort.h"

static void fill_in_order(sp_device_list *devices, sp_wide total) {
    for (size_t d = 0; d < devices->count && total; d++) {
        int64_t taken = (int64_t)SP_MIN(total, devices->free[d]);
        devices->free[d] -= taken;
        total -= taken;
    }
}

static void take_shares(sp_device_list *devices, int64_t amount, int64_t copies) {
    while (copies) {
        int64_t *fullest = NULL;
        for (size_t d = 0; d < devices->count; d++)
            if (devices->free[d] >= amount && (!fullest || devices->free[d] < *fullest))
                fullest = &devices->free[d];
        if (!fullest)
            break;
        int64_t assigned = SP_MIN(copies, *fullest / amount);
        *fullest -= assigned * amount;
        copies -= assigned;
    }
    fill_in_order(devices, (sp_wide)amount * copies);
}

static void take_workloads(sp_arena *arena, sp_device_list *devices, sp_list workloads,
                           const char *resource, bool emptied) {
    double *amounts = SP_NEW(arena, double, workloads.count);
    for (size_t w = 0; w < workloads.count; w++)
        amounts[w] =
            (double)sp_record_amount(workloads.at[w].record, SCALEPLAN_FIELD_RESOURCES, resource);
    const size_t *order = sp_sorted_by_key(arena, workloads.count, amounts);
    for (size_t k = 0; k < workloads.count && amounts[order[k]] > 0; k++) {
        int64_t amount = (int64_t)amounts[order[k]];
        int64_t copies = sp_workload_copies(workloads.at[order[k]].record, emptied);
        if (amount >= SP_UNIT)
            fill_in_order(devices, (sp_wide)amount * copies);
        else
            take_shares(devices, amount, copies);
    }
}

static void take_used(sp_device_list *devices, const sp_entry *used) {
    if (!used->by_device)
        fill_in_order(devices, used->amount);
    for (size_t d = 0; used->by_device && d < SP_MIN(used->by_device->count, devices->count); d++) {
        int64_t amount = (int64_t)sp_amount_from_number(used->by_device->amounts[d]);
        devices->free[d] = SP_MAX(devices->free[d] - amount, 0);
    }
}

static int parts_first(const void *context, size_t a, size_t b) {
    const int64_t *free = context;
    if ((free[a] % SP_UNIT == 0) != (free[b] % SP_UNIT == 0))
        return free[a] % SP_UNIT ? -1 : 1;
    return SP_ORDER(free[b], free[a]);
}

sp_device_list sp_devices_of(sp_arena *arena, const sp_host *host, const char *resource,
                             bool emptied) {
    int64_t offered = sp_host_amount(host, resource);
    sp_device_list devices = {.count = (size_t)((offered + SP_UNIT - 1) / SP_UNIT)};
    if (!offered)
        return devices;
    devices.free = SP_NEW(arena, int64_t, devices.count);
    for (size_t d = 0; d < devices.count; d++, offered -= SP_UNIT)
        devices.free[d] = SP_MIN(offered, SP_UNIT);
    const sp_entry *used = sp_list_find(sp_record_list(host->node, SCALEPLAN_FIELD_USED), resource);
    if (used && !emptied)
        take_used(&devices, used);
    sp_list workloads = sp_record_list(host->node, SCALEPLAN_FIELD_WORKLOADS);
    if (workloads.count)
        take_workloads(arena, &devices, workloads, resource, emptied);
    devices.order = sp_sorted(arena, devices.count, parts_first, devices.free);
    for (size_t d = 0; d < devices.count; d++) {
        devices.whole_count += devices.free[d] == SP_UNIT;
        devices.part_count += devices.free[d] % SP_UNIT != 0;
    }
    return devices;
}
