/* Builds the problem from all that the inputs said, step by step. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "k8s/ray/ray.h"

void ray_free(ray_cluster *cluster) {
    for (size_t i = 0; i < cluster->object_keys.count; i++)
        cJSON_Delete(cluster->objects[i].tree);
    free(cluster->objects);
    free(cluster->pods);
    free(cluster->groups);
    free(cluster->members);
    txt_names_free(&cluster->object_keys);
    txt_names_free(&cluster->words);
    txt_names_free(&cluster->group_names);
    txt_names_free(&cluster->member_names);
    txt_names_free(&cluster->with_fallbacks);
    ray_forget_status(cluster);
    cJSON_Delete(cluster->default_types);
    scaleplan_problem_free(cluster->price_list);
    scaleplan_problem_free(cluster->scratch);
    k8s_findings_free(&cluster->findings);
}

const ray_group *ray_find_group(const ray_cluster *cluster, const char *name) {
    size_t number = txt_names_find(&cluster->group_names, name);
    return number == TXT_NONE ? NULL : &cluster->groups[number];
}

const ray_group *ray_head_group(const ray_cluster *cluster) {
    for (size_t i = 0; i < cluster->group_names.count; i++)
        if (cluster->groups[i].head)
            return &cluster->groups[i];
    return NULL;
}

ray_group *ray_add_group(ray_cluster *cluster, scaleplan_record *built, const char *name,
                         const cJSON *spec) {
    uint64_t tag = k8s_tag(cluster->source, spec);
    const char *fault = !txt_is_map(spec)               ? "must be a map"
                        : !name || !*name               ? "has no name"
                        : ray_find_group(cluster, name) ? "has the name of an earlier one"
                                                        : NULL;
    if (fault) {
        io_fail(cluster->source.loader, tag,
                "this group %s. Each needs its fields, and a name of its own other than \"%s\".",
                fault, RAY_HEAD_GROUP);
        return NULL;
    }
    size_t number = cluster->group_names.count;
    ray_group *groups = txt_grow(cluster->groups, &cluster->group_capacity, number, sizeof *groups);
    if (!groups)
        return NULL;
    cluster->groups = groups;
    if (!k8s_remember(&cluster->group_names, name))
        return NULL;
    scaleplan_record *type = k8s_add(built, SCALEPLAN_FIELD_NODE_TYPES, tag);
    scaleplan_record_set_text(type, SCALEPLAN_FIELD_NAME, name);
    scaleplan_record_set_empty(type, SCALEPLAN_FIELD_RESOURCES);
    scaleplan_record *scratch = scaleplan_problem_root(cluster->scratch);
    groups[number] = (ray_group){.name = name, .type = type, .spec = spec, .hosts = 1};
    groups[number].declared = k8s_add(scratch, SCALEPLAN_FIELD_NODE_TYPES, tag);
    groups[number].added = k8s_add(scratch, SCALEPLAN_FIELD_DEMANDS, tag);
    groups[number].dropped = k8s_add(scratch, SCALEPLAN_FIELD_DEMANDS, tag);
    return &groups[number];
}

static bool build_groups(ray_cluster *cluster, const scaleplan_record *given,
                         scaleplan_record *built) {
    const char *revision = txt_text(txt_at(cluster->chosen->tree, "metadata.resourceVersion"));
    if (revision)
        scaleplan_record_set_text(built, SCALEPLAN_FIELD_REVISION, revision);
    if (!ray_take_price_list(cluster, built))
        return false;
    ray_kind kind = cluster->chosen->kind;
    bool ok = kind == RAY_LAUNCHER         ? ray_build_launcher(cluster, given, built)
              : kind == RAY_FIRST_OPERATOR ? ray_build_first_operator(cluster, built)
                                           : ray_build_kuberay(cluster, built);
    return ok && (cluster->group_names.count ||
                  io_fail(cluster->source.loader, k8s_tag(cluster->source, cluster->spec),
                          "this cluster has no groups, so there is nothing to plan for."));
}

/* Whether the problem files speak for Ray, rather than only add prices or ask what if. */
static bool tells_usage(const ray_cluster *cluster, const scaleplan_record *given) {
    K8S_EACH(node, given, SCALEPLAN_FIELD_NODES) {
        if (scaleplan_record_has(node, SCALEPLAN_FIELD_USED) ||
            scaleplan_record_has(node, SCALEPLAN_FIELD_WORKLOADS) ||
            scaleplan_record_has(node, SCALEPLAN_FIELD_IDLE_S))
            return true;
    }
    return cluster->running && (scaleplan_record_has(given, SCALEPLAN_FIELD_DEMANDS) ||
                                scaleplan_record_has(given, SCALEPLAN_FIELD_GANGS));
}

static void copy_list(const scaleplan_record *from, scaleplan_field list, scaleplan_record *to) {
    K8S_EACH(entry, from, list) {
        scaleplan_record_merge(scaleplan_record_add(to, list), entry);
    }
}

static bool build_work(ray_cluster *cluster, scaleplan_loader *loader,
                       const scaleplan_record *given, scaleplan_record *built) {
    const char *replicas = io_option(loader, "serve-replicas");
    bool peak = replicas && !strcasecmp(replicas, "max");
    bool told = cluster->status || tells_usage(cluster, given);
    const scaleplan_record *status = scaleplan_problem_root(cluster->status);
    copy_list(status, SCALEPLAN_FIELD_DEMANDS, built);
    copy_list(status, SCALEPLAN_FIELD_GANGS, built);
    copy_list(status, SCALEPLAN_FIELD_FLOORS, built);
    ray_ask ask = !peak ? RAY_ASK_MINIMUM : told || cluster->running ? RAY_ASK_FLOOR : RAY_ASK_PEAK;
    for (size_t i = 0; i < cluster->object_keys.count; i++) {
        const ray_object *object = &cluster->objects[i];
        /* A config in a file of its own is yet to be deployed, whatever runs already. */
        if (object->kind == RAY_SERVE_CONFIG &&
            !ray_build_service(cluster, object, peak ? RAY_ASK_PEAK : RAY_ASK_MINIMUM, built))
            return false;
        if (!ray_runs_on_chosen(cluster, object))
            continue;
        if (object->kind == RAY_SERVICE && (peak || !told) &&
            !ray_build_service(cluster, object, ask, built))
            return false;
        if (object->kind == RAY_JOB && !told && !ray_build_job(cluster, object, built))
            return false;
    }
    return true;
}

static bool build_cluster(ray_cluster *cluster, const scaleplan_record *given,
                          scaleplan_record *built) {
    return (!cluster->chosen || build_groups(cluster, given, built)) &&
           ray_gather_members(cluster, given) && ray_learn_from_status(cluster) &&
           ray_build_nodes(cluster, given, built);
}

bool ray_build(ray_cluster *cluster, scaleplan_loader *loader, const scaleplan_record *given,
               scaleplan_record *built) {
    cluster->source.loader = loader;
    cluster->scratch = scaleplan_problem_new(NULL);
    if (!cluster->scratch || !ray_choose(cluster, loader))
        return false;
    bool described = cluster->chosen || scaleplan_record_has(given, SCALEPLAN_FIELD_NODE_TYPES);
    if (!described && !cluster->status)
        return io_fail(loader, 0,
                       "a Serve config does not say what can be launched. Give the RayCluster too "
                       "(kubectl get raycluster,pods -o json), or the cluster launcher's config.");
    cluster->status_alone = !described;
    if (!(described ? build_cluster(cluster, given, built) : ray_build_alone(cluster, built)) ||
        !build_work(cluster, loader, given, built))
        return false;
    scaleplan_error *error = NULL;
    if (scaleplan_record_status(scaleplan_problem_root(cluster->scratch), &error) ||
        scaleplan_record_status(built, &error))
        return io_fail_error(loader, cluster->source.tag, error);
    return !cluster->findings.failed;
}

bool ray_adjust(ray_cluster *cluster, scaleplan_record *problem) {
    ray_apply_price_list(cluster, problem);
    ray_apply_failures(cluster, problem);
    return ray_add_implied(cluster, problem) && ray_choose_fallbacks(cluster, problem) &&
           (cluster->status_alone ? ray_adjust_alone(cluster, problem)
                                  : ray_fill_unknown(cluster, problem)) &&
           !cluster->findings.failed;
}
