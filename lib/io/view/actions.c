#include <math.h>
#include <stdlib.h>

#include "io/view/sections.h"
#include "io/view/table.h"
#include "text/escape.h"

static void put_replicas(txt_buffer *page, const view_survey *survey, scaleplan_field list,
                         const char *title) {
    txt_buffer rows = {0};
    VIEW_EACH(entry, survey->plan, list) {
        const view_type *type = view_type_of(survey, entry.at);
        double count = scaleplan_record_number(entry.at, SCALEPLAN_FIELD_COUNT);
        txt_printf(&rows, "%s × ", txt_format_number(count).text);
        view_cell(&rows, scaleplan_record_text(entry.at, SCALEPLAN_FIELD_TYPE));
        if (type && type->record) {
            double hosts = scaleplan_record_number(type->record, SCALEPLAN_FIELD_HOSTS);
            if (hosts > 1)
                txt_printf(&rows, "%s hosts of ", txt_format_number(hosts).text);
            view_resources(&rows, type->record);
            txt_printf(&rows, "\t%c%s/h", list == SCALEPLAN_FIELD_LAUNCH ? '+' : '-',
                       view_money(count * hosts * type->price).text);
        }
        txt_put(&rows, "\n");
    }
    view_section(page, title, &rows);
}

void view_why_it_goes(txt_buffer *text, const scaleplan_record *action,
                      const scaleplan_record *node) {
    double reason = scaleplan_record_number(action, SCALEPLAN_FIELD_REASON);
    const char *message = scaleplan_record_text(node, SCALEPLAN_FIELD_MESSAGE);
    if (scaleplan_record_kind(action) == SCALEPLAN_KIND_DRAIN) {
        double moved = 0;
        VIEW_EACH(workload, node, SCALEPLAN_FIELD_WORKLOADS) {
            if (!scaleplan_record_flag(workload.at, SCALEPLAN_FIELD_DAEMON))
                moved += scaleplan_record_number(workload.at, SCALEPLAN_FIELD_COUNT);
        }
        view_count(text, moved, "workload");
        txt_put(text, " to move");
    } else if (reason == SCALEPLAN_TERMINATE_IDLE) {
        txt_printf(text, "idle for %s",
                   view_duration(scaleplan_record_number(node, SCALEPLAN_FIELD_IDLE_S)).text);
    } else if (reason == SCALEPLAN_TERMINATE_OVER_LIMIT) {
        txt_put(text, "over a limit");
    } else {
        txt_put(text, scaleplan_record_text(action, SCALEPLAN_FIELD_REASON));
        txt_put(text, message && *message ? ": " : "");
        txt_put_terminal(text, message);
    }
}

typedef struct batch {
    double count;
    const char *reason;
    txt_buffer ids;
} batch;

/* A row for each type and reason, so that a long list does not bury the cost. */
static void put_batches(txt_buffer *rows, const view_survey *survey, scaleplan_field list) {
    enum {
        REASONS = SCALEPLAN_TERMINATE_FAILED + 1
    };
    size_t count = survey->type_names.count * REASONS;
    batch *batches = calloc(count + 1, sizeof *batches);
    if (!batches) {
        rows->failed = true;
        return;
    }
    VIEW_EACH(action, survey->plan, list) {
        const view_node *node = view_node_of(survey, action.at, SCALEPLAN_FIELD_NODE);
        if (!node)
            continue;
        double reason = scaleplan_record_number(action.at, SCALEPLAN_FIELD_REASON);
        batch *alike = &batches[node->type * REASONS + (reason < REASONS ? (size_t)reason : 0)];
        alike->reason = scaleplan_record_text(action.at, SCALEPLAN_FIELD_REASON);
        txt_put(&alike->ids, alike->count++ > 0 ? " " : "");
        txt_put_terminal(&alike->ids, scaleplan_record_text(action.at, SCALEPLAN_FIELD_NODE));
    }
    for (size_t i = 0; i < count; i++) {
        if (batches[i].count > 0) {
            txt_printf(rows, "%s × ", txt_format_number(batches[i].count).text);
            view_cell(rows, survey->type_names.at[i / REASONS]);
            view_cell(rows, batches[i].reason);
            txt_printf(rows, "-%s/h\t%s\n",
                       view_money(batches[i].count * survey->types[i / REASONS].price).text,
                       txt_string(&batches[i].ids));
        }
        rows->failed |= batches[i].ids.failed;
        txt_buffer_free(&batches[i].ids);
    }
    free(batches);
}

static void put_nodes(txt_buffer *page, const view_survey *survey, scaleplan_field list,
                      const char *title) {
    txt_buffer rows = {0};
    if (scaleplan_record_count(survey->plan, list) > VIEW_MAX_ROWS) {
        put_batches(&rows, survey, list);
        view_section(page, title, &rows);
        return;
    }
    VIEW_EACH(action, survey->plan, list) {
        const view_node *node = view_node_of(survey, action.at, SCALEPLAN_FIELD_NODE);
        view_cell(&rows, scaleplan_record_text(action.at, SCALEPLAN_FIELD_NODE));
        if (node) {
            view_cell(&rows, survey->type_names.at[node->type]);
            view_why_it_goes(&rows, action.at, node->record);
            txt_printf(&rows, "\t-%s/h", view_money(survey->types[node->type].price).text);
        }
        txt_put(&rows, "\n");
    }
    view_section(page, title, &rows);
}

/* Rounded up, since it is a promise. The proof is of the problem as it was read, which a warning
 * may put in doubt. */
static void put_gap(txt_buffer *rows, double launch, double bound, bool warned) {
    const char *least = warned ? "the least for the input as it was read" : "the cheapest possible";
    txt_printf(rows, "The launches cost %s/h", view_money(launch).text);
    if (fabs(launch - bound) <= launch * 1e-12)
        txt_printf(rows, ", %s", least);
    else if (bound > 0 && bound < launch)
        txt_printf(rows, ", at most %s%% above %s",
                   txt_format_rounded(ceil(1000 * (launch / bound - 1) - 1e-10) / 10, 1).text,
                   least);
    txt_put(rows, warned ? "; see the warnings.\n" : ".\n");
}

static void put_cost(txt_buffer *page, const view_survey *survey) {
    const scaleplan_record *cost = scaleplan_record_at(survey->plan, SCALEPLAN_FIELD_COST, 0);
    double before = scaleplan_record_number(cost, SCALEPLAN_FIELD_BEFORE);
    double after = scaleplan_record_number(cost, SCALEPLAN_FIELD_AFTER);
    double launch = scaleplan_record_number(cost, SCALEPLAN_FIELD_LAUNCH);
    txt_buffer rows = {0};
    if (isfinite(before + after)) {
        txt_printf(&rows, "%s/h now, %s/h after.\n", view_money(before).text,
                   view_money(after).text);
        txt_printf(&rows, "%s/month now, %s/month after.\n", view_monthly(before).text,
                   view_monthly(after).text);
    }
    if (launch > 0)
        put_gap(&rows, launch, scaleplan_record_number(cost, SCALEPLAN_FIELD_LOWER_BOUND),
                scaleplan_record_count(survey->plan, SCALEPLAN_FIELD_WARNINGS));
    if (survey->estimated)
        txt_put(&rows,
                "Prices are estimated from resources. Give each type a price for real ones.\n");
    if (scaleplan_record_flag(survey->plan, SCALEPLAN_FIELD_STOPPED))
        txt_put(&rows, "The search was stopped early; this is the best plan that it had.\n");
    view_section(page, "Cost", &rows);
}

bool view_actions(txt_buffer *page, const view_survey *survey) {
    size_t before = page->size;
    put_replicas(page, survey, SCALEPLAN_FIELD_LAUNCH, "Launch");
    put_nodes(page, survey, SCALEPLAN_FIELD_TERMINATE, "Remove");
    put_replicas(page, survey, SCALEPLAN_FIELD_CANCEL, "Withdraw from the order");
    put_nodes(page, survey, SCALEPLAN_FIELD_DRAIN,
              scaleplan_record_count(survey->plan, SCALEPLAN_FIELD_LAUNCH)
                  ? "Drain, once the launches are up"
                  : "Drain");
    if (page->size == before)
        return false;
    put_cost(page, survey);
    return true;
}
