/* Whether a bound Pod may be evicted, by the rules of Cluster Autoscaler and Karpenter. */
#include <string.h>

#include "k8s/plain/cluster.h"

static const cJSON *annotation(const cJSON *metadata, const char *key) {
    return txt_get(txt_get(metadata, "annotations"), key);
}

/* Whether the name is among those that commas separate. */
static bool is_listed(const char *name, const char *list) {
    while (name && list && *list) {
        list += strspn(list, ", ");
        size_t size = strcspn(list, ", ");
        if (size == strlen(name) && strncmp(list, name, size) == 0)
            return true;
        list += size;
    }
    return false;
}

static bool keeps_local_data(const plain_object *pod) {
    const char *losable = txt_text(annotation(pod->metadata, PLAIN_LOSABLE_VOLUMES));
    TXT_EACH(volume, txt_get(pod->spec, "volumes")) {
        TXT_EACH(source, txt_is_map(volume) ? volume : NULL) {
            bool is_local = strcmp(source->string, "hostPath") == 0 ||
                            (strcmp(source->string, "emptyDir") == 0 &&
                             !txt_equals(txt_get(source, "medium"), "Memory"));
            if (is_local && !is_listed(txt_text(txt_get(volume, "name")), losable))
                return true;
        }
    }
    return false;
}

/* The annotation's value is true, or for how long. */
bool plain_forbids_disruption(const cJSON *metadata) {
    return (annotation(metadata, PLAIN_DO_NOT_DISRUPT) &&
            !plain_is_annotated(metadata, PLAIN_DO_NOT_DISRUPT, false)) ||
           plain_is_annotated(metadata, PLAIN_DO_NOT_EVICT, true);
}

const char *plain_find_pin(const plain_object *object, const cJSON *controller) {
    static const char *const recreate[] = {"ReplicaSet", "StatefulSet", "Job",
                                           "ReplicationController", NULL};
    if (!controller)
        return "has no controller to make it again";
    if (plain_forbids_disruption(object->metadata))
        return "is annotated " PLAIN_DO_NOT_DISRUPT;
    if (plain_is_annotated(object->metadata, PLAIN_SAFE_TO_EVICT, false) ||
        txt_equals(annotation(object->metadata, PLAIN_SAFE_TO_EVICT), "on-completion"))
        return "is annotated as not " PLAIN_SAFE_TO_EVICT;
    if (plain_is_annotated(object->metadata, PLAIN_SAFE_TO_EVICT, true))
        return NULL;
    if (!plain_is_among(txt_text(txt_get(controller, "kind")), recreate))
        return "has a controller that is not known to make it again";
    return keeps_local_data(object) ? "keeps data on its Node (emptyDir or hostPath)" : NULL;
}

void plain_pin(plain_pod *pod, const char *why) {
    pod->movable = false;
    if (!pod->pin)
        pod->pin = why;
}
