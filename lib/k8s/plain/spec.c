#include "k8s/plain/spec.h"

#include <math.h>
#include <string.h>

enum {
    MAX_LABEL_KEYS = 100
};

static bool read_priority(const cJSON *stated, double *priority, txt_fault *fault) {
    return !stated ||
           (txt_number(stated, priority) && *priority == floor(*priority) &&
            *priority >= INT32_MIN && *priority <= INT32_MAX) ||
           txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(stated),
                    "priority must be a whole number of 32 bits. A name belongs in "
                    "priorityClassName.");
}

bool plain_is_preference(const cJSON *rule) {
    return txt_equals(txt_get(rule, "whenUnsatisfiable"), "ScheduleAnyway");
}

static const cJSON *if_required(const cJSON *rules) {
    TXT_EACH(rule, rules) {
        if (!plain_is_preference(rule))
            return rules;
    }
    return NULL;
}

bool plain_read_placement(const cJSON *spec, plain_placement *placement, txt_fault *fault) {
    const cJSON *affinity = txt_get(spec, "affinity");
    const cJSON *to_nodes = txt_get(affinity, "nodeAffinity");
    const cJSON *to_pods = txt_get(affinity, "podAffinity");
    const cJSON *from_pods = txt_get(affinity, "podAntiAffinity");
    *placement = (plain_placement){
        .node_selector = txt_get(spec, "nodeSelector"),
        .node_affinity = txt_get(to_nodes, PLAIN_REQUIRED),
        .spread = if_required(txt_get(spec, "topologySpreadConstraints")),
        .affinity = if_required(txt_get(to_pods, PLAIN_REQUIRED)),
        .anti_affinity = if_required(txt_get(from_pods, PLAIN_REQUIRED)),
        .tolerations = txt_get(spec, "tolerations"),
        .priority = NAN,
    };
    return read_priority(txt_get(spec, "priority"), &placement->priority, fault) &&
           plain_expect_map(spec, "nodeSelector", fault) &&
           plain_expect_map(spec, "affinity", fault) &&
           plain_expect_map(affinity, "nodeAffinity", fault) &&
           plain_expect_map(affinity, "podAntiAffinity", fault) &&
           plain_expect_map(to_nodes, PLAIN_REQUIRED, fault) &&
           plain_expect_map(affinity, "podAffinity", fault) &&
           plain_expect_list(to_pods, PLAIN_REQUIRED, fault) &&
           plain_expect_list(spec, "topologySpreadConstraints", fault) &&
           plain_expect_list(from_pods, PLAIN_REQUIRED, fault) &&
           plain_expect_list(spec, "tolerations", fault);
}

static const char *filled(const cJSON *tree, const char *key) {
    const char *text = txt_text(txt_get(tree, key));
    return text && *text ? text : NULL;
}

bool plain_read_toleration(const cJSON *tree, plain_toleration *toleration, txt_fault *fault) {
    const char *test = filled(tree, "operator"), *value = filled(tree, "value");
    *toleration = (plain_toleration){
        .key = filled(tree, "key"),
        .effect = filled(tree, "effect"),
        .compares = test && (!strcmp(test, "Gt") || !strcmp(test, "Lt")),
    };
    if (toleration->key && strlen(toleration->key) > PLAIN_MAX_NAME)
        return txt_fail(fault, SCALEPLAN_ERROR_LIMIT, txt_line(tree),
                        "a toleration's key may have at most %d bytes.", PLAIN_MAX_NAME);
    if (test && !strcmp(test, "Exists"))
        return true;
    toleration->value = value ? value : "";
    return toleration->compares || (toleration->key && (!test || !strcmp(test, "Equal"))) ||
           txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(tree),
                    "a toleration needs the operator Exists, or a key and the operator Equal.");
}

static bool has_effect(const plain_toleration *toleration, const char *effect) {
    return !toleration->effect || !strcmp(toleration->effect, effect);
}

bool plain_tolerate_stated_taints(const plain_placement *placement, scaleplan_record *demand,
                                  txt_fault *fault) {
    TXT_EACH(tree, placement->tolerations) {
        plain_toleration read;
        if (!plain_read_toleration(tree, &read, fault))
            return false;
        if (read.compares ||
            !(has_effect(&read, "NoSchedule") || (read.key && has_effect(&read, "NoExecute"))))
            continue;
        scaleplan_record *toleration = scaleplan_record_add(demand, SCALEPLAN_FIELD_TOLERATIONS);
        if (read.key)
            scaleplan_record_set_text(toleration, SCALEPLAN_FIELD_KEY, read.key);
        if (read.value)
            scaleplan_record_set_text(toleration, SCALEPLAN_FIELD_VALUE, read.value);
    }
    return true;
}

static bool check_count(const cJSON *rule, const char *key, txt_fault *fault) {
    double count = 0;
    return !txt_get(rule, key) ||
           (txt_number(txt_get(rule, key), &count) && count >= 1 && count == floor(count)) ||
           txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(txt_get(rule, key)),
                    "%s must be a whole number, 1 or more.", key);
}

static bool check_names(const cJSON *rule, const char *key, txt_fault *fault) {
    bool ok = cJSON_GetArraySize(txt_get(rule, key)) <= MAX_LABEL_KEYS;
    TXT_EACH(name, txt_get(rule, key)) {
        ok = ok && txt_text(name) && *txt_text(name) && strlen(txt_text(name)) <= PLAIN_MAX_NAME;
    }
    return plain_expect_list(rule, key, fault) &&
           (ok || txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(txt_get(rule, key)),
                           "%s must list the names of at most %d labels.", key, MAX_LABEL_KEYS));
}

static bool check_rules(const cJSON *rules, txt_fault *fault) {
    int most = (int)scaleplan_field_maximum(SCALEPLAN_KIND_DEMAND, SCALEPLAN_FIELD_SPREAD);
    if (cJSON_GetArraySize(rules) > most)
        return txt_fail(fault, SCALEPLAN_ERROR_LIMIT, txt_line(rules),
                        "%s may have at most %d entries.", rules->string, most);
    TXT_EACH(rule, rules) {
        const char *key = filled(rule, "topologyKey");
        if (!key || strlen(key) > PLAIN_MAX_NAME)
            return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(rule),
                            "this rule needs a topologyKey, such as topology.kubernetes.io/zone.");
        if (!check_count(rule, "maxSkew", fault) || !check_count(rule, "minDomains", fault) ||
            !check_names(rule, "matchLabelKeys", fault) ||
            !check_names(rule, "mismatchLabelKeys", fault) ||
            !plain_expect_list(rule, "namespaces", fault) ||
            !plain_write_label_selector(txt_get(rule, "labelSelector"), NULL, fault) ||
            !plain_write_label_selector(txt_get(rule, "namespaceSelector"), NULL, fault))
            return false;
    }
    return true;
}

bool plain_check_placement(const plain_placement *placement, txt_fault *fault) {

    int most = (int)scaleplan_field_maximum(SCALEPLAN_KIND_DEMAND, SCALEPLAN_FIELD_TOLERATIONS);
    if (cJSON_GetArraySize(placement->tolerations) > most)
        return txt_fail(fault, SCALEPLAN_ERROR_LIMIT, txt_line(placement->tolerations),
                        "a Pod may have at most %d tolerations.", most);
    return check_rules(placement->spread, fault) && check_rules(placement->affinity, fault) &&
           check_rules(placement->anti_affinity, fault) &&
           plain_write_selector(placement, NULL, fault) &&
           plain_tolerate_stated_taints(placement, NULL, fault);
}
