/* A plan in typed form. Consolidating and explaining read it, and write/ makes records of it. */
#ifndef SCALEPLAN_PLAN_RESULT_H
#define SCALEPLAN_PLAN_RESULT_H

#include "rules/rules.h"

typedef struct sp_copies {
    size_t member;
    int64_t count;
} sp_copies;

/* Copies of a member whose shares are on one device. */
typedef struct sp_device_copies {
    const char *resource;
    size_t device;
    sp_copies copies;
} sp_device_copies;

/* The work for an existing node, or for each of `count` new ones of a type. */
typedef struct sp_placement {
    size_t node, type; /* one is SP_NONE */
    int64_t count;
    size_t group;     /* numbers the new replicas of multi-host types */
    int64_t replicas; /* that the group stands for */
    bool ordered, first_host;
    SP_VECTOR(sp_copies) copies;
    SP_VECTOR(sp_device_copies) shares; /* resource after resource */
} sp_placement;

typedef SP_VECTOR(sp_placement) sp_placements;

typedef enum sp_node_action {
    SP_NO_ACTION,
    SP_KEEP, /* though it is idle */
    SP_TERMINATE
} sp_node_action;

typedef struct sp_node_result {
    sp_node_action action;
    int reason; /* a scaleplan_kept_reason or a scaleplan_terminate_reason */
} sp_node_result;

typedef struct sp_unmet {
    const char *id;
    sp_work_kind kind;
    size_t index; /* the type, the member, or one member of the gang */
    int64_t count;
    /* The planner sets only `deferred`, and explaining all three. */
    scaleplan_unmet_reason reason;
    const char *message, *hint;
    bool held; /* by min_priority */
} sp_unmet;

typedef struct sp_not_drained {
    size_t node;
    scaleplan_not_drained_reason reason;
    const char *message;
} sp_not_drained;

typedef struct sp_raise {
    sp_limit limit;
    sp_wide more;
} sp_raise;

/* A few copies that limits make far dearer than the others on launches. Launches for a type's min
 * are in none of the costs. */
typedef struct sp_last_copies {
    int64_t count, others; /* the count is 0 if there are none */
    sp_wide extra, cost_of_others;
    sp_wide cost_if_raised; /* of all the copies */
    SP_VECTOR(sp_copies) left_out;
    SP_VECTOR(sp_raise) raises;
    const char *message, *hint; /* set by explaining */
} sp_last_copies;

typedef struct sp_result {
    const sp_rules *rules;    /* whose members the placements name */
    int64_t *launch, *cancel; /* by type */
    sp_node_result *nodes;
    sp_indices drained;
    SP_VECTOR(sp_not_drained) not_drained;
    sp_placements placements, floor_placements;
    SP_VECTOR(sp_unmet) unmet;
    sp_last_copies last_copies;
    sp_wide cost, bound;  /* of the launches */
    double next_change_s; /* INFINITY for never */
} sp_result;

#endif
