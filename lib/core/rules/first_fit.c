#include "rules/first_fit.h"

#include "base/sort.h"

#include <assert.h>
#include <string.h>

/* More than any limit allows, and few enough that totals over them fit sp_wide. */
#define MOST_REPLICAS ((int64_t)1e13)

static bool is_device(const sp_classes *classes, const sp_first_fit *trial, size_t resource) {
    return !trial->pooled && classes->resources.at[resource].device;
}

static sp_free_amount when_empty(const sp_offered *offered, bool first_host, bool device) {
    int64_t amount = first_host ? offered->amount : offered->on_other_hosts;
    int64_t part = device ? amount % SP_UNIT : 0;
    return (sp_free_amount){amount - part, part};
}

static int64_t copies_in(sp_free_amount left, sp_wide need, bool device) {
    if (need > left.free && need > left.part)
        return 0;
    int64_t amount = (int64_t)need;
    if (device && amount < SP_UNIT)
        return left.free / SP_UNIT * (SP_UNIT / amount) + left.part / amount;
    return left.free / amount;
}

static void take_from(sp_free_amount *left, int64_t amount, int64_t copies, bool device) {
    if (!device || amount >= SP_UNIT) {
        left->free -= amount * copies;
        return;
    }
    int64_t on_part = SP_MIN(copies, left->part / amount);
    left->part -= on_part * amount;
    copies -= on_part;
    if (copies) {
        int64_t per_device = SP_UNIT / amount;
        int64_t on_last = (copies - 1) % per_device + 1;
        left->free -= ((copies - on_last) / per_device + 1) * SP_UNIT;
        left->part = SP_MAX(left->part, SP_UNIT - on_last * amount);
    }
}

/* Copies on one node with that room, or on an empty one if `room` is NULL; at most `most`. */
static int64_t copies_on(const sp_classes *classes, const sp_first_fit *trial,
                         const sp_free_amount *residual, bool first_host, const sp_request *request,
                         int64_t most) {
    int64_t copies = SP_MIN(most, request->per_node);
    for (size_t i = 0; copies && i < request->need_count; i++) {
        size_t slot = sp_class_slot(trial->host_class, request->needs[i].resource);
        if (slot == SP_NONE)
            return 0;
        bool device = is_device(classes, trial, request->needs[i].resource);
        sp_free_amount left =
            residual ? residual[slot]
                     : when_empty(&trial->host_class->amounts[slot], first_host, device);
        int64_t fitting = copies_in(left, request->needs[i].amount, device);
        copies = SP_MIN(copies, fitting);
    }
    return copies;
}

static sp_run *new_run(sp_arena *arena, sp_first_fit *trial, int64_t nodes) {
    size_t count = trial->runs.count;
    sp_free_amount *residual = trial->closed
                                   ? trial->runs.at[count].residual
                                   : SP_NEW(arena, sp_free_amount, trial->host_class->amount_count);
    trial->closed -= trial->closed > 0;
    SP_PUSH(arena, trial->runs, (sp_run){residual, nodes, NULL});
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

sp_run *sp_first_fit_open(const sp_classes *classes, sp_first_fit *trial, int64_t nodes,
                          bool first_host) {
    sp_run *run = new_run(classes->arena, trial, nodes);
    for (size_t i = 0; i < trial->host_class->amount_count; i++) {
        const sp_offered *offered = &trial->host_class->amounts[i];
        run->residual[i] =
            when_empty(offered, first_host, is_device(classes, trial, offered->resource));
    }
    return run;
}

/* Puts `copies` on each of `nodes` nodes of a run, which splits unless those are all it has. */
static void load(const sp_classes *classes, sp_first_fit *trial, size_t index, int64_t nodes,
                 const sp_request *request, int64_t copies) {
    if (!nodes || !copies)
        return;
    sp_run *run = &trial->runs.at[index];
    if (nodes < run->nodes) {
        run->nodes -= nodes;
        run = new_run(classes->arena, trial, nodes);
        run->apart = trial->runs.at[index].apart;
        memcpy(run->residual, trial->runs.at[index].residual,
               trial->host_class->amount_count * sizeof(sp_free_amount));
    }
    if (request->apart)
        run->apart = request->apart;
    for (size_t i = 0; i < request->need_count; i++)
        take_from(&run->residual[sp_class_slot(trial->host_class, request->needs[i].resource)],
                  (int64_t)request->needs[i].amount, copies,
                  is_device(classes, trial, request->needs[i].resource));
}

static int64_t fill_from(const sp_classes *classes, sp_first_fit *trial, size_t first,
                         const sp_request *request, int64_t left) {
    for (size_t i = first, end = trial->runs.count; left && i < end; i++) {
        sp_run run = trial->runs.at[i];
        bool barred = request->apart && run.apart == request->apart;
        int64_t copies = barred ? 0 : copies_on(classes, trial, run.residual, false, request, left);
        if (!copies)
            continue;
        int64_t full = SP_MIN(run.nodes, left / copies);
        load(classes, trial, i, full, request, copies);
        left -= full * copies;
        if (full < run.nodes) {
            load(classes, trial, i, 1, request, left);
            left = 0;
        }
    }
    return left;
}

int64_t sp_first_fit_fill(const sp_classes *classes, sp_first_fit *trial, const sp_request *request,
                          int64_t count) {
    return fill_from(classes, trial, 0, request, count);
}

static int64_t per_replica(const sp_classes *classes, const sp_first_fit *trial,
                           const sp_request *request, int64_t most) {
    int64_t copies = copies_on(classes, trial, NULL, true, request, most);
    if (trial->host_class->hosts > 1)
        copies +=
            (trial->host_class->hosts - 1) * copies_on(classes, trial, NULL, false, request, most);
    return SP_MIN(copies, most);
}

void sp_first_fit_add(const sp_classes *classes, sp_first_fit *trial, const sp_request *request,
                      int64_t count) {
    int64_t left = fill_from(classes, trial, 0, request, count);
    if (left) {
        int64_t copies = per_replica(classes, trial, request, left);
        assert(copies > 0);
        int64_t replicas = (left + copies - 1) / copies;
        size_t first = trial->runs.count;
        /* Other hosts fill first, which leaves room beside the replica's own resources. */
        if (trial->host_class->hosts > 1)
            sp_first_fit_open(classes, trial, replicas * (trial->host_class->hosts - 1), false);
        sp_first_fit_open(classes, trial, replicas, true);
        fill_from(classes, trial, first, request, left);
        trial->replicas = SP_MIN(trial->replicas + replicas, MOST_REPLICAS);
    }
    close_oldest_runs(trial);
}

int64_t sp_first_fit_per_replica(const sp_classes *classes, const sp_class *host_class,
                                 const sp_request *request) {
    return per_replica(classes, &(sp_first_fit){.host_class = host_class}, request, request->count);
}

int64_t sp_first_fit_replicas(const sp_classes *classes, const sp_class *host_class,
                              const sp_request *requests, size_t count) {
    sp_mark mark = sp_arena_mark(classes->arena);
    sp_first_fit trial = {.host_class = host_class, .window = SP_WIDE_WINDOW};
    double *sizes = SP_NEW(classes->arena, double, count);
    for (size_t i = 0; i < count; i++)
        sizes[i] = -(double)copies_on(classes, &trial, NULL, false, &requests[i], SP_UNLIMITED);
    size_t *order = sp_sorted_by_key(classes->arena, count, sizes);
    for (size_t i = 0; i < count; i++)
        sp_first_fit_add(classes, &trial, &requests[order[i]], requests[order[i]].left);
    sp_arena_rewind(classes->arena, mark);
    return trial.replicas;
}
