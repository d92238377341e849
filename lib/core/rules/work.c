#include "rules/work.h"

#include "base/phrase.h"
#include "base/sort.h"
#include "problem/fields.h"
#include "rules/devices.h"

#include <string.h>

static uint64_t entry_fingerprint(scaleplan_form form, const sp_entry *entry) {
    uint64_t fingerprint = 0;
    if (form == SCALEPLAN_FORM_RECORD || form == SCALEPLAN_FORM_RECORDS) {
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

/* A member's profile stands for these, so labels that no rule selects keep nothing apart. */
static bool is_topological(scaleplan_field field) {
    return field == SCALEPLAN_FIELD_LABELS || field == SCALEPLAN_FIELD_SPREAD ||
           field == SCALEPLAN_FIELD_AFFINITY || field == SCALEPLAN_FIELD_ANTI_AFFINITY;
}

/* Taken from the field table, so that a new rule tells demands apart without being listed here. */
static uint64_t rule_of(const scaleplan_record *record) {
    uint64_t rule = 0;
    for (const sp_value *value = record->values; value; value = value->next)
        if (sp_form_is_list(value->form) && value->field != SCALEPLAN_FIELD_RESOURCES &&
            !is_topological(value->field))
            rule += sp_field_fingerprint(record, value->field);
    return rule;
}

static sp_member *add_member(sp_arena *arena, sp_classes *classes, sp_work *work,
                             const scaleplan_record *record, size_t gang) {
    sp_member *member = &work->members[work->member_count++];
    *member = (sp_member){
        .record = record,
        .id = scaleplan_record_text(record, SCALEPLAN_FIELD_ID),
        .needs = SP_NEW(arena, sp_need, sp_record_list(record, SCALEPLAN_FIELD_RESOURCES).count),
        .count = sp_record_integer(record, SCALEPLAN_FIELD_COUNT),
        .priority =
            sp_record_integer(gang == SP_NONE ? record : record->parent, SCALEPLAN_FIELD_PRIORITY),
        .max_per_node = sp_record_integer(record, SCALEPLAN_FIELD_MAX_PER_NODE),
        .gang = gang,
        .shape = SP_NONE,
        .from = SP_NONE,
        .rule = rule_of(record),
        .profile = sp_profile_of(work->topology, record),
    };
    member->need_count = sp_classes_name_needs(classes, record, member->needs);
    member->fingerprint =
        sp_fingerprint(member->rule + sp_field_fingerprint(record, SCALEPLAN_FIELD_RESOURCES),
                       (uint64_t)member->max_per_node);
    if (member->profile) {
        member->fingerprint += member->profile->fingerprint;
        sp_topology_name_labels(classes, record);
    }
    return member;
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

static void add_gang(sp_arena *arena, sp_classes *classes, sp_work *work,
                     const scaleplan_record *record) {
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
    if (gang->label)
        sp_classes_name_label(classes, gang->label);
    for (size_t b = 0; b < bundles.count; b++) {
        const sp_member *bundle =
            add_member(arena, classes, work, bundles.at[b].record, work->gang_count);
        gang->copies += bundle->count;
        gang->has_profile |= bundle->profile != NULL;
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
    return gang->strategy != SCALEPLAN_STRATEGY_PACK || gang->label || gang->within_replica ||
           gang->has_profile;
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

/* A max_per_node counts copies by their id. */
static bool count_together(const sp_member *a, const sp_member *b) {
    return b->max_per_node == SP_UNLIMITED || !strcmp(sp_member_name(a), sp_member_name(b));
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
        if (!previous || compare_kinds(&by, previous, member) || !count_together(previous, member))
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

static bool would_move(const scaleplan_record *workload) {
    return sp_workload_copies(workload, true) != sp_workload_copies(workload, false);
}

static void add_workloads(sp_arena *arena, sp_classes *classes, sp_work *work, size_t from) {
    const sp_node *node = &classes->cluster->nodes[from];
    sp_list workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t w = 0; w < workloads.count; w++) {
        const scaleplan_record *workload = workloads.at[w].record;
        if (!would_move(workload))
            continue;
        sp_member *member = add_member(arena, classes, work, workload, SP_NONE);
        sp_phrase id = {.arena = arena};
        sp_phrase_add(&id, "moved/%s/%zu", node->id, w);
        member->id = id.text;
        member->from = from;
        /* A drain needs all its work to move, so priorities would only slow the search. */
        member->priority = SP_MAX(work->min_priority, 0);
    }
}

/* Members that share an id share the least of their max_per_node. */
static void share_limits(sp_arena *arena, sp_work *work) {
    sp_names ids = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t m = 0; m < work->member_count; m++) {
            sp_member *member = &work->members[m];
            sp_member *first = &work->members[sp_names_put(arena, &ids, sp_member_name(member), m)];
            int64_t least = SP_MIN(member->max_per_node, first->max_per_node);
            sp_member *lowered = pass ? member : first;
            if (lowered->max_per_node != least)
                lowered->fingerprint = sp_fingerprint(lowered->fingerprint, (uint64_t)least);
            lowered->max_per_node = least;
        }
    }
}

static size_t list_waiting(const scaleplan_record **waiting, size_t count, sp_list list) {
    for (size_t i = 0; i < list.count; i++)
        if (would_move(list.at[i].record))
            waiting[count++] = list.at[i].record;
    return count;
}

static sp_topology *read_topology(sp_arena *arena, sp_classes *classes, size_t most,
                                  sp_list demands, sp_list gangs, sp_indices drained,
                                  const bool *misfits) {
    if (!classes->cluster->has_topology)
        return NULL;
    const scaleplan_record **waiting = SP_NEW(arena, const scaleplan_record *, most);
    size_t count = 0;
    for (size_t d = 0; d < demands.count; d++)
        if (!misfits || !misfits[d])
            count = list_waiting(waiting, count, (sp_list){.at = &demands.at[d], .count = 1});
    for (size_t g = 0; g < gangs.count; g++)
        count = list_waiting(waiting, count,
                             sp_record_list(gangs.at[g].record, SCALEPLAN_FIELD_BUNDLES));
    for (size_t i = 0; i < drained.count; i++)
        count = list_waiting(waiting, count,
                             sp_record_list(classes->cluster->nodes[drained.at[i]].record,
                                            SCALEPLAN_FIELD_WORKLOADS));
    return sp_topology_read(arena, classes, waiting, count);
}

static sp_work read_work(sp_arena *arena, sp_classes *classes, sp_work work, sp_list demands,
                         sp_list gangs, sp_indices drained) {
    size_t members = demands.count;
    for (size_t g = 0; g < gangs.count; g++)
        members += sp_record_list(gangs.at[g].record, SCALEPLAN_FIELD_BUNDLES).count;
    for (size_t i = 0; i < drained.count; i++)
        members +=
            sp_record_list(classes->cluster->nodes[drained.at[i]].record, SCALEPLAN_FIELD_WORKLOADS)
                .count;
    if (!work.floors)
        work.topology =
            read_topology(arena, classes, members, demands, gangs, drained, work.misfits);
    work.members = SP_NEW(arena, sp_member, members);
    work.gangs = SP_NEW(arena, sp_gang, gangs.count);
    for (size_t d = 0; d < demands.count; d++)
        add_member(arena, classes, &work, demands.at[d].record, SP_NONE);
    for (size_t g = 0; g < gangs.count; g++)
        add_gang(arena, classes, &work, gangs.at[g].record);
    for (size_t i = 0; i < drained.count; i++)
        add_workloads(arena, classes, &work, drained.at[i]);
    if (drained.count)
        share_limits(arena, &work);
    work.gang_order = sp_sorted(arena, work.gang_count, compare_gangs, work.gangs);
    make_shapes(arena, &work);
    return work;
}

sp_work sp_floors_read(sp_arena *arena, sp_classes *classes) {
    const scaleplan_record *root = classes->cluster->problem->tree.root;
    return read_work(arena, classes, (sp_work){.floors = true, .min_priority = INT64_MIN},
                     sp_record_list(root, SCALEPLAN_FIELD_FLOORS), (sp_list){0}, (sp_indices){0});
}

sp_work sp_demands_read(sp_arena *arena, sp_classes *classes, sp_indices drained,
                        const bool *misfits) {
    const scaleplan_record *root = classes->cluster->problem->tree.root;
    const sp_value *least = sp_record_value(classes->cluster->policy, SCALEPLAN_FIELD_MIN_PRIORITY);
    return read_work(
        arena, classes,
        (sp_work){.min_priority = least ? (int64_t)least->number : INT64_MIN, .misfits = misfits},
        sp_record_list(root, SCALEPLAN_FIELD_DEMANDS), sp_record_list(root, SCALEPLAN_FIELD_GANGS),
        drained);
}

bool sp_gang_take_copies(const sp_work *asked, const sp_gang *gang, int64_t *copies) {
    if (gang->composite != SP_NONE && copies[gang->composite])
        return true;
    const sp_member *members = &asked->members[gang->first_member];
    bool whole = gang->strategy != SCALEPLAN_STRATEGY_STRICT_PACK;
    for (size_t m = 0; m < gang->member_count && members[m].shape != SP_NONE; m++)
        whole &= (copies[members[m].shape] -= members[m].count) >= 0;
    for (size_t m = 0; !whole && m < gang->member_count && members[m].shape != SP_NONE; m++)
        copies[members[m].shape] += members[m].count;
    return whole;
}
