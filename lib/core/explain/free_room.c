#include "explain/free_room.h"

#include "pack/tuning.h"
#include "rules/first_fit.h"

#include <math.h>

struct sp_spare {
    int64_t work_left;
    sp_set with_nodes, with_room;
    sp_set chosen;          /* scratch */
    sp_free_total **totals; /* by class and amount */
    sp_first_fit *trials;   /* by class: its nodes as the plan leaves them */
    size_t *run_of;         /* by node: 1 + its run there, or 0 */
};

static struct sp_spare *spare_of(sp_explainer *explainer) {
    if (explainer->spare)
        return explainer->spare;
    sp_arena *arena = explainer->arena;
    const sp_classes *classes = explainer->classes;
    struct sp_spare *spare = explainer->spare = SP_NEW(arena, struct sp_spare, 1);
    spare->work_left = SP_SPARE_ROOM_STEPS + 4 * (int64_t)explainer->cluster->node_count;
    spare->totals = SP_NEW(arena, sp_free_total *, classes->list.count);
    spare->trials = SP_NEW(arena, sp_first_fit, classes->list.count);
    spare->run_of = SP_NEW(arena, size_t, explainer->cluster->node_count);
    for (size_t i = 0; i < classes->list.count; i++) {
        bool listed = classes->list.at[i].nodes.count;
        if (listed)
            sp_set_append(arena, &spare->with_nodes, i);
        if (listed || explainer->usage.types[i].new_replicas)
            sp_set_append(arena, &spare->with_room, i);
    }
    return spare;
}

static const sp_free_total *totals_of(sp_explainer *explainer, size_t index) {
    sp_free_total **totals = &explainer->spare->totals[index];
    const sp_class *host_class = &explainer->classes->list.at[index];
    if (*totals)
        return *totals;
    *totals = SP_NEW(explainer->arena, sp_free_total, host_class->amount_count);
    for (size_t n = 0; n < host_class->nodes.count; n++) {
        const sp_node *node = &explainer->cluster->nodes[host_class->nodes.at[n]];
        for (size_t i = 0; sp_node_takes_work(node) && i < host_class->amount_count; i++) {
            const char *name =
                explainer->classes->resources.at[host_class->amounts[i].resource].name;
            sp_wide left = sp_host_amount(&node->host, name) - sp_node_used(node, name);
            (*totals)[i].amount += SP_MAX(left, 0);
            (*totals)[i].nodes += left > 0;
        }
    }
    return *totals;
}

sp_free_total sp_spare_total(sp_explainer *explainer, sp_set classes, size_t resource) {
    struct sp_spare *spare = spare_of(explainer);
    sp_free_total total = {0};
    if (spare->work_left < 0)
        return total;
    sp_set_intersect(explainer->arena, &spare->chosen, classes, spare->with_nodes);
    SP_EACH_MEMBER (host_class, spare->chosen) {
        size_t slot = sp_class_slot(&explainer->classes->list.at[host_class], resource);
        sp_free_total own = totals_of(explainer, host_class)[slot];
        total.amount += own.amount;
        total.nodes += own.nodes;
        spare->work_left--;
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

/* Adds nodes with a placement's pattern, if they have one. `node` is NULL for new ones. */
static void open_run(sp_explainer *explainer, sp_first_fit *trial, const sp_node *node,
                     int64_t count, const sp_placement *placement) {
    if (count <= 0)
        return;
    bool first_host = trial->host_class->host->node || trial->host_class->hosts == 1 ||
                      (node && node->host.replica_resources.count);
    sp_run *run = sp_first_fit_open(explainer->classes, trial, count, first_host);
    for (size_t i = 0; i < trial->host_class->amount_count; i++) {
        const sp_asked_resource *resource =
            &explainer->classes->resources.at[trial->host_class->amounts[i].resource];
        sp_wide taken = node ? in_use(node, resource) : 0;
        for (size_t c = 0; placement && c < placement->copies.count; c++) {
            sp_copies copies = placement->copies.at[c];
            taken += taken_by(explainer->rules->demands.members[copies.member].record, copies.count,
                              resource);
        }
        if (taken)
            run->residual[i] =
                (sp_free_amount){(int64_t)SP_MAX(run->residual[i].free - taken, 0), 0};
    }
    if (node)
        explainer->spare->run_of[node - explainer->cluster->nodes] = trial->runs.count;
}

static sp_first_fit *trial_of(sp_explainer *explainer, size_t index) {
    sp_first_fit *trial = &explainer->spare->trials[index];
    if (trial->host_class)
        return trial;
    const sp_class *host_class = trial->host_class = &explainer->classes->list.at[index];
    for (size_t i = 0; i < host_class->nodes.count; i++) {
        size_t n = host_class->nodes.at[i];
        if (sp_node_takes_work(&explainer->rules->cluster->nodes[n]) &&
            explainer->result->nodes[n].action != SP_TERMINATE)
            open_run(explainer, trial, &explainer->cluster->nodes[n], 1,
                     explainer->usage.placements[n]);
    }
    if (index >= explainer->cluster->type_count)
        return trial;
    const sp_type_usage *type = &explainer->usage.types[index];
    int64_t empty = type->new_replicas * host_class->hosts;
    for (size_t p = 0; p < type->placements.count; p++) {
        int64_t count = type->placements.at[p]->count;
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
        sp_first_fit *trial = trial_of(explainer, explainer->classes->of_node[n]);
        if (explainer->spare->run_of[n])
            trial->runs.at[explainer->spare->run_of[n] - 1].apart = gang;
    }
}

void sp_spare_take(sp_explainer *explainer, const sp_subject *subject, sp_request *request,
                   sp_set classes) {
    struct sp_spare *spare = spare_of(explainer);
    if (request->apart && request == subject->parts)
        bar_placed_nodes(explainer, subject->gang);
    /* Runs do not know which workloads count toward a max_per_node. */
    if (explainer->usage.has_workloads &&
        sp_record_value(request->demands.at[0].record, SCALEPLAN_FIELD_MAX_PER_NODE))
        return;
    sp_set_intersect(explainer->arena, &spare->chosen, classes, spare->with_room);
    SP_EACH_MEMBER (host_class, spare->chosen) {
        if (!request->left || spare->work_left < 0)
            break;
        sp_first_fit *trial = trial_of(explainer, host_class);
        spare->work_left -= 1 + (int64_t)trial->runs.count;
        request->left = sp_first_fit_fill(explainer->classes, trial, request, request->left);
    }
}
