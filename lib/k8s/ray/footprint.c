/* For the Kubernetes layer: the Pods that a Ray cluster would have, as Deployments. */
#include <math.h>

#include "k8s/ray/ray.h"
#include "text/number.h"

static double number_or(const cJSON *item, double otherwise) {
    txt_number(item, &otherwise);
    return otherwise;
}

static bool is_suspended(const cJSON *spec) {
    bool suspended = false;
    txt_flag(txt_get(spec, "suspend"), &suspended);
    return suspended;
}

static bool add_deployment(cJSON *list, const ray_object *owner, const cJSON *group,
                           const char *group_name, double pods) {
    const cJSON *template = txt_get(group, "template");
    if (!template || is_suspended(group) || !group_name)
        return true;
    txt_buffer name = {0};
    txt_printf(&name, "%s-%s", owner->name, group_name);
    cJSON *deployment = cJSON_CreateObject();
    cJSON_AddItemToArray(list, deployment);
    cJSON *metadata = cJSON_AddObjectToObject(deployment, "metadata");
    cJSON *spec = cJSON_AddObjectToObject(deployment, "spec");
    bool ok = !name.failed && cJSON_AddStringToObject(metadata, "name", name.data) &&
              (!*owner->space || cJSON_AddStringToObject(metadata, "namespace", owner->space)) &&
              cJSON_AddStringToObject(spec, "replicas", txt_format_number(pods).text);
    txt_buffer_free(&name);
    cJSON *copy = ok ? cJSON_Duplicate(template, true) : NULL;
    if (!copy)
        return false;
    /* The copy has its key already. A tree's lines are in `valueint`. */
    cJSON_AddItemToArray(spec, copy);
    deployment->valueint = txt_line(group);
    return true;
}

cJSON *ray_footprint(const ray_object *object) {
    cJSON *list = cJSON_CreateArray();
    const cJSON *spec = txt_at(object->tree, ray_spec_path(object->kind));
    /* A live cluster's Pods speak for themselves. */
    if (!list || txt_at(object->tree, "metadata.resourceVersion") || is_suspended(spec) ||
        is_suspended(txt_get(object->tree, "spec")))
        return list;
    bool ok = add_deployment(list, object, txt_get(spec, "headGroupSpec"), "head", 1);
    TXT_EACH(group, txt_get(spec, "workerGroupSpecs")) {
        double replicas = fmin(fmax(number_or(txt_get(group, "replicas"), 0),
                                    number_or(txt_get(group, "minReplicas"), 0)),
                               number_or(txt_get(group, "maxReplicas"), INT32_MAX));
        ok = ok && add_deployment(list, object, group, txt_text(txt_get(group, "groupName")),
                                  replicas * fmax(number_or(txt_get(group, "numOfHosts"), 1), 1));
    }
    if (!ok)
        cJSON_Delete(list);
    return ok ? list : NULL;
}
