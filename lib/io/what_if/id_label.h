/* A rule without a selector is about work of the same id. Where work is given a new id, the old one
 * is kept in a label, and such rules select by that. */
#ifndef SCALEPLAN_IO_ID_LABEL_H
#define SCALEPLAN_IO_ID_LABEL_H

#include <scaleplan/scaleplan.h>

bool io_has_rule_by_id(const scaleplan_record *work);
void io_label_with_id(scaleplan_record *work);
/* For all of a problem's work whose id such a rule is about. False without memory. */
bool io_label_with_ids(scaleplan_record *problem);

#endif
