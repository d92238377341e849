/* A problem and its plan, indexed for the views. A plan may be another planner's, so whatever it
 * names may be missing: a lookup then gives NULL, which reads as unset. */
#ifndef SCALEPLAN_IO_VIEW_SURVEY_H
#define SCALEPLAN_IO_VIEW_SURVEY_H

#include "text/buffer.h"
#include "text/names.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `entry` is declared here */
#define VIEW_EACH(entry, record, field)                                                            \
    for (view_place entry = {scaleplan_record_at(record, field, 0), 0}; entry.at;                  \
         entry.at = scaleplan_record_at(record, field, ++entry.index))
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct view_place {
    const scaleplan_record *at;
    size_t index;
} view_place;

enum {
    VIEW_STATES = SCALEPLAN_STATE_FAILED + 1
};

typedef struct view_type {
    const scaleplan_record *record; /* NULL if only nodes name it */
    double price;
    double nodes[VIEW_STATES], idle; /* idle ones are running too */
    double ordered;                  /* nodes that are not listed yet */
} view_type;

typedef struct view_node {
    const scaleplan_record *record;
    size_t type;
    scaleplan_state state;
    bool leaves; /* terminated or drained by the plan */
} view_node;

/* A demand, a bundle, a floor or a gang, and the copies of it that the plan puts on each kind of
 * node. */
typedef struct view_work {
    const scaleplan_record *record, *gang;
    bool floor;
    double on_running, on_pending, on_new;
    const char *unmet; /* the reason */
} view_work;

/* The arrays go by the numbers of the names. */
typedef struct view_survey {
    const scaleplan_problem *problem;
    const scaleplan_record *root, *plan; /* the plan may be NULL */
    txt_names type_names, node_ids, work_ids;
    view_type *types;
    view_node *nodes;
    view_work *work;
    bool estimated;
} view_survey;

/* Free the survey after a failure too. */
scaleplan_status view_survey_make(view_survey *survey, const scaleplan_problem *problem,
                                  const scaleplan_plan *plan, scaleplan_error **error);
void view_survey_free(view_survey *survey);

/* What the record's SCALEPLAN_FIELD_TYPE, or its `field`, names; NULL if that is unknown. */
view_type *view_type_of(const view_survey *survey, const scaleplan_record *record);
view_node *view_node_of(const view_survey *survey, const scaleplan_record *record,
                        scaleplan_field field);
view_work *view_work_of(const view_survey *survey, const char *id);
/* Of the quotas that list the node's type, the one with the least max_terminate; or NULL. */
const scaleplan_record *view_removal_quota(const view_survey *survey, const view_node *node);

/* Resources in use and on offer, over some nodes. Start from {0}. */
typedef struct view_usage {
    txt_names resources;
    struct view_amounts {
        double used, offered;
        bool unknown; /* `used` is only an upper bound */
    } * amounts;
    size_t capacity;
    double nodes;
    bool failed;
} view_usage;

void view_usage_free(view_usage *usage);
void view_add_node(view_usage *usage, const view_survey *survey, const view_node *node);
void view_add_new_nodes(view_usage *usage, const scaleplan_record *type, double count);
void view_add_placement(view_usage *usage, const view_survey *survey,
                        const scaleplan_record *placement);
/* Fills `numbers` with those of the resources that are worth showing, and returns how many. */
size_t view_notable(const view_usage *usage, const view_survey *survey, size_t *numbers,
                    size_t most);

#endif
