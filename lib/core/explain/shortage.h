/* The words for work that would fit, if only more could be launched. */
#ifndef SCALEPLAN_EXPLAIN_SHORTAGE_H
#define SCALEPLAN_EXPLAIN_SHORTAGE_H

#include "explain/remedy.h"

/* Writes the message and the hint, and returns unavailable, at_limit or deferred. */
scaleplan_unmet_reason sp_shortage_explain(sp_explainer *explainer, const sp_subject *subject,
                                           bool deferred);
/* Adds each blocker to the message, and its fix to the hint. */
void sp_shortage_say_blockers(sp_explainer *explainer, const sp_remedy *remedy);
/* "limits.CPU of the quota spot to 64" */
void sp_say_raise(sp_phrase *hint, const sp_limit_use *use, sp_wide enough);

#endif
