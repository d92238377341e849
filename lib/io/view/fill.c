/* How full the nodes will be: for each type, its new nodes and those that stay. */
#include <math.h>
#include <stdlib.h>

#include "io/view/sections.h"
#include "io/view/table.h"
#include "text/escape.h"

typedef struct type_fill {
    view_usage launched, existing;
} type_fill;

static void add_replicas(type_fill *fills, const view_survey *survey, scaleplan_field list) {
    VIEW_EACH(entry, survey->plan, list) {
        const view_type *type = view_type_of(survey, entry.at);
        if (!type || !type->record)
            continue;
        type_fill *fill = &fills[type - survey->types];
        double nodes = scaleplan_record_number(entry.at, SCALEPLAN_FIELD_COUNT) *
                       scaleplan_record_number(type->record, SCALEPLAN_FIELD_HOSTS);
        if (list == SCALEPLAN_FIELD_LAUNCH)
            view_add_new_nodes(&fill->launched, type->record, nodes);
        else
            view_add_new_nodes(&fill->existing, type->record, -nodes);
    }
}

static void add_all(type_fill *fills, const view_survey *survey) {
    for (size_t i = 0; i < survey->type_names.count; i++)
        if (survey->types[i].ordered > 0)
            view_add_new_nodes(&fills[i].existing, survey->types[i].record,
                               survey->types[i].ordered);
    add_replicas(fills, survey, SCALEPLAN_FIELD_LAUNCH);
    add_replicas(fills, survey, SCALEPLAN_FIELD_CANCEL);
    for (size_t i = 0; i < survey->node_ids.count; i++) {
        const view_node *node = &survey->nodes[i];
        if (!node->leaves && node->state <= SCALEPLAN_STATE_PENDING)
            view_add_node(&fills[node->type].existing, survey, node);
    }
    VIEW_EACH(placement, survey->plan, SCALEPLAN_FIELD_PLACEMENTS) {
        const view_node *node = view_node_of(survey, placement.at, SCALEPLAN_FIELD_NODE);
        const view_type *type =
            node ? &survey->types[node->type] : view_type_of(survey, placement.at);
        if (!type)
            continue;
        type_fill *fill = &fills[type - survey->types];
        bool existing = node || scaleplan_record_flag(placement.at, SCALEPLAN_FIELD_ORDERED);
        view_add_placement(existing ? &fill->existing : &fill->launched, survey, placement.at);
    }
}

bool view_fullness(txt_buffer *text, const view_survey *survey, const view_usage *usage,
                   const char *lead) {
    enum {
        MOST = 5
    };
    text->failed |= usage->failed;
    size_t numbers[MOST], count = view_notable(usage, survey, numbers, MOST);
    for (size_t i = 0; i < count; i++) {
        const struct view_amounts *amounts = &usage->amounts[numbers[i]];
        txt_put(text, i ? ", " : lead);
        txt_put_terminal(text, usage->resources.at[numbers[i]]);
        if (amounts->unknown)
            txt_put(text, " unknown");
        else
            txt_printf(text, " %s%%",
                       txt_format_number(round(100 * amounts->used / amounts->offered)).text);
    }
    return count;
}

static void put_row(txt_buffer *rows, const view_survey *survey, const view_usage *usage,
                    const char *age, size_t type) {
    size_t start = rows->size;
    txt_printf(rows, "%s %s ", txt_format_number(usage->nodes).text, age);
    view_cell(rows, survey->type_names.at[type]);
    if (view_fullness(rows, survey, usage, "") && usage->nodes > 0)
        txt_put(rows, "\n");
    else
        txt_truncate(rows, start);
}

void view_fill(txt_buffer *page, const view_survey *survey) {
    size_t count = survey->type_names.count;
    type_fill *fills = calloc(count + 1, sizeof *fills);
    if (!fills) {
        page->failed = true;
        return;
    }
    add_all(fills, survey);
    txt_buffer rows = {0};
    for (size_t i = 0; i < count; i++)
        put_row(&rows, survey, &fills[i].launched, "new", i);
    for (size_t i = 0; i < count; i++) {
        put_row(&rows, survey, &fills[i].existing, "existing", i);
        view_usage_free(&fills[i].launched);
        view_usage_free(&fills[i].existing);
    }
    free(fills);
    view_section(page, "How full the nodes will be", &rows);
}
