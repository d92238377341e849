/* Types that no file describes, derived from their Nodes. */
#include <math.h>
#include <string.h>

#include "k8s/accelerators.h"
#include "k8s/manifest.h"
#include "k8s/plain/cluster.h"

static const char *first_label(const plain_node *node, const char *const *keys) {
    for (; *keys; keys++) {
        const char *value = plain_label(node->record, *keys);
        if (value && *value)
            return value;
    }
    return NULL;
}

const char *plain_pool_of(const plain_node *node) {
    static const char *const keys[] = {"eks.amazonaws.com/nodegroup",
                                       "alpha.eksctl.io/nodegroup-name",
                                       PLAIN_GKE_POOL_LABEL,
                                       "kubernetes.azure.com/agentpool",
                                       "agentpool",
                                       "karpenter.sh/nodepool",
                                       "karpenter.sh/provisioner-name",
                                       "kops.k8s.io/instancegroup",
                                       "doks.digitalocean.com/node-pool",
                                       "lke.linode.com/pool-id",
                                       "k8s.scaleway.com/pool-name",
                                       "worker.gardener.cloud/pool",
                                       "nodepool",
                                       NULL};
    return first_label(node, keys);
}

const char *plain_instance_of(const plain_node *node) {
    static const char *const keys[] = {"node.kubernetes.io/instance-type",
                                       "beta.kubernetes.io/instance-type", NULL};
    return first_label(node, keys);
}

typedef struct pool {
    const char *instance;
    bool mixed;
} pool;

static bool note_instance(plain_table *pools, const plain_node *node) {
    const char *name = plain_pool_of(node), *instance = plain_instance_of(node);
    if (!name || !instance)
        return true;
    pool *entry = plain_table_open(pools, name);
    if (!entry)
        return false;
    entry->mixed |= entry->instance && strcmp(entry->instance, instance) != 0;
    entry->instance = instance;
    return true;
}

/* POOL, or POOL/INSTANCE where a pool has several or a problem file says so, or INSTANCE. */
static bool name_type(plain_cluster *cluster, const plain_table *pools, plain_node *node) {
    const char *name = plain_pool_of(node), *instance = plain_instance_of(node);
    txt_buffer *key = &cluster->key;
    txt_truncate(key, 0);
    if (name && instance) {
        const pool *entry = plain_table_find(pools, name);
        txt_printf(key, "%s/%s", name, instance);
        if (entry->mixed || plain_table_find(&cluster->types, txt_string(key)))
            name = txt_string(key);
    }
    name = name ? name : instance;
    bool is_pooled = name && !node->control_plane;
    if (!is_pooled)
        name = node->control_plane ? "control-plane" : "unpooled";
    node->type = key->failed ? TXT_NONE : plain_add_type(cluster, name);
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

static bool is_settled(const plain_node *node) {
    return !node->starting && node->readiness != PLAIN_NOT_READY;
}

static bool all_have_taint(const plain_cluster *cluster, const plain_type *type,
                           const cJSON *taint) {
    const plain_node *nodes = cluster->nodes.entries;
    const char *key = txt_text(txt_get(taint, "key"));
    for (size_t i = type->first_node; i != TXT_NONE; i = nodes[i].next_of_type)
        if (is_settled(&nodes[i]) && !k8s_find(nodes[i].taints, "key", key))
            return false;
    return true;
}

static bool all_have_label(const plain_cluster *cluster, const plain_type *type, const char *key,
                           const char *value) {
    const plain_node *nodes = cluster->nodes.entries;
    for (size_t i = type->first_node; i != TXT_NONE; i = nodes[i].next_of_type) {
        const char *own = plain_label(nodes[i].record, key);
        if (is_settled(&nodes[i]) && (!own || strcmp(own, value) != 0))
            return false;
    }
    return true;
}

static bool write_shared(plain_cluster *cluster, const plain_type *type) {
    const plain_node *sample = plain_at(&cluster->nodes, type->sample);
    const scaleplan_field labels = SCALEPLAN_FIELD_LABELS;
    for (size_t i = 0; i < scaleplan_record_count(sample->record, labels); i++) {
        const char *key = scaleplan_record_key_at(sample->record, labels, i);
        const char *value = scaleplan_record_text_at(sample->record, labels, i);
        if (strcmp(key, PLAIN_HOST_LABEL) != 0 && all_have_label(cluster, type, key, value))
            scaleplan_record_set_label(type->derived, labels, key, value);
    }
    TXT_EACH(taint, sample->taints) {
        if (!plain_is_passing_taint(txt_text(txt_get(taint, "key"))) &&
            all_have_taint(cluster, type, taint) &&
            !plain_write_taint(cluster, taint, type->derived))
            return false;
    }
    return true;
}

static void write_accelerator(scaleplan_record *type) {
    const scaleplan_field labels = SCALEPLAN_FIELD_LABELS;
    if ((k8s_amount(type, "GPU") == 0 && k8s_amount(type, "TPU") == 0) ||
        plain_label(type, "ray.io/accelerator-type"))
        return;
    for (size_t i = 0; i < scaleplan_record_count(type, labels); i++) {
        const char *name = k8s_accelerator_of_label(scaleplan_record_key_at(type, labels, i),
                                                    scaleplan_record_text_at(type, labels, i));
        if (name)
            scaleplan_record_set_text(type, SCALEPLAN_FIELD_ACCELERATOR_TYPE, name);
    }
}

/* A slice's hosts come and go together, and its pool holds just the one. */
static void write_slice(scaleplan_record *type) {
    const char *topology = plain_label(type, "cloud.google.com/gke-tpu-topology");
    double chips = k8s_amount(type, "TPU");
    if (!topology || chips == 0 || !plain_label(type, PLAIN_GKE_POOL_LABEL))
        return;
    double hosts = ceil(k8s_chips_of(topology) / chips);
    if (hosts > 1) {
        scaleplan_record_set_number(type, SCALEPLAN_FIELD_HOSTS, hosts);
        scaleplan_record_set_number(type, SCALEPLAN_FIELD_MAX, 1);
    }
}

static void write_price(const plain_cluster *cluster, const plain_type *type) {
    const plain_node *nodes = cluster->nodes.entries;
    double price = NAN;
    for (size_t i = type->first_node; i != TXT_NONE; i = nodes[i].next_of_type)
        price = fmax(price, nodes[i].price);
    if (!isnan(price))
        scaleplan_record_set_number(type->derived, SCALEPLAN_FIELD_PRICE, price);
}

/* Once a file describes any type, only the types that files name can be launched. */
bool plain_derive_types(plain_cluster *cluster, scaleplan_record *built) {
    if (!scaleplan_record_has(built, SCALEPLAN_FIELD_NODE_TYPES))
        scaleplan_record_set_empty(built, SCALEPLAN_FIELD_NODE_TYPES);
    for (size_t i = 0; i < plain_count(&cluster->types); i++) {
        plain_type *type = plain_at(&cluster->types, i);
        if (type->declared || type->sample == TXT_NONE ||
            (!type->named && (cluster->has_declared || !type->is_pool)))
            continue;
        const plain_node *sample = plain_at(&cluster->nodes, type->sample);
        type->derived = scaleplan_record_add(built, SCALEPLAN_FIELD_NODE_TYPES);
        scaleplan_record_set_tag(type->derived, sample->tag);
        scaleplan_record_set_text(type->derived, SCALEPLAN_FIELD_NAME, cluster->types.names.at[i]);
        plain_write_allocatable(cluster, sample, type->derived);
        write_price(cluster, type);
        if (!write_shared(cluster, type))
            return false;
        write_accelerator(type->derived);
        write_slice(type->derived);
    }
    return true;
}
