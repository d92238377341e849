/* Kinds that no table has a row for. One that will run Pods, or that bears on scaling, is warned
 * of.
 */
#include <string.h>

#include "k8s/plain/cluster.h"

/* A volume's claim has `resources` too, but asks only for storage. */
static bool asks_for_resources(const cJSON *resources) {
    static const char *const amounts[] = {"cpu", "memory", "gpu", NULL};
    TXT_EACH(entry, txt_is_map(resources) ? resources : NULL) {
        if (txt_text(entry) && plain_is_among(entry->string, amounts))
            return true;
        if (strcmp(entry->string, "requests") != 0 && strcmp(entry->string, "limits") != 0)
            continue;
        TXT_EACH(amount, txt_is_map(entry) ? entry : NULL) {
            if (txt_text(amount) && strcmp(amount->string, "storage") != 0)
                return true;
        }
    }
    return false;
}

static bool describes_pods(const cJSON *tree) {
    TXT_EACH(entry, tree) {
        if (describes_pods(entry))
            return true;
    }
    return txt_is_list(txt_get(tree, "containers")) || txt_is_map(txt_get(tree, "podTemplate")) ||
           asks_for_resources(txt_get(tree, "resources"));
}

static bool has_ended(const cJSON *status) {
    static const char *const ends[] = {"Succeeded", "Failed",   "Complete",
                                       "Completed", "Finished", NULL};
    return plain_is_among(txt_text(txt_get(status, "phase")), ends) ||
           plain_has_condition(status, ends);
}

bool plain_note_unread(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    (void)fault;
    if (has_ended(object->status))
        return true;
    const cJSON *controller = plain_controller_of(object->metadata);
    const char *key = plain_key(cluster, txt_text(txt_get(controller, "kind")), object->space,
                                txt_text(txt_get(controller, "name")));
    plain_unread found = {object->tag, txt_names_find(&cluster->owners.names, key),
                          txt_get(object->metadata, "uid")};
    plain_unread *unread = plain_table_open(
        &cluster->unread, plain_key(cluster, object->kind, object->space, object->name));
    if (unread)
        *unread = found;
    cluster->has_work = true;
    return unread;
}

static bool note_scaler(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    (void)fault;
    plain_notify_of(cluster, PLAIN_NOTICE_SCALER, object,
                    "bears on scaling, but is not read. The plan does not take it into account.");
    return true;
}

plain_reader *plain_reader_of_unknown(const plain_object *object) {
    static const char *const scalers[] = {"CapacityBuffer",
                                          "ClusterAutoscaler",
                                          "ComputeClass",
                                          "DeviceTaintRule",
                                          "MachineAutoscaler",
                                          "MachineDeployment",
                                          "MachinePool",
                                          "MachineSet",
                                          "MultidimPodAutoscaler",
                                          "NodeClaim",
                                          "NodeOverlay",
                                          "NodePool",
                                          "Provisioner",
                                          "VerticalPodAutoscaler",
                                          NULL};
    /* These make Pods even with no trace of one in their spec. */
    static const char *const make_pods[] = {"Job",     "InferenceService", "PipelineRun", "Rollout",
                                            "TaskRun", "Workflow",         NULL};
    /* YAML 1.1 reads a bare Off as false. */
    bool updates = true;
    txt_flag(txt_at(object->spec, "updatePolicy.updateMode"), &updates);
    if (plain_is_among(object->kind, scalers) ||
        (object->version && plain_is_of_group(object->version, "karpenter.sh")) ||
        txt_get(object->spec, "scaleTargetRef"))
        return updates ? note_scaler : NULL;
    bool runs_pods = plain_is_among(object->kind, make_pods) || describes_pods(object->spec) ||
                     txt_get(object->spec, "replicas") || txt_get(object->spec, "instances") ||
                     txt_get(object->spec, "image");
    return runs_pods ? plain_note_unread : NULL;
}

/* One that a cluster holds is planned through what it has made, or through what made it. */
static bool is_represented(const plain_cluster *cluster, size_t number) {
    const plain_unread *unread = plain_at(&cluster->unread, number);
    const plain_owner *self = plain_table_find(&cluster->owners, cluster->unread.names.at[number]);
    const char *maker =
        unread->controller == TXT_NONE ? NULL : cluster->owners.names.at[unread->controller];
    const plain_owner *made_by = plain_table_find(&cluster->owners, maker);
    return (self && self->has_children) || (made_by && made_by->live > 0) ||
           plain_table_find(&cluster->pods, maker) || plain_table_find(&cluster->kept, maker);
}

void plain_warn_of_unread(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->unread); i++) {
        const plain_unread *unread = plain_at(&cluster->unread, i);
        const char *name = cluster->unread.names.at[i];
        if (unread->admitted && is_represented(cluster, i))
            continue;
        if (unread->admitted && cluster->has_pods)
            plain_notify(cluster, PLAIN_NOTICE_NO_PODS, unread->tag, name,
                         "owns nothing in the input, so nothing is launched for it.");
        else
            plain_warn_of_gaps(cluster, unread->tag, name, 1U << PLAIN_GAP_KIND);
    }
}
