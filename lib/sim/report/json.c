/* Results as JSON. */
#include <math.h>
#include <string.h>

#include "sim/report/results.h"
#include "text/escape.h"
#include "text/number.h"

#define DECIMALS 6

static void put_member(txt_buffer *out, const char *before, const char *key, const char *text) {
    txt_printf(out, "%s\"%s\": ", before, key);
    txt_put_json(out, text);
}

/* Figures named "wait_s.mean" and so on follow each other, and make one object. */
static void put_figures(txt_buffer *out, const sim_results *run) {
    bool nested = false;
    for (size_t i = 0; sim_figure_at(run, i).name; i++) {
        sim_figure figure = sim_figure_at(run, i);
        if (isnan(figure.value))
            continue;
        const char *dot = strchr(figure.name, '.');
        txt_put(out, nested && !dot ? "},\n " : nested ? ", " : i ? ",\n " : "");
        if (dot && !nested)
            txt_printf(out, "\"%.*s\": {", (int)(dot - figure.name), figure.name);
        txt_printf(out, "\"%s\": %s", dot ? dot + 1 : figure.name,
                   txt_format_rounded(figure.value, DECIMALS).text);
        nested = dot != NULL;
    }
}

static void put_run(txt_buffer *out, const sim_results *run) {
    txt_put(out, "{");
    if (run->sim->settings.name) {
        put_member(out, "", "name", run->sim->settings.name);
        txt_put(out, ",\n ");
    }
    put_figures(out, run);
    txt_printf(out, ",\n \"estimated\": %s,\n \"node_types\": [",
               run->sim->estimated ? "true" : "false");
    for (size_t i = 0; i < run->bill_count; i++) {
        const sim_bill *bill = &run->bills[i];
        put_member(out, i ? ",\n  {" : "\n  {", "name", bill->type->name);
        txt_printf(out, ", \"cost\": %s, \"node_hours\": %s, \"launches\": %zu}",
                   txt_format_rounded(bill->cost, DECIMALS).text,
                   txt_format_rounded(bill->node_hours, DECIMALS).text, bill->launches);
    }
    txt_put(out, "],\n \"unmet\": [");
    for (size_t i = 0; i < run->leftover_count; i++) {
        const sim_leftover *leftover = &run->leftovers[i];
        put_member(out, i ? ",\n  {" : "\n  {", "id", leftover->id);
        txt_printf(out, ", \"count\": %zu", leftover->count);
        put_member(out, ", ", "reason", leftover->reason);
        put_member(out, ", ", "message", leftover->message);
        put_member(out, ", ", "hint", leftover->hint);
        txt_put(out, "}");
    }
    txt_put(out, "],\n \"ignored\": [");
    for (size_t i = 0; i < run->sim->ignored.count; i++) {
        txt_put(out, i ? ", " : "");
        txt_put_json(out, run->sim->ignored.at[i]);
    }
    txt_put(out, "]}");
}

void sim_write_json(txt_buffer *out, const sim_results *runs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        txt_put(out, i ? ",\n" : count > 1 ? "[" : "");
        put_run(out, &runs[i]);
    }
    txt_put(out, count > 1 ? "]\n" : "\n");
}
