/* The Lagrangian bound (Geoffrion, "Lagrangean relaxation for integer programming", 1974). With a
 * price on each item and each row, a packing costs at least the prices of its items, less those of
 * the rows' capacities, less what each purchase could hold beyond its cost. The prices are scaled
 * by the best common factor, as in Farley ("A note on bounding a class of linear programming
 * problems, including cutting stock problems", 1990). */
#include "base/sort.h"
#include "bound/bound.h"

#include <math.h>

sp_duals sp_duals_new(sp_packer *packer) {
    sp_duals duals = {.items = SP_NEW(packer->arena, double, packer->instance->item_count)};
    duals.rows = SP_NEW(packer->arena, double, packer->instance->most_rows);
    return duals;
}

typedef struct offer_value {
    double worth; /* the most that one purchase holds, less its charges to the rows */
    double cost, most;
} offer_value;

static offer_value value_offer(const sp_packing *empty, const sp_offer *offer, sp_wide ceiling,
                               sp_duals duals) {
    const sp_instance *instance = empty->packer->instance;
    double worth = 0;
    double dues = 0;
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
        worth += duals.bins[b] * (double)instance->bins[b].per_purchase;
    for (size_t c = 1; c < offer->charge_count; c++)
        if (sp_row_binds_offer(instance, offer, offer->charges[c].row))
            dues += duals.rows[offer->charges[c].row] * (double)offer->charges[c].amount;
    return (offer_value){worth * (1 + SP_MARGIN) - dues * (1 - SP_MARGIN), (double)offer->cost,
                         sp_most_purchases(empty, offer, ceiling)};
}

/* With all duals scaled by t, the bound is t * earned less each offer's gain, t * worth - cost,
 * where that is positive. This is concave in t, so the offers are taken in the order in which they
 * start to gain, until the slope turns. */
static double best_scaling(sp_arena *scratch, const offer_value *offers, size_t count,
                           double earned) {
    double *keys = SP_NEW(scratch, double, count);
    for (size_t o = 0; o < count; o++)
        keys[o] = offers[o].worth > 0 ? -offers[o].cost / offers[o].worth : -INFINITY;
    const size_t *order = sp_sorted_by_key(scratch, count, keys);
    double best = 0;
    double slope = earned;
    double intercept = 0;
    for (size_t k = 0; k < count && slope > 0 && offers[order[k]].worth > 0; k++) {
        const offer_value *offer = &offers[order[k]];
        best = intercept - slope * keys[order[k]];
        slope -= offer->most * offer->worth;
        intercept += offer->most * offer->cost;
    }
    return best * (1 - SP_MARGIN);
}

double sp_bound_by_duals(const sp_packing *empty, sp_wide ceiling, sp_duals duals) {
    sp_packer *packer = empty->packer;
    const sp_instance *instance = packer->instance;
    for (size_t row = 0; row < instance->row_count; row++)
        if (instance->rows[row].unproven)
            return 0;
    sp_mark mark = sp_arena_mark(packer->scratch);
    offer_value *offers = SP_NEW(packer->scratch, offer_value, instance->offer_count);
    bool *counted = SP_NEW(packer->scratch, bool, instance->row_count);
    double earned = duals.of_capacity_rows;
    for (size_t i = 0; i < empty->open_count; i++)
        earned += duals.items[empty->open[i]] * (double)empty->left[empty->open[i]];
    earned *= 1 - SP_MARGIN;
    for (size_t o = 0; o < instance->offer_count; o++) {
        const sp_offer *offer = &instance->offers[o];
        offers[o] = value_offer(empty, offer, ceiling, duals);
        for (size_t c = 1; c < offer->charge_count && !offer->closed; c++) {
            size_t row = offer->charges[c].row;
            if (!counted[row] && sp_row_binds_offer(instance, offer, row))
                earned -= duals.rows[row] * (1 + SP_MARGIN) *
                          (double)SP_MAX(instance->rows[row].capacity, 0);
            counted[row] |= sp_row_binds_offer(instance, offer, row);
        }
    }
    double bound = best_scaling(packer->scratch, offers, instance->offer_count, earned);
    packer->ticks += 60 * instance->offer_count;
    sp_arena_rewind(packer->scratch, mark);
    return bound;
}
