#include "topology/terrain.h"

typedef struct surveyor {
    sp_terrain *terrain;
    size_t site_count;
    sp_names divisions, masks;
    SP_VECTOR(const size_t *) cells_of; /* by division */
    SP_VECTOR(const bool *) allowed;    /* by mask */
    bool *mask;                         /* this and the next are scratch, by site */
    size_t *listed;                     /* by the number of a cell: its place in a reach, plus 1 */
} surveyor;

int64_t sp_terrain_fit(const sp_terrain *terrain, size_t bin, size_t shape) {
    terrain->packer->ticks += 5;
    if (!sp_bin_holds(terrain->packer, bin, shape))
        return 0;
    sp_open_bin_reset(&terrain->packer->open_bin, bin);
    return sp_open_bin_fit_count(&terrain->packer->open_bin, shape,
                                 terrain->work->shapes[shape].count);
}

/* Whether an affinity can only be met beside work that is running already. */
static bool follows_running_work(const sp_terrain *terrain, const sp_profile *profile,
                                 const sp_check *check) {
    size_t counted = terrain->topology->tallies.at[check->tally].profiles.count;
    return !counted || (counted == 1 && sp_profile_counts_in(profile, check->tally) &&
                        sp_ledger_total(terrain->surely, check->tally));
}

static bool is_ruled_out(const sp_terrain *terrain, const sp_profile *profile,
                         const sp_check *check, size_t site) {
    sp_rule_kind kind = terrain->topology->tallies.at[check->tally].kind;
    const sp_scope *scope = sp_tally_scope(terrain->topology, check->tally);
    size_t domain = scope->domain_of[site];
    if (domain == SP_NONE)
        return kind <= SP_AFFINITY;
    if (scope->by_node || kind == SP_SPREAD)
        return false;
    if (kind == SP_AFFINITY)
        return follows_running_work(terrain, profile, check) &&
               !sp_ledger_count(terrain->possibly, check->tally, domain);
    return sp_ledger_count(terrain->surely, check->tally, domain) != 0;
}

static sp_pin allowed_sites(surveyor *survey, const sp_shape *shape) {
    const sp_terrain *terrain = survey->terrain;
    bool all = true;
    for (size_t site = 0; site < survey->site_count; site++) {
        survey->mask[site] = true;
        for (size_t m = 0; m < sp_shape_askers(shape); m++) {
            const sp_profile *profile = terrain->work->members[shape->members[m]].profile;
            for (size_t c = 0; profile && c < profile->checks.count; c++)
                survey->mask[site] &= !is_ruled_out(terrain, profile, &profile->checks.at[c], site);
        }
        all &= survey->mask[site];
    }
    if (all)
        return (sp_pin){0};
    uint64_t fingerprint = sp_hash(0, survey->mask, survey->site_count * sizeof(bool));
    size_t mask = sp_fingerprints_put(terrain->arena, &survey->masks, fingerprint);
    if (mask == survey->allowed.count)
        SP_PUSH(terrain->arena, survey->allowed,
                SP_COPY(terrain->arena, bool, survey->mask, survey->site_count));
    return (sp_pin){.allowed = survey->allowed.at[mask], .fingerprint = fingerprint};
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

static void divide(surveyor *survey, const sp_profile *profile, sp_reach *reach) {
    const sp_terrain *terrain = survey->terrain;
    size_t count = profile->tallies.count + profile->checks.count;
    for (size_t k = 0; k < count; k++) {
        const sp_scope *scope = contested_scope(terrain->topology, profile, k);
        if (scope)
            reach->division =
                sp_fingerprint(reach->division, (uint64_t)(scope - terrain->topology->scopes.at));
    }
    if (!reach->division)
        return;
    size_t division = sp_fingerprints_put(terrain->arena, &survey->divisions, reach->division);
    if (division == survey->cells_of.count) {
        size_t *cell_of = SP_NEW(terrain->arena, size_t, survey->site_count);
        sp_names cells = {0};
        for (size_t site = 0; site < survey->site_count; site++) {
            uint64_t domains = 0;
            for (size_t k = 0; k < count; k++) {
                const sp_scope *scope = contested_scope(terrain->topology, profile, k);
                domains = sp_fingerprint(domains, scope ? scope->domain_of[site] : 0);
            }
            cell_of[site] = sp_fingerprints_put(terrain->arena, &cells, domains);
        }
        SP_PUSH(terrain->arena, survey->cells_of, cell_of);
    }
    reach->cell_of = survey->cells_of.at[division];
    reach->division = sp_hash(0, reach->cell_of, survey->site_count * sizeof(size_t));
}

static void measure_cells(surveyor *survey, size_t shape, sp_reach *reach) {
    const sp_terrain *terrain = survey->terrain;
    const sp_instance *instance = &terrain->model->instance;
    int64_t all = terrain->work->shapes[shape].count;
    for (size_t b = 0; b < instance->bin_count; b++) {
        size_t site = sp_model_site(terrain->model, b);
        size_t *listed = &survey->listed[reach->cell_of[site]];
        if (!sp_pin_allows(&reach->allowed, site) ||
            (*listed && reach->cells.at[*listed - 1].room == all))
            continue;
        const sp_row *own = &instance->rows[sp_offer_of(instance, b)->charges->row];
        sp_wide hosts = own->unproven ? all : SP_MIN(own->capacity, all);
        sp_wide room = hosts * instance->bins[b].per_purchase * sp_terrain_fit(terrain, b, shape);
        if (room <= 0)
            continue;
        if (!*listed) {
            SP_PUSH(terrain->arena, reach->cells, (sp_cell){site, reach->cell_of[site], 0});
            *listed = reach->cells.count;
        }
        sp_cell *cell = &reach->cells.at[*listed - 1];
        cell->room = (int64_t)SP_MIN(cell->room + room, all);
    }
    for (size_t c = 0; c < reach->cells.count; c++)
        survey->listed[reach->cells.at[c].number] = 0;
}

static void find_bins(sp_terrain *terrain) {
    const sp_model *model = terrain->model;
    const sp_cluster *cluster = model->rules->cluster;
    terrain->offer_of = SP_NEW(terrain->arena, size_t, cluster->type_count);
    terrain->bin_of = SP_NEW(terrain->arena, size_t, cluster->node_count);
    for (size_t n = 0; n < cluster->node_count; n++)
        terrain->bin_of[n] = SP_NONE;
    for (size_t o = 0; o < model->instance.offer_count; o++) {
        const sp_offer *offer = &model->instance.offers[o];
        sp_indices nodes = model->origins[o].nodes;
        if (model->origins[o].role == SP_LAUNCHABLE)
            terrain->offer_of[model->origins[o].type] = o;
        for (size_t n = 0; n < nodes.count;)
            for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
                for (int64_t h = 0; h < model->instance.bins[b].per_purchase; h++)
                    terrain->bin_of[nodes.at[n++]] = b;
    }
}

void sp_terrain_survey(sp_terrain *terrain, sp_arena *scratch, const sp_supply *supply,
                       sp_callbacks *callbacks) {
    sp_arena *arena = terrain->arena;
    const sp_work *work = terrain->work = &supply->rules->demands;
    terrain->topology = work->topology;
    bool *included = SP_NEW(arena, bool, work->shape_count);
    for (size_t s = 0; s < work->shape_count; s++)
        included[s] = true;
    terrain->model = sp_model_build(arena, scratch, supply, work, included);
    terrain->packer = sp_packer_new(arena, scratch, &terrain->model->instance, callbacks);
    find_bins(terrain);
    surveyor survey = {.terrain = terrain, .site_count = work->topology->site_examples.count};
    survey.mask = SP_NEW(arena, bool, survey.site_count);
    survey.listed = SP_NEW(arena, size_t, survey.site_count);
    terrain->reaches = SP_NEW(arena, sp_reach, work->shape_count);
    terrain->shapes_of = SP_NEW(arena, sp_indices, work->topology->profiles.count);
    for (size_t s = 0; s < work->shape_count; s++) {
        const sp_shape *shape = &work->shapes[s];
        if (!sp_shape_has_profile(work, shape))
            continue;
        terrain->reaches[s].allowed = allowed_sites(&survey, shape);
        for (size_t m = 0; m < sp_shape_askers(shape); m++)
            if (work->members[shape->members[m]].profile)
                SP_PUSH(arena, terrain->shapes_of[work->members[shape->members[m]].profile->index],
                        s);
        if (!shape->composite)
            divide(&survey, work->members[shape->members[0]].profile, &terrain->reaches[s]);
        if (terrain->reaches[s].cell_of)
            measure_cells(&survey, s, &terrain->reaches[s]);
    }
}

void sp_free_affinities(const sp_terrain *terrain, int64_t *levels) {
    const sp_topology *topology = terrain->topology;
    for (size_t p = 0; p < topology->profiles.count; p++) {
        const sp_profile *profile = topology->profiles.at[p];
        for (size_t c = 0; c < profile->checks.count; c++) {
            const sp_check *check = &profile->checks.at[c];
            if (topology->tallies.at[check->tally].kind == SP_AFFINITY &&
                !follows_running_work(terrain, profile, check))
                levels[check->tally] = SP_UNLIMITED;
        }
    }
}
