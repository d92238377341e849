#ifndef SCALEPLAN_BASE_SPELLING_H
#define SCALEPLAN_BASE_SPELLING_H

#include <stdbool.h>

/* ASCII letter case aside, whatever the locale. */
bool sp_same_letters(const char *a, const char *b);
bool sp_is_utf8(const char *text);
/* How many bytes of a text a message quotes, for "%.*s": its start, in whole characters. */
int sp_quoted_size(const char *text);

#endif
