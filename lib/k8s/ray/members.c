/* Which pods the chosen cluster has: its Pods, each with what `ray status` says of it, or else
 * those that the status alone tells of. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/ray/ray.h"

const ray_pod *ray_find_member(const ray_cluster *cluster, const char *name) {
    size_t number = txt_names_find(&cluster->member_names, name);
    return number == TXT_NONE ? NULL : &cluster->members[number];
}

/* One that is given twice is what the later input says. */
static bool add_member(ray_cluster *cluster, ray_pod pod) {
    ray_pod *members = txt_grow(cluster->members, &cluster->member_capacity,
                                cluster->member_names.count, sizeof pod);
    if (!members)
        return false;
    cluster->members = members;
    size_t number = txt_names_add(&cluster->member_names, pod.name);
    if (number == TXT_NONE)
        return false;
    pod.name = cluster->member_names.at[number];
    members[number] = pod;
    return true;
}

/* A manifest on disk may leave its namespace to --cluster, or to the Pods. */
static bool is_in_namespace(const ray_cluster *cluster, const char *space) {
    const char *option = io_option(cluster->source.loader, "cluster");
    if (!space || *cluster->chosen->space)
        return !space || !strcmp(space, cluster->chosen->space);
    size_t size = strlen(space);
    return !option || !strchr(option, '/') ||
           (!strncmp(option, space, size) && option[size] == '/');
}

/* A RayService or a RayJob on disk does not know the name that the operator gave its cluster. */
static void note_strangers(ray_cluster *cluster) {
    const ray_pod *pod = &cluster->pods[0];
    k8s_finding *finding =
        k8s_note(&cluster->findings, K8S_NOT_MODELLED, K8S_ON_EVERY_PLAN, pod->tag, NULL);
    txt_printf(&finding->message,
               "No Pod in the inputs is of the cluster that is planned, so all are left out. %s is "
               "of the RayCluster %s.",
               pod->name, pod->cluster);
    txt_put(&finding->hint,
            "To plan that one, add the output of `kubectl get raycluster -o json`.");
}

static bool add_pods(ray_cluster *cluster) {
    const char *name = cluster->chosen ? ray_live_name(cluster) : NULL, *space = NULL;
    for (size_t i = 0; name && i < cluster->pod_count; i++) {
        const ray_pod *pod = &cluster->pods[i];
        if (strcmp(pod->cluster, name) || !is_in_namespace(cluster, pod->space))
            continue;
        if (space && pod->space && strcmp(space, pod->space))
            return io_fail(cluster->source.loader, pod->tag,
                           "the namespaces %s and %s both have Pods of a cluster %s. Choose one "
                           "with --cluster NAMESPACE/NAME.",
                           space, pod->space, name);
        space = pod->space ? pod->space : space;
        if (!add_member(cluster, *pod))
            return false;
        cluster->has_pods = true;
    }
    if (cluster->pod_count && !cluster->has_pods && !io_option(cluster->source.loader, "cluster"))
        note_strangers(cluster);
    return true;
}

static void note_unmatched(ray_cluster *cluster, size_t count) {
    k8s_finding *finding =
        k8s_note(&cluster->findings, K8S_NOT_MODELLED, K8S_ON_EVERY_PLAN,
                 scaleplan_record_tag(scaleplan_problem_root(cluster->status)), NULL);
    txt_printf(&finding->message,
               "%zu of the nodes in this status match no Pod of the cluster, and are left out.",
               count);
    txt_put(&finding->hint,
            "Save the Pods and the status at the same time, from one cluster. If the status names "
            "nodes by Ray's own ids, as older releases do, give their use in a problem file.");
}

static bool match_reports(ray_cluster *cluster, const scaleplan_record *status) {
    txt_names reported = {0};
    bool ok = k8s_index(&reported, status, SCALEPLAN_FIELD_NODES, SCALEPLAN_FIELD_ID);
    size_t matched = 0;
    for (size_t i = 0; ok && i < cluster->member_names.count; i++) {
        ray_pod *pod = &cluster->members[i];
        size_t index = txt_names_find(&reported, pod->name);
        /* A pod that has ended still shows its address, which another may have by now. */
        if (index == TXT_NONE && !pod->ended)
            index = txt_names_find(&reported, pod->address);
        pod->report = scaleplan_record_at(status, SCALEPLAN_FIELD_NODES, index);
        matched += index != TXT_NONE;
    }
    if (ok && matched < reported.count)
        note_unmatched(cluster, reported.count - matched);
    cluster->status_is_whole = matched && matched >= reported.count;
    txt_names_free(&reported);
    return ok;
}

/* A launcher's head type may have workers too; nothing tells them apart, so all are kept. Under
 * KubeRay, older releases of Ray call the head's type "head-group". */
static bool is_head_type(const ray_cluster *cluster, const char *type) {
    const ray_group *group = ray_find_group(cluster, type);
    return group ? group->head
                 : type && (!strcmp(type, RAY_HEAD_GROUP) || !strcmp(type, "head-group"));
}

static bool add_reported(ray_cluster *cluster, const scaleplan_record *status) {
    K8S_EACH(report, status, SCALEPLAN_FIELD_NODES) {
        ray_pod pod = {.name = scaleplan_record_text(report, SCALEPLAN_FIELD_ID),
                       .group = scaleplan_record_text(report, SCALEPLAN_FIELD_TYPE),
                       .report = report,
                       .tag = scaleplan_record_tag(report)};
        pod.address = pod.name;
        pod.head = is_head_type(cluster, pod.group);
        if (pod.group && !add_member(cluster, pod))
            return false;
    }
    return true;
}

static bool add_nameless(ray_cluster *cluster, const ray_tally *tally, size_t count) {
    txt_buffer name = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        txt_truncate(&name, 0);
        txt_printf(&name, "%s#%zu", tally->group, cluster->member_names.count);
        ray_pod pod = {.name = txt_string(&name),
                       .group = tally->group,
                       .unschedulable_since = NAN,
                       .tag = tally->tag,
                       .state = tally->state,
                       .head = is_head_type(cluster, tally->group),
                       .nameless = true,
                       .idle = tally->idle};
        ok = !name.failed && add_member(cluster, pod);
    }
    txt_buffer_free(&name);
    return ok;
}

/* The status only counts the nodes that are starting, and without -v all others too. One that is
 * cut short describes only some of those that it counts. */
static bool add_counted(ray_cluster *cluster, scaleplan_state state) {
    size_t *described = calloc(cluster->words.count + 1, sizeof *described);
    bool ok = described, some = false;
    for (size_t i = 0; ok && state == SCALEPLAN_STATE_RUNNING && i < cluster->member_names.count;
         i++) {
        size_t word = txt_names_find(&cluster->words, cluster->members[i].group);
        some = true;
        if (word != TXT_NONE)
            described[word]++;
    }
    for (size_t line = 0; ok && line < cluster->summary.tally_count; line++) {
        ray_tally tally = cluster->summary.tallies[line];
        if (tally.state != state ||
            (some && cluster->member_names.count >= cluster->summary.running))
            continue;
        size_t *left = &described[txt_names_find(&cluster->words, tally.group)];
        size_t known = *left < tally.count ? *left : tally.count;
        *left -= known;
        tally.idle = tally.idle && !some;
        ok = add_nameless(cluster, &tally, tally.count - known);
    }
    free(described);
    return ok;
}

/* Where the status counts all of a group's nodes as idle, its Pods are. */
static bool mark_idle_pods(ray_cluster *cluster) {
    double *idle = calloc(cluster->words.count + 1, sizeof *idle);
    if (!idle)
        return false;
    for (size_t i = 0; i < cluster->summary.tally_count; i++) {
        const ray_tally *tally = &cluster->summary.tallies[i];
        if (tally->state == SCALEPLAN_STATE_RUNNING)
            idle[txt_names_find(&cluster->words, tally->group)] +=
                tally->idle ? (double)tally->count : -INFINITY;
    }
    for (size_t i = 0; i < cluster->member_names.count; i++) {
        ray_pod *pod = &cluster->members[i];
        size_t word = txt_names_find(&cluster->words, pod->group);
        pod->idle = word != TXT_NONE && pod->state == SCALEPLAN_STATE_RUNNING && idle[word]-- > 0;
    }
    free(idle);
    return true;
}

/* Without an autoscaler, Ray calls each node's type node_ID. If it counts as many nodes as the
 * groups should have, they are those. So are the nodes of a paste that has only their totals. */
static bool counts_the_replicas(const ray_cluster *cluster) {
    double expected = 0;
    for (size_t i = 0; i < cluster->summary.tally_count; i++)
        if (ray_find_group(cluster, cluster->summary.tallies[i].group) ||
            !txt_starts_with(cluster->summary.tallies[i].group, RAY_NO_GROUP))
            return false;
    for (size_t i = 0; i < cluster->group_names.count; i++)
        expected +=
            cluster->groups[i].head + cluster->groups[i].replicas * cluster->groups[i].hosts;
    if (cluster->summary.tally_count)
        return expected > 0 && expected == (double)cluster->summary.running;
    return expected > 0 && expected <= RAY_MAX_COUNTED &&
           scaleplan_record_count(cluster->summary.totals, SCALEPLAN_FIELD_RESOURCES) &&
           !scaleplan_record_count(scaleplan_problem_root(cluster->status), SCALEPLAN_FIELD_NODES);
}

static bool add_replicas(ray_cluster *cluster) {
    bool ok = true;
    for (size_t i = 0; ok && i < cluster->group_names.count; i++) {
        const ray_group *group = &cluster->groups[i];
        ray_tally tally = {.group = group->name,
                           .tag = scaleplan_record_tag(cluster->summary.totals)};
        ok = add_nameless(cluster, &tally, (size_t)(group->head + group->replicas * group->hosts));
    }
    return ok;
}

/* KubeRay's `replicas` count the pods that are starting already. */
static bool add_from_status(ray_cluster *cluster, const scaleplan_record *status) {
    if (counts_the_replicas(cluster))
        return add_replicas(cluster);
    return add_reported(cluster, status) && add_counted(cluster, SCALEPLAN_STATE_RUNNING) &&
           ((cluster->chosen && ray_is_kuberay(cluster)) ||
            add_counted(cluster, SCALEPLAN_STATE_PENDING));
}

static void check_complete(ray_cluster *cluster, const scaleplan_record *given) {
    const cJSON *live = cluster->chosen ? txt_get(cluster->chosen->tree, "status") : NULL;
    if (!txt_first(live) || cluster->suspended ||
        scaleplan_record_count(given, SCALEPLAN_FIELD_NODES))
        return;
    double missing = 0;
    txt_number(txt_get(live, "availableWorkerReplicas"), &missing);
    for (size_t i = 0; i < cluster->member_names.count; i++)
        missing -= !cluster->members[i].head;
    if (cluster->member_names.count && !(cluster->has_pods && missing > 0))
        return;
    k8s_finding *finding = k8s_note(&cluster->findings, K8S_USAGE_UNKNOWN, K8S_ON_EVERY_PLAN,
                                    k8s_tag(cluster->source, live), NULL);
    txt_put(&finding->message, "This cluster is live, but Pods of it are missing from the inputs, "
                               "so those replicas are taken to be new and empty.");
    txt_put(&finding->hint, "Add the output of `kubectl get pods -o json` and `ray status -v`.");
}

static bool add_missing_head(ray_cluster *cluster, const scaleplan_record *given) {
    const ray_group *group = ray_head_group(cluster);
    if (!group || group->suspended)
        return true;
    for (size_t i = 0; i < cluster->member_names.count; i++)
        if (cluster->members[i].head)
            return true;
    K8S_EACH(node, given, SCALEPLAN_FIELD_NODES) {
        if (scaleplan_record_flag(node, SCALEPLAN_FIELD_HEAD) ||
            is_head_type(cluster, scaleplan_record_text(node, SCALEPLAN_FIELD_TYPE)))
            return true;
    }
    txt_buffer name = {0};
    txt_printf(&name, "%s%shead", cluster->chosen->name, *cluster->chosen->name ? "-" : "");
    ray_pod pod = {.name = txt_string(&name),
                   .unschedulable_since = NAN,
                   .tag = k8s_tag(cluster->source, group->spec),
                   .state = SCALEPLAN_STATE_PENDING,
                   .head = true};
    bool ok = !name.failed && add_member(cluster, pod);
    txt_buffer_free(&name);
    return ok;
}

bool ray_gather_members(ray_cluster *cluster, const scaleplan_record *given) {
    const scaleplan_record *status = scaleplan_problem_root(cluster->status);
    if (!add_pods(cluster) ||
        !(cluster->has_pods ? match_reports(cluster, status) && mark_idle_pods(cluster)
                            : add_from_status(cluster, status)))
        return false;
    check_complete(cluster, given);
    return add_missing_head(cluster, given);
}
