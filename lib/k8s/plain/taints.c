/* Taints and tolerations. A problem's taints have no effect, so effects are resolved here: a
 * toleration is written only for the taints whose effect it names. Where Nodes use one key with
 * both effects, the NoExecute taint is called KEY:NoExecute. */
#include <string.h>

#include "k8s/manifest.h"
#include "k8s/plain/cluster.h"

enum {
    NO_SCHEDULE = 1,
    NO_EXECUTE = 2,
    BOTH = 3
};

bool plain_is_startup_taint(const char *key) {
    static const char *const keys[] = {"node.kubernetes.io/not-ready",
                                       "node.kubernetes.io/network-unavailable",
                                       "node.cloudprovider.kubernetes.io/uninitialized",
                                       "node.cluster.x-k8s.io/uninitialized",
                                       "karpenter.sh/unregistered",
                                       "cni.istio.io/not-ready",
                                       NULL};
    return plain_is_among(key, keys) || strstr(key, "/agent-not-ready") ||
           txt_starts_with(key, "readiness.k8s.io/") ||
           txt_starts_with(key, "startup-taint.cluster-autoscaler.kubernetes.io/") ||
           txt_starts_with(key, "ignore-taint.cluster-autoscaler.kubernetes.io/");
}

bool plain_is_leaving_taint(const char *key) {
    static const char *const keys[] = {"node.kubernetes.io/unschedulable",
                                       "ToBeDeletedByClusterAutoscaler",
                                       "karpenter.sh/disrupted",
                                       "karpenter.sh/disruption",
                                       "cloud.google.com/impending-node-termination",
                                       NULL};
    return plain_is_among(key, keys) || txt_starts_with(key, "aws-node-termination-handler/");
}

bool plain_is_passing_taint(const plain_node *node, const char *key) {
    return k8s_find(node->startup_taints, "key", key) || plain_is_startup_taint(key) ||
           plain_is_leaving_taint(key) || txt_starts_with(key, "node.kubernetes.io/") ||
           txt_starts_with(key, "node.cloudprovider.kubernetes.io/") ||
           txt_starts_with(key, "status-taint.cluster-autoscaler.kubernetes.io/");
}

bool plain_is_default_toleration(const cJSON *toleration) {
    const cJSON *key = txt_get(toleration, "key");
    return txt_equals(txt_get(toleration, "effect"), "NoExecute") &&
           (txt_equals(key, "node.kubernetes.io/not-ready") ||
            txt_equals(key, "node.kubernetes.io/unreachable"));
}

/* 0 for PreferNoSchedule, which keeps no Pod out. */
static unsigned effect_of(const cJSON *item, unsigned if_absent) {
    const cJSON *effect = txt_get(item, "effect");
    if (!effect || txt_equals(effect, ""))
        return if_absent;
    return txt_equals(effect, "NoSchedule")  ? NO_SCHEDULE
           : txt_equals(effect, "NoExecute") ? NO_EXECUTE
                                             : 0;
}

static bool note_key(plain_cluster *cluster, const char *key, unsigned effect) {
    unsigned *effects = plain_table_open(&cluster->supply.effects, key);
    if (effects)
        *effects |= effect;
    return effects;
}

static bool note_records(plain_cluster *cluster, const scaleplan_record *given,
                         scaleplan_field list) {
    K8S_EACH(record, given, list) {
        for (size_t j = 0; j < scaleplan_record_count(record, SCALEPLAN_FIELD_TAINTS); j++) {
            const char *key = scaleplan_record_text(
                scaleplan_record_at(record, SCALEPLAN_FIELD_TAINTS, j), SCALEPLAN_FIELD_KEY);
            if (key && !note_key(cluster, key, 0))
                return false;
        }
    }
    return true;
}

bool plain_note_taints(plain_cluster *cluster, const cJSON *taints) {
    TXT_EACH(taint, taints) {
        unsigned effect = effect_of(taint, NO_SCHEDULE);
        if (effect && !note_key(cluster, txt_text(txt_get(taint, "key")), effect))
            return false;
    }
    return true;
}

bool plain_collect_taints(plain_cluster *cluster, const scaleplan_record *given) {
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++)
        if (!plain_note_taints(cluster, ((plain_node *)plain_at(&cluster->nodes, i))->taints))
            return false;
    return note_records(cluster, given, SCALEPLAN_FIELD_NODE_TYPES) &&
           note_records(cluster, given, SCALEPLAN_FIELD_NODES);
}

/* 0 if no Node shows the key's effect. */
static unsigned effects_of_key(const plain_cluster *cluster, const char *key) {
    const unsigned *effects = plain_table_find(&cluster->supply.effects, key);
    return effects ? *effects : 0;
}

static bool add_entry(plain_cluster *cluster, scaleplan_record *record, scaleplan_field list,
                      const char *key, unsigned effect, const char *value) {
    txt_truncate(&cluster->key, 0);
    txt_put(&cluster->key, key);
    if (effect == NO_EXECUTE && effects_of_key(cluster, key) == BOTH)
        txt_put(&cluster->key, ":NoExecute");
    if (cluster->key.failed)
        return false;
    scaleplan_record *entry = scaleplan_record_add(record, list);
    scaleplan_record_set_text(entry, SCALEPLAN_FIELD_KEY, cluster->key.data);
    if (value)
        scaleplan_record_set_text(entry, SCALEPLAN_FIELD_VALUE, value);
    return true;
}

bool plain_write_taint(plain_cluster *cluster, const cJSON *taint, scaleplan_record *record) {
    unsigned effect = effect_of(taint, NO_SCHEDULE);
    return !effect ||
           add_entry(cluster, record, SCALEPLAN_FIELD_TAINTS, txt_text(txt_get(taint, "key")),
                     effect, txt_text(txt_get(taint, "value")));
}

/* A key that only problem files use has whichever effect a toleration of it names. */
static bool tolerate_key(plain_cluster *cluster, scaleplan_record *demand, const char *key,
                         unsigned effects, const char *value) {
    unsigned present = effects_of_key(cluster, key);
    effects = present ? effects & present : NO_SCHEDULE;
    for (unsigned effect = NO_SCHEDULE; effect <= NO_EXECUTE; effect++)
        if ((effects & effect) &&
            !add_entry(cluster, demand, SCALEPLAN_FIELD_TOLERATIONS, key, effect, value))
            return false;
    return true;
}

/* To a toleration of every key, one that only problem files use is NoSchedule. */
static unsigned effects_at(const plain_cluster *cluster, size_t number) {
    unsigned effects = *(unsigned *)plain_at(&cluster->supply.effects, number);
    return effects ? effects : NO_SCHEDULE;
}

static bool tolerate_every_key(plain_cluster *cluster, scaleplan_record *demand, unsigned effects) {
    unsigned present = NO_SCHEDULE;
    for (size_t i = 0; i < plain_count(&cluster->supply.effects); i++)
        present |= effects_at(cluster, i);
    if ((present & ~effects) == 0) {
        scaleplan_record_add(demand, SCALEPLAN_FIELD_TOLERATIONS);
        return true;
    }
    for (size_t i = 0; i < plain_count(&cluster->supply.effects); i++)
        if ((effects_at(cluster, i) & effects) &&
            !tolerate_key(cluster, demand, cluster->supply.effects.names.at[i], effects, NULL))
            return false;
    return true;
}

static bool add_toleration(plain_cluster *cluster, plain_shape *shape, const cJSON *toleration,
                           txt_fault *fault) {
    plain_toleration read;
    if (!plain_read_toleration(toleration, &read, fault))
        return false;
    if (read.compares) {
        shape->gaps |= 1U << PLAIN_GAP_TOLERATION;
        return true;
    }
    unsigned effects = effect_of(toleration, BOTH);
    if (!effects || plain_is_default_toleration(toleration))
        return true;
    return read.key ? tolerate_key(cluster, shape->demand, read.key, effects, read.value)
                    : tolerate_every_key(cluster, shape->demand, effects);
}

bool plain_lacks_device_toleration(const plain_cluster *cluster, const plain_shape *shape) {
    for (size_t i = 0; i < shape->request_count; i++) {
        const char *name = shape->requests[i].name;
        bool lacks = strchr(name, '/') && plain_table_find(&cluster->supply.effects, name);
        TXT_EACH(toleration, shape->tolerations) {
            const char *key = plain_filled(txt_get(toleration, "key"));
            lacks = lacks && key && strcmp(key, name) != 0;
        }
        if (lacks)
            return true;
    }
    return false;
}

bool plain_write_tolerations(plain_cluster *cluster, plain_shape *shape, txt_fault *fault) {
    TXT_EACH(toleration, shape->tolerations) {
        if (!add_toleration(cluster, shape, toleration, fault))
            return false;
    }
    return true;
}
