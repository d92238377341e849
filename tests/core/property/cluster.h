/* A plain reading of a problem's nodes and of a plan's actions, for small problems only. */
#ifndef SCALEPLAN_TESTS_CLUSTER_H
#define SCALEPLAN_TESTS_CLUSTER_H

#include "support/fields.h"

typedef const scaleplan_record *record_ref;

/* The entry of a list whose `key` field is `name`, or NULL. */
scaleplan_record *entry_named(record_ref owner, scaleplan_field list, scaleplan_field key,
                              const char *name);
#define NAMED(owner, list, key, name)                                                              \
    entry_named(owner, SCALEPLAN_FIELD_##list, SCALEPLAN_FIELD_##key, name)
/* The count of that entry, or 0. */
double count_of(record_ref entry);

bool is_busy(record_ref node);
bool same_replica(record_ref a, record_ref b);
/* Whether `test` holds for any host of the node's replica. */
bool any_host(record_ref problem, record_ref node, bool (*test)(record_ref host));
/* Whether the node is the first listed of its replica. */
bool leads_replica(record_ref problem, size_t node);
double listed_replicas(record_ref problem, record_ref type);
/* The ordered replicas that are not listed, and that the plan does not cancel. */
double unlisted_replicas(record_ref problem, record_ref plan, record_ref type);

/* The problem once the plan is carried out, and its launches are pending. */
scaleplan_problem *applied(const scaleplan_problem *problem, const scaleplan_plan *plan);

/* Whether the verifier finds nothing but codes in `excused`, such as " count gang-partial ". */
bool passes(const scaleplan_problem *problem, const scaleplan_plan *plan, const char *excused);

#endif
