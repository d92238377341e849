/* Given prices, or estimates that rank types as cloud prices would. */
#include "problem/checks.h"

#include <string.h>

#define PER_NODE 0.001
#define PER_CORE 0.03
#define PER_GIB 0.004
#define PER_DEVICE 2.0
/* For a custom resource that only one type of very many has. */
#define PER_RARE_RESOURCE 1.0
#define HIGHEST_ESTIMATE 1e9

/* Each term is rounded by itself, so that the order of a map changes nothing. */
static sp_wide resource_price(const sp_cluster *cluster, const sp_entry *resource,
                              size_t types_with_it) {
    double amount = sp_amount_to_number(resource->amount);
    double price = 0;
    if (scaleplan_problem_is_device(cluster->problem, resource->key))
        price = PER_DEVICE * amount;
    else if (strcmp(resource->key, "CPU") == 0)
        price = PER_CORE * amount;
    else if (strcmp(resource->key, "memory") == 0)
        price = PER_GIB * amount / (1 << 30);
    else if (amount > 0 && !sp_accelerator_in(resource->key))
        price = PER_RARE_RESOURCE * (1 - (double)types_with_it / (double)cluster->type_count);
    return sp_price_from_number(price);
}

static void estimate(sp_arena *arena, sp_cluster *cluster) {
    sp_names names = {0};
    size_t entries = 0;
    for (size_t t = 0; t < cluster->type_count; t++)
        entries += cluster->types[t].first_host.resources.count;
    size_t *holders = SP_NEW(arena, size_t, entries);
    for (size_t t = 0; t < cluster->type_count; t++) {
        sp_list resources = cluster->types[t].first_host.resources;
        for (size_t i = 0; i < resources.count; i++)
            holders[sp_names_put(arena, &names, resources.at[i].key, names.count)] +=
                resources.at[i].amount != 0;
    }
    for (size_t t = 0; t < cluster->type_count; t++) {
        sp_list resources = cluster->types[t].first_host.resources;
        sp_wide price = sp_price_from_number(PER_NODE);
        for (size_t i = 0; i < resources.count; i++)
            price += resource_price(cluster, &resources.at[i],
                                    holders[sp_names_find(&names, resources.at[i].key)]);
        cluster->types[t].price = (int64_t)SP_MIN(price, sp_price_from_number(HIGHEST_ESTIMATE));
    }
}

scaleplan_error *sp_price_types(sp_arena *arena, sp_cluster *cluster) {
    const sp_type *priced = NULL;
    const sp_type *unpriced = NULL;
    bool any_price = false;
    for (size_t t = cluster->type_count; t--;) {
        sp_type *type = &cluster->types[t];
        const sp_value *price = sp_record_value(type->record, SCALEPLAN_FIELD_PRICE);
        type->price = price ? (int64_t)sp_price_from_number(price->number) : 0;
        any_price |= price != NULL;
        if (type->max)
            *(price ? &priced : &unpriced) = type;
    }
    if (priced && unpriced)
        return SP_INVALID(unpriced->record, PRICE, NULL,
                          "the type \"%s\" has no price, though \"%s\" has one. Give a price for "
                          "every type that can be launched, or for none.",
                          unpriced->name, priced->name);
    cluster->estimated = unpriced || (cluster->type_count && !any_price);
    if (cluster->estimated && scaleplan_record_has(cluster->policy, SCALEPLAN_FIELD_MAX_PRICE))
        return SP_INVALID(cluster->policy, MAX_PRICE, NULL,
                          "a budget needs real prices. Give each type its price.");
    if (cluster->estimated)
        estimate(arena, cluster);
    return NULL;
}
