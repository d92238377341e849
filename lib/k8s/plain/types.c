/* Which type each Node belongs to. */
#include <math.h>
#include <string.h>

#include "k8s/plain/cluster.h"

size_t plain_add_type(plain_cluster *cluster, const char *name) {
    size_t known = plain_count(&cluster->types);
    size_t number = plain_table_add(&cluster->types, name);
    if (number == known)
        *(plain_type *)plain_at(&cluster->types, number) =
            (plain_type){.sample = TXT_NONE, .first_node = TXT_NONE};
    return number;
}

/* A type without resources only adds fields, such as a price, to one that its Nodes describe. */
bool plain_declare_types(plain_cluster *cluster, const scaleplan_record *root) {
    K8S_EACH(record, root, SCALEPLAN_FIELD_NODE_TYPES) {
        const char *name = scaleplan_record_text(record, SCALEPLAN_FIELD_NAME);
        if (!name)
            continue;
        size_t number = plain_add_type(cluster, name);
        if (number == TXT_NONE)
            return false;
        plain_type *type = plain_at(&cluster->types, number);
        type->named = true;
        if (scaleplan_record_has(record, SCALEPLAN_FIELD_RESOURCES)) {
            type->declared = record;
            cluster->has_declared = true;
        }
    }
    return true;
}

/* The number of the type's labels, or -1 if the Node lacks one. */
static double count_carried(const plain_node *node, const scaleplan_record *type) {
    size_t count = scaleplan_record_count(type, SCALEPLAN_FIELD_LABELS);
    for (size_t i = 0; i < count; i++) {
        const char *value =
            plain_label(node->record, scaleplan_record_key_at(type, SCALEPLAN_FIELD_LABELS, i));
        if (!value || strcmp(value, scaleplan_record_text_at(type, SCALEPLAN_FIELD_LABELS, i)) != 0)
            return -1;
    }
    return (double)count;
}

static const char *const sizes[] = {"cpu", "memory", "nvidia.com/gpu"};
enum {
    SIZE_COUNT = K8S_COUNT(sizes)
};

/* From 0 for the same size to 1. */
static double size_distance(const plain_cluster *cluster, const plain_node *node,
                            const scaleplan_record *type) {
    double sum = 0;
    for (size_t i = 0; i < SIZE_COUNT; i++) {
        double has = k8s_amount(node->record, sizes[i]);
        double offers = k8s_amount(type, plain_resource_name(cluster, sizes[i]));
        sum += has == offers ? 0 : fabs(has - offers) / fmax(has, offers);
    }
    return sum / SIZE_COUNT;
}

/* The most labels win, then a name that is the Node's pool or instance type, then the nearest size.
 * A type without labels takes no Node of the control plane. */
static size_t choose_declared(const plain_cluster *cluster, const plain_node *node) {
    const char *const pool[] = {plain_pool_of(node), NULL};
    const char *const instance[] = {plain_instance_of(node), NULL};
    size_t best = TXT_NONE;
    double best_score = -INFINITY;
    for (size_t i = 0; i < plain_count(&cluster->types); i++) {
        const scaleplan_record *type = ((plain_type *)plain_at(&cluster->types, i))->declared;
        const char *name = cluster->types.names.at[i];
        double carried = type ? count_carried(node, type) : -1;
        bool is_named = plain_is_among(name, pool) || plain_is_among(name, instance);
        if (carried < 0 || (carried == 0 && node->control_plane))
            continue;
        double score = 4 * carried + 2 * is_named - size_distance(cluster, node, type);
        if (score > best_score || (score == best_score && best != TXT_NONE &&
                                   strcmp(name, cluster->types.names.at[best]) < 0)) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

/* Nodes that are alike in all that choose_declared looks at are matched once. */
typedef struct matcher {
    txt_names keys;
    plain_table chosen;
} matcher;

static bool collect_keys(const plain_cluster *cluster, matcher *memory) {
    for (size_t i = 0; i < plain_count(&cluster->types); i++) {
        const scaleplan_record *type = ((plain_type *)plain_at(&cluster->types, i))->declared;
        for (size_t j = 0; j < scaleplan_record_count(type, SCALEPLAN_FIELD_LABELS); j++)
            if (txt_names_add(&memory->keys,
                              scaleplan_record_key_at(type, SCALEPLAN_FIELD_LABELS, j)) == TXT_NONE)
                return false;
    }
    return true;
}

static bool match_node(plain_cluster *cluster, matcher *memory, plain_node *node) {
    txt_buffer *key = &cluster->key;
    txt_truncate(key, 0);
    txt_put(key, plain_pool_of(node));
    txt_printf(key, "\n%d\n", node->control_plane);
    txt_put(key, plain_instance_of(node));
    for (size_t i = 0; i < SIZE_COUNT; i++)
        txt_printf(key, "\n%.0f", 1000 * k8s_amount(node->record, sizes[i]));
    for (size_t i = 0; i < scaleplan_record_count(node->record, SCALEPLAN_FIELD_LABELS); i++) {
        const char *label = scaleplan_record_key_at(node->record, SCALEPLAN_FIELD_LABELS, i);
        if (txt_names_find(&memory->keys, label) != TXT_NONE)
            txt_printf(key, "\n%s=%s", label,
                       scaleplan_record_text_at(node->record, SCALEPLAN_FIELD_LABELS, i));
    }
    size_t known = plain_count(&memory->chosen);
    size_t *chosen = key->failed ? NULL : plain_table_open(&memory->chosen, key->data);
    if (!chosen)
        return false;
    if (plain_count(&memory->chosen) > known)
        *chosen = choose_declared(cluster, node);
    node->type = *chosen;
    return true;
}

/* A new node is taken to resemble the one that has most of what it will have. */
static bool is_better_sample(const plain_cluster *cluster, size_t number, size_t other) {
    const plain_node *pair[] = {plain_at(&cluster->nodes, number),
                                plain_at(&cluster->nodes, other)};
    double ranks[2][5];
    for (size_t i = 0; i < 2; i++) {
        const plain_node *node = pair[i];
        ranks[i][0] = plain_is_ready(node) && !node->starting;
        ranks[i][1] = (double)scaleplan_record_count(node->record, SCALEPLAN_FIELD_RESOURCES);
        ranks[i][2] = (double)node->daemon_count;
        ranks[i][3] = k8s_amount(node->record, "nvidia.com/gpu");
        ranks[i][4] = -k8s_amount(node->record, "memory");
    }
    for (size_t i = 0; i < sizeof ranks[0] / sizeof ranks[0][0]; i++)
        if (ranks[0][i] != ranks[1][i])
            return ranks[0][i] > ranks[1][i];
    return strcmp(cluster->nodes.names.at[number], cluster->nodes.names.at[other]) < 0;
}

bool plain_assign_types(plain_cluster *cluster) {
    matcher memory = {.chosen.entry_size = sizeof(size_t)};
    plain_node *nodes = cluster->nodes.entries;
    bool ok = collect_keys(cluster, &memory);
    for (size_t i = 0; ok && i < plain_count(&cluster->nodes); i++) {
        const char *told = scaleplan_record_text(nodes[i].given, SCALEPLAN_FIELD_TYPE);
        if (nodes[i].record && told)
            ok = (nodes[i].type = plain_add_type(cluster, told)) != TXT_NONE;
        else if (nodes[i].record)
            ok = match_node(cluster, &memory, &nodes[i]);
    }
    txt_names_free(&memory.keys);
    plain_table_free(&memory.chosen);
    if (!ok || !plain_name_pools(cluster))
        return false;
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++) {
        if (!nodes[i].record)
            continue;
        plain_type *type = plain_at(&cluster->types, nodes[i].type);
        nodes[i].next_of_type = type->first_node;
        type->first_node = i;
        if (type->sample == TXT_NONE || is_better_sample(cluster, i, type->sample))
            type->sample = i;
    }
    return true;
}
