#include "explain/subject.h"

#include "base/sort.h"
#include "explain/first_fit.h"

#include <assert.h>
#include <string.h>

static void name_rules(sp_offerings *offers, const scaleplan_record *demand) {
    sp_list accelerators = sp_record_list(demand, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    for (size_t i = 0; i < accelerators.count; i++)
        sp_offerings_name_resource(offers,
                                   sp_accelerator_resource(offers->arena, accelerators.at[i].text));
    sp_list terms = sp_record_list(demand, SCALEPLAN_FIELD_SELECTOR);
    for (size_t t = 0; t < terms.count; t++) {
        sp_list conditions = sp_record_list(terms.at[t].record, SCALEPLAN_FIELD_CONDITIONS);
        for (size_t c = 0; c < conditions.count; c++)
            sp_offerings_name_label(
                offers, scaleplan_record_text(conditions.at[c].record, SCALEPLAN_FIELD_KEY));
    }
}

sp_ask sp_ask_of(sp_offerings *offers, sp_entry *demand, int64_t count) {
    sp_list resources = sp_record_list(demand->record, SCALEPLAN_FIELD_RESOURCES);
    sp_ask ask = {
        .demands = {.at = demand, .count = 1},
        .needs = SP_NEW(offers->arena, sp_need, resources.count),
        .count = count,
        .per_node = sp_record_integer(demand->record, SCALEPLAN_FIELD_MAX_PER_NODE),
        .left = count,
        .type = SP_NONE,
    };
    for (size_t i = 0; i < resources.count; i++)
        if (resources.at[i].amount)
            ask.needs[ask.need_count++] = (sp_need){
                sp_offerings_name_resource(offers, resources.at[i].key), resources.at[i].amount};
    name_rules(offers, demand->record);
    return ask;
}

typedef struct counted_need {
    sp_need need;
    int64_t count;
} counted_need;

static int by_resource_then_largest(const void *context, size_t a, size_t b) {
    const counted_need *needs = context;
    int order = SP_ORDER(needs[a].need.resource, needs[b].need.resource);
    return order ? order : SP_ORDER(needs[b].need.amount, needs[a].need.amount);
}

/* The sum of the needs from *next on that are of one resource. Shares do not simply add up: three
 * of 0.6 need three devices. */
static sp_need sum_of(sp_offerings *offers, const counted_need *needs, const size_t *order,
                      size_t count, size_t *next) {
    size_t resource = needs[order[*next]].need.resource;
    sp_stock one = {resource, SP_UNIT, SP_UNIT};
    sp_offering device = {.hosts = 1, .supplies = &one, .supply_count = 1};
    sp_first_fit devices = {.offer = &device, .window = SP_WIDE_WINDOW, .pooled = true};
    sp_wide whole = 0;
    sp_wide shared = 0;
    for (; *next < count && needs[order[*next]].need.resource == resource; ++*next) {
        counted_need part = needs[order[*next]];
        bool share = offers->resources.at[resource].device && part.need.amount < SP_UNIT;
        *(share ? &shared : &whole) += part.need.amount * part.count;
        sp_ask ask = {.needs = &part.need, .need_count = 1, .per_node = SP_UNLIMITED};
        if (share)
            sp_first_fit_add(offers, &devices, &ask, part.count);
    }
    bool one_device = !whole && devices.replicas == 1;
    return (sp_need){resource, one_device ? shared : whole + (sp_wide)devices.replicas * SP_UNIT};
}

static void add_whole(sp_offerings *offers, sp_subject *subject) {
    SP_VECTOR(counted_need) needs = {0};
    for (size_t p = 0; p < subject->part_count; p++) {
        const sp_ask *part = &subject->parts[p];
        subject->crowded |= part->count > part->per_node || (part->apart && p);
        for (size_t i = 0; i < part->need_count; i++)
            SP_PUSH(offers->arena, needs, (counted_need){part->needs[i], part->count});
    }
    sp_ask *whole = subject->whole = SP_NEW(offers->arena, sp_ask, 1);
    *whole = (sp_ask){.count = 1, .per_node = 1, .left = 1, .type = SP_NONE};
    whole->demands.at = SP_NEW(offers->arena, sp_entry, subject->part_count);
    for (size_t p = 0; p < subject->part_count; p++)
        whole->demands.at[whole->demands.count++] = subject->parts[p].demands.at[0];
    whole->needs = SP_NEW(offers->arena, sp_need, needs.count);
    size_t *order = sp_sorted(offers->arena, needs.count, by_resource_then_largest, needs.at);
    for (size_t next = 0; next < needs.count;)
        whole->needs[whole->need_count++] = sum_of(offers, needs.at, order, needs.count, &next);
}

static void read_gang(sp_offerings *offers, sp_subject *subject, const scaleplan_record *gang) {
    const sp_cluster *cluster = offers->cluster;
    int64_t strategy = sp_record_integer(gang, SCALEPLAN_FIELD_STRATEGY);
    sp_list bundles = sp_record_list(gang, SCALEPLAN_FIELD_BUNDLES);
    subject->gang = gang;
    subject->parts = SP_NEW(offers->arena, sp_ask, bundles.count);
    for (size_t b = 0; b < bundles.count; b++) {
        int64_t count = sp_record_integer(bundles.at[b].record, SCALEPLAN_FIELD_COUNT);
        if (!count)
            continue;
        sp_ask *part = &subject->parts[subject->part_count++];
        *part = sp_ask_of(offers, &bundles.at[b], count);
        if (strategy == SCALEPLAN_STRATEGY_STRICT_SPREAD) {
            part->apart = gang;
            part->per_node = 1;
        }
    }
    const char *placed = scaleplan_record_text_at(gang, SCALEPLAN_FIELD_PLACED, 0);
    subject->anchor = placed ? sp_names_find(&cluster->node_ids, placed) : SP_NONE;
    const char *within = scaleplan_record_text(gang, SCALEPLAN_FIELD_WITHIN);
    bool one_node = strategy == SCALEPLAN_STRATEGY_STRICT_PACK;
    if (within && strcmp(within, "replica") != 0) {
        subject->label = within;
        sp_offerings_name_label(offers, within);
    } else {
        subject->one_replica = within && !one_node;
    }
    if (one_node || subject->one_replica)
        add_whole(offers, subject);
}

static void read_min(sp_offerings *offers, sp_subject *subject, const char *id, int64_t count) {
    size_t type = sp_names_find(&offers->cluster->type_names, id + strlen("min:"));
    assert(type != SP_NONE);
    subject->lane = SP_LANE_MIN;
    subject->parts = SP_NEW(offers->arena, sp_ask, 1);
    subject->parts[subject->part_count++] = (sp_ask){.count = count, .left = count, .type = type};
}

static sp_subject subject_of(sp_offerings *offers, const sp_subjects *subjects,
                             scaleplan_record *entry) {
    const char *id = scaleplan_record_text(entry, SCALEPLAN_FIELD_ID);
    int64_t count = sp_record_integer(entry, SCALEPLAN_FIELD_COUNT);
    sp_subject subject = {.entry = entry, .anchor = SP_NONE};
    subject.deferred = scaleplan_record_has(entry, SCALEPLAN_FIELD_REASON);
    size_t index = sp_names_find(&subjects->ids, id);
    if (index == SP_NONE) {
        read_min(offers, &subject, id, count);
        return subject;
    }
    sp_entry *work = subjects->records.at[index];
    subject.lane = work->record->field == SCALEPLAN_FIELD_FLOORS ? SP_LANE_FLOOR : SP_LANE_WORK;
    subject.priority = sp_record_integer(work->record, SCALEPLAN_FIELD_PRIORITY);
    if (work->record->kind == SCALEPLAN_KIND_GANG) {
        read_gang(offers, &subject, work->record);
    } else {
        subject.parts = SP_NEW(offers->arena, sp_ask, 1);
        subject.parts[subject.part_count++] = sp_ask_of(offers, work, count);
    }
    return subject;
}

static void index_ids(sp_arena *arena, sp_subjects *subjects, const scaleplan_record *parent,
                      scaleplan_field field) {
    sp_list list = sp_record_list(parent, field);
    for (size_t i = 0; i < list.count; i++) {
        const char *id = scaleplan_record_text(list.at[i].record, SCALEPLAN_FIELD_ID);
        sp_names_put(arena, &subjects->ids, id, subjects->records.count);
        SP_PUSH(arena, subjects->records, &list.at[i]);
        if (field == SCALEPLAN_FIELD_GANGS)
            index_ids(arena, subjects, list.at[i].record, SCALEPLAN_FIELD_BUNDLES);
    }
}

static int as_served(const void *context, size_t a, size_t b) {
    const sp_subject *subjects = context;
    int order = SP_ORDER(subjects[a].lane, subjects[b].lane);
    return order ? order : SP_ORDER(subjects[b].priority, subjects[a].priority);
}

sp_subjects sp_subjects_read(sp_offerings *offers, const scaleplan_problem *problem,
                             const scaleplan_plan *plan) {
    sp_arena *arena = offers->arena;
    const scaleplan_record *root = scaleplan_problem_root(problem);
    sp_list unmet = sp_record_list(scaleplan_plan_root(plan), SCALEPLAN_FIELD_UNMET);
    sp_subjects subjects = {.at = SP_NEW(arena, sp_subject, unmet.count), .count = unmet.count};
    index_ids(arena, &subjects, root, SCALEPLAN_FIELD_DEMANDS);
    index_ids(arena, &subjects, root, SCALEPLAN_FIELD_GANGS);
    index_ids(arena, &subjects, root, SCALEPLAN_FIELD_FLOORS);
    sp_subject *listed = SP_NEW(arena, sp_subject, unmet.count);
    for (size_t i = 0; i < unmet.count; i++)
        listed[i] = subject_of(offers, &subjects, unmet.at[i].record);
    size_t *order = sp_sorted(arena, unmet.count, as_served, listed);
    for (size_t i = 0; i < unmet.count; i++)
        subjects.at[i] = listed[order[i]];
    return subjects;
}

const scaleplan_record *sp_subjects_find(const sp_subjects *subjects, const char *id) {
    size_t index = sp_names_find(&subjects->ids, id);
    return index == SP_NONE ? NULL : subjects->records.at[index]->record;
}
