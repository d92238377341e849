/* The counts of the tallies as copies are bound, and whether one more passes its checks. */
#ifndef SCALEPLAN_TOPOLOGY_COUNTS_H
#define SCALEPLAN_TOPOLOGY_COUNTS_H

#include "rules/topology.h"

/* `host` is a listed node's index, a higher number for a new node, or SP_NONE for anywhere on the
 * site, where the rules on key `node` are left out. */
typedef struct sp_location {
    size_t site, host;
} sp_location;

typedef struct sp_domain_counts sp_domain_counts;

/* It has no nodes yet. It grows in `arena`. */
sp_domain_counts *sp_counts_new(sp_arena *arena, const sp_topology *topology);
/* So many nodes with no work on them. */
void sp_counts_add_hosts(sp_domain_counts *counts, size_t site, int64_t hosts);
/* A listed node, with its workloads. */
void sp_counts_add_node(sp_domain_counts *counts, size_t node);
/* Hosts from that number on are only being tried. Such a host, like a label's value that no node
 * has, is a domain for as long as a copy is bound there. */
void sp_counts_end_hosts(sp_domain_counts *counts, size_t next_host);
/* Binds so many copies, whether they pass or not; a negative count takes them back. */
void sp_counts_bind(sp_domain_counts *counts, const sp_profile *profile, sp_location where,
                    int64_t copies);

/* The first check that a further copy fails there, or NULL. */
const sp_check *sp_counts_refusal(sp_domain_counts *counts, const sp_profile *profile,
                                  sp_location where);
bool sp_counts_passes(sp_domain_counts *counts, const sp_profile *profile, const sp_check *check,
                      sp_location where);

/* The location's domain in the tally's scope, or SP_NONE. */
size_t sp_counts_domain(const sp_domain_counts *counts, size_t tally, sp_location where);
int64_t sp_counts_count(const sp_domain_counts *counts, size_t tally, size_t domain);
int64_t sp_counts_total(const sp_domain_counts *counts, size_t tally);
/* The count that a spread measures its skew from. */
int64_t sp_counts_least(sp_domain_counts *counts, const sp_check *check);
/* How many domains of the tally's scope have a node, and whether one of a label's has. */
int64_t sp_counts_domains(const sp_domain_counts *counts, size_t tally);
bool sp_counts_has_domain(const sp_domain_counts *counts, size_t tally, size_t domain);
/* Whether one more node there would be an empty domain for a spread that has none. */
bool sp_counts_would_lower_least(const sp_domain_counts *counts, size_t site);

#endif
