/* A Pod's spec as a shape, which like Pods share. */
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/edit.h"
#include "k8s/plain/cluster.h"

/* The trees by which shapes differ. Tolerations are compared apart, without the default ones. */
static const size_t trees[] = {
    offsetof(plain_shape, node_selector),   offsetof(plain_shape, node_affinity),
    offsetof(plain_shape, anti_affinity),   offsetof(plain_shape, priority_class),
    offsetof(plain_shape, node_name),       offsetof(plain_shape, claims),
    offsetof(plain_shape, claim_statuses),  offsetof(plain_shape, grouping),
    offsetof(plain_shape, tolerations),     offsetof(plain_shape, spread),
    offsetof(plain_shape, affinity),        offsetof(plain_shape, spread_selector),
    offsetof(plain_shape, spread_affinity), offsetof(plain_shape, volumes),
    offsetof(plain_shape, claim_templates),
};

static const cJSON **tree_at(const plain_shape *shape, size_t index) {
    return (const cJSON **)((char *)shape + trees[index]);
}

static bool add_port(plain_cluster *cluster, const cJSON *port, bool host_network,
                     plain_shape *shape, txt_fault *fault) {
    double number = 0;
    const cJSON *given = txt_get(port, "hostPort");
    if ((!given || txt_equals(given, "0")) && host_network)
        given = txt_get(port, "containerPort");
    if (given && (!txt_number(given, &number) || number < 0 || number > 65535))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(given),
                        "%s must be a number from 0 to 65535.", given->string);
    if (number < 1)
        return true;
    const char *address = txt_text(txt_get(port, "hostIP"));
    if (address && *address && strcmp(address, "0.0.0.0") != 0)
        shape->gaps |= 1U << PLAIN_GAP_HOST_IP;
    const char *protocol = txt_text(txt_get(port, "protocol"));
    char text[32];
    snprintf(text, sizeof text, PLAIN_PORT_PREFIX "%d/%.8s", (int)number,
             protocol && *protocol ? protocol : "TCP");
    txt_drop_cut_characters(text);
    const char *name = plain_keep_word(cluster, text);
    if (!name)
        return false;
    for (size_t i = 0; i < shape->request_count; i++)
        if (shape->requests[i].name == name)
            return true;
    if (shape->request_count < PLAIN_MAX_REQUESTS)
        shape->requests[shape->request_count++] = (plain_request){name, 1000};
    else
        shape->gaps |= 1U << PLAIN_GAP_PORTS;
    return true;
}

static bool add_ports(plain_cluster *cluster, const cJSON *spec, plain_shape *shape,
                      txt_fault *fault) {
    bool host_network = false;
    txt_flag(txt_get(spec, "hostNetwork"), &host_network);
    for (int init = 0; init < 2; init++) {
        TXT_EACH(container, txt_get(spec, init ? "initContainers" : "containers")) {
            if (init && !plain_is_sidecar(container))
                continue;
            if (!plain_expect_list(container, "ports", fault))
                return false;
            TXT_EACH(port, txt_get(container, "ports")) {
                if (!add_port(cluster, port, host_network, shape, fault))
                    return false;
            }
        }
    }
    return true;
}

/* Whether the volume has a zone, or takes one of the disks that a node can attach. */
static bool ties_down(const cJSON *volume) {
    static const char *const sources[] = {"persistentVolumeClaim",
                                          "ephemeral",
                                          "awsElasticBlockStore",
                                          "gcePersistentDisk",
                                          "azureDisk",
                                          "cinder",
                                          "rbd",
                                          "iscsi",
                                          NULL};
    TXT_EACH(source, volume) {
        if (plain_is_among(source->string, sources))
            return true;
    }
    return false;
}

static unsigned find_gaps(const cJSON *spec, const plain_pod *pod) {
    bool has[PLAIN_GAP_COUNT] = {0};
    const char *scheduler = txt_text(txt_get(spec, "schedulerName"));
    has[PLAIN_GAP_SCHEDULER] =
        scheduler && *scheduler && strcmp(scheduler, "default-scheduler") != 0;
    has[PLAIN_GAP_RUNTIME] = !pod->admitted && txt_get(spec, "runtimeClassName");
    unsigned gaps = 0;
    for (unsigned gap = 0; gap < PLAIN_GAP_COUNT; gap++)
        gaps |= (unsigned)has[gap] << gap;
    return gaps;
}

/* Leaves out what admission adds to every Pod, so that a template is like its own Pods. */
static const char *key_of(txt_buffer *key, const plain_shape *shape) {
    txt_truncate(key, 0);
    txt_put(key, shape->space);
    plain_put_number(key, shape->gaps);
    plain_put_number(key, isnan(shape->priority) ? 0 : shape->priority);
    txt_put(key, shape->is_narrowed ? "!" : NULL);
    if (shape->slots != 1)
        plain_put_number(key, shape->slots);
    for (size_t i = 0; i < shape->request_count; i++) {
        txt_put(key, shape->requests[i].name);
        plain_put_number(key, shape->requests[i].millis);
    }
    for (size_t i = 0; i < K8S_COUNT(trees); i++) {
        if (!*tree_at(shape, i) || trees[i] == offsetof(plain_shape, tolerations))
            continue;
        txt_append(key, &(char){(char)('a' + i)}, 1);
        plain_put_tree(key, *tree_at(shape, i));
    }
    TXT_EACH(toleration, shape->tolerations) {
        static const char *const fields[] = {"key", "operator", "value", "effect"};
        if (plain_is_default_toleration(toleration))
            continue;
        for (size_t i = 0; i < K8S_COUNT(fields); i++)
            plain_put_tree(key, txt_get(toleration, fields[i]));
    }
    return key->failed ? NULL : key->data;
}

static bool copy_shape(plain_cluster *cluster, const plain_shape *from, plain_shape *shape) {
    *shape = *from;
    shape->demand = NULL;
    shape->request_count = 0;
    shape->requests = malloc((from->request_count + 1) * sizeof *shape->requests);
    bool ok = shape->requests;
    for (size_t i = 0; i < K8S_COUNT(trees); i++) {
        *tree_at(shape, i) = cJSON_Duplicate(*tree_at(from, i), true);
        ok = ok && (*tree_at(shape, i) || !*tree_at(from, i));
    }
    for (size_t i = 0; ok && i < from->request_count; i++) {
        plain_request request = from->requests[i];
        if (request.millis <= 0)
            continue;
        ok = (request.name = plain_keep_word(cluster, request.name));
        shape->requests[shape->request_count++] = request;
    }
    return ok;
}

size_t plain_add_shape(plain_cluster *cluster, const plain_shape *draft) {
    size_t known = plain_count(&cluster->shapes);
    const char *key = key_of(&cluster->key, draft);
    size_t number = key ? plain_table_add(&cluster->shapes, key) : TXT_NONE;
    return number != known || copy_shape(cluster, draft, plain_at(&cluster->shapes, number))
               ? number
               : TXT_NONE;
}

size_t plain_add_blank_shape(plain_cluster *cluster, const char *space, double slots) {
    return plain_add_shape(cluster, &(plain_shape){.space = space, .slots = slots});
}

void plain_release_shape(plain_shape *shape) {
    for (size_t i = 0; i < K8S_COUNT(trees); i++)
        cJSON_Delete((cJSON *)*tree_at(shape, i));
    free(shape->requests);
}

static bool add_grouping(cJSON **grouping, const char *key, const cJSON *value) {
    if (!plain_filled(value))
        return true;
    if (!*grouping)
        *grouping = cJSON_CreateObject();
    return k8s_put_text(*grouping, key, plain_filled(value));
}

static bool read_volumes(const cJSON *spec, cJSON **volumes) {
    TXT_EACH(volume, txt_get(spec, "volumes")) {
        if (!ties_down(volume))
            continue;
        if (!*volumes)
            *volumes = cJSON_CreateArray();
        if (!k8s_put_copy(*volumes, NULL, volume))
            return false;
    }
    return true;
}

/* A field of the spec goes by its path. */
static bool read_grouping(const cJSON *holder, const cJSON *spec, cJSON **grouping) {
    static const char *const paths[] = {PLAIN_POD_GROUP_FIELD, PLAIN_WORKLOAD_FIELD,
                                        PLAIN_WORKLOAD_GROUP_FIELD, PLAIN_WORKLOAD_REPLICA_FIELD};
    const cJSON *annotations = txt_get(txt_get(holder, "metadata"), "annotations");
    TXT_EACH(entry, txt_is_map(annotations) ? annotations : NULL) {
        if (plain_tells_of_gang(entry->string) && !add_grouping(grouping, entry->string, entry))
            return false;
    }
    if (txt_get(spec, "schedulingGroup") || txt_get(spec, "workloadRef"))
        for (size_t i = 0; i < K8S_COUNT(paths); i++)
            if (!add_grouping(grouping, paths[i], txt_at(spec, paths[i])))
                return false;
    return true;
}

static bool read_placement(const plain_object *object, const cJSON *spec, const plain_pod *pod,
                           plain_placement *placement, plain_shape *shape, txt_fault *fault) {
    if (!plain_read_placement(spec, placement, fault))
        return false;
    if (pod->role == PLAIN_TEMPLATE || pod->role == PLAIN_DAEMON_SET)
        placement->node_name = txt_get(spec, "nodeName");
    shape->node_selector = placement->node_selector;
    shape->node_affinity = placement->node_affinity;
    shape->node_name = placement->node_name;
    shape->anti_affinity = placement->anti_affinity;
    shape->affinity = placement->affinity;
    shape->spread = placement->spread;
    shape->spread_selector = shape->spread ? shape->node_selector : NULL;
    shape->spread_affinity = shape->spread ? shape->node_affinity : NULL;
    shape->claim_templates = txt_first(object->claim_templates) ? object->claim_templates : NULL;
    shape->tolerations = placement->tolerations;
    shape->priority = placement->priority;
    shape->priority_class = txt_get(spec, "priorityClassName");
    shape->gaps |= find_gaps(spec, pod);
    return true;
}

/* A daemon never moves, so only its anti-affinity still matters. Its affinity names its node: with
 * that, no two would be alike. */
static bool read_daemon_placement(const cJSON *spec, plain_placement *placement, plain_shape *shape,
                                  txt_fault *fault) {
    plain_placement whole;
    if (!txt_at(spec, "affinity.podAntiAffinity"))
        return true;
    if (!plain_read_placement(spec, &whole, fault))
        return false;
    shape->anti_affinity = placement->anti_affinity = whole.anti_affinity;
    return true;
}

/* Only the first Pod of a shape has its placement checked. */
static bool find_shape(plain_cluster *cluster, const plain_shape *draft,
                       const plain_placement *placement, plain_pod *pod, txt_fault *fault) {
    pod->shape = txt_names_find(&cluster->shapes.names, key_of(&cluster->key, draft));
    if (pod->shape == TXT_NONE && plain_check_placement(placement, fault))
        pod->shape = plain_add_shape(cluster, draft);
    return pod->shape != TXT_NONE;
}

bool plain_read_shape(plain_cluster *cluster, const plain_object *object, const cJSON *holder,
                      plain_pod *pod, txt_fault *fault) {
    const cJSON *spec = txt_get(holder, "spec"), *status = txt_get(holder, "status");
    plain_requests requests;
    if (!plain_sum_requests(spec, status, &requests, fault) ||
        !plain_expect_list(spec, "resourceClaims", fault))
        return false;
    plain_shape draft = {.tag = object->tag,
                         .space = object->space,
                         .requests = requests.at,
                         .request_count = requests.count,
                         .priority = NAN,
                         .slots = 1};
    if (txt_first(txt_get(spec, "resourceClaims"))) {
        draft.claims = txt_get(spec, "resourceClaims");
        draft.claim_statuses = txt_get(status, "resourceClaimStatuses");
    }
    plain_placement placement = {0};
    if (!add_ports(cluster, spec, &draft, fault) ||
        !(pod->role == PLAIN_DAEMON ? read_daemon_placement(spec, &placement, &draft, fault)
                                    : read_placement(object, spec, pod, &placement, &draft, fault)))
        return false;
    if (!pod->admitted && !object->is_checked && pod->role != PLAIN_BOUND &&
        pod->role != PLAIN_DAEMON)
        plain_check_manifest(cluster, object, spec);
    cJSON *grouping = NULL, *volumes = NULL;
    bool ok = pod->role == PLAIN_DAEMON ||
              (read_grouping(holder, spec, &grouping) && read_volumes(spec, &volumes));
    draft.volumes = volumes;
    draft.grouping = grouping;
    ok = ok && find_shape(cluster, &draft, &placement, pod, fault);
    cJSON_Delete(grouping);
    cJSON_Delete(volumes);
    return ok && plain_list_containers(cluster, spec, pod);
}
