#include <string.h>
#include <strings.h>

#include "text/names.h"
#include "text/number.h"
#include "text/parse.h"

char *txt_tree_text(const char *text, size_t size) {
    char *copy = cJSON_malloc(size + 1);
    if (copy) {
        memcpy(copy, text, size);
        copy[size] = '\0';
    }
    return copy;
}

bool txt_fail_depth(txt_fault *fault, int line) {
    return txt_fail(fault, SCALEPLAN_ERROR_LIMIT, line,
                    "is nested more than %d levels deep. No problem or manifest needs that.",
                    TXT_MAX_DEPTH);
}

static bool fail_repeat(const cJSON *entry, txt_fault *fault) {
    return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(entry),
                    "the key \"%.80s\" is repeated. Keep one of them.", entry->string);
}

static bool check_many_keys(const cJSON *map, txt_fault *fault) {
    txt_names seen = {0};
    bool distinct = true;
    for (const cJSON *entry = map->child; entry && distinct; entry = entry->next) {
        size_t next = seen.count, number = txt_names_add(&seen, entry->string);
        if (number != next)
            distinct = number == TXT_NONE ? txt_fail_memory(fault) : fail_repeat(entry, fault);
    }
    txt_names_free(&seen);
    return distinct;
}

bool txt_check_keys(const cJSON *map, txt_fault *fault) {
    enum {
        FEW = 40
    };
    int count = 0;
    for (const cJSON *entry = map->child; entry; entry = entry->next) {
        if (++count > FEW)
            return check_many_keys(map, fault);
        for (const cJSON *earlier = map->child; earlier != entry; earlier = earlier->next)
            if (*earlier->string == *entry->string && strcmp(earlier->string, entry->string) == 0)
                return fail_repeat(entry, fault);
    }
    return true;
}

static int type_of(const cJSON *item) {
    return item ? item->type & 0xff : cJSON_NULL;
}

int txt_line(const cJSON *item) {
    return item ? item->valueint : 0;
}

/* The key ends at `stop`. Most differ in their first letters, so libc's calls would cost more. */
static const cJSON *find(const cJSON *map, const char *key, char stop) {
    for (const cJSON *entry = txt_is_map(map) ? map->child : NULL; entry; entry = entry->next) {
        if (*entry->string != *key && *key != stop)
            continue;
        size_t same = 0;
        while (key[same] != stop && key[same] == entry->string[same])
            same++;
        if (key[same] == stop && !entry->string[same])
            return type_of(entry) == cJSON_NULL ? NULL : entry;
    }
    return NULL;
}

const cJSON *txt_get(const cJSON *map, const char *key) {
    return key ? find(map, key, '\0') : NULL;
}

const cJSON *txt_at(const cJSON *map, const char *path) {
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1)
        map = find(map, path, '.');
    return txt_get(map, path);
}

bool txt_is_map(const cJSON *item) {
    return type_of(item) == cJSON_Object;
}

bool txt_is_list(const cJSON *item) {
    return type_of(item) == cJSON_Array || type_of(item) == cJSON_Raw;
}

bool txt_is_quoted(const cJSON *item) {
    return type_of(item) == cJSON_String && item->valuedouble != TXT_PLAIN &&
           item->valuedouble != TXT_LETTER_FLAG;
}

bool txt_is_block(const cJSON *item) {
    return type_of(item) == cJSON_String && item->valuedouble == TXT_BLOCK;
}

const char *txt_text(const cJSON *item) {
    switch (type_of(item)) {
    case cJSON_String:
    case cJSON_Number:
        return item->valuestring;
    case cJSON_True:
        return "true";
    case cJSON_False:
        return "false";
    default:
        return NULL;
    }
}

bool txt_equals(const cJSON *item, const char *text) {
    const char *own = txt_text(item);
    return own && text && strcmp(own, text) == 0;
}

bool txt_number(const cJSON *item, double *value) {
    return txt_parse_number(txt_text(item), value);
}

bool txt_flag(const cJSON *item, bool *value) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    const char *text = txt_text(item);
    if (type_of(item) == cJSON_String && item->valuedouble == TXT_LETTER_FLAG)
        text = strcasecmp(text, "y") == 0 ? "yes" : "no";
    for (size_t i = 0; text && i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

const cJSON *txt_first(const cJSON *parent) {
    return parent ? parent->child : NULL;
}
