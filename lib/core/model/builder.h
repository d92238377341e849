/* What the steps of sp_model_build tell each other: items, then capacities and offers, then which
 * offers each item is eligible for. */
#ifndef SCALEPLAN_MODEL_BUILDER_H
#define SCALEPLAN_MODEL_BUILDER_H

#include "model/model.h"

/* How the instance holds one of the rules' resources. */
typedef struct sp_resource {
    size_t askers;                    /* 0 if no item needs it */
    size_t dense, sparse, device_set; /* its index as each, or SP_NONE */
    bool shared;                      /* some item takes a share of one device */
} sp_resource;

/* A node's own amount of a sparse resource. */
typedef struct sp_override {
    sp_term term;
    size_t next; /* plus 1 */
} sp_override;

typedef struct sp_vocabulary {
    sp_resource *resources;
    sp_names counters;   /* ids to the sparse resources that count them */
    sp_names label_keys; /* that selectors look at */
    SP_VECTOR(int64_t) sparse_default;
    SP_VECTOR(sp_override) overrides;
    size_t *first_override; /* by node, plus 1 */
    SP_VECTOR(const sp_shape *) rules;
    SP_VECTOR(const sp_host *) kinds;
    sp_names kind_fingerprints, capacity_fingerprints;
    SP_VECTOR(const sp_capacity *) capacities;
    sp_indices kind_sites; /* by kind, if the work has a topology */
    SP_VECTOR(struct sp_node_resource) node_resources;
    size_t *first_node_resource; /* by tally, plus 1; NULL if there is none */
    size_t *kind_of;             /* by host class, plus 1 */
    uint8_t *admitted;           /* the instance's */
} sp_vocabulary;

static inline int sp_term_order(const void *context, size_t a, size_t b) {
    const sp_term *terms = context;
    return SP_ORDER(terms[a].resource, terms[b].resource);
}

void sp_model_set_on_node(sp_model *model, size_t node, sp_term amount);
/* node_rules.c: the terms that a check gives an item, and then the amounts on nodes. */
size_t sp_model_node_terms(sp_model *model, const sp_check *check, sp_term terms[2]);
void sp_model_count_residents(sp_model *model);

void sp_model_add_items(sp_model *model, const bool *included);
/* The same number for hosts that the items cannot tell apart. */
size_t sp_model_capacity(sp_model *model, sp_host_id id);
void sp_model_add_offers(sp_model *model);
void sp_model_add_eligible(sp_model *model);

#endif
