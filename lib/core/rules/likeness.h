/* Whether an empty node is as good as a new one of its type. Real nodes always differ from their
 * type in something, such as a hostname, so only what the work could notice counts. */
#ifndef SCALEPLAN_RULES_LIKENESS_H
#define SCALEPLAN_RULES_LIKENESS_H

#include "rules/rules.h"

typedef enum sp_likeness {
    SP_UNLIKE,
    SP_AS_GOOD, /* it holds whatever a new one would, and perhaps more */
    SP_SAME
} sp_likeness;

/* By replica; SP_UNLIKE for any that is busy or takes no work. */
sp_likeness *sp_likeness_to_types(sp_arena *arena, const sp_rules *rules);

#endif
