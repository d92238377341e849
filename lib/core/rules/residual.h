/* Residual capacity: what is free on a host, of the resources that some work asks for. */
#ifndef SCALEPLAN_RULES_RESIDUAL_H
#define SCALEPLAN_RULES_RESIDUAL_H

#include "rules/host_classes.h"

typedef struct sp_free {
    size_t resource;
    int64_t amount; /* of a device, on the untouched ones alone */
    int64_t *parts; /* what is left on each of the other devices, the most first */
    size_t part_count;
} sp_free;

typedef struct sp_residual {
    sp_free *at; /* by resource; NULL until it is worked out */
    size_t count;
} sp_residual;

/* A node, or else the first or another host of a new replica of a type. */
typedef struct sp_host_id {
    size_t node, type;
    bool first;
} sp_host_id;

typedef struct sp_residuals sp_residuals;

sp_residuals *sp_residuals_new(const sp_classes *classes);
/* With `emptied`, only daemons take room. */
sp_residual sp_residual_of(sp_residuals *residuals, sp_host_id id, bool emptied);

static inline const sp_host *sp_host_at(const sp_cluster *cluster, sp_host_id id) {
    if (id.node != SP_NONE)
        return &cluster->nodes[id.node].host;
    return id.first ? &cluster->types[id.type].first_host : &cluster->types[id.type].other_host;
}

#endif
