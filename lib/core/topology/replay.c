/* A depth-first search for each component. Its first descent goes round the nodes, a copy at a
 * time, which is enough for one rule; where rules interact, it tries one more careful order, and
 * then backtracks for a while. */
#include "topology/replay.h"

#include "base/sort.h"
#include "pack/tuning.h"
#include "topology/least_harm.h"

typedef struct binding_rank {
    size_t component;
    bool late; /* it has no spread or affinity of its own, so only others could need it early */
    int64_t priority;
    size_t round; /* how many of its profile come before it on its site */
} binding_rank;

/* One copy on the path, and where the search for the copy in its place goes on. */
typedef struct step {
    size_t binding, tried;
    size_t cursors[2]; /* among the early bindings, and the late */
} step;

typedef struct search {
    sp_arena *arena;
    const sp_topology *topology;
    sp_domain_counts *counts;
    sp_binding **bindings; /* of one component, the early first */
    size_t count, early;
    int64_t early_left;
    step *path;
    size_t depth;
    uint64_t state; /* a fingerprint of what is bound */
    sp_names dead_ends;
    uint64_t checks;
} search;

static bool is_late(const sp_topology *topology, const sp_profile *profile) {
    for (size_t c = 0; c < profile->checks.count; c++)
        if (topology->tallies.at[profile->checks.at[c].tally].kind <= SP_AFFINITY)
            return false;
    return true;
}

static int by_turn(const void *context, size_t first, size_t second) {
    const binding_rank *a = (const binding_rank *)context + first,
                       *b = (const binding_rank *)context + second;
    if (a->component != b->component)
        return SP_ORDER(a->component, b->component);
    if (a->late != b->late)
        return SP_ORDER(a->late, b->late);
    return a->priority != b->priority ? SP_ORDER(b->priority, a->priority)
                                      : SP_ORDER(a->round, b->round);
}

static void move(search *work, size_t index, int copies) {
    sp_binding *binding = work->bindings[index];
    sp_counts_bind(work->counts, binding->profile, binding->where, copies);
    binding->bound += copies;
    work->early_left -= index < work->early ? copies : 0;
    work->state += sp_fingerprint(0, index) * (uint64_t)copies;
}

static bool may_bind(search *work, size_t index) {
    const sp_binding *binding = work->bindings[index];
    if (binding->bound == binding->count)
        return false;
    uint64_t next = work->state + sp_fingerprint(0, index);
    work->checks++;
    return !sp_counts_refusal(work->counts, binding->profile, binding->where) &&
           sp_names_find_bytes(&work->dead_ends, &next, sizeof next) == SP_NONE;
}

static bool descend(search *work) {
    step *here = &work->path[work->depth];
    if (!work->early_left)
        here->tried = SP_MAX(here->tried, work->early);
    while (here->tried < work->count) {
        bool late = here->tried >= work->early;
        size_t first = late ? work->early : 0, size = late ? work->count - first : work->early;
        size_t offset = (here->cursors[late] + here->tried++ - first) % size;
        if (!may_bind(work, first + offset))
            continue;
        move(work, here->binding = first + offset, 1);
        here[1] = (step){.cursors = {here->cursors[0], here->cursors[1]}};
        here[1].cursors[late] = offset + 1;
        work->depth++;
        return true;
    }
    return false;
}

/* With one rule, or anti-affinity alone, no other order binds all where the first did not. */
static bool order_matters(const search *work) {
    const sp_profile *profile = work->bindings[0]->profile;
    for (size_t b = 0; b < work->count; b++)
        if (work->bindings[b]->profile != profile)
            return work->early != 0;
    size_t rules = 0;
    for (size_t c = 0; c < profile->checks.count; c++)
        rules += work->topology->tallies.at[profile->checks.at[c].tally].kind <= SP_AFFINITY;
    return rules > 1;
}

static void backtrack(search *work, size_t copies) {
    int64_t *best = SP_NEW(work->arena, int64_t, work->count);
    size_t best_depth = 0;
    for (uint64_t limit = work->checks + SP_REPLAY_CHECKS; work->depth;) {
        for (size_t b = 0; work->depth > best_depth && b < work->count; b++)
            best[b] = work->bindings[b]->bound;
        best_depth = SP_MAX(best_depth, work->depth);
        if (best_depth == copies || work->checks > limit)
            break;
        sp_fingerprints_put(work->arena, &work->dead_ends, work->state);
        move(work, work->path[--work->depth].binding, -1);
        work->checks += work->count / 8;
        while (descend(work))
            ;
    }
    for (size_t b = 0; b < work->count; b++) {
        sp_binding *binding = work->bindings[b];
        sp_counts_bind(work->counts, binding->profile, binding->where, best[b] - binding->bound);
        binding->bound = best[b];
    }
}

static void replay_component(search *work) {
    size_t copies = 0;
    for (size_t b = 0; b < work->count; b++) {
        copies += (size_t)work->bindings[b]->count;
        work->early_left += b < work->early ? work->bindings[b]->count : 0;
    }
    work->path[0] = (step){0};
    while (work->depth < copies && descend(work))
        ;
    if (work->depth < copies && order_matters(work) &&
        !sp_bind_by_least_harm(work->arena, work->topology, work->counts, work->bindings,
                               work->count, &work->checks))
        backtrack(work, copies);
}

uint64_t sp_replay(sp_arena *arena, const sp_topology *topology, sp_domain_counts *counts,
                   sp_binding *bindings, size_t count) {
    binding_rank *turns = SP_NEW(arena, binding_rank, count);
    size_t *rounds = SP_NEW(arena, size_t, count);
    sp_names groups = {0};
    size_t copies = 0;
    for (size_t b = 0; b < count; b++) {
        const sp_profile *profile = bindings[b].profile;
        size_t group = sp_fingerprints_put(arena, &groups,
                                           sp_fingerprint(profile->index, bindings[b].where.site));
        turns[b] = (binding_rank){profile->component, is_late(topology, profile),
                                  bindings[b].priority, rounds[group]++};
        copies += (size_t)bindings[b].count;
    }
    const size_t *order = sp_sorted(arena, count, by_turn, turns);
    sp_binding **sorted = SP_NEW(arena, sp_binding *, count);
    step *path = SP_NEW(arena, step, copies + 1);
    uint64_t checks = 0;
    for (size_t k = 0; k < count;) {
        search work = {arena, topology, counts, &sorted[k], .path = path};
        for (size_t component = turns[order[k]].component;
             k < count && turns[order[k]].component == component; k++, work.count++) {
            sorted[k] = &bindings[order[k]];
            work.early += !turns[order[k]].late;
        }
        replay_component(&work);
        checks += work.checks;
    }
    return checks;
}
