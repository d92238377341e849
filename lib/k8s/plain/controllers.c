/* Controllers as what-ifs: each asks for the replicas that it wants and that are not among the
 * Pods. */
#include <math.h>
#include <string.h>

#include "k8s/plain/cluster.h"

size_t plain_add_owner(plain_cluster *cluster, const char *kind, const char *space,
                       const char *name) {
    size_t known = plain_count(&cluster->owners);
    size_t number = plain_table_add(&cluster->owners, plain_key(cluster, kind, space, name));
    if (number == known)
        *(plain_owner *)plain_at(&cluster->owners, number) = (plain_owner){.parent = TXT_NONE};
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

static bool read_count(const cJSON *parent, const char *key, double *count, txt_fault *fault) {
    const cJSON *value = txt_get(parent, key);
    if (!value ||
        (txt_number(value, count) && *count >= 0 && *count <= INT32_MAX && *count == floor(*count)))
        return true;
    return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(value),
                    "%s must be a whole number, 0 or more.", key);
}

static bool has_ended(const plain_object *job) {
    static const char *const ends[] = {"Complete", "Failed", "SuccessCriteriaMet", "FailureTarget",
                                       NULL};
    TXT_EACH(condition, txt_get(job->status, "conditions")) {
        if (plain_is_among(txt_text(txt_get(condition, "type")), ends) &&
            txt_equals(txt_get(condition, "status"), "True"))
            return true;
    }
    return false;
}

static bool read_job_count(const plain_object *job, double *count, txt_fault *fault) {
    double completions = NAN, succeeded = 0;
    if (!read_count(job->spec, "parallelism", count, fault) ||
        !read_count(job->spec, "completions", &completions, fault) ||
        !read_count(job->status, "succeeded", &succeeded, fault))
        return false;
    bool suspended = false;
    txt_flag(txt_get(job->spec, "suspend"), &suspended);
    /* Without completions it works off a queue, and one success means that the queue is empty. */
    if (suspended || has_ended(job) || (isnan(completions) && succeeded > 0))
        *count = 0;
    else if (!isnan(completions))
        *count = fmin(*count, fmax(0, completions - succeeded));
    return true;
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

bool plain_read_controller(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    plain_pod *pod = plain_add_pod(cluster, object);
    if (!pod || !read_owners(cluster, object, pod))
        return false;
    bool is_job = strcmp(object->kind, "Job") == 0;
    if (is_job ? !read_job_count(object, &pod->count, fault)
               : !read_count(object->spec, "replicas", &pod->count, fault))
        return false;
    const cJSON *template = txt_get(object->spec, "template");
    const cJSON *spec = txt_get(template, "spec");
    if (!plain_expect_map(object->spec, "template", fault) ||
        !plain_expect_map(template, "spec", fault))
        return false;
    if (!spec)
        plain_warn(cluster, object->tag, "Give the whole manifest, not a patch of it.",
                   "%s %s has no spec.template.spec, so its Pods are left out.", object->kind,
                   object->name);
    if (!spec || txt_get(object->metadata, "deletionTimestamp") ||
        txt_first(txt_get(spec, "schedulingGates")))
        return true;
    pod->is_what_if = !txt_get(object->metadata, "uid");
    pod->role = strcmp(object->kind, "DaemonSet") == 0 ? PLAIN_DAEMON_SET : PLAIN_TEMPLATE;
    if (pod->role == PLAIN_DAEMON_SET)
        pod->count = 1;
    pod->labels =
        plain_labels_add(&cluster->labels, object->space, txt_at(template, "metadata.labels"));
    return pod->labels != TXT_NONE && plain_read_shape(cluster, object, spec, pod, fault);
}

size_t plain_root_owner(const plain_cluster *cluster, const plain_pod *pod) {
    const plain_owner *owner = plain_at(&cluster->owners, pod->owner);
    return owner->parent == TXT_NONE ? pod->owner : owner->parent;
}

/* Controllers and Pods are named alike in both tables. */
static bool was_read(const plain_cluster *cluster, size_t owner) {
    return plain_table_find(&cluster->pods, cluster->owners.names.at[owner]);
}

/* For Pods without their hash label: a ReplicaSet is its Deployment's name, a dash and a hash. */
static bool link_by_name(plain_cluster *cluster, size_t number) {
    plain_owner *owner = plain_at(&cluster->owners, number);
    const char *id = plain_id(&cluster->owners, number), *dash = strrchr(id, '-');
    if (owner->parent != TXT_NONE || !dash || was_read(cluster, number) ||
        !plain_is_kind(&cluster->owners, number, "ReplicaSet"))
        return true;
    txt_truncate(&cluster->key, 0);
    txt_put(&cluster->key, "Deployment ");
    txt_append(&cluster->key, id, (size_t)(dash - id));
    owner->parent = txt_names_find(&cluster->owners.names, txt_string(&cluster->key));
    return !cluster->key.failed;
}

static void count_live(plain_cluster *cluster, const plain_pod *pod) {
    if (pod->role != PLAIN_GATED && pod->role != PLAIN_WAITING && pod->role != PLAIN_BOUND)
        return;
    /* Other controllers replace a Pod as soon as it is deleted; a StatefulSet waits, but then the
     * room that the Pod held is free. */
    if (pod->leaving && !plain_is_kind(&cluster->owners, pod->owner, "StatefulSet"))
        return;
    plain_owner *owner = plain_at(&cluster->owners, pod->owner);
    plain_owner *root = plain_at(&cluster->owners, plain_root_owner(cluster, pod));
    owner->live++;
    root->live += root != owner;
    owner->sample = root->sample = pod;
}

static bool asks_for_more(const plain_shape *shape, const plain_shape *other) {
    for (size_t i = 0; i < shape->request_count; i++) {
        double had = 0;
        for (size_t j = 0; j < other->request_count; j++)
            if (other->requests[j].name == shape->requests[i].name)
                had = other->requests[j].millis;
        if (shape->requests[i].millis > had)
            return true;
    }
    return false;
}

static void count_missing(plain_cluster *cluster, plain_pod *template) {
    const plain_owner *owner = plain_at(&cluster->owners, template->owner);
    size_t root = plain_root_owner(cluster, template);
    bool parent_asks = root != template->owner && was_read(cluster, root);
    template->rolls_out =
        template->is_what_if &&
        owner->sample &&asks_for_more(plain_at(&cluster->shapes, template->shape),
                                      plain_at(&cluster->shapes, owner->sample->shape));
    template->count = parent_asks ? 0 : fmax(0, template->count - owner->live);
    if (template->count == 0)
        template->role = PLAIN_GONE;
}

bool plain_count_replicas(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->owners); i++)
        if (!link_by_name(cluster, i))
            return false;
    plain_pod *pods = cluster->pods.entries;
    for (size_t i = 0; i < plain_count(&cluster->pods); i++)
        count_live(cluster, &pods[i]);
    for (size_t i = 0; i < plain_count(&cluster->pods); i++)
        if (pods[i].role == PLAIN_TEMPLATE)
            count_missing(cluster, &pods[i]);
    return true;
}
