/* Items choose among the offers softly, by a power of the prices that grows round by round. A rate
 * rises while its gauge is fuller than the offer's others, by a step that grows as long as it keeps
 * its direction. */
#include "bound/dual_ascent.h"

#include "bound/dual_feasible.h"
#include "pack/simd.h"

#include <float.h>
#include <math.h>

#define FEWEST_ROUNDS 20
#define ROUNDINGS 7
#define FIRST_SQUARINGS 3
#define LAST_SQUARINGS 7
/* Offers that cost nothing get one rounding where they are more than this. */
#define MANY_OFFERS 200
/* A step grows while it keeps its direction, and shrinks when it turns. */
#define FIRST_STEP 0.2F
#define LONGEST_STEP 0.5F
#define FASTER 1.5F
#define SLOWER 0.5F
/* No step moves a price by more than this over the power, or the items would all jump at once. */
#define REACH 0.6
/* The rates of an offer that are at their floor add up to this fraction of its cost. */
#define FLOOR 1e-4
/* More than floats lose in one price. */
#define MARGIN 1e-5

typedef struct stand {
    size_t bin;
    sp_gauges gauges;
    float per_purchase;
    size_t rate_count; /* first the items' own gauges, then the others; padded */
    float *rates, *steps, *patterns;
    float *prices; /* by item; later in a round, the copies that choose this bin */
} stand;

/* What is added to an offer's cost for running out, or charged for a row. */
typedef struct surcharge {
    double amount, step;
} surcharge;

typedef struct seller {
    const sp_offer *offer;
    stand *stands;
    size_t stand_count;
    double most, total;
    surcharge scarcity;
} seller;

typedef struct market {
    const sp_packing *empty;
    sp_packer *packer;
    double unit; /* of cost */
    SP_VECTOR(seller) sellers;
    surcharge *rows;
    double *row_use;
    float *least, *weights; /* by open item, and one more for the padding */
    uint64_t round_work;
} market;

static void open_stand(market *fair, stand *place, size_t bin, int roundings) {
    sp_arena *scratch = fair->packer->scratch;
    place->bin = bin;
    place->gauges = sp_gauges_of(fair->empty, bin, roundings);
    place->per_purchase = (float)fair->packer->instance->bins[bin].per_purchase;
    size_t width = place->gauges.width;
    place->rate_count = width + SP_PADDED(place->gauges.gauge_count);
    place->rates = SP_NEW(scratch, float, 3 * place->rate_count + width);
    place->steps = place->rates + place->rate_count;
    place->patterns = place->steps + place->rate_count;
    place->prices = place->patterns + place->rate_count;
    for (size_t i = 0; i < place->gauges.count; i++)
        place->rates[i] = 0.05F / (float)place->gauges.count;
    for (size_t g = 0; g < place->gauges.gauge_count; g++)
        place->rates[width + g] = 1 / (float)place->gauges.gauge_count;
    for (size_t r = 0; r < place->rate_count; r++)
        place->steps[r] = FIRST_STEP;
    fair->round_work += 60 + width * (16 + place->gauges.gauge_count) / 5;
}

static double dearest_item(const market *fair, const stand *place) {
    double dearest = 0;
    for (size_t i = 0; i < place->gauges.count; i++)
        dearest = SP_MAX(dearest, fair->packer->values[fair->empty->open[place->gauges.items[i]]]);
    return SP_MIN(dearest / fair->unit, 1);
}

static void open_seller(market *fair, const sp_offer *offer, double most) {
    seller next = {
        offer, SP_NEW(fair->packer->scratch, stand, offer->bin_count), 0, most, 0, {0, FIRST_STEP}};
    int roundings =
        offer->cost || fair->packer->instance->offer_count < MANY_OFFERS ? ROUNDINGS : 1;
    for (size_t b = 0; b < offer->bin_count; b++) {
        open_stand(fair, &next.stands[next.stand_count], offer->first_bin + b, roundings);
        next.stand_count += next.stands[next.stand_count].gauges.count != 0;
    }
    if (!next.stand_count)
        return;
    if (most < (double)sp_packing_missing(fair->empty))
        next.scarcity.amount =
            offer->cost ? 0.02 * (double)offer->cost / fair->unit : dearest_item(fair, next.stands);
    SP_PUSH(fair->packer->scratch, fair->sellers, next);
    for (size_t c = 1; c < offer->charge_count; c++)
        if (sp_packing_may_bind(fair->empty, offer->charges[c], sp_packing_missing(fair->empty)))
            fair->rows[offer->charges[c].row] =
                (surcharge){0.01 / (double)offer->charges[c].amount, FIRST_STEP};
}

static bool pays_for(const market *fair, const seller *shop, size_t charge) {
    return sp_row_binds_offer(fair->packer->instance, shop->offer,
                              shop->offer->charges[charge].row);
}

SP_HOT static float sum_of(const float *rates, size_t count) {
    sp_floats sum = {0};
    for (size_t r = 0; r < count; r += SP_LANES)
        sum += SP_AT(rates, r);
    return SP_LANE_SUM(sum);
}

/* Scales the rates, and prices the items by them. */
SP_HOT static void price_items(stand *place, float scale, float floor, float *least) {
    const sp_gauges *gauges = &place->gauges;
    sp_floats floors = floor + (sp_floats){0};
    for (size_t r = 0; r < place->rate_count; r += SP_LANES) {
        sp_floats rate = SP_AT(place->rates, r) * scale;
        SP_AT(place->rates, r) = (sp_floats)SP_CHOOSE((rate < floor) & (rate > 0), floors, rate);
    }
    for (size_t i = 0; i < gauges->width; i += SP_LANES) {
        sp_floats price = SP_AT(place->rates, i) * SP_AT(gauges->own, i) + 1e-20F;
        for (size_t g = 0; g < gauges->gauge_count; g++)
            price +=
                place->rates[gauges->width + g] * SP_AT(gauges->readings, g * gauges->width + i);
        SP_AT(place->prices, i) = price;
    }
    for (size_t i = 0; i < gauges->count; i++)
        least[gauges->items[i]] = SP_MIN(least[gauges->items[i]], place->prices[i]);
}

static void post_prices(market *fair) {
    for (size_t i = 0; i <= fair->empty->open_count; i++)
        fair->least[i] = i < fair->empty->open_count ? FLT_MAX : 0;
    for (size_t s = 0; s < fair->sellers.count; s++) {
        seller *shop = &fair->sellers.at[s];
        shop->total = (double)shop->offer->cost / fair->unit + shop->scarcity.amount + 1e-12;
        for (size_t c = 1; c < shop->offer->charge_count; c++)
            if (pays_for(fair, shop, c))
                shop->total += fair->rows[shop->offer->charges[c].row].amount *
                               (double)shop->offer->charges[c].amount;
        float sum = 0;
        for (size_t b = 0; b < shop->stand_count; b++)
            sum += sum_of(shop->stands[b].rates, shop->stands[b].rate_count) *
                   shop->stands[b].per_purchase;
        for (size_t b = 0; b < shop->stand_count; b++) {
            stand *place = &shop->stands[b];
            price_items(place, (float)shop->total / sum,
                        (float)(shop->total * FLOOR) /
                            (place->per_purchase * (float)place->rate_count),
                        fair->least);
        }
    }
}

/* Turns each price into how much its item favours this bin. */
SP_HOT static void weigh_choices(stand *place, const float *least, int squarings, float *weights) {
    const sp_gauges *gauges = &place->gauges;
    float *gathered = place->patterns;
    sp_floats tiny = 1e-9F + (sp_floats){0};
    for (size_t i = 0; i < gauges->width; i++)
        gathered[i] = least[gauges->items[i]];
    for (size_t i = 0; i < gauges->width; i += SP_LANES) {
        sp_floats favour = SP_AT(gathered, i) / SP_AT(place->prices, i);
        for (int s = 0; s < squarings; s++) {
            favour = (sp_floats)SP_CHOOSE(favour < tiny, tiny, favour);
            favour *= favour;
        }
        SP_AT(place->prices, i) = favour;
    }
    for (size_t i = 0; i < gauges->count; i++)
        weights[gauges->items[i]] += place->prices[i];
}

/* Reads the gauges, in nodes, and returns what the items pay here. */
SP_HOT static float read_gauges(stand *place, const float *weights) {
    const sp_gauges *gauges = &place->gauges;
    float *copies = place->prices;
    for (size_t i = 0; i < gauges->width; i++)
        copies[i] *= weights[gauges->items[i]];
    sp_floats paid = {0};
    for (size_t i = 0; i < gauges->width; i += SP_LANES)
        SP_AT(place->patterns, i) = SP_AT(copies, i) * SP_AT(gauges->own, i);
    for (size_t g = 0; g < gauges->gauge_count; g++) {
        sp_floats pattern = {0};
        for (size_t i = 0; i < gauges->width; i += SP_LANES)
            pattern += SP_AT(copies, i) * SP_AT(gauges->readings, g * gauges->width + i);
        place->patterns[gauges->width + g] = SP_LANE_SUM(pattern);
    }
    for (size_t r = 0; r < place->rate_count; r += SP_LANES)
        paid += SP_AT(place->patterns, r) * SP_AT(place->rates, r);
    return SP_LANE_SUM(paid);
}

SP_HOT static void move_rates(stand *place, float nodes, float eligible) {
    sp_floats one = 1 + (sp_floats){0};
    for (size_t r = 0; r < place->rate_count; r += SP_LANES) {
        sp_floats step = SP_AT(place->steps, r);
        sp_floats limit = eligible / (SP_AT(place->rates, r) + eligible / LONGEST_STEP);
        sp_ints rises = SP_AT(place->patterns, r) > nodes;
        sp_floats length = (sp_floats)((sp_ints)step & INT32_MAX);
        length *= (sp_floats)SP_CHOOSE(rises == (step > 0), FASTER * one, SLOWER * one);
        length = (sp_floats)SP_CHOOSE(length > limit, limit, length) + 1e-5F;
        SP_AT(place->steps, r) = (sp_floats)SP_CHOOSE(rises, length, -length);
        SP_AT(place->rates, r) *= (sp_floats)SP_CHOOSE(rises, one + length, one / (one + length));
    }
}

static void move_surcharge(surcharge *charge, bool rises, double unit, double longest) {
    double length = fabs(charge->step) * (rises == (charge->step > 0) ? FASTER : SLOWER);
    length = SP_MIN(length, longest) + 1e-5;
    charge->step = rises ? length : -length;
    double amount = rises ? charge->amount * (1 + length) : charge->amount / (1 + length);
    charge->amount = charge->amount > 0 ? SP_MIN(SP_MAX(amount, 1e-4 * unit), 1e6) : 0;
}

static void trade(market *fair, int squarings) {
    const sp_instance *instance = fair->packer->instance;
    const sp_packing *empty = fair->empty;
    double eligible = REACH / (1 << squarings);
    for (size_t i = 0; i <= empty->open_count; i++)
        fair->weights[i] = 0;
    for (size_t s = 0; s < fair->sellers.count; s++)
        for (size_t b = 0; b < fair->sellers.at[s].stand_count; b++)
            weigh_choices(&fair->sellers.at[s].stands[b], fair->least, squarings, fair->weights);
    for (size_t i = 0; i < empty->open_count; i++)
        fair->weights[i] = (float)empty->left[empty->open[i]] / SP_MAX(fair->weights[i], 1e-3F);
    for (size_t s = 0; s < fair->sellers.count; s++) {
        seller *shop = &fair->sellers.at[s];
        double purchases = 0;
        for (size_t b = 0; b < shop->stand_count; b++)
            purchases += read_gauges(&shop->stands[b], fair->weights) / shop->total;
        for (size_t b = 0; b < shop->stand_count; b++)
            move_rates(&shop->stands[b], (float)purchases * shop->stands[b].per_purchase,
                       (float)(shop->total * eligible) / shop->stands[b].per_purchase);
        move_surcharge(&shop->scarcity, purchases > shop->most,
                       SP_MAX((double)shop->offer->cost / fair->unit, 1e-3),
                       SP_MIN(LONGEST_STEP,
                              4 * eligible * shop->total / SP_MAX(shop->scarcity.amount, 1e-12)));
        for (size_t c = 1; c < shop->offer->charge_count; c++)
            if (pays_for(fair, shop, c))
                fair->row_use[shop->offer->charges[c].row] +=
                    purchases * (double)shop->offer->charges[c].amount;
    }
    for (size_t r = 0; r < instance->row_count; r++) {
        double capacity = fair->rows[r].amount > 0 ? (double)instance->rows[r].capacity : 0;
        if (fair->rows[r].amount > 0)
            move_surcharge(&fair->rows[r], fair->row_use[r] > capacity, 1 / SP_MAX(capacity, 1),
                           LONGEST_STEP);
        fair->row_use[r] = 0;
    }
    fair->packer->ticks += fair->round_work;
}

/* What the posted prices prove, but for rounding. */
static double worth_of_prices(const market *fair) {
    const sp_instance *instance = fair->packer->instance;
    double worth = 0;
    for (size_t i = 0; i < fair->empty->open_count; i++)
        worth += (double)fair->least[i] * (double)fair->empty->left[fair->empty->open[i]];
    for (size_t s = 0; s < fair->sellers.count; s++)
        worth -= fair->sellers.at[s].scarcity.amount * fair->sellers.at[s].most;
    for (size_t r = 0; r < instance->row_count; r++)
        if (fair->rows[r].amount > 0)
            worth -= fair->rows[r].amount * (double)instance->rows[r].capacity;
    return worth;
}

static void read_duals(const market *fair, sp_duals duals) {
    for (size_t i = 0; i < fair->empty->open_count; i++)
        duals.items[fair->empty->open[i]] =
            fair->least[i] < FLT_MAX ? SP_MAX(fair->least[i] - 2e-20, 0) * fair->unit : 0;
    for (size_t r = 0; r < fair->packer->instance->row_count; r++)
        duals.rows[r] = fair->rows[r].amount * fair->unit;
    for (size_t s = 0; s < fair->sellers.count; s++) {
        for (size_t b = 0; b < fair->sellers.at[s].stand_count; b++) {
            const stand *place = &fair->sellers.at[s].stands[b];
            double sum = 0;
            for (size_t r = 0; r < place->rate_count; r++)
                sum += place->rates[r];
            duals.bins[place->bin] = sum * fair->unit * (1 + MARGIN);
        }
    }
}

/* False if the fewest rounds, or opening the sellers by itself, would be too much work. */
static bool open_market(market *fair, sp_wide ceiling, uint64_t most_work) {
    const sp_instance *instance = fair->packer->instance;
    uint64_t deadline = sp_packer_work(fair->packer) + 4 * most_work;
    for (size_t o = 0; o < instance->offer_count; o++) {
        double most = sp_most_purchases(fair->empty, &instance->offers[o], ceiling);
        if (most > 0)
            open_seller(fair, &instance->offers[o], most);
        if (fair->round_work * FEWEST_ROUNDS > most_work || sp_packer_spent(fair->packer, deadline))
            return false;
    }
    return true;
}

double sp_dual_ascent_bound(const sp_packing *empty, sp_wide ceiling, int rounds,
                            uint64_t most_work, sp_duals duals) {
    sp_packer *packer = empty->packer;
    const sp_instance *instance = packer->instance;
    sp_mark mark = sp_arena_mark(packer->scratch);
    market fair = {.empty = empty, .packer = packer, .unit = 1};
    fair.rows = SP_NEW(packer->scratch, surcharge, instance->row_count);
    fair.row_use = SP_NEW(packer->scratch, double, instance->row_count);
    fair.least = SP_NEW(packer->scratch, float, empty->open_count + 1);
    fair.weights = SP_NEW(packer->scratch, float, empty->open_count + 1);
    duals.bins = SP_NEW(packer->scratch, double, instance->bin_count);
    for (size_t o = 0; o < instance->offer_count; o++)
        if (instance->offers[o].cost <= ceiling && !instance->offers[o].closed)
            fair.unit = SP_MAX(fair.unit, (double)instance->offers[o].cost);
    double bound = -1;
    if (open_market(&fair, ceiling, most_work)) {
        rounds = (int)SP_MIN((uint64_t)rounds, most_work / SP_MAX(fair.round_work, 1));
        double best = -INFINITY;
        for (int round = 0; round < rounds && (!round || !sp_packer_spent(packer, UINT64_MAX));
             round++) {
            post_prices(&fair);
            double worth = worth_of_prices(&fair);
            if (!round || (worth > best && 2 * round > rounds)) {
                best = worth;
                read_duals(&fair, duals);
            }
            trade(&fair, FIRST_SQUARINGS + (LAST_SQUARINGS + 1 - FIRST_SQUARINGS) * round / rounds);
        }
        bound = sp_bound_by_duals(empty, ceiling, duals);
    }
    sp_arena_rewind(packer->scratch, mark);
    return bound;
}
