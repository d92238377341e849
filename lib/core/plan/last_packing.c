/* The problem's last_packing as a warm start. It may be stale, or anyone's: whatever it names that
 * is no longer there is passed over. */
#include "plan/planner.h"
#include "rules/packing_keys.h"

#include <string.h>

static sp_serving read_serving(sp_planner *planner, const sp_work *work, sp_list placements) {
    sp_arena *arena = planner->arena;
    sp_names keys = {0};
    for (size_t s = 0; placements.count && s < work->shape_count; s++)
        sp_names_put(arena, &keys, sp_arena_text(arena, sp_shape_key(work, s).text), s);
    sp_serving serving = {0};
    for (size_t p = 0; p < placements.count; p++) {
        const scaleplan_record *placement = placements.at[p].record;
        const char *node = scaleplan_record_text(placement, SCALEPLAN_FIELD_NODE);
        const char *type = scaleplan_record_text(placement, SCALEPLAN_FIELD_TYPE);
        sp_list copies = sp_record_list(placement, SCALEPLAN_FIELD_DEMANDS);
        sp_host_pattern pattern = {
            .node = node ? sp_names_find(&planner->cluster->node_ids, node) : SP_NONE,
            .first_host = scaleplan_record_flag(placement, SCALEPLAN_FIELD_FIRST_HOST),
            .count = node ? 1 : sp_record_integer(placement, SCALEPLAN_FIELD_COUNT),
            .entries = SP_NEW(arena, sp_pattern_entry, copies.count),
        };
        for (size_t c = 0; c < copies.count; c++) {
            sp_pattern_entry entry = {sp_names_find(&keys, copies.at[c].key),
                                      (int64_t)(copies.at[c].amount / SP_UNIT)};
            if (entry.item != SP_NONE && entry.count)
                pattern.entries[pattern.entry_count++] = entry;
        }
        size_t t = type && !node ? sp_names_find(&planner->cluster->type_names, type) : SP_NONE;
        if (pattern.node != SP_NONE || t != SP_NONE)
            SP_PUSH(arena, serving.batches,
                    (sp_batch){t, 1, 0, SP_COPY(arena, sp_host_pattern, &pattern, 1), 1});
    }
    return serving;
}

const sp_warm_start *sp_last_packing(sp_planner *planner) {
    const scaleplan_record *packing =
        scaleplan_record_at(planner->cluster->problem->tree.root, SCALEPLAN_FIELD_LAST_PACKING, 0);
    if (!packing)
        return NULL;
    const char *key = scaleplan_record_text(packing, SCALEPLAN_FIELD_FINGERPRINT);
    const sp_value *bound = sp_record_value(packing, SCALEPLAN_FIELD_LOWER_BOUND);
    sp_warm_start *start = SP_NEW(planner->arena, sp_warm_start, 1);
    start->floors = read_serving(planner, &planner->rules->floors,
                                 sp_record_list(packing, SCALEPLAN_FIELD_FLOOR_PLACEMENTS));
    start->demands = read_serving(planner, &planner->rules->demands,
                                  sp_record_list(packing, SCALEPLAN_FIELD_PLACEMENTS));
    start->exact = key && bound && strcmp(key, sp_problem_key(planner->cluster).text) == 0;
    start->bound = start->exact ? sp_price_from_number(bound->number) : -1;
    return start;
}
