/* The order in which what was read becomes a problem. */
#include "k8s/plain/cluster.h"

bool plain_check_tree(plain_cluster *cluster, const scaleplan_record *record) {
    scaleplan_error *error = NULL;
    if (!record)
        record = scaleplan_problem_root(cluster->scratch);
    return scaleplan_record_status(record, &error) == SCALEPLAN_OK ||
           io_fail_error(cluster->loader, 0, error);
}

static void find_given_nodes(plain_cluster *cluster, const scaleplan_record *given) {
    K8S_EACH(record, given, SCALEPLAN_FIELD_NODES) {
        plain_node *node =
            plain_table_find(&cluster->nodes, scaleplan_record_text(record, SCALEPLAN_FIELD_ID));
        if (node)
            node->given = record;
    }
}

/* Room is kept for a Pod that is nominated for a Node, while those that it preempts there end. */
static void put_on_node(plain_cluster *cluster, plain_pod *pod, size_t number) {
    plain_node *node = plain_at(&cluster->nodes, pod->node);
    if (pod->nominated && (!node->record || node->leaving || !plain_is_ready(node))) {
        pod->node = TXT_NONE;
        return;
    }
    if (pod->nominated)
        pod->role = PLAIN_BOUND;
    pod->next_on_node = node->first_pod;
    node->first_pod = number;
    node->busy |= pod->role == PLAIN_BOUND;
    node->kept |= pod->holds_node;
    node->daemon_count += pod->role == PLAIN_DAEMON;
}

static bool link_pods(plain_cluster *cluster) {
    for (size_t i = plain_count(&cluster->pods); i-- > 0;) {
        plain_pod *pod = plain_at(&cluster->pods, i);
        if (pod->role == PLAIN_GONE)
            continue;
        if (pod->role == PLAIN_GATED)
            pod->node = TXT_NONE;
        if (pod->node != TXT_NONE)
            put_on_node(cluster, pod, i);
        if (!plain_labels_add_pod(&cluster->labels, pod->labels, i))
            return false;
    }
    return true;
}

bool plain_build(plain_cluster *cluster, const scaleplan_record *given, scaleplan_record *built) {
    find_given_nodes(cluster, given);
    /* Without a use for ages, the problem stays free of the clock. */
    cluster->gives_ages =
        io_option(cluster->loader, "now") ||
        scaleplan_record_has(scaleplan_record_at(given, SCALEPLAN_FIELD_POLICY, 0),
                             SCALEPLAN_FIELD_ADAPTIVE);
    bool ok = plain_expand_workloads(cluster) && plain_find_families(cluster) &&
              plain_count_replicas(cluster) && plain_resolve_claims(cluster) &&
              plain_resolve_volumes(cluster) && plain_form_gangs(cluster) && link_pods(cluster) &&
              plain_find_profiles(cluster) && plain_build_types(cluster, given, built) &&
              plain_choose_ports(cluster) && plain_write_demands(cluster, given, built);
    if (ok) {
        plain_apply_budgets(cluster);
        plain_check_listing(cluster);
        ok = plain_write_nodes(cluster, given, built);
    }
    return plain_check_tree(cluster, built) && ok && !cluster->labels.failed;
}
