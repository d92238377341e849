/* What a Pod is to a plan: a demand, a workload, a daemon or nothing; and whether it may move. */
#include <string.h>

#include "k8s/manifest.h"
#include "k8s/plain/cluster.h"

#define SAFE_TO_EVICT "cluster-autoscaler.kubernetes.io/safe-to-evict"

/* An object that is read again replaces itself. */
plain_pod *plain_add_pod(plain_cluster *cluster, const plain_object *object) {
    size_t number =
        plain_add_named(cluster, &cluster->pods, object->kind, object->space, object->name);
    if (number == TXT_NONE)
        return NULL;
    plain_pod *pod = plain_at(&cluster->pods, number);
    *pod = (plain_pod){.tag = object->tag, .node = TXT_NONE, .group = TXT_NONE, .count = 1};
    return pod;
}

static const char *filled(const cJSON *item) {
    const char *text = txt_text(item);
    return text && *text ? text : NULL;
}

static bool is_daemon(const plain_object *object, const cJSON *controller) {
    const cJSON *kind = txt_get(controller, "kind");
    return txt_equals(kind, "DaemonSet") || txt_equals(kind, "Node") ||
           txt_get(txt_get(object->metadata, "annotations"), "kubernetes.io/config.mirror");
}

/* A DaemonSet's Pod is made for one Node, which its affinity names until it is bound. */
static const char *intended_node(const cJSON *spec) {
    const cJSON *terms = txt_at(spec, "affinity.nodeAffinity."
                                      "requiredDuringSchedulingIgnoredDuringExecution."
                                      "nodeSelectorTerms");
    const cJSON *field = txt_first(txt_get(txt_first(terms), "matchFields"));
    return filled(txt_first(txt_get(field, "values")));
}

static bool keeps_local_data(const cJSON *spec) {
    TXT_EACH(volume, txt_get(spec, "volumes")) {
        TXT_EACH(source, txt_is_map(volume) ? volume : NULL) {
            if (strcmp(source->string, "hostPath") == 0 ||
                (strcmp(source->string, "emptyDir") == 0 &&
                 !txt_equals(txt_get(source, "medium"), "Memory")))
                return true;
        }
    }
    return false;
}

/* The annotation's value is true, or for how long. */
static bool forbids_disruption(const cJSON *metadata) {
    static const char key[] = "karpenter.sh/do-not-disrupt";
    return (txt_get(txt_get(metadata, "annotations"), key) &&
            !plain_is_annotated(metadata, key, false)) ||
           plain_is_annotated(metadata, "karpenter.sh/do-not-evict", true);
}

static bool may_move(const plain_object *object, const cJSON *controller) {
    static const char *const recreate[] = {"ReplicaSet", "StatefulSet", "Job",
                                           "ReplicationController", NULL};
    if (!controller || forbids_disruption(object->metadata) ||
        plain_is_annotated(object->metadata, SAFE_TO_EVICT, false) ||
        txt_equals(txt_get(txt_get(object->metadata, "annotations"), SAFE_TO_EVICT),
                   "on-completion"))
        return false;
    return plain_is_annotated(object->metadata, SAFE_TO_EVICT, true) ||
           (plain_is_among(txt_text(txt_get(controller, "kind")), recreate) &&
            !keeps_local_data(object->spec));
}

static bool is_ready(const cJSON *status) {
    const cJSON *ready = k8s_find(txt_get(status, "conditions"), "type", "Ready");
    return ready ? txt_equals(txt_get(ready, "status"), "True")
                 : !txt_equals(txt_get(status, "phase"), "Pending");
}

/* A Deployment names each ReplicaSet after itself and the hash that the Pods carry as a label. */
static bool link_deployment(plain_cluster *cluster, const plain_object *object, const char *set,
                            size_t owner) {
    const char *hash = txt_text(txt_at(object->metadata, "labels.pod-template-hash"));
    const char *dash = strrchr(set, '-');
    if (!hash || !dash || strcmp(dash + 1, hash) != 0 ||
        ((plain_owner *)plain_at(&cluster->owners, owner))->parent != TXT_NONE)
        return true;
    txt_buffer name = {0};
    txt_append(&name, set, (size_t)(dash - set));
    size_t parent = name.failed
                        ? TXT_NONE
                        : plain_add_owner(cluster, "Deployment", object->space, txt_string(&name));
    txt_buffer_free(&name);
    ((plain_owner *)plain_at(&cluster->owners, owner))->parent = parent;
    return parent != TXT_NONE;
}

static bool find_owner(plain_cluster *cluster, const plain_object *object, const cJSON *controller,
                       plain_pod *pod) {
    const char *kind = filled(txt_get(controller, "kind"));
    const char *name = filled(txt_get(controller, "name"));
    if (!kind || !name || strcmp(kind, "Node") == 0) {
        kind = "Pod";
        name = object->name;
    }
    pod->owner = plain_add_owner(cluster, kind, object->space, name);
    return pod->owner != TXT_NONE &&
           (strcmp(kind, "ReplicaSet") != 0 || link_deployment(cluster, object, name, pod->owner));
}

static plain_role role_of(const plain_object *object, const cJSON *controller, bool has_node,
                          bool leaving) {
    const cJSON *phase = txt_get(object->status, "phase");
    if (txt_equals(phase, "Succeeded") || txt_equals(phase, "Failed") || (leaving && !has_node))
        return PLAIN_GONE;
    if (is_daemon(object, controller))
        return PLAIN_DAEMON;
    if (has_node)
        return PLAIN_BOUND;
    return txt_first(txt_get(object->spec, "schedulingGates")) ? PLAIN_GATED : PLAIN_WAITING;
}

bool plain_read_pod(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    plain_pod *pod = plain_add_pod(cluster, object);
    if (!pod)
        return false;
    cluster->has_pods = true;
    const cJSON *controller = plain_controller_of(object->metadata);
    const cJSON *bound_to = txt_get(object->spec, "nodeName");
    if (bound_to && !txt_text(bound_to))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(bound_to),
                        "nodeName must be the name of a Node.");
    const char *node = filled(bound_to);
    pod->leaving = txt_get(object->metadata, "deletionTimestamp");
    pod->role = role_of(object, controller, node, pod->leaving);
    if (pod->role == PLAIN_GONE)
        return true;
    if (!node && pod->role == PLAIN_DAEMON)
        node = intended_node(object->spec);
    if (pod->role == PLAIN_WAITING) {
        node = filled(txt_get(object->status, "nominatedNodeName"));
        pod->nominated = node;
    }
    if (node && (pod->node = plain_add_node(cluster, node)) == TXT_NONE)
        return false;
    pod->admitted = txt_get(object->metadata, "uid");
    pod->ready = pod->role == PLAIN_BOUND && !pod->leaving && is_ready(object->status);
    pod->movable = pod->role == PLAIN_BOUND && !pod->leaving && may_move(object, controller);
    pod->holds_node = pod->role == PLAIN_DAEMON && forbids_disruption(object->metadata);
    pod->labels =
        plain_labels_add(&cluster->labels, object->space, txt_get(object->metadata, "labels"));
    return pod->labels != TXT_NONE && find_owner(cluster, object, controller, pod) &&
           plain_read_shape(cluster, object, object->spec, pod, fault);
}
