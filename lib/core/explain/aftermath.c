#include "explain/aftermath.h"

#include <math.h>

typedef struct tally {
    const sp_offerings *offers;
    sp_aftermath *aftermath;
    size_t node_cap, price_cap; /* or SP_NONE */
    const sp_node *node;        /* that is being counted, or NULL for a type */
    size_t type;
} tally;

static size_t add_cap(tally *count, sp_cap_kind kind, const char *name, sp_wide limit) {
    SP_PUSH(count->offers->arena, count->aftermath->caps,
            (sp_cap){.kind = kind, .name = name, .limit = limit});
    return count->aftermath->caps.count - 1;
}

static void read_caps(tally *count) {
    const scaleplan_record *policy = count->offers->cluster->policy;
    int64_t nodes = sp_record_integer(policy, SCALEPLAN_FIELD_MAX_NODES);
    double price = scaleplan_record_number(policy, SCALEPLAN_FIELD_MAX_PRICE);
    count->node_cap = nodes == SP_UNLIMITED ? SP_NONE : add_cap(count, SP_CAP_NODES, NULL, nodes);
    count->price_cap =
        isinf(price) ? SP_NONE : add_cap(count, SP_CAP_PRICE, NULL, sp_price_from_number(price));
    sp_list limits = sp_record_list(policy, SCALEPLAN_FIELD_LIMITS);
    for (size_t i = 0; i < limits.count; i++)
        sp_names_put(count->offers->arena, &count->aftermath->limited, limits.at[i].key,
                     add_cap(count, SP_CAP_RESOURCE, limits.at[i].key, limits.at[i].amount));
}

static size_t type_of(const sp_cluster *cluster, const scaleplan_record *action) {
    return sp_names_find(&cluster->type_names, scaleplan_record_text(action, SCALEPLAN_FIELD_TYPE));
}

static sp_node_aftermath *node_of(const tally *count, const scaleplan_record *action) {
    const char *id = scaleplan_record_text(action, SCALEPLAN_FIELD_NODE);
    return &count->aftermath->nodes[sp_names_find(&count->offers->cluster->node_ids, id)];
}

static void read_node_actions(tally *count, const scaleplan_record *plan) {
    sp_list list = sp_record_list(plan, SCALEPLAN_FIELD_TERMINATE);
    for (size_t i = 0; i < list.count; i++) {
        sp_node_aftermath *node = node_of(count, list.at[i].record);
        node->terminated = true;
        node->over_limit = sp_record_integer(list.at[i].record, SCALEPLAN_FIELD_REASON) ==
                           SCALEPLAN_TERMINATE_OVER_LIMIT;
    }
    list = sp_record_list(plan, SCALEPLAN_FIELD_DRAIN);
    for (size_t i = 0; i < list.count; i++)
        node_of(count, list.at[i].record)->drained = true;
    list = sp_record_list(plan, SCALEPLAN_FIELD_PLACEMENTS);
    for (size_t i = 0; i < list.count; i++) {
        const scaleplan_record *placement = list.at[i].record;
        if (sp_record_value(placement, SCALEPLAN_FIELD_NODE)) {
            node_of(count, placement)->placement = placement;
            continue;
        }
        sp_type_aftermath *type =
            &count->aftermath->types[type_of(count->offers->cluster, placement)];
        SP_PUSH(count->offers->arena, type->placements, placement);
        type->empty_nodes -= sp_record_integer(placement, SCALEPLAN_FIELD_COUNT);
    }
}

static void add_stuck(sp_stuck *stuck, const sp_node *node) {
    if (sp_node_takes_work(node))
        return;
    if (stuck->count < SP_STUCK_EXAMPLES)
        stuck->examples[stuck->count] = node;
    else if (node->state == SCALEPLAN_STATE_FAILED && !stuck->failed)
        stuck->examples[0] = node;
    stuck->count++;
    stuck->failed += node->state == SCALEPLAN_STATE_FAILED;
}

static void charge(tally *count, size_t index, sp_wide amount) {
    if (index == SP_NONE || !amount)
        return;
    if (!count->node) {
        SP_PUSH(count->offers->arena, count->aftermath->types[count->type].charges,
                (sp_cap_charge){index, amount});
        return;
    }
    sp_cap *cap = &count->aftermath->caps.at[index];
    if (count->aftermath->nodes[count->node - count->offers->cluster->nodes].terminated) {
        cap->returning += amount;
    } else {
        cap->used += amount;
        add_stuck(&cap->stuck, count->node);
    }
}

static void charge_resource(void *context, const char *name, int64_t amount) {
    tally *count = context;
    sp_wide total = amount;
    if (!count->node) {
        const sp_type *type = &count->offers->cluster->types[count->type];
        total += (sp_wide)(type->hosts - 1) * sp_host_amount(&type->other_host, name);
    }
    charge(count, sp_names_find(&count->aftermath->limited, name), total);
}

static void charge_all(tally *count, const sp_host *host, int64_t nodes, sp_wide price) {
    charge(count, count->node_cap, nodes);
    charge(count, count->price_cap, price);
    if (count->aftermath->limited.count)
        sp_host_each_amount(host, sp_accelerator_resource(count->offers->arena, host->accelerator),
                            charge_resource, count);
}

static void count_types(tally *count, const scaleplan_record *plan) {
    const sp_cluster *cluster = count->offers->cluster;
    sp_aftermath *aftermath = count->aftermath;
    for (size_t t = 0; t < cluster->type_count; t++) {
        const sp_type *type = &cluster->types[t];
        aftermath->types[t].max = (sp_cap){SP_CAP_MAX, type->name, .limit = type->max};
        aftermath->types[t].available =
            (sp_cap){SP_CAP_AVAILABLE, type->name, .limit = type->available};
        aftermath->types[t].new_replicas = type->unlisted;
        count->type = t;
        charge_all(count, &type->first_host, type->hosts, (sp_wide)type->price * type->hosts);
    }
    sp_list list = sp_record_list(plan, SCALEPLAN_FIELD_LAUNCH);
    for (size_t i = 0; i < list.count; i++) {
        size_t t = type_of(cluster, list.at[i].record);
        int64_t replicas = sp_record_integer(list.at[i].record, SCALEPLAN_FIELD_COUNT);
        aftermath->types[t].new_replicas += replicas;
        aftermath->types[t].available.used += replicas;
        aftermath->launched_nodes += replicas * cluster->types[t].hosts;
    }
    list = sp_record_list(plan, SCALEPLAN_FIELD_CANCEL);
    for (size_t i = 0; i < list.count; i++) {
        sp_type_aftermath *type = &aftermath->types[type_of(cluster, list.at[i].record)];
        int64_t replicas = sp_record_integer(list.at[i].record, SCALEPLAN_FIELD_COUNT);
        type->new_replicas -= replicas;
        for (size_t c = 0; c < type->charges.count; c++)
            aftermath->caps.at[type->charges.at[c].cap].returning +=
                type->charges.at[c].per_replica * replicas;
    }
    for (size_t t = 0; t < cluster->type_count; t++) {
        sp_type_aftermath *type = &aftermath->types[t];
        type->max.used = type->new_replicas;
        type->nodes = type->new_replicas * cluster->types[t].hosts;
        type->empty_nodes += type->nodes;
        for (size_t c = 0; c < type->charges.count; c++)
            aftermath->caps.at[type->charges.at[c].cap].used +=
                type->charges.at[c].per_replica * type->new_replicas;
        if (!sp_cap_room(&type->available))
            sp_set_append(count->offers->arena, &aftermath->sold_out, t);
    }
}

static void count_replica(tally *count, const sp_replica *replica) {
    const sp_offerings *offers = count->offers;
    sp_type_aftermath unlisted = {0};
    sp_type_aftermath *type =
        replica->type == SP_NONE ? &unlisted : &count->aftermath->types[replica->type];
    bool stays = false;
    bool returns_unlike = false;
    for (size_t h = 0; h < replica->node_count; h++) {
        size_t n = replica->nodes[h];
        const sp_node *node = count->node = &offers->cluster->nodes[n];
        sp_node_aftermath after = count->aftermath->nodes[n];
        bool has_workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS).count;
        bool like_new = offers->of_node[n] == node->type && sp_node_takes_work(node) &&
                        !has_workloads && !node->busy;
        count->aftermath->has_workloads |= has_workloads;
        if (!after.terminated || after.over_limit)
            charge_all(count, &node->host, !node->head, node->price);
        returns_unlike |= after.over_limit && !like_new;
        if (after.terminated)
            continue;
        stays = true;
        type->nodes++;
        type->empty_nodes += like_new && !after.placement &&
                             !sp_record_value(node->record, SCALEPLAN_FIELD_RESOURCES);
        if (!replica->head)
            add_stuck(&type->max.stuck, node);
    }
    type->max.used += stays && !replica->head;
    /* One that is like new would serve in place of a launch. */
    type->max.returning += !stays && returns_unlike;
}

sp_aftermath sp_aftermath_of(const sp_offerings *offers, const scaleplan_plan *plan) {
    const sp_cluster *cluster = offers->cluster;
    sp_aftermath aftermath = {
        .types = SP_NEW(offers->arena, sp_type_aftermath, cluster->type_count),
        .nodes = SP_NEW(offers->arena, sp_node_aftermath, cluster->node_count),
    };
    tally count = {.offers = offers, .aftermath = &aftermath};
    read_caps(&count);
    read_node_actions(&count, scaleplan_plan_root(plan));
    count_types(&count, scaleplan_plan_root(plan));
    for (size_t r = 0; r < cluster->replica_count; r++)
        count_replica(&count, &cluster->replicas[r]);
    return aftermath;
}
