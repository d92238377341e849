#include "sim/report/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_cost(const void *left, const void *right) {
    const sim_bill *a = left, *b = right;
    if (a->cost != b->cost)
        return a->cost > b->cost ? -1 : 1;
    return strcmp(a->type->name, b->type->name);
}

static bool gather_bills(const scaleplan_sim *sim, sim_results *results) {
    sim_bill *bills = results->bills = calloc(sim->type_names.count + 1, sizeof *bills);
    if (!bills)
        return false;
    for (size_t i = 0; i < sim->nodes.count; i++) {
        const sim_node *node = sim->nodes.at[i];
        sim_bill *bill = &bills[node->type - sim->types];
        bill->type = node->type;
        bill->node_hours += (sim_node_end_s(sim, node) - node->launch_s) / 3600;
        bill->launches += !node->record;
    }
    for (size_t i = 0; i < sim->type_names.count; i++)
        if (bills[i].type) {
            bills[i].cost = bills[i].node_hours * bills[i].type->price;
            results->cost += bills[i].cost;
            results->node_hours += bills[i].node_hours;
            bills[results->bill_count++] = bills[i];
        }
    qsort(bills, results->bill_count, sizeof *bills, by_cost);
    return true;
}

static int by_size(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* By nearest rank. */
static double percentile(const sim_results *results, size_t percent) {
    return results->waits[(results->wait_count * percent + 99) / 100 - 1];
}

static bool gather_waits(const scaleplan_sim *sim, sim_results *results) {
    results->waits = calloc(sim->counts.tasks + 1, sizeof *results->waits);
    if (!results->waits)
        return false;
    double total_s = 0;
    for (size_t i = 0; i < sim->jobs.count; i++) {
        const sim_job *job = sim->jobs.at[i];
        for (size_t copy = 0; copy < job->task_count && !job->resident; copy++)
            if (!isnan(job->tasks[copy].start_s))
                total_s += results->waits[results->wait_count++] =
                    job->tasks[copy].start_s - job->submit_s;
    }
    if (!results->wait_count)
        return true;
    qsort(results->waits, results->wait_count, sizeof *results->waits, by_size);
    results->wait_mean = total_s / (double)results->wait_count;
    results->wait_p50 = percentile(results, 50);
    results->wait_p99 = percentile(results, 99);
    results->wait_max = percentile(results, 100);
    return true;
}

static sim_leftover explain(const sim_shape *shape) {
    const sim_job *job = shape->queue.first->job;
    size_t count = shape->is_gang ? job->task_count : 0;
    for (const sim_task *task = shape->queue.first; task && !shape->is_gang;
         task = task->links[SIM_IN_QUEUE].after)
        count += !task->node && !task->job->resident;
    if (shape->reason)
        return (sim_leftover){job->id, count, shape->reason, shape->message, shape->hint};
    return (sim_leftover){job->id, count, "waiting",
                          "No node had room for it when the run stopped.", ""};
}

static bool gather_leftovers(const scaleplan_sim *sim, sim_results *results) {
    results->leftovers = calloc(sim->shapes.count + 1, sizeof *results->leftovers);
    for (size_t i = 0; results->leftovers && i < sim->shapes.count; i++) {
        const sim_shape *shape = sim->shapes.at[i];
        sim_leftover leftover = shape->queue.count ? explain(shape) : (sim_leftover){0};
        if (leftover.count)
            results->leftovers[results->leftover_count++] = leftover;
    }
    return results->leftovers != NULL;
}

/* False without memory. Free them in either case. */
static bool sim_gather(const scaleplan_sim *sim, sim_results *results) {
    *results = (sim_results){.sim = sim, .ideal = {NAN, NAN}};
    return sim && gather_bills(sim, results) && gather_waits(sim, results) &&
           gather_leftovers(sim, results);
}

static void sim_results_free(sim_results *results) {
    free(results->bills);
    free(results->waits);
    free(results->leftovers);
}

static bool keeps_idle_nodes(const scaleplan_sim *sim) {
    if (sim->planner || scaleplan_record_has(sim->policy, SCALEPLAN_FIELD_IDLE_TIMEOUT_S))
        return false;
    for (const sim_node *node = sim->oldest; node; node = node->after)
        if (!node->record && node->phase == SIM_RUNNING && sim_is_idle(node) &&
            !scaleplan_record_has(node->type->record, SCALEPLAN_FIELD_IDLE_TIMEOUT_S))
            return true;
    return false;
}

void sim_put_notes(txt_buffer *out, const scaleplan_sim *sim,
                   void (*put)(txt_buffer *, const char *), const char *after) {
    for (size_t i = 0; i < sim->ignored.count; i++) {
        txt_put(out, i ? ", " : "Ignored in the trace: ");
        put(out, sim->ignored.at[i]);
    }
    if (sim->ignored.count)
        txt_printf(out, ".%s", after);
    const scaleplan_record *problem = scaleplan_problem_root(sim->given);
    if (scaleplan_record_count(problem, SCALEPLAN_FIELD_DEMANDS) ||
        scaleplan_record_count(problem, SCALEPLAN_FIELD_GANGS))
        txt_printf(out, "The problem's own demands and gangs were left out.%s", after);
    if (keeps_idle_nodes(sim))
        txt_printf(out, "Idle nodes were never removed, since the policy has no idle_timeout_s.%s",
                   after);
}

txt_digits sim_format_ratio(const sim_results *run) {
    return run->ideal.cost > 0 ? txt_format_fixed(run->cost / run->ideal.cost, 2)
                               : (txt_digits){"-"};
}

bool sim_any_ideal(const sim_results *runs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isnan(runs[i].ideal.cost))
            return true;
    return false;
}

sim_figure sim_figure_at(const sim_results *results, size_t index) {
    const sim_counts *counts = &results->sim->counts;
    const sim_figure figures[] = {
        {"cost", results->cost},
        {"ideal_cost", results->ideal.cost},
        {"ideal_error", results->ideal.error},
        {"wait_s.mean", results->wait_mean},
        {"wait_s.p50", results->wait_p50},
        {"wait_s.p99", results->wait_p99},
        {"wait_s.max", results->wait_max},
        {"finished", (double)counts->finished},
        {"unfinished", (double)(counts->tasks - counts->finished)},
        {"launches", (double)counts->launches},
        {"terminations", (double)counts->terminations},
        {"duration_s", results->sim->now_s},
        {"node_hours", results->node_hours},
        {"peak_nodes", (double)counts->peak_nodes},
        {"rounds", (double)counts->rounds},
        {"drains", (double)counts->drains},
        {"moves", (double)counts->moves},
        {"launch_failures", (double)counts->launch_failures},
        {"interruptions", (double)counts->interruptions},
        {"stale_terminations", (double)counts->stale_terminations},
    };
    return index < sizeof figures / sizeof *figures ? figures[index] : (sim_figure){NULL, NAN};
}

/* Only the passing of time changes it. */
static scaleplan_status gather_ideal(const scaleplan_sim *sim, sim_results *results,
                                     scaleplan_error **error) {
    if (sim->ideal_now_s != sim->now_s)
        return sim_find_ideal(sim, &results->ideal, error);
    results->ideal = sim->ideal;
    return SCALEPLAN_OK;
}

double scaleplan_sim_figure(const scaleplan_sim *sim, const char *name) {
    sim_results results;
    double value = NAN;
    if (sim_gather(sim, &results) && name &&
        (!txt_starts_with(name, "ideal_") || gather_ideal(sim, &results, NULL) == SCALEPLAN_OK))
        for (size_t i = 0; sim_figure_at(&results, i).name; i++)
            if (strcmp(sim_figure_at(&results, i).name, name) == 0)
                value = sim_figure_at(&results, i).value;
    sim_results_free(&results);
    return value;
}

scaleplan_status scaleplan_sim_write(scaleplan_sim *const *sims, size_t count,
                                     scaleplan_sim_format format, char **text,
                                     scaleplan_error **error) {
    static void (*const writers[])(txt_buffer *, const sim_results *,
                                   size_t) = {sim_write_text, sim_write_json, sim_write_html};
    *text = NULL;
    if (!count || (size_t)format >= sizeof writers / sizeof *writers)
        return txt_error(error, SCALEPLAN_ERROR_INVALID,
                         "there is nothing to write. Give a simulation and a known format.");
    sim_results *runs = calloc(count, sizeof *runs);
    txt_buffer out = {.failed = !runs};
    scaleplan_status status = SCALEPLAN_OK;
    for (size_t i = 0; i < count && !out.failed && !status; i++) {
        out.failed = !sim_gather(sims[i], &runs[i]);
        if (out.failed || !sims[i]->settings.ideal)
            continue;
        status = gather_ideal(sims[i], &runs[i], error);
        sims[i]->ideal = runs[i].ideal;
        sims[i]->ideal_now_s = status ? NAN : sims[i]->now_s;
    }
    if (!out.failed && !status)
        writers[format](&out, runs, count);
    for (size_t i = 0; runs && i < count; i++)
        sim_results_free(&runs[i]);
    free(runs);
    return status ? status : txt_deliver(&out, text, error);
}
