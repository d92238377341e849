/* Pods' labels, and which Pods a label selector chooses, without trying each against each. */
#ifndef SCALEPLAN_K8S_PLAIN_LABELS_H
#define SCALEPLAN_K8S_PLAIN_LABELS_H

#include "k8s/plain/table.h"
#include "text/tree.h"

/* Start from {0}. */
typedef struct plain_list {
    size_t *at;
    size_t count, capacity;
} plain_list;

bool plain_list_add(plain_list *list, size_t number);

typedef struct plain_labels {
    plain_table sets;       /* a namespace with labels, and the plain_list of its Pods */
    plain_table pairs;      /* a namespace with one label or none, and the plain_list of its sets */
    size_t indexed_for_all; /* the sets that are also among the pairs with no namespace */
    txt_buffer key;
    plain_list found;
    bool failed; /* memory ran out */
} plain_labels;

plain_labels plain_labels_make(void);
void plain_labels_free(plain_labels *labels);
/* The number of the set; TXT_NONE without memory. */
size_t plain_labels_add(plain_labels *labels, const char *space, const cJSON *map);
bool plain_labels_add_pod(plain_labels *labels, size_t set, size_t pod);
/* The Pods that a selector chooses in a namespace, or for NULL in all; valid until the next call.
 * As in Kubernetes, an empty selector chooses all, and an absent one none. */
const plain_list *plain_labels_select(plain_labels *labels, const char *space,
                                      const cJSON *selector);
/* Appends text that is equal only for equal trees. */
void plain_put_tree(txt_buffer *key, const cJSON *tree);

#endif
