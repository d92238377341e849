#include "explain/spare.h"

#include "explain/first_fit.h"

#include <math.h>

#define RATION 500000

struct sp_spare {
    int64_t ration;
    sp_set with_nodes, with_room;
    sp_set chosen;          /* scratch */
    sp_free_total **totals; /* by offer and supply */
    sp_first_fit *trials;   /* by offer: its nodes as the plan leaves them */
    size_t *run_of;         /* by node: 1 + its run there, or 0 */
};

static struct sp_spare *spare_of(sp_explainer *explainer) {
    if (explainer->spare)
        return explainer->spare;
    sp_arena *arena = explainer->arena;
    const sp_offerings *offers = &explainer->offers;
    struct sp_spare *spare = explainer->spare = SP_NEW(arena, struct sp_spare, 1);
    spare->ration = RATION + 4 * (int64_t)explainer->cluster->node_count;
    spare->totals = SP_NEW(arena, sp_free_total *, offers->list.count);
    spare->trials = SP_NEW(arena, sp_first_fit, offers->list.count);
    spare->run_of = SP_NEW(arena, size_t, explainer->cluster->node_count);
    for (size_t i = 0; i < offers->list.count; i++) {
        bool listed = offers->list.at[i].nodes.count;
        if (listed)
            sp_set_append(arena, &spare->with_nodes, i);
        if (listed || explainer->aftermath.types[i].new_replicas)
            sp_set_append(arena, &spare->with_room, i);
    }
    return spare;
}

static const sp_free_total *totals_of(sp_explainer *explainer, size_t index) {
    sp_free_total **totals = &explainer->spare->totals[index];
    const sp_offering *offer = &explainer->offers.list.at[index];
    if (*totals)
        return *totals;
    *totals = SP_NEW(explainer->arena, sp_free_total, offer->supply_count);
    for (size_t n = 0; n < offer->nodes.count; n++) {
        const sp_node *node = &explainer->cluster->nodes[offer->nodes.at[n]];
        for (size_t i = 0; sp_node_takes_work(node) && i < offer->supply_count; i++) {
            const char *name = explainer->offers.resources.at[offer->supplies[i].resource].name;
            sp_wide left = sp_host_amount(&node->host, name) - sp_node_used(node, name);
            (*totals)[i].amount += SP_MAX(left, 0);
            (*totals)[i].nodes += left > 0;
        }
    }
    return *totals;
}

sp_free_total sp_spare_total(sp_explainer *explainer, sp_set offers, size_t resource) {
    struct sp_spare *spare = spare_of(explainer);
    sp_free_total total = {0};
    if (spare->ration < 0)
        return total;
    sp_set_intersect(explainer->arena, &spare->chosen, offers, spare->with_nodes);
    SP_EACH_MEMBER (offer, spare->chosen) {
        size_t slot = sp_offering_slot(&explainer->offers.list.at[offer], resource);
        sp_free_total own = totals_of(explainer, offer)[slot];
        total.amount += own.amount;
        total.nodes += own.nodes;
        spare->ration--;
    }
    return total;
}

/* A device with any share on it counts as taken, so the room that is found is surely there. */
static sp_wide rounded_up(const sp_asked_resource *resource, sp_wide amount) {
    return resource->device ? (amount + SP_UNIT - 1) / SP_UNIT * SP_UNIT : amount;
}

static sp_wide taken_by(const scaleplan_record *demand, sp_wide copies,
                        const sp_asked_resource *resource) {
    return copies * rounded_up(resource,
                               sp_record_amount(demand, SCALEPLAN_FIELD_RESOURCES, resource->name));
}

static sp_wide in_use(const sp_node *node, const sp_asked_resource *resource) {
    const sp_entry *used =
        sp_list_find(sp_record_list(node->record, SCALEPLAN_FIELD_USED), resource->name);
    sp_wide total = used && !used->by_device ? rounded_up(resource, used->amount) : 0;
    for (size_t d = 0; used && used->by_device && d < used->by_device->count; d++)
        total += (sp_wide)ceil(used->by_device->amounts[d]) * SP_UNIT;
    sp_list workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t i = 0; i < workloads.count; i++)
        total +=
            taken_by(workloads.at[i].record,
                     sp_record_integer(workloads.at[i].record, SCALEPLAN_FIELD_COUNT), resource);
    return total;
}

/* Adds nodes with a placement's load, if they have one. `node` is NULL for new ones. */
static void open_run(sp_explainer *explainer, sp_first_fit *trial, const sp_node *node,
                     int64_t count, const scaleplan_record *placement) {
    if (count <= 0 || sp_record_list(placement, SCALEPLAN_FIELD_MOVED).count)
        return;
    bool first_host = trial->offer->host->node || trial->offer->hosts == 1 ||
                      (node && node->host.replica_resources.count);
    sp_run *run = sp_first_fit_open(&explainer->offers, trial, count, first_host);
    sp_list load = sp_record_list(placement, SCALEPLAN_FIELD_DEMANDS);
    for (size_t i = 0; i < trial->offer->supply_count; i++) {
        const sp_asked_resource *resource =
            &explainer->offers.resources.at[trial->offer->supplies[i].resource];
        sp_wide taken = node ? in_use(node, resource) : 0;
        for (size_t d = 0; d < load.count; d++)
            taken += taken_by(sp_subjects_find(&explainer->subjects, load.at[d].key),
                              load.at[d].amount / SP_UNIT, resource);
        if (taken)
            run->room[i] = (sp_vacancy){(int64_t)SP_MAX(run->room[i].free - taken, 0), 0};
    }
    if (node)
        explainer->spare->run_of[node - explainer->cluster->nodes] = trial->runs.count;
}

static sp_first_fit *trial_of(sp_explainer *explainer, size_t index) {
    sp_first_fit *trial = &explainer->spare->trials[index];
    if (trial->offer)
        return trial;
    const sp_offering *offer = trial->offer = &explainer->offers.list.at[index];
    for (size_t i = 0; i < offer->nodes.count; i++) {
        const sp_node *node = &explainer->cluster->nodes[offer->nodes.at[i]];
        sp_node_aftermath after = explainer->aftermath.nodes[offer->nodes.at[i]];
        if (sp_node_takes_work(node) && !after.terminated && !after.drained)
            open_run(explainer, trial, node, 1, after.placement);
    }
    if (index >= explainer->cluster->type_count)
        return trial;
    const sp_type_aftermath *type = &explainer->aftermath.types[index];
    int64_t empty = type->new_replicas * offer->hosts;
    for (size_t p = 0; p < type->placements.count; p++) {
        int64_t count = sp_record_integer(type->placements.at[p], SCALEPLAN_FIELD_COUNT);
        open_run(explainer, trial, NULL, count, type->placements.at[p]);
        empty -= count;
    }
    open_run(explainer, trial, NULL, empty, NULL);
    return trial;
}

static void bar_placed_nodes(sp_explainer *explainer, const scaleplan_record *gang) {
    sp_list placed = sp_record_list(gang, SCALEPLAN_FIELD_PLACED);
    for (size_t i = 0; i < placed.count; i++) {
        size_t n = sp_names_find(&explainer->cluster->node_ids, placed.at[i].text);
        sp_first_fit *trial = trial_of(explainer, explainer->offers.of_node[n]);
        if (explainer->spare->run_of[n])
            trial->runs.at[explainer->spare->run_of[n] - 1].apart = gang;
    }
}

void sp_spare_take(sp_explainer *explainer, const sp_subject *subject, sp_ask *ask, sp_set offers) {
    struct sp_spare *spare = spare_of(explainer);
    if (ask->apart && ask == subject->parts)
        bar_placed_nodes(explainer, subject->gang);
    /* Runs do not know which workloads count toward a max_per_node. */
    if (explainer->aftermath.has_workloads &&
        sp_record_value(ask->demands.at[0].record, SCALEPLAN_FIELD_MAX_PER_NODE))
        return;
    sp_set_intersect(explainer->arena, &spare->chosen, offers, spare->with_room);
    SP_EACH_MEMBER (offer, spare->chosen) {
        if (!ask->left || spare->ration < 0)
            break;
        sp_first_fit *trial = trial_of(explainer, offer);
        spare->ration -= 1 + (int64_t)trial->runs.count;
        ask->left = sp_first_fit_fill(&explainer->offers, trial, ask, ask->left);
    }
}
