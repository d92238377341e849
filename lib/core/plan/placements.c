/* Hands each shape's copies out to its members, and the patterns of new replicas to pending ones
 * first. */
#include "plan/trim.h"

typedef struct assigner {
    sp_planner *planner;
    const sp_work *asked;
    sp_placements placements;
    int64_t *left;         /* by member: copies still to hand out */
    int64_t *unassigned;   /* by member: its copies on this node that still lack a device */
    size_t *turn;          /* by shape: the member whose turn it is */
    size_t *first_copies;  /* by shape: where its members start in this node's copies */
    size_t *next_pending;  /* by replica: the next of its type that stands for a new one, plus 1 */
    size_t *first_pending; /* by type, plus 1 */
    int64_t *unlisted;     /* by type */
    size_t groups;
} assigner;

/* The member whose turn it is, or SP_NONE if the shape's remaining copies are deferred. */
static size_t current_member(assigner *deal, size_t index) {
    const sp_shape *shape = &deal->asked->shapes[index];
    while (deal->turn[index] < shape->member_count &&
           !deal->left[shape->members[deal->turn[index]]])
        deal->turn[index]++;
    return deal->turn[index] < shape->member_count ? shape->members[deal->turn[index]] : SP_NONE;
}

/* How many times in a row `copies` of the shape go to one member; at least 1. */
static int64_t run_length(assigner *deal, size_t shape, int64_t copies, int64_t most) {
    size_t member = current_member(deal, shape);
    return member == SP_NONE ? most : SP_MAX(SP_MIN(most, deal->left[member] / copies), 1);
}

static void assign_device(assigner *deal, sp_placement *placement, sp_device_use use) {
    bool composite = deal->asked->shapes[use.shape].composite;
    for (size_t c = deal->first_copies[use.shape]; c < placement->copies.count && use.count; c++) {
        size_t m = placement->copies.at[c].member;
        int64_t count = SP_MIN(use.count, deal->unassigned[m]);
        if (!count || (composite ? m != use.member : deal->asked->members[m].shape != use.shape))
            continue;
        SP_PUSH(deal->planner->arena, placement->shares,
                (sp_device_copies){use.resource, use.device, {m, count}});
        deal->unassigned[m] -= count;
        use.count -= count;
    }
}

/* `placement` says where, and on how many nodes. */
static void add_placement(assigner *deal, const sp_host_pattern *pattern, sp_placement placement) {
    for (size_t p = 0; p < pattern->entry_count; p++) {
        size_t shape = pattern->entries[p].item, member = 0;
        bool composite = deal->asked->shapes[shape].composite;
        deal->first_copies[shape] = placement.copies.count;
        for (int64_t rest = pattern->entries[p].count;
             rest && (member = current_member(deal, shape)) != SP_NONE;) {
            int64_t count = composite ? deal->left[member] : SP_MIN(rest, deal->left[member]);
            deal->left[member] -= count * placement.count;
            SP_PUSH(deal->planner->arena, placement.copies, (sp_copies){member, count});
            rest -= composite ? 0 : count;
        }
    }
    for (size_t u = 0; u < pattern->device_use_count; u++) {
        const sp_device_use *use = &pattern->device_uses[u];
        for (size_t c = 0; (!u || use->resource != use[-1].resource) && c < placement.copies.count;
             c++)
            deal->unassigned[placement.copies.at[c].member] = placement.copies.at[c].count;
        assign_device(deal, &placement, *use);
    }
    if (placement.copies.count)
        SP_PUSH(deal->planner->arena, deal->placements, placement);
}

static void place_on_node(assigner *deal, const sp_host_pattern *pattern, size_t node) {
    add_placement(deal, pattern, (sp_placement){.node = node, .type = SP_NONE, .count = 1});
}

static void place_on_new_nodes(assigner *deal, const sp_host_pattern *pattern, sp_placement where) {
    where.first_host = pattern->first_host;
    for (int64_t rest = pattern->count * where.replicas; rest; rest -= where.count) {
        where.count = rest;
        for (size_t p = 0; p < pattern->entry_count; p++)
            where.count =
                run_length(deal, pattern->entries[p].item, pattern->entries[p].count, where.count);
        add_placement(deal, pattern, where);
    }
}

/* A like-new replica's first host is the first of its nodes. */
static void place_on_pending(assigner *deal, const sp_batch *batch, const sp_replica *replica) {
    int64_t hosts = 0;
    for (size_t s = 0; s < batch->host_pattern_count; s++)
        hosts += batch->host_patterns[s].count;
    size_t next = !batch->host_patterns->first_host && hosts < (int64_t)replica->node_count;
    for (size_t s = 0; s < batch->host_pattern_count; s++)
        for (int64_t h = 0; h < batch->host_patterns[s].count; h++)
            place_on_node(deal, &batch->host_patterns[s], replica->nodes[next++]);
}

/* How many of the batch's replicas in a row get the same members on the same hosts. */
static int64_t like_replicas(assigner *deal, const sp_batch *batch, int64_t most) {
    size_t *copies = deal->first_copies;
    for (size_t s = 0; s < batch->host_pattern_count; s++)
        for (size_t p = 0; p < batch->host_patterns[s].entry_count; p++)
            copies[batch->host_patterns[s].entries[p].item] = 0;
    for (size_t s = 0; s < batch->host_pattern_count; s++) {
        for (size_t p = 0; p < batch->host_patterns[s].entry_count; p++) {
            sp_pattern_entry entry = batch->host_patterns[s].entries[p];
            copies[entry.item] += (size_t)(entry.count * batch->host_patterns[s].count);
            most = run_length(deal, entry.item, (int64_t)copies[entry.item], most);
        }
    }
    return most;
}

static void place_batch(assigner *deal, const sp_batch *batch) {
    const sp_cluster *cluster = deal->planner->cluster;
    size_t t = batch->type;
    sp_placement where = {.node = SP_NONE, .type = t};
    for (int64_t rest = batch->replicas; rest; rest -= where.replicas) {
        where.replicas = 1;
        if (deal->first_pending[t]) {
            size_t replica = deal->first_pending[t] - 1;
            deal->first_pending[t] = deal->next_pending[replica];
            place_on_pending(deal, batch, &cluster->replicas[replica]);
            continue;
        }
        where.ordered = deal->unlisted[t] > 0;
        where.replicas = where.ordered ? SP_MIN(rest, deal->unlisted[t]) : rest;
        if (cluster->types[t].hosts > 1) {
            where.replicas = like_replicas(deal, batch, where.replicas);
            where.group = deal->groups++;
        }
        deal->unlisted[t] -= where.ordered ? where.replicas : 0;
        for (size_t s = 0; s < batch->host_pattern_count; s++)
            place_on_new_nodes(deal, &batch->host_patterns[s], where);
    }
}

sp_placements sp_place_members(sp_planner *planner, const sp_decision *decision,
                               const sp_work *asked, const sp_serving *serving) {
    const sp_cluster *cluster = planner->cluster;
    assigner deal = {.planner = planner, .asked = asked};
    if (!serving->batches.count)
        return deal.placements;
    deal.left = SP_COPY(planner->arena, int64_t, serving->served, asked->member_count);
    deal.unassigned = SP_NEW(planner->arena, int64_t, asked->member_count);
    deal.turn = SP_NEW(planner->arena, size_t, asked->shape_count);
    deal.first_copies = SP_NEW(planner->arena, size_t, asked->shape_count);
    deal.next_pending = SP_NEW(planner->arena, size_t, cluster->replica_count);
    deal.first_pending = SP_NEW(planner->arena, size_t, cluster->type_count);
    deal.unlisted = SP_NEW(planner->arena, int64_t, cluster->type_count);
    for (size_t t = 0; t < cluster->type_count; t++)
        deal.unlisted[t] = cluster->types[t].unlisted - decision->cancelled[t];
    for (size_t k = cluster->replica_count; k--;) {
        size_t r = planner->replica_order[k];
        if (decision->standing_in[r] || (planner->statuses[r].like_new && !decision->end.gone[r])) {
            deal.next_pending[r] = deal.first_pending[cluster->replicas[r].type];
            deal.first_pending[cluster->replicas[r].type] = r + 1;
        }
    }
    for (size_t b = 0; b < serving->batches.count; b++) {
        const sp_batch *batch = &serving->batches.at[b];
        if (batch->type == SP_NONE)
            place_on_node(&deal, batch->host_patterns, batch->host_patterns->node);
        else
            place_batch(&deal, batch);
    }
    return deal.placements;
}
