/* A NodePool's requirements. They are put to single values, since a pool chooses the labels that no
 * machine settles. */
#include <string.h>

#include "k8s/plain/groups.h"
#include "text/number.h"

const plain_label_alias plain_label_aliases[] = {
    {"beta.kubernetes.io/arch", PLAIN_ARCH_LABEL},
    {"beta.kubernetes.io/os", PLAIN_SYSTEM_LABEL},
    {"beta.kubernetes.io/instance-type", PLAIN_INSTANCE_LABEL},
    {"failure-domain.beta.kubernetes.io/region", PLAIN_REGION_LABEL},
    {"failure-domain.beta.kubernetes.io/zone", PLAIN_ZONE_LABEL},
    {"topology.ebs.csi.aws.com/zone", PLAIN_ZONE_LABEL},
    {NULL, NULL},
};

const char *plain_present_key(const char *key) {
    for (const plain_label_alias *each = plain_label_aliases; each->alias; each++)
        if (strcmp(key, each->alias) == 0)
            return each->key;
    return key;
}

const cJSON *plain_requirements_of(const plain_kept *pool) {
    return txt_at(pool->root, "spec.template.spec.requirements");
}

const char *plain_required_key(const cJSON *requirement) {
    return plain_present_key(txt_text(txt_get(requirement, "key")));
}

static const char *const comparisons[] = {"Gt", "Gte", "Lt", "Lte", NULL};

static bool check_requirement(k8s_source source, const cJSON *requirement) {
    static const char *const others[] = {"In", "NotIn", "Exists", "DoesNotExist", NULL};
    const char *test = txt_text(txt_get(requirement, "operator"));
    const cJSON *values = NULL;
    double bound;
    if (!plain_filled(txt_get(requirement, "key")) ||
        (!plain_is_among(test, comparisons) && !plain_is_among(test, others)))
        return io_fail(source.loader, k8s_tag(source, requirement),
                       "a requirement needs a key and an operator: In, NotIn, Exists, "
                       "DoesNotExist, Gt, Gte, Lt or Lte.");
    if (!k8s_read_list(source, requirement, "values", &values))
        return false;
    TXT_EACH(value, values) {
        if (!txt_text(value))
            return k8s_fail_field(source, value, "text");
    }
    const cJSON *first = txt_first(values);
    if (plain_is_among(test, comparisons) && (!txt_number(first, &bound) || first->next))
        return io_fail(source.loader, k8s_tag(source, requirement),
                       "the operator %s needs one whole number as its values.", test);
    return true;
}

bool plain_check_requirements(plain_cluster *cluster, const plain_kept *pool) {
    const cJSON *requirements = NULL;
    if (!k8s_read_list(pool->source, pool->root, "spec.template.spec.requirements", &requirements))
        return false;
    TXT_EACH(requirement, requirements) {
        double least = 1;
        if (!check_requirement(pool->source, requirement) ||
            !k8s_read_whole(pool->source, txt_get(requirement, "minValues"), 0, &least))
            return false;
        if (least > 1)
            plain_warn(
                cluster, k8s_tag(pool->source, requirement),
                "Karpenter may choose other instance types than the plan does.",
                "NodePool %s has minValues for %s. The plan does not take that into account.",
                pool->name, plain_required_key(requirement));
    }
    return true;
}

bool plain_allows(const cJSON *requirement, const char *value) {
    const char *test = txt_text(txt_get(requirement, "operator"));
    const cJSON *values = txt_get(requirement, "values");
    double number, bound = 0;
    if (plain_is_among(test, comparisons)) {
        txt_number(txt_first(values), &bound);
        return txt_parse_number(value, &number) &&
               (number == bound ? test[2] == 'e' : (number > bound) == (test[0] == 'G'));
    }
    if (strcmp(test, "Exists") == 0 || strcmp(test, "DoesNotExist") == 0)
        return (value != NULL) == (test[0] == 'E');
    bool is_listed = false;
    TXT_EACH(each, value ? values : NULL) {
        is_listed = is_listed || txt_equals(each, value);
    }
    return is_listed == (strcmp(test, "In") == 0);
}
