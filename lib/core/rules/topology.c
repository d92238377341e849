/* Reads the rules into tallies, and each piece of waiting work into a profile. */
#include "rules/topology.h"

#include "base/sort.h"
#include "problem/selection.h"
#include "rules/work.h"

#include <string.h>

typedef struct reader {
    sp_arena *arena;
    sp_classes *classes;
    sp_topology *topology;
    sp_names scopes, tallies, profiles; /* by fingerprint */
    sp_names waiting;                   /* by the address of a record */
    sp_selection selection;
    sp_profile draft;
} reader;

static const char *key_of(const scaleplan_record *rule) {
    return scaleplan_record_text(rule, SCALEPLAN_FIELD_KEY);
}

/* Of all that decides which nodes take part in a spread. */
static uint64_t participation(const scaleplan_record *spread) {
    const scaleplan_record *among = scaleplan_record_at(spread, SCALEPLAN_FIELD_AMONG, 0);
    sp_list spreads = sp_record_list(spread->parent, SCALEPLAN_FIELD_SPREAD);
    uint64_t fingerprint =
        1 + sp_field_fingerprint(among ? among : spread->parent, SCALEPLAN_FIELD_SELECTOR);
    if (among && scaleplan_record_flag(among, SCALEPLAN_FIELD_TOLERATED))
        fingerprint +=
            sp_fingerprint(1, sp_field_fingerprint(spread->parent, SCALEPLAN_FIELD_TOLERATIONS));
    for (size_t s = 0; s < spreads.count; s++) {
        const char *key = key_of(spreads.at[s].record);
        if (strcmp(key, key_of(spread)) != 0 && strcmp(key, "node") != 0)
            fingerprint += sp_text_fingerprint(key);
    }
    return fingerprint;
}

static uint64_t selection_fingerprint(const scaleplan_record *rule) {
    if (sp_record_list(rule, SCALEPLAN_FIELD_SELECTOR).count)
        return sp_fingerprint(1, sp_field_fingerprint(rule, SCALEPLAN_FIELD_SELECTOR));
    return sp_fingerprint(
        2, sp_text_fingerprint(scaleplan_record_text(rule->parent, SCALEPLAN_FIELD_ID)));
}

static size_t add_tally(reader *read, sp_rule_kind kind, const scaleplan_record *rule) {
    sp_topology *topology = read->topology;
    uint64_t division = sp_fingerprint(sp_text_fingerprint(key_of(rule)),
                                       kind == SP_SPREAD ? participation(rule) : 0);
    uint64_t selected = kind == SP_AFFINITY ? 0 : selection_fingerprint(rule);
    sp_list terms = sp_record_list(rule->parent, SCALEPLAN_FIELD_AFFINITY);
    for (size_t t = 0; kind == SP_AFFINITY && t < terms.count; t++)
        selected += selection_fingerprint(terms.at[t].record);
    uint64_t fingerprint = sp_fingerprint(sp_fingerprint(kind, division), selected);
    size_t tally = sp_fingerprints_put(read->arena, &read->tallies, fingerprint);
    if (tally < topology->tallies.count)
        return tally;
    size_t scope = sp_fingerprints_put(read->arena, &read->scopes, division);
    if (scope == topology->scopes.count)
        SP_PUSH(read->arena, topology->scopes,
                (sp_scope){.key = key_of(rule),
                           .by_node = strcmp(key_of(rule), "node") == 0,
                           .spread = kind == SP_SPREAD ? rule : NULL});
    SP_PUSH(read->arena, topology->tallies,
            (sp_tally){kind, scope, rule, SP_NONE, .fingerprint = fingerprint});
    if (kind != SP_REPELLED)
        sp_selection_add(&read->selection, rule, tally);
    if (kind == SP_ANTI_AFFINITY) {
        size_t owners = add_tally(read, SP_REPELLED, rule);
        topology->tallies.at[tally].opposite = owners;
        topology->tallies.at[owners].opposite = tally;
    }
    return tally;
}

static void add_checks(reader *read, const scaleplan_record *work, sp_rule_kind kind) {
    sp_list rules = sp_record_list(work, sp_rule_field(kind));
    for (size_t r = 0; r < rules.count; r++) {
        sp_check check = {.tally = add_tally(read, kind, rules.at[r].record)};
        if (kind == SP_SPREAD) {
            check.max_skew = sp_record_integer(rules.at[r].record, SCALEPLAN_FIELD_MAX_SKEW);
            check.min_domains = sp_record_integer(rules.at[r].record, SCALEPLAN_FIELD_MIN_DOMAINS);
        }
        SP_PUSH(read->arena, read->draft.checks, check);
    }
}

static void draft_own_checks(reader *read, const scaleplan_record *work, sp_rule_kind first) {
    read->draft.checks.count = read->draft.tallies.count = 0;
    for (sp_rule_kind kind = first; kind <= SP_ANTI_AFFINITY; kind++)
        add_checks(read, work, kind);
}

static bool all_terms_select(const scaleplan_record *owner, const scaleplan_record *work) {
    sp_list terms = sp_record_list(owner, SCALEPLAN_FIELD_AFFINITY);
    for (size_t t = 0; t < terms.count; t++)
        if (!sp_rule_selects(terms.at[t].record, work))
            return false;
    return true;
}

/* All the tallies that count the work, and its checks. A running workload has only some. */
static void draft(reader *read, const scaleplan_record *work, sp_rule_kind first) {
    sp_profile *profile = &read->draft;
    draft_own_checks(read, work, first);
    const sp_tally *tallies = read->topology->tallies.at;
    for (size_t c = 0; c < profile->checks.count; c++) {
        const sp_tally *tally = &tallies[profile->checks.at[c].tally];
        if (tally->kind == SP_ANTI_AFFINITY && !sp_profile_counts_in(profile, tally->opposite))
            SP_PUSH(read->arena, profile->tallies, tally->opposite);
    }
    sp_indices found = sp_selection_find(&read->selection, work);
    for (size_t f = 0; f < found.count; f++) {
        const sp_tally *tally = &tallies[found.at[f]];
        if (tally->kind == SP_AFFINITY && !all_terms_select(tally->rule->parent, work))
            continue;
        SP_PUSH(read->arena, profile->tallies, found.at[f]);
        if (tally->kind == SP_ANTI_AFFINITY)
            SP_PUSH(read->arena, profile->checks, (sp_check){.tally = tally->opposite});
    }
}

static int by_tally(const void *context, size_t a, size_t b) {
    const reader *read = context;
    const sp_tally *tallies = read->topology->tallies.at;
    return SP_ORDER(tallies[read->draft.tallies.at[a]].fingerprint,
                    tallies[read->draft.tallies.at[b]].fingerprint);
}

static uint64_t check_fingerprint(const reader *read, size_t index) {
    sp_check check = read->draft.checks.at[index];
    return sp_fingerprint(read->topology->tallies.at[check.tally].fingerprint,
                          sp_fingerprint((uint64_t)check.max_skew, (uint64_t)check.min_domains));
}

static int by_check(const void *context, size_t a, size_t b) {
    const reader *read = context;
    const sp_tally *tallies = read->topology->tallies.at;
    int order = SP_ORDER(tallies[read->draft.checks.at[a].tally].kind,
                         tallies[read->draft.checks.at[b].tally].kind);
    return order ? order : SP_ORDER(check_fingerprint(read, a), check_fingerprint(read, b));
}

static void keep_draft(reader *read, uint64_t fingerprint) {
    sp_topology *topology = read->topology;
    sp_profile *profile = SP_NEW(read->arena, sp_profile, 1);
    profile->fingerprint = fingerprint;
    profile->index = profile->component = topology->profiles.count;
    const size_t *order = sp_sorted(read->arena, read->draft.tallies.count, by_tally, read);
    for (size_t k = 0; k < read->draft.tallies.count; k++) {
        size_t tally = read->draft.tallies.at[order[k]];
        if (!topology->tallies.at[tally].checked)
            continue;
        SP_PUSH(read->arena, profile->tallies, tally);
        SP_PUSH(read->arena, topology->tallies.at[tally].profiles, profile->index);
    }
    order = sp_sorted(read->arena, read->draft.checks.count, by_check, read);
    for (size_t k = 0; k < read->draft.checks.count; k++) {
        sp_check check = read->draft.checks.at[order[k]];
        check.counts_itself = sp_profile_counts_in(profile, check.tally);
        if (!k || by_check(read, order[k - 1], order[k]))
            SP_PUSH(read->arena, profile->checks, check);
    }
    SP_PUSH(read->arena, topology->profiles, profile);
}

static void add_profile(reader *read, const scaleplan_record *const *work) {
    sp_topology *topology = read->topology;
    draft(read, *work, SP_SPREAD);
    uint64_t fingerprint = 0;
    for (size_t c = 0; c < read->draft.checks.count; c++)
        fingerprint += check_fingerprint(read, c);
    for (size_t t = 0; t < read->draft.tallies.count; t++)
        if (topology->tallies.at[read->draft.tallies.at[t]].checked)
            fingerprint += topology->tallies.at[read->draft.tallies.at[t]].fingerprint;
    if (!fingerprint)
        return;
    size_t profile = sp_fingerprints_put(read->arena, &read->profiles, fingerprint);
    if (profile == topology->profiles.count)
        keep_draft(read, fingerprint);
    sp_names_put_bytes(read->arena, &topology->profile_of, (const void *)work, sizeof *work,
                       profile);
}

typedef struct counted_profiles {
    sp_profile *const *profiles;
    const size_t *counted;
} counted_profiles;

static int by_profile(const void *context, size_t a, size_t b) {
    const counted_profiles *list = context;
    return SP_ORDER(list->profiles[list->counted[a]]->fingerprint,
                    list->profiles[list->counted[b]]->fingerprint);
}

/* A search takes the first that will do, so the order must not be the input's. */
static void sort_counted(sp_arena *arena, const sp_topology *topology, sp_indices *counted) {
    counted_profiles list = {topology->profiles.at, counted->at};
    size_t *order = sp_sorted(arena, counted->count, by_profile, &list);
    for (size_t k = 0; k < counted->count; k++)
        order[k] = counted->at[order[k]];
    *counted = (sp_indices){order, counted->count, counted->count};
}

static size_t component_of(const sp_topology *topology, size_t index) {
    sp_profile *const *profiles = topology->profiles.at;
    while (profiles[index]->component != index)
        index = profiles[index]->component = profiles[profiles[index]->component]->component;
    return index;
}

static void join(const sp_topology *topology, size_t profile, size_t tally) {
    sp_indices counted = topology->tallies.at[tally].profiles;
    if (counted.count)
        topology->profiles.at[component_of(topology, profile)]->component =
            component_of(topology, counted.at[0]);
}

static void find_components(const sp_topology *topology) {
    for (size_t p = 0; p < topology->profiles.count; p++) {
        const sp_profile *profile = topology->profiles.at[p];
        for (size_t t = 0; t < profile->tallies.count; t++)
            join(topology, p, profile->tallies.at[t]);
        for (size_t c = 0; c < profile->checks.count; c++)
            join(topology, p, profile->checks.at[c].tally);
    }
    for (size_t p = 0; p < topology->profiles.count; p++)
        topology->profiles.at[p]->component = component_of(topology, p);
}

static void add_residents(reader *read, const scaleplan_record *workload) {
    sp_topology *topology = read->topology;
    int64_t count = sp_record_integer(workload, SCALEPLAN_FIELD_COUNT);
    if (!count ||
        sp_names_find_bytes(&read->waiting, (const void *)&workload, sizeof workload) != SP_NONE)
        return;
    draft(read, workload, SP_ANTI_AFFINITY);
    for (size_t t = 0; t < read->draft.tallies.count; t++) {
        const sp_tally *tally = &topology->tallies.at[read->draft.tallies.at[t]];
        if (tally->checked && !(tally->kind == SP_SPREAD &&
                                scaleplan_record_flag(workload, SCALEPLAN_FIELD_TERMINATING)))
            SP_PUSH(read->arena, topology->residents,
                    (sp_resident){read->draft.tallies.at[t], count, workload});
    }
}

static void add_running_terms(reader *read) {
    const sp_cluster *cluster = read->classes->cluster;
    for (size_t n = 0; n < cluster->node_count; n++) {
        sp_list workloads = sp_record_list(cluster->nodes[n].record, SCALEPLAN_FIELD_WORKLOADS);
        for (size_t w = 0; w < workloads.count; w++)
            if (sp_record_value(workloads.at[w].record, SCALEPLAN_FIELD_ANTI_AFFINITY))
                draft_own_checks(read, workloads.at[w].record, SP_ANTI_AFFINITY);
    }
    for (size_t s = 0; s < read->topology->scopes.count; s++)
        if (!read->topology->scopes.at[s].by_node)
            sp_classes_name_label(read->classes, read->topology->scopes.at[s].key);
}

sp_topology *sp_topology_read(sp_arena *arena, sp_classes *classes,
                              const scaleplan_record *const *waiting, size_t count) {
    const sp_cluster *cluster = classes->cluster;
    sp_topology *topology = SP_COPY(arena, sp_topology, &(sp_topology){.classes = classes}, 1);
    reader read = {arena, classes, topology, .selection = {.arena = arena}};
    add_running_terms(&read);
    for (size_t w = 0; w < count; w++)
        draft_own_checks(&read, waiting[w], SP_SPREAD);
    if (!topology->tallies.count)
        return NULL;
    for (size_t w = 0; w < count; w++) {
        draft(&read, waiting[w], SP_SPREAD);
        for (size_t c = 0; c < read.draft.checks.count; c++) {
            sp_tally *tally = &topology->tallies.at[read.draft.checks.at[c].tally];
            tally->checked = topology->scopes.at[tally->scope].used = true;
        }
    }
    for (size_t w = 0; w < count; w++) {
        add_profile(&read, &waiting[w]);
        if (waiting[w]->kind == SCALEPLAN_KIND_WORKLOAD)
            sp_names_put_bytes(arena, &read.waiting, (const void *)&waiting[w], sizeof *waiting, w);
    }
    if (!topology->profiles.count)
        return NULL;
    for (size_t t = 0; t < topology->tallies.count; t++)
        sort_counted(arena, topology, &topology->tallies.at[t].profiles);
    find_components(topology);
    topology->first_resident = SP_NEW(arena, size_t, cluster->node_count + 1);
    for (size_t n = 0; n < cluster->node_count; n++) {
        sp_list workloads = sp_record_list(cluster->nodes[n].record, SCALEPLAN_FIELD_WORKLOADS);
        for (size_t w = 0; w < workloads.count; w++)
            add_residents(&read, workloads.at[w].record);
        topology->first_resident[n + 1] = topology->residents.count;
    }
    return topology;
}

const sp_profile *sp_profile_of(const sp_topology *topology, const scaleplan_record *work) {
    size_t index =
        topology ? sp_names_find_bytes(&topology->profile_of, (const void *)&work, sizeof work)
                 : SP_NONE;
    return index == SP_NONE ? NULL : topology->profiles.at[index];
}
