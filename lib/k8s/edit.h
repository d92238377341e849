/* Editing a copy of a manifest, as an operator does before it makes Pods. Each call returns NULL
 * without memory, or if it is given NULL, so that a chain of them is checked once. A NULL key
 * appends to a list. */
#ifndef SCALEPLAN_K8S_EDIT_H
#define SCALEPLAN_K8S_EDIT_H

#include "text/tree.h"

/* The map or the list under `key`; a new one takes the place of anything else. */
cJSON *k8s_open_map(cJSON *parent, const char *key);
cJSON *k8s_open_list(cJSON *parent, const char *key);

/* These replace what is under `key`. */
cJSON *k8s_put_text(cJSON *parent, const char *key, const char *text);
cJSON *k8s_put_number(cJSON *parent, const char *key, double number);
cJSON *k8s_put_copy(cJSON *parent, const char *key, const cJSON *tree);

#endif
