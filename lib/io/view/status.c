/* The cluster as it is now, laid out as `ray status` has it. */
#include <scaleplan/io.h>

#include "io/view/sections.h"
#include "io/view/table.h"
#include "text/escape.h"

static void put_count(txt_buffer *rows, double count) {
    txt_printf(rows, "%s\t", count > 0 ? txt_format_number(count).text : "-");
}

static void put_nodes(txt_buffer *page, const view_survey *survey) {
    txt_buffer rows = {0};
    for (size_t i = 0; i < survey->type_names.count; i++) {
        const view_type *type = &survey->types[i];
        double pending = type->nodes[SCALEPLAN_STATE_PENDING] + type->ordered;
        double running = type->nodes[SCALEPLAN_STATE_RUNNING];
        double draining = type->nodes[SCALEPLAN_STATE_DRAINING];
        double failed = type->nodes[SCALEPLAN_STATE_FAILED];
        if (running + pending + draining + failed == 0)
            continue;
        txt_put(&rows, rows.size ? "" : "type\tactive\tidle\tpending\tdraining\tfailed\t\n");
        view_cell(&rows, survey->type_names.at[i]);
        put_count(&rows, running - type->idle);
        put_count(&rows, type->idle);
        put_count(&rows, pending);
        put_count(&rows, draining);
        put_count(&rows, failed);
        txt_put(&rows, "\n");
    }
    txt_put(&rows, rows.size ? "" : "none\n");
    view_section(page, "Nodes now", &rows);
}

static size_t put_in_state(txt_buffer *rows, const view_survey *survey, scaleplan_state state,
                           size_t count) {
    for (size_t i = 0; i < survey->node_ids.count; i++) {
        const view_node *node = &survey->nodes[i];
        if (node->state != state || ++count > VIEW_MAX_ROWS)
            continue;
        view_cell(rows, survey->node_ids.at[i]);
        view_cell(rows, survey->type_names.at[node->type]);
        view_cell(rows, scaleplan_record_text(node->record, SCALEPLAN_FIELD_STATE));
        txt_put_terminal(rows, scaleplan_record_text(node->record, SCALEPLAN_FIELD_MESSAGE));
        txt_put(rows, "\n");
    }
    return count;
}

static void put_not_running(txt_buffer *page, const view_survey *survey) {
    txt_buffer rows = {0};
    size_t count = put_in_state(&rows, survey, SCALEPLAN_STATE_FAILED, 0);
    count = put_in_state(&rows, survey, SCALEPLAN_STATE_PENDING, count);
    count = put_in_state(&rows, survey, SCALEPLAN_STATE_DRAINING, count);
    view_more(&rows, count, "`scaleplan convert`");
    for (size_t i = 0; i < survey->type_names.count; i++) {
        if (survey->types[i].ordered > 0) {
            view_count(&rows, survey->types[i].ordered, "node");
            txt_put(&rows, "\t");
            view_cell(&rows, survey->type_names.at[i]);
            txt_put(&rows, "pending\tordered, but not there yet\n");
        }
    }
    view_section(page, "Not running", &rows);
}

static void put_usage(txt_buffer *page, const view_survey *survey) {
    enum {
        MOST = 16
    };
    view_usage usage = {0};
    for (size_t i = 0; i < survey->node_ids.count; i++)
        if (survey->nodes[i].state == SCALEPLAN_STATE_RUNNING)
            view_add_node(&usage, survey, &survey->nodes[i]);
    txt_buffer rows = {.failed = usage.failed};
    size_t numbers[MOST], count = view_notable(&usage, survey, numbers, MOST);
    for (size_t i = 0; i < count && usage.resources.at; i++) {
        const char *resource = usage.resources.at[numbers[i]];
        view_cell(&rows, resource);
        const struct view_amounts *amounts = &usage.amounts[numbers[i]];
        txt_digits used = txt_format_amount(resource, amounts->used);
        txt_printf(&rows, "%s/%s\n", amounts->unknown ? "unknown" : used.text,
                   txt_format_amount(resource, amounts->offered).text);
    }
    view_usage_free(&usage);
    view_section(page, "Usage", &rows);
}

scaleplan_status scaleplan_text_status(const scaleplan_problem *problem, const scaleplan_plan *plan,
                                       char **text, scaleplan_error **error) {
    *text = NULL;
    view_survey survey;
    scaleplan_status status = view_survey_make(&survey, problem, plan, error);
    if (status == SCALEPLAN_OK) {
        txt_buffer page = {0};
        put_nodes(&page, &survey);
        put_not_running(&page, &survey);
        put_usage(&page, &survey);
        view_waiting_demand(&page, &survey);
        status = txt_deliver(&page, text, error);
    }
    view_survey_free(&survey);
    return status;
}
