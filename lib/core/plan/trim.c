#include "plan/trim.h"

#include "base/sort.h"
#include "plan/blind.h"
#include "plan/topology_binding.h"

typedef struct trimmer {
    sp_planner *planner;
    const sp_decision *decision;
    sp_trimmed result;
    int64_t budget, used; /* in nodes */
    const int64_t *wave;  /* from sp_first_wave; mins and floors do not wait for one */
} trimmer;

/* Launches as many of `wanted` more replicas as the budget allows, and returns how many. */
static int64_t grant(trimmer *work, size_t type, int64_t wanted) {
    int64_t hosts = work->planner->cluster->types[type].hosts;
    int64_t planned = work->decision->end.coming[type] - work->decision->start.coming[type];
    if (work->wave)
        planned = SP_MIN(planned, work->wave[type] - work->decision->at_hand[type]);
    int64_t allowed = SP_MAX(work->budget - work->used, 0) / hosts;
    allowed += !allowed && sp_budget_allows(work->budget, work->used, hosts);
    allowed = work->budget == SP_UNLIMITED ? SP_UNLIMITED : allowed;
    int64_t granted =
        SP_MAX(SP_MIN(SP_MIN(wanted, allowed), planned - work->result.launch[type]), 0);
    work->result.launch[type] += granted;
    work->used += work->budget == SP_UNLIMITED ? 0 : granted * hosts;
    return granted;
}

static void grant_mins(trimmer *work) {
    sp_planner *planner = work->planner;
    const int64_t *counts = sp_situation_counts(planner, planner->arena, work->decision->end);
    for (size_t k = 0; k < planner->cluster->type_count; k++) {
        size_t t = planner->rules->type_order[k];
        int64_t planned = work->decision->end.coming[t] - work->decision->start.coming[t];
        int64_t lacking = SP_MAX(planner->cluster->types[t].min - (counts[t] - planned), 0);
        work->result.min_missing[t] = lacking - grant(work, t, lacking);
        work->result.min_deferred[t] = planned >= lacking;
    }
}

/* Batches are then in an order that the problem's lists do not sway. */
static int by_priority(const void *context, size_t a, size_t b) {
    const sp_batch *batches = context;
    if ((batches[a].type == SP_NONE) != (batches[b].type == SP_NONE))
        return batches[a].type == SP_NONE ? -1 : 1;
    return SP_ORDER(batches[b].priority, batches[a].priority);
}

void sp_count_copies(const sp_batch *batch, int64_t *copies) {
    for (size_t s = 0; s < batch->host_pattern_count; s++)
        for (size_t p = 0; p < batch->host_patterns[s].entry_count; p++)
            copies[batch->host_patterns[s].entries[p].item] +=
                batch->replicas * batch->host_patterns[s].count *
                batch->host_patterns[s].entries[p].count;
}

void sp_share_out(const sp_work *asked, const int64_t *planned, int64_t *copies, int64_t *served) {
    for (size_t k = 0; k < asked->gang_count; k++) {
        const sp_gang *gang = &asked->gangs[asked->gang_order[k]];
        int64_t planned_copies = 0;
        for (size_t m = gang->first_member; m < gang->first_member + gang->member_count; m++)
            planned_copies += planned[m];
        if (planned_copies && sp_gang_take_copies(asked, gang, copies))
            for (size_t m = gang->first_member; m < gang->first_member + gang->member_count; m++)
                served[m] = planned[m];
    }
    for (size_t s = 0; s < asked->shape_count; s++) {
        const sp_shape *shape = &asked->shapes[s];
        for (size_t m = 0; !shape->of_gangs && m < shape->member_count; m++) {
            served[shape->members[m]] = SP_MIN(planned[shape->members[m]], copies[s]);
            copies[s] -= served[shape->members[m]];
        }
    }
}

static sp_serving trim_serving(trimmer *work, const sp_work *asked, const sp_serving *planned) {
    sp_arena *arena = work->planner->arena;
    sp_serving kept = {.served = SP_NEW(arena, int64_t, asked->member_count)};
    int64_t *taken = SP_NEW(arena, int64_t, work->planner->cluster->type_count);
    int64_t *copies = SP_NEW(arena, int64_t, asked->shape_count);
    const size_t *order =
        sp_sorted(arena, planned->batches.count, by_priority, planned->batches.at);
    for (size_t k = 0; k < planned->batches.count; k++) {
        sp_batch batch = planned->batches.at[order[k]];
        if (batch.type != SP_NONE) {
            size_t t = batch.type;
            int64_t at_hand = work->decision->at_hand[t] + work->result.launch[t] - taken[t];
            at_hand += grant(work, t, batch.replicas - at_hand);
            batch.replicas = SP_MIN(batch.replicas, at_hand);
            taken[t] += batch.replicas;
        }
        sp_count_copies(&batch, copies);
        if (batch.replicas)
            SP_PUSH(arena, kept.batches, batch);
    }
    sp_share_out(asked, planned->served, copies, kept.served);
    return kept;
}

/* Without the launches that wait, some copies may no longer bind. */
static void keep_what_binds(trimmer *work) {
    sp_planner *planner = work->planner;
    sp_fleet fleet = sp_fleet_of(planner, work->decision->end, work->decision->standing_in);
    for (size_t t = 0; t < planner->cluster->type_count; t++)
        fleet.fresh[t] = work->decision->at_hand[t] + work->result.launch[t];
    sp_bound_serving bound = sp_bind(planner->arena, planner->rules, fleet, &work->result.demands);
    sp_drop_empty_batches(&bound.serving);
    work->result.demands = bound.dropped ? bound.serving : work->result.demands;
}

sp_trimmed sp_trim(sp_planner *planner, const sp_decision *decision) {
    const sp_cluster *cluster = planner->cluster;
    trimmer work = {
        .planner = planner,
        .decision = decision,
        .budget = sp_record_integer(cluster->policy, SCALEPLAN_FIELD_MAX_LAUNCH),
    };
    work.result.launch = SP_NEW(planner->arena, int64_t, cluster->type_count);
    work.result.min_missing = SP_NEW(planner->arena, int64_t, cluster->type_count);
    work.result.min_deferred = SP_NEW(planner->arena, bool, cluster->type_count);
    grant_mins(&work);
    work.result.floors = trim_serving(&work, &planner->rules->floors, &decision->outcome->floors);
    work.wave = sp_first_wave(planner, decision);
    work.result.demands =
        trim_serving(&work, &planner->rules->demands, &decision->outcome->demands);
    /* The last step's packing may leave a replica empty that it takes to settle. */
    for (size_t k = 0; k < cluster->type_count; k++)
        grant(&work, planner->rules->type_order[k], SP_UNLIMITED);
    if (planner->rules->demands.topology)
        keep_what_binds(&work);
    return work.result;
}
