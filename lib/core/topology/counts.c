/* Counts by tally and domain, kept sparse, with the least of each worked out when asked for. */
#include "topology/counts.h"

/* Far above any skew or number of waiting copies, and far below an overflow. */
#define MOST_COUNTED ((int64_t)1 << 60)

typedef struct domain_count {
    int64_t count;
    bool tentative;
    size_t next; /* of the same tally, plus 1 */
} domain_count;

typedef struct tally_state {
    int64_t total, occupied; /* copies, and domains that have any */
    int64_t tentative;       /* of those, the ones that have no node yet */
    size_t first;            /* plus 1 */
    int64_t least, at_least; /* among those domains; not known while the second is 0 */
} tally_state;

typedef struct scope_state {
    int64_t domains;
    bool *present; /* by domain */
} scope_state;

struct sp_domain_counts {
    sp_arena *arena;
    const sp_topology *topology;
    tally_state *tallies;
    scope_state *scopes;
    size_t first_tentative_host;
    sp_names by_key; /* a tally and a domain, into `entries` */
    SP_VECTOR(domain_count) entries;
};

sp_domain_counts *sp_counts_new(sp_arena *arena, const sp_topology *topology) {
    sp_domain_counts *counts =
        SP_COPY(arena, sp_domain_counts, &(sp_domain_counts){.arena = arena}, 1);
    counts->topology = topology;
    counts->first_tentative_host = SP_NONE;
    counts->tallies = SP_NEW(arena, tally_state, topology->tallies.count);
    counts->scopes = SP_NEW(arena, scope_state, topology->scopes.count);
    for (size_t s = 0; s < topology->scopes.count; s++)
        counts->scopes[s].present = SP_NEW(arena, bool, topology->scopes.at[s].domain_count);
    return counts;
}

void sp_counts_add_hosts(sp_domain_counts *counts, size_t site, int64_t hosts) {
    for (size_t s = 0; hosts > 0 && s < counts->topology->scopes.count; s++) {
        const sp_scope *scope = &counts->topology->scopes.at[s];
        scope_state *state = &counts->scopes[s];
        size_t domain = scope->domain_of[site];
        if (domain == SP_NONE)
            continue;
        state->domains += scope->by_node ? hosts : !state->present[domain];
        state->domains = SP_MIN(state->domains, MOST_COUNTED);
        state->present[domain] = true;
    }
}

size_t sp_counts_domain(const sp_domain_counts *counts, size_t tally, sp_location where) {
    const sp_scope *scope = sp_tally_scope(counts->topology, tally);
    size_t domain = scope->domain_of[where.site];
    return scope->by_node && domain != SP_NONE ? where.host : domain;
}

static uint64_t key_of(size_t tally, size_t domain) {
    return sp_fingerprint(tally, domain);
}

static void note_count(tally_state *state, int64_t count) {
    state->at_least = count < state->least ? 1 : state->at_least + (count == state->least);
    state->least = SP_MIN(state->least, count);
}

static void add(sp_domain_counts *counts, size_t tally, sp_location where, int64_t copies) {
    size_t domain = sp_counts_domain(counts, tally, where);
    if (domain == SP_NONE)
        return;
    tally_state *state = &counts->tallies[tally];
    size_t index = sp_fingerprints_put(counts->arena, &counts->by_key, key_of(tally, domain));
    if (index == counts->entries.count) {
        SP_PUSH(counts->arena, counts->entries, (domain_count){.next = state->first});
        state->first = counts->entries.count;
    }
    int64_t before = counts->entries.at[index].count;
    int64_t after = counts->entries.at[index].count = SP_MIN(before + copies, MOST_COUNTED);
    state->total = SP_MIN(state->total + copies, MOST_COUNTED);
    bool *tentative = &counts->entries.at[index].tentative;
    if (!before)
        *tentative = sp_tally_scope(counts->topology, tally)->by_node
                         ? domain >= counts->first_tentative_host
                         : !sp_counts_has_domain(counts, tally, domain);
    state->occupied += (after > 0) - (before > 0);
    state->tentative += *tentative ? (after > 0) - (before > 0) : 0;
    if (state->at_least && before == state->least)
        state->at_least--;
    if (state->at_least && after)
        note_count(state, after);
}

void sp_counts_add_node(sp_domain_counts *counts, size_t node) {
    const sp_topology *topology = counts->topology;
    sp_location where = {sp_site_of(topology, node, SP_NONE), node};
    sp_counts_add_hosts(counts, where.site, 1);
    for (size_t r = topology->first_resident[node]; r < topology->first_resident[node + 1]; r++)
        add(counts, topology->residents.at[r].tally, where, topology->residents.at[r].count);
}

void sp_counts_end_hosts(sp_domain_counts *counts, size_t next_host) {
    counts->first_tentative_host = next_host;
}

void sp_counts_bind(sp_domain_counts *counts, const sp_profile *profile, sp_location where,
                    int64_t copies) {
    for (size_t t = 0; t < profile->tallies.count; t++)
        add(counts, profile->tallies.at[t], where, copies);
}

int64_t sp_counts_count(const sp_domain_counts *counts, size_t tally, size_t domain) {
    uint64_t key = key_of(tally, domain);
    size_t index = counts->tallies[tally].total
                       ? sp_names_find_bytes(&counts->by_key, &key, sizeof key)
                       : SP_NONE;
    return index == SP_NONE ? 0 : counts->entries.at[index].count;
}

int64_t sp_counts_total(const sp_domain_counts *counts, size_t tally) {
    return counts->tallies[tally].total;
}

int64_t sp_counts_domains(const sp_domain_counts *counts, size_t tally) {
    return counts->scopes[counts->topology->tallies.at[tally].scope].domains +
           counts->tallies[tally].tentative;
}

bool sp_counts_has_domain(const sp_domain_counts *counts, size_t tally, size_t domain) {
    return counts->scopes[counts->topology->tallies.at[tally].scope].present[domain];
}

bool sp_counts_would_lower_least(const sp_domain_counts *counts, size_t site) {
    for (size_t t = 0; t < counts->topology->tallies.count; t++) {
        const sp_scope *scope = sp_tally_scope(counts->topology, t);
        size_t domain = scope->domain_of[site];
        if (scope->spread && domain != SP_NONE && counts->tallies[t].occupied &&
            counts->tallies[t].occupied == sp_counts_domains(counts, t) &&
            (scope->by_node || !sp_counts_has_domain(counts, t, domain)))
            return true;
    }
    return false;
}

int64_t sp_counts_least(sp_domain_counts *counts, const sp_check *check) {
    tally_state *state = &counts->tallies[check->tally];
    int64_t domains = sp_counts_domains(counts, check->tally);
    if (domains < check->min_domains || state->occupied < domains)
        return 0;
    if (!state->at_least) {
        state->least = INT64_MAX;
        for (size_t c = state->first; c; c = counts->entries.at[c - 1].next)
            if (counts->entries.at[c - 1].count)
                note_count(state, counts->entries.at[c - 1].count);
    }
    return state->least;
}

/* Whether it is the first of a group that its own terms select, and so may go anywhere. */
static bool is_first(const sp_domain_counts *counts, const sp_profile *profile) {
    for (size_t c = 0; c < profile->checks.count; c++) {
        const sp_check *check = &profile->checks.at[c];
        if (counts->topology->tallies.at[check->tally].kind == SP_AFFINITY &&
            (!check->counts_itself || counts->tallies[check->tally].total))
            return false;
    }
    return true;
}

bool sp_counts_passes(sp_domain_counts *counts, const sp_profile *profile, const sp_check *check,
                      sp_location where) {
    sp_rule_kind kind = counts->topology->tallies.at[check->tally].kind;
    if (sp_tally_scope(counts->topology, check->tally)->domain_of[where.site] == SP_NONE)
        return kind >= SP_ANTI_AFFINITY;
    size_t domain = sp_counts_domain(counts, check->tally, where);
    if (domain == SP_NONE)
        return true;
    int64_t count = sp_counts_count(counts, check->tally, domain);
    if (kind == SP_SPREAD)
        return count + check->counts_itself - sp_counts_least(counts, check) <= check->max_skew;
    return kind == SP_AFFINITY ? count || is_first(counts, profile) : !count;
}

const sp_check *sp_counts_refusal(sp_domain_counts *counts, const sp_profile *profile,
                                  sp_location where) {
    for (size_t c = 0; c < profile->checks.count; c++)
        if (!sp_counts_passes(counts, profile, &profile->checks.at[c], where))
            return &profile->checks.at[c];
    return NULL;
}
