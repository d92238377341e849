/* Sequential value correction (Belov and Scheithauer, "Setup and open-stacks minimization in
 * one-dimensional stock cutting", 2007): run the greedy several times, and after each run raise the
 * values of the items that ended up on wasteful nodes, so that they are placed earlier. */
#include "pack/construct.h"

#include "pack/eligible_offers.h"
#include "pack/sequential_pattern.h"

#include <math.h>

static void value_by_bin(sp_packer *packer, size_t index, double weight, const size_t *items,
                         size_t count) {
    const sp_instance *instance = packer->instance;
    const sp_capacity *capacity = instance->bins[index].capacity;
    double rate[SP_DENSE] = {0};
    for (size_t d = 0; d < instance->dense_count; d++)
        rate[d] = weight / (double)SP_MAX(capacity->free[d], 1);
    for (size_t k = 0; k < count; k++) {
        size_t i = items[k];
        const sp_item *item = &instance->items[i];
        if (!sp_dense_fits(instance, item->need, capacity->free))
            continue;
        double value = 1e-9 * weight;
        for (size_t d = 0; d < instance->dense_count; d++)
            value = SP_MAX(value, rate[d] * (double)item->need[d]);
        if (value >= packer->values[i] || !sp_bin_holds(packer, index, i))
            continue;
        for (size_t t = 0; t < item->term_count; t++) {
            double offered =
                (double)sp_capacity_sparse(instance, capacity, item->terms[t].resource);
            value = SP_MAX(value, weight * (double)item->terms[t].amount / SP_MAX(offered, 1));
        }
        packer->values[i] = SP_MIN(packer->values[i], value);
    }
    packer->ticks += 4 * count;
}

typedef struct valuer {
    sp_packer *packer;
    size_t weighted_offers, seen;
} valuer;

/* Values only guide the search, so among very many pairs a sample of the offers will do. */
static void value_by_offer(void *context, size_t index, const size_t *items, size_t count) {
    valuer *sample = context;
    sp_packer *packer = sample->packer;
    const sp_instance *instance = packer->instance;
    const sp_offer *offer = &instance->offers[index];
    if (offer->weight == 0 || instance->rows[offer->charges->row].capacity <= 0 ||
        sample->seen++ % (1 + count * sample->weighted_offers / SP_MOST_PAIRS))
        return;
    double hosts = 0;
    for (size_t b = 0; b < offer->bin_count; b++)
        hosts += (double)instance->bins[offer->first_bin + b].per_purchase;
    for (size_t b = 0; b < offer->bin_count; b++)
        value_by_bin(packer, offer->first_bin + b, offer->weight / hosts, items, count);
}

/* An item that only free bins hold has no other way in, so it goes first: the largest first. */
static void value_the_rest(sp_packer *packer) {
    const sp_instance *instance = packer->instance;
    double dearest = 1;
    for (size_t i = 0; i < instance->item_count; i++)
        dearest = isinf(packer->values[i]) ? dearest : SP_MAX(dearest, packer->values[i]);
    for (size_t i = 0; i < instance->item_count; i++) {
        double size = 0.01;
        for (size_t d = 0; d < instance->dense_count; d++)
            size += (double)instance->items[i].need[d] * packer->unit[d];
        if (isinf(packer->values[i]))
            packer->values[i] = 200 * dearest * size;
    }
}

void sp_value_items(sp_packer *packer) {
    const sp_instance *instance = packer->instance;
    for (size_t i = 0; i < instance->item_count; i++)
        packer->values[i] = INFINITY;
    valuer sample = {.packer = packer};
    for (size_t o = 0; o < instance->offer_count; o++)
        sample.weighted_offers += instance->offers[o].weight > 0 && !instance->offers[o].closed;
    sp_eligible_visit(packer, NULL, instance->item_count, value_by_offer, &sample);
    value_the_rest(packer);
}

/* Moves each item's value toward its share of the weight of the nodes that it is on. */
static void correct_values(const sp_packing *packing, double *values, double rate,
                           double all_value) {
    sp_packer *packer = packing->packer;
    const sp_instance *instance = packer->instance;
    /* Where free capacity takes nearly everything, what is on a launch is as good as left over. */
    bool tops_up = (double)packing->score.cost < SP_TOP_UP_SHARE * all_value;
    sp_mark mark = sp_arena_mark(packer->scratch);
    double *factors = SP_NEW(packer->scratch, double, instance->item_count);
    for (size_t g = 0; g < packing->groups.count; g++) {
        const sp_pattern *pattern = packing->groups.at[g].pattern;
        const sp_offer *offer = sp_offer_of(instance, pattern->bin);
        double factor = sp_offer_size(offer) > 0 && sp_offer_is_single(instance, offer)
                            ? SP_MIN(sp_offer_size(offer) / sp_pattern_value(pattern, values),
                                     SP_MOST_CORRECTION)
                            : 1;
        factor = tops_up && offer->cost ? SP_LEFT_OVER_CORRECTION : factor;
        for (size_t p = 0; p < pattern->entry_count; p++)
            factors[pattern->entries[p].item] +=
                factor * (double)pattern->entries[p].count * (double)packing->groups.at[g].count;
    }
    for (size_t i = 0; i < instance->item_count; i++) {
        if (!packing->wanted[i])
            continue;
        double factor = factors[i] / (double)packing->wanted[i];
        if (packing->left[i])
            factor = instance->items[i].optional ? 1 : SP_LEFT_OVER_CORRECTION;
        values[i] *= 1 + (factor - 1) * rate;
    }
    packer->ticks += 30 * packing->groups.count + 5 * instance->item_count;
    sp_arena_rewind(packer->scratch, mark);
}

/* When some copies must be left over, the aim is their number, so the smallest go first. */
static void value_by_count(const sp_packer *packer, double *values) {
    for (size_t i = 0; i < packer->instance->item_count; i++)
        values[i] = packer->instance->items[i].optional ? 1 : 1e6 * (1 + packer->values[i]);
}

void sp_construct(sp_packing *best, const sp_packing *empty, sp_packing *trial, const double *start,
                  bool from_duals, int passes, sp_wide bound, uint64_t deadline) {
    static const float size_biases[] = SP_CONSTRUCT_BIASES;
    sp_packer *packer = best->packer;
    size_t count = packer->instance->item_count;
    sp_mark mark = sp_arena_mark(packer->scratch);
    double *values = SP_COPY(packer->scratch, double, start, count);
    double *counting = SP_NEW(packer->scratch, double, count);
    for (int pass = 0; pass < passes; pass++) {
        if (sp_packing_meets(best, bound) ||
            (pass && sp_packer_spent(packer, pass > 1 ? deadline : UINT64_MAX)))
            break;
        if (pass)
            correct_values(trial, values, from_duals ? SP_DUAL_CORRECTION_RATE : SP_CORRECTION_RATE,
                           sp_packing_value_left(empty, packer->values));
        sp_packing_assign(trial, empty);
        sp_heuristic style = {.values = values,
                              .size_bias =
                                  size_biases[pass % 3] * (from_duals ? SP_DUAL_BIAS_SCALE : 1)};
        style.by_limits = pass && best->open_count && pass % 3 != 0;
        if (style.by_limits && best->score.optional_missing && pass % 3 == 2) {
            value_by_count(packer, counting);
            style = (sp_heuristic){.values = counting, .size_bias = 1e-6F, .by_limits = true};
        }
        sp_greedy(trial, style);
        sp_downsize(trial, 0);
        sp_packing_keep_better(best, trial);
    }
    sp_arena_rewind(packer->scratch, mark);
}
