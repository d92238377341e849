/* For work that would fit: which types to launch, and which limits are then in the way. */
#ifndef SCALEPLAN_EXPLAIN_REMEDY_H
#define SCALEPLAN_EXPLAIN_REMEDY_H

#include "explain/explainer.h"

typedef struct sp_order {
    size_t type;
    int64_t replicas; /* for the subject alone */
} sp_order;

typedef struct sp_blocker {
    const sp_limit_use *use;
    size_t type;    /* for a type's limit */
    sp_wide enough; /* the limit that would do */
    bool shared;    /* that figure also covers other unmet work */
} sp_blocker;

/* Valid until the next one is asked for. */
typedef struct sp_remedy {
    SP_VECTOR(sp_order) orders;
    SP_VECTOR(sp_blocker) blockers;
} sp_remedy;

/* Fixes the domain of a gang that stays within a label. False if no domain suits all its bundles.
 */
bool sp_remedy_choose_domain(sp_explainer *explainer, sp_subject *subject);
/* Sets each request's `left` and `type`. Call it for every subject before the two below. */
void sp_remedy_choose_types(sp_explainer *explainer, sp_subject *subject);
/* Counts the subject among the work that would take any new room. Call it in the order of serving,
 * and for a whole priority before sp_remedy_for. */
void sp_remedy_queue(sp_explainer *explainer, const sp_subject *subject);
const sp_remedy *sp_remedy_for(sp_explainer *explainer, const sp_subject *subject);
/* For a request alone, on a type once that is raised to hold one copy a node. With `hosts`, the
 * request is the size of a host, and stands for one new replica of so many. */
const sp_remedy *sp_remedy_enlarged(sp_explainer *explainer, const sp_request *request, size_t type,
                                    int64_t hosts);

/* The replicas of a type that one request's `left` copies need. */
int64_t sp_remedy_replicas(const sp_explainer *explainer, const sp_request *request, size_t type);

#endif
