/* Types that no file describes, derived from their Nodes. */
#include <math.h>
#include <string.h>

#include "k8s/accelerators.h"
#include "k8s/plain/cluster.h"
#include "sheet/prices.h"

const char *plain_pool_of(const plain_node *node) {
    return plain_pool_label(node->record);
}

typedef struct pool {
    const char *instance;
    bool mixed;
} pool;

static bool note_instance(plain_table *pools, const plain_node *node) {
    const char *name = plain_pool_of(node), *instance = plain_instance_of(node->record);
    if (!name || !instance)
        return true;
    pool *entry = plain_table_open(pools, name);
    if (!entry)
        return false;
    entry->mixed |= entry->instance && strcmp(entry->instance, instance) != 0;
    entry->instance = instance;
    return true;
}

static bool is_described(const plain_cluster *cluster, const char *name) {
    const plain_type *type = plain_table_find(&cluster->types, name);
    return type && (type->is_described || type->group != TXT_NONE ||
                    (type->stated && cluster->supply.rows &&
                     sheet_is_listed(cluster->loader, type->stated)));
}

/* POOL, or POOL/INSTANCE where a pool has several or a problem file says so, or INSTANCE. */
static bool name_type(plain_cluster *cluster, const plain_table *pools, plain_node *node) {
    const char *name = plain_pool_of(node), *instance = plain_instance_of(node->record);
    bool is_pooled = (name || instance) && !node->control_plane && !node->is_virtual &&
                     !plain_is_unlaunched(node);
    txt_buffer *key = &cluster->key;
    txt_truncate(key, 0);
    if (!is_pooled) {
        txt_put(key, node->control_plane ? "control-plane"
                     : node->is_virtual  ? "virtual"
                     : node->is_claim    ? "unlaunched"
                                         : "unpooled");
    } else if (name && instance) {
        const pool *entry = plain_table_find(pools, name);
        txt_printf(key, "%s/%s", name, instance);
        if (!entry->mixed && !plain_table_find(&cluster->types, txt_string(key)))
            txt_truncate(key, strlen(name));
    } else {
        txt_put(key, name ? name : instance);
    }
    /* It has been found not to be of the type that has this name. */
    while (!key->failed && is_described(cluster, txt_string(key)))
        txt_put(key, "/other");
    node->type = key->failed ? TXT_NONE : plain_add_type(cluster, txt_string(key));
    if (node->type == TXT_NONE)
        return false;
    ((plain_type *)plain_at(&cluster->types, node->type))->is_pool |= is_pooled;
    return true;
}

bool plain_name_pools(plain_cluster *cluster) {
    plain_table pools = {.entry_size = sizeof(pool)};
    plain_node *nodes = cluster->nodes.entries;
    bool ok = true;
    for (size_t i = 0; ok && i < plain_count(&cluster->nodes); i++)
        ok = note_instance(&pools, &nodes[i]);
    for (size_t i = 0; ok && i < plain_count(&cluster->nodes); i++)
        ok = !nodes[i].record || nodes[i].type != TXT_NONE || name_type(cluster, &pools, &nodes[i]);
    plain_table_free(&pools);
    return ok;
}

/* A slice's hosts come and go together, and its pool holds just the one. */
static void write_slice(const plain_cluster *cluster, const plain_type *type) {
    const plain_node *sample = plain_at(&cluster->nodes, type->sample),
                     *nodes = cluster->nodes.entries;
    const char *topology = plain_label(sample->record, "cloud.google.com/gke-tpu-topology");
    double chips = k8s_amount(sample->record, "google.com/tpu");
    double hosts = topology && chips > 0 ? ceil(k8s_chips_of(topology) / chips) : 1;
    if (hosts <= 1 ||
        hosts > scaleplan_field_maximum(SCALEPLAN_KIND_NODE_TYPE, SCALEPLAN_FIELD_HOSTS))
        return;
    for (size_t i = type->first_node; i != TXT_NONE; i = nodes[i].next_of_type)
        if (!plain_label(nodes[i].record, PLAIN_GKE_POOL_LABEL))
            return;
    scaleplan_record_set_number(type->record, SCALEPLAN_FIELD_HOSTS, hosts);
    scaleplan_record_set_number(type->record, SCALEPLAN_FIELD_MAX, 1);
}

double plain_highest_price(const plain_cluster *cluster, const plain_type *type) {
    const plain_node *nodes = cluster->nodes.entries;
    double price = NAN;
    for (size_t i = type->first_node; i != TXT_NONE; i = nodes[i].next_of_type)
        price = fmax(price, nodes[i].price);
    return price;
}

/* Once a file describes any type, only the types that files name can be launched. */
static bool is_derived(const plain_cluster *cluster, const plain_type *type) {
    return !type->is_described && type->sample != TXT_NONE &&
           (type->stated || type->group != TXT_NONE || (!cluster->has_declared && type->is_pool));
}

static void doubt_nodes(plain_cluster *cluster, const plain_type *type, plain_doubt doubt) {
    plain_node *nodes = cluster->nodes.entries;
    for (size_t i = type->first_node; i != TXT_NONE; i = nodes[i].next_of_type)
        if (!nodes[i].control_plane && !nodes[i].is_virtual && !nodes[i].is_claim)
            nodes[i].doubt = doubt;
}

/* Without instance types, one pool's name may cover machines of several sizes. */
static void doubt_sizes(plain_cluster *cluster, const plain_type *type, plain_size size) {
    plain_node *nodes = cluster->nodes.entries;
    for (size_t i = type->first_node; i != TXT_NONE; i = nodes[i].next_of_type) {
        nodes[i].clash = plain_size_clash(&nodes[i], size);
        nodes[i].nearest = nodes[i].type;
        nodes[i].doubt = nodes[i].clash ? PLAIN_DOUBT_SIZE : PLAIN_NO_DOUBT;
    }
}

/* A type without labels may have taken the Nodes of several pools, and it stands for just one. */
static void doubt_pools(plain_cluster *cluster, const plain_type *type) {
    plain_node *nodes = cluster->nodes.entries;
    const char *first = NULL;
    bool is_mixed = false;
    for (size_t i = type->first_node; i != TXT_NONE; i = nodes[i].next_of_type) {
        const char *name = plain_pool_of(&nodes[i]);
        first = first ? first : name;
        is_mixed |= name && strcmp(name, first) != 0;
    }
    for (size_t i = type->first_node; is_mixed && i != TXT_NONE; i = nodes[i].next_of_type)
        if (nodes[i].is_known_by_size && !nodes[i].doubt)
            nodes[i].doubt = PLAIN_DOUBT_TWO_POOLS;
}

bool plain_derive_types(plain_cluster *cluster, scaleplan_record *built) {
    plain_type *types = cluster->types.entries;
    bool has_prices = false;
    for (size_t i = 0; i < plain_count(&cluster->types); i++)
        has_prices |=
            is_derived(cluster, &types[i]) && !isnan(plain_highest_price(cluster, &types[i]));
    if (!scaleplan_record_has(built, SCALEPLAN_FIELD_NODE_TYPES))
        scaleplan_record_set_empty(built, SCALEPLAN_FIELD_NODE_TYPES);
    for (size_t i = 0; i < plain_count(&cluster->types); i++) {
        plain_type *type = &types[i];
        double price = plain_highest_price(cluster, type);
        if (type->is_described) {
            doubt_pools(cluster, type);
            if (type->group != TXT_NONE && !plain_is_offering(cluster, type))
                doubt_sizes(cluster, type, type->size);
        } else if (!is_derived(cluster, type)) {
            if (cluster->has_declared)
                doubt_nodes(cluster, type, PLAIN_DOUBT_NO_TYPE);
        } else if (has_prices && isnan(price) && !type->stated && type->group == TXT_NONE) {
            doubt_nodes(cluster, type, PLAIN_DOUBT_NO_PRICE);
        } else {
            scaleplan_record *record = plain_list_type(cluster, i, NULL, built);
            scaleplan_record_set_tag(record,
                                     ((plain_node *)plain_at(&cluster->nodes, type->sample))->tag);
            scaleplan_record_set_empty(record, SCALEPLAN_FIELD_RESOURCES);
            if (!isnan(price))
                scaleplan_record_set_number(record, SCALEPLAN_FIELD_PRICE, price);
            write_slice(cluster, type);
            doubt_sizes(
                cluster, type,
                plain_size_of(((plain_node *)plain_at(&cluster->nodes, type->sample))->record));
        }
    }
    return plain_check_tree(cluster, built);
}
