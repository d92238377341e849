/* What spread and affinity ask of the cluster after the plan, in whatever order it is bound. */
#include "verify/topology.h"

#include "base/sort.h"

static bool has_rules(record_ref work) {
    for (const sp_value *value = work->values; value; value = value->next)
        if (value->field == SCALEPLAN_FIELD_SPREAD || value->field == SCALEPLAN_FIELD_AFFINITY ||
            value->field == SCALEPLAN_FIELD_ANTI_AFFINITY)
            return true;
    return false;
}

bool sp_check_has_topology(const sp_check *check) {
    for (size_t i = 0; i < check->work_count; i++)
        if (has_rules(check->works[i].record))
            return true;
    for (size_t n = 0; n < check->node_count; n++) {
        sp_list workloads = sp_record_list(check->nodes[n].record, SCALEPLAN_FIELD_WORKLOADS);
        for (size_t i = 0; i < workloads.count; i++)
            if (has_rules(workloads.at[i].record))
                return true;
    }
    return false;
}

static const char *place_of(sp_check *check, const check_domain *domain) {
    if (!domain->name)
        return "the node";
    sp_phrase place = {.arena = check->arena};
    sp_phrase_add(&place, "%s %s", domain->counter->key, domain->name);
    return place.text;
}

/* ---- Anti-affinity is mutual, so the order of binding plays no part ---- */

static bool keeps_apart(sp_check *check, const check_batch *batch, const check_test *test) {
    const check_domain *domain = test->domain;
    if (!domain || domain->running + domain->planned <= test->rule->selects_self)
        return true;
    const check_occupant *other = domain->first == batch->occupant ? domain->last : domain->first;
    sp_check_load_fault(check, batch->occupant->site->load, "anti-affinity",
                        "%s would share %s with %s, against its anti-affinity.",
                        batch->occupant->id, place_of(check, domain), other->id);
    return false;
}

static void check_running_terms(check_topology *topology, const check_occupant *occupant) {
    for (size_t i = 0; i < occupant->rules.count; i++) {
        check_counter *counter = occupant->rules.at[i].counter;
        const check_domain *domain =
            counter->domains.count ? sp_check_domain(topology, counter, occupant->site, 0) : NULL;
        if (domain && domain->planned)
            sp_check_load_fault(topology->check, domain->first->site->load, "anti-affinity",
                                "%s would share %s with %s on node %s, whose anti-affinity "
                                "refuses it.",
                                domain->first->id, place_of(topology->check, domain), occupant->id,
                                occupant->site->id);
    }
}

/* ---- Affinity ---- */

static bool asks_about(const check_batch *batch, const check_domain *domain) {
    for (size_t i = 0; i < batch->occupant->rules.count; i++)
        if (batch->tests[i].domain == domain)
            return true;
    return false;
}

/* Where all the selected work needs company itself, one copy must be the first of all. */
static bool finds_company(sp_check *check, const check_batch *batch, const check_test *test) {
    const check_domain *domain = test->domain;
    check_counter *counter = domain->counter;
    if (domain->running || domain->supplied)
        return true;
    if (domain->planned && counter->total == 0 && (!counter->opened || counter->opened == domain)) {
        counter->opened = domain;
        return true;
    }
    sp_check_load_fault(check, batch->occupant->site->load, "affinity",
                        "%s finds none of the work that its affinity selects in %s%s.",
                        batch->occupant->id, place_of(check, domain),
                        domain->planned ? ", and only the first copy of all may go without" : "");
    return false;
}

/* ---- Spread ---- */

/* The most that a domain can hold once it takes a copy, since the least count only rises. */
typedef struct ceiling {
    const check_batch *batch;
    const check_test *test;
    sp_wide least, most;
} ceiling;

static int lower_first(const void *context, size_t a, size_t b) {
    const ceiling *ceilings = context;
    return (ceilings[a].most > ceilings[b].most) - (ceilings[a].most < ceilings[b].most);
}

/* The lowest ceiling of a batch's rules about the domain of `test` stands for them all. */
static ceiling ceiling_of(const check_batch *batch, const check_test *test) {
    ceiling lowest = {.most = CHECK_HUGE};
    for (size_t i = 0; i < batch->occupant->rules.count; i++) {
        const check_test *other = &batch->tests[i];
        sp_wide least = other->too_few_domains ? 0 : other->rule->counter->last_least;
        if (other->domain == test->domain && least + other->max_skew < lowest.most)
            lowest = (ceiling){batch, other, least, least + other->max_skew};
    }
    return lowest;
}

/* Each domain takes the copies with the lowest ceiling first, which is the best order for it. */
static void check_ceilings(check_topology *topology, const ceiling *ceilings, size_t count) {
    sp_check *check = topology->check;
    const size_t *order = sp_sorted(check->arena, count, lower_first, ceilings);
    for (size_t i = 0; i < count; i++) {
        const ceiling *next = &ceilings[order[i]];
        check_domain *domain = next->test->domain;
        bool counted = next->test->rule->selects_self;
        domain->bound += counted ? next->batch->left : 0;
        sp_wide held = domain->running + (counted ? domain->bound : 0);
        if (held <= next->most || domain->reported)
            continue;
        domain->reported = true;
        sp_check_load_fault(
            check, next->batch->occupant->site->load, "spread",
            "%s has a max_skew of %s, but %s would hold %s or more and the least count is %s%s.",
            next->batch->occupant->id, sp_check_count(next->test->max_skew).text,
            place_of(check, domain), sp_check_count(held).text, sp_check_count(next->least).text,
            next->test->too_few_domains ? ", as there are fewer than min_domains" : "");
    }
    for (size_t i = 0; i < count; i++)
        ceilings[i].test->domain->bound = 0;
}

static void check_batches(check_topology *topology) {
    sp_check *check = topology->check;
    for (size_t b = 0; b < topology->batches.count; b++) {
        const check_batch *batch = &topology->batches.at[b];
        for (size_t i = 0; i < batch->counted_count; i++)
            if (batch->counted_in[i]->counter->kind == CHECK_AFFINITY)
                batch->counted_in[i]->supplied |= !asks_about(batch, batch->counted_in[i]);
    }
    SP_VECTOR(ceiling) ceilings = {0};
    const check_occupant *faulty = NULL;
    for (size_t b = 0; b < topology->batches.count; b++) {
        const check_batch *batch = &topology->batches.at[b];
        for (size_t i = 0; batch->occupant != faulty && i < batch->occupant->rules.count; i++) {
            const check_test *test = &batch->tests[i];
            check_rule_kind kind = test->rule->counter->kind;
            if (kind == CHECK_SPREAD) {
                ceiling lowest = ceiling_of(batch, test);
                test->domain->askers += lowest.test == test;
                if (lowest.test == test)
                    SP_PUSH(check->arena, ceilings, lowest);
            } else if (!(kind == CHECK_AFFINITY ? finds_company : keeps_apart)(check, batch,
                                                                               test)) {
                faulty = batch->occupant;
            }
        }
    }
    check_ceilings(topology, ceilings.at, ceilings.count);
}

void sp_check_spread_and_affinity(sp_check *check) {
    if (check->loads.count == 0)
        return;
    size_t findings = check->findings;
    check_topology topology = {.check = check};
    sp_check_read_occupants(&topology);
    if (!sp_check_count_domains(&topology))
        return;
    check_batches(&topology);
    for (size_t i = 0; i < topology.occupants.count; i++)
        if (!topology.occupants.at[i].waiting)
            check_running_terms(&topology, &topology.occupants.at[i]);
    if (check->findings == findings)
        sp_check_binding_order(&topology);
}
