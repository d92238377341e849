#include "rules/request.h"

#include "base/sort.h"
#include "rules/first_fit.h"

sp_request sp_request_of(sp_arena *arena, const sp_member *member, int64_t count) {
    sp_entry demand = {.record = (scaleplan_record *)member->record};
    return (sp_request){
        .demands = {.at = SP_COPY(arena, sp_entry, &demand, 1), .count = 1},
        .needs = member->needs,
        .need_count = member->need_count,
        .count = count,
        .per_node = member->max_per_node,
        .left = count,
        .type = SP_NONE,
    };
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
static sp_need sum_of(sp_classes *classes, const counted_need *needs, const size_t *order,
                      size_t count, size_t *next) {
    size_t resource = needs[order[*next]].need.resource;
    sp_offered one = {resource, SP_UNIT, SP_UNIT};
    sp_class device = {.hosts = 1, .amounts = &one, .amount_count = 1};
    sp_first_fit devices = {.host_class = &device, .window = SP_WIDE_WINDOW, .pooled = true};
    sp_wide whole = 0;
    sp_wide shared = 0;
    for (; *next < count && needs[order[*next]].need.resource == resource; ++*next) {
        counted_need part = needs[order[*next]];
        bool share = classes->resources.at[resource].device && part.need.amount < SP_UNIT;
        *(share ? &shared : &whole) += part.need.amount * part.count;
        sp_request request = {.needs = &part.need, .need_count = 1, .per_node = SP_UNLIMITED};
        if (share)
            sp_first_fit_add(classes, &devices, &request, part.count);
    }
    bool one_device = !whole && devices.replicas == 1;
    return (sp_need){resource, one_device ? shared : whole + (sp_wide)devices.replicas * SP_UNIT};
}

static void add_whole(sp_classes *classes, sp_subject *subject) {
    SP_VECTOR(counted_need) needs = {0};
    for (size_t p = 0; p < subject->part_count; p++) {
        const sp_request *part = &subject->parts[p];
        subject->crowded |= part->count > part->per_node || (part->apart && p);
        for (size_t i = 0; i < part->need_count; i++)
            SP_PUSH(classes->arena, needs, (counted_need){part->needs[i], part->count});
    }
    sp_request *whole = subject->whole = SP_NEW(classes->arena, sp_request, 1);
    *whole = (sp_request){.count = 1, .per_node = 1, .left = 1, .type = SP_NONE};
    whole->demands.at = SP_NEW(classes->arena, sp_entry, subject->part_count);
    for (size_t p = 0; p < subject->part_count; p++)
        whole->demands.at[whole->demands.count++] = subject->parts[p].demands.at[0];
    whole->needs = SP_NEW(classes->arena, sp_need, needs.count);
    size_t *order = sp_sorted(classes->arena, needs.count, by_resource_then_largest, needs.at);
    for (size_t next = 0; next < needs.count;)
        whole->needs[whole->need_count++] = sum_of(classes, needs.at, order, needs.count, &next);
}

static void add_gang(sp_classes *classes, sp_subject *subject, const sp_work *work,
                     const sp_gang *gang) {
    /* Explanations name the bundles in the problem's order. */
    const sp_member **bundles = SP_NEW(classes->arena, const sp_member *, gang->member_count);
    for (size_t m = gang->first_member; m < gang->first_member + gang->member_count; m++)
        bundles[work->members[m].record->index] = &work->members[m];
    subject->gang = gang->record;
    subject->parts = SP_NEW(classes->arena, sp_request, gang->member_count);
    for (size_t b = 0; b < gang->member_count; b++) {
        if (!bundles[b]->count)
            continue;
        sp_request *part = &subject->parts[subject->part_count++];
        *part = sp_request_of(classes->arena, bundles[b], bundles[b]->count);
        if (gang->strategy == SCALEPLAN_STRATEGY_STRICT_SPREAD) {
            part->apart = gang->record;
            part->per_node = 1;
        }
    }
    const char *placed = scaleplan_record_text_at(gang->record, SCALEPLAN_FIELD_PLACED, 0);
    bool one_node = gang->strategy == SCALEPLAN_STRATEGY_STRICT_PACK;
    subject->anchor = placed ? sp_names_find(&classes->cluster->node_ids, placed) : SP_NONE;
    subject->label = gang->label;
    subject->one_replica = gang->within_replica && !one_node;
    if (one_node || subject->one_replica)
        add_whole(classes, subject);
}

sp_subject sp_subject_of(sp_classes *classes, const sp_work *work, size_t member, int64_t count) {
    const sp_member *own = &work->members[member];
    sp_subject subject = {.kind = work->floors ? SP_WORK_FLOOR : SP_WORK_DEMAND,
                          .priority = own->priority,
                          .anchor = SP_NONE};
    if (own->gang != SP_NONE) {
        add_gang(classes, &subject, work, &work->gangs[own->gang]);
        return subject;
    }
    sp_request request = sp_request_of(classes->arena, own, count);
    subject.parts = SP_COPY(classes->arena, sp_request, &request, subject.part_count = 1);
    return subject;
}

sp_subject sp_subject_of_min(sp_arena *arena, size_t type, int64_t count) {
    sp_request replicas = {.count = count, .left = count, .type = type};
    return (sp_subject){.kind = SP_WORK_MIN,
                        .parts = SP_COPY(arena, sp_request, &replicas, 1),
                        .part_count = 1,
                        .anchor = SP_NONE};
}
