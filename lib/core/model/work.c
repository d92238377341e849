#include "model/work.h"

#include "base/sort.h"
#include "problem/fields.h"

#include <string.h>

static uint64_t entry_fingerprint(scaleplan_form form, const sp_entry *entry) {
    uint64_t fingerprint = 0;
    if (form == SCALEPLAN_FORM_RECORDS) {
        for (const sp_value *value = entry->record->values; value; value = value->next)
            fingerprint += sp_field_fingerprint(entry->record, value->field);
    } else if (form == SCALEPLAN_FORM_AMOUNTS) {
        if (!entry->amount)
            return 0;
        fingerprint = (uint64_t)entry->amount;
    } else {
        fingerprint = sp_text_fingerprint(entry->text);
    }
    return sp_fingerprint(sp_text_fingerprint(entry->key), fingerprint);
}

uint64_t sp_field_fingerprint(const scaleplan_record *record, scaleplan_field field) {
    const sp_value *value = sp_record_value(record, field);
    uint64_t fingerprint = 0;
    if (!value)
        return 0;
    if (value->form == SCALEPLAN_FORM_TEXT)
        fingerprint = sp_text_fingerprint(value->text);
    else if (!sp_form_is_list(value->form))
        memcpy(&fingerprint, &value->number, sizeof fingerprint);
    for (size_t i = 0; sp_form_is_list(value->form) && i < value->list.count; i++)
        fingerprint += entry_fingerprint(value->form, &value->list.at[i]);
    return fingerprint ? sp_fingerprint(field, fingerprint) : 0;
}

static void add_member(sp_work *work, const scaleplan_record *record, size_t gang) {
    sp_member *member = &work->members[work->member_count++];
    *member = (sp_member){
        .record = record,
        .id = scaleplan_record_text(record, SCALEPLAN_FIELD_ID),
        .count = sp_record_integer(record, SCALEPLAN_FIELD_COUNT),
        .priority =
            sp_record_integer(gang == SP_NONE ? record : record->parent, SCALEPLAN_FIELD_PRIORITY),
        .max_per_node = sp_record_integer(record, SCALEPLAN_FIELD_MAX_PER_NODE),
        .gang = gang,
        .shape = SP_NONE,
        .rule = sp_field_fingerprint(record, SCALEPLAN_FIELD_ACCELERATOR_TYPE) +
                sp_field_fingerprint(record, SCALEPLAN_FIELD_SELECTOR) +
                sp_field_fingerprint(record, SCALEPLAN_FIELD_TOLERATIONS),
    };
    member->fingerprint =
        sp_fingerprint(member->rule + sp_field_fingerprint(record, SCALEPLAN_FIELD_RESOURCES),
                       (uint64_t)member->max_per_node);
}

static int compare_bundles(const void *context, size_t first, size_t second) {
    const sp_member *a = (const sp_member *)context + first;
    const sp_member *b = (const sp_member *)context + second;
    if (a->fingerprint != b->fingerprint)
        return SP_ORDER(a->fingerprint, b->fingerprint);
    return a->count != b->count ? SP_ORDER(a->count, b->count) : strcmp(a->id, b->id);
}

static void sort_bundles(sp_arena *arena, sp_member *bundles, size_t count) {
    sp_mark mark = sp_arena_mark(arena);
    const sp_member *given = SP_COPY(arena, sp_member, bundles, count);
    const size_t *order = sp_sorted(arena, count, compare_bundles, given);
    for (size_t b = 0; b < count; b++)
        bundles[b] = given[order[b]];
    sp_arena_rewind(arena, mark);
}

static void add_gang(sp_arena *arena, sp_work *work, const scaleplan_record *record) {
    sp_list bundles = sp_record_list(record, SCALEPLAN_FIELD_BUNDLES);
    const char *within = scaleplan_record_text(record, SCALEPLAN_FIELD_WITHIN);
    bool within_replica = within && strcmp(within, "replica") == 0;
    sp_gang *gang = &work->gangs[work->gang_count];
    *gang = (sp_gang){
        .record = record,
        .id = scaleplan_record_text(record, SCALEPLAN_FIELD_ID),
        .label = within_replica ? NULL : within,
        .within_replica = within_replica,
        .strategy = (scaleplan_strategy)sp_record_integer(record, SCALEPLAN_FIELD_STRATEGY),
        .priority = sp_record_integer(record, SCALEPLAN_FIELD_PRIORITY),
        .first_member = work->member_count,
        .member_count = bundles.count,
        .composite = SP_NONE,
    };
    gang->fingerprint = sp_fingerprint(sp_text_fingerprint(within) +
                                           sp_field_fingerprint(record, SCALEPLAN_FIELD_PLACED),
                                       gang->strategy);
    for (size_t b = 0; b < bundles.count; b++) {
        add_member(work, bundles.at[b].record, work->gang_count);
        const sp_member *bundle = &work->members[work->member_count - 1];
        gang->copies += bundle->count;
        gang->fingerprint += sp_fingerprint(bundle->fingerprint, (uint64_t)bundle->count);
    }
    sort_bundles(arena, &work->members[gang->first_member], bundles.count);
    work->gang_count++;
}

static int compare_gangs(const void *context, size_t a, size_t b) {
    const sp_gang *gangs = context;
    if (gangs[a].priority != gangs[b].priority)
        return SP_ORDER(gangs[b].priority, gangs[a].priority);
    if (gangs[a].copies != gangs[b].copies)
        return SP_ORDER(gangs[a].copies, gangs[b].copies);
    return gangs[a].fingerprint != gangs[b].fingerprint
               ? SP_ORDER(gangs[a].fingerprint, gangs[b].fingerprint)
               : strcmp(gangs[a].id, gangs[b].id);
}

/* Bundles of loose gangs are as good as demands once admitted, so they merge across gangs. */
static bool binds_bundles(const sp_gang *gang) {
    return gang->strategy != SCALEPLAN_STRATEGY_PACK || gang->label || gang->within_replica;
}

typedef struct sorting {
    const sp_work *work;
    const size_t *gang_rank;
} sorting;

/* 0 for demands, 1 for loose bundles, and a number of its own for each binding gang. */
static size_t family_of(const sorting *by, const sp_member *member) {
    if (member->gang == SP_NONE)
        return 0;
    return binds_bundles(&by->work->gangs[member->gang]) ? 2 + by->gang_rank[member->gang] : 1;
}

static int compare_kinds(const sorting *by, const sp_member *a, const sp_member *b) {
    if (a->priority != b->priority)
        return SP_ORDER(b->priority, a->priority);
    if (a->gang != b->gang && family_of(by, a) != family_of(by, b))
        return SP_ORDER(family_of(by, a), family_of(by, b));
    return SP_ORDER(a->fingerprint, b->fingerprint);
}

static int compare_members(const void *context, size_t first, size_t second) {
    const sorting *by = context;
    const sp_member *a = &by->work->members[first];
    const sp_member *b = &by->work->members[second];
    int order = compare_kinds(by, a, b);
    if (!order && a->gang != b->gang)
        order = SP_ORDER(by->gang_rank[a->gang], by->gang_rank[b->gang]);
    if (!order)
        order = SP_ORDER(a->count, b->count);
    return order ? order : strcmp(a->id, b->id);
}

/* Its members are the gang's, which the order keeps together. */
static void add_composite(sp_work *work, size_t index, size_t *members) {
    sp_gang *gang = &work->gangs[index];
    bool one_node = gang->strategy == SCALEPLAN_STRATEGY_STRICT_PACK;
    if (gang->composite != SP_NONE || !gang->copies || (!one_node && !gang->within_replica))
        return;
    gang->composite = work->shape_count++;
    sp_shape *shape = &work->shapes[gang->composite];
    *shape = (sp_shape){NULL, gang->member_count, 1, gang->priority, index, true,
                        true, gang->fingerprint};
    shape->members = members;
}

static void make_shapes(sp_arena *arena, sp_work *work) {
    size_t *gang_rank = SP_NEW(arena, size_t, work->gang_count);
    for (size_t g = 0; g < work->gang_count; g++)
        gang_rank[work->gang_order[g]] = g;
    sorting by = {work, gang_rank};
    size_t *order = sp_sorted(arena, work->member_count, compare_members, &by);
    work->shapes = SP_NEW(arena, sp_shape, work->member_count + work->gang_count);
    for (size_t k = 0; k < work->member_count; k++) {
        sp_member *member = &work->members[order[k]];
        const sp_member *previous = k ? &work->members[order[k - 1]] : NULL;
        bool of_gang = member->gang != SP_NONE;
        if (of_gang)
            add_composite(work, member->gang, &order[k]);
        if (of_gang && work->gangs[member->gang].strategy == SCALEPLAN_STRATEGY_STRICT_PACK)
            continue;
        if (!previous || compare_kinds(&by, previous, member) ||
            member->max_per_node != SP_UNLIMITED)
            work->shapes[work->shape_count++] = (sp_shape){
                .members = &order[k],
                .priority = member->priority,
                .gang =
                    of_gang && binds_bundles(&work->gangs[member->gang]) ? member->gang : SP_NONE,
                .of_gangs = of_gang,
                .fingerprint = member->fingerprint,
            };
        member->shape = work->shape_count - 1;
        work->shapes[member->shape].member_count++;
        work->shapes[member->shape].count += member->count;
    }
}

sp_work sp_work_read(sp_arena *arena, const scaleplan_problem *problem, bool floors) {
    const scaleplan_record *root = problem->tree.root;
    sp_list demands =
        sp_record_list(root, floors ? SCALEPLAN_FIELD_FLOORS : SCALEPLAN_FIELD_DEMANDS);
    sp_list gangs = sp_record_list(floors ? NULL : root, SCALEPLAN_FIELD_GANGS);
    size_t members = demands.count;
    for (size_t g = 0; g < gangs.count; g++)
        members += sp_record_list(gangs.at[g].record, SCALEPLAN_FIELD_BUNDLES).count;
    sp_work work = {
        .floors = floors,
        .members = SP_NEW(arena, sp_member, members),
        .gangs = SP_NEW(arena, sp_gang, gangs.count),
    };
    for (size_t d = 0; d < demands.count; d++)
        add_member(&work, demands.at[d].record, SP_NONE);
    for (size_t g = 0; g < gangs.count; g++)
        add_gang(arena, &work, gangs.at[g].record);
    work.gang_order = sp_sorted(arena, work.gang_count, compare_gangs, work.gangs);
    make_shapes(arena, &work);
    return work;
}
