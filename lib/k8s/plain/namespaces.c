/* The namespaces that an affinity term chooses. */
#include <string.h>

#include "k8s/edit.h"
#include "k8s/plain/cluster.h"

/* The API server gives it to every namespace. */
#define NAME_LABEL "kubernetes.io/metadata.name"
/* The index is of Pods' labels, and wants a namespace for each set. */
#define ALL "-"

static bool add_namespace(plain_rules *rules, const char *name, const cJSON *stated) {
    size_t known = rules->spaces.count, number = txt_names_add(&rules->spaces, name);
    if (number != known)
        return number != TXT_NONE;
    cJSON *labels = txt_is_map(stated) ? cJSON_Duplicate(stated, true) : cJSON_CreateObject();
    size_t set = k8s_put_text(labels, NAME_LABEL, name)
                     ? plain_labels_add(&rules->space_labels, ALL, labels)
                     : TXT_NONE;
    cJSON_Delete(labels);
    return set != TXT_NONE && plain_labels_add_pod(&rules->space_labels, set, number);
}

static bool index_namespaces(plain_cluster *cluster) {
    bool ok = true;
    for (size_t i = 0; ok && i < plain_count(&cluster->kept); i++) {
        const plain_object *object = plain_at(&cluster->kept, i);
        if (strcmp(object->kind, "Namespace") == 0)
            ok = add_namespace(&cluster->rules, object->name, txt_get(object->metadata, "labels"));
    }
    size_t listed = cluster->rules.spaces.count;
    for (size_t i = 0; ok && i < plain_count(&cluster->shapes); i++)
        ok = add_namespace(&cluster->rules, ((plain_shape *)plain_at(&cluster->shapes, i))->space,
                           NULL);
    cluster->rules.lists_spaces = listed > 0;
    return ok;
}

static bool tests_only_names(const cJSON *selector) {
    TXT_EACH(label, txt_get(selector, "matchLabels")) {
        if (!label->string || strcmp(label->string, NAME_LABEL) != 0)
            return false;
    }
    TXT_EACH(test, txt_get(selector, "matchExpressions")) {
        if (!txt_equals(txt_get(test, "key"), NAME_LABEL))
            return false;
    }
    return true;
}

bool plain_select_namespaces(plain_cluster *cluster, const plain_shape *shape, const cJSON *rule,
                             txt_names *spaces, bool *is_any) {
    plain_rules *rules = &cluster->rules;
    const cJSON *selector = txt_get(rule, "namespaceSelector");
    bool ok = rules->spaces.count || index_namespaces(cluster);
    TXT_EACH(name, txt_get(rule, "namespaces")) {
        ok = ok && k8s_remember(spaces, txt_text(name));
    }
    *is_any = selector && !txt_first(txt_get(selector, "matchLabels")) &&
              !txt_first(txt_get(selector, "matchExpressions"));
    if (!rules->lists_spaces && !tests_only_names(selector)) {
        plain_notify(cluster, PLAIN_NOTICE_NO_SPACES, shape->tag, "A Pod",
                     "of the namespace %s has a namespaceSelector, but no Namespace is in the "
                     "input, so it is taken to choose all.",
                     shape->space);
        *is_any = true;
    }
    const plain_list *found =
        plain_labels_select(&rules->space_labels, ALL, ok && !*is_any ? selector : NULL);
    for (size_t i = 0; ok && i < found->count; i++)
        ok = k8s_remember(spaces, rules->spaces.at[found->at[i]]);
    return ok && !rules->space_labels.failed;
}
