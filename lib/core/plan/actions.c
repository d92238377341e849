/* What happens to each node, and what is left unmet. */
#include "base/phrase.h"
#include "plan/trim.h"

#include <math.h>

static void add_unmet(sp_planner *planner, sp_result *result, sp_unmet unmet, bool deferred) {
    unmet.reason = deferred ? SCALEPLAN_UNMET_DEFERRED : SCALEPLAN_UNMET_AT_LIMIT;
    if (unmet.count)
        SP_PUSH(planner->arena, result->unmet, unmet);
}

static void list_unmet_work(sp_planner *planner, sp_result *result, const sp_work *asked,
                            const int64_t *planned, const int64_t *served) {
    for (size_t m = 0, last_gang = SP_NONE; m < asked->member_count; m++) {
        const sp_member *member = &asked->members[m];
        sp_unmet unmet = {.id = member->id,
                          .kind = asked->floors ? SP_WORK_FLOOR : SP_WORK_DEMAND,
                          .index = m,
                          .count = member->count - served[m]};
        if (member->gang != SP_NONE && unmet.count) {
            unmet.id = asked->gangs[member->gang].id;
            unmet.count = member->gang != last_gang;
            last_gang = member->gang;
        }
        add_unmet(planner, result, unmet, planned[m] == member->count);
    }
}

typedef struct node_usage {
    const sp_planner *planner;
    const sp_decision *decision;
    const int64_t *counts;
    bool *loaded;  /* by node */
    uint8_t *held; /* by replica */
} node_usage;

static scaleplan_kept_reason why_kept(const node_usage *keep, size_t n) {
    const sp_node *node = &keep->planner->cluster->nodes[n];
    const sp_replica_status *standing = &keep->planner->statuses[node->replica];
    uint8_t held = keep->held[node->replica];
    bool expired = node->idle_s >= node->idle_timeout_s;
    if (node->head || node->is_protected)
        return node->head ? SCALEPLAN_KEPT_HEAD : SCALEPLAN_KEPT_PROTECTED;
    if (!standing->removable || (held & SP_HELD_FOR_WORK && !keep->loaded[n]))
        return SCALEPLAN_KEPT_REPLICA;
    if (keep->loaded[n])
        return SCALEPLAN_KEPT_NEEDED;
    if (expired && !standing->expired)
        return SCALEPLAN_KEPT_REPLICA;
    bool at_min = standing->counts &&
                  keep->counts[node->type] <= keep->planner->cluster->types[node->type].min;
    if (at_min || (expired && held == SP_HELD_FOR_MIN))
        return SCALEPLAN_KEPT_MIN;
    if (held & SP_HELD_FOR_FLOOR)
        return SCALEPLAN_KEPT_FLOOR;
    if (!expired && !node->outdated)
        return isinf(node->idle_timeout_s) ? SCALEPLAN_KEPT_NO_TIMEOUT : SCALEPLAN_KEPT_NOT_YET;
    return sp_may_remove(keep->planner, keep->decision->end.removed, node->replica)
               ? SCALEPLAN_KEPT_NEEDED
               : SCALEPLAN_KEPT_DEFERRED;
}

/* The outcome took them for launches, so only the placements say what they hold. */
static void note_stand_ins(node_usage *keep, sp_placements placements, uint8_t why) {
    for (size_t p = 0; p < placements.count; p++) {
        size_t n = placements.at[p].node;
        if (n == SP_NONE)
            continue;
        keep->held[keep->planner->cluster->nodes[n].replica] |= why;
        keep->loaded[n] |= why == SP_HELD_FOR_WORK;
    }
}

static void list_nodes(sp_planner *planner, const sp_decision *decision, sp_result *result) {
    const sp_cluster *cluster = planner->cluster;
    node_usage keep = {.planner = planner, .decision = decision};
    keep.counts = sp_situation_counts(planner, planner->arena, decision->end);
    keep.held = SP_COPY(planner->arena, uint8_t, decision->outcome->held, cluster->replica_count);
    keep.loaded = SP_NEW(planner->arena, bool, cluster->node_count);
    for (size_t b = 0; b < decision->outcome->demands.batches.count; b++)
        if (decision->outcome->demands.batches.at[b].type == SP_NONE)
            keep.loaded[decision->outcome->demands.batches.at[b].host_patterns->node] = true;
    note_stand_ins(&keep, result->placements, SP_HELD_FOR_WORK);
    note_stand_ins(&keep, result->floor_placements, SP_HELD_FOR_FLOOR);
    result->nodes = SP_NEW(planner->arena, sp_node_result, cluster->node_count);
    result->next_change_s = INFINITY;
    for (size_t n = 0; n < cluster->node_count; n++) {
        const sp_node *node = &cluster->nodes[n];
        if (decision->end.gone[node->replica] && node->state != SCALEPLAN_STATE_DRAINING) {
            result->nodes[n] =
                (sp_node_result){SP_TERMINATE, (int)decision->reasons[node->replica]};
        } else if (node->state == SCALEPLAN_STATE_RUNNING && !node->busy) {
            result->nodes[n] = (sp_node_result){SP_KEEP, (int)why_kept(&keep, n)};
            if (result->nodes[n].reason == SCALEPLAN_KEPT_NOT_YET)
                result->next_change_s =
                    SP_MIN(result->next_change_s, node->idle_timeout_s - node->idle_s);
        }
    }
}

void sp_list_actions(sp_planner *planner, const sp_decision *decision, const sp_trimmed *trimmed,
                     sp_result *result) {
    list_nodes(planner, decision, result);
    for (size_t t = 0; t < planner->cluster->type_count; t++) {
        sp_phrase id = {.arena = planner->arena};
        if (trimmed->min_missing[t])
            sp_phrase_add(&id, "min:%s", planner->cluster->types[t].name);
        sp_unmet unmet = {
            .id = id.text, .kind = SP_WORK_MIN, .index = t, .count = trimmed->min_missing[t]};
        add_unmet(planner, result, unmet, trimmed->min_deferred[t]);
    }
    list_unmet_work(planner, result, &planner->rules->floors, decision->outcome->floors.served,
                    trimmed->floors.served);
    list_unmet_work(planner, result, &planner->rules->demands, decision->outcome->demands.served,
                    trimmed->demands.served);
}
