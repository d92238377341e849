/* Growing text. A failed allocation sticks, so a writer checks once, at the end. */
#ifndef SCALEPLAN_TEXT_BUFFER_H
#define SCALEPLAN_TEXT_BUFFER_H

#include <stdarg.h>

#include <scaleplan/scaleplan.h>

#define TXT_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* Start from {0}. */
typedef struct txt_buffer {
    char *data;
    size_t size, capacity;
    bool failed;
} txt_buffer;

void txt_buffer_free(txt_buffer *buffer);
/* Makes room for `more` bytes and a NUL. */
bool txt_reserve(txt_buffer *buffer, size_t more);
void txt_append(txt_buffer *buffer, const char *bytes, size_t size);
/* NULL adds nothing. */
void txt_put(txt_buffer *buffer, const char *text);
/* Removes the UTF-8 characters that lack their last bytes, as printf's %.80s leaves them, and
 * returns the new size. */
size_t txt_drop_cut_characters(char *text);
/* %.80s keeps whole characters. Not for %f or %g, which follow the locale: pass txt_format_number's
 * text. */
void txt_printf(txt_buffer *buffer, const char *format, ...) TXT_PRINTF(2, 3);
void txt_vprintf(txt_buffer *buffer, const char *format, va_list arguments) TXT_PRINTF(2, 0);
/* Cuts it back to `size` bytes. */
void txt_truncate(txt_buffer *buffer, size_t size);
/* What it holds; never NULL. */
const char *txt_string(const txt_buffer *buffer);
/* Hands the text over, to be freed with free, and empties the buffer. NULL if it had failed. */
char *txt_take(txt_buffer *buffer);
/* txt_take as a public call ends: with the text, or with SCALEPLAN_ERROR_MEMORY. */
scaleplan_status txt_deliver(txt_buffer *buffer, char **text, scaleplan_error **error);

/* Sets *error, if that is wanted, to the message with its control characters escaped. */
scaleplan_status txt_error(scaleplan_error **error, scaleplan_status status, const char *format,
                           ...) TXT_PRINTF(3, 4);
scaleplan_status txt_verror(scaleplan_error **error, scaleplan_status status, const char *format,
                            va_list arguments) TXT_PRINTF(3, 0);
scaleplan_status txt_no_memory(scaleplan_error **error);

/* A malloc'd array with room for entry `count`, which is zeroed. On failure it returns NULL, and
 * `array` is as it was. */
void *txt_grow(void *array, size_t *capacity, size_t count, size_t entry_size);

#endif
