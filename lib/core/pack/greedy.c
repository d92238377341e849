#include "pack/greedy.h"

#include "base/sort.h"
#include "pack/candidates.h"
#include "pack/eligible.h"

/* More items are packed a shelf at a time, so that time grows with their number and not its square.
 */
#define MOST_ON_SHELF 768
#define GROUPS_TRIED_AGAIN 256
/* Items of narrow reach have few offers in common, so their shelves are short. */
#define MOST_ON_NARROW_SHELF 32

/* One purchase of an offer, filled. */
typedef struct draft {
    size_t offer;
    int tier;
    double weight, merit;
    SP_VECTOR(sp_group) groups;
} draft;

static void tally_pattern(sp_packer *packer, const sp_pattern *pattern, int64_t times) {
    for (size_t p = 0; p < pattern->entry_count; p++)
        packer->tally[pattern->entries[p].item] += times * pattern->entries[p].count;
}

/* How often what is left, less the tally, fills the load. */
static int64_t repeats_beyond_tally(const sp_packing *packing, const sp_pattern *pattern,
                                    int64_t most) {
    for (size_t p = 0; p < pattern->entry_count && most > 1; p++) {
        size_t item = pattern->entries[p].item;
        most = SP_MIN(most, (packing->left[item] - packing->packer->tally[item]) /
                                pattern->entries[p].count);
    }
    return most;
}

static void top_up_group(sp_candidates *candidates, size_t index) {
    sp_packing *packing = candidates->packing;
    sp_packer *packer = packing->packer;
    const sp_pattern *pattern = packing->groups.at[index].pattern;
    packer->ticks += 8;
    while (packing->groups.at[index].count && sp_candidates_may_fit(candidates, pattern->free)) {
        sp_open_bin_restore(&packer->open_bin, pattern, NULL);
        tally_pattern(packer, pattern, -1);
        double added = sp_candidates_fill(candidates);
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
        sp_candidates_place(candidates, sp_open_bin_pattern(&packer->open_bin, packer->scratch),
                            count);
    }
}

static void fill_bin(sp_candidates *candidates, size_t bin, int64_t slots) {
    sp_packing *packing = candidates->packing;
    sp_packer *packer = packing->packer;
    while (slots && sp_candidates_may_fit(candidates, packer->instance->bins[bin].capacity->free)) {
        sp_open_bin_reset(&packer->open_bin, bin);
        if (!(sp_candidates_fill(candidates) > 0))
            return;
        const sp_pattern *pattern = sp_open_bin_pattern(&packer->open_bin, packer->scratch);
        int64_t count = SP_MIN(slots, sp_packing_repeats(packing, pattern));
        sp_candidates_place(candidates, pattern, count);
        slots -= count;
    }
}

static void fill_spare_bins(sp_candidates *candidates, const sp_offer *offer) {
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
        fill_bin(candidates, b, sp_packing_spare(candidates->packing, b));
}

static void fill_draft(sp_candidates *candidates, draft *purchase) {
    sp_packer *packer = candidates->packing->packer;
    const sp_offer *offer = &packer->instance->offers[purchase->offer];
    double value = 0;
    purchase->groups.count = 0;
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++) {
        const sp_bin *bin = &packer->instance->bins[b];
        for (int64_t slots = bin->per_purchase;
             slots && sp_candidates_may_fit(candidates, bin->capacity->free);) {
            sp_open_bin_reset(&packer->open_bin, b);
            double worth = sp_candidates_fill(candidates);
            if (!(worth > 0))
                break;
            sp_pattern *pattern = sp_open_bin_pattern(&packer->open_bin, packer->scratch);
            int64_t count = repeats_beyond_tally(candidates->packing, pattern, slots);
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

static int64_t draft_repeats(const sp_packing *packing, const draft *purchase) {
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

static bool precedes(const draft *a, const draft *b) {
    return a->tier != b->tier ? a->tier < b->tier : a->merit > b->merit;
}

static void sift_down(draft *heap, size_t count, size_t index) {
    draft sinking = heap[index];
    for (size_t child = 2 * index + 1; child < count; index = child, child = 2 * index + 1) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &sinking))
            break;
        heap[index] = heap[child];
    }
    heap[index] = sinking;
}

/* Merit only falls as items go, so a draft is filled again only when it is first and stale. */
static void buy_best(sp_candidates *candidates, draft *heap, size_t count) {
    sp_packing *packing = candidates->packing;
    for (size_t i = count / 2; i--;)
        sift_down(heap, count, i);
    while (count && candidates->live) {
        int64_t times = sp_packing_affordable(packing, heap->offer);
        int64_t repeats = times ? draft_repeats(packing, heap) : 0;
        packing->packer->ticks += 40;
        if (repeats) {
            for (size_t g = 0; g < heap->groups.count; g++)
                sp_candidates_place(candidates, heap->groups.at[g].pattern,
                                    heap->groups.at[g].count * SP_MIN(times, repeats));
            continue;
        }
        if (times)
            fill_draft(candidates, heap);
        if (!times || !heap->groups.count)
            *heap = heap[--count];
        sift_down(heap, count, 0);
    }
}

static double weight_of(sp_packing *packing, const sp_offer *offer, sp_style style) {
    double weight = sp_offer_size(offer);
    if (style.thrifty && offer->weight > 0) {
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

typedef SP_VECTOR(draft) draft_list;

static void add_draft(sp_candidates *candidates, draft_list *drafts, size_t index, sp_style style) {
    sp_packing *packing = candidates->packing;
    const sp_offer *offer = &packing->packer->instance->offers[index];
    if (!sp_packing_affordable(packing, index))
        return;
    draft purchase = {index, offer->tier, weight_of(packing, offer, style), 0, {0}};
    fill_draft(candidates, &purchase);
    if (purchase.groups.count)
        SP_PUSH(packing->packer->scratch, *drafts, purchase);
}

static void buy_drafts(sp_candidates *candidates, draft_list *drafts) {
    if (drafts->count)
        buy_best(candidates, drafts->at, drafts->count);
    drafts->count = 0;
}

static void use_offers(sp_candidates *candidates, sp_style style) {
    sp_packing *packing = candidates->packing;
    const sp_instance *instance = packing->packer->instance;
    size_t count = sp_eligible_count(instance, style.only);
    for (size_t k = 0; k < count && candidates->live; k++) {
        size_t o = sp_eligible_at(style.only, k);
        if (packing->bought[o] && !sp_offer_is_single(instance, &instance->offers[o]))
            fill_spare_bins(candidates, &instance->offers[o]);
    }
    draft_list drafts = {0};
    for (size_t k = 0; k < count && candidates->live; k++) {
        size_t o = sp_eligible_at(style.only, k);
        const sp_offer *offer = &instance->offers[o];
        if (offer->weight > 0)
            continue;
        if (offer->worth > 0) {
            add_draft(candidates, &drafts, o, style);
            continue;
        }
        buy_drafts(candidates, &drafts);
        for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
            if (sp_candidates_may_fit(candidates, instance->bins[b].capacity->free))
                fill_bin(candidates, b, sp_packing_slots(packing, b));
    }
    buy_drafts(candidates, &drafts);
    for (size_t k = 0; k < count && candidates->live; k++)
        if (instance->offers[sp_eligible_at(style.only, k)].weight > 0)
            add_draft(candidates, &drafts, sp_eligible_at(style.only, k), style);
    packing->packer->ticks += 10 * count;
    buy_drafts(candidates, &drafts);
}

static void top_up_newest(sp_candidates *candidates, size_t offer, size_t most) {
    const sp_packing *packing = candidates->packing;
    for (size_t g = packing->newest[offer]; g && most && candidates->live;
         g = packing->groups.at[g - 1].earlier) {
        most -= packing->groups.at[g - 1].count != 0;
        top_up_group(candidates, g - 1);
    }
}

static void top_up_groups(sp_candidates *candidates, sp_style style, size_t most) {
    const sp_packing *packing = candidates->packing;
    if (style.only.offers) {
        for (size_t k = 0; k < style.only.count && candidates->live; k++)
            top_up_newest(candidates, style.only.offers[k],
                          style.most_tried ? style.most_tried : most);
        return;
    }
    size_t end = packing->groups.count;
    size_t tried = SP_MIN(end, style.most_tried ? style.most_tried : most);
    size_t first = style.most_tried ? sp_random_below(packing->packer, end) : end - tried;
    for (size_t g = first; tried && candidates->live; tried--, g = g + 1 < end ? g + 1 : 0)
        top_up_group(candidates, g);
}

/* Unless the style says how many, it tries the newest `most` groups before it buys. */
static void pack_candidates(sp_packing *packing, size_t *items, size_t count, sp_style style,
                            size_t most) {
    sp_mark mark = sp_arena_mark(packing->packer->scratch);
    sp_candidates candidates;
    sp_candidates_init(&candidates, packing, items, count, style.values, style.size_bias);
    top_up_groups(&candidates, style, most);
    use_offers(&candidates, style);
    sp_arena_rewind(packing->packer->scratch, mark);
}

/* Each shelf takes every so-manyth item, so that each has large and small ones. */
static void pack_shelves(sp_packing *packing, const size_t *items, size_t count, sp_style style,
                         size_t most_tried_again) {
    size_t shelves = (count + MOST_ON_SHELF - 1) / MOST_ON_SHELF;
    size_t *shelved = SP_NEW(packing->packer->scratch, size_t, SP_MIN(count, MOST_ON_SHELF));
    for (size_t s = 0; s < shelves; s++) {
        size_t taken = 0;
        for (size_t i = s; i < count; i += shelves)
            shelved[taken++] = items[i];
        pack_candidates(packing, shelved, taken, style, s ? most_tried_again : SIZE_MAX);
    }
}

static void pack_items(sp_packing *packing, size_t *items, size_t count, sp_style style) {
    pack_shelves(packing, items, count, style, GROUPS_TRIED_AGAIN);
    if (count <= MOST_ON_SHELF || style.most_tried)
        return;
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        if (packing->left[items[i]])
            items[left++] = items[i];
    pack_shelves(packing, items, left, style, SIZE_MAX);
}

static int by_eligible(const void *context, size_t a, size_t b) {
    const sp_eligible *eligible = context;
    return sp_eligible_order(eligible[a], eligible[b]);
}

/* The narrowest go first. Items that share a reach stay together, so that they can share nodes. */
static void pack_narrow(sp_packing *packing, const size_t *items, size_t count, sp_style style) {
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
        end = SP_MIN(first + MOST_ON_NARROW_SHELF, count);
        while (end < count && !sp_eligible_order(sorted_lists[end], sorted_lists[end - 1]))
            end++;
        sp_mark mark = sp_arena_mark(scratch);
        style.only = sp_eligible_union(scratch, sorted_lists + first, end - first);
        pack_items(packing, sorted + first, end - first, style);
        sp_arena_rewind(scratch, mark);
    }
}

void sp_greedy(sp_packing *packing, sp_style style) {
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
    /* A few cost little on the common shelf, where they are packed better. */
    if (wide_count && narrow_count <= MOST_ON_NARROW_SHELF)
        while (narrow_count)
            wide[wide_count++] = narrow[--narrow_count];
    if (narrow_count)
        pack_narrow(packing, narrow, narrow_count, style);
    pack_items(packing, wide, wide_count, style);
    sp_arena_rewind(scratch, mark);
}
