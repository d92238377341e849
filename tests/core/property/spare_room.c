#include "core/property/spare_room.h"

#include "core/property/cluster.h"

#include <string.h>

enum {
    MOST_GPUS = 8,
    MOST_TPUS = 3
};

typedef struct attempt {
    const scaleplan_problem *problem;
    record_ref root, plan, work; /* no work for a min */
    const char *id;
    scaleplan_field list;
    /* Where: a node, one of the plan's placements on new nodes, or an empty node of a type. */
    record_ref node, type;
    size_t placement;
    bool launch, ordered;
    int gpu, tpu;
} attempt;

static void copy_list(scaleplan_record *to, record_ref from, scaleplan_field list) {
    for (size_t i = 0; i < scaleplan_record_count(from, list); i++)
        scaleplan_record_merge(scaleplan_record_add(to, list), scaleplan_record_at(from, list, i));
}

static void copy_actions(const attempt *where, scaleplan_record *plan) {
    const scaleplan_field lists[] = {SCALEPLAN_FIELD_LAUNCH, SCALEPLAN_FIELD_CANCEL,
                                     SCALEPLAN_FIELD_DRAIN, SCALEPLAN_FIELD_PLACEMENTS,
                                     SCALEPLAN_FIELD_FLOOR_PLACEMENTS};
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++)
        copy_list(plan, where->plan, lists[i]);
    /* A node that would go as idle may stay for the copy instead. */
    for (size_t i = 0; i < COUNT(where->plan, TERMINATE); i++) {
        record_ref entry = AT(where->plan, TERMINATE, i);
        if (!where->node || NUMBER(entry, REASON) != SCALEPLAN_TERMINATE_IDLE ||
            !same_replica(where->node, NAMED(where->root, NODES, ID, TEXT(entry, NODE))))
            scaleplan_record_merge(ADD(plan, TERMINATE), entry);
    }
    if (where->launch) {
        scaleplan_record *launch = ADD(plan, LAUNCH);
        SET_TEXT(launch, TYPE, TEXT(where->type, NAME));
        SET_NUMBER(launch, COUNT, 1);
    }
}

/* Groups of replicas are dissolved, so that one node can be split off from its like. */
static scaleplan_record *open_placement(const attempt *where, scaleplan_record *plan) {
    for (size_t i = 0; i < scaleplan_record_count(plan, where->list); i++)
        CLEAR(scaleplan_record_at(plan, where->list, i), REPLICA);
    scaleplan_record *like =
        where->node ? entry_named(plan, where->list, SCALEPLAN_FIELD_NODE, TEXT(where->node, ID))
                    : scaleplan_record_at(plan, where->list, where->placement);
    if (count_of(like) == 1)
        return like;
    scaleplan_record *placement = scaleplan_record_add(plan, where->list);
    if (like) {
        scaleplan_record_merge(placement, like);
        SET_NUMBER(like, COUNT, count_of(like) - 1);
        SET_NUMBER(placement, COUNT, 1);
    } else if (where->node) {
        SET_TEXT(placement, NODE, TEXT(where->node, ID));
    } else {
        SET_TEXT(placement, TYPE, TEXT(where->type, NAME));
        scaleplan_record_set_flag(placement, SCALEPLAN_FIELD_ORDERED, where->ordered);
    }
    return placement;
}

static bool takes_share(const attempt *where, const char *resource) {
    double amount = AMOUNT(where->work, RESOURCES, resource);
    return amount > 0 && amount < 1 && scaleplan_problem_is_device(where->problem, resource);
}

static void add_share(const attempt *where, scaleplan_record *placement, const char *resource,
                      int index) {
    scaleplan_record *device = takes_share(where, resource) ? ADD(placement, DEVICES) : NULL;
    SET_TEXT(device, RESOURCE, resource);
    SET_NUMBER(device, INDEX, index);
    SET_AMOUNT(device, DEMANDS, where->id, 1);
}

static bool fits_on_device(const attempt *where) {
    scaleplan_plan *plan = scaleplan_plan_new(NULL);
    copy_actions(where, scaleplan_plan_root(plan));
    if (where->work) {
        scaleplan_record *placement = open_placement(where, scaleplan_plan_root(plan));
        SET_AMOUNT(placement, DEMANDS, where->id, AMOUNT(placement, DEMANDS, where->id) + 1);
        add_share(where, placement, "GPU", where->gpu);
        add_share(where, placement, "TPU", where->tpu);
    }
    bool valid = passes(where->problem, plan, " count min gang-partial gang-within saving ");
    scaleplan_plan_free(plan);
    return valid;
}

static bool fits(attempt where) {
    for (where.gpu = 0; where.gpu < (takes_share(&where, "GPU") ? MOST_GPUS : 1); where.gpu++)
        for (where.tpu = 0; where.tpu < (takes_share(&where, "TPU") ? MOST_TPUS : 1); where.tpu++)
            if (fits_on_device(&where))
                return true;
    return false;
}

static bool is_held(record_ref problem, record_ref work) {
    return NAMED(problem, DEMANDS, ID, TEXT(work, ID)) &&
           NUMBER(work, PRIORITY) < NUMBER(AT(problem, POLICY, 0), MIN_PRIORITY);
}

static const char *room_on_new_nodes(attempt where) {
    /* With the groups dissolved, only a marked host is known to have its replica's resources. */
    bool leads = AMOUNT(where.work, RESOURCES, "lead") > 0;
    for (size_t i = 0; i < scaleplan_record_count(where.plan, where.list); i++) {
        record_ref placement = scaleplan_record_at(where.plan, where.list, i);
        where.placement = i;
        if (HAS(placement, TYPE) &&
            (!leads || !HAS(placement, REPLICA) || FLAG(placement, FIRST_HOST)) && fits(where))
            return TEXT(placement, TYPE);
    }
    where.placement = SIZE_MAX;
    for (size_t i = 0; i < 3 * COUNT(where.root, NODE_TYPES); i++) {
        where.type = AT(where.root, NODE_TYPES, i / 3);
        where.launch = i % 3 == 0;
        if (where.launch && is_held(where.root, where.work))
            continue;
        where.ordered = i % 3 == 1;
        if ((where.launch || !leads || NUMBER(where.type, HOSTS) == 1) && fits(where))
            return TEXT(where.type, NAME);
    }
    return NULL;
}

const char *spare_room_for(const scaleplan_problem *problem, const scaleplan_plan *plan,
                           const char *id) {
    record_ref root = scaleplan_problem_root(problem), floor = NAMED(root, FLOORS, ID, id);
    attempt where = {.problem = problem,
                     .root = root,
                     .plan = scaleplan_plan_root(plan),
                     .id = id,
                     .work = floor ? floor : NAMED(root, DEMANDS, ID, id),
                     .list = floor ? SCALEPLAN_FIELD_FLOOR_PLACEMENTS : SCALEPLAN_FIELD_PLACEMENTS};
    if (strncmp(id, "min:", 4) == 0) {
        where.type = NAMED(root, NODE_TYPES, NAME, id + 4);
        where.launch = true;
        return fits(where) ? id + 4 : NULL;
    }
    if (!where.work)
        return NULL;
    for (size_t i = 0; i < COUNT(root, NODES); i++) {
        where.node = AT(root, NODES, i);
        if (fits(where))
            return TEXT(where.node, ID);
    }
    where.node = NULL;
    return room_on_new_nodes(where);
}
