/* Users' text stays text, wherever it is written. NULL is written as empty text. */
#ifndef SCALEPLAN_TEXT_ESCAPE_H
#define SCALEPLAN_TEXT_ESCAPE_H

#include "text/buffer.h"

/* A JSON string, with its quotes. Safe inside an HTML script element and on a terminal too. */
void txt_put_json(txt_buffer *buffer, const char *text);
/* Control characters, those that reorder text and bytes that are not UTF-8 become \x1b or \u202e.
 */
void txt_put_terminal(txt_buffer *buffer, const char *text);
/* For an element's content or a quoted attribute. */
void txt_put_html(txt_buffer *buffer, const char *text);
/* About how many columns of a terminal the text takes. */
size_t txt_width(const char *text, size_t size);

#endif
