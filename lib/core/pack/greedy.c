#include "pack/greedy.h"

#include "pack/shelf.h"

/* More items are packed a shelf at a time, so that time grows with their number and not its square.
 */
#define MOST_ON_SHELF 768
#define GROUPS_TRIED_AGAIN 256

/* One purchase of an offer, filled. */
typedef struct draft {
    size_t offer;
    int tier;
    double weight, merit;
    SP_VECTOR(sp_group) groups;
} draft;

static void tally_load(sp_packer *packer, const sp_load *load, int64_t times) {
    for (size_t p = 0; p < load->portion_count; p++)
        packer->tally[load->portions[p].item] += times * load->portions[p].count;
}

/* How often what is left, less the tally, fills the load. */
static int64_t repeats_beyond_tally(const sp_packing *packing, const sp_load *load, int64_t most) {
    for (size_t p = 0; p < load->portion_count && most > 1; p++) {
        size_t item = load->portions[p].item;
        most = SP_MIN(most, (packing->left[item] - packing->packer->tally[item]) /
                                load->portions[p].count);
    }
    return most;
}

static void top_up_group(sp_shelf *shelf, size_t index) {
    sp_packing *packing = shelf->packing;
    sp_packer *packer = packing->packer;
    const sp_load *load = packing->groups.at[index].load;
    packer->ticks += 8;
    while (packing->groups.at[index].count && sp_shelf_may_fit(shelf, load->free)) {
        sp_tray_reopen(&packer->tray, load, NULL);
        tally_load(packer, load, -1);
        double added = sp_shelf_fill(shelf);
        int64_t count = packing->groups.at[index].count;
        for (size_t p = 0; added > 0 && p < packer->tray.portions.count; p++) {
            sp_portion portion = packer->tray.portions.at[p];
            int64_t more = portion.count + packer->tally[portion.item];
            if (more)
                count = SP_MIN(count, packing->left[portion.item] / more);
        }
        tally_load(packer, load, 1);
        if (!(added > 0))
            return;
        sp_packing_take(packing, index, count);
        sp_shelf_place(shelf, sp_tray_load(&packer->tray, packer->scratch), count);
    }
}

static void fill_bin(sp_shelf *shelf, size_t bin, int64_t slots) {
    sp_packing *packing = shelf->packing;
    sp_packer *packer = packing->packer;
    while (slots && sp_shelf_may_fit(shelf, packer->instance->bins[bin].room->free)) {
        sp_tray_open(&packer->tray, bin);
        if (!(sp_shelf_fill(shelf) > 0))
            return;
        const sp_load *load = sp_tray_load(&packer->tray, packer->scratch);
        int64_t count = SP_MIN(slots, sp_packing_repeats(packing, load));
        sp_shelf_place(shelf, load, count);
        slots -= count;
    }
}

static void fill_spare_bins(sp_shelf *shelf, const sp_offer *offer) {
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
        fill_bin(shelf, b, sp_packing_spare(shelf->packing, b));
}

static void fill_draft(sp_shelf *shelf, draft *purchase) {
    sp_packer *packer = shelf->packing->packer;
    const sp_offer *offer = &packer->instance->offers[purchase->offer];
    double value = 0;
    purchase->groups.count = 0;
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++) {
        const sp_bin *bin = &packer->instance->bins[b];
        for (int64_t slots = bin->per_purchase;
             slots && sp_shelf_may_fit(shelf, bin->room->free);) {
            sp_tray_open(&packer->tray, b);
            double worth = sp_shelf_fill(shelf);
            if (!(worth > 0))
                break;
            sp_load *load = sp_tray_load(&packer->tray, packer->scratch);
            int64_t count = repeats_beyond_tally(shelf->packing, load, slots);
            SP_PUSH(packer->scratch, purchase->groups, (sp_group){load, count});
            tally_load(packer, load, count);
            value += worth * (double)count;
            slots -= count;
        }
    }
    for (size_t g = 0; g < purchase->groups.count; g++)
        tally_load(packer, purchase->groups.at[g].load, -purchase->groups.at[g].count);
    purchase->merit = value / purchase->weight;
}

static int64_t draft_repeats(const sp_packing *packing, const draft *purchase) {
    if (purchase->groups.count == 1)
        return sp_packing_repeats(packing, purchase->groups.at->load) / purchase->groups.at->count;
    int64_t *tally = packing->packer->tally;
    int64_t repeats = SP_ENDLESS;
    for (size_t g = 0; g < purchase->groups.count; g++)
        tally_load(packing->packer, purchase->groups.at[g].load, purchase->groups.at[g].count);
    for (size_t g = 0; g < purchase->groups.count; g++) {
        const sp_load *load = purchase->groups.at[g].load;
        for (size_t p = 0; p < load->portion_count; p++) {
            size_t item = load->portions[p].item;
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
static void buy_best(sp_shelf *shelf, draft *heap, size_t count) {
    sp_packing *packing = shelf->packing;
    for (size_t i = count / 2; i--;)
        sift_down(heap, count, i);
    while (count && shelf->live) {
        int64_t times = sp_packing_affordable(packing, heap->offer);
        int64_t repeats = times ? draft_repeats(packing, heap) : 0;
        packing->packer->ticks += 40;
        if (repeats) {
            for (size_t g = 0; g < heap->groups.count; g++)
                sp_shelf_place(shelf, heap->groups.at[g].load,
                               heap->groups.at[g].count * SP_MIN(times, repeats));
            continue;
        }
        if (times)
            fill_draft(shelf, heap);
        if (!times || !heap->groups.count)
            *heap = heap[--count];
        sift_down(heap, count, 0);
    }
}

static double weight_of(sp_packing *packing, const sp_offer *offer, sp_style style) {
    double weight = offer->weight;
    if (style.thrifty) {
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

static void use_offers(sp_shelf *shelf, sp_style style) {
    sp_packing *packing = shelf->packing;
    sp_packer *packer = packing->packer;
    const sp_instance *instance = packer->instance;
    size_t first = style.only ? (size_t)(style.only - instance->offers) : 0;
    size_t end = style.only ? first + 1 : instance->offer_count;
    for (size_t o = first; o < end && shelf->live; o++)
        if (packing->bought[o] && !sp_offer_is_single(instance, &instance->offers[o]))
            fill_spare_bins(shelf, &instance->offers[o]);
    for (size_t o = first; o < end && shelf->live; o++) {
        const sp_offer *offer = &instance->offers[o];
        for (size_t b = 0; offer->weight == 0 && b < offer->bin_count; b++)
            fill_bin(shelf, offer->first_bin + b, sp_packing_slots(packing, offer->first_bin + b));
    }
    SP_VECTOR(draft) drafts = {0};
    for (size_t o = first; o < end && shelf->live; o++) {
        const sp_offer *offer = &instance->offers[o];
        if (offer->weight == 0 || !sp_packing_affordable(packing, o))
            continue;
        draft purchase = {o, offer->tier, weight_of(packing, offer, style), 0, {0}};
        fill_draft(shelf, &purchase);
        if (purchase.groups.count)
            SP_PUSH(packer->scratch, drafts, purchase);
    }
    packer->ticks += 10 * (end - first);
    buy_best(shelf, drafts.at, drafts.count);
}

/* Tries `tried` of the first `end` groups, from `first` on and around. */
static void pack_shelf(sp_packing *packing, size_t *items, size_t count, sp_style style,
                       size_t first, size_t tried) {
    sp_mark mark = sp_arena_mark(packing->packer->scratch);
    sp_shelf shelf;
    sp_shelf_init(&shelf, packing, items, count, style.values, style.size_bias);
    size_t end = packing->groups.count;
    for (size_t g = first; tried && shelf.live; tried--, g = g + 1 < end ? g + 1 : 0)
        if (!style.only ||
            packing->groups.at[g].load->bin - style.only->first_bin < style.only->bin_count)
            top_up_group(&shelf, g);
    use_offers(&shelf, style);
    sp_arena_rewind(packing->packer->scratch, mark);
}

/* Each shelf takes every so-manyth item, so that each has large and small ones. */
static void pack_shelves(sp_packing *packing, sp_style style, bool all_groups) {
    sp_packer *packer = packing->packer;
    size_t count = packing->open_count;
    size_t shelves = (count + MOST_ON_SHELF - 1) / MOST_ON_SHELF;
    const size_t *open = SP_COPY(packer->scratch, size_t, packing->open, count);
    size_t *items = SP_NEW(packer->scratch, size_t, SP_MIN(count, MOST_ON_SHELF));
    for (size_t s = 0; s < shelves; s++) {
        size_t taken = 0;
        for (size_t i = s; i < count; i += shelves)
            items[taken++] = open[i];
        size_t groups = packing->groups.count;
        size_t tried = s && !all_groups ? SP_MIN(groups, GROUPS_TRIED_AGAIN) : groups;
        size_t first = groups - tried;
        if (style.most_tried) {
            tried = SP_MIN(tried, style.most_tried);
            first = sp_random_below(packer, groups);
        }
        pack_shelf(packing, items, taken, style, first, tried);
    }
}

void sp_greedy(sp_packing *packing, sp_style style) {
    sp_mark mark = sp_arena_mark(packing->packer->scratch);
    bool several_shelves = packing->open_count > MOST_ON_SHELF;
    pack_shelves(packing, style, false);
    if (several_shelves && !style.most_tried)
        pack_shelves(packing, style, true);
    sp_arena_rewind(packing->packer->scratch, mark);
}
