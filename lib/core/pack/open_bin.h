/* One node being filled, and patterns: what a filled node holds. Whatever a heuristic or a
 * relaxation proposes, only the open bin decides, in exact integers, whether it fits. */
#ifndef SCALEPLAN_PACK_OPEN_BIN_H
#define SCALEPLAN_PACK_OPEN_BIN_H

#include "pack/instance.h"

typedef struct sp_pattern_entry {
    size_t item;
    int64_t count;
} sp_pattern_entry;

/* `count` of an item's share on one device. Partly used devices are numbered first. */
typedef struct sp_device_assignment {
    uint32_t item, share, device, count;
} sp_device_assignment;

/* What one node holds. Its device assignments follow its entries in memory. */
typedef struct sp_pattern {
    size_t bin;
    uint32_t entry_count, assignment_count;
    int64_t free[SP_DENSE];
    sp_pattern_entry entries[];
} sp_pattern;

static inline sp_device_assignment *sp_pattern_assignments(const sp_pattern *pattern) {
    return (sp_device_assignment *)(pattern->entries + pattern->entry_count);
}

static inline size_t sp_pattern_size(size_t entry_count, size_t assignment_count) {
    return sizeof(sp_pattern) + entry_count * sizeof(sp_pattern_entry) +
           assignment_count * sizeof(sp_device_assignment);
}

static inline const sp_share *sp_assigned_share(const sp_instance *instance,
                                                sp_device_assignment assignment) {
    return &instance->items[assignment.item].shares[assignment.share];
}

typedef struct sp_devices {
    int64_t whole;
    SP_VECTOR(int64_t) free; /* on each device that is partly used */
} sp_devices;

typedef enum sp_verdict {
    SP_FITS,
    SP_DOES_NOT_FIT,
    SP_UNDECIDED
} sp_verdict;

typedef struct sp_open_bin {
    sp_arena *arena;
    const sp_instance *instance;
    size_t bin;
    const sp_capacity *capacity;
    int64_t free[SP_DENSE];
    SP_VECTOR(sp_pattern_entry) entries;
    SP_VECTOR(sp_device_assignment) assignments;
    size_t *entry_of; /* by item, plus 1 */
    int64_t *sparse_used;
    sp_devices *device_sets;
    SP_VECTOR(sp_pattern_entry) asked; /* this and the next two are scratch */
    SP_VECTOR(sp_device_assignment) unassigned;
    SP_VECTOR(char) saved;
    uint64_t ticks;
} sp_open_bin;

void sp_open_bin_init(sp_open_bin *open, sp_arena *arena, const sp_instance *instance);
void sp_open_bin_reset(sp_open_bin *open, size_t bin);
/* Resets it to hold the pattern, but at most `most[item]` of each item if that is not NULL. */
void sp_open_bin_restore(sp_open_bin *open, const sp_pattern *pattern, const int64_t *most);
/* Resets it to hold just these entries, which the bin must admit, and searches for an assignment to
 * devices. Unless they fit, it must be reset before its next use. */
sp_verdict sp_open_bin_hold(sp_open_bin *open, size_t bin, const sp_pattern_entry *entries,
                            size_t count);
sp_pattern *sp_open_bin_pattern(const sp_open_bin *open, sp_arena *arena);

/* Division is slow, and most often all that is wanted fits, or just one. */
static inline int64_t sp_copies_within(int64_t free, int64_t need, int64_t most) {
    if ((sp_wide)need * most <= free)
        return most;
    if (need > free)
        return 0;
    return need > free - need ? 1 : free / need;
}

/* The two halves of sp_open_bin_fit_count: by the dense resources, and by terms and shares. */
static inline int64_t sp_open_bin_fit_dense(const sp_open_bin *open, const sp_item *item,
                                            int64_t most, size_t dense_count) {
    for (size_t d = 0; d < dense_count; d++)
        most = sp_copies_within(open->free[d], item->need[d], most);
    return most;
}
int64_t sp_open_bin_fit_sparse(const sp_open_bin *open, const sp_item *item, int64_t most);

/* sp_open_bin_fit_count, for a hot loop in which `dense_count` is a constant. */
static inline int64_t sp_open_bin_fit_count_in(const sp_open_bin *open, size_t item, int64_t most,
                                               size_t dense_count) {
    const sp_item *shape = &open->instance->items[item];
    most = sp_open_bin_fit_dense(open, shape, most, dense_count);
    return shape->term_count | shape->share_count ? sp_open_bin_fit_sparse(open, shape, most)
                                                  : most;
}

/* How many more copies fit without moving a share, up to `most`. The bin must admit the item. For a
 * multi_share item this is only an upper bound. */
static inline int64_t sp_open_bin_fit_count(const sp_open_bin *open, size_t item, int64_t most) {
    return sp_open_bin_fit_count_in(open, item, most, open->instance->dense_count);
}

/* Adds up to `count` copies, which sp_open_bin_fit_count allows, and returns how many. */
int64_t sp_open_bin_add_fitting(sp_open_bin *open, size_t item, int64_t count);

/* Adds up to `most` copies, and returns how many. */
static inline int64_t sp_open_bin_add(sp_open_bin *open, size_t item, int64_t most) {
    return sp_open_bin_add_fitting(open, item, sp_open_bin_fit_count(open, item, most));
}

/* ---- device_assignment.c ---- */

/* How many of the share fit, counted in shares and not in copies of its item. */
int64_t sp_devices_free_shares(const sp_open_bin *open, const sp_share *share);
/* Assigns so many, each to the fullest device that holds it. They must fit. */
void sp_devices_assign(sp_open_bin *open, size_t item, size_t share, int64_t count);
/* Assigns all shares of the open bin anew. */
sp_verdict sp_devices_reassign(sp_open_bin *open);
void sp_devices_clear(sp_open_bin *open);

#endif
