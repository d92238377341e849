/* The continuous bound, L1 in Martello and Toth ("Lower bounds and reduction procedures for the bin
 * packing problem", 1990), with prices: every unit of one resource costs at least the best rate of
 * any offer that holds its item. Capacity that costs nothing is subtracted. */
#include "bound/bound.h"

#include "base/sort.h"
#include "pack/eligible_offers.h"

#include <math.h>

typedef struct unit_prices {
    const sp_packing *empty;
    sp_wide ceiling;
    bool *of_use;  /* by offer */
    double *rates; /* by dense resource and item: the least that a unit costs where the item fits */
    size_t pairs;
    double least_rates[SP_DENSE]; /* of the offers after SP_MOST_PAIRS */
} unit_prices;

static void find_use(void *context, size_t index, const size_t *positions, size_t count) {
    const unit_prices *found = context;
    sp_packer *packer = found->empty->packer;
    const sp_offer *offer = &packer->instance->offers[index];
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
        for (size_t k = 0; k < count && !found->of_use[index]; k++)
            found->of_use[index] = sp_bin_holds(packer, b, found->empty->open[positions[k]]);
}

const bool *sp_offers_of_use(const sp_packing *empty) {
    unit_prices found = {.empty = empty};
    found.of_use = SP_NEW(empty->packer->scratch, bool, empty->packer->instance->offer_count);
    sp_eligible_visit(empty->packer, empty->open, empty->open_count, find_use, &found);
    return found.of_use;
}

double sp_most_purchases(const sp_packing *empty, const sp_offer *offer, sp_wide ceiling) {
    sp_wide most = offer->closed ? 0 : sp_packing_missing(empty);
    if (offer->cost)
        most = SP_MIN(most, ceiling / offer->cost);
    const sp_row *own = &empty->packer->instance->rows[offer->charges->row];
    return (double)(own->unproven ? most : SP_MIN(most, own->capacity));
}

double sp_offer_total(const sp_instance *instance, const sp_offer *offer, size_t d) {
    double total = 0;
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
        total +=
            (double)instance->bins[b].capacity->free[d] * (double)instance->bins[b].per_purchase;
    return total;
}

/* An offer that costs nothing sets no rate, and is only marked if it holds anything. After
 * SP_MOST_PAIRS, the remaining offers are taken to hold every item. */
static void find_rates(void *context, size_t index, const size_t *positions, size_t count) {
    unit_prices *found = context;
    const sp_packing *empty = found->empty;
    const sp_instance *instance = empty->packer->instance;
    const sp_offer *offer = &instance->offers[index];
    if (sp_most_purchases(empty, offer, found->ceiling) <= 0)
        return;
    if (!offer->cost) {
        find_use(context, index, positions, count);
        return;
    }
    double *rates = found->rates;
    double rate[SP_DENSE] = {0};
    for (size_t d = 0; d < instance->dense_count; d++)
        rate[d] = (double)offer->cost / SP_MAX(sp_offer_total(instance, offer, d), 1);
    found->pairs += count;
    for (size_t d = 0; found->pairs > SP_MOST_PAIRS && d < instance->dense_count; d++)
        found->least_rates[d] = SP_MIN(found->least_rates[d], rate[d]);
    for (size_t k = 0; found->pairs <= SP_MOST_PAIRS && k < count; k++) {
        size_t i = positions[k];
        bool lower = false;
        for (size_t d = 0; d < instance->dense_count; d++)
            lower |= rate[d] < rates[d * empty->open_count + i];
        for (size_t b = 0; lower && b < offer->bin_count; b++) {
            if (!sp_bin_holds(empty->packer, offer->first_bin + b, empty->open[i]))
                continue;
            for (size_t d = 0; d < instance->dense_count; d++)
                rates[d * empty->open_count + i] =
                    SP_MIN(rates[d * empty->open_count + i], rate[d]);
        }
    }
}

/* Capacity that costs nothing is taken to hold the dearest units, whatever they are. */
static double pay_for_units(const sp_packing *empty, size_t d, const double *rates, double free) {
    const sp_instance *instance = empty->packer->instance;
    const size_t *order =
        free > 0 ? sp_sorted_by_key(empty->packer->scratch, empty->open_count, rates) : NULL;
    double bound = 0;
    for (size_t k = 0; k < empty->open_count; k++) {
        size_t i = order ? order[k] : k;
        size_t item = empty->open[i];
        double units = (double)instance->items[item].need[d] * (double)empty->left[item];
        double covered = SP_MIN(units, free);
        free -= covered;
        if (isfinite(rates[i]))
            bound += (units - covered) * rates[i];
    }
    return bound * (1 - SP_MARGIN);
}

double sp_bound_by_totals(const sp_packing *empty, sp_wide ceiling) {
    const sp_instance *instance = empty->packer->instance;
    sp_arena *scratch = empty->packer->scratch;
    sp_mark mark = sp_arena_mark(scratch);
    double *rates = SP_NEW(scratch, double, instance->dense_count * empty->open_count);
    for (size_t i = 0; i < instance->dense_count * empty->open_count; i++)
        rates[i] = INFINITY;
    unit_prices found = {empty, ceiling, SP_NEW(scratch, bool, instance->offer_count),
                         .rates = rates};
    for (size_t d = 0; d < instance->dense_count; d++)
        found.least_rates[d] = INFINITY;
    sp_eligible_visit(empty->packer, empty->open, empty->open_count, find_rates, &found);
    for (size_t i = 0; found.pairs > SP_MOST_PAIRS && i < instance->dense_count * empty->open_count;
         i++)
        rates[i] = SP_MIN(rates[i], found.least_rates[i / empty->open_count]);
    double free[SP_DENSE] = {0};
    for (size_t o = 0; o < instance->offer_count; o++) {
        const sp_offer *offer = &instance->offers[o];
        double most = found.of_use[o] ? sp_most_purchases(empty, offer, ceiling) : 0;
        for (size_t d = 0; most > 0 && d < instance->dense_count; d++)
            free[d] += most * sp_offer_total(instance, offer, d) * (1 + SP_MARGIN);
    }
    double bound = 0;
    for (size_t d = 0; d < instance->dense_count; d++) {
        double paid = pay_for_units(empty, d, rates + d * empty->open_count, free[d]);
        bound = SP_MAX(bound, paid);
    }
    sp_arena_rewind(scratch, mark);
    return bound;
}
