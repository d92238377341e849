/* libyaml's events, as a cJSON tree. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "text/names.h"
#include "text/parse.h"

/* What aliases may add to the tree, in bytes: a start, so much for each byte of text, and at most.
 */
enum {
    ALIAS_BYTES = 16 << 20,
    ALIAS_BYTES_PER_BYTE = 256,
    MAX_ALIAS_BYTES = 512 << 20
};

typedef struct composer {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    int first_line;
    txt_fault *fault;
    txt_names anchor_names;
    struct anchor {
        cJSON *copy; /* since txt_settle changes each document in place */
    } * anchors;
    size_t anchor_capacity;
    int64_t budget;
} composer;

static int line_of(const composer *yaml, yaml_mark_t mark) {
    size_t line = mark.line + (size_t)yaml->first_line;
    return line < INT_MAX ? (int)line : INT_MAX;
}

static bool refuse(composer *yaml, int line, const char *message) {
    return txt_fail(yaml->fault, SCALEPLAN_ERROR_INVALID, line, "%s", message);
}

static bool fail_syntax(composer *yaml) {
    const yaml_parser_t *parser = &yaml->parser;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return txt_fail_memory(yaml->fault);
    int line = parser->error == YAML_READER_ERROR
                   ? txt_line_of(yaml->text, yaml->text + parser->problem_offset, yaml->first_line)
                   : line_of(yaml, parser->problem_mark);
    bool tab = strstr(parser->problem, "tab") ||
               (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t');
    const char *fix =
        tab ? "Indent with spaces, not tabs." : "Check the indentation, quotes and brackets there.";
    if (!parser->context)
        return txt_fail(yaml->fault, SCALEPLAN_ERROR_INVALID, line, "is not valid YAML: %s. %s",
                        parser->problem, fix);
    return txt_fail(yaml->fault, SCALEPLAN_ERROR_INVALID, line,
                    "is not valid YAML: %s, %s that begins on line %d. %s", parser->problem,
                    parser->context, line_of(yaml, parser->context_mark), fix);
}

static bool advance(composer *yaml) {
    yaml_event_delete(&yaml->event);
    return yaml_parser_parse(&yaml->parser, &yaml->event) || fail_syntax(yaml);
}

/* Takes what copying `item` would need from the budget, before anything is allocated. */
static bool charge(composer *yaml, const cJSON *item, int depth, int line) {
    if (depth > TXT_MAX_DEPTH)
        return txt_fail_depth(yaml->fault, line);
    yaml->budget -= (int64_t)(2 * sizeof *item + (item->string ? strlen(item->string) : 0) +
                              (item->valuestring ? strlen(item->valuestring) : 0));
    if (yaml->budget < 0)
        return txt_fail(yaml->fault, SCALEPLAN_ERROR_LIMIT, line,
                        "its aliases multiply to far more than the file holds. Use fewer levels "
                        "of aliases, or a count in place of copies.");
    TXT_EACH(entry, item) {
        if (!charge(yaml, entry, depth + 1, line))
            return false;
    }
    return true;
}

static cJSON *copy(composer *yaml, const cJSON *item, int depth, int line) {
    if (!charge(yaml, item, depth, line))
        return NULL;
    cJSON *duplicate = cJSON_Duplicate(item, true);
    if (duplicate)
        duplicate->valueint = line;
    else
        txt_fail_memory(yaml->fault);
    return duplicate;
}

static cJSON *compose_alias(composer *yaml, int depth, int line) {
    const char *name = (const char *)yaml->event.data.alias.anchor;
    size_t number = txt_names_find(&yaml->anchor_names, name);
    if (number != TXT_NONE && yaml->anchors[number].copy)
        return copy(yaml, yaml->anchors[number].copy, depth, line);
    txt_fail(yaml->fault, SCALEPLAN_ERROR_INVALID, line,
             "the alias *%.80s names no finished anchor. Define &%.80s above it.", name, name);
    return NULL;
}

static bool is_null(const char *text) {
    return !*text || strcmp(text, "~") == 0 || strcmp(text, "null") == 0 ||
           strcmp(text, "Null") == 0 || strcmp(text, "NULL") == 0;
}

static char *copy_without_nul(const char *text, size_t size) {
    txt_buffer clean = {0};
    for (size_t at = 0; at <= size; at += strlen(text + at) + 1)
        txt_printf(&clean, "%s%s", at ? "\xef\xbf\xbd" : "", text + at);
    char *copy = clean.failed ? NULL : txt_tree_text(clean.data, clean.size);
    txt_buffer_free(&clean);
    return copy;
}

static bool fill_scalar(composer *yaml, cJSON *item) {
    const char *text = (const char *)yaml->event.data.scalar.value;
    const char *tag = (const char *)yaml->event.data.scalar.tag;
    size_t size = yaml->event.data.scalar.length;
    bool plain = yaml->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                 !(tag && strcmp(tag, YAML_STR_TAG) == 0);
    /* Null keeps its text too, since it may turn out to be a key. */
    item->type = plain && is_null(text) ? cJSON_NULL : cJSON_String;
    bool block = yaml->event.data.scalar.style == YAML_LITERAL_SCALAR_STYLE;
    item->valuedouble = plain ? TXT_PLAIN : block ? TXT_BLOCK : TXT_QUOTED;
    bool has_nul = strlen(text) != size;
    item->type |= has_nul ? TXT_HAD_NUL : 0;
    item->valuestring = has_nul ? copy_without_nul(text, size) : txt_tree_text(text, size);
    return item->valuestring || txt_fail_memory(yaml->fault);
}

static cJSON *compose(composer *yaml, int depth);

static bool fill_list(composer *yaml, cJSON *list, int depth) {
    list->type = cJSON_Array;
    while (advance(yaml)) {
        if (yaml->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!cJSON_AddItemToArray(list, compose(yaml, depth + 1)))
            break;
    }
    return false;
}

static bool add_entry(composer *yaml, cJSON *map, int depth) {
    cJSON *key = compose(yaml, depth + 1), *value = NULL;
    if (key && !key->valuestring)
        refuse(yaml, txt_line(key), "a key must be text, not a list or a map. Put it in quotes.");
    else if (key && advance(yaml))
        value = compose(yaml, depth + 1);
    if (value) {
        value->type |= (txt_is_quoted(key) ? 0 : TXT_PLAIN_KEY) | (key->type & TXT_HAD_NUL);
        value->valueint = key->valueint;
        value->string = key->valuestring;
        key->valuestring = NULL;
        cJSON_AddItemToArray(map, value);
    }
    cJSON_Delete(key);
    return value;
}

static bool fill_map(composer *yaml, cJSON *map, int depth) {
    map->type = cJSON_Object;
    bool filled = advance(yaml);
    while (filled && yaml->event.type != YAML_MAPPING_END_EVENT)
        filled = add_entry(yaml, map, depth) && advance(yaml);
    return filled;
}

/* Gives the current event's anchor its number, or TXT_NONE if it has none. */
static bool open_anchor(composer *yaml, size_t *number) {
    const yaml_event_t *event = &yaml->event;
    const yaml_char_t *name = event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                              : event->type == YAML_MAPPING_START_EVENT
                                  ? event->data.mapping_start.anchor
                                  : event->data.sequence_start.anchor;
    *number = TXT_NONE;
    if (!name)
        return true;
    struct anchor *anchors =
        txt_grow(yaml->anchors, &yaml->anchor_capacity, yaml->anchor_names.count, sizeof *anchors);
    if (anchors) {
        yaml->anchors = anchors;
        *number = txt_names_add(&yaml->anchor_names, (const char *)name);
    }
    return *number != TXT_NONE || txt_fail_memory(yaml->fault);
}

static bool fill(composer *yaml, cJSON *item, int depth) {
    size_t anchor = TXT_NONE;
    if (!open_anchor(yaml, &anchor))
        return false;
    if (yaml->event.type != YAML_SCALAR_EVENT && depth >= TXT_MAX_DEPTH)
        return txt_fail_depth(yaml->fault, txt_line(item));
    bool filled = yaml->event.type == YAML_SCALAR_EVENT          ? fill_scalar(yaml, item)
                  : yaml->event.type == YAML_MAPPING_START_EVENT ? fill_map(yaml, item, depth)
                                                                 : fill_list(yaml, item, depth);
    if (!filled || anchor == TXT_NONE)
        return filled;
    cJSON_Delete(yaml->anchors[anchor].copy);
    yaml->anchors[anchor].copy = copy(yaml, item, depth, txt_line(item));
    return yaml->anchors[anchor].copy;
}

/* The value that the current event begins; that is then its last event. */
static cJSON *compose(composer *yaml, int depth) {
    int line = line_of(yaml, yaml->event.start_mark);
    if (yaml->event.type == YAML_ALIAS_EVENT)
        return compose_alias(yaml, depth, line);
    cJSON *item = cJSON_CreateNull();
    if (!item) {
        txt_fail_memory(yaml->fault);
        return NULL;
    }
    item->valueint = line;
    if (fill(yaml, item, depth))
        return item;
    cJSON_Delete(item);
    return NULL;
}

static bool compose_documents(composer *yaml, cJSON *documents) {
    while (advance(yaml)) {
        if (yaml->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (yaml->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        cJSON *document = advance(yaml) ? compose(yaml, 0) : NULL;
        if (!document)
            break;
        if (cJSON_IsNull(document)) {
            cJSON_Delete(document);
            continue;
        }
        cJSON_AddItemToArray(documents, document);
        if (!txt_settle(document, txt_is_manifest(document), yaml->fault))
            break;
    }
    return false;
}

/* libyaml compares each %TAG directive with all before it, before it gives any event. */
static bool check_directives(const char *text, size_t size, int line, txt_fault *fault) {
    enum {
        MOST = 1000
    };
    int count = 0;
    for (const char *at = text, *end = text + size; (at = memchr(at, '%', (size_t)(end - at)));
         at++)
        if (end - at > 4 && memcmp(at, "%TAG", 4) == 0 && (at[4] == ' ' || at[4] == '\t') &&
            ++count > MOST)
            return txt_fail(fault, SCALEPLAN_ERROR_LIMIT, txt_line_of(text, at, line),
                            "has more than %d %%TAG directives. Remove them.", MOST);
    return true;
}

cJSON *txt_parse_yaml(const char *text, size_t size, int line, txt_fault *fault) {
    if (!check_directives(text, size, line, fault))
        return NULL;
    composer yaml = {.text = text, .first_line = line, .fault = fault};
    yaml.budget = ALIAS_BYTES + ALIAS_BYTES_PER_BYTE * (int64_t)size;
    if (yaml.budget > MAX_ALIAS_BYTES)
        yaml.budget = MAX_ALIAS_BYTES;
    cJSON *documents = cJSON_CreateArray();
    if (!documents || !yaml_parser_initialize(&yaml.parser)) {
        cJSON_Delete(documents);
        txt_fail_memory(fault);
        return NULL;
    }
    yaml_parser_set_input_string(&yaml.parser, (const unsigned char *)text, size);
    if (!compose_documents(&yaml, documents)) {
        cJSON_Delete(documents);
        documents = NULL;
    }
    for (size_t i = 0; i < yaml.anchor_names.count; i++)
        cJSON_Delete(yaml.anchors[i].copy);
    free(yaml.anchors);
    txt_names_free(&yaml.anchor_names);
    yaml_event_delete(&yaml.event);
    yaml_parser_delete(&yaml.parser);
    return documents;
}
