/* Presolve by dominance: an offer is of no use if another costs no more, holds as much, takes no
 * more of any limit, and cannot run out. */
#include "base/sort.h"
#include "pack/construct.h"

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

void sp_presolve(sp_instance *instance, sp_arena *scratch, int64_t copies) {
    sp_mark mark = sp_arena_mark(scratch);
    double *keys = SP_NEW(scratch, double, instance->offer_count);
    for (size_t o = 0; o < instance->offer_count; o++)
        keys[o] = -instance->offers[o].weight;
    const size_t *order = sp_sorted_by_key(scratch, instance->offer_count, keys);
    SP_VECTOR(const sp_offer *) rivals = {0};
    for (size_t k = 0; k < instance->offer_count; k++) {
        sp_offer *offer = &instance->offers[order[k]];
        if (offer->closed || !is_plain(instance, offer))
            continue;
        const sp_capacity *capacity = instance->bins[offer->first_bin].capacity;
        for (size_t r = rivals.count;
             r-- && !offer->closed && rivals.count - r < SP_DOMINANCE_WINDOW;) {
            const sp_offer *rival = rivals.at[r];
            const sp_capacity *larger = instance->bins[rival->first_bin].capacity;
            offer->closed = larger->kind == capacity->kind && rival->tier <= offer->tier &&
                            rival->cost <= offer->cost &&
                            sp_dense_fits(instance, capacity->free, larger->free) &&
                            charges_no_more(instance, rival, offer, copies);
        }
        if (!offer->closed)
            SP_PUSH(scratch, rivals, offer);
    }
    sp_arena_rewind(scratch, mark);
}
