/* The kinds that tell of Nodes and their types, and the order in which types are made of them. */
#include "k8s/plain/cluster.h"

const plain_kind plain_supply_kinds[] = {
    {NULL, "Node", plain_read_node},
    {0},
};

void plain_init_supply(plain_cluster *cluster) {
    cluster->nodes.entry_size = sizeof(plain_node);
    cluster->types.entry_size = sizeof(plain_type);
    cluster->supply.effects.entry_size = sizeof(unsigned);
    cluster->supply.instances.entry_size = sizeof(size_t);
}

void plain_release_supply(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++)
        cJSON_Delete(((plain_node *)plain_at(&cluster->nodes, i))->taints);
    plain_table_free(&cluster->nodes);
    plain_table_free(&cluster->types);
    plain_table_free(&cluster->supply.effects);
    plain_table_free(&cluster->supply.instances);
}

bool plain_has_supply(const plain_cluster *cluster) {
    return plain_count(&cluster->nodes);
}

bool plain_build_types(plain_cluster *cluster, const scaleplan_record *given,
                       scaleplan_record *built) {
    if (!plain_declare_types(cluster, given, built))
        return false;
    plain_choose_names(cluster);
    if (!plain_collect_taints(cluster, given) || !plain_match_nodes(cluster) ||
        !plain_name_pools(cluster))
        return false;
    plain_group_nodes(cluster);
    return plain_derive_types(cluster, built) && plain_learn_types(cluster);
}
