/* A valid problem's types, nodes and replicas, with their references resolved. */
#ifndef SCALEPLAN_PROBLEM_CLUSTER_H
#define SCALEPLAN_PROBLEM_CLUSTER_H

#include "problem/host.h"

typedef struct sp_type {
    const scaleplan_record *record;
    const char *name;
    const char *pool;               /* its own name, if it is in none */
    size_t first_of_pool;           /* among the types */
    sp_host first_host, other_host; /* they differ only in replica_resources */
    int64_t price;                  /* of one node */
    int64_t min, max, hosts, available, priority;
    int64_t unlisted;         /* replicas that are ordered, and not among the nodes */
    SP_VECTOR(size_t) quotas; /* that cover it, in rising order */
} sp_type;

typedef struct sp_node {
    const scaleplan_record *record;
    const char *id;
    sp_host host;
    size_t type; /* SP_NONE if it is not listed */
    size_t replica;
    int64_t price;
    double idle_s;         /* NaN if not given */
    double idle_timeout_s; /* INFINITY for never */
    scaleplan_state state;
    bool head, is_protected, outdated, busy;
} sp_node;

/* The hosts that come and go together; most often one node. */
typedef struct sp_replica {
    size_t type;
    size_t *nodes; /* by id */
    size_t node_count;
    bool head, outdated, draining, failed; /* true of any of its hosts */
} sp_replica;

typedef struct sp_cluster {
    const scaleplan_problem *problem;
    const scaleplan_record *policy;
    sp_type *types; /* types and nodes are in the problem's order */
    sp_node *nodes;
    sp_replica *replicas;
    const scaleplan_record **quotas; /* by name */
    size_t type_count, node_count, replica_count, quota_count;
    sp_names type_names, node_ids;
    bool estimated;    /* the prices are */
    bool has_topology; /* some work has a spread, an affinity or an anti-affinity */
} sp_cluster;

/* Validates the problem and fills `cluster`, or returns the fault. The arena needs an escape. */
scaleplan_error *sp_cluster_read(sp_arena *arena, const scaleplan_problem *problem,
                                 sp_cluster *cluster);

/* The name of the type that `name` may be a misspelling of, or NULL. */
const char *sp_nearest_type(const sp_cluster *cluster, const char *name);
/* Whether it lists anything in use, or a workload that is no daemon. */
bool sp_node_holds_work(const scaleplan_record *node);
/* The total of `used`, or of the workloads. */
sp_wide sp_node_used(const sp_node *node, const char *resource);

static inline bool sp_node_takes_work(const sp_node *node) {
    return !node->outdated &&
           (node->state == SCALEPLAN_STATE_RUNNING || node->state == SCALEPLAN_STATE_PENDING);
}

/* Such a replica blocks launches, but counts toward no min and puts no other over a limit. */
static inline bool sp_replica_is_out(const sp_replica *replica) {
    return replica->draining || replica->failed;
}

#endif
