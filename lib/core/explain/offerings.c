#include "explain/offerings.h"

#include "base/phrase.h"
#include "base/sort.h"

#include <string.h>

size_t sp_offerings_name_resource(sp_offerings *offers, const char *name) {
    size_t count = offers->resources.count;
    size_t resource = sp_names_put(offers->arena, &offers->resource_names, name, count);
    if (resource == count) {
        bool device = scaleplan_problem_is_device(offers->cluster->problem, name);
        SP_PUSH(offers->arena, offers->resources,
                (sp_asked_resource){.name = name, .device = device});
    }
    return resource;
}

void sp_offerings_name_label(sp_offerings *offers, const char *key) {
    size_t count = offers->labels.count;
    if (sp_names_put(offers->arena, &offers->label_keys, key, count) == count)
        SP_PUSH(offers->arena, offers->labels, (sp_asked_label){.key = key});
}

const char *sp_accelerator_resource(sp_arena *arena, const char *accelerator) {
    sp_phrase name = {.arena = arena};
    if (accelerator)
        sp_phrase_add(&name, SP_ACCELERATOR_PREFIX "%s", accelerator);
    return name.text;
}

void sp_host_each_amount(const sp_host *host, const char *implied,
                         void (*visit)(void *context, const char *name, int64_t amount),
                         void *context) {
    const sp_list maps[] = {host->resources, host->replica_resources};
    for (size_t m = 0; m < 2; m++) {
        for (size_t i = 0; i < maps[m].count; i++) {
            const char *name = maps[m].at[i].key;
            int64_t amount = sp_host_amount(host, name);
            if (amount && (m == 0 || !sp_list_find(maps[0], name)))
                visit(context, name, amount);
        }
    }
    if (implied && !sp_list_find(maps[0], implied) && !sp_list_find(maps[1], implied))
        visit(context, implied, SP_UNIT);
}

typedef struct label_pair {
    size_t label, value;
} label_pair;

/* One host, reduced to what unmet work can tell apart. */
typedef struct reading {
    sp_offerings *offers;
    const sp_host *host;
    SP_VECTOR(sp_stock) supplies;
    SP_VECTOR(label_pair) labels;
    SP_VECTOR(uint64_t) signature;
    sp_names signatures, taint_texts;
} reading;

static void read_amount(void *context, const char *name, int64_t amount) {
    reading *read = context;
    size_t resource = sp_names_find(&read->offers->resource_names, name);
    if (resource == SP_NONE)
        return;
    const sp_entry *once = sp_list_find(read->host->replica_resources, name);
    SP_PUSH(read->offers->arena, read->supplies,
            (sp_stock){resource, amount, amount - (once ? (int64_t)once->amount : 0)});
}

static void read_label(reading *read, const char *key) {
    sp_offerings *offers = read->offers;
    size_t index = sp_names_find(&offers->label_keys, key);
    const char *text = index == SP_NONE ? NULL : sp_host_label(read->host, key);
    if (!text)
        return;
    sp_asked_label *label = &offers->labels.at[index];
    size_t value = sp_names_put(offers->arena, &label->value_names, text, label->values.count);
    if (value == label->values.count)
        SP_PUSH(offers->arena, label->values, (sp_label_value){.text = text});
    SP_PUSH(offers->arena, read->labels, (label_pair){index, value});
}

static void sign(reading *read, uint64_t first, uint64_t second) {
    SP_PUSH(read->offers->arena, read->signature, first);
    SP_PUSH(read->offers->arena, read->signature, second);
}

static size_t taint_text(reading *read, const scaleplan_record *taint, scaleplan_field field) {
    const char *text = scaleplan_record_text(taint, field);
    return sp_names_put(read->offers->arena, &read->taint_texts, text ? text : "",
                        read->taint_texts.count);
}

static void read_host(reading *read, const sp_host *host, size_t type) {
    read->host = host;
    read->supplies.count = read->labels.count = read->signature.count = 0;
    sp_host_each_amount(host, sp_accelerator_resource(read->offers->arena, host->accelerator),
                        read_amount, read);
    const sp_list maps[] = {sp_record_list(host->type, SCALEPLAN_FIELD_LABELS),
                            sp_record_list(host->node, SCALEPLAN_FIELD_LABELS)};
    for (size_t m = 0; m < 2; m++)
        for (size_t i = 0; i < maps[m].count; i++)
            if (m == 0 || !sp_list_find(maps[0], maps[m].at[i].key))
                read_label(read, maps[m].at[i].key);
    read_label(read, SP_ACCELERATOR_LABEL);

    sign(read, type, read->supplies.count);
    for (size_t i = 0; i < read->supplies.count; i++)
        sign(read, read->supplies.at[i].resource, (uint64_t)read->supplies.at[i].amount);
    sign(read, read->labels.count, host->taints.count);
    for (size_t i = 0; i < read->labels.count; i++)
        sign(read, read->labels.at[i].label, read->labels.at[i].value);
    for (size_t i = 0; i < host->taints.count; i++) {
        size_t key = taint_text(read, host->taints.at[i].record, SCALEPLAN_FIELD_KEY);
        sign(read, key, taint_text(read, host->taints.at[i].record, SCALEPLAN_FIELD_VALUE));
    }
}

static int by_resource(const void *context, size_t a, size_t b) {
    const sp_stock *supplies = context;
    return SP_ORDER(supplies[a].resource, supplies[b].resource);
}

static void add_offer(reading *read, const char *name) {
    sp_offerings *offers = read->offers;
    sp_arena *arena = offers->arena;
    size_t index = offers->list.count;
    sp_offering offer = {.host = read->host, .name = name, .supply_count = read->supplies.count};
    offer.supplies = SP_NEW(arena, sp_stock, offer.supply_count);
    size_t *order = sp_sorted(arena, offer.supply_count, by_resource, read->supplies.at);
    for (size_t i = 0; i < offer.supply_count; i++) {
        sp_stock supply = offer.supplies[i] = read->supplies.at[order[i]];
        sp_asked_resource *resource = &offers->resources.at[supply.resource];
        sp_set_append(arena, &resource->offers, index);
        resource->most = SP_MAX(resource->most, supply.amount);
        SP_PUSH(arena, resource->suppliers, (sp_supplier){index, supply.amount, 0});
    }
    for (size_t i = 0; i < read->labels.count; i++) {
        sp_asked_label *label = &offers->labels.at[read->labels.at[i].label];
        sp_set_append(arena, &label->offers, index);
        sp_set_append(arena, &label->values.at[read->labels.at[i].value].offers, index);
    }
    sp_set_append(arena, &offers->all, index);
    if (read->host->taints.count)
        sp_set_append(arena, &offers->tainted, index);
    SP_PUSH(arena, offers->list, offer);
}

static size_t offer_of(reading *read, const sp_host *host, size_t type, const char *name) {
    read_host(read, host, type);
    size_t size = read->signature.count * sizeof(uint64_t);
    size_t index = sp_names_find_bytes(&read->signatures, read->signature.at, size);
    if (index != SP_NONE)
        return index;
    sp_arena *arena = read->offers->arena;
    index = read->offers->list.count;
    add_offer(read, name);
    return sp_names_put_bytes(arena, &read->signatures,
                              sp_arena_copy(arena, read->signature.at, size, 1), size, index);
}

static bool differs_from_type(const sp_node *node) {
    return sp_record_value(node->record, SCALEPLAN_FIELD_RESOURCES) ||
           sp_record_value(node->record, SCALEPLAN_FIELD_LABELS) ||
           sp_record_value(node->record, SCALEPLAN_FIELD_TAINTS);
}

static int by_price(const void *context, size_t a, size_t b) {
    const sp_offerings *offers = context;
    const sp_cluster *cluster = offers->cluster;
    int64_t first = a < cluster->type_count ? cluster->types[a].price : INT64_MAX;
    int64_t second = b < cluster->type_count ? cluster->types[b].price : INT64_MAX;
    return first != second ? SP_ORDER(first, second)
                           : strcmp(offers->list.at[a].name, offers->list.at[b].name);
}

void sp_offerings_index(sp_offerings *offers) {
    const sp_cluster *cluster = offers->cluster;
    sp_arena *arena = offers->arena;
    reading read = {.offers = offers};
    for (size_t t = 0; t < cluster->type_count; t++) {
        const sp_type *type = &cluster->types[t];
        offer_of(&read, &type->first_host, t, type->name);
        offers->list.at[t].hosts = type->hosts;
        sp_set_append(arena, &offers->types, t);
        if (type->max)
            sp_set_append(arena, &offers->launchable, t);
    }
    offers->of_node = SP_NEW(arena, size_t, cluster->node_count);
    for (size_t n = 0; n < cluster->node_count; n++) {
        const sp_node *node = &cluster->nodes[n];
        offers->of_node[n] = differs_from_type(node)
                                 ? offer_of(&read, &node->host, node->type, node->id)
                                 : node->type;
        sp_offering *offer = &offers->list.at[offers->of_node[n]];
        SP_PUSH(arena, offer->nodes, n);
        if (node->head && node->type != SP_NONE && !cluster->types[node->type].max)
            sp_set_remove(&offers->types, node->type);
        if (offer->host->node)
            offer->hosts =
                SP_MAX(offer->hosts, (int64_t)cluster->replicas[node->replica].node_count);
    }
    offers->only_types = sp_set_size(offers->types) == offers->list.count;
    offers->by_price = sp_sorted(arena, offers->list.count, by_price, offers);
    for (size_t i = 0; i < offers->list.count; i++) {
        offers->list.at[offers->by_price[i]].price_rank = i;
        if (offers->list.at[i].hosts > 1)
            sp_set_append(arena, &offers->multi_host, i);
    }
}

size_t sp_offerings_cheapest(const sp_offerings *offers, sp_set set) {
    /* A large set most likely holds one of the cheapest of all, which saves a look at each. */
    for (size_t rank = 0, size = sp_set_size(set); rank < size; rank++)
        if (sp_set_has(set, offers->by_price[rank]))
            return offers->by_price[rank];
    size_t least = SP_NONE;
    SP_EACH_MEMBER (member, set)
        least = SP_MIN(least, offers->list.at[member].price_rank);
    return least == SP_NONE ? SP_NONE : offers->by_price[least];
}

size_t sp_offering_slot(const sp_offering *offer, size_t resource) {
    for (size_t low = 0, high = offer->supply_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (offer->supplies[middle].resource == resource)
            return middle;
        if (offer->supplies[middle].resource < resource)
            low = middle + 1;
        else
            high = middle;
    }
    return SP_NONE;
}

int64_t sp_offering_amount(const sp_offering *offer, size_t resource) {
    size_t slot = sp_offering_slot(offer, resource);
    return slot == SP_NONE ? 0 : offer->supplies[slot].amount;
}

const sp_asked_label *sp_offerings_label(const sp_offerings *offers, const char *key) {
    return &offers->labels.at[sp_names_find(&offers->label_keys, key)];
}

sp_set sp_offerings_labelled(const sp_offerings *offers, const char *key, const char *value) {
    const sp_asked_label *label = sp_offerings_label(offers, key);
    if (!value)
        return label->offers;
    size_t index = sp_names_find(&label->value_names, value);
    return index == SP_NONE ? (sp_set){0} : label->values.at[index].offers;
}
