/* Waiting work as shapes with counts, in an order that does not depend on the problem's lists. */
#ifndef SCALEPLAN_RULES_WORK_H
#define SCALEPLAN_RULES_WORK_H

#include "rules/topology.h"

/* The sites that some copies are kept to. */
typedef struct sp_pin {
    const bool *allowed;   /* by site; NULL for all */
    const size_t *cell_of; /* by site; unless it is NULL, only those in `cell` */
    size_t cell;
    uint64_t fingerprint;
} sp_pin;

static inline bool sp_pin_allows(const sp_pin *pin, size_t site) {
    return (!pin->allowed || pin->allowed[site]) &&
           (!pin->cell_of || pin->cell_of[site] == pin->cell);
}

/* A demand, a floor, a bundle, or a workload that would move. */
typedef struct sp_member {
    const scaleplan_record *record;
    const char *id;
    sp_need *needs;
    size_t need_count;
    int64_t count, priority, max_per_node;
    size_t gang, shape;        /* either may be SP_NONE */
    size_t from;               /* the node that a workload would leave, or SP_NONE */
    uint64_t fingerprint;      /* of all that it asks, but not its id or count */
    uint64_t rule;             /* a fingerprint of what it asks of a host, amounts aside */
    const sp_profile *profile; /* NULL if no rule of topology concerns it */
    const sp_pin *pin;         /* NULL until the work is split by domain */
} sp_member;

/* Its id in the problem. That of a workload may repeat, unlike `id`. */
static inline const char *sp_member_name(const sp_member *member) {
    return scaleplan_record_text(member->record, SCALEPLAN_FIELD_ID);
}

/* Members that are alike, or (as a composite) all the bundles of one gang on one node. */
typedef struct sp_shape {
    size_t *members;
    size_t member_count;
    int64_t count, priority;
    size_t gang; /* the gang whose rules bind it, or SP_NONE */
    bool of_gangs, composite;
    uint64_t fingerprint;
} sp_shape;

typedef struct sp_gang {
    const scaleplan_record *record;
    const char *id;
    const char *label; /* of `within`, or NULL */
    bool within_replica;
    scaleplan_strategy strategy;
    int64_t priority, copies;
    size_t first_member, member_count;
    size_t composite; /* a shape, or SP_NONE */
    uint64_t fingerprint;
    bool has_profile; /* some bundle has */
} sp_gang;

typedef struct sp_work {
    bool floors;
    int64_t min_priority; /* below it, work takes only free room */
    sp_member *members;   /* in the problem's order, but for the bundles within a gang */
    sp_shape *shapes;     /* by falling priority */
    sp_gang *gangs;       /* in the problem's order */
    size_t *gang_order;   /* by falling priority, then the smallest first */
    size_t member_count, shape_count, gang_count;
    sp_topology *topology; /* NULL if no member has a profile */
    const bool *misfits;   /* by demand, or NULL: it fits no node, so `topology` leaves it out */
    /* By tally on key `node`: the least count that a spread is taken to end with, 0 for an affinity
     * that only running work meets, or SP_UNLIMITED to leave the rule out. NULL leaves all out. */
    const int64_t *levels;
    /* If set, whether a shape stays off a type's nodes, though its rules would let it go there. */
    bool (*declines)(const void *context, size_t type, size_t shape);
    const void *declines_context;
    bool prefers_cheap;   /* it fills the cheapest nodes first, so that dear ones may empty */
    bool prefers_running; /* it takes an idle node rather than wait for one that is coming */
} sp_work;

/* How many of its members say what it asks: all that are alike ask what the first one does. */
static inline size_t sp_shape_askers(const sp_shape *shape) {
    return shape->composite ? shape->member_count : 1;
}

static inline bool sp_shape_has_profile(const sp_work *work, const sp_shape *shape) {
    return shape->composite ? work->gangs[shape->gang].has_profile
                            : work->members[shape->members[0]].profile != NULL;
}

/* Both name to `classes` what the work asks for. */
sp_work sp_floors_read(sp_arena *arena, sp_classes *classes);
/* The demands, the gangs, and the workloads of the `drained` nodes. */
sp_work sp_demands_read(sp_arena *arena, sp_classes *classes, sp_indices drained,
                        const bool *misfits);
/* Takes the gang's copies from `copies`, by shape, if all are there. */
bool sp_gang_take_copies(const sp_work *asked, const sp_gang *gang, int64_t *copies);
/* The same for fields that differ only in the order of their lists and maps. */
uint64_t sp_field_fingerprint(const scaleplan_record *record, scaleplan_field field);

#endif
