/* Every upper limit as a row, with what each replica and each launch adds to it. */
#ifndef SCALEPLAN_RULES_LIMITS_H
#define SCALEPLAN_RULES_LIMITS_H

#include "pack/instance.h"
#include "problem/cluster.h"

typedef enum sp_limit_kind {
    SP_LIMIT_NODES,
    SP_LIMIT_PRICE,
    SP_LIMIT_RESOURCE,
    SP_LIMIT_MAX,      /* of a type, in replicas */
    SP_LIMIT_AVAILABLE /* of a type; it counts only launches, and so has no row */
} sp_limit_kind;

typedef struct sp_limit {
    sp_limit_kind kind;
    const char *name;  /* of the resource or the type */
    const char *quota; /* NULL for the policy's, and for a type's own */
    sp_wide most;
} sp_limit;

typedef struct sp_charges {
    const sp_charge *at;
    size_t count;
} sp_charges;

typedef struct sp_limits {
    sp_limit *at;
    size_t count;
    sp_charges *of_types;                  /* for one new replica */
    sp_charges *of_replicas, *of_draining; /* by replica; no plan frees the second */
} sp_limits;

/* `type_order` fixes the order of the rows. */
sp_limits sp_limits_read(sp_arena *arena, const sp_cluster *cluster, const size_t *type_order);
/* The charges without the one on a type's max, whose row goes to *max_row, or else SP_NONE. */
sp_charges sp_shared_charges(const sp_limits *limits, sp_charges charges, size_t *max_row);

static inline void sp_charges_add(sp_wide *totals, sp_charges charges, int64_t times) {
    for (size_t c = 0; c < charges.count; c++)
        totals[charges.at[c].row] += charges.at[c].amount * times;
}

#endif
