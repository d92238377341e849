/* Which waiting Pods make a gang. Those that must start together are a whole. A gang of the problem
 * has one topology and no optional members, so a whole may become several gangs, and demands. */
#include <math.h>
#include <string.h>

#include "k8s/manifest.h"
#include "k8s/plain/cluster.h"
#include "text/number.h"

#define KUEUE_TOPOLOGY PLAIN_KUEUE "podset-required-topology"
#define KUEUE_SLICE_TOPOLOGY PLAIN_KUEUE "podset-slice-required-topology"

/* NaN if it states none. A basic policy is no gang. */
static bool read_minimum(const cJSON *spec, double *minimum, txt_fault *fault) {
    *minimum = txt_at(spec, "schedulingPolicy.basic") || txt_at(spec, "policy.basic") ? 0 : NAN;
    return plain_read_count(spec, "minMember", minimum, fault) &&
           plain_read_count(spec, "schedulingPolicy.gang.minCount", minimum, fault) &&
           plain_read_count(spec, "policy.gang.minCount", minimum, fault);
}

bool plain_read_pod_group(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    double minimum;
    cluster->has_work = true;
    return read_minimum(object->spec, &minimum, fault) &&
           plain_store_object(cluster, object, fault);
}

size_t plain_add_gang(plain_cluster *cluster, const char *space, const char *name, size_t whole) {
    plain_table *all = &cluster->gangs.all;
    size_t known = plain_count(all),
           number = cluster->key.failed ? TXT_NONE : plain_table_add(all, cluster->key.data);
    if (number != known)
        return number;
    plain_gang *gang = plain_at(all, number);
    gang->whole = whole == TXT_NONE ? number : whole;
    txt_truncate(&cluster->key, 0);
    txt_printf(&cluster->key, "%s%s%s", space ? space : "", space ? "/" : "", name);
    gang->name = cluster->key.failed ? NULL : plain_keep_text(cluster, cluster->key.data);
    return gang->name ? number : TXT_NONE;
}

static plain_member *member_of(const plain_cluster *cluster, const plain_pod *pod) {
    return &cluster->gangs.members[pod->member];
}

/* The spec of the PodGroup, or of the Workload's group, that a Pod names. */
static const cJSON *find_declaration(plain_cluster *cluster, const plain_pod *pod) {
    const plain_marks *marks = &member_of(cluster, pod)->declared;
    const plain_object *object =
        marks->family ? plain_find_object(cluster, marks->family->kind,
                                          plain_shape_of(cluster, pod)->space, marks->name)
                      : NULL;
    if (!object)
        return NULL;
    return marks->family->part ? k8s_find(txt_get(object->spec, "podGroups"), "name", marks->part)
                               : object->spec;
}

/* A PodGroup decides, unless it is not in the input and an operator's marks can stand in for it. */
static const plain_marks *deciding_marks(plain_cluster *cluster, const plain_pod *pod) {
    const plain_member *member = member_of(cluster, pod);
    const plain_family *maker = member->maker.family;
    bool has_gang =
        maker && !maker->has_no_gang && !(maker->gang_per_index && !*member->maker.index);
    if (find_declaration(cluster, pod))
        return &member->declared;
    if (has_gang)
        return &member->maker;
    /* Volcano makes one of this name, with a minimum of 1, for Pods that name none. */
    return member->declared.family && !txt_starts_with(member->declared.name, "podgroup-")
               ? &member->declared
               : NULL;
}

static const char *exclusive_key(const plain_cluster *cluster, const plain_pod *pod) {
    const plain_family *maker = member_of(cluster, pod)->maker.family;
    return maker ? plain_grouping(cluster, pod, maker->exclusive) : NULL;
}

static bool has_topology(const plain_cluster *cluster, const plain_pod *pod) {
    return exclusive_key(cluster, pod) || plain_grouping(cluster, pod, KUEUE_TOPOLOGY) ||
           plain_grouping(cluster, pod, KUEUE_SLICE_TOPOLOGY);
}

bool plain_is_tied_to_gang(const plain_cluster *cluster, const plain_pod *pod) {
    return plain_whole_of(&cluster->gangs, pod) != TXT_NONE &&
           (has_topology(cluster, pod) ||
            plain_gang_at(&cluster->gangs, member_of(cluster, pod)->whole)->within);
}

/* Without marks, Kueue's topology makes a whole of a controller's Pods. It admits a Deployment's
 * one by one. */
static bool join_whole(plain_cluster *cluster, size_t number) {
    plain_pod *pod = plain_pod_at(cluster, number);
    const plain_marks *marks = deciding_marks(cluster, pod);
    size_t owner = plain_root_owner(cluster, pod), whole;
    txt_truncate(&cluster->key, 0);
    if (marks) {
        bool by_index = marks->family->gang_per_index || marks->family->is_declared;
        txt_printf(&cluster->key, "job %zu %s %s", marks->job, by_index ? marks->index : "",
                   marks->family->is_declared ? marks->part : "");
        whole = plain_add_gang(cluster, plain_shape_of(cluster, pod)->space, marks->name, TXT_NONE);
        if (whole != TXT_NONE && by_index)
            plain_gang_at(&cluster->gangs, whole)->index = marks->index;
    } else if (has_topology(cluster, pod) &&
               !plain_is_kind(&cluster->owners, owner, "Deployment") &&
               !plain_is_kind(&cluster->owners, owner, "ReplicaSet")) {
        txt_printf(&cluster->key, "owner %zu", owner);
        whole = plain_add_gang(cluster, NULL, plain_id(&cluster->owners, owner), TXT_NONE);
    } else {
        return true;
    }
    if (whole == TXT_NONE)
        return false;
    member_of(cluster, pod)->whole = whole;
    plain_gang *gang = plain_gang_at(&cluster->gangs, whole);
    gang->is_whole = true;
    return plain_list_add(&gang->pods, number);
}

/* What a whole has, and needs. */
typedef struct census {
    double waiting, placed, held;
    double minimum, size; /* NaN if they are not stated */
    const cJSON *least;
    bool has_topology, lacks_declaration, shares_claims;
} census;

static bool is_placed(const plain_pod *pod) {
    return pod->role == PLAIN_BOUND || pod->nominated;
}

static bool is_wanted(const plain_pod *pod) {
    return plain_waits(pod) && !pod->nominated && pod->gang == TXT_NONE;
}

static census take_census(plain_cluster *cluster, plain_gang *whole) {
    census found = {.minimum = NAN, .size = NAN};
    for (size_t i = 0; i < whole->pods.count; i++) {
        const plain_pod *pod = plain_pod_at(cluster, whole->pods.at[i]);
        *(is_placed(pod)   ? &found.placed
          : is_wanted(pod) ? &found.waiting
                           : &found.held) += pod->count;
        found.has_topology |= has_topology(cluster, pod);
    }
    const plain_pod *first = plain_pod_at(cluster, whole->pods.at[0]);
    const plain_marks *marks = deciding_marks(cluster, first);
    const cJSON *declared = find_declaration(cluster, first);
    if (declared) {
        txt_fault fault;
        if (!read_minimum(declared, &found.minimum, &fault))
            found.minimum = NAN;
        found.least = txt_get(declared, "minTaskMember");
        found.shares_claims = txt_first(txt_get(declared, "resourceClaims"));
        whole->within = plain_filled(
            txt_get(txt_first(txt_at(declared, "schedulingConstraints.topology")), "key"));
    } else if (marks) {
        const plain_job *job = plain_at(&cluster->gangs.jobs, marks->job);
        const char *size = plain_grouping(cluster, first, marks->family->size);
        found.minimum = job->minimum;
        found.least = job->least;
        found.lacks_declaration = marks->family->is_declared;
        if (size)
            txt_parse_number(size, &found.size);
    }
    return found;
}

static bool has_room_for_gang(const plain_cluster *cluster) {
    return plain_count(&cluster->gangs.all) < (size_t)4 * PLAIN_MAX_GANGS;
}

/* Puts a Pod in the piece of the whole whose key is in cluster->key. */
static bool join_piece(plain_cluster *cluster, size_t whole, size_t number, const char *within) {
    size_t piece =
        plain_add_gang(cluster, NULL, plain_gang_at(&cluster->gangs, whole)->name, whole);
    if (piece == TXT_NONE || number == TXT_NONE)
        return false;
    plain_gang *gang = plain_gang_at(&cluster->gangs, piece);
    gang->within = within;
    gang->index = plain_gang_at(&cluster->gangs, whole)->index;
    if (is_wanted(plain_pod_at(cluster, number)))
        plain_pod_at(cluster, number)->gang = piece;
    return plain_list_add(&gang->pods, number);
}

/* Slices are filled in turn. Which slice a bound Pod is of is not known. */
static bool join_slices(plain_cluster *cluster, size_t whole, size_t number, const char *within,
                        double size, double *taken) {
    while (is_wanted(plain_pod_at(cluster, number))) {
        if (!has_room_for_gang(cluster)) {
            plain_pod_at(cluster, number)->gaps |= 1U << PLAIN_GAP_GANG;
            return true;
        }
        size_t slice = (size_t)(*taken / size),
               part = plain_split_pod(cluster, number, size - fmod(*taken, size));
        if (part == TXT_NONE)
            return false;
        *taken += plain_pod_at(cluster, part)->count;
        txt_truncate(&cluster->key, 0);
        txt_printf(&cluster->key, "slice %zu %s %zu", whole,
                   plain_part_of(&cluster->gangs, plain_pod_at(cluster, part)), slice);
        if (!join_piece(cluster, whole, part, within))
            return false;
    }
    return true;
}

/* The narrowest topology is kept to, and any other is a gap. */
static bool join_by_topology(plain_cluster *cluster, size_t whole, size_t number,
                             plain_table *sliced) {
    plain_pod *pod = plain_pod_at(cluster, number);
    const plain_marks *maker = &member_of(cluster, pod)->maker;
    const char *part = plain_part_of(&cluster->gangs, pod),
               *exclusive = exclusive_key(cluster, pod);
    const char *required = plain_grouping(cluster, pod, KUEUE_TOPOLOGY);
    const char *of_slices = plain_grouping(cluster, pod, KUEUE_SLICE_TOPOLOGY);
    const char *stated_size = plain_grouping(cluster, pod, PLAIN_KUEUE "podset-slice-size");
    const char *of_whole = plain_gang_at(&cluster->gangs, whole)->within;
    double size = 0;
    if (stated_size && (!txt_parse_number(stated_size, &size) || size != floor(size)))
        size = 0;
    /* A JobSet's slices are its Jobs, unless it says. */
    if (of_slices && !stated_size && maker->family == &plain_families[PLAIN_OF_JOBSET] &&
        !exclusive) {
        exclusive = of_slices;
        of_slices = NULL;
    }
    if (!!exclusive + !!required + !!of_slices + !!of_whole > 1 || (of_slices && !(size >= 1)) ||
        (of_slices && is_placed(pod)))
        pod->gaps |= 1U << PLAIN_GAP_GANG;
    if (of_slices && size >= 1) {
        double *taken = plain_table_open(sliced, part);
        return taken && join_slices(cluster, whole, number, of_slices, size, taken);
    }
    const char *set = plain_grouping(cluster, pod, PLAIN_KUEUE "podset-group-name");
    txt_truncate(&cluster->key, 0);
    if (exclusive)
        txt_printf(&cluster->key, "replica %zu %s %s", whole, maker->index,
                   maker->family->gang_per_index ? "" : part);
    else if (required)
        txt_printf(&cluster->key, "set %zu %s", whole, set ? set : part);
    else
        txt_printf(&cluster->key, "rest %zu", whole);
    return join_piece(cluster, whole, number,
                      exclusive  ? exclusive
                      : required ? required
                                 : of_whole);
}

static double least_of_part(const cJSON *least, const char *part) {
    double count = 0;
    txt_number(txt_is_map(least) ? txt_get(least, part)
                                 : txt_get(k8s_find(least, "name", part), "minAvailable"),
               &count);
    return floor(count);
}

/* Takes up to `most` of a Pod's count into the gang, and counts them in *taken. */
static bool enlist(plain_cluster *cluster, size_t whole, size_t number, double most,
                   double *taken) {
    if (!is_wanted(plain_pod_at(cluster, number)) || !(most >= 1))
        return true;
    size_t part = plain_split_pod(cluster, number, most);
    if (part == TXT_NONE)
        return false;
    plain_pod_at(cluster, part)->gang = whole;
    *taken += plain_pod_at(cluster, part)->count;
    return true;
}

/* First each part's own minimum, then any Pods up to the whole's. The others may wait. */
static bool enlist_minimum(plain_cluster *cluster, size_t whole, const census *found,
                           plain_table *by_part) {
    const plain_list pods = plain_gang_at(&cluster->gangs, whole)->pods;
    double taken = found->placed;
    for (int waiting = 0; found->least && waiting < 2; waiting++)
        for (size_t i = 0; i < pods.count; i++) {
            const plain_pod *pod = plain_pod_at(cluster, pods.at[i]);
            const char *part = plain_task_of(cluster, pod);
            double *has = part ? plain_table_open(by_part, part) : NULL, more = 0;
            if (has && !waiting)
                *has += is_placed(pod);
            if (!has || (waiting && !enlist(cluster, whole, pods.at[i],
                                            least_of_part(found->least, part) - *has, &more)))
                return false;
            *has += more;
            taken += more;
        }
    for (size_t i = 0; i < pods.count; i++)
        if (!enlist(cluster, whole, pods.at[i],
                    (isnan(found->minimum) ? INFINITY : found->minimum) - taken, &taken))
            return false;
    return true;
}

static void mark_pods(plain_cluster *cluster, const plain_gang *whole, const census *found) {
    double present = found->waiting + found->placed;
    for (size_t i = 0; i < whole->pods.count; i++) {
        plain_pod *pod = plain_pod_at(cluster, whole->pods.at[i]);
        if (pod->role == PLAIN_BOUND &&
            (whole->within || found->has_topology || !(found->minimum <= 1 || found->size <= 1)))
            plain_pin(pod, "is of a group whose Pods run together");
        if (plain_grouping(cluster, pod, PLAIN_LWS "subgroup-exclusive-topology") ||
            plain_grouping(cluster, pod, KUEUE_SLICE_TOPOLOGY "-constraints"))
            pod->gaps |= 1U << PLAIN_GAP_GANG;
        if (found->shares_claims)
            pod->gaps |= 1U << PLAIN_GAP_CLAIMS;
        if (present + found->held < found->size)
            pod->gaps |= 1U << PLAIN_GAP_MEMBERS;
        /* Once it has started, a group may have lost Pods that finished. */
        if (is_wanted(pod) && found->placed == 0 && present < found->minimum && !cluster->queued) {
            pod->role = PLAIN_GATED;
            pod->hold = PLAIN_HOLD_QUORUM;
        }
    }
}

static bool divide(plain_cluster *cluster, size_t number) {
    plain_gang *whole = plain_gang_at(&cluster->gangs, number);
    census found = take_census(cluster, whole);
    mark_pods(cluster, whole, &found);
    const plain_list pods = whole->pods;
    if (found.lacks_declaration && found.waiting > 0)
        plain_notify(cluster, PLAIN_NOTICE_NO_GROUP, plain_pod_at(cluster, pods.at[0])->tag,
                     whole->name,
                     "is a group that Pods name, but is not in the input. All its waiting Pods are "
                     "taken to start together.");
    plain_table by_part = {.entry_size = sizeof(double)};
    bool ok = true;
    if (found.has_topology || whole->within)
        for (size_t i = 0; ok && i < pods.count; i++)
            ok = join_by_topology(cluster, number, pods.at[i], &by_part);
    else if (found.waiting > 1 && (found.least || !(found.minimum - found.placed <= 1)))
        ok = enlist_minimum(cluster, number, &found, &by_part);
    plain_table_free(&by_part);
    return ok;
}

static void warn_of_empty_groups(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->kept); i++) {
        const plain_object *object = plain_at(&cluster->kept, i);
        const cJSON *phase = txt_get(object->status, "phase");
        if (strcmp(object->kind, "PodGroup") == 0 &&
            !plain_table_find(&cluster->gangs.jobs, cluster->kept.names.at[i]) &&
            (!phase || txt_equals(phase, "Pending") || txt_equals(phase, "Inqueue")))
            plain_notify_of(cluster, PLAIN_NOTICE_NO_PODS, object,
                            "has no Pods in the input, so nothing is launched for it.");
    }
}

/* Past the problem's limit, Pods are planned one by one. */
static void limit_gangs(plain_cluster *cluster) {
    size_t most = (size_t)scaleplan_field_maximum(SCALEPLAN_KIND_PROBLEM, SCALEPLAN_FIELD_GANGS);
    for (size_t i = 0; plain_count(&cluster->gangs.all) > most && i < plain_count(&cluster->pods);
         i++) {
        plain_pod *pod = plain_pod_at(cluster, i);
        if (pod->gang != TXT_NONE && pod->gang >= most) {
            pod->gang = TXT_NONE;
            pod->gaps |= 1U << PLAIN_GAP_GANG;
        }
    }
}

bool plain_form_gangs(plain_cluster *cluster) {
    for (size_t i = 0; cluster->gangs.member_count && i < plain_count(&cluster->pods); i++) {
        const plain_pod *pod = plain_pod_at(cluster, i);
        if (pod->member != TXT_NONE && pod->role != PLAIN_GONE && !pod->leaving &&
            !join_whole(cluster, i))
            return false;
    }
    for (size_t i = 0; i < plain_count(&cluster->gangs.all); i++)
        if (plain_gang_at(&cluster->gangs, i)->is_whole && !divide(cluster, i))
            return false;
    warn_of_empty_groups(cluster);
    limit_gangs(cluster);
    return true;
}

void plain_write_topology(const plain_cluster *cluster, const plain_gang *gang) {
    if (!gang->within)
        return;
    /* A node that is yet to be launched has no hostname. */
    if (strcmp(gang->within, PLAIN_HOST_LABEL) == 0)
        scaleplan_record_set_number(gang->record, SCALEPLAN_FIELD_STRATEGY,
                                    SCALEPLAN_STRATEGY_STRICT_PACK);
    else
        scaleplan_record_set_text(gang->record, SCALEPLAN_FIELD_WITHIN, gang->within);
    for (size_t i = 0; i < gang->pods.count; i++) {
        const plain_pod *pod = plain_pod_at(cluster, gang->pods.at[i]);
        const plain_node *node =
            pod->role == PLAIN_BOUND ? plain_at(&cluster->nodes, pod->node) : NULL;
        if (node && (node->record || node->given)) {
            scaleplan_record_set_text(gang->record, SCALEPLAN_FIELD_PLACED,
                                      cluster->nodes.names.at[pod->node]);
            return;
        }
    }
}
