/* Faults that show in a manifest alone, whatever work is asked of it. */
#include <stdlib.h>
#include <string.h>

#include "k8s/ray/ray.h"

static k8s_finding *note(ray_cluster *cluster, k8s_code code, k8s_bearing bearing,
                         const cJSON *where, const char *group) {
    return k8s_note(&cluster->findings, code, bearing, k8s_tag(cluster->source, where), group);
}

static double amount_of(const cJSON *quantity) {
    double amount = 0;
    if (txt_text(quantity))
        scaleplan_quantity_parse(txt_text(quantity), &amount, NULL);
    return amount;
}

/* Kubernetes never overcommits a device, so a request for one needs an equal limit. */
static void check_limits(ray_cluster *cluster, const cJSON *resources, const char *whose,
                         const char *group) {
    size_t checked = 0;
    TXT_EACH(request, txt_get(resources, "requests")) {
        /* Each look at the limits walks them. */
        if (!request->string || !k8s_device_of(request->string) || ++checked > 64)
            continue;
        const cJSON *limit = txt_get(txt_get(resources, "limits"), request->string);
        if (!txt_text(request) || (limit && amount_of(limit) == amount_of(request)))
            continue;
        k8s_finding *finding = note(cluster, K8S_GPU_WITHOUT_LIMIT, K8S_IF_AWAITED, request, group);
        txt_printf(&finding->message,
                   "%s of group %s requests %s with %s, so Kubernetes refuses the pod.", whose,
                   group, request->string, limit ? "another limit" : "no limit");
        if (resources == txt_at(cluster->spec, "autoscalerOptions.resources"))
            txt_put(&finding->hint, "Add no limit: the request itself is the mistake.");
        else
            txt_printf(&finding->hint, "Under its limits, write: %s: %s", request->string,
                       txt_text(request));
    }
}

static void check_spelling(ray_cluster *cluster, const ray_group *group, const cJSON *map,
                           const char *const *known) {
    TXT_EACH(entry, map) {
        const char *meant = k8s_meant_key(entry->string, known);
        if (!meant || k8s_device_of(entry->string))
            continue;
        k8s_finding *finding =
            note(cluster, K8S_RESOURCE_MISSPELT, K8S_IF_UNMET, entry, group->name);
        txt_printf(&finding->message, "%s in the %s of group %s looks like a misspelling of %s.",
                   entry->string, map->string, group->name, meant);
        txt_printf(&finding->hint, "Write: %s: \"%s\"", meant,
                   txt_text(entry) ? txt_text(entry) : "");
    }
}

void ray_check_fields(ray_cluster *cluster, k8s_source source, const cJSON *map,
                      const char *const *known) {
    TXT_EACH(entry, map) {
        const char *meant = k8s_meant_key(entry->string, known);
        /* The older serveConfig has the same fields in camel case. */
        if (!meant || ray_option(map, meant) == entry)
            continue;
        k8s_finding *finding = k8s_note(&cluster->findings, K8S_FIELD_MISSPELT, K8S_ON_EVERY_PLAN,
                                        k8s_tag(source, entry), NULL);
        txt_printf(&finding->message, "%s is no known field, so the plan leaves it out.",
                   entry->string);
        txt_printf(&finding->hint, "Rename it to %s.", meant);
    }
}

void ray_check_pod(ray_cluster *cluster, const ray_group *group) {
    static const char *const lists[] = {"initContainers", "containers"};
    static const char *const known[] = {
        "cpu",         "memory",         "nvidia.com/gpu",
        "amd.com/gpu", "google.com/tpu", "aws.amazon.com/neuroncore",
        NULL};
    for (size_t i = 0; i < K8S_COUNT(lists); i++) {
        TXT_EACH(container, txt_get(group->pod, lists[i])) {
            check_limits(cluster, txt_get(container, "resources"), "A container", group->name);
        }
    }
    const cJSON *ray = txt_first(txt_get(group->pod, "containers"));
    check_spelling(cluster, group, txt_at(ray, "resources.limits"), known);
    if (txt_first(txt_get(group->pod, "resourceClaims"))) {
        k8s_finding *finding = note(cluster, K8S_NOT_MODELLED, K8S_IF_UNMET,
                                    txt_get(group->pod, "resourceClaims"), group->name);
        txt_printf(&finding->message,
                   "Devices that group %s gets through resourceClaims are not counted, here or by "
                   "Ray's autoscaler.",
                   group->name);
        txt_put(&finding->hint, "State them in its rayStartParams, as in: num-gpus: \"1\"");
    }
}

static const char *const group_fields[] = {
    "replicas",  "minReplicas", "maxReplicas", "numOfHosts", "idleTimeoutSeconds", "rayStartParams",
    "resources", "labels",      "template",    "suspend",    "priority",           NULL};
static const char *const cluster_fields[] = {
    "serveConfigV2",     "serveConfig",        "enableInTreeAutoscaling",
    "autoscalerOptions", "headGroupSpec",      "workerGroupSpecs",
    "upscalingMode",     "idleTimeoutSeconds", NULL};

static void note_rejected(ray_cluster *cluster, const ray_group *group, const cJSON *where,
                          const char *cause, const char *hint) {
    k8s_finding *finding =
        note(cluster, K8S_OPERATOR_REJECTS, K8S_ON_EVERY_PLAN, where, group->name);
    txt_printf(&finding->message, "KubeRay's operator rejects the cluster: group %s has %s %s.",
               group->name, where->string, cause);
    txt_put(&finding->hint, hint);
}

static const cJSON *v2_variable(const ray_cluster *cluster) {
    const cJSON *head = txt_first(txt_at(cluster->spec, "headGroupSpec.template.spec.containers"));
    return k8s_find(txt_get(head, "env"), "name", "RAY_enable_autoscaler_v2");
}

static bool is_on(const cJSON *variable) {
    return txt_equals(txt_get(variable, "value"), "1") ||
           txt_equals(txt_get(variable, "value"), "true");
}

static bool states_v2(const ray_cluster *cluster) {
    return txt_equals(txt_at(cluster->spec, "autoscalerOptions.version"), "v2");
}

static bool reads_priority(const char *version) {
    char *rest = NULL;
    long major = version ? strtol(version + (*version == 'v'), &rest, 10) : 0;
    return rest && *rest == '.' && (major > 2 || (major == 2 && strtol(rest + 1, NULL, 10) >= 56));
}

/* A fragment does not show which autoscaler runs. */
static void check_versions(ray_cluster *cluster, const ray_group *group) {
    const cJSON *priority = txt_get(group->spec, "priority");
    const cJSON *field = txt_get(group->spec, "idleTimeoutSeconds");
    const cJSON *restart = txt_get(group->pod, "restartPolicy");
    priority = txt_equals(priority, "0") ? NULL : priority;
    field = field ? field : priority;
    if (cluster->autoscaling && states_v2(cluster) && restart && !txt_equals(restart, "Never") &&
        !txt_equals(restart, ""))
        note_rejected(cluster, group, restart, "other than Never under the v2 autoscaler",
                      "Remove it, or write: restartPolicy: Never");
    if (cluster->chosen->is_fragment)
        return;
    if (field && !states_v2(cluster) && !is_on(v2_variable(cluster)))
        note_rejected(cluster, group, field, "set, which only Ray's v2 autoscaler reads",
                      "In autoscalerOptions, write: version: v2");
    if (priority && !reads_priority(txt_text(txt_get(cluster->spec, "rayVersion"))))
        note_rejected(cluster, group, priority, "set, which needs a rayVersion of 2.56.0 or later",
                      "Run such a Ray, and state it in rayVersion.");
}

static void check_v2_variable(ray_cluster *cluster) {
    const cJSON *variable = v2_variable(cluster);
    if (cluster->autoscaling ? !variable || !txt_at(cluster->spec, "autoscalerOptions.version")
                             : !is_on(variable))
        return;
    k8s_finding *finding = note(cluster, K8S_OPERATOR_REJECTS, K8S_ON_EVERY_PLAN, variable, NULL);
    txt_printf(&finding->message,
               "KubeRay's operator rejects the cluster: the head sets RAY_enable_autoscaler_v2 %s.",
               cluster->autoscaling ? "beside autoscalerOptions.version"
                                    : "while autoscaling is off");
    txt_put(&finding->hint, "Remove the variable: autoscalerOptions.version does its job.");
}

void ray_check_group(ray_cluster *cluster, const ray_group *group) {
    static const char *const known[] = {"num-cpus", "num-gpus", "memory", "resources", NULL};
    const cJSON *parameters = txt_get(group->spec, "rayStartParams");
    check_spelling(cluster, group, parameters, known);
    ray_check_fields(cluster, cluster->source, group->spec, group_fields);
    for (size_t i = 0; group->top_level && known[i]; i++) {
        if (txt_get(parameters, known[i]))
            note_rejected(cluster, group, txt_get(parameters, known[i]),
                          "in its rayStartParams, and top-level resources too",
                          "Move it into the group's top-level resources.");
    }
    if (txt_get(parameters, "labels"))
        note_rejected(cluster, group, txt_get(parameters, "labels"), "in its rayStartParams",
                      "Move them into a top-level labels map, which Ray's autoscaler reads too.");
    check_versions(cluster, group);
    bool suspended = false;
    txt_flag(txt_get(group->spec, "suspend"), &suspended);
    if (suspended && cluster->autoscaling)
        note_rejected(cluster, group, txt_get(group->spec, "suspend"),
                      "set while enableInTreeAutoscaling is",
                      "Remove it, and write: minReplicas: 0 and maxReplicas: 0");
    const cJSON *annotations = txt_at(cluster->chosen->tree, "metadata.annotations");
    const cJSON *overwrite = txt_get(annotations, "ray.io/overwrite-container-cmd");
    if (group->head && txt_equals(overwrite, "true")) {
        k8s_finding *finding = note(cluster, K8S_NOT_MODELLED, K8S_ON_NO_PLAN, overwrite, NULL);
        txt_put(&finding->message, "The containers start Ray by commands of their own, and flags "
                                   "that those add are not read.");
        txt_put(&finding->hint, "Keep resource flags in rayStartParams, and start Ray with "
                                "$KUBERAY_GEN_RAY_START_CMD.");
    }
}

static void check_autoscaler_container(ray_cluster *cluster) {
    static const char *const maps[] = {"limits", "requests"};
    const cJSON *resources = txt_at(cluster->spec, "autoscalerOptions.resources");
    if (cluster->autoscaling)
        check_limits(cluster, resources, "The autoscaler's container in the pod", RAY_HEAD_GROUP);
    for (size_t i = 0; i < K8S_COUNT(maps); i++) {
        TXT_EACH(entry, txt_get(resources, maps[i])) {
            if (!entry->string || !k8s_device_of(entry->string) || !(amount_of(entry) > 0))
                continue;
            k8s_finding *finding =
                note(cluster, K8S_AUTOSCALER_HOLDS_GPU, K8S_IF_AWAITED, entry, RAY_HEAD_GROUP);
            txt_printf(&finding->message,
                       "The autoscaler's container asks for %s. It never uses one, yet the head "
                       "pod must wait for a free device, and keeps it from the workers.",
                       entry->string);
            txt_printf(&finding->hint,
                       "Remove %s from autoscalerOptions.resources: that field sizes the "
                       "autoscaler, not the pods that it adds.",
                       entry->string);
            return;
        }
    }
}

void ray_check_cluster(ray_cluster *cluster) {
    check_autoscaler_container(cluster);
    check_v2_variable(cluster);
    const cJSON *outer = txt_get(cluster->chosen->tree, "spec");
    ray_check_fields(cluster, cluster->source, outer == cluster->spec ? NULL : outer,
                     cluster_fields);
    ray_check_fields(cluster, cluster->source, cluster->spec, cluster_fields);
    ray_check_fields(cluster, cluster->source, txt_get(cluster->spec, "autoscalerOptions"),
                     cluster_fields);
    if (cluster->autoscaling)
        return;
    for (size_t i = 0; i < cluster->group_names.count; i++) {
        const ray_group *group = &cluster->groups[i];
        if (scaleplan_record_number(group->type, SCALEPLAN_FIELD_MAX) <= group->replicas)
            continue;
        const cJSON *stated = txt_get(cluster->spec, "enableInTreeAutoscaling");
        k8s_finding *finding = note(cluster, K8S_AUTOSCALING_OFF, K8S_IF_SCALED,
                                    stated ? stated : cluster->spec, NULL);
        txt_printf(&finding->message,
                   "Autoscaling is off, so no group grows or shrinks unless you change its "
                   "replicas, though the maxReplicas of %s leaves room.",
                   group->name);
        txt_put(&finding->hint, "Beside workerGroupSpecs, write: enableInTreeAutoscaling: true");
        return;
    }
}
