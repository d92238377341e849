#include "pack/open_bin.h"

#include <string.h>

void sp_open_bin_init(sp_open_bin *open_bin, sp_arena *arena, const sp_instance *instance) {
    *open_bin = (sp_open_bin){
        .arena = arena,
        .instance = instance,
        .entry_of = SP_NEW(arena, size_t, instance->item_count),
        .sparse_used = SP_NEW(arena, int64_t, instance->sparse_count),
        .device_sets = SP_NEW(arena, sp_devices, instance->device_set_count),
    };
}

void sp_open_bin_reset(sp_open_bin *open_bin, size_t bin) {
    for (size_t p = 0; p < open_bin->entries.count; p++) {
        const sp_item *item = &open_bin->instance->items[open_bin->entries.at[p].item];
        open_bin->entry_of[open_bin->entries.at[p].item] = 0;
        for (size_t t = 0; t < item->term_count; t++)
            open_bin->sparse_used[item->terms[t].resource] = 0;
    }
    open_bin->entries.count = 0;
    open_bin->bin = bin;
    open_bin->capacity = open_bin->instance->bins[bin].capacity;
    memcpy(open_bin->free, open_bin->capacity->free, sizeof open_bin->free);
    sp_devices_clear(open_bin);
    open_bin->ticks += 10;
}

/* Takes up the amounts, and leaves the seats to the caller. */
static void enter(sp_open_bin *open_bin, size_t index, int64_t count) {
    const sp_item *item = &open_bin->instance->items[index];
    for (size_t d = 0; d < open_bin->instance->dense_count; d++)
        open_bin->free[d] -= item->need[d] * count;
    for (size_t t = 0; t < item->term_count; t++)
        open_bin->sparse_used[item->terms[t].resource] += item->terms[t].amount * count;
    if (!open_bin->entry_of[index]) {
        SP_PUSH(open_bin->arena, open_bin->entries, (sp_pattern_entry){index, 0});
        open_bin->entry_of[index] = open_bin->entries.count;
    }
    open_bin->entries.at[open_bin->entry_of[index] - 1].count += count;
    open_bin->ticks += 15;
}

/* Division is slow, and most often all that is wanted fits, or just one. */
static int64_t copies_within(int64_t free, int64_t need, int64_t most) {
    if ((sp_wide)need * most <= free)
        return most;
    if (need > free)
        return 0;
    return need > free - need ? 1 : free / need;
}

static int64_t fit_by_amounts(const sp_open_bin *open_bin, const sp_item *item, int64_t most) {
    for (size_t d = 0; d < open_bin->instance->dense_count; d++)
        most = copies_within(open_bin->free[d], item->need[d], most);
    for (size_t t = 0; t < item->term_count && most; t++) {
        size_t resource = item->terms[t].resource;
        int64_t free = sp_capacity_sparse(open_bin->instance, open_bin->capacity, resource);
        most = copies_within(free - open_bin->sparse_used[resource], item->terms[t].amount, most);
    }
    return most;
}

int64_t sp_open_bin_fit_count(const sp_open_bin *open_bin, size_t item, int64_t most) {
    const sp_item *shape = &open_bin->instance->items[item];
    most = fit_by_amounts(open_bin, shape, most);
    for (size_t s = 0; s < shape->share_count && most; s++)
        most = copies_within(sp_devices_free_shares(open_bin, &shape->shares[s]),
                             shape->shares[s].copies, most);
    return most;
}

static sp_pattern *write_pattern(const sp_open_bin *open_bin, void *memory) {
    sp_pattern *pattern = memory;
    pattern->bin = open_bin->bin;
    pattern->entry_count = (uint32_t)open_bin->entries.count;
    pattern->assignment_count = (uint32_t)open_bin->assignments.count;
    memcpy(pattern->free, open_bin->free, sizeof pattern->free);
    for (size_t p = 0; p < open_bin->entries.count; p++)
        pattern->entries[p] = open_bin->entries.at[p];
    for (size_t s = 0; s < open_bin->assignments.count; s++)
        sp_pattern_assignments(pattern)[s] = open_bin->assignments.at[s];
    return pattern;
}

static sp_verdict hold_asked(sp_open_bin *open_bin, size_t bin) {
    sp_open_bin_reset(open_bin, bin);
    for (size_t p = 0; p < open_bin->asked.count; p++) {
        sp_pattern_entry entry = open_bin->asked.at[p];
        if (fit_by_amounts(open_bin, &open_bin->instance->items[entry.item], entry.count) <
            entry.count)
            return SP_DOES_NOT_FIT;
        enter(open_bin, entry.item, entry.count);
    }
    return open_bin->instance->device_set_count ? sp_devices_reassign(open_bin) : SP_FITS;
}

static void ask(sp_open_bin *open_bin, const sp_pattern_entry *entries, size_t count) {
    open_bin->asked.count = 0;
    for (size_t p = 0; p < count; p++)
        SP_PUSH(open_bin->arena, open_bin->asked, entries[p]);
}

sp_verdict sp_open_bin_hold(sp_open_bin *open_bin, size_t bin, const sp_pattern_entry *entries,
                            size_t count) {
    ask(open_bin, entries, count);
    return hold_asked(open_bin, bin);
}

/* The shares of a tangled item compete with each other, so all are seated anew. */
static int64_t add_tangled(sp_open_bin *open_bin, size_t item, int64_t most) {
    size_t size = sp_pattern_size(open_bin->entries.count, open_bin->assignments.count);
    while (open_bin->saved.capacity < size)
        open_bin->saved.at = sp_arena_grow(open_bin->arena, open_bin->saved.at,
                                           open_bin->saved.capacity, &open_bin->saved.capacity, 1);
    sp_pattern *before = write_pattern(open_bin, open_bin->saved.at);
    for (; most; most = most > 8 ? most / 2 : most - 1) {
        ask(open_bin, before->entries, before->entry_count);
        SP_PUSH(open_bin->arena, open_bin->asked, (sp_pattern_entry){item, most});
        if (hold_asked(open_bin, before->bin) == SP_FITS)
            return most;
    }
    sp_open_bin_restore(open_bin, before, NULL);
    return 0;
}

int64_t sp_open_bin_add(sp_open_bin *open_bin, size_t item, int64_t most) {
    const sp_item *shape = &open_bin->instance->items[item];
    int64_t count = sp_open_bin_fit_count(open_bin, item, most);
    if (!count || shape->multi_share)
        return count ? add_tangled(open_bin, item, count) : 0;
    enter(open_bin, item, count);
    for (size_t s = 0; s < shape->share_count; s++)
        sp_devices_assign(open_bin, item, s, count * shape->shares[s].copies);
    return count;
}

static void restore_assignment(sp_open_bin *open_bin, sp_device_assignment assignment) {
    const sp_share *share = &open_bin->instance->items[assignment.item].shares[assignment.share];
    sp_devices *devices = &open_bin->device_sets[share->device_set];
    for (; devices->free.count <= assignment.device; devices->whole--)
        SP_PUSH(open_bin->arena, devices->free, SP_UNIT);
    devices->free.at[assignment.device] -= share->amount * assignment.count;
    SP_PUSH(open_bin->arena, open_bin->assignments, assignment);
}

/* Seats of the load that the remaining copies of one share still need, on the same devices. */
static void restore_some_assignments(sp_open_bin *open_bin, const sp_pattern *pattern, size_t item,
                                     size_t share, int64_t needed) {
    for (size_t i = 0; i < pattern->assignment_count && needed; i++) {
        sp_device_assignment assignment = sp_pattern_assignments(pattern)[i];
        if (assignment.item != item || assignment.share != share)
            continue;
        assignment.count = (uint32_t)SP_MIN((int64_t)assignment.count, needed);
        needed -= assignment.count;
        restore_assignment(open_bin, assignment);
    }
}

/* A device that lost all its shares is whole again, and the last one takes its number. */
static void close_emptied_devices(sp_open_bin *open_bin, size_t device_set) {
    sp_devices *devices = &open_bin->device_sets[device_set];
    for (size_t d = devices->free.count;
         d-- > open_bin->capacity->device_sets[device_set].part_count;) {
        if (devices->free.at[d] != SP_UNIT)
            continue;
        size_t last = --devices->free.count;
        devices->free.at[d] = devices->free.at[last];
        devices->whole++;
        for (size_t i = 0; i < open_bin->assignments.count; i++) {
            sp_device_assignment *assignment = &open_bin->assignments.at[i];
            if (assignment->device == last &&
                open_bin->instance->items[assignment->item].shares[assignment->share].device_set ==
                    device_set)
                assignment->device = (uint32_t)d;
        }
    }
}

void sp_open_bin_restore(sp_open_bin *open_bin, const sp_pattern *pattern, const int64_t *most) {
    sp_open_bin_reset(open_bin, pattern->bin);
    for (size_t p = 0; p < pattern->entry_count; p++) {
        size_t index = pattern->entries[p].item;
        int64_t count =
            most ? SP_MIN(pattern->entries[p].count, most[index]) : pattern->entries[p].count;
        if (!count)
            continue;
        enter(open_bin, index, count);
        const sp_item *item = &open_bin->instance->items[index];
        for (size_t s = 0; s < item->share_count; s++) {
            if (item->shares[s].amount == SP_UNIT)
                open_bin->device_sets[item->shares[s].device_set].whole -=
                    count * item->shares[s].copies;
            else if (most)
                restore_some_assignments(open_bin, pattern, index, s,
                                         count * item->shares[s].copies);
        }
    }
    for (size_t i = 0; !most && i < pattern->assignment_count; i++)
        restore_assignment(open_bin, sp_pattern_assignments(pattern)[i]);
    for (size_t device_set = 0; most && device_set < open_bin->instance->device_set_count;
         device_set++)
        close_emptied_devices(open_bin, device_set);
}

sp_pattern *sp_open_bin_pattern(const sp_open_bin *open_bin, sp_arena *arena) {
    size_t size = sp_pattern_size(open_bin->entries.count, open_bin->assignments.count);
    return write_pattern(open_bin, sp_arena_array(arena, size, 1));
}
