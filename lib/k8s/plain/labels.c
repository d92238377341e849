#include "k8s/plain/labels.h"

#include <stdlib.h>
#include <string.h>

/* A set is named "NAMESPACE\nKEY=VALUE\nKEY=VALUE\n": labels hold neither separator. The index
 * lists sets, in rising order, under "NAMESPACE\n", "NAMESPACE\nKEY=" and "NAMESPACE\nKEY=VALUE\n".
 */

plain_labels plain_labels_make(void) {
    return (plain_labels){.sets.entry_size = sizeof(plain_list),
                          .index.entry_size = sizeof(plain_list)};
}

static void free_lists(plain_table *table) {
    for (size_t i = 0; i < plain_count(table); i++)
        free(((plain_list *)plain_at(table, i))->at);
    plain_table_free(table);
}

void plain_labels_free(plain_labels *labels) {
    free_lists(&labels->sets);
    free_lists(&labels->index);
    txt_buffer_free(&labels->key);
    free(labels->candidates.at);
    free(labels->found.at);
}

static void begin_key(plain_labels *labels, const char *space) {
    txt_truncate(&labels->key, 0);
    plain_put_parts(&labels->key, &(const char *){space ? space : ""}, "\n");
}

/* Without a value, the key alone. */
static void put_label(txt_buffer *text, const char *key, const cJSON *value) {
    const char *stated = txt_text(value);
    const char *parts[] = {key ? key : "", stated ? stated : ""};
    plain_put_parts(text, parts, value ? "=\n" : "=");
}

static const char *end_key(plain_labels *labels) {
    labels->failed |= labels->key.failed;
    return labels->failed ? NULL : labels->key.data;
}

size_t plain_labels_add(plain_labels *labels, const char *space, const cJSON *map) {
    begin_key(labels, space);
    TXT_EACH(label, txt_is_map(map) ? map : NULL) {
        put_label(&labels->key, label->string, label);
    }
    return plain_table_add(&labels->sets, end_key(labels));
}

bool plain_labels_add_pod(plain_labels *labels, size_t set, size_t pod) {
    return plain_list_add(plain_at(&labels->sets, set), pod);
}

const char *plain_labels_value(const plain_labels *labels, size_t set, const char *key,
                               size_t *size) {
    const char *at = strchr(labels->sets.names.at[set], '\n');
    for (; (at = strstr(at, key)); at++) {
        const char *end = at + strlen(key);
        if (at[-1] == '\n' && *end == '=') {
            *size = strcspn(end + 1, "\n");
            return end + 1;
        }
    }
    return NULL;
}

static void index_under(plain_labels *labels, const char *space, size_t space_size,
                        const char *label, size_t label_size, size_t set) {
    txt_truncate(&labels->key, 0);
    txt_append(&labels->key, space, space_size);
    txt_put(&labels->key, "\n");
    txt_append(&labels->key, label, label_size);
    plain_list *sets = plain_table_open(&labels->index, end_key(labels));
    labels->failed |= !sets || !plain_list_add(sets, set);
}

static void index_set(plain_labels *labels, size_t set, bool in_namespace) {
    const char *name = labels->sets.names.at[set], *label = strchr(name, '\n') + 1;
    size_t space_size = in_namespace ? (size_t)(label - 1 - name) : 0;
    index_under(labels, name, space_size, "", 0, set);
    for (const char *end; (end = strchr(label, '\n')); label = end + 1) {
        index_under(labels, name, space_size, label, strcspn(label, "=\n") + 1, set);
        index_under(labels, name, space_size, label, (size_t)(end + 1 - label), set);
    }
}

/* Without a key, all the sets of the namespace; without a value, all that have the key. */
static const plain_list *sets_with(plain_labels *labels, const char *space, const char *key,
                                   const cJSON *value) {
    static const plain_list none;
    begin_key(labels, space);
    if (key)
        put_label(&labels->key, key, value);
    const plain_list *sets = plain_table_find(&labels->index, end_key(labels));
    return sets ? sets : &none;
}

static int compare_numbers(const void *left, const void *right) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static bool is_listed(const plain_list *sets, size_t set) {
    return sets->count && bsearch(&set, sets->at, sets->count, sizeof set, compare_numbers);
}

/* One entry of matchLabels or matchExpressions. */
typedef struct test {
    const char *key;
    const cJSON *value; /* the first; NULL for any */
    bool has_more_values, negated;
} test;

static test test_of(const cJSON *entry) {
    if (entry->string)
        return (test){.key = entry->string, .value = entry};
    const cJSON *kind = txt_get(entry, "operator");
    bool by_value = txt_equals(kind, "In") || txt_equals(kind, "NotIn");
    return (test){txt_text(txt_get(entry, "key")),
                  by_value ? txt_first(txt_get(entry, "values")) : NULL, true,
                  txt_equals(kind, "NotIn") || txt_equals(kind, "DoesNotExist")};
}

static bool next_value(test *asked) {
    asked->value = asked->value && asked->has_more_values ? asked->value->next : NULL;
    return asked->value;
}

static const char *const parts[] = {"matchLabels", "matchExpressions"};

static bool chooses(plain_labels *labels, const char *space, const cJSON *selector, size_t set) {
    for (size_t part = 0; part < 2; part++) {
        TXT_EACH(entry, txt_get(selector, parts[part])) {
            test asked = test_of(entry);
            bool has;
            do
                has = is_listed(sets_with(labels, space, asked.key, asked.value), set);
            while (!has && next_value(&asked));
            if (has == asked.negated)
                return false;
        }
    }
    return true;
}

/* The test that the fewest sets pass, or one that all do. */
static test narrowest(plain_labels *labels, const char *space, const cJSON *selector) {
    test best = {0};
    size_t fewest = SIZE_MAX;
    for (size_t part = 0; part < 2; part++) {
        TXT_EACH(entry, txt_get(selector, parts[part])) {
            test asked = test_of(entry);
            size_t count = 0;
            do
                count += sets_with(labels, space, asked.key, asked.value)->count;
            while (next_value(&asked));
            if (!asked.negated && count < fewest) {
                fewest = count;
                best = test_of(entry);
            }
        }
    }
    return best;
}

static void append(plain_labels *labels, plain_list *list, const plain_list *more) {
    for (size_t i = 0; i < more->count; i++)
        labels->failed |= !plain_list_add(list, more->at[i]);
}

const plain_list *plain_labels_select(plain_labels *labels, const char *space,
                                      const cJSON *selector) {
    plain_list *sets = &labels->candidates;
    labels->found.count = sets->count = 0;
    if (!txt_is_map(selector))
        return &labels->found;
    for (size_t *indexed = space ? &labels->indexed : &labels->indexed_for_all;
         *indexed < plain_count(&labels->sets); ++*indexed)
        index_set(labels, *indexed, space);
    test asked = narrowest(labels, space, selector);
    do
        append(labels, sets, sets_with(labels, space, asked.key, asked.value));
    while (next_value(&asked));
    if (sets->count)
        qsort(sets->at, sets->count, sizeof *sets->at, compare_numbers);
    for (size_t i = 0; i < sets->count; i++)
        if ((!i || sets->at[i] != sets->at[i - 1]) && chooses(labels, space, selector, sets->at[i]))
            append(labels, &labels->found, plain_at(&labels->sets, sets->at[i]));
    return &labels->found;
}
