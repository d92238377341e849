/* Writes what a plan does and leaves undone. */
#include "base/phrase.h"
#include "plan/write.h"

#include <math.h>

static void write_counts(const sp_planner *planner, scaleplan_record *plan, scaleplan_field field,
                         const int64_t *counts) {
    for (size_t k = 0; k < planner->cluster->type_count; k++) {
        size_t t = planner->type_order[k];
        if (!counts[t])
            continue;
        scaleplan_record *entry = scaleplan_record_add(plan, field);
        scaleplan_record_set_text(entry, SCALEPLAN_FIELD_TYPE, planner->cluster->types[t].name);
        scaleplan_record_set_number(entry, SCALEPLAN_FIELD_COUNT, (double)counts[t]);
    }
}

static void write_node(scaleplan_record *plan, scaleplan_field field, const sp_node *node,
                       int reason) {
    scaleplan_record *entry = scaleplan_record_add(plan, field);
    scaleplan_record_set_text(entry, SCALEPLAN_FIELD_NODE, node->id);
    scaleplan_record_set_number(entry, SCALEPLAN_FIELD_REASON, reason);
}

static void write_unmet(scaleplan_record *plan, const char *id, int64_t count, bool deferred) {
    if (!count)
        return;
    scaleplan_record *entry = scaleplan_record_add(plan, SCALEPLAN_FIELD_UNMET);
    scaleplan_record_set_text(entry, SCALEPLAN_FIELD_ID, id);
    scaleplan_record_set_number(entry, SCALEPLAN_FIELD_COUNT, (double)count);
    if (deferred)
        scaleplan_record_set_number(entry, SCALEPLAN_FIELD_REASON, SCALEPLAN_UNMET_DEFERRED);
}

static void write_unmet_work(scaleplan_record *plan, const sp_work *asked, const int64_t *planned,
                             const int64_t *served) {
    for (size_t m = 0, last_gang = SP_NONE; m < asked->member_count; m++) {
        const sp_member *member = &asked->members[m];
        bool deferred = planned[m] == member->count;
        if (member->gang == SP_NONE) {
            write_unmet(plan, member->id, member->count - served[m], deferred);
        } else if (served[m] < member->count && member->gang != last_gang) {
            write_unmet(plan, asked->gangs[member->gang].id, 1, deferred);
            last_gang = member->gang;
        }
    }
}

typedef struct keeper {
    const sp_planner *planner;
    const sp_decision *decision;
    const int64_t *counts;
    bool *loaded; /* by node */
} keeper;

static scaleplan_kept_reason why_kept(const keeper *keep, size_t n) {
    const sp_node *node = &keep->planner->cluster->nodes[n];
    const sp_standing *standing = &keep->planner->standings[node->replica];
    uint8_t held = keep->decision->outcome->held[node->replica];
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
    return sp_budget_allows(keep->planner->max_terminate, keep->decision->end.removed,
                            standing->hosts)
               ? SCALEPLAN_KEPT_NEEDED
               : SCALEPLAN_KEPT_DEFERRED;
}

static void write_nodes(sp_planner *planner, const sp_decision *decision, scaleplan_record *plan) {
    const sp_cluster *cluster = planner->cluster;
    keeper keep = {planner, decision, sp_situation_counts(planner, planner->arena, decision->end),
                   NULL};
    keep.loaded = SP_NEW(planner->arena, bool, cluster->node_count);
    for (size_t b = 0; b < decision->outcome->demands.batches.count; b++)
        if (decision->outcome->demands.batches.at[b].type == SP_NONE)
            keep.loaded[decision->outcome->demands.batches.at[b].host_patterns->node] = true;
    double next_change_s = INFINITY;
    for (size_t n = 0; n < cluster->node_count; n++) {
        const sp_node *node = &cluster->nodes[n];
        if (decision->end.gone[node->replica] && node->state != SCALEPLAN_STATE_DRAINING) {
            write_node(plan, SCALEPLAN_FIELD_TERMINATE, node,
                       (int)decision->reasons[node->replica]);
        } else if (node->state == SCALEPLAN_STATE_RUNNING && !node->busy) {
            scaleplan_kept_reason reason = why_kept(&keep, n);
            write_node(plan, SCALEPLAN_FIELD_KEPT, node, (int)reason);
            if (reason == SCALEPLAN_KEPT_NOT_YET)
                next_change_s = SP_MIN(next_change_s, node->idle_timeout_s - node->idle_s);
        }
    }
    if (isfinite(next_change_s))
        scaleplan_record_set_number(plan, SCALEPLAN_FIELD_NEXT_CHANGE_S, next_change_s);
}

void sp_write_actions(sp_planner *planner, const sp_decision *decision, const sp_trimmed *trimmed,
                      scaleplan_record *plan) {
    write_counts(planner, plan, SCALEPLAN_FIELD_LAUNCH, trimmed->launch);
    write_counts(planner, plan, SCALEPLAN_FIELD_CANCEL, decision->cancelled);
    write_nodes(planner, decision, plan);
    for (size_t t = 0; t < planner->cluster->type_count; t++) {
        sp_phrase id = {.arena = planner->arena};
        if (trimmed->min_missing[t])
            sp_phrase_add(&id, "min:%s", planner->cluster->types[t].name);
        write_unmet(plan, id.text, trimmed->min_missing[t], trimmed->min_deferred[t]);
    }
    write_unmet_work(plan, &planner->floors, decision->outcome->floors.served,
                     trimmed->floors.served);
    write_unmet_work(plan, &planner->demands, decision->outcome->demands.served,
                     trimmed->demands.served);
}
