/* The counts of the tallies as copies are bound, and whether one more passes its checks. */
#ifndef SCALEPLAN_TOPOLOGY_LEDGER_H
#define SCALEPLAN_TOPOLOGY_LEDGER_H

#include "rules/topology.h"

/* `host` is a listed node's index, a higher number for a new node, or SP_NONE for anywhere on the
 * site, where the rules on key `node` are left out. */
typedef struct sp_location {
    size_t site, host;
} sp_location;

typedef struct sp_ledger sp_ledger;

/* It has no nodes yet. It grows in `arena`. */
sp_ledger *sp_ledger_new(sp_arena *arena, const sp_topology *topology);
/* So many nodes with no work on them. */
void sp_ledger_add_hosts(sp_ledger *ledger, size_t site, int64_t hosts);
/* A listed node, with its workloads. */
void sp_ledger_add_node(sp_ledger *ledger, size_t node);
/* Binds so many copies, whether they pass or not; a negative count takes them back. */
void sp_ledger_bind(sp_ledger *ledger, const sp_profile *profile, sp_location where,
                    int64_t copies);

/* The first check that a further copy fails there, or NULL. */
const sp_check *sp_ledger_refusal(sp_ledger *ledger, const sp_profile *profile, sp_location where);
bool sp_ledger_passes(sp_ledger *ledger, const sp_profile *profile, const sp_check *check,
                      sp_location where);

/* The location's domain in the tally's scope, or SP_NONE. */
size_t sp_ledger_domain(const sp_ledger *ledger, size_t tally, sp_location where);
int64_t sp_ledger_count(const sp_ledger *ledger, size_t tally, size_t domain);
int64_t sp_ledger_total(const sp_ledger *ledger, size_t tally);
/* The count that a spread measures its skew from. */
int64_t sp_ledger_least(sp_ledger *ledger, const sp_check *check);
/* How many domains of the tally's scope have a node, and whether one of a label's has. */
int64_t sp_ledger_domains(const sp_ledger *ledger, size_t tally);
bool sp_ledger_has_domain(const sp_ledger *ledger, size_t tally, size_t domain);
/* Whether one more node there would be an empty domain for a spread that has none. */
bool sp_ledger_would_lower_least(const sp_ledger *ledger, size_t site);

#endif
