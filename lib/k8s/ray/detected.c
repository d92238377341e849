/* Ray finds out an accelerator's kind, and whatever else is not stated, once a node runs. Its
 * autoscaler knows only what is stated. */
#include <stdlib.h>
#include <string.h>

#include "k8s/ray/ray.h"

enum {
    MOST_LISTED = 6
};

void ray_learn_accelerator(ray_cluster *cluster, const ray_group *group, const char *accelerator,
                           uint64_t where, const char *how) {
    if (!accelerator || !ray_has_device(group->type) || k8s_accelerator_of_host(group->type))
        return;
    scaleplan_record_set_text(group->type, SCALEPLAN_FIELD_ACCELERATOR_TYPE, accelerator);
    if (group->head)
        return;
    k8s_finding *finding = k8s_note(&cluster->findings, K8S_ACCELERATOR_NOT_DECLARED,
                                    K8S_IF_LAUNCHED, where, group->name);
    txt_printf(&finding->message,
               "Group %s %s %s, but Ray's own autoscaler cannot see that: it will not start the "
               "group from zero for work that asks for accelerator_type %s.",
               group->name, how, accelerator, accelerator);
    ray_put_accelerator(&finding->hint, cluster, group, accelerator);
}

bool ray_learn_from_status(ray_cluster *cluster) {
    const char **kinds = calloc(cluster->group_names.count + 1, sizeof *kinds);
    for (size_t i = 0; kinds && i < cluster->member_names.count; i++) {
        const ray_pod *pod = &cluster->members[i];
        size_t number = txt_names_find(&cluster->group_names, pod->group);
        const char *kind = pod->report ? k8s_accelerator_of_host(pod->report) : NULL;
        if (kind && number != TXT_NONE)
            kinds[number] = kinds[number] && strcmp(kinds[number], kind) ? "" : kind;
    }
    for (size_t i = 0; kinds && i < cluster->group_names.count; i++) {
        const ray_group *group = &cluster->groups[i];
        if (kinds[i] && *kinds[i])
            ray_learn_accelerator(cluster, group, kinds[i], k8s_tag(cluster->source, group->spec),
                                  "runs on nodes with");
    }
    bool ok = kinds;
    free(kinds);
    return ok;
}

static const ray_group *group_of(const ray_cluster *cluster, const scaleplan_record *type) {
    return ray_find_group(cluster, scaleplan_record_text(type, SCALEPLAN_FIELD_NAME));
}

static bool is_silent(const scaleplan_record *type) {
    return ray_has_device(type) && !k8s_accelerator_of_host(type);
}

/* Whether a group has devices of no stated kind, which by its name may be of this one. */
static bool may_have(const ray_group *group, const scaleplan_record *type,
                     const char *accelerator) {
    if (!group || !is_silent(type))
        return false;
    const char *named = k8s_accelerator_among(group->name);
    bool is_tpu = txt_starts_with(accelerator, "TPU");
    return (!named || !strcmp(named, accelerator)) && is_tpu == (k8s_amount(type, "TPU") > 0);
}

/* Declaring an accelerator on the wrong group would run its work on other devices. So a group is
 * named alone only if it is called after the accelerator, or if there is nothing to choose. */
const ray_group *ray_put_candidates(txt_buffer *out, const ray_cluster *cluster,
                                    const scaleplan_record *problem, const k8s_vocabulary *words,
                                    const char *accelerator) {
    const ray_group *any[MOST_LISTED], *named = NULL;
    size_t count = 0, named_count = 0, kinds = 0;
    K8S_EACH(type, problem, SCALEPLAN_FIELD_NODE_TYPES) {
        const ray_group *group = group_of(cluster, type);
        if (!may_have(group, type, accelerator) || group->head)
            continue;
        if (k8s_accelerator_among(group->name) && !named_count++)
            named = group;
        if (count++ < MOST_LISTED)
            any[count - 1] = group;
    }
    for (size_t i = 0; i < words->missing.count; i++)
        kinds += k8s_accelerator_in(words->missing.at[i]) != NULL;
    if (!count)
        return NULL;
    const ray_group *only = named_count == 1 ? named : count == 1 && kinds <= 1 ? any[0] : NULL;
    if (only) {
        txt_printf(out, "Group %s may have %s: check with nvidia-smi. ", only->name, accelerator);
    } else {
        txt_put(out, "The kind of device is not stated for ");
        for (size_t i = 0; i < count && i < MOST_LISTED; i++)
            txt_printf(out, "%s%s", i ? ", " : "", any[i]->name);
        txt_printf(out, "%s: see which has %s, with nvidia-smi or `ray status -v`. ",
                   count > MOST_LISTED ? " and more" : "", accelerator);
    }
    ray_put_accelerator(out, cluster, only ? only : &(ray_group){0}, accelerator);
    return only ? only : any[0];
}

void ray_check_accelerators(const ray_cluster *cluster, const scaleplan_record *problem,
                            const k8s_vocabulary *words, k8s_findings *findings) {
    for (size_t i = 0; i < words->missing.count; i++) {
        const char *accelerator = k8s_accelerator_in(words->missing.at[i]);
        txt_buffer hint = {0};
        const ray_group *group =
            accelerator ? ray_put_candidates(&hint, cluster, problem, words, accelerator) : NULL;
        if (!group)
            continue;
        k8s_finding *finding = k8s_note(findings, K8S_ACCELERATOR_NOT_DECLARED, K8S_ON_NO_PLAN,
                                        k8s_tag(cluster->source, group->spec), group->name);
        txt_printf(&finding->message,
                   "Work asks for accelerator_type %s, which no group declares. Ray finds the kind "
                   "on a node that runs, but its own autoscaler starts none for such work.",
                   accelerator);
        txt_buffer_free(&finding->hint);
        finding->hint = hint;
    }
}

static bool is_left_to_ray(const ray_group *group, const scaleplan_record *type, const char *name) {
    const cJSON *limits = txt_at(txt_first(txt_get(group->pod, "containers")), "resources.limits");
    if (k8s_has(type, name))
        return false;
    if (k8s_accelerator_in(name))
        return (group->unsized && !k8s_accelerator_of_host(type)) ||
               may_have(group, type, k8s_accelerator_in(name));
    if (!strcmp(name, "CPU") || !strcmp(name, "memory"))
        return true;
    /* The operator counts Neuron's cores, but not its whole devices. */
    if (!strcmp(name, "neuron_cores") && (txt_get(limits, "aws.amazon.com/neuron") ||
                                          txt_get(limits, "aws.amazon.com/neurondevice")))
        return true;
    if (!strcmp(name, "HPU") && txt_get(limits, "habana.ai/gaudi"))
        return true;
    return group->unsized && (!strcmp(name, "GPU") || !strcmp(name, "TPU") ||
                              !strcmp(name, "neuron_cores") || !strcmp(name, "HPU"));
}

/* The first accelerator that the bundle asks for other than as a resource, or NULL. */
static const char *kind_asked(const scaleplan_record *bundle) {
    K8S_EACH(condition, scaleplan_record_at(bundle, SCALEPLAN_FIELD_SELECTOR, 0),
             SCALEPLAN_FIELD_CONDITIONS) {
        if (!strcmp(scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY),
                    "ray.io/accelerator-type") &&
            scaleplan_record_number(condition, SCALEPLAN_FIELD_OPERATOR) == SCALEPLAN_OPERATOR_IN)
            return scaleplan_record_text_at(condition, SCALEPLAN_FIELD_VALUES, 0);
    }
    return scaleplan_record_text_at(bundle, SCALEPLAN_FIELD_ACCELERATOR_TYPE, 0);
}

/* What stands between the bundle and the group, if Ray may detect all of that; else NULL. */
static const char *left_to_ray(const ray_group *group, const scaleplan_record *type,
                               const scaleplan_record *bundle) {
    const char *open = NULL;
    K8S_EACH_RESOURCE(name, bundle) {
        if (k8s_amount(bundle, name) <= k8s_amount(type, name))
            continue;
        if (!is_left_to_ray(group, type, name))
            return NULL;
        open = name;
    }
    const char *kind = kind_asked(bundle);
    const char *own = k8s_accelerator_of_host(type);
    if (!kind || own)
        return !kind || !strcmp(kind, own) ? open : NULL;
    return group->unsized || may_have(group, type, kind) ? (open ? open : kind) : NULL;
}

const char *ray_may_detect(const ray_cluster *cluster, const scaleplan_record *problem,
                           const scaleplan_record *work, const ray_group **group) {
    enum {
        MOST_BUNDLES = 16
    };
    const char *found = NULL;
    const scaleplan_record *bundle;
    for (size_t i = 0; i < MOST_BUNDLES && (bundle = ray_bundle_at(work, i)); i++) {
        const char *open = NULL;
        bool fits = false;
        K8S_EACH(type, problem, SCALEPLAN_FIELD_NODE_TYPES) {
            const ray_group *own = group_of(cluster, type);
            fits = fits || scaleplan_demand_fit(bundle, type, NULL) == SCALEPLAN_FIT_YES;
            if (own && (!open || (*group)->head) && left_to_ray(own, type, bundle)) {
                open = left_to_ray(own, type, bundle);
                *group = own;
            }
        }
        if (!fits && !open)
            return NULL;
        found = fits ? found : open;
    }
    return found;
}

bool ray_names_accelerator(const scaleplan_record *work, const char *unstated) {
    const scaleplan_record *bundle;
    for (size_t i = 0; (bundle = ray_bundle_at(work, i)); i++) {
        if (k8s_has(bundle, unstated))
            return k8s_accelerator_in(unstated);
        if (scaleplan_record_count(bundle, SCALEPLAN_FIELD_ACCELERATOR_TYPE))
            return true;
    }
    return false;
}

void ray_put_unstated(txt_buffer *out, const ray_cluster *cluster, const ray_group *group,
                      const char *unstated) {
    txt_printf(
        out, "Group %s does not state %s, which Ray may find once a node runs. State what it has, ",
        group->name, unstated);
    txt_put(out, cluster->chosen->kind == RAY_LAUNCHER ? "under its resources, or add a price list."
                 : ray_parameter_of(unstated)          ? "in the limits of its first container."
                                              : "in its resources, for Ray's autoscaler too.");
}
