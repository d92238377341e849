/* What a type takes from its Nodes: whatever its own file does not state. */
#include <math.h>
#include <string.h>

#include "k8s/accelerators.h"
#include "k8s/manifest.h"
#include "k8s/plain/cluster.h"

/* A Node that is still starting may lack labels, and have taints that will go. */
static bool is_settled(const plain_node *node) {
    return !node->starting && node->readiness != PLAIN_NOT_READY;
}

static bool all_have_taint(const plain_cluster *cluster, const plain_type *type, const char *key) {
    const plain_node *nodes = cluster->nodes.entries;
    for (size_t i = type->first_node; i != TXT_NONE; i = nodes[i].next_of_type)
        if (is_settled(&nodes[i]) && !k8s_find(nodes[i].taints, "key", key))
            return false;
    return true;
}

static bool all_have_label(const plain_cluster *cluster, const plain_type *type, const char *key,
                           const char *value) {
    const plain_node *nodes = cluster->nodes.entries;
    for (size_t i = type->first_node; i != TXT_NONE; i = nodes[i].next_of_type) {
        const char *own = plain_label(nodes[i].record, key);
        if (is_settled(&nodes[i]) && (!own || strcmp(own, value) != 0))
            return false;
    }
    return true;
}

/* `source` has the Nodes: it is the type itself, or its instance type in another zone. */
static void learn_labels(const plain_cluster *cluster, const plain_type *source,
                         const plain_type *type) {
    const plain_node *sample = plain_at(&cluster->nodes, source->sample);
    const scaleplan_field labels = SCALEPLAN_FIELD_LABELS;
    bool is_offering = plain_is_offering(cluster, type);
    bool has_accelerator = k8s_accelerator_of_host(type->record);
    for (size_t i = 0; i < scaleplan_record_count(sample->record, labels); i++) {
        const char *key = scaleplan_record_key_at(sample->record, labels, i);
        const char *value = scaleplan_record_text_at(sample->record, labels, i);
        /* Labels that a NodePool's Node has beyond the machine's may be of an older template. One
         * in brackets stands for its DRA devices. */
        if (is_offering && !plain_is_machine_label(key) && *key != '(')
            continue;
        if (plain_label(type->record, key) || strcmp(key, PLAIN_HOST_LABEL) == 0 ||
            (has_accelerator && strcmp(key, "ray.io/accelerator-type") == 0) ||
            (source != type && plain_dimension_of(key) != PLAIN_DIMENSION_COUNT))
            continue;
        if (all_have_label(cluster, source, key, value))
            scaleplan_record_set_label(type->record, labels, key, value);
    }
}

/* The least that a Node of the type reports, so that what is planned for a new one fits. */
static double least_amount(const plain_cluster *cluster, const plain_type *type,
                           const char *resource, double amount) {
    const plain_node *nodes = cluster->nodes.entries;
    for (size_t i = type->first_node; i != TXT_NONE; i = nodes[i].next_of_type) {
        double own = k8s_amount(nodes[i].record, resource);
        if (own > 0 && is_settled(&nodes[i]) && !nodes[i].doubt)
            amount = fmin(amount, own);
    }
    return amount;
}

static bool states_devices(const plain_cluster *cluster, const scaleplan_record *stated) {
    K8S_EACH_RESOURCE(name, stated) {
        if (plain_is_device(cluster, name) && k8s_amount(stated, name) > 0)
            return true;
    }
    return false;
}

/* Whole GPUs and slices are the same cards, so devices come from one source: the file if it states
 * any, else the sample if it has any, else the price list. */
static void learn_amounts(const plain_cluster *cluster, const plain_type *source,
                          const plain_type *type) {
    const plain_node *sample = plain_at(&cluster->nodes, source->sample);
    bool takes_devices = !states_devices(cluster, type->stated);
    if (takes_devices && plain_has_devices(cluster, sample)) {
        K8S_EACH_RESOURCE(name, type->record) {
            if (plain_is_device(cluster, name))
                k8s_set(type->record, name, 0);
        }
    }
    K8S_EACH_RESOURCE(theirs, sample->record) {
        const char *name = plain_resource_name(cluster, theirs);
        bool is_device = plain_is_device(cluster, name);
        double amount = k8s_amount(sample->record, theirs);
        if (!k8s_has(type->stated, name) && (takes_devices || !is_device))
            k8s_set(type->record, name,
                    is_device ? amount : least_amount(cluster, source, theirs, amount));
    }
}

/* A file's type has the taints that the file gives it, since a Node's may have been set by hand. */
static bool learn_taints(plain_cluster *cluster, plain_type *type) {
    const plain_node *sample = plain_at(&cluster->nodes, type->sample);
    TXT_EACH(taint, sample->taints) {
        const char *key = txt_text(txt_get(taint, "key"));
        if (plain_is_passing_taint(sample, key) || !all_have_taint(cluster, type, key))
            continue;
        if (!type->is_described && !plain_write_taint(cluster, taint, type->record))
            return false;
        if (type->is_described && !scaleplan_record_has(type->record, SCALEPLAN_FIELD_TAINTS) &&
            !txt_equals(txt_get(taint, "effect"), "PreferNoSchedule"))
            type->assumed |= 1U << PLAIN_ASSUMED_NO_TAINT;
    }
    return true;
}

static void learn_accelerator(const plain_type *type) {
    scaleplan_record *record = type->record;
    const char *name = plain_accelerator_of(record);
    if (name && k8s_amount(record, "GPU") + k8s_amount(record, "TPU") > 0 &&
        !k8s_accelerator_of_host(record) && !k8s_accelerator_of_host(type->stated))
        scaleplan_record_set_text(record, SCALEPLAN_FIELD_ACCELERATOR_TYPE, name);
}

/* A price list may have a row for each zone and capacity type, all of one machine. */
static const plain_type *source_of(const plain_cluster *cluster, const plain_type *type) {
    const plain_type *types = cluster->types.entries;
    if (type->first_node != TXT_NONE || !type->is_nominal)
        return type->first_node != TXT_NONE ? type : NULL;
    for (size_t i = plain_first_of_instance(cluster, plain_instance_of(type->record));
         i != TXT_NONE; i = types[i].next_alike)
        if (types[i].is_nominal && types[i].group == type->group && types[i].first_node != TXT_NONE)
            return &types[i];
    return NULL;
}

bool plain_learn_types(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->types); i++) {
        plain_type *type = plain_at(&cluster->types, i);
        const plain_type *source = type->record ? source_of(cluster, type) : NULL;
        if (!source ||
            (type->is_described &&
             ((plain_node *)plain_at(&cluster->nodes, source->sample))->doubt == PLAIN_DOUBT_SIZE))
            continue;
        /* All else that was assumed of it, its Nodes now tell. */
        type->assumed &= 1U << PLAIN_ASSUMED_PRICE;
        type->sample = source->sample;
        learn_amounts(cluster, source, type);
        learn_labels(cluster, source, type);
        learn_accelerator(type);
        if (source != type)
            continue;
        if (!type->is_nominal || scaleplan_record_has(type->stated, SCALEPLAN_FIELD_PRICE))
            type->prices_spot |= plain_is_spot(type->record);
        if (!learn_taints(cluster, type))
            return false;
    }
    return true;
}
