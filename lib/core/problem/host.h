/* What one node offers, once its type, its own fields and its accelerator are put together. */
#ifndef SCALEPLAN_PROBLEM_HOST_H
#define SCALEPLAN_PROBLEM_HOST_H

#include "problem/record.h"

#define SP_ACCELERATOR_PREFIX "accelerator_type:"
#define SP_ACCELERATOR_LABEL "ray.io/accelerator-type"

typedef struct sp_host {
    const scaleplan_record *type; /* NULL for a node of an unlisted type */
    const scaleplan_record *node; /* NULL for a node to be launched */
    const char *accelerator;      /* or NULL */
    sp_list resources;
    sp_list replica_resources; /* on top of `resources`; empty but on a replica's first host */
    sp_list taints;
} sp_host;

sp_host sp_host_of(const scaleplan_record *type, const scaleplan_record *node, bool first_host);
/* The X of "accelerator_type:X", or NULL. */
const char *sp_accelerator_in(const char *resource);
/* Counts the resource that its accelerator implies. */
int64_t sp_host_amount(const sp_host *host, const char *resource);
/* Counts the label that its accelerator implies. NULL if absent. */
const char *sp_host_label(const sp_host *host, const char *key);

bool sp_host_has_accelerator(const sp_host *host, const scaleplan_record *demand);
bool sp_host_meets(const sp_host *host, const scaleplan_record *condition);
bool sp_host_is_selected(const sp_host *host, const scaleplan_record *demand);
/* The first taint that the demand does not tolerate, or NULL. */
const scaleplan_record *sp_host_repels(const sp_host *host, const scaleplan_record *demand);
/* Accelerator, selector and taints together; resources aside. */
bool sp_host_admits(const sp_host *host, const scaleplan_record *demand);

#endif
