/* How many volumes of a driver a node can attach, as a resource. */
#include <math.h>
#include <string.h>

#include "k8s/plain/storage.h"
#include "text/number.h"

/* For a Node that states no limit. */
enum {
    UNLIMITED = 1000000
};

static const char *name_of(plain_cluster *cluster, const char *driver) {
    txt_truncate(&cluster->key, 0);
    txt_printf(&cluster->key, PLAIN_ATTACH_PREFIX "%.253s", driver);
    return cluster->key.failed ? NULL : cluster->key.data;
}

const char *plain_attach_resource(plain_cluster *cluster, const char *driver) {
    size_t number =
        driver ? txt_names_find(&cluster->attach_limits.names, name_of(cluster, driver)) : TXT_NONE;
    return number == TXT_NONE ? NULL : cluster->attach_limits.names.at[number];
}

static bool read_limits(plain_cluster *cluster, const plain_object *object) {
    const plain_node *node = plain_table_find(&cluster->nodes, object->name);
    TXT_EACH(driver, node && node->record ? txt_get(object->spec, "drivers") : NULL) {
        const char *name = plain_filled(txt_get(driver, "name"));
        double count = -1;
        if (!name || !txt_number(txt_at(driver, "allocatable.count"), &count) || count < 0)
            continue;
        const char *resource = plain_keep_text(cluster, name_of(cluster, name));
        double *least = resource ? plain_table_open(&cluster->attach_limits, resource) : NULL;
        if (!least)
            return false;
        count = fmin(floor(count), UNLIMITED);
        if (count > 0 && (*least == 0 || count < *least))
            *least = count;
        k8s_set(node->record, resource, count);
    }
    return true;
}

static bool offer(const plain_cluster *cluster, scaleplan_record *record, size_t driver,
                  double count) {
    const char *resource = cluster->attach_limits.names.at[driver];
    if (!scaleplan_record_has(record, SCALEPLAN_FIELD_RESOURCES) || k8s_has(record, resource))
        return false;
    k8s_set(record, resource, count);
    return true;
}

bool plain_read_attach_limits(plain_storage *storage) {
    plain_cluster *cluster = storage->cluster;
    for (size_t i = 0; i < plain_count(&cluster->kept); i++) {
        const plain_object *object = plain_at(&cluster->kept, i);
        if (strcmp(object->kind, "CSINode") != 0)
            continue;
        storage->has_limits = true;
        if (!read_limits(cluster, object))
            return false;
    }
    return true;
}

static bool is_asked_for(const plain_cluster *cluster, const char *resource) {
    for (size_t i = 0; i < plain_count(&cluster->groups); i++)
        if (k8s_has(plain_shape_of(cluster, ((plain_group *)plain_at(&cluster->groups, i))->first)
                        ->demand,
                    resource))
            return true;
    return false;
}

/* A type has learnt its Nodes' limits by now. */
void plain_offer_attachments(plain_cluster *cluster, scaleplan_problem *problem) {
    const scaleplan_record *root = scaleplan_problem_root(problem);
    for (size_t i = 0; i < plain_count(&cluster->attach_limits); i++) {
        double least = *(double *)plain_at(&cluster->attach_limits, i);
        bool assumes = false;
        K8S_EACH(node, root, SCALEPLAN_FIELD_NODES) {
            offer(cluster, node, i, UNLIMITED);
        }
        K8S_EACH(type, root, SCALEPLAN_FIELD_NODE_TYPES) {
            assumes |= offer(cluster, type, i, least);
        }
        const char *resource = cluster->attach_limits.names.at[i];
        if (assumes && is_asked_for(cluster, resource))
            plain_notify(
                cluster, PLAIN_NOTICE_ATTACH_LIMIT, 0, resource,
                "is taken to be %s, the least of any CSINode, on the types that have no CSINode.",
                txt_format_number(least).text);
    }
}
