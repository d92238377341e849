/* Which device each share sits on. */
#include "pack/open_bin.h"

#define MOST_SEARCHED_SHARES 48
#define MOST_SEARCH_STEPS 600

void sp_devices_clear(sp_open_bin *open_bin) {
    open_bin->assignments.count = 0;
    for (size_t p = 0; p < open_bin->instance->device_set_count; p++) {
        const sp_device_set *device_set = &open_bin->capacity->device_sets[p];
        open_bin->device_sets[p].whole = device_set->whole;
        open_bin->device_sets[p].free.count = 0;
        for (size_t d = 0; d < device_set->part_count; d++)
            SP_PUSH(open_bin->arena, open_bin->device_sets[p].free, device_set->parts[d]);
    }
}

static int64_t shares_on(int64_t free, int64_t amount) {
    return free < amount ? 0 : (uint32_t)free / (uint32_t)amount;
}

int64_t sp_devices_free_shares(const sp_open_bin *open_bin, const sp_share *share) {
    const sp_devices *devices = &open_bin->device_sets[share->device_set];
    if (share->amount == SP_UNIT)
        return devices->whole;
    int64_t count = devices->whole * shares_on(SP_UNIT, share->amount);
    for (size_t d = 0; d < devices->free.count; d++)
        count += shares_on(devices->free.at[d], share->amount);
    return count;
}

static size_t open_device(sp_open_bin *open_bin, sp_devices *devices) {
    SP_PUSH(open_bin->arena, devices->free, SP_UNIT);
    devices->whole--;
    return devices->free.count - 1;
}

void sp_devices_assign(sp_open_bin *open_bin, size_t item, size_t share, int64_t count) {
    const sp_share *part = &open_bin->instance->items[item].shares[share];
    sp_devices *devices = &open_bin->device_sets[part->device_set];
    if (part->amount == SP_UNIT) {
        devices->whole -= count;
        return;
    }
    for (bool any_holds = true; count;) {
        size_t fullest = SP_NONE;
        for (size_t d = 0; any_holds && d < devices->free.count; d++)
            if (devices->free.at[d] >= part->amount &&
                (fullest == SP_NONE || devices->free.at[d] < devices->free.at[fullest]))
                fullest = d;
        any_holds = fullest != SP_NONE;
        size_t device = any_holds ? fullest : open_device(open_bin, devices);
        int64_t assigned = SP_MIN(count, shares_on(devices->free.at[device], part->amount));
        devices->free.at[device] -= assigned * part->amount;
        count -= assigned;
        SP_PUSH(open_bin->arena, open_bin->assignments,
                (sp_device_assignment){(uint32_t)item, (uint32_t)share, (uint32_t)device,
                                       (uint32_t)assigned});
        open_bin->ticks += 10;
    }
}

static const sp_share *share_of(const sp_open_bin *open_bin, sp_device_assignment assignment) {
    return &open_bin->instance->items[assignment.item].shares[assignment.share];
}

/* Gives whole devices out, and lists the other shares in `unassigned`, the largest first. */
static sp_verdict list_shares(sp_open_bin *open_bin, int64_t *total) {
    sp_devices_clear(open_bin);
    open_bin->unassigned.count = 0;
    *total = 0;
    for (size_t p = 0; p < open_bin->entries.count; p++) {
        sp_pattern_entry entry = open_bin->entries.at[p];
        const sp_item *item = &open_bin->instance->items[entry.item];
        for (size_t s = 0; s < item->share_count; s++) {
            int64_t count = entry.count * item->shares[s].copies;
            if (item->shares[s].amount == SP_UNIT) {
                open_bin->device_sets[item->shares[s].device_set].whole -= count;
                if (open_bin->device_sets[item->shares[s].device_set].whole < 0)
                    return SP_DOES_NOT_FIT;
                continue;
            }
            sp_device_assignment assignment = {(uint32_t)entry.item, (uint32_t)s, 0,
                                               (uint32_t)count};
            SP_PUSH(open_bin->arena, open_bin->unassigned, assignment);
            sp_device_assignment *slot = &open_bin->unassigned.at[open_bin->unassigned.count - 1];
            for (; slot > open_bin->unassigned.at &&
                   share_of(open_bin, slot[-1])->amount < item->shares[s].amount;
                 slot--)
                slot[0] = slot[-1];
            *slot = assignment;
            *total += count;
        }
    }
    return SP_FITS;
}

static bool is_repeat(const sp_devices *devices, size_t first, size_t device) {
    for (size_t d = first; d < device; d++)
        if (devices->free.at[d] == devices->free.at[device])
            return true;
    return false;
}

/* Seats the shares from `next` on, of which `done` have a seat, the last on device `first`. */
static bool search(sp_open_bin *open_bin, size_t next, uint32_t done, size_t first, int *steps) {
    if (next < open_bin->unassigned.count && done == open_bin->unassigned.at[next].count)
        return search(open_bin, next + 1, 0, 0, steps);
    if (next == open_bin->unassigned.count)
        return true;
    sp_device_assignment assignment = open_bin->unassigned.at[next];
    const sp_share *share = share_of(open_bin, assignment);
    sp_devices *devices = &open_bin->device_sets[share->device_set];
    if (sp_devices_free_shares(open_bin, share) < assignment.count - done)
        return false;
    size_t opened = devices->free.count;
    for (size_t d = first; d < opened + (devices->whole > 0); d++) {
        if (d < opened && (devices->free.at[d] < share->amount || is_repeat(devices, first, d)))
            continue;
        if (--*steps < 0)
            return false;
        if (d == opened)
            open_device(open_bin, devices);
        devices->free.at[d] -= share->amount;
        SP_PUSH(open_bin->arena, open_bin->assignments,
                (sp_device_assignment){assignment.item, assignment.share, (uint32_t)d, 1});
        open_bin->ticks += 25;
        if (search(open_bin, next, done + 1, d, steps))
            return true;
        open_bin->assignments.count--;
        devices->free.at[d] += share->amount;
        devices->free.count = opened;
        devices->whole += d == opened;
    }
    return false;
}

sp_verdict sp_devices_reassign(sp_open_bin *open_bin) {
    int64_t total = 0;
    sp_verdict verdict = list_shares(open_bin, &total);
    if (verdict != SP_FITS)
        return verdict;
    size_t assigned = 0;
    for (; assigned < open_bin->unassigned.count; assigned++) {
        sp_device_assignment assignment = open_bin->unassigned.at[assigned];
        if (sp_devices_free_shares(open_bin, share_of(open_bin, assignment)) < assignment.count)
            break;
        sp_devices_assign(open_bin, assignment.item, assignment.share, assignment.count);
    }
    if (assigned == open_bin->unassigned.count)
        return SP_FITS;
    if (total > MOST_SEARCHED_SHARES)
        return SP_UNDECIDED;
    list_shares(open_bin, &total);
    int steps = MOST_SEARCH_STEPS;
    if (search(open_bin, 0, 0, 0, &steps))
        return SP_FITS;
    return steps < 0 ? SP_UNDECIDED : SP_DOES_NOT_FIT;
}
