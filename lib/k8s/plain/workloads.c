/* Workloads whose operators make Pods from one or more templates. One table says where each kind
 * keeps its templates and counts. Each template is marked as the operator would mark its Pods, and
 * gangs.c then makes gangs by those marks. */
#include <math.h>
#include <string.h>

#include "k8s/edit.h"
#include "k8s/manifest.h"
#include "k8s/plain/cluster.h"
#include "text/number.h"

/* Paths are from the object's spec or, with `each`, from an entry there. */
typedef struct pod_set {
    const char *each; /* a list of named entries, or a map by name */
    const char *name; /* without `each` */
    const char *template, *or_template, *template_name; /* the last is a PodTemplate's */
    const char *count, *at_most;                        /* 1 and no limit, where they are absent */
    double less;
    const char *replicas; /* how many times the set is made */
} pod_set;

typedef struct workload_kind {
    const char *group, *kind;
    const plain_family *family; /* NULL if its Pods make no gang */
    const pod_set *sets;
    size_t set_count;
    const char *suspend, *managed_by, *minimum;
    plain_resolver *resolve;
    plain_hold hold;
    bool serves; /* it keeps its Pods running, so it always asks for those that it lacks */
} workload_kind;

#define SETS(...)                                                                                  \
    .sets = (const pod_set[]){__VA_ARGS__},                                                        \
    .set_count = sizeof((const pod_set[]){__VA_ARGS__}) / sizeof(pod_set)
#define KUBEFLOW(name, specs)                                                                      \
    {                                                                                              \
        "kubeflow.org", name, &plain_families[PLAIN_OF_KUBEFLOW],                                  \
            SETS({.each = (specs), .template = "template", .count = "replicas"}),                  \
            .suspend = "runPolicy.suspend", .managed_by = "runPolicy.managedBy",                   \
            .minimum = "runPolicy.schedulingPolicy.minAvailable"                                   \
    }
#define JOB_SET(group, name, resolver)                                                             \
    {                                                                                              \
        group, name, &plain_families[PLAIN_OF_JOBSET],                                             \
            SETS({.each = "replicatedJobs",                                                        \
                  .template = "template.spec.template",                                            \
                  .count = "template.spec.parallelism",                                            \
                  .at_most = "template.spec.completions",                                          \
                  .replicas = "replicas"}),                                                        \
            .suspend = "suspend", .managed_by = "managedBy", .resolve = (resolver)                 \
    }

static const workload_kind kinds[] = {
    {"leaderworkerset.x-k8s.io", "LeaderWorkerSet", &plain_families[PLAIN_OF_LWS],
     SETS({.name = "0",
           .template = "leaderWorkerTemplate.leaderTemplate",
           .or_template = "leaderWorkerTemplate.workerTemplate",
           .replicas = "replicas"},
          {.name = "1",
           .template = "leaderWorkerTemplate.workerTemplate",
           .count = "leaderWorkerTemplate.size",
           .less = 1,
           .replicas = "replicas"}),
     .serves = true},
    JOB_SET("jobset.x-k8s.io", "JobSet", NULL),
    JOB_SET("trainer.kubeflow.org", "TrainJob", plain_resolve_train_job),
    KUBEFLOW("PyTorchJob", "pytorchReplicaSpecs"),
    KUBEFLOW("MPIJob", "mpiReplicaSpecs"),
    KUBEFLOW("TFJob", "tfReplicaSpecs"),
    KUBEFLOW("XGBoostJob", "xgbReplicaSpecs"),
    KUBEFLOW("PaddleJob", "paddleReplicaSpecs"),
    KUBEFLOW("JAXJob", "jaxReplicaSpecs"),
    KUBEFLOW("MXJob", "mxReplicaSpecs"),
    {"batch.volcano.sh", "Job", &plain_families[PLAIN_OF_VOLCANO],
     SETS({.each = "tasks", .template = "template", .count = "replicas"}),
     .minimum = "minAvailable"},
    {"sparkoperator.k8s.io", "SparkApplication", &plain_families[PLAIN_OF_SPARK],
     SETS({.each = "roles", .template = "template", .count = "replicas"}), .suspend = "suspend",
     .resolve = plain_resolve_spark},
    {"autoscaling.x-k8s.io", "ProvisioningRequest", &plain_families[PLAIN_OF_REQUEST],
     SETS({.each = "podSets", .template_name = "podTemplateRef.name", .count = "count"})},
    {NULL, "CronJob",
     SETS({.template = "jobTemplate.spec.template",
           .count = "jobTemplate.spec.parallelism",
           .at_most = "jobTemplate.spec.completions"}),
     .hold = PLAIN_HOLD_SCHEDULE},
    {"agents.x-k8s.io", "Sandbox", SETS({.template = "podTemplate", .count = "replicas"}),
     .serves = true},
};

/* Kinds that hold other workloads: whole objects, or with `inner_kind` named specs of that kind. */
static const struct wrapper {
    const char *group, *kind, *each, *inner, *inner_version, *inner_kind;
} wrappers[] = {
    {"workload.codeflare.dev", "AppWrapper", "components", "template", NULL, NULL},
    {"disaggregatedset.x-k8s.io", "DisaggregatedSet", "roles", NULL, "leaderworkerset.x-k8s.io/v1",
     "LeaderWorkerSet"},
};

static const workload_kind *kind_of(const plain_object *object) {
    for (const workload_kind *row = kinds; row < kinds + K8S_COUNT(kinds); row++)
        if (strcmp(object->kind, row->kind) == 0 && plain_is_of_group(object->version, row->group))
            return row;
    return NULL;
}

static const struct wrapper *wrapper_of(const plain_object *object) {
    for (const struct wrapper *row = wrappers; row < wrappers + K8S_COUNT(wrappers); row++)
        if (strcmp(object->kind, row->kind) == 0 && plain_is_of_group(object->version, row->group))
            return row;
    return NULL;
}

static bool read_wrapped(plain_cluster *cluster, const plain_object *object, const cJSON *entry,
                         plain_hold hold) {
    const struct wrapper *row = wrapper_of(object);
    plain_object inner = {.root = row->inner ? txt_get(entry, row->inner) : entry,
                          .version = row->inner_version,
                          .hold = hold};
    inner.kind = row->inner_kind ? row->inner_kind : plain_filled(txt_get(inner.root, "kind"));
    if (row->inner_kind) {
        txt_truncate(&cluster->key, 0);
        txt_printf(&cluster->key, "%s-", object->name);
        txt_put(&cluster->key, txt_text(txt_get(entry, "name")));
        if (cluster->key.failed || !(inner.name = plain_keep_text(cluster, cluster->key.data)))
            return false;
    }
    return !inner.kind || plain_read_inner(cluster, object, inner);
}

/* One that runs in a cluster has made its workloads, under names of its own choosing. */
static bool read_wrapper(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    const char *each = wrapper_of(object)->each;
    bool is_suspended = plain_is_true(txt_get(object->spec, "suspend"));
    if ((txt_get(object->metadata, "uid") && !is_suspended) ||
        !txt_first(txt_get(object->spec, each)))
        return plain_note_unread(cluster, object, fault);
    if (!plain_expect_list(object->spec, each, fault))
        return false;
    TXT_EACH(entry, txt_get(object->spec, each)) {
        if (!read_wrapped(cluster, object, entry,
                          is_suspended ? PLAIN_HOLD_SUSPENDED : object->hold))
            return false;
    }
    return true;
}

static bool keep_workload(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    cluster->has_work = true;
    return plain_store_object(cluster, object, fault);
}

plain_reader *plain_reader_of_workload(const plain_object *object) {
    return kind_of(object) ? keep_workload : wrapper_of(object) ? read_wrapper : NULL;
}

/* One template of an object. */
typedef struct part {
    const plain_object *object;
    const cJSON *spec; /* the object's */
    const plain_family *family;
    const char *name;
    const cJSON *entry, *template;
    double count, replicas;
    size_t owner;
    plain_hold hold;
} part;

static const char *exclusive_key(const part *in) {
    const char *key = in->family ? in->family->exclusive : NULL;
    const char *own =
        key ? plain_filled(txt_get(txt_at(in->entry, "template.metadata.annotations"), key)) : NULL;
    return own || !key ? own
                       : plain_filled(txt_get(txt_get(in->object->metadata, "annotations"), key));
}

static bool add_test(cJSON *tests, const char *key, const char *test, const char *value) {
    cJSON *entry = k8s_open_map(tests, NULL);
    return k8s_put_text(entry, "key", key) && k8s_put_text(entry, "operator", test) &&
           (!value || k8s_put_text(k8s_open_list(entry, "values"), NULL, value));
}

/* The anti-affinity that the operator's webhook adds. Its affinity is the gang's `within`. */
static bool keep_others_out(cJSON *template, const char *topology, const char *label,
                            const char *replica) {
    cJSON *affinity = k8s_open_map(k8s_open_map(template, "spec"), "affinity");
    cJSON *term = k8s_open_map(
        k8s_open_list(k8s_open_map(affinity, "podAntiAffinity"), PLAIN_REQUIRED), NULL);
    cJSON *tests = k8s_open_list(k8s_open_map(term, "labelSelector"), "matchExpressions");
    return k8s_put_text(term, "topologyKey", topology) && add_test(tests, label, "Exists", NULL) &&
           add_test(tests, label, "NotIn", replica);
}

static bool mark_exclusive(plain_cluster *cluster, const part *in, cJSON *template,
                           const char *index) {
    const char *topology = exclusive_key(in);
    if (!topology)
        return true;
    cJSON *metadata = k8s_open_map(template, "metadata");
    txt_truncate(&cluster->key, 0);
    txt_printf(&cluster->key, "%s-%s-%s", in->object->name,
               in->family->gang_per_index ? "group" : in->name, index);
    const char *replica = txt_string(&cluster->key);
    return !cluster->key.failed &&
           k8s_put_text(k8s_open_map(metadata, "annotations"), in->family->exclusive, topology) &&
           k8s_put_text(k8s_open_map(metadata, "labels"), in->family->replica, replica) &&
           keep_others_out(template, topology, in->family->replica, replica);
}

/* `index` is NULL for a template that stands for all the replicas. */
static bool mark(plain_cluster *cluster, const part *in, cJSON *template, const char *index) {
    const plain_family *family = in->family;
    if (!family)
        return true;
    cJSON *labels = k8s_open_map(k8s_open_map(template, "metadata"), "labels");
    return k8s_put_text(labels, family->name, in->object->name) &&
           (!family->part || k8s_put_text(labels, family->part, in->name)) &&
           (!family->index || !index ||
            (k8s_put_text(labels, family->index, index) &&
             mark_exclusive(cluster, in, template, index)));
}

static bool add_template(plain_cluster *cluster, const part *in, const char *index, bool is_first,
                         txt_fault *fault) {
    plain_object object = *in->object;
    object.is_checked = !is_first;
    object.claim_templates = txt_at(in->spec, "leaderWorkerTemplate.volumeClaimTemplates");
    txt_digits number = txt_format_number((double)plain_count(&cluster->pods));
    plain_pod *pod = plain_add_pod(
        cluster,
        &(plain_object){.kind = "Part", .space = "", .name = number.text, .tag = object.tag});
    cJSON *template = pod ? cJSON_Duplicate(in->template, true) : NULL;
    bool ok = template && mark(cluster, in, template, index);
    if (ok) {
        pod->role = PLAIN_TEMPLATE;
        pod->is_part = true;
        pod->owner = in->owner;
        pod->hold = in->hold;
        pod->count = in->count * (index ? 1 : in->replicas);
        pod->gaps = index ? 0 : 1U << PLAIN_GAP_GANG;
        if (txt_get(txt_get(object.metadata, "annotations"),
                    PLAIN_LWS "subgroup-exclusive-topology"))
            pod->gaps |= 1U << PLAIN_GAP_GANG;
        if (txt_first(txt_get(in->spec, "volumeClaimPolicies")))
            pod->gaps |= 1U << PLAIN_GAP_VOLUMES;
        ok = plain_read_template(cluster, &object, template, pod, fault);
    }
    cJSON_Delete(template);
    return ok;
}

static bool add_replicas(plain_cluster *cluster, const part *in, txt_fault *fault) {
    if (in->count <= 0)
        return true;
    if (in->replicas > 1 && (double)cluster->gangs.replicas + in->replicas > PLAIN_MAX_GANGS)
        return add_template(cluster, in, NULL, true, fault);
    cluster->gangs.replicas += (size_t)in->replicas;
    for (size_t i = 0; i < (size_t)in->replicas; i++)
        if (!add_template(cluster, in, txt_format_number((double)i).text, i == 0, fault))
            return false;
    return true;
}

static const cJSON *find_template(plain_cluster *cluster, const pod_set *set, const part *in) {
    if (set->template_name) {
        const plain_object *named =
            plain_find_object(cluster, "PodTemplate", in->object->space,
                              plain_filled(txt_at(in->entry, set->template_name)));
        return named ? txt_get(named->root, "template") : NULL;
    }
    const cJSON *template = txt_at(in->entry, set->template);
    return template || !set->or_template ? template : txt_at(in->entry, set->or_template);
}

static bool read_part(plain_cluster *cluster, const pod_set *set, part in, txt_fault *fault) {
    double most = INFINITY;
    in.count = in.replicas = 1;
    if (!plain_read_count(in.entry, set->count, &in.count, fault) ||
        !plain_read_count(in.entry, set->at_most, &most, fault) ||
        !plain_read_count(in.entry, set->replicas, &in.replicas, fault))
        return false;
    in.count = fmin(in.count, most) - set->less;
    if (set->replicas && !set->each)
        in.replicas = plain_apply_range(cluster, plain_at(&cluster->owners, in.owner), in.replicas);
    in.template = find_template(cluster, set, &in);
    if (!txt_is_map(in.template) || !txt_get(in.template, "spec")) {
        if (in.count > 0)
            plain_notify_of(cluster, PLAIN_NOTICE_NO_TEMPLATE, in.object,
                            "lacks %s%s, so those Pods are left out.",
                            set->template ? set->template : "a PodTemplate that it names",
                            set->template ? ".spec" : "");
        return true;
    }
    if (!in.hold && k8s_find(txt_get(in.entry, "dependsOn"), "status", "Complete"))
        in.hold = PLAIN_HOLD_DEPENDENCY;
    return add_replicas(cluster, &in, fault);
}

static bool read_set(plain_cluster *cluster, const pod_set *set, part in, txt_fault *fault) {
    in.entry = in.spec;
    in.name = set->name;
    if (!set->each)
        return read_part(cluster, set, in, fault);
    const cJSON *entries = txt_get(in.spec, set->each);
    if (!txt_first(entries))
        plain_notify_of(cluster, PLAIN_NOTICE_NO_TEMPLATE, in.object,
                        "has no spec.%s, so its Pods are left out.", set->each);
    TXT_EACH(entry, entries) {
        in.entry = entry;
        in.name = txt_is_map(entries) ? entry->string : plain_filled(txt_get(entry, "name"));
        if (!in.name)
            in.name = "pods";
        if (!read_part(cluster, set, in, fault))
            return false;
    }
    return true;
}

/* An elastic job counts only its workers. Volcano's minimum is by default that of its tasks. */
static bool read_minimum(const workload_kind *row, const cJSON *spec, plain_job *job,
                         txt_fault *fault) {
    if (!plain_read_count(spec, "elasticPolicy.minReplicas", &job->minimum, fault))
        return false;
    job->minimum += txt_at(spec, "pytorchReplicaSpecs.Master") != NULL;
    job->least = txt_get(spec, "tasks");
    TXT_EACH(task, job->least) {
        double least = 1;
        if (!plain_read_count(task, "replicas", &least, fault) ||
            !plain_read_count(task, "minAvailable", &least, fault))
            return false;
        job->minimum = least + (isnan(job->minimum) ? 0 : job->minimum);
    }
    return plain_read_count(spec, row->minimum, &job->minimum, fault);
}

static bool has_ended(const plain_object *object) {
    static const char *const ends[] = {
        "Complete",       "Completed",       "Succeeded", "Failed", "Aborted", "Terminated",
        "BookingExpired", "CapacityRevoked", "COMPLETED", "FAILED", NULL};
    return txt_get(object->metadata, "deletionTimestamp") ||
           plain_has_condition(object->status, ends) ||
           plain_is_among(txt_text(txt_at(object->status, "state.phase")), ends) ||
           plain_is_among(txt_text(txt_at(object->status, "applicationState.state")), ends);
}

static plain_hold hold_of(const workload_kind *row, const plain_object *object) {
    const char *class = txt_text(txt_get(object->spec, "provisioningClassName"));
    if (class && txt_starts_with(class, "check-capacity."))
        return PLAIN_HOLD_CHECK;
    return row->suspend && plain_is_true(txt_at(object->spec, row->suspend)) ? PLAIN_HOLD_SUSPENDED
                                                                             : row->hold;
}

static bool read_sets(plain_cluster *cluster, const workload_kind *row, part in, txt_fault *fault) {
    const plain_object *object = in.object;
    if (row->family) {
        size_t number = plain_add_job(cluster, row->family, object->space, object->name);
        plain_job *job = number == TXT_NONE ? NULL : plain_at(&cluster->gangs.jobs, number);
        if (!job || !read_minimum(row, object->spec, job, fault))
            return false;
        job->is_read = true;
        /* A job's counts do not tell which of its Pods have finished, and are not made again. */
        job->yields = !row->family->part || (!row->serves && txt_get(object->metadata, "uid"));
    }
    for (size_t i = 0; i < row->set_count; i++)
        if (!read_set(cluster, &row->sets[i], in, fault))
            return false;
    return true;
}

static bool expand(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    const workload_kind *row = kind_of(object);
    /* While a CronJob's Job runs, that Job asks for the Pods. */
    if (has_ended(object) ||
        (row->hold == PLAIN_HOLD_SCHEDULE && txt_first(txt_get(object->status, "active"))) ||
        (row->managed_by &&
         plain_runs_elsewhere(cluster, object, txt_at(object->spec, row->managed_by))))
        return true;
    part in = {.object = object,
               .spec = object->spec,
               .family = row->family,
               .hold = hold_of(row, object),
               .owner = plain_add_owner(cluster, object->kind, object->space, object->name)};
    if (in.owner == TXT_NONE)
        return false;
    if (!row->resolve)
        return read_sets(cluster, row, in, fault);
    cJSON *resolved = NULL;
    bool ok = row->resolve(cluster, object, &resolved, fault);
    in.spec = resolved;
    ok = ok && (!resolved || read_sets(cluster, row, in, fault));
    cJSON_Delete(resolved);
    return ok;
}

bool plain_expand_workloads(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->kept); i++) {
        const plain_object *object = plain_at(&cluster->kept, i);
        if (kind_of(object) && !plain_run_reader(cluster, expand, object))
            return false;
    }
    return true;
}
