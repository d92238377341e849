#include "k8s/plain/cluster.h"
#include "text/number.h"

/* Of each subject. */
enum {
    MAX_WARNINGS = 10
};

#define ANY_ZONE                                                                                   \
    "It is taken to mount anywhere. Add `kubectl get pvc,pv,storageclasses,csinodes -A -o json`."

static const struct {
    const char *has, *hint;
} gaps_in_words[PLAIN_GAP_COUNT] = {
    [PLAIN_GAP_DAEMONS] = {"a rule that selects daemons, which new nodes will add to their domains",
                           "Plan again once the new nodes have their daemons."},
    [PLAIN_GAP_VOLUMES] = {"a disk that is written into its spec, a claim that several free "
                           "volumes would suit, or an unbound claim that it shares",
                           "Give it a nodeSelector for its volume's zone."},
    [PLAIN_GAP_NO_CLAIM] = {"a volume whose PersistentVolumeClaim is not in the input", ANY_ZONE},
    [PLAIN_GAP_NO_VOLUME] = {"a claim whose PersistentVolume is not in the input", ANY_ZONE},
    [PLAIN_GAP_NO_CLASS] = {"a claim whose StorageClass is not in the input", ANY_ZONE},
    [PLAIN_GAP_IMMEDIATE] = {"a claim that will be bound at once, in a zone that is not known yet",
                             "Give its StorageClass volumeBindingMode: WaitForFirstConsumer, or "
                             "plan again once the claim is bound."},
    [PLAIN_GAP_CLAIMS] = {"resourceClaims that ask for more than whole devices of one Node, by "
                          "class, count and simple tests of the attributes in ResourceSlices",
                          "Add `kubectl get resourceslices -o json` if it is missing, or give it a "
                          "nodeSelector for the types that have the device."},
    [PLAIN_GAP_SCHEDULER] = {"a schedulerName of its own, with that scheduler's queues and gangs",
                             "The plan follows the default scheduler's rules."},
    [PLAIN_GAP_GANG] =
        {"gangs that are nested in one another, or more of them than are followed",
         "Check that each group's Pods are placed together, and that none is unmet."},
    [PLAIN_GAP_RUNTIME] =
        {"a runtimeClassName, which may add overhead and a node selector",
         "Plan from its Pods once they exist, or copy the class's overhead into the Pod's spec."},
    [PLAIN_GAP_HOST_IP] =
        {"a host port on a single hostIP",
         "The port is taken to be held on every address, so it may need fewer nodes than planned."},
    [PLAIN_GAP_PORTS] = {"more host ports than are followed",
                         "Pods that share one of those ports may need more nodes than planned."},
    [PLAIN_GAP_PRIORITY] =
        {"a priorityClassName that is not in the input",
         "Its priority is taken as 0. Add the output of `kubectl get priorityclasses -o json`."},
    [PLAIN_GAP_TOLERATION] = {"a toleration that compares numbers",
                              "It is taken to tolerate nothing. Use the operator Equal or Exists."},
    [PLAIN_GAP_ADMISSION] =
        {"a LimitRange or a ResourceQuota in its namespace",
         "Plan from its Pods once they exist: they carry the default requests."},
    [PLAIN_GAP_DEVICE_TAINT] =
        {"no toleration of the taint that is named after its device, which some clusters add by "
         "themselves (ExtendedResourceToleration)",
         "Add the toleration to the manifest, or plan from its Pods once they exist."},
    [PLAIN_GAP_ROLLOUT] =
        {"a template that differs from its Pods, so a rollout may replace them",
         "Give it another name to plan for all its replicas beside the present ones."},
    [PLAIN_GAP_UNSTATED] =
        {"a selector or an anti-affinity on a zone, architecture or instance type that some node "
         "types do not state",
         "Those types are taken to lack it. Add the label to them, with a type for each value."},
    [PLAIN_GAP_KIND] = {"Pods that another controller will make",
                        "Add those Pods to the input, or ask for them with --demand or --gang."},
    [PLAIN_GAP_MEMBERS] = {"a group with Pods that are not in the input",
                           "Add the object that makes them, such as its LeaderWorkerSet."},
};

#define LIST_CLAIMS                                                                                \
    "`kubectl get resourceclaims,resourceclaimtemplates,resourceslices,deviceclasses -A -o json`"

static const struct {
    k8s_code code;
    const char *hint;
} notices[PLAIN_SUBJECT_COUNT] = {
    [PLAIN_NOTICE_QUEUED] = {K8S_HELD, "Add --queued to plan it as if it had been admitted."},
    [PLAIN_NOTICE_QUORUM] =
        {K8S_HELD,
         "Add the other Pods, or lower the group's minimum. --queued plans those that are there."},
    [PLAIN_NOTICE_NO_CLAIM] = {K8S_HELD, "Create it, or add " LIST_CLAIMS "."},
    [PLAIN_NOTICE_NO_LISTING] = {K8S_ASSUMED,
                                 "List them together: `kubectl get nodes,pods -A -o json`."},
    [PLAIN_NOTICE_VOLUME] =
        {K8S_HELD,
         "No node would help. See `kubectl describe pvc`, or add the claim to the input."},
    [PLAIN_NOTICE_NO_SPACES] = {K8S_ASSUMED, "Add `kubectl get namespaces -o json`."},
    [PLAIN_NOTICE_NO_CSI_NODE] = {K8S_ASSUMED, "Add `kubectl get csinodes -o json`."},
    [PLAIN_NOTICE_NO_DAEMON_SET] = {K8S_ASSUMED, "Add `kubectl get daemonsets -A -o json`."},
    [PLAIN_NOTICE_ATTACH_LIMIT] = {K8S_ASSUMED, "State it among those types' resources."},
    [PLAIN_NOTICE_NO_PODS] =
        {K8S_HELD, "Add the Pods that it will have, or ask for them with --demand or --gang."},
    [PLAIN_NOTICE_NO_ROOM] = {K8S_HELD, "Give the DaemonSet a priorityClassName that preempts, "
                                        "such as system-node-critical, or lower its requests."},
    [PLAIN_NOTICE_ELSEWHERE] = {K8S_ASSUMED, "If its Pods do run here, add them to the input."},
    [PLAIN_NOTICE_ROLLOUT] = {K8S_ASSUMED, "Leave the manifest out to plan the cluster as it is."},
    [PLAIN_NOTICE_REQUESTED] = {K8S_ASSUMED,
                                "If it is other work, plan it without the request, with --queued."},
    [PLAIN_NOTICE_NO_GROUP] = {K8S_ASSUMED, "Add it, if fewer of them may start."},
    [PLAIN_NOTICE_NO_CLASS] = {K8S_ASSUMED, "Add `kubectl get deviceclasses -o json`."},
    [PLAIN_NOTICE_NO_RUNTIME] = {K8S_ASSUMED,
                                 "Add the runtime, which may add Pods, tolerations and selectors."},
    [PLAIN_NOTICE_SPARK_CONF] =
        {K8S_ASSUMED, "If it sets cores, memory or instances, state them in those fields too."},
    [PLAIN_NOTICE_ODD] = {K8S_NOT_MODELLED,
                          "Correct it in the cluster. The rest of the plan holds."},
    [PLAIN_NOTICE_SCALER] = {K8S_NOT_MODELLED,
                             "State its effect in a problem file, or in the workload's manifest."},
    [PLAIN_NOTICE_NO_TARGET] = {K8S_NOT_MODELLED, "Add the workload, or its Pods."},
    [PLAIN_NOTICE_NO_TEMPLATE] = {K8S_NOT_MODELLED,
                                  "Give the whole manifest, and the objects that it refers to."},
    [PLAIN_NOTICE_DEVICES] = {K8S_NOT_MODELLED, "Add " LIST_CLAIMS ", and all Pods."},
};

static const struct {
    plain_notice notice;
    const char *words;
} holds[] = {
    [PLAIN_HOLD_GATE] = {PLAIN_NOTICE_QUEUED, "has a scheduling gate"},
    [PLAIN_HOLD_SUSPENDED] = {PLAIN_NOTICE_QUEUED, "is suspended"},
    [PLAIN_HOLD_SCHEDULE] = {PLAIN_NOTICE_QUEUED, "runs on a schedule"},
    [PLAIN_HOLD_DEPENDENCY] = {PLAIN_NOTICE_QUEUED,
                               "has Jobs that start only once others are complete"},
    [PLAIN_HOLD_CHECK] = {PLAIN_NOTICE_QUEUED, "only checks for capacity"},
    [PLAIN_HOLD_QUORUM] = {PLAIN_NOTICE_QUORUM, "is of a group that has too few Pods to start"},
    [PLAIN_HOLD_VOLUME] = {PLAIN_NOTICE_VOLUME,
                           "needs a PersistentVolumeClaim that cannot be mounted"},
    [PLAIN_HOLD_CLAIM] =
        {PLAIN_NOTICE_NO_CLAIM,
         "names a ResourceClaim or a ResourceClaimTemplate that is not in the input"},
};

const char *plain_gap_in_words(plain_gap gap) {
    return gaps_in_words[gap].has;
}

const char *plain_hold_in_words(plain_hold hold) {
    return holds[hold].words;
}

void plain_warn(plain_cluster *cluster, uint64_t tag, const char *hint, const char *format, ...) {
    k8s_finding *finding =
        k8s_note(&cluster->findings, K8S_NOT_MODELLED, K8S_ON_EVERY_PLAN, tag, NULL);
    va_list arguments;
    va_start(arguments, format);
    txt_vprintf(&finding->message, format, arguments);
    va_end(arguments);
    txt_put(&finding->hint, hint);
}

static k8s_finding *note(plain_cluster *cluster, size_t subject, uint64_t tag) {
    bool is_gap = subject < PLAIN_GAP_COUNT;
    k8s_code code = !is_gap                         ? notices[subject].code
                    : subject >= PLAIN_GAP_PRIORITY ? K8S_ASSUMED
                                                    : K8S_NOT_MODELLED;
    k8s_finding *finding = k8s_note(&cluster->findings, code, K8S_ON_EVERY_PLAN, tag, NULL);
    txt_put(&finding->hint, is_gap ? gaps_in_words[subject].hint : notices[subject].hint);
    return finding;
}

/* The message, begun with the name; NULL if the name was only listed. */
static txt_buffer *begin(plain_cluster *cluster, size_t subject, uint64_t tag, const char *name) {
    plain_tally *tally = &cluster->tallies[subject];
    if (tally->count++ >= MAX_WARNINGS) {
        txt_printf(&tally->names, "%s%s", tally->names.size ? ", " : "", name);
        return NULL;
    }
    txt_buffer *message = &note(cluster, subject, tag)->message;
    txt_printf(message, "%s ", name);
    return message;
}

void plain_notify(plain_cluster *cluster, plain_notice notice, uint64_t tag, const char *name,
                  const char *format, ...) {
    txt_buffer *message = begin(cluster, notice, tag, name);
    va_list arguments;
    va_start(arguments, format);
    if (message)
        txt_vprintf(message, format, arguments);
    va_end(arguments);
}

void plain_notify_of(plain_cluster *cluster, plain_notice notice, const plain_object *object,
                     const char *format, ...) {
    txt_buffer name = {0};
    bool may_be_global = notice == PLAIN_NOTICE_SCALER || notice == PLAIN_NOTICE_DEVICES;
    if (txt_get(object->metadata, "namespace") || !may_be_global)
        txt_printf(&name, "%s %s/%s", object->kind, object->space, object->name);
    else
        txt_printf(&name, "%s %s", object->kind, object->name);
    txt_buffer *message = begin(cluster, notice, object->tag, txt_string(&name));
    cluster->findings.failed |= name.failed;
    cluster->has_work = true;
    txt_buffer_free(&name);
    va_list arguments;
    va_start(arguments, format);
    if (message)
        txt_vprintf(message, format, arguments);
    va_end(arguments);
}

void plain_warn_of_gaps(plain_cluster *cluster, uint64_t tag, const char *name, unsigned gaps) {
    for (unsigned gap = 0; gap < PLAIN_GAP_COUNT; gap++) {
        txt_buffer *message = gaps >> gap & 1 ? begin(cluster, gap, tag, name) : NULL;
        if (message)
            txt_printf(message, "has %s. The plan does not take that into account.",
                       gaps_in_words[gap].has);
    }
}

static void list_the_rest(plain_cluster *cluster, size_t subject) {
    const plain_tally *tally = &cluster->tallies[subject];
    if (tally->count <= MAX_WARNINGS)
        return;
    bool is_gap = subject < PLAIN_GAP_COUNT;
    txt_printf(&note(cluster, subject, 0)->message, "%zu more %s%s: %s.",
               tally->count - MAX_WARNINGS, is_gap ? "have " : "are in the same case",
               is_gap ? gaps_in_words[subject].has : "", txt_string(&tally->names));
    cluster->findings.failed |= tally->names.failed;
}

/* Once for each workload. */
static void warn_of_held(plain_cluster *cluster) {
    const plain_pod *pods = cluster->pods.entries;
    for (size_t i = 0; i < plain_count(&cluster->pods); i++)
        if (pods[i].role == PLAIN_GATED)
            plain_root_of(cluster, &pods[i])->held += pods[i].count;
    for (size_t i = 0; i < plain_count(&cluster->pods); i++) {
        plain_owner *owner = pods[i].role == PLAIN_GATED ? plain_root_of(cluster, &pods[i]) : NULL;
        if (!owner || owner->held == 0)
            continue;
        plain_notify(cluster, holds[pods[i].hold].notice, pods[i].tag,
                     cluster->owners.names.at[plain_root_owner(cluster, &pods[i])],
                     "%s, so nothing is launched for %s Pod%s.",
                     pods[i].hold_words ? pods[i].hold_words : holds[pods[i].hold].words,
                     txt_format_number(owner->held).text, owner->held == 1 ? "" : "s");
        owner->held = 0;
    }
}

/* Labels that a real Node has, whether or not its type says so. */
static const char *const node_labels[] = {"topology.kubernetes.io/zone",
                                          "topology.kubernetes.io/region", "kubernetes.io/arch",
                                          "node.kubernetes.io/instance-type"};
enum {
    NODE_LABEL_COUNT = K8S_COUNT(node_labels)
};

/* A node that lacks the key would pass an anti-affinity. */
static unsigned gap_of_selector(const scaleplan_record *demand, const char *const *unstated) {
    K8S_EACH(rule, demand, SCALEPLAN_FIELD_ANTI_AFFINITY) {
        if (plain_is_among(scaleplan_record_text(rule, SCALEPLAN_FIELD_KEY), unstated))
            return 1U << PLAIN_GAP_UNSTATED;
    }
    K8S_EACH(term, demand, SCALEPLAN_FIELD_SELECTOR) {
        K8S_EACH(condition, term, SCALEPLAN_FIELD_CONDITIONS) {
            if (plain_is_among(scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY), unstated))
                return 1U << PLAIN_GAP_UNSTATED;
        }
    }
    return 0;
}

static bool is_unstated(const scaleplan_record *root, const char *label) {
    K8S_EACH(type, root, SCALEPLAN_FIELD_NODE_TYPES) {
        if (!plain_label(type, label) &&
            scaleplan_record_number(type, SCALEPLAN_FIELD_AVAILABLE) > 0 &&
            scaleplan_record_number(type, SCALEPLAN_FIELD_MAX) > 0)
            return true;
    }
    return false;
}

static void find_unstated(const scaleplan_record *root, const char **unstated) {
    for (size_t i = 0; i < NODE_LABEL_COUNT; i++)
        if (is_unstated(root, node_labels[i]))
            *unstated++ = node_labels[i];
}

void plain_warn_of_work(plain_cluster *cluster, const scaleplan_record *root) {
    const char *unstated[NODE_LABEL_COUNT + 1] = {0};
    find_unstated(root, unstated);
    plain_warn_of_unread(cluster);
    plain_warn_of_ranges(cluster);
    plain_check_daemons(cluster, root);
    warn_of_held(cluster);
    for (size_t i = 0; i < plain_count(&cluster->pods); i++) {
        const plain_pod *pod = plain_at(&cluster->pods, i);
        const plain_group *group =
            pod->group == TXT_NONE ? NULL : plain_at(&cluster->groups, pod->group);
        unsigned gaps = pod->gaps & 1U << PLAIN_GAP_ROLLOUT;
        if (pod->role == PLAIN_DAEMON_SET || (group && group->first == pod))
            gaps |= (group ? group->gaps : pod->gaps) |
                    gap_of_selector(plain_pod_demand(cluster, pod), unstated);
        if (!gaps)
            continue;
        plain_owner *owner = plain_root_of(cluster, pod);
        plain_warn_of_gaps(cluster, pod->tag,
                           plain_id(&cluster->owners, plain_root_owner(cluster, pod)),
                           gaps & ~owner->warned);
        owner->warned |= gaps;
    }
    for (size_t subject = 0; subject < PLAIN_SUBJECT_COUNT; subject++)
        list_the_rest(cluster, subject);
}

bool plain_add_findings(const plain_cluster *cluster, scaleplan_record *root) {
    /* These bear on every plan, so the problem is not looked at. */
    return k8s_findings_write(&cluster->findings, cluster->loader, NULL, root) &&
           plain_add_assumptions(cluster, root);
}
