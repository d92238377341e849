#include "bound/master.h"

static size_t add_row(sp_master *lp, double side) {
    SP_PUSH(lp->packer->scratch, lp->sides, side);
    return lp->sides.count;
}

static bool is_charged(const sp_master *lp, const sp_offer *offer, sp_charge charge) {
    return sp_row_binds_offer(lp->packer->instance, offer, charge.row);
}

static void add_limit_rows(sp_master *lp, const sp_offer *offer) {
    for (size_t c = 0; c < offer->charge_count; c++) {
        sp_charge charge = offer->charges[c];
        if (lp->limit_row[charge.row] || !is_charged(lp, offer, charge) ||
            !sp_packing_may_bind(lp->packing, charge, sp_packing_missing(lp->packing)))
            continue;
        sp_wide rest =
            lp->packer->instance->rows[charge.row].capacity - lp->packing->charged[charge.row];
        lp->limit_unit[charge.row] = (double)charge.amount;
        lp->limit_row[charge.row] = add_row(lp, (double)SP_MAX(rest, 0) / (double)charge.amount);
    }
}

static bool holds_any(const sp_master *lp, size_t bin) {
    size_t i = 0;
    while (i < lp->packing->open_count && !sp_bin_holds(lp->packer, bin, lp->packing->open[i]))
        i++;
    lp->packer->ticks += 20 + 4 * i;
    return i < lp->packing->open_count;
}

static bool choose_rows(sp_master *lp) {
    const sp_instance *instance = lp->packer->instance;
    const sp_packing *packing = lp->packing;
    for (size_t i = 0; i < packing->open_count; i++)
        lp->item_row[packing->open[i]] = add_row(lp, (double)packing->left[packing->open[i]]);
    for (size_t b = 0; b < instance->bin_count && lp->sides.count <= SP_MOST_LP_ROWS; b++) {
        const sp_offer *offer = sp_offer_of(instance, b);
        if (!sp_packing_slots(packing, b) || !holds_any(lp, b))
            continue;
        SP_PUSH(lp->packer->scratch, lp->bins, b);
        lp->cost_unit = SP_MAX(lp->cost_unit, (double)offer->cost);
        add_limit_rows(lp, offer);
        /* A single bin needs no row of its own, so it is only marked as present. */
        lp->bin_row[b] = sp_offer_is_single(instance, offer)
                             ? SP_NONE
                             : add_row(lp, (double)sp_packing_spare(packing, b));
    }
    lp->packer->ticks += 6 * instance->bin_count;
    return lp->sides.count <= SP_MOST_LP_ROWS;
}

static void end_column(sp_master *lp, double cost, sp_pattern *pattern) {
    sp_simplex_add(&lp->simplex, cost);
    SP_PUSH(lp->packer->scratch, lp->patterns, pattern);
}

/* A tie-break cost keeps free offers from being used for nothing. */
static double cost_of(const sp_master *lp, const sp_offer *offer) {
    return (double)offer->cost / lp->cost_unit + 1e-6;
}

static double put_charges(sp_master *lp, const sp_offer *offer) {
    for (size_t c = 0; c < offer->charge_count; c++) {
        sp_charge charge = offer->charges[c];
        if (lp->limit_row[charge.row] && is_charged(lp, offer, charge))
            sp_simplex_put(&lp->simplex, lp->limit_row[charge.row] - 1,
                           (double)charge.amount / lp->limit_unit[charge.row]);
    }
    return cost_of(lp, offer);
}

static void add_purchase_column(sp_master *lp, size_t index) {
    const sp_instance *instance = lp->packer->instance;
    const sp_offer *offer = &instance->offers[index];
    if (!sp_packing_affordable(lp->packing, index))
        return;
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
        if (lp->bin_row[b])
            sp_simplex_put(&lp->simplex, lp->bin_row[b] - 1,
                           -(double)instance->bins[b].per_purchase);
    end_column(lp, put_charges(lp, offer), NULL);
}

/* The first basis leaves every copy missing, at a penalty. Surplus columns let patterns hold more
 * than is left. */
static void start_simplex(sp_master *lp) {
    const sp_instance *instance = lp->packer->instance;
    const sp_packing *packing = lp->packing;
    double *costs = SP_NEW(lp->packer->scratch, double, lp->sides.count);
    for (size_t i = 0; i < packing->open_count; i++)
        costs[i] =
            instance->items[packing->open[i]].optional ? SP_OPTIONAL_PENALTY : SP_MISSING_PENALTY;
    sp_simplex_init(&lp->simplex, lp->packer, lp->sides.count, lp->sides.at, costs);
    for (size_t r = 0; r < lp->sides.count; r++)
        SP_PUSH(lp->packer->scratch, lp->patterns, NULL);
    for (size_t i = 0; i < packing->open_count; i++) {
        sp_simplex_put(&lp->simplex, i, -1);
        end_column(lp, 0, NULL);
    }
    for (size_t i = 0, last = SP_NONE; i < lp->bins.count; i++) {
        size_t offer = instance->bins[lp->bins.at[i]].offer;
        if (offer != last && lp->bin_row[lp->bins.at[i]] != SP_NONE)
            add_purchase_column(lp, last = offer);
    }
}

static void end_pattern_column(sp_master *lp, size_t bin, sp_pattern *pattern) {
    double cost = 0;
    if (lp->bin_row[bin] == SP_NONE)
        cost = put_charges(lp, sp_offer_of(lp->packer->instance, bin));
    else
        sp_simplex_put(&lp->simplex, lp->bin_row[bin] - 1, 1);
    end_column(lp, cost, pattern);
}

bool sp_master_add_pattern(sp_master *lp, sp_pattern *pattern) {
    size_t known = lp->fingerprints.count;
    lp->packer->ticks += 120;
    if (sp_fingerprints_put(lp->packer->scratch, &lp->fingerprints,
                            sp_pattern_fingerprint(pattern)) != known)
        return false;
    for (size_t p = 0; p < pattern->entry_count; p++)
        sp_simplex_put(&lp->simplex, lp->item_row[pattern->entries[p].item] - 1,
                       (double)pattern->entries[p].count);
    end_pattern_column(lp, pattern->bin, pattern);
    return true;
}

/* The value that a pattern of the bin must exceed to improve the LP. */
static double threshold_of(const sp_master *lp, size_t bin, const double *duals) {
    const sp_offer *offer = sp_offer_of(lp->packer->instance, bin);
    if (lp->bin_row[bin] != SP_NONE)
        return SP_MAX(-duals[lp->bin_row[bin] - 1], 0) + 1e-6;
    double threshold = cost_of(lp, offer);
    for (size_t c = 0; c < offer->charge_count; c++) {
        sp_charge charge = offer->charges[c];
        if (lp->limit_row[charge.row] && is_charged(lp, offer, charge))
            threshold += SP_MAX(-duals[lp->limit_row[charge.row] - 1], 0) * (double)charge.amount /
                         lp->limit_unit[charge.row];
    }
    return threshold;
}

sp_pricing_problem sp_master_pricing_problem(sp_master *lp, size_t bin, const double *duals,
                                             sp_node_limits limits) {
    for (size_t i = 0; i < lp->packing->open_count; i++)
        lp->values[lp->packing->open[i]] = duals[i];
    return (sp_pricing_problem){bin, lp->values, threshold_of(lp, bin, duals), limits};
}

void sp_master_add_known(sp_master *lp, const sp_pattern *pattern, bool enter) {
    sp_packer *packer = lp->packer;
    if (!lp->bin_row[pattern->bin])
        return;
    sp_pattern *copy = NULL;
    if (sp_packing_repeats(lp->packing, pattern)) {
        size_t size = sp_pattern_size(pattern->entry_count, pattern->assignment_count);
        copy = sp_arena_copy(packer->scratch, pattern, size, 1);
    } else {
        sp_open_bin_restore(&packer->open_bin, pattern, lp->packing->left);
        copy = sp_open_bin_pattern(&packer->open_bin, packer->scratch);
    }
    if (copy->entry_count && sp_master_add_pattern(lp, copy) && enter)
        sp_simplex_try(&lp->simplex, lp->patterns.count - 1);
}

void sp_master_add_fractions(sp_master *lp, size_t bin, const sp_fraction *fractions,
                             size_t count) {
    for (size_t f = 0; f < count; f++)
        sp_simplex_put(&lp->simplex, lp->item_row[fractions[f].item] - 1, fractions[f].amount);
    end_pattern_column(lp, bin, NULL);
}

void sp_master_export(const sp_master *lp, const double *duals, sp_duals to) {
    for (size_t i = 0; i < lp->packing->open_count; i++)
        to.items[lp->packing->open[i]] = duals[i] > 0 ? duals[i] * lp->cost_unit : 0;
    for (size_t r = 0; r < lp->packer->instance->row_count; r++)
        to.rows[r] = lp->limit_row[r] && duals[lp->limit_row[r] - 1] < 0
                         ? -duals[lp->limit_row[r] - 1] * lp->cost_unit / lp->limit_unit[r]
                         : 0;
}

void sp_master_import(const sp_master *lp, sp_duals from, double *duals) {
    for (size_t i = 0; i < lp->packing->open_count; i++)
        duals[i] = from.items[lp->packing->open[i]] / lp->cost_unit;
    for (size_t r = 0; r < lp->packer->instance->row_count; r++)
        if (lp->limit_row[r])
            duals[lp->limit_row[r] - 1] = -from.rows[r] * lp->limit_unit[r] / lp->cost_unit;
}

bool sp_master_open(sp_master *lp, const sp_packing *packing) {
    sp_packer *packer = packing->packer;
    const sp_instance *instance = packer->instance;
    if (packing->open_count > SP_MOST_LP_ROWS)
        return false;
    *lp = (sp_master){.packing = packing, .packer = packer, .cost_unit = 1};
    lp->item_row = SP_NEW(packer->scratch, size_t, instance->item_count);
    lp->limit_row = SP_NEW(packer->scratch, size_t, instance->row_count);
    lp->bin_row = SP_NEW(packer->scratch, size_t, instance->bin_count);
    lp->limit_unit = SP_NEW(packer->scratch, double, instance->row_count);
    lp->values = SP_NEW(packer->scratch, double, instance->item_count);
    packer->ticks += 300 + instance->item_count + 2 * instance->row_count;
    if (!choose_rows(lp))
        return false;
    start_simplex(lp);
    return true;
}
