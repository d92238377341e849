/* Deals each shape's copies out to its members, and new replicas' loads to those coming first. */
#include "base/phrase.h"
#include "plan/write.h"

/* A member's copies on the node being written, and how many of them still lack a seat. */
typedef struct holding {
    size_t member;
    int64_t count, unassigned;
} holding;

typedef struct dealer {
    sp_planner *planner;
    const sp_work *asked;
    scaleplan_record *plan;
    int64_t *quota; /* by member: copies still to deal */
    size_t *turn;   /* by shape: the member whose turn it is */
    SP_VECTOR(holding) holdings;
    size_t *first_holding; /* by shape */
    size_t *next_pending;  /* by replica: the next like-new one of its type, plus 1 */
    size_t *first_pending; /* by type, plus 1 */
    int64_t *unlisted;     /* by type */
    size_t groups;
} dealer;

/* Where the spots of a batch go. */
typedef struct target {
    const sp_type *type;
    bool ordered;
    sp_number_text group;
    int64_t replicas;
} target;

/* The member whose turn it is, or SP_NONE if the shape's remaining copies are deferred. */
static size_t current_member(dealer *deal, size_t index) {
    const sp_shape *shape = &deal->asked->shapes[index];
    while (deal->turn[index] < shape->member_count &&
           !deal->quota[shape->members[deal->turn[index]]])
        deal->turn[index]++;
    return deal->turn[index] < shape->member_count ? shape->members[deal->turn[index]] : SP_NONE;
}

/* How many times in a row `copies` of the shape go to one member; at least 1. */
static int64_t run_length(dealer *deal, size_t shape, int64_t copies, int64_t most) {
    size_t member = current_member(deal, shape);
    return member == SP_NONE ? most : SP_MAX(SP_MIN(most, deal->quota[member] / copies), 1);
}

static void hold(dealer *deal, size_t member, int64_t count, int64_t nodes) {
    deal->quota[member] -= count * nodes;
    SP_PUSH(deal->planner->arena, deal->holdings, (holding){member, count, 0});
}

static void hand_out(dealer *deal, const sp_host_pattern *host_pattern, int64_t nodes) {
    deal->holdings.count = 0;
    for (size_t p = 0; p < host_pattern->entry_count; p++) {
        size_t index = host_pattern->entries[p].item;
        const sp_shape *shape = &deal->asked->shapes[index];
        deal->first_holding[index] = deal->holdings.count;
        size_t member = 0;
        for (int64_t rest = host_pattern->entries[p].count;
             rest && (member = current_member(deal, index)) != SP_NONE;) {
            int64_t count =
                shape->composite ? deal->quota[member] : SP_MIN(rest, deal->quota[member]);
            hold(deal, member, count, nodes);
            rest -= shape->composite ? 0 : count;
        }
    }
}

static scaleplan_record *device_in(scaleplan_record *placement, size_t first,
                                   const sp_device_use *assignment) {
    sp_list devices = sp_record_list(placement, SCALEPLAN_FIELD_DEVICES);
    for (size_t d = devices.count; d-- > first;)
        if (sp_record_integer(devices.at[d].record, SCALEPLAN_FIELD_INDEX) ==
            (int64_t)assignment->device)
            return devices.at[d].record;
    scaleplan_record *device = scaleplan_record_add(placement, SCALEPLAN_FIELD_DEVICES);
    scaleplan_record_set_text(device, SCALEPLAN_FIELD_RESOURCE, assignment->resource);
    scaleplan_record_set_number(device, SCALEPLAN_FIELD_INDEX, (double)assignment->device);
    return device;
}

static void write_device_use(dealer *deal, scaleplan_record *placement, size_t first_device,
                             sp_device_use assignment) {
    bool composite = deal->asked->shapes[assignment.shape].composite;
    for (size_t h = deal->first_holding[assignment.shape];
         h < deal->holdings.count && assignment.count; h++) {
        holding *held = &deal->holdings.at[h];
        const sp_member *member = &deal->asked->members[held->member];
        if (!held->unassigned ||
            (composite ? held->member != assignment.member : member->shape != assignment.shape))
            continue;
        int64_t count = SP_MIN(assignment.count, held->unassigned);
        scaleplan_record *device = device_in(placement, first_device, &assignment);
        double before =
            sp_amount_to_number(sp_record_amount(device, SCALEPLAN_FIELD_DEMANDS, member->id));
        scaleplan_record_set_amount(device, SCALEPLAN_FIELD_DEMANDS, member->id,
                                    before + (double)count);
        held->unassigned -= count;
        assignment.count -= count;
    }
}

static void write_pattern(dealer *deal, scaleplan_record *placement,
                          const sp_host_pattern *host_pattern) {
    for (size_t h = 0; h < deal->holdings.count; h++)
        scaleplan_record_set_amount(placement, SCALEPLAN_FIELD_DEMANDS,
                                    deal->asked->members[deal->holdings.at[h].member].id,
                                    (double)deal->holdings.at[h].count);
    size_t first_device = 0;
    for (size_t s = 0; s < host_pattern->device_use_count; s++) {
        if (!s ||
            host_pattern->device_uses[s].resource != host_pattern->device_uses[s - 1].resource) {
            first_device = sp_record_list(placement, SCALEPLAN_FIELD_DEVICES).count;
            for (size_t h = 0; h < deal->holdings.count; h++)
                deal->holdings.at[h].unassigned = deal->holdings.at[h].count;
        }
        write_device_use(deal, placement, first_device, host_pattern->device_uses[s]);
    }
}

static scaleplan_record *add_placement(dealer *deal) {
    return scaleplan_record_add(deal->plan, deal->asked->floors ? SCALEPLAN_FIELD_FLOOR_PLACEMENTS
                                                                : SCALEPLAN_FIELD_PLACEMENTS);
}

static void write_on_node(dealer *deal, const sp_host_pattern *host_pattern, size_t node) {
    hand_out(deal, host_pattern, 1);
    if (!deal->holdings.count)
        return;
    scaleplan_record *placement = add_placement(deal);
    scaleplan_record_set_text(placement, SCALEPLAN_FIELD_NODE,
                              deal->planner->cluster->nodes[node].id);
    write_pattern(deal, placement, host_pattern);
}

static void write_on_new_nodes(dealer *deal, const sp_host_pattern *host_pattern,
                               const target *where) {
    for (int64_t rest = host_pattern->count * where->replicas, nodes = 0; rest; rest -= nodes) {
        nodes = rest;
        for (size_t p = 0; p < host_pattern->entry_count; p++)
            nodes = run_length(deal, host_pattern->entries[p].item, host_pattern->entries[p].count,
                               nodes);
        hand_out(deal, host_pattern, nodes);
        if (!deal->holdings.count)
            continue;
        scaleplan_record *placement = add_placement(deal);
        scaleplan_record_set_text(placement, SCALEPLAN_FIELD_TYPE, where->type->name);
        scaleplan_record_set_number(placement, SCALEPLAN_FIELD_COUNT, (double)nodes);
        if (where->ordered)
            scaleplan_record_set_flag(placement, SCALEPLAN_FIELD_ORDERED, true);
        if (where->type->hosts > 1)
            scaleplan_record_set_text(placement, SCALEPLAN_FIELD_REPLICA, where->group.text);
        if (where->type->hosts > 1 && where->replicas > 1)
            scaleplan_record_set_number(placement, SCALEPLAN_FIELD_REPLICAS,
                                        (double)where->replicas);
        if (host_pattern->first_host)
            scaleplan_record_set_flag(placement, SCALEPLAN_FIELD_FIRST_HOST, true);
        write_pattern(deal, placement, host_pattern);
    }
}

/* A like-new replica's first host is the first of its nodes. */
static void write_on_pending(dealer *deal, const sp_batch *batch, const sp_replica *replica) {
    int64_t hosts = 0;
    for (size_t s = 0; s < batch->host_pattern_count; s++)
        hosts += batch->host_patterns[s].count;
    size_t next = !batch->host_patterns->first_host && hosts < (int64_t)replica->node_count;
    for (size_t s = 0; s < batch->host_pattern_count; s++)
        for (int64_t h = 0; h < batch->host_patterns[s].count; h++)
            write_on_node(deal, &batch->host_patterns[s], replica->nodes[next++]);
}

/* How many of the batch's replicas in a row get the same members on the same hosts. */
static int64_t like_replicas(dealer *deal, const sp_batch *batch, int64_t most) {
    size_t *copies = deal->first_holding;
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

static void write_batch(dealer *deal, const sp_batch *batch) {
    const sp_cluster *cluster = deal->planner->cluster;
    size_t t = batch->type;
    target where = {.type = &cluster->types[t]};
    for (int64_t rest = batch->replicas; rest; rest -= where.replicas) {
        where.replicas = 1;
        if (deal->first_pending[t]) {
            size_t replica = deal->first_pending[t] - 1;
            deal->first_pending[t] = deal->next_pending[replica];
            write_on_pending(deal, batch, &cluster->replicas[replica]);
            continue;
        }
        where.ordered = deal->unlisted[t] > 0;
        where.replicas = where.ordered ? SP_MIN(rest, deal->unlisted[t]) : rest;
        if (where.type->hosts > 1) {
            where.replicas = like_replicas(deal, batch, where.replicas);
            where.group = sp_number((double)deal->groups++);
        }
        deal->unlisted[t] -= where.ordered ? where.replicas : 0;
        for (size_t s = 0; s < batch->host_pattern_count; s++)
            write_on_new_nodes(deal, &batch->host_patterns[s], &where);
    }
}

void sp_write_placements(sp_planner *planner, const sp_decision *decision, const sp_work *asked,
                         const sp_serving *serving, scaleplan_record *plan) {
    const sp_cluster *cluster = planner->cluster;
    if (!serving->batches.count)
        return;
    dealer deal = {.planner = planner, .asked = asked, .plan = plan};
    deal.quota = SP_COPY(planner->arena, int64_t, serving->served, asked->member_count);
    deal.turn = SP_NEW(planner->arena, size_t, asked->shape_count);
    deal.first_holding = SP_NEW(planner->arena, size_t, asked->shape_count);
    deal.next_pending = SP_NEW(planner->arena, size_t, cluster->replica_count);
    deal.first_pending = SP_NEW(planner->arena, size_t, cluster->type_count);
    deal.unlisted = SP_NEW(planner->arena, int64_t, cluster->type_count);
    for (size_t t = 0; t < cluster->type_count; t++)
        deal.unlisted[t] = cluster->types[t].unlisted - decision->cancelled[t];
    for (size_t k = cluster->replica_count; k--;) {
        size_t r = planner->replica_order[k];
        if (planner->standings[r].like_new && !decision->end.gone[r]) {
            deal.next_pending[r] = deal.first_pending[cluster->replicas[r].type];
            deal.first_pending[cluster->replicas[r].type] = r + 1;
        }
    }
    for (size_t b = 0; b < serving->batches.count; b++) {
        const sp_batch *batch = &serving->batches.at[b];
        if (batch->type == SP_NONE)
            write_on_node(&deal, batch->host_patterns, batch->host_patterns->node);
        else
            write_batch(&deal, batch);
    }
}
