/* Making and freeing a simulation. */
#include <math.h>
#include <stdlib.h>

#include "sim/state.h"

/* The problem less its nodes and work. Each round copies it, so it must hold no dead weight. */
static bool make_catalog(scaleplan_sim *sim) {
    scaleplan_problem *trimmed = scaleplan_problem_clone(sim->given);
    scaleplan_record *root = scaleplan_problem_root(trimmed);
    scaleplan_record_clear(root, SCALEPLAN_FIELD_NODES);
    scaleplan_record_clear(root, SCALEPLAN_FIELD_DEMANDS);
    scaleplan_record_clear(root, SCALEPLAN_FIELD_GANGS);
    scaleplan_record_clear(root, SCALEPLAN_FIELD_LAUNCH_FAILURES);
    for (size_t i = 0; i < scaleplan_record_count(root, SCALEPLAN_FIELD_NODE_TYPES); i++)
        scaleplan_record_clear(scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, i),
                               SCALEPLAN_FIELD_ORDERED);
    sim->catalog = trimmed;
    return sim_check(sim, root);
}

static bool build(scaleplan_sim *sim, const scaleplan_problem *problem) {
    if (scaleplan_problem_validate(problem, &sim->error) != SCALEPLAN_OK)
        return false;
    sim->given = scaleplan_problem_clone(problem);
    sim->store = scaleplan_problem_new(NULL);
    sim->tracker = scaleplan_tracker_new(NULL);
    if (!sim->given || !sim->store || !sim->tracker)
        return sim_fail_memory(sim);
    sim->policy =
        scaleplan_record_at(scaleplan_problem_root(sim->given), SCALEPLAN_FIELD_POLICY, 0);
    sim->consolidates = scaleplan_record_has(sim->policy, SCALEPLAN_FIELD_CONSOLIDATE);
    sim->adapts = scaleplan_record_has(sim->policy, SCALEPLAN_FIELD_ADAPTIVE);
    sim->last_round_s = -INFINITY;
    sim->ideal_now_s = NAN;
    sim_default_settings(sim);
    return make_catalog(sim) && sim_adopt(sim);
}

scaleplan_status scaleplan_sim_new(const scaleplan_problem *problem, scaleplan_sim **sim,
                                   scaleplan_error **error) {
    *sim = calloc(1, sizeof **sim);
    if (*sim && build(*sim, problem))
        return SCALEPLAN_OK;
    scaleplan_status status = sim_conclude(*sim, error);
    scaleplan_sim_free(*sim);
    *sim = NULL;
    return status;
}

static void free_members(scaleplan_sim *sim) {
    for (size_t i = 0; i < sim->nodes.count; i++) {
        sim_unstock_node(sim->nodes.at[i]);
        free(sim->nodes.at[i]);
    }
    for (size_t i = 0; i < sim->jobs.count; i++)
        free(sim->jobs.at[i]);
    for (size_t i = 0; i < sim->shapes.count; i++) {
        sim_shape *shape = sim->shapes.at[i];
        free(shape->needs);
        free(shape->rules);
        free(shape->message);
        free(shape->hint);
        free(shape);
    }
    while (sim->first_snapshot) {
        sim_snapshot *snapshot = sim->first_snapshot;
        sim->first_snapshot = snapshot->next;
        scaleplan_problem_free(snapshot->problem);
        free(snapshot);
    }
}

void scaleplan_sim_free(scaleplan_sim *sim) {
    if (!sim)
        return;
    free_members(sim);
    const sim_list lists[] = {
        sim->nodes,      sim->jobs,    sim->shapes, sim->keyed_shapes,
        sim->named_jobs, sim->waiting, sim->freed,  sim->settings.new_accelerators};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        free(lists[i].at);
    txt_names *const names[] = {
        &sim->texts,   &sim->resources,  &sim->type_names, &sim->node_ids,
        &sim->job_ids, &sim->shape_keys, &sim->ignored,    &sim->settings.old_accelerators};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        txt_names_free(names[i]);
    free(sim->types);
    free(sim->stock_outs);
    free(sim->events.at);
    scaleplan_problem_free(sim->given);
    scaleplan_problem_free(sim->catalog);
    scaleplan_problem_free(sim->store);
    scaleplan_tracker_free(sim->tracker);
    scaleplan_error_free(sim->error);
    free(sim);
}

void scaleplan_sim_set_planner(scaleplan_sim *sim,
                               scaleplan_status (*planner)(void *context,
                                                           const scaleplan_problem *problem,
                                                           scaleplan_plan *plan),
                               void *context) {
    if (sim) {
        sim->planner = planner;
        sim->planner_context = context;
    }
}

void scaleplan_sim_set_observer(scaleplan_sim *sim,
                                void (*observer)(void *context, scaleplan_sim_event event,
                                                 double time_s, const char *node, const char *job),
                                void *context) {
    if (sim) {
        sim->observer = observer;
        sim->observer_context = context;
    }
}
