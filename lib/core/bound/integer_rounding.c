/* Integer rounding: nodes are bought whole, so a bound that took fractions of them can be raised.
 * Where few are needed, it enumerates the sets of purchases, for the cheapest that costs at least
 * the bound and has enough of each resource and enough places for each item. Otherwise it rounds up
 * to a multiple of the greatest common divisor of the costs. */

#include "bound/bound.h"

#include <math.h>

/* Sizes of arrays. A set of offers is a bit mask. */
#define MOST_OFFERS 64
#define MOST_NODES 64
#define MOST_ITEMS 64

/* A covering constraint: the purchases must supply `amount` in all. */
typedef struct need {
    double amount;
    double supplied[MOST_OFFERS];
} need;

typedef struct enumeration {
    const sp_packing *empty;
    SP_VECTOR(const sp_offer *) paid, free; /* those of use */
    double most[MOST_OFFERS];
    SP_VECTOR(need) needs;
    size_t purchases[MOST_NODES];
    sp_wide target, least;
    int steps;
} enumeration;

sp_wide sp_common_divisor(sp_wide a, sp_wide b) {
    while (b) {
        sp_wide rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The copies of the item that one purchase holds. */
static double copies_in(const sp_packing *empty, const sp_offer *offer, size_t item) {
    sp_packer *packer = empty->packer;
    double copies = 0;
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++) {
        if (!sp_bin_holds(packer, b, item))
            continue;
        sp_open_bin_reset(&packer->open_bin, b);
        copies += (double)sp_open_bin_fit_count(&packer->open_bin, item, empty->left[item]) *
                  (double)packer->instance->bins[b].per_purchase;
    }
    return copies;
}

static void add_need(enumeration *list, need *next, double free) {
    next->amount = next->amount * (1 - 1e-9) - free;
    if (next->amount > 0)
        SP_PUSH(list->empty->packer->scratch, list->needs, *next);
}

/* Each item needs places for its copies. Returns the paid offers that hold it. */
static uint64_t need_places(enumeration *list, size_t item, sp_wide ceiling) {
    need places = {.amount = (double)list->empty->left[item]};
    uint64_t holders = 0;
    double free = 0;
    for (size_t o = 0; o < list->paid.count; o++) {
        places.supplied[o] = copies_in(list->empty, list->paid.at[o], item);
        holders |= (uint64_t)(places.supplied[o] > 0) << o;
    }
    for (size_t o = 0; o < list->free.count; o++)
        free += copies_in(list->empty, list->free.at[o], item) *
                sp_most_purchases(list->empty, list->free.at[o], ceiling);
    add_need(list, &places, free);
    return holders;
}

/* The items that only these offers hold need their resources from them, or from free ones. */
static void need_resources(enumeration *list, const uint64_t *holders, uint64_t offers,
                           sp_wide ceiling) {
    const sp_packing *empty = list->empty;
    const sp_instance *instance = empty->packer->instance;
    for (size_t d = 0; d < instance->dense_count; d++) {
        need resource = {0};
        double free = 0;
        for (size_t i = 0; i < empty->open_count; i++)
            if (!(holders[i] & ~offers))
                resource.amount += (double)instance->items[empty->open[i]].need[d] *
                                   (double)empty->left[empty->open[i]];
        for (size_t o = 0; o < list->paid.count; o++)
            resource.supplied[o] =
                offers >> o & 1 ? sp_offer_total(instance, list->paid.at[o], d) : 0;
        for (size_t o = 0; o < list->free.count; o++)
            free += sp_offer_total(instance, list->free.at[o], d) *
                    sp_most_purchases(empty, list->free.at[o], ceiling);
        add_need(list, &resource, free);
    }
}

static void find_needs(enumeration *list, sp_wide ceiling) {
    const sp_packing *empty = list->empty;
    uint64_t holders[MOST_ITEMS] = {0};
    if (empty->open_count > MOST_ITEMS || list->free.count > MOST_OFFERS)
        return;
    for (size_t i = 0; i < empty->open_count; i++)
        holders[i] = need_places(list, empty->open[i], ceiling);
    need_resources(list, holders, UINT64_MAX, ceiling);
    for (size_t i = 0; i < empty->open_count; i++) {
        size_t first = 0;
        while (holders[first] != holders[i])
            first++;
        if (first == i)
            need_resources(list, holders, holders[i], ceiling);
    }
}

static bool meets_needs(enumeration *list, size_t size) {
    for (size_t n = 0; n < list->needs.count; n++) {
        double supplied = 0;
        for (size_t k = 0; k < size; k++)
            supplied += list->needs.at[n].supplied[list->purchases[k]];
        if (supplied < list->needs.at[n].amount)
            return false;
    }
    return true;
}

/* Extends a set of `size` purchases, the last `run` of them of the offer `first`. */
static void extend(enumeration *list, size_t size, size_t first, int run, sp_wide cost) {
    for (size_t o = first; o < list->paid.count && --list->steps > 0; o++, run = 0) {
        sp_wide total = cost + list->paid.at[o]->cost;
        if (total >= list->least || (double)run >= list->most[o])
            continue;
        list->purchases[size] = o;
        if (total >= list->target && meets_needs(list, size + 1))
            list->least = total;
        else if (size + 1 < MOST_NODES)
            extend(list, size + 1, o, run + 1, total);
        else
            list->steps = 0;
    }
}

sp_wide sp_integer_rounding_bound(const sp_packing *empty, double bound, sp_wide ceiling,
                                  int steps) {
    const sp_instance *instance = empty->packer->instance;
    sp_arena *scratch = empty->packer->scratch;
    enumeration list = {
        .empty = empty, .target = bound > 0 ? (sp_wide)ceil(bound) : 0, .least = ceiling};
    if (!list.target || list.target >= ceiling)
        return sp_checked_bound(list.target, ceiling);
    sp_mark mark = sp_arena_mark(scratch);
    const bool *of_use = sp_offers_of_use(empty);
    sp_wide divisor = 0;
    sp_wide dearest = 1;
    for (size_t o = instance->offer_count; o--;) {
        const sp_offer *offer = &instance->offers[o];
        double most = sp_most_purchases(empty, offer, ceiling);
        if (most <= 0 || !of_use[o])
            continue;
        if (offer->cost && list.paid.count < MOST_OFFERS)
            list.most[list.paid.count] = most;
        if (offer->cost)
            SP_PUSH(scratch, list.paid, offer);
        else
            SP_PUSH(scratch, list.free, offer);
        divisor = sp_common_divisor(offer->cost, divisor);
        dearest = SP_MAX(dearest, offer->cost);
    }
    if (list.paid.count <= MOST_OFFERS && list.target / dearest < SP_ROUNDING_MOST_NODES && steps) {
        find_needs(&list, ceiling);
        list.steps = steps;
        extend(&list, 0, 0, 0, 0);
        empty->packer->ticks += 5 * (uint64_t)(steps - SP_MAX(list.steps, 0));
    }
    sp_arena_rewind(scratch, mark);
    if (list.steps > 0)
        return list.least;
    return divisor ? SP_MIN((list.target + divisor - 1) / divisor * divisor, ceiling) : list.target;
}
