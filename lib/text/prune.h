/* Copies JSON text without the members that nobody reads, so that cJSON has less to parse. */
#ifndef SCALEPLAN_TEXT_PRUNE_H
#define SCALEPLAN_TEXT_PRUNE_H

#include "text/cursor.h"
#include "text/scanner.h"

/* Skips a value, and sets `copy` to it with only the `wanted` members, each on the line that it
 * had. It is false if the value is not well formed, and cJSON can then say why. */
bool txt_prune(scanner *text, const txt_member *wanted, txt_pruned *copy);

#endif
