/* JSON and YAML as cJSON trees that know their lines. Free a tree with cJSON_Delete.
 *
 * Read them with the calls below rather than cJSON's: a YAML scalar is text until a field gives it
 * a type, and a JSON number keeps its digits. Every call accepts NULL and a value of the wrong
 * type. No map in a tree repeats a key; aliases and merge keys are resolved. A document that has a
 * kind or an apiVersion is read as kubectl reads it, with U+FFFD for a NUL. */
#ifndef SCALEPLAN_TEXT_TREE_H
#define SCALEPLAN_TEXT_TREE_H

#include <cJSON.h>

#include "text/source.h"

#define TXT_MAX_DEPTH 128

/* Each takes valid UTF-8 whose first line is numbered `line`, and returns the list of its
 * documents, empty ones left out, or NULL with a fault. */
cJSON *txt_parse_yaml(const char *text, size_t size, int line, txt_fault *fault);
/* A list directly under one of the `deferred` keys (NULL, or a list that ends in NULL) of a
 * document is left in `text`, which must then outlive the tree: only txt_cursor can read it. */
cJSON *txt_parse_json(const char *text, size_t size, int line, const char *const *deferred,
                      txt_fault *fault);
/* Whether the input of that name is to be parsed as JSON. */
bool txt_is_json(const char *name, const char *text, size_t size);

/* Where the value, or in a map its key, begins; 0 for NULL. */
int txt_line(const cJSON *item);
/* A map's value; NULL if it is absent or null. */
const cJSON *txt_get(const cJSON *map, const char *key);
/* The same through keys joined by dots: "spec.template.spec". */
const cJSON *txt_at(const cJSON *map, const char *path);

bool txt_is_map(const cJSON *item);
/* True for a deferred list too. */
bool txt_is_list(const cJSON *item);
/* Whether a scalar is text for certain: in quotes, or a YAML block. */
bool txt_is_quoted(const cJSON *item);
/* Whether it is a YAML literal block (|), whose lines are those after its key's. */
bool txt_is_block(const cJSON *item);
/* A scalar as it was written ("8", "true"); NULL for null, a list or a map. */
const char *txt_text(const cJSON *item);
bool txt_equals(const cJSON *item, const char *text);
/* These leave *value alone unless they return true. Quotes do not matter. */
bool txt_number(const cJSON *item, double *value);
/* true, yes and on, or false, no and off, in any letter case; in a manifest also y or n. */
bool txt_flag(const cJSON *item, bool *value);

/* Told of an entry of a manifest that replaced an earlier value of its key, perhaps by a merge. */
typedef bool txt_repeat_visitor(void *context, const cJSON *entry, bool by_merge);
/* Visits each until one returns false. Call it after any deferred list has been read. */
bool txt_each_repeat(const cJSON *item, txt_repeat_visitor *visit, void *context);

/* The first entry of a list or a map, or NULL. A map's entry has its key in ->string. */
const cJSON *txt_first(const cJSON *parent);
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here */
#define TXT_EACH(item, parent) for (const cJSON *item = txt_first(parent); item; item = item->next)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
