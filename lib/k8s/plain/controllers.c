/* Kubernetes' own controllers, each as a template with the count of Pods that it wants. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/plain/cluster.h"

size_t plain_add_owner(plain_cluster *cluster, const char *kind, const char *space,
                       const char *name) {
    size_t known = plain_count(&cluster->owners);
    size_t number = plain_table_add(&cluster->owners, plain_key(cluster, kind, space, name));
    if (number == known)
        *(plain_owner *)plain_at(&cluster->owners, number) = (plain_owner){
            .parent = TXT_NONE, .template = TXT_NONE, .sample = TXT_NONE, .surge = NAN};
    return number;
}

/* A DaemonSet owns only Pods that it controls, so hand-written ones need not say so. */
const cJSON *plain_controller_of(const cJSON *metadata) {
    TXT_EACH(reference, txt_get(metadata, "ownerReferences")) {
        bool controls = txt_equals(txt_get(reference, "kind"), "DaemonSet");
        txt_flag(txt_get(reference, "controller"), &controls);
        if (controls)
            return reference;
    }
    return NULL;
}

size_t plain_root_owner(const plain_cluster *cluster, const plain_pod *pod) {
    const plain_owner *owner = plain_at(&cluster->owners, pod->owner);
    return owner->parent == TXT_NONE ? pod->owner : owner->parent;
}

/* How many there are in "1,3-5,7". */
static double count_indexes(const char *text) {
    double count = 0;
    while (text && *text >= '0' && *text <= '9') {
        char *end;
        double first = (double)strtoull(text, &end, 10);
        double last = *end == '-' ? (double)strtoull(end + 1, &end, 10) : first;
        count += fmax(0, last - first + 1);
        text = end + (*end == ',');
    }
    return count;
}

bool plain_runs_elsewhere(plain_cluster *cluster, const plain_object *object,
                          const cJSON *manager) {
    static const char *const own[] = {"kubernetes.io/job-controller",
                                      "jobset.sigs.k8s.io/jobset-controller",
                                      "kubeflow.org/training-operator",
                                      "kubeflow.org/mpi-operator",
                                      "trainer.kubeflow.org/trainjob-controller",
                                      "workload.codeflare.dev/appwrapper-controller",
                                      "ray.io/kuberay-operator",
                                      NULL};
    if (!plain_filled(manager) || plain_is_among(plain_filled(manager), own))
        return false;
    plain_notify_of(cluster, PLAIN_NOTICE_ELSEWHERE, object,
                    "is managed by %s, so its Pods are taken to run in another cluster.",
                    plain_filled(manager));
    return true;
}

static bool read_job_count(plain_cluster *cluster, const plain_object *job, double *count,
                           txt_fault *fault) {
    static const char *const ends[] = {"Complete", "Failed", "SuccessCriteriaMet", "FailureTarget",
                                       NULL};
    double completions = NAN, succeeded = 0;
    if (!plain_read_count(job->spec, "parallelism", count, fault) ||
        !plain_read_count(job->spec, "completions", &completions, fault) ||
        !plain_read_count(job->status, "succeeded", &succeeded, fault))
        return false;
    double failed = count_indexes(txt_text(txt_get(job->status, "failedIndexes")));
    /* Without completions it works off a queue, and one success means that the queue is empty. */
    if (plain_has_condition(job->status, ends) || (isnan(completions) && succeeded > 0) ||
        plain_runs_elsewhere(cluster, job, txt_get(job->spec, "managedBy")))
        *count = 0;
    else if (!isnan(completions))
        *count = fmin(*count, fmax(0, completions - succeeded - failed));
    return true;
}

/* A Job with a podFailurePolicy must see how a Pod ended before it replaces it. */
static bool awaits_end(const plain_object *object) {
    const cJSON *policy = txt_get(object->spec, "podReplacementPolicy");
    return policy ? txt_equals(policy, "Failed") || txt_equals(policy, "TerminationComplete")
                  : txt_get(object->spec, "podFailurePolicy") != NULL;
}

static bool read_owners(plain_cluster *cluster, const plain_object *object, plain_pod *pod) {
    pod->owner = plain_add_owner(cluster, object->kind, object->space, object->name);
    const cJSON *controller = plain_controller_of(object->metadata);
    const char *name = txt_text(txt_get(controller, "name"));
    if (pod->owner == TXT_NONE || !name || !txt_equals(txt_get(controller, "kind"), "Deployment"))
        return pod->owner != TXT_NONE;
    size_t parent = plain_add_owner(cluster, "Deployment", object->space, name);
    ((plain_owner *)plain_at(&cluster->owners, pod->owner))->parent = parent;
    return parent != TXT_NONE;
}

bool plain_read_template(plain_cluster *cluster, const plain_object *object, const cJSON *template,
                         plain_pod *pod, txt_fault *fault) {
    if (!pod->hold)
        pod->hold = object->hold;
    if (!pod->hold && txt_first(txt_at(template, "spec.schedulingGates")))
        pod->hold = PLAIN_HOLD_GATE;
    pod->is_suspended = pod->hold == PLAIN_HOLD_SUSPENDED;
    if (cluster->queued)
        pod->hold = PLAIN_NOT_HELD;
    pod->is_what_if = !txt_get(object->metadata, "uid");
    pod->labels =
        plain_labels_add(&cluster->labels, object->space, txt_at(template, "metadata.labels"));
    if (pod->labels != TXT_NONE && plain_expect_map(template, "spec", fault) &&
        plain_read_shape(cluster, object, template, pod, fault))
        return true;
    pod->role = PLAIN_GONE;
    return false;
}

bool plain_read_controller(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    plain_pod *pod = plain_add_pod(cluster, object);
    if (!pod || !read_owners(cluster, object, pod))
        return false;
    bool is_job = strcmp(object->kind, "Job") == 0;
    if (is_job ? !read_job_count(cluster, object, &pod->count, fault)
               : !plain_read_count(object->spec, "replicas", &pod->count, fault))
        return false;
    plain_owner *owner = plain_at(&cluster->owners, pod->owner);
    owner->states_count = is_job || txt_get(object->spec, "replicas");
    if (!plain_read_count(object->spec, "ordinals.start", &owner->first_ordinal, fault))
        return false;
    owner->awaits_end = awaits_end(object);
    plain_read_strategy(object, owner);
    const cJSON *template = txt_get(object->spec, "template");
    if (!plain_expect_map(object->spec, "template", fault))
        return false;
    if (!txt_get(template, "spec"))
        plain_notify_of(cluster, PLAIN_NOTICE_NO_TEMPLATE, object,
                        "has no spec.template.spec, so its Pods are left out.");
    if (!txt_get(template, "spec") || txt_get(object->metadata, "deletionTimestamp"))
        return true;
    pod->role = strcmp(object->kind, "DaemonSet") == 0 ? PLAIN_DAEMON_SET : PLAIN_TEMPLATE;
    if (pod->role == PLAIN_DAEMON_SET)
        pod->count = 1;
    if (plain_is_true(txt_get(object->spec, "suspend")))
        pod->hold = PLAIN_HOLD_SUSPENDED;
    return plain_read_template(cluster, object, template, pod, fault);
}
