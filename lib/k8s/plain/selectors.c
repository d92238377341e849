/* nodeSelector and required node affinity as a demand's selector. */
#include <math.h>
#include <string.h>

#include "k8s/plain/cluster.h"
#include "text/number.h"

scaleplan_record *plain_add_condition(scaleplan_record *term, const char *key,
                                      scaleplan_operator test) {
    scaleplan_record *condition = scaleplan_record_add(term, SCALEPLAN_FIELD_CONDITIONS);
    scaleplan_record_set_text(condition, SCALEPLAN_FIELD_KEY, key);
    scaleplan_record_set_number(condition, SCALEPLAN_FIELD_OPERATOR, test);
    return condition;
}

static scaleplan_record *add_condition(plain_cluster *cluster, scaleplan_record *term,
                                       const char *key, scaleplan_operator test) {
    cluster->selects_name |= strcmp(key, PLAIN_NAME_LABEL) == 0;
    cluster->selects_system |= strcmp(key, PLAIN_SYSTEM_LABEL) == 0;
    return plain_add_condition(term, key, test);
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
static void add_comparison(plain_cluster *cluster, scaleplan_record *term, const char *key,
                           scaleplan_operator test, const char *bound) {
    double number;
    if (txt_parse_number(bound, &number) && !strpbrk(bound, ".eE") && fabs(number) <= 0x1p63)
        scaleplan_record_set_number(add_condition(cluster, term, key, test), SCALEPLAN_FIELD_NUMBER,
                                    number);
    else
        match_nothing(term, "(Gt or Lt with no whole number)");
}

static bool add_expression(plain_cluster *cluster, scaleplan_record *term, const cJSON *expression,
                           txt_fault *fault) {
    /* In the order of scaleplan_operator. */
    static const char *const tests[] = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};
    const char *key = txt_text(txt_get(expression, "key"));
    const cJSON *values = txt_get(expression, "values"), *first = txt_first(values);
    scaleplan_operator test = SCALEPLAN_OPERATOR_IN;
    while (test <= SCALEPLAN_OPERATOR_LT &&
           !txt_equals(txt_get(expression, "operator"), tests[test]))
        test++;
    if (!key || !*key || test > SCALEPLAN_OPERATOR_LT)
        return txt_fail(
            fault, SCALEPLAN_ERROR_INVALID, txt_line(expression),
            "a node affinity expression needs a key and an operator: In, NotIn, Exists, "
            "DoesNotExist, Gt or Lt.");
    if (test == SCALEPLAN_OPERATOR_EXISTS || test == SCALEPLAN_OPERATOR_ABSENT) {
        add_condition(cluster, term, key, test);
        return true;
    }
    if (!first || !txt_is_list(values))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(expression),
                        "the operator %s needs a list of values.", tests[test]);
    if (test == SCALEPLAN_OPERATOR_GT || test == SCALEPLAN_OPERATOR_LT) {
        if (first->next)
            return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(values),
                            "the operator %s needs one whole number as its values.", tests[test]);
        add_comparison(cluster, term, key, test, txt_text(first));
        return true;
    }
    scaleplan_record *condition = add_condition(cluster, term, key, test);
    TXT_EACH(value, values) {
        if (!add_value(condition, value, fault))
            return false;
    }
    return true;
}

/* Every term repeats the nodeSelector, since both must hold. `affinity` may be NULL. */
static bool add_term(plain_cluster *cluster, const plain_shape *shape, const cJSON *affinity,
                     txt_fault *fault) {
    scaleplan_record *term = scaleplan_record_add(shape->demand, SCALEPLAN_FIELD_SELECTOR);
    TXT_EACH(label, shape->node_selector) {
        if (!add_value(add_condition(cluster, term, label->string, SCALEPLAN_OPERATOR_IN), label,
                       fault))
            return false;
    }
    if (shape->node_name &&
        !add_value(add_condition(cluster, term, PLAIN_NAME_LABEL, SCALEPLAN_OPERATOR_IN),
                   shape->node_name, fault))
        return false;
    for (int fields = 0; fields < 2; fields++) {
        TXT_EACH(expression, txt_get(affinity, fields ? "matchFields" : "matchExpressions")) {
            if (!add_expression(cluster, term, expression, fault))
                return false;
        }
    }
    return true;
}

bool plain_write_selector(plain_cluster *cluster, const plain_shape *shape, txt_fault *fault) {
    if (!shape->node_affinity)
        return (!txt_first(shape->node_selector) && !shape->node_name) ||
               add_term(cluster, shape, NULL, fault);
    if (!plain_expect_list(shape->node_affinity, "nodeSelectorTerms", fault))
        return false;
    TXT_EACH(term, txt_get(shape->node_affinity, "nodeSelectorTerms")) {
        if (!plain_expect_list(term, "matchExpressions", fault) ||
            !plain_expect_list(term, "matchFields", fault))
            return false;
        bool is_empty = !txt_first(txt_get(term, "matchExpressions")) &&
                        !txt_first(txt_get(term, "matchFields"));
        if (!is_empty && !add_term(cluster, shape, term, fault))
            return false;
    }
    /* An empty term matches no Node, where an empty selector would match all. */
    if (scaleplan_record_count(shape->demand, SCALEPLAN_FIELD_SELECTOR) == 0)
        match_nothing(scaleplan_record_add(shape->demand, SCALEPLAN_FIELD_SELECTOR),
                      "(empty nodeSelectorTerms)");
    return true;
}
