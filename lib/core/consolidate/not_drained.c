#include "consolidate/not_drained.h"

#include "base/phrase.h"
#include "pack/tuning.h"

#include <math.h>

static scaleplan_not_drained_reason
word_obstacle(const sp_consolidation *state, const sp_candidate *candidate, sp_phrase *message) {
    switch (candidate->obstacle) {
    case SP_IS_HEAD:
    case SP_IS_PROTECTED:
        sp_phrase_add(message, "It is %s.",
                      candidate->obstacle == SP_IS_HEAD ? "the head" : "protected");
        return SCALEPLAN_NOT_DRAINED_PROTECTED;
    case SP_TOO_SOON:
        if (isinf(sp_settling_s(state, candidate->host))) {
            sp_phrase_add(message, "Nodes of its type are never drained.");
            return SCALEPLAN_NOT_DRAINED_PROTECTED;
        }
        sp_phrase_add(message, "Its work must stay unchanged for another %s s.",
                      sp_number(ceil(sp_settling_s(state, candidate->host))).text);
        return SCALEPLAN_NOT_DRAINED_TOO_SOON;
    case SP_ANCHORS_GANG:
        sp_phrase_add(message, "It holds part of a gang whose other bundles are waiting.");
        break;
    case SP_FIXED_WORK:
        sp_phrase_add(message, "%s is not movable.", candidate->workload);
        break;
    case SP_TOO_MANY_COPIES:
        sp_phrase_add(message, "It runs more than %d copies.", SP_MOST_DRAINED_COPIES);
        break;
    default:
        sp_phrase_add(message, "It is busy, and lists no workloads that could move.");
    }
    return SCALEPLAN_NOT_DRAINED_NOT_MOVABLE;
}

static void word_budget(const sp_consolidation *state, size_t budget, sp_phrase *message) {
    if (!budget) {
        sp_phrase_add(message, "Draining it would pass consolidate.max_nodes, which is %lld.",
                      (long long)state->max_nodes);
        return;
    }
    const scaleplan_record *quota = state->cluster->quotas[budget - 1];
    sp_phrase_add(message, "Draining it would pass the max_terminate of %s, which is %lld.",
                  scaleplan_record_text(quota, SCALEPLAN_FIELD_NAME),
                  (long long)sp_record_integer(quota, SCALEPLAN_FIELD_MAX_TERMINATE));
}

/* A trial of the replica alone would be exact, but would cost a solve for each. */
static scaleplan_not_drained_reason word_estimate(const sp_consolidation *state,
                                                  sp_estimator *estimator, size_t replica,
                                                  sp_phrase *message) {
    const sp_candidate *candidate = &state->candidates[replica];
    double saving = sp_estimate_saving(estimator, &replica, 1);
    if (isinf(saving) || saving <= 0) {
        sp_phrase_add(message, "Its work does not fit the free room, and no %stype holds the rest.",
                      isinf(saving) ? "available " : "cheaper ");
        return isinf(saving) ? SCALEPLAN_NOT_DRAINED_NO_ROOM : SCALEPLAN_NOT_DRAINED_NO_SAVING;
    }
    if (saving <= (double)candidate->move_cost)
        sp_phrase_add(message, "The saving would not pay for restarting its work.");
    else if (sp_saves_too_little(state, saving, (double)candidate->price, 0))
        sp_phrase_add(message, "The saving is less than consolidate.%s asks.",
                      saving < (double)state->min_saving_per_hour ? "min_saving_per_hour"
                                                                  : "min_saving");
    else
        sp_phrase_add(message, "No cheaper place was found for its work, within the limits, the "
                               "mins and the work's own rules.");
    return SCALEPLAN_NOT_DRAINED_NO_SAVING;
}

static sp_not_drained explain(const sp_drain_set *set, const char *unsettled, size_t replica) {
    const sp_consolidation *state = set->state;
    const sp_candidate *candidate = &state->candidates[replica];
    sp_not_drained entry = {.node = candidate->host};
    sp_phrase message = {.arena = state->arena};
    size_t budget = sp_spent_budget(state, set->budgets, replica);
    if (candidate->obstacle) {
        entry.reason = word_obstacle(state, candidate, &message);
    } else if (unsettled || candidate->needs_pending_node) {
        entry.reason = SCALEPLAN_NOT_DRAINED_UNSETTLED;
        sp_phrase_add(&message, "%s",
                      unsettled ? unsettled : "Its work would go to a node that is still pending.");
    } else if (budget != SP_NONE) {
        entry.reason = SCALEPLAN_NOT_DRAINED_BUDGET;
        word_budget(state, budget, &message);
    } else {
        entry.reason = word_estimate(state, set->sieve, replica, &message);
    }
    entry.message = message.text;
    return entry;
}

void sp_list_not_drained(sp_drain_set *set, const char *unsettled) {
    const sp_consolidation *state = set->state;
    size_t count = state->cluster->replica_count;
    double *keys = SP_NEW(state->arena, double, count);
    for (size_t i = 0; i < count; i++) {
        const sp_candidate *candidate = &state->candidates[state->by_id[i]];
        bool under_used = candidate->obstacle != SP_NOT_RUNNING &&
                          !set->is_chosen[state->by_id[i]] &&
                          candidate->waste >= SP_UNDER_USED * (double)candidate->price;
        keys[i] = under_used ? candidate->waste : -1;
        if (candidate->obstacle == SP_TOO_SOON)
            set->best.next_change_s =
                fmin(set->best.next_change_s, sp_settling_s(state, candidate->host));
    }
    sp_indices listed = sp_ranked(state->arena, state->by_id, keys, count);
    for (size_t i = 0; i < SP_MIN(listed.count, SP_NOT_DRAINED_LISTED); i++) {
        sp_not_drained entry = explain(set, unsettled, listed.at[i]);
        SP_PUSH(state->arena, set->best.not_drained, entry);
    }
}
