/* Reading a manifest's fields, for both layers. What is absent or null is left at its default; what
 * is of the wrong type is an error on the loader, with its line. */
#ifndef SCALEPLAN_K8S_MANIFEST_H
#define SCALEPLAN_K8S_MANIFEST_H

#include "io/reader.h"

/* The input that a tree came from. */
typedef struct k8s_source {
    scaleplan_loader *loader;
    uint64_t tag; /* any line of it */
    int line;     /* for a tree parsed from a one-line string, that string's line; else 0 */
} k8s_source;

/* Where `item` is; the source's own tag for NULL. */
uint64_t k8s_tag(k8s_source source, const cJSON *item);
/* Fails with "KEY must be `expected`, but is ...", or with Helm's command for a template. */
bool k8s_fail_field(k8s_source source, const cJSON *item, const char *expected);
/* Fails if any text under `item` is a Helm action. */
bool k8s_check_rendered(k8s_source source, const cJSON *item);

/* Each follows a dotted `path`, all of whose steps must be maps. */
bool k8s_read_map(k8s_source source, const cJSON *parent, const char *path, const cJSON **map);
bool k8s_read_list(k8s_source source, const cJSON *parent, const char *path, const cJSON **list);
/* Each takes the item itself, which may be NULL. */
bool k8s_read_text(k8s_source source, const cJSON *item, const char **text);
bool k8s_read_flag(k8s_source source, const cJSON *item, bool *flag);
/* A number or a quantity, not negative. */
bool k8s_read_quantity(k8s_source source, const cJSON *item, double *amount);
/* A whole number from `least` to 2^31 - 1. */
bool k8s_read_whole(k8s_source source, const cJSON *item, double least, double *number);
/* Parses text that holds YAML or JSON, such as serveConfigV2. The caller deletes *documents, whose
 * first child is the value; *inner is the source to read it with. */
bool k8s_read_embedded(k8s_source source, const cJSON *item, cJSON **documents, k8s_source *inner);

/* The entry of a list of maps whose `key` is `value`, such as a condition by its type. */
const cJSON *k8s_find(const cJSON *list, const char *key, const char *value);
/* Whether `live` says all that `stated` does. The API server sorts keys, adds defaults, drops what
 * is empty and respells quantities. If `lists_grow`, it may also have appended to lists. */
bool k8s_is_applied(const cJSON *stated, const cJSON *live, bool lists_grow);

#endif
