/* Classes by size. A resource's suppliers are ranked, and the set of the largest is kept at every
 * step of so many ranks. */
#include "rules/host_classes.h"

#include "base/sort.h"

static size_t step_of(const sp_asked_resource *resource) {
    return 8 + resource->suppliers.count / 256;
}

typedef struct ranking {
    const sp_supplier *suppliers;
    const sp_class *classes;
} ranking;

static int by_falling_amount(const void *context, size_t a, size_t b) {
    const ranking *of = context;
    sp_supplier first = of->suppliers[a], second = of->suppliers[b];
    if (first.amount != second.amount)
        return SP_ORDER(second.amount, first.amount);
    return SP_ORDER(of->classes[first.host_class].price_rank,
                    of->classes[second.host_class].price_rank);
}

static sp_asked_resource *ranked(sp_classes *classes, size_t index) {
    sp_asked_resource *resource = &classes->resources.at[index];
    size_t count = resource->suppliers.count;
    if (!resource->by_rank) {
        resource->by_rank = sp_sorted(classes->arena, count, by_falling_amount,
                                      &(ranking){resource->suppliers.at, classes->list.at});
        resource->tiers = SP_NEW(classes->arena, sp_set, count / step_of(resource) + 2);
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
                sp_set_append(arena, set, resource->suppliers.at[i].host_class);
    return *set;
}

void sp_classes_keep_at_least(sp_classes *classes, sp_set *set, size_t index, sp_wide amount) {
    sp_asked_resource *resource = ranked(classes, index);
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
    sp_set_intersect(classes->arena, set, *set, tier_of(classes->arena, resource, tier));
    for (size_t rank = enough; rank < SP_MIN(tier * step, resource->suppliers.count); rank++)
        sp_set_remove(set, at_rank(resource, rank)->host_class);
}

size_t sp_classes_largest(sp_classes *classes, sp_set set, size_t index) {
    sp_asked_resource *resource = ranked(classes, index);
    size_t step = step_of(resource);
    size_t without = 0; /* the last tier that has no member of `set` */
    for (size_t high = resource->suppliers.count / step; without < high;) {
        size_t middle = high - (high - without) / 2;
        if (sp_set_meets(set, tier_of(classes->arena, resource, middle)))
            high = middle - 1;
        else
            without = middle;
    }
    for (size_t rank = without * step; rank < resource->suppliers.count; rank++)
        if (sp_set_has(set, at_rank(resource, rank)->host_class))
            return at_rank(resource, rank)->host_class;
    return SP_NONE;
}
