/* What the steps of sp_model_build tell each other: items, then rooms and offers, then reaches. */
#ifndef SCALEPLAN_MODEL_VOCABULARY_H
#define SCALEPLAN_MODEL_VOCABULARY_H

#include "model/model.h"

/* A resource that some item needs. */
typedef struct sp_resource {
    const char *name;
    size_t askers;
    size_t dense, sparse, device_set; /* its index as each, or SP_NONE */
    bool device, shared;
} sp_resource;

/* A node's own amount of a sparse resource. */
typedef struct sp_override {
    sp_term term;
    size_t next; /* plus 1 */
} sp_override;

typedef struct sp_vocabulary {
    SP_VECTOR(sp_resource) resources;
    sp_names resource_names, accelerators; /* both to resources */
    sp_names counters;                     /* ids to the sparse resources that count them */
    sp_names label_keys;                   /* that selectors look at */
    SP_VECTOR(int64_t) sparse_default;
    SP_VECTOR(sp_override) overrides;
    size_t *first_override; /* by node, plus 1 */
    SP_VECTOR(const sp_shape *) rules;
    SP_VECTOR(const sp_host *) kinds;
    sp_names kind_fingerprints, capacity_fingerprints;
    SP_VECTOR(const sp_capacity *) capacities;
    sp_wide *amounts; /* scratch, by resource */
} sp_vocabulary;

static inline int sp_term_order(const void *context, size_t a, size_t b) {
    const sp_term *terms = context;
    return SP_ORDER(terms[a].resource, terms[b].resource);
}

void sp_model_add_items(sp_model *model, const bool *included);
/* The same number for hosts that the items cannot tell apart. `node` is SP_NONE for a type. */
size_t sp_model_capacity(sp_model *model, const sp_host *host, size_t node);
void sp_model_add_offers(sp_model *model);
void sp_model_add_eligible(sp_model *model);

#endif
