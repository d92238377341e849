#include "rules/rules.h"

#include "base/sort.h"

#include <string.h>

static int by_name(const void *context, size_t a, size_t b) {
    const sp_type *types = context;
    return strcmp(types[a].name, types[b].name);
}

/* Consolidation may make any movable workload wait, so classes must tell apart what it asks for. */
static void name_movable_work(sp_classes *classes) {
    const sp_cluster *cluster = classes->cluster;
    for (size_t n = 0; n < cluster->node_count; n++) {
        sp_list workloads = sp_record_list(cluster->nodes[n].record, SCALEPLAN_FIELD_WORKLOADS);
        for (size_t w = 0; w < workloads.count; w++) {
            if (!scaleplan_record_flag(workloads.at[w].record, SCALEPLAN_FIELD_MOVABLE))
                continue;
            sp_classes_name_needs(classes, workloads.at[w].record, NULL);
            sp_topology_name_labels(classes, workloads.at[w].record);
        }
    }
}

sp_rules sp_rules_compile(sp_arena *arena, const sp_cluster *cluster) {
    sp_rules rules = {
        .cluster = cluster,
        .type_order = sp_sorted(arena, cluster->type_count, by_name, cluster->types),
        .classes =
            SP_COPY(arena, sp_classes, (&(sp_classes){.arena = arena, .cluster = cluster}), 1),
    };
    rules.matcher = SP_COPY(arena, sp_matcher, &(sp_matcher){.classes = rules.classes}, 1);
    rules.limits = sp_limits_read(arena, cluster, rules.type_order);
    rules.floors = sp_floors_read(arena, rules.classes);
    rules.demands = sp_demands_read(arena, rules.classes, (sp_indices){0});
    if (sp_record_value(cluster->policy, SCALEPLAN_FIELD_CONSOLIDATE))
        name_movable_work(rules.classes);
    sp_classes_index(rules.classes);
    if (rules.demands.topology)
        sp_topology_find_sites(arena, rules.demands.topology);
    rules.residuals = sp_residuals_new(rules.classes);
    return rules;
}

sp_rules sp_rules_with_drains(sp_arena *arena, const sp_rules *rules, sp_indices nodes) {
    sp_cluster *cluster = SP_COPY(arena, sp_cluster, rules->cluster, 1);
    cluster->nodes = SP_COPY(arena, sp_node, cluster->nodes, cluster->node_count);
    cluster->replicas = SP_COPY(arena, sp_replica, cluster->replicas, cluster->replica_count);
    for (size_t i = 0; i < nodes.count; i++) {
        cluster->nodes[nodes.at[i]].state = SCALEPLAN_STATE_DRAINING;
        cluster->replicas[cluster->nodes[nodes.at[i]].replica].draining = true;
    }
    sp_rules changed = *rules;
    changed.cluster = cluster;
    changed.limits = sp_limits_read(arena, cluster, rules->type_order);
    changed.demands = sp_demands_read(arena, rules->classes, nodes);
    if (changed.demands.topology)
        sp_topology_find_sites(arena, changed.demands.topology);
    changed.demands.prefers_running = rules->demands.prefers_running;
    return changed;
}
