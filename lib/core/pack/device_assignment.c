/* Which device each fractional share goes on: a small bin packing within one node. Best fit
 * decreasing comes first (Johnson, "Fast algorithms for bin packing", 1974), then backtracking. */
#include "pack/open_bin.h"

void sp_devices_clear(sp_open_bin *open) {
    open->assignments.count = 0;
    for (size_t p = 0; p < open->instance->device_set_count; p++) {
        const sp_device_set *set = &open->capacity->device_sets[p];
        open->device_sets[p].whole = set->whole;
        open->device_sets[p].free.count = 0;
        for (size_t d = 0; d < set->part_count; d++)
            SP_PUSH(open->arena, open->device_sets[p].free, set->parts[d]);
    }
}

static int64_t shares_on(int64_t free, int64_t amount) {
    return free < amount ? 0 : (uint32_t)free / (uint32_t)amount;
}

int64_t sp_devices_free_shares(const sp_open_bin *open, const sp_share *share) {
    const sp_devices *devices = &open->device_sets[share->device_set];
    if (share->amount == SP_UNIT)
        return devices->whole;
    int64_t count = devices->whole * shares_on(SP_UNIT, share->amount);
    for (size_t d = 0; d < devices->free.count; d++)
        count += shares_on(devices->free.at[d], share->amount);
    return count;
}

static size_t open_device(sp_open_bin *open, sp_devices *devices) {
    SP_PUSH(open->arena, devices->free, SP_UNIT);
    assert(devices->whole > 0);
    devices->whole--;
    return devices->free.count - 1;
}

void sp_devices_assign(sp_open_bin *open, size_t item, size_t share, int64_t count) {
    const sp_share *asked = &open->instance->items[item].shares[share];
    sp_devices *devices = &open->device_sets[asked->device_set];
    if (asked->amount == SP_UNIT) {
        devices->whole -= count;
        return;
    }
    for (bool any_holds = true; count;) {
        size_t fullest = SP_NONE;
        for (size_t d = 0; any_holds && d < devices->free.count; d++)
            if (devices->free.at[d] >= asked->amount &&
                (fullest == SP_NONE || devices->free.at[d] < devices->free.at[fullest]))
                fullest = d;
        any_holds = fullest != SP_NONE;
        size_t device = any_holds ? fullest : open_device(open, devices);
        int64_t assigned = SP_MIN(count, shares_on(devices->free.at[device], asked->amount));
        devices->free.at[device] -= assigned * asked->amount;
        count -= assigned;
        SP_PUSH(open->arena, open->assignments,
                (sp_device_assignment){(uint32_t)item, (uint32_t)share, (uint32_t)device,
                                       (uint32_t)assigned});
        open->ticks += 10;
    }
}

/* Gives whole devices out, and lists the other shares in `unassigned`, the largest first. */
static sp_verdict list_shares(sp_open_bin *open, int64_t *total) {
    sp_devices_clear(open);
    open->unassigned.count = 0;
    *total = 0;
    for (size_t p = 0; p < open->entries.count; p++) {
        sp_pattern_entry entry = open->entries.at[p];
        const sp_item *item = &open->instance->items[entry.item];
        for (size_t s = 0; s < item->share_count; s++) {
            int64_t count = entry.count * item->shares[s].copies;
            if (item->shares[s].amount == SP_UNIT) {
                open->device_sets[item->shares[s].device_set].whole -= count;
                if (open->device_sets[item->shares[s].device_set].whole < 0)
                    return SP_DOES_NOT_FIT;
                continue;
            }
            sp_device_assignment part = {(uint32_t)entry.item, (uint32_t)s, 0, (uint32_t)count};
            SP_PUSH(open->arena, open->unassigned, part);
            sp_device_assignment *slot = &open->unassigned.at[open->unassigned.count - 1];
            for (; slot > open->unassigned.at &&
                   sp_assigned_share(open->instance, slot[-1])->amount < item->shares[s].amount;
                 slot--)
                slot[0] = slot[-1];
            *slot = part;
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

/* Assigns the shares from `next` on. Of that one, `done` are assigned already, the last to device
 * `first`; like shares go to devices in order, and equally full devices are tried once. */
static bool search(sp_open_bin *open, size_t next, uint32_t done, size_t first, int *steps) {
    if (next < open->unassigned.count && done == open->unassigned.at[next].count)
        return search(open, next + 1, 0, 0, steps);
    if (next == open->unassigned.count)
        return true;
    sp_device_assignment part = open->unassigned.at[next];
    const sp_share *share = sp_assigned_share(open->instance, part);
    sp_devices *devices = &open->device_sets[share->device_set];
    if (sp_devices_free_shares(open, share) < part.count - done)
        return false;
    size_t opened = devices->free.count;
    for (size_t d = first; d < opened + (devices->whole > 0); d++) {
        if (d < opened && (devices->free.at[d] < share->amount || is_repeat(devices, first, d)))
            continue;
        if (--*steps < 0)
            return false;
        if (d == opened)
            open_device(open, devices);
        devices->free.at[d] -= share->amount;
        SP_PUSH(open->arena, open->assignments,
                (sp_device_assignment){part.item, part.share, (uint32_t)d, 1});
        open->ticks += 25;
        if (search(open, next, done + 1, d, steps))
            return true;
        open->assignments.count--;
        devices->free.at[d] += share->amount;
        devices->free.count = opened;
        devices->whole += d == opened;
    }
    return false;
}

sp_verdict sp_devices_reassign(sp_open_bin *open) {
    int64_t total = 0;
    sp_verdict verdict = list_shares(open, &total);
    if (verdict != SP_FITS)
        return verdict;
    size_t assigned = 0;
    for (; assigned < open->unassigned.count; assigned++) {
        sp_device_assignment part = open->unassigned.at[assigned];
        if (sp_devices_free_shares(open, sp_assigned_share(open->instance, part)) < part.count)
            break;
        sp_devices_assign(open, part.item, part.share, part.count);
    }
    if (assigned == open->unassigned.count)
        return SP_FITS;
    if (total > SP_MOST_SEARCHED_SHARES)
        return SP_UNDECIDED;
    list_shares(open, &total);
    int steps = SP_DEVICE_SEARCH_STEPS;
    if (search(open, 0, 0, 0, &steps))
        return SP_FITS;
    return steps < 0 ? SP_UNDECIDED : SP_DOES_NOT_FIT;
}
