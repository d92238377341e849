/* What Kubernetes' resources and host ports are called in the problem. */
#include <string.h>

#include "k8s/plain/cluster.h"

/* Every node is given every port that is modelled. */
enum {
    MAX_PORTS = 128
};

static bool is_declared(const plain_cluster *cluster, const char *resource) {
    for (size_t i = 0; i < plain_count(&cluster->types); i++)
        if (k8s_amount(((plain_type *)plain_at(&cluster->types, i))->record, resource) > 0)
            return true;
    return k8s_has(scaleplan_record_at(cluster->supply.rows, SCALEPLAN_FIELD_NODE_TYPES, 0),
                   resource);
}

/* A resource keeps its name if the node types use that, or if another vendor's has taken ours. */
void plain_choose_names(plain_cluster *cluster) {
    for (unsigned i = 0; plain_aliases[i].theirs; i++) {
        const plain_alias *alias = &plain_aliases[i];
        bool kept = is_declared(cluster, alias->theirs);
        for (const plain_alias *other = plain_aliases; other < alias; other++)
            kept = kept || (strcmp(other->ours, alias->ours) == 0 &&
                            txt_names_find(&cluster->words, other->theirs) != TXT_NONE);
        cluster->unaliased |= (unsigned)kept << i;
    }
}

const char *plain_resource_name(const plain_cluster *cluster, const char *theirs) {
    for (unsigned i = 0; plain_aliases[i].theirs; i++)
        if (strcmp(theirs, plain_aliases[i].theirs) == 0 && !(cluster->unaliased >> i & 1))
            return plain_aliases[i].ours;
    return theirs;
}

static bool is_port(const plain_request *request) {
    return txt_starts_with(request->name, PLAIN_PORT_PREFIX);
}

const char *plain_request_name(const plain_cluster *cluster, const plain_request *request) {
    if (is_port(request) && txt_names_find(&cluster->ports, request->name) == TXT_NONE)
        return NULL;
    return plain_resource_name(cluster, request->name);
}

static bool choose_ports_of(plain_cluster *cluster, plain_shape *shape) {
    for (size_t i = 0; i < shape->request_count; i++) {
        if (plain_request_name(cluster, &shape->requests[i]))
            continue;
        if (cluster->ports.count == MAX_PORTS)
            shape->gaps |= 1U << PLAIN_GAP_PORTS;
        else if (txt_names_add(&cluster->ports, shape->requests[i].name) == TXT_NONE)
            return false;
    }
    return true;
}

/* Those of waiting Pods come first. A port that only daemons use is in nobody's way. */
bool plain_choose_ports(plain_cluster *cluster) {
    static const plain_role roles[] = {PLAIN_WAITING, PLAIN_TEMPLATE, PLAIN_BOUND};
    for (size_t turn = 0; turn < K8S_COUNT(roles); turn++)
        for (size_t i = 0; i < plain_count(&cluster->pods); i++) {
            const plain_pod *pod = plain_at(&cluster->pods, i);
            if (pod->role == roles[turn] &&
                !choose_ports_of(cluster, plain_at(&cluster->shapes, pod->shape)))
                return false;
        }
    return true;
}

bool plain_is_device(const plain_cluster *cluster, const char *resource) {
    return scaleplan_problem_is_device(cluster->scratch, resource) ||
           txt_starts_with(resource, "nvidia.com/");
}

bool plain_has_devices(const plain_cluster *cluster, const plain_node *node) {
    K8S_EACH_RESOURCE(name, node->record) {
        if (plain_is_device(cluster, plain_resource_name(cluster, name)))
            return true;
    }
    return false;
}

double plain_offered(const plain_cluster *cluster, const plain_node *node, const char *resource) {
    double amount = k8s_amount(node->record, resource);
    for (const plain_alias *alias = plain_aliases; alias->theirs; alias++)
        if (strcmp(alias->ours, resource) == 0 &&
            strcmp(plain_resource_name(cluster, alias->theirs), resource) == 0)
            amount += k8s_amount(node->record, alias->theirs);
    return amount;
}

void plain_write_allocatable(const plain_cluster *cluster, const plain_node *node,
                             scaleplan_record *record) {
    const scaleplan_field field = SCALEPLAN_FIELD_RESOURCES;
    scaleplan_record_set_empty(record, field);
    for (size_t i = 0; i < scaleplan_record_count(node->record, field); i++)
        scaleplan_record_set_amount(
            record, field,
            plain_resource_name(cluster, scaleplan_record_key_at(node->record, field, i)),
            scaleplan_record_amount_at(node->record, field, i));
}
