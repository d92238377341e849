/* The two forms from before KubeRay: the cluster launcher's config, and the first operator's
 * resource, which is that config in camel case. */
#include <math.h>
#include <string.h>

#include "k8s/ray/ray.h"

typedef struct spelling {
    const char *most, *fewest, *idle_minutes, *head;
    double default_most;
} spelling;

static const spelling launcher = {"max_workers", "min_workers", "idle_timeout_minutes",
                                  "head_node_type", 2};
static const spelling first_operator = {"maxWorkers", "minWorkers", "idleTimeoutMinutes",
                                        "headPodType", INFINITY};

static bool read_policy(ray_cluster *cluster, const spelling *keys, scaleplan_record *built) {
    double most = keys->default_most, idle_minutes = 5;
    if (!k8s_read_whole(cluster->source, txt_get(cluster->spec, keys->most), -1, &most) ||
        !k8s_read_quantity(cluster->source, txt_get(cluster->spec, keys->idle_minutes),
                           &idle_minutes))
        return false;
    scaleplan_record *policy = scaleplan_record_add(built, SCALEPLAN_FIELD_POLICY);
    scaleplan_record_set_number(policy, SCALEPLAN_FIELD_IDLE_TIMEOUT_S, idle_minutes * 60);
    if (isfinite(most) && most >= 0)
        scaleplan_record_set_number(policy, SCALEPLAN_FIELD_MAX_NODES, most);
    cluster->autoscaling = true;
    return true;
}

static bool check_head(const ray_cluster *cluster, const spelling *keys) {
    const cJSON *head = txt_get(cluster->spec, keys->head);
    return !head || ray_find_group(cluster, txt_text(head)) ||
           k8s_fail_field(cluster->source, head, "the name of one of the types");
}

static ray_group *add_type(ray_cluster *cluster, const spelling *keys, const char *name,
                           const char *head, const cJSON *spec, scaleplan_record *built) {
    ray_group *group = ray_add_group(cluster, built, name, spec);
    if (!group)
        return NULL;
    group->head = head && !strcmp(head, name);
    double fewest = 0, most = group->head ? 0 : -1, idle_s = NAN;
    if (!k8s_read_whole(cluster->source, txt_get(spec, keys->fewest), 0, &fewest) ||
        !k8s_read_whole(cluster->source, txt_get(spec, keys->most), -1, &most) ||
        !k8s_read_quantity(cluster->source, txt_get(spec, "idle_timeout_s"), &idle_s) ||
        !ray_read_labels(cluster->source, spec, group->type))
        return NULL;
    scaleplan_record_set_number(group->type, SCALEPLAN_FIELD_MIN, fewest);
    if (most >= 0)
        scaleplan_record_set_number(group->type, SCALEPLAN_FIELD_MAX, most);
    if (!isnan(idle_s))
        scaleplan_record_set_number(group->type, SCALEPLAN_FIELD_IDLE_TIMEOUT_S, idle_s);
    return group;
}

/* What Ray takes where a config lists no types. */
static const struct {
    const char *provider, *head, *types;
} defaults[] = {
    {"aws", "ray.head.default",
     "{ray.head.default: &m {node_config: {InstanceType: m5.large}}, ray.worker.default: *m}"},
    {"azure", "ray.head.default",
     "{ray.head.default: &m {resources: {CPU: 2}, node_config: {azure_arm_parameters: {vmSize: "
     "Standard_D2s_v3}}}, ray.worker.default: *m}"},
    {"gcp", "ray_head_default",
     "{ray_head_default: &m {resources: {CPU: 2}, node_config: {machineType: n1-standard-2}}, "
     "ray_worker_small: *m}"},
};

/* Sets what the config leaves out of *types and *head. */
static bool take_defaults(ray_cluster *cluster, const cJSON **types, const char **head) {
    const cJSON *provider = txt_at(cluster->spec, "provider.type");
    size_t i = 0;
    while (i < K8S_COUNT(defaults) && !txt_equals(provider, defaults[i].provider))
        i++;
    if (!*head && i < K8S_COUNT(defaults))
        *head = defaults[i].head;
    if (*types)
        return true;
    if (i == K8S_COUNT(defaults) || txt_first(txt_get(cluster->spec, "head_node")) ||
        txt_first(txt_get(cluster->spec, "worker_nodes")))
        return io_fail(cluster->source.loader, cluster->source.tag,
                       "this config does not say what its nodes offer. List them under "
                       "available_node_types, or give the output of `ray status -v` alone.");
    txt_fault fault = {0};
    cluster->default_types =
        txt_parse_yaml(defaults[i].types, strlen(defaults[i].types), txt_line(provider), &fault);
    *types = txt_first(cluster->default_types);
    k8s_finding *finding = k8s_note(&cluster->findings, K8S_ASSUMED, K8S_ON_EVERY_PLAN,
                                    k8s_tag(cluster->source, provider), NULL);
    txt_printf(&finding->message,
               "This config lists no node types, so Ray's defaults for %s stand in: a head and "
               "workers of 2 CPUs.",
               defaults[i].provider);
    txt_put(&finding->hint, "List your own under available_node_types.");
    return *types;
}

static bool read_launcher_types(ray_cluster *cluster, const txt_names *given_types,
                                scaleplan_record *built) {
    const cJSON *types;
    const char *head = txt_text(txt_get(cluster->spec, launcher.head));
    if (!k8s_read_map(cluster->source, cluster->spec, "available_node_types", &types) ||
        !take_defaults(cluster, &types, &head))
        return false;
    TXT_EACH(spec, types) {
        ray_group *group = add_type(cluster, &launcher, spec->string, head, spec, built);
        if (!group || !k8s_read_map(cluster->source, spec, "resources", &group->declaration) ||
            !ray_read_amounts(cluster->source, group->declaration, group->type))
            return false;
        scaleplan_record_merge(group->declared, group->type);
        if (!ray_fill_instance(cluster, group, k8s_among(given_types, group->name)))
            return false;
    }
    return true;
}

bool ray_build_launcher(ray_cluster *cluster, const scaleplan_record *given,
                        scaleplan_record *built) {
    txt_names sized = {0};
    bool ok = read_policy(cluster, &launcher, built);
    K8S_EACH(type, given, SCALEPLAN_FIELD_NODE_TYPES) {
        if (k8s_has(type, "CPU"))
            ok = ok && k8s_remember(&sized, scaleplan_record_text(type, SCALEPLAN_FIELD_NAME));
    }
    ok = ok && read_launcher_types(cluster, &sized, built) && check_head(cluster, &launcher);
    txt_names_free(&sized);
    return ok;
}

bool ray_build_first_operator(ray_cluster *cluster, scaleplan_record *built) {
    const cJSON *types;
    if (!read_policy(cluster, &first_operator, built) ||
        !k8s_read_list(cluster->source, cluster->spec, "podTypes", &types))
        return false;
    TXT_EACH(spec, types) {
        ray_group *group =
            add_type(cluster, &first_operator, txt_text(txt_get(spec, "name")),
                     txt_text(txt_get(cluster->spec, first_operator.head)), spec, built);
        if (!group || !k8s_read_map(cluster->source, spec, "rayResources", &group->declaration) ||
            !ray_read_amounts(cluster->source, group->declaration, group->declared) ||
            !ray_read_template(cluster, group, txt_get(spec, "podConfig")))
            return false;
    }
    return check_head(cluster, &first_operator);
}
