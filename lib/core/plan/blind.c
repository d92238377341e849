/* Another scheduler fills nodes well while the queue is deep, and wastes room once it is short. So
 * a large burst gets most of its nodes first, and what is then still waiting is planned afresh. The
 * nodes for the largest copies come last, since small work would take their room. */
#include "plan/blind.h"
#include "pack/tuning.h"

#include "base/sort.h"

#include <math.h>

typedef struct part {
    int64_t nodes; /* in each of the batch's replicas */
    double price;  /* of one replica */
    double rank;   /* the lower, the sooner */
} part;

typedef struct burst {
    const sp_batch *batches;
    part *parts;
    double nodes, price;
    size_t first_shape;
    bool mixed; /* it has more than one shape */
} burst;

/* What the copy's dominant share of a node of the type costs. */
static double value_of(const scaleplan_record *demand, const sp_type *type) {
    sp_list needs = sp_record_list(demand, SCALEPLAN_FIELD_RESOURCES);
    double share = 0;
    for (size_t i = 0; i < needs.count; i++)
        share =
            fmax(share, (double)needs.at[i].amount /
                            fmax(1, (double)sp_host_amount(&type->first_host, needs.at[i].key)));
    return share * (double)type->price;
}

static part read_launch(const sp_planner *planner, const sp_batch *batch, burst *all) {
    const sp_type *type = &planner->cluster->types[batch->type];
    part read = {type->hosts, (double)type->price * (double)type->hosts, 0};
    bool of_gangs = false;
    for (const sp_host_pattern *host_pattern = batch->host_patterns;
         host_pattern < batch->host_patterns + batch->host_pattern_count; host_pattern++)
        for (size_t i = 0; i < host_pattern->entry_count; i++) {
            size_t index = host_pattern->entries[i].item;
            const sp_shape *shape = &planner->rules->demands.shapes[index];
            all->first_shape = all->first_shape == SP_NONE ? index : all->first_shape;
            all->mixed |= index != all->first_shape;
            of_gangs |= shape->of_gangs;
            read.rank =
                fmax(read.rank,
                     value_of(planner->rules->demands.members[shape->members[0]].record, type));
        }
    /* Part of a gang's nodes would only stand idle. */
    read.rank = of_gangs ? -1 : read.rank;
    return read;
}

/* A pending node that is unlike a new one is still part of an earlier wave. */
static part read_existing(const sp_planner *planner, const sp_batch *batch, burst *all) {
    const sp_node *node = &planner->cluster->nodes[batch->host_patterns->node];
    bool pending = node->state == SCALEPLAN_STATE_PENDING;
    all->mixed |= pending && batch->host_patterns->entry_count > 1;
    return (part){pending, pending ? (double)node->price : 0, -1};
}

static int by_turn(const void *context, size_t a, size_t b) {
    const burst *all = context;
    bool a_first = all->parts[a].rank < 0, b_first = all->parts[b].rank < 0;
    if (a_first != b_first)
        return a_first ? -1 : 1;
    if (all->batches[a].priority != all->batches[b].priority)
        return SP_ORDER(all->batches[b].priority, all->batches[a].priority);
    return SP_ORDER(all->parts[a].rank, all->parts[b].rank);
}

/* A burst that is planned again is packed a little differently, so a pending wave is known by its
 * size and not by its types. */
static bool is_under_way(sp_planner *planner, const burst *all, size_t count,
                         const int64_t *coming) {
    int64_t *left = SP_COPY(planner->arena, int64_t, coming, planner->cluster->type_count);
    double nodes = 0, price = 0;
    for (size_t i = 0; i < count; i++) {
        const sp_batch *batch = &all->batches[i];
        int64_t replicas = batch->replicas;
        if (batch->type != SP_NONE) {
            replicas = SP_MIN(replicas, left[batch->type]);
            left[batch->type] -= replicas;
        }
        nodes += (double)all->parts[i].nodes * (double)replicas;
        price += all->parts[i].price * (double)replicas;
    }
    return nodes >= SP_SMALL_BURST && price >= all->price / 2;
}

const int64_t *sp_first_wave(sp_planner *planner, const sp_decision *decision) {
    const sp_serving *demands = &decision->outcome->demands;
    if (!planner->blind)
        return NULL;
    size_t count = demands->batches.count;
    burst all = {demands->batches.at, SP_NEW(planner->arena, part, count), .first_shape = SP_NONE};
    for (size_t i = 0; i < count; i++) {
        const sp_batch *batch = &all.batches[i];
        all.parts[i] = (batch->type == SP_NONE ? read_existing : read_launch)(planner, batch, &all);
        all.nodes += (double)all.parts[i].nodes * (double)batch->replicas;
        all.price += all.parts[i].price * (double)batch->replicas;
    }
    /* Like copies fill nodes the same way in any order. */
    if (all.nodes <= SP_SMALL_BURST || !all.mixed)
        return NULL;
    int64_t *wave = SP_NEW(planner->arena, int64_t, planner->cluster->type_count);
    if (is_under_way(planner, &all, count, decision->start.coming))
        return wave;
    const size_t *order = sp_sorted(planner->arena, count, by_turn, &all);
    double nodes_left = SP_SMALL_BURST, price_left = SP_WAVE_SHARE * all.price;
    for (size_t i = 0; i < count; i++) {
        const sp_batch *batch = &all.batches[order[i]];
        part one = all.parts[order[i]];
        double replicas = (double)batch->replicas;
        if (one.rank >= 0 && one.price > 0)
            replicas =
                fmin(replicas,
                     fmax(0, ceil(fmax(price_left / one.price, nodes_left / (double)one.nodes))));
        nodes_left -= replicas * (double)one.nodes;
        price_left -= replicas * one.price;
        if (batch->type != SP_NONE)
            wave[batch->type] += (int64_t)replicas;
    }
    return wave;
}
