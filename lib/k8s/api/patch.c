/* A plan as a JSON Patch of a RayCluster. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <scaleplan/k8s.h>

#include "k8s/api/state.h"
#include "text/escape.h"
#include "text/number.h"

/* Nothing else empties workersToDelete, so past this length it loses the pods that are gone. */
enum {
    LONG_LIST = 256
};

typedef struct change {
    txt_buffer names;               /* the pods to delete, each after ", " */
    double deleted, ended, drained; /* in pods; those that have ended are among the deleted */
} change;

typedef struct patcher {
    scaleplan_loader *loader;
    const ray_cluster *cluster;
    const scaleplan_record *problem, *plan;
    scaleplan_error **error;
    txt_names types;
    change *changes; /* by group */
    txt_buffer operations;
    k8s_findings warnings;
} patcher;

static const ray_cluster *patchable(const scaleplan_loader *loader) {
    const k8s_state *state = loader ? io_state(loader, &k8s_reader) : NULL;
    bool found = state && state->ray.chosen && state->ray.chosen->kind == RAY_CLUSTER &&
                 !state->ray.chosen->is_fragment;
    return found ? &state->ray : NULL;
}

const char *scaleplan_k8s_cluster_name(const scaleplan_loader *loader) {
    return patchable(loader) ? patchable(loader)->chosen->name : NULL;
}

const char *scaleplan_k8s_cluster_namespace(const scaleplan_loader *loader) {
    const ray_cluster *cluster = patchable(loader);
    return cluster && *cluster->chosen->space ? cluster->chosen->space : NULL;
}

static scaleplan_status refuse_input(const scaleplan_loader *loader, scaleplan_error **error) {
    const k8s_state *state = io_state(loader, &k8s_reader);
    const ray_object *chosen = state ? state->ray.chosen : NULL;
    if (chosen && (chosen->kind == RAY_SERVICE || chosen->kind == RAY_JOB))
        return txt_error(error, SCALEPLAN_ERROR_INVALID,
                         "a patch is for the RayCluster that this %s made, which is not among the "
                         "inputs. Add the output of `kubectl get raycluster,pods -o json`.",
                         chosen->kind == RAY_SERVICE ? "RayService" : "RayJob");
    return txt_error(error, SCALEPLAN_ERROR_INVALID,
                     "a patch is for a KubeRay RayCluster, and this plan is not of one. Give the "
                     "output of `kubectl get raycluster,pods -o json`, or use the plan's targets.");
}

static const ray_group *worker_group(const patcher *patch, const char *type) {
    const ray_group *group = ray_find_group(patch->cluster, type);
    return group && !group->head ? group : NULL;
}

static scaleplan_status refuse_type(const patcher *patch, const char *type) {
    return txt_error(patch->error, SCALEPLAN_ERROR_INVALID,
                     "the plan changes the type %s, which is no worker group of the RayCluster %s. "
                     "Add that group, or leave the type out.",
                     type ? type : "of an unknown node", patch->cluster->chosen->name);
}

/* The operator passes over a name that is no Pod's, and then deletes a pod of its own choice. Ray
 * may know a node only by its address or by an id, and those have no hyphen. */
static bool is_pod(const ray_cluster *cluster, const char *id) {
    const ray_pod *member = ray_find_member(cluster, id);
    if (cluster->has_pods)
        return member;
    return !member || (!member->nameless && strchr(id, '-'));
}

static scaleplan_status collect(patcher *patch, const txt_names *nodes, scaleplan_field list) {
    K8S_EACH(entry, patch->plan, list) {
        const char *id = scaleplan_record_text(entry, SCALEPLAN_FIELD_NODE);
        const char *type = scaleplan_record_text(
            scaleplan_record_at(patch->problem, SCALEPLAN_FIELD_NODES, txt_names_find(nodes, id)),
            SCALEPLAN_FIELD_TYPE);
        const ray_group *group = worker_group(patch, type);
        if (!group)
            return refuse_type(patch, type);
        change *own = &patch->changes[group - patch->cluster->groups];
        if (list == SCALEPLAN_FIELD_DRAIN) {
            own->drained++;
            continue;
        }
        if (!is_pod(patch->cluster, id))
            return txt_error(patch->error, SCALEPLAN_ERROR_INVALID,
                             "the plan removes %s, which is not the name of a Pod in the inputs, "
                             "so the operator might delete a busy one. Add the output of "
                             "`kubectl get pods -o json`, and name nodes as their Pods are named.",
                             id);
        const ray_pod *member = ray_find_member(patch->cluster, id);
        own->ended += member && member->ended;
        own->deleted++;
        txt_put(&own->names, ", ");
        txt_put_json(&own->names, id);
    }
    return SCALEPLAN_OK;
}

static void begin(patcher *patch, const char *operation, const ray_group *group,
                  const char *field) {
    txt_printf(&patch->operations,
               ",\n  {\"op\": \"%s\", \"path\": \"/spec/workerGroupSpecs/%zu/%s\", \"value\": ",
               operation, group->index, field);
}

/* RFC 6902 replaces only what exists. */
static void begin_set(patcher *patch, const ray_group *group, const char *field) {
    begin(patch, txt_get(group->spec, field) ? "replace" : "add", group, field);
}

static void put_deletions(patcher *patch, const ray_group *group, const change *own) {
    const cJSON *earlier = txt_at(group->spec, "scaleStrategy.workersToDelete");
    bool prunes = patch->cluster->has_pods && cJSON_GetArraySize(earlier) > LONG_LIST;
    txt_buffer *out = &patch->operations;
    begin_set(patch, group, "scaleStrategy");
    txt_put(out, "{\"workersToDelete\": [");
    TXT_EACH(name, earlier) {
        if (!txt_text(name) || (prunes && !ray_find_member(patch->cluster, txt_text(name))))
            continue;
        txt_put_json(out, txt_text(name));
        txt_put(out, ", ");
    }
    out->failed = out->failed || own->names.failed;
    txt_printf(out, "%s]}}", own->names.failed ? "" : own->names.data + 2);
}

static double planned_limit(const patcher *patch, const ray_group *group, scaleplan_field limit) {
    size_t index = txt_names_find(&patch->types, group->name);
    return scaleplan_record_number(
        scaleplan_record_at(patch->problem, SCALEPLAN_FIELD_NODE_TYPES, index), limit);
}

/* Busy pods can keep a target above the group's limits, and a stock-out below them. The operator
 * holds replicas between the two, so the patch does too, unless the plan was made with others. */
static scaleplan_status hold_to_limits(const patcher *patch, const ray_group *group,
                                       double *replicas) {
    double fewest = 0, most = INT32_MAX;
    if (!group->suspended)
        txt_number(txt_get(group->spec, "minReplicas"), &fewest);
    txt_number(txt_get(group->spec, "maxReplicas"), &most);
    if ((*replicas > most && planned_limit(patch, group, SCALEPLAN_FIELD_MAX) > most) ||
        (*replicas < fewest && planned_limit(patch, group, SCALEPLAN_FIELD_MIN) < fewest))
        return txt_error(
            patch->error, SCALEPLAN_ERROR_INVALID,
            "the plan wants %s replicas of group %s, which its %s forbids. Change that "
            "in the RayCluster, not in a problem file.",
            txt_format_number(*replicas).text, group->name,
            *replicas > most ? "maxReplicas" : "minReplicas");
    *replicas = fmin(fmax(*replicas, fewest), most);
    return SCALEPLAN_OK;
}

/* Unless Ray's autoscaler is on, the operator deletes any pods that it likes once there are more
 * than `replicas`. So that number falls only by pods that are named, and not by those that have
 * ended: the operator replaces them at once, without a change of the resourceVersion. */
static scaleplan_status hold_to_named(const patcher *patch, const ray_group *group,
                                      const change *own, double *replicas) {
    const ray_cluster *cluster = patch->cluster;
    double named = ceil(own->deleted / group->hosts);
    if (*replicas + named >= group->replicas) {
        *replicas = fmax(*replicas, group->replicas - named + fmin(own->ended, named));
        return SCALEPLAN_OK;
    }
    if ((cluster->has_pods && cluster->autoscaling) ||
        !txt_at(cluster->chosen->tree, "metadata.resourceVersion"))
        return SCALEPLAN_OK;
    return txt_error(patch->error, SCALEPLAN_ERROR_INVALID,
                     "the plan shrinks group %s without naming pods, so the operator might delete "
                     "busy ones. %s",
                     group->name,
                     cluster->has_pods
                         ? "Plan again once all its Pods exist, or lower its replicas yourself."
                         : "Add the output of `kubectl get pods -o json`.");
}

static scaleplan_status put_group(patcher *patch, const ray_group *group, bool guarded) {
    const change *own = &patch->changes[group - patch->cluster->groups];
    size_t target = scaleplan_record_find(patch->plan, SCALEPLAN_FIELD_TARGETS, group->name);
    /* A node to be drained is still busy, so it stays for now. */
    double replicas = scaleplan_record_amount_at(patch->plan, SCALEPLAN_FIELD_TARGETS, target) +
                      ceil(own->drained / group->hosts);
    bool resized = target != SIZE_MAX && (replicas != group->replicas || own->deleted > 0);
    scaleplan_status status = resized ? hold_to_limits(patch, group, &replicas) : SCALEPLAN_OK;
    if (resized && !status)
        status = hold_to_named(patch, group, own, &replicas);
    if (status || (!resized && own->deleted == 0))
        return status;
    if (!guarded) {
        begin(patch, "test", group, "groupName");
        txt_put_json(&patch->operations, group->name);
        txt_put(&patch->operations, "}");
    }
    if (resized) {
        begin_set(patch, group, "replicas");
        txt_printf(&patch->operations, "%s}", txt_format_number(replicas).text);
    }
    if (own->deleted > 0)
        put_deletions(patch, group, own);
    return SCALEPLAN_OK;
}

static void warn(patcher *patch, bool guarded) {
    const ray_cluster *cluster = patch->cluster;
    if (cluster->autoscaling) {
        k8s_finding *finding = k8s_note(
            &patch->warnings, K8S_AUTOSCALER_ALSO_WRITES, K8S_ON_EVERY_PLAN,
            k8s_tag(cluster->source, txt_get(cluster->spec, "enableInTreeAutoscaling")), NULL);
        txt_put(&finding->message, "Ray's autoscaler also writes this cluster's replicas and "
                                   "workersToDelete, and may undo the patch.");
        txt_put(&finding->hint,
                "To scale it by patches alone, write: enableInTreeAutoscaling: false");
    }
    if (!guarded) {
        k8s_finding *finding = k8s_note(&patch->warnings, K8S_PATCH_UNGUARDED, K8S_ON_EVERY_PLAN,
                                        cluster->source.tag, NULL);
        txt_put(&finding->message, "This RayCluster has no resourceVersion, so the patch applies "
                                   "even if the cluster has changed since.");
        txt_put(&finding->hint, "Plan the output of `kubectl get raycluster,pods -o json`.");
    }
}

static scaleplan_status put_operations(patcher *patch, bool guarded) {
    txt_names nodes = {0};
    scaleplan_status status =
        k8s_index(&nodes, patch->problem, SCALEPLAN_FIELD_NODES, SCALEPLAN_FIELD_ID) &&
                k8s_index(&patch->types, patch->problem, SCALEPLAN_FIELD_NODE_TYPES,
                          SCALEPLAN_FIELD_NAME)
            ? collect(patch, &nodes, SCALEPLAN_FIELD_TERMINATE)
            : txt_no_memory(patch->error);
    status = status ? status : collect(patch, &nodes, SCALEPLAN_FIELD_DRAIN);
    txt_names_free(&nodes);
    for (size_t i = 0; !status && i < scaleplan_record_count(patch->plan, SCALEPLAN_FIELD_TARGETS);
         i++) {
        const char *type = scaleplan_record_key_at(patch->plan, SCALEPLAN_FIELD_TARGETS, i);
        status = worker_group(patch, type) ? SCALEPLAN_OK : refuse_type(patch, type);
    }
    for (size_t i = 0; !status && i < patch->cluster->group_names.count; i++)
        status = put_group(patch, &patch->cluster->groups[i], guarded);
    return status;
}

/* A stale `replace` of the version gets the API server's 409; a failed `test` would get 422. */
static scaleplan_status write_patch(patcher *patch, txt_buffer *out) {
    const char *version =
        txt_text(txt_at(patch->cluster->chosen->tree, "metadata.resourceVersion"));
    bool guarded = version && *version;
    scaleplan_status status = put_operations(patch, guarded);
    if (status || patch->operations.failed)
        return status ? status : txt_no_memory(patch->error);
    txt_put(out, "[");
    if (patch->operations.size && guarded) {
        txt_put(out,
                "\n  {\"op\": \"replace\", \"path\": \"/metadata/resourceVersion\", \"value\": ");
        txt_put_json(out, version);
        txt_put(out, "}");
    }
    if (patch->operations.size) {
        txt_printf(out, "%s\n", patch->operations.data + !guarded);
        warn(patch, guarded);
    }
    txt_put(out, "]\n");
    return SCALEPLAN_OK;
}

static bool same_revision(const scaleplan_record *problem, const scaleplan_record *plan) {
    const char *wanted = scaleplan_record_text(problem, SCALEPLAN_FIELD_REVISION);
    const char *echoed = scaleplan_record_text(plan, SCALEPLAN_FIELD_REVISION);
    return !strcmp(wanted ? wanted : "", echoed ? echoed : "");
}

static scaleplan_status deliver(patcher *patch, char **text, scaleplan_report **warnings) {
    txt_buffer out = {0};
    scaleplan_report *report = scaleplan_report_new(NULL);
    scaleplan_status status =
        report && patch->changes ? write_patch(patch, &out) : txt_no_memory(patch->error);
    if (!status &&
        !k8s_findings_write(&patch->warnings, patch->loader, NULL, scaleplan_report_root(report)))
        status = txt_no_memory(patch->error);
    status = status ? status : txt_deliver(&out, text, patch->error);
    txt_buffer_free(&out);
    if (!status && warnings)
        *warnings = report;
    else
        scaleplan_report_free(report);
    return status;
}

scaleplan_status scaleplan_k8s_patch(scaleplan_loader *loader, const scaleplan_problem *problem,
                                     const scaleplan_plan *plan, char **patch,
                                     scaleplan_report **warnings, scaleplan_error **error) {
    if (patch)
        *patch = NULL;
    if (warnings)
        *warnings = NULL;
    scaleplan_status status = io_status(loader, error);
    if (status)
        return status;
    if (!problem || !plan || !patch)
        return txt_error(error, SCALEPLAN_ERROR_INVALID,
                         "a patch needs a problem, its plan and a place for the text.");
    patcher state = {.loader = loader,
                     .cluster = patchable(loader),
                     .problem = scaleplan_problem_root(problem),
                     .plan = scaleplan_plan_root(plan),
                     .error = error};
    if (!state.cluster)
        return refuse_input(loader, error);
    if (!same_revision(state.problem, state.plan))
        return txt_error(error, SCALEPLAN_ERROR_INVALID,
                         "the plan is of another revision of the RayCluster. Plan again.");
    size_t groups = state.cluster->group_names.count;
    state.changes = calloc(groups + 1, sizeof *state.changes);
    status = deliver(&state, patch, warnings);
    for (size_t i = 0; state.changes && i < groups; i++)
        txt_buffer_free(&state.changes[i].names);
    free(state.changes);
    txt_names_free(&state.types);
    txt_buffer_free(&state.operations);
    k8s_findings_free(&state.warnings);
    return status;
}
