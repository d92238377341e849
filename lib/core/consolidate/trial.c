/* The problem of one trial, and what its plan would save. */
#include "base/phrase.h"
#include "consolidate/consolidate.h"

#include <string.h>

/* max_per_node counts by id, so such workloads keep theirs, and share one demand. */
static const char *demand_id(const sp_consolidation *state, const sp_mover *mover) {
    const char *id = scaleplan_record_text(mover->workload, SCALEPLAN_FIELD_ID);
    if (id && scaleplan_record_has(mover->workload, SCALEPLAN_FIELD_MAX_PER_NODE))
        return id;
    sp_phrase unique = {.arena = state->arena};
    sp_phrase_add(&unique, "moved/%s/%zu", mover->from->id, mover->index);
    return unique.text;
}

static void add_mover(const sp_consolidation *state, sp_trial *trial, scaleplan_record *problem,
                      sp_mover mover) {
    const char *id = demand_id(state, &mover);
    size_t own = trial->movers.count, first = sp_names_put(state->arena, &trial->demands, id, own);
    if (first == own) {
        mover.demand = scaleplan_record_add(problem, SCALEPLAN_FIELD_DEMANDS);
        scaleplan_record_merge(mover.demand, mover.workload);
        scaleplan_record_set_text(mover.demand, SCALEPLAN_FIELD_ID, id);
        /* A trial counts only if all its work is served, so ranks would only slow the search. */
        scaleplan_record_clear(mover.demand, SCALEPLAN_FIELD_PRIORITY);
    } else {
        sp_mover *leader = &trial->movers.at[first];
        mover.next = leader->next;
        leader->next = own;
        scaleplan_record_set_number(leader->demand, SCALEPLAN_FIELD_COUNT,
                                    scaleplan_record_number(leader->demand, SCALEPLAN_FIELD_COUNT) +
                                        (double)mover.left);
    }
    SP_PUSH(state->arena, trial->movers, mover);
}

static void add_movers(const sp_consolidation *state, sp_trial *trial, scaleplan_record *problem,
                       const sp_node *node) {
    sp_list workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t i = 0; i < workloads.count; i++) {
        const scaleplan_record *workload = workloads.at[i].record;
        int64_t count = sp_record_integer(workload, SCALEPLAN_FIELD_COUNT);
        if (count > 0 && !scaleplan_record_flag(workload, SCALEPLAN_FIELD_DAEMON))
            add_mover(state, trial, problem, (sp_mover){node, workload, NULL, i, count, SP_NONE});
    }
}

/* What the plan terminates anyway is left out, so the trial is what the next round would see. */
static void write_nodes(const sp_consolidation *state, const sp_trial *trial,
                        scaleplan_record *problem) {
    const sp_cluster *cluster = state->cluster;
    bool *drained = SP_NEW(state->arena, bool, cluster->node_count);
    for (size_t i = 0; i < trial->drained.count; i++)
        drained[trial->drained.at[i]] = true;
    for (size_t i = 0; i < cluster->node_count; i++) {
        if (state->terminated[i])
            continue;
        scaleplan_record *node = scaleplan_record_add(problem, SCALEPLAN_FIELD_NODES);
        scaleplan_record_merge(node, cluster->nodes[i].record);
        if (drained[i])
            scaleplan_record_set_number(node, SCALEPLAN_FIELD_STATE, SCALEPLAN_STATE_DRAINING);
    }
}

void sp_copy_records(scaleplan_record *to, const scaleplan_record *from, scaleplan_field list) {
    sp_list records = sp_record_list(from, list);
    for (size_t i = 0; i < records.count; i++)
        scaleplan_record_merge(scaleplan_record_add(to, list), records.at[i].record);
}

void sp_write_trial(const sp_consolidation *state, sp_trial *trial, scaleplan_record *problem) {
    const scaleplan_record *given = scaleplan_problem_root(state->cluster->problem);
    scaleplan_record *policy = scaleplan_record_add(problem, SCALEPLAN_FIELD_POLICY);
    scaleplan_record_merge(policy, state->cluster->policy);
    scaleplan_record_clear(policy, SCALEPLAN_FIELD_CONSOLIDATE);
    scaleplan_record_clear(policy, SCALEPLAN_FIELD_SCHEDULER);
    for (size_t i = 0; i < state->cluster->type_count; i++) {
        scaleplan_record *type = scaleplan_record_add(problem, SCALEPLAN_FIELD_NODE_TYPES);
        scaleplan_record_merge(type, state->cluster->types[i].record);
        scaleplan_record_clear(type, SCALEPLAN_FIELD_ORDERED);
    }
    sp_copy_records(problem, given, SCALEPLAN_FIELD_DEMANDS);
    sp_copy_records(problem, given, SCALEPLAN_FIELD_GANGS);
    sp_copy_records(problem, given, SCALEPLAN_FIELD_FLOORS);
    write_nodes(state, trial, problem);
    for (size_t i = 0; i < trial->drained.count; i++)
        add_movers(state, trial, problem, &state->cluster->nodes[trial->drained.at[i]]);
}

static bool leaves_the_same_unmet(const scaleplan_record *base, const scaleplan_record *plan) {
    sp_list before = sp_record_list(base, SCALEPLAN_FIELD_UNMET);
    sp_list after = sp_record_list(plan, SCALEPLAN_FIELD_UNMET);
    bool same = before.count == after.count;
    for (size_t i = 0; same && i < before.count && i < after.count; i++)
        same = strcmp(scaleplan_record_text(before.at[i].record, SCALEPLAN_FIELD_ID),
                      scaleplan_record_text(after.at[i].record, SCALEPLAN_FIELD_ID)) == 0 &&
               sp_record_integer(before.at[i].record, SCALEPLAN_FIELD_COUNT) ==
                   sp_record_integer(after.at[i].record, SCALEPLAN_FIELD_COUNT);
    return same;
}

/* Room on a node that would have timed out is not free. */
static sp_wide price_of_reprieves(const sp_consolidation *state, const scaleplan_record *plan) {
    sp_list kept = sp_record_list(plan, SCALEPLAN_FIELD_KEPT);
    sp_wide price = 0;
    for (size_t i = 0; i < kept.count; i++) {
        size_t node = sp_node_in(state->cluster, kept.at[i].record);
        if (state->expiring[node] && !sp_is_expiring(kept.at[i].record))
            price += state->cluster->nodes[node].price;
    }
    return price;
}

bool sp_judge_trial(const sp_consolidation *state, sp_trial *trial) {
    const scaleplan_record *plan = scaleplan_plan_root(trial->plan);
    for (size_t i = 0; i < trial->drained.count; i++)
        trial->price += state->cluster->nodes[trial->drained.at[i]].price;
    trial->saving = trial->price - price_of_reprieves(state, plan);
    sp_list launches = sp_record_list(plan, SCALEPLAN_FIELD_LAUNCH);
    for (size_t i = 0; i < launches.count; i++) {
        const sp_type *type =
            &state->cluster->types[sp_type_in(state->cluster, launches.at[i].record)];
        trial->saving -= (sp_wide)type->price * type->hosts *
                         sp_record_integer(launches.at[i].record, SCALEPLAN_FIELD_COUNT);
    }
    return !sp_record_list(plan, SCALEPLAN_FIELD_TERMINATE).count &&
           leaves_the_same_unmet(state->base, plan);
}
