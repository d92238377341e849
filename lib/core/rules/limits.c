#include "rules/limits.h"

#include "base/sort.h"

#include <string.h>

typedef struct reader {
    sp_arena *arena;
    const sp_cluster *cluster;
    SP_VECTOR(sp_limit) rows;
    size_t *first_rows; /* the policy's, each quota's, and the end of those */
    size_t *max_rows;   /* by type */
} reader;

/* Hosts of one type that are charged together: some of a replica's, or those of a new one. */
typedef struct hosts {
    size_t type;
    const sp_replica *replica;
    bool draining; /* which of the replica's */
} hosts;

static int by_key(const void *context, size_t a, size_t b) {
    const sp_entry *entries = context;
    return strcmp(entries[a].key, entries[b].key);
}

static void add_rows(reader *read, const scaleplan_record *owner) {
    const char *quota = scaleplan_record_text(owner, SCALEPLAN_FIELD_NAME);
    const sp_value *nodes = sp_record_value(owner, SCALEPLAN_FIELD_MAX_NODES);
    const sp_value *price = sp_record_value(owner, SCALEPLAN_FIELD_MAX_PRICE);
    if (nodes)
        SP_PUSH(read->arena, read->rows,
                (sp_limit){SP_LIMIT_NODES, NULL, quota, (int64_t)nodes->number});
    if (price)
        SP_PUSH(read->arena, read->rows,
                (sp_limit){SP_LIMIT_PRICE, NULL, quota, sp_price_from_number(price->number)});
    sp_list amounts = sp_record_list(owner, SCALEPLAN_FIELD_LIMITS);
    const size_t *order = sp_sorted(read->arena, amounts.count, by_key, amounts.at);
    for (size_t k = 0; k < amounts.count; k++) {
        const sp_entry *limit = &amounts.at[order[k]];
        SP_PUSH(read->arena, read->rows,
                (sp_limit){SP_LIMIT_RESOURCE, limit->key, quota, limit->amount});
    }
}

static sp_wide charge_of_host(const sp_limit *limit, const sp_host *host, int64_t price,
                              bool head) {
    if (limit->kind != SP_LIMIT_RESOURCE)
        return limit->kind == SP_LIMIT_PRICE ? price : !head;
    const sp_entry *stated = sp_list_find(
        sp_record_list(limit->quota ? host->type : NULL, SCALEPLAN_FIELD_CAPACITY), limit->name);
    return stated ? stated->amount : sp_host_amount(host, limit->name);
}

static sp_wide charge_of(const sp_cluster *cluster, const sp_limit *limit, hosts some) {
    if (!some.replica) {
        const sp_type *type = &cluster->types[some.type];
        return charge_of_host(limit, &type->first_host, type->price, false) +
               charge_of_host(limit, &type->other_host, type->price, false) * (type->hosts - 1);
    }
    sp_wide total = 0;
    for (size_t h = 0; h < some.replica->node_count; h++) {
        const sp_node *node = &cluster->nodes[some.replica->nodes[h]];
        if ((node->state == SCALEPLAN_STATE_DRAINING) == some.draining)
            total += charge_of_host(limit, &node->host, node->price, node->head);
    }
    return total;
}

static sp_charges charges_of(const reader *read, hosts some) {
    bool has_type = some.type != SP_NONE;
    const sp_type *type = has_type ? &read->cluster->types[some.type] : NULL;
    SP_VECTOR(sp_charge) charges = {0};
    for (size_t k = 0; k <= (has_type ? type->quotas.count : 0); k++) {
        const size_t *first = &read->first_rows[k ? 1 + type->quotas.at[k - 1] : 0];
        for (size_t row = first[0]; row < first[1] && row < read->rows.count; row++) {
            sp_wide amount = charge_of(read->cluster, &read->rows.at[row], some);
            if (amount)
                SP_PUSH(read->arena, charges, (sp_charge){row, amount});
        }
    }
    if (has_type && type->max != SP_UNLIMITED &&
        (!some.replica || (!some.replica->head && some.replica->draining == some.draining)))
        SP_PUSH(read->arena, charges, (sp_charge){read->max_rows[some.type], 1});
    return (sp_charges){charges.at, charges.count};
}

sp_charges sp_shared_charges(const sp_limits *limits, sp_charges charges, size_t *max_row) {
    bool has_max =
        charges.count && limits->at[charges.at[charges.count - 1].row].kind == SP_LIMIT_MAX;
    *max_row = has_max ? charges.at[--charges.count].row : SP_NONE;
    return charges;
}

sp_limits sp_limits_read(sp_arena *arena, const sp_cluster *cluster, const size_t *type_order) {
    reader read = {.arena = arena, .cluster = cluster};
    read.first_rows = SP_NEW(arena, size_t, cluster->quota_count + 2);
    read.max_rows = SP_NEW(arena, size_t, cluster->type_count);
    for (size_t q = 0; q <= cluster->quota_count; q++) {
        add_rows(&read, q ? cluster->quotas[q - 1] : cluster->policy);
        read.first_rows[q + 1] = read.rows.count;
    }
    for (size_t k = 0; k < cluster->type_count; k++) {
        const sp_type *type = &cluster->types[type_order[k]];
        read.max_rows[type_order[k]] = read.rows.count;
        if (type->max != SP_UNLIMITED)
            SP_PUSH(arena, read.rows, (sp_limit){SP_LIMIT_MAX, type->name, NULL, type->max});
    }
    sp_limits limits = {.at = read.rows.at, .count = read.rows.count};
    limits.of_types = SP_NEW(arena, sp_charges, cluster->type_count);
    limits.of_replicas = SP_NEW(arena, sp_charges, cluster->replica_count);
    limits.of_draining = SP_NEW(arena, sp_charges, cluster->replica_count);
    for (size_t t = 0; t < cluster->type_count; t++)
        limits.of_types[t] = charges_of(&read, (hosts){t, NULL, false});
    for (size_t r = 0; r < cluster->replica_count; r++) {
        const sp_replica *replica = &cluster->replicas[r];
        limits.of_replicas[r] = charges_of(&read, (hosts){replica->type, replica, false});
        if (replica->draining)
            limits.of_draining[r] = charges_of(&read, (hosts){replica->type, replica, true});
    }
    return limits;
}
