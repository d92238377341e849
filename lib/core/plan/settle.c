/* A plan must leave nothing to do, and a search cannot be counted on to find a tight packing twice.
 * So a step is a pure function of the situation, and the plan is as many steps as it takes to reach
 * a situation in which the step does nothing. A step also plans as if the coming replicas had not
 * been ordered, which finds again the very packing that ordered them. */
#include "pack/tuning.h"
#include "plan/planner.h"

/* An outcome, and the situation that carrying it out gives. */
typedef struct step {
    const sp_outcome *outcome;
    sp_situation after;
    sp_wide cost, saving;
    bool acts;
    bool reproduces; /* it launches just what is coming already, and removes nothing */
} step;

static uint64_t question_of(const sp_planner *planner, sp_situation situation,
                            scaleplan_effort effort) {
    const sp_cluster *cluster = planner->cluster;
    uint64_t fingerprint = sp_hash(effort, situation.gone, cluster->replica_count * sizeof(bool));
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
 * a search. Updates the situation, and returns the outcome for it. */
static const sp_outcome *release_idle(sp_planner *planner, sp_situation *situation,
                                      scaleplan_effort effort) {
    const sp_outcome *outcome = answer(planner, *situation, effort);
    size_t count = outcome->released.count;
    for (int tries = 0, halvings = 0; count; tries++) {
        if (planner->callbacks->stopped || tries == SP_MOST_RELEASES) {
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

/* What it takes to get from `now` to the outcome, with the removals of `basis`. */
static step step_to(sp_planner *planner, sp_situation now, sp_situation basis,
                    const sp_outcome *outcome) {
    const sp_cluster *cluster = planner->cluster;
    step result = {
        .outcome = outcome, .after = sp_situation_copy(planner, now), .reproduces = true};
    result.after.gone = basis.gone;
    result.after.removed = basis.removed;
    for (size_t t = 0; t < cluster->type_count; t++) {
        int64_t launched = SP_MAX(outcome->fresh[t] - now.coming[t], 0);
        result.after.coming[t] += launched;
        if (now.available[t] != SP_UNLIMITED)
            result.after.available[t] -= launched;
        result.cost += (sp_wide)cluster->types[t].price * cluster->types[t].hosts * launched;
        result.acts |= launched != 0;
        result.reproduces &= outcome->fresh[t] == now.coming[t];
    }
    for (size_t n = 0; n < cluster->node_count; n++)
        if (basis.gone[cluster->nodes[n].replica] && !now.gone[cluster->nodes[n].replica])
            result.saving += 1 + cluster->nodes[n].price;
    result.acts |= result.saving != 0;
    result.reproduces &= !result.acts;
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
                         ? step_to(planner, now, basis, outcome)
                         : (step){0};
        if (known.reproduces)
            return known;
    }
    return (step){0};
}

static step take_step(sp_planner *planner, sp_situation now, scaleplan_effort effort) {
    bool coming = any_coming(planner, now);
    step best = coming ? recall_step(planner, now, effort) : (step){0};
    for (int level = SCALEPLAN_EFFORT_FAST; level <= (int)effort; level++) {
        if (best.outcome && (planner->callbacks->stopped || (best.outcome->complete && !best.acts)))
            break;
        sp_situation basis = now;
        const sp_outcome *outcome = release_idle(planner, &basis, (scaleplan_effort)level);
        step direct = step_to(planner, now, basis, outcome);
        direct.reproduces = false;
        best = !best.outcome || is_better(planner, direct, best) ? direct : best;
        const sp_outcome *first = answer(planner, now, (scaleplan_effort)level);
        if (best.outcome->complete && first->complete &&
            (!best.acts || (best.cost && best.cost <= first->bound)))
            break;
        if (!coming || planner->callbacks->stopped)
            continue;
        basis = unordered(planner, now);
        outcome = release_idle(planner, &basis, (scaleplan_effort)level);
        step afresh = step_to(planner, now, basis, outcome);
        if (is_better(planner, afresh, best) && !passes_limit(planner, now, afresh.after))
            best = afresh;
    }
    return best;
}

/* Steps on from `last`, which was taken from `start`. Returns all the steps as one. */
static step step_until_still(sp_planner *planner, sp_situation start, step last,
                             scaleplan_effort effort, bool *crept) {
    for (int steps = 0; steps < SP_MOST_SETTLING_STEPS && !planner->callbacks->stopped; steps++) {
        step next = take_step(planner, last.after, effort);
        if (!next.acts || planner->callbacks->stopped)
            break;
        last = next;
        *crept = true;
    }
    sp_outcome total = *last.outcome;
    total.fresh = last.after.coming;
    return step_to(planner, start, last.after, SP_COPY(planner->arena, sp_outcome, &total, 1));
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

void sp_settle(sp_planner *planner, sp_decision *decision, scaleplan_effort effort) {
    step all = settle(planner, decision->start, effort);
    decision->end = all.after;
    decision->outcome = all.outcome;
}
