#include "pack/reach.h"

#include "base/sort.h"

static int by_offer(const void *context, size_t a, size_t b) {
    const size_t *offers = context;
    return SP_ORDER(offers[a], offers[b]);
}

sp_reach sp_reach_union(sp_arena *arena, const sp_reach *lists, size_t count) {
    if (count == 1)
        return *lists;
    SP_VECTOR(size_t) all = {0};
    for (size_t l = 0; l < count; l++)
        for (size_t i = 0; i < lists[l].count && !(l && lists[l].offers == lists[l - 1].offers);
             i++)
            SP_PUSH(arena, all, lists[l].offers[i]);
    size_t *offers = sp_sorted(arena, all.count, by_offer, all.at);
    size_t kept = 0;
    for (size_t k = 0; k < all.count; k++)
        if (!kept || offers[kept - 1] != all.at[offers[k]])
            offers[kept++] = all.at[offers[k]];
    return (sp_reach){offers, kept};
}

void sp_reach_visit(sp_packer *packer, const size_t *items, size_t count, sp_reach_visitor *visit,
                    void *context) {
    const sp_instance *instance = packer->instance;
    sp_mark mark = sp_arena_mark(packer->scratch);
    size_t *wide = SP_NEW(packer->scratch, size_t, count);
    size_t wide_count = 0;
    for (size_t i = 0; i < count; i++) {
        sp_reach reach = instance->items[items ? items[i] : i].reach;
        if (!sp_reach_is_narrow(instance, reach)) {
            wide[wide_count++] = i;
            continue;
        }
        for (size_t k = 0; k < reach.count; k++)
            if (!instance->offers[reach.offers[k]].closed)
                visit(context, reach.offers[k], &i, 1);
    }
    for (size_t o = 0; wide_count && o < instance->offer_count; o++)
        if (!instance->offers[o].closed)
            visit(context, o, wide, wide_count);
    sp_arena_rewind(packer->scratch, mark);
}
