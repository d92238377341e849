/* From the packer's groups back to nodes, replicas, devices and members. */
#include "base/sort.h"
#include "plan/stage.h"
#include "rules/devices.h"

/* The groups of one bin, with equal ones merged, and how far they have been dealt. */
typedef struct queue {
    sp_group *next, *end;
} queue;

typedef struct reader {
    const sp_stage *stage;
    const sp_model *model;
    sp_arena *arena, *scratch;
    sp_serving *serving;
    queue *queues; /* by bin */
} reader;

typedef struct ordering {
    const sp_group *groups;
    const uint64_t *fingerprints;
} ordering;

static int by_bin_and_pattern(const void *context, size_t a, size_t b) {
    const ordering *by = context;
    int order = SP_ORDER(by->groups[a].pattern->bin, by->groups[b].pattern->bin);
    return order ? order : SP_ORDER(by->fingerprints[a], by->fingerprints[b]);
}

static void make_queues(reader *read) {
    const sp_packing *packing = read->stage->packing;
    size_t count = packing->groups.count;
    uint64_t *fingerprints = SP_NEW(read->scratch, uint64_t, count);
    for (size_t g = 0; g < count; g++)
        fingerprints[g] = sp_pattern_fingerprint(packing->groups.at[g].pattern);
    ordering by = {packing->groups.at, fingerprints};
    const size_t *order = sp_sorted(read->scratch, count, by_bin_and_pattern, &by);
    sp_group *merged = SP_NEW(read->scratch, sp_group, count);
    read->queues = SP_NEW(read->scratch, queue, read->model->instance.bin_count);
    for (size_t k = 0, last = SP_NONE; k < count; k++) {
        sp_group group = packing->groups.at[order[k]];
        queue *line = &read->queues[group.pattern->bin];
        if (!group.count)
            continue;
        if (last != SP_NONE && !by_bin_and_pattern(&by, last, order[k])) {
            merged[-1].count += group.count;
            continue;
        }
        if (!line->next)
            line->next = merged;
        *merged++ = group;
        line->end = merged;
        last = order[k];
    }
}

static void read_device_uses(const sp_model *model, sp_arena *arena, sp_host_pattern *host_pattern,
                             const sp_pattern *pattern, const sp_host *host) {
    host_pattern->device_uses = SP_NEW(arena, sp_device_use, pattern->assignment_count);
    sp_mark mark = sp_arena_mark(model->scratch);
    for (size_t device_set = 0;
         pattern->assignment_count && device_set < model->instance.device_set_count; device_set++) {
        sp_device_list devices = sp_devices_of(
            model->scratch, host, model->device_set_names[device_set], model->work->floors);
        for (size_t s = 0; s < pattern->assignment_count; s++) {
            sp_device_assignment assignment = sp_pattern_assignments(pattern)[s];
            const sp_share *share =
                &model->instance.items[assignment.item].shares[assignment.share];
            if (share->device_set == device_set)
                host_pattern->device_uses[host_pattern->device_use_count++] =
                    (sp_device_use){model->shape_of[assignment.item], share->owner,
                                    model->device_set_names[device_set],
                                    devices.order[assignment.device], assignment.count};
        }
    }
    sp_arena_rewind(model->scratch, mark);
}

sp_host_pattern sp_host_pattern_of(const sp_model *model, sp_arena *arena,
                                   const sp_pattern *pattern, const sp_host *host, size_t node) {
    sp_host_pattern host_pattern = {.node = node, .count = 1, .entry_count = pattern->entry_count};
    host_pattern.entries = SP_COPY(arena, sp_pattern_entry, pattern->entries, pattern->entry_count);
    for (size_t p = 0; p < pattern->entry_count; p++)
        host_pattern.entries[p].item = model->shape_of[pattern->entries[p].item];
    read_device_uses(model, arena, &host_pattern, pattern, host);
    return host_pattern;
}

static void take_from(queue *line, int64_t count) {
    line->next->count -= count;
    line->next += !line->next->count;
}

static void read_existing(reader *read, size_t index) {
    const sp_offer *offer = &read->model->instance.offers[index];
    const size_t *nodes = read->model->origins[index].nodes.at;
    for (int64_t purchase = 0; purchase < read->stage->packing->bought[index]; purchase++) {
        for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++) {
            queue *line = &read->queues[b];
            for (int64_t h = 0; h < read->model->instance.bins[b].per_purchase; h++, nodes++) {
                if (line->next == line->end)
                    continue;
                const sp_host *host = &read->model->rules->cluster->nodes[*nodes].host;
                sp_host_pattern host_pattern =
                    sp_host_pattern_of(read->model, read->arena, line->next->pattern, host, *nodes);
                SP_PUSH(read->arena, read->serving->batches,
                        (sp_batch){SP_NONE, 1, 0,
                                   SP_COPY(read->arena, sp_host_pattern, &host_pattern, 1), 1});
                take_from(line, 1);
            }
        }
    }
}

/* How many replicas in a row get the same patterns. */
static int64_t like_replicas(const reader *read, const sp_offer *offer) {
    int64_t replicas = SP_ENDLESS;
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
        if (read->queues[b].next != read->queues[b].end)
            replicas = SP_MIN(replicas, SP_MAX(read->queues[b].next->count /
                                                   read->model->instance.bins[b].per_purchase,
                                               1));
    return replicas;
}

static void read_fresh(reader *read, size_t index) {
    const sp_offer *offer = &read->model->instance.offers[index];
    size_t t = read->model->origins[index].type;
    const sp_type *type = &read->model->rules->cluster->types[t];
    for (int64_t replicas = 0; (replicas = like_replicas(read, offer)) != SP_ENDLESS;) {
        SP_VECTOR(sp_host_pattern) host_patterns = {0};
        int64_t priority = INT64_MIN;
        for (size_t b = 0; b < offer->bin_count; b++) {
            queue *line = &read->queues[offer->first_bin + b];
            int64_t hosts = read->model->instance.bins[offer->first_bin + b].per_purchase;
            while (hosts && line->next != line->end) {
                int64_t count = SP_MIN(hosts, line->next->count);
                sp_host_pattern host_pattern =
                    sp_host_pattern_of(read->model, read->arena, line->next->pattern,
                                       b ? &type->other_host : &type->first_host, SP_NONE);
                host_pattern.count = count;
                host_pattern.first_host = !b && offer->bin_count > 1;
                for (size_t p = 0; p < host_pattern.entry_count; p++)
                    priority = SP_MAX(
                        priority, read->stage->work->shapes[host_pattern.entries[p].item].priority);
                SP_PUSH(read->arena, host_patterns, host_pattern);
                take_from(line, count * replicas);
                hosts -= count;
            }
        }
        SP_PUSH(read->arena, read->serving->batches,
                (sp_batch){t, replicas, priority, host_patterns.at, host_patterns.count});
    }
}

static void read_served(const reader *read) {
    const sp_work *work = read->stage->work;
    for (size_t m = 0; m < work->member_count; m++)
        if (work->members[m].gang != SP_NONE && read->stage->admitted[work->members[m].gang])
            read->serving->served[m] = work->members[m].count;
    for (size_t i = 0; i < read->model->instance.item_count; i++) {
        const sp_shape *shape = &work->shapes[read->model->shape_of[i]];
        int64_t rest = read->stage->packing->wanted[i];
        for (size_t m = 0; !shape->of_gangs && m < shape->member_count; m++) {
            int64_t served = SP_MIN(rest, work->members[shape->members[m]].count);
            read->serving->served[shape->members[m]] = served;
            rest -= served;
        }
    }
}

void sp_stage_read(const sp_stage *stage, sp_arena *arena, sp_serving *serving) {
    reader read = {stage, stage->model, arena, stage->packer->scratch, serving, NULL};
    sp_mark mark = sp_arena_mark(read.scratch);
    make_queues(&read);
    for (size_t o = 0; o < read.model->instance.offer_count; o++) {
        if (read.model->origins[o].type == SP_NONE)
            read_existing(&read, o);
        else
            read_fresh(&read, o);
    }
    read_served(&read);
    sp_arena_rewind(read.scratch, mark);
}
