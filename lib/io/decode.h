/* Parsed documents to records, by the field table. */
#ifndef SCALEPLAN_IO_DECODE_H
#define SCALEPLAN_IO_DECODE_H

#include "text/tree.h"

/* Start from {0}, or with the tag of the input whose lines the records are to carry. Once a call
 * has returned false, `error` is the caller's to free; it is NULL if memory ran out. */
typedef struct io_decoder {
    uint64_t tag;
    scaleplan_error *error;
    int line;
} io_decoder;

/* The way to a value from its document, for messages; NULL is the document. */
typedef struct io_path {
    const struct io_path *parent;
    const char *key; /* NULL in a list */
    size_t index;
} io_path;

/* Sets the fields that the map `item` gives. */
bool io_decode_record(io_decoder *decoder, scaleplan_record *record, const cJSON *item,
                      const io_path *path);
bool io_decode_field(io_decoder *decoder, scaleplan_record *record, scaleplan_field field,
                     const cJSON *item, const io_path *path);
/* Sets one key of a map. */
bool io_decode_entry(io_decoder *decoder, scaleplan_record *record, scaleplan_field field,
                     const char *key, const cJSON *item, const io_path *path);

/* Fails with "PATH: message", at the line of `item`. */
bool io_refuse(io_decoder *decoder, const cJSON *item, const io_path *path, const char *format, ...)
    TXT_PRINTF(4, 5);
/* Fails with "must be `wanted`", and says what `item` is. */
bool io_refuse_form(io_decoder *decoder, const cJSON *item, const io_path *path,
                    const char *wanted);
/* Fails with the fault's message, at its line. */
bool io_refuse_fault(io_decoder *decoder, const txt_fault *fault);
/* Fails if an edit of the record's tree has, at the line of `item`. */
bool io_accepted(io_decoder *decoder, const scaleplan_record *record, const cJSON *item);
/* Makes the decoder's failure the error "NAME:LINE: message". */
scaleplan_status io_decoder_error(io_decoder *decoder, const char *name, scaleplan_error **error);

/* The field that has that key, or SCALEPLAN_FIELD_NONE. */
scaleplan_field io_field_named(scaleplan_kind kind, const char *key);
/* Fails with the key that was likely meant. */
bool io_refuse_key(io_decoder *decoder, scaleplan_kind kind, const char *key, const cJSON *item,
                   const io_path *path);

#endif
