/* What a demand, a floor, a gang or a min asks of nodes, in the terms of the host classes. */
#ifndef SCALEPLAN_RULES_REQUEST_H
#define SCALEPLAN_RULES_REQUEST_H

#include "rules/work.h"

/* Like copies, each of which needs one node. */
typedef struct sp_request {
    sp_list demands; /* whose rules the node must pass: one, or all the bundles of a gang */
    sp_need *needs;
    size_t need_count;
    int64_t count, per_node;
    const scaleplan_record *apart; /* its STRICT_SPREAD gang, or NULL */
    const sp_set *among;           /* the classes that rules of topology keep it to, or NULL */
    bool takes_spare; /* those rules alone kept it from the room that the plan leaves there */
    int64_t left;     /* the copies that existing nodes have no room for */
    size_t type;      /* the type to launch for those, or SP_NONE */
} sp_request;

/* In the order in which a plan serves them. */
typedef enum sp_work_kind {
    SP_WORK_MIN,
    SP_WORK_FLOOR,
    SP_WORK_DEMAND,
    SP_WORK_KINDS
} sp_work_kind;

/* Work that is served, or explained, as one. */
typedef struct sp_subject {
    const scaleplan_record *gang; /* or NULL */
    sp_work_kind kind;
    int64_t priority;
    sp_request *parts; /* the demand, or the gang's bundles; for a min, a count of replicas */
    size_t part_count;
    sp_request *whole;         /* the parts' sum, if they must share a node or a replica */
    bool one_replica;          /* `whole` may spread over a replica's hosts */
    bool crowded;              /* max_per_node or STRICT_SPREAD keeps `whole` off a single node */
    const char *label, *value; /* the gang's `within`, and its domain once that is known */
    size_t anchor;             /* the first of its `placed` nodes, or SP_NONE */
} sp_subject;

sp_request sp_request_of(sp_arena *arena, const sp_member *member, int64_t count);
/* For `count` copies of a demand or a floor, or for the whole gang of a bundle. */
sp_subject sp_subject_of(sp_classes *classes, const sp_work *work, size_t member, int64_t count);
/* For the replicas that a type lacks. */
sp_subject sp_subject_of_min(sp_arena *arena, size_t type, int64_t count);

/* What nodes are sought for: the whole, or else each part. */
static inline sp_request *sp_subject_requests(const sp_subject *subject, size_t *count) {
    *count = subject->whole ? 1 : subject->part_count;
    return subject->whole ? subject->whole : subject->parts;
}

/* It must join the node or the replica that holds its other bundles, so no launch can help. */
static inline bool sp_subject_is_pinned(const sp_subject *subject) {
    return subject->whole && subject->anchor != SP_NONE;
}

/* The subject in any domain, unless its placed nodes fix one. */
static inline sp_subject sp_subject_anywhere(const sp_subject *subject) {
    sp_subject anywhere = *subject;
    if (subject->anchor == SP_NONE)
        anywhere.value = NULL;
    return anywhere;
}

#endif
