/* Records to JSON, by the field table. */
#ifndef SCALEPLAN_IO_ENCODE_H
#define SCALEPLAN_IO_ENCODE_H

#include "text/buffer.h"

/* A whole document: each field, and each record of its lists, on a line of its own. */
void io_encode_root(txt_buffer *json, const scaleplan_record *root);
/* A field's value, on one line. */
void io_encode_field(txt_buffer *json, const scaleplan_record *record, scaleplan_field field);
/* The keys and values of a map, without its braces. */
void io_encode_entries(txt_buffer *json, const scaleplan_record *record, scaleplan_field field);
/* Writes ", " unless a list or a map has just been opened. */
void io_encode_comma(txt_buffer *json);
/* The same, and then "key": */
void io_encode_key(txt_buffer *json, const char *key);

#endif
