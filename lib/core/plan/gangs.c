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

void sp_gang_confine(const sp_stage *stage, const sp_gang *gang, sp_site site) {
    for (size_t m = gang->first_member; m < gang->first_member + gang->member_count; m++)
        if (!site.one_node && stage->work->members[m].count)
            sp_stage_item(stage, stage->work->members[m].shape)->domain = site.domain;
    if (site.offer != SP_NONE)
        stage->model->instance.offers[site.offer].closed = false;
}

void sp_gang_want(sp_stage *stage, size_t gang, sp_site site, int times) {
    const sp_gang *asked = &stage->work->gangs[gang];
    if (site.one_node && asked->copies)
        sp_packing_want(stage->packing, stage->model->item_of[asked->composite], times);
    sp_gang_confine(stage, asked, site);
    for (size_t m = asked->first_member; m < asked->first_member + asked->member_count; m++) {
        const sp_member *member = &stage->work->members[m];
        if (!site.one_node && member->count)
            sp_packing_want(stage->packing, stage->model->item_of[member->shape],
                            times * member->count);
    }
}

static void leave(sp_stage *stage, sp_site site) {
    if (site.offer != SP_NONE)
        stage->model->instance.offers[site.offer].closed = true;
}

static bool place_at(sp_stage *stage, size_t gang, sp_site site) {
    size_t first_group = stage->packing->groups.count;
    bool alone = !stage->packing->open_count;
    sp_gang_want(stage, gang, site, 1);
    sp_style style = {.values = stage->packer->values, .size_bias = 1};
    if (alone && site.domain && stage->work->gangs[gang].within_replica)
        style.only = &stage->model->instance.offers[site.domain - sp_offer_domain(0)];
    sp_greedy(stage->packing, style);
    if (!stage->packing->open_count && !style.only)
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

/* Returns whether the gang is placed, and if so at `site`. */
static bool try_sites(sp_stage *stage, size_t gang, bool repack, sp_site *site) {
    sp_mark mark = sp_arena_mark(stage->packer->scratch);
    sp_sites sites = sp_gang_sites(stage, &stage->work->gangs[gang], repack);
    sp_packing_commit(stage->packing);
    size_t found = SP_NONE;
    if (!repack) {
        found = sites.count == 1 ? 0 : cheapest_site(stage, gang, sites);
        if (found != SP_NONE && !place_at(stage, gang, sites.at[found])) {
            sp_packing_rollback(stage->packing, 0);
            leave(stage, sites.at[found]);
            found = SP_NONE;
        }
    }
    for (size_t s = 0; repack && found == SP_NONE && s < sites.count &&
                       !sp_packer_spent(stage->packer, stage->minimiser->last_tick);
         s++)
        found = repack_at(stage, gang, sites.at[s]) ? s : SP_NONE;
    if (found != SP_NONE)
        *site = sites.at[found];
    sp_packing_commit(stage->packing);
    sp_arena_rewind(stage->packer->scratch, mark);
    return found != SP_NONE;
}

/* Whether the gang could be placed if no other work were. */
static bool fits_alone(sp_stage *stage, size_t gang) {
    sp_packing *shared = stage->packing;
    sp_site site = {.offer = SP_NONE};
    stage->packing = stage->vacant;
    bool fits = try_sites(stage, gang, false, &site) || try_sites(stage, gang, true, &site);
    if (fits) {
        sp_packing_empty(stage->packing);
        sp_gang_want(stage, gang, site, -1);
        sp_packing_commit(stage->packing);
        leave(stage, site);
    }
    stage->packing = shared;
    return fits;
}

bool sp_gang_admit(sp_stage *stage, size_t gang, bool repack) {
    stage->admitted[gang] = try_sites(stage, gang, false, &stage->sites[gang]);
    if (stage->admitted[gang] || !repack)
        return stage->admitted[gang];
    if (sp_gang_chooses_site(&stage->work->gangs[gang]) && !fits_alone(stage, gang))
        stage->possible[gang] = false;
    else
        stage->admitted[gang] = try_sites(stage, gang, true, &stage->sites[gang]);
    return stage->admitted[gang];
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
    sp_sites sites = sp_gang_sites(stage, gang, true);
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
    sp_gang_confine(stage, gang, old);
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
