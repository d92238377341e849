#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <scaleplan/io.h>

#include "failing_malloc.h"

/* On failure, *text is the message, so that a wrong one is noticed. */
static scaleplan_status settle(scaleplan_status status, scaleplan_error *error, char **text) {
    if (status != SCALEPLAN_OK) {
        cr_assert(!*text && scaleplan_error_status(error) == status);
        *text = strdup(scaleplan_error_message(error));
        status = *text ? status : SCALEPLAN_ERROR_MEMORY;
    }
    scaleplan_error_free(error);
    return status;
}

static scaleplan_status convert(const void *context, char **text) {
    const char *later = context;
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_loader_add_file(loader, FIXTURES "/problem.json", NULL);
    scaleplan_loader_add_bytes(loader, "later", later, strlen(later), NULL);
    scaleplan_loader_add_spec(loader, SCALEPLAN_FIELD_DEMANDS,
                              "CPU=1,accelerator_type=A|B,selector.zone!=a,toleration=spot=yes",
                              NULL);
    scaleplan_loader_add_spec(loader, SCALEPLAN_FIELD_GANGS, "strategy=SPREAD;CPU=1;GPU=1", NULL);
    scaleplan_loader_add_spec(loader, SCALEPLAN_FIELD_FLOORS, "{resources: {CPU: 1}}", NULL);
    scaleplan_loader_set(loader, "node_types.*.labels.zone=null", NULL);
    scaleplan_loader_set(loader, "max_nodes=80", NULL);
    scaleplan_problem *problem;
    scaleplan_error *error = NULL;
    scaleplan_status status = scaleplan_loader_finish(loader, &problem, &error);
    if (status == SCALEPLAN_OK)
        status = scaleplan_json_write(scaleplan_problem_root(problem), text, &error);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return settle(status, error, text);
}

Test(allocation, joining_yaml_with_aliases) {
    const char *later = "node_types: [&cpu {name: cpu, max: 9}, {<<: *cpu, name: gpu}]\n---\n"
                        "demands: [{}, {id: d4}]\nnodes: [{id: x, type: cpu}]";
    char *text = NULL;
    cr_assert(convert(later, &text) == SCALEPLAN_OK, "%s", text);
    free(text);
    cr_assert(fail_each_allocation(convert, later) > 500);
}

static scaleplan_status warn(const void *folder, char **text) {
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_loader_add_file(loader, folder, NULL);
    scaleplan_problem *problem;
    scaleplan_plan *plan = NULL;
    scaleplan_error *error = NULL;
    scaleplan_status status = scaleplan_loader_finish(loader, &problem, &error);
    if (status == SCALEPLAN_OK)
        status = scaleplan_solve(problem, NULL, &plan, &error);
    if (status == SCALEPLAN_OK)
        status = scaleplan_loader_annotate(loader, problem, plan, &error);
    if (status == SCALEPLAN_OK)
        status = scaleplan_text_plan(problem, plan, text, &error);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return settle(status, error, text);
}

Test(allocation, reading_a_folder_of_odd_manifests) {
    const char *folder = FIXTURES "/../odd-manifests";
    char *text = NULL;
    cr_assert(warn(folder, &text) == SCALEPLAN_OK, "%s", text);
    cr_assert(strstr(text, "list.json:2") && strstr(text, "merged by <<") &&
                  strstr(text, "assumed"),
              "%s", text);
    free(text);
    fail_each_allocation(warn, folder);
}

static scaleplan_status ask(const void *name, char **text) {
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_loader_add_file(loader, FIXTURES "/../../../docs/examples/shop", NULL);
    scaleplan_problem *problem, *rest = NULL;
    scaleplan_plan *plan = NULL;
    scaleplan_error *error = NULL;
    scaleplan_status status = scaleplan_loader_finish(loader, &problem, &error);
    if (status == SCALEPLAN_OK)
        status = scaleplan_problem_without(problem, "pool", "small", &rest, NULL, &error);
    scaleplan_problem_free(problem);
    if (status == SCALEPLAN_OK)
        status = scaleplan_solve(rest, NULL, &plan, &error);
    if (status == SCALEPLAN_OK)
        status = (strcmp(name, "b2") ? scaleplan_text_why : scaleplan_json_why)(loader, rest, plan,
                                                                                name, text, &error);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(rest);
    scaleplan_loader_free(loader);
    return settle(status, error, text);
}

Test(allocation, asking_why_after_a_loss) {
    static const char *const names[] = {"web", "report", "b2", "wbe"};
    for (size_t i = 0; i < 4; i++) {
        char *text = NULL;
        cr_assert((ask(names[i], &text) == SCALEPLAN_OK) == (i < 3), "%s", text);
        free(text);
        fail_each_allocation(ask, names[i]);
    }
}

Test(allocation, refusing_bad_input) {
    static const char *const inputs[] = {
        "unknown: 1",  "{\"nodes\": [{\"id\": 1,}]}", "nodes: [{id: x, type: cpuu}]",
        "policy: [1]", "policy: {max_nodes: -1}",     "\xff\xfe"};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        char *text = NULL;
        cr_assert(convert(inputs[i], &text) == SCALEPLAN_ERROR_INVALID, "%s", text);
        free(text);
        fail_each_allocation(convert, inputs[i]);
    }
}

typedef enum view {
    PLAN_JSON,
    PLAN_TEXT,
    STATUS_TEXT
} view;

static scaleplan_status show(const void *context, char **text) {
    scaleplan_problem *problem = scaleplan_problem_new(NULL);
    scaleplan_plan *plan = scaleplan_plan_new(NULL);
    scaleplan_error *error = NULL;
    scaleplan_status status =
        scaleplan_json_read_file(scaleplan_problem_root(problem), FIXTURES "/problem.json", &error);
    if (status == SCALEPLAN_OK)
        status = scaleplan_json_read_file(scaleplan_plan_root(plan), FIXTURES "/plan.json", &error);
    view wanted = *(const view *)context;
    if (status == SCALEPLAN_OK)
        status = wanted == PLAN_JSON ? scaleplan_json_write(scaleplan_plan_root(plan), text, &error)
                 : wanted == PLAN_TEXT ? scaleplan_text_plan(problem, plan, text, &error)
                                       : scaleplan_text_status(problem, plan, text, &error);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    return settle(status, error, text);
}

Test(allocation, showing_a_plan) {
    for (view wanted = PLAN_JSON; wanted <= STATUS_TEXT; wanted++) {
        char *text = NULL;
        cr_assert(show(&wanted, &text) == SCALEPLAN_OK, "%s", text);
        free(text);
        fail_each_allocation(show, &wanted);
    }
}

static scaleplan_status save(const void *context, char **text) {
    scaleplan_tracker *tracker = scaleplan_tracker_new(NULL);
    scaleplan_error *error = NULL;
    scaleplan_status status =
        scaleplan_json_write_file(scaleplan_tracker_root(tracker), context, &error);
    scaleplan_tracker_free(tracker);
    return settle(status, error, text);
}

Test(allocation, saving_a_file_leaves_no_other) {
    char folder[] = "saved-XXXXXX";
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    cr_assert(fail_each_allocation(save, "state.json") > 2);
    cr_assert(unlink("state.json") == 0 && chdir("..") == 0 && rmdir(folder) == 0);
}

static scaleplan_status describe(const void *context, char **text) {
    scaleplan_error *error = NULL;
    scaleplan_status status = scaleplan_json_schema(*(const scaleplan_kind *)context, text, &error);
    return settle(status, error, text);
}

Test(allocation, writing_a_schema) {
    cr_assert(fail_each_allocation(describe, &(scaleplan_kind){SCALEPLAN_KIND_PLAN}) > 2);
}
