#include "pack/tray.h"

#include <string.h>

void sp_tray_init(sp_tray *tray, sp_arena *arena, const sp_instance *instance) {
    *tray = (sp_tray){
        .arena = arena,
        .instance = instance,
        .portion_of = SP_NEW(arena, size_t, instance->item_count),
        .sparse_used = SP_NEW(arena, int64_t, instance->sparse_count),
        .pools = SP_NEW(arena, sp_devices, instance->pool_count),
    };
}

void sp_tray_open(sp_tray *tray, size_t bin) {
    for (size_t p = 0; p < tray->portions.count; p++) {
        const sp_item *item = &tray->instance->items[tray->portions.at[p].item];
        tray->portion_of[tray->portions.at[p].item] = 0;
        for (size_t t = 0; t < item->term_count; t++)
            tray->sparse_used[item->terms[t].resource] = 0;
    }
    tray->portions.count = 0;
    tray->bin = bin;
    tray->room = tray->instance->bins[bin].room;
    memcpy(tray->free, tray->room->free, sizeof tray->free);
    sp_seats_clear(tray);
    tray->ticks += 10;
}

/* Takes up the amounts, and leaves the seats to the caller. */
static void enter(sp_tray *tray, size_t index, int64_t count) {
    const sp_item *item = &tray->instance->items[index];
    for (size_t d = 0; d < tray->instance->dense_count; d++)
        tray->free[d] -= item->need[d] * count;
    for (size_t t = 0; t < item->term_count; t++)
        tray->sparse_used[item->terms[t].resource] += item->terms[t].amount * count;
    if (!tray->portion_of[index]) {
        SP_PUSH(tray->arena, tray->portions, (sp_portion){index, 0});
        tray->portion_of[index] = tray->portions.count;
    }
    tray->portions.at[tray->portion_of[index] - 1].count += count;
    tray->ticks += 15;
}

/* Division is slow, and most often all that is wanted fits, or just one. */
static int64_t copies_within(int64_t free, int64_t need, int64_t most) {
    if ((sp_wide)need * most <= free)
        return most;
    if (need > free)
        return 0;
    return need > free - need ? 1 : free / need;
}

static int64_t room_by_amounts(const sp_tray *tray, const sp_item *item, int64_t most) {
    for (size_t d = 0; d < tray->instance->dense_count; d++)
        most = copies_within(tray->free[d], item->need[d], most);
    for (size_t t = 0; t < item->term_count && most; t++) {
        size_t resource = item->terms[t].resource;
        int64_t free = sp_room_sparse(tray->instance, tray->room, resource);
        most = copies_within(free - tray->sparse_used[resource], item->terms[t].amount, most);
    }
    return most;
}

int64_t sp_tray_room_for(const sp_tray *tray, size_t item, int64_t most) {
    const sp_item *shape = &tray->instance->items[item];
    most = room_by_amounts(tray, shape, most);
    for (size_t s = 0; s < shape->share_count && most; s++)
        most = copies_within(sp_seats_free(tray, &shape->shares[s]), shape->shares[s].copies, most);
    return most;
}

static sp_load *write_load(const sp_tray *tray, void *memory) {
    sp_load *load = memory;
    load->bin = tray->bin;
    load->portion_count = (uint32_t)tray->portions.count;
    load->seat_count = (uint32_t)tray->seats.count;
    memcpy(load->free, tray->free, sizeof load->free);
    for (size_t p = 0; p < tray->portions.count; p++)
        load->portions[p] = tray->portions.at[p];
    for (size_t s = 0; s < tray->seats.count; s++)
        sp_load_seats(load)[s] = tray->seats.at[s];
    return load;
}

static sp_verdict hold_asked(sp_tray *tray, size_t bin) {
    sp_tray_open(tray, bin);
    for (size_t p = 0; p < tray->asked.count; p++) {
        sp_portion portion = tray->asked.at[p];
        if (room_by_amounts(tray, &tray->instance->items[portion.item], portion.count) <
            portion.count)
            return SP_DOES_NOT_FIT;
        enter(tray, portion.item, portion.count);
    }
    return tray->instance->pool_count ? sp_seats_arrange(tray) : SP_FITS;
}

static void ask(sp_tray *tray, const sp_portion *portions, size_t count) {
    tray->asked.count = 0;
    for (size_t p = 0; p < count; p++)
        SP_PUSH(tray->arena, tray->asked, portions[p]);
}

sp_verdict sp_tray_hold(sp_tray *tray, size_t bin, const sp_portion *portions, size_t count) {
    ask(tray, portions, count);
    return hold_asked(tray, bin);
}

/* The shares of a tangled item compete with each other, so all are seated anew. */
static int64_t add_tangled(sp_tray *tray, size_t item, int64_t most) {
    size_t size = sp_load_size(tray->portions.count, tray->seats.count);
    while (tray->saved.capacity < size)
        tray->saved.at = sp_arena_grow(tray->arena, tray->saved.at, tray->saved.capacity,
                                       &tray->saved.capacity, 1);
    sp_load *before = write_load(tray, tray->saved.at);
    for (; most; most = most > 8 ? most / 2 : most - 1) {
        ask(tray, before->portions, before->portion_count);
        SP_PUSH(tray->arena, tray->asked, (sp_portion){item, most});
        if (hold_asked(tray, before->bin) == SP_FITS)
            return most;
    }
    sp_tray_reopen(tray, before, NULL);
    return 0;
}

int64_t sp_tray_add(sp_tray *tray, size_t item, int64_t most) {
    const sp_item *shape = &tray->instance->items[item];
    int64_t count = sp_tray_room_for(tray, item, most);
    if (!count || shape->tangled)
        return count ? add_tangled(tray, item, count) : 0;
    enter(tray, item, count);
    for (size_t s = 0; s < shape->share_count; s++)
        sp_seats_take(tray, item, s, count * shape->shares[s].copies);
    return count;
}

static void restore_seat(sp_tray *tray, sp_seat seat) {
    const sp_share *share = &tray->instance->items[seat.item].shares[seat.share];
    sp_devices *devices = &tray->pools[share->pool];
    for (; devices->free.count <= seat.device; devices->whole--)
        SP_PUSH(tray->arena, devices->free, SP_UNIT);
    devices->free.at[seat.device] -= share->amount * seat.count;
    SP_PUSH(tray->arena, tray->seats, seat);
}

/* Seats of the load that the remaining copies of one share still need, on the same devices. */
static void restore_some_seats(sp_tray *tray, const sp_load *load, size_t item, size_t share,
                               int64_t needed) {
    for (size_t i = 0; i < load->seat_count && needed; i++) {
        sp_seat seat = sp_load_seats(load)[i];
        if (seat.item != item || seat.share != share)
            continue;
        seat.count = (uint32_t)SP_MIN((int64_t)seat.count, needed);
        needed -= seat.count;
        restore_seat(tray, seat);
    }
}

/* A device that lost all its shares is whole again, and the last one takes its number. */
static void close_emptied_devices(sp_tray *tray, size_t pool) {
    sp_devices *devices = &tray->pools[pool];
    for (size_t d = devices->free.count; d-- > tray->room->pools[pool].part_count;) {
        if (devices->free.at[d] != SP_UNIT)
            continue;
        size_t last = --devices->free.count;
        devices->free.at[d] = devices->free.at[last];
        devices->whole++;
        for (size_t i = 0; i < tray->seats.count; i++) {
            sp_seat *seat = &tray->seats.at[i];
            if (seat->device == last &&
                tray->instance->items[seat->item].shares[seat->share].pool == pool)
                seat->device = (uint32_t)d;
        }
    }
}

void sp_tray_reopen(sp_tray *tray, const sp_load *load, const int64_t *most) {
    sp_tray_open(tray, load->bin);
    for (size_t p = 0; p < load->portion_count; p++) {
        size_t index = load->portions[p].item;
        int64_t count =
            most ? SP_MIN(load->portions[p].count, most[index]) : load->portions[p].count;
        if (!count)
            continue;
        enter(tray, index, count);
        const sp_item *item = &tray->instance->items[index];
        for (size_t s = 0; s < item->share_count; s++) {
            if (item->shares[s].amount == SP_UNIT)
                tray->pools[item->shares[s].pool].whole -= count * item->shares[s].copies;
            else if (most)
                restore_some_seats(tray, load, index, s, count * item->shares[s].copies);
        }
    }
    for (size_t i = 0; !most && i < load->seat_count; i++)
        restore_seat(tray, sp_load_seats(load)[i]);
    for (size_t pool = 0; most && pool < tray->instance->pool_count; pool++)
        close_emptied_devices(tray, pool);
}

sp_load *sp_tray_load(const sp_tray *tray, sp_arena *arena) {
    size_t size = sp_load_size(tray->portions.count, tray->seats.count);
    return write_load(tray, sp_arena_array(arena, size, 1));
}
