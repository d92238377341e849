/* The loader's state. */
#ifndef SCALEPLAN_IO_LOADER_H
#define SCALEPLAN_IO_LOADER_H

#include "io/join.h"

typedef struct io_strings {
    char **at;
    size_t count, capacity;
} io_strings;

struct scaleplan_loader {
    const io_reader *const *readers;
    io_strings inputs;      /* their names, by number - 1 */
    io_strings options;     /* a name, then its value */
    io_strings assignments; /* for scaleplan_problem_set */
    io_joined given;        /* by problem files */
    scaleplan_problem *specs;
    scaleplan_report *warnings;  /* of how the inputs were read; NULL until there is one */
    size_t repeats, passed_over; /* keys and documents, warned of or not */
    scaleplan_error *error;
    bool finished;
    void *states[]; /* by reader; NULL until it claims an input */
};

/* Whether it can still take inputs; if it has finished, that becomes its error. */
bool io_is_open(scaleplan_loader *loader);
/* Ends a public call. A step that failed and left no error ran out of memory. */
scaleplan_status io_conclude(scaleplan_loader *loader, bool done, scaleplan_error **error);

/* warnings.c. Each is false without memory. */
bool io_warn_of_repeats(scaleplan_loader *loader, const io_input *input, const cJSON *document);
bool io_warn_of_passing_over(scaleplan_loader *loader, const io_input *input,
                             const cJSON *document);

#endif
