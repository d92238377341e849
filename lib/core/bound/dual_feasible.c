#include "bound/dual_feasible.h"

#include "pack/simd.h"

/* Their function u(k), k = parts - 1. Amounts that fit `whole` together have images that add up to
 * at most 1. `fraction` is amount / whole. */
static double rounded(int64_t amount, int64_t whole, double fraction, int parts) {
    int steps = (int)(fraction * parts + 1e-9);
    sp_wide over = (sp_wide)amount * parts - (sp_wide)whole * steps;
    return over ? (double)(steps - (over < 0)) / (parts - 1) : fraction;
}

static double rounded_share(int64_t amount, int parts) {
    return rounded(amount, SP_UNIT, (double)amount / SP_UNIT, parts);
}

double sp_rounded_devices(const sp_device_set *set, int parts) {
    double total = (double)set->whole;
    for (size_t d = 0; d < set->part_count; d++)
        total += 1 - rounded_share(SP_UNIT - set->parts[d], parts);
    return total;
}

double sp_rounded_shares(const sp_item *item, size_t set, int parts) {
    double total = 0;
    for (size_t s = 0; s < item->share_count; s++)
        if (item->shares[s].device_set == set)
            total += rounded_share(item->shares[s].amount, parts) * (double)item->shares[s].copies;
    return total;
}

typedef struct cut_builder {
    const sp_instance *instance;
    const sp_capacity *capacity;
    const sp_item **items;
    sp_cuts cuts;
} cut_builder;

static float *next_cut(const cut_builder *make) {
    return make->cuts.coefficients + make->cuts.cut_count * make->cuts.width;
}

/* A cut is kept if the items could violate it, and it is stronger than `plain` for some item. */
static bool keep_if_useful(cut_builder *make, const float *plain) {
    const float *coefficients = next_cut(make);
    bool higher = !plain;
    float total = 0;
    for (size_t i = 0; i < make->cuts.count; i++) {
        total += coefficients[i] / make->cuts.own[i];
        higher |= plain && coefficients[i] > plain[i] * 1.02F;
    }
    bool useful = higher && total > 1;
    make->cuts.cut_count += useful;
    return useful;
}

static void cut_resource(cut_builder *make, size_t d, int roundings) {
    int64_t whole = make->capacity->free[d];
    double scale = 1 / (double)SP_MAX(whole, 1);
    float *plain = next_cut(make);
    for (size_t i = 0; i < make->cuts.count; i++)
        plain[i] = (float)((double)make->items[i]->need[d] * scale);
    if (!keep_if_useful(make, NULL))
        return;
    for (int parts = 2; parts < 2 + roundings; parts++) {
        float *coefficients = next_cut(make);
        for (size_t i = 0; i < make->cuts.count; i++) {
            int64_t need = make->items[i]->need[d];
            coefficients[i] = (float)rounded(need, whole, (double)need * scale, parts);
        }
        keep_if_useful(make, plain);
    }
}

/* A single device needs none: its resource's cuts say the same. */
static void cut_devices(cut_builder *make, size_t p, int roundings) {
    const sp_device_set *set = &make->capacity->device_sets[p];
    for (int parts = 2; set->whole + (int64_t)set->part_count > 1 && parts < 2 + roundings;
         parts++) {
        double total = sp_rounded_devices(set, parts);
        for (size_t i = 0; i < make->cuts.count; i++)
            next_cut(make)[i] =
                total > 1e-9 ? (float)(sp_rounded_shares(make->items[i], p, parts) / total) : 0;
        keep_if_useful(make, NULL);
    }
}

sp_cuts sp_cuts_of(const sp_packing *packing, size_t bin, int roundings) {
    sp_packer *packer = packing->packer;
    const sp_instance *instance = packer->instance;
    cut_builder make = {instance, instance->bins[bin].capacity, NULL, {0}};
    sp_cuts *cuts = &make.cuts;
    size_t *positions = packer->positions;
    for (size_t i = 0; i < packing->open_count; i++)
        if (sp_bin_holds(packer, bin, packing->open[i]))
            positions[cuts->count++] = i;
    cuts->width = SP_PADDED(cuts->count);
    cuts->items = SP_NEW(packer->scratch, uint32_t, cuts->width);
    cuts->own = SP_NEW(packer->scratch, float, cuts->width);
    make.items = SP_NEW(packer->scratch, const sp_item *, cuts->count);
    sp_open_bin_reset(&packer->open_bin, bin);
    for (size_t i = 0; i < cuts->width; i++)
        cuts->items[i] = (uint32_t)(i < cuts->count ? positions[i] : packing->open_count);
    for (size_t i = 0; i < cuts->count; i++) {
        size_t item = packing->open[positions[i]];
        make.items[i] = &instance->items[item];
        int64_t most = sp_open_bin_fit_count(&packer->open_bin, item, packing->left[item]);
        cuts->own[i] = (float)(1 / (double)SP_MAX(most, 1));
    }
    size_t device_sets = SP_MIN(instance->device_set_count, 2);
    size_t most = instance->dense_count + (instance->dense_count + device_sets) * (size_t)roundings;
    cuts->coefficients = SP_NEW(packer->scratch, float, most * cuts->width);
    for (size_t d = 0; d < instance->dense_count; d++)
        cut_resource(&make, d, roundings);
    for (size_t p = 0; p < device_sets; p++)
        cut_devices(&make, p, roundings);
    packer->ticks += 4 * packing->open_count + cuts->count * (15 + 3 * most);
    return *cuts;
}
