/* Each Node as a problem's node: its state, what it offers, and what runs there. */
#include <math.h>
#include <string.h>

#include "k8s/plain/cluster.h"

/* A Ready condition that has not changed since this soon after joining was never True. */
enum {
    FIRST_REPORT_S = 120
};

/* NULL for a Node of no listed type. */
static const scaleplan_record *type_of(const plain_cluster *cluster, const plain_node *node) {
    return ((const plain_type *)plain_at(&cluster->types, node->type))->record;
}

/* A device plugin reports its devices some time after the Node is Ready. */
static const char *missing_device(const plain_cluster *cluster, const plain_node *node) {
    const scaleplan_record *type = type_of(cluster, node);
    K8S_EACH_RESOURCE(name, type) {
        if (plain_is_device(cluster, name) && k8s_amount(type, name) > 0 &&
            plain_offered(cluster, node, name) == 0)
            return name;
    }
    return NULL;
}

static bool has_stopped(const plain_node *node) {
    return node->readiness == PLAIN_SILENT || (node->readiness == PLAIN_NOT_READY &&
                                               (node->changed_after_s > FIRST_REPORT_S ||
                                                (node->busy && !(node->age_s <= FIRST_REPORT_S))));
}

static scaleplan_state state_of(const plain_cluster *cluster, const plain_node *node,
                                double timeout_s) {
    if (node->leaving)
        return SCALEPLAN_STATE_DRAINING;
    if (has_stopped(node))
        return SCALEPLAN_STATE_FAILED;
    bool unfinished =
        node->starting || !scaleplan_record_has(node->record, SCALEPLAN_FIELD_RESOURCES);
    bool is_overdue = node->age_s > timeout_s;
    if (node->readiness == PLAIN_NOT_READY || (unfinished && !node->busy))
        return is_overdue ? SCALEPLAN_STATE_FAILED : SCALEPLAN_STATE_PENDING;
    /* With other devices, such as slices of its GPUs, its plugin has reported. */
    bool awaits_devices = !node->busy && !is_overdue && !plain_has_devices(cluster, node) &&
                          missing_device(cluster, node);
    return awaits_devices ? SCALEPLAN_STATE_PENDING : SCALEPLAN_STATE_RUNNING;
}

static void write_message(plain_cluster *cluster, const plain_node *node,
                          scaleplan_record *record) {
    const char *message = scaleplan_record_text(node->record, SCALEPLAN_FIELD_MESSAGE);
    txt_truncate(&cluster->key, 0);
    if (node->is_claim)
        txt_put(&cluster->key, "no Node has joined for this NodeClaim");
    else if (!plain_is_ready(node))
        txt_printf(&cluster->key, "not Ready%s%s", message ? ": " : "", message ? message : "");
    else
        txt_put(&cluster->key, "it has not finished starting");
    scaleplan_record_set_text(record, SCALEPLAN_FIELD_MESSAGE, txt_string(&cluster->key));
}

/* A Ready Node without its type's devices may be of another group, so it stays. */
static void doubt_devices(const plain_cluster *cluster, plain_node *node, scaleplan_state state) {
    const char *device = missing_device(cluster, node);
    if (!device || !plain_is_ready(node) || node->doubt)
        return;
    node->kept = true;
    if (state == SCALEPLAN_STATE_RUNNING) {
        node->doubt = PLAIN_DOUBT_DEVICE;
        node->clash = device;
    }
}

static void copy_labels(const plain_node *node, scaleplan_record *record) {
    const scaleplan_field field = SCALEPLAN_FIELD_LABELS;
    for (size_t i = 0; i < scaleplan_record_count(node->record, field); i++)
        scaleplan_record_set_label(record, field, scaleplan_record_key_at(node->record, field, i),
                                   scaleplan_record_text_at(node->record, field, i));
}

static bool write_taints(plain_cluster *cluster, const plain_node *node, bool is_starting,
                         scaleplan_record *record) {
    scaleplan_record_set_empty(record, SCALEPLAN_FIELD_TAINTS);
    TXT_EACH(taint, node->taints) {
        if (!(is_starting && plain_is_passing_taint(node, txt_text(txt_get(taint, "key")))) &&
            !plain_write_taint(cluster, taint, record))
            return false;
    }
    return true;
}

/* A node that is judged by its type has had its daemons charged there. */
static bool write_workloads(plain_cluster *cluster, const plain_node *node, bool with_daemons,
                            scaleplan_record *record) {
    if (scaleplan_record_has(node->given, SCALEPLAN_FIELD_USED))
        return true;
    const plain_pod *pods = cluster->pods.entries;
    for (size_t i = node->first_pod; i != TXT_NONE; i = pods[i].next_on_node)
        if ((with_daemons || pods[i].role != PLAIN_DAEMON) &&
            !plain_write_workload(cluster, &pods[i], record))
            return false;
    return true;
}

static bool write_node(plain_cluster *cluster, plain_node *node, double timeout_s,
                       scaleplan_record *record) {
    const scaleplan_record *type = type_of(cluster, node);
    scaleplan_state state = state_of(cluster, node, timeout_s);
    doubt_devices(cluster, node, state);
    scaleplan_record_set_tag(record, node->tag);
    scaleplan_record_set_text(record, SCALEPLAN_FIELD_TYPE, cluster->types.names.at[node->type]);
    if (state != SCALEPLAN_STATE_RUNNING)
        scaleplan_record_set_number(record, SCALEPLAN_FIELD_STATE, state);
    if (state == SCALEPLAN_STATE_FAILED)
        write_message(cluster, node, record);
    if (!node->busy && !cluster->lacks_pods && state != SCALEPLAN_STATE_PENDING)
        scaleplan_record_set_number(record, SCALEPLAN_FIELD_IDLE_S, 0);
    /* A Node of no listed type belongs to someone else, and could not be launched again. */
    bool is_listed = type != NULL;
    bool may_hide_work =
        cluster->lacks_pods && !scaleplan_record_has(node->given, SCALEPLAN_FIELD_IDLE_S);
    if (node->kept || node->control_plane || !is_listed || may_hide_work)
        scaleplan_record_set_flag(record, SCALEPLAN_FIELD_PROTECTED, true);
    const char *slice = plain_label(node->record, PLAIN_GKE_POOL_LABEL);
    if (slice && scaleplan_record_number(type, SCALEPLAN_FIELD_HOSTS) > 1)
        scaleplan_record_set_text(record, SCALEPLAN_FIELD_REPLICA, slice);
    copy_labels(node, record);

    bool by_type = is_listed && (state == SCALEPLAN_STATE_PENDING ||
                                 !scaleplan_record_has(node->record, SCALEPLAN_FIELD_RESOURCES));
    if (!by_type)
        plain_write_allocatable(cluster, node, record);
    if ((state != SCALEPLAN_STATE_PENDING || !is_listed) &&
        !write_taints(cluster, node, state == SCALEPLAN_STATE_PENDING, record))
        return false;
    return write_workloads(cluster, node, !by_type, record);
}

bool plain_write_nodes(plain_cluster *cluster, const scaleplan_record *given,
                       scaleplan_record *built) {
    const scaleplan_record *policy = scaleplan_record_at(given, SCALEPLAN_FIELD_POLICY, 0);
    const scaleplan_field timeout = SCALEPLAN_FIELD_LAUNCH_TIMEOUT_S;
    double timeout_s = policy ? scaleplan_record_number(policy, timeout)
                              : scaleplan_field_default(SCALEPLAN_KIND_POLICY, timeout);
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++) {
        plain_node *node = plain_at(&cluster->nodes, i);
        if (!node->record && !node->given)
            continue;
        scaleplan_record *record = scaleplan_record_add(built, SCALEPLAN_FIELD_NODES);
        scaleplan_record_set_text(record, SCALEPLAN_FIELD_ID, cluster->nodes.names.at[i]);
        bool has_own = scaleplan_record_has(node->given, SCALEPLAN_FIELD_RESOURCES);
        if (node->record ? !write_node(cluster, node, timeout_s, record)
                         : !write_workloads(cluster, node, has_own, record))
            return false;
    }
    return !cluster->key.failed;
}
