/* Waiting demand by name and shape, and what each waits on. */
#include <stdlib.h>
#include <string.h>

#include "io/encode.h"
#include "io/view/sections.h"
#include "io/view/table.h"
#include "text/escape.h"

typedef struct shape {
    const char *text;
    size_t order, names;
    const char *last_name;
    const view_work *first, *first_stalled;
    double count, on_running, on_pending, on_new, unmet;
    const char *reason; /* "" if there are several */
} shape;

typedef struct shapes {
    txt_names texts;
    shape *at;
    size_t capacity;
} shapes;

static void describe(txt_buffer *text, const view_work *work) {
    view_resources(text, work->record);
    if (scaleplan_record_count(work->record, SCALEPLAN_FIELD_SELECTOR)) {
        txt_put(text, ", on ");
        io_encode_field(text, work->record, SCALEPLAN_FIELD_SELECTOR);
    }
    if (work->gang)
        txt_printf(text, " (%s gang)", scaleplan_record_text(work->gang, SCALEPLAN_FIELD_STRATEGY));
    txt_put(text, work->floor ? " (floor)" : "");
}

static const char *name_of(const view_work *work) {
    const char *id =
        scaleplan_record_text(work->gang ? work->gang : work->record, SCALEPLAN_FIELD_ID);
    return id ? id : "";
}

static void add_work(shape *alike, const view_survey *survey, const view_work *work) {
    double count = scaleplan_record_number(work->record, SCALEPLAN_FIELD_COUNT);
    const view_work *owner = view_work_of(survey, name_of(work));
    alike->first = alike->first ? alike->first : work;
    alike->names += !alike->last_name || strcmp(alike->last_name, name_of(work)) != 0;
    alike->last_name = name_of(work);
    alike->count += count;
    alike->on_running += work->on_running;
    alike->on_pending += work->on_pending;
    alike->on_new += work->on_new;
    if (!owner || !owner->unmet)
        return;
    alike->unmet += count - work->on_running - work->on_pending - work->on_new;
    alike->reason = !alike->reason || strcmp(alike->reason, owner->unmet) == 0 ? owner->unmet : "";
    alike->first_stalled = alike->first_stalled ? alike->first_stalled : work;
}

/* A row's key is its shape, then after a tab its name if that is wanted. */
static bool gather(shapes *all, const view_survey *survey, bool by_name) {
    txt_buffer text = {0};
    size_t number = 0;
    for (size_t i = 0; i < survey->work_ids.count && number != TXT_NONE; i++) {
        if (by_name && all->texts.count > VIEW_MAX_ROWS)
            break;
        if (!(scaleplan_record_number(survey->work[i].record, SCALEPLAN_FIELD_COUNT) > 0))
            continue;
        txt_truncate(&text, 0);
        describe(&text, &survey->work[i]);
        if (by_name)
            txt_printf(&text, "\t%s", name_of(&survey->work[i]));
        shape *at = txt_grow(all->at, &all->capacity, all->texts.count, sizeof *at);
        all->at = at ? at : all->at;
        number = at && !text.failed ? txt_names_add(&all->texts, text.data) : TXT_NONE;
        if (number != TXT_NONE) {
            at[number].text = all->texts.at[number];
            at[number].order = number;
            add_work(&at[number], survey, &survey->work[i]);
        }
    }
    txt_buffer_free(&text);
    return number != TXT_NONE;
}

/* What is unmet comes first, so that a long list does not cut it off. */
static int compare_shapes(const void *left, const void *right) {
    const shape *a = left, *b = right;
    if ((a->unmet > 0) != (b->unmet > 0))
        return a->unmet > 0 ? -1 : 1;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static void put_part(txt_buffer *rows, const char **before, double count, const char *where) {
    if (count > 0) {
        txt_printf(rows, "%s%s %s", *before, txt_format_number(count).text, where);
        *before = ", ";
    }
}

static void put_failed_nodes(txt_buffer *rows, const view_survey *survey, const view_work *work) {
    size_t count = 0;
    for (size_t i = 0; i < survey->node_ids.count; i++) {
        const view_node *node = &survey->nodes[i];
        if (node->state != SCALEPLAN_STATE_FAILED ||
            scaleplan_demand_fit(work->record, survey->types[node->type].record, node->record) ||
            count++)
            continue;
        txt_put(rows, "; would fit on failed node ");
        txt_put_terminal(rows, survey->node_ids.at[i]);
    }
    if (count > 1)
        txt_printf(rows, " and %zu more", count - 1);
}

static void put_shape(txt_buffer *rows, const view_survey *survey, const shape *alike) {
    txt_put_terminal(rows, name_of(alike->first));
    if (alike->names > 1)
        txt_printf(rows, " and %zu like it", alike->names - 1);
    txt_printf(rows, "\t%s × %.*s\t", txt_format_number(alike->count).text,
               (int)strcspn(alike->text, "\t"), alike->text);
    const char *before = "";
    put_part(rows, &before, alike->on_running, "on running nodes");
    put_part(rows, &before, alike->on_pending, "on pending nodes");
    put_part(rows, &before, alike->on_new, "on new nodes");
    put_part(rows, &before, alike->unmet, "unmet");
    if (alike->unmet > 0 && *alike->reason)
        txt_printf(rows, " [%s]", alike->reason);
    if (alike->unmet > 0)
        put_failed_nodes(rows, survey, alike->first_stalled);
    txt_put(rows, "\n");
}

static void shapes_free(shapes *all) {
    txt_names_free(&all->texts);
    free(all->at);
    *all = (shapes){0};
}

void view_waiting_demand(txt_buffer *page, const view_survey *survey) {
    shapes all = {0};
    txt_buffer rows = {.failed = !gather(&all, survey, true)};
    bool too_many = all.texts.count > VIEW_MAX_ROWS;
    if (too_many) {
        shapes_free(&all);
        rows.failed |= !gather(&all, survey, false);
    }
    if (!rows.failed && all.at) {
        qsort(all.at, all.texts.count, sizeof *all.at, compare_shapes);
        for (size_t i = 0; i < all.texts.count && i < VIEW_MAX_ROWS; i++)
            put_shape(&rows, survey, &all.at[i]);
        view_more(&rows, all.texts.count, "`scaleplan convert`");
        if (too_many && all.texts.count <= VIEW_MAX_ROWS)
            txt_put(&rows,
                    "Work of one shape shares a row here; `scaleplan convert` lists every name.\n");
    }
    txt_put(&rows, rows.size ? "" : "none\n");
    view_section(page, "Waiting demand", &rows);
    shapes_free(&all);
}
