/* Which described type each Node belongs to. A Node is priced and removed as its type, so it gets
 * one only if nothing contradicts that: no label of the type's, no instance name, and not its size.
 */
#include <math.h>
#include <string.h>

#include "k8s/accelerators.h"
#include "k8s/manifest.h"
#include "k8s/plain/cluster.h"

/* Reserves explain a smaller ratio than this, and clouds' sizes are at least 4/3 apart. */
#define SAME_SIZE 1.3

plain_size plain_size_of(const scaleplan_record *allocatable) {
    return (plain_size){k8s_amount(allocatable, "cpu"), k8s_amount(allocatable, "memory"),
                        k8s_amount(allocatable, "nvidia.com/gpu")};
}

double plain_whole_amount(const plain_cluster *cluster, const scaleplan_record *type,
                          const char *theirs) {
    const char *name = plain_resource_name(cluster, theirs);
    size_t index = scaleplan_record_find(type, SCALEPLAN_FIELD_CAPACITY, name);
    return index == SIZE_MAX ? k8s_amount(type, name)
                             : scaleplan_record_amount_at(type, SCALEPLAN_FIELD_CAPACITY, index);
}

plain_size plain_size_of_type(const plain_cluster *cluster, const scaleplan_record *type) {
    return (plain_size){plain_whole_amount(cluster, type, "cpu"),
                        plain_whole_amount(cluster, type, "memory"),
                        k8s_amount(type, plain_resource_name(cluster, "nvidia.com/gpu"))};
}

/* A type may state a machine's allocatable amount or its whole one. 0 is an amount unknown. */
static bool differs(double stated, double allocatable, double capacity) {
    return stated > 0 && allocatable > 0 &&
           (stated * SAME_SIZE < allocatable || stated > fmax(allocatable, capacity) * SAME_SIZE);
}

static const char *clash_of(plain_size stated, plain_size allocatable, plain_size capacity) {
    return differs(stated.cpu, allocatable.cpu, capacity.cpu)            ? "cpu"
           : differs(stated.memory, allocatable.memory, capacity.memory) ? "memory"
                                                                         : NULL;
}

const char *plain_size_clash(const plain_node *node, plain_size size) {
    return clash_of(size, plain_size_of(node->record), plain_size_of(node->capacity));
}

/* What is looked up once for each Node. */
typedef struct subject {
    plain_node *node;
    const char *pool, *instance, *accelerator;
    plain_size allocatable, capacity;
} subject;

/* How well a type describes a Node. Earlier members outweigh later ones. */
typedef struct evidence {
    double labels, is_named, taints, nearness;
    bool identifies; /* by a name or a label that other machines would not have too */
} evidence;

static bool is_same(const char *one, const char *other) {
    return one && other && strcmp(one, other) == 0;
}

static bool is_common_label(const char *key) {
    static const char *const keys[] = {PLAIN_SYSTEM_LABEL, PLAIN_ARCH_LABEL, PLAIN_REGION_LABEL,
                                       NULL};
    return plain_is_among(key, keys) || plain_dimension_of(key) != PLAIN_DIMENSION_COUNT;
}

/* A price list says what a machine is, in labels that its Nodes may lack or spell otherwise. */
static const char *own_value(const subject *it, const char *key, bool is_from_list) {
    if (strcmp(key, PLAIN_INSTANCE_LABEL) == 0)
        return it->instance;
    const char *value = plain_label(it->node->record, key);
    if (value || !is_from_list || plain_dimension_of(key) == PLAIN_DIMENSION_COUNT)
        return value;
    return plain_value_in(it->node->record, plain_dimension_of(key));
}

/* The first of the type's labels that the Node contradicts, or NULL. */
static const char *weigh_labels(const subject *it, const plain_type *type, evidence *found) {
    const scaleplan_field labels = SCALEPLAN_FIELD_LABELS;
    /* Some labels are added only once a Node is up. */
    bool is_early = found->is_named && !plain_is_ready(it->node);
    for (size_t i = 0; i < scaleplan_record_count(type->record, labels); i++) {
        const char *key = scaleplan_record_key_at(type->record, labels, i);
        const char *value = scaleplan_record_text_at(type->record, labels, i);
        bool is_from_list = type->is_nominal && !plain_label(type->stated, key) &&
                            strcmp(key, PLAIN_NODEPOOL_LABEL) != 0;
        const char *own = own_value(it, key, is_from_list);
        if (own ? strcmp(own, value) != 0 : !is_from_list && !is_early)
            return key;
        /* Clouds label their spot Nodes, but not all label the others. */
        found->labels += own ? 1 : strcmp(value, "on-demand") == 0 ? 0.5 : 0;
        found->identifies |= own && !is_common_label(key);
    }
    return NULL;
}

static double weigh_taints(const plain_node *node, const scaleplan_record *type) {
    double sum = 0;
    K8S_EACH(taint, type, SCALEPLAN_FIELD_TAINTS) {
        const char *key = scaleplan_record_text(taint, SCALEPLAN_FIELD_KEY);
        sum += key && k8s_find(node->taints, "key", key) ? 1 : -1;
    }
    return sum;
}

static double distance(double one, double other) {
    return one == other ? 0 : fabs(one - other) / fmax(one, other);
}

/* GPUs may be missing, cut up or shared, so their number counts only where little else does. */
static const char *device_clash(const subject *it, const plain_type *type, bool is_identified) {
    const char *stated = k8s_accelerator_of_host(type->record);
    stated = stated ? k8s_accelerator_named(stated) : NULL;
    if (type->is_nominal)
        return NULL;
    if (stated && it->accelerator && strcmp(stated, it->accelerator) != 0)
        return "accelerator";
    double has = it->allocatable.gpus, offers = type->size.gpus;
    bool has_more = has > offers * SAME_SIZE, has_fewer = has > 0 && has * SAME_SIZE < offers;
    return (is_identified ? has_more && offers > 0 : has_more || has_fewer) ? "nvidia.com/gpu"
                                                                            : NULL;
}

typedef struct choice {
    size_t type, rival; /* the best so far, and an equal one of another price */
    evidence best;
    double nearest_miss;
} choice;

static int compare(const evidence *one, const evidence *other) {
    const double gaps[] = {one->labels - other->labels, one->is_named - other->is_named,
                           one->taints - other->taints, one->nearness - other->nearness};
    for (size_t i = 0; i < K8S_COUNT(gaps); i++)
        if (gaps[i] != 0)
            return gaps[i] > 0 ? 1 : -1;
    return 0;
}

static double price_of(const plain_cluster *cluster, size_t number) {
    const plain_type *type = plain_at(&cluster->types, number);
    return fmax(0, scaleplan_record_number(type->record, SCALEPLAN_FIELD_PRICE));
}

static void choose(const plain_cluster *cluster, size_t number, const evidence *found,
                   choice *chosen) {
    int order = chosen->type == TXT_NONE ? 1 : compare(found, &chosen->best);
    if (order > 0) {
        *chosen = (choice){number, TXT_NONE, *found, chosen->nearest_miss};
    } else if (order == 0) {
        double dearer = price_of(cluster, number) - price_of(cluster, chosen->type);
        char *const *names = cluster->types.names.at;
        if (dearer != 0)
            chosen->rival = dearer > 0 ? number : chosen->type;
        if (dearer < 0 || (dearer == 0 && strcmp(names[number], names[chosen->type]) < 0))
            chosen->type = number;
    }
}

static void consider(const plain_cluster *cluster, const subject *it, size_t number,
                     choice *chosen) {
    const plain_type *type = plain_at(&cluster->types, number);
    const char *name = cluster->types.names.at[number];
    const char *clash = clash_of(type->size, it->allocatable, it->capacity);
    if (clash && chosen->type != TXT_NONE)
        return;
    evidence found = {.is_named = is_same(name, it->pool) || is_same(name, it->instance),
                      .nearness = -distance(it->allocatable.cpu, type->size.cpu) -
                                  distance(it->allocatable.memory, type->size.memory) -
                                  distance(it->allocatable.gpus, type->size.gpus)};
    found.identifies = found.is_named;
    const char *label = weigh_labels(it, type, &found);
    clash = label ? label : clash ? clash : device_clash(it, type, found.identifies);
    double miss = 4 * (found.labels + found.is_named) + found.nearness;
    if (clash && miss > chosen->nearest_miss) {
        chosen->nearest_miss = miss;
        it->node->nearest = number;
        it->node->clash = clash;
    }
    if (clash || (!found.identifies && (it->node->control_plane || it->node->is_virtual)))
        return;
    found.taints = weigh_taints(it->node, type->record);
    choose(cluster, number, &found, chosen);
}

size_t plain_first_of_instance(const plain_cluster *cluster, const char *instance) {
    const size_t *first = plain_table_find(&cluster->supply.instances, instance);
    return first ? *first : TXT_NONE;
}

static void match_node(const plain_cluster *cluster, plain_node *node) {
    const plain_type *types = cluster->types.entries;
    subject it = {node,
                  plain_pool_of(node),
                  plain_instance_of(node->record),
                  plain_accelerator_of(node->record),
                  plain_size_of(node->record),
                  plain_size_of(node->capacity)};
    choice chosen = {.type = TXT_NONE, .rival = TXT_NONE, .nearest_miss = -INFINITY};
    const char *const instances[] = {it.instance, ""};
    for (size_t i = 0; i < K8S_COUNT(instances); i++)
        for (size_t number = plain_first_of_instance(cluster, instances[i]); number != TXT_NONE;
             number = types[number].next_alike)
            consider(cluster, &it, number, &chosen);
    node->type = chosen.type;
    if (chosen.type == TXT_NONE)
        return;
    node->clash = NULL;
    node->is_known_by_size = !chosen.best.identifies;
    node->nearest = chosen.rival;
    node->doubt = chosen.rival == TXT_NONE ? PLAIN_NO_DOUBT : PLAIN_DOUBT_TWO_TYPES;
}

static bool index_types(plain_cluster *cluster) {
    plain_table *index = &cluster->supply.instances;
    for (size_t i = plain_count(&cluster->types); i-- > 0;) {
        plain_type *type = plain_at(&cluster->types, i);
        if (!type->is_described)
            continue;
        if (type->size.cpu == 0)
            type->size = plain_size_of_type(cluster, type->record);
        /* A group of Machines knows its Nodes. */
        if (type->group != TXT_NONE && !plain_is_offering(cluster, type))
            continue;
        const char *instance = plain_instance_of(type->record);
        instance = instance ? instance : "";
        type->next_alike = plain_first_of_instance(cluster, instance);
        size_t *first = plain_table_open(index, instance);
        if (!first)
            return false;
        *first = i;
    }
    return true;
}

bool plain_match_nodes(plain_cluster *cluster) {
    if (!index_types(cluster))
        return false;
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++) {
        plain_node *node = plain_at(&cluster->nodes, i);
        const char *told = scaleplan_record_text(node->given, SCALEPLAN_FIELD_TYPE);
        if (node->record && !told && node->type == TXT_NONE && !plain_is_unlaunched(node))
            match_node(cluster, node);
        else if (node->record && told && (node->type = plain_add_type(cluster, told)) == TXT_NONE)
            return false;
    }
    return true;
}
