/* The one reader of a Pod's spec: what it asks for (requests.h), and where it may go. It needs no
 * cluster, so the simulator's traces and the Ray layer use it too. */
#ifndef SCALEPLAN_K8S_PLAIN_SPEC_H
#define SCALEPLAN_K8S_PLAIN_SPEC_H

#include "k8s/plain/requests.h"

#define PLAIN_REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"

/* The trees are the spec's own. Preferences are left out: they never keep a Pod from a Node. */
typedef struct plain_placement {
    const cJSON *node_selector, *node_affinity, *tolerations;
    const cJSON *spread, *affinity, *anti_affinity; /* lists of rules; NULL if none must hold */
    const cJSON *node_name; /* left NULL; set it where the name is a wish, as in a template */
    double priority;        /* NaN until admission has set it */
} plain_placement;

/* Checks only that each part is a map or a list, as it should be. */
bool plain_read_placement(const cJSON *spec, plain_placement *placement, txt_fault *fault);
/* Checks what the parts hold. After that, writing them can fail only for lack of memory. */
bool plain_check_placement(const plain_placement *placement, txt_fault *fault);

typedef struct plain_toleration {
    const char *key, *value, *effect; /* each is NULL for any */
    bool compares;                    /* by Gt or Lt, which a problem cannot express */
} plain_toleration;

bool plain_read_toleration(const cJSON *tree, plain_toleration *toleration, txt_fault *fault);
/* For taints that come from problem files, and so have no effect: they have whichever one a
 * toleration of their key names, and are NoSchedule to a toleration of every key. */
bool plain_tolerate_stated_taints(const plain_placement *placement, scaleplan_record *demand,
                                  txt_fault *fault);

/* Whether an entry of topologySpreadConstraints need not hold. */
bool plain_is_preference(const cJSON *rule);

/* selectors.c. With a NULL record, these only check. */
bool plain_write_label_selector(const cJSON *selector, scaleplan_record *term, txt_fault *fault);
bool plain_write_selector(const plain_placement *placement, scaleplan_record *demand,
                          txt_fault *fault);
scaleplan_record *plain_add_condition(scaleplan_record *term, const char *key,
                                      scaleplan_operator test);

#endif
