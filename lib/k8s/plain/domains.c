/* The scheduler counts only the zones that have a Node, so the cheapest plan may meet a spread in
 * fewer zones than its author meant. Karpenter would use every zone of a NodePool. */
#include "k8s/plain/cluster.h"

typedef struct outlook {
    const scaleplan_record *problem;
    txt_names types, launched, gone, unmet;
    txt_names narrow; /* the ids of the work to warn of */
    const char *key;  /* with the next two, of the first of those */
    size_t used, offered;
    bool failed;
} outlook;

static void note_domain(outlook *view, txt_names *domains, const char *key,
                        const scaleplan_record *work, const scaleplan_record *type,
                        const scaleplan_record *node) {
    const char *value = plain_label(node, key) ? plain_label(node, key) : plain_label(type, key);
    if (!value || k8s_among(domains, value))
        return;
    /* A node is a domain even if it is cordoned, broken or small. */
    if (node ? !type || scaleplan_demand_fit(work, type, NULL) != SCALEPLAN_FIT_NO_MATCH
             : scaleplan_demand_fit(work, type, NULL) == SCALEPLAN_FIT_YES)
        view->failed |= !k8s_remember(domains, value);
}

/* `drained` is the node that a workload leaves, or NULL for waiting work. */
static void check_rule(outlook *view, const scaleplan_record *work, const scaleplan_record *rule,
                       const scaleplan_record *drained) {
    const char *key = scaleplan_record_text(rule, SCALEPLAN_FIELD_KEY);
    txt_names domains = {0};
    K8S_EACH(node, view->problem, SCALEPLAN_FIELD_NODES) {
        size_t type =
            txt_names_find(&view->types, scaleplan_record_text(node, SCALEPLAN_FIELD_TYPE));
        if (!k8s_among(&view->gone, scaleplan_record_text(node, SCALEPLAN_FIELD_ID)))
            note_domain(view, &domains, key, work,
                        scaleplan_record_at(view->problem, SCALEPLAN_FIELD_NODE_TYPES, type), node);
    }
    for (size_t i = 0; i < view->launched.count; i++) {
        const scaleplan_record *type =
            scaleplan_record_at(view->problem, SCALEPLAN_FIELD_NODE_TYPES,
                                txt_names_find(&view->types, view->launched.at[i]));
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
            check_rule(view, work, rule, list == SCALEPLAN_FIELD_WORKLOADS ? owner : NULL);
        }
    }
}

static bool warn(const plain_cluster *cluster, const outlook *view, scaleplan_record *plan) {
    enum {
        MOST_NAMES = 8
    };
    k8s_findings findings = {0};
    k8s_finding *finding = k8s_note(&findings, K8S_ASSUMED, K8S_ON_EVERY_PLAN, 0, NULL);
    txt_printf(&finding->message,
               "%s is spread over %zu of the %zu values of %s that it could have, since the "
               "scheduler counts only those that have a Node.",
               view->narrow.at[0], view->used, view->offered, view->key);
    for (size_t i = 1; i < view->narrow.count && i < MOST_NAMES; i++)
        txt_printf(&finding->message, "%s%s", i == 1 ? " Likewise: " : ", ", view->narrow.at[i]);
    if (view->narrow.count > MOST_NAMES)
        txt_printf(&finding->message, " and %zu more", view->narrow.count - MOST_NAMES);
    txt_put(&finding->message, view->narrow.count > 1 ? "." : "");
    txt_printf(&finding->hint,
               "To use them all, give its topologySpreadConstraint minDomains: %zu.",
               view->offered);
    bool ok = k8s_findings_write(&findings, cluster->loader, NULL, plan);
    k8s_findings_free(&findings);
    return ok;
}

bool plain_check_domains(const plain_cluster *cluster, const scaleplan_record *problem,
                         scaleplan_record *plan) {
    bool launches = scaleplan_record_count(plan, SCALEPLAN_FIELD_LAUNCH) > 0;
    if (!plain_count(&cluster->rules.profiles))
        return true;
    outlook view = {.problem = problem};
    bool ok = k8s_index(&view.types, problem, SCALEPLAN_FIELD_NODE_TYPES, SCALEPLAN_FIELD_NAME) &&
              k8s_index(&view.launched, plan, SCALEPLAN_FIELD_LAUNCH, SCALEPLAN_FIELD_TYPE) &&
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
    ok = ok && !view.failed && (!view.narrow.count || warn(cluster, &view, plan));
    txt_names *all[] = {&view.types, &view.launched, &view.gone, &view.unmet, &view.narrow};
    for (size_t i = 0; i < K8S_COUNT(all); i++)
        txt_names_free(all[i]);
    return ok;
}
