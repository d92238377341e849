/* Warnings of all that affects scheduling and that the plan leaves out. */
#include "k8s/plain/cluster.h"

/* Of each kind; one more finding counts the rest. */
enum {
    MAX_WARNINGS = 10
};

static const struct {
    const char *has, *hint;
} gaps_in_words[PLAIN_GAP_COUNT] = {
    [PLAIN_GAP_SPREAD] = {"topologySpreadConstraints that must hold",
                          "It may need more nodes than planned. With whenUnsatisfiable: "
                          "ScheduleAnyway the plan holds."},
    [PLAIN_GAP_AFFINITY] = {"required podAffinity",
                            "Check that the Pods it must be near can run on the planned nodes."},
    [PLAIN_GAP_DOMAIN] = {"required podAntiAffinity, its own or another Pod's, over a topologyKey "
                          "other than " PLAIN_HOST_LABEL,
                          "Check that the planned nodes are in enough different zones or racks."},
    [PLAIN_GAP_NAMESPACES] =
        {"required podAntiAffinity, its own or another Pod's, with a namespaceSelector that tests "
         "labels",
         "It is taken to hold in every namespace. List them under `namespaces` instead."},
    [PLAIN_GAP_MISMATCH] =
        {"required podAntiAffinity with mismatchLabelKeys",
         "It may need fewer nodes than planned. Plan from its Pods once they exist."},
    [PLAIN_GAP_OTHERS] =
        {"required podAntiAffinity between it and other waiting Pods, or daemons",
         "It may need more nodes than planned. Plan again once the others are bound."},
    [PLAIN_GAP_VOLUMES] = {"persistent volumes, with their zones and attachment limits",
                           "Give it a nodeSelector for its volume's zone."},
    [PLAIN_GAP_CLAIMS] = {"resourceClaims (dynamic resource allocation)",
                          "Give it a nodeSelector for the types that have the device, or ask for "
                          "the device under limits."},
    [PLAIN_GAP_SCHEDULER] = {"a schedulerName of its own, with that scheduler's queues and gangs",
                             "The plan follows the default scheduler's rules."},
    [PLAIN_GAP_GANG] =
        {"a schedulingGroup or a workloadRef, so it may be bound only with its whole group",
         "Check that none of the group is unmet, or ask for the group with --gang."},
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
        {"a template that asks for more than its Pods do, so a rollout will replace them",
         "Give it another name to plan for all its replicas beside the present ones."},
    [PLAIN_GAP_UNSTATED] =
        {"a selector on a zone, architecture or instance type that some node types do not state",
         "Those types are taken not to match. Add the label to them, with a type for each value."},
    [PLAIN_GAP_KIND] = {"Pods that another controller will make",
                        "Add those Pods to the input, or ask for them with --demand or --gang."},
};

void plain_warn(plain_cluster *cluster, uint64_t tag, const char *hint, const char *format, ...) {
    k8s_finding *finding =
        k8s_note(&cluster->findings, K8S_NOT_MODELLED, K8S_ON_EVERY_PLAN, tag, NULL);
    va_list arguments;
    va_start(arguments, format);
    txt_vprintf(&finding->message, format, arguments);
    va_end(arguments);
    txt_put(&finding->hint, hint);
}

static void warn_of_gaps(plain_cluster *cluster, uint64_t tag, const char *id, unsigned gaps) {
    for (unsigned gap = 0; gap < PLAIN_GAP_COUNT; gap++)
        if ((gaps >> gap & 1) && cluster->warned[gap]++ < MAX_WARNINGS)
            plain_warn(cluster, tag, gaps_in_words[gap].hint,
                       "%s has %s. The plan does not take that into account.", id,
                       gaps_in_words[gap].has);
}

/* The Pods of one that a cluster holds are among the Pods, if those are given. */
static void warn_of_unread(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->unread); i++) {
        const plain_unread *unread = plain_at(&cluster->unread, i);
        if (!unread->admitted || !cluster->has_pods)
            warn_of_gaps(cluster, unread->tag, cluster->unread.names.at[i], 1U << PLAIN_GAP_KIND);
    }
}

/* Labels that a real Node has, whether or not its type says so. */
static const char *const node_labels[] = {"topology.kubernetes.io/zone",
                                          "topology.kubernetes.io/region", "kubernetes.io/arch",
                                          "node.kubernetes.io/instance-type"};
enum {
    NODE_LABEL_COUNT = K8S_COUNT(node_labels)
};

static unsigned gap_of_selector(const scaleplan_record *demand, const char *const *unstated) {
    K8S_EACH(term, demand, SCALEPLAN_FIELD_SELECTOR) {
        K8S_EACH(condition, term, SCALEPLAN_FIELD_CONDITIONS) {
            if (plain_is_among(scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY), unstated))
                return 1U << PLAIN_GAP_UNSTATED;
        }
    }
    return 0;
}

static void find_unstated(const scaleplan_record *root, const char **unstated) {
    size_t types = scaleplan_record_count(root, SCALEPLAN_FIELD_NODE_TYPES);
    for (size_t i = 0; i < NODE_LABEL_COUNT; i++) {
        size_t j = 0;
        while (j < types && plain_label(scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, j),
                                        node_labels[i]))
            j++;
        if (j < types)
            *unstated++ = node_labels[i];
    }
}

void plain_warn_of_work(plain_cluster *cluster, const scaleplan_record *root) {
    const char *unstated[NODE_LABEL_COUNT + 1] = {0};
    find_unstated(root, unstated);
    warn_of_unread(cluster);
    for (size_t i = 0; i < plain_count(&cluster->pods); i++) {
        const plain_pod *pod = plain_at(&cluster->pods, i);
        const plain_group *group =
            pod->group == TXT_NONE ? NULL : plain_at(&cluster->groups, pod->group);
        if (pod->rolls_out)
            warn_of_gaps(cluster, pod->tag, plain_id(&cluster->pods, i), 1U << PLAIN_GAP_ROLLOUT);
        if (pod->role != PLAIN_DAEMON_SET && (!group || group->first != pod))
            continue;
        const plain_shape *shape = plain_at(&cluster->shapes, pod->shape);
        warn_of_gaps(cluster, pod->tag, plain_id(&cluster->owners, plain_root_owner(cluster, pod)),
                     (group ? group->gaps : 0) | gap_of_selector(shape->demand, unstated));
    }
    for (unsigned gap = 0; gap < PLAIN_GAP_COUNT; gap++)
        if (cluster->warned[gap] > MAX_WARNINGS)
            plain_warn(cluster, 0, gaps_in_words[gap].hint, "%zu more have %s.",
                       cluster->warned[gap] - MAX_WARNINGS, gaps_in_words[gap].has);
}

bool plain_add_findings(const plain_cluster *cluster, scaleplan_record *root) {
    /* These bear on every plan, so the problem is not looked at. */
    return k8s_findings_write(&cluster->findings, cluster->loader, NULL, root) &&
           plain_add_assumptions(cluster, root);
}
