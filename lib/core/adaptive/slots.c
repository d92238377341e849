/* A free slot is not free: work keeps its node alive. So work declines a slot whose share of the
 * node's price is more than a whole node of its own would cost. */
#include "adaptive/adaptive.h"

#include <math.h>

typedef struct chooser {
    const sp_rules *rules;
    size_t *own_types; /* by shape: the cheapest that holds one copy alone, or SP_NONE */
} chooser;

static size_t cheapest_holder(const sp_rules *rules, const scaleplan_record *demand) {
    for (size_t k = 0; k < rules->cluster->type_count; k++) {
        size_t t = rules->classes->by_price[k];
        const sp_type *type = t < rules->cluster->type_count ? &rules->cluster->types[t] : NULL;
        if (type && type->max && type->available && type->hosts == 1 &&
            sp_dominant_share(&type->first_host, demand) <= 1 &&
            sp_host_admits(&type->first_host, demand))
            return t;
    }
    return SP_NONE;
}

static double slot_price(const chooser *choose, size_t type, size_t shape) {
    const sp_work *work = &choose->rules->demands;
    const sp_type *host = &choose->rules->cluster->types[type];
    return (double)host->price *
           fmin(1, sp_dominant_share(&host->first_host,
                                     work->members[work->shapes[shape].members[0]].record));
}

static bool is_dear(const void *context, size_t type, size_t shape) {
    const chooser *choose = context;
    size_t own = shape == SP_NONE ? SP_NONE : choose->own_types[shape];
    /* The margin keeps rounding from telling apart sizes whose prices are in proportion. */
    return own != SP_NONE && type != SP_NONE &&
           slot_price(choose, type, shape) >
               1.001 * (double)choose->rules->cluster->types[own].price;
}

static sp_choice explain(sp_arena *arena, const chooser *choose, size_t type,
                         const sp_member *member) {
    const sp_type *types = choose->rules->cluster->types;
    const sp_type *own = &types[choose->own_types[member->shape]];
    sp_phrase message = {.arena = arena};
    sp_phrase_add(&message,
                  "%s passes over room on %s: its share of that node is worth %s/h, and a whole "
                  "%s costs %s/h.",
                  member->id, types[type].name,
                  sp_rough(slot_price(choose, type, member->shape) / SP_PRICE_UNIT).text, own->name,
                  sp_rough(sp_price_to_number(own->price)).text);
    return (sp_choice){SCALEPLAN_CHOICE_DEAR_SLOT, types[type].name, NULL, member->id,
                       message.text};
}

void sp_decline_dear_slots(sp_adaptive *adaptive, sp_result *result) {
    sp_arena *arena = adaptive->arena;
    const sp_rules *plain = result->rules;
    const sp_work *work = &plain->demands;
    if (!result->placements.count)
        return;
    chooser *choose = SP_NEW(arena, chooser, 1);
    *choose = (chooser){plain, SP_NEW(arena, size_t, work->shape_count)};
    /* A gang needs its bundles together, and work below min_priority may launch nothing. */
    for (size_t s = 0; s < work->shape_count; s++)
        choose->own_types[s] =
            work->shapes[s].of_gangs || work->shapes[s].priority < work->min_priority
                ? SP_NONE
                : cheapest_holder(plain, work->members[work->shapes[s].members[0]].record);
    size_t first_choice = adaptive->choices.count;
    bool *told = SP_NEW(arena, bool, work->member_count);
    for (size_t p = 0; p < result->placements.count; p++) {
        const sp_placement *placement = &result->placements.at[p];
        size_t type = placement->node == SP_NONE ? placement->type
                                                 : plain->cluster->nodes[placement->node].type;
        for (size_t c = 0; c < placement->copies.count; c++) {
            size_t m = placement->copies.at[c].member;
            if (told[m] || !is_dear(choose, type, work->members[m].shape))
                continue;
            told[m] = true;
            SP_PUSH(arena, adaptive->choices, explain(arena, choose, type, &work->members[m]));
        }
    }
    sp_rules rules = *plain;
    rules.demands.declines = is_dear;
    rules.demands.declines_context = choose;
    if (adaptive->choices.count > first_choice && !sp_replan(adaptive, rules, result))
        adaptive->choices.count = first_choice;
}
