/* The scaleplan core: describe a cluster and its waiting work, and get a scaling plan.
 *
 * Problems, plans, reports and trackers are trees of records. A record has a kind, and its fields
 * are set and read by permanent keys; docs/format.md says what each field means.
 *
 * Ownership: whatever a *_new, *_clone or out-parameter gives you, you free with its *_free, which
 * accepts NULL. Records and the text that they return live as long as their tree. Text that you
 * pass in is copied, and must be UTF-8.
 *
 * Errors: the first failed edit sticks to its tree, and scaleplan_solve reports it. Every call
 * accepts the NULL that a failed call returned, so a program may check once, at the end.
 *
 * Threads: a tree may be read, solved and verified from many threads while none edits it. */
#ifndef SCALEPLAN_SCALEPLAN_H
#define SCALEPLAN_SCALEPLAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <scaleplan/fields.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct scaleplan_allocator scaleplan_allocator;
typedef struct scaleplan_error scaleplan_error;
typedef struct scaleplan_options scaleplan_options;
typedef struct scaleplan_plan scaleplan_plan;
typedef struct scaleplan_problem scaleplan_problem;
typedef struct scaleplan_record scaleplan_record;
typedef struct scaleplan_report scaleplan_report;
typedef struct scaleplan_tracker scaleplan_tracker;

/* The library's version, such as "0.1.0". */
const char *scaleplan_version(void);

/* ---- Errors ---- */

typedef enum scaleplan_status {
    SCALEPLAN_OK = 0,
    SCALEPLAN_ERROR_INVALID = 1,  /* bad input; the message says where, and what to do */
    SCALEPLAN_ERROR_MEMORY = 2,   /* an allocation failed */
    SCALEPLAN_ERROR_LIMIT = 3,    /* input past a limit in docs/limits.md */
    SCALEPLAN_ERROR_INTERNAL = 4, /* a fault of ours, such as a plan that the verifier refused */
    SCALEPLAN_ERROR_IO = 5        /* an adapter could not read or write a file */
} scaleplan_status;

/* For adapters. Never NULL: without memory, it gives a shared SCALEPLAN_ERROR_MEMORY error. */
scaleplan_error *scaleplan_error_new(scaleplan_status status, const char *message);
void scaleplan_error_free(scaleplan_error *error);
scaleplan_status scaleplan_error_status(const scaleplan_error *error);
/* "PATH: what is wrong. What to do." */
const char *scaleplan_error_message(const scaleplan_error *error);
/* The field at fault, such as "node_types[0].resources.CPU"; "" if there is none. */
const char *scaleplan_error_path(const scaleplan_error *error);
/* The tag of the record at fault, or of its nearest tagged ancestor; 0 if there is none. */
uint64_t scaleplan_error_tag(const scaleplan_error *error);

/* ---- Memory ---- */

/* `allocate` returns memory aligned as malloc's is, or NULL. The allocator must outlive all that
 * is made with it, plans and reports included. It and errors themselves come from malloc. */
scaleplan_allocator *scaleplan_allocator_new(void *(*allocate)(void *context, size_t size),
                                             void (*release)(void *context, void *memory),
                                             void *context);
void scaleplan_allocator_free(scaleplan_allocator *allocator);

/* ---- Trees. A NULL allocator means malloc. *_new and *_clone return NULL without memory. ---- */

scaleplan_problem *scaleplan_problem_new(const scaleplan_allocator *allocator);
scaleplan_problem *scaleplan_problem_clone(const scaleplan_problem *problem);
void scaleplan_problem_free(scaleplan_problem *problem);
scaleplan_record *scaleplan_problem_root(const scaleplan_problem *problem);

/* A plan outlives its problem. Build one by hand to verify another planner's answer. */
scaleplan_plan *scaleplan_plan_new(const scaleplan_allocator *allocator);
void scaleplan_plan_free(scaleplan_plan *plan);
scaleplan_record *scaleplan_plan_root(const scaleplan_plan *plan);

/* A list of SCALEPLAN_FIELD_FINDINGS, from the verifier or from lint. */
scaleplan_report *scaleplan_report_new(const scaleplan_allocator *allocator);
void scaleplan_report_free(scaleplan_report *report);
scaleplan_record *scaleplan_report_root(const scaleplan_report *report);

/* ---- Editing records. Each call also returns the error that it left on the tree. ---- */

/* Appends to a RECORDS field, or opens a RECORD field (making it if need be). NULL on failure. */
scaleplan_record *scaleplan_record_add(scaleplan_record *record, scaleplan_field field);
/* TEXT; a CHOICE by name, in any letter case; or one more entry of TEXTS. */
scaleplan_status scaleplan_record_set_text(scaleplan_record *record, scaleplan_field field,
                                           const char *text);
/* NUMBER, INTEGER, or a CHOICE by its enum value. */
scaleplan_status scaleplan_record_set_number(scaleplan_record *record, scaleplan_field field,
                                             double number);
scaleplan_status scaleplan_record_set_flag(scaleplan_record *record, scaleplan_field field,
                                           bool flag);
/* One key of AMOUNTS or COUNTS. Amounts are held exactly to 1/10,000. */
scaleplan_status scaleplan_record_set_amount(scaleplan_record *record, scaleplan_field field,
                                             const char *key, double amount);
/* The same from a Kubernetes quantity, such as "500m" or "16Gi". */
scaleplan_status scaleplan_record_set_quantity(scaleplan_record *record, scaleplan_field field,
                                               const char *key, const char *quantity);
/* One key of a node's SCALEPLAN_FIELD_USED, as an amount for each device. */
scaleplan_status scaleplan_record_set_device_amounts(scaleplan_record *record,
                                                     scaleplan_field field, const char *key,
                                                     const double *amounts, size_t count);
/* One key of LABELS. */
scaleplan_status scaleplan_record_set_label(scaleplan_record *record, scaleplan_field field,
                                            const char *key, const char *value);
/* Unsets a field. */
scaleplan_status scaleplan_record_clear(scaleplan_record *record, scaleplan_field field);
/* Sets a list or map to be present and empty: a node with no taints, though its type has some. */
scaleplan_status scaleplan_record_set_empty(scaleplan_record *record, scaleplan_field field);
/* Copies each field that `source` has set and that `record`'s kind has too. Maps and RECORD fields
 * merge by key; all else is replaced. `source` may be of another tree, and its tag comes along. */
scaleplan_status scaleplan_record_merge(scaleplan_record *record, const scaleplan_record *source);
/* A number of your own, such as a source position, that errors about the record will carry. */
void scaleplan_record_set_tag(scaleplan_record *record, uint64_t tag);
/* The error that sticks to the record's tree. `error`, here and below, may be NULL. */
scaleplan_status scaleplan_record_status(const scaleplan_record *record, scaleplan_error **error);

/* ---- Reading records. A NULL record, a wrong field or an index past the end reads as unset. ----
 */

scaleplan_kind scaleplan_record_kind(const scaleplan_record *record);
uint64_t scaleplan_record_tag(const scaleplan_record *record);
bool scaleplan_record_has(const scaleplan_record *record, scaleplan_field field);
/* TEXT, or the name of a CHOICE. Unset: its default (such as the id "d0"), or NULL. */
const char *scaleplan_record_text(const scaleplan_record *record, scaleplan_field field);
/* NUMBER, INTEGER or CHOICE. Unset: its default, which is INFINITY for "no limit", or NaN. */
double scaleplan_record_number(const scaleplan_record *record, scaleplan_field field);
bool scaleplan_record_flag(const scaleplan_record *record, scaleplan_field field);
/* The entries of a list or a map; 1 for a RECORD field that is set. */
size_t scaleplan_record_count(const scaleplan_record *record, scaleplan_field field);
/* An entry of RECORDS, or with index 0 a RECORD field. */
scaleplan_record *scaleplan_record_at(const scaleplan_record *record, scaleplan_field field,
                                      size_t index);
/* Maps keep the order in which their keys were first set. */
const char *scaleplan_record_key_at(const scaleplan_record *record, scaleplan_field field,
                                    size_t index);
/* The index of a map's key, or SIZE_MAX. */
size_t scaleplan_record_find(const scaleplan_record *record, scaleplan_field field,
                             const char *key);
/* An entry of TEXTS, or a value of LABELS. */
const char *scaleplan_record_text_at(const scaleplan_record *record, scaleplan_field field,
                                     size_t index);
/* A value of AMOUNTS or COUNTS; 0 if unset. For amounts by device, their total. */
double scaleplan_record_amount_at(const scaleplan_record *record, scaleplan_field field,
                                  size_t index);
/* The same as exact decimal text. Returns `buffer`. */
#define SCALEPLAN_QUANTITY_SIZE 48
char *scaleplan_record_quantity_at(const scaleplan_record *record, scaleplan_field field,
                                   size_t index, char buffer[SCALEPLAN_QUANTITY_SIZE]);
/* The amounts by device of that entry, and how many; NULL and 0 for a plain total. */
const double *scaleplan_record_device_amounts_at(const scaleplan_record *record,
                                                 scaleplan_field field, size_t index,
                                                 size_t *count);

/* ---- The field table, for readers, writers and schemas ---- */

/* The fields of a kind in the order that files show them; SCALEPLAN_FIELD_NONE past the last. */
scaleplan_field scaleplan_kind_field_at(scaleplan_kind kind, size_t index);
/* "node type", "demand"; NULL for an unknown kind. */
const char *scaleplan_kind_name(scaleplan_kind kind);
/* The field's key in files. */
const char *scaleplan_field_name(scaleplan_kind kind, scaleplan_field field);
const char *scaleplan_field_help(scaleplan_kind kind, scaleplan_field field);
/* SCALEPLAN_FORM_NONE if the kind has no such field. */
scaleplan_form scaleplan_field_form(scaleplan_kind kind, scaleplan_field field);
bool scaleplan_field_required(scaleplan_kind kind, scaleplan_field field);
/* The kind of the records in a RECORD or RECORDS field. */
scaleplan_kind scaleplan_field_child(scaleplan_kind kind, scaleplan_field field);
/* The name of a CHOICE's value; NULL past the last. */
const char *scaleplan_field_choice(scaleplan_kind kind, scaleplan_field field, size_t value);
/* The range of a number or of a map's amounts. For RECORDS, the maximum is how many. */
double scaleplan_field_minimum(scaleplan_kind kind, scaleplan_field field);
double scaleplan_field_maximum(scaleplan_kind kind, scaleplan_field field);
double scaleplan_field_default(scaleplan_kind kind, scaleplan_field field);

/* ---- Text that callers share with the core ---- */

/* Reads a number or a Kubernetes quantity, to 1/10,000, whatever the locale. */
scaleplan_status scaleplan_quantity_parse(const char *quantity, double *amount,
                                          scaleplan_error **error);
/* How many slips of typing lie between two names, letter case aside; SIZE_MAX if they are too far
 * apart for one to be a misspelling of the other. */
size_t scaleplan_spelling_distance(const char *typed, const char *known);

/* ---- Asking about a problem ---- */

/* Checks all that scaleplan_solve would, without solving. */
scaleplan_status scaleplan_problem_validate(const scaleplan_problem *problem,
                                            scaleplan_error **error);
/* Validates, then fills `prices`, one for each node type, with the given or the estimated price of
 * one node. `prices` and `estimated` may be NULL. */
scaleplan_status scaleplan_problem_prices(const scaleplan_problem *problem, double *prices,
                                          bool *estimated, scaleplan_error **error);
/* Whether the problem shares the resource device by device. */
bool scaleplan_problem_is_device(const scaleplan_problem *problem, const char *resource);

typedef enum scaleplan_fit {
    SCALEPLAN_FIT_YES = 0,
    SCALEPLAN_FIT_NO_MATCH = 1, /* a resource is missing, or a label or a taint is in the way */
    SCALEPLAN_FIT_TOO_LARGE = 2
} scaleplan_fit;

/* Whether one copy of `demand` (of any tree) would fit on `node` if that were empty. Give a node
 * type alone, or a node with its type (NULL if that is not listed). A type is judged by the first
 * host of a replica. */
scaleplan_fit scaleplan_demand_fit(const scaleplan_record *demand, const scaleplan_record *type,
                                   const scaleplan_record *node);

/* ---- Solving ---- */

scaleplan_options *scaleplan_options_new(void);
void scaleplan_options_free(scaleplan_options *options);
/* `stop` is polled on the solving thread. Once it returns true the search ends, and the best valid
 * plan so far is returned with SCALEPLAN_FIELD_STOPPED set. Such a plan need not repeat or settle.
 */
void scaleplan_options_set_stop(scaleplan_options *options, bool (*stop)(void *context),
                                void *context);
/* `progress` is told the launch cost of the best plan so far, and the bound. */
void scaleplan_options_set_progress(scaleplan_options *options,
                                    void (*progress)(void *context, double cost, double bound),
                                    void *context);

/* Plans. Unmet demand is part of a plan, not an error. On failure *plan is NULL. `options` may be
 * NULL. The plan uses the problem's allocator, and has passed scaleplan_verify. */
scaleplan_status scaleplan_solve(const scaleplan_problem *problem, const scaleplan_options *options,
                                 scaleplan_plan **plan, scaleplan_error **error);

/* Checks a plan against the rules, not that it is the best. *report has a finding for each broken
 * rule, and none for a valid plan. An error means that the check itself could not be made. */
scaleplan_status scaleplan_verify(const scaleplan_problem *problem, const scaleplan_plan *plan,
                                  scaleplan_report **report, scaleplan_error **error);

/* ---- The tracker: what a control loop remembers between rounds ---- */

/* Its state is the tree under its root: save that, and restore it into a new tracker. */
scaleplan_tracker *scaleplan_tracker_new(const scaleplan_allocator *allocator);
void scaleplan_tracker_free(scaleplan_tracker *tracker);
/* Valid until the next scaleplan_tracker_observe or _remember. */
scaleplan_record *scaleplan_tracker_root(const scaleplan_tracker *tracker);
/* Call once a round, before solving, with the time in seconds. It edits `problem`: times the nodes
 * reported with idle_s 0, fails those pending for too long, and holds back types whose launches
 * failed. On failure the tracker is unchanged. */
scaleplan_status scaleplan_tracker_observe(scaleplan_tracker *tracker, scaleplan_problem *problem,
                                           double now_s, scaleplan_error **error);
/* Call it after solving, with the problem as it was observed and its plan. The next round's search
 * then starts from this packing, so it is quicker, and buys nothing more for work that the launched
 * nodes hold. It is optional. On failure the tracker is unchanged. */
scaleplan_status scaleplan_tracker_remember(scaleplan_tracker *tracker,
                                            const scaleplan_problem *problem,
                                            const scaleplan_plan *plan, scaleplan_error **error);

#ifdef __cplusplus
}
#endif

#endif
