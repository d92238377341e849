/* Controllers as what-ifs: each asks for the replicas that it wants and that are not among the
 * Pods. */
#include <math.h>
#include <string.h>

#include "k8s/plain/cluster.h"

/* Controllers and Pods are named alike in both tables. */
static bool was_read(const plain_cluster *cluster, size_t owner) {
    return plain_table_find(&cluster->pods, cluster->owners.names.at[owner]);
}

/* For Pods without their hash label: a ReplicaSet is its Deployment's name, a dash and a hash. */
static bool link_by_name(plain_cluster *cluster, size_t number) {
    plain_owner *owner = plain_at(&cluster->owners, number);
    const char *id = plain_id(&cluster->owners, number), *dash = strrchr(id, '-');
    if (owner->parent != TXT_NONE || !dash || was_read(cluster, number) ||
        !plain_is_kind(&cluster->owners, number, "ReplicaSet"))
        return true;
    txt_truncate(&cluster->key, 0);
    txt_put(&cluster->key, "Deployment ");
    txt_append(&cluster->key, id, (size_t)(dash - id));
    owner->parent = txt_names_find(&cluster->owners.names, txt_string(&cluster->key));
    return !cluster->key.failed;
}

/* Most controllers replace a Pod as soon as it is deleted. Where one waits, the room that the Pod
 * held is free by then. */
bool plain_counts_as_live(const plain_cluster *cluster, const plain_pod *pod) {
    if (pod->role != PLAIN_WAITING && pod->role != PLAIN_BOUND)
        return false;
    return !pod->leaving || plain_is_kind(&cluster->owners, pod->owner, "StatefulSet") ||
           plain_root_of(cluster, pod)->awaits_end;
}

static void count_live(plain_cluster *cluster, size_t number) {
    const plain_pod *pod = plain_pod_at(cluster, number);
    if (pod->role == PLAIN_GONE)
        return;
    plain_owner *owner = plain_at(&cluster->owners, pod->owner),
                *root = plain_root_of(cluster, pod);
    if ((pod->role == PLAIN_TEMPLATE || pod->role == PLAIN_DAEMON_SET) && !pod->is_part)
        owner->template = number;
    if (!plain_counts_as_live(cluster, pod))
        return;
    owner->live++;
    root->live += root != owner;
    owner->sample = root->sample = number;
}

bool plain_retire_pod(plain_cluster *cluster, plain_pod *pod) {
    if (pod->role != PLAIN_BOUND) {
        pod->role = PLAIN_GONE;
        return true;
    }
    const char *space = plain_shape_of(cluster, pod)->space;
    plain_pin(pod, "is about to be deleted by its controller");
    pod->leaving = true;
    pod->ready = false;
    pod->labels = plain_labels_add(&cluster->labels, space, NULL);
    pod->shape = plain_add_blank_shape(cluster, space, 0);
    return pod->labels != TXT_NONE && pod->shape != TXT_NONE;
}

/* Applying a manifest that states no replicas leaves the count as it is. */
static void settle_count(plain_cluster *cluster, plain_owner *owner) {
    plain_pod *template =
        owner->template == TXT_NONE ? NULL : plain_pod_at(cluster, owner->template);
    if (!template || template->role != PLAIN_TEMPLATE)
        return;
    if (!owner->states_count)
        template->count = fmax(template->count, owner->live);
    template->count = plain_apply_range(cluster, owner, template->count);
}

/* For --replicas. A controller deletes the Pods that wait first. */
static bool retire_surplus(plain_cluster *cluster, plain_role role) {
    for (size_t i = 0; i < plain_count(&cluster->pods); i++) {
        plain_pod *pod = plain_pod_at(cluster, i);
        plain_owner *owner =
            pod->role == role && !pod->leaving ? plain_root_of(cluster, pod) : NULL;
        if (!owner || owner->template == TXT_NONE || !owner->range.tag)
            continue;
        if (owner->live <= plain_pod_at(cluster, owner->template)->count)
            continue;
        owner->live--;
        if (!plain_retire_pod(cluster, pod))
            return false;
    }
    return true;
}

static void count_missing(plain_cluster *cluster, plain_pod *template) {
    const plain_owner *owner = plain_at(&cluster->owners, template->owner);
    size_t root = plain_root_owner(cluster, template);
    bool parent_asks = root != template->owner && was_read(cluster, root);
    double live = plain_live_in_family(cluster, template);
    if (!template->is_part || template->member == TXT_NONE)
        live = fmax(live, owner->live);
    template->count = parent_asks ? 0 : fmax(0, template->count - live);
    if (template->count == 0)
        template->role = PLAIN_GONE;
}

bool plain_count_replicas(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->owners); i++)
        if (!link_by_name(cluster, i))
            return false;
    for (size_t i = 0; i < plain_count(&cluster->pods); i++)
        count_live(cluster, i);
    if (!plain_model_targets(cluster))
        return false;
    for (size_t i = 0; i < plain_count(&cluster->owners); i++)
        settle_count(cluster, plain_at(&cluster->owners, i));
    if (!plain_plan_rollouts(cluster) ||
        (cluster->replicas &&
         !(retire_surplus(cluster, PLAIN_WAITING) && retire_surplus(cluster, PLAIN_BOUND))))
        return false;
    plain_pod *pods = cluster->pods.entries;
    for (size_t i = 0; i < plain_count(&cluster->pods); i++)
        if (pods[i].role == PLAIN_TEMPLATE)
            count_missing(cluster, &pods[i]);
    plain_yield_to_requests(cluster);
    for (size_t i = 0; i < plain_count(&cluster->pods); i++)
        if (pods[i].hold && plain_waits(&pods[i]))
            pods[i].role = PLAIN_GATED;
    return true;
}
