#include "plan/planner.h"

#include "base/sort.h"
#include "rules/likeness.h"

#include <math.h>
#include <string.h>

static sp_replica_status status_of(const sp_cluster *cluster, const sp_replica *replica,
                                   sp_likeness likeness) {
    sp_replica_status standing = {
        .idle_s = INFINITY,
        .removable = true,
        .pending = true,
        .times_out = true,
        .expired = true,
        .counts = replica->type != SP_NONE && !replica->head && !replica->outdated &&
                  !sp_replica_is_out(replica),
    };
    for (size_t h = 0; h < replica->node_count; h++) {
        const sp_node *node = &cluster->nodes[replica->nodes[h]];
        bool unknown = node->state == SCALEPLAN_STATE_FAILED && isnan(node->idle_s);
        standing.removable &= !node->busy && !node->head && !node->is_protected && !unknown;
        standing.pending &= node->state == SCALEPLAN_STATE_PENDING;
        if (node->state == SCALEPLAN_STATE_DRAINING)
            continue;
        standing.hosts++;
        standing.times_out &=
            node->state == SCALEPLAN_STATE_RUNNING && isfinite(node->idle_timeout_s);
        standing.expired &= node->idle_s >= node->idle_timeout_s;
        if (node->idle_s < standing.idle_s)
            standing.idle_s = node->idle_s;
    }
    standing.removable &= standing.hosts != 0;
    standing.times_out &= standing.removable;
    standing.expired &= standing.times_out;
    standing.like_new = standing.removable && standing.pending && likeness == SP_SAME;
    standing.stands_in = standing.removable && !standing.like_new && likeness != SP_UNLIKE;
    if (!standing.removable)
        standing.idle_s = -1;
    else if (standing.pending)
        standing.idle_s = INFINITY;
    return standing;
}

static int by_idleness(const void *context, size_t a, size_t b) {
    const sp_planner *planner = context;
    const sp_cluster *cluster = planner->cluster;
    int order = SP_ORDER(planner->statuses[a].idle_s, planner->statuses[b].idle_s);
    return order ? order
                 : strcmp(cluster->nodes[cluster->replicas[a].nodes[0]].id,
                          cluster->nodes[cluster->replicas[b].nodes[0]].id);
}

sp_planner *sp_planner_new(sp_arena *arena, sp_workspace *workspace, const sp_rules *rules) {
    const sp_cluster *cluster = rules->cluster;
    sp_planner *planner = SP_NEW(arena, sp_planner, 1);
    *planner = (sp_planner){
        .arena = arena,
        .model_arena = workspace->model_arena,
        .scratch = workspace->scratch,
        .rules = rules,
        .cluster = cluster,
        .callbacks = &workspace->callbacks,
        .blind = sp_record_integer(cluster->policy, SCALEPLAN_FIELD_SCHEDULER) ==
                 SCALEPLAN_SCHEDULER_BLIND,
        .level_count = 1 + rules->floors.shape_count + rules->demands.shape_count,
        .max_terminate = SP_NEW(arena, int64_t, 1 + cluster->quota_count),
    };
    for (size_t q = 0; q <= cluster->quota_count; q++)
        planner->max_terminate[q] = sp_record_integer(q ? cluster->quotas[q - 1] : cluster->policy,
                                                      SCALEPLAN_FIELD_MAX_TERMINATE);
    const sp_likeness *likeness = sp_likeness_to_types(arena, rules);
    planner->statuses = SP_NEW(arena, sp_replica_status, cluster->replica_count);
    for (size_t r = 0; r < cluster->replica_count; r++)
        planner->statuses[r] = status_of(cluster, &cluster->replicas[r], likeness[r]);
    planner->replica_order = sp_sorted(arena, cluster->replica_count, by_idleness, planner);
    return planner;
}

sp_situation sp_situation_now(sp_planner *planner) {
    const sp_cluster *cluster = planner->cluster;
    sp_situation situation = {
        .gone = SP_NEW(planner->arena, bool, cluster->replica_count),
        .coming = SP_NEW(planner->arena, int64_t, cluster->type_count),
        .available = SP_NEW(planner->arena, int64_t, cluster->type_count),
        .removed = SP_NEW(planner->arena, int64_t, 1 + cluster->quota_count),
    };
    for (size_t t = 0; t < cluster->type_count; t++) {
        situation.coming[t] = cluster->types[t].unlisted;
        situation.available[t] = cluster->types[t].available;
    }
    for (size_t r = 0; r < cluster->replica_count; r++)
        if (planner->statuses[r].like_new)
            situation.coming[cluster->replicas[r].type]++;
    return situation;
}

sp_situation sp_situation_copy(sp_planner *planner, sp_situation situation) {
    const sp_cluster *cluster = planner->cluster;
    situation.gone = SP_COPY(planner->arena, bool, situation.gone, cluster->replica_count);
    situation.coming = SP_COPY(planner->arena, int64_t, situation.coming, cluster->type_count);
    situation.available =
        SP_COPY(planner->arena, int64_t, situation.available, cluster->type_count);
    situation.removed =
        SP_COPY(planner->arena, int64_t, situation.removed, 1 + cluster->quota_count);
    return situation;
}

/* The budget `k` of those that cover the replica, or SP_NONE past the last. */
static size_t budget_of(const sp_cluster *cluster, size_t replica, size_t k) {
    size_t t = cluster->replicas[replica].type;
    if (!k)
        return 0;
    return t != SP_NONE && k <= cluster->types[t].quotas.count
               ? 1 + cluster->types[t].quotas.at[k - 1]
               : SP_NONE;
}

bool sp_may_remove(const sp_planner *planner, const int64_t *removed, size_t replica) {
    for (size_t k = 0, b; (b = budget_of(planner->cluster, replica, k)) != SP_NONE; k++)
        if (!sp_budget_allows(planner->max_terminate[b], removed[b],
                              planner->statuses[replica].hosts))
            return false;
    return true;
}

void sp_count_removal(const sp_planner *planner, int64_t *removed, size_t replica) {
    for (size_t k = 0, b; (b = budget_of(planner->cluster, replica, k)) != SP_NONE; k++)
        removed[b] += planner->statuses[replica].hosts;
}

void sp_situation_remove(const sp_planner *planner, sp_situation *situation, size_t replica) {
    situation->gone[replica] = true;
    sp_count_removal(planner, situation->removed, replica);
    if (planner->statuses[replica].like_new)
        situation->coming[planner->cluster->replicas[replica].type]--;
}

int64_t *sp_situation_counts(const sp_planner *planner, sp_arena *arena, sp_situation situation) {
    const sp_cluster *cluster = planner->cluster;
    int64_t *counts = SP_COPY(arena, int64_t, situation.coming, cluster->type_count);
    for (size_t r = 0; r < cluster->replica_count; r++)
        if (planner->statuses[r].counts && !planner->statuses[r].like_new && !situation.gone[r])
            counts[cluster->replicas[r].type]++;
    return counts;
}

sp_wide *sp_situation_charges(const sp_planner *planner, sp_arena *arena, sp_situation situation,
                              bool with_out) {
    const sp_cluster *cluster = planner->cluster;
    const sp_limits *limits = &planner->rules->limits;
    sp_wide *charged = SP_NEW(arena, sp_wide, limits->count);
    for (size_t r = 0; with_out && r < cluster->replica_count; r++)
        sp_charges_add(charged, limits->of_draining[r], 1);
    for (size_t t = 0; t < cluster->type_count; t++)
        sp_charges_add(charged, limits->of_types[t], situation.coming[t]);
    for (size_t r = 0; r < cluster->replica_count; r++)
        if (!situation.gone[r] && !planner->statuses[r].like_new &&
            (with_out || !sp_replica_is_out(&cluster->replicas[r])))
            sp_charges_add(charged, limits->of_replicas[r], 1);
    return charged;
}

bool sp_may_launch(const sp_planner *planner, sp_situation situation, const sp_wide *charged,
                   size_t type) {
    const sp_limits *limits = &planner->rules->limits;
    sp_charges charges = limits->of_types[type];
    for (size_t c = 0; c < charges.count; c++)
        if (charged[charges.at[c].row] + charges.at[c].amount > limits->at[charges.at[c].row].most)
            return false;
    return situation.available[type] > 0;
}
