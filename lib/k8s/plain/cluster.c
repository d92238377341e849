#include "k8s/plain/cluster.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

plain_cluster *plain_new(void) {
    plain_cluster *cluster = malloc(sizeof *cluster);
    if (!cluster)
        return NULL;
    *cluster = (plain_cluster){
        .scratch = scaleplan_problem_new(NULL),
        .pods.entry_size = sizeof(plain_pod),
        .shapes.entry_size = sizeof(plain_shape),
        .owners.entry_size = sizeof(plain_owner),
        .groups.entry_size = sizeof(plain_group),
        .budgets.entry_size = sizeof(plain_budget),
        .priorities.entry_size = sizeof(double),
        .unread.entry_size = sizeof(plain_unread),
        .kept.entry_size = sizeof(plain_object),
        .arrivals.entry_size = sizeof(plain_list),
        .attach_limits.entry_size = sizeof(double),
        .rules = {.profiles.entry_size = sizeof(scaleplan_record *),
                  .newcomers.entry_size = sizeof(plain_newcomer),
                  .space_labels = plain_labels_make()},
        .gangs = plain_gangs_make(),
        .default_priority = NAN,
        .labels = plain_labels_make(),
    };
    plain_init_supply(cluster);
    if (cluster->scratch)
        return cluster;
    plain_free(cluster);
    return NULL;
}

void plain_free(plain_cluster *cluster) {
    if (!cluster)
        return;
    for (size_t i = 0; i < plain_count(&cluster->shapes); i++)
        plain_release_shape(plain_at(&cluster->shapes, i));
    for (size_t i = 0; i < plain_count(&cluster->budgets); i++)
        cJSON_Delete(((plain_budget *)plain_at(&cluster->budgets, i))->spec);
    for (size_t i = 0; i < plain_count(&cluster->kept); i++)
        cJSON_Delete((cJSON *)((plain_object *)plain_at(&cluster->kept, i))->root);
    for (size_t i = 0; i < plain_count(&cluster->arrivals); i++)
        free(((plain_list *)plain_at(&cluster->arrivals, i))->at);
    for (size_t i = 0; i < plain_count(&cluster->rules.newcomers); i++)
        free(((plain_newcomer *)plain_at(&cluster->rules.newcomers, i))->types.at);
    for (size_t i = 0; i < PLAIN_SUBJECT_COUNT; i++)
        txt_buffer_free(&cluster->tallies[i].names);
    plain_gangs_free(&cluster->gangs);
    txt_names_free(&cluster->texts);
    txt_names_free(&cluster->rules.keys);
    txt_names_free(&cluster->rules.spaces);
    plain_table_free(&cluster->rules.profiles);
    plain_table_free(&cluster->rules.newcomers);
    plain_labels_free(&cluster->rules.space_labels);
    plain_table_free(&cluster->attach_limits);
    plain_table *tables[] = {&cluster->kept,    &cluster->arrivals,   &cluster->pods,
                             &cluster->shapes,  &cluster->owners,     &cluster->groups,
                             &cluster->budgets, &cluster->priorities, &cluster->unread};
    for (size_t i = 0; i < K8S_COUNT(tables); i++)
        plain_table_free(tables[i]);
    plain_release_supply(cluster);
    free(cluster->models);
    plain_labels_free(&cluster->labels);
    txt_names_free(&cluster->words);
    txt_names_free(&cluster->ports);
    txt_names_free(&cluster->limited);
    txt_buffer_free(&cluster->key);
    k8s_findings_free(&cluster->findings);
    scaleplan_problem_free(cluster->scratch);
    free(cluster);
}

bool plain_has_content(const plain_cluster *cluster) {
    return plain_count(&cluster->pods) || plain_has_supply(cluster) || cluster->has_work;
}

const char *plain_keep_word(plain_cluster *cluster, const char *word) {
    size_t number = txt_names_add(&cluster->words, word);
    return number == TXT_NONE ? NULL : cluster->words.at[number];
}

const char *plain_keep_text(plain_cluster *cluster, const char *text) {
    size_t number = text ? txt_names_add(&cluster->texts, text) : TXT_NONE;
    return number == TXT_NONE ? NULL : cluster->texts.at[number];
}

bool plain_keep_tree(cJSON **copy, const cJSON *tree) {
    cJSON_Delete(*copy);
    *copy = tree ? cJSON_Duplicate(tree, true) : NULL;
    return *copy || !tree;
}

void plain_put_tree(txt_buffer *key, const cJSON *tree) {
    txt_put(key, txt_text(tree));
    txt_put(key, txt_is_map(tree) ? "\x01" : txt_is_list(tree) ? "\x02" : "");
    TXT_EACH(entry, tree) {
        txt_put(key, entry->string);
        txt_put(key, "\x03");
        plain_put_tree(key, entry);
    }
    txt_put(key, "\x04");
}

const char *plain_key(plain_cluster *cluster, const char *kind, const char *space,
                      const char *name) {
    const char *parts[] = {kind ? kind : "", space ? space : ""};
    txt_truncate(&cluster->key, 0);
    plain_put_parts(&cluster->key, parts, " /");
    txt_put(&cluster->key, name);
    return cluster->key.failed ? NULL : cluster->key.data;
}

const char *plain_id(const plain_table *table, size_t number) {
    return strchr(table->names.at[number], ' ') + 1;
}

bool plain_is_kind(const plain_table *table, size_t number, const char *kind) {
    const char *name = table->names.at[number];
    return txt_starts_with(name, kind) && name[strlen(kind)] == ' ';
}

const char *plain_filled(const cJSON *item) {
    const char *text = txt_text(item);
    return text && *text ? text : NULL;
}

bool plain_is_annotated(const cJSON *metadata, const char *key, bool value) {
    bool flag;
    return txt_flag(txt_get(txt_get(metadata, "annotations"), key), &flag) && flag == value;
}

bool plain_is_among(const char *text, const char *const *list) {
    for (; text && *list; list++)
        if (strcmp(text, *list) == 0)
            return true;
    return false;
}

bool plain_is_true(const cJSON *item) {
    bool flag = false;
    return txt_flag(item, &flag) && flag;
}

bool plain_has_condition(const cJSON *status, const char *const *types) {
    TXT_EACH(condition, txt_get(status, "conditions")) {
        if (plain_is_among(txt_text(txt_get(condition, "type")), types) &&
            plain_is_true(txt_get(condition, "status")))
            return true;
    }
    return false;
}

bool plain_read_count(const cJSON *parent, const char *path, double *count, txt_fault *fault) {
    const cJSON *value = path ? txt_at(parent, path) : NULL;
    if (!value ||
        (txt_number(value, count) && *count >= 0 && *count <= INT32_MAX && *count == floor(*count)))
        return true;
    return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(value),
                    "%s must be a whole number, 0 or more.", value->string);
}

/* Custom resources reuse the names of built-in kinds: Volcano has a Job, and Longhorn a Node. An
 * object that is written with no apiVersion is of the first group that has its kind. */
bool plain_is_of_group(const char *version, const char *group) {
    if (!version)
        return true;
    if (group)
        return txt_starts_with(version, group) && version[strlen(group)] == '/';
    return !strchr(version, '.') || !strchr(version, '/') || strstr(version, ".k8s.io/");
}
