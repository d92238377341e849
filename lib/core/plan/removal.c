/* What goes whatever the demand: the failed, the outdated, and what is over a limit. */
#include "plan/planner.h"

typedef struct remover {
    sp_planner *planner;
    sp_decision *decision;
    sp_wide *charged;
    int64_t *counts;
    bool spares_mins;
} remover;

static bool try_removing(remover *work, size_t replica, scaleplan_terminate_reason reason) {
    const sp_replica_status *standing = &work->planner->statuses[replica];
    sp_situation *situation = &work->decision->start;
    if (!standing->removable || situation->gone[replica] ||
        !sp_may_remove(work->planner, situation->removed, replica))
        return false;
    sp_situation_remove(work->planner, situation, replica);
    work->decision->reasons[replica] = reason;
    return true;
}

/* How many with these charges must go to bring their limits back. */
static sp_wide excess(const remover *work, sp_charges charges) {
    sp_wide most = 0;
    for (size_t c = 0; c < charges.count; c++) {
        sp_charge charge = charges.at[c];
        sp_wide over = work->charged[charge.row] - work->planner->rules->limits.at[charge.row].most;
        if (over > 0)
            most = SP_MAX(most, (over + charge.amount - 1) / charge.amount);
    }
    return most;
}

static int64_t above_min(const remover *work, size_t type) {
    return work->spares_mins
               ? SP_MAX(work->counts[type] - work->planner->cluster->types[type].min, 0)
               : SP_UNLIMITED;
}

static void cancel_orders(remover *work) {
    const sp_planner *planner = work->planner;
    for (size_t k = 0; k < planner->cluster->type_count; k++) {
        size_t t = planner->rules->type_order[k];
        int64_t open = planner->cluster->types[t].unlisted - work->decision->cancelled[t];
        int64_t most = SP_MIN(open, above_min(work, t));
        sp_wide over = most ? excess(work, planner->rules->limits.of_types[t]) : 0;
        int64_t cancelled = (int64_t)SP_MIN(over, most);
        work->decision->cancelled[t] += cancelled;
        work->decision->start.coming[t] -= cancelled;
        work->counts[t] -= cancelled;
        sp_charges_add(work->charged, planner->rules->limits.of_types[t], -cancelled);
    }
}

static void remove_excess(remover *work) {
    const sp_planner *planner = work->planner;
    cancel_orders(work);
    for (size_t k = planner->cluster->replica_count; k--;) {
        size_t r = planner->replica_order[k];
        const sp_replica *replica = &planner->cluster->replicas[r];
        bool counts = planner->statuses[r].counts;
        if (sp_replica_is_out(replica) || !excess(work, planner->rules->limits.of_replicas[r]) ||
            (counts && !above_min(work, replica->type)) ||
            !try_removing(work, r, SCALEPLAN_TERMINATE_OVER_LIMIT))
            continue;
        sp_charges_add(work->charged, planner->rules->limits.of_replicas[r], -1);
        if (counts)
            work->counts[replica->type]--;
    }
}

/* Idle nodes are left for the trial to decide, since moved work may have a use for them. */
static void repeat_removals(sp_planner *planner, sp_decision *decision, const sp_result *base) {
    for (size_t n = 0; n < planner->cluster->node_count; n++) {
        size_t r = planner->cluster->nodes[n].replica;
        if (base->nodes[n].action == SP_TERMINATE &&
            base->nodes[n].reason != SCALEPLAN_TERMINATE_IDLE && !decision->start.gone[r]) {
            sp_situation_remove(planner, &decision->start, r);
            decision->reasons[r] = (scaleplan_terminate_reason)base->nodes[n].reason;
        }
    }
}

sp_decision sp_remove_unwanted(sp_planner *planner, const sp_result *base) {
    const sp_cluster *cluster = planner->cluster;
    sp_decision decision = {
        .start = sp_situation_now(planner),
        .reasons = SP_NEW(planner->arena, scaleplan_terminate_reason, cluster->replica_count),
        .cancelled = SP_NEW(planner->arena, int64_t, cluster->type_count),
    };
    if (base)
        repeat_removals(planner, &decision, base);
    remover work = {.planner = planner, .decision = &decision, .spares_mins = true};
    for (size_t k = cluster->replica_count; k--;) {
        size_t r = planner->replica_order[k];
        if (cluster->replicas[r].failed)
            try_removing(&work, r, SCALEPLAN_TERMINATE_FAILED);
        else if (cluster->replicas[r].outdated)
            try_removing(&work, r, SCALEPLAN_TERMINATE_OUTDATED);
    }
    work.charged = sp_situation_charges(planner, planner->arena, decision.start, false);
    work.counts = sp_situation_counts(planner, planner->arena, decision.start);
    remove_excess(&work);
    work.spares_mins = false;
    remove_excess(&work);
    return decision;
}
