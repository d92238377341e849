/* What the types and nodes offer, indexed by the resources and labels that unmet work names. */
#ifndef SCALEPLAN_EXPLAIN_OFFERINGS_H
#define SCALEPLAN_EXPLAIN_OFFERINGS_H

#include "explain/set.h"
#include "problem/cluster.h"

typedef struct sp_stock {
    size_t resource;
    int64_t amount;
    int64_t on_other_hosts; /* without the replica's own resources */
} sp_stock;

/* A type with the nodes that are like it, or else nodes that are like each other. Types come
 * first, so a type's index is that of its offer. */
typedef struct sp_offering {
    const sp_host *host;
    const char *name; /* of the type, or of the first node */
    int64_t hosts;
    size_t price_rank;  /* its place in `by_price` */
    sp_stock *supplies; /* by resource */
    size_t supply_count;
    SP_VECTOR(size_t) nodes;
} sp_offering;

typedef struct sp_supplier {
    size_t offer;
    int64_t amount;
    size_t rank; /* 0 for the largest */
} sp_supplier;

typedef struct sp_asked_resource {
    const char *name;
    bool device;
    int64_t most; /* on any one node */
    sp_set offers;
    SP_VECTOR(sp_supplier) suppliers;
    size_t *by_rank; /* into suppliers; it and `tiers` are filled on first use */
    sp_set *tiers;   /* the offers of the first so many ranks */
} sp_asked_resource;

typedef struct sp_label_value {
    const char *text;
    sp_set offers;
} sp_label_value;

typedef struct sp_asked_label {
    const char *key;
    sp_set offers;
    sp_names value_names;
    SP_VECTOR(sp_label_value) values;
} sp_asked_label;

/* Start it as {.arena, .cluster}, name what is asked for, then call sp_offerings_index. */
typedef struct sp_offerings {
    sp_arena *arena;
    const sp_cluster *cluster;
    sp_names resource_names, label_keys;
    SP_VECTOR(sp_asked_resource) resources;
    SP_VECTOR(sp_asked_label) labels;
    SP_VECTOR(sp_offering) list;
    size_t *of_node;
    size_t *by_price; /* the types, cheapest first, then the nodes; ties go by name */
    sp_set all, multi_host, tainted;
    sp_set types;      /* but for one that only describes the head, and so counts as a node */
    sp_set launchable; /* the types with a max above 0 */
    bool only_types;
} sp_offerings;

size_t sp_offerings_name_resource(sp_offerings *offers, const char *name);
void sp_offerings_name_label(sp_offerings *offers, const char *key);
void sp_offerings_index(sp_offerings *offers);

/* "accelerator_type:" and the name. */
const char *sp_accelerator_resource(sp_arena *arena, const char *accelerator);
/* Calls `visit` once for each resource that the host has some of. `implied` names the resource of
 * its accelerator, and may be NULL. */
void sp_host_each_amount(const sp_host *host, const char *implied,
                         void (*visit)(void *context, const char *name, int64_t amount),
                         void *context);

/* The resource's place among the offer's supplies, or SP_NONE. */
size_t sp_offering_slot(const sp_offering *offer, size_t resource);
int64_t sp_offering_amount(const sp_offering *offer, size_t resource);
const sp_asked_label *sp_offerings_label(const sp_offerings *offers, const char *key);
/* Those with that value of the label, or with any if `value` is NULL. */
sp_set sp_offerings_labelled(const sp_offerings *offers, const char *key, const char *value);

/* The member that an explanation names where any would do, so that the order of the input does not
 * choose it. SP_NONE if the set is empty. */
size_t sp_offerings_cheapest(const sp_offerings *offers, sp_set set);

/* Drops from `set` those with less than `amount` of the resource `index`. */
void sp_offerings_keep_at_least(sp_offerings *offers, sp_set *set, size_t index, sp_wide amount);
/* The member of `set` with the most of that resource, the cheapest of equals, or SP_NONE if none
 * has any. */
size_t sp_offerings_largest(sp_offerings *offers, sp_set set, size_t index);

#endif
