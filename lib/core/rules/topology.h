/* Spread, affinity and anti-affinity, compiled to counts of work by domain and checks on them. */
#ifndef SCALEPLAN_RULES_TOPOLOGY_H
#define SCALEPLAN_RULES_TOPOLOGY_H

#include "rules/host_classes.h"

/* A division of nodes into domains. A site is a set of host classes that no scope tells apart. */
typedef struct sp_scope {
    const char *key;
    bool by_node;
    const scaleplan_record *spread; /* the rule that says which nodes take part, or NULL for all */
    size_t *domain_of; /* by site; SP_NONE for one that takes no part, else 0 if `by_node` */
    size_t domain_count;
    bool used;
} sp_scope;

typedef enum sp_rule_kind {
    SP_SPREAD,
    SP_AFFINITY,
    SP_ANTI_AFFINITY,
    SP_REPELLED /* by the anti-affinity of other work */
} sp_rule_kind;

/* Counts, in each domain, the work that a rule selects; for SP_REPELLED, the work that has it. */
typedef struct sp_tally {
    sp_rule_kind kind;
    size_t scope;
    const scaleplan_record *rule; /* of an affinity, it counts what all the owner's terms select */
    size_t opposite;              /* SP_ANTI_AFFINITY and SP_REPELLED come in pairs */
    uint64_t fingerprint;
    bool checked;        /* by some waiting work */
    sp_indices profiles; /* of the waiting work that it counts */
} sp_tally;

typedef struct sp_check {
    size_t tally;
    int64_t max_skew, min_domains;
    bool counts_itself;
} sp_check;

/* What binding one copy needs and changes. Work that no rule concerns has none. */
typedef struct sp_profile {
    SP_VECTOR(sp_check) checks; /* by kind; the order of the input sways neither list */
    sp_indices tallies;
    uint64_t fingerprint;
    size_t index;
    size_t component; /* profiles of different components share no tally */
} sp_profile;

/* Running copies that a tally counts. */
typedef struct sp_resident {
    size_t tally;
    int64_t count;
    const scaleplan_record *workload;
} sp_resident;

typedef struct sp_topology {
    const sp_classes *classes;
    SP_VECTOR(sp_scope) scopes;
    SP_VECTOR(sp_tally) tallies;
    SP_VECTOR(sp_profile *) profiles;
    SP_VECTOR(sp_resident) residents;
    size_t *first_resident;   /* by node, and one past the last */
    sp_names profile_of;      /* by the address of a record */
    size_t *site_of;          /* by host class */
    sp_indices site_examples; /* by site: a host class */
} sp_topology;

/* For the `waiting` demands and workloads; the latter no longer count where they run. NULL if no
 * rule concerns any of them. It names to `classes` the labels that it looks at. */
sp_topology *sp_topology_read(sp_arena *arena, sp_classes *classes,
                              const scaleplan_record *const *waiting, size_t count);
/* NULL if no rule concerns it, or if `topology` is NULL. */
const sp_profile *sp_profile_of(const sp_topology *topology, const scaleplan_record *work);

/* sites.c. The first names the labels of nodes that the work's rules look at; the second needs the
 * classes indexed. */
void sp_topology_name_labels(sp_classes *classes, const scaleplan_record *work);
void sp_topology_find_sites(sp_arena *arena, sp_topology *topology);

static inline const sp_scope *sp_tally_scope(const sp_topology *topology, size_t tally) {
    return &topology->scopes.at[topology->tallies.at[tally].scope];
}

/* Of the node or, for SP_NONE, of the type. */
static inline size_t sp_site_of(const sp_topology *topology, size_t node, size_t type) {
    return topology->site_of[sp_class_of(topology->classes, node, type)];
}

static inline const sp_host *sp_site_host(const sp_topology *topology, size_t site) {
    return topology->classes->list.at[topology->site_examples.at[site]].host;
}

static inline bool sp_profile_counts_in(const sp_profile *profile, size_t tally) {
    for (size_t t = 0; t < profile->tallies.count; t++)
        if (profile->tallies.at[t] == tally)
            return true;
    return false;
}

/* The profile's first check of that kind on key `node`, or NULL. So may the profile be. */
static inline const sp_check *sp_node_check(const sp_topology *topology, const sp_profile *profile,
                                            sp_rule_kind kind) {
    for (size_t c = 0; profile && c < profile->checks.count; c++) {
        const sp_check *check = &profile->checks.at[c];
        if (topology->tallies.at[check->tally].kind == kind &&
            sp_tally_scope(topology, check->tally)->by_node)
            return check;
    }
    return NULL;
}

/* A node that this very plan drains is deleted before its work binds, so it is no domain. */
static inline bool sp_node_is_drained_now(const sp_node *node) {
    return node->state == SCALEPLAN_STATE_DRAINING &&
           sp_record_integer(node->record, SCALEPLAN_FIELD_STATE) != SCALEPLAN_STATE_DRAINING;
}

#endif
