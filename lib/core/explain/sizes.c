/* Offers by size. A resource's suppliers are ranked, and the set of the largest is kept at every
 * step of so many ranks. */
#include "explain/offerings.h"

#include "base/sort.h"

static size_t step_of(const sp_asked_resource *resource) {
    return 8 + resource->suppliers.count / 256;
}

typedef struct ranking {
    const sp_supplier *suppliers;
    const sp_offering *offers;
} ranking;

static int by_falling_amount(const void *context, size_t a, size_t b) {
    const ranking *of = context;
    sp_supplier first = of->suppliers[a], second = of->suppliers[b];
    if (first.amount != second.amount)
        return SP_ORDER(second.amount, first.amount);
    return SP_ORDER(of->offers[first.offer].price_rank, of->offers[second.offer].price_rank);
}

static sp_asked_resource *ranked(sp_offerings *offers, size_t index) {
    sp_asked_resource *resource = &offers->resources.at[index];
    size_t count = resource->suppliers.count;
    if (!resource->by_rank) {
        resource->by_rank = sp_sorted(offers->arena, count, by_falling_amount,
                                      &(ranking){resource->suppliers.at, offers->list.at});
        resource->tiers = SP_NEW(offers->arena, sp_set, count / step_of(resource) + 2);
        for (size_t rank = 0; rank < count; rank++)
            resource->suppliers.at[resource->by_rank[rank]].rank = rank;
    }
    return resource;
}

static const sp_supplier *at_rank(const sp_asked_resource *resource, size_t rank) {
    return &resource->suppliers.at[resource->by_rank[rank]];
}

static sp_set tier_of(sp_arena *arena, sp_asked_resource *resource, size_t tier) {
    sp_set *set = &resource->tiers[tier];
    size_t end = tier * step_of(resource);
    if (tier && !set->count)
        for (size_t i = 0; i < resource->suppliers.count; i++)
            if (resource->suppliers.at[i].rank < end)
                sp_set_append(arena, set, resource->suppliers.at[i].offer);
    return *set;
}

void sp_offerings_keep_at_least(sp_offerings *offers, sp_set *set, size_t index, sp_wide amount) {
    sp_asked_resource *resource = ranked(offers, index);
    size_t enough = 0;
    for (size_t high = resource->suppliers.count; enough < high;) {
        size_t middle = enough + (high - enough) / 2;
        if (at_rank(resource, middle)->amount >= amount)
            enough = middle + 1;
        else
            high = middle;
    }
    size_t step = step_of(resource);
    size_t tier = (enough + step - 1) / step;
    sp_set_intersect(offers->arena, set, *set, tier_of(offers->arena, resource, tier));
    for (size_t rank = enough; rank < SP_MIN(tier * step, resource->suppliers.count); rank++)
        sp_set_remove(set, at_rank(resource, rank)->offer);
}

size_t sp_offerings_largest(sp_offerings *offers, sp_set set, size_t index) {
    sp_asked_resource *resource = ranked(offers, index);
    size_t step = step_of(resource);
    size_t without = 0; /* the last tier that has no member of `set` */
    for (size_t high = resource->suppliers.count / step; without < high;) {
        size_t middle = high - (high - without) / 2;
        if (sp_set_meets(set, tier_of(offers->arena, resource, middle)))
            high = middle - 1;
        else
            without = middle;
    }
    for (size_t rank = without * step; rank < resource->suppliers.count; rank++)
        if (sp_set_has(set, at_rank(resource, rank)->offer))
            return at_rank(resource, rank)->offer;
    return SP_NONE;
}
