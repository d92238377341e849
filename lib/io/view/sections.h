/* The parts of a plan's page that have files of their own. Each adds its section, if it has rows.
 */
#ifndef SCALEPLAN_IO_VIEW_SECTIONS_H
#define SCALEPLAN_IO_VIEW_SECTIONS_H

#include "io/view/survey.h"

/* What is launched, removed, withdrawn and drained, and then the cost. False if nothing is. */
bool view_actions(txt_buffer *page, const view_survey *survey);
void view_fill(txt_buffer *page, const view_survey *survey);
void view_waiting_demand(txt_buffer *page, const view_survey *survey);

/* Phrases that `why` shares with those sections. */

/* "idle for 5 min", for an entry of terminate; for one of drain, how much work moves. */
void view_why_it_goes(txt_buffer *text, const scaleplan_record *action,
                      const scaleplan_record *node);
/* "its type is at its min", for an entry of kept. */
const char *view_kept_words(const scaleplan_record *kept);
/* `lead`, then "CPU 75%, memory 44%". It adds nothing, and is false, if there is nothing to show.
 */
bool view_fullness(txt_buffer *text, const view_survey *survey, const view_usage *usage,
                   const char *lead);

#endif
