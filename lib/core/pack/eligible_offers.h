/* Lists of the offers that could hold an item. An item tied to a few offers, such as a Pod pinned
 * to a node, is tried only on those, however many others there are. */
#ifndef SCALEPLAN_PACK_ELIGIBLE_OFFERS_H
#define SCALEPLAN_PACK_ELIGIBLE_OFFERS_H

#include "base/sort.h"
#include "pack/packer.h"

static inline size_t sp_eligible_count(const sp_instance *instance, sp_eligible eligible) {
    return eligible.offers ? eligible.count : instance->offer_count;
}

static inline size_t sp_eligible_at(sp_eligible eligible, size_t index) {
    return eligible.offers ? eligible.offers[index] : index;
}

/* Orders lists by length, then by content; never by address, which depends on the order of the
 * input. Neither is NULL. */
static inline int sp_eligible_order(sp_eligible a, sp_eligible b) {
    if (a.offers == b.offers || a.count != b.count)
        return SP_ORDER(a.count, b.count);
    size_t same = 0;
    while (same < a.count && a.offers[same] == b.offers[same])
        same++;
    return same < a.count ? SP_ORDER(a.offers[same], b.offers[same]) : 0;
}

static inline sp_eligible sp_eligible_shorter(sp_eligible a, sp_eligible b) {
    return a.offers && (!b.offers || sp_eligible_order(a, b) < 0) ? a : b;
}

/* Whether it leaves out nearly all the offers. */
static inline bool sp_eligible_is_narrow(const sp_instance *instance, sp_eligible eligible) {
    return eligible.offers && SP_NARROW_FRACTION * eligible.count <= instance->offer_count;
}

/* All the offers of `count` lists, none of which is NULL. */
sp_eligible sp_eligible_union(sp_arena *arena, const sp_eligible *lists, size_t count);

/* `positions` index the items that were given. */
typedef void sp_eligible_visitor(void *context, size_t offer, const size_t *positions,
                                 size_t count);
/* Calls `visit` for each open offer with the items that it may hold, in one call or several.
 * `items` may be NULL for the first `count`. */
void sp_eligible_visit(sp_packer *packer, const size_t *items, size_t count,
                       sp_eligible_visitor *visit, void *context);

#endif
