#include "pack/shelf.h"

#include "pack/lanes.h"

#include <float.h>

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
    shelf->width = SP_PADDED(shelf->count);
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
    for (size_t i = 0; i < shelf->count; i++) {
        packer->positions[shelf->items[i]] = i;
        if (is_particular(&instance->items[shelf->items[i]]))
            shelf->particular[shelf->particular_count++] = i;
    }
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
    size_t width = count + SP_LANES;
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

void sp_shelf_place(sp_shelf *shelf, const sp_load *load, int64_t count) {
    const int64_t *left = shelf->packing->left;
    sp_packing_place(shelf->packing, load, count);
    for (size_t p = 0; p < load->portion_count; p++) {
        size_t item = load->portions[p].item;
        size_t i = shelf->packing->packer->positions[item];
        if (!left[item] && i < shelf->count && shelf->items[i] == item && shelf->values[i] > 0) {
            shelf->values[i] = 0;
            shelf->live--;
        }
    }
    if (3 * (shelf->live + SP_LANES) > 2 * shelf->width)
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

static inline bool scale_room(const sp_shelf *shelf, const int64_t *room, float *free) {
    const sp_packer *packer = shelf->packing->packer;
    bool may_fit = shelf->live != 0;
    for (size_t d = 0; d < packer->instance->dense_count; d++) {
        free[d] = scaled(packer, d, room[d]);
        may_fit &= free[d] >= shelf->least[d];
    }
    return may_fit;
}

bool sp_shelf_may_fit(const sp_shelf *shelf, const int64_t *free) {
    float unused[SP_DENSE];
    return scale_room(shelf, free, unused);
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
__attribute__((always_inline)) static inline size_t
best_fit_in(const sp_shelf *shelf, const float *free, size_t dense_count) {
    float inverse[SP_DENSE];
    for (size_t d = 0; d < dense_count; d++)
        inverse[d] = free[d] > 0 ? 1 / free[d] : 0;
    sp_floats best = {0};
    sp_ints best_position = {0};
    sp_ints position = {0, 1, 2, 3, 4, 5, 6, 7};
    for (size_t i = 0; i < shelf->width; i += SP_LANES, position += SP_LANES) {
        sp_floats share = {0};
        sp_ints score = (sp_ints)SP_AT(shelf->scores, i);
        for (size_t d = 0; d < dense_count; d++) {
            sp_floats need = SP_AT(shelf->needs, d * shelf->width + i);
            sp_floats part = need * inverse[d];
            score &= need <= free[d];
            share = (sp_floats)SP_CHOOSE(part > share, part, share);
        }
        sp_floats worth = (sp_floats)score / (share + shelf->size_bias);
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
SP_HOT static size_t best_fit(const sp_shelf *shelf, const float *free, size_t dense_count) {
    switch (dense_count) {
    case 2:
        return best_fit_in(shelf, free, 2);
    case 3:
        return best_fit_in(shelf, free, 3);
    case 4:
        return best_fit_in(shelf, free, 4);
    default:
        return best_fit_in(shelf, free, dense_count);
    }
}

static void score_for_tray(sp_shelf *shelf) {
    sp_packer *packer = shelf->packing->packer;
    const sp_bin *bin = &packer->instance->bins[packer->tray.bin];
    const float *admitted = admitted_by(shelf, bin);
    for (size_t i = 0; i < shelf->width; i += SP_LANES)
        SP_AT(shelf->scores, i) = SP_AT(shelf->values, i) * SP_AT(admitted, i);
    for (size_t p = 0; p < shelf->particular_count; p++) {
        size_t i = shelf->particular[p];
        if (shelf->values[i] > 0 && sp_tray_room_for(&packer->tray, shelf->items[i], 1) &&
            sp_bin_admits(packer->instance, bin, &packer->instance->items[shelf->items[i]]))
            shelf->scores[i] = shelf->values[i];
    }
    packer->ticks += 10 + shelf->width / SP_LANES + 10 * shelf->particular_count;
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
    float free[SP_DENSE];
    for (int misses = 0; scale_room(shelf, tray->free, free);) {
        size_t best = best_fit(shelf, free, dense_count);
        packer->ticks += 25 + shelf->width * (dense_count + 2) / SP_LANES;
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
