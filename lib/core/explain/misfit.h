/* The words for work that no type or node would hold. */
#ifndef SCALEPLAN_EXPLAIN_MISFIT_H
#define SCALEPLAN_EXPLAIN_MISFIT_H

#include "explain/explainer.h"

/* If the subject fits nowhere, writes the message and the hint, sets *reason and returns true. */
bool sp_misfit_explain(sp_explainer *explainer, sp_subject *subject,
                       scaleplan_unmet_reason *reason);
/* If a type that can be launched matches the request and is too small, hints at the size that would
 * do.
 */
bool sp_misfit_suggest_larger(sp_explainer *explainer, const sp_subject *subject,
                              const sp_request *request);
/* Starts a sentence of the message with "bundle ID", for a request that is one. */
void sp_misfit_say_bundle(sp_explainer *explainer, const sp_subject *subject,
                          const sp_request *request);

#endif
