#include "bound/rounded_capacity.h"

#include "bound/bound.h"
#include "pack/eligible_offers.h"

#include <math.h>

/* The offers that may be bought and hold the item. None, if one of them costs nothing. */
static sp_set holders_of(sp_packer *packer, size_t item, const bool *may_buy) {
    const sp_instance *instance = packer->instance;
    sp_eligible eligible = instance->items[item].eligible;
    sp_set holders = {0};
    for (size_t k = 0; k < sp_eligible_count(instance, eligible); k++, packer->ticks += 5) {
        size_t o = sp_eligible_at(eligible, k);
        const sp_offer *offer = &instance->offers[o];
        if (!may_buy[o] || !sp_offer_holds(packer, offer, item))
            continue;
        if (!offer->cost)
            return (sp_set){0};
        sp_set_append(packer->scratch, &holders, o);
    }
    return holders;
}

static sp_wide total_of(const sp_instance *instance, size_t index, size_t d) {
    const sp_offer *offer = &instance->offers[index];
    sp_wide total = 0;
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
        total += (sp_wide)instance->bins[b].capacity->free[d] * instance->bins[b].per_purchase;
    return total;
}

double sp_capacity_row_share(const sp_instance *instance, const sp_capacity_row *row,
                             size_t offer) {
    if (!sp_set_has(row->offers, offer))
        return 0;
    sp_wide total = total_of(instance, offer, row->resource);
    return total >= row->remainder ? 1 : (double)SP_MAX(total, 0) / (double)row->remainder;
}

/* Rounds the resource that needs the most purchases. */
static void round_up(const sp_instance *instance, sp_capacity_row *row, const sp_wide *need) {
    sp_wide largest[SP_DENSE] = {0};
    SP_EACH_MEMBER (o, row->offers) {
        for (size_t d = 0; d < instance->dense_count; d++)
            largest[d] = SP_MAX(largest[d], total_of(instance, o, d));
    }
    double most = 0;
    for (size_t d = 0; d < instance->dense_count; d++) {
        double fraction = largest[d] ? (double)need[d] / (double)largest[d] : 0;
        row->resource = fraction > most ? d : row->resource;
        most = SP_MAX(most, fraction);
    }
    if (most > 0 && largest[row->resource]) {
        row->purchases = (int64_t)((need[row->resource] - 1) / largest[row->resource]) + 1;
        row->remainder = need[row->resource] - (row->purchases - 1) * largest[row->resource];
    }
}

/* What the remainder costs in whole purchases, beyond its cost at the best rate. */
static double gain_of(const sp_instance *instance, const sp_capacity_row *row) {
    double whole = INFINITY;
    double fractional = INFINITY;
    SP_EACH_MEMBER (o, row->offers) {
        double needed =
            (double)row->remainder / (double)SP_MAX(total_of(instance, o, row->resource), 1);
        whole = SP_MIN(whole, (double)instance->offers[o].cost * SP_MAX(needed, 1));
        fractional = SP_MIN(fractional, (double)instance->offers[o].cost * needed);
    }
    return whole - fractional;
}

/* The row for the items that no other offers hold. */
static sp_capacity_row row_of(const sp_packing *empty, const sp_set *holders, sp_set offers) {
    sp_packer *packer = empty->packer;
    const sp_instance *instance = packer->instance;
    sp_capacity_row row = {offers, SP_NEW(packer->scratch, bool, empty->open_count), {0}, 0, 0, 0};
    sp_wide need[SP_DENSE] = {0};
    for (size_t d = 0; d < instance->dense_count; d++)
        row.least[d] = INT64_MAX;
    for (size_t i = 0; i < empty->open_count; i++) {
        const sp_item *item = &instance->items[empty->open[i]];
        row.members[i] = holders[i].count && sp_set_includes(offers, holders[i]);
        for (size_t d = 0; row.members[i] && d < instance->dense_count; d++) {
            need[d] += (sp_wide)item->need[d] * empty->left[empty->open[i]];
            row.least[d] = SP_MIN(row.least[d], item->need[d]);
        }
    }
    packer->ticks += empty->open_count * (5 + offers.count) + 20 * sp_set_size(offers);
    round_up(instance, &row, need);
    return row;
}

sp_capacity_rows sp_rounded_capacity_rows(const sp_packing *empty, sp_wide ceiling) {
    sp_packer *packer = empty->packer;
    const sp_instance *instance = packer->instance;
    bool *may_buy = SP_NEW(packer->scratch, bool, instance->offer_count);
    for (size_t o = 0; o < instance->offer_count; o++)
        may_buy[o] = sp_most_purchases(empty, &instance->offers[o], ceiling) > 0;
    sp_set *holders = SP_NEW(packer->scratch, sp_set, empty->open_count);
    double *keys = SP_NEW(packer->scratch, double, empty->open_count);
    for (size_t i = 0; i < empty->open_count; i++) {
        holders[i] = holders_of(packer, empty->open[i], may_buy);
        keys[i] = -(double)sp_set_size(holders[i]);
    }
    /* The narrowest sets first. An item that is in a row of its own set's size has that very set.
     */
    const size_t *order = sp_sorted_by_key(packer->scratch, empty->open_count, keys);
    sp_capacity_rows rows = {0};
    for (size_t k = 0, tried = 0; k < empty->open_count && tried < SP_MOST_CAPACITY_ROWS; k++) {
        double key = keys[order[k]];
        if (key == 0)
            continue;
        sp_capacity_row row = row_of(empty, holders, holders[order[k]]);
        tried++;
        for (size_t i = 0; i < empty->open_count; i++)
            keys[i] = row.members[i] && keys[i] == key ? 0 : keys[i];
        if (row.purchases && gain_of(instance, &row) > SP_LEAST_ROUNDING_GAIN * (double)ceiling)
            SP_PUSH(packer->scratch, rows, row);
    }
    return rows;
}
