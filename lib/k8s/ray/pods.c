/* Boils each of Ray's Pods down as it is read, since a List may hold very many. */
#include <math.h>
#include <string.h>

#include "k8s/ray/ray.h"
#include "text/date.h"

typedef struct pod_reader {
    ray_cluster *cluster;
    bool failed;
} pod_reader;

/* A copy that lives as long as the cluster; NULL for NULL or empty text. */
static const char *keep(pod_reader *reader, const char *text) {
    if (!text || !*text)
        return NULL;
    size_t number = txt_names_add(&reader->cluster->words, text);
    reader->failed = reader->failed || number == TXT_NONE;
    return number == TXT_NONE ? NULL : reader->cluster->words.at[number];
}

/* "REASON: message", from a condition, a container's state or the pod's status. */
static const char *keep_reason(pod_reader *reader, const cJSON *about, const char *otherwise) {
    const char *reason = txt_text(txt_get(about, "reason"));
    const char *message = txt_text(txt_get(about, "message"));
    txt_buffer text = {0};
    txt_printf(&text, "%s%s%s", reason ? reason : otherwise, message ? ": " : "",
               message ? message : "");
    const char *kept = keep(reader, txt_string(&text));
    reader->failed = reader->failed || text.failed;
    txt_buffer_free(&text);
    return kept;
}

static const cJSON *stuck_state(const cJSON *container) {
    static const char *const reasons[] = {"ErrImagePull",
                                          "ImagePullBackOff",
                                          "InvalidImageName",
                                          "ErrImageNeverPull",
                                          "CrashLoopBackOff",
                                          "CreateContainerError",
                                          "CreateContainerConfigError",
                                          "RunContainerError"};
    const cJSON *waiting = txt_at(container, "state.waiting");
    for (size_t i = 0; waiting && i < K8S_COUNT(reasons); i++)
        if (txt_equals(txt_get(waiting, "reason"), reasons[i]))
            return waiting;
    return NULL;
}

/* Ray's own container is the first of the spec; the statuses are in another order. */
static const cJSON *ray_container(const cJSON *object) {
    const char *name = txt_text(txt_get(txt_first(txt_at(object, "spec.containers")), "name"));
    const cJSON *statuses = txt_at(object, "status.containerStatuses");
    const cJSON *ray = k8s_find(statuses, "name", name);
    return ray ? ray : txt_first(statuses);
}

/* Once Ray runs, a sidecar's trouble does not stop it. */
static const cJSON *stuck_container(const cJSON *status, const cJSON *ray) {
    if (txt_at(ray, "state.running") || stuck_state(ray))
        return stuck_state(ray);
    TXT_EACH(container, txt_get(status, "initContainerStatuses")) {
        if (stuck_state(container))
            return stuck_state(container);
    }
    return NULL;
}

static void read_state(pod_reader *reader, const cJSON *object, ray_pod *pod) {
    const cJSON *status = txt_get(object, "status"), *phase = txt_get(status, "phase");
    const cJSON *conditions = txt_get(status, "conditions"), *ray = ray_container(object);
    const cJSON *scheduled = k8s_find(conditions, "type", "PodScheduled");
    const cJSON *stuck = stuck_container(status, ray);
    pod->ended = txt_equals(phase, "Failed") || txt_equals(phase, "Succeeded");
    /* A sidecar keeps the pod in phase Running. */
    if (!pod->ended && txt_equals(txt_at(object, "spec.restartPolicy"), "Never") &&
        txt_at(ray, "state.terminated")) {
        pod->ended = true;
        stuck = txt_at(ray, "state.terminated");
    }
    bool starting = !txt_at(ray, "state.running") &&
                    (phase ? txt_equals(phase, "Pending") : !txt_at(object, "spec.nodeName"));
    pod->unready = txt_equals(txt_get(k8s_find(conditions, "type", "Ready"), "status"), "False");
    pod->empty = pod->ended || starting;
    pod->state = starting ? SCALEPLAN_STATE_PENDING : SCALEPLAN_STATE_RUNNING;
    if (txt_at(object, "metadata.deletionTimestamp")) {
        pod->state = SCALEPLAN_STATE_DRAINING;
    } else if (pod->ended || stuck || txt_equals(phase, "Unknown")) {
        pod->state = SCALEPLAN_STATE_FAILED;
        pod->trouble =
            keep_reason(reader, stuck ? stuck : status, txt_text(phase) ? txt_text(phase) : "");
    } else if (starting && txt_equals(txt_get(scheduled, "reason"), "Unschedulable")) {
        pod->trouble = keep_reason(reader, scheduled, "");
        if (!txt_parse_date(txt_text(txt_get(scheduled, "lastTransitionTime")),
                            &pod->unschedulable_since))
            txt_parse_date(txt_text(txt_at(object, "metadata.creationTimestamp")),
                           &pod->unschedulable_since);
    }
}

/* KubeRay's label, or else the one that came before it. */
static const char *label(const cJSON *labels, const char *key, const char *older) {
    const cJSON *value = txt_get(labels, key);
    return txt_text(value ? value : txt_get(labels, older));
}

const char *ray_cluster_of(const cJSON *pod) {
    return label(txt_at(pod, "metadata.labels"), "ray.io/cluster", "ray-cluster-name");
}

bool ray_keep_pod(ray_cluster *cluster, k8s_source source, const cJSON *object) {
    const cJSON *metadata = txt_get(object, "metadata"), *labels = txt_get(metadata, "labels");
    const char *owner = ray_cluster_of(object);
    if (!owner)
        return true;
    const char *role = label(labels, "ray.io/node-type", "ray-node-type");
    pod_reader reader = {cluster, false};
    ray_pod pod = {
        .name = keep(&reader, txt_text(txt_get(metadata, "name"))),
        .space = keep(&reader, txt_text(txt_get(metadata, "namespace"))),
        .cluster = keep(&reader, owner),
        .group = keep(&reader, label(labels, "ray.io/group", "ray-user-node-type")),
        .replica = keep(&reader, label(labels, "ray.io/worker-group-replica-name", "replicaIndex")),
        .address = keep(&reader, txt_text(txt_at(object, "status.podIP"))),
        .unschedulable_since = NAN,
        .tag = source.tag,
        .head = role && !strcmp(role, "head")};
    bool is_worker = pod.group && (!role || !strcmp(role, "worker"));
    if (!pod.name || !pod.cluster || !(pod.head || is_worker))
        return !reader.failed;
    read_state(&reader, object, &pod);
    ray_pod *pods = txt_grow(cluster->pods, &cluster->pod_capacity, cluster->pod_count, sizeof pod);
    if (!pods)
        return false;
    cluster->pods = pods;
    pods[cluster->pod_count++] = pod;
    return !reader.failed;
}
