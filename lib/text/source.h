/* Files and bytes to valid UTF-8. */
#ifndef SCALEPLAN_TEXT_SOURCE_H
#define SCALEPLAN_TEXT_SOURCE_H

#include "text/fault.h"

#define TXT_MAX_BYTES ((uint64_t)1 << 32)

/* UTF-8 with no byte order mark and no NUL, not even at its end. Line ends are as they were. */
typedef struct txt_source {
    const char *text;
    size_t size;
    txt_buffer owned;
} txt_source;

/* Borrows `bytes`, unless they are UTF-16. Free the source after a failure too. */
bool txt_source_from_bytes(txt_source *source, const char *bytes, size_t size, txt_fault *fault);
/* "-" is standard input. */
bool txt_source_from_file(txt_source *source, const char *path, txt_fault *fault);
void txt_source_free(txt_source *source);
/* What messages call the file at `path`. */
const char *txt_file_name(const char *path);

/* The number of the line that `at` is on, where `text` begins on `line`. */
int txt_line_of(const char *text, const char *at, int line);
/* The bytes in the UTF-8 character at `text`, of `size` bytes or fewer; 0 if it is not valid. */
size_t txt_decode(const char *text, size_t size, uint32_t *code);

#endif
