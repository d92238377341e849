/* An object as it is read, and the rows of the tables that say who reads each kind. */
#ifndef SCALEPLAN_K8S_PLAIN_OBJECT_H
#define SCALEPLAN_K8S_PLAIN_OBJECT_H

#include "k8s/plain/plain.h"

/* Why waiting work is not planned for. */
typedef enum plain_hold {
    PLAIN_NOT_HELD,
    PLAIN_HOLD_GATE,
    PLAIN_HOLD_SUSPENDED,
    PLAIN_HOLD_SCHEDULE,
    PLAIN_HOLD_DEPENDENCY,
    PLAIN_HOLD_CHECK,
    PLAIN_HOLD_QUORUM,
    PLAIN_HOLD_CLAIM,
    PLAIN_HOLD_VOLUME
} plain_hold;

typedef struct plain_object {
    const char *version, *kind, *space, *name;
    const cJSON *root, *metadata, *spec, *status;
    const cJSON *claim_templates; /* of the volumes that each of its Pods gets */
    uint64_t tag;
    plain_hold hold; /* what holds the object that it is part of */
    bool is_checked; /* its template has had its findings */
} plain_object;

/* False with no fault: memory ran out. */
typedef bool plain_reader(plain_cluster *cluster, const plain_object *object, txt_fault *fault);

/* A table of these ends with a row that has no kind. */
typedef struct plain_kind {
    const char *group; /* the part of apiVersion before the slash; NULL for Kubernetes' own */
    const char *kind;
    plain_reader *read;
} plain_kind;

#endif
