#include "topology/ledger.h"

/* Far above any skew or number of waiting copies, and far below an overflow. */
#define MOST_COUNTED ((int64_t)1 << 60)

typedef struct domain_count {
    int64_t count;
    size_t next; /* of the same tally, plus 1 */
} domain_count;

typedef struct tally_state {
    int64_t total, occupied; /* copies, and domains that have any */
    size_t first;            /* plus 1 */
    int64_t least, at_least; /* among those domains; not known while the second is 0 */
} tally_state;

typedef struct scope_state {
    int64_t domains;
    bool *present; /* by domain */
} scope_state;

struct sp_ledger {
    sp_arena *arena;
    const sp_topology *topology;
    tally_state *tallies;
    scope_state *scopes;
    sp_names by_key; /* a tally and a domain, into `counts` */
    SP_VECTOR(domain_count) counts;
};

sp_ledger *sp_ledger_new(sp_arena *arena, const sp_topology *topology) {
    sp_ledger *ledger = SP_COPY(arena, sp_ledger, &(sp_ledger){.arena = arena}, 1);
    ledger->topology = topology;
    ledger->tallies = SP_NEW(arena, tally_state, topology->tallies.count);
    ledger->scopes = SP_NEW(arena, scope_state, topology->scopes.count);
    for (size_t s = 0; s < topology->scopes.count; s++)
        ledger->scopes[s].present = SP_NEW(arena, bool, topology->scopes.at[s].domain_count);
    return ledger;
}

void sp_ledger_add_hosts(sp_ledger *ledger, size_t site, int64_t hosts) {
    for (size_t s = 0; hosts > 0 && s < ledger->topology->scopes.count; s++) {
        const sp_scope *scope = &ledger->topology->scopes.at[s];
        scope_state *state = &ledger->scopes[s];
        size_t domain = scope->domain_of[site];
        if (domain == SP_NONE)
            continue;
        state->domains += scope->by_node ? hosts : !state->present[domain];
        state->domains = SP_MIN(state->domains, MOST_COUNTED);
        state->present[domain] = true;
    }
}

size_t sp_ledger_domain(const sp_ledger *ledger, size_t tally, sp_location where) {
    const sp_scope *scope = sp_tally_scope(ledger->topology, tally);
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

static void add(sp_ledger *ledger, size_t tally, sp_location where, int64_t copies) {
    size_t domain = sp_ledger_domain(ledger, tally, where);
    if (domain == SP_NONE)
        return;
    tally_state *state = &ledger->tallies[tally];
    size_t index = sp_fingerprints_put(ledger->arena, &ledger->by_key, key_of(tally, domain));
    if (index == ledger->counts.count) {
        SP_PUSH(ledger->arena, ledger->counts, (domain_count){0, state->first});
        state->first = ledger->counts.count;
    }
    int64_t before = ledger->counts.at[index].count;
    int64_t after = ledger->counts.at[index].count = SP_MIN(before + copies, MOST_COUNTED);
    state->total = SP_MIN(state->total + copies, MOST_COUNTED);
    state->occupied += (after > 0) - (before > 0);
    if (state->at_least && before == state->least)
        state->at_least--;
    if (state->at_least && after)
        note_count(state, after);
}

void sp_ledger_add_node(sp_ledger *ledger, size_t node) {
    const sp_topology *topology = ledger->topology;
    sp_location where = {sp_site_of(topology, node, SP_NONE), node};
    sp_ledger_add_hosts(ledger, where.site, 1);
    for (size_t r = topology->first_resident[node]; r < topology->first_resident[node + 1]; r++)
        add(ledger, topology->residents.at[r].tally, where, topology->residents.at[r].count);
}

void sp_ledger_bind(sp_ledger *ledger, const sp_profile *profile, sp_location where,
                    int64_t copies) {
    for (size_t t = 0; t < profile->tallies.count; t++)
        add(ledger, profile->tallies.at[t], where, copies);
}

int64_t sp_ledger_count(const sp_ledger *ledger, size_t tally, size_t domain) {
    uint64_t key = key_of(tally, domain);
    size_t index = ledger->tallies[tally].total
                       ? sp_names_find_bytes(&ledger->by_key, &key, sizeof key)
                       : SP_NONE;
    return index == SP_NONE ? 0 : ledger->counts.at[index].count;
}

int64_t sp_ledger_total(const sp_ledger *ledger, size_t tally) {
    return ledger->tallies[tally].total;
}

int64_t sp_ledger_domains(const sp_ledger *ledger, size_t tally) {
    return ledger->scopes[ledger->topology->tallies.at[tally].scope].domains;
}

bool sp_ledger_has_domain(const sp_ledger *ledger, size_t tally, size_t domain) {
    return ledger->scopes[ledger->topology->tallies.at[tally].scope].present[domain];
}

bool sp_ledger_would_lower_least(const sp_ledger *ledger, size_t site) {
    for (size_t t = 0; t < ledger->topology->tallies.count; t++) {
        const sp_scope *scope = sp_tally_scope(ledger->topology, t);
        size_t domain = scope->domain_of[site];
        if (scope->spread && domain != SP_NONE && ledger->tallies[t].occupied &&
            ledger->tallies[t].occupied == sp_ledger_domains(ledger, t) &&
            (scope->by_node || !sp_ledger_has_domain(ledger, t, domain)))
            return true;
    }
    return false;
}

int64_t sp_ledger_least(sp_ledger *ledger, const sp_check *check) {
    tally_state *state = &ledger->tallies[check->tally];
    int64_t domains = sp_ledger_domains(ledger, check->tally);
    if (domains < check->min_domains || state->occupied < domains)
        return 0;
    if (!state->at_least) {
        state->least = INT64_MAX;
        for (size_t c = state->first; c; c = ledger->counts.at[c - 1].next)
            if (ledger->counts.at[c - 1].count)
                note_count(state, ledger->counts.at[c - 1].count);
    }
    return state->least;
}

/* Whether it is the first of a group that its own terms select, and so may go anywhere. */
static bool is_first(const sp_ledger *ledger, const sp_profile *profile) {
    for (size_t c = 0; c < profile->checks.count; c++) {
        const sp_check *check = &profile->checks.at[c];
        if (ledger->topology->tallies.at[check->tally].kind == SP_AFFINITY &&
            (!check->counts_itself || ledger->tallies[check->tally].total))
            return false;
    }
    return true;
}

bool sp_ledger_passes(sp_ledger *ledger, const sp_profile *profile, const sp_check *check,
                      sp_location where) {
    sp_rule_kind kind = ledger->topology->tallies.at[check->tally].kind;
    if (sp_tally_scope(ledger->topology, check->tally)->domain_of[where.site] == SP_NONE)
        return kind >= SP_ANTI_AFFINITY;
    size_t domain = sp_ledger_domain(ledger, check->tally, where);
    if (domain == SP_NONE)
        return true;
    int64_t count = sp_ledger_count(ledger, check->tally, domain);
    if (kind == SP_SPREAD)
        return count + check->counts_itself - sp_ledger_least(ledger, check) <= check->max_skew;
    return kind == SP_AFFINITY ? count || is_first(ledger, profile) : !count;
}

const sp_check *sp_ledger_refusal(sp_ledger *ledger, const sp_profile *profile, sp_location where) {
    for (size_t c = 0; c < profile->checks.count; c++)
        if (!sp_ledger_passes(ledger, profile, &profile->checks.at[c], where))
            return &profile->checks.at[c];
    return NULL;
}
