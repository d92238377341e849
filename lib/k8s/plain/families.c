/* The marks by which each project's Pods tell what they are part of. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/plain/cluster.h"
#include "text/number.h"

const plain_family plain_families[] = {
    [PLAIN_OF_LWS] = {.kind = "LeaderWorkerSet",
                      .name = PLAIN_LWS "name",
                      .index = PLAIN_LWS "group-index",
                      .part = PLAIN_LWS "worker-index",
                      .size = PLAIN_LWS "size",
                      .exclusive = PLAIN_LWS_EXCLUSIVE,
                      .replica = PLAIN_LWS "group-key",
                      .leader_is_0 = true,
                      .gang_per_index = true},
    [PLAIN_OF_JOBSET] = {.kind = "JobSet",
                         .name = PLAIN_JOBSET "jobset-name",
                         .index = PLAIN_JOBSET "job-index",
                         .part = PLAIN_JOBSET "replicatedjob-name",
                         .exclusive = PLAIN_JOBSET_EXCLUSIVE,
                         .replica = PLAIN_JOBSET "job-key"},
    [PLAIN_OF_KUBEFLOW] = {.kind = "KubeflowJob",
                           .name = "training.kubeflow.org/job-name",
                           .part = "training.kubeflow.org/replica-type"},
    [PLAIN_OF_VOLCANO] = {.kind = "VolcanoJob",
                          .name = "volcano.sh/job-name",
                          .part = "volcano.sh/task-spec"},
    [PLAIN_OF_SPARK] = {.kind = "SparkApplication",
                        .name = "sparkoperator.k8s.io/app-name",
                        .part = "spark-role",
                        .has_no_gang = true},
    [PLAIN_OF_REQUEST] = {.kind = "ProvisioningRequest", .name = PLAIN_CONSUMES},
    {.kind = "KueuePodGroup",
     .name = PLAIN_KUEUE "pod-group-name",
     .size = PLAIN_KUEUE "pod-group-total-count"},
    {.kind = "RayCluster", .name = "ray.io/cluster", .part = "ray.io/group", .has_no_gang = true},
    {.kind = "PodGroup", .name = "scheduling.k8s.io/group-name", .is_declared = true},
    {.kind = "PodGroup", .name = "scheduling.x-k8s.io/pod-group", .is_declared = true},
    {.kind = "PodGroup", .name = "pod-group-name", .is_declared = true},
    {.kind = "PodGroup", .name = PLAIN_POD_GROUP_FIELD, .is_declared = true},
    {.kind = "Workload",
     .name = PLAIN_WORKLOAD_FIELD,
     .index = PLAIN_WORKLOAD_REPLICA_FIELD,
     .part = PLAIN_WORKLOAD_GROUP_FIELD,
     .is_declared = true},
    {0},
};

plain_gangs plain_gangs_make(void) {
    return (plain_gangs){.jobs.entry_size = sizeof(plain_job),
                         .all.entry_size = sizeof(plain_gang),
                         .parts.entry_size = sizeof(double)};
}

void plain_gangs_free(plain_gangs *gangs) {
    for (size_t i = 0; i < plain_count(&gangs->all); i++)
        free(plain_gang_at(gangs, i)->pods.at);
    plain_table_free(&gangs->jobs);
    plain_table_free(&gangs->all);
    plain_table_free(&gangs->parts);
    free(gangs->members);
}

size_t plain_add_job(plain_cluster *cluster, const plain_family *family, const char *space,
                     const char *name) {
    plain_table *jobs = &cluster->gangs.jobs;
    size_t known = plain_count(jobs),
           number = plain_table_add(jobs, plain_key(cluster, family->kind, space, name));
    if (number == known)
        ((plain_job *)plain_at(jobs, number))->minimum = NAN;
    return number;
}

const char *plain_grouping(const plain_cluster *cluster, const plain_pod *pod, const char *key) {
    return key ? txt_text(txt_get(plain_shape_of(cluster, pod)->grouping, key)) : NULL;
}

/* "" if it is absent; NULL without memory. Operators differ in the case of a part's name. */
static const char *read_mark(plain_cluster *cluster, const plain_pod *pod, const char *key,
                             bool in_lower_case) {
    const char *value = plain_grouping(cluster, pod, key);
    size_t size = value ? strlen(value) : 0;
    if (key && !value)
        value = plain_labels_value(&cluster->labels, pod->labels, key, &size);
    if (!value || size == 0)
        return "";
    txt_truncate(&cluster->key, 0);
    txt_append(&cluster->key, value, size);
    for (size_t i = 0; in_lower_case && i < cluster->key.size; i++)
        if (cluster->key.data[i] >= 'A' && cluster->key.data[i] <= 'Z')
            cluster->key.data[i] += 'a' - 'A';
    return cluster->key.failed ? NULL : plain_keep_text(cluster, cluster->key.data);
}

static bool read_marks(plain_cluster *cluster, const plain_pod *pod, const plain_family *family,
                       plain_marks *marks) {
    const char *name = read_mark(cluster, pod, family->name, false);
    if (!name || !*name)
        return name;
    marks->family = family;
    marks->name = name;
    marks->index = read_mark(cluster, pod, family->index, false);
    marks->part = read_mark(cluster, pod, family->part, true);
    if (marks->part && family->leader_is_0)
        marks->part = strcmp(marks->part, "0") == 0 ? "leader" : "worker";
    marks->job = plain_add_job(cluster, family, plain_shape_of(cluster, pod)->space, name);
    return marks->index && marks->part && marks->job != TXT_NONE;
}

static plain_job *job_of(const plain_gangs *gangs, const plain_marks *marks) {
    return plain_at(&gangs->jobs, marks->job);
}

static bool count_member(plain_cluster *cluster, const plain_pod *pod, plain_member *member) {
    plain_gangs *gangs = &cluster->gangs;
    if (member->declared.family)
        job_of(gangs, &member->declared)->has_others = true;
    if (!member->maker.family)
        return true;
    job_of(gangs, &member->maker)->has_others |= !pod->is_part;
    if (!*member->maker.part)
        return true;
    txt_truncate(&cluster->key, 0);
    txt_printf(&cluster->key, "%zu %s %s", member->maker.job, member->maker.index,
               member->maker.part);
    member->part =
        cluster->key.failed ? TXT_NONE : plain_table_add(&gangs->parts, cluster->key.data);
    if (member->part != TXT_NONE)
        *(double *)plain_at(&gangs->parts, member->part) += plain_counts_as_live(cluster, pod);
    return member->part != TXT_NONE;
}

static bool find_family(plain_cluster *cluster, plain_pod *pod) {
    plain_member member = {.part = TXT_NONE, .whole = TXT_NONE};
    for (const plain_family *family = plain_families; family->kind; family++) {
        plain_marks *marks = family->is_declared ? &member.declared : &member.maker;
        if (!marks->family && !read_marks(cluster, pod, family, marks))
            return false;
    }
    if (!member.maker.family && !member.declared.family && !plain_shape_of(cluster, pod)->grouping)
        return true;
    plain_gangs *gangs = &cluster->gangs;
    plain_member *members =
        txt_grow(gangs->members, &gangs->member_capacity, gangs->member_count, sizeof member);
    if (!members)
        return false;
    gangs->members = members;
    pod->member = gangs->member_count++;
    members[pod->member] = member;
    return count_member(cluster, pod, &members[pod->member]);
}

bool plain_find_families(plain_cluster *cluster) {
    /* For each set of labels, whether it is known to hold no marks. */
    bool *is_bare = calloc(plain_count(&cluster->labels.sets) + 1, sizeof *is_bare), ok = is_bare;
    for (size_t i = 0; ok && i < plain_count(&cluster->pods); i++) {
        plain_pod *pod = plain_pod_at(cluster, i);
        if ((pod->role != PLAIN_BOUND && !plain_waits(pod)) ||
            (is_bare[pod->labels] && !plain_shape_of(cluster, pod)->grouping))
            continue;
        ok = find_family(cluster, pod);
        is_bare[pod->labels] |= pod->member == TXT_NONE;
    }
    free(is_bare);
    return ok;
}

const plain_family *plain_family_of(const plain_gangs *gangs, const plain_pod *pod) {
    if (pod->member == TXT_NONE)
        return NULL;
    const plain_member *member = &gangs->members[pod->member];
    if (member->declared.family)
        return member->declared.family;
    return member->maker.family && !member->maker.family->has_no_gang ? member->maker.family : NULL;
}

const char *plain_part_of(const plain_gangs *gangs, const plain_pod *pod) {
    return pod->member != TXT_NONE && gangs->members[pod->member].maker.family
               ? gangs->members[pod->member].maker.part
               : "";
}

const char *plain_task_of(plain_cluster *cluster, const plain_pod *pod) {
    const char *part = plain_part_of(&cluster->gangs, pod);
    return *part ? part : read_mark(cluster, pod, plain_families[PLAIN_OF_VOLCANO].part, true);
}

size_t plain_whole_of(const plain_gangs *gangs, const plain_pod *pod) {
    return pod->member == TXT_NONE ? TXT_NONE : gangs->members[pod->member].whole;
}

/* Either an object's own templates ask for its Pods, or the Jobs and StatefulSets that it has made.
 */
double plain_live_in_family(const plain_cluster *cluster, const plain_pod *template) {
    const plain_gangs *gangs = &cluster->gangs;
    const plain_member *member =
        template->member == TXT_NONE ? NULL : &gangs->members[template->member];
    if (!member || !member->maker.family)
        return 0;
    const plain_job *job = job_of(gangs, &member->maker);
    if (job->is_read && template->is_part == (job->yields && job->has_others))
        return INFINITY;
    return member->part == TXT_NONE ? 0 : *(double *)plain_at(&gangs->parts, member->part);
}

/* Equal for templates of one namespace that ask for the same, in whichever order. */
static const char *key_of_size(plain_cluster *cluster, const plain_pod *template) {
    const plain_shape *shape = plain_shape_of(cluster, template);
    double total = 0;
    for (size_t i = 0; i < shape->request_count; i++)
        total += shape->requests[i].millis;
    txt_truncate(&cluster->key, 0);
    txt_printf(&cluster->key, "%s %s %zu %s", shape->space, txt_format_number(template->count).text,
               shape->request_count, txt_format_number(total).text);
    return txt_string(&cluster->key);
}

/* Kueue keeps a Job suspended until its request is met, and only then marks the Job's template. */
void plain_yield_to_requests(plain_cluster *cluster) {
    plain_table requests = {.entry_size = sizeof(plain_list)};
    const plain_family *of_requests = &plain_families[PLAIN_OF_REQUEST];
    for (size_t i = 0; i < plain_count(&cluster->pods); i++) {
        const plain_pod *pod = plain_pod_at(cluster, i);
        if (pod->role != PLAIN_TEMPLATE || !pod->is_part || pod->hold ||
            plain_family_of(&cluster->gangs, pod) != of_requests)
            continue;
        plain_list *owners = plain_table_open(&requests, key_of_size(cluster, pod));
        cluster->findings.failed |= !owners || !plain_list_add(owners, pod->owner);
    }
    for (size_t i = 0; plain_count(&requests) && i < plain_count(&cluster->pods); i++) {
        plain_pod *pod = plain_pod_at(cluster, i);
        plain_list *owners = pod->role == PLAIN_TEMPLATE && pod->is_suspended
                                 ? plain_table_find(&requests, key_of_size(cluster, pod))
                                 : NULL;
        if (!owners || owners->count == 0)
            continue;
        pod->role = PLAIN_GONE;
        plain_notify(cluster, PLAIN_NOTICE_REQUESTED, pod->tag,
                     cluster->owners.names.at[pod->owner],
                     "is suspended, and is taken to be the work that %s asks room for.",
                     cluster->owners.names.at[owners->at[--owners->count]]);
    }
    for (size_t i = 0; i < plain_count(&requests); i++)
        free(((plain_list *)plain_at(&requests, i))->at);
    plain_table_free(&requests);
}
