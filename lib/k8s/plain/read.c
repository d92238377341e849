/* Hands each object to the file that knows its kind. */
#include <math.h>
#include <stdio.h>
#include <string.h>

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

static bool note_unread(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    (void)fault;
    size_t number = plain_table_add(&cluster->unread,
                                    plain_key(cluster, object->kind, object->space, object->name));
    if (number != TXT_NONE)
        *(plain_unread *)plain_at(&cluster->unread, number) =
            (plain_unread){object->tag, txt_get(object->metadata, "uid")};
    return number != TXT_NONE;
}

/* Custom resources reuse the names of built-in kinds: Volcano has a Job, and Longhorn a Node. */
static bool is_built_in(const char *version) {
    return !version || !strchr(version, '.') || !strchr(version, '/') ||
           strstr(version, ".k8s.io/");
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
    {0},
};

static bool holds_containers(const cJSON *tree) {
    TXT_EACH(entry, tree) {
        if (holds_containers(entry))
            return true;
    }
    return txt_is_list(txt_get(tree, "containers"));
}

static plain_reader *find_reader(const plain_kind *row, const char *kind, const char *version) {
    for (; row->kind; row++)
        if (strcmp(kind, row->kind) == 0 &&
            (row->group ? version && txt_starts_with(version, row->group) && version[strlen(row->group)] == '/' : is_built_in(version)))
            return row->read;
    return NULL;
}

static plain_reader *reader_of(const char *kind, const cJSON *object) {
    /* These make Pods even with no template of one in their spec. */
    static const char *const make_pods[] = {
        "Job", "TrainJob", "SparkApplication", "Rollout", "Workflow", "InferenceService", NULL};
    const char *version = txt_text(txt_get(object, "apiVersion"));
    plain_reader *read = find_reader(kinds, kind, version);
    if (read || (read = find_reader(plain_supply_kinds, kind, version)))
        return read;
    return plain_is_among(kind, make_pods) || holds_containers(txt_get(object, "spec"))
               ? note_unread
               : NULL;
}

static const char *text_or(const cJSON *item, const char *otherwise) {
    return plain_filled(item) ? plain_filled(item) : otherwise;
}

bool plain_read(plain_cluster *cluster, scaleplan_loader *loader, const io_input *input,
                const char *kind, const cJSON *object) {
    cluster->loader = loader;
    cluster->last_read.space = NULL;
    plain_reader *read = reader_of(kind, object);
    if (!read)
        return true;
    const cJSON *metadata = txt_get(object, "metadata");
    plain_object found = {
        .kind = kind,
        .space = plain_keep_word(cluster, text_or(txt_get(metadata, "namespace"), "default")),
        .name = plain_filled(txt_get(metadata, "name")),
        .root = object,
        .metadata = metadata,
        .spec = txt_get(object, "spec"),
        .status = txt_get(object, "status"),
        .tag = io_tag(input, txt_line(object)),
    };
    if (!found.space)
        return io_fail_memory(loader);
    if (!found.name && read == plain_read_node)
        return io_fail(loader, found.tag, "this Node has no name. Give it metadata.name.");
    if (!found.name) {
        char name[96];
        snprintf(name, sizeof name, "%.63s%zu",
                 text_or(txt_get(metadata, "generateName"), "unnamed-"),
                 plain_count(&cluster->pods) + plain_count(&cluster->budgets));
        txt_drop_cut_characters(name);
        if (!(found.name = plain_keep_word(cluster, name)))
            return io_fail_memory(loader);
    }
    txt_fault fault;
    fault.status = SCALEPLAN_OK;
    if (plain_expect_map(object, "spec", &fault) && plain_expect_map(object, "status", &fault) &&
        read(cluster, &found, &fault))
        return true;
    if (fault.status == SCALEPLAN_OK || fault.status == SCALEPLAN_ERROR_MEMORY)
        return io_fail_memory(loader);
    txt_fault named;
    txt_fail(&named, fault.status, fault.line, "%s %.80s: %s", kind, found.name, fault.message);
    return io_fail_fault(loader, found.tag, &named);
}
