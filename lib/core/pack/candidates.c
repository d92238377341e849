#include "pack/candidates.h"

#include "pack/simd.h"

#include <float.h>

/* Rounding keeps order, so what fits exactly also fits as floats. */
static float scaled(const sp_packer *packer, size_t d, int64_t amount) {
    return (float)((double)amount * packer->unit[d]);
}

static bool is_particular(const sp_item *item) {
    return item->rare || item->domain;
}

static void lay_out(sp_candidates *candidates) {
    sp_packer *packer = candidates->packing->packer;
    const sp_instance *instance = packer->instance;
    candidates->width = SP_PADDED(candidates->count);
    candidates->live = candidates->count;
    candidates->particular_count = 0;
    for (size_t d = 0; d < instance->dense_count; d++) {
        candidates->least[d] = FLT_MAX;
        for (size_t i = 0; i < candidates->count; i++) {
            float need = scaled(packer, d, instance->items[candidates->items[i]].need[d]);
            candidates->needs[d * candidates->width + i] = need;
            candidates->least[d] = SP_MIN(candidates->least[d], need);
        }
    }
    for (size_t i = 0; i < candidates->count; i++) {
        packer->positions[candidates->items[i]] = i;
        if (is_particular(&instance->items[candidates->items[i]]))
            candidates->particular[candidates->particular_count++] = i;
    }
    for (size_t i = candidates->count; i < candidates->width; i++)
        candidates->values[i] = 0;
    for (size_t m = 0; m < SP_SHELF_MASKS; m++)
        candidates->masks[m].kind = 0;
    packer->ticks += 50 + candidates->count * (4 + 2 * instance->dense_count);
}

void sp_candidates_init(sp_candidates *candidates, sp_packing *packing, size_t *items, size_t count,
                        const double *values, float size_bias) {
    sp_packer *packer = packing->packer;
    const sp_instance *instance = packer->instance;
    size_t width = count + SP_LANES;
    size_t masks = SP_MIN(instance->kind_count, SP_SHELF_MASKS);
    float *memory = SP_NEW(packer->scratch, float, (instance->dense_count + 2 + masks) * width);
    *candidates = (sp_candidates){
        .packing = packing,
        .count = count,
        .values = memory,
        .scores = memory + width,
        .needs = memory + (2 + masks) * width,
        .size_bias = size_bias,
        .particular = SP_NEW(packer->scratch, size_t, count),
    };
    candidates->items = items;
    for (size_t m = 0; m < masks; m++)
        candidates->masks[m].admitted = memory + (2 + m) * width;
    for (size_t i = 0; i < count; i++)
        candidates->values[i] = (float)SP_MIN(SP_MAX(values[items[i]], 1e-15), 1e24);
    lay_out(candidates);
}

void sp_candidates_place(sp_candidates *candidates, const sp_pattern *pattern, int64_t count) {
    const int64_t *left = candidates->packing->left;
    sp_packing_place(candidates->packing, pattern, count);
    for (size_t p = 0; p < pattern->entry_count; p++) {
        size_t item = pattern->entries[p].item;
        size_t i = candidates->packing->packer->positions[item];
        if (!left[item] && i < candidates->count && candidates->items[i] == item &&
            candidates->values[i] > 0) {
            candidates->values[i] = 0;
            candidates->live--;
        }
    }
    if (3 * (candidates->live + SP_LANES) > 2 * candidates->width)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        candidates->items[kept] = candidates->items[i];
        candidates->values[kept] = candidates->values[i];
        kept += left[candidates->items[i]] != 0;
    }
    candidates->count = kept;
    lay_out(candidates);
}

static inline bool scale_capacity(const sp_candidates *candidates, const int64_t *capacity,
                                  float *free) {
    const sp_packer *packer = candidates->packing->packer;
    bool may_fit = candidates->live != 0;
    for (size_t d = 0; d < packer->instance->dense_count; d++) {
        free[d] = scaled(packer, d, capacity[d]);
        may_fit &= free[d] >= candidates->least[d];
    }
    return may_fit;
}

bool sp_candidates_may_fit(const sp_candidates *candidates, const int64_t *free) {
    float unused[SP_DENSE];
    return scale_capacity(candidates, free, unused);
}

/* 1 for each item that bins of this one's kind admit. Particular items are left to the caller. */
static const float *admitted_by(sp_candidates *candidates, const sp_bin *bin) {
    sp_packer *packer = candidates->packing->packer;
    size_t slot = bin->capacity->kind % SP_SHELF_MASKS;
    float *admitted = candidates->masks[slot].admitted;
    if (candidates->masks[slot].kind != bin->capacity->kind + 1) {
        candidates->masks[slot].kind = bin->capacity->kind + 1;
        for (size_t i = 0; i < candidates->count; i++) {
            const sp_item *item = &packer->instance->items[candidates->items[i]];
            admitted[i] =
                !is_particular(item) && sp_bin_admits(packer->instance, bin, item) ? 1 : 0;
        }
        packer->ticks += 3 * candidates->count;
    }
    return admitted;
}

/* The position of the best item that fits, or SP_NONE. */
__attribute__((always_inline)) static inline size_t
best_fit_in(const sp_candidates *candidates, const float *free, size_t dense_count) {
    float inverse[SP_DENSE];
    for (size_t d = 0; d < dense_count; d++)
        inverse[d] = free[d] > 0 ? 1 / free[d] : 0;
    sp_floats best = {0};
    sp_ints best_position = {0};
    sp_ints position = {0, 1, 2, 3, 4, 5, 6, 7};
    for (size_t i = 0; i < candidates->width; i += SP_LANES, position += SP_LANES) {
        sp_floats share = {0};
        sp_ints score = (sp_ints)SP_AT(candidates->scores, i);
        for (size_t d = 0; d < dense_count; d++) {
            sp_floats need = SP_AT(candidates->needs, d * candidates->width + i);
            sp_floats part = need * inverse[d];
            score &= need <= free[d];
            share = (sp_floats)SP_CHOOSE(part > share, part, share);
        }
        sp_floats worth = (sp_floats)score / (share + candidates->size_bias);
        sp_ints better = worth > best;
        best = (sp_floats)SP_CHOOSE(better, worth, best);
        best_position = SP_CHOOSE(better, position, best_position);
    }
    /* Scores are not negative, so their bits order as they do. */
    uint64_t top = 0;
    for (int lane = 0; lane < SP_LANES; lane++)
        top = SP_MAX(top, (uint64_t)((sp_ints)best)[lane] << 32 | (uint32_t)best_position[lane]);
    return top >> 32 ? (uint32_t)top : SP_NONE;
}

/* The usual numbers of resources get a loop of their own. */
SP_HOT static size_t best_fit(const sp_candidates *candidates, const float *free,
                              size_t dense_count) {
    switch (dense_count) {
    case 2:
        return best_fit_in(candidates, free, 2);
    case 3:
        return best_fit_in(candidates, free, 3);
    case 4:
        return best_fit_in(candidates, free, 4);
    default:
        return best_fit_in(candidates, free, dense_count);
    }
}

static void score_for_open_bin(sp_candidates *candidates) {
    sp_packer *packer = candidates->packing->packer;
    const sp_bin *bin = &packer->instance->bins[packer->open_bin.bin];
    const float *admitted = admitted_by(candidates, bin);
    for (size_t i = 0; i < candidates->width; i += SP_LANES)
        SP_AT(candidates->scores, i) = SP_AT(candidates->values, i) * SP_AT(admitted, i);
    for (size_t p = 0; p < candidates->particular_count; p++) {
        size_t i = candidates->particular[p];
        if (candidates->values[i] > 0 &&
            sp_open_bin_fit_count(&packer->open_bin, candidates->items[i], 1) &&
            sp_bin_admits(packer->instance, bin, &packer->instance->items[candidates->items[i]]))
            candidates->scores[i] = candidates->values[i];
    }
    packer->ticks += 10 + candidates->width / SP_LANES + 10 * candidates->particular_count;
}

/* Shares that total room hides from the filter fail one by one; this rules them out together. */
static void rule_out_misfits(sp_candidates *candidates) {
    sp_packer *packer = candidates->packing->packer;
    for (size_t i = 0; i < candidates->count; i++)
        if (candidates->scores[i] > 0 &&
            !sp_open_bin_fit_count(&packer->open_bin, candidates->items[i], 1))
            candidates->scores[i] = 0;
    packer->ticks += 5 * candidates->count;
}

double sp_candidates_fill(sp_candidates *candidates) {
    sp_packer *packer = candidates->packing->packer;
    sp_open_bin *open_bin = &packer->open_bin;
    size_t dense_count = packer->instance->dense_count;
    double value = 0;
    score_for_open_bin(candidates);
    float free[SP_DENSE];
    for (int misses = 0; scale_capacity(candidates, open_bin->free, free);) {
        size_t best = best_fit(candidates, free, dense_count);
        packer->ticks += 25 + candidates->width * (dense_count + 2) / SP_LANES;
        if (best == SP_NONE)
            break;
        size_t item = candidates->items[best];
        size_t entry = open_bin->entry_of[item];
        int64_t left = candidates->packing->left[item] - packer->tally[item] -
                       (entry ? open_bin->entries.at[entry - 1].count : 0);
        int64_t fitting = sp_open_bin_fit_count(open_bin, item, left);
        /* Half at a time, so that the rest of the room may choose again. */
        int64_t added = sp_open_bin_add(open_bin, item, fitting - fitting / 2);
        value += (double)candidates->values[best] * (double)added;
        if (!added || added == fitting)
            candidates->scores[best] = 0;
        if (!added && ++misses % 4 == 0)
            rule_out_misfits(candidates);
    }
    return value;
}
