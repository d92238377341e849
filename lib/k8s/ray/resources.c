/* What a group's pods offer. KubeRay's operator writes the flags that Ray starts with, and Ray's
 * autoscaler predicts them by rules of its own. The operator's word counts where it has one. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "k8s/ray/ray.h"
#include "text/number.h"

typedef struct derivation {
    ray_cluster *cluster;
    const ray_group *group;
    const cJSON *container, *limits, *requests, *parameters;
    scaleplan_record *started, *predicted; /* by the operator, and by the autoscaler */
    size_t earlier_findings;
    bool detects;
} derivation;

static const struct {
    const char *resource, *parameter;
} built_in[] = {{"CPU", "num-cpus"}, {"GPU", "num-gpus"}, {"memory", "memory"}};

const char *ray_parameter_of(const char *resource) {
    for (size_t i = 0; i < K8S_COUNT(built_in); i++)
        if (!strcmp(resource, built_in[i].resource))
            return built_in[i].parameter;
    return NULL;
}

/* The built-in resource that the operator takes a top-level key for, or NULL. */
static const char *built_in_of(const char *key) {
    size_t size = strlen(key);
    if (k8s_is_gpu(key) || (size >= 3 && !strcasecmp(key + size - 3, "gpu")))
        return "GPU";
    return !strcasecmp(key, "cpu") ? "CPU" : !strcasecmp(key, "memory") ? "memory" : NULL;
}

/* Rounded up, as both programs do; 0 if it is absent. */
static double whole(const cJSON *quantity) {
    double amount = 0;
    if (txt_text(quantity))
        scaleplan_quantity_parse(txt_text(quantity), &amount, NULL);
    return ceil(amount);
}

static void set_first(scaleplan_record *view, const char *resource, const cJSON *quantity) {
    if (quantity && !k8s_has(view, resource))
        k8s_set(view, resource, whole(quantity));
}

static const cJSON *unless_zero(const cJSON *quantity) {
    return whole(quantity) > 0 ? quantity : NULL;
}

static k8s_finding *note(const derivation *from, const cJSON *where, k8s_bearing bearing) {
    return k8s_note(&from->cluster->findings, K8S_AUTOSCALER_DISAGREES, bearing,
                    k8s_tag(from->cluster->source, where), from->group->name);
}

static bool has_said_enough(const derivation *from) {
    return from->cluster->findings.count >= from->earlier_findings + RAY_MAX_NOTES;
}

static bool read_quantities(k8s_source source, const cJSON *container, const char *path,
                            const cJSON **map) {
    double amount = 0;
    if (!k8s_read_map(source, container, path, map))
        return false;
    TXT_EACH(entry, *map) {
        if (!k8s_read_quantity(source, entry, &amount))
            return false;
    }
    return true;
}

static bool read_container(derivation *from) {
    k8s_source source = from->cluster->source;
    const cJSON *containers;
    if (!k8s_read_list(source, from->group->pod, "containers", &containers))
        return false;
    from->container = txt_first(containers);
    return read_quantities(source, from->container, "resources.limits", &from->limits) &&
           read_quantities(source, from->container, "resources.requests", &from->requests);
}

static void take_parameter(const derivation *from, const char *resource, const cJSON *parameter) {
    const char *text = txt_text(parameter);
    double amount = 0;
    bool is_amount = text && !scaleplan_quantity_parse(text, &amount, NULL) && amount >= 0;
    if (is_amount) {
        k8s_set(from->started, resource, amount);
        k8s_set(from->predicted, resource, amount);
    }
    /* Beside top-level resources it has to go, as another finding says. */
    if (!parameter || from->group->top_level || (is_amount && !text[strspn(text, "0123456789 ")]))
        return;
    k8s_finding *finding = note(from, parameter, K8S_ON_EVERY_PLAN);
    txt_printf(&finding->message,
               "The operator passes %s of group %s on as it is, but Ray's autoscaler takes only a "
               "whole number in digits there, and otherwise scales no group at all.",
               parameter->string, from->group->name);
    if (is_amount)
        txt_printf(&finding->hint, "In its rayStartParams, write: %s: \"%s\"", parameter->string,
                   txt_format_number(ceil(amount)).text);
    else
        txt_printf(&finding->hint, "Remove %s, so that the container's limit is used.",
                   parameter->string);
}

static void note_alias(const derivation *from, const char *key, const char *resource) {
    const ray_group *group = from->group;
    k8s_finding *finding = note(from, txt_get(group->declaration, key), K8S_IF_LAUNCHED);
    txt_printf(&finding->message,
               "The operator takes %s in the resources of group %s for %s, but Ray's autoscaler "
               "takes it for a custom resource.",
               key, group->name, resource);
    ray_put_declaration(&finding->hint, from->cluster, group, resource,
                        k8s_amount(group->declared, key), key);
}

static void take_declared(const derivation *from) {
    const ray_group *group = from->group;
    K8S_EACH_RESOURCE(key, group->declared) {
        double amount = k8s_amount(group->declared, key);
        const char *resource = group->top_level ? built_in_of(key) : NULL;
        if (resource && strcmp(resource, key) && !has_said_enough(from))
            note_alias(from, key, resource);
        if (resource || !ray_parameter_of(key))
            k8s_set(from->started, resource ? resource : key, resource ? ceil(amount) : amount);
        /* What has been reported already is left to agree. */
        k8s_set(from->predicted, resource ? resource : key,
                group->top_level ? ceil(amount) : amount);
    }
}

/* The first by name of the limits above zero that are GPUs, or else that are other devices. */
static const cJSON *first_device(const cJSON *limits, bool gpu) {
    const cJSON *first = NULL;
    TXT_EACH(limit, limits) {
        if (k8s_device_of(limit->string) && k8s_is_gpu(limit->string) == gpu &&
            unless_zero(limit) && (!first || strcmp(limit->string, first->string) < 0))
            first = limit;
    }
    return first;
}

static void start_as_operator(const derivation *from) {
    set_first(from->started, "CPU", unless_zero(txt_get(from->limits, "cpu")));
    set_first(from->started, "CPU", unless_zero(txt_get(from->requests, "cpu")));
    set_first(from->started, "memory", unless_zero(txt_get(from->limits, "memory")));
    if (!from->detects)
        return;
    set_first(from->started, "GPU", first_device(from->limits, true));
    const cJSON *other = first_device(from->limits, false);
    if (other && !k8s_has(from->started, "TPU") && !k8s_has(from->started, "neuron_cores"))
        set_first(from->started, k8s_device_of(other->string), other);
}

static void predict_from(scaleplan_record *predicted, const cJSON *amounts) {
    set_first(predicted, "CPU", txt_get(amounts, "cpu"));
    set_first(predicted, "memory", txt_get(amounts, "memory"));
    set_first(predicted, "TPU", unless_zero(txt_get(amounts, "google.com/tpu")));
    TXT_EACH(entry, amounts) {
        if (k8s_is_gpu(entry->string) && strncmp(entry->string, "nvidia.com/mig-", 15))
            set_first(predicted, "GPU", unless_zero(entry));
    }
}

static void put_agreement(txt_buffer *hint, const derivation *from, const char *resource,
                          double amount) {
    const ray_group *group = from->group;
    if (group->top_level || !ray_parameter_of(resource))
        ray_put_declaration(hint, from->cluster, group, resource, amount, NULL);
    else if (k8s_has(group->declared, resource))
        ray_put_declaration(hint, from->cluster, group, NULL, 0, resource);
    else
        txt_printf(hint, "In the rayStartParams of group %s, write: %s: \"%s\"", group->name,
                   ray_parameter_of(resource), txt_format_number(amount).text);
}

static void compare_started(const derivation *from, const char *resource) {
    double started = k8s_amount(from->started, resource);
    double predicted = k8s_amount(from->predicted, resource);
    if (started == predicted || has_said_enough(from))
        return;
    const ray_group *group = from->group;
    const cJSON *where = k8s_has(group->declared, resource) ? group->declaration : from->limits;
    k8s_finding *finding = note(from, where, K8S_IF_LAUNCHED);
    txt_printf(&finding->message,
               "The operator starts pods of group %s with %s %s, but Ray's autoscaler expects %s.",
               group->name, resource, txt_format_amount(resource, started).text,
               predicted > 0 ? txt_format_amount(resource, predicted).text : "none");
    put_agreement(&finding->hint, from, resource, started);
}

/* Where the operator passes no flag, Ray looks for itself when it starts. */
static void check_unstated(const derivation *from) {
    const ray_group *group = from->group;
    const cJSON *memory = unless_zero(txt_get(from->requests, "memory"));
    if (memory && !k8s_has(from->started, "memory")) {
        k8s_finding *finding = note(from, memory, K8S_ON_NO_PLAN);
        txt_printf(&finding->message,
                   "Ray's autoscaler expects pods of group %s to offer their memory request, but "
                   "the operator reads only the limit, so Ray will count the whole machine's.",
                   group->name);
        txt_printf(&finding->hint, "Under its limits, write: memory: %s", txt_text(memory));
    }
    const cJSON *device = k8s_has(from->started, "GPU") ? NULL : first_device(from->limits, true);
    device = device ? device : first_device(from->limits, false);
    if (device && !from->detects && !k8s_has(from->started, k8s_device_of(device->string))) {
        bool lost = !k8s_has(from->predicted, k8s_device_of(device->string));
        k8s_finding *finding = note(from, group->declaration, lost ? K8S_IF_UNMET : K8S_ON_NO_PLAN);
        txt_printf(&finding->message,
                   "The operator cannot parse the backslashes in the resources of group %s, so it "
                   "does not pass %s on to Ray, which is left to detect the devices.",
                   group->name, device->string);
        ray_put_declaration(&finding->hint, from->cluster, group, NULL, 0, NULL);
    }
    if (!k8s_has(from->predicted, "CPU")) {
        k8s_finding *finding =
            note(from, from->container ? from->container : group->spec, K8S_ON_EVERY_PLAN);
        txt_printf(&finding->message,
                   "Group %s states no CPU. Ray will count the whole machine's, its autoscaler "
                   "refuses such a cluster, and this plan counts none.",
                   group->name);
        txt_put(&finding->hint, "Give its first container a limit, as in: limits: {cpu: 4}");
    }
}

static void copy_resources(const scaleplan_record *from, scaleplan_record *to) {
    K8S_EACH_RESOURCE(name, from) {
        k8s_set(to, name, k8s_amount(from, name));
    }
}

bool ray_derive_resources(ray_cluster *cluster, ray_group *group) {
    scaleplan_record *type = group->type;
    derivation from = {.cluster = cluster,
                       .group = group,
                       .predicted = type,
                       .earlier_findings = cluster->findings.count};
    if (!read_container(&from))
        return false;
    if (cluster->chosen->kind == RAY_FIRST_OPERATOR) {
        predict_from(type, from.limits);
        predict_from(type, from.requests);
        copy_resources(group->declared, type);
        return true;
    }
    if (!ray_read_declaration(cluster, group, &from.detects))
        return false;
    from.started = k8s_add(scaleplan_problem_root(cluster->scratch), SCALEPLAN_FIELD_DEMANDS,
                           scaleplan_record_tag(type));
    from.parameters = txt_get(group->spec, "rayStartParams");
    for (size_t i = 0; i < K8S_COUNT(built_in); i++)
        take_parameter(&from, built_in[i].resource,
                       txt_get(from.parameters, built_in[i].parameter));
    take_declared(&from);
    start_as_operator(&from);
    predict_from(from.predicted, from.limits);
    predict_from(from.predicted, from.requests);
    K8S_EACH_RESOURCE(resource, from.started) {
        compare_started(&from, resource);
    }
    check_unstated(&from);
    copy_resources(from.started, type);
    return true;
}
