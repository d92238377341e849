/* The resources and the label that Ray gives every node unasked, and that neither a manifest nor
 * `ray status` shows. They are listed only where work names them. */
#include <stdio.h>
#include <string.h>

#include "k8s/ray/ray.h"

#define HEAD_RESOURCE "node:__internal_head__"
#define GROUP_LABEL "ray.io/node-group"

static bool selects_group(const scaleplan_record *parent, scaleplan_field list) {
    K8S_EACH(work, parent, list) {
        K8S_EACH(term, work, SCALEPLAN_FIELD_SELECTOR) {
            K8S_EACH(condition, term, SCALEPLAN_FIELD_CONDITIONS) {
                const char *key = scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY);
                if (key && !strcmp(key, GROUP_LABEL))
                    return true;
            }
        }
        if (selects_group(work, SCALEPLAN_FIELD_BUNDLES))
            return true;
    }
    return false;
}

static void label_group(ray_cluster *cluster, const ray_group *group, scaleplan_record *type) {
    if (scaleplan_record_find(type, SCALEPLAN_FIELD_LABELS, GROUP_LABEL) != SIZE_MAX)
        return;
    scaleplan_record_set_label(type, SCALEPLAN_FIELD_LABELS, GROUP_LABEL, group->name);
    if (group->head)
        return;
    k8s_finding *finding = k8s_note(&cluster->findings, K8S_AUTOSCALER_DISAGREES, K8S_IF_LAUNCHED,
                                    k8s_tag(cluster->source, group->spec), group->name);
    txt_printf(&finding->message,
               "Work selects by " GROUP_LABEL ", which Ray gives the nodes of group %s as they "
               "start. Its autoscaler does not expect that, and starts none for such work.",
               group->name);
    txt_printf(&finding->hint, "In group %s, write: labels: {" GROUP_LABEL ": %s}", group->name,
               group->name);
}

/* A v5e slice's first host offers TPU-v5litepod-16-head, where Ray 2.54's autoscaler expects
 * TPU-v5e-16-head. */
static void name_slice(ray_cluster *cluster, const ray_group *group, const txt_names *asked,
                       scaleplan_record *type) {
    const char *own = scaleplan_record_key_at(type, SCALEPLAN_FIELD_REPLICA_RESOURCES, 0);
    if (!own || !txt_starts_with(own, "TPU-v5e-"))
        return;
    char name[64];
    snprintf(name, sizeof name, "TPU-v5litepod-%s", own + strlen("TPU-v5e-"));
    if (!k8s_among(asked, name) || k8s_has(type, name))
        return;
    k8s_finding *finding = k8s_note(&cluster->findings, K8S_AUTOSCALER_DISAGREES, K8S_IF_LAUNCHED,
                                    k8s_tag(cluster->source, group->spec), group->name);
    txt_printf(&finding->message,
               "A slice of group %s offers %s. The autoscaler of Ray 2.54 expects %s, and starts "
               "none for such work.",
               group->name, name, own);
    txt_put(&finding->hint, "Use a later Ray, such as 2.61, or raise the group's minReplicas.");
    scaleplan_record_set_amount(type, SCALEPLAN_FIELD_REPLICA_RESOURCES, name, 1);
}

static void add_to_types(ray_cluster *cluster, const txt_names *asked, scaleplan_record *problem) {
    bool selected = selects_group(problem, SCALEPLAN_FIELD_DEMANDS) ||
                    selects_group(problem, SCALEPLAN_FIELD_GANGS) ||
                    selects_group(problem, SCALEPLAN_FIELD_FLOORS);
    K8S_EACH(type, problem, SCALEPLAN_FIELD_NODE_TYPES) {
        const ray_group *group =
            ray_find_group(cluster, scaleplan_record_text(type, SCALEPLAN_FIELD_NAME));
        if (group)
            name_slice(cluster, group, asked, type);
        if (group && selected)
            label_group(cluster, group, type);
        if (group && group->head && scaleplan_record_number(type, SCALEPLAN_FIELD_MAX) == 0 &&
            k8s_among(asked, HEAD_RESOURCE))
            k8s_set(type, HEAD_RESOURCE, 1);
    }
}

/* A node without resources of its own has its type's. */
static bool add_to_nodes(const ray_cluster *cluster, const txt_names *asked,
                         scaleplan_record *problem) {
    txt_buffer own = {0};
    K8S_EACH(node, problem, SCALEPLAN_FIELD_NODES) {
        if (!scaleplan_record_has(node, SCALEPLAN_FIELD_RESOURCES))
            continue;
        if (scaleplan_record_flag(node, SCALEPLAN_FIELD_HEAD) && k8s_among(asked, HEAD_RESOURCE))
            k8s_set(node, HEAD_RESOURCE, 1);
        const ray_pod *pod =
            ray_find_member(cluster, scaleplan_record_text(node, SCALEPLAN_FIELD_ID));
        if (!pod || !pod->address)
            continue;
        txt_truncate(&own, 0);
        txt_printf(&own, "node:%s", pod->address);
        if (k8s_among(asked, txt_string(&own)))
            k8s_set(node, txt_string(&own), 1);
    }
    bool ok = !own.failed;
    txt_buffer_free(&own);
    return ok;
}

bool ray_add_implied(ray_cluster *cluster, scaleplan_record *problem) {
    k8s_vocabulary words = {0};
    bool ok = k8s_vocabulary_read(&words, problem) && add_to_nodes(cluster, &words.asked, problem);
    add_to_types(cluster, &words.asked, problem);
    k8s_vocabulary_free(&words);
    return ok;
}
