#include "adaptive/adaptive.h"

#include <math.h>

static bool says_blind(const scaleplan_record *record) {
    return record &&
           sp_record_integer(record, SCALEPLAN_FIELD_SCHEDULER) == SCALEPLAN_SCHEDULER_BLIND;
}

sp_adaptive *sp_adaptive_new(sp_arena *arena, sp_workspace *workspace, sp_rules *rules) {
    const sp_cluster *cluster = rules->cluster;
    const scaleplan_record *policy =
        scaleplan_record_at(cluster->policy, SCALEPLAN_FIELD_ADAPTIVE, 0);
    if (!policy)
        return NULL;
    const scaleplan_record *forecast =
        scaleplan_record_at(cluster->problem->tree.root, SCALEPLAN_FIELD_FORECAST, 0);
    sp_adaptive adaptive = {
        .arena = arena,
        .workspace = workspace,
        .cluster = cluster,
        .policy = policy,
        .forecast = forecast,
        .blind = says_blind(cluster->policy) || says_blind(forecast),
        .spares = SP_NEW(arena, const scaleplan_record *, cluster->type_count),
    };
    rules->demands.prefers_cheap = !adaptive.blind;
    sp_list spares = sp_record_list(forecast, SCALEPLAN_FIELD_SPARES);
    for (size_t i = 0; i < spares.count && !adaptive.blind; i++) {
        size_t t = sp_named_in(&cluster->type_names, spares.at[i].record, SCALEPLAN_FIELD_TYPE);
        if (t != SP_NONE)
            adaptive.spares[t] = spares.at[i].record;
        rules->demands.prefers_running = true;
    }
    return SP_COPY(arena, sp_adaptive, &adaptive, 1);
}

double sp_dominant_share(const sp_host *host, const scaleplan_record *demand) {
    sp_list needs = sp_record_list(demand, SCALEPLAN_FIELD_RESOURCES);
    double share = 0;
    for (size_t i = 0; i < needs.count && share <= 1; i++) {
        if (!needs.at[i].amount)
            continue;
        int64_t offered = sp_host_amount(host, needs.at[i].key);
        share = offered ? fmax(share, (double)needs.at[i].amount / (double)offered) : INFINITY;
    }
    return share;
}

bool sp_has_held_work(const sp_cluster *cluster) {
    const sp_value *least = sp_record_value(cluster->policy, SCALEPLAN_FIELD_MIN_PRIORITY);
    const scaleplan_field lists[] = {SCALEPLAN_FIELD_DEMANDS, SCALEPLAN_FIELD_GANGS};
    for (size_t l = 0; least && l < sizeof lists / sizeof *lists; l++) {
        sp_list work = sp_record_list(cluster->problem->tree.root, lists[l]);
        for (size_t i = 0; i < work.count; i++)
            if (scaleplan_record_number(work.at[i].record, SCALEPLAN_FIELD_PRIORITY) <
                least->number)
                return true;
    }
    return false;
}

sp_number_text sp_rough(double number) {
    double scale = 1;
    while (number * scale < 100 && scale < 1e9)
        scale *= 10;
    return sp_number(floor(number * scale + 0.5) / scale);
}

static bool serves_the_same(const sp_result *a, const sp_result *b) {
    bool same = a->unmet.count == b->unmet.count;
    for (size_t i = 0; same && i < a->unmet.count; i++)
        same = a->unmet.at[i].kind == b->unmet.at[i].kind &&
               a->unmet.at[i].index == b->unmet.at[i].index &&
               a->unmet.at[i].count == b->unmet.at[i].count &&
               a->unmet.at[i].reason == b->unmet.at[i].reason;
    return same;
}

bool sp_replan(sp_adaptive *adaptive, sp_rules rules, sp_result *result) {
    adaptive->workspace->callbacks.progress = NULL;
    sp_result other = sp_plan(adaptive->arena, adaptive->workspace,
                              SP_COPY(adaptive->arena, sp_rules, &rules, 1), NULL);
    if (!serves_the_same(result, &other))
        return false;
    /* Its own bound would hold only for plans that follow the same preferences. */
    other.bound = SP_MIN(result->bound, other.cost);
    *result = other;
    return true;
}

void sp_adaptive_place(sp_adaptive *adaptive, sp_result *result) {
    if (!adaptive || adaptive->blind)
        return;
    /* Where work can move, a slot that turns out dear is put right later. */
    if (!sp_record_value(adaptive->cluster->policy, SCALEPLAN_FIELD_CONSOLIDATE))
        sp_decline_dear_slots(adaptive, result);
    sp_terminate_others_first(adaptive, result);
}

void sp_adaptive_finish(sp_adaptive *adaptive, sp_result *result) {
    if (!adaptive)
        return;
    sp_explain_moves(adaptive, result);
    sp_hold_spares(adaptive, result);
    if (!adaptive->blind)
        return;
    sp_choice choice = {
        .reason = SCALEPLAN_CHOICE_BLIND,
        .message = says_blind(adaptive->cluster->policy)
                       ? "The scheduler is blind, so no spare is held and no slot is passed over."
                       : "Most work starts where no plan put it, so no spare is held and no slot "
                         "is passed over."};
    SP_PUSH(adaptive->arena, adaptive->choices, choice);
}
