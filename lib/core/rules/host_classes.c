#include "rules/host_classes.h"

#include "base/phrase.h"
#include "base/sort.h"

#include <string.h>

static size_t name_resource(sp_classes *classes, const char *name) {
    size_t count = classes->resources.count;
    size_t resource = sp_names_put(classes->arena, &classes->resource_names, name, count);
    if (resource == count) {
        bool device = scaleplan_problem_is_device(classes->cluster->problem, name);
        SP_PUSH(classes->arena, classes->resources,
                (sp_asked_resource){.name = name, .device = device});
    }
    return resource;
}

void sp_classes_name_label(sp_classes *classes, const char *key) {
    size_t count = classes->labels.count;
    if (sp_names_put(classes->arena, &classes->label_keys, key, count) == count)
        SP_PUSH(classes->arena, classes->labels, (sp_asked_label){.key = key});
}

void sp_classes_name_selector(sp_classes *classes, const scaleplan_record *record) {
    sp_list terms = sp_record_list(record, SCALEPLAN_FIELD_SELECTOR);
    for (size_t t = 0; t < terms.count; t++) {
        sp_list conditions = sp_record_list(terms.at[t].record, SCALEPLAN_FIELD_CONDITIONS);
        for (size_t c = 0; c < conditions.count; c++)
            sp_classes_name_label(
                classes, scaleplan_record_text(conditions.at[c].record, SCALEPLAN_FIELD_KEY));
    }
}

const char *sp_accelerator_resource(sp_arena *arena, const char *accelerator) {
    sp_phrase name = {.arena = arena};
    if (accelerator)
        sp_phrase_add(&name, SP_ACCELERATOR_PREFIX "%s", accelerator);
    return name.text;
}

size_t sp_classes_name_needs(sp_classes *classes, const scaleplan_record *demand, sp_need *needs) {
    size_t count = 0;
    sp_list resources = sp_record_list(demand, SCALEPLAN_FIELD_RESOURCES);
    for (size_t i = 0; i < resources.count; i++) {
        if (!resources.at[i].amount)
            continue;
        sp_need need = {name_resource(classes, resources.at[i].key), resources.at[i].amount};
        if (needs)
            needs[count] = need;
        count++;
    }
    sp_list accelerators = sp_record_list(demand, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    for (size_t i = 0; i < accelerators.count; i++)
        name_resource(classes, sp_accelerator_resource(classes->arena, accelerators.at[i].text));
    sp_classes_name_selector(classes, demand);
    return count;
}

typedef struct label_pair {
    size_t label, value;
} label_pair;

/* One host, reduced to what the work can tell apart. */
typedef struct reading {
    sp_classes *classes;
    const sp_host *host;
    SP_VECTOR(sp_offered) amounts;
    SP_VECTOR(label_pair) labels;
    SP_VECTOR(uint64_t) signature;
    sp_names signatures, taint_texts;
} reading;

static void read_amount(reading *read, const char *name) {
    size_t resource = sp_names_find(&read->classes->resource_names, name);
    int64_t amount = resource == SP_NONE ? 0 : sp_host_amount(read->host, name);
    const sp_entry *once = sp_list_find(read->host->replica_resources, name);
    if (amount)
        SP_PUSH(read->classes->arena, read->amounts,
                (sp_offered){resource, amount, amount - (once ? (int64_t)once->amount : 0)});
}

static void read_amounts(reading *read) {
    const sp_list maps[] = {read->host->resources, read->host->replica_resources};
    for (size_t m = 0; m < 2; m++)
        for (size_t i = 0; i < maps[m].count; i++)
            if (m == 0 || !sp_list_find(maps[0], maps[m].at[i].key))
                read_amount(read, maps[m].at[i].key);
    const char *implied = sp_accelerator_resource(read->classes->arena, read->host->accelerator);
    if (implied && !sp_list_find(maps[0], implied) && !sp_list_find(maps[1], implied))
        read_amount(read, implied);
}

static void read_label(reading *read, const char *key) {
    sp_classes *classes = read->classes;
    size_t index = sp_names_find(&classes->label_keys, key);
    const char *text = index == SP_NONE ? NULL : sp_host_label(read->host, key);
    if (!text)
        return;
    sp_asked_label *label = &classes->labels.at[index];
    size_t value = sp_names_put(classes->arena, &label->value_names, text, label->values.count);
    if (value == label->values.count)
        SP_PUSH(classes->arena, label->values, (sp_label_value){.text = text});
    SP_PUSH(classes->arena, read->labels, (label_pair){index, value});
}

static void sign(reading *read, uint64_t first, uint64_t second) {
    SP_PUSH(read->classes->arena, read->signature, first);
    SP_PUSH(read->classes->arena, read->signature, second);
}

static size_t taint_text(reading *read, const scaleplan_record *taint, scaleplan_field field) {
    const char *text = scaleplan_record_text(taint, field);
    return sp_names_put(read->classes->arena, &read->taint_texts, text ? text : "",
                        read->taint_texts.count);
}

static void read_host(reading *read, const sp_host *host, size_t type) {
    read->host = host;
    read->amounts.count = read->labels.count = read->signature.count = 0;
    read_amounts(read);
    const sp_list maps[] = {sp_record_list(host->type, SCALEPLAN_FIELD_LABELS),
                            sp_record_list(host->node, SCALEPLAN_FIELD_LABELS)};
    for (size_t m = 0; m < 2; m++)
        for (size_t i = 0; i < maps[m].count; i++)
            if (m == 0 || !sp_list_find(maps[0], maps[m].at[i].key))
                read_label(read, maps[m].at[i].key);
    read_label(read, SP_ACCELERATOR_LABEL);

    sign(read, type, read->amounts.count);
    for (size_t i = 0; i < read->amounts.count; i++)
        sign(read, read->amounts.at[i].resource, (uint64_t)read->amounts.at[i].amount);
    sign(read, read->labels.count, host->taints.count);
    for (size_t i = 0; i < read->labels.count; i++)
        sign(read, read->labels.at[i].label, read->labels.at[i].value);
    for (size_t i = 0; i < host->taints.count; i++) {
        size_t key = taint_text(read, host->taints.at[i].record, SCALEPLAN_FIELD_KEY);
        sign(read, key, taint_text(read, host->taints.at[i].record, SCALEPLAN_FIELD_VALUE));
    }
}

static int by_resource(const void *context, size_t a, size_t b) {
    const sp_offered *amounts = context;
    return SP_ORDER(amounts[a].resource, amounts[b].resource);
}

static void add_class(reading *read, const char *name) {
    sp_classes *classes = read->classes;
    sp_arena *arena = classes->arena;
    size_t index = classes->list.count;
    sp_class host_class = {.host = read->host, .name = name, .amount_count = read->amounts.count};
    host_class.amounts = SP_NEW(arena, sp_offered, host_class.amount_count);
    size_t *order = sp_sorted(arena, host_class.amount_count, by_resource, read->amounts.at);
    for (size_t i = 0; i < host_class.amount_count; i++) {
        sp_offered offered = host_class.amounts[i] = read->amounts.at[order[i]];
        sp_asked_resource *resource = &classes->resources.at[offered.resource];
        sp_set_append(arena, &resource->classes, index);
        resource->most = SP_MAX(resource->most, offered.amount);
        SP_PUSH(arena, resource->suppliers, (sp_supplier){index, offered.amount, 0});
    }
    for (size_t i = 0; i < read->labels.count; i++) {
        sp_asked_label *label = &classes->labels.at[read->labels.at[i].label];
        sp_set_append(arena, &label->classes, index);
        sp_set_append(arena, &label->values.at[read->labels.at[i].value].classes, index);
    }
    sp_set_append(arena, &classes->all, index);
    if (read->host->taints.count)
        sp_set_append(arena, &classes->tainted, index);
    SP_PUSH(arena, classes->list, host_class);
}

static size_t class_of(reading *read, const sp_host *host, size_t type, const char *name) {
    read_host(read, host, type);
    size_t size = read->signature.count * sizeof(uint64_t);
    size_t index = sp_names_find_bytes(&read->signatures, read->signature.at, size);
    if (index != SP_NONE)
        return index;
    sp_arena *arena = read->classes->arena;
    index = read->classes->list.count;
    add_class(read, name);
    return sp_names_put_bytes(arena, &read->signatures,
                              sp_arena_copy(arena, read->signature.at, size, 1), size, index);
}

static bool differs_from_type(const sp_node *node) {
    return sp_record_value(node->record, SCALEPLAN_FIELD_RESOURCES) ||
           sp_record_value(node->record, SCALEPLAN_FIELD_LABELS) ||
           sp_record_value(node->record, SCALEPLAN_FIELD_TAINTS);
}

static int by_price(const void *context, size_t a, size_t b) {
    const sp_classes *classes = context;
    const sp_cluster *cluster = classes->cluster;
    int64_t first = a < cluster->type_count ? cluster->types[a].price : INT64_MAX;
    int64_t second = b < cluster->type_count ? cluster->types[b].price : INT64_MAX;
    return first != second ? SP_ORDER(first, second)
                           : strcmp(classes->list.at[a].name, classes->list.at[b].name);
}

void sp_classes_index(sp_classes *classes) {
    const sp_cluster *cluster = classes->cluster;
    sp_arena *arena = classes->arena;
    reading read = {.classes = classes};
    sp_classes_name_label(classes, SP_ACCELERATOR_LABEL);
    for (size_t t = 0; t < cluster->type_count; t++) {
        const sp_type *type = &cluster->types[t];
        class_of(&read, &type->first_host, t, type->name);
        classes->list.at[t].hosts = type->hosts;
        sp_set_append(arena, &classes->types, t);
        if (type->max)
            sp_set_append(arena, &classes->launchable, t);
    }
    classes->of_node = SP_NEW(arena, size_t, cluster->node_count);
    for (size_t n = 0; n < cluster->node_count; n++) {
        const sp_node *node = &cluster->nodes[n];
        classes->of_node[n] = differs_from_type(node)
                                  ? class_of(&read, &node->host, node->type, node->id)
                                  : node->type;
        sp_class *host_class = &classes->list.at[classes->of_node[n]];
        SP_PUSH(arena, host_class->nodes, n);
        if (node->head && node->type != SP_NONE && !cluster->types[node->type].max)
            sp_set_remove(&classes->types, node->type);
        if (host_class->host->node)
            host_class->hosts =
                SP_MAX(host_class->hosts, (int64_t)cluster->replicas[node->replica].node_count);
    }
    classes->only_types = sp_set_size(classes->types) == classes->list.count;
    classes->by_price = sp_sorted(arena, classes->list.count, by_price, classes);
    for (size_t i = 0; i < classes->list.count; i++) {
        classes->list.at[classes->by_price[i]].price_rank = i;
        if (classes->list.at[i].hosts > 1)
            sp_set_append(arena, &classes->multi_host, i);
    }
}

size_t sp_classes_cheapest(const sp_classes *classes, sp_set set) {
    /* A large set most likely holds one of the cheapest of all, which saves a look at each. */
    for (size_t rank = 0, size = sp_set_size(set); rank < size; rank++)
        if (sp_set_has(set, classes->by_price[rank]))
            return classes->by_price[rank];
    size_t least = SP_NONE;
    SP_EACH_MEMBER (member, set)
        least = SP_MIN(least, classes->list.at[member].price_rank);
    return least == SP_NONE ? SP_NONE : classes->by_price[least];
}

size_t sp_class_slot(const sp_class *host_class, size_t resource) {
    for (size_t low = 0, high = host_class->amount_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (host_class->amounts[middle].resource == resource)
            return middle;
        if (host_class->amounts[middle].resource < resource)
            low = middle + 1;
        else
            high = middle;
    }
    return SP_NONE;
}

int64_t sp_class_amount(const sp_class *host_class, size_t resource) {
    size_t slot = sp_class_slot(host_class, resource);
    return slot == SP_NONE ? 0 : host_class->amounts[slot].amount;
}

const sp_asked_label *sp_classes_label(const sp_classes *classes, const char *key) {
    return &classes->labels.at[sp_names_find(&classes->label_keys, key)];
}

sp_set sp_classes_labelled(const sp_classes *classes, const char *key, const char *value) {
    const sp_asked_label *label = sp_classes_label(classes, key);
    if (!value)
        return label->classes;
    size_t index = sp_names_find(&label->value_names, value);
    return index == SP_NONE ? (sp_set){0} : label->values.at[index].classes;
}
