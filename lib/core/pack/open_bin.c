#include "pack/open_bin.h"

#include <string.h>

void sp_open_bin_init(sp_open_bin *open, sp_arena *arena, const sp_instance *instance) {
    *open = (sp_open_bin){
        .arena = arena,
        .instance = instance,
        .entry_of = SP_NEW(arena, size_t, instance->item_count),
        .sparse_used = SP_NEW(arena, int64_t, instance->sparse_count),
        .device_sets = SP_NEW(arena, sp_devices, instance->device_set_count),
    };
}

void sp_open_bin_reset(sp_open_bin *open, size_t bin) {
    for (size_t p = 0; p < open->entries.count; p++) {
        const sp_item *item = &open->instance->items[open->entries.at[p].item];
        open->entry_of[open->entries.at[p].item] = 0;
        for (size_t t = 0; t < item->term_count; t++)
            open->sparse_used[item->terms[t].resource] = 0;
    }
    open->entries.count = 0;
    open->bin = bin;
    open->capacity = open->instance->bins[bin].capacity;
    memcpy(open->free, open->capacity->free, sizeof open->free);
    sp_devices_clear(open);
    open->ticks += 10;
}

/* Subtracts the amounts. The caller assigns the devices. */
static inline void enter(sp_open_bin *open, size_t index, int64_t count) {
    const sp_item *item = &open->instance->items[index];
    for (size_t d = 0; d < open->instance->dense_count; d++) {
        open->free[d] -= item->need[d] * count;
        assert(open->free[d] >= 0);
    }
    for (size_t t = 0; t < item->term_count; t++)
        open->sparse_used[item->terms[t].resource] += item->terms[t].amount * count;
    if (!open->entry_of[index]) {
        SP_PUSH(open->arena, open->entries, (sp_pattern_entry){index, 0});
        open->entry_of[index] = open->entries.count;
    }
    open->entries.at[open->entry_of[index] - 1].count += count;
    open->ticks += 15;
}

static int64_t fit_terms(const sp_open_bin *open, const sp_item *item, int64_t most) {
    for (size_t t = 0; t < item->term_count && most; t++) {
        size_t resource = item->terms[t].resource;
        if (!item->terms[t].amount && open->sparse_used[resource])
            return 0;
        int64_t free = sp_capacity_sparse(open->instance, open->capacity, resource);
        most = sp_copies_within(free - open->sparse_used[resource], item->terms[t].amount, most);
    }
    return most;
}

int64_t sp_open_bin_fit_sparse(const sp_open_bin *open, const sp_item *item, int64_t most) {
    most = fit_terms(open, item, most);
    for (size_t s = 0; s < item->share_count && most; s++)
        most = sp_copies_within(sp_devices_free_shares(open, &item->shares[s]),
                                item->shares[s].copies, most);
    return most;
}

static sp_pattern *write_pattern(const sp_open_bin *open, void *memory) {
    sp_pattern *pattern = memory;
    pattern->bin = open->bin;
    pattern->entry_count = (uint32_t)open->entries.count;
    pattern->assignment_count = (uint32_t)open->assignments.count;
    memcpy(pattern->free, open->free, sizeof pattern->free);
    for (size_t p = 0; p < open->entries.count; p++)
        pattern->entries[p] = open->entries.at[p];
    for (size_t s = 0; s < open->assignments.count; s++)
        sp_pattern_assignments(pattern)[s] = open->assignments.at[s];
    return pattern;
}

sp_verdict sp_open_bin_hold(sp_open_bin *open, size_t bin, const sp_pattern_entry *entries,
                            size_t count) {
    assert(!count || entries != open->entries.at);
    sp_open_bin_reset(open, bin);
    for (size_t p = 0; p < count; p++) {
        sp_pattern_entry entry = entries[p];
        const sp_item *item = &open->instance->items[entry.item];
        int64_t fitting =
            sp_open_bin_fit_dense(open, item, entry.count, open->instance->dense_count);
        if (fit_terms(open, item, fitting) < entry.count)
            return SP_DOES_NOT_FIT;
        enter(open, entry.item, entry.count);
    }
    return open->instance->device_set_count ? sp_devices_reassign(open) : SP_FITS;
}

/* The shares of one such item compete with each other, so all are assigned anew. */
static int64_t add_multi_share(sp_open_bin *open, size_t item, int64_t most) {
    size_t size = sp_pattern_size(open->entries.count, open->assignments.count);
    while (open->saved.capacity < size)
        open->saved.at = sp_arena_grow(open->arena, open->saved.at, open->saved.capacity,
                                       &open->saved.capacity, 1);
    sp_pattern *before = write_pattern(open, open->saved.at);
    open->asked.count = 0;
    for (size_t p = 0; p <= before->entry_count; p++)
        SP_PUSH(open->arena, open->asked,
                p < before->entry_count ? before->entries[p] : (sp_pattern_entry){0});
    for (; most; most = most > 8 ? most / 2 : most - 1) {
        open->asked.at[before->entry_count] = (sp_pattern_entry){item, most};
        if (sp_open_bin_hold(open, before->bin, open->asked.at, open->asked.count) == SP_FITS)
            return most;
    }
    sp_open_bin_restore(open, before, NULL);
    return 0;
}

int64_t sp_open_bin_add_fitting(sp_open_bin *open, size_t item, int64_t count) {
    const sp_item *shape = &open->instance->items[item];
    if (!count || shape->multi_share)
        return count ? add_multi_share(open, item, count) : 0;
    enter(open, item, count);
    for (size_t s = 0; s < shape->share_count; s++)
        sp_devices_assign(open, item, s, count * shape->shares[s].copies);
    return count;
}

static void restore_assignment(sp_open_bin *open, sp_device_assignment assignment) {
    const sp_share *share = sp_assigned_share(open->instance, assignment);
    sp_devices *devices = &open->device_sets[share->device_set];
    for (; devices->free.count <= assignment.device; devices->whole--)
        SP_PUSH(open->arena, devices->free, SP_UNIT);
    devices->free.at[assignment.device] -= share->amount * assignment.count;
    assert(devices->whole >= 0 && devices->free.at[assignment.device] >= 0);
    SP_PUSH(open->arena, open->assignments, assignment);
}

/* Restores the first `needed` of the pattern's assignments of one share. */
static void restore_some_assignments(sp_open_bin *open, const sp_pattern *pattern, size_t item,
                                     size_t share, int64_t needed) {
    for (size_t i = 0; i < pattern->assignment_count && needed; i++) {
        sp_device_assignment assignment = sp_pattern_assignments(pattern)[i];
        if (assignment.item != item || assignment.share != share)
            continue;
        assignment.count = (uint32_t)SP_MIN((int64_t)assignment.count, needed);
        needed -= assignment.count;
        restore_assignment(open, assignment);
    }
}

/* A device that lost all its shares is whole again, and the last one takes its number. */
static void close_emptied_devices(sp_open_bin *open, size_t set) {
    sp_devices *devices = &open->device_sets[set];
    for (size_t d = devices->free.count; d-- > open->capacity->device_sets[set].part_count;) {
        if (devices->free.at[d] != SP_UNIT)
            continue;
        size_t last = --devices->free.count;
        devices->free.at[d] = devices->free.at[last];
        devices->whole++;
        for (size_t i = 0; i < open->assignments.count; i++) {
            sp_device_assignment *assignment = &open->assignments.at[i];
            if (assignment->device == last &&
                sp_assigned_share(open->instance, *assignment)->device_set == set)
                assignment->device = (uint32_t)d;
        }
    }
}

void sp_open_bin_restore(sp_open_bin *open, const sp_pattern *pattern, const int64_t *most) {
    sp_open_bin_reset(open, pattern->bin);
    for (size_t p = 0; p < pattern->entry_count; p++) {
        size_t index = pattern->entries[p].item;
        int64_t count =
            most ? SP_MIN(pattern->entries[p].count, most[index]) : pattern->entries[p].count;
        if (!count)
            continue;
        enter(open, index, count);
        const sp_item *item = &open->instance->items[index];
        for (size_t s = 0; s < item->share_count; s++) {
            if (item->shares[s].amount == SP_UNIT)
                open->device_sets[item->shares[s].device_set].whole -=
                    count * item->shares[s].copies;
            else if (most)
                restore_some_assignments(open, pattern, index, s, count * item->shares[s].copies);
        }
    }
    for (size_t i = 0; !most && i < pattern->assignment_count; i++)
        restore_assignment(open, sp_pattern_assignments(pattern)[i]);
    for (size_t set = 0; most && set < open->instance->device_set_count; set++)
        close_emptied_devices(open, set);
}

sp_pattern *sp_open_bin_pattern(const sp_open_bin *open, sp_arena *arena) {
    size_t size = sp_pattern_size(open->entries.count, open->assignments.count);
    return write_pattern(open, sp_arena_array(arena, size, 1));
}
