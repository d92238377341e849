#include "pack/eligible_offers.h"

static int by_offer(const void *context, size_t a, size_t b) {
    const size_t *offers = context;
    return SP_ORDER(offers[a], offers[b]);
}

sp_eligible sp_eligible_union(sp_arena *arena, const sp_eligible *lists, size_t count) {
    if (count == 1)
        return *lists;
    SP_VECTOR(size_t) all = {0};
    for (size_t l = 0; l < count; l++) {
        bool repeated = l && !sp_eligible_order(lists[l], lists[l - 1]);
        for (size_t i = 0; i < lists[l].count && !repeated; i++)
            SP_PUSH(arena, all, lists[l].offers[i]);
    }
    size_t *offers = sp_sorted(arena, all.count, by_offer, all.at);
    size_t kept = 0;
    for (size_t k = 0; k < all.count; k++)
        if (!kept || offers[kept - 1] != all.at[offers[k]])
            offers[kept++] = all.at[offers[k]];
    return (sp_eligible){offers, kept};
}

static bool may_hold(const sp_instance *instance, const sp_offer *offer, const int64_t *least) {
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
        if (sp_dense_fits(instance, least, instance->bins[b].capacity->free))
            return !offer->closed;
    return false;
}

void sp_eligible_visit(sp_packer *packer, const size_t *items, size_t count,
                       sp_eligible_visitor *visit, void *context) {
    const sp_instance *instance = packer->instance;
    sp_mark mark = sp_arena_mark(packer->scratch);
    size_t *wide = SP_NEW(packer->scratch, size_t, count);
    size_t wide_count = 0;
    int64_t least[SP_DENSE] = {0};
    for (size_t i = 0; i < count; i++) {
        const sp_item *item = &instance->items[items ? items[i] : i];
        if (sp_eligible_is_narrow(instance, item->eligible)) {
            for (size_t k = 0; k < item->eligible.count; k++)
                if (may_hold(instance, &instance->offers[item->eligible.offers[k]], item->need))
                    visit(context, item->eligible.offers[k], &i, 1);
            continue;
        }
        for (size_t d = 0; d < instance->dense_count; d++)
            least[d] = wide_count ? SP_MIN(least[d], item->need[d]) : item->need[d];
        wide[wide_count++] = i;
    }
    for (size_t o = 0; wide_count && o < instance->offer_count; o++)
        if (may_hold(instance, &instance->offers[o], least))
            visit(context, o, wide, wide_count);
    sp_arena_rewind(packer->scratch, mark);
}
