/* The field table as a JSON Schema, for editors. It allows the clean spelling of each value: the
 * readers also take numbers in quotes, and choices in any letter case. */
#include <math.h>

#include <scaleplan/io.h>

#include "io/encode.h"
#include "text/escape.h"
#include "text/number.h"

/* What the table does not describe. A YAML scalar is text wherever text is wanted. */
static const char shared_definitions[] =
    "    \"text\": {\"type\": [\"string\", \"number\", \"boolean\"]},\n"
    "    \"texts\": {\"anyOf\": [{\"$ref\": \"#/definitions/text\"},\n"
    "      {\"type\": \"array\", \"items\": {\"$ref\": \"#/definitions/text\"}}]},\n"
    "    \"amount\": {\"type\": [\"number\", \"string\"], \"minimum\": 0,\n"
    "      \"pattern\": "
    "\"^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$\"}";
static const char selector_definitions[] =
    ",\n    \"tests\": {\"type\": \"object\", \"minProperties\": 1, \"additionalProperties\": "
    "false,\n"
    "      \"properties\": {\"in\": {\"$ref\": \"#/definitions/texts\"},\n"
    "        \"not\": {\"$ref\": \"#/definitions/texts\"}, \"exists\": {\"type\": \"boolean\"},\n"
    "        \"gt\": {\"type\": \"number\"}, \"lt\": {\"type\": \"number\"}}},\n"
    "    \"term\": {\"type\": \"object\", \"additionalProperties\": {\"anyOf\": [\n"
    "      {\"$ref\": \"#/definitions/texts\"}, {\"$ref\": \"#/definitions/tests\"},\n"
    "      {\"type\": \"array\", \"items\": {\"$ref\": \"#/definitions/tests\"}}]}}";

static void put_name(txt_buffer *json, scaleplan_kind kind) {
    for (const char *at = scaleplan_kind_name(kind); *at; at++)
        txt_append(json, *at == ' ' ? "_" : at, 1);
}

static void put_reference(txt_buffer *json, scaleplan_kind kind) {
    txt_put(json, "{\"$ref\": \"#/definitions/");
    put_name(json, kind);
    txt_put(json, "\"}");
}

static void put_bound(txt_buffer *json, const char *key, double bound) {
    if (isfinite(bound)) {
        io_encode_key(json, key);
        txt_put(json, txt_format_number(bound).text);
    }
}

static void put_number(txt_buffer *json, scaleplan_kind kind, scaleplan_field field, bool whole) {
    txt_printf(json, "{\"type\": \"%s\"", whole ? "integer" : "number");
    put_bound(json, "minimum", scaleplan_field_minimum(kind, field));
    put_bound(json, "maximum", scaleplan_field_maximum(kind, field));
    txt_put(json, "}");
}

static void put_choices(txt_buffer *json, scaleplan_kind kind, scaleplan_field field) {
    const char *choice;
    txt_put(json, "{\"enum\": [");
    for (size_t i = 0; (choice = scaleplan_field_choice(kind, field, i)); i++) {
        io_encode_comma(json);
        txt_put_json(json, choice);
    }
    txt_put(json, "]}");
}

static void put_map(txt_buffer *json, scaleplan_kind kind, scaleplan_field field) {
    scaleplan_form form = scaleplan_field_form(kind, field);
    txt_put(json, "{\"type\": \"object\", \"additionalProperties\": ");
    if (form == SCALEPLAN_FORM_COUNTS)
        put_number(json, kind, field, true);
    else if (form == SCALEPLAN_FORM_LABELS)
        txt_put(json, "{\"type\": [\"string\", \"number\", \"boolean\", \"null\"]}");
    else if (field == SCALEPLAN_FIELD_USED)
        txt_put(json, "{\"anyOf\": [{\"$ref\": \"#/definitions/amount\"}, "
                      "{\"type\": \"array\", \"items\": {\"$ref\": \"#/definitions/amount\"}}]}");
    else
        txt_put(json, "{\"$ref\": \"#/definitions/amount\"}");
    txt_put(json, "}");
}

static void put_records(txt_buffer *json, scaleplan_kind kind, scaleplan_field field) {
    scaleplan_kind child = scaleplan_field_child(kind, field);
    if (child == SCALEPLAN_KIND_TERM) {
        txt_put(json, "{\"$ref\": \"#/definitions/term\"}, "
                      "{\"type\": \"array\", \"items\": {\"$ref\": \"#/definitions/term\"}}");
    } else if (child == SCALEPLAN_KIND_DEVICE) {
        txt_put(
            json,
            "{\"type\": \"object\", \"additionalProperties\": {\"type\": \"array\", \"items\": ");
        put_map(json, child, SCALEPLAN_FIELD_DEMANDS);
        txt_put(json, "}}");
    } else {
        txt_put(json, "{\"type\": \"array\", \"items\": ");
        put_reference(json, child);
        put_bound(json, "maxItems", scaleplan_field_maximum(kind, field));
        txt_put(json, "}");
    }
}

static void put_form(txt_buffer *json, scaleplan_kind kind, scaleplan_field field) {
    scaleplan_form form = scaleplan_field_form(kind, field);
    if (form == SCALEPLAN_FORM_TEXT || form == SCALEPLAN_FORM_TEXTS)
        txt_printf(json, "{\"$ref\": \"#/definitions/%s\"}",
                   form == SCALEPLAN_FORM_TEXT ? "text" : "texts");
    else if (form == SCALEPLAN_FORM_NUMBER || form == SCALEPLAN_FORM_INTEGER)
        put_number(json, kind, field, form == SCALEPLAN_FORM_INTEGER);
    else if (form == SCALEPLAN_FORM_FLAG)
        txt_put(json, "{\"type\": \"boolean\"}");
    else if (form == SCALEPLAN_FORM_CHOICE)
        put_choices(json, kind, field);
    else if (form == SCALEPLAN_FORM_RECORD)
        put_reference(json, scaleplan_field_child(kind, field));
    else if (form == SCALEPLAN_FORM_RECORDS)
        put_records(json, kind, field);
    else
        put_map(json, kind, field);
}

/* A file may only add to a type or a node that another file gives in full. */
static bool is_required(scaleplan_kind kind, scaleplan_field field) {
    return scaleplan_field_required(kind, field) &&
           !(kind == SCALEPLAN_KIND_NODE_TYPE && field == SCALEPLAN_FIELD_RESOURCES) &&
           !(kind == SCALEPLAN_KIND_NODE && field == SCALEPLAN_FIELD_TYPE);
}

static void put_kind(txt_buffer *json, scaleplan_kind kind) {
    scaleplan_field field;
    txt_put(json, ",\n    \"");
    put_name(json, kind);
    txt_put(json, "\": {\"type\": \"object\", \"additionalProperties\": false, \"required\": [");
    for (size_t i = 0; (field = scaleplan_kind_field_at(kind, i)); i++) {
        if (is_required(kind, field)) {
            io_encode_comma(json);
            txt_put_json(json, scaleplan_field_name(kind, field));
        }
    }
    txt_put(json, "], \"properties\": {");
    for (size_t i = 0; (field = scaleplan_kind_field_at(kind, i)); i++) {
        txt_printf(json, "%s\n      \"%s\": {\"description\": ", i ? "," : "",
                   scaleplan_field_name(kind, field));
        txt_put_json(json, scaleplan_field_help(kind, field));
        txt_put(json, ",\n        \"anyOf\": [");
        put_form(json, kind, field);
        txt_put(json, is_required(kind, field) ? "]}" : ", {\"type\": \"null\"}]}");
    }
    if (scaleplan_field_form(kind, SCALEPLAN_FIELD_VERSION))
        txt_put(json, ",\n      \"$schema\": {\"type\": \"string\"}");
    txt_put(json, "}}");
}

static void put_kinds(txt_buffer *json, scaleplan_kind kind, uint64_t *written) {
    if (!kind || kind == SCALEPLAN_KIND_TERM || kind == SCALEPLAN_KIND_DEVICE ||
        *written >> kind & 1)
        return;
    *written |= (uint64_t)1 << kind;
    put_kind(json, kind);
    scaleplan_field field;
    for (size_t i = 0; (field = scaleplan_kind_field_at(kind, i)); i++)
        put_kinds(json, scaleplan_field_child(kind, field), written);
}

scaleplan_status scaleplan_json_schema(scaleplan_kind kind, char **json, scaleplan_error **error) {
    *json = NULL;
    if (!scaleplan_field_form(kind, SCALEPLAN_FIELD_VERSION))
        return txt_error(error, SCALEPLAN_ERROR_INVALID,
                         "only problems, plans and trackers have a schema.");
    txt_buffer schema = {0};
    txt_printf(&schema,
               "{\n  \"$schema\": \"http://json-schema.org/draft-07/schema#\",\n"
               "  \"title\": \"scaleplan %s\",\n  \"allOf\": [",
               scaleplan_kind_name(kind));
    put_reference(&schema, kind);
    txt_printf(&schema, "],\n  \"definitions\": {\n%s%s", shared_definitions,
               kind == SCALEPLAN_KIND_PROBLEM ? selector_definitions : "");
    uint64_t written = 0;
    put_kinds(&schema, kind, &written);
    txt_put(&schema, "\n  }\n}\n");
    return txt_deliver(&schema, json, error);
}
