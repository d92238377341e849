/* A solution, whole or partial: groups of like nodes, and the copies still to place. Changes are
 * logged, so that a search can try a move and roll it back. */
#ifndef SCALEPLAN_PACK_PACKING_H
#define SCALEPLAN_PACK_PACKING_H

#include "pack/packer.h"

/* `count` nodes, each with this pattern. The count may be 0 until the next commit. */
typedef struct sp_group {
    sp_pattern *pattern;
    int64_t count;
    size_t earlier; /* the group before it on the same offer, plus 1 */
} sp_group;

/* Lower is better, field by field. */
typedef struct sp_score {
    int64_t missing, optional_missing;
    sp_wide cost;
} sp_score;

typedef struct sp_change {
    enum {
        SP_PLACED,
        SP_TAKEN,
        SP_WANTED
    } kind;
    size_t subject; /* a group, or an item */
    int64_t count;
} sp_change;

typedef struct sp_packing {
    sp_packer *packer;
    SP_VECTOR(sp_group) groups;
    size_t empty_groups;
    sp_score score;
    int64_t *wanted, *left; /* copies by item: in all, and not yet placed */
    size_t *open;           /* the items with some left */
    size_t open_count;
    size_t *open_position;
    int64_t *occupied;       /* by bin: nodes in use */
    int64_t *bought;         /* by offer: as many as its occupied bins need */
    size_t *newest;          /* by offer: its last group, plus 1 */
    sp_wide *charged;        /* by row */
    sp_wide *firmly_charged; /* the part of that from offers that may not overdraw */
    SP_VECTOR(sp_change) log;
} sp_packing;

sp_packing *sp_packing_new(sp_packer *packer);
/* Copies a packing, and commits the copy. */
void sp_packing_assign(sp_packing *target, const sp_packing *source);
/* Commits, and adds the cost up again after the offers' costs have changed. */
void sp_packing_recount(sp_packing *packing);

/* Each of these can be rolled back. The first asks for more copies, or fewer. */
void sp_packing_want(sp_packing *packing, size_t item, int64_t more);
/* `count` must not exceed sp_packing_repeats and sp_packing_slots. */
void sp_packing_place(sp_packing *packing, const sp_pattern *pattern, int64_t count);
void sp_packing_take(sp_packing *packing, size_t group, int64_t count);
void sp_packing_empty(sp_packing *packing);

static inline size_t sp_packing_mark(const sp_packing *packing) {
    return packing->log.count;
}
void sp_packing_rollback(sp_packing *packing, size_t mark);
/* Forgets the marks, and may renumber the groups. */
void sp_packing_commit(sp_packing *packing);

/* How many more times the rows allow the offer. */
int64_t sp_packing_affordable(const sp_packing *packing, size_t offer);
/* Empty nodes of the bin that were bought along with others. */
int64_t sp_packing_spare(const sp_packing *packing, size_t bin);
/* How many more nodes of the bin can be had, spare or bought. */
int64_t sp_packing_slots(const sp_packing *packing, size_t bin);
/* How many nodes with this pattern the copies that are left would fill. */
int64_t sp_packing_repeats(const sp_packing *packing, const sp_pattern *pattern);
/* Whether the row could run out before every wanted copy had a node of its own. */
bool sp_packing_may_bind(const sp_packing *packing, sp_charge charge, int64_t copies);

/* The sum of `values`, which are by item, over the copies that are left. */
double sp_packing_value_left(const sp_packing *packing, const double *values);

static inline int sp_score_order(sp_score a, sp_score b) {
    if (a.missing != b.missing)
        return SP_ORDER(a.missing, b.missing);
    if (a.optional_missing != b.optional_missing)
        return SP_ORDER(a.optional_missing, b.optional_missing);
    return SP_ORDER(a.cost, b.cost);
}

static inline int64_t sp_packing_missing(const sp_packing *packing) {
    return packing->score.missing + packing->score.optional_missing;
}

/* Whether all is placed, for at most `bound`. */
static inline bool sp_packing_meets(const sp_packing *packing, sp_wide bound) {
    return !packing->open_count && packing->score.cost <= bound;
}

/* Assigns `candidate` to `best` if it is better, and says so. */
bool sp_packing_keep_better(sp_packing *best, const sp_packing *candidate);

#endif
