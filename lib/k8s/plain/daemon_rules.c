/* A new Node gets its daemons first, and then refuses the Pods that an anti-affinity keeps from
 * them. A problem's types hold no work, so a type gets a label for each such daemon, and the
 * selectors of those Pods avoid it. */
#include <stdlib.h>
#include <string.h>

#include "k8s/plain/cluster.h"

#define FORBIDS "violated"

bool plain_bring_daemon(plain_cluster *cluster, const plain_pod *pod, size_t type) {
    if (pod->profile == TXT_NONE)
        return true;
    plain_newcomer *daemon =
        plain_table_open(&cluster->rules.newcomers, cluster->rules.profiles.names.at[pod->profile]);
    if (daemon && !daemon->pod)
        daemon->pod = pod;
    return daemon && plain_list_add(&daemon->types, type);
}

static bool lacks_daemon_set(const plain_cluster *cluster, const plain_pod *pod) {
    return pod->role == PLAIN_DAEMON && plain_is_kind(&cluster->owners, pod->owner, "DaemonSet") &&
           ((const plain_owner *)plain_at(&cluster->owners, pod->owner))->template == TXT_NONE;
}

bool plain_find_common_daemons(const plain_cluster *cluster, plain_list *pods) {
    if (!plain_count(&cluster->rules.profiles))
        return true;
    size_t nodes = 0, *copies = calloc(plain_count(&cluster->owners) + 1, sizeof *copies);
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++)
        nodes += ((const plain_node *)plain_at(&cluster->nodes, i))->daemon_count != 0;
    bool ok = copies != NULL;
    for (size_t i = 0; ok && i < plain_count(&cluster->pods); i++) {
        const plain_pod *pod = plain_pod_at(cluster, i);
        if (pod->profile != TXT_NONE && lacks_daemon_set(cluster, pod) &&
            ++copies[pod->owner] == nodes)
            ok = plain_list_add(pods, i);
    }
    free(copies);
    return ok;
}

/* Selectors of Pods compare no numbers. */
static bool meets(const scaleplan_record *work, const scaleplan_record *condition) {
    const char *value = plain_label(work, scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY));
    scaleplan_operator test =
        (scaleplan_operator)scaleplan_record_number(condition, SCALEPLAN_FIELD_OPERATOR);
    bool found = value && test >= SCALEPLAN_OPERATOR_EXISTS;
    for (size_t i = 0; value && i < scaleplan_record_count(condition, SCALEPLAN_FIELD_VALUES); i++)
        found |= strcmp(value, scaleplan_record_text_at(condition, SCALEPLAN_FIELD_VALUES, i)) == 0;
    return found == (test == SCALEPLAN_OPERATOR_IN || test == SCALEPLAN_OPERATOR_EXISTS);
}

static bool selects(const scaleplan_record *rule, const scaleplan_record *work) {
    K8S_EACH(term, rule, SCALEPLAN_FIELD_SELECTOR) {
        bool all = true;
        K8S_EACH(condition, term, SCALEPLAN_FIELD_CONDITIONS) {
            all = all && meets(work, condition);
        }
        if (all)
            return true;
    }
    return false;
}

/* One daemon, and the keys over which some work is kept from it. */
typedef struct clash {
    plain_cluster *cluster;
    const plain_newcomer *daemon;
    const char *id;
    const scaleplan_record *record;
    txt_names keys;
} clash;

/* In the cluster's key; NULL without memory. */
static const char *label_for(const clash *with, const char *key) {
    txt_buffer *label = &with->cluster->key;
    txt_truncate(label, 0);
    txt_printf(label, "(podAntiAffinity over %s with the daemon %s)",
               strcmp(key, "node") == 0 ? PLAIN_HOST_LABEL : key, with->id);
    if (label->size > PLAIN_MAX_NAME) {
        txt_truncate(label, 0);
        txt_put(label, "(podAntiAffinity with a daemon)");
    }
    return label->failed ? NULL : label->data;
}

/* The nodes that the work avoids are still domains of its spreads. */
static void keep_domains(scaleplan_record *work) {
    K8S_EACH(spread, work, SCALEPLAN_FIELD_SPREAD) {
        if (scaleplan_record_count(spread, SCALEPLAN_FIELD_AMONG))
            continue;
        scaleplan_record *among = scaleplan_record_add(spread, SCALEPLAN_FIELD_AMONG);
        K8S_EACH(term, work, SCALEPLAN_FIELD_SELECTOR) {
            scaleplan_record_merge(scaleplan_record_add(among, SCALEPLAN_FIELD_SELECTOR), term);
        }
    }
}

static bool tests_label(const scaleplan_record *term, const char *label) {
    K8S_EACH(condition, term, SCALEPLAN_FIELD_CONDITIONS) {
        if (plain_is_among(scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY),
                           (const char *const[]){label, NULL}))
            return true;
    }
    return false;
}

static bool avoid(clash *with, scaleplan_record *work, const scaleplan_record *rule) {
    const char *key = scaleplan_record_text(rule, SCALEPLAN_FIELD_KEY);
    if (!key)
        return true;
    const char *label = label_for(with, key);
    if (!label)
        return false;
    keep_domains(work);
    if (!scaleplan_record_count(work, SCALEPLAN_FIELD_SELECTOR))
        scaleplan_record_add(work, SCALEPLAN_FIELD_SELECTOR);
    K8S_EACH(term, work, SCALEPLAN_FIELD_SELECTOR) {
        if (!tests_label(term, label))
            scaleplan_record_set_text(plain_add_condition(term, label, SCALEPLAN_OPERATOR_NOT),
                                      SCALEPLAN_FIELD_VALUES, FORBIDS);
    }
    return k8s_remember(&with->keys, key);
}

static bool narrow_work(clash *with, const scaleplan_record *parent, scaleplan_field list) {
    bool ok = true;
    K8S_EACH(work, parent, list) {
        if (scaleplan_record_flag(work, SCALEPLAN_FIELD_DAEMON))
            continue;
        K8S_EACH(rule, work, SCALEPLAN_FIELD_ANTI_AFFINITY) {
            ok = ok && (!selects(rule, with->record) || avoid(with, work, rule));
        }
        K8S_EACH(rule, with->record, SCALEPLAN_FIELD_ANTI_AFFINITY) {
            ok = ok && (!selects(rule, work) || avoid(with, work, rule));
        }
    }
    return ok;
}

/* A node that is judged by its type has its type's daemons. Any other lists its own. */
static bool lacks_daemon(const clash *with, const scaleplan_record *node) {
    K8S_EACH(workload, node, SCALEPLAN_FIELD_WORKLOADS) {
        const char *id = scaleplan_record_text(workload, SCALEPLAN_FIELD_ID);
        if (scaleplan_record_flag(workload, SCALEPLAN_FIELD_DAEMON) && id &&
            strcmp(id, with->id) == 0)
            return false;
    }
    return scaleplan_record_has(node, SCALEPLAN_FIELD_RESOURCES) &&
           !scaleplan_record_has(node, SCALEPLAN_FIELD_USED);
}

static bool label_supply(const clash *with, const scaleplan_record *root, const char *key) {
    const char *label = label_for(with, key);
    txt_names labelled = {0};
    bool ok = label != NULL;
    for (size_t i = 0; ok && i < with->daemon->types.count; i++) {
        scaleplan_record *type =
            scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, with->daemon->types.at[i]);
        if (strcmp(key, "node") != 0 && !plain_label(type, key))
            continue;
        scaleplan_record_set_label(type, SCALEPLAN_FIELD_LABELS, label, FORBIDS);
        ok = k8s_remember(&labelled, scaleplan_record_text(type, SCALEPLAN_FIELD_NAME));
    }
    K8S_EACH(node, ok ? root : NULL, SCALEPLAN_FIELD_NODES) {
        if (k8s_among(&labelled, scaleplan_record_text(node, SCALEPLAN_FIELD_TYPE)) &&
            lacks_daemon(with, node))
            scaleplan_record_set_label(node, SCALEPLAN_FIELD_LABELS, label, "met");
    }
    txt_names_free(&labelled);
    return ok;
}

static bool keep_from(plain_cluster *cluster, const plain_newcomer *daemon,
                      const scaleplan_record *root) {
    clash with = {cluster, daemon,
                  plain_id(&cluster->owners, plain_root_owner(cluster, daemon->pod)),
                  .record = plain_pod_demand(cluster, daemon->pod)};
    bool ok = with.record && narrow_work(&with, root, SCALEPLAN_FIELD_DEMANDS);
    K8S_EACH(gang, root, SCALEPLAN_FIELD_GANGS) {
        ok = ok && narrow_work(&with, gang, SCALEPLAN_FIELD_BUNDLES);
    }
    K8S_EACH(node, root, SCALEPLAN_FIELD_NODES) {
        ok = ok && narrow_work(&with, node, SCALEPLAN_FIELD_WORKLOADS);
    }
    for (size_t i = 0; ok && i < with.keys.count; i++)
        ok = label_supply(&with, root, with.keys.at[i]);
    if (with.keys.count && lacks_daemon_set(cluster, daemon->pod))
        plain_notify(cluster, PLAIN_NOTICE_NO_DAEMON_SET, daemon->pod->tag, with.id,
                     "is a DaemonSet that is not in the input. Its Pods suggest which new Nodes "
                     "will run it, and so refuse the Pods that an anti-affinity keeps from it.");
    txt_names_free(&with.keys);
    return ok;
}

bool plain_keep_from_daemons(plain_cluster *cluster, const scaleplan_record *root) {
    for (size_t i = 0; i < plain_count(&cluster->rules.newcomers); i++)
        if (!keep_from(cluster, plain_at(&cluster->rules.newcomers, i), root))
            return false;
    return true;
}
