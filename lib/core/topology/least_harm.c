/* A copy harms those that still wait in its domain with a spread that counts it. Backtracking
 * seldom undoes that, since the harm shows only many copies later. */
#include "topology/least_harm.h"

#include "pack/tuning.h"

typedef enum harm {
    HARMLESS,  /* or it has the same spread, and so only takes its turn */
    LEADING,   /* others of an affinity may then follow it, but none can be the first any more */
    LEVELLING, /* its domain has the least count, which must rise for others to go on */
    HARMFUL,
    CANNOT_BIND
} harm;

typedef struct orderer {
    sp_arena *arena;
    const sp_topology *topology;
    sp_domain_counts *counts;
    sp_names places;            /* a tally and a domain, into `waiting` */
    SP_VECTOR(int64_t) waiting; /* copies that are yet to pass a check there */
} orderer;

static int64_t *waiting_at(orderer *work, size_t tally, sp_location where) {
    size_t index =
        sp_fingerprints_put(work->arena, &work->places,
                            sp_fingerprint(tally, sp_counts_domain(work->counts, tally, where)));
    if (index == work->waiting.count)
        SP_PUSH(work->arena, work->waiting, 0);
    return &work->waiting.at[index];
}

static void add_waiting(orderer *work, const sp_binding *binding, int64_t copies) {
    for (size_t c = 0; c < binding->profile->checks.count; c++)
        *waiting_at(work, binding->profile->checks.at[c].tally, binding->where) += copies;
}

static void set_bound(const orderer *work, sp_binding *binding, int64_t bound) {
    if (bound != binding->bound)
        sp_counts_bind(work->counts, binding->profile, binding->where, bound - binding->bound);
    binding->bound = bound;
}

static bool checks_tally(const sp_profile *profile, size_t tally) {
    for (size_t c = 0; c < profile->checks.count; c++)
        if (profile->checks.at[c].tally == tally)
            return true;
    return false;
}

static harm harm_of(orderer *work, const sp_binding *binding) {
    const sp_profile *profile = binding->profile;
    if (sp_counts_refusal(work->counts, profile, binding->where))
        return CANNOT_BIND;
    harm worst = HARMLESS;
    for (size_t t = 0; t < profile->tallies.count; t++) {
        size_t tally = profile->tallies.at[t];
        size_t domain = sp_counts_domain(work->counts, tally, binding->where);
        sp_rule_kind kind = work->topology->tallies.at[tally].kind;
        if (domain == SP_NONE || checks_tally(profile, tally))
            continue;
        if (kind == SP_AFFINITY && !sp_counts_total(work->counts, tally))
            worst = SP_MAX(worst, LEADING);
        if (kind == SP_SPREAD && *waiting_at(work, tally, binding->where)) {
            bool is_least = sp_counts_count(work->counts, tally, domain) ==
                            sp_counts_least(work->counts, &(sp_check){.tally = tally});
            worst = SP_MAX(worst, is_least ? LEVELLING : HARMFUL);
        }
    }
    return worst;
}

bool sp_bind_by_least_harm(sp_arena *arena, const sp_topology *topology, sp_domain_counts *counts,
                           sp_binding *const *bindings, size_t count, uint64_t *checks) {
    orderer work = {.arena = arena, .topology = topology, .counts = counts};
    int64_t *before = SP_NEW(arena, int64_t, count), left = 0;
    for (size_t b = 0; b < count; b++) {
        before[b] = bindings[b]->bound;
        set_bound(&work, bindings[b], 0);
        add_waiting(&work, bindings[b], bindings[b]->count);
        left += bindings[b]->count;
    }
    uint64_t limit = *checks + SP_REPLAY_CHECKS + 2 * (uint64_t)left;
    for (size_t last = count - 1; left && *checks < limit; left--) {
        harm least = CANNOT_BIND;
        for (size_t k = 1, from = last; k <= count && least != HARMLESS; k++) {
            size_t b = (from + k) % count;
            if (bindings[b]->bound == bindings[b]->count)
                continue;
            harm own = harm_of(&work, bindings[b]);
            ++*checks;
            last = own < least ? b : last;
            least = SP_MIN(least, own);
        }
        if (least == CANNOT_BIND)
            break;
        set_bound(&work, bindings[last], bindings[last]->bound + 1);
        add_waiting(&work, bindings[last], -1);
    }
    for (size_t b = 0; left && b < count; b++)
        set_bound(&work, bindings[b], before[b]);
    return !left;
}
