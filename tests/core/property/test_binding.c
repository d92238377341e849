/* The exhaustive search relies on the verifier. Here its verdict on random placements is compared
 * with a scheduler's filters, written out plainly and tried in every order. */
#include "core/property/cluster.h"
#include "support/choices.h"

#include <criterion/criterion.h>

enum {
    NODES = 4,
    PODS = 7,
    RULES = 2,
    NO_ZONE = 3
};

typedef struct rule {
    scaleplan_field kind; /* or none */
    bool by_node;
    size_t apps; /* a bit for each that it selects */
    size_t max_skew, min_domains;
} rule;

typedef struct pod {
    size_t node, app;
    bool bound, terminating;
    rule rules[RULES];
} pod;

typedef struct world {
    size_t zones[NODES];
    pod pods[PODS];
} world;

static const char *const names[] = {"0", "1", "2", "3", "4", "5", "6"};

static size_t domain_of(const world *at, const rule *term, size_t node) {
    return term->by_node ? node : at->zones[node] == NO_ZONE ? SIZE_MAX : at->zones[node];
}

static bool selects(const rule *term, const pod *other) {
    return term->apps >> other->app & 1;
}

static bool together(const world *at, const rule *term, const pod *a, const pod *b) {
    size_t domain = domain_of(at, term, a->node);
    return domain != SIZE_MAX && domain == domain_of(at, term, b->node);
}

static bool has_keys(const world *at, const pod *own, scaleplan_field kind, size_t node) {
    for (const rule *term = own->rules; term < own->rules + RULES; term++)
        if (term->kind == kind && domain_of(at, term, node) == SIZE_MAX)
            return false;
    return true;
}

static bool passes_spread(const world *at, const pod *own, const rule *term) {
    size_t counts[NODES] = {0}, domains = 0, least = SIZE_MAX;
    bool exists[NODES] = {0};
    for (size_t node = 0; node < NODES; node++)
        if (has_keys(at, own, term->kind, node))
            exists[domain_of(at, term, node)] = true;
    for (const pod *other = at->pods; other < at->pods + PODS; other++)
        if (other->bound && !other->terminating && has_keys(at, own, term->kind, other->node))
            counts[domain_of(at, term, other->node)] += selects(term, other);
    for (size_t domain = 0; domain < NODES; domain++) {
        domains += exists[domain];
        least = exists[domain] && counts[domain] < least ? counts[domain] : least;
    }
    return has_keys(at, own, term->kind, own->node) &&
           counts[domain_of(at, term, own->node)] + selects(term, own) <=
               term->max_skew + (domains < term->min_domains ? 0 : least);
}

static bool matches_all_terms(const pod *own, const pod *other) {
    for (const rule *term = own->rules; term < own->rules + RULES; term++)
        if (term->kind == SCALEPLAN_FIELD_AFFINITY && !selects(term, other))
            return false;
    return true;
}

static bool refuses(const world *at, const pod *own, const pod *other) {
    for (const rule *term = own->rules; term < own->rules + RULES; term++)
        if (term->kind == SCALEPLAN_FIELD_ANTI_AFFINITY && selects(term, other) &&
            together(at, term, own, other))
            return true;
    return false;
}

static bool can_bind(const world *at, const pod *own) {
    bool accompanied = true, first = matches_all_terms(own, own);
    for (const rule *term = own->rules; term < own->rules + RULES; term++) {
        if (term->kind == SCALEPLAN_FIELD_SPREAD && !passes_spread(at, own, term))
            return false;
        bool found = term->kind != SCALEPLAN_FIELD_AFFINITY;
        for (const pod *other = at->pods; other < at->pods + PODS; other++) {
            if (!other->bound)
                continue;
            if (refuses(at, own, other) || refuses(at, other, own))
                return false;
            if (term->kind == SCALEPLAN_FIELD_AFFINITY && matches_all_terms(own, other)) {
                found |= together(at, term, own, other);
                first &= domain_of(at, term, other->node) == SIZE_MAX;
            }
        }
        accompanied &= found;
    }
    return has_keys(at, own, SCALEPLAN_FIELD_AFFINITY, own->node) && (accompanied || first);
}

static bool binds_in_some_order(world *at) {
    bool all_bound = true, found = false;
    for (pod *next = at->pods; !found && next < at->pods + PODS; next++) {
        all_bound &= next->bound;
        if (next->bound || !can_bind(at, next))
            continue;
        next->bound = true;
        found = binds_in_some_order(at);
        next->bound = false;
    }
    return found || all_bound;
}

static void draw_rule(choices *from, rule *term, scaleplan_record *work) {
    static const scaleplan_field kinds[] = {
        SCALEPLAN_FIELD_SPREAD,   SCALEPLAN_FIELD_SPREAD,   SCALEPLAN_FIELD_SPREAD,
        SCALEPLAN_FIELD_AFFINITY, SCALEPLAN_FIELD_AFFINITY, SCALEPLAN_FIELD_ANTI_AFFINITY};
    term->kind = PICK(from, kinds);
    term->by_node = one_in(from, 3);
    term->apps = 1 + choose(from, 7);
    scaleplan_record *record = scaleplan_record_add(work, term->kind);
    SET_TEXT(record, KEY, term->by_node ? "node" : "zone");
    scaleplan_record *condition = ADD(ADD(record, SELECTOR), CONDITIONS);
    SET_TEXT(condition, KEY, "app");
    for (size_t app = 0; app < 3; app++)
        if (term->apps >> app & 1)
            SET_TEXT(condition, VALUES, names[app]);
    if (term->kind != SCALEPLAN_FIELD_SPREAD)
        return;
    term->max_skew = 1 + one_in(from, 4);
    term->min_domains = one_in(from, 4) ? 3 : 1;
    SET_NUMBER(record, MAX_SKEW, term->max_skew);
    SET_NUMBER(record, MIN_DOMAINS, term->min_domains);
}

static world draw_world(choices *from, scaleplan_record *problem, scaleplan_record *plan) {
    world made = {0};
    SET_AMOUNT(ADD(problem, NODE_TYPES), RESOURCES, "CPU", 1);
    SET_TEXT(AT(problem, NODE_TYPES, 0), NAME, "t");
    for (size_t n = 0; n < NODES; n++) {
        scaleplan_record *node = ADD(problem, NODES);
        SET_TEXT(node, ID, names[n]);
        SET_TEXT(node, TYPE, "t");
        SET_TEXT(ADD(plan, PLACEMENTS), NODE, names[n]);
        made.zones[n] = one_in(from, 12) ? NO_ZONE : choose(from, NO_ZONE);
        if (made.zones[n] != NO_ZONE)
            SET_LABEL(node, "zone", names[made.zones[n]]);
    }
    for (size_t p = 0; p < PODS; p++) {
        pod *own = &made.pods[p];
        own->node = choose(from, NODES);
        own->app = choose(from, 3);
        own->bound = one_in(from, 6);
        own->terminating = own->bound && one_in(from, 4);
        scaleplan_record *work =
            own->bound ? ADD(AT(problem, NODES, own->node), WORKLOADS) : ADD(problem, DEMANDS);
        SET_TEXT(work, ID, names[p]);
        SET_LABEL(work, "app", names[own->app]);
        if (own->terminating)
            SET_FLAG(work, TERMINATING);
        if (!own->bound)
            SET_AMOUNT(AT(plan, PLACEMENTS, own->node), DEMANDS, names[p], 1);
        for (size_t r = 0; r < RULES; r++)
            if (one_in(from, 3))
                draw_rule(from, &own->rules[r], work);
    }
    return made;
}

Test(binding, the_verifier_accepts_exactly_what_binds_in_some_order) {
    size_t valid = 0, no_order = 0;
    for (uint64_t seed = 0; seed < 20000; seed++) {
        scaleplan_problem *problem = scaleplan_problem_new(NULL);
        scaleplan_plan *plan = scaleplan_plan_new(NULL);
        world made = draw_world(&(choices){.seed = seed}, scaleplan_problem_root(problem),
                                scaleplan_plan_root(plan));
        bool binds = binds_in_some_order(&made);
        cr_assert_eq(passes(problem, plan, ""), binds, "seed %llu %s", (unsigned long long)seed,
                     binds ? "binds" : "does not bind");
        valid += binds;
        no_order += !binds && passes(problem, plan, " binding-order ");
        scaleplan_plan_free(plan);
        scaleplan_problem_free(problem);
    }
    cr_log_info("%zu bind, and %zu lack only an order", valid, no_order);
    cr_expect(valid > 2000 && no_order > 100, "%zu bind, and %zu lack only an order", valid,
              no_order);
}
