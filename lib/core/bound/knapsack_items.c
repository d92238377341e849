#include "bound/knapsack_items.h"

#include "bound/dual_feasible.h"

#include <string.h>

static sp_ware ware_of(const sp_instance *instance, size_t index, const size_t *users) {
    const sp_item *item = &instance->items[index];
    sp_ware ware = {.item = index, .stands_in = true};
    /* A sparse resource that only this item needs just limits its copies. */
    for (size_t t = 0; t < item->term_count; t++)
        ware.stands_in &= users[item->terms[t].resource] == 1;
    for (size_t s = 0; s < item->share_count; s++) {
        sp_share share = item->shares[s];
        for (int cut = 0; !share.device_set && cut < SP_CUTS; cut++)
            ware.cuts[cut] += sp_device_share(share.amount, cut + 2) * (double)share.copies;
        bool simple = !share.device_set && (share.copies == 1 || share.amount == SP_UNIT);
        ware.stands_in &= simple && item->share_count == 1;
        if (simple)
            ware.devices = (double)share.amount * (double)share.copies;
    }
    return ware;
}

sp_ware *sp_wares_new(sp_packer *packer, const size_t *items, size_t count) {
    const sp_instance *instance = packer->instance;
    sp_ware *wares = SP_NEW(packer->scratch, sp_ware, count);
    size_t *users = SP_NEW(packer->scratch, size_t, instance->sparse_count);
    for (size_t i = 0; i < count; i++)
        for (size_t t = 0; t < instance->items[items[i]].term_count; t++)
            users[instance->items[items[i]].terms[t].resource]++;
    for (size_t i = 0; i < count; i++)
        wares[i] = ware_of(instance, items[i], users);
    packer->ticks += 30 * count;
    return wares;
}

sp_goods sp_goods_new(sp_packer *packer, size_t capacity) {
    sp_goods goods = {0};
    goods.wares = SP_NEW(packer->scratch, const sp_ware *, capacity);
    goods.values = SP_NEW(packer->scratch, double, capacity);
    goods.most = SP_NEW(packer->scratch, double, capacity);
    for (size_t d = 0; d < packer->instance->dense_count + SP_CUTS; d++)
        goods.needs[d] = SP_NEW(packer->scratch, double, capacity);
    return goods;
}

/* Keeps the dimension just written only if the goods could overfill it. */
static void keep_if_binding(sp_goods *goods) {
    double total = 0;
    for (size_t j = 0; j < goods->count; j++)
        total += goods->needs[goods->dimensions][j] * goods->most[j];
    goods->dimensions += total > 1 + SP_SLACK;
}

static void measure(sp_goods *goods, const sp_instance *instance, const sp_capacity *capacity) {
    goods->dimensions = 0;
    for (size_t d = 0; d < instance->dense_count; d++) {
        double scale = 1 / (double)SP_MAX(capacity->free[d], 1);
        for (size_t j = 0; j < goods->count; j++)
            goods->needs[goods->dimensions][j] =
                scale * (double)instance->items[goods->wares[j]->item].need[d];
        keep_if_binding(goods);
    }
    /* On a single device, the total tells all. */
    if (!instance->device_set_count ||
        capacity->device_sets->whole + (int64_t)capacity->device_sets->part_count < 2)
        return;
    for (int cut = 0; cut < SP_CUTS; cut++) {
        double total = (double)capacity->device_sets->whole;
        for (size_t d = 0; d < capacity->device_sets->part_count; d++)
            total += 1 - sp_device_share(SP_UNIT - capacity->device_sets->parts[d], cut + 2);
        double scale = total > SP_SLACK ? 1 / total : 0;
        for (size_t j = 0; j < goods->count; j++)
            goods->needs[goods->dimensions][j] = scale * goods->wares[j]->cuts[cut];
        keep_if_binding(goods);
    }
}

/* The low bits of a double that are worth less than `tolerance` of it. */
static uint64_t negligible_bits(double tolerance) {
    uint64_t bits = (uint64_t)(tolerance * 0x1p52);
    while (bits & (bits - 1))
        bits &= bits - 1;
    return bits ? bits - 1 : 0;
}

void sp_goods_gather(sp_goods *goods, sp_packer *packer, size_t bin, const sp_ware *wares,
                     size_t count, const double *values, const int64_t *most, double tolerance) {
    goods->count = 0;
    for (size_t w = 0; w < count; w++)
        if (values[wares[w].item] > 0 && sp_bin_holds(packer, bin, wares[w].item))
            goods->wares[goods->count++] = &wares[w];
    sp_open_bin_reset(&packer->open_bin, bin);
    uint64_t negligible = negligible_bits(tolerance);
    for (size_t j = 0; j < goods->count; j++) {
        size_t item = goods->wares[j]->item;
        uint64_t bits = 0;
        memcpy(&bits, &values[item], sizeof bits);
        bits |= negligible;
        memcpy(&goods->values[j], &bits, sizeof bits);
        goods->most[j] = (double)sp_open_bin_fit_count(&packer->open_bin, item, most[item]);
    }
    measure(goods, packer->instance, packer->instance->bins[bin].capacity);
    packer->ticks += 30 + 4 * count + 20 * goods->count;
}
