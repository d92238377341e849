#include "explain/first_fit.h"

#include "base/sort.h"

#include <assert.h>
#include <string.h>

/* More than any limit allows, and few enough that totals over them fit sp_wide. */
#define MOST_REPLICAS ((int64_t)1e13)

static bool is_device(const sp_offerings *offers, const sp_first_fit *trial, size_t resource) {
    return !trial->pooled && offers->resources.at[resource].device;
}

static sp_vacancy vacancy_of(const sp_stock *supply, bool first_host, bool device) {
    int64_t amount = first_host ? supply->amount : supply->on_other_hosts;
    int64_t part = device ? amount % SP_UNIT : 0;
    return (sp_vacancy){amount - part, part};
}

static int64_t copies_in(sp_vacancy vacancy, sp_wide need, bool device) {
    if (need > vacancy.free && need > vacancy.part)
        return 0;
    int64_t amount = (int64_t)need;
    if (device && amount < SP_UNIT)
        return vacancy.free / SP_UNIT * (SP_UNIT / amount) + vacancy.part / amount;
    return vacancy.free / amount;
}

static void take_from(sp_vacancy *vacancy, int64_t amount, int64_t copies, bool device) {
    if (!device || amount >= SP_UNIT) {
        vacancy->free -= amount * copies;
        return;
    }
    int64_t on_part = SP_MIN(copies, vacancy->part / amount);
    vacancy->part -= on_part * amount;
    copies -= on_part;
    if (copies) {
        int64_t per_device = SP_UNIT / amount;
        int64_t on_last = (copies - 1) % per_device + 1;
        vacancy->free -= ((copies - on_last) / per_device + 1) * SP_UNIT;
        vacancy->part = SP_MAX(vacancy->part, SP_UNIT - on_last * amount);
    }
}

/* Copies on one node with that room, or on an empty one if `room` is NULL; at most `most`. */
static int64_t copies_on(const sp_offerings *offers, const sp_first_fit *trial,
                         const sp_vacancy *room, bool first_host, const sp_ask *ask, int64_t most) {
    int64_t copies = SP_MIN(most, ask->per_node);
    for (size_t i = 0; copies && i < ask->need_count; i++) {
        size_t slot = sp_offering_slot(trial->offer, ask->needs[i].resource);
        if (slot == SP_NONE)
            return 0;
        bool device = is_device(offers, trial, ask->needs[i].resource);
        sp_vacancy vacancy =
            room ? room[slot] : vacancy_of(&trial->offer->supplies[slot], first_host, device);
        int64_t fitting = copies_in(vacancy, ask->needs[i].amount, device);
        copies = SP_MIN(copies, fitting);
    }
    return copies;
}

static sp_run *new_run(sp_arena *arena, sp_first_fit *trial, int64_t nodes) {
    size_t count = trial->runs.count;
    sp_vacancy *room = trial->closed ? trial->runs.at[count].room
                                     : SP_NEW(arena, sp_vacancy, trial->offer->supply_count);
    trial->closed -= trial->closed > 0;
    SP_PUSH(arena, trial->runs, (sp_run){room, nodes, NULL});
    return &trial->runs.at[count];
}

static void close_oldest_runs(sp_first_fit *trial) {
    while (trial->runs.count > trial->window) {
        sp_run oldest = trial->runs.at[0];
        memmove(trial->runs.at, trial->runs.at + 1, --trial->runs.count * sizeof oldest);
        trial->runs.at[trial->runs.count] = oldest;
        trial->closed++;
    }
}

sp_run *sp_first_fit_open(const sp_offerings *offers, sp_first_fit *trial, int64_t nodes,
                          bool first_host) {
    sp_run *run = new_run(offers->arena, trial, nodes);
    for (size_t i = 0; i < trial->offer->supply_count; i++) {
        const sp_stock *supply = &trial->offer->supplies[i];
        run->room[i] = vacancy_of(supply, first_host, is_device(offers, trial, supply->resource));
    }
    return run;
}

/* Puts `copies` on each of `nodes` nodes of a run, which splits unless those are all it has. */
static void load(const sp_offerings *offers, sp_first_fit *trial, size_t index, int64_t nodes,
                 const sp_ask *ask, int64_t copies) {
    if (!nodes || !copies)
        return;
    sp_run *run = &trial->runs.at[index];
    if (nodes < run->nodes) {
        run->nodes -= nodes;
        run = new_run(offers->arena, trial, nodes);
        run->apart = trial->runs.at[index].apart;
        memcpy(run->room, trial->runs.at[index].room,
               trial->offer->supply_count * sizeof(sp_vacancy));
    }
    if (ask->apart)
        run->apart = ask->apart;
    for (size_t i = 0; i < ask->need_count; i++)
        take_from(&run->room[sp_offering_slot(trial->offer, ask->needs[i].resource)],
                  (int64_t)ask->needs[i].amount, copies,
                  is_device(offers, trial, ask->needs[i].resource));
}

static int64_t fill_from(const sp_offerings *offers, sp_first_fit *trial, size_t first,
                         const sp_ask *ask, int64_t left) {
    for (size_t i = first, end = trial->runs.count; left && i < end; i++) {
        sp_run run = trial->runs.at[i];
        bool barred = ask->apart && run.apart == ask->apart;
        int64_t copies = barred ? 0 : copies_on(offers, trial, run.room, false, ask, left);
        if (!copies)
            continue;
        int64_t full = SP_MIN(run.nodes, left / copies);
        load(offers, trial, i, full, ask, copies);
        left -= full * copies;
        if (full < run.nodes) {
            load(offers, trial, i, 1, ask, left);
            left = 0;
        }
    }
    return left;
}

int64_t sp_first_fit_fill(const sp_offerings *offers, sp_first_fit *trial, const sp_ask *ask,
                          int64_t count) {
    return fill_from(offers, trial, 0, ask, count);
}

static int64_t per_replica(const sp_offerings *offers, const sp_first_fit *trial, const sp_ask *ask,
                           int64_t most) {
    int64_t copies = copies_on(offers, trial, NULL, true, ask, most);
    if (trial->offer->hosts > 1)
        copies += (trial->offer->hosts - 1) * copies_on(offers, trial, NULL, false, ask, most);
    return SP_MIN(copies, most);
}

void sp_first_fit_add(const sp_offerings *offers, sp_first_fit *trial, const sp_ask *ask,
                      int64_t count) {
    int64_t left = fill_from(offers, trial, 0, ask, count);
    if (left) {
        int64_t copies = per_replica(offers, trial, ask, left);
        assert(copies > 0);
        int64_t replicas = (left + copies - 1) / copies;
        size_t first = trial->runs.count;
        /* Other hosts fill first, which leaves room beside the replica's own resources. */
        if (trial->offer->hosts > 1)
            sp_first_fit_open(offers, trial, replicas * (trial->offer->hosts - 1), false);
        sp_first_fit_open(offers, trial, replicas, true);
        fill_from(offers, trial, first, ask, left);
        trial->replicas = SP_MIN(trial->replicas + replicas, MOST_REPLICAS);
    }
    close_oldest_runs(trial);
}

int64_t sp_first_fit_per_replica(const sp_offerings *offers, const sp_offering *offer,
                                 const sp_ask *ask) {
    return per_replica(offers, &(sp_first_fit){.offer = offer}, ask, ask->count);
}

int64_t sp_first_fit_replicas(const sp_offerings *offers, const sp_offering *offer,
                              const sp_ask *asks, size_t count) {
    sp_mark mark = sp_arena_mark(offers->arena);
    sp_first_fit trial = {.offer = offer, .window = SP_WIDE_WINDOW};
    double *sizes = SP_NEW(offers->arena, double, count);
    for (size_t i = 0; i < count; i++)
        sizes[i] = -(double)copies_on(offers, &trial, NULL, false, &asks[i], SP_UNLIMITED);
    size_t *order = sp_sorted_by_key(offers->arena, count, sizes);
    for (size_t i = 0; i < count; i++)
        sp_first_fit_add(offers, &trial, &asks[order[i]], asks[order[i]].left);
    sp_arena_rewind(offers->arena, mark);
    return trial.replicas;
}
