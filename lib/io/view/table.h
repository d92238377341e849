/* Sections of aligned rows, for a terminal. Rows are built as text, with a tab after each cell but
 * the last and a newline at the end; users' text goes through txt_put_terminal, so it has neither.
 */
#ifndef SCALEPLAN_IO_VIEW_TABLE_H
#define SCALEPLAN_IO_VIEW_TABLE_H

#include "text/buffer.h"
#include "text/number.h"

/* Lists that could be endless stop here. Actions never do. */
enum {
    VIEW_MAX_ROWS = 40
};

/* Users' text, and the tab after it. */
void view_cell(txt_buffer *rows, const char *text);
/* Adds the rows under their title, if there are any, and frees them. */
void view_section(txt_buffer *page, const char *title, txt_buffer *rows);
/* Says how many of `count` rows were past VIEW_MAX_ROWS. */
void view_more(txt_buffer *rows, size_t count, const char *where);

/* "1 node", "3 nodes" */
void view_count(txt_buffer *text, double count, const char *noun);
/* "0.384", "12.50" */
txt_digits view_money(double price);
/* What a price by the hour comes to in an average month, of 730 hours. */
txt_digits view_monthly(double price);
/* "45 s", "5 min", "2.5 h" */
txt_digits view_duration(double seconds);
/* "CPU 4, memory 16Gi, GPU 1, A10G": a type's or a demand's. */
void view_resources(txt_buffer *text, const scaleplan_record *record);
/* "FILE:LINE: severity: message [code]", and the hint below it. */
void view_finding(txt_buffer *text, const scaleplan_record *finding);

#endif
