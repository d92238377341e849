/* Serving more under limits, by a surrogate constraint (Glover, "Surrogate constraint duality in
 * mathematical programming", 1975). Heuristics that save money do not save quota. So the limits are
 * merged into one weighted sum, which stands in for the offers' costs while the usual heuristics
 * run. If not everything fits, the copies that take the most of that sum are held back. */
#include "base/sort.h"
#include "pack/construct.h"
#include "pack/sequential_pattern.h"
#include "search/search.h"

/* The surrogate cost of a whole limit at weight 1. */
#define SCALE 1e12

typedef struct surrogate {
    sp_packer *packer;
    const sp_instance *real;
    sp_instance instance; /* the same, with other costs */
    double *weights;      /* by row */
} surrogate;

bool sp_limit_is_tight(const sp_packing *packing, size_t offer, sp_charge charge) {
    const sp_instance *instance = packing->packer->instance;
    sp_wide capacity = instance->rows[charge.row].capacity;
    sp_wide rest = capacity - packing->charged[charge.row];
    return charge.amount <= capacity &&
           (rest * SP_TIGHT_LIMIT <= capacity || (packing->bought[offer] && rest < charge.amount));
}

/* Lowers the weights of the limits that are not tight. False if none is. */
static bool weigh_limits(surrogate *state, const sp_packing *packing) {
    const sp_instance *instance = state->real;
    bool *tight = SP_NEW(state->packer->scratch, bool, instance->row_count);
    bool any = false;
    for (size_t o = 0; o < instance->offer_count; o++) {
        const sp_offer *offer = &instance->offers[o];
        for (size_t c = 1; c < offer->charge_count && !offer->closed; c++)
            if (sp_limit_is_tight(packing, o, offer->charges[c]))
                any = tight[offer->charges[c].row] = true;
    }
    for (size_t row = 0; row < instance->row_count; row++) {
        double *weight = &state->weights[row];
        if (*weight == 0)
            *weight = tight[row] ? 1 : SP_SLACK_LIMIT_WEIGHT;
        else if (!tight[row])
            *weight *= SP_SLACK_LIMIT_DECAY;
    }
    return any;
}

/* Price keeps a small part in the sum, or the few copies gained could come at any cost. */
static void set_costs(surrogate *state, sp_wide cost_so_far) {
    for (size_t o = 0; o < state->real->offer_count; o++) {
        const sp_offer *real = &state->real->offers[o];
        double share = SP_SURROGATE_PRICE * (double)real->cost /
                       (double)SP_MAX(cost_so_far, SP_MAX(real->cost, 1));
        for (size_t c = 1; c < real->charge_count; c++) {
            sp_charge charge = real->charges[c];
            sp_wide capacity = SP_MAX(state->real->rows[charge.row].capacity, charge.amount);
            if (sp_row_binds_offer(state->real, real, charge.row))
                share += state->weights[charge.row] * (double)charge.amount / (double)capacity;
        }
        sp_offer *offer = &state->instance.offers[o];
        offer->cost = (sp_wide)(SCALE * share) + (real->cost > 0);
        offer->weight = (double)offer->cost;
        offer->tier = 0;
        offer->worth = 0;
    }
    state->packer->ticks += 20 * state->real->offer_count;
    sp_value_items(state->packer);
}

/* Takes the dearest optional copies out of what is wanted, until they are worth `excess`. */
static void hold_back(sp_packing *packing, double excess) {
    sp_packer *packer = packing->packer;
    const size_t *order =
        sp_sorted_by_key(packer->scratch, packer->instance->item_count, packer->values);
    for (size_t k = 0; k < packer->instance->item_count && excess > 0; k++) {
        size_t item = order[k];
        if (!packer->instance->items[item].optional || !packing->left[item])
            continue;
        int64_t copies =
            (int64_t)SP_MIN(excess / packer->values[item] + 1, (double)packing->left[item]);
        sp_packing_want(packing, item, -copies);
        excess -= (double)copies * packer->values[item];
    }
    sp_packing_commit(packing);
}

/* Asks again for all that `empty` wants, and places what fits, the smallest first. */
static void add_back(sp_packing *packing, const sp_packing *empty) {
    sp_packer *packer = packing->packer;
    double *ones = SP_NEW(packer->scratch, double, packer->instance->item_count);
    for (size_t i = 0; i < empty->open_count; i++) {
        size_t item = empty->open[i];
        sp_packing_want(packing, item, empty->wanted[item] - packing->wanted[item]);
        ones[item] = packer->instance->items[item].optional ? 1 : 1e6;
    }
    sp_greedy(packing, (sp_heuristic){.values = ones, .size_bias = 1e-6F});
    sp_packing_commit(packing);
}

void sp_serve_more(sp_packing *best, const sp_packing *empty, sp_packing *trial, int rounds,
                   uint64_t deadline) {
    sp_packer *packer = best->packer;
    sp_mark mark = sp_arena_mark(packer->scratch);
    surrogate state = {packer, packer->instance, *packer->instance, NULL};
    state.weights = SP_NEW(packer->scratch, double, state.real->row_count);
    state.instance.offers =
        SP_COPY(packer->scratch, sp_offer, state.real->offers, state.real->offer_count);
    double *real_values = packer->values;
    double *values = SP_NEW(packer->scratch, double, state.real->item_count);
    uint64_t search_work =
        (deadline - SP_MIN(sp_packer_work(packer), deadline)) / (uint64_t)rounds / 2;
    bool limited = weigh_limits(&state, best);
    double held = 0; /* the share of all value that is held back */
    for (int round = 0; limited && round < rounds && best->open_count &&
                        !sp_packer_spent(packer, round ? deadline : UINT64_MAX);
         round++) {
        sp_packing_assign(trial, empty);
        packer->instance = &state.instance;
        packer->values = values;
        set_costs(&state, best->score.cost);
        double all = sp_packing_value_left(empty, values);
        held = round ? held : SP_FIRST_HELD_BACK * sp_packing_value_left(best, values) / all;
        hold_back(trial, held * all);
        sp_greedy(trial, (sp_heuristic){.values = values, .size_bias = SP_SURROGATE_BIAS});
        sp_downsize(trial, 0);
        sp_search_greedily(trial,
                           (sp_search_limits){values, 0, sp_packer_work(packer) + search_work,
                                              SP_SURROGATE_PATIENCE});
        held = trial->open_count ? held + sp_packing_value_left(trial, values) / all
                                 : held * SP_STILL_HELD_BACK;
        add_back(trial, empty);
        weigh_limits(&state, trial);
        packer->instance = state.real;
        packer->values = real_values;
        sp_packing_recount(trial);
        sp_packing_keep_better(best, trial);
    }
    sp_arena_rewind(packer->scratch, mark);
}
