/* The cluster's nodes: its Pods with what `ray status` says of them, or else the status alone. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "k8s/ray/ray.h"
#include "text/number.h"

typedef struct node_builder {
    ray_cluster *cluster;
    scaleplan_record *built;
    const scaleplan_record *status;
    const ray_group *head;
    txt_names reported;         /* the status's nodes, by their index there */
    txt_names leaving;          /* workersToDelete */
    txt_names leaving_replicas; /* "GROUP/REPLICA" */
    size_t *unnamed;            /* by group: hosts whose replica nothing names */
    txt_buffer text;
    double stuck_before;
    size_t running_workers, matched;
    bool has_head, failed;
} node_builder;

static void remember(node_builder *builder, txt_names *names, const char *name) {
    builder->failed = builder->failed || !k8s_remember(names, name);
}

static const char *format(node_builder *builder, const char *first, const char *joint,
                          const char *second) {
    txt_truncate(&builder->text, 0);
    txt_printf(&builder->text, "%s%s%s", first, joint, second);
    return txt_string(&builder->text);
}

/* Guessed replicas may mix a busy slice's hosts with an idle one's, so none of them may go. */
static const char *name_replica(node_builder *builder, const ray_group *group, const ray_pod *pod,
                                scaleplan_record *node) {
    const char *replica = pod->replica;
    if (!replica) {
        size_t seen = builder->unnamed[group - builder->cluster->groups]++;
        replica = format(builder, "unknown", "-",
                         txt_format_number(floor((double)seen / group->hosts)).text);
        scaleplan_record_set_flag(node, SCALEPLAN_FIELD_PROTECTED, true);
    }
    scaleplan_record_set_text(node, SCALEPLAN_FIELD_REPLICA, replica);
    return scaleplan_record_text(node, SCALEPLAN_FIELD_REPLICA);
}

/* The operator's `replicas` leaves out what is being deleted, but `ordered` counts all listed. */
static void count_leaving(node_builder *builder, const ray_group *group, const char *replica) {
    size_t before = builder->leaving_replicas.count;
    remember(builder, &builder->leaving_replicas, format(builder, group->name, "/", replica));
    scaleplan_record *type = scaleplan_record_at(builder->built, SCALEPLAN_FIELD_NODE_TYPES,
                                                 builder->cluster->first_type +
                                                     (size_t)(group - builder->cluster->groups));
    if (builder->leaving_replicas.count > before &&
        scaleplan_record_has(type, SCALEPLAN_FIELD_ORDERED))
        scaleplan_record_set_number(type, SCALEPLAN_FIELD_ORDERED,
                                    scaleplan_record_number(type, SCALEPLAN_FIELD_ORDERED) + 1);
}

static void note_stuck(node_builder *builder, const ray_pod *pod, bool failed) {
    k8s_finding *finding =
        k8s_note(&builder->cluster->findings, K8S_POD_STUCK, K8S_ON_EVERY_PLAN, pod->tag, NULL);
    txt_printf(&finding->message, "Pod %s %s. Kubernetes says: %s", pod->name,
               failed ? "is stuck, and offers no room"
                      : "has no Node yet, but still counts as room",
               pod->trouble);
    txt_put(&finding->hint, strncmp(pod->trouble, "Unschedulable", 13)
                                ? "Mend that cause first: a new pod of its group may fail too."
                                : "To see which Nodes it needs, plan the output of `kubectl get "
                                  "nodes,pods -A -o json` with --layer kubernetes.");
}

static scaleplan_state state_of(const node_builder *builder, const ray_pod *pod,
                                const ray_group *group, bool reported) {
    if (pod->state == SCALEPLAN_STATE_DRAINING || k8s_among(&builder->leaving, pod->name) ||
        (group && group->suspended))
        return SCALEPLAN_STATE_DRAINING;
    if (pod->state != SCALEPLAN_STATE_PENDING)
        return pod->state;
    if (reported)
        return SCALEPLAN_STATE_RUNNING;
    return pod->unschedulable_since <= builder->stuck_before ? SCALEPLAN_STATE_FAILED : pod->state;
}

static void add_node(node_builder *builder, const ray_pod *pod, const scaleplan_record *report) {
    ray_cluster *cluster = builder->cluster;
    const ray_group *group =
        pod->head && builder->head ? builder->head : ray_find_group(cluster, pod->group);
    scaleplan_state state = state_of(builder, pod, group, report);
    scaleplan_record *node = scaleplan_record_add(builder->built, SCALEPLAN_FIELD_NODES);
    if (report)
        scaleplan_record_merge(node, report);
    scaleplan_record_set_tag(node, pod->tag);
    scaleplan_record_set_text(node, SCALEPLAN_FIELD_ID, pod->name);
    scaleplan_record_set_text(node, SCALEPLAN_FIELD_TYPE,
                              group        ? group->name
                              : pod->group ? pod->group
                                           : RAY_HEAD_GROUP);
    scaleplan_record_set_number(node, SCALEPLAN_FIELD_STATE, state);
    remember(builder, &cluster->node_names, pod->name);
    if (pod->head)
        scaleplan_record_set_flag(node, SCALEPLAN_FIELD_HEAD, builder->has_head = true);
    /* The operator leaves the pods of a group that was removed, and no patch can name them. */
    if (!group && cluster->chosen) {
        scaleplan_record_set_flag(node, SCALEPLAN_FIELD_PROTECTED, true);
        if (!report)
            scaleplan_record_set_empty(node, SCALEPLAN_FIELD_RESOURCES);
    }
    const char *replica = pod->name;
    if (group && group->hosts > 1)
        replica = name_replica(builder, group, pod, node);
    if (group && replica && !pod->head && state == SCALEPLAN_STATE_DRAINING)
        count_leaving(builder, group, replica);
    if (state == SCALEPLAN_STATE_FAILED && pod->trouble)
        scaleplan_record_set_text(node, SCALEPLAN_FIELD_MESSAGE, pod->trouble);
    if (state == SCALEPLAN_STATE_FAILED && pod->empty && !report)
        scaleplan_record_set_number(node, SCALEPLAN_FIELD_IDLE_S, 0);
    if (pod->trouble && (state == SCALEPLAN_STATE_FAILED || state == SCALEPLAN_STATE_PENDING))
        note_stuck(builder, pod, state == SCALEPLAN_STATE_FAILED);
    cluster->running += state == SCALEPLAN_STATE_RUNNING;
    builder->running_workers += state == SCALEPLAN_STATE_RUNNING && !pod->head;
}

static bool belongs(const ray_cluster *cluster, const char *name, const ray_pod *pod) {
    return name && !strcmp(pod->cluster, name) &&
           (!pod->space || !*cluster->chosen->space || !strcmp(pod->space, cluster->chosen->space));
}

/* A Pod that is given twice is what the later input says. */
static void add_pods(node_builder *builder) {
    ray_cluster *cluster = builder->cluster;
    const char *name = cluster->chosen ? ray_live_name(cluster) : NULL;
    size_t *latest = calloc(cluster->words.count + 1, sizeof *latest);
    builder->failed = builder->failed || !latest;
    for (size_t i = 0; latest && i < cluster->pod_count; i++) {
        if (belongs(cluster, name, &cluster->pods[i]))
            latest[txt_names_find(&cluster->words, cluster->pods[i].name)] = i + 1;
    }
    for (size_t i = 0; latest && i < cluster->pod_count; i++) {
        const ray_pod *pod = &cluster->pods[i];
        if (latest[txt_names_find(&cluster->words, pod->name)] != i + 1)
            continue;
        size_t index = txt_names_find(&builder->reported, pod->name);
        index = index != TXT_NONE ? index : txt_names_find(&builder->reported, pod->address);
        builder->matched += index != TXT_NONE;
        add_node(builder, pod, scaleplan_record_at(builder->status, SCALEPLAN_FIELD_NODES, index));
        cluster->has_pods = true;
    }
    free(latest);
}

/* A launcher's head type may have workers too; nothing tells them apart, so all are kept. */
static bool is_head_type(const node_builder *builder, const char *type) {
    return type && !strcmp(type, builder->head ? builder->head->name : RAY_HEAD_GROUP);
}

static void add_reported(node_builder *builder, const char *name, const char *type,
                         const scaleplan_record *report, uint64_t tag) {
    ray_pod pod = {.name = name, .group = type, .tag = tag, .head = is_head_type(builder, type)};
    add_node(builder, &pod, report);
}

static void add_status_nodes(node_builder *builder) {
    size_t typed = 0;
    K8S_EACH(report, builder->status, SCALEPLAN_FIELD_NODES) {
        const char *type = scaleplan_record_text(report, SCALEPLAN_FIELD_TYPE);
        if (!type)
            continue;
        add_reported(builder, scaleplan_record_text(report, SCALEPLAN_FIELD_ID), type, report,
                     scaleplan_record_tag(report));
        typed++;
    }
    /* Without -v there are only counts. The nodes get made-up names, and are never removed. */
    K8S_EACH(counted, typed ? NULL : builder->status, SCALEPLAN_FIELD_NODE_TYPES) {
        const char *type = scaleplan_record_text(counted, SCALEPLAN_FIELD_NAME);
        size_t count = (size_t)scaleplan_record_number(counted, SCALEPLAN_FIELD_ORDERED);
        txt_buffer name = {0};
        for (size_t i = 0; type && i < count && !builder->failed; i++) {
            txt_truncate(&name, 0);
            txt_printf(&name, "%s#%zu", type, builder->cluster->node_names.count);
            add_reported(builder, txt_string(&name), type, NULL, scaleplan_record_tag(counted));
            builder->failed = builder->failed || name.failed;
        }
        txt_buffer_free(&name);
    }
}

static void note_gaps(node_builder *builder, const scaleplan_record *given) {
    ray_cluster *cluster = builder->cluster;
    if (cluster->has_pods && builder->matched < builder->reported.count) {
        k8s_finding *finding = k8s_note(&cluster->findings, K8S_NOT_MODELLED, K8S_ON_EVERY_PLAN,
                                        scaleplan_record_tag(builder->status), NULL);
        txt_printf(&finding->message,
                   "%zu of the nodes in this status match no Pod of the cluster, and are left out.",
                   builder->reported.count - builder->matched);
        txt_put(&finding->hint, "Save the Pods and the status at the same time, from one cluster.");
    }
    const cJSON *live = cluster->chosen ? txt_get(cluster->chosen->tree, "status") : NULL;
    if (txt_first(live) && !cluster->node_names.count && !cluster->suspended &&
        !scaleplan_record_count(given, SCALEPLAN_FIELD_NODES)) {
        k8s_finding *finding = k8s_note(&cluster->findings, K8S_USAGE_UNKNOWN, K8S_ON_EVERY_PLAN,
                                        k8s_tag(cluster->source, live), NULL);
        txt_put(&finding->message,
                "This cluster is live, but none of its Pods is among the inputs, "
                "so its replicas are taken to be new and empty.");
        txt_put(&finding->hint,
                "Add the output of `kubectl get pods -o json` and `ray status -v`.");
    }
}

static void add_missing_head(node_builder *builder, const scaleplan_record *given) {
    K8S_EACH(node, given, SCALEPLAN_FIELD_NODES) {
        if (scaleplan_record_flag(node, SCALEPLAN_FIELD_HEAD) ||
            is_head_type(builder, scaleplan_record_text(node, SCALEPLAN_FIELD_TYPE)))
            return;
    }
    if (builder->has_head || !builder->head || builder->head->suspended)
        return;
    const char *name = builder->cluster->chosen->name;
    ray_pod pod = {.name = format(builder, name, *name ? "-" : "", "head"),
                   .unschedulable_since = NAN,
                   .tag = k8s_tag(builder->cluster->source, builder->head->spec),
                   .state = SCALEPLAN_STATE_PENDING,
                   .head = true};
    add_node(builder, &pod, NULL);
}

static bool prepare(node_builder *builder, const scaleplan_record *given) {
    ray_cluster *cluster = builder->cluster;
    const char *option = io_option(cluster->source.loader, "now");
    double now = (double)time(NULL);
    if (option && !txt_parse_number(option, &now))
        return io_fail(cluster->source.loader, 0, "now must be seconds since 1970, not \"%s\".",
                       option);
    const scaleplan_record *policy = scaleplan_record_at(given, SCALEPLAN_FIELD_POLICY, 0);
    builder->stuck_before =
        now -
        (policy ? scaleplan_record_number(policy, SCALEPLAN_FIELD_LAUNCH_TIMEOUT_S)
                : scaleplan_field_default(SCALEPLAN_KIND_POLICY, SCALEPLAN_FIELD_LAUNCH_TIMEOUT_S));
    for (size_t i = 0; i < cluster->group_names.count; i++) {
        const ray_group *group = &cluster->groups[i];
        const cJSON *names;
        builder->head = group->head ? group : builder->head;
        if (!k8s_read_list(cluster->source, group->spec, "scaleStrategy.workersToDelete", &names))
            return false;
        TXT_EACH(name, names) {
            remember(builder, &builder->leaving, txt_text(name));
        }
    }
    return k8s_index(&builder->reported, builder->status, SCALEPLAN_FIELD_NODES,
                     SCALEPLAN_FIELD_ID);
}

bool ray_build_nodes(ray_cluster *cluster, const scaleplan_record *given, scaleplan_record *built) {
    node_builder builder = {
        .cluster = cluster, .built = built, .status = scaleplan_problem_root(cluster->status)};
    builder.unnamed = calloc(cluster->group_names.count + 1, sizeof *builder.unnamed);
    bool ok = builder.unnamed && prepare(&builder, given);
    if (ok) {
        add_pods(&builder);
        if (!cluster->has_pods)
            add_status_nodes(&builder);
        note_gaps(&builder, given);
        add_missing_head(&builder, given);
    }
    /* Ray then asks for at most as many new pods in a round as are running. */
    if (cluster->conservative)
        scaleplan_record_set_number(scaleplan_record_add(built, SCALEPLAN_FIELD_POLICY),
                                    SCALEPLAN_FIELD_MAX_LAUNCH,
                                    fmax((double)builder.running_workers, 1));
    ok = ok && !builder.failed && !builder.text.failed;
    txt_names_free(&builder.reported);
    txt_names_free(&builder.leaving);
    txt_names_free(&builder.leaving_replicas);
    txt_buffer_free(&builder.text);
    free(builder.unnamed);
    return ok;
}
