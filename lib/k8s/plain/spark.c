/* A SparkApplication's driver and executors as Pod templates, sized as Spark sizes them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/edit.h"
#include "k8s/plain/cluster.h"

#define MIB 1048576.0

/* The JVM's units are powers of 1,024, and a bare number is of MiB. */
static bool read_size(const cJSON *item, double *bytes, txt_fault *fault) {
    static const char units[] = "kmgt";
    const char *text = txt_text(item);
    if (!item)
        return true;
    size_t digits = text ? strspn(text, "0123456789") : 0;
    const char *unit = digits ? strchr(units, text[digits] ? text[digits] | 0x20 : 'm') : NULL;
    if (!unit || (text[digits] && text[digits + 1] &&
                  ((text[digits + 1] | 0x20) != 'b' || text[digits + 2])))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(item),
                        "%s must be a size such as 512m or 4g.", item->string);
    *bytes = (double)strtoull(text, NULL, 10) * pow(1024, (double)(unit - units + 1));
    return true;
}

static bool read_memory(const cJSON *spec, const cJSON *role, double *bytes, txt_fault *fault) {
    bool is_jvm =
        !txt_equals(txt_get(spec, "type"), "Python") && !txt_equals(txt_get(spec, "type"), "R");
    double heap = 1024 * MIB, factor = is_jvm ? 0.1 : 0.4;
    txt_number(txt_get(spec, "memoryOverheadFactor"), &factor);
    if (!read_size(txt_get(role, "memory"), &heap, fault))
        return false;
    double overhead = fmax(384, floor(factor * heap / MIB)) * MIB;
    if (!read_size(txt_get(role, "memoryOverhead"), &overhead, fault))
        return false;
    *bytes = fmin(heap + overhead, plain_largest_amount());
    return true;
}

static bool copy_placement(const cJSON *from, cJSON *pod) {
    static const char *const fields[] = {
        "nodeSelector",  "tolerations",    "affinity", "priorityClassName",
        "schedulerName", "initContainers", "volumes"};
    for (size_t i = 0; i < K8S_COUNT(fields); i++)
        if (txt_get(from, fields[i]) && !k8s_put_copy(pod, fields[i], txt_get(from, fields[i])))
            return false;
    TXT_EACH(sidecar, txt_get(from, "sidecars")) {
        if (!k8s_put_copy(k8s_open_list(pod, "containers"), NULL, sidecar))
            return false;
    }
    return true;
}

static bool add_role(const cJSON *spec, const char *name, double count, cJSON *roles,
                     txt_fault *fault) {
    const cJSON *role = txt_get(spec, name), *cpu = txt_get(role, "coreRequest");
    const char *cores = txt_text(cpu ? cpu : txt_get(role, "cores"));
    const char *device = plain_filled(txt_at(role, "gpu.name")),
               *devices = txt_text(txt_at(role, "gpu.quantity"));
    double memory;
    cJSON *entry = k8s_open_map(roles, name);
    if (!read_memory(spec, role, &memory, fault) || !k8s_put_number(entry, "replicas", count) ||
        (txt_get(role, "template") && !k8s_put_copy(entry, "template", txt_get(role, "template"))))
        return false;
    cJSON *pod = k8s_open_map(k8s_open_map(entry, "template"), "spec"),
          *containers = k8s_open_list(pod, "containers");
    cJSON *first =
        cJSON_IsObject(txt_first(containers)) ? containers->child : k8s_open_map(containers, NULL);
    cJSON *resources = k8s_open_map(first, "resources"),
          *requests = k8s_open_map(resources, "requests");
    return k8s_put_text(requests, "cpu", cores ? cores : "1") &&
           k8s_put_number(requests, "memory", memory) &&
           (!device || !devices ||
            k8s_put_text(k8s_open_map(resources, "limits"), device, devices)) &&
           copy_placement(spec, pod) && copy_placement(role, pod);
}

bool plain_resolve_spark(plain_cluster *cluster, const plain_object *object, cJSON **spec,
                         txt_fault *fault) {
    const cJSON *dynamic = txt_get(object->spec, "dynamicAllocation");
    double executors = 1, least = 0, initial = 0;
    if (!plain_is_true(txt_get(dynamic, "enabled")))
        dynamic = NULL;
    if (!plain_read_count(object->spec, "executor.instances", &executors, fault) ||
        !plain_read_count(dynamic, "minExecutors", &least, fault) ||
        !plain_read_count(dynamic, "initialExecutors", &initial, fault))
        return false;
    if (txt_first(txt_get(object->spec, "sparkConf")))
        plain_notify_of(cluster, PLAIN_NOTICE_SPARK_CONF, object,
                        "is sized by its driver and executor fields. Its sparkConf is not read.");
    *spec = cJSON_CreateObject();
    cJSON *roles = k8s_open_map(*spec, "roles");
    return add_role(object->spec, "driver", 1, roles, fault) &&
           add_role(object->spec, "executor", fmax(executors, fmax(least, initial)), roles, fault);
}
