/* The parts of a plan's page that have files of their own. Each adds its section, if it has rows.
 */
#ifndef SCALEPLAN_IO_VIEW_SECTIONS_H
#define SCALEPLAN_IO_VIEW_SECTIONS_H

#include "io/view/survey.h"

/* What is launched, removed, withdrawn and drained, and then the cost. False if nothing is. */
bool view_actions(txt_buffer *page, const view_survey *survey);
void view_fill(txt_buffer *page, const view_survey *survey);
void view_waiting_demand(txt_buffer *page, const view_survey *survey);

#endif
