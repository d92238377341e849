/* Warnings that depend on the problem as it was solved, and on its plan. */
#include "k8s/plain/cluster.h"

static bool warn(const plain_cluster *cluster, scaleplan_record *plan, const txt_names *names,
                 const char *what, const char *more, const char *hint) {
    if (names->count == 0)
        return true;
    txt_buffer message = {0};
    txt_printf(&message, "%s%s: ", what, more);
    for (size_t i = 0; i < names->count; i++)
        txt_printf(&message, "%s%s", names->at[i], i + 1 < names->count ? ", " : ".");
    k8s_findings findings = {0};
    k8s_finding *finding = k8s_note(&findings, K8S_NOT_MODELLED, K8S_ON_EVERY_PLAN, 0, NULL);
    finding->message = message;
    txt_put(&finding->hint, hint);
    bool ok = k8s_findings_write(&findings, cluster->loader, NULL, plan);
    k8s_findings_free(&findings);
    return ok;
}

/* The gaps, and then what a workload cannot say though a demand can. */
enum {
    LOST_GANG = PLAIN_GAP_COUNT,
    LOST_COUNT
};

static bool has_lost(const plain_cluster *cluster, const plain_pod *pod, unsigned what) {
    if (what == LOST_GANG)
        return pod->shares_claim || plain_is_tied_to_gang(cluster, pod);
    return (plain_shape_of(cluster, pod)->gaps | pod->gaps) >> what & 1;
}

static bool list_lost(const plain_cluster *cluster, const plain_node *node, txt_names *lost) {
    const plain_pod *pods = cluster->pods.entries;
    for (size_t i = node->first_pod; i != TXT_NONE; i = pods[i].next_on_node)
        for (unsigned what = 0; pods[i].role == PLAIN_BOUND && what < LOST_COUNT; what++)
            if (has_lost(cluster, &pods[i], what) &&
                !k8s_remember(&lost[what],
                              plain_id(&cluster->owners, plain_root_owner(cluster, &pods[i]))))
                return false;
    return true;
}

/* A what-if such as --from-empty takes Nodes out of the problem, and makes demands of their Pods.
 */
static bool check_lost(const plain_cluster *cluster, const scaleplan_record *problem,
                       scaleplan_record *plan) {
    txt_names present = {0}, lost[LOST_COUNT] = {0};
    bool ok = k8s_index(&present, problem, SCALEPLAN_FIELD_NODES, SCALEPLAN_FIELD_ID);
    for (size_t i = 0; ok && i < plain_count(&cluster->nodes); i++) {
        const plain_node *node = plain_at(&cluster->nodes, i);
        if ((node->record || node->given) && !k8s_among(&present, cluster->nodes.names.at[i]))
            ok = list_lost(cluster, node, lost);
    }
    for (unsigned what = 0; what < LOST_COUNT; what++) {
        const char *words = what == LOST_GANG ? "a gang's topology, or a claim that Pods share"
                                              : plain_gap_in_words(what);
        ok = ok &&
             warn(cluster, plan, &lost[what], "Running Pods are placed again with no regard to ",
                  words, "They may need more nodes, or other ones, than planned.");
        txt_names_free(&lost[what]);
    }
    txt_names_free(&present);
    return ok;
}

/* A gang of the problem has one topology and no optional members, so a workload may take several.
 */
static bool check_gangs(const plain_cluster *cluster, scaleplan_record *plan) {
    const plain_gangs *gangs = &cluster->gangs;
    txt_names unmet = {0}, stranded = {0};
    plain_table stalled = {.entry_size = 1};
    bool ok = k8s_index(&unmet, plan, SCALEPLAN_FIELD_UNMET, SCALEPLAN_FIELD_ID);
    for (size_t i = 0; ok && i < plain_count(&gangs->all); i++) {
        const plain_gang *gang = plain_gang_at(gangs, i);
        if (gang->id && k8s_among(&unmet, gang->id))
            ok = plain_table_open(&stalled, gangs->all.names.at[gang->whole]);
    }
    for (size_t i = 0; ok && i < plain_count(&cluster->groups) && plain_count(&stalled); i++) {
        const plain_group *group = plain_at(&cluster->groups, i);
        size_t whole = plain_whole_of(gangs, group->first);
        if (whole != TXT_NONE && plain_table_find(&stalled, gangs->all.names.at[whole]) &&
            !k8s_among(&unmet, group->id))
            ok = k8s_remember(&stranded, group->id);
    }
    ok = ok &&
         warn(cluster, plan, &stranded,
              "Room is planned for Pods that cannot start, since the rest of their group is unmet",
              "", "Meet the rest first, or launch nothing for these.");
    txt_names_free(&unmet);
    txt_names_free(&stranded);
    plain_table_free(&stalled);
    return ok;
}

bool plain_check_plan(const plain_cluster *cluster, const scaleplan_record *problem,
                      scaleplan_record *plan) {
    return check_lost(cluster, problem, plan) && check_gangs(cluster, plan) &&
           plain_check_domains(cluster, problem, plan) && plain_check_budgets(cluster, plan);
}
