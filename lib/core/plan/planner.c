#include "plan/planner.h"

#include "base/sort.h"

#include <math.h>
#include <string.h>

static bool is_like_new(const sp_node *node) {
    static const scaleplan_field own[] = {SCALEPLAN_FIELD_RESOURCES, SCALEPLAN_FIELD_TAINTS};
    for (size_t f = 0; f < sizeof own / sizeof *own; f++)
        if (sp_record_value(node->record, own[f]))
            return false;
    return !node->outdated && !sp_record_list(node->record, SCALEPLAN_FIELD_LABELS).count &&
           !sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS).count;
}

static sp_standing standing_of(const sp_cluster *cluster, const sp_replica *replica) {
    sp_standing standing = {
        .idle_s = INFINITY,
        .removable = true,
        .pending = true,
        .times_out = true,
        .expired = true,
        .counts = replica->type != SP_NONE && !replica->head && !replica->outdated &&
                  !sp_replica_is_out(replica),
        .like_new = replica->type != SP_NONE &&
                    (int64_t)replica->node_count == cluster->types[replica->type].hosts,
    };
    for (size_t h = 0; h < replica->node_count; h++) {
        const sp_node *node = &cluster->nodes[replica->nodes[h]];
        bool unknown = node->state == SCALEPLAN_STATE_FAILED && isnan(node->idle_s);
        standing.removable &= !node->busy && !node->head && !node->is_protected && !unknown;
        standing.pending &= node->state == SCALEPLAN_STATE_PENDING;
        standing.like_new &= standing.pending && is_like_new(node);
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
    standing.like_new &= standing.removable;
    if (!standing.removable)
        standing.idle_s = -1;
    else if (standing.pending)
        standing.idle_s = INFINITY;
    return standing;
}

static void read_standings(sp_planner *planner) {
    const sp_cluster *cluster = planner->cluster;
    planner->standings = SP_NEW(planner->arena, sp_standing, cluster->replica_count);
    for (size_t r = 0; r < cluster->replica_count; r++)
        planner->standings[r] = standing_of(cluster, &cluster->replicas[r]);
    for (size_t g = 0; g < planner->rules->demands.gang_count; g++) {
        sp_list placed =
            sp_record_list(planner->rules->demands.gangs[g].record, SCALEPLAN_FIELD_PLACED);
        for (size_t p = 0; p < placed.count; p++) {
            size_t node = sp_names_find(&cluster->node_ids, placed.at[p].text);
            planner->standings[cluster->nodes[node].replica].like_new = false;
        }
    }
}

static int by_idleness(const void *context, size_t a, size_t b) {
    const sp_planner *planner = context;
    const sp_cluster *cluster = planner->cluster;
    int order = SP_ORDER(planner->standings[a].idle_s, planner->standings[b].idle_s);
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
        .max_terminate = sp_record_integer(cluster->policy, SCALEPLAN_FIELD_MAX_TERMINATE),
    };
    read_standings(planner);
    planner->replica_order = sp_sorted(arena, cluster->replica_count, by_idleness, planner);
    return planner;
}

sp_situation sp_situation_now(sp_planner *planner) {
    const sp_cluster *cluster = planner->cluster;
    sp_situation situation = {
        .gone = SP_NEW(planner->arena, bool, cluster->replica_count),
        .coming = SP_NEW(planner->arena, int64_t, cluster->type_count),
        .available = SP_NEW(planner->arena, int64_t, cluster->type_count),
    };
    for (size_t t = 0; t < cluster->type_count; t++) {
        situation.coming[t] = cluster->types[t].unlisted;
        situation.available[t] = cluster->types[t].available;
    }
    for (size_t r = 0; r < cluster->replica_count; r++)
        if (planner->standings[r].like_new)
            situation.coming[cluster->replicas[r].type]++;
    return situation;
}

sp_situation sp_situation_copy(sp_planner *planner, sp_situation situation) {
    const sp_cluster *cluster = planner->cluster;
    situation.gone = SP_COPY(planner->arena, bool, situation.gone, cluster->replica_count);
    situation.coming = SP_COPY(planner->arena, int64_t, situation.coming, cluster->type_count);
    situation.available =
        SP_COPY(planner->arena, int64_t, situation.available, cluster->type_count);
    return situation;
}

void sp_situation_remove(const sp_planner *planner, sp_situation *situation, size_t replica) {
    situation->gone[replica] = true;
    situation->removed += planner->standings[replica].hosts;
    if (planner->standings[replica].like_new)
        situation->coming[planner->cluster->replicas[replica].type]--;
}

int64_t *sp_situation_counts(const sp_planner *planner, sp_arena *arena, sp_situation situation) {
    const sp_cluster *cluster = planner->cluster;
    int64_t *counts = SP_COPY(arena, int64_t, situation.coming, cluster->type_count);
    for (size_t r = 0; r < cluster->replica_count; r++)
        if (planner->standings[r].counts && !planner->standings[r].like_new && !situation.gone[r])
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
        if (!situation.gone[r] && !planner->standings[r].like_new &&
            (with_out || !sp_replica_is_out(&cluster->replicas[r])))
            sp_charges_add(charged, limits->of_replicas[r], 1);
    return charged;
}
