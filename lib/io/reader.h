/* How the loader hands inputs that are not problems to the folders that know them.
 * lib/readers.c lists the readers, so this folder depends on none of them. */
#ifndef SCALEPLAN_IO_READER_H
#define SCALEPLAN_IO_READER_H

#include <scaleplan/io.h>

#include "text/tree.h"

/* Valid during the call that is given it. */
typedef struct io_input {
    const char *name;
    const char *text; /* UTF-8, with no NUL at its end */
    size_t size;
    uint32_t number;                /* from 1, in the order given */
    const scaleplan_loader *loader; /* for io_option */
    bool in_folder;                 /* nobody named it, so it may be about something else */
} io_input;

/* Any member may be NULL. A hook that returns false has called io_fail or one of its kin; if it has
 * not, memory ran out. Only a reader that has claimed an input gets the hooks after read_*. */
typedef struct io_reader {
    /* The loader allocates the state, zeroed, and frees it after `release`. */
    size_t state_size;
    void (*release)(void *state);
    /* The names that it takes through scaleplan_loader_set_option; ends in NULL. */
    const char *const *options;
    /* If set, such as "a price list", its options are refused unless it has claimed an input. */
    const char *options_need;
    /* Like `options`, but never refused: they may be meant for a file that is read elsewhere. */
    const char *const *shared_options;

    /* Asked first, of each input: for text that is neither JSON nor YAML. */
    bool (*claims_text)(const io_input *input);
    bool (*read_text)(void *state, scaleplan_loader *loader, const io_input *input);
    /* Asked of each document; one that no reader claims is a problem. The tree is freed after the
     * call. In JSON, a top-level "items" is deferred: read it with txt_cursor. */
    bool (*claims_document)(const cJSON *document);
    bool (*read_document)(void *state, scaleplan_loader *loader, const io_input *input,
                          const cJSON *document);

    /* Adds what it has read to `built`, which holds what earlier readers added. `given` is the root
     * of the problem files, joined but not validated. The loader then lays `given` over `built`:
     * types by name, nodes by id and the policy merge, and the other lists are joined. */
    bool (*build)(void *state, scaleplan_loader *loader, const scaleplan_record *given,
                  scaleplan_record *built);
    /* Edits the joined problem, with the specs and assignments applied, before it is validated. */
    bool (*adjust)(void *state, scaleplan_loader *loader, scaleplan_problem *problem);
    /* Adds warnings to a plan, and rewords its hints. */
    bool (*annotate)(void *state, scaleplan_loader *loader, const scaleplan_problem *problem,
                     scaleplan_plan *plan);
} io_reader;

/* `readers` ends in NULL, and outlives the loader. */
scaleplan_loader *io_loader_new(const io_reader *const *readers);
/* For public calls that take a loader: the reader's state, or NULL if it claimed no input. */
void *io_state(const scaleplan_loader *loader, const io_reader *reader);
/* An option's value, or NULL. */
const char *io_option(const scaleplan_loader *loader, const char *name);

/* A source position, for scaleplan_record_set_tag and the calls below; 0 is nowhere. */
static inline uint64_t io_tag(const io_input *input, int line) {
    return (uint64_t)input->number << 32 | (uint32_t)line;
}
static inline int io_tag_line(uint64_t tag) {
    return (int)(uint32_t)tag;
}
/* Another line of the same input. */
static inline uint64_t io_tag_at(uint64_t tag, int line) {
    return tag >> 32 << 32 | (uint32_t)line;
}
/* The input's name, which lives as long as the loader; NULL for nowhere. */
const char *io_tag_file(const scaleplan_loader *loader, uint64_t tag);

/* Each leaves "FILE:LINE: message" on the loader, unless an error is there, and returns false. */
bool io_fail(scaleplan_loader *loader, uint64_t tag, const char *format, ...) TXT_PRINTF(3, 4);
bool io_fail_memory(scaleplan_loader *loader);
/* From lib/text; the line is the fault's, if it has one. */
bool io_fail_fault(scaleplan_loader *loader, uint64_t tag, const txt_fault *fault);
/* From the core, whose error it frees; the place is the error's own tag, if it has one. */
bool io_fail_error(scaleplan_loader *loader, uint64_t tag, scaleplan_error *error);
/* The error that sticks to the loader, which may be NULL, as a public call returns it. */
scaleplan_status io_status(const scaleplan_loader *loader, scaleplan_error **error);

/* Appends a finding to a report's root or to a plan's warnings. `hint` may be NULL. A failure
 * sticks to that tree. */
scaleplan_record *io_add_finding(const scaleplan_loader *loader, scaleplan_record *root,
                                 uint64_t tag, scaleplan_severity severity, const char *code,
                                 const char *message, const char *hint);
/* Keeps a warning of how an input was read, for every plan, for lint and for
 * scaleplan_loader_warnings. False without memory. */
bool io_warn(scaleplan_loader *loader, uint64_t tag, const char *code, const char *message,
             const char *hint);
/* Appends those warnings as io_add_finding does, as scaleplan_loader_annotate does. False
 * without memory. */
bool io_add_warnings(const scaleplan_loader *loader, scaleplan_record *root);

#endif
