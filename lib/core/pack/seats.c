/* Which device each share sits on. */
#include "pack/tray.h"

#define MOST_SEARCHED_SHARES 48
#define MOST_SEARCH_STEPS 600

void sp_seats_clear(sp_tray *tray) {
    tray->seats.count = 0;
    for (size_t p = 0; p < tray->instance->pool_count; p++) {
        const sp_pool *pool = &tray->room->pools[p];
        tray->pools[p].whole = pool->whole;
        tray->pools[p].free.count = 0;
        for (size_t d = 0; d < pool->part_count; d++)
            SP_PUSH(tray->arena, tray->pools[p].free, pool->parts[d]);
    }
}

static int64_t shares_on(int64_t free, int64_t amount) {
    return free < amount ? 0 : (uint32_t)free / (uint32_t)amount;
}

int64_t sp_seats_free(const sp_tray *tray, const sp_share *share) {
    const sp_devices *devices = &tray->pools[share->pool];
    if (share->amount == SP_UNIT)
        return devices->whole;
    int64_t count = devices->whole * shares_on(SP_UNIT, share->amount);
    for (size_t d = 0; d < devices->free.count; d++)
        count += shares_on(devices->free.at[d], share->amount);
    return count;
}

static size_t open_device(sp_tray *tray, sp_devices *devices) {
    SP_PUSH(tray->arena, devices->free, SP_UNIT);
    devices->whole--;
    return devices->free.count - 1;
}

void sp_seats_take(sp_tray *tray, size_t item, size_t share, int64_t count) {
    const sp_share *part = &tray->instance->items[item].shares[share];
    sp_devices *devices = &tray->pools[part->pool];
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
        size_t device = any_holds ? fullest : open_device(tray, devices);
        int64_t seated = SP_MIN(count, shares_on(devices->free.at[device], part->amount));
        devices->free.at[device] -= seated * part->amount;
        count -= seated;
        SP_PUSH(tray->arena, tray->seats,
                (sp_seat){(uint32_t)item, (uint32_t)share, (uint32_t)device, (uint32_t)seated});
        tray->ticks += 10;
    }
}

static const sp_share *share_of(const sp_tray *tray, sp_seat seat) {
    return &tray->instance->items[seat.item].shares[seat.share];
}

/* Gives whole devices out, and lists the other shares in `unseated`, the largest first. */
static sp_verdict list_shares(sp_tray *tray, int64_t *total) {
    sp_seats_clear(tray);
    tray->unseated.count = 0;
    *total = 0;
    for (size_t p = 0; p < tray->portions.count; p++) {
        sp_portion portion = tray->portions.at[p];
        const sp_item *item = &tray->instance->items[portion.item];
        for (size_t s = 0; s < item->share_count; s++) {
            int64_t count = portion.count * item->shares[s].copies;
            if (item->shares[s].amount == SP_UNIT) {
                tray->pools[item->shares[s].pool].whole -= count;
                if (tray->pools[item->shares[s].pool].whole < 0)
                    return SP_DOES_NOT_FIT;
                continue;
            }
            sp_seat seat = {(uint32_t)portion.item, (uint32_t)s, 0, (uint32_t)count};
            SP_PUSH(tray->arena, tray->unseated, seat);
            sp_seat *slot = &tray->unseated.at[tray->unseated.count - 1];
            for (; slot > tray->unseated.at &&
                   share_of(tray, slot[-1])->amount < item->shares[s].amount;
                 slot--)
                slot[0] = slot[-1];
            *slot = seat;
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
static bool search(sp_tray *tray, size_t next, uint32_t done, size_t first, int *steps) {
    if (next < tray->unseated.count && done == tray->unseated.at[next].count)
        return search(tray, next + 1, 0, 0, steps);
    if (next == tray->unseated.count)
        return true;
    sp_seat seat = tray->unseated.at[next];
    const sp_share *share = share_of(tray, seat);
    sp_devices *devices = &tray->pools[share->pool];
    if (sp_seats_free(tray, share) < seat.count - done)
        return false;
    size_t opened = devices->free.count;
    for (size_t d = first; d < opened + (devices->whole > 0); d++) {
        if (d < opened && (devices->free.at[d] < share->amount || is_repeat(devices, first, d)))
            continue;
        if (--*steps < 0)
            return false;
        if (d == opened)
            open_device(tray, devices);
        devices->free.at[d] -= share->amount;
        SP_PUSH(tray->arena, tray->seats, (sp_seat){seat.item, seat.share, (uint32_t)d, 1});
        tray->ticks += 25;
        if (search(tray, next, done + 1, d, steps))
            return true;
        tray->seats.count--;
        devices->free.at[d] += share->amount;
        devices->free.count = opened;
        devices->whole += d == opened;
    }
    return false;
}

sp_verdict sp_seats_arrange(sp_tray *tray) {
    int64_t total = 0;
    sp_verdict verdict = list_shares(tray, &total);
    if (verdict != SP_FITS)
        return verdict;
    size_t seated = 0;
    for (; seated < tray->unseated.count; seated++) {
        sp_seat seat = tray->unseated.at[seated];
        if (sp_seats_free(tray, share_of(tray, seat)) < seat.count)
            break;
        sp_seats_take(tray, seat.item, seat.share, seat.count);
    }
    if (seated == tray->unseated.count)
        return SP_FITS;
    if (total > MOST_SEARCHED_SHARES)
        return SP_UNDECIDED;
    list_shares(tray, &total);
    int steps = MOST_SEARCH_STEPS;
    if (search(tray, 0, 0, 0, &steps))
        return SP_FITS;
    return steps < 0 ? SP_UNDECIDED : SP_DOES_NOT_FIT;
}
