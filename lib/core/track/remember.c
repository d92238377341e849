/* Keeps a plan's packing in the tracker, for the next round's search to start from, and adds the
 * round to the history of policy.adaptive. */
#include "problem/error.h"
#include "rules/packing_keys.h"
#include "rules/rules.h"
#include "track/history.h"

typedef struct request {
    const scaleplan_problem *problem;
    const scaleplan_record *plan, *before;
    scaleplan_record *after, *packing;
    scaleplan_error *error;
} request;

/* A gang that must share one node is one copy of its composite shape. */
static void add_copies(const sp_work *work, const sp_member *member, double count,
                       scaleplan_record *kept) {
    bool composite = member->shape == SP_NONE;
    size_t shape = composite ? work->gangs[member->gang].composite : member->shape;
    if (shape == SP_NONE)
        return;
    sp_key key = sp_shape_key(work, shape);
    double before = sp_amount_to_number(sp_record_amount(kept, SCALEPLAN_FIELD_DEMANDS, key.text));
    scaleplan_record_set_amount(kept, SCALEPLAN_FIELD_DEMANDS, key.text,
                                composite ? 1 : before + count);
}

static void keep_placements(sp_arena *arena, const request *asked, sp_work work,
                            scaleplan_field field) {
    sp_names ids = {0};
    for (size_t m = 0; m < work.member_count; m++)
        sp_names_put(arena, &ids, work.members[m].id, m);
    sp_list placements = sp_record_list(asked->plan, field);
    for (size_t p = 0; p < placements.count; p++) {
        const scaleplan_record *placement = placements.at[p].record;
        scaleplan_record *kept = scaleplan_record_add(asked->packing, field);
        const scaleplan_field where = sp_record_value(placement, SCALEPLAN_FIELD_NODE)
                                          ? SCALEPLAN_FIELD_NODE
                                          : SCALEPLAN_FIELD_TYPE;
        if (sp_record_value(placement, where))
            scaleplan_record_set_text(kept, where, scaleplan_record_text(placement, where));
        scaleplan_record_set_number(kept, SCALEPLAN_FIELD_COUNT,
                                    scaleplan_record_number(placement, SCALEPLAN_FIELD_COUNT));
        if (scaleplan_record_flag(placement, SCALEPLAN_FIELD_FIRST_HOST))
            scaleplan_record_set_flag(kept, SCALEPLAN_FIELD_FIRST_HOST, true);
        sp_list copies = sp_record_list(placement, SCALEPLAN_FIELD_DEMANDS);
        for (size_t c = 0; c < copies.count; c++) {
            size_t m = sp_names_find(&ids, copies.at[c].key);
            if (m != SP_NONE)
                add_copies(&work, &work.members[m], sp_amount_to_number(copies.at[c].amount), kept);
        }
    }
}

/* Whether the placements are the whole of a finished search's answer. Work that is partly deferred
 * may be unmet for another reason, so any unmet work counts where launches can be deferred. */
static bool is_whole_answer(const scaleplan_record *policy, const scaleplan_record *plan) {
    bool may_defer =
        sp_record_value(policy, SCALEPLAN_FIELD_MAX_LAUNCH) ||
        sp_record_integer(policy, SCALEPLAN_FIELD_SCHEDULER) == SCALEPLAN_SCHEDULER_BLIND;
    return !scaleplan_record_flag(plan, SCALEPLAN_FIELD_STOPPED) &&
           !sp_record_list(plan, SCALEPLAN_FIELD_DRAIN).count &&
           !(may_defer && sp_record_list(plan, SCALEPLAN_FIELD_UNMET).count);
}

static scaleplan_status keep(sp_arena *arena, void *context) {
    request *asked = context;
    sp_cluster cluster;
    asked->error = sp_cluster_read(arena, asked->problem, &cluster);
    if (asked->error)
        return SCALEPLAN_OK;
    const sp_value *now = sp_record_value(asked->before, SCALEPLAN_FIELD_TIME_S);
    if (now && sp_record_value(cluster.policy, SCALEPLAN_FIELD_ADAPTIVE))
        sp_history_add(arena, &cluster, asked->plan, now->number,
                       scaleplan_record_at(asked->before, SCALEPLAN_FIELD_HISTORY, 0),
                       scaleplan_record_add(asked->after, SCALEPLAN_FIELD_HISTORY));
    sp_classes classes = {.arena = arena, .cluster = &cluster};
    /* Under rules of topology, the keys of shapes depend on which demands fit a node. */
    keep_placements(arena, asked,
                    cluster.has_topology ? sp_rules_compile(arena, &cluster).demands
                                         : sp_demands_read(arena, &classes, (sp_indices){0}, NULL),
                    SCALEPLAN_FIELD_PLACEMENTS);
    keep_placements(arena, asked, sp_floors_read(arena, &classes),
                    SCALEPLAN_FIELD_FLOOR_PLACEMENTS);
    const sp_value *bound = sp_record_value(
        scaleplan_record_at(asked->plan, SCALEPLAN_FIELD_COST, 0), SCALEPLAN_FIELD_LOWER_BOUND);
    if (bound && is_whole_answer(cluster.policy, asked->plan)) {
        scaleplan_record_set_text(asked->packing, SCALEPLAN_FIELD_FINGERPRINT,
                                  sp_problem_key(&cluster).text);
        scaleplan_record_set_number(asked->packing, SCALEPLAN_FIELD_LOWER_BOUND, bound->number);
    }
    return SCALEPLAN_OK;
}

scaleplan_status scaleplan_tracker_remember(scaleplan_tracker *tracker,
                                            const scaleplan_problem *problem,
                                            const scaleplan_plan *plan, scaleplan_error **error) {
    scaleplan_tracker *next =
        tracker && plan ? scaleplan_tracker_new(tracker->tree.arena.allocator) : NULL;
    scaleplan_record *root = scaleplan_tracker_root(next);
    scaleplan_record_merge(root, scaleplan_tracker_root(tracker));
    scaleplan_record_clear(root, SCALEPLAN_FIELD_LAST_PACKING);
    scaleplan_record_clear(root, SCALEPLAN_FIELD_HISTORY);
    request asked = {problem,
                     scaleplan_plan_root(plan),
                     scaleplan_tracker_root(tracker),
                     root,
                     scaleplan_record_add(root, SCALEPLAN_FIELD_LAST_PACKING),
                     NULL};
    if (!next || sp_with_arena(tracker->tree.arena.allocator, keep, &asked) != SCALEPLAN_OK)
        asked.error = sp_error_memory();
    else if (!asked.error)
        asked.error = sp_error_copy(tracker->tree.error ? tracker->tree.error : next->tree.error);
    if (!asked.error)
        sp_tree_swap(&tracker->tree, &next->tree);
    scaleplan_tracker_free(next);
    return sp_error_give(asked.error, error);
}
