#include "model/limits.h"

#include "base/sort.h"

#include <string.h>

enum {
    NODES_ROW,
    PRICE_ROW,
    FIRST_RESOURCE_ROW
};

typedef struct reader {
    sp_arena *arena;
    sp_limits limits;
    bool limits_nodes, limits_price;
    sp_list resources;
    const size_t *resource_order;
    sp_wide *amounts; /* of the shared rows, for the replica being summed */
} reader;

static void add_host(const reader *read, sp_wide *amounts, const sp_host *host, int64_t price,
                     bool head, int64_t times) {
    amounts[NODES_ROW] += read->limits_nodes && !head ? times : 0;
    amounts[PRICE_ROW] += read->limits_price ? (sp_wide)price * times : 0;
    for (size_t r = 0; r < read->resources.count; r++)
        amounts[FIRST_RESOURCE_ROW + r] +=
            (sp_wide)sp_host_amount(host, read->resources.at[read->resource_order[r]].key) * times;
}

static sp_charges collect(reader *read, size_t max_row) {
    size_t count = max_row != SP_NONE;
    for (size_t row = 0; row < read->limits.shared_count; row++)
        count += read->amounts[row] != 0;
    if (!count)
        return (sp_charges){0};
    sp_charge *charges = SP_NEW(read->arena, sp_charge, count);
    for (size_t row = 0, c = 0; row < read->limits.shared_count; row++) {
        if (read->amounts[row])
            charges[c++] = (sp_charge){row, read->amounts[row]};
        read->amounts[row] = 0;
    }
    if (max_row != SP_NONE)
        charges[count - 1] = (sp_charge){max_row, 1};
    return (sp_charges){charges, count};
}

static sp_charges charge_replica(reader *read, const sp_cluster *cluster, const sp_replica *replica,
                                 size_t max_row) {
    for (size_t h = 0; h < replica->node_count; h++) {
        const sp_node *node = &cluster->nodes[replica->nodes[h]];
        add_host(read,
                 node->state == SCALEPLAN_STATE_DRAINING ? read->limits.draining : read->amounts,
                 &node->host, node->price, node->head, 1);
    }
    if (max_row != SP_NONE && !replica->head && replica->draining)
        read->limits.draining[max_row]++;
    return collect(read, replica->head || replica->draining ? SP_NONE : max_row);
}

static int by_key(const void *context, size_t a, size_t b) {
    const sp_entry *entries = context;
    return strcmp(entries[a].key, entries[b].key);
}

static void read_policy(reader *read, const sp_cluster *cluster) {
    sp_limits *limits = &read->limits;
    read->limits_nodes = scaleplan_record_has(cluster->policy, SCALEPLAN_FIELD_MAX_NODES);
    read->limits_price = scaleplan_record_has(cluster->policy, SCALEPLAN_FIELD_MAX_PRICE);
    read->resources = sp_record_list(cluster->policy, SCALEPLAN_FIELD_LIMITS);
    read->resource_order =
        sp_sorted(read->arena, read->resources.count, by_key, read->resources.at);
    limits->count = limits->shared_count = FIRST_RESOURCE_ROW + read->resources.count;
    limits->most = SP_NEW(read->arena, sp_wide, limits->count + cluster->type_count);
    limits->most[NODES_ROW] = sp_record_integer(cluster->policy, SCALEPLAN_FIELD_MAX_NODES);
    if (read->limits_price)
        limits->most[PRICE_ROW] = sp_price_from_number(
            scaleplan_record_number(cluster->policy, SCALEPLAN_FIELD_MAX_PRICE));
    for (size_t r = 0; r < read->resources.count; r++)
        limits->most[FIRST_RESOURCE_ROW + r] = read->resources.at[read->resource_order[r]].amount;
}

sp_limits sp_limits_read(sp_arena *arena, const sp_cluster *cluster, const size_t *type_order) {
    reader read = {.arena = arena};
    sp_limits *limits = &read.limits;
    read_policy(&read, cluster);
    read.amounts = SP_NEW(arena, sp_wide, limits->shared_count);
    limits->draining = SP_NEW(arena, sp_wide, limits->shared_count + cluster->type_count);
    limits->of_types = SP_NEW(arena, sp_charges, cluster->type_count);
    limits->of_replicas = SP_NEW(arena, sp_charges, cluster->replica_count);
    size_t *max_rows = SP_NEW(arena, size_t, cluster->type_count);
    for (size_t k = 0; k < cluster->type_count; k++) {
        size_t t = type_order[k];
        const sp_type *type = &cluster->types[t];
        max_rows[t] = type->max == SP_UNLIMITED ? SP_NONE : limits->count++;
        if (max_rows[t] != SP_NONE)
            limits->most[max_rows[t]] = type->max;
        add_host(&read, read.amounts, &type->first_host, type->price, false, 1);
        add_host(&read, read.amounts, &type->other_host, type->price, false, type->hosts - 1);
        limits->of_types[t] = collect(&read, max_rows[t]);
    }
    for (size_t r = 0; r < cluster->replica_count; r++) {
        const sp_replica *replica = &cluster->replicas[r];
        limits->of_replicas[r] = charge_replica(
            &read, cluster, replica, replica->type == SP_NONE ? SP_NONE : max_rows[replica->type]);
    }
    return read.limits;
}
