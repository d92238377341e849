/* The two fields that files spell in another shape than records have. */
#ifndef SCALEPLAN_IO_SPELLINGS_H
#define SCALEPLAN_IO_SPELLINGS_H

#include "io/decode.h"

/* A demand's selector: {label: test}, or a list of those. */
bool io_decode_selector(io_decoder *decoder, scaleplan_record *demand, const cJSON *item,
                        const io_path *path);
void io_encode_selector(txt_buffer *json, const scaleplan_record *demand);

/* A placement's devices: {resource: [the shares on each device]}. */
bool io_decode_shares(io_decoder *decoder, scaleplan_record *placement, const cJSON *item,
                      const io_path *path);
void io_encode_shares(txt_buffer *json, const scaleplan_record *placement);

#endif
