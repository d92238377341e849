/* A repair adds a copy only if it passes after all the others. Under a spread that also counts
 * other work, or as the first of an affinity, one may still pass earlier. Only a replay can tell.
 */
#include "plan/topology_insertion.h"

#include "pack/tuning.h"
#include "plan/topology_repair_state.h"

typedef struct inserter {
    sp_repair_state repair;
    size_t shape;
    const sp_profile *profile;
    uint64_t deadline;
    sp_serving found;
} inserter;

static bool order_may_help(const sp_topology *topology, const sp_profile *profile) {
    size_t rules = 0;
    for (size_t c = 0; c < profile->checks.count; c++) {
        const sp_check *check = &profile->checks.at[c];
        const sp_tally *tally = &topology->tallies.at[check->tally];
        if (tally->kind <= SP_AFFINITY)
            rules += 1 + (tally->profiles.count > (size_t)check->counts_itself);
    }
    return rules > 1;
}

/* Before any waiting work, and with the least counts as high as they get. */
static bool may_pass_earlier(const inserter *work, sp_location where) {
    const sp_capacity_map *map = work->repair.map;
    sp_domain_counts *counts = work->repair.counts;
    for (size_t c = 0; c < work->profile->checks.count; c++) {
        const sp_check *check = &work->profile->checks.at[c];
        sp_rule_kind kind = map->topology->tallies.at[check->tally].kind;
        size_t domain = sp_counts_domain(counts, check->tally, where);
        map->packer->ticks += 30;
        if (sp_counts_passes(counts, work->profile, check, where))
            continue;
        if (domain == SP_NONE || kind > SP_AFFINITY)
            return false;
        int64_t running = sp_counts_count(map->surely, check->tally, domain);
        if (kind == SP_SPREAD
                ? running + check->counts_itself - sp_counts_least(counts, check) > check->max_skew
                : !check->counts_itself || sp_counts_total(map->surely, check->tally))
            return false;
    }
    return true;
}

static bool looks_at_nodes(const inserter *work) {
    const sp_topology *topology = work->repair.map->topology;
    bool any = false;
    for (size_t c = 0; c < work->profile->checks.count; c++)
        any |= sp_tally_scope(topology, work->profile->checks.at[c].tally)->by_node;
    for (size_t t = 0; t < work->profile->tallies.count; t++)
        any |= sp_tally_scope(topology, work->profile->tallies.at[t])->by_node;
    return any;
}

/* Whether all binds with one more copy on the host. Sets *tried if it has room for that. */
static bool binds_on(inserter *work, sp_repair_host own, bool *tried) {
    sp_repair_state *repair = &work->repair;
    const sp_supply *supply = repair->repairer->supply;
    if (!may_pass_earlier(work, own.where) || !sp_repair_admits(repair, &own, work->shape) ||
        !sp_repair_holds(repair, own.bin, own.pattern) ||
        !sp_open_bin_add(&repair->packer->open_bin, work->shape, 1))
        return false;
    *tried = true;
    sp_mark mark = sp_arena_mark(repair->arena);
    sp_host_pattern before = *own.pattern;
    sp_repair_take_open_bin(repair, &own);
    sp_serving trial = sp_serving_copy(repair->arena, repair->work, &repair->serving);
    *own.pattern = before;
    trial.served = repair->repairer->counts;
    sp_drop_empty_batches(&trial);
    sp_bound_serving bound =
        sp_bind(repair->arena, supply->rules, sp_fleet_for(repair->arena, supply, &trial), &trial);
    repair->packer->ticks += bound.ticks + 100 * repair->hosts.count;
    if (bound.dropped)
        sp_arena_rewind(repair->arena, mark);
    else
        work->found = trial;
    return !bound.dropped;
}

static bool binds_on_a_host(inserter *work) {
    sp_repair_state *repair = &work->repair;
    bool *tried = SP_NEW(repair->arena, bool, repair->map->topology->site_examples.count);
    bool each = looks_at_nodes(work);
    for (size_t h = 0; h < repair->hosts.count && !sp_packer_spent(repair->packer, work->deadline);
         h++) {
        sp_repair_host own = repair->hosts.at[h];
        if ((each || !tried[own.where.site]) && binds_on(work, own, &tried[own.where.site]))
            return true;
    }
    return false;
}

/* Of the cheapest type on each site that has room for a copy. */
static bool binds_on_a_launch(inserter *work) {
    sp_repair_state *repair = &work->repair;
    const sp_model *model = repair->map->model;
    bool *tried = SP_NEW(repair->arena, bool, repair->map->topology->site_examples.count);
    bool may_launch = repair->work->shapes[work->shape].priority >= repair->work->min_priority;
    size_t batches = repair->serving.batches.count, hosts = repair->hosts.count;
    for (size_t o = 0;
         o < model->instance.offer_count && !sp_packer_spent(repair->packer, work->deadline); o++) {
        const sp_offer *offer = &model->instance.offers[o];
        size_t type = model->origins[o].type, site = sp_model_site(model, offer->first_bin);
        repair->packer->ticks += 10;
        if (tried[site] || (offer->cost && !may_launch) ||
            !sp_repair_is_next_of_type(repair, &model->origins[o]) ||
            !sp_usage_may_use(&repair->usage, type) ||
            !may_pass_earlier(work, (sp_location){site, repair->next_host}))
            continue;
        if (binds_on(work, *sp_repair_add_batch(repair, SP_NONE, type), &tried[site]))
            return true;
        repair->serving.batches.count = batches;
        repair->hosts.count = hosts;
    }
    return false;
}

static bool lacks_copies(const sp_repairer *repairer, const sp_serving *serving, size_t index) {
    const sp_shape *shape = &repairer->map.work->shapes[index];
    for (size_t m = 0; !shape->of_gangs && m < shape->member_count; m++)
        if (serving->served[shape->members[m]] < repairer->counts[shape->members[m]])
            return true;
    return false;
}

static void insert_shape(const sp_repairer *repairer, inserter *work, sp_scored *best) {
    sp_arena *scratch = repairer->planner->scratch;
    sp_mark mark = sp_arena_mark(scratch);
    bool intact = false, any = false;
    for (work->found = best->serving;; any = true) {
        work->repair =
            sp_repair_open(repairer, scratch, &work->found, (sp_repair_style){0}, &intact);
        sp_repair_list_hosts(&work->repair);
        if (!work->repair.left[work->shape] || !(binds_on_a_host(work) || binds_on_a_launch(work)))
            break;
    }
    if (any)
        sp_offer_serving(repairer, &work->found, best);
    sp_arena_rewind(scratch, mark);
}

void sp_insert_copies(const sp_repairer *repairer, sp_scored *best) {
    const sp_work *asked = repairer->map.work;
    inserter work = {.deadline = sp_packer_work(repairer->map.packer) + SP_INSERTION_TICKS};
    /* Each better serving has a score of its own, and may make way for more. */
    for (const sp_wide *before = NULL; best->score != before;) {
        before = best->score;
        for (work.shape = 0; work.shape < asked->shape_count; work.shape++) {
            work.profile = asked->members[asked->shapes[work.shape].members[0]].profile;
            if (work.profile && lacks_copies(repairer, &best->serving, work.shape) &&
                order_may_help(asked->topology, work.profile) &&
                !sp_packer_spent(repairer->map.packer, work.deadline))
                insert_shape(repairer, &work, best);
        }
    }
}
