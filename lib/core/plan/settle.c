/* A plan must leave nothing to do, and a search cannot be counted on to find a tight packing twice.
 * With a tracker, the search starts from the last packing. A plan must also hold without one, so a
 * step is a pure function of the situation, and the plan is as many steps as it takes to reach a
 * situation in which the step does nothing. A step also plans as if the replicas that are coming,
 * or are up and still empty, had not been ordered, which finds again the very packing that ordered
 * them. */
#include "pack/tuning.h"
#include "plan/domains.h"
#include "plan/topology_binding.h"

/* An outcome, and the situation that carrying it out gives. */
typedef struct step {
    const sp_outcome *outcome;
    sp_situation after;
    bool *standing_in; /* by replica */
    sp_wide cost, saving;
    bool acts;
    bool reproduces; /* it launches just what is coming already, and removes nothing */
} step;

static uint64_t question_of(const sp_planner *planner, sp_situation situation,
                            scaleplan_effort effort) {
    const sp_cluster *cluster = planner->cluster;
    uint64_t fingerprint = sp_hash(effort, situation.gone, cluster->replica_count * sizeof(bool));
    fingerprint = sp_fingerprint(fingerprint, (uint64_t)situation.removed[0]);
    fingerprint = sp_hash(fingerprint, situation.coming, cluster->type_count * sizeof(int64_t));
    return sp_hash(fingerprint, situation.available, cluster->type_count * sizeof(int64_t));
}

const sp_outcome *sp_recall(const sp_planner *planner, sp_situation situation,
                            scaleplan_effort effort) {
    uint64_t question = question_of(planner, situation, effort);
    for (size_t a = 0; a < planner->answers.count; a++)
        if (planner->answers.at[a].question == question)
            return planner->answers.at[a].outcome;
    return NULL;
}

static const sp_outcome *answer(sp_planner *planner, sp_situation situation,
                                scaleplan_effort effort) {
    const sp_outcome *outcome = sp_recall(planner, situation, effort);
    if (!outcome) {
        outcome = sp_decide(planner, situation, effort);
        SP_PUSH(planner->arena, planner->answers,
                (sp_answer){question_of(planner, situation, effort), outcome});
    }
    return outcome;
}

/* The first `count` of the outcome's idle replicas. */
static sp_situation without(sp_planner *planner, sp_situation situation, const sp_outcome *outcome,
                            size_t count) {
    situation = sp_situation_copy(planner, situation);
    for (size_t i = 0; i < count; i++)
        sp_situation_remove(planner, &situation, outcome->released.at[i]);
    return situation;
}

/* Whether the launches pass a limit that they add to. */
static bool passes_limit(sp_planner *planner, sp_situation before, sp_situation after) {
    sp_mark mark = sp_arena_mark(planner->scratch);
    const sp_wide *charged = sp_situation_charges(planner, planner->scratch, after, true);
    bool passes = false;
    for (size_t t = 0; t < planner->cluster->type_count; t++) {
        sp_charges charges = planner->rules->limits.of_types[t];
        for (size_t c = 0; after.coming[t] > before.coming[t] && c < charges.count; c++)
            passes |=
                charged[charges.at[c].row] > planner->rules->limits.at[charges.at[c].row].most;
    }
    sp_arena_rewind(planner->scratch, mark);
    return passes;
}

/* Idle replicas go only once a search without them has done as well: the next round's will be such
 * a search. Where limits leave work unmet, they also bound what that search could launch, so it
 * is not made. Updates the situation, and returns the outcome for it. */
static const sp_outcome *release_idle(sp_planner *planner, sp_situation *situation,
                                      scaleplan_effort effort) {
    const sp_outcome *outcome = answer(planner, *situation, effort);
    size_t count = outcome->released.count;
    for (int tries = 0, halvings = 0; count; tries++) {
        if (planner->callbacks->stopped || tries == SP_MOST_RELEASES || !outcome->complete) {
            *situation = without(planner, *situation, outcome, outcome->released.count);
            break;
        }
        sp_situation smaller = without(planner, *situation, outcome, count);
        const sp_outcome *next = answer(planner, smaller, effort);
        int order = sp_service_order(planner, next, outcome);
        if (order < 0 ||
            (!order && next->cost <= outcome->cost + outcome->cost / SP_SEARCH_NOISE)) {
            *situation = smaller;
            outcome = next;
            count = outcome->released.count;
        } else if (++halvings <= SP_MOST_HALVINGS && count > 1) {
            count /= 2;
        } else if (!planner->callbacks->stopped) {
            sp_situation launched = *situation;
            launched.coming = outcome->fresh;
            /* They stay, unless the launches need their room. */
            tries = passes_limit(planner, *situation, launched) ? SP_MOST_RELEASES - 1 : tries;
            count = tries == SP_MOST_RELEASES - 1;
        }
    }
    return outcome;
}

static sp_situation unordered(sp_planner *planner, sp_situation situation) {
    situation = sp_situation_copy(planner, situation);
    for (size_t t = 0; t < planner->cluster->type_count; t++) {
        if (situation.available[t] != SP_UNLIMITED)
            situation.available[t] += situation.coming[t];
        situation.coming[t] = 0;
    }
    return situation;
}

/* Replicas that `basis` lacks stay if they can stand in for launches, the shortest idle first: no
 * plan removes a node and launches its like. With `set_aside`, all that could have done so stay. */
static void remove_or_stand_in(sp_planner *planner, step *result, sp_situation basis,
                               int64_t *lacking, bool set_aside) {
    const sp_cluster *cluster = planner->cluster;
    for (size_t k = 0; k < cluster->replica_count; k++) {
        size_t r = planner->replica_order[k];
        const sp_replica *replica = &cluster->replicas[r];
        bool able = lacking && planner->statuses[r].stands_in;
        if (!basis.gone[r] || result->after.gone[r])
            continue;
        if (able && lacking[replica->type] > 0) {
            lacking[replica->type]--;
            result->standing_in[r] = true;
        } else if (!able || !set_aside) {
            sp_situation_remove(planner, &result->after, r);
            result->saving += (1 + (sp_wide)cluster->nodes[replica->nodes[0]].price) *
                              (sp_wide)replica->node_count;
        }
    }
}

typedef enum stand_ins {
    NO_STAND_INS,
    RELEASED_STAND_INS, /* among the replicas that would go as idle */
    ALL_STAND_INS       /* the basis was made by `without_stand_ins` */
} stand_ins;

/* What it takes to get from `now` to the outcome, with the removals of `basis`. */
static step step_to(sp_planner *planner, sp_situation now, sp_situation basis,
                    const sp_outcome *outcome, stand_ins which) {
    const sp_cluster *cluster = planner->cluster;
    step result = {
        .outcome = outcome, .after = sp_situation_copy(planner, now), .reproduces = true};
    result.standing_in = SP_NEW(planner->arena, bool, cluster->replica_count);
    int64_t *lacking = SP_NEW(planner->arena, int64_t, cluster->type_count);
    for (size_t t = 0; t < cluster->type_count; t++)
        lacking[t] = outcome->fresh[t] - now.coming[t];
    remove_or_stand_in(planner, &result, basis, which == NO_STAND_INS ? NULL : lacking,
                       which == ALL_STAND_INS);
    for (size_t t = 0; t < cluster->type_count; t++) {
        int64_t launched = SP_MAX(lacking[t], 0);
        result.after.coming[t] += launched;
        if (now.available[t] != SP_UNLIMITED)
            result.after.available[t] -= launched;
        result.cost += (sp_wide)cluster->types[t].price * cluster->types[t].hosts * launched;
        result.acts |= launched != 0;
        result.reproduces &= !lacking[t];
    }
    result.acts |= result.saving != 0;
    result.reproduces &= !result.acts;
    /* A node that is larger than its type may take more of a limit than a launch would. */
    if (which == RELEASED_STAND_INS && passes_limit(planner, now, result.after))
        return step_to(planner, now, basis, outcome, NO_STAND_INS);
    /* The outcome may be for fewer nodes than there are, and each node may be a domain. */
    if (planner->rules->demands.topology)
        result.outcome = sp_bind_outcome(
            planner, sp_fleet_of(planner, result.after, result.standing_in), outcome);
    return result;
}

static bool is_better(const sp_planner *planner, step a, step b) {
    int order = sp_service_order(planner, a.outcome, b.outcome);
    if (order || a.cost != b.cost)
        return order ? order < 0 : a.cost < b.cost;
    return a.reproduces != b.reproduces ? a.reproduces : a.saving >= b.saving;
}

static bool any_coming(const sp_planner *planner, sp_situation situation) {
    for (size_t t = 0; t < planner->cluster->type_count; t++)
        if (situation.coming[t])
            return true;
    return false;
}

/* A short cut: `take_step` would get here too, after other searches that could not do better. */
static step recall_step(sp_planner *planner, sp_situation now, scaleplan_effort effort) {
    sp_situation basis = unordered(planner, now);
    for (int level = SCALEPLAN_EFFORT_FAST; level <= (int)effort; level++) {
        const sp_outcome *outcome = sp_recall(planner, basis, (scaleplan_effort)level);
        step known = outcome && outcome->complete && !outcome->released.count
                         ? step_to(planner, now, basis, outcome, RELEASED_STAND_INS)
                         : (step){0};
        if (known.reproduces)
            return known;
    }
    return (step){0};
}

/* Also without the empty replicas that are as good as new. Returns what they and the coming cost.
 */
static sp_wide without_stand_ins(const sp_planner *planner, sp_situation now, sp_situation *basis) {
    const sp_cluster *cluster = planner->cluster;
    sp_wide price = 0;
    for (size_t r = 0; r < cluster->replica_count; r++) {
        size_t t = cluster->replicas[r].type;
        if (!planner->statuses[r].stands_in || now.gone[r])
            continue;
        basis->gone[r] = true;
        basis->available[t] += basis->available[t] != SP_UNLIMITED;
        price += (sp_wide)cluster->types[t].price * cluster->types[t].hosts;
    }
    for (size_t t = 0; price && t < cluster->type_count; t++)
        price += (sp_wide)cluster->types[t].price * cluster->types[t].hosts * now.coming[t];
    return price;
}

/* A few launches beside many empty nodes may only be a tight packing that was not found again. */
static step replay_for_stand_ins(sp_planner *planner, sp_situation now, step best,
                                 scaleplan_effort effort) {
    sp_situation basis = unordered(planner, now);
    if (!best.cost || best.cost * SP_REPLAY_RATIO > without_stand_ins(planner, now, &basis))
        return best;
    const sp_outcome *outcome = release_idle(planner, &basis, effort);
    step again = step_to(planner, now, basis, outcome, ALL_STAND_INS);
    return again.outcome->complete && again.cost < best.cost && is_better(planner, again, best) &&
                   !passes_limit(planner, now, again.after)
               ? again
               : best;
}

/* Whether a higher effort might find that `afresh` is the plan that ordered the coming replicas, or
 * is as cheap as the `best` step. */
static bool is_worth_replaying(const sp_planner *planner, sp_situation now, step afresh,
                               step best) {
    double ordered = 0;
    for (size_t t = 0; t < planner->cluster->type_count; t++)
        ordered += (double)planner->cluster->types[t].price *
                   (double)planner->cluster->types[t].hosts * (double)now.coming[t];
    return ordered >= SP_EFFORT_SAVING * (double)afresh.outcome->cost ||
           (double)best.cost >= SP_EFFORT_SAVING * (double)afresh.cost;
}

/* Whether a step is one packing of demands, and no node that is there could go or be a launch. */
static bool only_packs(const sp_planner *planner) {
    const sp_work *demands = &planner->rules->demands;
    bool only = !planner->rules->floors.shape_count && !demands->topology;
    for (size_t g = 0; g < demands->gang_count; g++)
        only &= !sp_gang_chooses_domain(&demands->gangs[g]);
    for (size_t r = 0; r < planner->cluster->replica_count; r++)
        only &= !planner->statuses[r].times_out && !planner->statuses[r].stands_in;
    return only;
}

/* One search for the least price begins as a lower effort's would, so those need no turn. */
static int first_level(sp_planner *planner, sp_situation now, scaleplan_effort effort) {
    if (any_coming(planner, now) || !only_packs(planner))
        return SCALEPLAN_EFFORT_FAST;
    const sp_outcome *outcome = answer(planner, now, effort);
    return outcome->complete && outcome->bound >= 0 ? (int)effort : SCALEPLAN_EFFORT_FAST;
}

static step take_step(sp_planner *planner, sp_situation now, scaleplan_effort effort) {
    bool coming = any_coming(planner, now);
    step best = coming ? recall_step(planner, now, effort) : (step){0};
    for (int level = first_level(planner, now, effort); level <= (int)effort; level++) {
        if (best.outcome && (planner->callbacks->stopped || (best.outcome->complete && !best.acts)))
            break;
        sp_situation basis = now;
        const sp_outcome *outcome = release_idle(planner, &basis, (scaleplan_effort)level);
        step direct = step_to(planner, now, basis, outcome, RELEASED_STAND_INS);
        direct.reproduces = false;
        best = !best.outcome || is_better(planner, direct, best) ? direct : best;
        const sp_outcome *first = answer(planner, now, (scaleplan_effort)level);
        if (best.outcome->complete && first->complete &&
            (!best.acts || (best.cost && best.cost <= first->bound)))
            break;
        if (coming && !planner->callbacks->stopped) {
            basis = unordered(planner, now);
            outcome = release_idle(planner, &basis, (scaleplan_effort)level);
            step afresh = step_to(planner, now, basis, outcome, RELEASED_STAND_INS);
            if (is_better(planner, afresh, best) && !passes_limit(planner, now, afresh.after))
                best = afresh;
            coming = is_worth_replaying(planner, now, afresh, best);
        }
        if (!planner->callbacks->stopped)
            best = replay_for_stand_ins(planner, now, best, (scaleplan_effort)level);
    }
    return best;
}

/* Whether a step could launch or remove anything. */
static bool may_act(sp_planner *planner, sp_situation now) {
    const sp_cluster *cluster = planner->cluster;
    for (size_t r = 0; r < cluster->replica_count; r++)
        if (planner->statuses[r].expired && !now.gone[r])
            return true;
    sp_mark mark = sp_arena_mark(planner->scratch);
    const sp_wide *charged = sp_situation_charges(planner, planner->scratch, now, true);
    bool launchable = false;
    for (size_t t = 0; t < cluster->type_count && !launchable; t++)
        launchable = sp_may_launch(planner, now, charged, t);
    sp_arena_rewind(planner->scratch, mark);
    return launchable;
}

/* Steps on from `last`, which was taken from `start`. Returns all the steps as one. */
static step step_until_still(sp_planner *planner, sp_situation start, step last,
                             scaleplan_effort effort, bool *crept) {
    for (int steps = 0; steps < SP_MOST_SETTLING_STEPS && !planner->callbacks->stopped; steps++) {
        step next =
            may_act(planner, last.after) ? take_step(planner, last.after, effort) : (step){0};
        if (!next.acts || planner->callbacks->stopped)
            break;
        last = next;
        *crept = true;
    }
    sp_outcome total = *last.outcome;
    total.fresh = last.after.coming;
    step all = step_to(planner, start, last.after, SP_COPY(planner->arena, sp_outcome, &total, 1),
                       RELEASED_STAND_INS);
    for (size_t r = 0; r < planner->cluster->replica_count; r++)
        all.standing_in[r] |= last.standing_in[r];
    return all;
}

/* Later steps are a matter of chance, so a lower effort's may end better. */
static step settle(sp_planner *planner, sp_situation start, scaleplan_effort effort) {
    step best = take_step(planner, start, effort);
    if (!best.acts)
        return best;
    bool crept = false;
    best = step_until_still(planner, start, best, effort, &crept);
    if (effort == SCALEPLAN_EFFORT_FAST || planner->callbacks->stopped ||
        (!crept && best.outcome->complete))
        return best;
    step lower = settle(planner, start, effort - 1);
    if (is_better(planner, best, lower))
        return best;
    lower = step_until_still(planner, start, lower, effort, &crept);
    return is_better(planner, best, lower) ? best : lower;
}

/* The next round will start from this packing too, so idle replicas go with no further search. */
static step step_from(sp_planner *planner, sp_situation now, const sp_warm_start *start,
                      scaleplan_effort effort) {
    const sp_outcome *outcome = sp_decide_from(planner, now, effort, start);
    return step_to(planner, now, without(planner, now, outcome, outcome->released.count), outcome,
                   RELEASED_STAND_INS);
}

static bool leaves_work_below_cutoff(const sp_work *work, const int64_t *served) {
    for (size_t m = 0; m < work->member_count; m++)
        if (work->members[m].priority < work->min_priority && served[m] < work->members[m].count)
            return true;
    return false;
}

/* The outcome may not have seen all the nodes that the plan leaves, and their room is free too. */
static void fill_free_room(sp_planner *planner, step *all, scaleplan_effort effort) {
    if (!leaves_work_below_cutoff(&planner->rules->demands, all->outcome->demands.served))
        return;
    sp_situation end = sp_situation_copy(planner, all->after);
    for (size_t t = 0; t < planner->cluster->type_count; t++)
        end.available[t] = 0;
    sp_warm_start start = {all->outcome->floors, all->outcome->demands, .exact = true};
    const sp_outcome *filled = sp_decide_from(planner, end, effort, &start);
    bool gains = false;
    for (size_t m = 0; m < planner->rules->demands.member_count; m++)
        gains |= filled->demands.served[m] > all->outcome->demands.served[m];
    if (filled->strayed || !gains)
        return;
    all->outcome = filled;
    all->standing_in = SP_NEW(planner->arena, bool, planner->cluster->replica_count);
}

void sp_settle(sp_planner *planner, sp_decision *decision, const sp_warm_start *last,
               scaleplan_effort effort) {
    const sp_cluster *cluster = planner->cluster;
    step all = last ? step_from(planner, decision->start, last, effort) : (step){0};
    bool repeats = last && last->exact && !all.outcome->strayed;
    if (!repeats && (!last || all.cost || !all.outcome->complete)) {
        /* The next round will start from a whole packing, so no launch need be added to settle it.
         */
        step cold = take_step(planner, decision->start, effort);
        if (!last || !cold.outcome->complete)
            cold = settle(planner, decision->start, effort);
        all = last && !last->exact && is_better(planner, all, cold) ? all : cold;
    }
    fill_free_room(planner, &all, effort);
    decision->end = all.after;
    decision->outcome = all.outcome;
    decision->bound = repeats ? last->bound : -1;
    decision->standing_in = all.standing_in;
    decision->at_hand =
        SP_COPY(planner->arena, int64_t, decision->start.coming, cluster->type_count);
    for (size_t r = 0; r < cluster->replica_count; r++)
        if (all.standing_in[r])
            decision->at_hand[cluster->replicas[r].type]++;
}
