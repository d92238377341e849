/* What a Pod is to a plan: a demand, a workload, a daemon or nothing. */
#include <math.h>
#include <string.h>

#include "k8s/manifest.h"
#include "k8s/plain/cluster.h"

/* More than any Node has of `pods`. */
enum {
    UNKNOWN_SLOTS = 1000000
};

/* An object that is read again replaces itself. */
plain_pod *plain_add_pod(plain_cluster *cluster, const plain_object *object) {
    size_t number = plain_table_add(&cluster->pods,
                                    plain_key(cluster, object->kind, object->space, object->name));
    if (number == TXT_NONE)
        return NULL;
    plain_pod *pod = plain_at(&cluster->pods, number);
    *pod = (plain_pod){.tag = object->tag,
                       .node = TXT_NONE,
                       .group = TXT_NONE,
                       .member = TXT_NONE,
                       .gang = TXT_NONE,
                       .budget = TXT_NONE,
                       .profile = TXT_NONE,
                       .count = 1,
                       .changed_at = NAN};
    return pod;
}

/* Adds a copy of the Pod, with `count` as its own. This moves the others. TXT_NONE without memory.
 */
static size_t copy_pod(plain_cluster *cluster, size_t number, double count) {
    txt_truncate(&cluster->key, 0);
    txt_printf(&cluster->key, "Copy /%zu", plain_count(&cluster->pods));
    size_t copy =
        cluster->key.failed ? TXT_NONE : plain_table_add(&cluster->pods, cluster->key.data);
    if (copy != TXT_NONE) {
        *plain_pod_at(cluster, copy) = *plain_pod_at(cluster, number);
        plain_pod_at(cluster, copy)->count = count;
    }
    return copy;
}

size_t plain_split_pod(plain_cluster *cluster, size_t number, double count) {
    plain_pod *pod = plain_pod_at(cluster, number);
    if (count >= pod->count)
        return number;
    pod->count -= count;
    return copy_pod(cluster, number, count);
}

static bool is_daemon(const plain_object *object, const cJSON *controller) {
    const cJSON *kind = txt_get(controller, "kind");
    return txt_equals(kind, "DaemonSet") || txt_equals(kind, "Node") ||
           txt_get(txt_get(object->metadata, "annotations"), PLAIN_MIRROR);
}

/* A DaemonSet's Pod is made for one Node, which its affinity names until it is bound. */
static const char *intended_node(const cJSON *spec) {
    const cJSON *terms = txt_at(spec, "affinity.nodeAffinity."
                                      "requiredDuringSchedulingIgnoredDuringExecution."
                                      "nodeSelectorTerms");
    const cJSON *field = txt_first(txt_get(txt_first(terms), "matchFields"));
    return plain_filled(txt_first(txt_get(field, "values")));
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

/* A mirror Pod's controller is its Node, which makes no Pods. */
static bool names_owner(const cJSON *controller) {
    const char *kind = plain_filled(txt_get(controller, "kind"));
    return kind && strcmp(kind, "Node") != 0 && plain_filled(txt_get(controller, "name"));
}

static bool find_owner(plain_cluster *cluster, const plain_object *object, const cJSON *controller,
                       plain_pod *pod) {
    bool is_owned = names_owner(controller);
    const char *kind = is_owned ? txt_text(txt_get(controller, "kind")) : "Pod";
    const char *name = is_owned ? txt_text(txt_get(controller, "name")) : object->name;
    pod->owner = plain_add_owner(cluster, kind, object->space, name);
    if (pod->owner == TXT_NONE)
        return false;
    ((plain_owner *)plain_at(&cluster->owners, pod->owner))->has_children = true;
    return strcmp(kind, "ReplicaSet") != 0 || link_deployment(cluster, object, name, pod->owner);
}

static plain_role role_of(const plain_object *object, const cJSON *controller, bool has_node,
                          bool leaving) {
    const cJSON *phase = txt_get(object->status, "phase");
    if (txt_equals(phase, "Succeeded") || txt_equals(phase, "Failed") || (leaving && !has_node))
        return PLAIN_GONE;
    if (is_daemon(object, controller))
        return PLAIN_DAEMON;
    return has_node ? PLAIN_BOUND : PLAIN_WAITING;
}

/* Each manifest gets findings of its own, and no two daemons have the same affinity. */
static void offer_as_model(plain_cluster *cluster, const plain_object *object,
                           const plain_pod *pod) {
    const cJSON *name = txt_get(object->metadata, "name"),
                *node = txt_get(object->spec, "nodeName");
    bool is_bound = plain_filled(node) && txt_is_quoted(node);
    if ((pod->admitted || is_bound) && plain_filled(name) && txt_is_quoted(name) &&
        !(pod->role == PLAIN_DAEMON && intended_node(object->spec)))
        cluster->last_read = (plain_model){*pod, object->space, is_bound,
                                           !names_owner(plain_controller_of(object->metadata))};
}

/* Applying the manifest of a Pod that is bound does not take it off its Node. */
static bool is_manifest_of_bound(plain_cluster *cluster, const plain_object *object) {
    if (txt_get(object->metadata, "uid") || txt_first(object->status) ||
        plain_filled(txt_get(object->spec, "nodeName")))
        return false;
    const plain_pod *earlier =
        plain_table_find(&cluster->pods, plain_key(cluster, "Pod", object->space, object->name));
    return earlier && earlier->node != TXT_NONE;
}

/* In a JSON List only startTime is parsed: with the other times, no two Pods would be alike. */
static double last_change(const cJSON *metadata, const cJSON *status) {
    const cJSON *ready = k8s_find(txt_get(status, "conditions"), "type", "Ready");
    return fmax(
        fmax(plain_time_of(status, "startTime"), plain_time_of(ready, "lastTransitionTime")),
        plain_time_of(metadata, "creationTimestamp"));
}

static bool read_state(plain_cluster *cluster, const plain_object *object, const cJSON *controller,
                       plain_pod *pod) {
    pod->admitted = txt_get(object->metadata, "uid");
    pod->changed_at = last_change(object->metadata, object->status);
    pod->uses_driver = txt_get(object->status, "extendedResourceClaimStatus");
    pod->holds_node = pod->role == PLAIN_DAEMON && plain_forbids_disruption(object->metadata);
    if (pod->role == PLAIN_BOUND) {
        pod->ready = !pod->leaving && is_ready(object->status);
        pod->pin = pod->leaving ? "is being deleted" : plain_find_pin(object, controller);
        pod->movable = !pod->pin;
        return true;
    }
    if (pod->role == PLAIN_WAITING && !cluster->queued &&
        txt_first(txt_get(object->spec, "schedulingGates")))
        pod->hold = PLAIN_HOLD_GATE;
    else if (pod->role == PLAIN_WAITING && !cluster->queued)
        pod->hold = object->hold;
    const cJSON *scheduled =
        k8s_find(txt_get(object->status, "conditions"), "type", "PodScheduled");
    const char *message = plain_filled(txt_get(scheduled, "message"));
    return !message || (pod->scheduler_message = plain_keep_text(cluster, message));
}

/* What a Pod that cannot be read holds is unknown, so its Node stays, and takes no more work. */
static bool stand_in_for_odd(plain_cluster *cluster, const plain_object *object, plain_pod *pod,
                             txt_fault *fault) {
    if (fault->status == SCALEPLAN_OK || fault->status == SCALEPLAN_ERROR_MEMORY ||
        !plain_is_live(object))
        return false;
    bool is_bound = pod->role != PLAIN_WAITING && !pod->unbound;
    plain_notify_of(cluster, PLAIN_NOTICE_ODD, object, "cannot be read, so %s: %s",
                    is_bound ? "its Node is taken to be full" : "it is left out", fault->message);
    fault->status = SCALEPLAN_OK;
    plain_pin(pod, "cannot be read");
    if (!is_bound)
        pod->role = PLAIN_GONE;
    pod->shape = plain_add_blank_shape(cluster, object->space, UNKNOWN_SLOTS);
    return pod->shape != TXT_NONE;
}

bool plain_read_pod(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    if (is_manifest_of_bound(cluster, object))
        return true;
    plain_pod *pod = plain_add_pod(cluster, object);
    if (!pod)
        return false;
    cluster->has_pods = true;
    const cJSON *controller = plain_controller_of(object->metadata);
    const cJSON *bound_to = txt_get(object->spec, "nodeName");
    if (bound_to && !txt_text(bound_to))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(bound_to),
                        "nodeName must be the name of a Node.");
    const char *node = plain_filled(bound_to);
    pod->leaving = txt_get(object->metadata, "deletionTimestamp");
    pod->role = role_of(object, controller, node, pod->leaving);
    if (pod->role == PLAIN_GONE)
        return true;
    pod->unbound = !node && pod->role == PLAIN_DAEMON;
    if (pod->unbound)
        node = intended_node(object->spec);
    if (pod->role == PLAIN_WAITING) {
        node = plain_filled(txt_get(object->status, "nominatedNodeName"));
        pod->nominated = node;
    }
    if (node && (pod->node = plain_add_node(cluster, node)) == TXT_NONE)
        return false;
    pod->labels =
        plain_labels_add(&cluster->labels, object->space, txt_get(object->metadata, "labels"));
    if (pod->labels == TXT_NONE || !read_state(cluster, object, controller, pod) ||
        !find_owner(cluster, object, controller, pod))
        return false;
    if (!plain_read_shape(cluster, object, object->root, pod, fault))
        return stand_in_for_odd(cluster, object, pod, fault);
    offer_as_model(cluster, object, pod);
    return true;
}

bool plain_remember(plain_cluster *cluster, txt_cursor *cursor) {
    plain_model model = cluster->last_read;
    cluster->last_read.space = NULL;
    if (!model.space)
        return true;
    plain_model *models =
        txt_grow(cluster->models, &cluster->model_capacity, cluster->model_count, sizeof model);
    if (!models)
        return false;
    cluster->models = models;
    models[cluster->model_count] = model;
    return txt_cursor_remember(cursor, cluster->model_count++);
}

bool plain_read_like(plain_cluster *cluster, const io_input *input, size_t like,
                     const cJSON *varying) {
    const plain_model *model = &cluster->models[like];
    const cJSON *metadata = txt_get(varying, "metadata");
    plain_object object = {
        .kind = "Pod", .space = model->space, .name = txt_text(txt_get(metadata, "name"))};
    plain_pod *pod = plain_add_pod(cluster, &object);
    if (!pod)
        return false;
    *pod = model->pod;
    pod->tag = io_tag(input, txt_line(varying));
    pod->changed_at = plain_time_of(txt_get(varying, "status"), "startTime");
    pod->labels = plain_labels_add(&cluster->labels, model->space, txt_get(metadata, "labels"));
    if (model->owns_itself)
        pod->owner = plain_add_owner(cluster, "Pod", model->space, object.name);
    if (model->is_bound)
        pod->node =
            plain_add_node(cluster, txt_text(txt_get(txt_get(varying, "spec"), "nodeName")));
    return pod->labels != TXT_NONE && pod->owner != TXT_NONE &&
           (!model->is_bound || pod->node != TXT_NONE);
}
