#include "pack/relaxation.h"

#include "base/sort.h"
#include "pack/knapsack.h"
#include "pack/simplex.h"

#include <stdio.h>
#include <stdlib.h>
double sp_knob(const char *name, double fallback);

/* What a missing copy costs, in units of the dearest offer. */
#define OPTIONAL_PENALTY 20.0
#define PENALTY 1000.0
#define LOADS_PER_BIN 4
#define PATTERNS_KEPT_PER_ROW 4

typedef struct master {
    sp_relaxation *relaxation;
    const sp_packing *packing;
    sp_packer *packer;
    sp_simplex simplex;
    double cost_unit;
    SP_VECTOR(size_t) bins;                 /* those that can take something */
    size_t *item_row, *limit_row, *bin_row; /* each plus 1 */
    double *limit_unit;                     /* by the instance's row */
    SP_VECTOR(double) sides;
    SP_VECTOR(sp_load *) loads; /* by column; NULL for columns of other kinds */
    sp_names prints;
    double *values;
} master;

sp_relaxation *sp_relaxation_new(sp_packer *packer) {
    sp_relaxation *relaxation = SP_NEW(packer->arena, sp_relaxation, 1);
    relaxation->packer = packer;
    relaxation->item_duals = SP_NEW(packer->arena, double, packer->instance->item_count);
    relaxation->row_duals = SP_NEW(packer->arena, double, packer->instance->most_rows);
    return relaxation;
}

void sp_relaxation_forget(sp_relaxation *relaxation) {
    for (size_t p = 0; p < relaxation->patterns.count; p++)
        sp_load_drop(relaxation->packer, relaxation->patterns.at[p].load);
    relaxation->patterns.count = 0;
}

void sp_relaxation_suggest(sp_relaxation *relaxation, const sp_load *load) {
    SP_PUSH(relaxation->packer->arena, relaxation->patterns,
            (sp_pattern){sp_load_keep(relaxation->packer, load), 0});
}

static size_t add_row(master *lp, double side) {
    SP_PUSH(lp->packer->scratch, lp->sides, side);
    return lp->sides.count;
}

static bool is_charged(const master *lp, const sp_offer *offer, sp_charge charge) {
    return !(offer->may_overdraw && lp->packer->instance->rows[charge.row].lenient);
}

static void add_limit_rows(master *lp, const sp_offer *offer) {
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

static bool holds_any(const master *lp, size_t bin) {
    size_t i = 0;
    while (i < lp->packing->open_count && !sp_bin_holds(lp->packer, bin, lp->packing->open[i]))
        i++;
    lp->packer->ticks += 20 + 4 * i;
    return i < lp->packing->open_count;
}

static bool choose_rows(master *lp) {
    const sp_instance *instance = lp->packer->instance;
    const sp_packing *packing = lp->packing;
    for (size_t i = 0; i < packing->open_count; i++)
        lp->item_row[packing->open[i]] = add_row(lp, (double)packing->left[packing->open[i]]);
    for (size_t b = 0; b < instance->bin_count && lp->sides.count <= SP_MOST_LP_ROWS; b++) {
        const sp_offer *offer = &instance->offers[instance->bins[b].offer];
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

static void end_column(master *lp, double cost, sp_load *load) {
    sp_simplex_add(&lp->simplex, cost);
    SP_PUSH(lp->packer->scratch, lp->loads, load);
}

/* A trace of cost keeps free offers from being used for nothing. */
static double cost_of(const master *lp, const sp_offer *offer) {
    return (double)offer->cost / lp->cost_unit + 1e-6;
}

static double put_charges(master *lp, const sp_offer *offer) {
    for (size_t c = 0; c < offer->charge_count; c++) {
        sp_charge charge = offer->charges[c];
        if (lp->limit_row[charge.row] && is_charged(lp, offer, charge))
            sp_simplex_put(&lp->simplex, lp->limit_row[charge.row] - 1,
                           (double)charge.amount / lp->limit_unit[charge.row]);
    }
    return cost_of(lp, offer);
}

static void add_purchase_column(master *lp, size_t index) {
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

static void start_simplex(master *lp) {
    const sp_instance *instance = lp->packer->instance;
    const sp_packing *packing = lp->packing;
    double *costs = SP_NEW(lp->packer->scratch, double, lp->sides.count);
    for (size_t i = 0; i < packing->open_count; i++)
        costs[i] = instance->items[packing->open[i]].optional ? OPTIONAL_PENALTY : PENALTY;
    sp_simplex_init(&lp->simplex, lp->packer, lp->sides.count, lp->sides.at, costs);
    for (size_t r = 0; r < lp->sides.count; r++)
        SP_PUSH(lp->packer->scratch, lp->loads, NULL);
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

/* The load must last as long as the scratch. False if it has a column already. */
static bool add_load(master *lp, sp_load *load) {
    const sp_instance *instance = lp->packer->instance;
    uint64_t print = sp_load_print(load);
    size_t column = lp->loads.count;
    lp->packer->ticks += 120;
    if (sp_names_put_bytes(lp->packer->scratch, &lp->prints,
                           SP_COPY(lp->packer->scratch, uint64_t, &print, 1), sizeof print,
                           column) != column)
        return false;
    for (size_t p = 0; p < load->portion_count; p++)
        sp_simplex_put(&lp->simplex, lp->item_row[load->portions[p].item] - 1,
                       (double)load->portions[p].count);
    double cost = 0;
    if (lp->bin_row[load->bin] == SP_NONE)
        cost = put_charges(lp, &instance->offers[instance->bins[load->bin].offer]);
    else
        sp_simplex_put(&lp->simplex, lp->bin_row[load->bin] - 1, 1);
    end_column(lp, cost, load);
    return true;
}

/* Known patterns are cut down to what is left; those that were in use go straight back in. */
static void add_known_patterns(master *lp, size_t in_use) {
    sp_packer *packer = lp->packer;
    for (size_t p = 0; p < lp->relaxation->patterns.count; p++) {
        sp_load *load = lp->relaxation->patterns.at[p].load;
        if (!lp->bin_row[load->bin])
            continue;
        if (sp_packing_repeats(lp->packing, load)) {
            load = sp_arena_copy(packer->scratch, load,
                                 sp_load_size(load->portion_count, load->seat_count), 1);
        } else {
            sp_tray_reopen(&packer->tray, load, lp->packing->left);
            load = sp_tray_load(&packer->tray, packer->scratch);
        }
        if (load->portion_count && add_load(lp, load) && p < in_use)
            sp_simplex_try(&lp->simplex, lp->loads.count - 1);
    }
}

/* What a load of the bin must be worth to lower the cost. */
static double threshold_of(const master *lp, size_t bin) {
    const sp_instance *instance = lp->packer->instance;
    const sp_offer *offer = &instance->offers[instance->bins[bin].offer];
    if (lp->bin_row[bin] != SP_NONE)
        return SP_MAX(-lp->simplex.duals[lp->bin_row[bin] - 1], 0) + 1e-6;
    double threshold = cost_of(lp, offer);
    for (size_t c = 0; c < offer->charge_count; c++) {
        sp_charge charge = offer->charges[c];
        if (lp->limit_row[charge.row] && is_charged(lp, offer, charge))
            threshold += SP_MAX(-lp->simplex.duals[lp->limit_row[charge.row] - 1], 0) *
                         (double)charge.amount / lp->limit_unit[charge.row];
    }
    return threshold;
}

/* Loads with no item in common make the most progress in one round. */
static size_t price_bin(master *lp, sp_knapsack *knapsack, size_t bin, sp_pricing pricing) {
    const sp_packing *packing = lp->packing;
    for (size_t i = 0; i < packing->open_count; i++)
        lp->values[packing->open[i]] = lp->simplex.duals[i];
    sp_question question = {bin, lp->values, threshold_of(lp, bin), pricing.tolerance,
                            pricing.steps};
    size_t added = 0;
    size_t first = lp->loads.count;
    for (; added < (size_t)sp_knob("LPB", LOADS_PER_BIN); added++) {
        sp_load *load = NULL;
        sp_knapsack_solve(knapsack, question, &load);
        if (!load || !add_load(lp, load))
            break;
        for (size_t p = 0; p < load->portion_count; p++)
            lp->values[load->portions[p].item] *= sp_knob("DAMP", 0);
    }
    if (sp_knob("TRY", 1))
        for (size_t c = first; c < lp->loads.count; c++)
            sp_simplex_try(&lp->simplex, c);
    return added;
}

static void generate_columns(master *lp, sp_pricing pricing) {
    const sp_packing *packing = lp->packing;
    sp_simplex_solve(&lp->simplex, pricing.deadline);
    if (!pricing.rounds)
        return;
    sp_knapsack *knapsack =
        sp_knapsack_new(lp->packer, packing->open, packing->open_count, packing->left);
    for (int round = 0; round < pricing.rounds; round++) {
        size_t added = 0;
        for (size_t i = 0; i < lp->bins.count && !sp_packer_spent(lp->packer, pricing.deadline);
             i++)
            added += price_bin(lp, knapsack, lp->bins.at[i], pricing);
        if (!added)
            return;
        sp_simplex_solve(&lp->simplex, pricing.deadline);
        if (pricing.rounds > 20 && sp_knob("LOG", 0) > 1)
            fprintf(stderr, "  round %d added %zu cost %.4f work %.2f\n", round, added,
                    sp_simplex_cost(&lp->simplex) * lp->cost_unit / 1e9,
                    sp_packer_work(lp->packer) / 1e6);
    }
}

static void keep_patterns(master *lp) {
    sp_relaxation *relaxation = lp->relaxation;
    double *merits = SP_NEW(lp->packer->scratch, double, lp->loads.count);
    size_t *columns = SP_NEW(lp->packer->scratch, size_t, lp->loads.count);
    size_t count = 0;
    for (size_t c = 0; c < lp->loads.count; c++) {
        if (!lp->loads.at[c])
            continue;
        merits[count] = lp->simplex.columns.at[c].basic_in != SP_NONE
                            ? 1 + sp_simplex_level(&lp->simplex, c)
                            : -SP_MAX(sp_simplex_reduced_cost(&lp->simplex, c), 0);
        columns[count++] = c;
    }
    const size_t *order = sp_sorted_by_key(lp->packer->scratch, count, merits);
    sp_relaxation_forget(relaxation);
    for (size_t i = 0; i < SP_MIN(count, 16 + PATTERNS_KEPT_PER_ROW * lp->sides.count); i++) {
        sp_relaxation_suggest(relaxation, lp->loads.at[columns[order[i]]]);
        relaxation->patterns.at[i].level = sp_simplex_level(&lp->simplex, columns[order[i]]);
    }
    lp->packer->ticks += 80 * count;
}

static void read_solution(master *lp) {
    sp_relaxation *relaxation = lp->relaxation;
    const sp_instance *instance = lp->packer->instance;
    relaxation->cost = sp_simplex_cost(&lp->simplex);
    relaxation->missing = 0;
    for (size_t i = 0; i < lp->packing->open_count; i++) {
        relaxation->item_duals[lp->packing->open[i]] =
            SP_MAX(lp->simplex.duals[i], 0) * lp->cost_unit;
        relaxation->missing += sp_simplex_level(&lp->simplex, i);
        relaxation->cost -= sp_simplex_level(&lp->simplex, i) * lp->simplex.columns.at[i].cost;
    }
    relaxation->cost *= lp->cost_unit;
    for (size_t r = 0; r < instance->row_count; r++)
        relaxation->row_duals[r] = lp->limit_row[r]
                                       ? SP_MAX(-lp->simplex.duals[lp->limit_row[r] - 1], 0) *
                                             lp->cost_unit / lp->limit_unit[r]
                                       : 0;
    keep_patterns(lp);
}

bool sp_relaxation_solve(sp_relaxation *relaxation, const sp_packing *packing, sp_pricing pricing) {
    sp_packer *packer = relaxation->packer;
    const sp_instance *instance = packer->instance;
    if (packing->open_count > SP_MOST_LP_ROWS)
        return false;
    sp_mark mark = sp_arena_mark(packer->scratch);
    master lp = {
        .relaxation = relaxation,
        .packing = packing,
        .packer = packer,
        .cost_unit = 1,
        .item_row = SP_NEW(packer->scratch, size_t, instance->item_count),
        .limit_row = SP_NEW(packer->scratch, size_t, instance->row_count),
        .bin_row = SP_NEW(packer->scratch, size_t, instance->bin_count),
        .limit_unit = SP_NEW(packer->scratch, double, instance->row_count),
        .values = SP_NEW(packer->scratch, double, instance->item_count),
    };
    packer->ticks += 300 + instance->item_count + 2 * instance->row_count;
    bool small_enough = choose_rows(&lp);
    if (small_enough) {
        start_simplex(&lp);
        add_known_patterns(&lp, lp.sides.count);
        generate_columns(&lp, pricing);
        read_solution(&lp);
    }
    sp_arena_rewind(packer->scratch, mark);
    return small_enough;
}
