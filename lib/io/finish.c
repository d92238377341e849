/* Makes one problem of all that the loader has taken in. */
#include "io/loader.h"

static bool check_options_apply(scaleplan_loader *loader) {
    const io_reader *reader;
    for (size_t i = 0; (reader = loader->readers[i]); i++) {
        if (!reader->options_need || loader->states[i])
            continue;
        for (const char *const *name = reader->options; *name; name++)
            if (io_option(loader, *name))
                return io_fail(loader, 0, "--%s is for %s, and no input is one. Remove it.", *name,
                               reader->options_need);
    }
    return true;
}

static bool check_edits(scaleplan_loader *loader, const scaleplan_record *root) {
    scaleplan_error *error = NULL;
    return !scaleplan_record_status(root, &error) || io_fail_error(loader, 0, error);
}

static bool build(scaleplan_loader *loader, io_joined *whole) {
    if (!loader->given.problem)
        loader->given.problem = scaleplan_problem_new(NULL);
    const scaleplan_record *given = scaleplan_problem_root(loader->given.problem);
    for (size_t i = 0; given && loader->readers[i]; i++) {
        if (!loader->states[i] || !loader->readers[i]->build)
            continue;
        if (!whole->problem)
            whole->problem = scaleplan_problem_new(NULL);
        scaleplan_record *built = scaleplan_problem_root(whole->problem);
        if (!built)
            return false;
        bool added = loader->readers[i]->build(loader->states[i], loader, given, built);
        if (!check_edits(loader, built) || !added)
            return false;
    }
    return given;
}

static bool lay_over(scaleplan_loader *loader, io_joined *whole, scaleplan_problem **layer) {
    scaleplan_problem *taken = *layer;
    *layer = NULL;
    return !taken || io_join(loader, whole, taken);
}

static bool edit(scaleplan_loader *loader, scaleplan_problem *problem) {
    scaleplan_record *root = scaleplan_problem_root(problem);
    if (!io_settle_ids(root))
        return false;
    for (size_t i = 0; i < loader->assignments.count; i++)
        if (scaleplan_problem_set(problem, loader->assignments.at[i], &loader->error))
            return false;
    for (size_t i = 0; loader->readers[i]; i++) {
        if (!loader->states[i] || !loader->readers[i]->adjust)
            continue;
        bool adjusted = loader->readers[i]->adjust(loader->states[i], loader, problem);
        if (!check_edits(loader, root) || !adjusted)
            return false;
    }
    return true;
}

static bool validate(scaleplan_loader *loader, const scaleplan_problem *problem) {
    if (!scaleplan_record_has(scaleplan_problem_root(problem), SCALEPLAN_FIELD_NODE_TYPES))
        return io_fail(loader, io_tag(&(io_input){.number = loader->inputs.count == 1}, 0),
                       "no input gives node_types. List what can be launched, as in "
                       "node_types: [{name: cpu, resources: {CPU: 8}}].");
    if (loader->inputs.count > 1 && !io_check_joined(loader, scaleplan_problem_root(problem)))
        return false;
    scaleplan_error *error = NULL;
    return !scaleplan_problem_validate(problem, &error) || io_fail_error(loader, 0, error);
}

scaleplan_status scaleplan_loader_finish(scaleplan_loader *loader, scaleplan_problem **problem,
                                         scaleplan_error **error) {
    io_joined whole = {0};
    bool done = io_is_open(loader) && check_options_apply(loader) && build(loader, &whole) &&
                lay_over(loader, &whole, &loader->given.problem) &&
                lay_over(loader, &whole, &loader->specs) && edit(loader, whole.problem) &&
                validate(loader, whole.problem) && !loader->error;
    *problem = NULL;
    if (done) {
        *problem = whole.problem;
        whole.problem = NULL;
        io_joined_free(&loader->given);
        loader->finished = true;
    }
    io_joined_free(&whole);
    return io_conclude(loader, done, error);
}

scaleplan_status scaleplan_loader_annotate(scaleplan_loader *loader,
                                           const scaleplan_problem *problem, scaleplan_plan *plan,
                                           scaleplan_error **error) {
    bool done = loader && !loader->error && problem && plan &&
                (loader->finished || io_fail(loader, 0, "call scaleplan_loader_finish first."));
    for (size_t i = 0; done && loader->readers[i]; i++)
        if (loader->states[i] && loader->readers[i]->annotate)
            done = loader->readers[i]->annotate(loader->states[i], loader, problem, plan);
    done = done && io_add_warnings(loader, scaleplan_plan_root(plan));
    return io_conclude(loader, done && check_edits(loader, scaleplan_plan_root(plan)), error);
}
