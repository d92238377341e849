/* The state of one repair, and the steps that share it. */
#ifndef SCALEPLAN_PLAN_TOPOLOGY_REPAIR_STATE_H
#define SCALEPLAN_PLAN_TOPOLOGY_REPAIR_STATE_H

#include "plan/topology_repair.h"

/* A single host, whose pattern may change. */
typedef struct sp_repair_host {
    size_t batch, bin;
    sp_host_pattern *pattern;
    sp_location where;
    int64_t free[SP_DENSE];
    bool changed;
} sp_repair_host;

typedef struct sp_repair_state {
    const sp_repairer *repairer;
    const sp_capacity_map *map;
    const sp_work *work;
    const sp_cluster *cluster;
    sp_packer *packer;
    sp_arena *arena;
    sp_repair_style style;
    uint64_t deadline;
    size_t launches;
    int64_t *levels; /* by shape: the highest least count that its spread over nodes has had */
    sp_serving serving;
    sp_domain_counts *counts;
    sp_limit_usage usage;
    SP_VECTOR(sp_repair_host) hosts;
    size_t next_host;
    int64_t *left;         /* by shape */
    size_t *full;          /* by shape with no profile: so many hosts have no room for it */
    uint64_t *gang_domain; /* by gang: of its `within`, once it has one */
    bool *given_up;        /* by gang */
    bool needs_replay;     /* the nodes have changed, or a bound copy was taken back */
} sp_repair_state;

static inline bool sp_repair_is_spent(const sp_repair_state *repair) {
    return sp_packer_work(repair->packer) > repair->deadline ||
           repair->launches > SP_REPAIR_LAUNCHES;
}

/* The shape's first check of that kind on key `node`, or NULL. */
static inline const sp_check *sp_repair_node_check(const sp_repair_state *repair, size_t shape,
                                                   sp_rule_kind kind) {
    const sp_shape *own = &repair->work->shapes[shape];
    return own->composite ? NULL
                          : sp_node_check(repair->map->topology,
                                          repair->work->members[own->members[0]].profile, kind);
}

/* Whether the offer is the next that its type would give. */
static inline bool sp_repair_is_next_of_type(const sp_repair_state *repair,
                                             const sp_origin *origin) {
    return origin->type != SP_NONE &&
           (origin->role == SP_COMING) ==
               (repair->usage.used[origin->type] < repair->repairer->supply->coming[origin->type]);
}

/* topology_repair.c: the start of sp_repair, with what cannot bind taken out. */
sp_repair_state sp_repair_open(const sp_repairer *repairer, sp_arena *arena,
                               const sp_serving *serving, sp_repair_style style, bool *intact);

/* topology_hosts.c */
/* Of the serving's hosts and of the nodes that it leaves alone, in the order of filling. */
void sp_repair_list_hosts(sp_repair_state *repair);
/* Gives each new host a pattern of its own, empty or not, unless they are very many. */
void sp_repair_separate_hosts(sp_repair_state *repair);
/* An empty node, or a replica of a type; the other is SP_NONE. Returns its first host. */
sp_repair_host *sp_repair_add_batch(sp_repair_state *repair, size_t node, size_t type);
/* Whether the host is in the domain that the shape's gang has, if any. */
bool sp_repair_suits_gang(const sp_repair_state *repair, size_t shape, const sp_host *host);
bool sp_repair_would_pass(sp_repair_state *repair, const sp_shape *shape, sp_location where);
/* The first leaves the pattern in the open bin, and the second makes that the host's. */
bool sp_repair_holds(const sp_repair_state *repair, size_t bin, const sp_host_pattern *pattern);
void sp_repair_take_open_bin(sp_repair_state *repair, sp_repair_host *own);
/* Whether the host may take a copy, the rules of topology and sparse resources aside. */
bool sp_repair_admits(const sp_repair_state *repair, const sp_repair_host *own, size_t shape);
/* Returns how many it added. */
int64_t sp_repair_add_copies(sp_repair_state *repair, sp_repair_host *own, size_t shape,
                             int64_t most);
/* Returns whether there was one. The shape is no composite. */
bool sp_repair_remove_copy(sp_repair_state *repair, sp_repair_host *own, size_t shape);

/* topology_fill.c: adds what it can of the copies that are left, the highest priority first. */
void sp_repair_fill(sp_repair_state *repair);

#endif
