/* What is kept of a Node. */
#include <math.h>
#include <string.h>

#include "k8s/manifest.h"
#include "k8s/plain/cluster.h"
#include "text/date.h"

size_t plain_add_node(plain_cluster *cluster, const char *name) {
    size_t known = plain_count(&cluster->nodes);
    size_t number = plain_table_add(&cluster->nodes, name);
    if (number == known)
        *(plain_node *)plain_at(&cluster->nodes, number) =
            (plain_node){.type = TXT_NONE, .group = TXT_NONE, .first_pod = TXT_NONE};
    return number;
}

bool plain_is_ready(const plain_node *node) {
    return node->readiness == PLAIN_READY || node->readiness == PLAIN_NO_CONDITION;
}

bool plain_is_unlaunched(const plain_node *node) {
    return node->is_claim && !plain_instance_of(node->record);
}

static bool read_labels(plain_node *node, const cJSON *metadata, txt_fault *fault) {
    if (!plain_expect_map(metadata, "labels", fault))
        return false;
    TXT_EACH(label, txt_get(metadata, "labels")) {
        const char *value = txt_text(label);
        scaleplan_record_set_label(node->record, SCALEPLAN_FIELD_LABELS, label->string,
                                   value ? value : "");
    }
    node->control_plane = plain_label(node->record, "node-role.kubernetes.io/control-plane") ||
                          plain_label(node->record, "node-role.kubernetes.io/master");
    const char *type = plain_label(node->record, "type");
    const char *compute = plain_label(node->record, "eks.amazonaws.com/compute-type");
    node->is_virtual = (type && strcmp(type, "virtual-kubelet") == 0) ||
                       (compute && strcmp(compute, "fargate") == 0);
    return true;
}

bool plain_read_amounts(plain_cluster *cluster, const cJSON *parent, const char *key,
                        scaleplan_record *record, txt_fault *fault) {
    if (!plain_expect_map(parent, key, fault))
        return false;
    TXT_EACH(entry, txt_get(parent, key)) {
        double amount;
        if (!plain_read_quantity(entry, &amount, fault))
            return false;
        if (amount == 0 && strcmp(entry->string, "pods") != 0)
            continue;
        if (!plain_keep_word(cluster, entry->string))
            return false;
        /* One less, so that a request that was cut down fits nowhere. */
        k8s_set(record, entry->string, fmin(amount, plain_largest_amount() - 1));
    }
    return true;
}

static scaleplan_record *add_record(plain_cluster *cluster, uint64_t tag) {
    return k8s_add(scaleplan_problem_root(cluster->scratch), SCALEPLAN_FIELD_NODES, tag);
}

static bool read_resources(plain_cluster *cluster, plain_node *node, const cJSON *status,
                           txt_fault *fault) {
    bool has_both = txt_get(status, "allocatable") && txt_get(status, "capacity");
    node->capacity = has_both ? add_record(cluster, node->tag) : node->record;
    return plain_read_amounts(cluster, status, "allocatable", node->record, fault) &&
           plain_read_amounts(cluster, status, "capacity", node->capacity, fault);
}

static bool read_taints(plain_node *node, const cJSON *spec, txt_fault *fault) {
    if (!plain_expect_list(spec, "taints", fault))
        return false;
    const cJSON *taints = txt_get(spec, "taints");
    int most = (int)scaleplan_field_maximum(SCALEPLAN_KIND_NODE, SCALEPLAN_FIELD_TAINTS);
    if (cJSON_GetArraySize(taints) > most)
        return txt_fail(fault, SCALEPLAN_ERROR_LIMIT, txt_line(taints),
                        "a Node may have at most %d taints.", most);
    TXT_EACH(taint, taints) {
        const char *key = txt_text(txt_get(taint, "key"));
        if (!key || !*key)
            return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(taint),
                            "a taint needs a key, as in {key: dedicated, effect: NoSchedule}.");
        node->starting |= plain_is_startup_taint(key);
        node->leaving |= plain_is_leaving_taint(key);
        node->is_virtual |= txt_starts_with(key, "virtual-kubelet.io/") ||
                            txt_starts_with(key, "virtual-node.liqo.io/");
    }
    return plain_keep_tree(&node->taints, taints);
}

double plain_time_of(const cJSON *parent, const char *key) {
    double seconds = NAN;
    const char *text = txt_text(txt_get(parent, key));
    return text && txt_parse_date(text, &seconds) ? seconds : NAN;
}

/* There is no clock here, so a Node's age is that at its last heartbeat. */
static void read_readiness(plain_node *node, const plain_object *object) {
    double created = node->changed_at;
    const cJSON *condition = k8s_find(txt_get(object->status, "conditions"), "type", "Ready");
    if (!condition)
        return;
    bool ready = false, is_known = txt_flag(txt_get(condition, "status"), &ready);
    node->readiness = !is_known ? PLAIN_SILENT : ready ? PLAIN_READY : PLAIN_NOT_READY;
    node->changed_after_s = plain_time_of(condition, "lastTransitionTime") - created;
    node->age_s = plain_time_of(condition, "lastHeartbeatTime") - created;
    const char *message = txt_text(txt_get(condition, "message"));
    if (!message)
        message = txt_text(txt_get(condition, "reason"));
    if (!ready && message)
        scaleplan_record_set_text(node->record, SCALEPLAN_FIELD_MESSAGE, message);
}

static bool read_price(plain_node *node, const cJSON *metadata, txt_fault *fault) {
    const cJSON *price = txt_get(txt_get(metadata, "annotations"), "scaleplan/price");
    return !price || (txt_number(price, &node->price) && node->price >= 0) ||
           txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(price),
                    "scaleplan/price must be the price of an hour, such as \"0.384\".");
}

static const char *keeping_annotation(const cJSON *metadata) {
    static const char *const keys[] = {"cluster-autoscaler.kubernetes.io/scale-down-disabled",
                                       PLAIN_DO_NOT_DISRUPT, "karpenter.sh/do-not-consolidate"};
    for (size_t i = 0; i < K8S_COUNT(keys); i++)
        if (plain_is_annotated(metadata, keys[i], true))
            return keys[i];
    return NULL;
}

/* How Karpenter's and Cluster API's objects refer to it. */
static bool read_links(plain_cluster *cluster, const plain_object *object, size_t number) {
    plain_node *node = plain_at(&cluster->nodes, number);
    const cJSON *annotations = txt_get(object->metadata, "annotations");
    const char *owner = plain_filled(txt_get(annotations, "cluster.x-k8s.io/owner-name"));
    const char *space = plain_filled(txt_get(annotations, "cluster.x-k8s.io/cluster-namespace"));
    const char *provider = plain_filled(txt_get(object->spec, "providerID"));
    size_t *entry = provider ? plain_table_open(&cluster->supply.providers, provider) : NULL;
    if (entry)
        *entry = number;
    node->owner = owner ? plain_keep_word(cluster, owner) : NULL;
    node->owner_space = space ? plain_keep_word(cluster, space) : NULL;
    return (entry || !provider) && (node->owner || !owner) && (node->owner_space || !space);
}

bool plain_read_node(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    size_t number = plain_add_node(cluster, object->name);
    if (number == TXT_NONE)
        return false;
    plain_node *node = plain_at(&cluster->nodes, number);
    const cJSON *metadata = object->metadata;
    cJSON_Delete(node->taints);
    *node = (plain_node){
        .tag = object->tag,
        .record = add_record(cluster, object->tag),
        .has_kubelet = plain_filled(txt_at(object->status, "nodeInfo.kubeletVersion")),
        .price = NAN,
        .changed_after_s = NAN,
        .age_s = NAN,
        .kept_by = keeping_annotation(metadata),
        .type = TXT_NONE,
        .first_pod = TXT_NONE,
        .nearest = TXT_NONE,
        .group = TXT_NONE,
        .changed_at = plain_time_of(metadata, "creationTimestamp"),
    };
    node->kept = node->kept_by;
    txt_flag(txt_get(object->spec, "unschedulable"), &node->leaving);
    node->leaving |= txt_get(metadata, "deletionTimestamp") != NULL;
    read_readiness(node, object);
    return read_links(cluster, object, number) && read_labels(node, metadata, fault) &&
           read_resources(cluster, node, object->status, fault) &&
           read_taints(node, object->spec, fault) && read_price(node, metadata, fault) &&
           plain_check_tree(cluster, node->record);
}
