#ifndef SCALEPLAN_TEXT_REPLACE_H
#define SCALEPLAN_TEXT_REPLACE_H

#include "text/fault.h"

/* Writes beside the file, then renames over it. */
bool txt_replace_file(const char *path, const char *bytes, size_t size, txt_fault *fault);

#endif
