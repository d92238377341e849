/* A sequential pattern heuristic (Haessler, "Controlling cutting pattern changes in one-dimensional
 * trim problems", 1975): fill one purchase of each offer, buy the best value for money as often as
 * its pattern repeats, and go on. Offers wait in a heap and are refilled lazily (Minoux,
 * "Accelerated greedy algorithms for maximizing submodular set functions", 1978). */
#include "pack/sequential_pattern.h"

#include "base/sort.h"
#include "pack/eligible_offers.h"
#include "pack/ratio_greedy.h"

/* One purchase of an offer, filled. */
typedef struct purchase_fill {
    size_t offer;
    int tier;
    double weight, merit; /* merit is value over weight */
    SP_VECTOR(sp_group) groups;
} purchase_fill;

static void tally_pattern(sp_packer *packer, const sp_pattern *pattern, int64_t times) {
    for (size_t p = 0; p < pattern->entry_count; p++)
        packer->tally[pattern->entries[p].item] += times * pattern->entries[p].count;
}

/* How many nodes with this pattern the copies left, less the tally, would fill. */
static int64_t repeats_beyond_tally(const sp_packing *packing, const sp_pattern *pattern,
                                    int64_t most) {
    for (size_t p = 0; p < pattern->entry_count && most > 1; p++) {
        size_t item = pattern->entries[p].item;
        most = SP_MIN(most, (packing->left[item] - packing->packer->tally[item]) /
                                pattern->entries[p].count);
    }
    return most;
}

/* Adds items to as many of the nodes of a group as there are copies for. */
static void top_up_group(sp_candidates *batch, size_t index) {
    sp_packing *packing = batch->packing;
    sp_packer *packer = packing->packer;
    const sp_pattern *pattern = packing->groups.at[index].pattern;
    packer->ticks += 8;
    while (packing->groups.at[index].count && sp_candidates_may_fit(batch, pattern->free)) {
        sp_open_bin_restore(&packer->open_bin, pattern, NULL);
        tally_pattern(packer, pattern, -1);
        double added = sp_candidates_fill(batch);
        int64_t count = packing->groups.at[index].count;
        for (size_t p = 0; added > 0 && p < packer->open_bin.entries.count; p++) {
            sp_pattern_entry entry = packer->open_bin.entries.at[p];
            int64_t more = entry.count + packer->tally[entry.item];
            if (more)
                count = SP_MIN(count, packing->left[entry.item] / more);
        }
        tally_pattern(packer, pattern, 1);
        if (!(added > 0))
            return;
        sp_packing_take(packing, index, count);
        sp_candidates_place(batch, sp_open_bin_pattern(&packer->open_bin, packer->scratch), count);
    }
}

static void fill_bin(sp_candidates *batch, size_t bin, int64_t slots) {
    sp_packing *packing = batch->packing;
    sp_packer *packer = packing->packer;
    while (slots && sp_candidates_may_fit(batch, packer->instance->bins[bin].capacity->free)) {
        sp_open_bin_reset(&packer->open_bin, bin);
        if (!(sp_candidates_fill(batch) > 0))
            return;
        const sp_pattern *pattern = sp_open_bin_pattern(&packer->open_bin, packer->scratch);
        int64_t count = SP_MIN(slots, sp_packing_repeats(packing, pattern));
        sp_candidates_place(batch, pattern, count);
        slots -= count;
    }
}

static void fill_spare_bins(sp_candidates *batch, const sp_offer *offer) {
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
        fill_bin(batch, b, sp_packing_spare(batch->packing, b));
}

static void fill_purchase(sp_candidates *batch, purchase_fill *purchase) {
    sp_packer *packer = batch->packing->packer;
    const sp_offer *offer = &packer->instance->offers[purchase->offer];
    double value = 0;
    purchase->groups.count = 0;
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++) {
        const sp_bin *bin = &packer->instance->bins[b];
        for (int64_t slots = bin->per_purchase;
             slots && sp_candidates_may_fit(batch, bin->capacity->free);) {
            sp_open_bin_reset(&packer->open_bin, b);
            double worth = sp_candidates_fill(batch);
            if (!(worth > 0))
                break;
            sp_pattern *pattern = sp_open_bin_pattern(&packer->open_bin, packer->scratch);
            int64_t count = repeats_beyond_tally(batch->packing, pattern, slots);
            SP_PUSH(packer->scratch, purchase->groups, (sp_group){pattern, count, 0});
            tally_pattern(packer, pattern, count);
            value += worth * (double)count;
            slots -= count;
        }
    }
    for (size_t g = 0; g < purchase->groups.count; g++)
        tally_pattern(packer, purchase->groups.at[g].pattern, -purchase->groups.at[g].count);
    purchase->merit = value / purchase->weight;
}

static int64_t purchase_repeats(const sp_packing *packing, const purchase_fill *purchase) {
    if (purchase->groups.count == 1)
        return sp_packing_repeats(packing, purchase->groups.at->pattern) /
               purchase->groups.at->count;
    int64_t *tally = packing->packer->tally;
    int64_t repeats = SP_ENDLESS;
    for (size_t g = 0; g < purchase->groups.count; g++)
        tally_pattern(packing->packer, purchase->groups.at[g].pattern,
                      purchase->groups.at[g].count);
    for (size_t g = 0; g < purchase->groups.count; g++) {
        const sp_pattern *pattern = purchase->groups.at[g].pattern;
        for (size_t p = 0; p < pattern->entry_count; p++) {
            size_t item = pattern->entries[p].item;
            if (tally[item])
                repeats = SP_MIN(repeats, packing->left[item] / tally[item]);
            tally[item] = 0;
        }
    }
    return repeats;
}

static bool precedes(const purchase_fill *a, const purchase_fill *b) {
    return a->tier != b->tier ? a->tier < b->tier : a->merit > b->merit;
}

static void sift_down(purchase_fill *heap, size_t count, size_t index) {
    purchase_fill sinking = heap[index];
    for (size_t child = 2 * index + 1; child < count; index = child, child = 2 * index + 1) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &sinking))
            break;
        heap[index] = heap[child];
    }
    heap[index] = sinking;
}

/* Merit only falls as items are placed, so a purchase is refilled only when it is at the top of the
 * heap and its items are gone. */
static void buy_best(sp_candidates *batch, purchase_fill *heap, size_t count) {
    sp_packing *packing = batch->packing;
    for (size_t i = count / 2; i--;)
        sift_down(heap, count, i);
    while (count && batch->live) {
        int64_t times = sp_packing_affordable(packing, heap->offer);
        int64_t repeats = times ? purchase_repeats(packing, heap) : 0;
        packing->packer->ticks += 40;
        if (repeats) {
            for (size_t g = 0; g < heap->groups.count; g++)
                sp_candidates_place(batch, heap->groups.at[g].pattern,
                                    heap->groups.at[g].count * SP_MIN(times, repeats));
            continue;
        }
        if (times)
            fill_purchase(batch, heap);
        if (!times || !heap->groups.count)
            *heap = heap[--count];
        sift_down(heap, count, 0);
    }
}

static double weight_of(sp_packing *packing, const sp_offer *offer, sp_heuristic style) {
    double weight = sp_offer_size(offer);
    if (style.by_limits && offer->weight > 0) {
        weight *= 1e-12;
        for (size_t c = 1; c < offer->charge_count; c++) {
            sp_wide capacity = packing->packer->instance->rows[offer->charges[c].row].capacity;
            weight += (double)offer->charges[c].amount / (double)SP_MAX(capacity, 1);
        }
    }
    return style.price_noise > 0
               ? weight * (1 + style.price_noise * sp_random_fraction(packing->packer))
               : weight;
}

typedef SP_VECTOR(purchase_fill) fill_list;

static void add_fill(sp_candidates *batch, fill_list *fills, size_t index, sp_heuristic style) {
    sp_packing *packing = batch->packing;
    const sp_offer *offer = &packing->packer->instance->offers[index];
    if (!sp_packing_affordable(packing, index))
        return;
    purchase_fill purchase = {index, offer->tier, weight_of(packing, offer, style), 0, {0}};
    fill_purchase(batch, &purchase);
    if (purchase.groups.count)
        SP_PUSH(packing->packer->scratch, *fills, purchase);
}

static void buy_fills(sp_candidates *batch, fill_list *fills) {
    if (fills->count)
        buy_best(batch, fills->at, fills->count);
    fills->count = 0;
}

/* Fills spare nodes of replicas that are bought, then offers that cost nothing, then buys. */
static void use_offers(sp_candidates *batch, sp_heuristic style) {
    sp_packing *packing = batch->packing;
    const sp_instance *instance = packing->packer->instance;
    size_t count = sp_eligible_count(instance, style.only);
    for (size_t k = 0; k < count && batch->live; k++) {
        size_t o = sp_eligible_at(style.only, k);
        if (packing->bought[o] && !sp_offer_is_single(instance, &instance->offers[o]))
            fill_spare_bins(batch, &instance->offers[o]);
    }
    fill_list fills = {0};
    for (size_t k = 0; k < count && batch->live; k++) {
        size_t o = sp_eligible_at(style.only, k);
        const sp_offer *offer = &instance->offers[o];
        if (offer->weight > 0)
            continue;
        if (offer->worth > 0) {
            add_fill(batch, &fills, o, style);
            continue;
        }
        buy_fills(batch, &fills);
        for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
            if (sp_candidates_may_fit(batch, instance->bins[b].capacity->free))
                fill_bin(batch, b, sp_packing_slots(packing, b));
    }
    buy_fills(batch, &fills);
    for (size_t k = 0; k < count && batch->live; k++)
        if (instance->offers[sp_eligible_at(style.only, k)].weight > 0)
            add_fill(batch, &fills, sp_eligible_at(style.only, k), style);
    packing->packer->ticks += 10 * count;
    buy_fills(batch, &fills);
}

static void top_up_newest(sp_candidates *batch, size_t offer, size_t most) {
    const sp_packing *packing = batch->packing;
    for (size_t g = packing->newest[offer]; g && most && batch->live;
         g = packing->groups.at[g - 1].earlier) {
        most -= packing->groups.at[g - 1].count != 0;
        top_up_group(batch, g - 1);
    }
}

static void top_up_groups(sp_candidates *batch, sp_heuristic style, size_t most) {
    const sp_packing *packing = batch->packing;
    if (style.only.offers) {
        for (size_t k = 0; k < style.only.count && batch->live; k++)
            top_up_newest(batch, style.only.offers[k], style.most_tried ? style.most_tried : most);
        return;
    }
    size_t end = packing->groups.count;
    size_t tried = SP_MIN(end, style.most_tried ? style.most_tried : most);
    size_t first = style.most_tried ? sp_random_below(packing->packer, end) : end - tried;
    for (size_t g = first; tried && batch->live; tried--, g = g + 1 < end ? g + 1 : 0)
        top_up_group(batch, g);
}

/* Unless the style says how many, it tries the newest `most` groups before it buys. */
static void pack_candidates(sp_packing *packing, size_t *items, size_t count, sp_heuristic style,
                            size_t most) {
    sp_mark mark = sp_arena_mark(packing->packer->scratch);
    sp_candidates batch;
    sp_candidates_init(&batch, packing, items, count, style.values, style.size_bias);
    top_up_groups(&batch, style, most);
    use_offers(&batch, style);
    sp_arena_rewind(packing->packer->scratch, mark);
}

/* Batches keep the time linear in the items. Each takes every n-th item, so that it has both large
 * and small ones. */
static void pack_batches(sp_packing *packing, const size_t *items, size_t count, sp_heuristic style,
                         size_t most_tried_again) {
    size_t batches = (count + SP_BATCH_SIZE - 1) / SP_BATCH_SIZE;
    size_t *taken_items = SP_NEW(packing->packer->scratch, size_t, SP_MIN(count, SP_BATCH_SIZE));
    for (size_t s = 0; s < batches; s++) {
        size_t taken = 0;
        for (size_t i = s; i < count; i += batches)
            taken_items[taken++] = items[i];
        pack_candidates(packing, taken_items, taken, style, s ? most_tried_again : SIZE_MAX);
    }
}

static void pack_items(sp_packing *packing, size_t *items, size_t count, sp_heuristic style) {
    pack_batches(packing, items, count, style, SP_GROUPS_TRIED_AGAIN);
    if (count <= SP_BATCH_SIZE || style.most_tried)
        return;
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        if (packing->left[items[i]])
            items[left++] = items[i];
    pack_batches(packing, items, left, style, SIZE_MAX);
}

static int by_eligible(const void *context, size_t a, size_t b) {
    const sp_eligible *eligible = context;
    return sp_eligible_order(eligible[a], eligible[b]);
}

/* The items with the fewest eligible offers go first. Those with the same offers stay in one batch,
 * so that they can share nodes. */
static void pack_narrow(sp_packing *packing, const size_t *items, size_t count,
                        sp_heuristic style) {
    sp_arena *scratch = packing->packer->scratch;
    sp_eligible *eligible = SP_NEW(scratch, sp_eligible, 2 * count);
    for (size_t i = 0; i < count; i++)
        eligible[i] = packing->packer->instance->items[items[i]].eligible;
    size_t *sorted = sp_sorted(scratch, count, by_eligible, eligible);
    sp_eligible *sorted_lists = eligible + count;
    for (size_t k = 0; k < count; k++) {
        sorted_lists[k] = eligible[sorted[k]];
        sorted[k] = items[sorted[k]];
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        end = SP_MIN(first + SP_NARROW_BATCH_SIZE, count);
        while (end < count && !sp_eligible_order(sorted_lists[end], sorted_lists[end - 1]))
            end++;
        sp_mark mark = sp_arena_mark(scratch);
        style.only = sp_eligible_union(scratch, sorted_lists + first, end - first);
        pack_items(packing, sorted + first, end - first, style);
        sp_arena_rewind(scratch, mark);
    }
}

void sp_greedy(sp_packing *packing, sp_heuristic style) {
    const sp_instance *instance = packing->packer->instance;
    sp_arena *scratch = packing->packer->scratch;
    sp_mark mark = sp_arena_mark(scratch);
    size_t count = packing->open_count;
    size_t *wide = SP_NEW(scratch, size_t, 2 * count);
    size_t *narrow = wide + count;
    size_t wide_count = 0;
    size_t narrow_count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t item = packing->open[i];
        if (sp_eligible_is_narrow(instance, instance->items[item].eligible))
            narrow[narrow_count++] = item;
        else
            wide[wide_count++] = item;
    }
    /* Narrow items are packed better in the common batch, so they join it where that costs little.
     */
    bool cheap =
        narrow_count <= 2 * wide_count && count * instance->offer_count <= SP_COMMON_BATCH_PAIRS;
    if (wide_count && (narrow_count <= SP_NARROW_BATCH_SIZE || cheap))
        while (narrow_count)
            wide[wide_count++] = narrow[--narrow_count];
    if (narrow_count)
        pack_narrow(packing, narrow, narrow_count, style);
    pack_items(packing, wide, wide_count, style);
    sp_arena_rewind(scratch, mark);
}
