/* One node being filled. Only the tray decides, exactly, what fits. */
#ifndef SCALEPLAN_PACK_OPEN_BIN_H
#define SCALEPLAN_PACK_OPEN_BIN_H

#include "pack/instance.h"

typedef struct sp_pattern_entry {
    size_t item;
    int64_t count;
} sp_pattern_entry;

/* `count` of one of an item's shares on one device: the pool's parts, then its whole devices. */
typedef struct sp_device_assignment {
    uint32_t item, share, device, count;
} sp_device_assignment;

/* What one node holds. Its seats follow its portions in memory. */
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

typedef struct sp_devices {
    int64_t whole;
    SP_VECTOR(int64_t) free; /* on the room's parts, then on the whole devices that were opened */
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

void sp_open_bin_init(sp_open_bin *open_bin, sp_arena *arena, const sp_instance *instance);
void sp_open_bin_reset(sp_open_bin *open_bin, size_t bin);
/* Opens the load's bin with the load in it, but at most `most[item]` of each, if given. */
void sp_open_bin_restore(sp_open_bin *open_bin, const sp_pattern *pattern, const int64_t *most);
/* How many more copies fit without moving a share, up to `most`. The bin must admit the item. For
 * a tangled item this is only an upper bound. */
int64_t sp_open_bin_fit_count(const sp_open_bin *open_bin, size_t item, int64_t most);
/* Adds up to `most` copies, and returns how many. */
int64_t sp_open_bin_add(sp_open_bin *open_bin, size_t item, int64_t most);
/* Opens the bin with all of `entries` in it, searching for seats. The tray is spoilt unless they
 * fit. The bin must admit them. */
sp_verdict sp_open_bin_hold(sp_open_bin *open_bin, size_t bin, const sp_pattern_entry *entries,
                            size_t count);
sp_pattern *sp_open_bin_pattern(const sp_open_bin *open_bin, sp_arena *arena);

/* ---- seats.c ---- */

/* How many of the share fit, counted in shares and not in copies of its item. */
int64_t sp_devices_free_shares(const sp_open_bin *open_bin, const sp_share *share);
/* Seats so many, each on the fullest device that holds it. They must fit. */
void sp_devices_assign(sp_open_bin *open_bin, size_t item, size_t share, int64_t count);
/* Seats every share of the tray's portions anew. */
sp_verdict sp_devices_reassign(sp_open_bin *open_bin);
void sp_devices_clear(sp_open_bin *open_bin);

#endif
