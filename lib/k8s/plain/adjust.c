/* What every node has, and what its daemons take of that, once the types are final. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/plain/groups.h"

/* The kubelet's default. */
enum {
    DEFAULT_PODS = 110
};

typedef struct daemon_set {
    const plain_pod *pod;
    scaleplan_record *probe; /* its selector and tolerations alone */
} daemon_set;

typedef struct daemon_sets {
    daemon_set *at;
    size_t count, capacity;
    plain_list common; /* Pods of those that the input lacks, and that every Node runs */
} daemon_sets;

/* The DaemonSet controller adds these to every Pod that it makes. */
static void tolerate_pressure(scaleplan_record *probe) {
    static const char *const keys[] = {"node.kubernetes.io/disk-pressure",
                                       "node.kubernetes.io/memory-pressure",
                                       "node.kubernetes.io/pid-pressure"};
    for (size_t i = 0; i < K8S_COUNT(keys); i++)
        scaleplan_record_set_text(scaleplan_record_add(probe, SCALEPLAN_FIELD_TOLERATIONS),
                                  SCALEPLAN_FIELD_KEY, keys[i]);
}

static bool collect_daemon_sets(plain_cluster *cluster, daemon_sets *sets) {
    for (size_t i = 0; i < plain_count(&cluster->pods); i++) {
        const plain_pod *pod = plain_at(&cluster->pods, i);
        if (pod->role != PLAIN_DAEMON_SET)
            continue;
        const scaleplan_record *demand = plain_shape_demand(cluster, pod->shape);
        daemon_set *grown =
            demand ? txt_grow(sets->at, &sets->capacity, sets->count, sizeof *grown) : NULL;
        if (!grown)
            return false;
        scaleplan_record *probe =
            scaleplan_record_add(scaleplan_problem_root(cluster->scratch), SCALEPLAN_FIELD_DEMANDS);
        scaleplan_record_merge(probe, demand);
        scaleplan_record_clear(probe, SCALEPLAN_FIELD_RESOURCES);
        tolerate_pressure(probe);
        sets->at = grown;
        sets->at[sets->count++] = (daemon_set){pod, probe};
    }
    return plain_check_tree(cluster, NULL) && plain_find_common_daemons(cluster, &sets->common);
}

static void offer_unless_stated(scaleplan_record *record, const char *resource, double amount) {
    if (!k8s_has(record, resource))
        k8s_set(record, resource, amount);
}

static void offer_slots(const plain_cluster *cluster, scaleplan_record *record) {
    offer_unless_stated(record, "pods", DEFAULT_PODS);
    for (size_t i = 0; i < cluster->ports.count; i++)
        offer_unless_stated(record, cluster->ports.at[i], 1);
}

static void assume_linux(const plain_cluster *cluster, scaleplan_record *record) {
    if (cluster->selects_system && !plain_label(record, PLAIN_SYSTEM_LABEL))
        scaleplan_record_set_label(record, SCALEPLAN_FIELD_LABELS, PLAIN_SYSTEM_LABEL, "linux");
}

/* Its Pod would stay pending where a device that it needs is missing. */
static bool lands_on(const plain_cluster *cluster, const daemon_set *set,
                     const scaleplan_record *type, const scaleplan_record *node) {
    const plain_shape *shape = plain_at(&cluster->shapes, set->pod->shape);
    for (size_t i = 0; i < shape->request_count; i++) {
        const char *name = plain_request_name(cluster, &shape->requests[i]);
        const char *dot = strchr(shape->requests[i].name, '.');
        if (name && dot && k8s_amount(node ? node : type, name) == 0)
            return false;
    }
    return scaleplan_demand_fit(set->probe, type, node) == SCALEPLAN_FIT_YES;
}

/* Rounded to the precision of amounts, so that 4 less 0.1 is exactly 3.9. */
static void take(scaleplan_record *type, const char *resource, double amount) {
    double offered = resource ? k8s_amount(type, resource) : 0;
    if (offered > 0)
        k8s_set(type, resource, fmax(0, round((offered - amount) * 1e4) / 1e4));
}

static void charge(const plain_cluster *cluster, const plain_pod *pod, scaleplan_record *type) {
    const plain_shape *shape = plain_at(&cluster->shapes, pod->shape);
    for (size_t i = 0; i < shape->request_count; i++)
        take(type, plain_request_name(cluster, &shape->requests[i]),
             plain_request_amount(&shape->requests[i]));
    take(type, "pods", 1);
}

static plain_owner *owner_of(const plain_cluster *cluster, const plain_pod *pod) {
    return plain_at(&cluster->owners, pod->owner);
}

/* The DaemonSets that would land there, and the other daemons that run on the type's sample. */
static bool charge_type(plain_cluster *cluster, const daemon_sets *sets, const plain_node *sample,
                        scaleplan_record *type, size_t place) {
    size_t turn = ++cluster->turn;
    bool ok = true;
    for (size_t i = 0; i < sets->count; i++)
        if (lands_on(cluster, &sets->at[i], type, NULL))
            owner_of(cluster, sets->at[i].pod)->seen_in = turn;
    for (size_t i = 0; i < sets->count; i++) {
        if (owner_of(cluster, sets->at[i].pod)->seen_in != turn)
            continue;
        charge(cluster, sets->at[i].pod, type);
        ok = ok && plain_bring_daemon(cluster, sets->at[i].pod, place);
    }
    const plain_pod *pods = cluster->pods.entries;
    for (size_t i = sample ? sample->first_pod : TXT_NONE; i != TXT_NONE;
         i = pods[i].next_on_node) {
        if (pods[i].role != PLAIN_DAEMON || owner_of(cluster, &pods[i])->seen_in == turn)
            continue;
        owner_of(cluster, &pods[i])->seen_in = turn;
        charge(cluster, &pods[i], type);
        ok = ok && plain_bring_daemon(cluster, &pods[i], place);
    }
    for (size_t i = 0; !sample && i < sets->common.count; i++)
        ok = ok && plain_bring_daemon(cluster, &pods[sets->common.at[i]], place);
    return ok;
}

/* A DaemonSet that is new, or whose Pod a new Node does not have yet, will take its room there. */
static bool add_missing_daemons(plain_cluster *cluster, const daemon_sets *sets,
                                const plain_node *node, scaleplan_record *record) {
    size_t turn = ++cluster->turn;
    const plain_pod *pods = cluster->pods.entries;
    for (size_t i = node->first_pod; i != TXT_NONE; i = pods[i].next_on_node)
        owner_of(cluster, &pods[i])->seen_in = turn;
    for (size_t i = 0; i < sets->count; i++)
        if (owner_of(cluster, sets->at[i].pod)->seen_in != turn &&
            lands_on(cluster, &sets->at[i], NULL, record) &&
            !plain_write_workload(cluster, sets->at[i].pod, record))
            return false;
    return true;
}

static bool adjust_node(plain_cluster *cluster, const daemon_sets *sets, scaleplan_record *record) {
    const char *id = scaleplan_record_text(record, SCALEPLAN_FIELD_ID);
    const plain_node *node = plain_table_find(&cluster->nodes, id);
    if (id && cluster->selects_name)
        scaleplan_record_set_label(record, SCALEPLAN_FIELD_LABELS, PLAIN_NAME_LABEL, id);
    if (!scaleplan_record_has(record, SCALEPLAN_FIELD_RESOURCES))
        return true;
    offer_slots(cluster, record);
    if (!node || !node->record)
        return true;
    assume_linux(cluster, record);
    return scaleplan_record_has(record, SCALEPLAN_FIELD_USED) ||
           add_missing_daemons(cluster, sets, node, record);
}

/* The Node whose daemons a new one is taken to get: its type's, or else one of its pool's. */
static const plain_node *sample_of(const plain_cluster *cluster, const plain_type *type) {
    const plain_kept *group = plain_kept_at(cluster, type->group);
    size_t number = type->sample == TXT_NONE && group ? group->sample : type->sample;
    return number == TXT_NONE ? NULL : plain_at(&cluster->nodes, number);
}

static bool adjust_type(plain_cluster *cluster, const daemon_sets *sets,
                        const scaleplan_record *root, size_t place) {
    scaleplan_record *record = scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, place);
    const plain_type *type =
        plain_table_find(&cluster->types, scaleplan_record_text(record, SCALEPLAN_FIELD_NAME));
    const plain_node *sample = type ? sample_of(cluster, type) : NULL;
    /* Validation is to say that it has no resources. */
    if (!scaleplan_record_has(record, SCALEPLAN_FIELD_RESOURCES))
        return true;
    assume_linux(cluster, record);
    offer_slots(cluster, record);
    return charge_type(cluster, sets, sample, record, place);
}

/* The files that were laid over what was built may have added nodes and types. */
static bool find_records(plain_cluster *cluster, const scaleplan_record *root) {
    K8S_EACH(record, root, SCALEPLAN_FIELD_NODES) {
        plain_node *node =
            plain_table_find(&cluster->nodes, scaleplan_record_text(record, SCALEPLAN_FIELD_ID));
        if (node && node->record)
            node->written = record;
    }
    K8S_EACH(record, root, SCALEPLAN_FIELD_NODE_TYPES) {
        const char *name = scaleplan_record_text(record, SCALEPLAN_FIELD_NAME);
        size_t number = name ? plain_add_type(cluster, name) : TXT_NONE;
        if (name && number == TXT_NONE)
            return false;
        if (name) {
            plain_type *type = plain_at(&cluster->types, number);
            type->record = record;
            type->tag = scaleplan_record_tag(record);
        }
    }
    return true;
}

bool plain_adjust(plain_cluster *cluster, scaleplan_problem *problem) {
    scaleplan_record *root = scaleplan_problem_root(problem);
    daemon_sets sets = {0};
    plain_retire_rows(cluster, root);
    bool ok = find_records(cluster, root);
    if (ok)
        plain_state_capacities(cluster, root);
    ok = ok && plain_pace_disruption(cluster, root) && plain_split_pools(cluster, root) &&
         collect_daemon_sets(cluster, &sets);
    for (size_t i = 0; ok && i < scaleplan_record_count(root, SCALEPLAN_FIELD_NODE_TYPES); i++)
        ok = adjust_type(cluster, &sets, root, i);
    for (size_t i = 0; ok && i < scaleplan_record_count(root, SCALEPLAN_FIELD_NODES); i++)
        ok = adjust_node(cluster, &sets, scaleplan_record_at(root, SCALEPLAN_FIELD_NODES, i));
    free(sets.at);
    free(sets.common.at);
    ok = ok && plain_keep_from_daemons(cluster, root);
    if (ok) {
        plain_assume_disks(cluster, root);
        plain_tame_nodes(cluster, problem);
        plain_settle_doubts(cluster);
        plain_warn_of_work(cluster, root);
    }
    return plain_check_tree(cluster, root) && ok;
}
