/* Binds the copies one at a time to cells, as a scheduler would to nodes. Where that leaves some
 * over, the component is tried again with choices made at random. */
#include "pack/tuning.h"
#include "topology/split.h"

typedef struct assigner {
    sp_assignment *assignment;
    const sp_capacity_map *map;
    sp_domain_counts *counts;
    int64_t **trial; /* as `assigned` */
    int64_t *left;   /* by shape */
    bool random, scattered;
} assigner;

static const sp_profile *profile_of(const sp_capacity_map *map, size_t shape) {
    return map->work->members[map->work->shapes[shape].members[0]].profile;
}

static int64_t **by_cell(const sp_capacity_map *map) {
    int64_t **table = SP_NEW(map->arena, int64_t *, map->work->shape_count);
    for (size_t s = 0; s < map->work->shape_count; s++)
        table[s] = SP_NEW(map->arena, int64_t, map->reaches[s].cells.count);
    return table;
}

sp_assignment sp_assignment_new(const sp_capacity_map *map) {
    sp_assignment assignment = {.map = map};
    assignment.wanted = SP_NEW(map->arena, int64_t, map->work->shape_count);
    assignment.hinted = by_cell(map);
    assignment.most = by_cell(map);
    assignment.assigned = by_cell(map);
    assignment.opened = SP_NEW(map->arena, bool, map->topology->site_examples.count);
    for (size_t s = 0; s < map->work->shape_count; s++) {
        /* The packer cannot keep waiting work on one node, so the repair places such copies. */
        const sp_shape *shape = &map->work->shapes[s];
        const sp_check *affinity = sp_node_check(map->topology, profile_of(map, s), SP_AFFINITY);
        bool left_out = affinity && !shape->of_gangs &&
                        map->topology->tallies.at[affinity->tally].profiles.count;
        assignment.wanted[s] = left_out ? 0 : shape->count;
        for (size_t c = 0; c < map->reaches[s].cells.count; c++)
            assignment.most[s][c] = map->reaches[s].cells.at[c].room;
    }
    return assignment;
}

/* Whether a node there would add a domain to a spread that counts the profile. */
static bool adds_domain(const assigner *work, const sp_profile *profile, size_t site) {
    const sp_topology *topology = work->map->topology;
    for (size_t t = 0; t < profile->tallies.count; t++) {
        size_t tally = profile->tallies.at[t];
        const sp_scope *scope = sp_tally_scope(topology, tally);
        if (scope->spread && !scope->by_node && scope->domain_of[site] != SP_NONE &&
            !sp_counts_has_domain(work->counts, tally, scope->domain_of[site]))
            return true;
    }
    return false;
}

/* Whether the others of its shape will have to join this copy. */
static bool leads(const assigner *work, const sp_profile *profile) {
    for (size_t c = 0; c < profile->checks.count; c++) {
        size_t tally = profile->checks.at[c].tally;
        if (work->map->topology->tallies.at[tally].kind == SP_AFFINITY &&
            !sp_counts_total(work->counts, tally))
            return true;
    }
    return false;
}

static bool assign_copy(assigner *work, size_t shape) {
    const sp_assignment *assignment = work->assignment;
    const sp_reach *reach = &work->map->reaches[shape];
    const sp_profile *profile = profile_of(work->map, shape);
    int64_t *taken = work->trial[shape];
    bool first = leads(work, profile);
    size_t best = SP_NONE;
    int64_t best_merit = -1;
    for (size_t c = 0; c < reach->cells.count; c++) {
        size_t site = reach->cells.at[c].site;
        if (taken[c] >= assignment->most[shape][c])
            continue;
        int64_t merit = work->random ? (int64_t)sp_random_below(work->map->packer, 1024)
                        : taken[c] < assignment->hinted[shape][c]
                            ? 2
                            : !adds_domain(work, profile, site);
        /* Work that others must join serves most where it is scattered. */
        merit += work->scattered && !taken[c] ? 1024 : 0;
        merit += first ? 2048 * assignment->most[shape][c] : 0;
        if (merit > best_merit &&
            !sp_counts_refusal(work->counts, profile, (sp_location){site, SP_NONE})) {
            best = c;
            best_merit = merit;
        }
    }
    work->map->packer->ticks += 30 * reach->cells.count;
    if (best == SP_NONE)
        return false;
    sp_counts_bind(work->counts, profile, (sp_location){reach->cells.at[best].site, SP_NONE}, 1);
    taken[best]++;
    work->left[shape]--;
    return true;
}

/* Work with no rule of its own goes last, where it holds no other back. Returns what is left. */
static int64_t assign_shapes(assigner *work, const size_t *shapes, size_t count) {
    const sp_capacity_map *map = work->map;
    int64_t left = 0;
    for (size_t k = 0; k < count; k++)
        left += work->left[shapes[k]] = work->assignment->wanted[shapes[k]];
    for (int idle_rounds = 0; left && idle_rounds < 2;) {
        int64_t before = left;
        size_t start = work->random ? sp_random_below(map->packer, count) : 0;
        for (size_t k = 0; k < count; k++) {
            size_t shape = shapes[(start + k) % count];
            if (work->left[shape] && (idle_rounds || profile_of(map, shape)->checks.count))
                left -= assign_copy(work, shape);
        }
        idle_rounds = left < before ? 0 : idle_rounds + 1;
    }
    return left;
}

static void take_back(assigner *work, size_t shape, bool keep) {
    const sp_reach *reach = &work->map->reaches[shape];
    for (size_t c = 0; c < reach->cells.count; c++) {
        if (work->trial[shape][c])
            sp_counts_bind(work->counts, profile_of(work->map, shape),
                           (sp_location){reach->cells.at[c].site, SP_NONE}, -work->trial[shape][c]);
        if (keep)
            work->assignment->assigned[shape][c] = work->trial[shape][c];
        work->trial[shape][c] = 0;
    }
}

static void assign_component(assigner *work, const size_t *shapes, size_t count) {
    int64_t least = INT64_MAX;
    uint64_t deadline = sp_packer_work(work->map->packer) + SP_ASSIGNMENT_TICKS;
    for (int tries = 0; least && tries < (count > 1 ? SP_ASSIGNMENT_TRIES : 2) &&
                        (!tries || !sp_packer_spent(work->map->packer, deadline));
         tries++) {
        work->random = tries > 0;
        work->scattered = tries % 2;
        int64_t left = assign_shapes(work, shapes, count);
        for (size_t k = 0; k < count; k++)
            take_back(work, shapes[k], left < least);
        least = SP_MIN(least, left);
    }
}

/* A domain that one shape opens lowers the least count for all. Returns whether any was. */
static bool open_domains(assigner *work) {
    const sp_capacity_map *map = work->map;
    bool any = false;
    for (size_t s = 0; s < map->work->shape_count; s++) {
        for (size_t c = 0; c < map->reaches[s].cells.count; c++) {
            size_t site = map->reaches[s].cells.at[c].site;
            if (!work->assignment->assigned[s][c] || !adds_domain(work, profile_of(map, s), site))
                continue;
            sp_counts_add_hosts(work->counts, site, 1);
            any = work->assignment->opened[site] = true;
        }
    }
    return any;
}

static sp_parts parts_of(const sp_assignment *assignment) {
    const sp_capacity_map *map = assignment->map;
    sp_parts parts = {0};
    for (size_t s = 0; s < map->work->shape_count; s++) {
        const sp_reach *reach = &map->reaches[s];
        size_t before = parts.count;
        for (size_t c = 0; c < reach->cells.count; c++)
            if (assignment->assigned[s][c])
                SP_PUSH(map->arena, parts,
                        (sp_part){s,
                                  sp_pin_to(reach, reach->cell_of, reach->cells.at[c].number,
                                            reach->division),
                                  assignment->assigned[s][c]});
        if (parts.count == before)
            SP_PUSH(map->arena, parts,
                    (sp_part){s, reach->allowed, reach->cell_of ? 0 : assignment->wanted[s]});
    }
    return parts;
}

sp_split sp_assign(sp_assignment *assignment, sp_domain_counts *counts) {
    const sp_capacity_map *map = assignment->map;
    const sp_topology *topology = map->topology;
    assigner work = {assignment, map, counts, by_cell(map),
                     .left = SP_NEW(map->arena, int64_t, map->work->shape_count)};
    sp_indices *components = SP_NEW(map->arena, sp_indices, topology->profiles.count);
    sp_indices order = {0};
    for (size_t s = 0; s < map->work->shape_count; s++) {
        if (!map->reaches[s].cell_of)
            continue;
        size_t component = profile_of(map, s)->component;
        if (!components[component].count)
            SP_PUSH(map->arena, order, component);
        SP_PUSH(map->arena, components[component], s);
    }
    for (size_t site = 0; site < topology->site_examples.count; site++)
        sp_counts_add_hosts(counts, site, assignment->opened[site]);
    for (int pass = 0; !pass || (open_domains(&work) && pass < SP_ASSIGNMENT_PASSES); pass++)
        for (size_t k = 0; k < order.count; k++)
            assign_component(&work, components[order.at[k]].at, components[order.at[k]].count);
    int64_t *levels = SP_NEW(map->arena, int64_t, topology->tallies.count);
    sp_free_affinities(map, levels);
    return sp_split_work(map->arena, map->work, parts_of(assignment), NULL, levels);
}
