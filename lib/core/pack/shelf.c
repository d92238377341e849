#include "pack/shelf.h"

#include <float.h>
#include <string.h>

#define LANES 8

typedef float floats __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));
typedef int32_t ints __attribute__((vector_size(LANES * sizeof(int32_t)), aligned(4), may_alias));

#define CHOOSE(mask, yes, no) (((mask) & (ints)(yes)) | (~(mask) & (ints)(no)))

/* Rounding keeps order, so what fits exactly also fits as floats. */
static float scaled(const sp_packer *packer, size_t d, int64_t amount) {
    return (float)((double)amount * packer->unit[d]);
}

static bool is_particular(const sp_item *item) {
    return item->rare || item->domain;
}

static void lay_out(sp_shelf *shelf) {
    sp_packer *packer = shelf->packing->packer;
    const sp_instance *instance = packer->instance;
    shelf->width = (shelf->count + LANES - 1) / LANES * LANES;
    shelf->live = shelf->count;
    shelf->particular_count = 0;
    for (size_t d = 0; d < instance->dense_count; d++) {
        shelf->least[d] = FLT_MAX;
        for (size_t i = 0; i < shelf->count; i++) {
            float need = scaled(packer, d, instance->items[shelf->items[i]].need[d]);
            shelf->needs[d * shelf->width + i] = need;
            shelf->least[d] = SP_MIN(shelf->least[d], need);
        }
    }
    for (size_t i = 0; i < shelf->count; i++)
        if (is_particular(&instance->items[shelf->items[i]]))
            shelf->particular[shelf->particular_count++] = i;
    for (size_t i = shelf->count; i < shelf->width; i++)
        shelf->values[i] = 0;
    for (size_t m = 0; m < SP_SHELF_MASKS; m++)
        shelf->masks[m].kind = 0;
    packer->ticks += 50 + shelf->count * (4 + 2 * instance->dense_count);
}

void sp_shelf_init(sp_shelf *shelf, sp_packing *packing, size_t *items, size_t count,
                   const double *values, float size_bias) {
    sp_packer *packer = packing->packer;
    const sp_instance *instance = packer->instance;
    size_t width = count + LANES;
    size_t masks = SP_MIN(instance->kind_count, SP_SHELF_MASKS);
    float *memory = SP_NEW(packer->scratch, float, (instance->dense_count + 2 + masks) * width);
    *shelf = (sp_shelf){
        .packing = packing,
        .count = count,
        .values = memory,
        .scores = memory + width,
        .needs = memory + (2 + masks) * width,
        .size_bias = size_bias,
        .particular = SP_NEW(packer->scratch, size_t, count),
    };
    shelf->items = items;
    for (size_t m = 0; m < masks; m++)
        shelf->masks[m].admitted = memory + (2 + m) * width;
    for (size_t i = 0; i < count; i++)
        shelf->values[i] = (float)SP_MIN(SP_MAX(values[items[i]], 1e-15), 1e24);
    lay_out(shelf);
}

void sp_shelf_refresh(sp_shelf *shelf) {
    const int64_t *left = shelf->packing->left;
    shelf->live = 0;
    for (size_t i = 0; i < shelf->count; i++) {
        if (left[shelf->items[i]])
            shelf->live++;
        else
            shelf->values[i] = 0;
    }
    shelf->packing->packer->ticks += shelf->count;
    if (3 * (shelf->live + LANES) > 2 * shelf->width)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < shelf->count; i++) {
        shelf->items[kept] = shelf->items[i];
        shelf->values[kept] = shelf->values[i];
        kept += left[shelf->items[i]] != 0;
    }
    shelf->count = kept;
    lay_out(shelf);
}

bool sp_shelf_may_fit(const sp_shelf *shelf, const int64_t *free) {
    const sp_packer *packer = shelf->packing->packer;
    for (size_t d = 0; d < packer->instance->dense_count; d++)
        if (scaled(packer, d, free[d]) < shelf->least[d])
            return false;
    return shelf->live != 0;
}

/* 1 for each item that bins of this one's kind admit. Particular items are left to the caller. */
static const float *admitted_by(sp_shelf *shelf, const sp_bin *bin) {
    sp_packer *packer = shelf->packing->packer;
    size_t slot = bin->room->kind % SP_SHELF_MASKS;
    float *admitted = shelf->masks[slot].admitted;
    if (shelf->masks[slot].kind != bin->room->kind + 1) {
        shelf->masks[slot].kind = bin->room->kind + 1;
        for (size_t i = 0; i < shelf->count; i++) {
            const sp_item *item = &packer->instance->items[shelf->items[i]];
            admitted[i] =
                !is_particular(item) && sp_bin_admits(packer->instance, bin, item) ? 1 : 0;
        }
        packer->ticks += 3 * shelf->count;
    }
    return admitted;
}

/* The position of the best item that fits, or SP_NONE. */
SP_HOT static size_t best_fit(const sp_shelf *shelf, const float *free, size_t dense_count) {
    float inverse[SP_DENSE];
    for (size_t d = 0; d < dense_count; d++)
        inverse[d] = free[d] > 0 ? 1 / free[d] : 0;
    floats best = {0};
    ints best_position = {0};
    ints position = {0, 1, 2, 3, 4, 5, 6, 7};
    for (size_t i = 0; i < shelf->width; i += LANES, position += LANES) {
        floats share = {0};
        ints score = *(const ints *)&shelf->scores[i];
        for (size_t d = 0; d < dense_count; d++) {
            floats need = *(const floats *)&shelf->needs[d * shelf->width + i];
            floats part = need * inverse[d];
            score &= need <= free[d];
            share = (floats)CHOOSE(part > share, part, share);
        }
        floats worth = (floats)score / (share + shelf->size_bias);
        ints better = worth > best;
        best = (floats)CHOOSE(better, worth, best);
        best_position = CHOOSE(better, position, best_position);
    }
    int lane = 0;
    for (int other = 1; other < LANES; other++)
        lane = best[other] > best[lane] ? other : lane;
    return best[lane] > 0 ? (size_t)best_position[lane] : SP_NONE;
}

static void score_for_tray(sp_shelf *shelf) {
    sp_packer *packer = shelf->packing->packer;
    const sp_bin *bin = &packer->instance->bins[packer->tray.bin];
    const float *admitted = admitted_by(shelf, bin);
    for (size_t i = 0; i < shelf->width; i += LANES)
        *(floats *)&shelf->scores[i] =
            *(const floats *)&shelf->values[i] * *(const floats *)&admitted[i];
    for (size_t p = 0; p < shelf->particular_count; p++) {
        size_t i = shelf->particular[p];
        if (shelf->values[i] > 0 && sp_tray_room_for(&packer->tray, shelf->items[i], 1) &&
            sp_bin_admits(packer->instance, bin, &packer->instance->items[shelf->items[i]]))
            shelf->scores[i] = shelf->values[i];
    }
    packer->ticks += 10 + shelf->width / LANES + 10 * shelf->particular_count;
}

/* Shares that total room hides from the filter fail one by one; this rules them out together. */
static void rule_out_misfits(sp_shelf *shelf) {
    sp_packer *packer = shelf->packing->packer;
    for (size_t i = 0; i < shelf->count; i++)
        if (shelf->scores[i] > 0 && !sp_tray_room_for(&packer->tray, shelf->items[i], 1))
            shelf->scores[i] = 0;
    packer->ticks += 5 * shelf->count;
}

double sp_shelf_fill(sp_shelf *shelf) {
    sp_packer *packer = shelf->packing->packer;
    sp_tray *tray = &packer->tray;
    size_t dense_count = packer->instance->dense_count;
    double value = 0;
    score_for_tray(shelf);
    for (int misses = 0; sp_shelf_may_fit(shelf, tray->free);) {
        float free[SP_DENSE];
        for (size_t d = 0; d < dense_count; d++)
            free[d] = scaled(packer, d, tray->free[d]);
        size_t best = best_fit(shelf, free, dense_count);
        packer->ticks += 25 + shelf->width * (dense_count + 2) / LANES;
        if (best == SP_NONE)
            break;
        size_t item = shelf->items[best];
        size_t portion = tray->portion_of[item];
        int64_t left = shelf->packing->left[item] - packer->tally[item] -
                       (portion ? tray->portions.at[portion - 1].count : 0);
        int64_t fitting = sp_tray_room_for(tray, item, left);
        /* Half at a time, so that the rest of the room may choose again. */
        int64_t added = sp_tray_add(tray, item, fitting - fitting / 2);
        value += (double)shelf->values[best] * (double)added;
        if (!added || added == fitting)
            shelf->scores[best] = 0;
        if (!added && ++misses % 4 == 0)
            rule_out_misfits(shelf);
    }
    return value;
}
