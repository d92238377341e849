#ifndef SCALEPLAN_IO_SPEC_H
#define SCALEPLAN_IO_SPEC_H

#include "io/decode.h"

/* Adds the demand, floor or gang that a short form such as "GPU=1,count=3" describes. */
bool io_decode_spec(io_decoder *decoder, scaleplan_record *root, scaleplan_field list,
                    const char *spec);
/* Parses a value typed on the command line; the result's child is NULL for null. */
cJSON *io_parse_value(io_decoder *decoder, const char *text);

#endif
