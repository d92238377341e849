/* Pods as demands and as workloads. */
#include <math.h>
#include <string.h>

#include "k8s/plain/cluster.h"

static double priority_of(const plain_cluster *cluster, plain_shape *shape) {
    const char *name = txt_text(shape->priority_class);
    if (!isnan(shape->priority))
        return shape->priority;
    if (!name || !*name)
        return isnan(cluster->default_priority) ? 0 : cluster->default_priority;
    const double *value = plain_table_find(&cluster->priorities, name);
    if (value)
        return *value;
    if (strcmp(name, "system-cluster-critical") == 0)
        return 2000000000;
    if (strcmp(name, "system-node-critical") == 0)
        return 2000001000;
    shape->gaps |= 1U << PLAIN_GAP_PRIORITY;
    return 0;
}

/* These labels are given to nodes only if something selects on them. */
static void note_selected(plain_cluster *cluster, const scaleplan_record *demand) {
    K8S_EACH(term, demand, SCALEPLAN_FIELD_SELECTOR) {
        K8S_EACH(condition, term, SCALEPLAN_FIELD_CONDITIONS) {
            const char *key = scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY);
            cluster->selects_name |= key && strcmp(key, PLAIN_NAME_LABEL) == 0;
            cluster->selects_system |= key && strcmp(key, PLAIN_SYSTEM_LABEL) == 0;
        }
    }
}

const scaleplan_record *plain_shape_demand(plain_cluster *cluster, size_t number) {
    plain_shape *shape = plain_at(&cluster->shapes, number);
    if (shape->demand)
        return shape->demand;
    scaleplan_record *demand = shape->demand =
        scaleplan_record_add(scaleplan_problem_root(cluster->scratch), SCALEPLAN_FIELD_DEMANDS);
    scaleplan_record_set_tag(demand, shape->tag);
    for (size_t i = 0; i < shape->request_count; i++) {
        const char *name = plain_request_name(cluster, &shape->requests[i]);
        if (name)
            k8s_set(demand, name, plain_request_amount(&shape->requests[i]));
    }
    k8s_set(demand, "pods", shape->slots);
    double priority = priority_of(cluster, shape);
    if (priority != 0)
        scaleplan_record_set_number(demand, SCALEPLAN_FIELD_PRIORITY, priority);
    txt_fault fault = {0};
    plain_placement placement = {.node_selector = shape->node_selector,
                                 .node_affinity = shape->node_affinity,
                                 .node_name = shape->node_name};
    if (plain_write_selector(&placement, demand, &fault) &&
        plain_write_tolerations(cluster, shape, &fault)) {
        note_selected(cluster, demand);
        return plain_check_tree(cluster, scaleplan_problem_root(cluster->scratch)) ? demand : NULL;
    }
    if (fault.status != SCALEPLAN_OK)
        io_fail_fault(cluster->loader, shape->tag, &fault);
    return NULL;
}

static scaleplan_record *add_work(plain_cluster *cluster, const plain_pod *pod, const char *id,
                                  scaleplan_record *parent, scaleplan_field list) {
    const scaleplan_record *like = plain_pod_demand(cluster, pod);
    scaleplan_record *work = like ? scaleplan_record_add(parent, list) : NULL;
    if (!work)
        return NULL;
    scaleplan_record_merge(work, like);
    scaleplan_record_set_tag(work, pod->tag);
    scaleplan_record_set_text(work, SCALEPLAN_FIELD_ID, id);
    return work;
}

static void add_copies(scaleplan_record *work, double copies) {
    double count = scaleplan_record_number(work, SCALEPLAN_FIELD_COUNT) + copies;
    count = fmin(count, scaleplan_field_maximum(SCALEPLAN_KIND_DEMAND, SCALEPLAN_FIELD_COUNT));
    if (count != 1)
        scaleplan_record_set_number(work, SCALEPLAN_FIELD_COUNT, count);
}

static bool reserve_ids(plain_table *ids, const scaleplan_record *given, scaleplan_field list) {
    for (size_t i = 0; i < scaleplan_record_count(given, list); i++) {
        const char *id =
            scaleplan_record_text(scaleplan_record_at(given, list, i), SCALEPLAN_FIELD_ID);
        size_t *uses = id ? plain_table_open(ids, id) : NULL;
        if (id && !uses)
            return false;
        if (uses)
            *uses = 1;
        if (!reserve_ids(ids, scaleplan_record_at(given, list, i), SCALEPLAN_FIELD_BUNDLES))
            return false;
    }
    return true;
}

/* `stem`, `joint` and `suffix`, or `stem` alone for no suffix. An id that is taken gets #2 and so
 * on. It lives as long as `ids`; NULL without memory. */
static const char *new_id(plain_table *ids, const char *stem, const char *joint,
                          const char *suffix) {
    txt_buffer id = {0};
    txt_put(&id, stem);
    txt_put(&id, suffix && *suffix ? joint : NULL);
    txt_put(&id, suffix);
    size_t size = id.size, first = id.failed ? TXT_NONE : plain_table_add(ids, id.data),
           number = first;
    while (number != TXT_NONE && *(size_t *)plain_at(ids, number)) {
        txt_truncate(&id, size);
        txt_printf(&id, "#%zu", ++*(size_t *)plain_at(ids, first));
        number = id.failed ? TXT_NONE : plain_table_add(ids, id.data);
    }
    txt_buffer_free(&id);
    if (number == TXT_NONE)
        return NULL;
    *(size_t *)plain_at(ids, number) = 1;
    return ids->names.at[number];
}

static bool open_gang(plain_cluster *cluster, plain_table *ids, const plain_pod *pod,
                      scaleplan_record *built) {
    plain_gang *gang = plain_gang_at(&cluster->gangs, pod->gang);
    const scaleplan_record *like = plain_shape_demand(cluster, pod->shape);
    const char *id = like ? new_id(ids, gang->name, "#", gang->index) : NULL;
    if (!id)
        return false;
    gang->record = k8s_add(built, SCALEPLAN_FIELD_GANGS, pod->tag);
    scaleplan_record_set_text(gang->record, SCALEPLAN_FIELD_ID, id);
    if (scaleplan_record_has(like, SCALEPLAN_FIELD_PRIORITY))
        scaleplan_record_set_number(gang->record, SCALEPLAN_FIELD_PRIORITY,
                                    scaleplan_record_number(like, SCALEPLAN_FIELD_PRIORITY));
    plain_write_topology(cluster, gang);
    return gang->record && (gang->id = plain_keep_text(cluster, id));
}

static bool open_group(plain_cluster *cluster, plain_table *ids, const plain_pod *pod,
                       scaleplan_record *built) {
    plain_group *group = plain_at(&cluster->groups, pod->group);
    group->first = pod;
    if (pod->gang == TXT_NONE) {
        const char *id =
            new_id(ids, plain_id(&cluster->owners, plain_root_owner(cluster, pod)), "", NULL);
        group->demand = id ? add_work(cluster, pod, id, built, SCALEPLAN_FIELD_DEMANDS) : NULL;
        group->id = plain_keep_text(cluster, id);
    } else {
        const plain_gang *gang = plain_gang_at(&cluster->gangs, pod->gang);
        if (!gang->record && !open_gang(cluster, ids, pod, built))
            return false;
        const char *part = plain_part_of(&cluster->gangs, pod);
        /* A group may be named unlike the workloads in it, whose names must still appear. */
        const char *owner = plain_id(&cluster->owners, plain_root_owner(cluster, pod));
        const char *id = strcmp(owner, gang->name) == 0
                             ? new_id(ids, gang->id, ".", *part ? part : "pods")
                             : new_id(ids, owner, ".", part);
        group->demand =
            id ? add_work(cluster, pod, id, gang->record, SCALEPLAN_FIELD_BUNDLES) : NULL;
        group->id = gang->id;
        scaleplan_record_clear(group->demand, SCALEPLAN_FIELD_PRIORITY);
    }
    add_copies(group->demand, pod->count - 1);
    return group->demand && group->id;
}

static bool join_group(plain_cluster *cluster, plain_table *ids, plain_pod *pod,
                       scaleplan_record *built) {
    const plain_shape *shape = plain_at(&cluster->shapes, pod->shape);
    size_t owner = plain_root_owner(cluster, pod), known = plain_count(&cluster->groups);
    txt_truncate(&cluster->key, 0);
    const size_t parts[] = {pod->profile, owner, pod->shape, pod->gang};
    for (size_t i = 0; i < K8S_COUNT(parts); i++)
        plain_put_number(&cluster->key, (double)parts[i]);
    if (pod->gang != TXT_NONE)
        txt_put(&cluster->key, plain_part_of(&cluster->gangs, pod));
    pod->group =
        cluster->key.failed ? TXT_NONE : plain_table_add(&cluster->groups, cluster->key.data);
    if (pod->group == TXT_NONE || (pod->group == known && !open_group(cluster, ids, pod, built)))
        return false;
    plain_group *group = plain_at(&cluster->groups, pod->group);
    if (pod->group != known)
        add_copies(group->demand, pod->count);
    /* Other schedulers differ above all in their gangs. */
    unsigned covered = plain_family_of(&cluster->gangs, pod) ? 1U << PLAIN_GAP_SCHEDULER : 0;
    group->gaps |= (shape->gaps | pod->gaps) & ~covered;
    if (!pod->admitted && txt_names_find(&cluster->limited, shape->space) != TXT_NONE)
        group->gaps |= 1U << PLAIN_GAP_ADMISSION;
    if (!pod->admitted && plain_lacks_device_toleration(cluster, shape))
        group->gaps |= 1U << PLAIN_GAP_DEVICE_TAINT;
    return true;
}

bool plain_write_demands(plain_cluster *cluster, const scaleplan_record *given,
                         scaleplan_record *built) {
    plain_table ids = {.entry_size = sizeof(size_t)};
    bool ok = reserve_ids(&ids, given, SCALEPLAN_FIELD_DEMANDS) &&
              reserve_ids(&ids, given, SCALEPLAN_FIELD_GANGS) &&
              reserve_ids(&ids, given, SCALEPLAN_FIELD_FLOORS);
    for (size_t i = 0; ok && i < plain_count(&cluster->pods); i++) {
        plain_pod *pod = plain_at(&cluster->pods, i);
        if (plain_waits(pod))
            ok = join_group(cluster, &ids, pod, built);
    }
    plain_table_free(&ids);
    return ok;
}

static bool are_alike(const plain_pod *pod, const plain_pod *other) {
    return other && pod->role == PLAIN_BOUND && other->role == PLAIN_BOUND &&
           pod->node == other->node && pod->shape == other->shape &&
           pod->movable == other->movable && pod->profile == other->profile &&
           pod->leaving == other->leaving;
}

/* That of the youngest of its Pods. */
static void write_age(const plain_cluster *cluster, const plain_pod *pod,
                      scaleplan_record *workload) {
    if (!cluster->gives_ages || isnan(pod->changed_at))
        return;
    double age = fmin(fmax(0, cluster->supply.now_s - pod->changed_at),
                      scaleplan_field_maximum(SCALEPLAN_KIND_WORKLOAD, SCALEPLAN_FIELD_AGE_S));
    if (!scaleplan_record_has(workload, SCALEPLAN_FIELD_AGE_S) ||
        age < scaleplan_record_number(workload, SCALEPLAN_FIELD_AGE_S))
        scaleplan_record_set_number(workload, SCALEPLAN_FIELD_AGE_S, age);
}

bool plain_write_workload(plain_cluster *cluster, const plain_pod *pod, scaleplan_record *node) {
    size_t root = plain_root_owner(cluster, pod);
    plain_owner *owner = plain_at(&cluster->owners, root);
    if (are_alike(pod, owner->last_pod)) {
        add_copies(owner->last_workload, 1);
        write_age(cluster, pod, owner->last_workload);
        return true;
    }
    scaleplan_record *workload =
        add_work(cluster, pod, plain_id(&cluster->owners, root), node, SCALEPLAN_FIELD_WORKLOADS);
    if (!workload || ((pod->unbound || pod->role == PLAIN_DAEMON_SET) &&
                      !plain_expect_daemon(cluster, pod, node)))
        return false;
    if (pod->role != PLAIN_BOUND)
        scaleplan_record_set_flag(workload, SCALEPLAN_FIELD_DAEMON, true);
    /* The plan could not tell where a Pod with a gap may go. */
    if (pod->movable && !pod->gaps && !plain_shape_of(cluster, pod)->gaps)
        scaleplan_record_set_flag(workload, SCALEPLAN_FIELD_MOVABLE, true);
    if (pod->leaving && pod->profile != TXT_NONE)
        scaleplan_record_set_flag(workload, SCALEPLAN_FIELD_TERMINATING, true);
    write_age(cluster, pod, workload);
    owner->last_pod = pod;
    owner->last_workload = workload;
    return true;
}
