/* Whether one node holds one load: matching, resource totals and max_per_node. */
#include "verify/check.h"

static void look_up_offer(check_resource *resource, const check_offer *offer) {
    if (resource->host == offer)
        return;
    resource->host = offer;
    resource->offered = resource->offered_first = sp_check_offered(offer, resource->name, false);
    if (offer->replica_resources.count)
        resource->offered_first = sp_check_offered(offer, resource->name, true);
}

/* Sums what the load asks for, and lists those resources in check->asked. */
static void add_requests(sp_check *check, const check_load *load) {
    check->asked.count = 0;
    for (size_t i = 0; i < load->item_count; i++) {
        const check_item *item = &load->items[i];
        for (size_t j = 0; j < item->work->need_count; j++) {
            const check_need *need = &item->work->needs[j];
            check_resource *resource = need->resource;
            if (resource->load != check->load) {
                resource->load = check->load;
                resource->asked = resource->used = 0;
                SP_PUSH(check->arena, check->asked, resource);
            }
            resource->asked = check_sum(resource->asked, check_product(need->amount, item->copies));
        }
    }
}

static void add_usage(sp_check *check, sp_list amounts, sp_wide copies) {
    for (size_t i = 0; i < amounts.count; i++) {
        size_t index = sp_names_find(&check->resource_names, amounts.at[i].key);
        check_resource *resource = index == SP_NONE ? NULL : check->resources.at[index];
        if (resource && resource->load == check->load)
            resource->used = check_sum(resource->used, check_product(amounts.at[i].amount, copies));
    }
}

static void add_running_work(sp_check *check, const check_load *load) {
    record_ref node = load->node->record;
    if (!load->floors)
        add_usage(check, sp_record_list(node, SCALEPLAN_FIELD_USED), 1);
    sp_list workloads = sp_record_list(node, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t i = 0; i < workloads.count; i++) {
        record_ref workload = workloads.at[i].record;
        add_usage(check, sp_record_list(workload, SCALEPLAN_FIELD_RESOURCES),
                  check_copies_present(load, workload));
    }
}

static void check_totals(sp_check *check, check_load *load) {
    bool fits = true;
    for (size_t i = 0; i < check->asked.count; i++) {
        check_resource *resource = check->asked.at[i];
        look_up_offer(resource, load->offer);
        sp_wide offered = load->first_host ? resource->offered_first : resource->offered;
        load->needs_first_host |= resource->asked > resource->offered && resource->asked <= offered;
        bool over = resource->asked + resource->used > offered;
        fits &= !over;
        if (over)
            sp_check_load_fault(check, load, "capacity", "the work needs %s %s, and %s is free.",
                                resource->name, sp_check_amount(resource->asked).text,
                                sp_check_amount(SP_MAX(offered - resource->used, 0)).text);
        else if (resource->device)
            sp_check_devices(check, load, resource, offered);
    }
    if (fits)
        sp_check_device_names(check, load);
}

typedef struct copies_by_id {
    sp_names ids;
    sp_wide *copies;
} copies_by_id;

static void count_copies(copies_by_id *present, const char *id, sp_wide copies) {
    size_t index = sp_names_find(&present->ids, id);
    if (index != SP_NONE)
        present->copies[index] += copies;
}

/* Ids repeat only among workloads, so most loads need no census. */
static copies_by_id take_census(sp_check *check, const check_load *load, sp_list workloads) {
    copies_by_id present = {.copies = SP_NEW(check->arena, sp_wide, load->item_count)};
    for (size_t i = 0; i < load->item_count; i++) {
        sp_names_put(check->arena, &present.ids, load->items[i].work->id, i);
        count_copies(&present, load->items[i].work->id, load->items[i].copies);
    }
    for (size_t i = 0; i < workloads.count; i++) {
        record_ref workload = workloads.at[i].record;
        count_copies(&present, scaleplan_record_text(workload, SCALEPLAN_FIELD_ID),
                     check_integer(workload, SCALEPLAN_FIELD_COUNT, 1));
    }
    return present;
}

static void check_max_per_node(sp_check *check, const check_load *load) {
    record_ref node = load->node && !load->floors ? load->node->record : NULL;
    sp_list workloads = sp_record_list(node, SCALEPLAN_FIELD_WORKLOADS);
    copies_by_id present = {0};
    if (workloads.count || load->items[load->item_count - 1].move)
        present = take_census(check, load, workloads);
    for (size_t i = 0; i < load->item_count; i++) {
        const check_work *work = load->items[i].work;
        sp_wide copies = present.copies ? present.copies[sp_names_find(&present.ids, work->id)]
                                        : load->items[i].copies;
        if (copies > work->max_per_node)
            sp_check_load_fault(check, load, "max-per-node",
                                "the node would hold %s of %s, whose max_per_node is %s.",
                                sp_check_count(copies).text, work->id,
                                sp_check_count(work->max_per_node).text);
    }
}

void sp_check_load(sp_check *check, check_load *load) {
    check->load++;
    bool capped = false, ganged = false;
    for (size_t i = 0; i < load->item_count; i++) {
        check_work *work = load->items[i].work;
        if ((work->choosy || load->offer->taints.count) && work->matched_with != load->offer)
            sp_check_match(check, load, work);
        work->matched_with = load->offer;
        capped |= work->max_per_node != CHECK_HUGE;
        ganged |= work->gang != NULL;
    }
    add_requests(check, load);
    if (load->node)
        add_running_work(check, load);
    check_totals(check, load);
    if (capped)
        check_max_per_node(check, load);
    if (ganged)
        sp_check_gangs(check, load);
}
