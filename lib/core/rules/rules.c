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

/* No copy of such a demand is ever bound, so its labels and rules must bear on no other work. NULL
 * if no rule concerns any. */
static const bool *find_misfits(sp_arena *arena, const sp_rules *rules) {
    const sp_work *work = &rules->demands;
    if (!work->topology)
        return NULL;
    bool *misfits = SP_NEW(arena, bool, work->member_count), any = false;
    for (size_t m = 0; m < work->member_count && work->members[m].gang == SP_NONE; m++) {
        if (!work->members[m].profile)
            continue;
        sp_request request = sp_request_of(arena, &work->members[m], 1);
        misfits[m] = sp_match_judge(rules->matcher, &(sp_subject){.anchor = SP_NONE}, &request,
                                    &rules->matcher->found) != SP_MATCH_FITS;
        any |= misfits[m];
    }
    return any ? misfits : NULL;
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
    rules.demands = sp_demands_read(arena, rules.classes, (sp_indices){0}, NULL);
    if (sp_record_value(cluster->policy, SCALEPLAN_FIELD_CONSOLIDATE))
        name_movable_work(rules.classes);
    sp_classes_index(rules.classes);
    const bool *misfits = find_misfits(arena, &rules);
    if (misfits)
        rules.demands = sp_demands_read(arena, rules.classes, (sp_indices){0}, misfits);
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
    changed.demands = sp_demands_read(arena, rules->classes, nodes, rules->demands.misfits);
    if (changed.demands.topology)
        sp_topology_find_sites(arena, changed.demands.topology);
    changed.demands.prefers_running = rules->demands.prefers_running;
    return changed;
}
