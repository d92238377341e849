/* Which offers suit an ask, by operations on sets rather than node by node. */
#ifndef SCALEPLAN_EXPLAIN_MATCH_H
#define SCALEPLAN_EXPLAIN_MATCH_H

#include "base/phrase.h"
#include "explain/subject.h"

/* Start it as {.offers}. */
typedef struct sp_matcher {
    sp_offers *offers;
    sp_set rule, term, condition; /* scratch */
    sp_phrase key;
    sp_names memo; /* tolerations and comparisons that were met before, into `remembered` */
    SP_VECTOR(sp_set) remembered;
} sp_matcher;

/* Those that pass the ask's rules and have some of each of its resources. */
void sp_match(sp_matcher *matcher, const sp_subject *subject, const sp_ask *ask, sp_set *into);
/* Drops those that would not hold one copy even if empty. */
void sp_match_keep_holders(sp_matcher *matcher, const sp_subject *subject, const sp_ask *ask,
                           sp_set *set);
/* The offer that comes closest to holding it, a type if possible; SP_NONE if there are no offers.
 */
size_t sp_match_nearest(sp_matcher *matcher, const sp_subject *subject, const sp_ask *ask,
                        sp_set *scratch);

#endif
