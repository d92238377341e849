/* First fit on nodes of one offer, to learn how many would be enough. Whatever it packs can really
 * be packed, so a figure that comes from it is never too low. */
#ifndef SCALEPLAN_EXPLAIN_FIRST_FIT_H
#define SCALEPLAN_EXPLAIN_FIRST_FIT_H

#include "explain/subject.h"

#define SP_NARROW_WINDOW 6
#define SP_WIDE_WINDOW 64

typedef struct sp_vacancy {
    int64_t free; /* of a device, the untouched ones alone */
    int64_t part; /* what is left of the one device that takes further shares */
} sp_vacancy;

/* Nodes with the same room. */
typedef struct sp_run {
    sp_vacancy *room; /* for each of the offer's supplies */
    int64_t nodes;
    const scaleplan_record *apart; /* the STRICT_SPREAD gang that is on them */
} sp_run;

/* Start it as {.offer, .window}. */
typedef struct sp_first_fit {
    const sp_offering *offer;
    size_t window; /* how many of the latest runs stay open, which keeps it linear */
    bool pooled;   /* devices are taken as plain amounts */
    SP_VECTOR(sp_run) runs;
    size_t closed; /* runs past the end of `runs`, whose memory is used again */
    int64_t replicas;
} sp_first_fit;

/* Adds empty nodes, whose room the caller may then lower. */
sp_run *sp_first_fit_open(const sp_offerings *offers, sp_first_fit *trial, int64_t nodes,
                          bool first_host);
/* Puts copies on the nodes that are open, and returns how many are left. */
int64_t sp_first_fit_fill(const sp_offerings *offers, sp_first_fit *trial, const sp_ask *ask,
                          int64_t count);
/* Puts all the copies somewhere, with new replicas as needed. The offer must hold one copy. */
void sp_first_fit_add(const sp_offerings *offers, sp_first_fit *trial, const sp_ask *ask,
                      int64_t count);

/* The copies that one empty replica holds, up to `ask->count`. */
int64_t sp_first_fit_per_replica(const sp_offerings *offers, const sp_offering *offer,
                                 const sp_ask *ask);
/* The replicas for the `left` copies of those asks, packed together. The offer must hold each. */
int64_t sp_first_fit_replicas(const sp_offerings *offers, const sp_offering *offer,
                              const sp_ask *asks, size_t count);

#endif
