/* The words for names and rules that nothing answers to. */
#ifndef SCALEPLAN_EXPLAIN_MISMATCH_H
#define SCALEPLAN_EXPLAIN_MISMATCH_H

#include "explain/explainer.h"

/* Adds to the message all that keeps the request off its nearest class, size aside, and to the hint
 * a fix for each. `has_equals` says that other classes come as near. */
void sp_mismatch_say(sp_explainer *explainer, const sp_subject *subject, const sp_request *request,
                     const sp_class *nearest, bool has_equals);

#endif
