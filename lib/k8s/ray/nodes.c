/* The cluster's members as nodes: the state of each, and its replica. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "k8s/ray/ray.h"
#include "text/number.h"

/* What the members show of one multi-host replica. */
typedef struct slice {
    size_t hosts;
    bool leaving;
} slice;

typedef struct node_builder {
    ray_cluster *cluster;
    scaleplan_record *built;
    const ray_group *head;
    txt_names leaving;          /* workersToDelete */
    txt_names slice_names;      /* "GROUP/REPLICA" */
    slice *slices;              /* numbered as their names are */
    txt_names leaving_replicas; /* "GROUP/REPLICA", of single hosts too */
    size_t *unnamed;            /* by group: hosts whose replica nothing names */
    txt_buffer text;
    double stuck_before;
    size_t running_workers;
    const ray_pod *stranger; /* a node that the status counts, of no known group */
    bool failed;
} node_builder;

static size_t remember(node_builder *builder, txt_names *names, const char *name) {
    size_t number = txt_names_add(names, name ? name : "");
    builder->failed = builder->failed || number == TXT_NONE;
    return number;
}

/* Lasts until the next call. */
static const char *joined(node_builder *builder, const char *first, const char *joint,
                          const char *second) {
    txt_truncate(&builder->text, 0);
    txt_printf(&builder->text, "%s%s%s", first, joint, second);
    return txt_string(&builder->text);
}

static bool is_leaving(const node_builder *builder, const ray_pod *pod) {
    return pod->state == SCALEPLAN_STATE_DRAINING || k8s_among(&builder->leaving, pod->name);
}

static void survey_slices(node_builder *builder) {
    const ray_cluster *cluster = builder->cluster;
    for (size_t i = 0; i < cluster->member_names.count; i++) {
        const ray_pod *pod = &cluster->members[i];
        const ray_group *group = ray_find_group(cluster, pod->group);
        if (!group || group->hosts == 1 || !pod->replica)
            continue;
        size_t number = remember(builder, &builder->slice_names,
                                 joined(builder, pod->group, "/", pod->replica));
        if (number == TXT_NONE)
            return;
        builder->slices[number].hosts++;
        builder->slices[number].leaving |= is_leaving(builder, pod);
    }
}

/* An empty one for a single host, and for one whose replica nothing names. */
static slice slice_of(node_builder *builder, const ray_pod *pod) {
    size_t number = TXT_NONE;
    if (pod->group && pod->replica)
        number =
            txt_names_find(&builder->slice_names, joined(builder, pod->group, "/", pod->replica));
    return number == TXT_NONE ? (slice){0} : builder->slices[number];
}

/* The operator deletes all hosts of a replica with any one of them. So none may go unless all are
 * known: one that is missing, or that a guess has put in another replica, may be busy. */
static const char *name_replica(node_builder *builder, const ray_group *group, const ray_pod *pod,
                                scaleplan_record *node) {
    const char *replica = pod->replica;
    if ((double)slice_of(builder, pod).hosts < group->hosts)
        scaleplan_record_set_flag(node, SCALEPLAN_FIELD_PROTECTED, true);
    if (!replica) {
        size_t seen = builder->unnamed[group - builder->cluster->groups]++;
        replica = joined(builder, "unknown", "-",
                         txt_format_number(floor((double)seen / group->hosts)).text);
    }
    scaleplan_record_set_text(node, SCALEPLAN_FIELD_REPLICA, replica);
    return scaleplan_record_text(node, SCALEPLAN_FIELD_REPLICA);
}

/* The operator's `replicas` leaves out what is being deleted, but `ordered` counts all listed. */
static void count_leaving(node_builder *builder, const ray_group *group, const char *replica) {
    size_t before = builder->leaving_replicas.count;
    remember(builder, &builder->leaving_replicas, joined(builder, group->name, "/", replica));
    if (builder->leaving_replicas.count > before &&
        scaleplan_record_has(group->type, SCALEPLAN_FIELD_ORDERED))
        scaleplan_record_set_number(group->type, SCALEPLAN_FIELD_ORDERED,
                                    scaleplan_record_number(group->type, SCALEPLAN_FIELD_ORDERED) +
                                        1);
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

/* Its container runs, but Ray has yet to join the cluster from it. */
static bool is_joining(const ray_cluster *cluster, const ray_pod *pod) {
    return pod->state == SCALEPLAN_STATE_RUNNING && pod->unready && !pod->report &&
           cluster->status_is_whole;
}

static scaleplan_state state_of(node_builder *builder, const ray_pod *pod, const ray_group *group) {
    if (is_leaving(builder, pod) || slice_of(builder, pod).leaving || (group && group->suspended))
        return SCALEPLAN_STATE_DRAINING;
    if (is_joining(builder->cluster, pod))
        return SCALEPLAN_STATE_PENDING;
    if (pod->state != SCALEPLAN_STATE_PENDING)
        return pod->state;
    if (pod->report)
        return SCALEPLAN_STATE_RUNNING;
    return pod->unschedulable_since <= builder->stuck_before ? SCALEPLAN_STATE_FAILED : pod->state;
}

static void set_state(node_builder *builder, const ray_pod *pod, scaleplan_state state,
                      scaleplan_record *node) {
    scaleplan_record_set_number(node, SCALEPLAN_FIELD_STATE, state);
    if (state == SCALEPLAN_STATE_FAILED && pod->trouble)
        scaleplan_record_set_text(node, SCALEPLAN_FIELD_MESSAGE, pod->trouble);
    if (state == SCALEPLAN_STATE_FAILED && pod->empty && !pod->report)
        scaleplan_record_set_number(node, SCALEPLAN_FIELD_IDLE_S, 0);
    if (pod->trouble && (state == SCALEPLAN_STATE_FAILED || state == SCALEPLAN_STATE_PENDING))
        note_stuck(builder, pod, state == SCALEPLAN_STATE_FAILED);
    builder->cluster->running += state == SCALEPLAN_STATE_RUNNING;
    builder->running_workers += state == SCALEPLAN_STATE_RUNNING && !pod->head;
}

static void add_node(node_builder *builder, const ray_pod *pod) {
    const ray_cluster *cluster = builder->cluster;
    const ray_group *group =
        pod->head && builder->head ? builder->head : ray_find_group(cluster, pod->group);
    const char *type = group ? group->name : pod->group;
    scaleplan_state state = state_of(builder, pod, group);
    scaleplan_record *node = scaleplan_record_add(builder->built, SCALEPLAN_FIELD_NODES);
    if (pod->report)
        scaleplan_record_merge(node, pod->report);
    scaleplan_record_set_tag(node, pod->tag);
    scaleplan_record_set_text(node, SCALEPLAN_FIELD_ID, pod->name);
    scaleplan_record_set_text(node, SCALEPLAN_FIELD_TYPE, type ? type : RAY_HEAD_GROUP);
    set_state(builder, pod, state, node);
    if (pod->head)
        scaleplan_record_set_flag(node, SCALEPLAN_FIELD_HEAD, true);
    /* The operator leaves the pods of a group that was removed, and no patch can name them. */
    bool orphan = !group && cluster->chosen;
    if (orphan && !cluster->has_pods)
        builder->stranger = pod;
    if (orphan || pod->nameless || is_joining(cluster, pod))
        scaleplan_record_set_flag(node, SCALEPLAN_FIELD_PROTECTED, true);
    if (orphan && !pod->report)
        scaleplan_record_set_empty(node, SCALEPLAN_FIELD_RESOURCES);
    if (!group || pod->head)
        return;
    const char *replica = group->hosts > 1 ? name_replica(builder, group, pod, node) : pod->name;
    if (replica && state == SCALEPLAN_STATE_DRAINING)
        count_leaving(builder, group, replica);
}

static void note_stranger(ray_cluster *cluster, const ray_pod *pod) {
    k8s_finding *finding =
        k8s_note(&cluster->findings, K8S_NOT_MODELLED, K8S_ON_EVERY_PLAN, pod->tag, NULL);
    txt_printf(&finding->message,
               "The status has a node of %s, which is no group of this cluster, so the groups' own "
               "replicas are taken to be new and empty.",
               pod->group);
    txt_put(&finding->hint, "Check that both are of one cluster. With autoscaling off, Ray does "
                            "not know its nodes' groups: plan the status alone.");
}

static bool read_clock(node_builder *builder, const scaleplan_record *given) {
    scaleplan_loader *loader = builder->cluster->source.loader;
    const char *option = io_option(loader, "now");
    double now = (double)time(NULL);
    if (option && !txt_parse_number(option, &now))
        return io_fail(loader, 0, "now must be seconds since 1970, not \"%s\".", option);
    const scaleplan_record *policy = scaleplan_record_at(given, SCALEPLAN_FIELD_POLICY, 0);
    double timeout_s =
        policy ? scaleplan_record_number(policy, SCALEPLAN_FIELD_LAUNCH_TIMEOUT_S)
               : scaleplan_field_default(SCALEPLAN_KIND_POLICY, SCALEPLAN_FIELD_LAUNCH_TIMEOUT_S);
    builder->stuck_before = now - timeout_s;
    return true;
}

static bool read_deletions(node_builder *builder) {
    const ray_cluster *cluster = builder->cluster;
    for (size_t i = 0; i < cluster->group_names.count; i++) {
        const cJSON *names;
        if (!k8s_read_list(cluster->source, cluster->groups[i].spec,
                           "scaleStrategy.workersToDelete", &names))
            return false;
        TXT_EACH(name, names) {
            remember(builder, &builder->leaving, txt_text(name));
        }
    }
    return true;
}

bool ray_build_nodes(ray_cluster *cluster, const scaleplan_record *given, scaleplan_record *built) {
    node_builder builder = {.cluster = cluster, .built = built, .head = ray_head_group(cluster)};
    builder.unnamed = calloc(cluster->group_names.count + 1, sizeof *builder.unnamed);
    builder.slices = calloc(cluster->member_names.count + 1, sizeof *builder.slices);
    bool ok = builder.unnamed && builder.slices && read_clock(&builder, given) &&
              read_deletions(&builder);
    if (ok)
        survey_slices(&builder);
    for (size_t i = 0; ok && i < cluster->member_names.count; i++)
        add_node(&builder, &cluster->members[i]);
    if (builder.stranger)
        note_stranger(cluster, builder.stranger);
    /* Ray then asks for at most as many new pods in a round as are running. */
    if (cluster->conservative)
        scaleplan_record_set_number(scaleplan_record_add(built, SCALEPLAN_FIELD_POLICY),
                                    SCALEPLAN_FIELD_MAX_LAUNCH,
                                    fmax((double)builder.running_workers, 1));
    ok = ok && !builder.failed && !builder.text.failed;
    txt_names_free(&builder.leaving);
    txt_names_free(&builder.slice_names);
    txt_names_free(&builder.leaving_replicas);
    txt_buffer_free(&builder.text);
    free(builder.slices);
    free(builder.unnamed);
    return ok;
}
