/* HorizontalPodAutoscalers and KEDA's ScaledObjects: the range of a workload's replicas. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "k8s/plain/cluster.h"

/* A ScaledObject has an HPA of its own, which cannot say 0, so its range wins. */
static bool set_range(plain_cluster *cluster, const plain_object *object, plain_range range,
                      txt_fault *fault) {
    const char *kind = plain_filled(txt_at(object->spec, "scaleTargetRef.kind"));
    const char *name = plain_filled(txt_at(object->spec, "scaleTargetRef.name"));
    if (!name)
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, 0,
                        "it needs the name of a workload in spec.scaleTargetRef.name.");
    if (!(range.least <= range.most))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(object->spec),
                        "it needs a %s that is no less than its minimum.",
                        range.by_keda ? "maxReplicaCount" : "maxReplicas");
    size_t number = plain_add_owner(cluster, kind ? kind : "Deployment", object->space, name);
    if (number == TXT_NONE || !(range.name = plain_keep_text(cluster, object->name)))
        return false;
    plain_owner *owner = plain_at(&cluster->owners, number);
    if (range.by_keda || !owner->range.by_keda)
        owner->range = range;
    cluster->has_work = true;
    return true;
}

bool plain_read_autoscaler(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    plain_range range = {.tag = object->tag, .least = 1, .most = NAN};
    return plain_read_count(object->spec, "minReplicas", &range.least, fault) &&
           plain_read_count(object->spec, "maxReplicas", &range.most, fault) &&
           set_range(cluster, object, range, fault);
}

bool plain_read_scaled_object(plain_cluster *cluster, const plain_object *object,
                              txt_fault *fault) {
    plain_range range = {.tag = object->tag, .most = 100, .by_keda = true};
    if (!plain_read_count(object->spec, "minReplicaCount", &range.least, fault) ||
        !plain_read_count(object->spec, "idleReplicaCount", &range.least, fault) ||
        !plain_read_count(object->spec, "maxReplicaCount", &range.most, fault))
        return false;
    double paused = -1;
    txt_number(
        txt_get(txt_get(object->metadata, "annotations"), "autoscaling.keda.sh/paused-replicas"),
        &paused);
    if (paused >= 0 && paused <= INT32_MAX)
        range.least = range.most = floor(paused);
    return set_range(cluster, object, range, fault);
}

double plain_apply_range(const plain_cluster *cluster, plain_owner *owner, double count) {
    plain_range *range = &owner->range;
    range->is_applied = true;
    if (range->tag && cluster->replicas)
        return strcasecmp(cluster->replicas, "max") == 0 ? range->most : range->least;
    /* An HPA leaves alone a workload that was scaled to 0. */
    if (!range->tag || (count == 0 && !range->by_keda))
        return count;
    return fmin(fmax(count, range->least), range->most);
}

static bool needs_resizing(const plain_cluster *cluster, const plain_owner *owner) {
    return owner->range.tag && !owner->range.is_applied &&
           (cluster->replicas || owner->live < owner->range.least);
}

bool plain_model_targets(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->owners); i++) {
        plain_owner *owner = plain_at(&cluster->owners, i);
        if (!needs_resizing(cluster, owner) || owner->template != TXT_NONE ||
            owner->sample == TXT_NONE)
            continue;
        const plain_pod sample = *plain_pod_at(cluster, owner->sample);
        const char *name = cluster->owners.names.at[i];
        if ((owner->template = plain_table_add(&cluster->pods, name)) == TXT_NONE)
            return false;
        plain_pod *template = plain_pod_at(cluster, owner->template);
        *template = sample;
        template->role = PLAIN_TEMPLATE;
        template->owner = i;
        template->node = TXT_NONE;
        template->nominated = template->leaving = template->ready = false;
    }
    return true;
}

void plain_warn_of_ranges(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->owners); i++) {
        const plain_owner *owner = plain_at(&cluster->owners, i);
        if (owner->range.tag && !owner->range.is_applied && owner->live == 0)
            plain_notify(
                cluster, PLAIN_NOTICE_NO_TARGET, owner->range.tag, cluster->owners.names.at[i],
                "is scaled by the %s %s, but neither its template nor a Pod of it is in the input.",
                owner->range.by_keda ? "ScaledObject" : "HorizontalPodAutoscaler",
                owner->range.name);
    }
}
