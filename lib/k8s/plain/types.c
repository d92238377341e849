/* The types that files and price lists describe, and the Nodes of each type. */
#include <string.h>

#include "k8s/plain/cluster.h"
#include "sheet/prices.h"

size_t plain_add_type(plain_cluster *cluster, const char *name) {
    size_t known = plain_count(&cluster->types);
    size_t number = plain_table_add(&cluster->types, name);
    if (number == known)
        *(plain_type *)plain_at(&cluster->types, number) = (plain_type){
            .sample = TXT_NONE, .first_node = TXT_NONE, .group = TXT_NONE, .next_alike = TXT_NONE};
    return number;
}

scaleplan_record *plain_list_type(plain_cluster *cluster, size_t number,
                                  const scaleplan_record *like, scaleplan_record *built) {
    plain_type *type = plain_at(&cluster->types, number);
    if (!type->record)
        type->record = scaleplan_record_add(built, SCALEPLAN_FIELD_NODE_TYPES);
    uint64_t first_named = scaleplan_record_tag(type->record);
    if (like)
        scaleplan_record_merge(type->record, like);
    if (first_named)
        scaleplan_record_set_tag(type->record, first_named);
    scaleplan_record_set_text(type->record, SCALEPLAN_FIELD_NAME, cluster->types.names.at[number]);
    return type->record;
}

/* NULL for a type without a name, of which validation is to tell, and without memory. */
static plain_type *open_type(plain_cluster *cluster, const scaleplan_record *record, bool *ok) {
    const char *name = scaleplan_record_text(record, SCALEPLAN_FIELD_NAME);
    size_t number = name ? plain_add_type(cluster, name) : TXT_NONE;
    *ok &= !name || number != TXT_NONE;
    return number == TXT_NONE ? NULL : plain_at(&cluster->types, number);
}

/* The files' own records are freed once they are laid over what is built. */
static const scaleplan_record *keep(const plain_cluster *cluster, scaleplan_field list,
                                    const scaleplan_record *given) {
    scaleplan_record *copy = scaleplan_record_add(scaleplan_problem_root(cluster->scratch), list);
    scaleplan_record_merge(copy, given);
    return copy;
}

/* What `built` holds so far came from price lists. A file's type without resources only adds
 * fields, such as a price, to one that a list or its Nodes describe. */
bool plain_declare_types(plain_cluster *cluster, const scaleplan_record *given,
                         scaleplan_record *built) {
    bool ok = true;
    cluster->supply.rows = cluster->supply.has_groups ? sheet_price_types(cluster->loader) : NULL;
    if (cluster->supply.rows) {
        scaleplan_record_clear(built, SCALEPLAN_FIELD_NODE_TYPES);
        cluster->has_declared = true;
    }
    K8S_EACH(record, built, SCALEPLAN_FIELD_NODE_TYPES) {
        plain_type *type = open_type(cluster, record, &ok);
        if (!type)
            continue;
        type->record = record;
        type->is_described = type->is_nominal = cluster->has_declared = true;
        type->prices_spot = plain_is_spot(record);
    }
    K8S_EACH(record, given, SCALEPLAN_FIELD_NODE_TYPES) {
        plain_type *type = open_type(cluster, record, &ok);
        if (!type)
            continue;
        type->stated = keep(cluster, SCALEPLAN_FIELD_NODE_TYPES, record);
        if (cluster->supply.rows && sheet_is_listed(cluster->loader, record))
            continue;
        type->is_described |= scaleplan_record_has(record, SCALEPLAN_FIELD_RESOURCES);
        cluster->has_declared |= type->is_described;
        if (type->is_described)
            plain_list_type(cluster, (size_t)(type - (plain_type *)cluster->types.entries), record,
                            built);
    }
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++) {
        plain_node *node = plain_at(&cluster->nodes, i);
        if (node->given)
            node->given = keep(cluster, SCALEPLAN_FIELD_NODES, node->given);
    }
    return ok && plain_check_tree(cluster, NULL);
}

bool plain_is_offering(const plain_cluster *cluster, const plain_type *type) {
    return type->is_nominal && type->group != TXT_NONE &&
           plain_is_kind(&cluster->supply.objects, type->group, "NodePool");
}

/* The files are laid over what is built, so a row that one names comes back as a type. Only groups
 * launch it, however. */
void plain_retire_rows(const plain_cluster *cluster, const scaleplan_record *root) {
    K8S_EACH(record, cluster->supply.rows ? root : NULL, SCALEPLAN_FIELD_NODE_TYPES) {
        if (!sheet_is_listed(cluster->loader, record))
            continue;
        scaleplan_record_set_empty(record, SCALEPLAN_FIELD_RESOURCES);
        scaleplan_record_clear(record, SCALEPLAN_FIELD_MIN);
        scaleplan_record_set_number(record, SCALEPLAN_FIELD_MAX, 0);
    }
}

/* A new node is taken to resemble the one that has most of what it will have. */
static bool is_better_sample(const plain_cluster *cluster, size_t number, size_t other) {
    const plain_node *pair[] = {plain_at(&cluster->nodes, number),
                                plain_at(&cluster->nodes, other)};
    double ranks[2][6];
    for (size_t i = 0; i < 2; i++) {
        const plain_node *node = pair[i];
        ranks[i][0] = plain_is_ready(node) && !node->starting;
        ranks[i][1] = !node->doubt;
        ranks[i][2] = k8s_amount(node->record, "nvidia.com/gpu");
        ranks[i][3] = (double)scaleplan_record_count(node->record, SCALEPLAN_FIELD_RESOURCES);
        ranks[i][4] = (double)node->daemon_count;
        ranks[i][5] = -k8s_amount(node->record, "memory");
    }
    for (size_t i = 0; i < sizeof ranks[0] / sizeof ranks[0][0]; i++)
        if (ranks[0][i] != ranks[1][i])
            return ranks[0][i] > ranks[1][i];
    return strcmp(cluster->nodes.names.at[number], cluster->nodes.names.at[other]) < 0;
}

void plain_group_nodes(plain_cluster *cluster) {
    plain_node *nodes = cluster->nodes.entries;
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++) {
        if (!nodes[i].record)
            continue;
        plain_type *type = plain_at(&cluster->types, nodes[i].type);
        nodes[i].next_of_type = type->first_node;
        type->first_node = i;
        if (type->sample == TXT_NONE || is_better_sample(cluster, i, type->sample))
            type->sample = i;
    }
}
