/* Whether a load fits device by device, once its total does. */
#include "verify/check.h"

#include "base/sort.h"

#include <string.h>

/* A search for devices that the plan does not give recurses once for each share. */
enum {
    MOST_SEARCHED_SHARES = 256
};

typedef struct share {
    int64_t amount;
    sp_wide copies;
    const check_item *item; /* NULL for a workload that runs there */
} share;

typedef struct shares {
    SP_VECTOR(share) list;
    sp_wide whole; /* the amount asked in whole devices */
} shares;

/* What is free on each device of one resource. */
typedef struct devices {
    sp_check *check;
    const check_load *load;
    const check_resource *resource;
    int64_t *free;
    size_t count;
} devices;

static void add_request(sp_arena *arena, shares *all, sp_wide amount, sp_wide copies,
                        const check_item *item) {
    if (amount >= SP_UNIT)
        all->whole = check_sum(all->whole, check_product(amount, copies));
    else if (amount > 0 && copies > 0)
        SP_PUSH(arena, all->list, (share){(int64_t)amount, copies, item});
}

static sp_wide amount_asked(const check_work *work, const check_resource *resource) {
    for (size_t i = 0; i < work->need_count; i++)
        if (work->needs[i].resource == resource)
            return work->needs[i].amount;
    return 0;
}

static int larger_first(const void *context, size_t a, size_t b) {
    const share *list = context;
    return SP_ORDER(list[b].amount, list[a].amount);
}

static void fill_in_order(devices *node, sp_wide amount) {
    for (size_t i = 0; i < node->count && amount > 0; i++) {
        int64_t taken = (int64_t)SP_MIN(amount, node->free[i]);
        node->free[i] -= taken;
        amount -= taken;
    }
}

/* Puts each copy on the fullest device that holds it. Returns how many fit nowhere. */
static sp_wide fill_fullest(devices *node, share request) {
    while (request.copies > 0) {
        int64_t *best = NULL;
        for (size_t i = 0; i < node->count; i++)
            if (node->free[i] >= request.amount && (!best || node->free[i] < *best))
                best = &node->free[i];
        if (!best)
            break;
        int64_t copies = (int64_t)SP_MIN(request.copies, *best / request.amount);
        *best -= copies * request.amount;
        request.copies -= copies;
    }
    return request.copies;
}

static void occupy_with_workloads(devices *node, sp_list workloads) {
    sp_arena *arena = node->check->arena;
    shares running = {0};
    for (size_t i = 0; i < workloads.count; i++) {
        record_ref workload = workloads.at[i].record;
        add_request(arena, &running,
                    sp_record_amount(workload, SCALEPLAN_FIELD_RESOURCES, node->resource->name),
                    check_copies_present(node->load, workload), NULL);
    }
    fill_in_order(node, running.whole);
    const size_t *order = sp_sorted(arena, running.list.count, larger_first, running.list.at);
    for (size_t i = 0; i < running.list.count; i++) {
        share request = running.list.at[order[i]];
        fill_in_order(node, fill_fullest(node, request) * request.amount);
    }
}

static void occupy(devices *node) {
    record_ref record = node->load->node->record;
    sp_list workloads = sp_record_list(record, SCALEPLAN_FIELD_WORKLOADS);
    const sp_entry *used =
        sp_list_find(sp_record_list(record, SCALEPLAN_FIELD_USED), node->resource->name);
    if (workloads.count) {
        occupy_with_workloads(node, workloads);
    } else if (used && used->by_device) {
        for (size_t i = 0; i < SP_MIN(node->count, used->by_device->count); i++) {
            sp_wide amount = sp_amount_from_number(used->by_device->amounts[i]);
            node->free[i] -= (int64_t)SP_MIN(amount, node->free[i]);
        }
    } else {
        fill_in_order(node, node->resource->used);
    }
}

static bool take_whole(devices *node, sp_wide amount) {
    for (size_t i = 0; i < node->count && amount > 0; i++)
        if (node->free[i] == SP_UNIT) {
            node->free[i] = 0;
            amount -= SP_UNIT;
        }
    if (amount > 0)
        sp_check_load_fault(node->check, node->load, "whole-devices",
                            "the work needs %s more untouched %s than the node has.",
                            sp_check_amount(amount).text, node->resource->name);
    return amount <= 0;
}

static void assign(devices *node, sp_wide index, const share *request, sp_wide copies) {
    sp_wide amount = check_product(request->amount, copies);
    if (index >= (sp_wide)node->count)
        sp_check_load_fault(node->check, node->load, "devices",
                            "%s is put on %s %s, and the node has %zu, counted from 0.",
                            request->item->work->id, node->resource->name,
                            sp_check_count(index).text, node->count);
    else if (amount > node->free[index])
        sp_check_load_fault(node->check, node->load, "device-capacity",
                            "%s needs %s of %s %s, where %s is left.", request->item->work->id,
                            sp_check_amount(amount).text, node->resource->name,
                            sp_check_count(index).text, sp_check_amount(node->free[index]).text);
    else
        node->free[index] -= (int64_t)amount;
}

static void assign_device(devices *node, shares *asked, record_ref device) {
    sp_check *check = node->check;
    sp_list held = sp_record_list(device, SCALEPLAN_FIELD_DEMANDS);
    for (size_t i = 0; i < held.count; i++) {
        size_t work = sp_names_find(&check->work_ids, held.at[i].key);
        size_t index = work == SP_NONE ? SP_NONE : check->works[work].share;
        share *request = index < asked->list.count ? &asked->list.at[index] : NULL;
        if (!request || request->item->work != &check->works[work]) {
            sp_check_load_fault(check, node->load, "devices",
                                "`devices` lists %s, which has no share of %s here.",
                                held.at[i].key, node->resource->name);
            continue;
        }
        sp_wide copies = check_units(held.at[i].amount);
        request->copies -= copies;
        assign(node, check_integer(device, SCALEPLAN_FIELD_INDEX, 0), request, copies);
    }
}

/* Follows the plan's own assignment, and leaves in `asked` the copies that it says nothing of. */
static void assign_given(devices *node, shares *asked) {
    sp_list given = sp_record_list(node->load->record, SCALEPLAN_FIELD_DEVICES);
    bool listed = false;
    for (size_t i = 0; i < given.count; i++) {
        const char *resource = check_text(given.at[i].record, SCALEPLAN_FIELD_RESOURCE);
        if (resource && strcmp(resource, node->resource->name) == 0) {
            assign_device(node, asked, given.at[i].record);
            listed = true;
        }
    }
    for (size_t i = 0; i < asked->list.count; i++) {
        share *request = &asked->list.at[i];
        const check_item *item = request->item;
        const sp_entry *device =
            sp_list_find(sp_record_list(item->move, SCALEPLAN_FIELD_DEVICES), node->resource->name);
        if (device)
            assign(node, check_units(device->amount), request, request->copies);
        else if (listed && !item->move && request->copies != 0)
            sp_check_load_fault(node->check, node->load, "devices",
                                "`devices` puts %s of %s on a %s, and the node takes %s.",
                                sp_check_count(item->copies - request->copies).text, item->work->id,
                                node->resource->name, sp_check_count(item->copies).text);
        if (device || (listed && !item->move))
            request->copies = 0;
    }
}

static bool has_earlier_twin(const devices *node, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (node->free[i] == node->free[index])
            return true;
    return false;
}

static bool search(devices *node, const int64_t *amounts, size_t count) {
    if (count == 0)
        return true;
    size_t *left = &node->check->search_left;
    for (size_t i = 0; *left && i < node->count; i++) {
        *left -= SP_MIN(*left, i + 1);
        if (node->free[i] < *amounts || has_earlier_twin(node, i))
            continue;
        node->free[i] -= *amounts;
        if (search(node, amounts + 1, count - 1))
            return true;
        node->free[i] += *amounts;
    }
    return false;
}

static void find_devices(devices *node, const shares *asked) {
    sp_check *check = node->check;
    const size_t *order = sp_sorted(check->arena, asked->list.count, larger_first, asked->list.at);
    devices trial = *node;
    trial.free = SP_COPY(check->arena, int64_t, node->free, node->count);
    int64_t amounts[MOST_SEARCHED_SHARES] = {0};
    sp_wide count = 0, stranded = 0;
    for (size_t i = 0; i < asked->list.count; i++) {
        share request = asked->list.at[order[i]];
        stranded += fill_fullest(&trial, request);
        for (sp_wide j = count; j < SP_MIN(count + request.copies, MOST_SEARCHED_SHARES); j++)
            amounts[j] = request.amount;
        count += request.copies;
    }
    bool searchable = count <= MOST_SEARCHED_SHARES;
    if (stranded == 0 || (searchable && search(node, amounts, (size_t)count)))
        return;
    if (asked->list.count == 1 || (searchable && check->search_left > 0))
        sp_check_load_fault(check, node->load, "device-capacity",
                            "the shares of %s fit in total, but not device by device.",
                            node->resource->name);
    else
        sp_check_load_fault(check, node->load, "devices",
                            "no way was found to fit the shares of %s. List them in `devices`.",
                            node->resource->name);
}

void sp_check_devices(sp_check *check, const check_load *load, check_resource *resource,
                      sp_wide offered) {
    shares asked = {0};
    for (size_t i = 0; i < load->item_count; i++) {
        const check_item *item = &load->items[i];
        item->work->share = asked.list.count;
        add_request(check->arena, &asked, amount_asked(item->work, resource), item->copies, item);
    }
    if (asked.list.count == 0 && resource->used == 0)
        return;
    resource->shared_in = asked.list.count ? check->load : 0;

    devices node = {check, load, resource, NULL, (size_t)check_units(offered + SP_UNIT - 1)};
    node.free = SP_NEW(check->arena, int64_t, node.count);
    for (size_t i = 0; i < node.count; i++)
        node.free[i] = (int64_t)SP_MIN(offered - (sp_wide)i * SP_UNIT, SP_UNIT);
    if (resource->used > 0)
        occupy(&node);
    if (asked.list.count)
        assign_given(&node, &asked);
    bool unassigned = false;
    for (size_t i = 0; i < asked.list.count; i++)
        unassigned |= asked.list.at[i].copies > 0;
    if (take_whole(&node, asked.whole) && unassigned)
        find_devices(&node, &asked);
}

void sp_check_device_names(sp_check *check, const check_load *load) {
    sp_list given = sp_record_list(load->record, SCALEPLAN_FIELD_DEVICES);
    const char *last = NULL;
    for (size_t i = 0; i < given.count; i++) {
        const char *name = check_text(given.at[i].record, SCALEPLAN_FIELD_RESOURCE);
        if (sp_record_list(given.at[i].record, SCALEPLAN_FIELD_DEMANDS).count == 0 ||
            (name && last && strcmp(name, last) == 0))
            continue;
        last = name;
        size_t index = name ? sp_names_find(&check->resource_names, name) : SP_NONE;
        if (index == SP_NONE || check->resources.at[index]->shared_in != check->load)
            sp_check_load_fault(check, load, "devices",
                                "`devices` lists %s, of which no work here takes a share.",
                                name ? name : "a device without a resource");
    }
}
