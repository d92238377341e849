/* Problems, plans and trackers as files and as text. Part of libscaleplan-adapters.
 *
 * Ownership and errors are as in scaleplan.h: `error` may be NULL, and on failure an out-parameter
 * is NULL. Text given through `char **` is UTF-8, ends in a newline and a NUL, and is yours to free
 * with scaleplan_text_free. Input is JSON or YAML, in UTF-8 or (with a byte order mark) UTF-16.
 * Errors read "FILE:LINE: PATH: what is wrong. What to do.", and hold no control characters.
 *
 * Threads: a loader belongs to one thread at a time; different loaders may work at once. */
#ifndef SCALEPLAN_IO_H
#define SCALEPLAN_IO_H

#include <scaleplan/scaleplan.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The loader: any number of inputs make one problem ---- */

typedef struct scaleplan_loader scaleplan_loader;

/* NULL without memory. The first error sticks: later calls do nothing and report it again, and a
 * NULL loader reports SCALEPLAN_ERROR_MEMORY, so a program may check scaleplan_loader_finish alone.
 */
scaleplan_loader *scaleplan_loader_new(void);
void scaleplan_loader_free(scaleplan_loader *loader);

/* Reads a problem, manifests, the output of `ray status` or a price list. `name` is for messages.
 * The bytes need no NUL, and are not kept. */
scaleplan_status scaleplan_loader_add_bytes(scaleplan_loader *loader, const char *name,
                                            const char *bytes, size_t size,
                                            scaleplan_error **error);
/* The same from a file; "-" is standard input. A folder stands for its .yaml, .yml and .json files
 * at any depth, in the order of their names. */
scaleplan_status scaleplan_loader_add_file(scaleplan_loader *loader, const char *path,
                                           scaleplan_error **error);
/* Adds one entry to SCALEPLAN_FIELD_DEMANDS, _FLOORS or _GANGS from a short form such as
 * "GPU=1,accelerator_type=A10G,count=3". docs/cli.md has the grammar. */
scaleplan_status scaleplan_loader_add_spec(scaleplan_loader *loader, scaleplan_field list,
                                           const char *spec, scaleplan_error **error);
/* Has scaleplan_problem_set applied once all inputs are joined. */
scaleplan_status scaleplan_loader_set(scaleplan_loader *loader, const char *assignment,
                                      scaleplan_error **error);
/* Tells the readers how to take their inputs. Options are named as on the command line, without the
 * dashes: "cluster", "layer". Set them before adding inputs. An unknown name is an error. */
scaleplan_status scaleplan_loader_set_option(scaleplan_loader *loader, const char *name,
                                             const char *value, scaleplan_error **error);

/* Joins the inputs and validates the result. Problem files override manifests, and later files
 * earlier ones. Call it once. The problem outlives the loader, which remembers where everything
 * came from, for scaleplan_loader_annotate and for k8s.h. */
scaleplan_status scaleplan_loader_finish(scaleplan_loader *loader, scaleplan_problem **problem,
                                         scaleplan_error **error);
/* Adds to a plan of that problem what only the inputs can tell: its warnings, and hints in the
 * inputs' own words. Call it once for each plan, after scaleplan_solve. */
scaleplan_status scaleplan_loader_annotate(scaleplan_loader *loader,
                                           const scaleplan_problem *problem, scaleplan_plan *plan,
                                           scaleplan_error **error);
/* For callers that make no plan: the warnings of how the files were read, such as a repeated key or
 * a row that was left out. scaleplan_loader_annotate includes them. */
scaleplan_status scaleplan_loader_warnings(scaleplan_loader *loader, scaleplan_report **report,
                                           scaleplan_error **error);

/* Changes one field by "PATH=VALUE", such as "policy.max_nodes=10" or "node_types.a10g.max=8". A
 * list's entry goes by name, id, [index] or *. The value is YAML, and null unsets the field. After
 * a failure the problem is fit only to be freed. */
scaleplan_status scaleplan_problem_set(scaleplan_problem *problem, const char *assignment,
                                       scaleplan_error **error);
/* Asks what if the nodes with that label were lost. In *rest their work waits again, as after
 * scaleplan_problem_unpack, and no type with the label is available. *price, which may be NULL, is
 * what the lost nodes cost. It is an error if no node or type has the label. */
scaleplan_status scaleplan_problem_without(const scaleplan_problem *problem, const char *label,
                                           const char *value, scaleplan_problem **rest,
                                           double *price, scaleplan_error **error);

/* ---- JSON. `root` is the root record of a problem, a plan, a report or a tracker. ---- */

/* Reads one document into a new tree. Unlike the loader, it takes no manifests and leaves checks
 * across records to scaleplan_solve. After a failure the tree is fit only to be freed. */
scaleplan_status scaleplan_json_read(scaleplan_record *root, const char *name, const char *bytes,
                                     size_t size, scaleplan_error **error);
scaleplan_status scaleplan_json_read_file(scaleplan_record *root, const char *path,
                                          scaleplan_error **error);
/* The same tree always gives the same bytes. A report is written as the list of its findings. */
scaleplan_status scaleplan_json_write(const scaleplan_record *root, char **json,
                                      scaleplan_error **error);
/* Replaces the file in one step: a reader, or a crash, sees the old content or the new. */
scaleplan_status scaleplan_json_write_file(const scaleplan_record *root, const char *path,
                                           scaleplan_error **error);
/* The JSON Schema of SCALEPLAN_KIND_PROBLEM, _PLAN or _TRACKER, for editors. */
scaleplan_status scaleplan_json_schema(scaleplan_kind kind, char **json, scaleplan_error **error);

/* ---- Text for people. Safe to print on a terminal; its layout may change between releases. ----
 */

/* What is unmet or stuck; actions and cost; warnings, how full the nodes will be and what is kept.
 */
scaleplan_status scaleplan_text_plan(const scaleplan_problem *problem, const scaleplan_plan *plan,
                                     char **text, scaleplan_error **error);
/* Nodes by type and state, usage by resource, and waiting demand by shape. With a plan, which may
 * be NULL, it also says what each demand waits on. */
scaleplan_status scaleplan_text_status(const scaleplan_problem *problem, const scaleplan_plan *plan,
                                       char **text, scaleplan_error **error);
/* Each finding with its place and its hint; "" if there are none. */
scaleplan_status scaleplan_text_report(const scaleplan_report *report, char **text,
                                       scaleplan_error **error);

/* A few lines on one Pod, workload or node: why it waits or stays, and the fix. `name` is
 * [KIND/][NAMESPACE/]NAME, or an id of the problem; it is an error if nothing has it, or several
 * do. Annotate the plan first. With a NULL loader, the answer lacks what only manifests tell. */
scaleplan_status scaleplan_text_why(scaleplan_loader *loader, const scaleplan_problem *problem,
                                    const scaleplan_plan *plan, const char *name, char **text,
                                    scaleplan_error **error);
/* The same as JSON, in the form that docs/cli.md gives. */
scaleplan_status scaleplan_json_why(scaleplan_loader *loader, const scaleplan_problem *problem,
                                    const scaleplan_plan *plan, const char *name, char **json,
                                    scaleplan_error **error);

/* Frees text from any call of libscaleplan-adapters. Accepts NULL. */
void scaleplan_text_free(char *text);

#ifdef __cplusplus
}
#endif

#endif
