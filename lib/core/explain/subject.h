/* The unmet entries of a plan, as what they ask of nodes. */
#ifndef SCALEPLAN_EXPLAIN_SUBJECT_H
#define SCALEPLAN_EXPLAIN_SUBJECT_H

#include "explain/offerings.h"

typedef struct sp_need {
    size_t resource;
    sp_wide amount;
} sp_need;

/* Like copies, each of which needs one node. */
typedef struct sp_ask {
    sp_list demands; /* whose rules the node must pass: one, or all the bundles of a gang */
    sp_need *needs;
    size_t need_count;
    int64_t count, per_node;
    const scaleplan_record *apart; /* its STRICT_SPREAD gang, or NULL */
    int64_t left;                  /* the copies that existing nodes have no room for */
    size_t type;                   /* the type to launch for those, or SP_NONE */
} sp_ask;

/* In the order in which a plan serves them. */
typedef enum sp_lane {
    SP_LANE_MIN,
    SP_LANE_FLOOR,
    SP_LANE_WORK,
    SP_LANES
} sp_lane;

typedef struct sp_subject {
    scaleplan_record *entry;
    const scaleplan_record *gang; /* or NULL */
    sp_lane lane;
    int64_t priority;
    sp_ask *parts; /* the demand, or the gang's bundles; for a min, a count of replicas */
    size_t part_count;
    sp_ask *whole;             /* the parts' sum, if they must share a node or a replica */
    bool one_replica;          /* `whole` may spread over a replica's hosts */
    bool crowded;              /* max_per_node or STRICT_SPREAD keeps `whole` off a single node */
    const char *label, *value; /* the gang's `within`, and its domain once that is known */
    size_t anchor;             /* the first of its `placed` nodes, or SP_NONE */
    bool deferred, explained;
} sp_subject;

typedef struct sp_subjects {
    sp_subject *at; /* in the order in which a plan serves them */
    size_t count;
    sp_names ids; /* of every demand, bundle, gang and floor, into `records` */
    SP_VECTOR(sp_entry *) records;
} sp_subjects;

/* Both also name, to `offers`, the resources and labels that are asked for. */
sp_ask sp_ask_of(sp_offerings *offers, sp_entry *demand, int64_t count);
sp_subjects sp_subjects_read(sp_offerings *offers, const scaleplan_problem *problem,
                             const scaleplan_plan *plan);
const scaleplan_record *sp_subjects_find(const sp_subjects *subjects, const char *id);

/* What nodes are sought for: the whole, or else each part. */
static inline sp_ask *sp_subject_asks(const sp_subject *subject, size_t *count) {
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
