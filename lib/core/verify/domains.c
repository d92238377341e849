/* Which domain a node is in for a rule, and how much selected work each domain holds. */
#include "verify/topology.h"

#include <string.h>

enum {
    MOST_COPIES = 1000000
};

static bool is_by_node(const char *key) {
    return strcmp(key, "node") == 0;
}

static bool has_key(const check_site *site, const char *key) {
    return is_by_node(key) || sp_check_label(&site->offer, key);
}

static bool makes_domain(const check_counter *counter, const check_site *site) {
    if (counter->kind != CHECK_SPREAD)
        return has_key(site, counter->key);
    record_ref work = counter->owner->record;
    sp_list rules = sp_record_list(work, SCALEPLAN_FIELD_SPREAD);
    for (size_t i = 0; i < rules.count; i++)
        if (!has_key(site, check_text(rules.at[i].record, SCALEPLAN_FIELD_KEY)))
            return false;
    record_ref among = scaleplan_record_at(counter->rule, SCALEPLAN_FIELD_AMONG, 0);
    if (check_flag(among, SCALEPLAN_FIELD_TOLERATED) && !sp_check_tolerates(&site->offer, work))
        return false;
    return sp_check_selected(&site->offer,
                             sp_record_list(among ? among : work, SCALEPLAN_FIELD_SELECTOR));
}

check_domain *sp_check_domain(check_topology *topology, check_counter *counter,
                              const check_site *site, sp_wide node) {
    if (!makes_domain(counter, site))
        return NULL;
    sp_arena *arena = topology->check->arena;
    bool by_node = is_by_node(counter->key);
    const char *name = by_node ? site->id : sp_check_label(&site->offer, counter->key);
    uint64_t place = by_node ? sp_fingerprint((uint64_t)(site - topology->sites.at), (uint64_t)node)
                             : sp_text_fingerprint(name);
    size_t number = sp_fingerprints_put(arena, &topology->domain_numbers,
                                        sp_fingerprint((uintptr_t)counter, place));
    if (number == topology->domains.count) {
        check_domain *domain = SP_NEW(arena, check_domain, 1);
        domain->counter = counter;
        domain->name = name;
        SP_PUSH(arena, topology->domains, domain);
        SP_PUSH(arena, counter->domains, domain);
    }
    return topology->domains.at[number];
}

static check_domain *count_in(check_topology *topology, check_counter *counter,
                              const check_occupant *occupant, sp_wide node) {
    check_domain *domain = sp_check_domain(topology, counter, occupant->site, node);
    if (!domain)
        return NULL;
    if (occupant->waiting) {
        domain->planned += occupant->copies;
    } else {
        domain->running += occupant->copies;
        counter->total += occupant->copies;
    }
    domain->first = domain->first ? domain->first : occupant;
    domain->last = occupant;
    return domain;
}

static bool read_test(check_topology *topology, const check_occupant *occupant, sp_wide node,
                      const check_rule *rule, check_test *test) {
    check_counter *counter = rule->counter;
    *test = (check_test){
        .rule = rule,
        .domain = sp_check_domain(topology, counter, occupant->site, node),
        .max_skew = (int64_t)check_integer(rule->record, SCALEPLAN_FIELD_MAX_SKEW, 1),
    };
    if (test->domain || counter->kind == CHECK_ANTI_AFFINITY)
        return true;
    if (counter->kind == CHECK_AFFINITY)
        sp_check_load_fault(topology->check, occupant->site->load, "affinity",
                            "%s has an affinity by %s, and the node has no such label.",
                            occupant->id, counter->key);
    else
        sp_check_load_fault(topology->check, occupant->site->load, "spread",
                            "%s is spread by %s, and the node is in none of its domains: it lacks "
                            "a key of the spread, or is not `among` its nodes.",
                            occupant->id, counter->key);
    return false;
}

static bool add_batch(check_topology *topology, const check_occupant *occupant, sp_wide node) {
    sp_arena *arena = topology->check->arena;
    check_batch batch = {.occupant = occupant,
                         .tests = SP_NEW(arena, check_test, occupant->rules.count),
                         .counted_in = SP_NEW(arena, check_domain *, occupant->counted_by.count),
                         .left = occupant->copies};
    for (size_t i = 0; i < occupant->rules.count; i++)
        if (!read_test(topology, occupant, node, &occupant->rules.at[i], &batch.tests[i]))
            return false;
    for (size_t i = 0; i < occupant->counted_by.count; i++) {
        check_domain *domain = count_in(topology, occupant->counted_by.at[i], occupant, node);
        if (domain && domain->counter->kind != CHECK_ANTI_AFFINITY)
            batch.counted_in[batch.counted_count++] = domain;
    }
    SP_PUSH(arena, topology->batches, batch);
    return true;
}

static sp_wide count_all_domains(const check_topology *topology, const check_counter *counter) {
    sp_arena *arena = topology->check->arena;
    sp_mark mark = sp_arena_mark(arena);
    sp_names values = {0};
    sp_wide nodes = 0;
    bool by_node = is_by_node(counter->key);
    for (size_t i = 0; i < topology->sites.count; i++) {
        const check_site *site = &topology->sites.at[i];
        if (site->count <= 0 || !makes_domain(counter, site))
            continue;
        nodes += site->count;
        if (!by_node)
            sp_names_put(arena, &values, sp_check_label(&site->offer, counter->key), 0);
    }
    sp_arena_rewind(arena, mark);
    return by_node ? nodes : (sp_wide)values.count;
}

static void find_least(sp_arena *arena, check_counter *counter) {
    /* A domain that is not listed holds nothing, before the plan and after. */
    if (counter->domain_count > (sp_wide)counter->domains.count)
        return;
    counter->first_least = counter->last_least = CHECK_HUGE;
    for (size_t i = 0; i < counter->domains.count; i++) {
        const check_domain *domain = counter->domains.at[i];
        counter->first_least = SP_MIN(counter->first_least, domain->running);
        counter->last_least = SP_MIN(counter->last_least, domain->running + domain->planned);
    }
    counter->least = counter->first_least;
    counter->levels = SP_NEW(arena, size_t, (size_t)(counter->last_least - counter->least) + 1);
    for (size_t i = 0; i < counter->domains.count; i++)
        if (counter->domains.at[i]->running <= counter->last_least)
            counter->levels[counter->domains.at[i]->running - counter->least]++;
}

static void measure_spreads(check_topology *topology) {
    sp_arena *arena = topology->check->arena;
    sp_names known = {0};
    sp_wide *counts = SP_NEW(arena, sp_wide, topology->counters.count);
    for (size_t i = 0; i < topology->counters.count; i++) {
        check_counter *counter = topology->counters.at[i];
        if (counter->kind != CHECK_SPREAD)
            continue;
        size_t fresh = known.count;
        size_t number = sp_fingerprints_put(arena, &known, counter->nodes_fingerprint);
        if (number == fresh)
            counts[number] = count_all_domains(topology, counter);
        counter->domain_count = counts[number];
        find_least(arena, counter);
    }
    for (size_t b = 0; b < topology->batches.count; b++) {
        const check_batch *batch = &topology->batches.at[b];
        for (size_t i = 0; i < batch->occupant->rules.count; i++) {
            const check_rule *rule = batch->tests[i].rule;
            batch->tests[i].too_few_domains =
                rule->counter->domain_count <
                check_integer(rule->record, SCALEPLAN_FIELD_MIN_DOMAINS, 1);
        }
    }
}

bool sp_check_count_domains(check_topology *topology) {
    size_t findings = topology->check->findings;
    sp_wide copies = 0;
    for (size_t t = 0; t < topology->occupants.count; t++) {
        const check_occupant *occupant = &topology->occupants.at[t];
        if (!occupant->waiting) {
            for (size_t i = 0; i < occupant->counted_by.count; i++)
                count_in(topology, occupant->counted_by.at[i], occupant, 0);
        } else if (occupant->rules.count || occupant->counted_by.count) {
            copies += check_product(occupant->copies, occupant->site->count);
            if (copies > MOST_COPIES) {
                sp_check_fault(topology->check, "too-many",
                               "The plan places more than 1,000,000 copies that spread or "
                               "affinity bears on, which is more than can be checked.");
                return false;
            }
            sp_wide node = 0;
            while (node < occupant->site->count && add_batch(topology, occupant, node))
                node++;
        }
    }
    if (topology->check->findings > findings)
        return false;
    measure_spreads(topology);
    return true;
}
