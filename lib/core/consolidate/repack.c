/* The plan that moves all the work shows what each copy need cost. A replica's excess is its price
 * less that worth of its work, and those with the most are repacked together. */
#include "consolidate/repack.h"

#include "pack/tuning.h"

#include <math.h>

/* The greatest share that a copy takes of any of the host's resources. */
static double dominant_share(const sp_rules *rules, const sp_member *member, size_t type) {
    const sp_class *host_class = &rules->classes->list.at[type];
    double share = 0;
    for (size_t i = 0; i < member->need_count; i++)
        share = fmax(share,
                     (double)member->needs[i].amount /
                         fmax(1, (double)sp_class_amount(host_class, member->needs[i].resource)));
    return share;
}

/* One pass of value correction: each new node's price is shared among its copies in proportion to
 * `values`, or at first to their sizes. A shape that is on no new node is worth nothing. */
static double *shared_prices(sp_arena *arena, const sp_result *ideal, const double *values) {
    const sp_work *work = &ideal->rules->demands;
    double *prices = SP_NEW(arena, double, work->shape_count);
    double *copies = SP_NEW(arena, double, work->shape_count);
    for (size_t p = 0; p < ideal->placements.count; p++) {
        const sp_placement *placement = &ideal->placements.at[p];
        if (placement->node != SP_NONE)
            continue;
        double total = 0, price = (double)ideal->rules->cluster->types[placement->type].price;
        for (int pass = 0; pass < 2; pass++) {
            for (size_t c = 0; c < placement->copies.count; c++) {
                const sp_member *member = &work->members[placement->copies.at[c].member];
                if (member->from == SP_NONE)
                    continue;
                double count = (double)placement->copies.at[c].count;
                double weight =
                    count * (values ? values[member->shape]
                                    : dominant_share(ideal->rules, member, placement->type));
                if (!pass) {
                    total += weight;
                } else if (total > 0) {
                    prices[member->shape] += (double)placement->count * price * weight / total;
                    copies[member->shape] += (double)placement->count * count;
                }
            }
        }
    }
    for (size_t s = 0; s < work->shape_count; s++)
        prices[s] /= fmax(1, copies[s]);
    return prices;
}

/* By place in state->wasteful, or NULL if moving everything would save next to nothing. */
static double *excesses(sp_drain_set *set) {
    const sp_consolidation *state = set->state;
    sp_result ideal = sp_plan_trial(set, state->wasteful);
    double *values = NULL;
    for (int pass = 0; pass < SP_REPACK_VALUE_PASSES; pass++)
        values = shared_prices(set->trial_arena, &ideal, values);
    double *worth = SP_NEW(set->trial_arena, double, state->cluster->replica_count);
    const sp_work *work = &ideal.rules->demands;
    for (size_t m = 0; m < work->member_count; m++)
        if (work->members[m].from != SP_NONE)
            worth[state->cluster->nodes[work->members[m].from].replica] +=
                (double)work->members[m].count * values[work->members[m].shape];
    double *excess = SP_NEW(state->arena, double, state->wasteful.count), price = 0;
    for (size_t i = 0; i < state->wasteful.count; i++) {
        const sp_candidate *candidate = &state->candidates[state->wasteful.at[i]];
        excess[i] =
            (double)(candidate->price - candidate->move_cost) - worth[state->wasteful.at[i]];
        price += (double)candidate->price;
    }
    return (double)ideal.cost < (1 - SP_REPACK_LEAST_SHARE) * price ? excess : NULL;
}

/* In [0, 1), and the same whatever the order of the input. */
static double noise(const sp_consolidation *state, size_t replica, uint64_t round) {
    const sp_node *node = &state->cluster->nodes[state->cluster->replicas[replica].nodes[0]];
    return (double)(int64_t)(sp_fingerprint(sp_text_fingerprint(node->id), round) >> 11) * 0x1p-53;
}

void sp_repack(sp_drain_set *set) {
    const sp_consolidation *state = set->state;
    set->repacks = true;
    const double *excess = sp_drain_set_may_grow(set) ? excesses(set) : NULL;
    size_t count = state->wasteful.count;
    double *keys = SP_NEW(state->arena, double, count);
    for (uint64_t round = 0;
         excess && !set->chosen.count && round < count && sp_drain_set_may_grow(set); round++) {
        /* The first round takes the greatest excesses. Later ones draw, and so also reach well
         * used nodes whose work would fill the gaps that the others' leaves. */
        for (size_t i = 0; i < count; i++) {
            size_t replica = state->wasteful.at[i];
            double weight = fmax(excess[i], 0) +
                            SP_REPACK_LEAST_SHARE * (double)state->candidates[replica].price;
            keys[i] = round ? weight / (1 - noise(state, replica, round)) : excess[i];
        }
        sp_indices order = sp_ranked(state->arena, state->wasteful.at, keys, count);
        sp_drain_set_try(set, order.at, order.count, order.count);
    }
}
