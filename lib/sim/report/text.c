/* Results as text for people. */
#include <math.h>

#include "io/view/table.h"
#include "sim/report/results.h"
#include "text/escape.h"

static void put_bills(txt_buffer *out, const sim_results *run) {
    txt_buffer rows = {0};
    for (size_t i = 0; i < run->bill_count && i < VIEW_MAX_ROWS; i++) {
        const sim_bill *bill = &run->bills[i];
        view_cell(&rows, bill->type->name);
        txt_printf(&rows, "%s\t%s node-hours\t%zu launched\n", txt_format_money(bill->cost).text,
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
    txt_printf(&rows, "cost\t%s over %s%s\n", txt_format_money(run->cost).text,
               view_duration(run->sim->now_s).text,
               run->sim->estimated ? ", at estimated prices" : "");
    if (!isnan(run->ideal.cost)) {
        txt_printf(&rows, "ideal\t%s", txt_format_money(run->ideal.cost).text);
        if (run->ideal.error > 0)
            txt_printf(&rows, " ± %s", txt_format_money(run->ideal.error).text);
        txt_printf(&rows, ", with instant starts and free moves; bill ÷ ideal %s\n",
                   sim_format_ratio(run).text);
    }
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
    bool ideal = sim_any_ideal(runs, count);
    txt_printf(&rows, "\tcost\t%smean wait\tp99 wait\tlaunches\tunfinished\n",
               ideal ? "÷ ideal\t" : "");
    for (const sim_results *run = runs; run < runs + count; run++) {
        const sim_counts *counts = &run->sim->counts;
        if (!run->sim->settings.name)
            txt_printf(&rows, "run %td", run - runs + 1);
        view_cell(&rows, run->sim->settings.name);
        txt_printf(&rows, "%s\t", txt_format_money(run->cost).text);
        if (ideal)
            txt_printf(&rows, "%s\t", sim_format_ratio(run).text);
        txt_printf(&rows, "%s\t%s\t%zu\t%zu\n", view_duration(run->wait_mean).text,
                   view_duration(run->wait_p99).text, counts->launches,
                   counts->tasks - counts->finished);
    }
    view_section(out, "Runs", &rows);
}

void sim_write_text(txt_buffer *out, const sim_results *runs, size_t count) {
    if (count == 1)
        put_summary(out, runs);
    else
        put_comparison(out, runs, count);
    txt_buffer notes = {0};
    sim_put_notes(&notes, runs->sim, txt_put_terminal, "\n");
    view_section(out, "Notes", &notes);
}
