/* The core as a program that links it sees it: the public header and the shared library. */
#include <scaleplan/scaleplan.h>

#include <check.h>

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static scaleplan_problem *problem;
static scaleplan_record *root, *cpu, *gpu, *demand;

static scaleplan_record *add_type(const char *name, double price, const char *cores) {
    scaleplan_record *type = scaleplan_record_add(root, SCALEPLAN_FIELD_NODE_TYPES);
    scaleplan_record_set_text(type, SCALEPLAN_FIELD_NAME, name);
    scaleplan_record_set_number(type, SCALEPLAN_FIELD_PRICE, price);
    scaleplan_record_set_quantity(type, SCALEPLAN_FIELD_RESOURCES, "CPU", cores);
    return type;
}

/* Three halves of a GPU, which take two nodes. */
static void start(void) {
    problem = scaleplan_problem_new(NULL);
    root = scaleplan_problem_root(problem);
    cpu = add_type("cpu", 0.384, "8");
    gpu = add_type("a10g", 1.006, "4000m");
    scaleplan_record_set_amount(gpu, SCALEPLAN_FIELD_RESOURCES, "GPU", 1);
    demand = scaleplan_record_add(root, SCALEPLAN_FIELD_DEMANDS);
    scaleplan_record_set_number(demand, SCALEPLAN_FIELD_COUNT, 3);
    scaleplan_record_set_amount(demand, SCALEPLAN_FIELD_RESOURCES, "GPU", 0.5);
}

static void finish(void) {
    scaleplan_problem_free(problem);
}

static scaleplan_record *first_of(const scaleplan_plan *plan, scaleplan_field field) {
    return scaleplan_record_at(scaleplan_plan_root(plan), field, 0);
}

static size_t findings_for(const scaleplan_plan *plan) {
    scaleplan_report *report = NULL;
    ck_assert_int_eq(scaleplan_verify(problem, plan, &report, NULL), SCALEPLAN_OK);
    size_t count = scaleplan_record_count(scaleplan_report_root(report), SCALEPLAN_FIELD_FINDINGS);
    scaleplan_report_free(report);
    return count;
}

START_TEST(a_plan_outlives_its_problem) {
    scaleplan_plan *plan = NULL;
    ck_assert_int_eq(scaleplan_solve(problem, NULL, &plan, NULL), SCALEPLAN_OK);
    scaleplan_problem_free(problem);
    problem = NULL;
    const scaleplan_record *launch = first_of(plan, SCALEPLAN_FIELD_LAUNCH);
    ck_assert_str_eq(scaleplan_record_text(launch, SCALEPLAN_FIELD_TYPE), "a10g");
    ck_assert_double_eq(scaleplan_record_number(launch, SCALEPLAN_FIELD_COUNT), 2);
    ck_assert_double_eq(
        scaleplan_record_number(first_of(plan, SCALEPLAN_FIELD_COST), SCALEPLAN_FIELD_LAUNCH),
        2.012);
    scaleplan_plan_free(plan);
}
END_TEST

START_TEST(unmet_demand_is_no_error) {
    scaleplan_record_set_number(gpu, SCALEPLAN_FIELD_MAX, 1);
    scaleplan_plan *plan = NULL;
    scaleplan_error *error = NULL;
    ck_assert_int_eq(scaleplan_solve(problem, NULL, &plan, &error), SCALEPLAN_OK);
    ck_assert_ptr_null(error);
    const scaleplan_record *unmet = first_of(plan, SCALEPLAN_FIELD_UNMET);
    ck_assert_str_eq(scaleplan_record_text(unmet, SCALEPLAN_FIELD_ID), "d0");
    ck_assert_double_eq(scaleplan_record_number(unmet, SCALEPLAN_FIELD_REASON),
                        SCALEPLAN_UNMET_AT_LIMIT);
    scaleplan_plan_free(plan);
}
END_TEST

START_TEST(a_failed_edit_is_reported_by_solve) {
    scaleplan_record_set_quantity(cpu, SCALEPLAN_FIELD_RESOURCES, "memory", "32GB");
    scaleplan_plan *plan = NULL;
    scaleplan_error *error = NULL;
    ck_assert_int_eq(scaleplan_solve(problem, NULL, &plan, &error), SCALEPLAN_ERROR_INVALID);
    ck_assert_ptr_null(plan);
    ck_assert_int_eq(scaleplan_error_status(error), SCALEPLAN_ERROR_INVALID);
    ck_assert_str_eq(scaleplan_error_path(error), "node_types[0].resources.memory");
    scaleplan_error_free(error);
}
END_TEST

START_TEST(every_call_accepts_the_null_of_a_failed_one) {
    const scaleplan_field field = SCALEPLAN_FIELD_RESOURCES;
    scaleplan_plan *plan = NULL;
    scaleplan_report *report = NULL;
    const scaleplan_status statuses[] = {
        scaleplan_record_set_text(NULL, field, "a"),
        scaleplan_record_set_number(NULL, field, 1),
        scaleplan_record_set_flag(NULL, field, true),
        scaleplan_record_set_amount(NULL, field, "a", 1),
        scaleplan_record_set_quantity(NULL, field, "a", "1"),
        scaleplan_record_set_label(NULL, field, "a", "b"),
        scaleplan_record_set_device_amounts(NULL, field, "a", NULL, 0),
        scaleplan_record_clear(NULL, field),
        scaleplan_record_set_empty(NULL, field),
        scaleplan_record_merge(NULL, cpu),
        scaleplan_record_status(NULL, NULL),
        scaleplan_problem_validate(NULL, NULL),
        scaleplan_solve(NULL, NULL, &plan, NULL),
        scaleplan_verify(NULL, NULL, &report, NULL),
        scaleplan_verify(problem, NULL, &report, NULL),
        scaleplan_tracker_remember(NULL, problem, NULL, NULL),
        scaleplan_tracker_observe(NULL, problem, 0, NULL)};
    for (size_t i = 0; i < sizeof statuses / sizeof statuses[0]; i++)
        ck_assert_msg(statuses[i] == SCALEPLAN_ERROR_MEMORY, "call %zu gives %d", i, statuses[i]);
    ck_assert(!plan && !report && !scaleplan_problem_clone(NULL) &&
              !scaleplan_record_add(NULL, field));
    ck_assert(!scaleplan_record_text(NULL, field) && isnan(scaleplan_record_number(NULL, field)));
    ck_assert_int_eq(scaleplan_verify(problem, NULL, NULL, NULL), SCALEPLAN_ERROR_INVALID);
    scaleplan_record_set_tag(NULL, 1);
    scaleplan_options_set_stop(NULL, NULL, NULL);
    scaleplan_options_set_progress(NULL, NULL, NULL);
    scaleplan_options_free(NULL);
    scaleplan_tracker_free(NULL);
    scaleplan_allocator_free(NULL);
    scaleplan_error_free(NULL);
}
END_TEST

START_TEST(an_edited_plan_is_verified_afresh) {
    scaleplan_plan *plan = NULL;
    ck_assert_int_eq(scaleplan_solve(problem, NULL, &plan, NULL), SCALEPLAN_OK);
    ck_assert_uint_eq(findings_for(plan), 0);
    scaleplan_record_set_number(first_of(plan, SCALEPLAN_FIELD_LAUNCH), SCALEPLAN_FIELD_COUNT, 1);
    ck_assert_uint_gt(findings_for(plan), 0);
    scaleplan_plan_free(plan);
}
END_TEST

START_TEST(a_demand_can_be_tried_on_a_type) {
    ck_assert_int_eq(scaleplan_demand_fit(demand, gpu, NULL), SCALEPLAN_FIT_YES);
    ck_assert_int_eq(scaleplan_demand_fit(demand, cpu, NULL), SCALEPLAN_FIT_NO_MATCH);
    ck_assert_int_eq(scaleplan_demand_fit(cpu, demand, NULL), SCALEPLAN_FIT_NO_MATCH);
    scaleplan_record_set_amount(demand, SCALEPLAN_FIELD_RESOURCES, "CPU", 5);
    ck_assert_int_eq(scaleplan_demand_fit(demand, gpu, NULL), SCALEPLAN_FIT_TOO_LARGE);
    ck_assert(scaleplan_problem_is_device(problem, "GPU") &&
              !scaleplan_problem_is_device(problem, "CPU"));
}
END_TEST

START_TEST(quantities_and_errors_are_there_for_adapters) {
    double amount = 0;
    scaleplan_error *error = NULL;
    ck_assert_int_eq(scaleplan_quantity_parse("1.5Ki", &amount, &error), SCALEPLAN_OK);
    ck_assert_double_eq(amount, 1536);
    ck_assert_int_eq(scaleplan_quantity_parse(NULL, NULL, NULL), SCALEPLAN_ERROR_INVALID);
    char exact[SCALEPLAN_QUANTITY_SIZE];
    ck_assert_str_eq(scaleplan_record_quantity_at(demand, SCALEPLAN_FIELD_RESOURCES, 0, exact),
                     "0.5");
    error = scaleplan_error_new(SCALEPLAN_ERROR_IO, "no such file");
    ck_assert_str_eq(scaleplan_error_message(error), "no such file");
    scaleplan_error_free(error);
    ck_assert_ptr_nonnull(strchr(scaleplan_version(), '.'));
}
END_TEST

static bool stop_at_once(void *context) {
    (void)context;
    return true;
}

static void note_progress(void *context, double cost, double bound) {
    *(bool *)context |= bound > cost;
}

START_TEST(a_stopped_search_gives_a_valid_plan) {
    bool bound_above_cost = false;
    scaleplan_options *options = scaleplan_options_new();
    scaleplan_options_set_stop(options, stop_at_once, NULL);
    scaleplan_options_set_progress(options, note_progress, &bound_above_cost);
    scaleplan_plan *plan = NULL;
    ck_assert_int_eq(scaleplan_solve(problem, options, &plan, NULL), SCALEPLAN_OK);
    ck_assert_uint_eq(findings_for(plan), 0);
    ck_assert(!first_of(plan, SCALEPLAN_FIELD_UNMET) && !bound_above_cost);
    scaleplan_plan_free(plan);
    scaleplan_options_free(options);
}
END_TEST

static void *solve_shared(void *unused) {
    (void)unused;
    scaleplan_plan *plan = NULL;
    scaleplan_solve(problem, NULL, &plan, NULL);
    return plan;
}

START_TEST(threads_may_share_a_problem) {
    pthread_t threads[4];
    void *plans[4];
    for (int i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, solve_shared, NULL), 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], &plans[i]);
    for (int i = 3; i >= 0; i--) {
        ck_assert_str_eq(
            scaleplan_record_text(scaleplan_plan_root(plans[i]), SCALEPLAN_FIELD_DIGEST),
            scaleplan_record_text(scaleplan_plan_root(plans[0]), SCALEPLAN_FIELD_DIGEST));
        scaleplan_plan_free(plans[i]);
    }
}
END_TEST

int main(void) {
    TCase *tests = tcase_create("core");
    tcase_add_checked_fixture(tests, start, finish);
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, a_plan_outlives_its_problem);
    tcase_add_test(tests, unmet_demand_is_no_error);
    tcase_add_test(tests, a_failed_edit_is_reported_by_solve);
    tcase_add_test(tests, every_call_accepts_the_null_of_a_failed_one);
    tcase_add_test(tests, an_edited_plan_is_verified_afresh);
    tcase_add_test(tests, a_demand_can_be_tried_on_a_type);
    tcase_add_test(tests, quantities_and_errors_are_there_for_adapters);
    tcase_add_test(tests, a_stopped_search_gives_a_valid_plan);
    tcase_add_test(tests, threads_may_share_a_problem);
    Suite *suite = suite_create("public API");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
