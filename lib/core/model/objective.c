#include "model/objective.h"

#include "pack/tuning.h"

static sp_instance *copy_of(const sp_model *model) {
    sp_instance *copy = SP_COPY(model->arena, sp_instance, &model->instance, 1);
    copy->offers = SP_COPY(model->arena, sp_offer, copy->offers, copy->offer_count);
    copy->rows = SP_COPY(model->arena, sp_row, copy->rows, copy->row_count);
    return copy;
}

static void buy_no_more(sp_instance *instance, size_t offer, const sp_wide *charged) {
    size_t row = instance->offers[offer].charges->row;
    instance->rows[row].capacity = charged[row];
}

sp_instance *sp_objective_of_tier(const sp_model *model, const sp_wide *charged, int tier) {
    sp_instance *instance = copy_of(model);
    for (size_t o = 0; o < instance->offer_count; o++) {
        /* Among equally cheap choices for this tier, the tiers before it decide. */
        if (instance->offers[o].tier == tier && tier > 1)
            instance->offers[o].cost *= SP_TIER_WEIGHT;
        if (instance->offers[o].tier > tier) {
            instance->offers[o].cost = 0;
            buy_no_more(instance, o, charged);
        }
    }
    return instance;
}

sp_instance *sp_objective_of_idle_nodes(const sp_model *model, const sp_wide *charged) {
    sp_instance *instance = copy_of(model);
    for (size_t o = 0; o < instance->offer_count; o++) {
        sp_offer *offer = &instance->offers[o];
        const sp_origin *origin = &model->origins[o];
        sp_wide price = SP_MAX(origin->price, SP_PRICE_UNIT / 1000);
        offer->cost = origin->role == SP_RELEASABLE ? price
                      : origin->role == SP_IDLE     ? price / SP_UNEXPIRED_DISCOUNT
                                                    : 0;
        offer->weight = (double)offer->cost;
        offer->tier = 0;
        if (origin->role == SP_LAUNCHABLE ||
            (origin->role == SP_COMING && model->work->prefers_running))
            buy_no_more(instance, o, charged);
    }
    return instance;
}

sp_instance *sp_objective_of_rest(const sp_model *model, const sp_wide *charged) {
    sp_instance *instance = copy_of(model);
    for (size_t row = 0; row < instance->row_count; row++)
        instance->rows[row].capacity -= charged[row];
    return instance;
}

sp_instance *sp_objective_without_limits(const sp_model *model) {
    sp_instance *instance = copy_of(model);
    for (size_t o = 0; o < instance->offer_count; o++) {
        const sp_offer *offer = &instance->offers[o];
        for (size_t c = 0; c < offer->charge_count && model->origins[o].role == SP_LAUNCHABLE;
             c++) {
            sp_row *row = &instance->rows[offer->charges[c].row];
            row->capacity = row->capacity > 0 ? (sp_wide)1 << 120 : row->capacity;
        }
    }
    return instance;
}

void sp_model_end_launches(sp_model *model, const sp_wide *charged) {
    for (size_t o = 0; o < model->instance.offer_count; o++)
        if (model->origins[o].role == SP_LAUNCHABLE)
            buy_no_more(&model->instance, o, charged);
}
