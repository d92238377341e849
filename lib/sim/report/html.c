/* The report: one HTML page with no script, which loads nothing. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/view/table.h"
#include "sim/report/chart.h"
#include "sim/report/results.h"
#include "text/escape.h"

#define MOST_RESOURCES 6
/* Rows of a list past the first few fold away, and so do the runs of a long comparison. */
#define SHOWN_ROWS 8
#define MOST_ROWS 1000
#define SHOWN_RUNS 3

static const char head[] =
    "<!doctype html>\n<html lang='en'><meta charset='utf-8'>\n"
    "<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
    "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<title>scaleplan simulation</title>\n<style>\n"
    ":root{color-scheme:light dark;--ink:#1c2128;--soft:#59636e;--rule:#dde1e6;background:#fff}\n"
    "@media(prefers-color-scheme:dark){:root{--ink:#e6edf3;--soft:#9ba7b4;--rule:#30363d;"
    "background:#0d1117}}\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);max-width:1180px;margin:2em auto;"
    "padding:0 1em;overflow-wrap:anywhere}\n"
    "h1{font-size:1.5em}h2{font-size:1.2em;margin-top:2em}\n"
    "dl{display:flex;flex-wrap:wrap;gap:1em "
    "2.5em}dt{color:var(--soft)}dd{margin:0;font-size:1.5em}\n"
    ".charts{display:grid;gap:1.5em "
    "2em;grid-template-columns:repeat(auto-fill,minmax(min(440px,100%),1fr))}\n"
    "figure{margin:0}figcaption,caption{font-weight:600;text-align:left}svg{width:100%;display:"
    "block}\n"
    "text{font-size:11px;fill:var(--soft)}.value{fill:var(--ink)}.point text{fill:#fff}\n"
    ".grid{stroke:var(--rule)}.area{fill:var(--c)}.line{fill:none;stroke:var(--c);stroke-width:1.5}"
    "\n"
    ".key{list-style:none;display:flex;flex-wrap:wrap;gap:0 "
    "1em;margin:0;padding:0;font-size:13px}\n"
    ".key "
    "li:before{content:'';display:inline-block;width:.8em;height:.8em;margin-right:.35em;"
    "background:var(--c)}\n"
    ".c0{--c:#2b72b8}.c1{--c:#e69f00}.c2{--c:#009e73}.c3{--c:#cc79a7}\n"
    ".c4{--c:#56b4e9}.c5{--c:#d55e00}.c6{--c:#7b61c4}.c7{--c:#8b949e}\n"
    ".table{overflow-x:auto}table{border-collapse:collapse;margin:1.5em 0;overflow-wrap:normal}\n"
    "td,th{padding:.25em 1.2em .25em 0;border-bottom:1px solid "
    "var(--rule);text-align:right;vertical-align:top}\n"
    "th{color:var(--soft);font-weight:400}.words,td:first-child,th:first-child{text-align:left}\n"
    "summary{cursor:pointer;color:var(--soft);margin:.4em 0}summary "
    "h2{display:inline;color:var(--ink);font-size:1em}\n"
    ".table+details{margin-top:-1em}details table{margin-top:0}\n"
    "</style>\n<h1>scaleplan simulation</h1>\n";

static void put_headline(txt_buffer *out, const sim_results *run) {
    const sim_counts *counts = &run->sim->counts;
    txt_printf(out, "<dl><div><dt>Cost%s<dd>%s</div>", run->sim->estimated ? " (estimated)" : "",
               txt_format_money(run->cost).text);
    if (!isnan(run->ideal.cost))
        txt_printf(out, "<div><dt>Ideal<dd>%s%s%s</div><div><dt>Bill ÷ ideal<dd>%s</div>",
                   txt_format_money(run->ideal.cost).text, run->ideal.error > 0 ? " ± " : "",
                   run->ideal.error > 0 ? txt_format_money(run->ideal.error).text : "",
                   sim_format_ratio(run).text);
    txt_printf(out,
               "<div><dt>Time<dd>%s</div>"
               "<div><dt>Mean wait<dd>%s</div><div><dt>p99 wait<dd>%s</div>"
               "<div><dt>Finished<dd>%zu</div><div><dt>Unfinished<dd>%zu</div>"
               "<div><dt>Launches<dd>%zu</div><div><dt>Terminations<dd>%zu</div></dl>\n",
               view_duration(run->sim->now_s).text, view_duration(run->wait_mean).text,
               view_duration(run->wait_p99).text, counts->finished,
               counts->tasks - counts->finished, counts->launches, counts->terminations);
}

static void finish_chart(txt_buffer *out, const scaleplan_sim *sim, const char *title,
                         sim_series *series, size_t count) {
    for (size_t i = 0; i < count; i++)
        sim_series_finish(&series[i]);
    sim_chart_over_time(out, title, series, count, sim->now_s);
}

/* The dearest types have a colour each, and the rest share the last. */
static void chart_types(txt_buffer *out, const sim_results *run, const char *title, bool priced) {
    const scaleplan_sim *sim = run->sim;
    sim_series series[SIM_COLOURS] = {{0}};
    size_t count = run->bill_count < SIM_COLOURS ? run->bill_count : SIM_COLOURS;
    for (size_t i = 0; i < count; i++)
        series[i].name =
            i + 1 == count && count < run->bill_count ? "others" : run->bills[i].type->name;
    for (size_t i = 0; i < sim->nodes.count; i++) {
        const sim_node *node = sim->nodes.at[i];
        size_t colour = 0;
        while (colour + 1 < count && run->bills[colour].type != node->type)
            colour++;
        sim_series_add(&series[colour], sim->now_s, node->launch_s, sim_node_end_s(sim, node),
                       priced ? node->type->price : 1);
    }
    finish_chart(out, sim, title, series, count);
}

static int64_t need_of(const sim_shape *shape, size_t resource) {
    for (size_t i = 0; i < shape->need_count; i++)
        if (shape->needs[i].resource == resource)
            return shape->needs[i].amount;
    return 0;
}

/* Work that no node could hold is left out: it would bury the rest. */
static void add_demand(const scaleplan_sim *sim, const sim_job *job, size_t resource, double unit,
                       sim_series *running, sim_series *waiting) {
    for (const sim_task *task = job->tasks; task < job->tasks + job->task_count; task++) {
        double amount = (double)need_of(task->shape, resource) / unit;
        double start_s = fmin(task->start_s, sim->now_s);
        if (!job->shape->hopeless)
            sim_series_add(waiting, sim->now_s, job->submit_s, start_s, amount);
        sim_series_add(running, sim->now_s, start_s, fmin(task->end_s, sim->now_s), amount);
    }
}

static void chart_resource(txt_buffer *out, const scaleplan_sim *sim, size_t resource) {
    const char *name = sim->resources.at[resource];
    bool bytes = strstr(name, "memory") || strstr(name, "storage");
    double unit = SIM_UNIT * (bytes ? 0x1p30 : 1);
    sim_series series[] = {
        {.name = "running"}, {.name = "waiting"}, {.name = "capacity paid for", .outline = true}};
    for (size_t i = 0; i < sim->jobs.count; i++)
        add_demand(sim, sim->jobs.at[i], resource, unit, &series[0], &series[1]);
    for (size_t i = 0; i < sim->nodes.count; i++) {
        const sim_node *node = sim->nodes.at[i];
        const sim_stock *stock = sim_stock_of(node, resource);
        if (stock)
            sim_series_add(&series[2], sim->now_s, node->launch_s, sim_node_end_s(sim, node),
                           (double)stock->total / unit);
    }
    txt_buffer title = {0};
    txt_printf(&title, "%s%s: demand against capacity", name, bytes ? " (GiB)" : "");
    out->failed |= title.failed;
    finish_chart(out, sim, txt_string(&title), series, 3);
    txt_buffer_free(&title);
}

static void chart_resources(txt_buffer *out, const scaleplan_sim *sim) {
    size_t shown[MOST_RESOURCES], count = 0;
    for (size_t i = 0; i < sim->shapes.count; i++) {
        const sim_shape *shape = sim->shapes.at[i];
        for (size_t need = 0; need < shape->need_count && count < MOST_RESOURCES; need++) {
            size_t at = 0;
            while (at < count && shown[at] != shape->needs[need].resource)
                at++;
            if (at == count && !shape->hopeless)
                chart_resource(out, sim, shown[count++] = shape->needs[need].resource);
        }
    }
}

static void chart_waits(txt_buffer *out, const sim_results *run) {
    sim_point bars[] = {{"≤ 1 s", 1, 0},      {"≤ 10 s", 10, 0},   {"≤ 30 s", 30, 0},
                        {"≤ 1 min", 60, 0},   {"≤ 2 min", 120, 0}, {"≤ 5 min", 300, 0},
                        {"≤ 15 min", 900, 0}, {"≤ 1 h", 3600, 0},  {"longer", INFINITY, 0}};
    for (size_t i = 0, bar = 0; i < run->wait_count; i++) {
        while (run->waits[i] > bars[bar].x)
            bar++;
        bars[bar].y++;
    }
    sim_chart_bars(out, "Work by its wait", bars, sizeof bars / sizeof *bars);
}

static void put_list(txt_buffer *out, const sim_results *run, const char *caption,
                     const char *headings, size_t count,
                     void (*put_row)(txt_buffer *, const sim_results *, size_t)) {
    /* A fold takes as much room as one or two rows. */
    size_t shown = count > SHOWN_ROWS + 2 ? SHOWN_ROWS : count;
    txt_printf(out, "<div class='table'><table><caption>%s</caption><tr>%s", caption, headings);
    for (size_t i = 0; i < count && i < MOST_ROWS; i++) {
        if (i == shown)
            txt_printf(out,
                       "</table></div>\n<details><summary>%zu more</summary><div "
                       "class='table'><table><tr>%s",
                       count - shown, headings);
        txt_put(out, "\n<tr><td>");
        put_row(out, run, i);
    }
    txt_put(out, "</table></div>\n");
    if (count > MOST_ROWS)
        txt_printf(out, "<p>And %zu more, which the JSON summary lists.</p>\n", count - MOST_ROWS);
    txt_put(out, count > shown ? "</details>\n" : "");
}

static void put_bill(txt_buffer *out, const sim_results *run, size_t index) {
    const sim_bill *bill = &run->bills[index];
    txt_put_html(out, bill->type->name);
    txt_printf(out, "<td>%s<td>%s<td>%zu", txt_format_money(bill->cost).text,
               txt_format_fixed(bill->node_hours, 1).text, bill->launches);
}

static void put_leftover(txt_buffer *out, const sim_results *run, size_t index) {
    const sim_leftover *leftover = &run->leftovers[index];
    txt_put_html(out, leftover->id);
    txt_printf(out, "<td>%zu<td class='words'>", leftover->count);
    txt_put_html(out, leftover->message);
    txt_put(out, " ");
    txt_put_html(out, leftover->hint);
}

static void put_run(txt_buffer *out, const sim_results *run, size_t number, bool folded) {
    txt_put(out, folded ? "<details><summary>" : "");
    if (run->sim->settings.name || folded) {
        txt_put(out, "<h2>");
        if (folded)
            txt_printf(out, "%zu. ", number);
        txt_put_html(out, run->sim->settings.name);
        txt_put(out, "</h2>\n");
    }
    txt_printf(out, "%s<section id='run-%zu'>", folded ? "</summary>" : "", number);
    put_headline(out, run);
    txt_put(out, "<div class='charts'>\n");
    chart_types(out, run, "Nodes by type", false);
    chart_types(out, run, "Cost per hour", true);
    chart_resources(out, run->sim);
    chart_waits(out, run);
    txt_put(out, "</div>\n");
    if (run->leftover_count)
        put_list(out, run, "Unmet", "<th>First job<th>Copies<th class='words'>Why",
                 run->leftover_count, put_leftover);
    put_list(out, run, "Cost by type", "<th>Type<th>Cost<th>Node-hours<th>Launches",
             run->bill_count, put_bill);
    txt_put(out, folded ? "</section></details>\n" : "</section>\n");
}

static void put_compared_run(txt_buffer *out, const sim_results *run, size_t number, bool ideal) {
    txt_printf(out, "<a href='#run-%zu'>%zu. ", number, number);
    txt_put_html(out, run->sim->settings.name);
    txt_printf(out, "</a><td>%s", txt_format_money(run->cost).text);
    if (ideal)
        txt_printf(out, "<td>%s", sim_format_ratio(run).text);
    txt_printf(out, "<td>%s<td>%s<td>%zu", view_duration(run->wait_mean).text,
               view_duration(run->wait_p99).text,
               run->sim->counts.tasks - run->sim->counts.finished);
}

static void put_compared(txt_buffer *out, const sim_results *runs, size_t index) {
    put_compared_run(out, &runs[index], index + 1, false);
}

static void put_compared_with_ideal(txt_buffer *out, const sim_results *runs, size_t index) {
    put_compared_run(out, &runs[index], index + 1, true);
}

static void put_comparison(txt_buffer *out, const sim_results *runs, size_t count) {
    sim_point *points = calloc(count, sizeof *points);
    out->failed |= !points;
    if (!points)
        return;
    for (size_t i = 0; i < count; i++)
        points[i] = (sim_point){runs[i].sim->settings.name, runs[i].wait_mean, runs[i].cost};
    txt_put(out, "<div class='charts' id='sweep'>");
    sim_chart_points(out, "Cost against mean wait", points, count);
    free(points);
    bool ideal = sim_any_ideal(runs, count);
    txt_put(out, "<div>");
    put_list(out, runs, "Runs",
             ideal ? "<th>Run<th>Cost<th>÷ ideal<th>Mean wait<th>p99 wait<th>Unfinished"
                   : "<th>Run<th>Cost<th>Mean wait<th>p99 wait<th>Unfinished",
             count, ideal ? put_compared_with_ideal : put_compared);
    txt_put(out, "</div></div>\n");
}

void sim_write_html(txt_buffer *out, const sim_results *runs, size_t count) {
    txt_put(out, head);
    if (count > 1)
        put_comparison(out, runs, count);
    for (size_t i = 0; i < count; i++)
        put_run(out, &runs[i], i + 1, count > SHOWN_RUNS);
    txt_put(out, "<p>");
    sim_put_notes(out, runs->sim, txt_put_html, "<br>");
    if (sim_any_ideal(runs, count))
        txt_put(out, "The ideal is the least that the work could cost with instant starts, free "
                     "moves and no idle nodes.<br>");
    txt_printf(
        out, "Charts over time show the mean of each of %d equal slices of the run.</p>\n</html>\n",
        SIM_SLICES);
}
