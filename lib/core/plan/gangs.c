/* Gangs: whole or not at all, and within one site. */
#include "pack/greedy.h"
#include "plan/stage.h"

bool sp_gang_chooses_site(const sp_gang *gang) {
    return gang->copies && gang->strategy != SCALEPLAN_STRATEGY_STRICT_PACK &&
           (gang->label || gang->within_replica);
}

sp_site sp_gang_anywhere(const sp_gang *gang) {
    return (sp_site){gang->label ? SP_ANY_DOMAIN : 0,
                     gang->strategy == SCALEPLAN_STRATEGY_STRICT_PACK, SP_NONE};
}

static sp_item *item_of(const sp_stage *stage, size_t shape) {
    return &stage->model->instance.items[stage->model->item_of[shape]];
}

static void confine(const sp_stage *stage, const sp_gang *gang, sp_site site) {
    for (size_t m = gang->first_member; m < gang->first_member + gang->member_count; m++)
        if (!site.one_node && stage->work->members[m].count)
            item_of(stage, stage->work->members[m].shape)->domain = site.domain;
    if (site.offer != SP_NONE)
        stage->model->instance.offers[site.offer].closed = false;
}

void sp_gang_want(sp_stage *stage, size_t index, sp_site site, int times) {
    const sp_gang *gang = &stage->work->gangs[index];
    if (site.one_node && gang->copies)
        sp_packing_want(stage->packing, stage->model->item_of[gang->composite], times);
    confine(stage, gang, site);
    for (size_t m = gang->first_member; m < gang->first_member + gang->member_count; m++) {
        const sp_member *member = &stage->work->members[m];
        if (!site.one_node && member->count)
            sp_packing_want(stage->packing, stage->model->item_of[member->shape],
                            times * member->count);
    }
}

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

static void list_replica_sites(sp_stage *stage, const sp_gang *gang, sp_list placed,
                               sp_sites *sites) {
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
    for (size_t o = 0, end = model->instance.offer_count; o < end; o++) {
        const sp_offer *offer = &model->instance.offers[o];
        bool cloneable = model->origins[o].cloneable;
        if (offer->closed || (!cloneable && !model->instance.bins[offer->first_bin].domain) ||
            !offer_holds(stage, offer, item))
            continue;
        size_t site = cloneable ? spare_clone(stage, o) : o;
        if (site != SP_NONE)
            SP_PUSH(scratch, *sites,
                    (sp_site){sp_offer_domain(site), false, cloneable ? site : SP_NONE});
    }
}

/* In the packer's scratch. It leaves the gang's items free to go anywhere. */
static sp_sites list_sites(sp_stage *stage, const sp_gang *gang) {
    sp_sites sites = {0};
    sp_list placed = sp_record_list(gang->record, SCALEPLAN_FIELD_PLACED);
    confine(stage, gang, sp_gang_anywhere(gang));
    if (!sp_gang_chooses_site(gang))
        SP_PUSH(stage->packer->scratch, sites, sp_gang_anywhere(gang));
    else if (gang->label)
        list_label_sites(stage, gang, placed, &sites);
    else
        list_replica_sites(stage, gang, placed, &sites);
    stage->packer->ticks += sp_gang_chooses_site(gang) ? 10 * stage->model->instance.bin_count : 0;
    return sites;
}

static void leave(sp_stage *stage, sp_site site) {
    if (site.offer != SP_NONE)
        stage->model->instance.offers[site.offer].closed = true;
}

static bool place_at(sp_stage *stage, size_t gang, sp_site site) {
    size_t first_group = stage->packing->groups.count;
    sp_gang_want(stage, gang, site, 1);
    sp_greedy(stage->packing, (sp_style){.values = stage->packer->values, .size_bias = 1});
    if (!stage->packing->open_count)
        sp_shrink(stage->packing, first_group);
    return !stage->packing->open_count;
}

/* The lowest priority among the types that were bought since the first group. */
static int last_tier_since(const sp_stage *stage, size_t first_group) {
    const sp_instance *instance = &stage->model->instance;
    int tier = 0;
    for (size_t g = first_group; g < stage->packing->groups.count; g++)
        if (stage->packing->groups.at[g].count)
            tier = SP_MAX(
                tier, instance->offers[instance->bins[stage->packing->groups.at[g].load->bin].offer]
                          .tier);
    return tier;
}

static size_t cheapest_site(sp_stage *stage, size_t gang, sp_sites sites) {
    sp_packing *packing = stage->packing;
    sp_wide before = packing->score.cost;
    size_t first_group = packing->groups.count;
    size_t best = SP_NONE;
    sp_wide least = 0;
    int least_tier = 0;
    for (size_t s = 0; s < sites.count && (best == SP_NONE || least > before); s++) {
        if (place_at(stage, gang, sites.at[s])) {
            int tier = packing->score.cost > before ? last_tier_since(stage, first_group) : 0;
            if (best == SP_NONE || tier < least_tier ||
                (tier == least_tier && packing->score.cost < least)) {
                best = s;
                least = packing->score.cost;
                least_tier = tier;
            }
        }
        sp_packing_rollback(packing, 0);
        leave(stage, sites.at[s]);
    }
    return best;
}

static bool repack_at(sp_stage *stage, size_t gang, sp_site site) {
    sp_packing_assign(stage->spare, stage->packing);
    if (!place_at(stage, gang, site))
        sp_minimise(stage->minimiser, stage->packing, SCALEPLAN_EFFORT_FAST, true);
    if (!stage->packing->open_count)
        return true;
    sp_packing_assign(stage->packing, stage->spare);
    leave(stage, site);
    return false;
}

bool sp_gang_admit(sp_stage *stage, size_t gang, bool repack) {
    sp_mark mark = sp_arena_mark(stage->packer->scratch);
    sp_sites sites = list_sites(stage, &stage->work->gangs[gang]);
    sp_packing_commit(stage->packing);
    size_t site = sites.count == 1 ? 0 : cheapest_site(stage, gang, sites);
    if (site != SP_NONE && !place_at(stage, gang, sites.at[site])) {
        sp_packing_rollback(stage->packing, 0);
        leave(stage, sites.at[site]);
        site = SP_NONE;
    }
    for (size_t s = 0; repack && site == SP_NONE && s < sites.count &&
                       !sp_packer_spent(stage->packer, stage->repack_deadline);
         s++)
        site = repack_at(stage, gang, sites.at[s]) ? s : SP_NONE;
    stage->admitted[gang] = site != SP_NONE;
    if (site != SP_NONE)
        stage->sites[gang] = sites.at[site];
    sp_packing_commit(stage->packing);
    sp_arena_rewind(stage->packer->scratch, mark);
    return site != SP_NONE;
}

static void take_apart(sp_stage *stage, size_t gang) {
    sp_packing *packing = stage->packing;
    for (size_t g = 0; g < packing->groups.count; g++) {
        const sp_load *load = packing->groups.at[g].load;
        for (size_t p = 0; p < load->portion_count && packing->groups.at[g].count; p++)
            if (stage->work->shapes[stage->model->shape_of[load->portions[p].item]].gang == gang)
                sp_packing_take(packing, g, packing->groups.at[g].count);
    }
}

/* A move that costs the same is kept too: it may let the next gang join this one. */
static void try_moving(sp_stage *stage, size_t index, size_t turn) {
    const sp_gang *gang = &stage->work->gangs[index];
    sp_mark mark = sp_arena_mark(stage->packer->scratch);
    sp_site old = stage->sites[index];
    sp_sites sites = list_sites(stage, gang);
    sp_site site = sites.count ? sites.at[turn % sites.count] : old;
    sp_arena_rewind(stage->packer->scratch, mark);
    if (site.domain != old.domain) {
        sp_packing_assign(stage->spare, stage->packing);
        take_apart(stage, index);
        sp_gang_want(stage, index, old, -1);
        place_at(stage, index, site);
        sp_minimise(stage->minimiser, stage->packing, stage->effort - 1, true);
        if (sp_score_order(stage->packing->score, stage->spare->score) <= 0) {
            stage->sites[index] = site;
            return;
        }
        sp_packing_assign(stage->packing, stage->spare);
        leave(stage, site);
    }
    confine(stage, gang, old);
}

void sp_gangs_move(sp_stage *stage) {
    if (stage->effort == SCALEPLAN_EFFORT_FAST)
        return;
    size_t turns = stage->effort == SCALEPLAN_EFFORT_THOROUGH ? 24 : 6;
    uint64_t deadline = 2 * sp_packer_work(stage->packer) + turns * 1000000;
    for (size_t turn = 0; turn < turns; turn++) {
        for (size_t k = 0; k < stage->work->gang_count; k++) {
            size_t gang = stage->work->gang_order[k];
            if (!stage->packing->score.cost || sp_packer_spent(stage->packer, deadline))
                return;
            if (stage->admitted[gang] && sp_gang_chooses_site(&stage->work->gangs[gang]))
                try_moving(stage, gang, turn);
        }
    }
}
