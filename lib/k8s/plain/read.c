/* Hands each object to the file that knows its kind. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "k8s/plain/cluster.h"

static bool read_priority_class(plain_cluster *cluster, const plain_object *object,
                                txt_fault *fault) {
    const cJSON *value = txt_get(object->root, "value");
    double *priority = plain_table_open(&cluster->priorities, object->name);
    if (!priority)
        return false;
    if (value && !txt_number(value, priority))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(value), "value must be a number.");
    /* Of several defaults, the lowest holds. */
    bool is_default = false;
    if (txt_flag(txt_get(object->root, "globalDefault"), &is_default) && is_default)
        cluster->default_priority = fmin(cluster->default_priority, *priority);
    return true;
}

static bool read_limit(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    (void)fault;
    return txt_names_add(&cluster->limited, object->space) != TXT_NONE;
}

/* Even an empty one shows that a claim which is not in the input does not exist. */
static bool read_claim_list(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    (void)object;
    (void)fault;
    cluster->lists_claims = true;
    return true;
}

static const plain_kind kinds[] = {
    {NULL, "Pod", plain_read_pod},
    {NULL, "PodList", plain_read_pod_list},
    {NULL, "Deployment", plain_read_controller},
    {NULL, "ReplicaSet", plain_read_controller},
    {NULL, "ReplicationController", plain_read_controller},
    {NULL, "StatefulSet", plain_read_controller},
    {NULL, "Job", plain_read_controller},
    {NULL, "DaemonSet", plain_read_controller},
    {NULL, "PodDisruptionBudget", plain_read_budget},
    {NULL, "PriorityClass", read_priority_class},
    {NULL, "LimitRange", read_limit},
    {NULL, "ResourceQuota", read_limit},
    {NULL, "HorizontalPodAutoscaler", plain_read_autoscaler},
    {"keda.sh", "ScaledObject", plain_read_scaled_object},
    {NULL, "Namespace", plain_store_object},
    {NULL, "PersistentVolumeClaim", plain_store_object},
    {NULL, "PersistentVolumeClaimList", read_claim_list},
    {NULL, "PersistentVolume", plain_store_object},
    {NULL, "StorageClass", plain_store_object},
    {NULL, "CSINode", plain_store_object},
    {NULL, "PodTemplate", plain_store_object},
    {NULL, "ResourceClaim", plain_store_object},
    {NULL, "ResourceClaimTemplate", plain_store_object},
    {NULL, "ResourceSlice", plain_store_object},
    {NULL, "DeviceClass", plain_store_object},
    {NULL, "Workload", plain_store_object},
    {NULL, "PodGroup", plain_read_pod_group},
    {"scheduling.x-k8s.io", "PodGroup", plain_read_pod_group},
    {"scheduling.volcano.sh", "PodGroup", plain_read_pod_group},
    {"scheduling.run.ai", "PodGroup", plain_read_pod_group},
    {"trainer.kubeflow.org", "TrainingRuntime", plain_store_object},
    {"trainer.kubeflow.org", "ClusterTrainingRuntime", plain_store_object},
    {0},
};

static plain_reader *find_reader(const plain_kind *row, const plain_object *object) {
    for (; row->kind; row++)
        if (strcmp(object->kind, row->kind) == 0 && plain_is_of_group(object->version, row->group))
            return row->read;
    return NULL;
}

static plain_reader *reader_of(const plain_object *object) {
    plain_reader *read = find_reader(kinds, object);
    if (read || (read = find_reader(plain_supply_kinds, object)) ||
        (read = plain_reader_of_workload(object)))
        return read;
    return plain_reader_of_unknown(object);
}

/* The kind that the object's differs from only in letter case, or NULL. */
static const char *find_meant(const plain_kind *row, const plain_object *object) {
    for (; row->kind; row++)
        if (strcasecmp(object->kind, row->kind) == 0 &&
            plain_is_of_group(object->version, row->group))
            return row->kind;
    return NULL;
}

static void find_parts(plain_object *object) {
    object->metadata = txt_get(object->root, "metadata");
    object->spec = txt_get(object->root, "spec");
    object->status = txt_get(object->root, "status");
    object->claim_templates = txt_get(object->spec, "volumeClaimTemplates");
}

bool plain_store_object(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    (void)fault;
    plain_object copy = *object;
    copy.kind = plain_keep_text(cluster, object->kind);
    copy.name = plain_keep_text(cluster, object->name);
    plain_object *kept = plain_table_open(
        &cluster->kept, plain_key(cluster, object->kind, object->space, object->name));
    if (!kept || !copy.kind || !copy.name ||
        (object->version && !(copy.version = plain_keep_text(cluster, object->version))) ||
        !(copy.root = cJSON_Duplicate(object->root, true)))
        return false;
    find_parts(&copy);
    cJSON_Delete((cJSON *)kept->root);
    *kept = copy;
    return true;
}

const plain_object *plain_find_object(plain_cluster *cluster, const char *kind, const char *space,
                                      const char *name) {
    const char *key = name ? plain_key(cluster, kind, space ? space : "default", name) : NULL;
    return plain_table_find(&cluster->kept, key);
}

bool plain_is_live(const plain_object *object) {
    return txt_get(object->metadata, "uid") || txt_get(object->metadata, "resourceVersion") ||
           txt_get(object->status, "phase") || plain_filled(txt_get(object->spec, "nodeName"));
}

bool plain_run_reader(plain_cluster *cluster, plain_reader *read, const plain_object *object) {
    txt_fault fault;
    fault.status = SCALEPLAN_OK;
    if (plain_expect_map(object->root, "spec", &fault) &&
        plain_expect_map(object->root, "status", &fault) && read(cluster, object, &fault))
        return true;
    if (fault.status == SCALEPLAN_OK || fault.status == SCALEPLAN_ERROR_MEMORY)
        return io_fail_memory(cluster->loader);
    /* Without a Pod, a Node or a budget that is there, a busy Node could be removed. */
    if (plain_is_live(object) && read != plain_read_pod && read != plain_read_budget &&
        !find_reader(plain_supply_kinds, object)) {
        plain_notify_of(cluster, PLAIN_NOTICE_ODD, object, "cannot be read, so it is left out: %s",
                        fault.message);
        return true;
    }
    txt_fault named;
    txt_fail(&named, fault.status, fault.line, "%s %.80s: %s", object->kind, object->name,
             fault.message);
    return io_fail_fault(cluster->loader, object->tag, &named);
}

static const char *text_or(const cJSON *item, const char *otherwise) {
    return plain_filled(item) ? plain_filled(item) : otherwise;
}

static const char *make_up_name(plain_cluster *cluster, const cJSON *metadata) {
    char name[96];
    snprintf(name, sizeof name, "%.63s%zu", text_or(txt_get(metadata, "generateName"), "unnamed-"),
             plain_count(&cluster->pods) + plain_count(&cluster->budgets) +
                 plain_count(&cluster->kept) + plain_count(&cluster->unread));
    txt_drop_cut_characters(name);
    return plain_keep_text(cluster, name);
}

/* A Pod's reader does this for itself. */
static bool note_controller(plain_cluster *cluster, const plain_object *object) {
    const cJSON *controller = plain_controller_of(object->metadata);
    const char *kind = plain_filled(txt_get(controller, "kind")),
               *name = plain_filled(txt_get(controller, "name"));
    if (!kind || !name)
        return true;
    size_t owner = plain_add_owner(cluster, kind, object->space, name);
    if (owner != TXT_NONE)
        ((plain_owner *)plain_at(&cluster->owners, owner))->has_children = true;
    return owner != TXT_NONE;
}

/* `object` has its tree, kind and tag, and the namespace to fall back on. */
static bool read_object(plain_cluster *cluster, plain_object *object) {
    find_parts(object);
    object->version = text_or(txt_get(object->root, "apiVersion"), object->version);
    plain_reader *read = reader_of(object);
    if (!read) {
        const char *meant = find_meant(kinds, object);
        meant = meant ? meant : find_meant(plain_supply_kinds, object);
        return !meant || io_fail(cluster->loader, object->tag,
                                 "Kubernetes has no kind %s. Write kind: %s.", object->kind, meant);
    }
    object->space =
        plain_keep_word(cluster, text_or(txt_get(object->metadata, "namespace"), object->space));
    if (!object->name)
        object->name = plain_filled(txt_get(object->metadata, "name"));
    if (!object->name && read == plain_read_node)
        return io_fail(cluster->loader, object->tag,
                       "this Node has no name. Give it metadata.name.");
    if (!object->name)
        object->name = make_up_name(cluster, object->metadata);
    if (!object->space || !object->name ||
        (read != plain_read_pod && !note_controller(cluster, object)))
        return io_fail_memory(cluster->loader);
    return plain_run_reader(cluster, read, object);
}

bool plain_read_inner(plain_cluster *cluster, const plain_object *outer, plain_object inner) {
    inner.space = outer->space;
    inner.tag = io_tag_at(outer->tag, txt_line(inner.root));
    bool ok = read_object(cluster, &inner);
    cluster->last_read.space = NULL;
    return ok;
}

bool plain_read(plain_cluster *cluster, scaleplan_loader *loader, const io_input *input,
                const char *kind, const cJSON *object) {
    if (!cluster->loader) {
        cluster->queued = io_option(loader, "queued");
        cluster->replicas = io_option(loader, "replicas");
    }
    cluster->loader = loader;
    cluster->last_read.space = NULL;
    return read_object(cluster, &(plain_object){.kind = kind,
                                                .space = "default",
                                                .root = object,
                                                .tag = io_tag(input, txt_line(object))});
}
