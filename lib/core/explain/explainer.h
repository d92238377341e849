/* What the steps of explaining share. A step that needs more makes it on first use. */
#ifndef SCALEPLAN_EXPLAIN_EXPLAINER_H
#define SCALEPLAN_EXPLAIN_EXPLAINER_H

#include "explain/aftermath.h"
#include "explain/match.h"

typedef struct sp_explainer {
    sp_arena *arena;
    const sp_cluster *cluster;
    sp_offerings offers;
    sp_matcher matcher;
    sp_subjects subjects;
    sp_aftermath aftermath;
    struct sp_spare *spare;
    struct sp_remedies *remedies;
    struct sp_lexicon *lexicon;
    sp_set found, other; /* scratch */
    sp_phrase message, hint;
} sp_explainer;

/* Those of `among` that would hold one copy if they were empty. */
static inline sp_set sp_holders(sp_explainer *explainer, const sp_subject *subject,
                                const sp_ask *ask, sp_set among, sp_set *into) {
    sp_match(&explainer->matcher, subject, ask, among, into);
    sp_match_keep_holders(&explainer->matcher, subject, ask, into);
    return *into;
}

#endif
