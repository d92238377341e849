#include "consolidate/candidates.h"

#include "base/sort.h"
#include "pack/tuning.h"
#include "problem/fields.h"

#include <math.h>
#include <string.h>

/* Each resource is taken to cost as much as another. */
static double waste_of(const sp_node *node) {
    double fullness = 0, count = 0;
    for (size_t i = 0; i < node->host.resources.count; i++) {
        const sp_entry *offer = &node->host.resources.at[i];
        /* In thousandths, whose sum is exact in any order. */
        if (offer->amount > 0)
            fullness += floor(
                1000 * fmin(1, (double)sp_node_used(node, offer->key) / (double)offer->amount));
        count += offer->amount > 0 ? 1000 : 0;
    }
    return (double)node->price * (1 - fullness / fmax(1, count));
}

double sp_settling_s(const sp_consolidation *state, size_t index) {
    const sp_node *node = &state->cluster->nodes[index];
    const sp_value *own = node->type == SP_NONE
                              ? NULL
                              : sp_record_value(state->cluster->types[node->type].record,
                                                SCALEPLAN_FIELD_CONSOLIDATE_AFTER_S);
    const sp_value *unchanged = sp_record_value(node->record, SCALEPLAN_FIELD_UNCHANGED_S);
    double after_s = own ? own->number : state->after_s;
    return after_s >= SP_MOST_SECONDS ? INFINITY : after_s - (unchanged ? unchanged->number : 0);
}

static sp_obstacle obstacle_of_work(const sp_node *node, const char **fixed) {
    sp_list workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS);
    int64_t copies = 0;
    for (size_t i = 0; i < workloads.count; i++) {
        const scaleplan_record *workload = workloads.at[i].record;
        const char *id = scaleplan_record_text(workload, SCALEPLAN_FIELD_ID);
        if (scaleplan_record_flag(workload, SCALEPLAN_FIELD_DAEMON))
            continue;
        if (!scaleplan_record_flag(workload, SCALEPLAN_FIELD_MOVABLE) &&
            (!*fixed || strcmp(id, *fixed) < 0))
            *fixed = id;
        copies += sp_record_integer(workload, SCALEPLAN_FIELD_COUNT);
    }
    return *fixed                            ? SP_FIXED_WORK
           : node->busy && !copies           ? SP_UNLISTED_WORK
           : copies > SP_MOST_DRAINED_COPIES ? SP_TOO_MANY_COPIES
                                             : SP_NO_OBSTACLE;
}

static sp_obstacle obstacle_of_host(const sp_consolidation *state, size_t index, bool anchors,
                                    const char **fixed) {
    const sp_node *node = &state->cluster->nodes[index];
    if (node->state != SCALEPLAN_STATE_RUNNING)
        return SP_NOT_RUNNING;
    if (node->head || node->is_protected)
        return node->head ? SP_IS_HEAD : SP_IS_PROTECTED;
    sp_obstacle obstacle = anchors ? SP_ANCHORS_GANG : obstacle_of_work(node, fixed);
    return !obstacle && node->busy && sp_settling_s(state, index) > 0 ? SP_TOO_SOON : obstacle;
}

static sp_candidate candidate_of(const sp_consolidation *state, const sp_replica *replica,
                                 const bool *anchors, const sp_wide *move_costs) {
    sp_candidate candidate = {.host = replica->nodes[0]};
    bool busy = false;
    for (size_t h = 0; h < replica->node_count; h++) {
        size_t index = replica->nodes[h];
        const sp_node *node = &state->cluster->nodes[index];
        const char *fixed = NULL;
        sp_obstacle obstacle = obstacle_of_host(state, index, anchors[index], &fixed);
        if (obstacle && (!candidate.obstacle || obstacle < candidate.obstacle)) {
            candidate.obstacle = obstacle;
            candidate.host = index;
            candidate.workload = fixed;
        }
        busy |= node->busy;
        candidate.price += node->price;
        candidate.waste += waste_of(node);
        candidate.move_cost += move_costs ? move_costs[index] : 0;
    }
    /* The hosts that are missing from a replica may hold anything. */
    if (!busy || !candidate.price || replica->type == SP_NONE ||
        (int64_t)replica->node_count != state->cluster->types[replica->type].hosts)
        candidate.obstacle = SP_NOT_RUNNING;
    return candidate;
}

/* A gang's `placed` nodes hold bundles that the missing ones must join. */
static bool *find_anchors(sp_arena *arena, const sp_cluster *cluster) {
    bool *anchors = SP_NEW(arena, bool, cluster->node_count);
    sp_list gangs = sp_record_list(scaleplan_problem_root(cluster->problem), SCALEPLAN_FIELD_GANGS);
    for (size_t i = 0; i < gangs.count; i++) {
        sp_list placed = sp_record_list(gangs.at[i].record, SCALEPLAN_FIELD_PLACED);
        for (size_t j = 0; j < placed.count; j++) {
            size_t node = sp_names_find(&cluster->node_ids, placed.at[j].text);
            if (node != SP_NONE)
                anchors[node] = true;
        }
    }
    return anchors;
}

/* Nodes that are draining count toward max_nodes, and the plan's terminations toward quotas. */
static int64_t *read_budgets(const sp_consolidation *state) {
    const sp_cluster *cluster = state->cluster;
    int64_t *budgets = SP_NEW(state->arena, int64_t, 1 + cluster->quota_count);
    budgets[0] = state->max_nodes;
    for (size_t q = 0; q < cluster->quota_count; q++)
        budgets[1 + q] = sp_record_integer(cluster->quotas[q], SCALEPLAN_FIELD_MAX_TERMINATE);
    for (size_t n = 0; n < cluster->node_count; n++) {
        const sp_node *node = &cluster->nodes[n];
        budgets[0] -= node->state == SCALEPLAN_STATE_DRAINING;
        if (state->base->nodes[n].action != SP_TERMINATE || node->type == SP_NONE)
            continue;
        for (size_t k = 0; k < cluster->types[node->type].quotas.count; k++)
            budgets[1 + cluster->types[node->type].quotas.at[k]]--;
    }
    return budgets;
}

size_t sp_spent_budget(const sp_consolidation *state, const int64_t *budgets, size_t replica) {
    const sp_type *type = &state->cluster->types[state->cluster->replicas[replica].type];
    for (size_t k = 0; k < type->quotas.count; k++)
        if (budgets[1 + type->quotas.at[k]] < type->hosts)
            return 1 + type->quotas.at[k];
    return budgets[0] < type->hosts ? 0 : SP_NONE;
}

void sp_spend_budgets(const sp_consolidation *state, int64_t *budgets, size_t replica) {
    const sp_type *type = &state->cluster->types[state->cluster->replicas[replica].type];
    budgets[0] -= type->hosts;
    for (size_t k = 0; k < type->quotas.count; k++)
        budgets[1 + type->quotas.at[k]] -= type->hosts;
}

bool sp_room_has_a_price(const sp_consolidation *state, size_t node) {
    sp_node_result fate = state->base->nodes[node];
    return fate.action == SP_TERMINATE ||
           (fate.action == SP_KEEP &&
            (fate.reason == SCALEPLAN_KEPT_NOT_YET || fate.reason == SCALEPLAN_KEPT_DEFERRED)) ||
           (state->pays_for_moves && !state->cluster->nodes[node].busy);
}

sp_indices sp_ranked(sp_arena *arena, const size_t *replicas, const double *keys, size_t count) {
    sp_indices list = {0};
    const size_t *order = sp_sorted_by_key(arena, count, keys);
    for (size_t i = 0; i < count && keys[order[i]] >= 0; i++)
        SP_PUSH(arena, list, replicas[order[i]]);
    return list;
}

static int by_id(const void *context, size_t a, size_t b) {
    const sp_cluster *cluster = context;
    return strcmp(cluster->nodes[cluster->replicas[a].nodes[0]].id,
                  cluster->nodes[cluster->replicas[b].nodes[0]].id);
}

sp_consolidation sp_consolidation_new(sp_arena *arena, const sp_result *base,
                                      const scaleplan_record *policy, const sp_wide *move_costs) {
    const sp_cluster *cluster = base->rules->cluster;
    sp_consolidation state = {
        .arena = arena,
        .cluster = cluster,
        .base = base,
        .min_saving = scaleplan_record_number(policy, SCALEPLAN_FIELD_MIN_SAVING),
        .min_saving_per_hour = sp_price_from_number(
            scaleplan_record_number(policy, SCALEPLAN_FIELD_MIN_SAVING_PER_HOUR)),
        .after_s = scaleplan_record_number(policy, SCALEPLAN_FIELD_AFTER_S),
        .pays_for_moves = move_costs != NULL,
        .candidates = SP_NEW(arena, sp_candidate, cluster->replica_count),
        .by_id = sp_sorted(arena, cluster->replica_count, by_id, cluster),
        .max_nodes = sp_record_integer(policy, SCALEPLAN_FIELD_MAX_NODES),
    };
    state.budgets = read_budgets(&state);
    const bool *anchors = find_anchors(arena, cluster);
    double *keys = SP_NEW(arena, double, cluster->replica_count);
    for (size_t i = 0; i < cluster->replica_count; i++) {
        size_t r = state.by_id[i];
        sp_candidate *candidate = &state.candidates[r];
        *candidate = candidate_of(&state, &cluster->replicas[r], anchors, move_costs);
        bool may_go = !candidate->obstacle && candidate->move_cost < candidate->price &&
                      sp_spent_budget(&state, state.budgets, r) == SP_NONE;
        keys[i] = may_go ? fmax(candidate->waste - (double)candidate->move_cost, 0) : -1;
    }
    state.wasteful = sp_ranked(arena, state.by_id, keys, cluster->replica_count);
    return state;
}
