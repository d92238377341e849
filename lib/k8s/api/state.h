/* What k8s_reader keeps in the loader, for the public calls of this folder. */
#ifndef SCALEPLAN_K8S_API_STATE_H
#define SCALEPLAN_K8S_API_STATE_H

#include "k8s/api/reader.h"
#include "k8s/ray/ray.h"

typedef enum k8s_layer {
    K8S_LAYER_OPEN, /* until an option, a Ray resource or the end of the inputs settles it */
    K8S_LAYER_RAY,
    K8S_LAYER_KUBERNETES
} k8s_layer;

typedef struct k8s_state {
    k8s_layer layer;
    ray_cluster ray;
    struct plain_cluster *plain;
    uint64_t first_node; /* where the first Node is; 0 if there is none */
} k8s_state;

/* Adds the findings of the inputs and of the problem to a report's root, or those that bear on a
 * plan to its root. `state` is NULL where the inputs hold no manifest. */
bool k8s_add_findings(k8s_state *state, scaleplan_loader *loader, const scaleplan_problem *problem,
                      scaleplan_record *root);
/* The part of that about misspelt resources. `ray` is NULL on other layers. */
bool k8s_add_misspellings(const ray_cluster *ray, const scaleplan_loader *loader,
                          const scaleplan_problem *problem, scaleplan_record *root);

#endif
