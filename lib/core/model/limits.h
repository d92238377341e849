/* max, max_nodes, max_price and limits as rows, and what each replica and type adds to them. */
#ifndef SCALEPLAN_MODEL_LIMITS_H
#define SCALEPLAN_MODEL_LIMITS_H

#include "pack/instance.h"
#include "problem/cluster.h"

typedef struct sp_charges {
    const sp_charge *at;
    size_t count;
} sp_charges;

typedef struct sp_limits {
    size_t count;
    size_t shared_count; /* the policy's rows come first; each later one is a type's max */
    sp_wide *most;
    sp_wide *draining;       /* what draining hosts take, which no plan frees */
    sp_charges *of_replicas; /* less that */
    sp_charges *of_types;    /* for one new replica */
} sp_limits;

/* `type_order` fixes the order of the rows. */
sp_limits sp_limits_read(sp_arena *arena, const sp_cluster *cluster, const size_t *type_order);

static inline void sp_charges_add(sp_wide *totals, sp_charges charges, int64_t times) {
    for (size_t c = 0; c < charges.count; c++)
        totals[charges.at[c].row] += charges.at[c].amount * times;
}

#endif
