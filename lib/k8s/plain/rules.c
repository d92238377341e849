/* A Pod's topology spread and its required affinity and anti-affinity to other Pods, as a problem's
 * rules. A problem has no namespaces, so a Pod's is among its labels, and every selector tests it.
 * Only Pods that have a rule or that one may select get labels, and only those that rules test, so
 * that like Pods still count as one. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/edit.h"
#include "k8s/plain/cluster.h"

#define NAMESPACE "metadata.namespace"
/* No Pod has this label. */
#define NOBODY "(no Pod)"

static const scaleplan_field rule_lists[] = {SCALEPLAN_FIELD_SPREAD, SCALEPLAN_FIELD_AFFINITY,
                                             SCALEPLAN_FIELD_ANTI_AFFINITY};

static const cJSON *rules_of(const plain_shape *shape, scaleplan_field list) {
    return list == SCALEPLAN_FIELD_SPREAD     ? shape->spread
           : list == SCALEPLAN_FIELD_AFFINITY ? shape->affinity
                                              : shape->anti_affinity;
}

static bool has_rules(const plain_shape *shape) {
    return shape->spread || shape->affinity || shape->anti_affinity;
}

/* ---- Which Pods the rules are about ---- */

typedef struct survey {
    plain_cluster *cluster;
    plain_table selections; /* bool: whether it may select a daemon */
    bool *is_selected;      /* by Pod */
} survey;

static bool is_negative(const cJSON *test) {
    return txt_equals(txt_get(test, "operator"), "NotIn") ||
           txt_equals(txt_get(test, "operator"), "DoesNotExist");
}

static bool note_keys(txt_names *keys, const cJSON *rule) {
    bool ok = true;
    TXT_EACH(label, txt_at(rule, "labelSelector.matchLabels")) {
        ok = ok && k8s_remember(keys, label->string);
    }
    TXT_EACH(test, txt_at(rule, "labelSelector.matchExpressions")) {
        ok = ok && k8s_remember(keys, txt_text(txt_get(test, "key")));
    }
    for (int mismatch = 0; mismatch < 2; mismatch++) {
        TXT_EACH(key, txt_get(rule, mismatch ? "mismatchLabelKeys" : "matchLabelKeys")) {
            ok = ok && k8s_remember(keys, txt_text(key));
        }
    }
    return ok;
}

static bool looks_elsewhere(const cJSON *rule) {
    return txt_get(rule, "namespaceSelector") || txt_first(txt_get(rule, "namespaces"));
}

static bool is_daemon(const plain_pod *pod) {
    return pod->role == PLAIN_DAEMON || pod->role == PLAIN_DAEMON_SET;
}

/* Without its negative tests, which may differ in every replica of a large workload. */
static cJSON *widen(const cJSON *selector) {
    cJSON *wide = cJSON_CreateObject(), *tests = k8s_open_list(wide, "matchExpressions");
    bool ok = tests && (!txt_get(selector, "matchLabels") ||
                        k8s_put_copy(wide, "matchLabels", txt_get(selector, "matchLabels")));
    TXT_EACH(test, txt_get(selector, "matchExpressions")) {
        ok = ok && (is_negative(test) || k8s_put_copy(tests, NULL, test));
    }
    if (!ok)
        cJSON_Delete(wide);
    return ok ? wide : NULL;
}

static bool selects_daemon(plain_cluster *cluster, const char *space, const cJSON *selector) {
    const plain_list *found = plain_labels_select(&cluster->labels, space, selector);
    for (size_t i = 0; i < found->count; i++)
        if (is_daemon(plain_pod_at(cluster, found->at[i])))
            return true;
    return false;
}

/* Selecting too many costs only time: the rule itself is exact. */
static bool survey_rule(survey *in, plain_shape *shape, scaleplan_field list, const cJSON *rule) {
    plain_cluster *cluster = in->cluster;
    const cJSON *selector = txt_get(rule, "labelSelector");
    const char *space = looks_elsewhere(rule) ? NULL : shape->space;
    if (!selector)
        return true;
    cJSON *wide = widen(selector);
    txt_truncate(&cluster->key, 0);
    txt_put(&cluster->key, space);
    plain_put_tree(&cluster->key, wide);
    size_t known = plain_count(&in->selections);
    bool *has_daemons =
        wide && !cluster->key.failed ? plain_table_open(&in->selections, cluster->key.data) : NULL;
    if (has_daemons && plain_count(&in->selections) > known) {
        const plain_list *found = plain_labels_select(&cluster->labels, space, wide);
        for (size_t i = 0; i < found->count; i++) {
            in->is_selected[found->at[i]] = true;
            *has_daemons |= is_daemon(plain_pod_at(cluster, found->at[i]));
        }
    }
    cJSON_Delete(wide);
    /* daemon_rules.c covers a new Node's own daemons, but not those that its neighbours bring. */
    bool is_covered = list == SCALEPLAN_FIELD_ANTI_AFFINITY &&
                      txt_equals(txt_get(rule, "topologyKey"), PLAIN_HOST_LABEL);
    if (!is_covered && has_daemons && *has_daemons && selects_daemon(cluster, space, selector))
        shape->gaps |= 1U << PLAIN_GAP_DAEMONS;
    return has_daemons && note_keys(&cluster->rules.keys, rule);
}

static bool survey_shape(survey *in, plain_shape *shape) {
    for (size_t i = 0; i < K8S_COUNT(rule_lists); i++) {
        TXT_EACH(rule, rules_of(shape, rule_lists[i])) {
            if (!plain_is_preference(rule) && !survey_rule(in, shape, rule_lists[i], rule))
                return false;
        }
    }
    return true;
}

/* What a controller would add to its template's labels. A changed template gets a new hash. */
static const char *added_label(const plain_cluster *cluster, const plain_pod *template,
                               const char *key, size_t *size) {
    static const struct {
        const char *kind, *key;
    } added[] = {{"Deployment", "pod-template-hash"},
                 {"StatefulSet", "controller-revision-hash"},
                 {"Job", "job-name"},
                 {"Job", "batch.kubernetes.io/job-name"},
                 {"Job", "controller-uid"},
                 {"Job", "batch.kubernetes.io/controller-uid"}};
    for (size_t i = 0; i < K8S_COUNT(added); i++) {
        if (strcmp(key, added[i].key) != 0 ||
            !plain_is_kind(&cluster->owners, template->owner, added[i].kind))
            continue;
        size_t sample = plain_root_of(cluster, template)->sample;
        const plain_pod *live = sample == TXT_NONE ? NULL : plain_pod_at(cluster, sample);
        if (live && !live->leaving && live->role != PLAIN_GONE)
            return plain_labels_value(&cluster->labels, live->labels, key, size);
        const char *name = strchr(plain_id(&cluster->owners, template->owner), '/') + 1;
        *size = strlen(name);
        return name;
    }
    return NULL;
}

/* Appends "KEY\nVALUE\n" for each of the Pod's labels that rules test. */
static void put_tested_labels(plain_cluster *cluster, const plain_pod *pod) {
    const txt_names *keys = &cluster->rules.keys;
    for (size_t i = 0; i < keys->count; i++) {
        size_t size = 0;
        const char *value = plain_labels_value(&cluster->labels, pod->labels, keys->at[i], &size);
        if (!value && pod->role == PLAIN_TEMPLATE)
            value = added_label(cluster, pod, keys->at[i], &size);
        if (!value || strchr(keys->at[i], '\n') || memchr(value, '\n', size))
            continue;
        plain_put_parts(&cluster->key, (const char *const *)&keys->at[i], "\n");
        txt_append(&cluster->key, value, size);
        txt_put(&cluster->key, "\n");
    }
}

static bool give_profile(plain_cluster *cluster, plain_pod *pod) {
    txt_truncate(&cluster->key, 0);
    plain_put_number(&cluster->key, (double)pod->shape);
    txt_put(&cluster->key, "\n");
    put_tested_labels(cluster, pod);
    pod->profile = cluster->key.failed
                       ? TXT_NONE
                       : plain_table_add(&cluster->rules.profiles, cluster->key.data);
    return pod->profile != TXT_NONE;
}

static bool takes_part(const plain_pod *pod) {
    return pod->role != PLAIN_GONE && pod->role != PLAIN_GATED;
}

bool plain_find_profiles(plain_cluster *cluster) {
    size_t count = plain_count(&cluster->pods);
    survey in = {cluster, {.entry_size = sizeof(bool)}, calloc(count + 1, sizeof(bool))};
    bool *is_surveyed = calloc(plain_count(&cluster->shapes) + 1, sizeof *is_surveyed),
         ok = in.is_selected && is_surveyed;
    for (size_t i = 0; ok && i < count; i++) {
        const plain_pod *pod = plain_pod_at(cluster, i);
        if (!takes_part(pod) || !has_rules(plain_shape_of(cluster, pod)))
            continue;
        in.is_selected[i] = true;
        ok = is_surveyed[pod->shape] || survey_shape(&in, plain_shape_of(cluster, pod));
        is_surveyed[pod->shape] = true;
    }
    for (size_t i = 0; ok && i < count; i++)
        if (in.is_selected[i] && takes_part(plain_pod_at(cluster, i)))
            ok = give_profile(cluster, plain_pod_at(cluster, i));
    free(in.is_selected);
    free(is_surveyed);
    plain_table_free(&in.selections);
    return ok;
}

/* ---- Writing them ---- */

static bool write_labels(plain_cluster *cluster, const plain_pod *pod, scaleplan_record *work) {
    txt_truncate(&cluster->key, 0);
    txt_put(&cluster->key, cluster->rules.profiles.names.at[pod->profile]);
    if (cluster->key.failed)
        return false;
    for (char *key = strchr(cluster->key.data, '\n') + 1; *key;) {
        char *value = strchr(key, '\n'), *end = strchr(value + 1, '\n');
        *value = *end = '\0';
        scaleplan_record_set_label(work, SCALEPLAN_FIELD_LABELS, key, value + 1);
        key = end + 1;
    }
    scaleplan_record_set_label(work, SCALEPLAN_FIELD_LABELS, NAMESPACE,
                               plain_shape_of(cluster, pod)->space);
    return true;
}

static void add_value(scaleplan_record *term, const char *key, scaleplan_operator test,
                      const char *value) {
    scaleplan_record_set_text(plain_add_condition(term, key, test), SCALEPLAN_FIELD_VALUES, value);
}

static bool test_namespaces(plain_cluster *cluster, const plain_shape *shape, const cJSON *rule,
                            scaleplan_record *term) {
    txt_names spaces = {0};
    bool is_any = false, ok = looks_elsewhere(rule)
                                  ? plain_select_namespaces(cluster, shape, rule, &spaces, &is_any)
                                  : k8s_remember(&spaces, shape->space);
    scaleplan_record *condition = plain_add_condition(
        term, is_any || spaces.count ? NAMESPACE : NOBODY,
        is_any || !spaces.count ? SCALEPLAN_OPERATOR_EXISTS : SCALEPLAN_OPERATOR_IN);
    for (size_t i = 0; !is_any && i < spaces.count; i++)
        scaleplan_record_set_text(condition, SCALEPLAN_FIELD_VALUES, spaces.at[i]);
    txt_names_free(&spaces);
    return ok;
}

/* `work` has its labels, for matchLabelKeys. */
static bool write_selector(plain_cluster *cluster, const plain_shape *shape, const cJSON *rule,
                           const scaleplan_record *work, scaleplan_record *record) {
    scaleplan_record *term = scaleplan_record_add(record, SCALEPLAN_FIELD_SELECTOR);
    const cJSON *selector = txt_get(rule, "labelSelector");
    txt_fault fault;
    if (!plain_write_label_selector(selector, term, &fault))
        return false;
    for (int mismatch = 0; selector && mismatch < 2; mismatch++) {
        TXT_EACH(key, txt_get(rule, mismatch ? "mismatchLabelKeys" : "matchLabelKeys")) {
            const char *value = plain_label(work, txt_text(key));
            if (value)
                add_value(term, txt_text(key),
                          mismatch ? SCALEPLAN_OPERATOR_NOT : SCALEPLAN_OPERATOR_IN, value);
        }
    }
    /* An empty selector chooses all Pods for an affinity, but a spread counts none. */
    bool is_spread = scaleplan_record_kind(record) == SCALEPLAN_KIND_SPREAD;
    if (selector && (!is_spread || scaleplan_record_count(term, SCALEPLAN_FIELD_CONDITIONS)))
        return test_namespaces(cluster, shape, rule, term);
    plain_add_condition(term, NOBODY, SCALEPLAN_OPERATOR_EXISTS);
    return true;
}

/* The domains are those of the Pod's own selector and affinity, not of its volumes or devices. */
static bool write_spread(const plain_shape *shape, const cJSON *rule, scaleplan_record *record) {
    static const struct {
        const char *key;
        scaleplan_field field;
    } numbers[] = {{"maxSkew", SCALEPLAN_FIELD_MAX_SKEW},
                   {"minDomains", SCALEPLAN_FIELD_MIN_DOMAINS}};
    for (size_t i = 0; i < K8S_COUNT(numbers); i++) {
        double number = 1;
        if (txt_number(txt_get(rule, numbers[i].key), &number) && number > 1)
            scaleplan_record_set_number(
                record, numbers[i].field,
                fmin(number, scaleplan_field_maximum(SCALEPLAN_KIND_SPREAD, numbers[i].field)));
    }
    bool ignores_affinity = txt_equals(txt_get(rule, "nodeAffinityPolicy"), "Ignore");
    bool honours_taints = txt_equals(txt_get(rule, "nodeTaintsPolicy"), "Honor");
    if (!ignores_affinity && !honours_taints && !shape->is_narrowed && !shape->node_name)
        return true;
    scaleplan_record *among = scaleplan_record_add(record, SCALEPLAN_FIELD_AMONG);
    if (honours_taints)
        scaleplan_record_set_flag(among, SCALEPLAN_FIELD_TOLERATED, true);
    txt_fault fault;
    plain_placement own = {.node_selector = shape->spread_selector,
                           .node_affinity = shape->spread_affinity};
    return ignores_affinity || plain_write_selector(&own, among, &fault);
}

static bool write_rules(plain_cluster *cluster, const plain_shape *shape, scaleplan_field list,
                        scaleplan_record *work) {
    TXT_EACH(rule, rules_of(shape, list)) {
        if (plain_is_preference(rule) ||
            (list == SCALEPLAN_FIELD_ANTI_AFFINITY && !txt_get(rule, "labelSelector")))
            continue;
        const char *key = txt_text(txt_get(rule, "topologyKey"));
        scaleplan_record *record = scaleplan_record_add(work, list);
        scaleplan_record_set_text(record, SCALEPLAN_FIELD_KEY,
                                  strcmp(key, PLAIN_HOST_LABEL) == 0 ? "node" : key);
        if (!write_selector(cluster, shape, rule, work, record) ||
            (list == SCALEPLAN_FIELD_SPREAD && !write_spread(shape, rule, record)))
            return false;
    }
    return true;
}

const scaleplan_record *plain_pod_demand(plain_cluster *cluster, const plain_pod *pod) {
    const scaleplan_record *of_shape = plain_shape_demand(cluster, pod->shape);
    if (!of_shape || pod->profile == TXT_NONE)
        return of_shape;
    scaleplan_record **work = plain_at(&cluster->rules.profiles, pod->profile);
    if (*work)
        return *work;
    *work = scaleplan_record_add(scaleplan_problem_root(cluster->scratch), SCALEPLAN_FIELD_DEMANDS);
    scaleplan_record_merge(*work, of_shape);
    bool ok = write_labels(cluster, pod, *work);
    for (size_t i = 0; ok && i < K8S_COUNT(rule_lists); i++)
        ok = write_rules(cluster, plain_shape_of(cluster, pod), rule_lists[i], *work);
    return plain_check_tree(cluster, NULL) && ok ? *work : NULL;
}
