/* For each shape: the sites that running work leaves it, and its room in each cell. */
#include "topology/capacity_map.h"

typedef struct builder {
    sp_capacity_map *map;
    size_t site_count;
    sp_names divisions, masks;
    SP_VECTOR(const size_t *) cells_of; /* by division */
    SP_VECTOR(const bool *) allowed;    /* by mask */
    bool *mask;                         /* this and the next are scratch, by site */
    size_t *listed;                     /* by the number of a cell: its place in a reach, plus 1 */
} builder;

int64_t sp_capacity_map_fit(const sp_capacity_map *map, size_t bin, size_t shape) {
    map->packer->ticks += 5;
    if (!sp_bin_holds(map->packer, bin, shape))
        return 0;
    sp_open_bin_reset(&map->packer->open_bin, bin);
    return sp_open_bin_fit_count(&map->packer->open_bin, shape, map->work->shapes[shape].count);
}

/* Whether an affinity can only be met beside work that is running already. */
static bool follows_running_work(const sp_capacity_map *map, const sp_profile *profile,
                                 const sp_check *check) {
    size_t counted = map->topology->tallies.at[check->tally].profiles.count;
    return !counted || (counted == 1 && sp_profile_counts_in(profile, check->tally) &&
                        sp_counts_total(map->surely, check->tally));
}

static bool is_ruled_out(const sp_capacity_map *map, const sp_profile *profile,
                         const sp_check *check, size_t site) {
    sp_rule_kind kind = map->topology->tallies.at[check->tally].kind;
    const sp_scope *scope = sp_tally_scope(map->topology, check->tally);
    size_t domain = scope->domain_of[site];
    if (domain == SP_NONE)
        return kind <= SP_AFFINITY;
    if (scope->by_node || kind == SP_SPREAD)
        return false;
    if (kind == SP_AFFINITY)
        return follows_running_work(map, profile, check) &&
               !sp_counts_count(map->possibly, check->tally, domain);
    return sp_counts_count(map->surely, check->tally, domain) != 0;
}

static sp_pin allowed_sites(builder *build, const sp_shape *shape) {
    const sp_capacity_map *map = build->map;
    bool all = true;
    for (size_t site = 0; site < build->site_count; site++) {
        build->mask[site] = true;
        for (size_t m = 0; m < sp_shape_askers(shape); m++) {
            const sp_profile *profile = map->work->members[shape->members[m]].profile;
            for (size_t c = 0; profile && c < profile->checks.count; c++)
                build->mask[site] &= !is_ruled_out(map, profile, &profile->checks.at[c], site);
        }
        all &= build->mask[site];
    }
    if (all)
        return (sp_pin){0};
    uint64_t fingerprint =
        sp_fingerprint(1, sp_hash(0, build->mask, build->site_count * sizeof(bool)));
    size_t mask = sp_fingerprints_put(map->arena, &build->masks, fingerprint);
    if (mask == build->allowed.count)
        SP_PUSH(map->arena, build->allowed,
                SP_COPY(map->arena, bool, build->mask, build->site_count));
    return (sp_pin){.allowed = build->allowed.at[mask], .fingerprint = fingerprint};
}

/* The scope of the profile's k-th tally, or else check, if it is a label's and bears on where
 * waiting work may go. */
static const sp_scope *contested_scope(const sp_topology *topology, const sp_profile *profile,
                                       size_t k) {
    size_t index = k < profile->tallies.count
                       ? profile->tallies.at[k]
                       : profile->checks.at[k - profile->tallies.count].tally;
    const sp_tally *tally = &topology->tallies.at[index];
    const sp_scope *scope = &topology->scopes.at[tally->scope];
    return !scope->by_node && (tally->kind == SP_SPREAD || tally->profiles.count) ? scope : NULL;
}

static void divide(builder *build, const sp_profile *profile, sp_reach *reach) {
    const sp_capacity_map *map = build->map;
    size_t count = profile->tallies.count + profile->checks.count;
    for (size_t k = 0; k < count; k++) {
        const sp_scope *scope = contested_scope(map->topology, profile, k);
        if (scope)
            reach->division =
                sp_fingerprint(reach->division, (uint64_t)(scope - map->topology->scopes.at));
    }
    if (!reach->division)
        return;
    size_t division = sp_fingerprints_put(map->arena, &build->divisions, reach->division);
    if (division == build->cells_of.count) {
        size_t *cell_of = SP_NEW(map->arena, size_t, build->site_count);
        sp_names cells = {0};
        for (size_t site = 0; site < build->site_count; site++) {
            uint64_t domains = 0;
            for (size_t k = 0; k < count; k++) {
                const sp_scope *scope = contested_scope(map->topology, profile, k);
                domains = sp_fingerprint(domains, scope ? scope->domain_of[site] : 0);
            }
            cell_of[site] = sp_fingerprints_put(map->arena, &cells, domains);
        }
        SP_PUSH(map->arena, build->cells_of, cell_of);
    }
    reach->cell_of = build->cells_of.at[division];
    reach->division = sp_hash(0, reach->cell_of, build->site_count * sizeof(size_t));
}

static void measure_cells(builder *build, size_t shape, sp_reach *reach) {
    const sp_capacity_map *map = build->map;
    const sp_instance *instance = &map->model->instance;
    int64_t all = map->work->shapes[shape].count;
    for (size_t b = 0; b < instance->bin_count; b++) {
        size_t site = sp_model_site(map->model, b);
        size_t *listed = &build->listed[reach->cell_of[site]];
        if (!sp_pin_allows(&reach->allowed, site) ||
            (*listed && reach->cells.at[*listed - 1].room == all))
            continue;
        const sp_row *own = &instance->rows[sp_offer_of(instance, b)->charges->row];
        sp_wide hosts = own->unproven ? all : SP_MIN(own->capacity, all);
        sp_wide room = hosts * instance->bins[b].per_purchase * sp_capacity_map_fit(map, b, shape);
        if (room <= 0)
            continue;
        if (!*listed) {
            SP_PUSH(map->arena, reach->cells, (sp_cell){site, reach->cell_of[site], 0});
            *listed = reach->cells.count;
        }
        sp_cell *cell = &reach->cells.at[*listed - 1];
        cell->room = (int64_t)SP_MIN(cell->room + room, all);
    }
    for (size_t c = 0; c < reach->cells.count; c++)
        build->listed[reach->cells.at[c].number] = 0;
}

static void find_bins(sp_capacity_map *map) {
    const sp_model *model = map->model;
    const sp_cluster *cluster = model->rules->cluster;
    map->offer_of = SP_NEW(map->arena, size_t, cluster->type_count);
    map->bin_of = SP_NEW(map->arena, size_t, cluster->node_count);
    for (size_t n = 0; n < cluster->node_count; n++)
        map->bin_of[n] = SP_NONE;
    for (size_t o = 0; o < model->instance.offer_count; o++) {
        const sp_offer *offer = &model->instance.offers[o];
        sp_indices nodes = model->origins[o].nodes;
        if (model->origins[o].role == SP_LAUNCHABLE)
            map->offer_of[model->origins[o].type] = o;
        for (size_t n = 0; n < nodes.count;)
            for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
                for (int64_t h = 0; h < model->instance.bins[b].per_purchase; h++)
                    map->bin_of[nodes.at[n++]] = b;
    }
}

/* Demands that fit no node lose their copies and their needs, so that they cannot sway a search. */
static const sp_work *without_misfits(sp_arena *arena, const sp_rules *rules) {
    sp_work *work = SP_COPY(arena, sp_work, &rules->demands, 1);
    work->members = SP_COPY(arena, sp_member, work->members, work->member_count);
    work->shapes = SP_COPY(arena, sp_shape, work->shapes, work->shape_count);
    for (size_t s = 0; s < work->shape_count; s++) {
        sp_shape *shape = &work->shapes[s];
        sp_request request = sp_request_of(arena, &work->members[shape->members[0]], 1);
        if (shape->of_gangs || sp_match_judge(rules->matcher, &(sp_subject){.anchor = SP_NONE},
                                              &request, &rules->matcher->found) == SP_MATCH_FITS)
            continue;
        shape->count = 0;
        for (size_t m = 0; m < shape->member_count; m++) {
            work->members[shape->members[m]].count = 0;
            work->members[shape->members[m]].need_count = 0;
        }
    }
    return work;
}

void sp_capacity_map_build(sp_capacity_map *map, sp_arena *scratch, const sp_supply *supply,
                           sp_callbacks *callbacks) {
    sp_arena *arena = map->arena;
    const sp_work *work = map->work = without_misfits(arena, supply->rules);
    map->topology = work->topology;
    bool *included = SP_NEW(arena, bool, work->shape_count);
    for (size_t s = 0; s < work->shape_count; s++)
        included[s] = true;
    map->model = sp_model_build(arena, scratch, supply, work, included);
    map->packer = sp_packer_new(arena, scratch, &map->model->instance, callbacks);
    find_bins(map);
    builder build = {.map = map, .site_count = work->topology->site_examples.count};
    build.mask = SP_NEW(arena, bool, build.site_count);
    build.listed = SP_NEW(arena, size_t, build.site_count);
    map->reaches = SP_NEW(arena, sp_reach, work->shape_count);
    map->shapes_of = SP_NEW(arena, sp_indices, work->topology->profiles.count);
    for (size_t s = 0; s < work->shape_count; s++) {
        const sp_shape *shape = &work->shapes[s];
        if (!sp_shape_has_profile(work, shape))
            continue;
        map->reaches[s].allowed = allowed_sites(&build, shape);
        for (size_t m = 0; m < sp_shape_askers(shape); m++)
            if (work->members[shape->members[m]].profile)
                SP_PUSH(arena, map->shapes_of[work->members[shape->members[m]].profile->index], s);
        if (!shape->composite)
            divide(&build, work->members[shape->members[0]].profile, &map->reaches[s]);
        if (map->reaches[s].cell_of)
            measure_cells(&build, s, &map->reaches[s]);
    }
}

void sp_free_affinities(const sp_capacity_map *map, int64_t *levels) {
    const sp_topology *topology = map->topology;
    for (size_t p = 0; p < topology->profiles.count; p++) {
        const sp_profile *profile = topology->profiles.at[p];
        for (size_t c = 0; c < profile->checks.count; c++) {
            const sp_check *check = &profile->checks.at[c];
            if (topology->tallies.at[check->tally].kind == SP_AFFINITY &&
                !follows_running_work(map, profile, check))
                levels[check->tally] = SP_UNLIMITED;
        }
    }
}
