#include "pack/construct.h"

#include "base/sort.h"
#include "pack/eligible.h"
#include "pack/greedy.h"

#include <math.h>
#include <string.h>

#define MOST_RIVALS 256
#define MOST_CORRECTION 3
/* Values only guide the search, so past so many pairs of an item and an offer a sample will do. */
#define MOST_VALUED_PAIRS 20000000

static bool charges_no_more(const sp_instance *instance, const sp_offer *offer,
                            const sp_offer *other, int64_t copies) {
    for (size_t c = 0; c < offer->charge_count; c++) {
        sp_charge charge = offer->charges[c];
        bool covered = !c && instance->rows[charge.row].capacity >= copies;
        for (size_t k = 1; k < other->charge_count; k++)
            covered |=
                other->charges[k].row == charge.row && other->charges[k].amount >= charge.amount;
        if (!covered)
            return false;
    }
    return true;
}

/* Offers with sparse resources, parts of devices or domains are not compared. */
static bool is_plain(const sp_instance *instance, const sp_offer *offer) {
    const sp_capacity *capacity = instance->bins[offer->first_bin].capacity;
    for (size_t p = 0; p < instance->device_set_count; p++)
        if (capacity->device_sets[p].part_count)
            return false;
    return offer->weight > 0 && !offer->may_overdraw && sp_offer_is_single(instance, offer) &&
           !capacity->term_count && !capacity->domains;
}

void sp_close_dominated(sp_packer *packer, int64_t copies) {
    sp_instance *instance = packer->instance;
    sp_mark mark = sp_arena_mark(packer->scratch);
    double *keys = SP_NEW(packer->scratch, double, instance->offer_count);
    for (size_t o = 0; o < instance->offer_count; o++)
        keys[o] = -instance->offers[o].weight;
    const size_t *order = sp_sorted_by_key(packer->scratch, instance->offer_count, keys);
    SP_VECTOR(const sp_offer *) rivals = {0};
    for (size_t k = 0; k < instance->offer_count; k++) {
        sp_offer *offer = &instance->offers[order[k]];
        if (offer->closed || !is_plain(instance, offer))
            continue;
        const sp_capacity *capacity = instance->bins[offer->first_bin].capacity;
        for (size_t r = rivals.count; r-- && !offer->closed && rivals.count - r < MOST_RIVALS;) {
            const sp_offer *rival = rivals.at[r];
            const sp_capacity *larger = instance->bins[rival->first_bin].capacity;
            offer->closed = larger->kind == capacity->kind && rival->tier <= offer->tier &&
                            rival->cost <= offer->cost &&
                            sp_dense_fits(instance, capacity->free, larger->free) &&
                            charges_no_more(instance, rival, offer, copies);
        }
        if (!offer->closed)
            SP_PUSH(packer->scratch, rivals, offer);
    }
    sp_arena_rewind(packer->scratch, mark);
}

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
            value = SP_MAX(value, weight * (double)item->terms[t].amount / offered);
        }
        packer->values[i] = SP_MIN(packer->values[i], value);
    }
    packer->ticks += 4 * count;
}

typedef struct valuer {
    sp_packer *packer;
    size_t weighted_offers, seen;
} valuer;

static void value_by_offer(void *context, size_t index, const size_t *items, size_t count) {
    valuer *sample = context;
    sp_packer *packer = sample->packer;
    const sp_instance *instance = packer->instance;
    const sp_offer *offer = &instance->offers[index];
    if (offer->weight == 0 || instance->rows[offer->charges->row].capacity <= 0 ||
        sample->seen++ % (1 + count * sample->weighted_offers / MOST_VALUED_PAIRS))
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

/* Each node's weight is shared out among its items by their values. Items on wasteful nodes, and
 * those left over, gain value, and so are placed earlier next time. */
static void correct_values(const sp_packing *packing, double *values) {
    sp_packer *packer = packing->packer;
    const sp_instance *instance = packer->instance;
    sp_mark mark = sp_arena_mark(packer->scratch);
    double *factors = SP_NEW(packer->scratch, double, instance->item_count);
    for (size_t g = 0; g < packing->groups.count; g++) {
        const sp_pattern *pattern = packing->groups.at[g].pattern;
        const sp_offer *offer = &instance->offers[instance->bins[pattern->bin].offer];
        double factor =
            sp_offer_size(offer) > 0 && sp_offer_is_single(instance, offer)
                ? SP_MIN(sp_offer_size(offer) / sp_pattern_value(pattern, values), MOST_CORRECTION)
                : 1;
        for (size_t p = 0; p < pattern->entry_count; p++)
            factors[pattern->entries[p].item] +=
                factor * (double)pattern->entries[p].count * (double)packing->groups.at[g].count;
    }
    for (size_t i = 0; i < instance->item_count; i++) {
        if (!packing->wanted[i])
            continue;
        double factor = factors[i] / (double)packing->wanted[i];
        if (packing->left[i])
            factor = instance->items[i].optional ? 1 : 4;
        values[i] *= (1 + factor) / 2;
    }
    packer->ticks += 30 * packing->groups.count + 5 * instance->item_count;
    sp_arena_rewind(packer->scratch, mark);
}

/* Copies count alike when some must be left over, so the small ones go first. */
static void value_by_count(const sp_packer *packer, double *values) {
    for (size_t i = 0; i < packer->instance->item_count; i++)
        values[i] = packer->instance->items[i].optional ? 1 : 1e6 * (1 + packer->values[i]);
}

void sp_construct(sp_packing *best, const sp_packing *empty, sp_packing *trial, const double *start,
                  int passes, sp_wide bound, uint64_t deadline) {
    static const float size_biases[] = {0.3F, 0.4F, 0.1F};
    sp_packer *packer = best->packer;
    size_t count = packer->instance->item_count;
    sp_mark mark = sp_arena_mark(packer->scratch);
    double *values = SP_COPY(packer->scratch, double, start, count);
    double *counting = SP_NEW(packer->scratch, double, count);
    for (int pass = 0; pass < passes; pass++) {
        if ((!best->open_count && best->score.cost <= bound) ||
            (pass && sp_packer_spent(packer, pass > 1 ? deadline : UINT64_MAX)))
            break;
        if (pass)
            correct_values(trial, values);
        sp_packing_assign(trial, empty);
        sp_style style = {.values = values, .size_bias = size_biases[pass % 3]};
        style.thrifty = pass && best->open_count && pass % 3 != 0;
        if (style.thrifty && best->score.optional_missing && pass % 3 == 2) {
            value_by_count(packer, counting);
            style = (sp_style){.values = counting, .size_bias = 1e-6F, .thrifty = true};
        }
        sp_greedy(trial, style);
        sp_downsize(trial, 0);
        sp_packing_keep_better(best, trial);
    }
    sp_arena_rewind(packer->scratch, mark);
}
