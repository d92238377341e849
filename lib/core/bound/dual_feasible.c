#include "bound/dual_feasible.h"

#include "pack/simd.h"

typedef struct maker {
    const sp_instance *instance;
    const sp_capacity *capacity;
    const sp_item **items;
    sp_gauges gauges;
} maker;

static float *next_gauge(const maker *make) {
    return make->gauges.readings + make->gauges.gauge_count * make->gauges.width;
}

/* A gauge is of use if the items could overfill it, and it reads higher than `plain` for one. */
static bool keep_if_useful(maker *make, const float *plain) {
    const float *readings = next_gauge(make);
    bool higher = !plain;
    float total = 0;
    for (size_t i = 0; i < make->gauges.count; i++) {
        total += readings[i] / make->gauges.own[i];
        higher |= plain && readings[i] > plain[i] * 1.02F;
    }
    bool useful = higher && total > 1;
    make->gauges.gauge_count += useful;
    return useful;
}

static void gauge_resource(maker *make, size_t d, int roundings) {
    int64_t whole = make->capacity->free[d];
    double scale = 1 / (double)SP_MAX(whole, 1);
    float *plain = next_gauge(make);
    for (size_t i = 0; i < make->gauges.count; i++)
        plain[i] = (float)((double)make->items[i]->need[d] * scale);
    if (!keep_if_useful(make, NULL))
        return;
    for (int parts = 2; parts < 2 + roundings; parts++) {
        float *readings = next_gauge(make);
        for (size_t i = 0; i < make->gauges.count; i++) {
            int64_t need = make->items[i]->need[d];
            readings[i] = (float)sp_rounded_share(need, whole, (double)need * scale, parts);
        }
        keep_if_useful(make, plain);
    }
}

/* The same rounding, device by device. One device is gauged with its resource. */
static void gauge_devices(maker *make, size_t p, int roundings) {
    const sp_device_set *device_set = &make->capacity->device_sets[p];
    for (int parts = 2;
         device_set->whole + (int64_t)device_set->part_count > 1 && parts < 2 + roundings;
         parts++) {
        double capacity = (double)device_set->whole;
        for (size_t d = 0; d < device_set->part_count; d++)
            capacity += 1 - sp_device_share(SP_UNIT - device_set->parts[d], parts);
        float *readings = next_gauge(make);
        for (size_t i = 0; i < make->gauges.count; i++) {
            double reading = 0;
            for (size_t s = 0; s < make->items[i]->share_count; s++) {
                sp_share share = make->items[i]->shares[s];
                reading += share.device_set == p
                               ? sp_device_share(share.amount, parts) * (double)share.copies
                               : 0;
            }
            readings[i] = capacity > 1e-9 ? (float)(reading / capacity) : 0;
        }
        keep_if_useful(make, NULL);
    }
}

sp_gauges sp_gauges_of(const sp_packing *packing, size_t bin, int roundings) {
    sp_packer *packer = packing->packer;
    const sp_instance *instance = packer->instance;
    maker make = {instance, instance->bins[bin].capacity, NULL, {0}};
    sp_gauges *gauges = &make.gauges;
    size_t *positions = packer->positions;
    for (size_t i = 0; i < packing->open_count; i++)
        if (sp_bin_holds(packer, bin, packing->open[i]))
            positions[gauges->count++] = i;
    gauges->width = SP_PADDED(gauges->count);
    gauges->items = SP_NEW(packer->scratch, uint32_t, gauges->width);
    gauges->own = SP_NEW(packer->scratch, float, gauges->width);
    make.items = SP_NEW(packer->scratch, const sp_item *, gauges->count);
    sp_open_bin_reset(&packer->open_bin, bin);
    for (size_t i = 0; i < gauges->width; i++)
        gauges->items[i] = (uint32_t)(i < gauges->count ? positions[i] : packing->open_count);
    for (size_t i = 0; i < gauges->count; i++) {
        size_t item = packing->open[positions[i]];
        make.items[i] = &instance->items[item];
        int64_t most = sp_open_bin_fit_count(&packer->open_bin, item, packing->left[item]);
        gauges->own[i] = (float)(1 / (double)SP_MAX(most, 1));
    }
    size_t device_sets = SP_MIN(instance->device_set_count, 2);
    size_t most = instance->dense_count + (instance->dense_count + device_sets) * (size_t)roundings;
    gauges->readings = SP_NEW(packer->scratch, float, most * gauges->width);
    for (size_t d = 0; d < instance->dense_count; d++)
        gauge_resource(&make, d, roundings);
    for (size_t p = 0; p < device_sets; p++)
        gauge_devices(&make, p, roundings);
    packer->ticks += 4 * packing->open_count + gauges->count * (15 + 3 * most);
    return *gauges;
}
