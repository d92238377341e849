#ifndef SCALEPLAN_IO_DOCUMENTS_H
#define SCALEPLAN_IO_DOCUMENTS_H

#include "text/tree.h"

/* The documents of a JSON or YAML input, at least one; NULL with a fault. The lists that may be
 * long are deferred, so the tree must not outlive the text. */
cJSON *io_parse(const char *name, const char *text, size_t size, txt_fault *fault);
/* The same, but the list may be empty. */
cJSON *io_parse_any(const char *name, const char *text, size_t size, txt_fault *fault);

#endif
