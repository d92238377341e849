/* The cluster once the plan is carried out, and how near that is to each limit. */
#ifndef SCALEPLAN_EXPLAIN_AFTERMATH_H
#define SCALEPLAN_EXPLAIN_AFTERMATH_H

#include "explain/offerings.h"

#define SP_STUCK_EXAMPLES 2

/* Nodes that take up room under a limit, and take no work. */
typedef struct sp_stuck {
    size_t count, failed;
    const sp_node *examples[SP_STUCK_EXAMPLES];
} sp_stuck;

typedef enum sp_cap_kind {
    SP_CAP_MAX,
    SP_CAP_AVAILABLE,
    SP_CAP_NODES,
    SP_CAP_PRICE,
    SP_CAP_RESOURCE
} sp_cap_kind;

/* One limit. The first two kinds count a type's replicas; the others are the whole cluster's. */
typedef struct sp_cap {
    sp_cap_kind kind;
    const char *name; /* of the type or the resource */
    sp_wide limit, used;
    sp_wide returning; /* removed for being over a limit, and back if that is raised */
    sp_stuck stuck;
} sp_cap;

typedef struct sp_cap_charge {
    size_t cap;
    sp_wide per_replica;
} sp_cap_charge;

typedef struct sp_type_aftermath {
    sp_cap max, available;
    SP_VECTOR(sp_cap_charge) charges; /* on the cluster's caps */
    SP_VECTOR(const scaleplan_record *) placements;
    int64_t new_replicas; /* launched, or ordered and not listed */
    int64_t nodes;        /* those included */
    int64_t empty_nodes;  /* that are like the type, take work, and have none */
} sp_type_aftermath;

typedef struct sp_node_aftermath {
    const scaleplan_record *placement;
    bool terminated, over_limit, drained;
} sp_node_aftermath;

typedef struct sp_aftermath {
    sp_type_aftermath *types;
    sp_node_aftermath *nodes;
    SP_VECTOR(sp_cap) caps;
    sp_names limited; /* resources, into `caps` */
    sp_set sold_out;
    int64_t launched_nodes;
    bool has_workloads;
} sp_aftermath;

sp_aftermath sp_aftermath_of(const sp_offerings *offers, const scaleplan_plan *plan);

static inline sp_wide sp_cap_room(const sp_cap *cap) {
    return SP_MAX(cap->limit - cap->used, 0);
}

/* The replicas that a type's own caps still allow. */
static inline int64_t sp_type_room(const sp_type_aftermath *type) {
    sp_wide under_max = sp_cap_room(&type->max);
    sp_wide available = sp_cap_room(&type->available);
    return (int64_t)SP_MIN(under_max, available);
}

#endif
