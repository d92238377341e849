/* A run's results as JSON, and as text for people. */
#include <string.h>

#include "io/view/table.h"
#include "sim/results.h"
#include "text/escape.h"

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
    txt_put(out, "]}");
}

void sim_write_json(txt_buffer *out, const sim_results *runs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        txt_put(out, i ? ",\n" : count > 1 ? "[" : "");
        put_run(out, &runs[i]);
    }
    txt_put(out, count > 1 ? "]\n" : "\n");
}

static void put_bills(txt_buffer *out, const sim_results *run) {
    txt_buffer rows = {0};
    for (size_t i = 0; i < run->bill_count && i < VIEW_MAX_ROWS; i++) {
        const sim_bill *bill = &run->bills[i];
        view_cell(&rows, bill->type->name);
        txt_printf(&rows, "%s\t%s node-hours\t%zu launched\n", txt_format_fixed(bill->cost, 2).text,
                   txt_format_fixed(bill->node_hours, 1).text, bill->launches);
    }
    view_more(&rows, run->bill_count, "-o json");
    view_section(out, "Cost by type", &rows);
}

static void put_leftovers(txt_buffer *out, const sim_results *run) {
    txt_buffer rows = {0};
    for (size_t i = 0; i < run->leftover_count && i < VIEW_MAX_ROWS; i++) {
        const sim_leftover *leftover = &run->leftovers[i];
        txt_put_terminal(&rows, leftover->id);
        txt_printf(&rows, " ×%zu\t", leftover->count);
        txt_put_terminal(&rows, leftover->message);
        txt_put(&rows, *leftover->hint ? "\n\t" : "");
        txt_put_terminal(&rows, leftover->hint);
        txt_put(&rows, "\n");
    }
    view_more(&rows, run->leftover_count, "-o json");
    view_section(out, "Unmet", &rows);
}

static void put_summary(txt_buffer *out, const sim_results *run) {
    const sim_counts *counts = &run->sim->counts;
    txt_buffer rows = {0};
    txt_printf(&rows, "cost\t%s over %s%s\n", txt_format_fixed(run->cost, 2).text,
               view_duration(run->sim->now_s).text,
               run->sim->estimated ? ", at estimated prices" : "");
    txt_printf(&rows, "work\t%zu finished, %zu unfinished\n", counts->finished,
               counts->tasks - counts->finished);
    txt_printf(&rows, "wait\tmean %s, p50 %s, p99 %s, max %s\n", view_duration(run->wait_mean).text,
               view_duration(run->wait_p50).text, view_duration(run->wait_p99).text,
               view_duration(run->wait_max).text);
    txt_printf(&rows, "nodes\t%zu launched, %zu terminated, at most %zu at once\n",
               counts->launches, counts->terminations, counts->peak_nodes);
    if (counts->drains)
        txt_printf(&rows, "moves\t%zu, from %zu drained\n", counts->moves, counts->drains);
    if (counts->launch_failures || counts->interruptions)
        txt_printf(&rows, "lost\t%zu to failed launches, %zu to interruptions\n",
                   counts->launch_failures, counts->interruptions);
    view_section(out, "Run", &rows);
    put_bills(out, run);
    put_leftovers(out, run);
}

static void put_comparison(txt_buffer *out, const sim_results *runs, size_t count) {
    txt_buffer rows = {0};
    txt_put(&rows, "\tcost\tmean wait\tp99 wait\tlaunches\tunfinished\n");
    for (const sim_results *run = runs; run < runs + count; run++) {
        const sim_counts *counts = &run->sim->counts;
        view_cell(&rows, run->sim->settings.name);
        txt_printf(&rows, "%s\t%s\t%s\t%zu\t%zu\n", txt_format_fixed(run->cost, 2).text,
                   view_duration(run->wait_mean).text, view_duration(run->wait_p99).text,
                   counts->launches, counts->tasks - counts->finished);
    }
    view_section(out, "Runs", &rows);
}

void sim_write_text(txt_buffer *out, const sim_results *runs, size_t count) {
    if (count == 1)
        put_summary(out, runs);
    else
        put_comparison(out, runs, count);
}
