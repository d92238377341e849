/* Moves each pattern to the cheapest offer that holds it, since buying by value for money may leave
 * a large node where a small one would do. It is the repacking step of FFDLR (Friesen and Langston,
 * "Variable sized bin packing", 1986). */
#include "pack/sequential_pattern.h"

#include "pack/eligible_offers.h"

static bool holds(sp_packer *packer, size_t bin, const sp_pattern *pattern) {
    const sp_instance *instance = packer->instance;
    for (size_t p = 0; p < pattern->entry_count; p++)
        if (!sp_bin_admits(instance, &instance->bins[bin],
                           &instance->items[pattern->entries[p].item]))
            return false;
    return sp_open_bin_hold(&packer->open_bin, bin, pattern->entries, pattern->entry_count) ==
           SP_FITS;
}

/* Weightless offers are filled before anything is bought, so they need no second look. */
static sp_eligible weighted_offers(sp_packer *packer) {
    const sp_instance *instance = packer->instance;
    size_t *offers = SP_NEW(packer->scratch, size_t, instance->offer_count);
    size_t count = 0;
    for (size_t o = 0; o < instance->offer_count; o++)
        if (instance->offers[o].weight > 0 && !instance->offers[o].closed)
            offers[count++] = o;
    packer->ticks += 2 * instance->offer_count;
    return (sp_eligible){offers, count};
}

/* `weighted` is filled on first need. */
static size_t cheapest_holder(sp_packing *packing, const sp_pattern *pattern,
                              const sp_offer *current, sp_eligible *weighted) {
    sp_packer *packer = packing->packer;
    const sp_instance *instance = packer->instance;
    int64_t used[SP_DENSE];
    for (size_t d = 0; d < instance->dense_count; d++)
        used[d] = instance->bins[pattern->bin].capacity->free[d] - pattern->free[d];
    sp_eligible eligible = {0};
    for (size_t p = 0; p < pattern->entry_count; p++)
        eligible =
            sp_eligible_shorter(eligible, instance->items[pattern->entries[p].item].eligible);
    if (!eligible.offers && !weighted->offers)
        *weighted = weighted_offers(packer);
    eligible = eligible.offers ? eligible : *weighted;
    size_t holder = SP_NONE;
    size_t tried = 0;
    while (tried < eligible.count && holder == SP_NONE) {
        size_t o = eligible.offers[tried++];
        const sp_offer *offer = &instance->offers[o];
        /* Within a tier, launches are in order of price. */
        if (offer == current && !offer->may_overdraw)
            break;
        if (!offer->closed &&
            sp_dense_fits(instance, used, instance->bins[offer->first_bin].capacity->free) &&
            offer->cost < current->cost && offer->tier <= current->tier &&
            sp_packing_affordable(packing, o) && holds(packer, offer->first_bin, pattern))
            holder = offer->first_bin;
    }
    packer->ticks += 7 + 3 * tried;
    return holder;
}

void sp_downsize(sp_packing *packing, size_t first_group) {
    sp_packer *packer = packing->packer;
    const sp_instance *instance = packer->instance;
    sp_mark scratch = sp_arena_mark(packer->scratch);
    sp_eligible weighted = {0};
    for (size_t g = first_group, end = packing->groups.count; g < end; g++) {
        sp_group group = packing->groups.at[g];
        const sp_offer *offer = sp_offer_of(instance, group.pattern->bin);
        if (!group.count || !offer->cost)
            continue;
        size_t mark = sp_packing_mark(packing);
        sp_wide before = packing->score.cost;
        /* Remove the group first, since its own charges may be what blocks the cheaper offer. */
        bool taken = offer->charge_count > 1;
        if (taken)
            sp_packing_take(packing, g, group.count);
        size_t bin = cheapest_holder(packing, group.pattern, offer, &weighted);
        int64_t count = bin == SP_NONE ? 0 : SP_MIN(group.count, sp_packing_slots(packing, bin));
        sp_packing_rollback(packing, mark);
        if (!count)
            continue;
        sp_packing_take(packing, g, count);
        if (sp_packing_slots(packing, bin) >= count && holds(packer, bin, group.pattern))
            sp_packing_place(packing, sp_open_bin_pattern(&packer->open_bin, packer->scratch),
                             count);
        else
            before = -1;
        if (packing->score.cost >= before)
            sp_packing_rollback(packing, mark);
    }
    sp_arena_rewind(packer->scratch, scratch);
}
