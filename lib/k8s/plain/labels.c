#include "k8s/plain/labels.h"

#include <stdlib.h>
#include <string.h>

/* A set is the text "NAMESPACE\nKEY=VALUE\nKEY=VALUE\n": labels hold neither separator. */

bool plain_list_add(plain_list *list, size_t number) {
    size_t *grown = txt_grow(list->at, &list->capacity, list->count, sizeof *grown);
    if (!grown)
        return false;
    list->at = grown;
    list->at[list->count++] = number;
    return true;
}

plain_labels plain_labels_make(void) {
    return (plain_labels){.sets.entry_size = sizeof(plain_list),
                          .pairs.entry_size = sizeof(plain_list)};
}

static void free_lists(plain_table *table) {
    for (size_t i = 0; i < plain_count(table); i++)
        free(((plain_list *)plain_at(table, i))->at);
    plain_table_free(table);
}

void plain_labels_free(plain_labels *labels) {
    free_lists(&labels->sets);
    free_lists(&labels->pairs);
    txt_buffer_free(&labels->key);
    free(labels->found.at);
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

static void put_label(txt_buffer *text, const char *key, const cJSON *value) {
    txt_put(text, key);
    txt_put(text, "=");
    txt_put(text, txt_text(value));
    txt_put(text, "\n");
}

/* Without a key, the name under which all of the namespace's sets are listed. */
static const char *pair_name(plain_labels *labels, const char *space, const char *key,
                             const cJSON *value) {
    txt_truncate(&labels->key, 0);
    txt_put(&labels->key, space);
    txt_put(&labels->key, "\n");
    if (key)
        put_label(&labels->key, key, value);
    labels->failed |= labels->key.failed;
    return txt_string(&labels->key);
}

/* `label` is a line of the set, or is empty. */
static void index_pair(plain_labels *labels, const char *space, const char *label, size_t size,
                       size_t set) {
    pair_name(labels, space, NULL, NULL);
    txt_append(&labels->key, label, size);
    plain_list *sets =
        labels->key.failed ? NULL : plain_table_open(&labels->pairs, labels->key.data);
    labels->failed |= !sets || !plain_list_add(sets, set);
}

static void index_set(plain_labels *labels, const char *space, size_t set) {
    index_pair(labels, space, "", 0, set);
    const char *label = strchr(labels->sets.names.at[set], '\n') + 1;
    for (const char *end; (end = strchr(label, '\n')); label = end + 1)
        index_pair(labels, space, label, (size_t)(end + 1 - label), set);
}

size_t plain_labels_add(plain_labels *labels, const char *space, const cJSON *map) {
    pair_name(labels, space, NULL, NULL);
    TXT_EACH(label, txt_is_map(map) ? map : NULL) {
        put_label(&labels->key, label->string, label);
    }
    size_t known = plain_count(&labels->sets);
    size_t set = labels->key.failed ? TXT_NONE : plain_table_add(&labels->sets, labels->key.data);
    if (set == known)
        index_set(labels, space, set);
    return labels->failed ? TXT_NONE : set;
}

bool plain_labels_add_pod(plain_labels *labels, size_t set, size_t pod) {
    return plain_list_add(plain_at(&labels->sets, set), pod);
}

/* Where the label's value begins, or NULL. */
static const char *find_value(const char *set, const char *key) {
    size_t size = key ? strlen(key) : 0;
    for (const char *line = strchr(set, '\n'); key && line; line = strchr(line + 1, '\n'))
        if (strncmp(line + 1, key, size) == 0 && line[size + 1] == '=')
            return line + size + 2;
    return NULL;
}

static bool is_value(const char *found, const cJSON *value) {
    const char *text = txt_text(value) ? txt_text(value) : "";
    size_t size = strlen(text);
    return found && strncmp(found, text, size) == 0 && found[size] == '\n';
}

static bool holds(const char *set, const cJSON *expression) {
    const char *found = find_value(set, txt_text(txt_get(expression, "key")));
    const cJSON *test = txt_get(expression, "operator");
    if (txt_equals(test, "Exists"))
        return found != NULL;
    if (txt_equals(test, "DoesNotExist"))
        return found == NULL;
    bool among = false;
    TXT_EACH(value, txt_get(expression, "values")) {
        among = among || is_value(found, value);
    }
    return among != txt_equals(test, "NotIn");
}

static bool chooses(const cJSON *selector, const char *set) {
    TXT_EACH(label, txt_get(selector, "matchLabels")) {
        if (!is_value(find_value(set, label->string), label))
            return false;
    }
    TXT_EACH(expression, txt_get(selector, "matchExpressions")) {
        if (!holds(set, expression))
            return false;
    }
    return true;
}

static const plain_list *sets_with(plain_labels *labels, const char *space, const char *key,
                                   const cJSON *value) {
    static const plain_list none;
    const plain_list *sets = plain_table_find(&labels->pairs, pair_name(labels, space, key, value));
    return sets ? sets : &none;
}

/* The shortest list of sets that includes all that the selector chooses. */
static const plain_list *candidates(plain_labels *labels, const char *space,
                                    const cJSON *selector) {
    const plain_list *best = sets_with(labels, space, NULL, NULL);
    TXT_EACH(label, txt_get(selector, "matchLabels")) {
        const plain_list *sets = sets_with(labels, space, label->string, label);
        best = sets->count < best->count ? sets : best;
    }
    TXT_EACH(expression, txt_get(selector, "matchExpressions")) {
        const cJSON *value = txt_first(txt_get(expression, "values"));
        if (!txt_equals(txt_get(expression, "operator"), "In") || !value || value->next)
            continue;
        const plain_list *sets =
            sets_with(labels, space, txt_text(txt_get(expression, "key")), value);
        best = sets->count < best->count ? sets : best;
    }
    return best;
}

const plain_list *plain_labels_select(plain_labels *labels, const char *space,
                                      const cJSON *selector) {
    labels->found.count = 0;
    if (!txt_is_map(selector))
        return &labels->found;
    /* Few clusters need this index, so it is made on first use. */
    while (!space && labels->indexed_for_all < plain_count(&labels->sets))
        index_set(labels, NULL, labels->indexed_for_all++);
    const plain_list *sets = candidates(labels, space, selector);
    for (size_t i = 0; i < sets->count; i++) {
        if (!chooses(selector, labels->sets.names.at[sets->at[i]]))
            continue;
        const plain_list *pods = plain_at(&labels->sets, sets->at[i]);
        for (size_t j = 0; j < pods->count; j++)
            labels->failed |= !plain_list_add(&labels->found, pods->at[j]);
    }
    return &labels->found;
}
