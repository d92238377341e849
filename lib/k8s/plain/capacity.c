/* What a machine counts as toward limits: its whole size, before reserves and daemons. */
#include <math.h>
#include <string.h>

#include "k8s/plain/groups.h"

double plain_capacity_of(const plain_cluster *cluster, const plain_type *type,
                         const char *resource) {
    if (strcmp(resource, "nodes") == 0)
        return 1;
    const plain_node *sample =
        type->sample == TXT_NONE ? NULL : plain_at(&cluster->nodes, type->sample);
    double reported = sample ? k8s_amount(sample->capacity, resource) : 0;
    /* A Node that states no capacity has only its allocatable amounts in that place. */
    if (sample && reported > 0 && sample->capacity != sample->record)
        return reported;
    double size = strcmp(resource, "cpu") == 0        ? type->size.cpu
                  : strcmp(resource, "memory") == 0   ? type->size.memory
                  : strcmp(resource, PLAIN_DISK) == 0 ? type->disk
                                                      : 0;
    return fmax(reported, size > 0 ? size : plain_whole_amount(cluster, type->record, resource));
}

static const char *their_name(const plain_cluster *cluster, const char *ours) {
    for (size_t i = 0; plain_aliases[i].theirs; i++)
        if (strcmp(ours, plain_resource_name(cluster, plain_aliases[i].theirs)) == 0)
            return plain_aliases[i].theirs;
    return ours;
}

static void state_capacity(const plain_cluster *cluster, const plain_type *type, const char *name) {
    if (!type || !k8s_has(type->record, name) ||
        scaleplan_record_find(type->record, SCALEPLAN_FIELD_CAPACITY, name) != SIZE_MAX)
        return;
    scaleplan_record_set_amount(type->record, SCALEPLAN_FIELD_CAPACITY, name,
                                plain_capacity_of(cluster, type, their_name(cluster, name)));
}

void plain_state_capacities(const plain_cluster *cluster, const scaleplan_record *root) {
    K8S_EACH(quota, root, SCALEPLAN_FIELD_QUOTAS) {
        size_t listed = scaleplan_record_count(quota, SCALEPLAN_FIELD_TYPES);
        const char *name;
        /* One that lists no types may cover any. */
        for (size_t i = 0; (name = scaleplan_record_key_at(quota, SCALEPLAN_FIELD_LIMITS, i)); i++)
            for (size_t j = 0; j < (listed ? listed : plain_count(&cluster->types)); j++)
                state_capacity(
                    cluster,
                    listed ? plain_table_find(&cluster->types, scaleplan_record_text_at(
                                                                   quota, SCALEPLAN_FIELD_TYPES, j))
                           : plain_at(&cluster->types, j),
                    name);
    }
}
