/* Whether any work has rules of topology, and the limit on how much of it may wait. */
#include "problem/checks.h"
#include "problem/selection.h"

/* They are bound one at a time. */
#define MOST_COPIES 100000

typedef struct rule_index {
    sp_selection selection;
    int64_t copies;
} rule_index;

typedef scaleplan_error *visitor(rule_index *taken, const scaleplan_record *work);

static bool has_rules(const scaleplan_record *work) {
    for (const sp_value *value = work->values; value; value = value->next)
        if (value->field >= sp_rule_field(0) && value->field < sp_rule_field(SP_RULE_FIELD_COUNT) &&
            value->list.count)
            return true;
    return false;
}

static scaleplan_error *note_rules(rule_index *taken, const scaleplan_record *work) {
    if (!has_rules(work))
        return NULL;
    for (size_t f = 0; f < SP_RULE_FIELD_COUNT; f++) {
        sp_list rules = sp_record_list(work, sp_rule_field(f));
        for (size_t r = 0; r < rules.count; r++)
            sp_selection_add(&taken->selection, rules.at[r].record, 0);
    }
    return NULL;
}

static scaleplan_error *count_copies(rule_index *taken, const scaleplan_record *work) {
    if (!has_rules(work) && !sp_selection_find(&taken->selection, work).count)
        return NULL;
    taken->copies += sp_record_integer(work, SCALEPLAN_FIELD_COUNT);
    if (taken->copies <= MOST_COPIES)
        return NULL;
    return sp_error_at(SCALEPLAN_ERROR_LIMIT, work, SCALEPLAN_FIELD_COUNT, NULL,
                       "more than %d waiting copies have a spread, an affinity or an "
                       "anti_affinity, or are selected by one. Plan fewer at a time.",
                       MOST_COPIES);
}

static scaleplan_error *visit_list(rule_index *taken, sp_list list, scaleplan_field inner,
                                   visitor *visit) {
    scaleplan_error *error = NULL;
    for (size_t i = 0; i < list.count && !error; i++)
        error = inner ? visit_list(taken, sp_record_list(list.at[i].record, inner),
                                   SCALEPLAN_FIELD_NONE, visit)
                      : visit(taken, list.at[i].record);
    return error;
}

static scaleplan_error *visit_waiting(rule_index *taken, const scaleplan_record *root,
                                      visitor *visit) {
    scaleplan_error *error = visit_list(taken, sp_record_list(root, SCALEPLAN_FIELD_DEMANDS),
                                        SCALEPLAN_FIELD_NONE, visit);
    return error ? error
                 : visit_list(taken, sp_record_list(root, SCALEPLAN_FIELD_GANGS),
                              SCALEPLAN_FIELD_BUNDLES, visit);
}

scaleplan_error *sp_check_topology(sp_arena *arena, sp_cluster *cluster, double waiting) {
    const scaleplan_record *root = cluster->problem->tree.root;
    sp_mark mark = sp_arena_mark(arena);
    rule_index taken = {.selection = {.arena = arena}};
    visit_waiting(&taken, root, note_rules);
    visit_list(&taken, sp_record_list(root, SCALEPLAN_FIELD_NODES), SCALEPLAN_FIELD_WORKLOADS,
               note_rules);
    cluster->has_topology = taken.selection.entries.count != 0;
    scaleplan_error *error = cluster->has_topology && waiting > MOST_COPIES
                                 ? visit_waiting(&taken, root, count_copies)
                                 : NULL;
    sp_arena_rewind(arena, mark);
    return error;
}
