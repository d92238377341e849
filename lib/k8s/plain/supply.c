/* The kinds that tell of Nodes and their types, and the order in which types are made of them. */
#include <time.h>

#include "k8s/plain/groups.h"
#include "text/number.h"

#define INFRASTRUCTURE "infrastructure.cluster.x-k8s.io"

const plain_kind plain_supply_kinds[] = {
    {NULL, "Node", plain_read_node},
    {"karpenter.sh", "NodePool", plain_keep_object},
    {"karpenter.sh", "NodeClaim", plain_keep_object},
    {"karpenter.k8s.aws", "EC2NodeClass", plain_keep_object},
    {"cluster.x-k8s.io", "MachineDeployment", plain_keep_object},
    {"cluster.x-k8s.io", "MachinePool", plain_keep_object},
    {"cluster.x-k8s.io", "Machine", plain_keep_object},
    {INFRASTRUCTURE, "AWSMachineTemplate", plain_keep_object},
    {INFRASTRUCTURE, "AzureMachineTemplate", plain_keep_object},
    {INFRASTRUCTURE, "DockerMachineTemplate", plain_keep_object},
    {INFRASTRUCTURE, "GCPMachineTemplate", plain_keep_object},
    {INFRASTRUCTURE, "HCloudMachineTemplate", plain_keep_object},
    {INFRASTRUCTURE, "KubevirtMachineTemplate", plain_keep_object},
    {INFRASTRUCTURE, "OpenStackMachineTemplate", plain_keep_object},
    {INFRASTRUCTURE, "VSphereMachineTemplate", plain_keep_object},
    {0},
};

void plain_init_supply(plain_cluster *cluster) {
    cluster->nodes.entry_size = sizeof(plain_node);
    cluster->types.entry_size = sizeof(plain_type);
    cluster->supply.effects.entry_size = sizeof(unsigned);
    cluster->supply.instances.entry_size = sizeof(size_t);
    cluster->supply.providers.entry_size = sizeof(size_t);
    cluster->supply.objects.entry_size = sizeof(plain_kept);
}

void plain_release_supply(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++)
        cJSON_Delete(((plain_node *)plain_at(&cluster->nodes, i))->taints);
    plain_table_free(&cluster->nodes);
    plain_table_free(&cluster->types);
    plain_table_free(&cluster->supply.effects);
    plain_table_free(&cluster->supply.instances);
    plain_table_free(&cluster->supply.providers);
    plain_release_objects(cluster);
}

bool plain_has_supply(const plain_cluster *cluster) {
    return plain_count(&cluster->nodes) || cluster->supply.has_groups;
}

static bool read_clock(plain_cluster *cluster) {
    const char *option = io_option(cluster->loader, "now");
    cluster->supply.now_s = (double)time(NULL);
    return !option || txt_parse_number(option, &cluster->supply.now_s) ||
           io_fail(cluster->loader, 0, "now must be seconds since 1970, not \"%s\".", option);
}

bool plain_build_types(plain_cluster *cluster, const scaleplan_record *given,
                       scaleplan_record *built) {
    /* Resources and taints get their names only once all that use them are known. */
    if (!read_clock(cluster) || !plain_declare_types(cluster, given, built) ||
        !plain_link_nodepools(cluster) || !plain_link_machines(cluster) ||
        !plain_collect_taints(cluster, given))
        return false;
    plain_choose_names(cluster);
    if (!plain_add_offerings(cluster, built) || !plain_add_machine_types(cluster, built) ||
        !plain_match_nodes(cluster) || !plain_name_pools(cluster))
        return false;
    plain_group_nodes(cluster);
    return plain_derive_types(cluster, built) && plain_learn_types(cluster) &&
           plain_list_members(cluster) && plain_bound_nodepools(cluster, built) &&
           plain_bound_machines(cluster, built);
}
