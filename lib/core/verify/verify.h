#ifndef SCALEPLAN_VERIFY_VERIFY_H
#define SCALEPLAN_VERIFY_VERIFY_H

#include <scaleplan/scaleplan.h>

/* scaleplan_verify, for a problem that has passed validation. */
scaleplan_status sp_verify_valid(const scaleplan_problem *problem, const scaleplan_plan *plan,
                                 scaleplan_report **report, scaleplan_error **error);

#endif
