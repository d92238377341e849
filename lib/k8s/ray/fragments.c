/* Parts of a RayCluster, as people cut them out: a worker group, a list of them, or the spec. */
#include "k8s/ray/ray.h"

static bool is_group(const cJSON *item) {
    return txt_get(item, "template") &&
           (txt_get(item, "groupName") || txt_get(item, "maxReplicas"));
}

/* The map that holds the groups, or NULL. */
static const cJSON *spec_of(const cJSON *document) {
    static const char *const paths[] = {"",
                                        "spec",
                                        "rayClusterConfig",
                                        "rayClusterSpec",
                                        "spec.rayClusterConfig",
                                        "spec.rayClusterSpec"};
    for (size_t i = 0; i < K8S_COUNT(paths); i++) {
        const cJSON *spec = *paths[i] ? txt_at(document, paths[i]) : document;
        if (txt_get(spec, "workerGroupSpecs") || txt_get(spec, "headGroupSpec"))
            return spec;
    }
    return NULL;
}

ray_kind ray_kind_of_part(const cJSON *document) {
    if (txt_get(document, "apiVersion"))
        return RAY_NONE;
    if (is_group(txt_is_list(document) ? txt_first(document) : document) || spec_of(document))
        return RAY_FRAGMENT;
    return txt_is_map(txt_get(document, "head")) || txt_is_map(txt_get(document, "worker")) ||
                   txt_is_map(txt_get(document, "additionalWorkerGroups")) ||
                   txt_is_map(txt_get(document, "podTypes"))
               ? RAY_HELM_VALUES
               : RAY_NONE;
}

/* The copy of a map's entry has its key. */
static bool append_copy(cJSON *parent, const cJSON *item) {
    return parent && cJSON_AddItemToArray(parent, cJSON_Duplicate(item, true));
}

cJSON *ray_wrap_fragment(cJSON *cluster, const cJSON *fragment) {
    if (!cluster) {
        cluster = cJSON_CreateObject();
        cJSON_AddArrayToObject(cJSON_AddObjectToObject(cluster, "spec"), "workerGroupSpecs");
    }
    cJSON *spec = cJSON_GetObjectItemCaseSensitive(cluster, "spec");
    cJSON *groups = cJSON_GetObjectItemCaseSensitive(spec, "workerGroupSpecs");
    const cJSON *own = spec_of(fragment);
    const cJSON *listed = own ? txt_get(own, "workerGroupSpecs") : fragment;
    bool ok = groups && (!listed || txt_is_list(listed) || append_copy(groups, listed));
    TXT_EACH(group, txt_is_list(listed) ? listed : NULL) {
        ok = ok && append_copy(groups, group);
    }
    TXT_EACH(field, own) {
        ok = ok &&
             (cJSON_GetObjectItemCaseSensitive(spec, field->string) || append_copy(spec, field));
    }
    if (!ok) {
        cJSON_Delete(cluster);
        return NULL;
    }
    /* A tree's lines are in `valueint`. */
    spec->valueint = txt_line(fragment);
    return cluster;
}
