/* Which classes suit a request, by operations on sets rather than node by node. */
#ifndef SCALEPLAN_RULES_MATCH_H
#define SCALEPLAN_RULES_MATCH_H

#include "base/phrase.h"
#include "rules/request.h"

/* Start it as {.classes}. */
typedef struct sp_matcher {
    sp_classes *classes;
    sp_set rule, term, condition; /* scratch */
    sp_set found;                 /* scratch for callers */
    sp_phrase key;
    sp_names memo; /* tolerations and comparisons that were met before, into `remembered` */
    SP_VECTOR(sp_set) remembered;
    size_t spent; /* words of sets, in searches of all the classes */
} sp_matcher;

/* Where to look for details: all the classes or, once searching them has used up its work limit,
 * the types alone. Nodes that all differ would otherwise be searched again for every demand. */
sp_set sp_match_scope(const sp_matcher *matcher);
/* Those of `among` that pass the request's rules and have some of each of its resources. */
void sp_match(sp_matcher *matcher, const sp_subject *subject, const sp_request *request,
              sp_set among, sp_set *into);
/* Drops those that would not hold one copy even if empty. */
void sp_match_keep_holders(sp_matcher *matcher, const sp_subject *subject,
                           const sp_request *request, sp_set *set);
/* The one of `among` that comes closest to holding it, a type if possible, or SP_NONE. `scratch` is
 * left with all that come as close, but for their size. */
size_t sp_match_nearest(sp_matcher *matcher, const sp_subject *subject, const sp_request *request,
                        sp_set among, sp_set *scratch);

/* The first of unknown_resource, no_match and too_large that holds, or else SP_MATCH_FITS. */
#define SP_MATCH_FITS SCALEPLAN_UNMET_AT_LIMIT
scaleplan_unmet_reason sp_match_judge(sp_matcher *matcher, const sp_subject *subject,
                                      const sp_request *request, sp_set *scratch);
/* The same of some classes alone, where a resource that they lack is no_match. */
scaleplan_unmet_reason sp_match_judge_among(sp_matcher *matcher, const sp_subject *subject,
                                            const sp_request *request, sp_set among,
                                            sp_set *scratch);

#endif
