/* What the steps of explaining share. A step that needs more makes it on first use. */
#ifndef SCALEPLAN_EXPLAIN_EXPLAINER_H
#define SCALEPLAN_EXPLAIN_EXPLAINER_H

#include "explain/projected_usage.h"
#include "rules/match.h"

typedef struct sp_explainer {
    sp_arena *arena;
    const sp_result *result;
    const sp_rules *rules;
    const sp_cluster *cluster; /* as the problem has it, without the result's drains */
    sp_classes *classes;
    sp_matcher matcher;
    sp_projected_usage usage;
    struct sp_spare *spare;
    struct sp_remedies *remedies;
    struct sp_spelling_index *spellings;
    struct sp_final_state *final_state;
    sp_set found, other; /* scratch */
    sp_phrase message, hint;
} sp_explainer;

/* Those of `among` that would hold one copy if they were empty. */
static inline sp_set sp_holders(sp_explainer *explainer, const sp_subject *subject,
                                const sp_request *request, sp_set among, sp_set *into) {
    sp_match(&explainer->matcher, subject, request, among, into);
    sp_match_keep_holders(&explainer->matcher, subject, request, into);
    return *into;
}

#endif
