/* For the Kubernetes layer: the Pods that KubeRay would make for a Ray cluster, as Deployments. */
#include <math.h>
#include <string.h>

#include "k8s/edit.h"
#include "k8s/ray/ray.h"

typedef struct footprint {
    cJSON *list;
    const ray_object *object;
    const cJSON *spec; /* the cluster's */
    bool suspended;
} footprint;

static double number_or(const cJSON *item, double otherwise) {
    txt_number(item, &otherwise);
    return otherwise;
}

static bool is_set(const cJSON *map, const char *key) {
    bool flag = false;
    txt_flag(txt_get(map, key), &flag);
    return flag;
}

/* Returns the Pod's spec, for what KubeRay adds to it; NULL without memory. */
static cJSON *add_deployment(const footprint *in, const cJSON *group, const cJSON *template,
                             const char *name, const char *group_name, double pods) {
    txt_buffer full = {0};
    txt_printf(&full, "%s-%s", in->object->name, name);
    cJSON *deployment = k8s_open_map(in->list, NULL),
          *metadata = k8s_open_map(deployment, "metadata");
    cJSON *spec = k8s_open_map(deployment, "spec");
    bool ok =
        !full.failed && k8s_put_text(metadata, "name", full.data) &&
        (!*in->object->space || k8s_put_text(metadata, "namespace", in->object->space)) &&
        k8s_put_number(spec, "replicas", pods) &&
        (!(in->suspended || is_set(group, "suspend")) || k8s_put_text(spec, "suspend", "true"));
    txt_buffer_free(&full);
    if (!ok || (template && !k8s_put_copy(spec, "template", template)))
        return NULL;
    /* A tree's lines are in `valueint`. */
    deployment->valueint = txt_line(group);
    /* By these labels, the Pods that it has already count among its replicas. */
    cJSON *copy = k8s_open_map(spec, "template"),
          *labels = k8s_open_map(k8s_open_map(copy, "metadata"), "labels");
    if (group_name && !(k8s_put_text(labels, "ray.io/cluster", in->object->name) &&
                        k8s_put_text(labels, "ray.io/group", group_name)))
        return NULL;
    return labels ? k8s_open_map(copy, "spec") : NULL;
}

/* With the `stated` resources, or else KubeRay's default requests. */
static bool add_container(cJSON *pod, const char *list, const cJSON *stated, const char *cpu,
                          const char *memory) {
    cJSON *container = k8s_open_map(k8s_open_list(pod, list), NULL);
    if (stated)
        return k8s_put_copy(container, "resources", stated);
    cJSON *requests = k8s_open_map(k8s_open_map(container, "resources"), "requests");
    return k8s_put_text(requests, "cpu", cpu) && k8s_put_text(requests, "memory", memory);
}

static bool add_default_submitter(cJSON *pod) {
    return add_container(pod, "containers", NULL, "500m", "200Mi");
}

static bool submits_by(const ray_object *object, const char *mode) {
    const char *stated = txt_text(txt_at(object->tree, "spec.submissionMode"));
    return object->kind == RAY_JOB && strcmp(stated && *stated ? stated : "K8sJobMode", mode) == 0;
}

static bool add_head(const footprint *in) {
    const cJSON *group = txt_get(in->spec, "headGroupSpec");
    if (!txt_get(group, "template"))
        return true;
    cJSON *pod = add_deployment(in, group, txt_get(group, "template"), "head", RAY_HEAD_GROUP, 1);
    return pod &&
           (!is_set(in->spec, "enableInTreeAutoscaling") ||
            add_container(pod, "containers", txt_at(in->spec, "autoscalerOptions.resources"),
                          "500m", "512Mi")) &&
           (!submits_by(in->object, "SidecarMode") || add_default_submitter(pod));
}

/* Each worker's init container waits for the head. */
static bool add_workers(const footprint *in, const cJSON *group) {
    const char *name = txt_text(txt_get(group, "groupName"));
    if (!name || !txt_get(group, "template"))
        return true;
    double replicas = fmin(
        fmax(number_or(txt_get(group, "replicas"), 0), number_or(txt_get(group, "minReplicas"), 0)),
        number_or(txt_get(group, "maxReplicas"), INT32_MAX));
    double pods = fmin(replicas * fmax(number_or(txt_get(group, "numOfHosts"), 1), 1), INT32_MAX);
    return add_container(add_deployment(in, group, txt_get(group, "template"), name, name, pods),
                         "initContainers", NULL, "200m", "256Mi");
}

static bool add_submitter(const footprint *in) {
    const cJSON *spec = txt_get(in->object->tree, "spec"),
                *template = txt_get(spec, "submitterPodTemplate");
    if (!submits_by(in->object, "K8sJobMode"))
        return true;
    cJSON *pod = add_deployment(in, spec, template, "submitter", NULL, 1);
    return pod && (template || add_default_submitter(pod));
}

/* The operator follows a change of counts, and adds groups, in the cluster that it has. */
static bool needs_new_cluster(const cJSON *stated, const cJSON *live) {
    static const char *const parts[] = {"template", "rayStartParams", "numOfHosts", "resources",
                                        "labels"};
    const cJSON *live_group = txt_first(txt_get(live, "workerGroupSpecs"));
    TXT_EACH(group, txt_get(stated, "workerGroupSpecs")) {
        for (size_t i = 0; live_group && i < K8S_COUNT(parts); i++)
            if (!k8s_is_applied(txt_get(group, parts[i]), txt_get(live_group, parts[i]), false))
                return true;
        live_group = live_group ? live_group->next : NULL;
    }
    TXT_EACH(field, txt_is_map(stated) ? stated : NULL) {
        if (strcmp(field->string, "workerGroupSpecs") != 0 &&
            !k8s_is_applied(field, txt_get(live, field->string), false))
            return true;
    }
    return live_group;
}

static const ray_object *child_of(const ray_cluster *cluster, const ray_object *object) {
    for (size_t i = 0; i < cluster->object_keys.count; i++)
        if (cluster->objects[i].owner == object)
            return &cluster->objects[i];
    return NULL;
}

/* A service's manifest that changes its cluster has a second one started beside the first. */
static bool starts_second_cluster(const footprint *in, const ray_object *child) {
    return in->object->kind == RAY_SERVICE &&
           !txt_equals(txt_at(in->object->tree, "spec.upgradeStrategy.type"), "None") &&
           needs_new_cluster(in->spec, txt_get(child->tree, "spec"));
}

cJSON *ray_footprint(const ray_cluster *cluster, const ray_object *object, const char *wanted) {
    footprint in = {.list = cJSON_CreateArray(),
                    .object = object,
                    .spec = txt_at(object->tree, ray_spec_path(object->kind))};
    in.suspended = is_set(in.spec, "suspend") || is_set(txt_get(object->tree, "spec"), "suspend");
    const ray_object *child = object->runs_elsewhere ? child_of(cluster, object) : NULL;
    /* A live cluster's Pods speak for themselves, unless it is suspended and has none. */
    if (!in.list || (txt_at(object->tree, "metadata.resourceVersion") && !in.suspended) ||
        ray_is_finished(object))
        return in.list;
    bool has_cluster = child ? ray_is_wanted(child, wanted) && starts_second_cluster(&in, child)
                             : ray_is_wanted(object, wanted);
    bool ok = !has_cluster || add_head(&in);
    TXT_EACH(group, has_cluster ? txt_get(in.spec, "workerGroupSpecs") : NULL) {
        ok = ok && add_workers(&in, group);
    }
    if (!child && (has_cluster || !wanted))
        ok = ok && add_submitter(&in);
    if (!ok)
        cJSON_Delete(in.list);
    return ok ? in.list : NULL;
}
