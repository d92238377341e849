/* First fit on nodes of one class, to learn how many would be enough. Whatever it packs can really
 * be packed, so a figure that comes from it is never too low. */
#ifndef SCALEPLAN_RULES_FIRST_FIT_H
#define SCALEPLAN_RULES_FIRST_FIT_H

#include "rules/request.h"

#define SP_NARROW_WINDOW 6
#define SP_WIDE_WINDOW 64

typedef struct sp_free_amount {
    int64_t free; /* of a device, the untouched ones alone */
    int64_t part; /* what is left of the one device that takes further shares */
} sp_free_amount;

/* Nodes with the same room. */
typedef struct sp_run {
    sp_free_amount *residual; /* for each of the class's amounts */
    int64_t nodes;
    const scaleplan_record *apart; /* the STRICT_SPREAD gang that is on them */
} sp_run;

/* Start it as {.class, .window}. */
typedef struct sp_first_fit {
    const sp_class *host_class;
    size_t window; /* how many of the latest runs stay open, which keeps it linear */
    bool pooled;   /* devices are taken as plain amounts */
    SP_VECTOR(sp_run) runs;
    size_t closed; /* runs past the end of `runs`, whose memory is used again */
    int64_t replicas;
} sp_first_fit;

/* Adds empty nodes, whose room the caller may then lower. */
sp_run *sp_first_fit_open(const sp_classes *classes, sp_first_fit *trial, int64_t nodes,
                          bool first_host);
/* Puts copies on the nodes that are open, and returns how many are left. */
int64_t sp_first_fit_fill(const sp_classes *classes, sp_first_fit *trial, const sp_request *request,
                          int64_t count);
/* Puts all the copies somewhere, with new replicas as needed. The class must hold one copy. */
void sp_first_fit_add(const sp_classes *classes, sp_first_fit *trial, const sp_request *request,
                      int64_t count);

/* The copies that one empty replica holds, up to `ask->count`. */
int64_t sp_first_fit_per_replica(const sp_classes *classes, const sp_class *host_class,
                                 const sp_request *request);
/* The replicas for the `left` copies of those asks, packed together. The class must hold each. */
int64_t sp_first_fit_replicas(const sp_classes *classes, const sp_class *host_class,
                              const sp_request *requests, size_t count);

#endif
