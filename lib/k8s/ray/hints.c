/* The planner's hints speak of node types. These say the same of groups, with the line to write. */
#include <math.h>
#include <string.h>

#include "k8s/ray/ray.h"
#include "text/number.h"

/* Finding the line to write takes a look at every group, so only the first hints get one. */
enum {
    MOST_DETAILED = 200
};

typedef struct rewriter {
    const ray_cluster *cluster;
    const scaleplan_record *problem;
    k8s_vocabulary words;
    txt_names work, types;
    txt_buffer text, name;
} rewriter;

static bool starts(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

/* The group in "PREFIXNAME to ...", or NULL. */
static const ray_group *group_after(rewriter *rewrite, const char *hint, const char *prefix) {
    const char *name = strstr(hint, prefix), *end = name ? strstr(name, " to ") : NULL;
    if (!end || end < name + strlen(prefix))
        return NULL;
    name += strlen(prefix);
    txt_truncate(&rewrite->name, 0);
    txt_append(&rewrite->name, name, (size_t)(end - name));
    return ray_find_group(rewrite->cluster, txt_string(&rewrite->name));
}

static void translate(rewriter *rewrite, const char *text, const char *id) {
    const ray_cluster *cluster = rewrite->cluster;
    bool kuberay = ray_is_kuberay(cluster), launcher = cluster->chosen->kind == RAY_LAUNCHER;
    const char *const phrases[][2] = {
        {"the max of ", kuberay    ? "maxReplicas of "
                        : launcher ? "max_workers of "
                                   : "maxWorkers of "},
        {"max_nodes", kuberay    ? NULL
                      : launcher ? "the cluster's max_workers"
                                 : "the cluster's maxWorkers"},
        {"the hosts of ", "numOfHosts of "},
        {"the work", strstr(text, "split the work") ? id : NULL},
        {"a gang of smaller bundles", "smaller placement_group_bundles"},
        {"a node type", kuberay ? "a worker group" : NULL},
        {"a type ", kuberay ? "a worker group " : NULL},
        {"raise max_launch", cluster->conservative ? "write upscalingMode: Default" : NULL},
        {"max_launch is",
         cluster->conservative ? "the limit of upscalingMode: Conservative is" : NULL},
    };
    while (*text) {
        size_t i = 0;
        while (i < K8S_COUNT(phrases) && !(phrases[i][1] && starts(text, phrases[i][0])))
            i++;
        if (i < K8S_COUNT(phrases))
            txt_put(&rewrite->text, phrases[i][1]);
        else
            txt_append(&rewrite->text, text, 1);
        text += i < K8S_COUNT(phrases) ? strlen(phrases[i][0]) : 1;
    }
}

static const scaleplan_record *type_of(const rewriter *rewrite, const ray_group *group) {
    return scaleplan_record_at(rewrite->problem, SCALEPLAN_FIELD_NODE_TYPES,
                               txt_names_find(&rewrite->types, group->name));
}

/* Where the group's amount of the resource comes from is where to raise it. */
static void put_raise(rewriter *rewrite, const ray_group *group, const char *resource,
                      double amount) {
    const char *parameter = ray_parameter_of(resource);
    txt_buffer *out = &rewrite->text;
    txt_put(out, " ");
    if (k8s_has(group->declared, resource)) {
        ray_put_declaration(out, rewrite->cluster, group, resource, amount, NULL);
        return;
    }
    txt_printf(out, "Group %s takes %s from ", group->name, resource);
    if (txt_get(txt_get(group->spec, "rayStartParams"), parameter))
        txt_printf(out, "%s in its rayStartParams; raise the container's limit to match.",
                   parameter);
    else
        txt_put(out, "the limits and requests of its first container.");
}

static bool explain_size(rewriter *rewrite, const ray_group *group, const scaleplan_record *work) {
    K8S_EACH_RESOURCE(name, work) {
        double offered = k8s_amount(type_of(rewrite, group), name);
        if (offered > 0 && offered < k8s_amount(work, name)) {
            put_raise(rewrite, group, name, k8s_amount(work, name));
            return true;
        }
    }
    K8S_EACH(bundle, work, SCALEPLAN_FIELD_BUNDLES) {
        if (explain_size(rewrite, group, bundle))
            return true;
    }
    return false;
}

static bool put_renaming(rewriter *rewrite, const char *missing) {
    const ray_cluster *cluster = rewrite->cluster;
    for (const ray_group *group = cluster->groups;
         group < cluster->groups + cluster->group_names.count; group++) {
        K8S_EACH_RESOURCE(name, group->declared) {
            const char *meant = k8s_meant_offer(&rewrite->words, name);
            if (!meant || strcmp(meant, missing))
                continue;
            txt_put(&rewrite->text, " ");
            ray_put_renaming(&rewrite->text, cluster, group, name, missing);
            return true;
        }
    }
    return false;
}

static bool explain_missing(rewriter *rewrite, const char *missing, double amount) {
    const ray_cluster *cluster = rewrite->cluster;
    if (k8s_among(&rewrite->words.offered, missing) || k8s_meant_ask(&rewrite->words, missing))
        return false;
    if (starts(missing, "node:")) {
        txt_truncate(&rewrite->text, 0);
        txt_printf(&rewrite->text,
                   "%s pins the work to the one node of that address, so no launch helps. Check "
                   "that `ray list nodes` has that very name on a live node with room.",
                   missing);
        return true;
    }
    if (put_renaming(rewrite, missing))
        return true;
    if (!strcmp(missing, "GPU") && ray_is_kuberay(cluster)) {
        txt_printf(&rewrite->text,
                   " Under the limits of its first container, write: nvidia.com/gpu: %s",
                   txt_format_number(ceil(amount)).text);
        return true;
    }
    txt_put(&rewrite->text, " ");
    if (k8s_accelerator_in(missing) &&
        ray_put_candidates(&rewrite->text, cluster, rewrite->problem, &rewrite->words,
                           k8s_accelerator_in(missing)))
        return true;
    if (!ray_parameter_of(missing) || !ray_is_kuberay(cluster))
        ray_put_declaration(&rewrite->text, cluster, &(ray_group){0}, missing, ceil(amount), NULL);
    else
        txt_put(&rewrite->text, "State it in the limits of the group's first container.");
    return true;
}

static bool explain_names(rewriter *rewrite, const scaleplan_record *work) {
    K8S_EACH_RESOURCE(name, work) {
        if (k8s_amount(work, name) > 0 && explain_missing(rewrite, name, k8s_amount(work, name)))
            return true;
    }
    if (scaleplan_record_count(work, SCALEPLAN_FIELD_ACCELERATOR_TYPE)) {
        txt_truncate(&rewrite->name, 0);
        txt_printf(&rewrite->name, K8S_ACCELERATOR_PREFIX "%s",
                   scaleplan_record_text_at(work, SCALEPLAN_FIELD_ACCELERATOR_TYPE, 0));
        if (explain_missing(rewrite, txt_string(&rewrite->name), 1))
            return true;
    }
    K8S_EACH(bundle, work, SCALEPLAN_FIELD_BUNDLES) {
        if (explain_names(rewrite, bundle))
            return true;
    }
    return false;
}

static void put_hint(rewriter *rewrite, const scaleplan_record *unmet, const char *hint,
                     bool detailed) {
    const ray_cluster *cluster = rewrite->cluster;
    const ray_group *capped = group_after(rewrite, hint, "the max of ");
    if (capped && capped->suspended) {
        if (cluster->suspended)
            txt_put(&rewrite->text, "The cluster is suspended. In its spec, write: suspend: false");
        else
            txt_printf(&rewrite->text, "Group %s is suspended. In it, write: suspend: false",
                       capped->name);
        return;
    }
    if (capped && capped->head && ray_is_kuberay(cluster)) {
        txt_put(&rewrite->text, "Only the head would hold it, and there is never a second head. "
                                "Add a worker group of that size, or enlarge the head.");
        return;
    }
    const char *id = scaleplan_record_text(unmet, SCALEPLAN_FIELD_ID);
    translate(rewrite, hint, id);
    const scaleplan_record *work = k8s_find_work(&rewrite->work, rewrite->problem, id);
    double reason = scaleplan_record_number(unmet, SCALEPLAN_FIELD_REASON);
    const ray_group *open = NULL;
    const char *unstated = detailed && reason < SCALEPLAN_UNMET_TOO_LARGE
                               ? ray_may_detect(cluster, rewrite->problem, work, &open)
                               : NULL;
    /* The advice for an accelerator's kind names the groups itself. */
    if (unstated && (open->unsized || !ray_names_accelerator(work, unstated))) {
        txt_truncate(&rewrite->text, 0);
        ray_put_unstated(&rewrite->text, cluster, open, unstated);
        return;
    }
    const ray_group *small = group_after(rewrite, hint, "Raise ");
    if (detailed && reason == SCALEPLAN_UNMET_TOO_LARGE && small)
        explain_size(rewrite, small, work);
    /* Where the planner has a spelling to offer, a new resource would be the wrong cure. */
    else if (detailed && reason < SCALEPLAN_UNMET_TOO_LARGE && !strstr(hint, "id you mean"))
        explain_names(rewrite, work);
}

static void reword(rewriter *rewrite, scaleplan_record *unmet, bool detailed) {
    const char *hint = scaleplan_record_text(unmet, SCALEPLAN_FIELD_HINT);
    const char *message = scaleplan_record_text(unmet, SCALEPLAN_FIELD_MESSAGE);
    txt_truncate(&rewrite->text, 0);
    put_hint(rewrite, unmet, hint ? hint : "", detailed);
    scaleplan_record_set_text(unmet, SCALEPLAN_FIELD_HINT, txt_string(&rewrite->text));
    txt_truncate(&rewrite->text, 0);
    translate(rewrite, message ? message : "", NULL);
    scaleplan_record_set_text(unmet, SCALEPLAN_FIELD_MESSAGE, txt_string(&rewrite->text));
}

/* The planner's words stand where it has a spelling to offer, or types to speak of. */
static void reword_alone(rewriter *rewrite, scaleplan_record *unmet) {
    const char *hint = scaleplan_record_text(unmet, SCALEPLAN_FIELD_HINT);
    const scaleplan_record *work = k8s_find_work(&rewrite->work, rewrite->problem,
                                                 scaleplan_record_text(unmet, SCALEPLAN_FIELD_ID));
    txt_truncate(&rewrite->text, 0);
    txt_truncate(&rewrite->name, 0);
    if (rewrite->types.count || (hint && strstr(hint, "id you mean")) ||
        !ray_explain_alone(rewrite->cluster, rewrite->problem, work, &rewrite->name,
                           &rewrite->text))
        return;
    scaleplan_record_set_text(unmet, SCALEPLAN_FIELD_MESSAGE, txt_string(&rewrite->name));
    scaleplan_record_set_text(unmet, SCALEPLAN_FIELD_HINT, txt_string(&rewrite->text));
}

bool ray_reword(const ray_cluster *cluster, const scaleplan_record *problem,
                scaleplan_record *plan) {
    rewriter rewrite = {.cluster = cluster, .problem = problem};
    bool ok =
        !scaleplan_record_count(plan, SCALEPLAN_FIELD_UNMET) ||
        (k8s_vocabulary_read(&rewrite.words, problem) && k8s_index_work(&rewrite.work, problem) &&
         k8s_index(&rewrite.types, problem, SCALEPLAN_FIELD_NODE_TYPES, SCALEPLAN_FIELD_NAME));
    K8S_EACH(unmet, ok ? plan : NULL, SCALEPLAN_FIELD_UNMET) {
        if (cluster->chosen)
            reword(&rewrite, unmet, unmet_index < MOST_DETAILED);
        else if (cluster->status_alone && unmet_index < MOST_DETAILED)
            reword_alone(&rewrite, unmet);
    }
    ok = ok && !rewrite.text.failed && !rewrite.name.failed && !rewrite.words.text.failed &&
         ray_merge_declarations(cluster, plan, SCALEPLAN_FIELD_UNMET, false) &&
         ray_merge_declarations(cluster, plan, SCALEPLAN_FIELD_WARNINGS, true);
    k8s_vocabulary_free(&rewrite.words);
    txt_names_free(&rewrite.work);
    txt_names_free(&rewrite.types);
    txt_buffer_free(&rewrite.text);
    txt_buffer_free(&rewrite.name);
    return ok;
}
