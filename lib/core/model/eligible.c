/* An item that selects labels, or needs a rare resource, is tried only on the few offers that
 * match. */
#include "model/builder.h"
#include "pack/eligible_offers.h"

static void add_offer(const sp_model *model, sp_indices *list, size_t offer) {
    if (!list->count || list->at[list->count - 1] != offer)
        SP_PUSH(model->arena, *list, offer);
}

static sp_indices *offers_by_class(const sp_model *model) {
    const sp_classes *classes = model->rules->classes;
    sp_indices *lists = SP_NEW(model->scratch, sp_indices, classes->list.count);
    for (size_t o = 0; o < model->instance.offer_count; o++) {
        const sp_origin *origin = &model->origins[o];
        if (origin->type != SP_NONE)
            add_offer(model, &lists[origin->type], o);
        for (size_t n = 0; n < origin->nodes.count; n++)
            add_offer(model, &lists[classes->of_node[origin->nodes.at[n]]], o);
    }
    return lists;
}

/* No list, if they are many or may be cloned while packing. */
static sp_eligible offers_of(const sp_model *model, const sp_indices *by_class, sp_set matching) {
    const sp_instance *instance = &model->instance;
    SP_VECTOR(sp_eligible) lists = {0};
    size_t total = 0;
    SP_EACH_MEMBER (host_class, matching) {
        sp_indices offers = by_class[host_class];
        total += offers.count;
        bool grows = instance->most_offers > instance->offer_count &&
                     sp_set_has(model->rules->classes->multi_host, host_class);
        if (grows || total * SP_NARROW_FRACTION > instance->offer_count)
            return (sp_eligible){0};
        if (offers.count)
            SP_PUSH(model->scratch, lists, (sp_eligible){offers.at, offers.count});
    }
    return lists.count ? sp_eligible_union(model->arena, lists.at, lists.count)
                       : sp_model_offers(model, 0, 0);
}

void sp_model_add_eligible(sp_model *model) {
    const sp_rules *rules = model->rules;
    sp_instance *instance = &model->instance;
    model->eligible = SP_NEW(model->arena, sp_eligible, instance->item_count);
    if (instance->offer_count < SP_NARROW_FRACTION)
        return;
    sp_mark mark = sp_arena_mark(model->scratch);
    const sp_indices *by_class = NULL;
    for (size_t i = 0; i < instance->item_count; i++) {
        /* A composite can go only where its first member can. */
        const sp_member *first =
            &model->work->members[model->work->shapes[model->shape_of[i]].members[0]];
        if (!first->count ||
            (!instance->items[i].rare && !sp_record_value(first->record, SCALEPLAN_FIELD_SELECTOR)))
            continue;
        by_class = by_class ? by_class : offers_by_class(model);
        sp_request request = sp_request_of(model->scratch, first, 1);
        sp_match(rules->matcher, &(sp_subject){.anchor = SP_NONE}, &request, rules->classes->all,
                 &rules->matcher->found);
        instance->items[i].eligible = model->eligible[i] =
            offers_of(model, by_class, rules->matcher->found);
    }
    sp_arena_rewind(model->scratch, mark);
}
