/* A short form is rewritten as the document that it stands for, and then read as any other. */
#include "io/spec.h"

#include <stdlib.h>
#include <string.h>

cJSON *io_parse_value(io_decoder *decoder, const char *text) {
    txt_fault fault;
    cJSON *documents = txt_parse_yaml(text, strlen(text), 0, &fault);
    if (!documents)
        io_refuse_fault(decoder, &fault);
    return documents;
}

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (size_t size = strlen(text); size && strchr(" \t", text[size - 1]); size--)
        text[size - 1] = '\0';
    return text;
}

/* Cuts the next piece off `*rest`, which becomes NULL after the last. */
static char *cut(char **rest, char separator) {
    char *piece = *rest, *end = strchr(piece, separator);
    *rest = end ? end + 1 : NULL;
    if (end)
        *end = '\0';
    return trim(piece);
}

/* The map or list under `key`, made if need be. */
static cJSON *open_member(cJSON *map, const char *key, bool list) {
    cJSON *member = cJSON_GetObjectItemCaseSensitive(map, key);
    if (member || !map)
        return member;
    return list ? cJSON_AddArrayToObject(map, key) : cJSON_AddObjectToObject(map, key);
}

static cJSON *append_map(cJSON *list) {
    cJSON *map = list ? cJSON_CreateObject() : NULL;
    return cJSON_AddItemToArray(list, map) ? map : NULL;
}

/* With `alternatives`, "a|b" is a list. */
static bool put(io_decoder *decoder, cJSON *map, const char *key, char *value, bool alternatives) {
    if (!map)
        return false;
    if (cJSON_GetObjectItemCaseSensitive(map, key))
        return io_refuse(decoder, NULL, NULL, "%.80s is repeated. Keep one of them.", key);
    if (!alternatives)
        return cJSON_AddStringToObject(map, key, value);
    cJSON *list = cJSON_AddArrayToObject(map, key);
    while (list && value)
        if (!cJSON_AddItemToArray(list, cJSON_CreateString(cut(&value, '|'))))
            return false;
    return list;
}

static bool put_selector(io_decoder *decoder, cJSON *demand, char *label, char *values) {
    size_t size = strlen(label);
    bool negated = size && label[size - 1] == '!';
    label[size - negated] = '\0';
    cJSON *tests = open_member(open_member(demand, "selector", false), trim(label), false);
    return put(decoder, tests, negated ? "not" : "in", values, true);
}

static bool put_toleration(io_decoder *decoder, cJSON *demand, char *taint) {
    cJSON *toleration = append_map(open_member(demand, "tolerations", true));
    char *key = cut(&taint, '=');
    return toleration && (strcmp(key, "*") == 0 || put(decoder, toleration, "key", key, false)) &&
           (!taint || put(decoder, toleration, "value", trim(taint), false));
}

static char *after_prefix(char *key, const char *prefix) {
    return strncmp(key, prefix, strlen(prefix)) == 0 ? key + strlen(prefix) : NULL;
}

/* `gang` is NULL unless the demand is a bundle. */
static bool put_pair(io_decoder *decoder, cJSON *gang, cJSON *demand, char *key, char *value) {
    scaleplan_field field = gang ? io_field_named(SCALEPLAN_KIND_GANG, key) : SCALEPLAN_FIELD_NONE;
    if (field && field != SCALEPLAN_FIELD_BUNDLES)
        return put(decoder, gang, key, value, field == SCALEPLAN_FIELD_PLACED);
    field = field ? field : io_field_named(SCALEPLAN_KIND_DEMAND, key);
    if (field == SCALEPLAN_FIELD_TOLERATIONS || strcmp(key, "toleration") == 0)
        return put_toleration(decoder, demand, value);
    if (field == SCALEPLAN_FIELD_SELECTOR || field == SCALEPLAN_FIELD_RESOURCES ||
        field == SCALEPLAN_FIELD_BUNDLES)
        return io_refuse(decoder, NULL, NULL,
                         "%s cannot be given whole. Write as in CPU=1,selector.zone=a,count=4.",
                         key);
    if (field)
        return put(decoder, demand, key, value, field == SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    if (after_prefix(key, "selector."))
        return put_selector(decoder, demand, after_prefix(key, "selector."), value);
    if (io_field_named(SCALEPLAN_KIND_GANG, key))
        return io_refuse(decoder, NULL, NULL, "only a gang has %s. Use --gang.", key);
    char *resource = after_prefix(key, "resources.");
    return put(decoder, open_member(demand, "resources", false), resource ? resource : key, value,
               false);
}

static bool put_pairs(io_decoder *decoder, cJSON *gang, cJSON *demand, char *pairs) {
    for (size_t count = 0; pairs; count++) {
        char *value = cut(&pairs, ',');
        if (!*value)
            continue;
        char *key = cut(&value, '=');
        if (count > 1000)
            return io_refuse(decoder, NULL, NULL, "has more than 1,000 parts. Use a file.");
        if (!value || !*key)
            return io_refuse(decoder, NULL, NULL,
                             "\"%.80s\" is not NAME=VALUE. Write as in GPU=0.5,count=3, with a "
                             "point in decimals.",
                             key);
        if (!put_pair(decoder, gang, demand, key, trim(value)))
            return false;
    }
    return true;
}

static bool put_bundles(io_decoder *decoder, cJSON *gang, char *parts) {
    cJSON *bundles = open_member(gang, "bundles", true);
    while (parts) {
        cJSON *bundle = append_map(bundles);
        if (!bundle || !put_pairs(decoder, gang, bundle, cut(&parts, ';')))
            return false;
        if (!bundle->child)
            cJSON_Delete(cJSON_DetachItemViaPointer(bundles, bundle));
    }
    return bundles && (bundles->child ||
                       io_refuse(decoder, NULL, NULL, "has no bundle. Write as in GPU=8,count=2."));
}

static cJSON *expand(io_decoder *decoder, bool gang, const char *spec) {
    char *copy = strdup(spec);
    cJSON *documents = cJSON_CreateArray(), *work = append_map(documents);
    bool expanded =
        copy && work &&
        (gang ? put_bundles(decoder, work, copy) : put_pairs(decoder, NULL, work, copy));
    if (expanded && !work->child)
        expanded = io_refuse(decoder, NULL, NULL, "is empty. Write as in GPU=1,count=3.");
    free(copy);
    if (expanded)
        return documents;
    cJSON_Delete(documents);
    return NULL;
}

bool io_decode_spec(io_decoder *decoder, scaleplan_record *root, scaleplan_field list,
                    const char *spec) {
    cJSON *documents = spec[strspn(spec, " ")] == '{'
                           ? io_parse_value(decoder, spec)
                           : expand(decoder, list == SCALEPLAN_FIELD_GANGS, spec);
    scaleplan_record *work = documents ? scaleplan_record_add(root, list) : NULL;
    bool read = documents && io_accepted(decoder, root, NULL) &&
                io_decode_record(decoder, work, documents->child, NULL);
    cJSON_Delete(documents);
    return read;
}
