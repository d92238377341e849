/* KubeRay's head and worker groups as node types. */
#include <math.h>
#include <string.h>

#include "k8s/plain/spec.h"
#include "k8s/ray/ray.h"
#include "text/number.h"

enum {
    DEFAULT_IDLE_S = 60
};

bool ray_read_labels(k8s_source source, const cJSON *group, scaleplan_record *type) {
    const cJSON *labels;
    if (!k8s_read_map(source, group, "labels", &labels))
        return false;
    TXT_EACH(label, labels) {
        const char *value = "";
        if (!k8s_read_text(source, label, &value))
            return false;
        scaleplan_record_set_label(type, SCALEPLAN_FIELD_LABELS, label->string, value);
    }
    return true;
}

/* The accelerator that all the values of one expression stand for. */
static const char *accelerator_of_term(const cJSON *term) {
    TXT_EACH(expression, txt_get(term, "matchExpressions")) {
        if (!txt_equals(txt_get(expression, "operator"), "In"))
            continue;
        const char *key = txt_text(txt_get(expression, "key"));
        const cJSON *values = txt_get(expression, "values");
        const char *shared = k8s_accelerator_of_label(key, txt_text(txt_first(values)));
        TXT_EACH(value, values) {
            const char *own = k8s_accelerator_of_label(key, txt_text(value));
            shared = shared && own && !strcmp(own, shared) ? shared : NULL;
        }
        if (shared)
            return shared;
    }
    return NULL;
}

static const char *selected_accelerator(const plain_placement *placement, const cJSON **where) {
    TXT_EACH(label, placement->node_selector) {
        const char *accelerator = k8s_accelerator_of_label(label->string, txt_text(label));
        *where = label;
        if (accelerator)
            return accelerator;
    }
    *where = txt_get(placement->node_affinity, "nodeSelectorTerms");
    const char *shared = accelerator_of_term(txt_first(*where));
    TXT_EACH(term, *where) {
        const char *own = accelerator_of_term(term);
        shared = shared && own && !strcmp(own, shared) ? shared : NULL;
    }
    return shared;
}

static bool read_placement(ray_cluster *cluster, ray_group *group) {
    plain_placement placement;
    txt_fault fault = {0};
    if (!plain_read_placement(group->pod, &placement, &fault))
        return io_fail_fault(cluster->source.loader, k8s_tag(cluster->source, group->pod), &fault);
    group->node_selector = placement.node_selector;
    const cJSON *where;
    const cJSON *instance = txt_get(group->node_selector, "node.kubernetes.io/instance-type");
    const char *accelerator = selected_accelerator(&placement, &where);
    group->listed = ray_find_listed(cluster, group, txt_text(instance), false);
    if (!accelerator && group->listed) {
        accelerator = k8s_accelerator_of_host(group->listed);
        where = instance ? instance : group->spec;
    }
    ray_learn_accelerator(cluster, group, accelerator, k8s_tag(cluster->source, where),
                          "selects nodes with");
    return true;
}

static bool read_price(k8s_source source, const cJSON *template, scaleplan_record *type) {
    const cJSON *annotation = txt_get(txt_at(template, "metadata.annotations"), "scaleplan/price");
    double price = 0;
    if (!annotation)
        return true;
    if (!txt_number(annotation, &price) || price < 0)
        return k8s_fail_field(source, annotation, "a price per pod and hour, such as \"1.006\"");
    scaleplan_record_set_number(type, SCALEPLAN_FIELD_PRICE, price);
    return true;
}

bool ray_read_template(ray_cluster *cluster, ray_group *group, const cJSON *template) {
    if (!k8s_read_map(cluster->source, template, "spec", &group->pod) ||
        !read_price(cluster->source, template, group->type) ||
        !ray_derive_resources(cluster, group) || !read_placement(cluster, group))
        return false;
    ray_check_pod(cluster, group);
    return true;
}

/* Each TPU slice offers one resource, such as TPU-v4-16-head, by which Ray reserves all of it. */
static bool add_slice_head(ray_cluster *cluster, const ray_group *group) {
    static const struct {
        const char *accelerator, *generation;
        int cores;
    } chips[] = {{"tpu-v4-podslice", "v4", 2},       {"tpu-v5-lite-device", "v5e", 1},
                 {"tpu-v5-lite-podslice", "v5e", 1}, {"tpu-v5p-slice", "v5p", 2},
                 {"tpu-v6e-slice", "v6e", 1},        {"tpu7x", "v7x", 2}};
    scaleplan_record *type = group->type;
    const cJSON *selector = group->node_selector;
    const cJSON *accelerator = txt_get(selector, "cloud.google.com/gke-tpu-accelerator");
    const char *topology = txt_text(txt_get(selector, "cloud.google.com/gke-tpu-topology"));
    if (!(k8s_amount(type, "TPU") > 0) || !txt_text(accelerator) || !topology)
        return true;
    for (size_t i = 0; i < K8S_COUNT(chips); i++) {
        if (!txt_equals(accelerator, chips[i].accelerator) || !k8s_chips_of(topology))
            continue;
        txt_buffer name = {0};
        txt_printf(&name, "TPU-%s-%s-head", chips[i].generation,
                   txt_format_number(k8s_chips_of(topology) * chips[i].cores).text);
        bool ok = !name.failed;
        if (ok && !k8s_has(type, name.data))
            scaleplan_record_set_amount(type, SCALEPLAN_FIELD_REPLICA_RESOURCES, name.data, 1);
        txt_buffer_free(&name);
        return ok;
    }
    k8s_finding *finding = k8s_note(&cluster->findings, K8S_NOT_MODELLED, K8S_IF_UNMET,
                                    k8s_tag(cluster->source, accelerator), group->name);
    txt_printf(&finding->message,
               "The head resource of a %s slice of topology %s is not known here, so group %s does "
               "not offer it.",
               txt_text(accelerator), topology, group->name);
    txt_put(&finding->hint, "Give it as the type's replica_resources in a problem file.");
    return true;
}

/* Copies a whole number, if the group states it. */
static bool copy_whole(k8s_source source, const cJSON *item, double least, scaleplan_record *record,
                       scaleplan_field field) {
    double number = NAN;
    if (!k8s_read_whole(source, item, least, &number))
        return false;
    if (!isnan(number))
        scaleplan_record_set_number(record, field, number);
    return true;
}

static bool read_counts(ray_cluster *cluster, ray_group *group) {
    scaleplan_record *type = group->type;
    k8s_source source = cluster->source;
    const cJSON *spec = group->spec;
    double fewest = 0, most = INFINITY;
    if (!k8s_read_whole(source, txt_get(spec, "minReplicas"), 0, &fewest) ||
        !k8s_read_whole(source, txt_get(spec, "maxReplicas"), 0, &most) ||
        !k8s_read_whole(source, txt_get(spec, "replicas"), INT32_MIN, &group->replicas) ||
        !k8s_read_whole(source, txt_get(spec, "numOfHosts"), 0, &group->hosts) ||
        !k8s_read_flag(source, txt_get(spec, "suspend"), &group->suspended) ||
        !copy_whole(source, txt_get(spec, "priority"), INT32_MIN, type, SCALEPLAN_FIELD_PRIORITY) ||
        !copy_whole(source, txt_get(spec, "idleTimeoutSeconds"), 0, type,
                    SCALEPLAN_FIELD_IDLE_TIMEOUT_S))
        return false;
    if (fewest > most)
        return io_fail(source.loader, k8s_tag(source, txt_get(spec, "minReplicas")),
                       "minReplicas of group %s is %s, above its maxReplicas of %s. Change one.",
                       group->name, txt_format_number(fewest).text, txt_format_number(most).text);
    /* Go's clients write an unset numOfHosts as 0, which the API server would have defaulted. */
    group->hosts = fmax(group->hosts, 1);
    group->suspended = group->suspended || cluster->suspended;
    if (group->suspended)
        fewest = most = 0;
    group->replicas = fmin(fmax(group->replicas, fewest), most);
    scaleplan_record_set_number(type, SCALEPLAN_FIELD_MIN, fewest);
    if (isfinite(most))
        scaleplan_record_set_number(type, SCALEPLAN_FIELD_MAX, most);
    if (group->hosts > 1)
        scaleplan_record_set_number(type, SCALEPLAN_FIELD_HOSTS, group->hosts);
    scaleplan_record_set_number(type, SCALEPLAN_FIELD_ORDERED, group->replicas);
    return true;
}

/* `index` is SIZE_MAX for the head. */
static bool build_group(ray_cluster *cluster, const cJSON *spec, size_t index,
                        scaleplan_record *built) {
    bool head = index == SIZE_MAX;
    const char *name = head ? RAY_HEAD_GROUP : NULL;
    if (!head && !k8s_read_text(cluster->source, txt_get(spec, "groupName"), &name))
        return false;
    ray_group *group = ray_add_group(cluster, built, name, spec);
    if (!group)
        return false;
    group->head = head;
    group->index = index;
    if (head) {
        group->suspended = cluster->suspended;
        scaleplan_record_set_number(group->type, SCALEPLAN_FIELD_MIN, 0);
        scaleplan_record_set_number(group->type, SCALEPLAN_FIELD_MAX, 0);
    } else if (!read_counts(cluster, group)) {
        return false;
    }
    if (!ray_read_labels(cluster->source, spec, group->type) ||
        !ray_read_template(cluster, group, txt_get(spec, "template")))
        return false;
    ray_check_group(cluster, group);
    return add_slice_head(cluster, group);
}

static void assume_autoscaling(ray_cluster *cluster) {
    cluster->autoscaling = true;
    k8s_finding *finding =
        k8s_note(&cluster->findings, K8S_ASSUMED, K8S_ON_EVERY_PLAN, cluster->source.tag, NULL);
    txt_put(&finding->message, "This is a part of a RayCluster. It is planned as if there were no "
                               "other group, and autoscaling were on.");
    txt_put(&finding->hint, "Give the whole: kubectl get raycluster -o yaml");
}

static bool read_options(ray_cluster *cluster, scaleplan_record *built) {
    k8s_source source = cluster->source;
    const cJSON *options;
    bool owner_suspended = false;
    double idle_s = DEFAULT_IDLE_S;
    if (cluster->chosen->is_fragment && !txt_get(cluster->spec, "enableInTreeAutoscaling"))
        assume_autoscaling(cluster);
    if (!k8s_read_map(source, cluster->spec, "autoscalerOptions", &options) ||
        !k8s_read_whole(source, txt_get(options, "idleTimeoutSeconds"), 0, &idle_s) ||
        !k8s_read_flag(source, txt_get(cluster->spec, "enableInTreeAutoscaling"),
                       &cluster->autoscaling) ||
        !k8s_read_flag(source, txt_get(cluster->spec, "suspend"), &cluster->suspended) ||
        !k8s_read_flag(source, txt_at(cluster->chosen->tree, "spec.suspend"), &owner_suspended))
        return false;
    cluster->suspended = cluster->suspended || owner_suspended;
    const cJSON *mode = txt_get(options, "upscalingMode");
    cluster->conservative = txt_equals(mode, "Conservative");
    if (mode && !cluster->conservative && !txt_equals(mode, "Default") &&
        !txt_equals(mode, "Aggressive"))
        return k8s_fail_field(source, mode, "Default, Aggressive or Conservative");
    scaleplan_record_set_number(scaleplan_record_add(built, SCALEPLAN_FIELD_POLICY),
                                SCALEPLAN_FIELD_IDLE_TIMEOUT_S, idle_s);
    return true;
}

bool ray_build_kuberay(ray_cluster *cluster, scaleplan_record *built) {
    const cJSON *head, *workers;
    if (!read_options(cluster, built) ||
        !k8s_read_map(cluster->source, cluster->spec, "headGroupSpec", &head) ||
        !k8s_read_list(cluster->source, cluster->spec, "workerGroupSpecs", &workers) ||
        (head && !build_group(cluster, head, SIZE_MAX, built)))
        return false;
    size_t index = 0;
    TXT_EACH(worker, workers) {
        if (!build_group(cluster, worker, index++, built))
            return false;
    }
    ray_check_cluster(cluster);
    return true;
}
