/* PATH=VALUE */
#include <stdlib.h>
#include <string.h>

#include <scaleplan/io.h>

#include "io/spec.h"

typedef struct change {
    io_decoder decoder;
    const cJSON *value; /* NULL unsets */
} change;

static bool assign_in(change *work, scaleplan_record *record, const char *path);

/* Records cannot drop one key, so the map is set again from a copy. */
static bool remove_key(scaleplan_record *record, scaleplan_field field, const char *key) {
    scaleplan_field home = SCALEPLAN_FIELD_NODES; /* a node has every other map */
    if (field == SCALEPLAN_FIELD_LIMITS)
        home = SCALEPLAN_FIELD_POLICY;
    else if (field == SCALEPLAN_FIELD_REPLICA_RESOURCES)
        home = SCALEPLAN_FIELD_NODE_TYPES;
    scaleplan_problem *scratch = scaleplan_problem_new(NULL);
    scaleplan_record *copy = scaleplan_record_add(scaleplan_problem_root(scratch), home);
    bool copied = scaleplan_record_merge(copy, record) == SCALEPLAN_OK;
    scaleplan_record_set_empty(record, field);
    for (size_t i = 0, devices; i < scaleplan_record_count(copy, field); i++) {
        const char *other = scaleplan_record_key_at(copy, field, i);
        const double *amounts = scaleplan_record_device_amounts_at(copy, field, i, &devices);
        char quantity[SCALEPLAN_QUANTITY_SIZE];
        if (strcmp(other, key) == 0)
            continue;
        if (field == SCALEPLAN_FIELD_LABELS)
            scaleplan_record_set_label(record, field, other,
                                       scaleplan_record_text_at(copy, field, i));
        else if (amounts)
            scaleplan_record_set_device_amounts(record, field, other, amounts, devices);
        else
            scaleplan_record_set_quantity(record, field, other,
                                          scaleplan_record_quantity_at(copy, field, i, quantity));
    }
    scaleplan_problem_free(scratch);
    return copied;
}

static const char *name_of(const scaleplan_record *entry) {
    static const scaleplan_field keys[] = {SCALEPLAN_FIELD_NAME, SCALEPLAN_FIELD_ID,
                                           SCALEPLAN_FIELD_KEY};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (scaleplan_record_text(entry, keys[i]))
            return scaleplan_record_text(entry, keys[i]);
    return "";
}

/* The entry with the longest name that `path` begins with, before `end`: names may hold dots. */
static scaleplan_record *find_entry(const scaleplan_record *record, scaleplan_field list,
                                    const char *path, char end, size_t *length) {
    scaleplan_record *found = NULL, *entry;
    *length = 0;
    for (size_t i = 0; (entry = scaleplan_record_at(record, list, i)); i++) {
        size_t size = strlen(name_of(entry));
        if (size > *length && strncmp(path, name_of(entry), size) == 0 && path[size] == end) {
            found = entry;
            *length = size;
        }
    }
    size_t digits = strspn(path, "0123456789");
    if (found || !digits || digits > 9 || path[digits] != end)
        return found;
    *length = digits;
    return scaleplan_record_at(record, list, strtoul(path, NULL, 10));
}

static bool refuse_entry(change *work, const scaleplan_record *record, scaleplan_field list,
                         const char *path, char end) {
    const char *last = strrchr(path, end), *nearest = NULL;
    char *typed = strndup(path, last ? (size_t)(last - path) : strlen(path));
    const scaleplan_record *entry;
    size_t least = SIZE_MAX;
    for (size_t i = 0; typed && (entry = scaleplan_record_at(record, list, i)); i++) {
        size_t distance = scaleplan_spelling_distance(typed, name_of(entry));
        if (distance < least) {
            least = distance;
            nearest = name_of(entry);
        }
    }
    if (typed)
        io_refuse(&work->decoder, NULL, NULL, "%s has no entry \"%.80s\". %s%s%s",
                  scaleplan_field_name(scaleplan_record_kind(record), list), typed,
                  nearest ? "Did you mean " : "`scaleplan convert` lists them.",
                  nearest ? nearest : "", nearest ? "?" : "");
    free(typed);
    return false;
}

static bool refuse_whole_entry(change *work) {
    return io_refuse(&work->decoder, NULL, NULL,
                     "names a whole entry. Add one of its fields, as in node_types.NAME.max=0.");
}

static bool assign_in_entry(change *work, scaleplan_record *entry, const char *rest) {
    rest += *rest == ']';
    return *rest == '.' ? assign_in(work, entry, rest + 1) : refuse_whole_entry(work);
}

/* `path` is ".NAME.rest" or "[NAME].rest". */
static bool assign_in_list(change *work, scaleplan_record *record, scaleplan_field list,
                           const char *path) {
    char end = *path++ == '[' ? ']' : '.';
    scaleplan_record *entry;
    if (!strchr(path, '.'))
        return refuse_whole_entry(work);
    if (path[0] == '*' && path[1] == end) {
        for (size_t i = 0; (entry = scaleplan_record_at(record, list, i)); i++)
            if (!assign_in_entry(work, entry, path + 1))
                return false;
        return true;
    }
    size_t length = 0;
    entry = find_entry(record, list, path, end, &length);
    return entry ? assign_in_entry(work, entry, path + length)
                 : refuse_entry(work, record, list, path, end);
}

static bool assign_in_map(change *work, scaleplan_record *record, scaleplan_field field,
                          const char *key) {
    if (work->value)
        return io_decode_entry(&work->decoder, record, field, key, work->value, NULL);
    return scaleplan_record_find(record, field, key) == SIZE_MAX ||
           (remove_key(record, field, key) && io_accepted(&work->decoder, record, NULL));
}

static bool assign_below(change *work, scaleplan_record *record, scaleplan_field field,
                         const char *rest) {
    scaleplan_kind kind = scaleplan_record_kind(record);
    scaleplan_form form = scaleplan_field_form(kind, field);
    if (form == SCALEPLAN_FORM_RECORDS && field != SCALEPLAN_FIELD_SELECTOR)
        return assign_in_list(work, record, field, rest);
    if (*rest == '.' && (form == SCALEPLAN_FORM_AMOUNTS || form == SCALEPLAN_FORM_LABELS))
        return assign_in_map(work, record, field, rest + 1);
    if (*rest != '.' || form != SCALEPLAN_FORM_RECORD)
        return io_refuse(&work->decoder, NULL, NULL,
                         "%s can only be set whole. End the path there.",
                         scaleplan_field_name(kind, field));
    scaleplan_record *child = scaleplan_record_add(record, field);
    return io_accepted(&work->decoder, record, NULL) && assign_in(work, child, rest + 1);
}

static bool assign_in(change *work, scaleplan_record *record, const char *path) {
    char key[81] = {0};
    size_t length = strcspn(path, ".[");
    memcpy(key, path, length < sizeof key ? length : sizeof key - 1);
    scaleplan_kind kind = scaleplan_record_kind(record);
    scaleplan_field field = io_field_named(kind, key);
    if (!field && kind == SCALEPLAN_KIND_PROBLEM && io_field_named(SCALEPLAN_KIND_POLICY, key)) {
        scaleplan_record *policy = scaleplan_record_add(record, SCALEPLAN_FIELD_POLICY);
        return policy && assign_in(work, policy, path);
    }
    if (!field)
        return io_refuse_key(&work->decoder, kind, key, NULL, NULL);
    if (path[length])
        return assign_below(work, record, field, path + length);
    scaleplan_record_clear(record, field);
    return !work->value ||
           io_decode_field(&work->decoder, record, field, work->value, &(io_path){NULL, key, 0});
}

static bool assign(change *work, scaleplan_record *root, const char *text) {
    const char *equals = strchr(text, '=');
    if (!equals || !equals[1 + strspn(equals + 1, " ")])
        return io_refuse(
            &work->decoder, NULL, NULL,
            "is not PATH=VALUE. Write as in policy.max_nodes=10; null unsets a field.");
    size_t length = (size_t)(equals - text);
    while (length && text[length - 1] == ' ')
        length--;
    char *path = strndup(text, length);
    cJSON *documents = path ? io_parse_value(&work->decoder, equals + 1) : NULL;
    work->value = txt_first(documents);
    bool done = documents && assign_in(work, root, path);
    cJSON_Delete(documents);
    free(path);
    return done;
}

scaleplan_status scaleplan_problem_set(scaleplan_problem *problem, const char *assignment,
                                       scaleplan_error **error) {
    scaleplan_record *root = scaleplan_problem_root(problem);
    scaleplan_status status = scaleplan_record_status(root, error);
    change work = {0};
    const char *text = assignment ? assignment : "";
    if (status != SCALEPLAN_OK || assign(&work, root, text))
        return status;
    work.decoder.line = 0;
    return io_decoder_error(&work.decoder, text, error);
}
