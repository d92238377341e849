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

/* The same at commas, but for those between braces. */
static char *cut_pair(char **rest) {
    char *piece = *rest, *end = piece;
    for (bool inside = false; *end && (inside || *end != ','); end++)
        inside = *end == '{' || (inside && *end != '}');
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return trim(piece);
}

static char *unquote(char *text) {
    size_t size = strlen(text);
    if (size < 2 || !strchr("'\"", *text) || text[size - 1] != *text)
        return text;
    text[size - 1] = '\0';
    return text + 1;
}

/* The resource that one of Ray's options, or else the key itself, stands for. */
static const char *resource_of(const char *key) {
    static const char *const options[][2] = {
        {"num_cpus", "CPU"}, {"num-cpus", "CPU"}, {"num_gpus", "GPU"}, {"num-gpus", "GPU"}};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        if (strcmp(key, options[i][0]) == 0)
            return options[i][1];
    return key;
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

static bool put_resource(io_decoder *decoder, cJSON *demand, const char *name, const char *amount) {
    cJSON *resources = open_member(demand, "resources", false);
    if (cJSON_GetObjectItemCaseSensitive(resources, name))
        return io_refuse(decoder, NULL, NULL, "%.80s is repeated. Keep one of them.", name);
    return resources && cJSON_AddStringToObject(resources, name, amount);
}

/* resources={"A": 1}, as Ray's options have it. */
static bool put_resources(io_decoder *decoder, cJSON *demand, const char *map) {
    cJSON *documents = io_parse_value(decoder, map);
    bool ok = documents;
    TXT_EACH(entry, txt_first(documents)) {
        ok = ok && put_resource(decoder, demand, entry->string ? entry->string : "",
                                txt_text(entry) ? txt_text(entry) : "");
    }
    cJSON_Delete(documents);
    return ok;
}

/* `gang` is NULL unless the demand is a bundle. */
static bool put_pair(io_decoder *decoder, cJSON *gang, cJSON *demand, char *key, char *value) {
    scaleplan_field field = gang ? io_field_named(SCALEPLAN_KIND_GANG, key) : SCALEPLAN_FIELD_NONE;
    if (field && field != SCALEPLAN_FIELD_BUNDLES)
        return put(decoder, gang, key, value, field == SCALEPLAN_FIELD_PLACED);
    field = field ? field : io_field_named(SCALEPLAN_KIND_DEMAND, key);
    if (field == SCALEPLAN_FIELD_TOLERATIONS || strcmp(key, "toleration") == 0)
        return put_toleration(decoder, demand, value);
    if (field == SCALEPLAN_FIELD_RESOURCES && *value == '{')
        return put_resources(decoder, demand, value);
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
    return put_resource(decoder, demand, resource ? resource : resource_of(key), value);
}

static bool put_pairs(io_decoder *decoder, cJSON *gang, cJSON *demand, char *pairs) {
    for (size_t count = 0; pairs; count++) {
        char *value = cut_pair(&pairs);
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
        if (!put_pair(decoder, gang, demand, key, unquote(trim(value))))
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

/* Ray's {'CPU': 1.0}: a key that is no field names a resource. Beside `resources` it is more likely
 * a slip, and is left to be refused. */
static bool gather_resources(io_decoder *decoder, cJSON *demand) {
    bool explicit = txt_get(demand, "resources");
    if (!txt_is_map(demand) || (explicit && !txt_is_map(txt_get(demand, "resources"))))
        return true;
    for (cJSON *entry = demand->child, *next; entry; entry = next) {
        next = entry->next;
        const char *name = resource_of(entry->string);
        if (!txt_text(entry) || io_field_named(SCALEPLAN_KIND_DEMAND, name) ||
            io_field_named(SCALEPLAN_KIND_GANG, name) ||
            (explicit && name == entry->string && strcmp(name, "memory")))
            continue;
        if (!put_resource(decoder, demand, name, txt_text(entry)))
            return false;
        cJSON_Delete(cJSON_DetachItemViaPointer(demand, entry));
    }
    return true;
}

/* Moves the parsed `text`, one map or a list of them, to the end of `list`. */
static bool put_shapes(io_decoder *decoder, cJSON *list, const char *text) {
    cJSON *documents = io_parse_value(decoder, text);
    cJSON *parent = documents && txt_is_list(documents->child) ? documents->child : documents;
    bool ok = documents && list;
    while (ok && parent->child) {
        cJSON *shape = cJSON_DetachItemViaPointer(parent, parent->child);
        cJSON_AddItemToArray(list, shape);
        ok = gather_resources(decoder, shape);
    }
    cJSON_Delete(documents);
    return ok;
}

/* Reads "{'CPU': 1.0}" with the " * 2" or ": 2+" that `ray status` puts after it, and steps over
 * it. */
static bool put_counted_shape(io_decoder *decoder, cJSON *list, char **text) {
    char *end = strchr(*text, '}') + 1, *digits = end + strspn(end, " *:");
    size_t size = strspn(digits, "0123456789");
    char count[24] = "", kept = *end;
    memcpy(count, digits, size < sizeof count ? size : sizeof count - 1);
    *end = '\0';
    bool ok = put_shapes(decoder, list, *text);
    *end = kept;
    *text = digits + size + strspn(digits + size, ", ");
    /* cJSON keeps the last entry before the first. */
    return ok &&
           (!size || put(decoder, list->child ? list->child->prev : NULL, "count", count, false));
}

/* "{'GPU': 1.0} * 2, {'CPU': 1.0} * 1 (PACK): 1+ pending placement groups" */
static bool put_printed_gang(io_decoder *decoder, cJSON *gang, char *text) {
    cJSON *bundles = open_member(gang, "bundles", true);
    if (*text == '[')
        return put_shapes(decoder, bundles, text);
    while (*text == '{' && strchr(text, '}'))
        if (!put_counted_shape(decoder, bundles, &text))
            return false;
    if (*text == '(' && strchr(text++, ')') &&
        !put(decoder, gang, "strategy", cut(&text, ')'), false))
        return false;
    return !text || !*text || strcmp(text, ": 1+ pending placement groups") == 0 ||
           io_refuse(decoder, NULL, NULL, "must be one gang, as in {'GPU': 1.0} * 2 (PACK).");
}

/* Whether the text begins with a map that holds no other, and no bundles. */
static bool is_shape(const char *text) {
    const char *end = strchr(text, '}');
    return *text == '{' && end && !memchr(text + 1, '{', (size_t)(end - text)) &&
           !strstr(text, "bundles");
}

static bool put_printed_demand(io_decoder *decoder, cJSON *documents, char *text) {
    if (!is_shape(text))
        return put_shapes(decoder, documents, text);
    return put_counted_shape(decoder, documents, &text) &&
           (!*text || strcmp(text, "+") == 0 || strcmp(text, "+ pending tasks/actors") == 0 ||
            strstr(text, "from request_resources()") ||
            io_refuse(
                decoder, NULL, NULL,
                "must be one shape, as in {'GPU': 1.0} * 2. For a placement group, use --gang."));
}

/* What is between the brackets of "@ray.remote(...)" or ".options(...)"; else the text itself. */
static char *arguments_of(char *text) {
    size_t name = strcspn(text, "(={"), size = strlen(text);
    if (text[name] != '(' || text[size - 1] != ')')
        return text;
    text[size - 1] = '\0';
    return text + name + 1;
}

static bool expand(io_decoder *decoder, cJSON *documents, bool gang, char *spec) {
    if (*spec == '{' && !(gang && is_shape(spec)))
        return gang ? put_shapes(decoder, documents, spec)
                    : put_printed_demand(decoder, documents, spec);
    cJSON *work = append_map(documents);
    if (!work)
        return false;
    if (gang)
        return *spec == '{' || *spec == '[' ? put_printed_gang(decoder, work, spec)
                                            : put_bundles(decoder, work, spec);
    return put_pairs(decoder, NULL, work, arguments_of(spec)) &&
           (work->child || io_refuse(decoder, NULL, NULL, "is empty. Write as in GPU=1,count=3."));
}

bool io_decode_spec(io_decoder *decoder, scaleplan_record *root, scaleplan_field list,
                    const char *spec) {
    char *copy = strdup(spec);
    cJSON *documents = cJSON_CreateArray();
    bool read =
        copy && documents && expand(decoder, documents, list == SCALEPLAN_FIELD_GANGS, trim(copy));
    scaleplan_record *work = read ? scaleplan_record_add(root, list) : NULL;
    read = read && io_accepted(decoder, root, NULL) &&
           io_decode_record(decoder, work, documents->child, NULL);
    cJSON_Delete(documents);
    free(copy);
    return read;
}
