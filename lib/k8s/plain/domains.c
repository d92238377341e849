/* The scheduler counts only the zones that have a Node, so the cheapest plan may meet a spread in
 * fewer zones than its author meant, or on a single Node. Karpenter would use every zone of a
 * NodePool, and further Nodes. */
#include <string.h>

#include "k8s/plain/cluster.h"

typedef struct outlook {
    const scaleplan_record *problem, *plan;
    txt_names types, gone, unmet;
    txt_names narrow; /* the ids of the work to warn of */
    const char *key;  /* with the next two, of the first of those */
    size_t used, offered;
    txt_names alone; /* the ids of the work that is spread over one Node */
    bool failed;
} outlook;

/* A node is a domain even if it is cordoned, broken or small. */
static bool is_domain(const scaleplan_record *work, const scaleplan_record *type) {
    return !type || scaleplan_demand_fit(work, type, NULL) != SCALEPLAN_FIT_NO_MATCH;
}

static const scaleplan_record *type_of(const outlook *view, const scaleplan_record *record) {
    return scaleplan_record_at(
        view->problem, SCALEPLAN_FIELD_NODE_TYPES,
        txt_names_find(&view->types, scaleplan_record_text(record, SCALEPLAN_FIELD_TYPE)));
}

static bool has_one_node(const outlook *view, const scaleplan_record *work) {
    double nodes = 0;
    K8S_EACH(launch, view->plan, SCALEPLAN_FIELD_LAUNCH) {
        if (nodes < 2 && is_domain(work, type_of(view, launch)))
            nodes += scaleplan_record_number(launch, SCALEPLAN_FIELD_COUNT) *
                     scaleplan_record_number(type_of(view, launch), SCALEPLAN_FIELD_HOSTS);
    }
    K8S_EACH(node, view->problem, SCALEPLAN_FIELD_NODES) {
        if (nodes > 1)
            return false;
        nodes += !k8s_among(&view->gone, scaleplan_record_text(node, SCALEPLAN_FIELD_ID)) &&
                 is_domain(work, type_of(view, node));
    }
    return nodes == 1;
}

/* Further Nodes are always on offer, so only the loss of all spreading is worth a word. */
static void check_node_rule(outlook *view, const scaleplan_record *work,
                            const scaleplan_record *rule, bool is_drained) {
    if ((is_drained || scaleplan_record_number(work, SCALEPLAN_FIELD_COUNT) >
                           scaleplan_record_number(rule, SCALEPLAN_FIELD_MAX_SKEW)) &&
        scaleplan_record_number(rule, SCALEPLAN_FIELD_MIN_DOMAINS) < 2 && has_one_node(view, work))
        view->failed |=
            !k8s_remember(&view->alone, scaleplan_record_text(work, SCALEPLAN_FIELD_ID));
}

static void note_domain(outlook *view, txt_names *domains, const char *key,
                        const scaleplan_record *work, const scaleplan_record *type,
                        const scaleplan_record *node) {
    const char *value = plain_label(node, key) ? plain_label(node, key) : plain_label(type, key);
    if (!value || k8s_among(domains, value))
        return;
    if (node ? is_domain(work, type) : scaleplan_demand_fit(work, type, NULL) == SCALEPLAN_FIT_YES)
        view->failed |= !k8s_remember(domains, value);
}

/* `drained` is the node that a workload leaves, or NULL for waiting work. */
static void check_rule(outlook *view, const scaleplan_record *work, const scaleplan_record *rule,
                       const scaleplan_record *drained) {
    const char *key = scaleplan_record_text(rule, SCALEPLAN_FIELD_KEY);
    txt_names domains = {0};
    K8S_EACH(node, view->problem, SCALEPLAN_FIELD_NODES) {
        if (!k8s_among(&view->gone, scaleplan_record_text(node, SCALEPLAN_FIELD_ID)))
            note_domain(view, &domains, key, work, type_of(view, node), node);
    }
    K8S_EACH(launch, view->plan, SCALEPLAN_FIELD_LAUNCH) {
        const scaleplan_record *type = type_of(view, launch);
        note_domain(view, &domains, key, work, type, type);
    }
    size_t used = domains.count;
    /* Either a domain is given up, or some domain takes copies that one more would have taken. */
    bool is_crowded =
        drained ? plain_label(drained, key) && !k8s_among(&domains, plain_label(drained, key))
                : scaleplan_record_number(work, SCALEPLAN_FIELD_COUNT) >
                      (double)used * scaleplan_record_number(rule, SCALEPLAN_FIELD_MAX_SKEW);
    is_crowded &= (double)used >= scaleplan_record_number(rule, SCALEPLAN_FIELD_MIN_DOMAINS);
    K8S_EACH(type, is_crowded ? view->problem : NULL, SCALEPLAN_FIELD_NODE_TYPES) {
        if (scaleplan_record_number(type, SCALEPLAN_FIELD_MAX) != 0 &&
            !(scaleplan_record_has(type, SCALEPLAN_FIELD_AVAILABLE) &&
              scaleplan_record_number(type, SCALEPLAN_FIELD_AVAILABLE) == 0))
            note_domain(view, &domains, key, work, type, NULL);
    }
    if (domains.count > used) {
        if (!view->key) {
            view->key = key;
            view->used = used;
            view->offered = domains.count;
        }
        view->failed |=
            !k8s_remember(&view->narrow, scaleplan_record_text(work, SCALEPLAN_FIELD_ID));
    }
    txt_names_free(&domains);
}

static void check_work(outlook *view, const scaleplan_record *owner, scaleplan_field list) {
    K8S_EACH(work, owner, list) {
        const char *id = scaleplan_record_text(work, SCALEPLAN_FIELD_ID);
        if (!id || k8s_among(&view->unmet, id) || k8s_among(&view->narrow, id))
            continue;
        check_work(view, work, SCALEPLAN_FIELD_BUNDLES);
        K8S_EACH(rule, work, SCALEPLAN_FIELD_SPREAD) {
            bool is_drained = list == SCALEPLAN_FIELD_WORKLOADS;
            if (strcmp(scaleplan_record_text(rule, SCALEPLAN_FIELD_KEY), "node") == 0)
                check_node_rule(view, work, rule, is_drained);
            else
                check_rule(view, work, rule, is_drained ? owner : NULL);
        }
    }
}

/* The message has named the first. */
static void add_others(k8s_finding *finding, const txt_names *ids, size_t domains) {
    enum {
        MOST_NAMES = 8
    };
    for (size_t i = 1; i < ids->count && i < MOST_NAMES; i++)
        txt_printf(&finding->message, "%s%s", i == 1 ? " Likewise: " : ", ", ids->at[i]);
    if (ids->count > MOST_NAMES)
        txt_printf(&finding->message, " and %zu more", ids->count - MOST_NAMES);
    txt_put(&finding->message, ids->count > 1 ? "." : "");
    txt_printf(&finding->hint, "give its topologySpreadConstraint minDomains: %zu.", domains);
}

static bool warn(const plain_cluster *cluster, const outlook *view, scaleplan_record *plan) {
    k8s_findings findings = {0};
    if (view->narrow.count) {
        k8s_finding *finding = k8s_note(&findings, K8S_ASSUMED, K8S_ON_EVERY_PLAN, 0, NULL);
        txt_printf(&finding->message,
                   "%s is spread over %zu of the %zu values of %s that it could have, since the "
                   "scheduler counts only those that have a Node.",
                   view->narrow.at[0], view->used, view->offered, view->key);
        txt_put(&finding->hint, "To use them all, ");
        add_others(finding, &view->narrow, view->offered);
    }
    if (view->alone.count) {
        k8s_finding *finding = k8s_note(&findings, K8S_ASSUMED, K8S_ON_EVERY_PLAN, 0, NULL);
        txt_printf(
            &finding->message,
            "%s is spread over Nodes, but has all its Pods on one, since the scheduler counts "
            "only the Nodes that exist.",
            view->alone.at[0]);
        txt_put(&finding->hint, "For a second Node, ");
        add_others(finding, &view->alone, 2);
    }
    bool ok = k8s_findings_write(&findings, cluster->loader, NULL, plan);
    k8s_findings_free(&findings);
    return ok;
}

bool plain_check_domains(const plain_cluster *cluster, const scaleplan_record *problem,
                         scaleplan_record *plan) {
    bool launches = scaleplan_record_count(plan, SCALEPLAN_FIELD_LAUNCH) > 0;
    if (!plain_count(&cluster->rules.profiles))
        return true;
    outlook view = {.problem = problem, .plan = plan};
    bool ok = k8s_index(&view.types, problem, SCALEPLAN_FIELD_NODE_TYPES, SCALEPLAN_FIELD_NAME) &&
              k8s_index(&view.gone, plan, SCALEPLAN_FIELD_DRAIN, SCALEPLAN_FIELD_NODE) &&
              k8s_index(&view.gone, plan, SCALEPLAN_FIELD_TERMINATE, SCALEPLAN_FIELD_NODE) &&
              k8s_index(&view.unmet, plan, SCALEPLAN_FIELD_UNMET, SCALEPLAN_FIELD_ID);
    if (ok && launches) {
        check_work(&view, problem, SCALEPLAN_FIELD_DEMANDS);
        check_work(&view, problem, SCALEPLAN_FIELD_GANGS);
    }
    K8S_EACH(node, ok ? problem : NULL, SCALEPLAN_FIELD_NODES) {
        if (k8s_among(&view.gone, scaleplan_record_text(node, SCALEPLAN_FIELD_ID)))
            check_work(&view, node, SCALEPLAN_FIELD_WORKLOADS);
    }
    ok = ok && !view.failed && warn(cluster, &view, plan);
    txt_names *all[] = {&view.types, &view.gone, &view.unmet, &view.narrow, &view.alone};
    for (size_t i = 0; i < K8S_COUNT(all); i++)
        txt_names_free(all[i]);
    return ok;
}
