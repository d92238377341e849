#include "pack/ratio_greedy.h"

#include "pack/simd.h"

#include <float.h>

/* Rounding keeps order, so what fits exactly also fits as floats. */
static float scaled(const sp_packer *packer, size_t d, int64_t amount) {
    return (float)((double)amount * packer->unit[d]);
}

static void lay_out(sp_candidates *batch) {
    sp_packer *packer = batch->packing->packer;
    const sp_instance *instance = packer->instance;
    batch->width = SP_PADDED(batch->count);
    batch->live = batch->count;
    batch->rare_count = 0;
    for (size_t d = 0; d < instance->dense_count; d++) {
        batch->least[d] = FLT_MAX;
        for (size_t i = 0; i < batch->count; i++) {
            float need = scaled(packer, d, instance->items[batch->items[i]].need[d]);
            batch->needs[d * batch->width + i] = need;
            batch->least[d] = SP_MIN(batch->least[d], need);
        }
    }
    for (size_t i = 0; i < batch->count; i++) {
        packer->positions[batch->items[i]] = i;
        if (instance->items[batch->items[i]].rare)
            batch->rare[batch->rare_count++] = i;
    }
    for (size_t i = batch->count; i < batch->width; i++)
        batch->values[i] = 0;
    for (size_t m = 0; m < batch->mask_count; m++)
        batch->masks[m].key = 0;
    packer->ticks += 50 + batch->count * (4 + 2 * instance->dense_count);
}

void sp_candidates_init(sp_candidates *batch, sp_packing *packing, size_t *items, size_t count,
                        const double *values, float size_bias) {
    sp_packer *packer = packing->packer;
    const sp_instance *instance = packer->instance;
    size_t width = count + SP_LANES;
    bool confined = false;
    size_t last_key = 0;
    for (size_t i = 0; i < count; i++) {
        const sp_item *item = &instance->items[items[i]];
        confined |= item->domain != 0;
        last_key = item->domain ? SP_MAX(last_key, item->domain_key) : last_key;
    }
    size_t masks = confined ? SP_KIND_MASKS : SP_MIN(instance->kind_count, SP_KIND_MASKS);
    float *memory = SP_NEW(packer->scratch, float, (instance->dense_count + 2 + masks) * width);
    *batch = (sp_candidates){
        .packing = packing,
        .count = count,
        .values = memory,
        .scores = memory + width,
        .needs = memory + (2 + masks) * width,
        .size_bias = size_bias,
        .confined = confined,
        .last_key = last_key,
        .mask_count = masks,
        .rare = SP_NEW(packer->scratch, size_t, count),
    };
    batch->items = items;
    for (size_t m = 0; m < masks; m++)
        batch->masks[m].admitted = memory + (2 + m) * width;
    for (size_t i = 0; i < count; i++)
        batch->values[i] = (float)SP_MIN(SP_MAX(values[items[i]], 1e-15), 1e24);
    lay_out(batch);
}

void sp_candidates_place(sp_candidates *batch, const sp_pattern *pattern, int64_t count) {
    const int64_t *left = batch->packing->left;
    sp_packing_place(batch->packing, pattern, count);
    for (size_t p = 0; p < pattern->entry_count; p++) {
        size_t item = pattern->entries[p].item;
        size_t i = batch->packing->packer->positions[item];
        if (!left[item] && i < batch->count && batch->items[i] == item && batch->values[i] > 0) {
            batch->values[i] = 0;
            batch->live--;
        }
    }
    if (3 * (batch->live + SP_LANES) > 2 * batch->width)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        batch->items[kept] = batch->items[i];
        batch->values[kept] = batch->values[i];
        kept += left[batch->items[i]] != 0;
    }
    batch->count = kept;
    lay_out(batch);
}

SP_INLINE bool scale_capacity(const sp_candidates *batch, const int64_t *capacity, float *free,
                              size_t dense_count) {
    const sp_packer *packer = batch->packing->packer;
    bool may_fit = batch->live != 0;
    for (size_t d = 0; d < dense_count; d++) {
        free[d] = scaled(packer, d, capacity[d]);
        may_fit &= free[d] >= batch->least[d];
    }
    return may_fit;
}

bool sp_candidates_may_fit(const sp_candidates *batch, const int64_t *free) {
    float unused[SP_DENSE];
    return scale_capacity(batch, free, unused, batch->packing->packer->instance->dense_count);
}

/* 1 for each item that the bin admits. Rare items get 0, and are checked singly. Bins of one kind
 * in the same domains share the answer. */
static const float *admitted_by(sp_candidates *batch, const sp_bin *bin) {
    sp_packer *packer = batch->packing->packer;
    uint64_t key = bin->capacity->kind + 1;
    if (batch->confined)
        key = sp_fingerprint(key, bin->domain);
    for (size_t k = 1; k <= batch->last_key; k++)
        key = sp_fingerprint(key, bin->capacity->domains[k]);
    size_t slot = (key - 1) % SP_KIND_MASKS;
    float *admitted = batch->masks[slot].admitted;
    if (batch->masks[slot].key != key) {
        batch->masks[slot].key = key;
        for (size_t i = 0; i < batch->count; i++) {
            const sp_item *item = &packer->instance->items[batch->items[i]];
            admitted[i] = !item->rare && sp_bin_admits(packer->instance, bin, item) ? 1 : 0;
        }
        packer->ticks += 3 * batch->count;
    }
    return admitted;
}

/* An item's position replaces the last bits of its ratio, so that one maximum finds both. It counts
 * down, so that the first of equals wins. */
#define POSITIONS 1024
_Static_assert(SP_BATCH_SIZE + SP_LANES <= POSITIONS, "a position must fit those bits");
/* More than rounding adds to the share of an item that just fits. */
#define WHOLE 1.000001F

/* The position of the best item that seems to fit, or SP_NONE. */
SP_INLINE size_t best_fit(const sp_candidates *batch, const float *free, size_t dense_count) {
    float inverse[SP_DENSE];
    for (size_t d = 0; d < dense_count; d++)
        inverse[d] = 1 / (free[d] + 1e-20F);
    sp_ints best = {0};
    sp_ints rank = POSITIONS - 1 - (sp_ints){0, 1, 2, 3, 4, 5, 6, 7};
    for (size_t i = 0; i < batch->width; i += SP_LANES, rank -= SP_LANES) {
        sp_ints share = {0};
        for (size_t d = 0; d < dense_count; d++) {
            sp_ints part = (sp_ints)(SP_AT(batch->needs, d * batch->width + i) * inverse[d]);
            if (d)
                sp_raise(&share, &part);
            else
                share = part;
        }
        sp_ints ratio = (sp_ints)(SP_AT(batch->scores, i) / ((sp_floats)share + batch->size_bias));
        ratio = (ratio & ((sp_floats)share <= WHOLE) & -POSITIONS) | rank;
        sp_raise(&best, &ratio);
    }
    int32_t top = sp_lane_most(&best);
    return top >= POSITIONS ? POSITIONS - 1 - (size_t)top % POSITIONS : SP_NONE;
}

SP_INLINE void score_for_open_bin(sp_candidates *batch) {
    sp_packer *packer = batch->packing->packer;
    const sp_bin *bin = &packer->instance->bins[packer->open_bin.bin];
    const float *admitted = admitted_by(batch, bin);
    for (size_t i = 0; i < batch->width; i += SP_LANES)
        SP_AT(batch->scores, i) = SP_AT(batch->values, i) * SP_AT(admitted, i);
    for (size_t p = 0; p < batch->rare_count; p++) {
        size_t i = batch->rare[p];
        if (batch->values[i] > 0 && sp_open_bin_fit_count(&packer->open_bin, batch->items[i], 1) &&
            sp_bin_admits(packer->instance, bin, &packer->instance->items[batch->items[i]]))
            batch->scores[i] = batch->values[i];
    }
    packer->ticks += 10 + batch->width / SP_LANES + 10 * batch->rare_count;
}

/* The vector filter sees only totals, so shares that fit no single device fail one by one. This
 * rules them all out at once. */
static void rule_out_misfits(sp_candidates *batch) {
    sp_packer *packer = batch->packing->packer;
    for (size_t i = 0; i < batch->count; i++)
        if (batch->scores[i] > 0 && !sp_open_bin_fit_count(&packer->open_bin, batch->items[i], 1))
            batch->scores[i] = 0;
    packer->ticks += 5 * batch->count;
}

SP_INLINE double fill(sp_candidates *batch, size_t dense_count) {
    sp_packer *packer = batch->packing->packer;
    sp_open_bin *open_bin = &packer->open_bin;
    double value = 0;
    score_for_open_bin(batch);
    float free[SP_DENSE];
    for (int misses = 0; scale_capacity(batch, open_bin->free, free, dense_count);) {
        size_t best = best_fit(batch, free, dense_count);
        packer->ticks += 25 + batch->width * (dense_count + 2) / SP_LANES;
        if (best == SP_NONE)
            break;
        size_t item = batch->items[best];
        size_t entry = open_bin->entry_of[item];
        int64_t left = batch->packing->left[item] - packer->tally[item] -
                       (entry ? open_bin->entries.at[entry - 1].count : 0);
        int64_t fitting = sp_open_bin_fit_count_in(open_bin, item, left, dense_count);
        /* Half at a time, so that another item may win the rest of the node. */
        int64_t added = sp_open_bin_add_fitting(open_bin, item, fitting - fitting / 2);
        value += (double)batch->values[best] * (double)added;
        if (!added || added == fitting)
            batch->scores[best] = 0;
        if (!added && ++misses % 4 == 0)
            rule_out_misfits(batch);
    }
    return value;
}

/* The usual numbers of resources get a loop of their own. */
SP_HOT static double fill_quickly(sp_candidates *batch) {
    size_t dense_count = batch->packing->packer->instance->dense_count;
    switch (dense_count) {
    case 2:
        return fill(batch, 2);
    case 3:
        return fill(batch, 3);
    case 4:
        return fill(batch, 4);
    default:
        return fill(batch, dense_count);
    }
}

double sp_candidates_fill(sp_candidates *batch) {
    return fill_quickly(batch);
}
