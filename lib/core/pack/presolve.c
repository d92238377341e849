/* Presolve by dominance: an offer is of no use if another costs no more, admits and holds as much,
 * is in the same topology domains, takes no more of any limit, and cannot run out. */
#include "base/sort.h"
#include "pack/construct.h"

typedef struct presolver {
    const sp_instance *instance;
    int64_t copies;
    size_t last_key; /* the largest domain_key of any item */
    uint8_t *covers; /* by pair of kinds: whether one admits all that the other does, plus 1 */
} presolver;

static bool charges_no_more(const presolver *state, const sp_offer *offer, const sp_offer *other) {
    for (size_t c = 0; c < offer->charge_count; c++) {
        sp_charge charge = offer->charges[c];
        bool covered = !c && state->instance->rows[charge.row].capacity >= state->copies;
        for (size_t k = 1; k < other->charge_count; k++)
            covered |=
                other->charges[k].row == charge.row && other->charges[k].amount >= charge.amount;
        if (!covered)
            return false;
    }
    return true;
}

static bool admits_no_less(const presolver *state, size_t kind, size_t other) {
    const sp_instance *instance = state->instance;
    if (kind == other || !state->covers)
        return kind == other;
    uint8_t *known = &state->covers[kind * instance->kind_count + other];
    for (size_t rule = 0; !*known && rule < instance->rule_count; rule++)
        *known = !sp_kind_admits(instance, kind, rule) && sp_kind_admits(instance, other, rule);
    *known = *known ? *known : 2;
    return *known == 2;
}

static bool dominates(const presolver *state, const sp_offer *offer, const sp_offer *other) {
    const sp_capacity *larger = state->instance->bins[offer->first_bin].capacity;
    const sp_capacity *smaller = state->instance->bins[other->first_bin].capacity;
    for (size_t key = 1; key <= state->last_key; key++)
        if (larger->domains[key] != smaller->domains[key])
            return false;
    return offer->tier <= other->tier && offer->cost <= other->cost &&
           sp_dense_fits(state->instance, smaller->free, larger->free) &&
           charges_no_more(state, offer, other) &&
           admits_no_less(state, larger->kind, smaller->kind);
}

/* Offers with sparse resources or partly used devices are not compared. */
static bool is_plain(const sp_instance *instance, const sp_offer *offer) {
    const sp_capacity *capacity = instance->bins[offer->first_bin].capacity;
    for (size_t p = 0; p < instance->device_set_count; p++)
        if (capacity->device_sets[p].part_count)
            return false;
    return offer->weight > 0 && !offer->may_overdraw && sp_offer_is_single(instance, offer) &&
           !capacity->term_count;
}

void sp_presolve(sp_instance *instance, sp_arena *scratch, int64_t copies) {
    sp_mark mark = sp_arena_mark(scratch);
    presolver state = {.instance = instance, .copies = copies};
    for (size_t i = 0; i < instance->item_count; i++)
        state.last_key = SP_MAX(state.last_key, instance->items[i].domain_key);
    double kinds = (double)instance->kind_count;
    if (kinds * kinds * (double)(instance->rule_count + SP_DENSE) <= SP_MOST_PAIRS)
        state.covers = SP_NEW(scratch, uint8_t, instance->kind_count * instance->kind_count);
    double *keys = SP_NEW(scratch, double, instance->offer_count);
    for (size_t o = 0; o < instance->offer_count; o++)
        keys[o] = -instance->offers[o].weight;
    const size_t *order = sp_sorted_by_key(scratch, instance->offer_count, keys);
    SP_VECTOR(const sp_offer *) rivals = {0};
    for (size_t k = 0; k < instance->offer_count; k++) {
        sp_offer *offer = &instance->offers[order[k]];
        if (offer->closed || !is_plain(instance, offer))
            continue;
        for (size_t r = rivals.count;
             r-- && !offer->closed && rivals.count - r < SP_DOMINANCE_WINDOW;)
            offer->closed = dominates(&state, rivals.at[r], offer);
        if (!offer->closed)
            SP_PUSH(scratch, rivals, offer);
    }
    sp_arena_rewind(scratch, mark);
}
