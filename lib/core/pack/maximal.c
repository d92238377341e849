#include "pack/maximal.h"

#include "base/sort.h"

typedef struct enumeration {
    const sp_packing *packing;
    size_t bin;
    size_t *items; /* those that the bin holds, the one with the most copies last */
    size_t count;
    sp_pattern_entry *entries;
    int64_t steps; /* negative once it has given up */
    sp_pattern_list *list;
} enumeration;

static bool holds(enumeration *walk, size_t entry_count) {
    sp_verdict verdict =
        sp_open_bin_hold(&walk->packing->packer->open_bin, walk->bin, walk->entries, entry_count);
    walk->steps = verdict == SP_UNDECIDED ? -1 : walk->steps - 1;
    return verdict == SP_FITS;
}

static void keep_if_maximal(const enumeration *walk) {
    sp_packer *packer = walk->packing->packer;
    const sp_open_bin *open = &packer->open_bin;
    for (size_t k = 0; k < walk->count; k++) {
        size_t item = walk->items[k];
        int64_t held = open->entry_of[item] ? open->entries.at[open->entry_of[item] - 1].count : 0;
        packer->ticks += 8;
        if (held < walk->packing->left[item] && !packer->instance->items[item].multi_share &&
            sp_open_bin_fit_count(open, item, 1))
            return;
    }
    if (open->entries.count)
        SP_PUSH(packer->scratch, *walk->list, sp_open_bin_pattern(open, packer->scratch));
}

/* The last item only comes as often as it fits. A share may fit more often once others move. */
static void finish(enumeration *walk, size_t depth) {
    sp_open_bin *open = &walk->packing->packer->open_bin;
    size_t item = walk->items[walk->count - 1];
    int64_t left = walk->packing->left[item];
    int64_t count = sp_open_bin_add(open, item, left);
    const sp_item *shape = &open->instance->items[item];
    if (count < left && shape->share_count &&
        sp_dense_fits(open->instance, shape->need, open->free)) {
        do
            walk->entries[depth] = (sp_pattern_entry){item, ++count};
        while (count <= left && walk->steps >= 0 && holds(walk, depth + 1));
        walk->entries[depth].count = --count;
        if (!holds(walk, depth + (count > 0)))
            walk->steps = -1;
    }
    if (walk->steps >= 0)
        keep_if_maximal(walk);
}

/* The open bin holds the first `depth` entries, which are of the items before `next`. */
static void extend(enumeration *walk, size_t next, size_t depth) {
    if (next + 1 == walk->count) {
        finish(walk, depth);
        return;
    }
    size_t item = walk->items[next];
    extend(walk, next + 1, depth);
    for (int64_t count = 1; count <= walk->packing->left[item] && walk->steps >= 0; count++) {
        walk->entries[depth] = (sp_pattern_entry){item, count};
        if (!holds(walk, depth + 1))
            return;
        extend(walk, next + 1, depth + 1);
    }
}

/* Every part of a pattern takes a step, so one with many items shows at once that they run out. */
static bool is_hopeless(const enumeration *walk) {
    sp_open_bin *open = &walk->packing->packer->open_bin;
    double parts = 1;
    for (size_t k = walk->count - 1; k--;) {
        size_t item = walk->items[k];
        int64_t fitting = sp_open_bin_fit_count(open, item, walk->packing->left[item]);
        parts *= (double)(1 + sp_open_bin_add(open, item, (fitting + 3) / 4));
    }
    sp_open_bin_reset(open, walk->bin);
    return parts > (double)walk->steps;
}

bool sp_list_maximal(const sp_packing *packing, size_t bin, int64_t *steps, sp_pattern_list *list) {
    sp_packer *packer = packing->packer;
    enumeration walk = {.packing = packing, .bin = bin, .steps = *steps - 1, .list = list};
    size_t *held = packer->positions;
    for (size_t i = 0; i < packing->open_count; i++)
        if (sp_bin_holds(packer, bin, packing->open[i]))
            held[walk.count++] = packing->open[i];
    packer->ticks += 20 + 4 * packing->open_count;
    if (!walk.count)
        return true;
    double *keys = SP_NEW(packer->scratch, double, walk.count);
    sp_open_bin_reset(&packer->open_bin, bin);
    for (size_t k = 0; k < walk.count; k++)
        keys[k] =
            -(double)sp_open_bin_fit_count(&packer->open_bin, held[k], packing->left[held[k]]);
    walk.items = sp_sorted_by_key(packer->scratch, walk.count, keys);
    for (size_t k = 0; k < walk.count; k++)
        walk.items[k] = held[walk.items[k]];
    walk.entries = SP_NEW(packer->scratch, sp_pattern_entry, walk.count);
    if (is_hopeless(&walk))
        return false;
    extend(&walk, 0, 0);
    *steps = walk.steps;
    return walk.steps >= 0;
}
