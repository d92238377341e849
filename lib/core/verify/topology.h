/* Spread, affinity and anti-affinity, as counts of selected work in each domain. */
#ifndef SCALEPLAN_VERIFY_TOPOLOGY_H
#define SCALEPLAN_VERIFY_TOPOLOGY_H

#include "verify/check.h"

typedef enum check_rule_kind {
    CHECK_SPREAD,
    CHECK_AFFINITY,
    CHECK_ANTI_AFFINITY
} check_rule_kind;

/* `count` like nodes that are there once the plan is carried out. */
typedef struct check_site {
    check_offer offer;
    const check_load *load; /* NULL if they take no work */
    const char *id;         /* NULL if they are new */
    sp_wide count;
} check_site;

typedef struct check_rule {
    record_ref record;
    struct check_counter *counter;
    bool selects_self;
} check_rule;

/* Copies of one work on each node of a site. */
typedef struct check_occupant {
    record_ref record;
    const char *id;
    const check_site *site;
    sp_wide copies;
    bool waiting;
    SP_VECTOR(check_rule) rules;
    SP_VECTOR(struct check_counter *) counted_by;
    const struct check_counter *last_tried;
} check_occupant;

/* The work that one counter finds in one domain. */
typedef struct check_domain {
    struct check_counter *counter;
    const char *name;                   /* NULL for a new node */
    sp_wide running, planned, bound;    /* `bound` is how far the replay has come */
    const check_occupant *first, *last; /* that are counted; waiting ones come first */
    size_t askers;                      /* the batches that are spread over it */
    bool supplied;                      /* with work that does not itself need company there */
    bool reported;
} check_domain;

/* What all rules share that select the same work over the same domains. */
typedef struct check_counter {
    check_rule_kind kind;
    const char *key;
    const check_occupant *owner; /* of `rule`, which stands for them all */
    record_ref rule;
    sp_list selecting; /* the rules that must all select work: affinity terms act together */
    uint64_t nodes_fingerprint; /* of the key, and of which nodes make domains */
    bool for_waiting;           /* waiting work has the rule, so running work must be counted */
    SP_VECTOR(check_domain *) domains; /* those with work that is counted or has the rule */
    sp_wide total;                     /* running or bound, in all domains */
    const check_domain *opened;        /* affinity: where the first copy of all must go */
    /* Spread: the least count before the plan, now and after it, and how many domains have each
     * count in that range. */
    sp_wide domain_count, first_least, least, last_least;
    size_t *levels;
    size_t batch; /* one that it bears on */
} check_counter;

/* A rule, on one node. */
typedef struct check_test {
    const check_rule *rule;
    check_domain *domain;
    int64_t max_skew;
    bool too_few_domains;
} check_test;

/* Waiting copies of one work on one node. */
typedef struct check_batch {
    const check_occupant *occupant;
    check_test *tests; /* one for each of the occupant's rules */
    check_domain **counted_in;
    size_t counted_count;
    sp_wide left; /* to bind */
} check_batch;

typedef struct check_topology {
    sp_check *check;
    SP_VECTOR(check_site) sites;
    SP_VECTOR(check_occupant) occupants; /* waiting ones first */
    SP_VECTOR(check_counter *) counters;
    SP_VECTOR(check_domain *) domains;
    SP_VECTOR(check_batch) batches;
    sp_names domain_numbers;
} check_topology;

/* ---- placed_work.c ---- */

/* Lists the sites, their occupants, the occupants' rules, and the counters that select each. */
void sp_check_read_occupants(check_topology *topology);

/* ---- domains.c ---- */

/* Counts the work in each domain and makes the batches. False after a finding. */
bool sp_check_count_domains(check_topology *topology);
/* The domain of the site's node number `node`, or NULL if it is in none of the counter's. */
check_domain *sp_check_domain(check_topology *topology, check_counter *counter,
                              const check_site *site, sp_wide node);

/* ---- binding_order.c ---- */

void sp_check_binding_order(check_topology *topology);

#endif
