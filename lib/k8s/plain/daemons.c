/* A daemon's Pod can run only on its own Node, so no launch helps one that has no room there. */
#include "k8s/plain/cluster.h"

bool plain_expect_daemon(plain_cluster *cluster, const plain_pod *pod,
                         const scaleplan_record *node) {
    const char *id = scaleplan_record_text(node, SCALEPLAN_FIELD_ID);
    plain_list *daemons = id ? plain_table_open(&cluster->arrivals, id) : NULL;
    return daemons && plain_list_add(daemons, (size_t)(pod - plain_pod_at(cluster, 0)));
}

/* A resource that the daemon asks for, and of which the node's work wants more than there is. */
static const char *find_shortage(const scaleplan_record *node, const scaleplan_record *daemon) {
    K8S_EACH_RESOURCE(name, daemon) {
        double used = 0;
        K8S_EACH(workload, node, SCALEPLAN_FIELD_WORKLOADS) {
            used += k8s_amount(workload, name) *
                    scaleplan_record_number(workload, SCALEPLAN_FIELD_COUNT);
        }
        /* Amounts come in steps of 1/10,000. */
        if (used > k8s_amount(node, name) + 5e-5)
            return name;
    }
    return NULL;
}

typedef struct shortage {
    uint64_t tag;
    const char *node, *resource; /* the first of each */
    size_t nodes;
} shortage;

static bool check_node(const plain_cluster *cluster, const scaleplan_record *node,
                       plain_table *found) {
    const char *id = scaleplan_record_text(node, SCALEPLAN_FIELD_ID);
    const plain_list *daemons = plain_table_find(&cluster->arrivals, id);
    if (!daemons || k8s_state_of(node) != SCALEPLAN_STATE_RUNNING ||
        !scaleplan_record_has(node, SCALEPLAN_FIELD_RESOURCES))
        return true;
    for (size_t i = 0; i < daemons->count; i++) {
        const plain_pod *pod = plain_pod_at(cluster, daemons->at[i]);
        const char *resource = find_shortage(node, plain_shape_of(cluster, pod)->demand);
        shortage *entry =
            resource ? plain_table_open(found, cluster->owners.names.at[pod->owner]) : NULL;
        if (resource && !entry)
            return false;
        if (entry && entry->nodes++ == 0)
            *entry = (shortage){pod->tag, id, resource, 1};
    }
    return true;
}

void plain_check_daemons(plain_cluster *cluster, const scaleplan_record *root) {
    plain_table found = {.entry_size = sizeof(shortage)};
    K8S_EACH(node, plain_count(&cluster->arrivals) ? root : NULL, SCALEPLAN_FIELD_NODES) {
        cluster->findings.failed |= !check_node(cluster, node, &found);
    }
    for (size_t i = 0; i < plain_count(&found); i++) {
        const shortage *entry = plain_at(&found, i);
        plain_notify(cluster, PLAIN_NOTICE_NO_ROOM, entry->tag, found.names.at[i],
                     "has no room for its Pod on %zu Node%s: %s has too little %s left. A new node "
                     "would not help.",
                     entry->nodes, entry->nodes == 1 ? "" : "s", entry->node, entry->resource);
    }
    plain_table_free(&found);
}
