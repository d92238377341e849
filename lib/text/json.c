/* cJSON parses each value; a walk over the same text then adds what it leaves out. */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <strings.h>

#include "text/c_locale.h"
#include "text/scanner.h"

/* cJSON writes its last error to a global. The lock is held for one value at a time. */
static pthread_mutex_t cjson_lock = PTHREAD_MUTEX_INITIALIZER;

bool txt_fail_syntax(scanner *text) {
    enum {
        SHOWN = 24
    };
    if (!peek(text))
        return txt_fail(text->fault, SCALEPLAN_ERROR_INVALID, text->line,
                        "the JSON ends too soon. The file is cut short, or a bracket is missing.");
    int size = 0;
    while (text->at + size < text->end && (unsigned char)text->at[size] >= ' ' &&
           (size < SHOWN || (text->at[size] & 0xc0) == 0x80))
        size++;
    return txt_fail(text->fault, SCALEPLAN_ERROR_INVALID, text->line,
                    "is not valid JSON near `%.*s`. Look for a missing or extra comma, quote or "
                    "bracket. For comments or bare words, name the file .yaml.",
                    size, text->at);
}

/* cJSON ends a string at \u0000, and takes a \u without four hexadecimal digits for that. */
static bool check_escapes(const scanner *text, const char *end, bool *has_nul) {
    for (const char *at = text->at; at < end && (at = memchr(at, '\\', (size_t)(end - at)));
         at += 2) {
        if (at[1] != 'u')
            continue;
        char digits[5] = {0};
        memcpy(digits, at + 2, 4);
        *has_nul |= strcmp(digits, "0000") == 0;
        if (strspn(digits, "0123456789abcdefABCDEF") < 4 || (*has_nul && !text->lenient))
            return txt_fail(text->fault, SCALEPLAN_ERROR_INVALID,
                            txt_line_of(text->at, at, text->line),
                            "text cannot hold \\u%s. Remove it, or double the backslash.", digits);
    }
    return true;
}

static bool annotate(scanner *text, cJSON *item, int depth);

static bool annotate_entries(scanner *text, cJSON *parent, int depth) {
    if (depth >= TXT_MAX_DEPTH)
        return txt_fail_depth(text->fault, text->line);
    bool keyed = *text->at++ == '{';
    for (cJSON *entry = parent->child; entry; entry = entry->next) {
        peek(text);
        int line = text->line;
        if (keyed) {
            text->at = skip_string(text->at, text->end);
            accept(text, ':');
        }
        if (!annotate(text, entry, depth + 1))
            return false;
        entry->valueint = line;
        accept(text, ',');
    }
    accept(text, keyed ? '}' : ']');
    return !keyed || text->lenient || txt_check_keys(parent, text->fault);
}

/* Gives each value its line and each number its digits, and refuses repeated keys. */
static bool annotate(scanner *text, cJSON *item, int depth) {
    char first = peek(text);
    const char *start = text->at;
    item->valueint = text->line;
    if (first == '{' || first == '[')
        return annotate_entries(text, item, depth);
    if (first == '"') {
        text->at = skip_string(start, text->end);
        return true;
    }
    skip_word(text);
    if (item->type != cJSON_Number)
        return true;
    item->valuestring = txt_tree_text(start, (size_t)(text->at - start));
    return item->valuestring || txt_fail_memory(text->fault);
}

/* cJSON says only where it stopped. */
static void diagnose(scanner *text, const char *stopped) {
    scanner whole = *text;
    if ((*text->at == '[' || *text->at == '{') && !txt_skip_nested(&whole) &&
        (text->fault->status == SCALEPLAN_ERROR_LIMIT ||
         txt_line_of(stopped, text->end - 1, 0) == 0))
        return;
    while (stopped > text->at && (*stopped & 0xc0) == 0x80)
        stopped--;
    text->line = txt_line_of(text->at, stopped, text->line);
    text->at = stopped;
    txt_fail_syntax(text);
}

/* Parses a copy of the value up to `end`, with \ufffd for each \u0000. */
static cJSON *parse_without_nul(scanner *text, const char *end, int depth) {
    size_t size = (size_t)(end - text->at);
    char *copy = txt_tree_text(text->at, size);
    if (!copy) {
        txt_fail_memory(text->fault);
        return NULL;
    }
    for (char *at = copy; (at = strchr(at, '\\')); at += 2)
        if (strncmp(at, "\\u0000", 6) == 0)
            memcpy(at, "\\ufffd", 6); /* NOLINT(bugprone-not-null-terminated-result) */
    scanner clean = {copy, copy + size, text->line, text->fault, true};
    cJSON *item = txt_parse_value(&clean, depth);
    cJSON_free(copy);
    text->at = end;
    text->line = clean.line;
    return item;
}

cJSON *txt_parse_value(scanner *text, int depth) {
    /* cJSON would skip a byte order mark here. */
    if (!peek(text) || (*text->at & 0x80)) {
        txt_fail_syntax(text);
        return NULL;
    }
    const char *stopped = text->at;
    locale_t former = txt_enter_c_locale();
    pthread_mutex_lock(&cjson_lock);
    errno = 0;
    cJSON *item = cJSON_ParseWithLengthOpts(text->at, (size_t)(text->end - text->at), &stopped, 0);
    bool no_memory = errno == ENOMEM;
    pthread_mutex_unlock(&cjson_lock);
    txt_leave_c_locale(former);
    if (!item) {
        if (no_memory)
            txt_fail_memory(text->fault);
        else
            diagnose(text, stopped);
        return NULL;
    }
    scanner value = {text->at, stopped, text->line, text->fault, text->lenient};
    bool has_nul = false, valid = check_escapes(text, stopped, &has_nul);
    if (!valid || has_nul || !annotate(&value, item, depth)) {
        cJSON_Delete(item);
        return valid && has_nul ? parse_without_nul(text, stopped, depth) : NULL;
    }
    text->at = stopped;
    text->line = value.line;
    return item;
}

static cJSON *defer_list(scanner *text) {
    const char *start = text->at;
    int line = text->line;
    if (!txt_skip_nested(text))
        return NULL;
    cJSON *list = cJSON_CreateStringReference(start);
    if (!list) {
        txt_fail_memory(text->fault);
        return NULL;
    }
    list->type = cJSON_Raw | cJSON_IsReference;
    list->valuedouble = (double)(text->at - start);
    list->valueint = line;
    return list;
}

static bool is_listed(const char *const *keys, const char *key) {
    while (*keys && strcmp(*keys, key) != 0)
        keys++;
    return *keys;
}

static bool parse_entry(scanner *text, cJSON *map, const char *const *deferred) {
    if (peek(text) != '"')
        return txt_fail_syntax(text);
    cJSON *key = txt_parse_value(text, 1), *value = NULL;
    if (key && (accept(text, ':') || txt_fail_syntax(text))) {
        bool later = peek(text) == '[' && is_listed(deferred, key->valuestring);
        value = later ? defer_list(text) : txt_parse_value(text, 1);
        if (value && !later)
            value->valueint = key->valueint;
    }
    if (value) {
        value->string = key->valuestring;
        key->valuestring = NULL;
        cJSON_AddItemToArray(map, value);
    }
    cJSON_Delete(key);
    return value;
}

static bool parse_entries(scanner *text, cJSON *map, const char *const *deferred) {
    map->valueint = text->line;
    text->at++;
    if (accept(text, '}'))
        return true;
    do {
        if (!parse_entry(text, map, deferred))
            return false;
    } while (accept(text, ','));
    return (accept(text, '}') || txt_fail_syntax(text)) &&
           (text->lenient || txt_check_keys(map, text->fault));
}

static cJSON *parse_root(scanner *text, const char *const *deferred) {
    if (!deferred || *text->at != '{')
        return txt_parse_value(text, 0);
    cJSON *map = cJSON_CreateObject();
    if (map ? parse_entries(text, map, deferred) : txt_fail_memory(text->fault))
        return map;
    cJSON_Delete(map);
    return NULL;
}

static bool parse_document(scanner *text, cJSON *documents, const char *const *deferred) {
    if (txt_first(documents) && *text->at != '{')
        return txt_fail(text->fault, SCALEPLAN_ERROR_INVALID, text->line,
                        "has trailing text after the end of the JSON. Remove it, or look for a "
                        "bracket that closes too soon.");
    scanner again = *text;
    cJSON *document = parse_root(text, deferred);
    if (!document && text->fault->status == SCALEPLAN_ERROR_INVALID) {
        /* Only the whole document tells whether it is a manifest, in which more is allowed. */
        txt_fault strict = *text->fault;
        again.lenient = true;
        document = parse_root(&again, deferred);
        if (document && !txt_is_manifest(document)) {
            *text->fault = strict;
            cJSON_Delete(document);
            return false;
        }
        text->at = again.at;
        text->line = again.line;
    }
    return cJSON_AddItemToArray(documents, document) &&
           (!txt_is_manifest(document) || txt_settle(document, true, text->fault));
}

cJSON *txt_parse_json(const char *text, size_t size, int line, const char *const *deferred,
                      txt_fault *fault) {
    scanner rest = {text, text + size, line, fault, false};
    cJSON *documents = cJSON_CreateArray();
    bool parsed = documents || txt_fail_memory(fault);
    while (parsed && peek(&rest))
        parsed = parse_document(&rest, documents, deferred);
    if (parsed)
        return documents;
    cJSON_Delete(documents);
    return NULL;
}

bool txt_is_json(const char *name, const char *text, size_t size) {
    const char *suffix = strrchr(name, '.');
    if (suffix && (strcasecmp(suffix, ".yaml") == 0 || strcasecmp(suffix, ".yml") == 0))
        return false;
    scanner start = {text, text + size, 1, NULL, false};
    accept(&start, '[');
    bool opens = accept(&start, '{');
    /* With a comment it is not JSON, but the advice for JSON is what helps. */
    return (opens && accept(&start, '"')) ||
           (peek(&start) == '/' && start.end - start.at > 1 && start.at[1] == '/');
}
