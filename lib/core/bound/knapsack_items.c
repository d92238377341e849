#include "bound/knapsack_items.h"

#include "bound/dual_feasible.h"

#include <string.h>

static sp_item_traits traits_of(const sp_instance *instance, size_t index, const size_t *users) {
    const sp_item *item = &instance->items[index];
    sp_item_traits traits = {.item = index, .substitutes = true};
    /* A sparse resource that only this item needs just limits its copies. */
    for (size_t t = 0; t < item->term_count; t++)
        traits.substitutes &= users[item->terms[t].resource] == 1;
    for (int cut = 0; cut < SP_CUTS; cut++)
        traits.cuts[cut] = sp_rounded_shares(item, 0, cut + 2);
    for (size_t s = 0; s < item->share_count; s++) {
        sp_share share = item->shares[s];
        bool simple = !share.device_set && (share.copies == 1 || share.amount == SP_UNIT);
        traits.substitutes &= simple && item->share_count == 1;
        if (simple)
            traits.devices = (double)share.amount * (double)share.copies;
    }
    return traits;
}

sp_item_traits *sp_item_traits_new(sp_packer *packer, const size_t *items, size_t count) {
    const sp_instance *instance = packer->instance;
    sp_item_traits *traits = SP_NEW(packer->scratch, sp_item_traits, count);
    size_t *users = SP_NEW(packer->scratch, size_t, instance->sparse_count);
    for (size_t i = 0; i < count; i++)
        for (size_t t = 0; t < instance->items[items[i]].term_count; t++)
            users[instance->items[items[i]].terms[t].resource]++;
    for (size_t i = 0; i < count; i++)
        traits[i] = traits_of(instance, items[i], users);
    packer->ticks += 30 * count;
    return traits;
}

sp_subproblem sp_subproblem_new(sp_packer *packer, size_t capacity) {
    sp_subproblem sub = {0};
    sub.traits = SP_NEW(packer->scratch, const sp_item_traits *, capacity);
    sub.values = SP_NEW(packer->scratch, double, capacity);
    sub.most = SP_NEW(packer->scratch, double, capacity);
    for (size_t d = 0; d < packer->instance->dense_count + SP_CUTS; d++)
        sub.needs[d] = SP_NEW(packer->scratch, double, capacity);
    return sub;
}

/* Keeps the dimension just written only if the items could overfill it. */
static void keep_if_binding(sp_subproblem *sub) {
    double total = 0;
    for (size_t j = 0; j < sub->count; j++)
        total += sub->needs[sub->dimensions][j] * sub->most[j];
    sub->dimensions += total > 1 + SP_SLACK;
}

static void measure(sp_subproblem *sub, const sp_instance *instance, const sp_capacity *capacity) {
    sub->dimensions = 0;
    for (size_t d = 0; d < instance->dense_count; d++) {
        double scale = 1 / (double)SP_MAX(capacity->free[d], 1);
        for (size_t j = 0; j < sub->count; j++)
            sub->needs[sub->dimensions][j] =
                scale * (double)instance->items[sub->traits[j]->item].need[d];
        keep_if_binding(sub);
    }
    /* A single device needs no cuts: its total says the same. */
    if (!instance->device_set_count ||
        capacity->device_sets->whole + (int64_t)capacity->device_sets->part_count < 2)
        return;
    for (int cut = 0; cut < SP_CUTS; cut++) {
        double total = sp_rounded_devices(capacity->device_sets, cut + 2);
        double scale = total > SP_SLACK ? 1 / total : 0;
        for (size_t j = 0; j < sub->count; j++)
            sub->needs[sub->dimensions][j] = scale * sub->traits[j]->cuts[cut];
        keep_if_binding(sub);
    }
}

/* The low bits of a double that are worth less than `tolerance` of it. */
static uint64_t negligible_bits(double tolerance) {
    uint64_t bits = (uint64_t)(tolerance * 0x1p52);
    while (bits & (bits - 1))
        bits &= bits - 1;
    return bits ? bits - 1 : 0;
}

void sp_subproblem_fill(sp_subproblem *sub, sp_packer *packer, size_t bin,
                        const sp_item_traits *traits, size_t count, const double *values,
                        const int64_t *most, double tolerance) {
    sub->count = 0;
    for (size_t w = 0; w < count; w++)
        if (values[traits[w].item] > 0 && sp_bin_holds(packer, bin, traits[w].item))
            sub->traits[sub->count++] = &traits[w];
    sp_open_bin_reset(&packer->open_bin, bin);
    uint64_t negligible = negligible_bits(tolerance);
    for (size_t j = 0; j < sub->count; j++) {
        size_t item = sub->traits[j]->item;
        uint64_t bits = 0;
        memcpy(&bits, &values[item], sizeof bits);
        bits |= negligible;
        memcpy(&sub->values[j], &bits, sizeof bits);
        sub->most[j] = (double)sp_open_bin_fit_count(&packer->open_bin, item, most[item]);
    }
    measure(sub, packer->instance, packer->instance->bins[bin].capacity);
    packer->ticks += 30 + 4 * count + 20 * sub->count;
}
