/* Where a gang could go: for one that is kept within a label or a replica, each value or replica.
 */
#ifndef SCALEPLAN_PLAN_DOMAINS_H
#define SCALEPLAN_PLAN_DOMAINS_H

#include "plan/stage.h"

typedef struct sp_domain_walk {
    sp_stage *stage;
    const sp_gang *gang;
    struct sp_domain_index *domain_index;
    bool offers_own_choice;  /* the gang's only domain, or one node, is still to come */
    size_t next_growing;     /* among the domains that launches can add to */
    size_t first, next, end; /* among all domains */
    size_t *full;
} sp_domain_walk;

bool sp_gang_chooses_domain(const sp_gang *gang);
/* The domain of a gang that has no choice; for one that has, all its domains at once. */
sp_domain_choice sp_gang_anywhere(const sp_gang *gang);
/* Keeps the gang's items to the domain, and opens its offer. */
void sp_gang_confine(const sp_stage *stage, const sp_gang *gang, sp_domain_choice choice);

/* With `full` NULL, domains are judged as if empty. Else *full is how many domains gangs like this
 * one found full before; the walk moves it on, so end the walk at the first domain with free room.
 */
sp_domain_walk sp_domains_walk(sp_stage *stage, const sp_gang *gang, size_t *full);
/* False past the last. It leaves the gang's items free to go anywhere. */
bool sp_domains_next(sp_domain_walk *walk, sp_domain_choice *choice);

/* Call one of these for each domain that was tried: other gangs may join a new replica that is
 * kept.
 */
void sp_domain_keep(sp_stage *stage, sp_domain_choice choice);
void sp_domain_leave(sp_stage *stage, sp_domain_choice choice);
/* Drops every new replica. Nothing may be placed. */
void sp_domains_forget(sp_stage *stage);

/* domain_search.c. Whether the problem is small, and has gangs within labels but none within a
 * replica. */
bool sp_domains_are_searched(const sp_stage *stage);
/* Improves the stage's packing, whole or not, by choosing anew the domains of all admitted gangs.
 * Returns a lower bound over all choices, or -1 if none places everything. */
sp_wide sp_search_domains(sp_stage *stage);

#endif
