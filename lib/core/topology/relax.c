/* What every valid plan satisfies: the copies that a spread or an anti-affinity forces into each
 * domain, and the highest that the least count of a spread over nodes can rise. */
#include "pack/tuning.h"
#include "topology/split.h"

/* One domain, for one shape and one of its checks. */
typedef struct domain_room {
    size_t domain;
    int64_t room, running;
} domain_room;

typedef struct spread_bound {
    const sp_capacity_map *map;
    const sp_check *check;
    int64_t copies;
    int64_t helpers; /* copies of other shapes that the tally counts */
    domain_room *domains;
    size_t count;
} spread_bound;

/* The waiting copies that a tally counts. */
static int64_t copies_counted(const sp_capacity_map *map, size_t tally) {
    const sp_work *work = map->work;
    sp_indices profiles = map->topology->tallies.at[tally].profiles;
    int64_t copies = 0;
    for (size_t p = 0; p < profiles.count; p++) {
        sp_indices shapes = map->shapes_of[profiles.at[p]];
        for (size_t s = 0; s < shapes.count; s++) {
            const sp_shape *shape = &work->shapes[shapes.at[s]];
            copies += shape->composite ? work->gangs[shape->gang].copies : shape->count;
        }
    }
    return SP_MIN(copies, SP_UNLIMITED);
}

/* How many copies the other domains could take while the least count is `least`. */
static int64_t room_elsewhere(const spread_bound *force, size_t own, int64_t least) {
    int64_t room = 0;
    for (size_t d = 0; d < force->count; d++) {
        const domain_room *other = &force->domains[d];
        int64_t allowed =
            force->check->max_skew ? least + force->check->max_skew - other->running : 1;
        room += d == own ? 0 : SP_MAX(SP_MIN(allowed, other->room), 0);
    }
    return room;
}

/* The fewest copies in one domain with which the others can take the rest. */
static int64_t forced_into(const spread_bound *force, size_t own) {
    const sp_capacity_map *map = force->map;
    size_t tally = force->check->tally, domain = force->domains[own].domain;
    /* A domain that need not exist holds the others back only if there are too few without it. */
    bool holds_back =
        sp_counts_has_domain(map->surely, tally, domain) ||
        (int64_t)sp_tally_scope(map->topology, tally)->domain_count <= force->check->min_domains;
    int64_t present = sp_counts_count(map->possibly, tally, domain) + force->helpers;
    int64_t low = 0;
    for (int64_t high = force->domains[own].room; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (middle + room_elsewhere(force, own, holds_back ? present + middle : SP_UNLIMITED) >=
            force->copies)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void list_domains(spread_bound *force, const sp_reach *reach) {
    const sp_capacity_map *map = force->map;
    const sp_scope *scope = sp_tally_scope(map->topology, force->check->tally);
    force->domains = SP_NEW(map->arena, domain_room, reach->cells.count);
    for (size_t c = 0; c < reach->cells.count; c++) {
        size_t domain = scope->domain_of[reach->cells.at[c].site], d = 0;
        if (domain == SP_NONE) {
            force->count = 0;
            return;
        }
        while (d < force->count && force->domains[d].domain != domain)
            d++;
        force->count += d == force->count;
        force->domains[d] = (domain_room){
            domain, SP_MIN(force->domains[d].room + reach->cells.at[c].room, force->copies),
            sp_counts_count(map->surely, force->check->tally, domain)};
    }
}

static sp_parts forced_parts(const sp_capacity_map *map, size_t shape, const sp_check *check,
                             int64_t *rest) {
    const sp_reach *reach = &map->reaches[shape];
    const sp_scope *scope = sp_tally_scope(map->topology, check->tally);
    sp_rule_kind kind = map->topology->tallies.at[check->tally].kind;
    sp_parts parts = {0};
    if (scope->by_node || !check->counts_itself || (kind != SP_SPREAD && kind != SP_ANTI_AFFINITY))
        return parts;
    spread_bound force = {map, check, *rest,
                          .helpers =
                              copies_counted(map, check->tally) - map->work->shapes[shape].count};
    list_domains(&force, reach);
    uint64_t division =
        sp_hash(0, scope->domain_of, map->topology->site_examples.count * sizeof(size_t));
    for (size_t d = 0; d < force.count; d++) {
        int64_t count = forced_into(&force, d);
        count = SP_MIN(count, kind == SP_SPREAD ? *rest : *rest > 0);
        if (count)
            SP_PUSH(map->arena, parts,
                    (sp_part){shape,
                              sp_pin_to(reach, scope->domain_of, force.domains[d].domain, division),
                              count});
        *rest -= count;
    }
    return parts;
}

/* By the check that forces the most. */
static void add_parts(const sp_capacity_map *map, size_t shape, int64_t copies, sp_parts *parts) {
    const sp_reach *reach = &map->reaches[shape];
    const sp_profile *profile = map->work->members[map->work->shapes[shape].members[0]].profile;
    bool divided = reach->cell_of && reach->cells.count <= SP_MOST_FORCED_CELLS;
    sp_parts best = {0};
    int64_t least = copies;
    for (size_t c = 0; divided && c < profile->checks.count; c++) {
        int64_t rest = copies;
        sp_parts forced = forced_parts(map, shape, &profile->checks.at[c], &rest);
        best = rest < least ? forced : best;
        least = SP_MIN(least, rest);
    }
    for (size_t p = 0; p < best.count; p++)
        SP_PUSH(map->arena, *parts, best.at[p]);
    if (least || !best.count)
        SP_PUSH(map->arena, *parts, (sp_part){shape, reach->allowed, least});
}

/* The most that the tally could gain on one node of the bin, if that is under `enough`. */
static int64_t most_gained(const sp_capacity_map *map, size_t tally, size_t bin, int64_t enough) {
    sp_indices profiles = map->topology->tallies.at[tally].profiles;
    int64_t copies = 0;
    for (size_t p = 0; bin != SP_NONE && p < profiles.count && copies < enough; p++) {
        sp_indices shapes = map->shapes_of[profiles.at[p]];
        for (size_t s = 0; s < shapes.count && copies < enough; s++) {
            int64_t fit = sp_capacity_map_fit(map, bin, shapes.at[s]);
            copies += fit && map->work->shapes[shapes.at[s]].composite ? enough : fit;
        }
    }
    return copies;
}

static int64_t highest_level(const sp_capacity_map *map, size_t tally) {
    const sp_topology *topology = map->topology;
    const sp_scope *scope = sp_tally_scope(topology, tally);
    int64_t waiting = copies_counted(map, tally);
    int64_t level = (sp_counts_total(map->possibly, tally) + waiting) /
                    SP_MAX(sp_counts_domains(map->surely, tally), 1);
    for (size_t n = 0; level && n < map->model->rules->cluster->node_count; n++) {
        if (!map->stays[n] || scope->domain_of[sp_site_of(topology, n, SP_NONE)] == SP_NONE)
            continue;
        int64_t running = sp_counts_count(map->surely, tally, n);
        int64_t gained = most_gained(map, tally, map->bin_of[n], level - running);
        waiting -= !running;
        level = waiting < 0 ? 0 : SP_MIN(level, running + gained);
    }
    return level;
}

static const int64_t *highest_levels(const sp_capacity_map *map) {
    const sp_topology *topology = map->topology;
    int64_t *levels = SP_NEW(map->arena, int64_t, topology->tallies.count);
    for (size_t t = 0; t < topology->tallies.count; t++)
        if (topology->tallies.at[t].checked && topology->tallies.at[t].kind == SP_SPREAD &&
            sp_tally_scope(topology, t)->by_node)
            levels[t] = highest_level(map, t);
    sp_free_affinities(map, levels);
    return levels;
}

sp_split sp_relax(const sp_capacity_map *map, const int64_t *counts) {
    const sp_work *work = map->work;
    sp_parts parts = {0};
    for (size_t s = 0; s < work->shape_count; s++) {
        const sp_shape *shape = &work->shapes[s];
        int64_t copies = shape->count;
        for (size_t m = 0; counts && !shape->composite && m < shape->member_count; m++)
            copies -= work->members[shape->members[m]].count - counts[shape->members[m]];
        add_parts(map, s, copies, &parts);
    }
    return sp_split_work(map->arena, work, parts, counts, highest_levels(map));
}
