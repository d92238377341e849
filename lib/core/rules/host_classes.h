/* Hosts that no work can tell apart form a class. Classes are indexed by the resources and the
 * labels that the work names. */
#ifndef SCALEPLAN_RULES_HOST_CLASSES_H
#define SCALEPLAN_RULES_HOST_CLASSES_H

#include "base/set.h"
#include "problem/cluster.h"

typedef struct sp_offered {
    size_t resource;
    int64_t amount;
    int64_t on_other_hosts; /* without the replica's own resources */
} sp_offered;

/* A type with the nodes that are like it, or else nodes that are like each other. Types come
 * first, so a type's index is that of its class. */
typedef struct sp_class {
    const sp_host *host;
    const char *name; /* of the type, or of the first node */
    int64_t hosts;
    size_t price_rank;   /* its place in `by_price` */
    sp_offered *amounts; /* by resource */
    size_t amount_count;
    SP_VECTOR(size_t) nodes;
} sp_class;

typedef struct sp_supplier {
    size_t host_class;
    int64_t amount;
    size_t rank; /* 0 for the largest */
} sp_supplier;

typedef struct sp_asked_resource {
    const char *name;
    bool device;
    int64_t most; /* on any one node */
    sp_set classes;
    SP_VECTOR(sp_supplier) suppliers;
    size_t *by_rank; /* into suppliers; it and `tiers` are filled on first use */
    sp_set *tiers;   /* the classes of the first so many ranks */
} sp_asked_resource;

typedef struct sp_label_value {
    const char *text;
    sp_set classes;
} sp_label_value;

typedef struct sp_asked_label {
    const char *key;
    sp_set classes;
    sp_names value_names;
    SP_VECTOR(sp_label_value) values;
} sp_asked_label;

/* Start it as {.arena, .cluster}, name what is asked for, then call sp_classes_index. */
typedef struct sp_classes {
    sp_arena *arena;
    const sp_cluster *cluster;
    sp_names resource_names, label_keys;
    SP_VECTOR(sp_asked_resource) resources;
    SP_VECTOR(sp_asked_label) labels;
    SP_VECTOR(sp_class) list;
    size_t *of_node;
    size_t *by_price; /* the types, cheapest first, then the nodes; ties go by name */
    sp_set all, multi_host, tainted;
    sp_set types;      /* but for one that only describes the head, and so counts as a node */
    sp_set launchable; /* the types with a max above 0 */
    bool only_types;
} sp_classes;

typedef struct sp_need {
    size_t resource;
    sp_wide amount;
} sp_need;

/* Names the resources, accelerators and labels that the demand asks for. Returns how many
 * resources, and lists them in `needs` if that is not NULL. */
size_t sp_classes_name_needs(sp_classes *classes, const scaleplan_record *demand, sp_need *needs);
void sp_classes_name_label(sp_classes *classes, const char *key);
void sp_classes_name_selector(sp_classes *classes, const scaleplan_record *record);
void sp_classes_index(sp_classes *classes);

/* Of the node or, for SP_NONE, of the type. */
static inline size_t sp_class_of(const sp_classes *classes, size_t node, size_t type) {
    return node == SP_NONE ? type : classes->of_node[node];
}

/* "accelerator_type:" and the name. */
const char *sp_accelerator_resource(sp_arena *arena, const char *accelerator);

/* The resource's place among the class's amounts, or SP_NONE. */
size_t sp_class_slot(const sp_class *host_class, size_t resource);
int64_t sp_class_amount(const sp_class *host_class, size_t resource);
const sp_asked_label *sp_classes_label(const sp_classes *classes, const char *key);
/* Those with that value of the label, or with any if `value` is NULL. */
sp_set sp_classes_labelled(const sp_classes *classes, const char *key, const char *value);

/* The member that an explanation names where any would do, so that the order of the input does not
 * choose it. SP_NONE if the set is empty. */
size_t sp_classes_cheapest(const sp_classes *classes, sp_set set);

/* Drops from `set` those with less than `amount` of the resource `index`. */
void sp_classes_keep_at_least(sp_classes *classes, sp_set *set, size_t index, sp_wide amount);
/* The member of `set` with the most of that resource, the cheapest of equals, or SP_NONE if none
 * has any. */
size_t sp_classes_largest(sp_classes *classes, sp_set set, size_t index);

#endif
