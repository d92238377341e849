/* Where a gang that is kept within a label or a replica could go. */
#include "plan/stage.h"

static const sp_node *placed_node(const sp_stage *stage, sp_list placed, size_t index) {
    const sp_cluster *cluster = stage->model->supply->cluster;
    return &cluster->nodes[sp_names_find(&cluster->node_ids, placed.at[index].text)];
}

static size_t some_item(const sp_stage *stage, const sp_gang *gang) {
    const sp_member *member = &stage->work->members[gang->first_member];
    while (!member->count)
        member++;
    return stage->model->item_of[member->shape];
}

static void list_label_sites(sp_stage *stage, const sp_gang *gang, sp_list placed,
                             sp_sites *sites) {
    sp_arena *scratch = stage->packer->scratch;
    const sp_instance *instance = &stage->model->instance;
    if (placed.count) {
        uint64_t domain = sp_label_domain(&placed_node(stage, placed, 0)->host, gang->label);
        for (size_t p = 1; p < placed.count; p++)
            if (sp_label_domain(&placed_node(stage, placed, p)->host, gang->label) != domain)
                return;
        if (domain)
            SP_PUSH(scratch, *sites, (sp_site){domain, false, SP_NONE});
        return;
    }
    size_t item = some_item(stage, gang);
    sp_names seen = {0};
    for (size_t b = 0; b < instance->bin_count; b++) {
        uint64_t domain = instance->bins[b].room->domains[instance->items[item].domain_key];
        if (sp_bin_holds(stage->packer, b, item) &&
            sp_prints_put(scratch, &seen, domain) == sites->count)
            SP_PUSH(scratch, *sites, (sp_site){domain, false, SP_NONE});
    }
}

static bool offer_holds(sp_stage *stage, const sp_offer *offer, size_t item) {
    for (size_t b = 0; b < offer->bin_count; b++)
        if (sp_bin_holds(stage->packer, offer->first_bin + b, item))
            return true;
    return false;
}

/* One replica of the offer that no gang has yet, or SP_NONE. */
static size_t spare_clone(sp_stage *stage, size_t parent) {
    const sp_instance *instance = &stage->model->instance;
    size_t *spare = &stage->spare_clones[parent];
    if (*spare && instance->offers[*spare - 1].closed)
        return *spare - 1;
    if (instance->offer_count == instance->most_offers)
        return SP_NONE;
    *spare = sp_model_clone_offer(stage->model, parent) + 1;
    return *spare - 1;
}

/* By offer, then dense resource: what the loads on replicas with a domain take. */
static double *taken_by_offer(const sp_stage *stage, bool as_if_empty) {
    const sp_instance *instance = &stage->model->instance;
    double *taken =
        SP_NEW(stage->packer->scratch, double, instance->offer_count * instance->dense_count);
    for (size_t g = 0; !as_if_empty && g < stage->packing->groups.count; g++) {
        sp_group group = stage->packing->groups.at[g];
        const sp_bin *bin = &instance->bins[group.load->bin];
        for (size_t d = 0; bin->domain && d < instance->dense_count; d++)
            taken[bin->offer * instance->dense_count + d] +=
                (double)(bin->room->free[d] - group.load->free[d]) * (double)group.count;
    }
    return taken;
}

static void sum_needs(const sp_stage *stage, const sp_gang *gang, double *needs) {
    for (size_t m = gang->first_member; m < gang->first_member + gang->member_count; m++) {
        const sp_member *member = &stage->work->members[m];
        for (size_t d = 0; member->count && d < SP_DENSE; d++)
            needs[d] +=
                (double)sp_stage_item(stage, member->shape)->need[d] * (double)member->count;
    }
}

static bool has_enough(const sp_instance *instance, size_t offer, const double *taken,
                       const double *needs) {
    for (size_t d = 0; d < instance->dense_count; d++)
        if ((needs[d] + taken[offer * instance->dense_count + d]) * (1 - 1e-9) >
            sp_offer_total(instance, &instance->offers[offer], d))
            return false;
    return true;
}

static void list_replica_sites(sp_stage *stage, const sp_gang *gang, sp_list placed,
                               bool as_if_empty, sp_sites *sites) {
    const sp_model *model = stage->model;
    sp_arena *scratch = stage->packer->scratch;
    if (model->item_of[gang->composite] != SP_NONE)
        SP_PUSH(scratch, *sites, (sp_site){0, true, SP_NONE});
    if (placed.count) {
        size_t replica = placed_node(stage, placed, 0)->replica;
        for (size_t p = 1; p < placed.count; p++)
            if (placed_node(stage, placed, p)->replica != replica)
                return;
        if (model->offer_of[replica] != SP_NONE)
            SP_PUSH(scratch, *sites,
                    (sp_site){sp_offer_domain(model->offer_of[replica]), false, SP_NONE});
        return;
    }
    size_t item = some_item(stage, gang);
    const double *taken = taken_by_offer(stage, as_if_empty);
    double needs[SP_DENSE] = {0};
    sum_needs(stage, gang, needs);
    for (size_t o = 0, end = model->instance.offer_count; o < end; o++) {
        const sp_offer *offer = &model->instance.offers[o];
        bool cloneable = model->origins[o].cloneable;
        if (offer->closed || (!cloneable && !model->instance.bins[offer->first_bin].domain) ||
            !has_enough(&model->instance, o, taken, needs) || !offer_holds(stage, offer, item))
            continue;
        size_t site = cloneable ? spare_clone(stage, o) : o;
        if (site != SP_NONE)
            SP_PUSH(scratch, *sites,
                    (sp_site){sp_offer_domain(site), false, cloneable ? site : SP_NONE});
    }
}

sp_sites sp_gang_sites(sp_stage *stage, const sp_gang *gang, bool as_if_empty) {
    sp_sites sites = {0};
    sp_list placed = sp_record_list(gang->record, SCALEPLAN_FIELD_PLACED);
    sp_gang_confine(stage, gang, sp_gang_anywhere(gang));
    if (!sp_gang_chooses_site(gang))
        SP_PUSH(stage->packer->scratch, sites, sp_gang_anywhere(gang));
    else if (gang->label)
        list_label_sites(stage, gang, placed, &sites);
    else
        list_replica_sites(stage, gang, placed, as_if_empty, &sites);
    stage->packer->ticks += sp_gang_chooses_site(gang) ? 10 * stage->model->instance.bin_count : 0;
    return sites;
}
