/* A Pod's spec as a shape, which like Pods share. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/plain/cluster.h"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"

typedef struct draft {
    plain_requests requests;
    const cJSON *node_selector, *node_affinity, *anti_affinity, *tolerations, *priority_class,
        *node_name;
    double priority;
    unsigned gaps;
} draft;

static bool add_port(plain_cluster *cluster, const cJSON *port, bool host_network, draft *shape,
                     txt_fault *fault) {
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
    plain_requests *requests = &shape->requests;
    for (size_t i = 0; i < requests->count; i++)
        if (requests->at[i].name == name)
            return true;
    if (requests->count < PLAIN_MAX_REQUESTS)
        requests->at[requests->count++] = (plain_request){name, 1000};
    else
        shape->gaps |= 1U << PLAIN_GAP_PORTS;
    return true;
}

static bool add_ports(plain_cluster *cluster, const cJSON *spec, draft *shape, txt_fault *fault) {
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

static unsigned find_gaps(const plain_object *object, const cJSON *spec, const plain_pod *pod) {
    bool has[PLAIN_GAP_COUNT] = {0};
    TXT_EACH(constraint, txt_get(spec, "topologySpreadConstraints")) {
        has[PLAIN_GAP_SPREAD] |=
            !txt_equals(txt_get(constraint, "whenUnsatisfiable"), "ScheduleAnyway");
    }
    has[PLAIN_GAP_AFFINITY] = txt_first(txt_at(spec, "affinity.podAffinity." REQUIRED));
    has[PLAIN_GAP_VOLUMES] = txt_first(txt_get(object->spec, "volumeClaimTemplates"));
    TXT_EACH(volume, txt_get(spec, "volumes")) {
        has[PLAIN_GAP_VOLUMES] |= ties_down(volume);
    }
    has[PLAIN_GAP_CLAIMS] = txt_first(txt_get(spec, "resourceClaims"));
    const char *scheduler = txt_text(txt_get(spec, "schedulerName"));
    has[PLAIN_GAP_SCHEDULER] =
        scheduler && *scheduler && strcmp(scheduler, "default-scheduler") != 0;
    has[PLAIN_GAP_GANG] = txt_get(spec, "schedulingGroup") || txt_get(spec, "workloadRef");
    has[PLAIN_GAP_RUNTIME] = !pod->admitted && txt_get(spec, "runtimeClassName");
    unsigned gaps = 0;
    for (unsigned gap = 0; gap < PLAIN_GAP_COUNT; gap++)
        gaps |= (unsigned)has[gap] << gap;
    return gaps;
}

static bool read_placement(const cJSON *spec, const plain_pod *pod, draft *shape,
                           txt_fault *fault) {
    const cJSON *affinity = txt_get(spec, "affinity");
    const cJSON *to_nodes = txt_get(affinity, "nodeAffinity");
    const cJSON *from_pods = txt_get(affinity, "podAntiAffinity");
    const cJSON *priority = txt_get(spec, "priority");
    shape->node_selector = txt_get(spec, "nodeSelector");
    shape->node_affinity = txt_get(to_nodes, REQUIRED);
    shape->anti_affinity = txt_get(from_pods, REQUIRED);
    shape->tolerations = txt_get(spec, "tolerations");
    shape->priority_class = txt_get(spec, "priorityClassName");
    if (pod->role == PLAIN_TEMPLATE || pod->role == PLAIN_DAEMON_SET)
        shape->node_name = txt_get(spec, "nodeName");
    if (priority && !txt_number(priority, &shape->priority))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(priority),
                        "priority must be a number. A name belongs in priorityClassName.");
    return plain_expect_map(spec, "nodeSelector", fault) &&
           plain_expect_map(spec, "affinity", fault) &&
           plain_expect_map(affinity, "nodeAffinity", fault) &&
           plain_expect_map(affinity, "podAntiAffinity", fault) &&
           plain_expect_map(to_nodes, REQUIRED, fault) &&
           plain_expect_list(from_pods, REQUIRED, fault) &&
           plain_expect_list(spec, "tolerations", fault);
}

/* Its bits as letters: this runs for every Pod, and printf is slow. */
static void put_number(txt_buffer *key, double number) {
    uint64_t bits;
    char letters[16];
    memcpy(&bits, &number, sizeof bits);
    for (size_t i = 0; i < sizeof letters; i++, bits >>= 4)
        letters[i] = (char)('A' + (bits & 15));
    txt_append(key, letters, sizeof letters);
}

/* Leaves out what admission adds to every Pod, so that a template is like its own Pods. */
static void put_key(txt_buffer *key, const char *space, const draft *shape) {
    txt_truncate(key, 0);
    txt_put(key, space);
    put_number(key, shape->gaps);
    put_number(key, isnan(shape->priority) ? 0 : shape->priority);
    for (size_t i = 0; i < shape->requests.count; i++) {
        txt_put(key, shape->requests.at[i].name);
        put_number(key, shape->requests.at[i].millis);
    }
    const cJSON *trees[] = {shape->node_selector, shape->node_affinity, shape->anti_affinity,
                            shape->priority_class, shape->node_name};
    for (size_t i = 0; i < K8S_COUNT(trees); i++)
        plain_put_tree(key, trees[i]);
    TXT_EACH(toleration, shape->tolerations) {
        static const char *const fields[] = {"key", "operator", "value", "effect"};
        if (plain_is_default_toleration(toleration))
            continue;
        for (size_t i = 0; i < K8S_COUNT(fields); i++)
            plain_put_tree(key, txt_get(toleration, fields[i]));
    }
}

static bool keep_shape(plain_cluster *cluster, const draft *from, plain_shape *shape) {
    shape->priority = from->priority;
    shape->gaps = from->gaps;
    shape->requests = malloc((from->requests.count + 1) * sizeof *shape->requests);
    if (!shape->requests)
        return false;
    for (size_t i = 0; i < from->requests.count; i++) {
        plain_request request = from->requests.at[i];
        if (request.millis <= 0)
            continue;
        if (!(request.name = plain_keep_word(cluster, request.name)))
            return false;
        shape->requests[shape->request_count++] = request;
    }
    return plain_keep_tree(&shape->node_selector, from->node_selector) &&
           plain_keep_tree(&shape->node_affinity, from->node_affinity) &&
           plain_keep_tree(&shape->anti_affinity, from->anti_affinity) &&
           plain_keep_tree(&shape->tolerations, from->tolerations) &&
           plain_keep_tree(&shape->priority_class, from->priority_class) &&
           plain_keep_tree(&shape->node_name, from->node_name);
}

bool plain_read_shape(plain_cluster *cluster, const plain_object *object, const cJSON *spec,
                      plain_pod *pod, txt_fault *fault) {
    draft shape = {.priority = NAN};
    if (!plain_sum_requests(spec, object->status, &shape.requests, fault) ||
        !add_ports(cluster, spec, &shape, fault))
        return false;
    /* A daemon never moves, and its affinity names its node: no two would be alike. */
    if (pod->role != PLAIN_DAEMON) {
        shape.gaps |= find_gaps(object, spec, pod);
        if (!read_placement(spec, pod, &shape, fault))
            return false;
    }
    if (!pod->admitted && pod->role != PLAIN_BOUND && pod->role != PLAIN_DAEMON)
        plain_check_manifest(cluster, object, spec);

    put_key(&cluster->key, object->space, &shape);
    size_t known = plain_count(&cluster->shapes);
    pod->shape =
        cluster->key.failed ? TXT_NONE : plain_table_add(&cluster->shapes, cluster->key.data);
    if (pod->shape != known)
        return pod->shape != TXT_NONE;
    plain_shape *kept = plain_at(&cluster->shapes, known);
    kept->tag = object->tag;
    kept->space = object->space;
    return keep_shape(cluster, &shape, kept);
}

void plain_release_shape(plain_shape *shape) {
    cJSON *trees[] = {shape->node_selector, shape->node_affinity,  shape->anti_affinity,
                      shape->tolerations,   shape->priority_class, shape->node_name};
    for (size_t i = 0; i < K8S_COUNT(trees); i++)
        cJSON_Delete(trees[i]);
    free(shape->requests);
}
