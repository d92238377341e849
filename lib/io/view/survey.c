#include "io/view/survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

view_type *view_type_of(const view_survey *survey, const scaleplan_record *record) {
    size_t number =
        txt_names_find(&survey->type_names, scaleplan_record_text(record, SCALEPLAN_FIELD_TYPE));
    return number == TXT_NONE ? NULL : &survey->types[number];
}

view_node *view_node_of(const view_survey *survey, const scaleplan_record *record,
                        scaleplan_field field) {
    size_t number = txt_names_find(&survey->node_ids, scaleplan_record_text(record, field));
    return number == TXT_NONE ? NULL : &survey->nodes[number];
}

view_work *view_work_of(const view_survey *survey, const char *id) {
    size_t number = txt_names_find(&survey->work_ids, id);
    return number == TXT_NONE ? NULL : &survey->work[number];
}

static bool lists_type(const scaleplan_record *quota, const char *name) {
    const char *type;
    for (size_t i = 0; (type = scaleplan_record_text_at(quota, SCALEPLAN_FIELD_TYPES, i)); i++)
        if (strcmp(type, name) == 0)
            return true;
    return false;
}

const scaleplan_record *view_removal_quota(const view_survey *survey, const view_node *node) {
    const scaleplan_record *strictest = NULL;
    double least = INFINITY;
    VIEW_EACH(quota, survey->root, SCALEPLAN_FIELD_QUOTAS) {
        double most = scaleplan_record_number(quota.at, SCALEPLAN_FIELD_MAX_TERMINATE);
        if (most < least && lists_type(quota.at, survey->type_names.at[node->type])) {
            strictest = quota.at;
            least = most;
        }
    }
    return strictest;
}

static bool list_types(view_survey *survey, const double *prices) {
    VIEW_EACH(type, survey->root, SCALEPLAN_FIELD_NODE_TYPES) {
        size_t number = txt_names_add(&survey->type_names,
                                      scaleplan_record_text(type.at, SCALEPLAN_FIELD_NAME));
        if (number == TXT_NONE)
            return false;
        double ordered = scaleplan_record_number(type.at, SCALEPLAN_FIELD_ORDERED) *
                         scaleplan_record_number(type.at, SCALEPLAN_FIELD_HOSTS);
        survey->types[number] = (view_type){
            .record = type.at, .price = prices[type.index], .ordered = fmax(ordered, 0)};
    }
    return true;
}

static bool is_idle(const scaleplan_record *node) {
    for (size_t i = 0; i < scaleplan_record_count(node, SCALEPLAN_FIELD_USED); i++)
        if (scaleplan_record_amount_at(node, SCALEPLAN_FIELD_USED, i) > 0)
            return false;
    VIEW_EACH(workload, node, SCALEPLAN_FIELD_WORKLOADS) {
        if (!scaleplan_record_flag(workload.at, SCALEPLAN_FIELD_DAEMON))
            return false;
    }
    return scaleplan_record_has(node, SCALEPLAN_FIELD_IDLE_S);
}

static bool list_nodes(view_survey *survey) {
    VIEW_EACH(node, survey->root, SCALEPLAN_FIELD_NODES) {
        size_t number =
            txt_names_add(&survey->node_ids, scaleplan_record_text(node.at, SCALEPLAN_FIELD_ID));
        size_t type = txt_names_add(&survey->type_names,
                                    scaleplan_record_text(node.at, SCALEPLAN_FIELD_TYPE));
        if (number == TXT_NONE || type == TXT_NONE)
            return false;
        scaleplan_state state = (int)scaleplan_record_number(node.at, SCALEPLAN_FIELD_STATE);
        survey->nodes[number] = (view_node){.record = node.at, .type = type, .state = state};
        view_type *counts = &survey->types[type];
        counts->nodes[state]++;
        counts->idle += state == SCALEPLAN_STATE_RUNNING && is_idle(node.at);
        counts->ordered -=
            counts->ordered > 0 && !scaleplan_record_flag(node.at, SCALEPLAN_FIELD_HEAD);
    }
    return true;
}

static bool list_work(view_survey *survey, const scaleplan_record *parent, scaleplan_field list,
                      size_t *capacity) {
    VIEW_EACH(work, parent, list) {
        view_work *all = txt_grow(survey->work, capacity, survey->work_ids.count, sizeof *all);
        if (!all)
            return false;
        survey->work = all;
        size_t number =
            txt_names_add(&survey->work_ids, scaleplan_record_text(work.at, SCALEPLAN_FIELD_ID));
        if (number == TXT_NONE)
            return false;
        all[number] = (view_work){.record = work.at,
                                  .gang = list == SCALEPLAN_FIELD_BUNDLES ? parent : NULL,
                                  .floor = list == SCALEPLAN_FIELD_FLOORS};
        if (!list_work(survey, work.at, SCALEPLAN_FIELD_BUNDLES, capacity))
            return false;
    }
    return true;
}

static void note_placements(view_survey *survey, scaleplan_field list) {
    VIEW_EACH(placement, survey->plan, list) {
        const view_node *node = view_node_of(survey, placement.at, SCALEPLAN_FIELD_NODE);
        bool pending = node ? node->state == SCALEPLAN_STATE_PENDING
                            : scaleplan_record_flag(placement.at, SCALEPLAN_FIELD_ORDERED);
        const char *id;
        for (size_t i = 0; (id = scaleplan_record_key_at(placement.at, SCALEPLAN_FIELD_DEMANDS, i));
             i++) {
            view_work *work = view_work_of(survey, id);
            if (work)
                *(pending ? &work->on_pending
                  : node  ? &work->on_running
                          : &work->on_new) +=
                    scaleplan_record_amount_at(placement.at, SCALEPLAN_FIELD_DEMANDS, i) *
                    scaleplan_record_number(placement.at, SCALEPLAN_FIELD_COUNT);
        }
    }
}

static void note_leaving(view_survey *survey, scaleplan_field list) {
    VIEW_EACH(action, survey->plan, list) {
        view_node *node = view_node_of(survey, action.at, SCALEPLAN_FIELD_NODE);
        if (node)
            node->leaves = true;
    }
}

static void note_plan(view_survey *survey) {
    note_placements(survey, SCALEPLAN_FIELD_PLACEMENTS);
    note_placements(survey, SCALEPLAN_FIELD_FLOOR_PLACEMENTS);
    note_leaving(survey, SCALEPLAN_FIELD_TERMINATE);
    note_leaving(survey, SCALEPLAN_FIELD_DRAIN);
    VIEW_EACH(unmet, survey->plan, SCALEPLAN_FIELD_UNMET) {
        view_work *work = view_work_of(survey, scaleplan_record_text(unmet.at, SCALEPLAN_FIELD_ID));
        if (work)
            work->unmet = scaleplan_record_text(unmet.at, SCALEPLAN_FIELD_REASON);
    }
}

static bool list_all(view_survey *survey, const double *prices) {
    size_t capacity = 0;
    if (!list_types(survey, prices) || !list_nodes(survey) ||
        !list_work(survey, survey->root, SCALEPLAN_FIELD_DEMANDS, &capacity) ||
        !list_work(survey, survey->root, SCALEPLAN_FIELD_GANGS, &capacity) ||
        !list_work(survey, survey->root, SCALEPLAN_FIELD_FLOORS, &capacity))
        return false;
    note_plan(survey);
    return true;
}

scaleplan_status view_survey_make(view_survey *survey, const scaleplan_problem *problem,
                                  const scaleplan_plan *plan, scaleplan_error **error) {
    *survey = (view_survey){problem, scaleplan_problem_root(problem), scaleplan_plan_root(plan),
                            .estimated = false};
    size_t types = scaleplan_record_count(survey->root, SCALEPLAN_FIELD_NODE_TYPES);
    size_t nodes = scaleplan_record_count(survey->root, SCALEPLAN_FIELD_NODES);
    survey->types = calloc(types + nodes + 1, sizeof *survey->types);
    survey->nodes = calloc(nodes + 1, sizeof *survey->nodes);
    double *prices = calloc(types + 1, sizeof *prices);
    scaleplan_status status = scaleplan_problem_prices(problem, prices, &survey->estimated, error);
    if (status == SCALEPLAN_OK &&
        !(prices && survey->types && survey->nodes && list_all(survey, prices)))
        status = txt_no_memory(error);
    free(prices);
    return status;
}

void view_survey_free(view_survey *survey) {
    txt_names_free(&survey->type_names);
    txt_names_free(&survey->node_ids);
    txt_names_free(&survey->work_ids);
    free(survey->types);
    free(survey->nodes);
    free(survey->work);
}
