/* The state of one repair, and the steps that share it. */
#ifndef SCALEPLAN_PLAN_MENDER_H
#define SCALEPLAN_PLAN_MENDER_H

#include "plan/repair.h"

/* A single host, whose pattern may change. */
typedef struct sp_slot {
    size_t batch, bin;
    sp_host_pattern *pattern;
    sp_location where;
    int64_t free[SP_DENSE];
    bool changed;
} sp_slot;

typedef struct sp_mender {
    const sp_repairer *repairer;
    const sp_terrain *terrain;
    const sp_work *work;
    const sp_cluster *cluster;
    sp_packer *packer;
    sp_arena *arena;
    sp_repair_style style;
    uint64_t deadline;
    sp_serving serving;
    sp_ledger *ledger;
    sp_purse purse;
    SP_VECTOR(sp_slot) slots;
    size_t next_host;
    int64_t *left;         /* by shape */
    size_t *full;          /* by shape with no profile: so many slots have no room for it */
    uint64_t *gang_domain; /* by gang: of its `within`, once it has one */
    bool *given_up;        /* by gang */
    bool needs_replay;     /* the nodes have changed, or a bound copy was taken back */
} sp_mender;

static inline bool sp_mender_is_spent(const sp_mender *mend) {
    return sp_packer_work(mend->packer) > mend->deadline;
}

/* slots.c */
/* Of the serving's hosts and of the nodes that it leaves alone, in the order of filling. */
void sp_mender_list_slots(sp_mender *mend);
/* An empty host, which becomes the last slot. One of `node` and `type` is SP_NONE. */
void sp_mender_add_batch(sp_mender *mend, size_t node, size_t type);
/* Whether the host is in the domain that the shape's gang has, if any. */
bool sp_mender_suits_gang(const sp_mender *mend, size_t shape, const sp_host *host);
bool sp_mender_would_pass(sp_mender *mend, const sp_shape *shape, sp_location where);
/* The first leaves the pattern in the open bin, and the second makes that the slot's. */
bool sp_mender_holds(const sp_mender *mend, size_t bin, const sp_host_pattern *pattern);
void sp_mender_take_open_bin(sp_mender *mend, sp_slot *own);
/* Returns how many it added. */
int64_t sp_mender_add_copies(sp_mender *mend, sp_slot *own, size_t shape, int64_t most);
/* Returns whether there was one. The shape is no composite. */
bool sp_mender_remove_copy(sp_mender *mend, sp_slot *own, size_t shape);

/* fill.c: adds what it can of the copies that are left, the highest priority first. */
void sp_mender_fill(sp_mender *mend);

#endif
