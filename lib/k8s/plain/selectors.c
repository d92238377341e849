/* nodeSelector and required node affinity as a demand's selector. */
#include <math.h>
#include <string.h>

#include "k8s/plain/spec.h"
#include "k8s/plain/supply.h"
#include "text/number.h"

scaleplan_record *plain_add_condition(scaleplan_record *term, const char *key,
                                      scaleplan_operator test) {
    scaleplan_record *condition = scaleplan_record_add(term, SCALEPLAN_FIELD_CONDITIONS);
    scaleplan_record_set_text(condition, SCALEPLAN_FIELD_KEY, key);
    scaleplan_record_set_number(condition, SCALEPLAN_FIELD_OPERATOR, test);
    return condition;
}

static bool check_key(const char *key, const cJSON *where, txt_fault *fault) {
    return (*key && strlen(key) <= PLAIN_MAX_NAME) ||
           txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(where),
                    "a label's name must have from 1 to %d bytes.", PLAIN_MAX_NAME);
}

/* One less than a problem holds, to leave room for a condition on a Node's name. */
static bool check_size(int size, const cJSON *where, txt_fault *fault) {
    int most = (int)scaleplan_field_maximum(SCALEPLAN_KIND_DEMAND, SCALEPLAN_FIELD_SELECTOR) - 1;
    return size <= most ||
           txt_fail(fault, SCALEPLAN_ERROR_LIMIT, txt_line(where),
                    "a Pod may select Nodes by at most %d terms, of as many tests each.", most);
}

static bool add_value(scaleplan_record *condition, const cJSON *value, txt_fault *fault) {
    if (txt_is_map(value) || txt_is_list(value))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(value),
                        "a label's value must be text. For a choice of values, use nodeAffinity.");
    const char *text = txt_text(value);
    scaleplan_record_set_text(condition, SCALEPLAN_FIELD_VALUES, text ? text : "");
    return true;
}

/* A label that no Node has, since it has spaces, and that says why nothing matches. */
static void match_nothing(scaleplan_record *term, const char *why) {
    plain_add_condition(term, why, SCALEPLAN_OPERATOR_EXISTS);
}

/* The API server takes any text here, and the scheduler then lets the term match no Node. */
static void add_comparison(scaleplan_record *term, const char *key, scaleplan_operator test,
                           const char *bound) {
    double number;
    if (txt_parse_number(bound, &number) && !strpbrk(bound, ".eE") && fabs(number) <= 0x1p63)
        scaleplan_record_set_number(plain_add_condition(term, key, test), SCALEPLAN_FIELD_NUMBER,
                                    number);
    else
        match_nothing(term, "(Gt or Lt with no whole number)");
}

static bool add_expression(scaleplan_record *term, const cJSON *expression, txt_fault *fault) {
    /* In the order of scaleplan_operator. */
    static const char *const tests[] = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};
    const char *key = txt_text(txt_get(expression, "key"));
    const cJSON *values = txt_get(expression, "values"), *first = txt_first(values);
    scaleplan_operator test = SCALEPLAN_OPERATOR_IN;
    while (test <= SCALEPLAN_OPERATOR_LT &&
           !txt_equals(txt_get(expression, "operator"), tests[test]))
        test++;
    if (!key || !*key || test > SCALEPLAN_OPERATOR_LT)
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(expression),
                        "an expression needs a key and an operator: In, NotIn, Exists, "
                        "DoesNotExist, Gt or Lt.");
    if (!check_key(key, expression, fault))
        return false;
    if (test == SCALEPLAN_OPERATOR_EXISTS || test == SCALEPLAN_OPERATOR_ABSENT) {
        plain_add_condition(term, key, test);
        return true;
    }
    if (!first || !txt_is_list(values))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(expression),
                        "the operator %s needs a list of values.", tests[test]);
    if (test == SCALEPLAN_OPERATOR_GT || test == SCALEPLAN_OPERATOR_LT) {
        if (first->next)
            return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(values),
                            "the operator %s needs one whole number as its values.", tests[test]);
        add_comparison(term, key, test, txt_text(first));
        return true;
    }
    scaleplan_record *condition = plain_add_condition(term, key, test);
    TXT_EACH(value, values) {
        if (!add_value(condition, value, fault))
            return false;
    }
    return true;
}

bool plain_write_label_selector(const cJSON *selector, scaleplan_record *term, txt_fault *fault) {
    const cJSON *labels = txt_get(selector, "matchLabels"),
                *tests = txt_get(selector, "matchExpressions");
    /* Labels written straight under it would select every Pod. */
    if (selector && (!txt_is_map(selector) || (txt_text(txt_first(selector)) && !labels && !tests)))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(selector),
                        "%s must be a map of matchLabels or matchExpressions.", selector->string);
    if (!plain_expect_map(selector, "matchLabels", fault) ||
        !plain_expect_list(selector, "matchExpressions", fault) ||
        !check_size(2 * (cJSON_GetArraySize(labels) + cJSON_GetArraySize(tests)), selector, fault))
        return false;
    TXT_EACH(label, labels) {
        if (!check_key(label->string, label, fault) ||
            !add_value(plain_add_condition(term, label->string, SCALEPLAN_OPERATOR_IN), label,
                       fault))
            return false;
    }
    TXT_EACH(test, tests) {
        if (!add_expression(term, test, fault))
            return false;
    }
    return true;
}

/* Every term repeats the nodeSelector, since both must hold. `affinity` may be NULL. */
static bool add_term(const plain_placement *placement, scaleplan_record *demand,
                     const cJSON *affinity, txt_fault *fault) {
    scaleplan_record *term = scaleplan_record_add(demand, SCALEPLAN_FIELD_SELECTOR);
    int tests = cJSON_GetArraySize(placement->node_selector) + !!placement->node_name +
                cJSON_GetArraySize(txt_get(affinity, "matchExpressions")) +
                cJSON_GetArraySize(txt_get(affinity, "matchFields"));
    if (!check_size(tests, affinity ? affinity : placement->node_selector, fault))
        return false;
    TXT_EACH(label, placement->node_selector) {
        if (!check_key(label->string, label, fault) ||
            !add_value(plain_add_condition(term, label->string, SCALEPLAN_OPERATOR_IN), label,
                       fault))
            return false;
    }
    if (placement->node_name &&
        !add_value(plain_add_condition(term, PLAIN_NAME_LABEL, SCALEPLAN_OPERATOR_IN),
                   placement->node_name, fault))
        return false;
    for (int fields = 0; fields < 2; fields++) {
        TXT_EACH(expression, txt_get(affinity, fields ? "matchFields" : "matchExpressions")) {
            if (!add_expression(term, expression, fault))
                return false;
        }
    }
    return true;
}

bool plain_write_selector(const plain_placement *placement, scaleplan_record *demand,
                          txt_fault *fault) {
    if (!placement->node_affinity)
        return (!txt_first(placement->node_selector) && !placement->node_name) ||
               add_term(placement, demand, NULL, fault);
    const cJSON *terms = txt_get(placement->node_affinity, "nodeSelectorTerms");
    if (!plain_expect_list(placement->node_affinity, "nodeSelectorTerms", fault) ||
        !check_size(cJSON_GetArraySize(terms), terms, fault))
        return false;
    TXT_EACH(term, terms) {
        if (!plain_expect_list(term, "matchExpressions", fault) ||
            !plain_expect_list(term, "matchFields", fault))
            return false;
        bool is_empty = !txt_first(txt_get(term, "matchExpressions")) &&
                        !txt_first(txt_get(term, "matchFields"));
        if (!is_empty && !add_term(placement, demand, term, fault))
            return false;
    }
    /* An empty term matches no Node, where an empty selector would match all. */
    if (scaleplan_record_count(demand, SCALEPLAN_FIELD_SELECTOR) == 0)
        match_nothing(scaleplan_record_add(demand, SCALEPLAN_FIELD_SELECTOR),
                      "(empty nodeSelectorTerms)");
    return true;
}
