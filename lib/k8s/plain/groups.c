#include "k8s/plain/groups.h"

#include <stdlib.h>
#include <string.h>

#include "text/number.h"

bool plain_keep_object(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    (void)fault;
    static const char *const without_namespace[] = {"NodePool", "NodeClaim", "EC2NodeClass", NULL};
    const char *space = plain_is_among(object->kind, without_namespace) ? "" : object->space;
    plain_table *objects = &cluster->supply.objects;
    size_t number = plain_table_add(objects, plain_key(cluster, object->kind, space, object->name));
    if (number == TXT_NONE)
        return false;
    plain_kept *kept = plain_at(objects, number);
    kept->source = (k8s_source){cluster->loader, object->tag, 0};
    kept->sample = TXT_NONE;
    kept->name = plain_id(objects, number) + strlen(space) + 1;
    cluster->supply.has_groups |= strcmp(object->kind, "NodePool") == 0 ||
                                  strcmp(object->kind, "MachineDeployment") == 0 ||
                                  strcmp(object->kind, "MachinePool") == 0;
    return plain_keep_tree(&kept->root, object->root);
}

void plain_release_objects(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->supply.objects); i++) {
        plain_kept *kept = plain_kept_at(cluster, i);
        cJSON_Delete(kept->root);
        cJSON_Delete(kept->taints);
        free(kept->types.at);
        free(kept->nodes.at);
    }
    plain_table_free(&cluster->supply.objects);
}

size_t plain_next_kept(const plain_cluster *cluster, const char *kind, size_t number) {
    for (; number < plain_count(&cluster->supply.objects); number++)
        if (plain_is_kind(&cluster->supply.objects, number, kind))
            return number;
    return TXT_NONE;
}

size_t plain_find_kept(plain_cluster *cluster, const char *kind, const char *space,
                       const char *name) {
    if (!kind || !name)
        return TXT_NONE;
    return txt_names_find(&cluster->supply.objects.names, plain_key(cluster, kind, space, name));
}

plain_kept *plain_kept_at(const plain_cluster *cluster, size_t number) {
    return number == TXT_NONE ? NULL : plain_at(&cluster->supply.objects, number);
}

const cJSON *plain_annotation(const plain_kept *object, const char *key) {
    return txt_get(txt_at(object->root, "metadata.annotations"), key);
}

cJSON *plain_parse_pairs(const char *text) {
    char *copy = strdup(text ? text : ""), *rest = NULL;
    cJSON *pairs = copy ? cJSON_CreateObject() : NULL;
    for (char *key = pairs ? strtok_r(copy, ", \n", &rest) : NULL; pairs && key;
         key = strtok_r(NULL, ", \n", &rest)) {
        char *equals = strchr(key, '=');
        if (equals)
            *equals = '\0';
        if (!cJSON_AddStringToObject(pairs, key, equals ? equals + 1 : "")) {
            cJSON_Delete(pairs);
            pairs = NULL;
        }
    }
    free(copy);
    return pairs;
}

bool plain_parse_percent(const char *text, double *percent) {
    char digits[24];
    size_t size = text ? strlen(text) : 0;
    if (size < 2 || size > sizeof digits || text[size - 1] != '%')
        return false;
    memcpy(digits, text, size - 1);
    digits[size - 1] = '\0';
    return txt_parse_number(digits, percent) && *percent >= 0 && *percent <= 100;
}

/* A type that a file or its Nodes describe is of the NodePool whose label it has. */
bool plain_list_members(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->types); i++) {
        plain_type *type = plain_at(&cluster->types, i);
        if (type->group == TXT_NONE)
            type->group = plain_find_kept(cluster, "NodePool", "",
                                          plain_label(type->record, PLAIN_NODEPOOL_LABEL));
        if (type->group != TXT_NONE && type->record &&
            !plain_list_add(&plain_kept_at(cluster, type->group)->types, i))
            return false;
    }
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++) {
        const plain_node *node = plain_at(&cluster->nodes, i);
        plain_kept *group = plain_kept_at(cluster, node->group);
        if (!group)
            continue;
        if (!plain_list_add(&group->nodes, i))
            return false;
        if (plain_is_ready(node) && !node->starting && node->daemon_count &&
            (group->sample == TXT_NONE ||
             node->daemon_count <
                 ((plain_node *)plain_at(&cluster->nodes, group->sample))->daemon_count))
            group->sample = i;
    }
    return !cluster->key.failed;
}
