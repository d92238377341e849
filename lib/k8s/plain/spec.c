#include "k8s/plain/spec.h"

#include <math.h>
#include <string.h>

static bool read_priority(const cJSON *stated, double *priority, txt_fault *fault) {
    return !stated ||
           (txt_number(stated, priority) && *priority == floor(*priority) &&
            *priority >= INT32_MIN && *priority <= INT32_MAX) ||
           txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(stated),
                    "priority must be a whole number of 32 bits. A name belongs in "
                    "priorityClassName.");
}

bool plain_read_placement(const cJSON *spec, plain_placement *placement, txt_fault *fault) {
    const cJSON *affinity = txt_get(spec, "affinity");
    const cJSON *to_nodes = txt_get(affinity, "nodeAffinity");
    const cJSON *from_pods = txt_get(affinity, "podAntiAffinity");
    *placement = (plain_placement){
        .node_selector = txt_get(spec, "nodeSelector"),
        .node_affinity = txt_get(to_nodes, PLAIN_REQUIRED),
        .anti_affinity = txt_get(from_pods, PLAIN_REQUIRED),
        .tolerations = txt_get(spec, "tolerations"),
        .priority = NAN,
    };
    return read_priority(txt_get(spec, "priority"), &placement->priority, fault) &&
           plain_expect_map(spec, "nodeSelector", fault) &&
           plain_expect_map(spec, "affinity", fault) &&
           plain_expect_map(affinity, "nodeAffinity", fault) &&
           plain_expect_map(affinity, "podAntiAffinity", fault) &&
           plain_expect_map(to_nodes, PLAIN_REQUIRED, fault) &&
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

bool plain_check_placement(const plain_placement *placement, txt_fault *fault) {

    int most = (int)scaleplan_field_maximum(SCALEPLAN_KIND_DEMAND, SCALEPLAN_FIELD_TOLERATIONS);
    if (cJSON_GetArraySize(placement->tolerations) > most)
        return txt_fail(fault, SCALEPLAN_ERROR_LIMIT, txt_line(placement->tolerations),
                        "a Pod may have at most %d tolerations.", most);
    return plain_write_selector(placement, NULL, fault) &&
           plain_tolerate_stated_taints(placement, NULL, fault);
}
