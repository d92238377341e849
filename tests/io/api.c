/* What io.h promises and the command line does not reach. */
#include <criterion/criterion.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <scaleplan/io.h>

static char *convert(const char *text) {
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_problem *problem;
    char *json = NULL;
    scaleplan_loader_add_bytes(loader, "x", text, strlen(text), NULL);
    if (scaleplan_loader_finish(loader, &problem, NULL) == SCALEPLAN_OK)
        scaleplan_json_write(scaleplan_problem_root(problem), &json, NULL);
    scaleplan_loader_free(loader);
    scaleplan_problem_free(problem);
    return json;
}

static const char *const priced[] = {
    "{\"node_types\": [{\"name\": \"a\", \"price\": 0.125, \"resources\": {\"CPU\": 1.5}}]}",
    "node_types: [{name: a, price: 0.125, resources: {CPU: 1.5}}]"};

static bool converts_exactly(const char *text) {
    char *json = convert(text);
    bool exact = json && strstr(json, "\"price\": 0.125, \"resources\": {\"CPU\": 1.5}");
    scaleplan_text_free(json);
    return exact;
}

Test(io, a_decimal_comma_locale_changes_nothing) {
    if (!setlocale(LC_ALL, "de_DE"))
        cr_skip_test("there is no German locale here");
    cr_assert_str_eq(localeconv()->decimal_point, ",");
    cr_assert(converts_exactly(priced[0]) && converts_exactly(priced[1]));
    cr_assert_str_eq(localeconv()->decimal_point, ",");
}

static void *convert_often(void *failures) {
    for (int i = 0; i < 200; i++)
        *(int *)failures += !converts_exactly(priced[i % 2]) + (convert("{\"a\": [1,]}") != NULL);
    return NULL;
}

Test(io, loaders_work_at_once) {
    enum {
        THREADS = 4
    };
    pthread_t threads[THREADS];
    int failures[THREADS] = {0};
    for (int i = 0; i < THREADS; i++)
        cr_assert(pthread_create(&threads[i], NULL, convert_often, &failures[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        cr_assert(pthread_join(threads[i], NULL) == 0 && failures[i] == 0);
}

static void says(scaleplan_status status, scaleplan_error **error, const char *words) {
    cr_assert(status != SCALEPLAN_OK && status == scaleplan_error_status(*error), "%s", words);
    cr_assert(strstr(scaleplan_error_message(*error), words), "%s",
              scaleplan_error_message(*error));
    scaleplan_error_free(*error);
}

Test(io, the_first_error_sticks_to_the_loader) {
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_problem *problem;
    scaleplan_error *error;
    says(scaleplan_loader_set_option(loader, "colour", "red", &error), &error, "colour");
    says(scaleplan_loader_add_bytes(loader, "x", priced[1], strlen(priced[1]), &error), &error,
         "colour");
    says(scaleplan_loader_finish(loader, &problem, &error), &error, "colour");
    cr_assert_null(problem);
    scaleplan_loader_free(loader);
    cr_assert(scaleplan_loader_finish(NULL, &problem, NULL) == SCALEPLAN_ERROR_MEMORY);
}

Test(io, calls_out_of_order_are_errors) {
    scaleplan_loader *early = scaleplan_loader_new(), *late = scaleplan_loader_new();
    scaleplan_loader *odd = scaleplan_loader_new();
    scaleplan_problem *problem;
    scaleplan_plan *plan = scaleplan_plan_new(NULL);
    scaleplan_error *error;
    scaleplan_loader_add_bytes(late, NULL, priced[1], strlen(priced[1]), NULL);
    cr_assert(scaleplan_loader_finish(late, &problem, &error) == SCALEPLAN_OK && !error);
    cr_assert(scaleplan_loader_annotate(late, problem, plan, NULL) == SCALEPLAN_OK);
    says(scaleplan_loader_set(late, "max_nodes=1", &error), &error, "has finished");
    says(scaleplan_loader_annotate(early, problem, plan, &error), &error, "finish first");
    says(scaleplan_loader_add_spec(odd, SCALEPLAN_FIELD_NODES, "CPU=1", &error), &error, "gangs");
    char *json;
    says(scaleplan_json_schema(SCALEPLAN_KIND_NODE, &json, &error), &error, "schema");
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(early);
    scaleplan_loader_free(late);
    scaleplan_loader_free(odd);
}

Test(io, bytes_are_read_no_further_than_their_size) {
    for (size_t size = 0; size < strlen(priced[0]); size++) {
        char *cut = malloc(size + !size);
        memcpy(cut, priced[0], size);
        scaleplan_problem *problem = scaleplan_problem_new(NULL);
        cr_assert(scaleplan_json_read(scaleplan_problem_root(problem), NULL, cut, size, NULL) ==
                      SCALEPLAN_ERROR_INVALID,
                  "%zu", size);
        scaleplan_problem_free(problem);
        free(cut);
    }
}

static void is_rewritten_as_it_is(scaleplan_record *root, const char *path) {
    char saved[16384] = {0}, *json;
    FILE *file = fopen(path, "rb");
    cr_assert(file && fread(saved, 1, sizeof saved - 1, file) && fclose(file) == 0);
    cr_assert(scaleplan_json_read_file(root, path, NULL) == SCALEPLAN_OK);
    cr_assert(scaleplan_json_write(root, &json, NULL) == SCALEPLAN_OK);
    cr_assert_str_eq(json, saved);
    scaleplan_text_free(json);
}

Test(io, files_of_version_1_are_read_and_written_back) {
    scaleplan_problem *problem = scaleplan_problem_new(NULL);
    scaleplan_plan *plan = scaleplan_plan_new(NULL);
    scaleplan_tracker *tracker = scaleplan_tracker_new(NULL);
    scaleplan_report *report = scaleplan_report_new(NULL);
    is_rewritten_as_it_is(scaleplan_problem_root(problem), FIXTURES "/problem.json");
    is_rewritten_as_it_is(scaleplan_plan_root(plan), FIXTURES "/plan.json");
    is_rewritten_as_it_is(scaleplan_tracker_root(tracker), FIXTURES "/tracker.json");
    is_rewritten_as_it_is(scaleplan_report_root(report), FIXTURES "/report.json");
    char *text;
    cr_assert(scaleplan_text_report(report, &text, NULL) == SCALEPLAN_OK);
    cr_assert_str_eq(text, "a.yaml:7: warning: Odd. [not-modelled]\n    Write:\n    a: 1\n"
                           "error: Broken. [overfull]\n");
    scaleplan_text_free(text);
    scaleplan_report_free(report);
    scaleplan_tracker_free(tracker);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
}

static char *text_of(const char *plan_yaml) {
    scaleplan_problem *problem = scaleplan_problem_new(NULL);
    scaleplan_plan *plan = scaleplan_plan_new(NULL);
    char *text, *status;
    cr_assert(
        !scaleplan_json_read_file(scaleplan_problem_root(problem), FIXTURES "/problem.json", NULL));
    cr_assert(
        !scaleplan_json_read(scaleplan_plan_root(plan), "x", plan_yaml, strlen(plan_yaml), NULL));
    cr_assert(!scaleplan_text_plan(problem, plan, &text, NULL));
    cr_assert(!scaleplan_text_status(problem, plan, &status, NULL));
    scaleplan_text_free(status);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    return text;
}

static void shows(const char *plan_yaml, const char *words) {
    char *text = text_of(plan_yaml);
    cr_assert(strstr(text, words), "%s", text);
    scaleplan_text_free(text);
}

#define LAUNCH "launch: [{type: cpu, count: 1}]\n"

Test(view, the_gap_is_never_understated) {
    shows(LAUNCH "cost: {launch: 100.71, lower_bound: 100}",
          "at most 0.8% above the cheapest possible");
    shows(LAUNCH "cost: {launch: 100.8, lower_bound: 100}", "at most 0.8% above");
    shows(LAUNCH "cost: {launch: 100.0001, lower_bound: 100}", "at most 0.1% above");
    shows(LAUNCH "cost: {launch: 2, lower_bound: 2}", "2.00/h, the cheapest possible.");
    shows(LAUNCH "cost: {launch: 2, lower_bound: 0}", "The launches cost 2.00/h.\n");
    shows(LAUNCH "stopped: true", "stopped early");
}

Test(view, another_planners_plan_may_name_anything) {
    shows("launch: [{type: nope, count: 2}, {}]\nterminate: [{node: ghost}, {node: busy}]\n"
          "drain: [{}]\nkept: [{}]\nunmet: [{}, {id: train}]\nwarnings: [{}]\n"
          "placements: [{}, {type: cpu, demands: {nothing: 1}, moved: [{}, {from: busy, id: x}]}]",
          "2 × nope");
}

Test(api, a_node_that_is_not_drained_is_shown_with_its_reason) {
    const char *cluster = "{node_types: [{name: w, price: 2, resources: {CPU: 4}}], nodes: "
                          "[{id: n, type: w, workloads: [{id: web, movable: true}]}]}";
    const char *answer = "not_drained: [{node: n, reason: no_room, message: web fits nowhere.}]";
    scaleplan_problem *problem = scaleplan_problem_new(NULL);
    scaleplan_plan *plan = scaleplan_plan_new(NULL);
    cr_assert(
        !scaleplan_json_read(scaleplan_problem_root(problem), "p", cluster, strlen(cluster), NULL));
    cr_assert(!scaleplan_json_read(scaleplan_plan_root(plan), "q", answer, strlen(answer), NULL));
    char *whole = NULL, *why = NULL;
    cr_assert(!scaleplan_text_plan(problem, plan, &whole, NULL));
    cr_assert(strstr(whole, "n  w  2.00/h  web fits nowhere. [no_room]"), "%s", whole);
    cr_assert(!scaleplan_text_why(NULL, problem, plan, "n", &why, NULL));
    cr_assert(strstr(why, "Cause  web fits nowhere. [no_room]"), "%s", why);
    scaleplan_text_free(whole);
    scaleplan_text_free(why);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
}
