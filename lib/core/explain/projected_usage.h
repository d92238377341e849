/* The cluster once the plan is carried out, and how near that is to each limit. */
#ifndef SCALEPLAN_EXPLAIN_PROJECTED_USAGE_H
#define SCALEPLAN_EXPLAIN_PROJECTED_USAGE_H

#include "plan/result.h"

#define SP_STUCK_EXAMPLES 2

/* Nodes that take up room under a limit, and take no work. */
typedef struct sp_stuck {
    size_t count, failed;
    const sp_node *examples[SP_STUCK_EXAMPLES];
} sp_stuck;

/* A limit, and how much of it the cluster uses. */
typedef struct sp_limit_use {
    sp_limit_kind kind;
    const char *name, *quota;
    sp_wide limit, used;
    sp_wide returning; /* removed for being over a limit, and back if that is raised */
    sp_stuck stuck;
} sp_limit_use;

typedef struct sp_type_usage {
    sp_limit_use max, available;
    sp_charges charges; /* of one replica, on the limits that types share */
    SP_VECTOR(const sp_placement *) placements;
    int64_t new_replicas; /* launched, or ordered and not listed */
    int64_t nodes;        /* those included */
    int64_t empty_nodes;  /* that are like the type, take work, and have none */
} sp_type_usage;

typedef struct sp_projected_usage {
    sp_type_usage *types;
    const sp_placement **placements; /* by node */
    sp_limit_use *limits;            /* by row; a type's max is in `types` instead */
    sp_set sold_out;
    int64_t launched_nodes;
    bool has_workloads;
} sp_projected_usage;

sp_projected_usage sp_project_usage(sp_arena *arena, const sp_result *result);

static inline sp_wide sp_limit_room(const sp_limit_use *use) {
    return SP_MAX(use->limit - use->used, 0);
}

/* The replicas that a type's own limits still allow. */
static inline int64_t sp_type_room(const sp_type_usage *type) {
    sp_wide under_max = sp_limit_room(&type->max);
    sp_wide available = sp_limit_room(&type->available);
    return (int64_t)SP_MIN(under_max, available);
}

#endif
