/* The problem's rules, compiled once for each solve. Planning, consolidating and explaining all
 * read them from here, and not from the records. */
#ifndef SCALEPLAN_RULES_RULES_H
#define SCALEPLAN_RULES_RULES_H

#include "rules/limits.h"
#include "rules/match.h"
#include "rules/residual.h"

typedef struct sp_rules {
    const sp_cluster *cluster;
    size_t *type_order; /* by name, so that the order of the input changes nothing */
    sp_limits limits;
    sp_work floors, demands;
    /* These three fill their caches as they are asked. */
    sp_classes *classes;
    sp_matcher *matcher;
    sp_residuals *residuals;
} sp_rules;

/* The rules own `arena`, since their caches grow in it: nothing else may rewind it. */
sp_rules sp_rules_compile(sp_arena *arena, const sp_cluster *cluster);
/* The rules as they would be if those nodes were draining, with their workloads waiting. */
sp_rules sp_rules_with_drains(sp_arena *arena, const sp_rules *rules, sp_indices nodes);

#endif
