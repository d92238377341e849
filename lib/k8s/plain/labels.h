/* Pods' labels, and which Pods a label selector chooses, without trying each against each. */
#ifndef SCALEPLAN_K8S_PLAIN_LABELS_H
#define SCALEPLAN_K8S_PLAIN_LABELS_H

#include "k8s/plain/table.h"
#include "text/tree.h"

typedef struct plain_labels {
    plain_table sets;                /* a namespace with labels, and the plain_list of its Pods */
    plain_table index;               /* a plain_list of sets for each label; made on first use */
    size_t indexed, indexed_for_all; /* the sets that are there by namespace, and without one */
    txt_buffer key;
    plain_list candidates, found;
    bool failed; /* memory ran out */
} plain_labels;

plain_labels plain_labels_make(void);
void plain_labels_free(plain_labels *labels);
/* The number of the set; TXT_NONE without memory. */
size_t plain_labels_add(plain_labels *labels, const char *space, const cJSON *map);
bool plain_labels_add_pod(plain_labels *labels, size_t set, size_t pod);
/* A label's value, which is *size bytes with no NUL after them; NULL if the set lacks it. */
const char *plain_labels_value(const plain_labels *labels, size_t set, const char *key,
                               size_t *size);
/* The Pods that a selector chooses in a namespace, or for NULL in all; valid until the next call.
 * As in Kubernetes, an empty selector chooses all, and an absent one none. */
const plain_list *plain_labels_select(plain_labels *labels, const char *space,
                                      const cJSON *selector);

#endif
