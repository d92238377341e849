/* Lagrangian dual ascent: a quick bound, without a linear program. Each offer divides its cost
 * among its bins' cuts (dual_feasible.h) by multipliers, which gives each item a price there; the
 * item's dual is its least price. No pattern is then worth more than its offer costs, so any
 * multipliers prove a bound (Fisher, "The Lagrangian relaxation method for solving integer
 * programming problems", 1981). Rounded capacity rows (rounded_capacity.h) are priced as items are.
 *
 * To find good ones, items choose among the offers by a soft minimum that hardens round by round,
 * and a multiplier rises while its cut is fuller than the offer's others. Steps adapt by sign, as
 * in Rprop (Riedmiller and Braun, 1993). */
#include "bound/bound.h"
#include "bound/dual_feasible.h"
#include "pack/simd.h"

#include <float.h>
#include <math.h>

/* More than floats lose in one price. */
#define MARGIN 1e-5

typedef struct priced_bin {
    size_t bin;
    sp_cuts cuts;
    float per_purchase;
    size_t size; /* of the next three: the items' own cuts, then the others; padded */
    float *multipliers, *steps, *usage;
    float *prices; /* by item; later in a round, the copies that choose this bin */
} priced_bin;

/* The multiplier of a row, or of the number of an offer that can be had. */
typedef struct penalty {
    double amount, step;
} penalty;

typedef struct priced_offer {
    const sp_offer *offer;
    priced_bin *bins;
    size_t bin_count;
    double most, total; /* purchases; the cost with its penalties */
    penalty scarcity;
    bool unused; /* it has a cost, and next to no copies chose it when it was last priced */
} priced_offer;

typedef struct ascent {
    const sp_packing *empty;
    sp_packer *packer;
    double unit; /* of cost */
    SP_VECTOR(priced_offer) offers;
    SP_VECTOR(priced_offer *) active; /* those of this round */
    penalty *rows;
    double *row_use;
    sp_capacity_rows capacity_rows;
    size_t count; /* of the open items and those rows */
    /* By each of them, plus one for the padding: how many are wanted, price, sum of choices. */
    double *wanted;
    float *least, *weights;
    uint64_t round_work;
} ascent;

static void add_bin(ascent *state, priced_bin *host, size_t bin, int roundings) {
    sp_arena *scratch = state->packer->scratch;
    host->bin = bin;
    host->cuts = sp_cuts_of(state->empty, bin, state->capacity_rows, roundings);
    host->per_purchase = (float)state->packer->instance->bins[bin].per_purchase;
    size_t width = host->cuts.width;
    host->size = width + SP_PADDED(host->cuts.cut_count);
    host->multipliers = SP_NEW(scratch, float, 3 * host->size + width);
    host->steps = host->multipliers + host->size;
    host->usage = host->steps + host->size;
    host->prices = host->usage + host->size;
    for (size_t i = 0; i < host->cuts.count; i++)
        host->multipliers[i] = 0.05F / (float)host->cuts.count;
    for (size_t g = 0; g < host->cuts.cut_count; g++)
        host->multipliers[width + g] = 1 / (float)host->cuts.cut_count;
    for (size_t r = 0; r < host->size; r++)
        host->steps[r] = SP_FIRST_STEP;
    state->round_work += 60 + width * (16 + host->cuts.cut_count) / 5;
}

static double dearest_item(const ascent *state, const priced_bin *host) {
    double dearest = 0;
    for (size_t i = 0; i < host->cuts.count && host->cuts.items[i] < state->empty->open_count; i++)
        dearest = SP_MAX(dearest, state->packer->values[state->empty->open[host->cuts.items[i]]]);
    return SP_MIN(dearest / state->unit, 1);
}

static void add_offer(ascent *state, const sp_offer *offer, double most) {
    priced_offer next = {.offer = offer, .most = most, .scarcity = {0, SP_FIRST_STEP}};
    next.bins = SP_NEW(state->packer->scratch, priced_bin, offer->bin_count);
    int roundings = offer->cost || state->packer->instance->offer_count < SP_ASCENT_MANY_OFFERS
                        ? SP_ASCENT_ROUNDINGS
                        : 1;
    for (size_t b = 0; b < offer->bin_count; b++) {
        add_bin(state, &next.bins[next.bin_count], offer->first_bin + b, roundings);
        next.bin_count += next.bins[next.bin_count].cuts.count != 0;
    }
    if (!next.bin_count)
        return;
    if (most < (double)sp_packing_missing(state->empty))
        next.scarcity.amount =
            offer->cost ? 0.02 * (double)offer->cost / state->unit : dearest_item(state, next.bins);
    SP_PUSH(state->packer->scratch, state->offers, next);
    for (size_t c = 1; c < offer->charge_count; c++)
        if (sp_packing_may_bind(state->empty, offer->charges[c], sp_packing_missing(state->empty)))
            state->rows[offer->charges[c].row] =
                (penalty){0.01 / (double)offer->charges[c].amount, SP_FIRST_STEP};
}

SP_HOT static float sum_of(const float *multipliers, size_t count) {
    sp_floats sum = {0};
    for (size_t r = 0; r < count; r += SP_LANES)
        sum += SP_AT(multipliers, r);
    return sp_lane_sum(&sum);
}

/* Scales the multipliers to add up to the cost, and prices the items by them. */
SP_HOT static void price_items(priced_bin *host, float scale, float floor, float *least) {
    const sp_cuts *cuts = &host->cuts;
    sp_floats floors = floor + (sp_floats){0};
    for (size_t r = 0; r < host->size; r += SP_LANES) {
        sp_floats multiplier = SP_AT(host->multipliers, r) * scale;
        SP_AT(host->multipliers, r) =
            (sp_floats)SP_CHOOSE((multiplier < floor) & (multiplier > 0), floors, multiplier);
    }
    for (size_t i = 0; i < cuts->width; i += SP_LANES) {
        sp_floats price = SP_AT(host->multipliers, i) * SP_AT(cuts->own, i) + 1e-20F;
        for (size_t g = 0; g < cuts->cut_count; g++)
            price +=
                host->multipliers[cuts->width + g] * SP_AT(cuts->coefficients, g * cuts->width + i);
        SP_AT(host->prices, i) = price;
    }
    for (size_t i = 0; i < cuts->count; i++)
        least[cuts->items[i]] = SP_MIN(least[cuts->items[i]], host->prices[i]);
}

static void set_prices(ascent *state) {
    for (size_t i = 0; i <= state->count; i++)
        state->least[i] = i < state->count ? FLT_MAX : 0;
    for (size_t s = 0; s < state->active.count; s++) {
        priced_offer *priced = state->active.at[s];
        priced->total = (double)priced->offer->cost / state->unit + priced->scarcity.amount + 1e-12;
        for (size_t c = 1; c < priced->offer->charge_count; c++)
            if (sp_row_binds_offer(state->packer->instance, priced->offer,
                                   priced->offer->charges[c].row))
                priced->total += state->rows[priced->offer->charges[c].row].amount *
                                 (double)priced->offer->charges[c].amount;
        float sum = 0;
        for (size_t b = 0; b < priced->bin_count; b++)
            sum += sum_of(priced->bins[b].multipliers, priced->bins[b].size) *
                   priced->bins[b].per_purchase;
        for (size_t b = 0; b < priced->bin_count; b++) {
            priced_bin *host = &priced->bins[b];
            price_items(host, (float)priced->total / sum,
                        (float)(priced->total * SP_MULTIPLIER_FLOOR) /
                            (host->per_purchase * (float)host->size),
                        state->least);
        }
    }
}

/* Replaces each price by the weight of this bin in its item's soft minimum. */
SP_HOT static void weigh_choices(priced_bin *host, const float *least, int squarings,
                                 float *weights) {
    const sp_cuts *cuts = &host->cuts;
    float *gathered = host->usage;
    sp_floats tiny = 1e-9F + (sp_floats){0};
    for (size_t i = 0; i < cuts->width; i++)
        gathered[i] = least[cuts->items[i]];
    for (size_t i = 0; i < cuts->width; i += SP_LANES) {
        sp_floats favour = SP_AT(gathered, i) / SP_AT(host->prices, i);
        for (int s = 0; s < squarings; s++) {
            favour = (sp_floats)SP_CHOOSE(favour < tiny, tiny, favour);
            favour *= favour;
        }
        SP_AT(host->prices, i) = favour;
    }
    for (size_t i = 0; i < cuts->count; i++)
        weights[cuts->items[i]] += host->prices[i];
}

/* Finds how many nodes each cut needs for the copies that chose this bin. Returns their price. */
SP_HOT static float measure_usage(priced_bin *host, const float *weights) {
    const sp_cuts *cuts = &host->cuts;
    float *copies = host->prices;
    for (size_t i = 0; i < cuts->width; i++)
        copies[i] *= weights[cuts->items[i]];
    sp_floats paid = {0};
    for (size_t i = 0; i < cuts->width; i += SP_LANES)
        SP_AT(host->usage, i) = SP_AT(copies, i) * SP_AT(cuts->own, i);
    for (size_t g = 0; g < cuts->cut_count; g++) {
        sp_floats total = {0};
        for (size_t i = 0; i < cuts->width; i += SP_LANES)
            total += SP_AT(copies, i) * SP_AT(cuts->coefficients, g * cuts->width + i);
        host->usage[cuts->width + g] = sp_lane_sum(&total);
    }
    for (size_t r = 0; r < host->size; r += SP_LANES)
        paid += SP_AT(host->usage, r) * SP_AT(host->multipliers, r);
    return sp_lane_sum(&paid);
}

SP_HOT static void move_multipliers(priced_bin *host, float nodes, float trust) {
    sp_floats one = 1 + (sp_floats){0};
    for (size_t r = 0; r < host->size; r += SP_LANES) {
        sp_floats step = SP_AT(host->steps, r);
        sp_floats limit = trust / (SP_AT(host->multipliers, r) + trust / SP_LONGEST_STEP);
        sp_ints rises = SP_AT(host->usage, r) > nodes;
        sp_floats length = (sp_floats)((sp_ints)step & INT32_MAX);
        length *=
            (sp_floats)SP_CHOOSE(rises == (step > 0), SP_STEP_GROWTH * one, SP_STEP_SHRINK * one);
        length = (sp_floats)SP_CHOOSE(length > limit, limit, length) + 1e-5F;
        SP_AT(host->steps, r) = (sp_floats)SP_CHOOSE(rises, length, -length);
        SP_AT(host->multipliers, r) *=
            (sp_floats)SP_CHOOSE(rises, one + length, one / (one + length));
    }
}

static void move_penalty(penalty *charge, bool rises, double unit, double longest) {
    double length =
        fabs(charge->step) * (rises == (charge->step > 0) ? SP_STEP_GROWTH : SP_STEP_SHRINK);
    length = SP_MIN(length, longest) + 1e-5;
    charge->step = rises ? length : -length;
    double amount = rises ? charge->amount * (1 + length) : charge->amount / (1 + length);
    charge->amount = charge->amount > 0 ? SP_MIN(SP_MAX(amount, 1e-4 * unit), 1e6) : 0;
}

static void take_step(ascent *state, int squarings) {
    const sp_instance *instance = state->packer->instance;
    double trust = SP_ASCENT_TRUST / (1 << squarings);
    for (size_t i = 0; i <= state->count; i++)
        state->weights[i] = 0;
    for (size_t s = 0; s < state->active.count; s++)
        for (size_t b = 0; b < state->active.at[s]->bin_count; b++)
            weigh_choices(&state->active.at[s]->bins[b], state->least, squarings, state->weights);
    for (size_t i = 0; i < state->count; i++)
        state->weights[i] = (float)state->wanted[i] / SP_MAX(state->weights[i], 1e-3F);
    for (size_t s = 0; s < state->active.count; s++) {
        priced_offer *priced = state->active.at[s];
        double purchases = 0;
        for (size_t b = 0; b < priced->bin_count; b++)
            purchases += measure_usage(&priced->bins[b], state->weights) / priced->total;
        for (size_t b = 0; b < priced->bin_count; b++)
            move_multipliers(&priced->bins[b], (float)purchases * priced->bins[b].per_purchase,
                             (float)(priced->total * trust) / priced->bins[b].per_purchase);
        priced->unused = priced->offer->cost && purchases < SP_ASCENT_UNUSED;
        move_penalty(&priced->scarcity, purchases > priced->most,
                     SP_MAX((double)priced->offer->cost / state->unit, 1e-3),
                     SP_MIN(SP_LONGEST_STEP,
                            4 * trust * priced->total / SP_MAX(priced->scarcity.amount, 1e-12)));
        for (size_t c = 1; c < priced->offer->charge_count; c++)
            if (sp_row_binds_offer(state->packer->instance, priced->offer,
                                   priced->offer->charges[c].row))
                state->row_use[priced->offer->charges[c].row] +=
                    purchases * (double)priced->offer->charges[c].amount;
    }
    for (size_t r = 0; r < instance->row_count; r++) {
        double capacity = state->rows[r].amount > 0 ? (double)instance->rows[r].capacity : 0;
        if (state->rows[r].amount > 0)
            move_penalty(&state->rows[r], state->row_use[r] > capacity, 1 / SP_MAX(capacity, 1),
                         SP_LONGEST_STEP);
        state->row_use[r] = 0;
    }
    state->packer->ticks += state->round_work;
}

/* The bound at the current prices, without margins. */
static double worth_of_prices(const ascent *state) {
    const sp_instance *instance = state->packer->instance;
    double worth = 0;
    for (size_t i = 0; i < state->count; i++)
        worth += (double)state->least[i] * state->wanted[i];
    for (size_t s = 0; s < state->offers.count; s++)
        worth -= state->offers.at[s].scarcity.amount * state->offers.at[s].most;
    for (size_t r = 0; r < instance->row_count; r++)
        if (state->rows[r].amount > 0)
            worth -= state->rows[r].amount * (double)instance->rows[r].capacity;
    return worth;
}

static double dual_of(const ascent *state, size_t i) {
    return state->least[i] < FLT_MAX ? SP_MAX(state->least[i] - 2e-20, 0) * state->unit : 0;
}

/* Returns what the capacity rows earn. */
static double read_duals(const ascent *state, sp_duals duals) {
    double earned = 0;
    for (size_t i = 0; i < state->empty->open_count; i++)
        duals.items[state->empty->open[i]] = dual_of(state, i);
    for (size_t i = state->empty->open_count; i < state->count; i++)
        earned += dual_of(state, i) * state->wanted[i];
    for (size_t r = 0; r < state->packer->instance->row_count; r++)
        duals.rows[r] = state->rows[r].amount * state->unit;
    for (size_t s = 0; s < state->offers.count; s++) {
        for (size_t b = 0; b < state->offers.at[s].bin_count; b++) {
            const priced_bin *host = &state->offers.at[s].bins[b];
            double sum = 0;
            for (size_t r = 0; r < host->size; r++)
                sum += host->multipliers[r];
            duals.bins[host->bin] = sum * state->unit * (1 + MARGIN);
        }
    }
    return earned;
}

static void list_wanted(ascent *state, sp_wide ceiling) {
    const sp_packing *empty = state->empty;
    sp_arena *scratch = state->packer->scratch;
    if (empty->open_count * state->packer->instance->offer_count <= SP_MOST_PAIRS)
        state->capacity_rows = sp_rounded_capacity_rows(empty, ceiling);
    state->count = empty->open_count + state->capacity_rows.count;
    state->wanted = SP_NEW(scratch, double, state->count);
    state->least = SP_NEW(scratch, float, state->count + 1);
    state->weights = SP_NEW(scratch, float, state->count + 1);
    for (size_t i = 0; i < empty->open_count; i++)
        state->wanted[i] = (double)empty->left[empty->open[i]];
    for (size_t r = 0; r < state->capacity_rows.count; r++)
        state->wanted[empty->open_count + r] = (double)state->capacity_rows.at[r].purchases;
}

/* False if the fewest rounds, or making the cuts, would be too much work. */
static bool add_offers(ascent *state, sp_wide ceiling, uint64_t most_work) {
    const sp_instance *instance = state->packer->instance;
    uint64_t deadline = sp_packer_work(state->packer) + 4 * most_work;
    for (size_t o = 0; o < instance->offer_count; o++) {
        double most = sp_most_purchases(state->empty, &instance->offers[o], ceiling);
        if (most > 0)
            add_offer(state, &instance->offers[o], most);
        if (state->round_work * SP_ASCENT_FEWEST_ROUNDS > most_work ||
            sp_packer_spent(state->packer, deadline))
            return false;
    }
    return true;
}

/* Unused offers sit most rounds out, and those rounds prove nothing. */
static void choose_active(ascent *state, bool all) {
    state->active.count = 0;
    for (size_t s = 0; s < state->offers.count; s++)
        if (all || !state->offers.at[s].unused)
            SP_PUSH(state->packer->scratch, state->active, &state->offers.at[s]);
}

double sp_dual_ascent_bound(const sp_packing *empty, sp_wide ceiling, int rounds,
                            uint64_t most_work, sp_duals duals) {
    sp_packer *packer = empty->packer;
    const sp_instance *instance = packer->instance;
    sp_mark mark = sp_arena_mark(packer->scratch);
    ascent state = {.empty = empty, .packer = packer, .unit = 1};
    state.rows = SP_NEW(packer->scratch, penalty, instance->row_count);
    state.row_use = SP_NEW(packer->scratch, double, instance->row_count);
    list_wanted(&state, ceiling);
    duals.bins = SP_NEW(packer->scratch, double, instance->bin_count);
    for (size_t o = 0; o < instance->offer_count; o++)
        if (instance->offers[o].cost <= ceiling && !instance->offers[o].closed)
            state.unit = SP_MAX(state.unit, (double)instance->offers[o].cost);
    double bound = -1;
    if (add_offers(&state, ceiling, most_work)) {
        rounds = (int)SP_MIN((uint64_t)rounds, most_work / SP_MAX(state.round_work, 1));
        double best = -INFINITY;
        for (int round = 0; round < rounds && (!round || !sp_packer_spent(packer, UINT64_MAX));
             round++) {
            bool proves = (rounds - 1 - round) % SP_ASCENT_FULL_EVERY == 0 || !round;
            choose_active(&state, proves);
            set_prices(&state);
            double worth = worth_of_prices(&state);
            if (!round || (proves && worth > best && 2 * round > rounds)) {
                best = worth;
                duals.of_capacity_rows = read_duals(&state, duals);
            }
            take_step(&state, SP_FIRST_SQUARINGS +
                                  (SP_LAST_SQUARINGS + 1 - SP_FIRST_SQUARINGS) * round / rounds);
        }
        bound = sp_bound_by_duals(empty, ceiling, duals);
    }
    sp_arena_rewind(packer->scratch, mark);
    return bound;
}
