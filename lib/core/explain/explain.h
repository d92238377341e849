/* Why work is unmet, and what would meet it. */
#ifndef SCALEPLAN_EXPLAIN_EXPLAIN_H
#define SCALEPLAN_EXPLAIN_EXPLAIN_H

#include "plan/result.h"

/* Gives each of the result's unmet entries its reason, message and hint. */
void sp_explain(sp_result *result);

/* Gives the result's last copies, if it has any, their message and hint. */
void sp_explain_last_copies(sp_result *result);

#endif
