/* Lays one problem over another. */
#ifndef SCALEPLAN_IO_JOIN_H
#define SCALEPLAN_IO_JOIN_H

#include "io/reader.h"
#include "text/names.h"

/* The types or the nodes of a joined problem, by name. It catches up with the list when needed. */
typedef struct io_index {
    txt_names names;
    struct io_indexed {
        scaleplan_record *record;
        size_t layer; /* the last that named it */
    } * at;
    size_t capacity, listed;
} io_index;

/* Start from {0}, or with a problem that it then owns. */
typedef struct io_joined {
    scaleplan_problem *problem;
    io_index types, nodes;
    size_t layers;
} io_joined;

/* Types merge by name, nodes by id and the policy by key; other lists are joined. Takes `layer`. */
bool io_join(scaleplan_loader *loader, io_joined *joined, scaleplan_problem *layer);
void io_joined_free(io_joined *joined);
/* Refuses a type or node that was meant to add to another input's, but names none. */
bool io_check_joined(scaleplan_loader *loader, const scaleplan_record *root);

/* Gives another id to each demand, gang, bundle or floor whose default id is taken. False without
 * memory. */
bool io_settle_ids(scaleplan_record *root);

#endif
