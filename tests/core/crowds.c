/* Problems large enough that work is kept to the offers that it reaches, with answers that can be
 * found by arithmetic. */
#include "support/fields.h"

#include <criterion/criterion.h>

#include <stdio.h>

enum {
    MANY = 200
};

typedef struct name {
    char text[32];
} name;

static name numbered(const char *stem, size_t number) {
    name made;
    snprintf(made.text, sizeof made.text, "%s%zu", stem, number);
    return made;
}

static scaleplan_problem *problem;
static scaleplan_record *root;

static void start(void) {
    problem = scaleplan_problem_new(NULL);
    root = scaleplan_problem_root(problem);
    SET_TEXT(ADD(root, POLICY), EFFORT, "fast");
}

TestSuite(crowds, .init = start);

static scaleplan_record *add_type(const char *type_name, double price, double cores) {
    scaleplan_record *type = ADD(root, NODE_TYPES);
    SET_TEXT(type, NAME, type_name);
    SET_NUMBER(type, PRICE, price);
    SET_AMOUNT(type, RESOURCES, "CPU", cores);
    return type;
}

static scaleplan_record *add_node(const char *type, double used) {
    scaleplan_record *node = ADD(root, NODES);
    SET_TEXT(node, ID, numbered("n", COUNT(root, NODES) - 1).text);
    SET_TEXT(node, TYPE, type);
    SET_AMOUNT(node, USED, "CPU", used);
    return node;
}

static scaleplan_record *add_work(scaleplan_record *work, double cores, double count) {
    SET_AMOUNT(work, RESOURCES, "CPU", cores);
    SET_NUMBER(work, COUNT, count);
    return work;
}

static void add_gangs(size_t count, const char *within, double cores, double bundles) {
    for (size_t g = 0; g < count; g++) {
        scaleplan_record *gang = ADD(root, GANGS);
        SET_TEXT(gang, WITHIN, within);
        add_work(ADD(gang, BUNDLES), cores, bundles);
    }
}

static void expect_plan(double cost, size_t unmet) {
    scaleplan_plan *plan = NULL;
    cr_assert_eq(scaleplan_solve(problem, NULL, &plan, NULL), SCALEPLAN_OK);
    const scaleplan_record *answer = scaleplan_plan_root(plan);
    cr_expect_eq(NUMBER(AT(answer, COST, 0), LAUNCH), cost, "the launches cost %g",
                 NUMBER(AT(answer, COST, 0), LAUNCH));
    cr_expect_eq(COUNT(answer, UNMET), unmet, "%zu are unmet", COUNT(answer, UNMET));
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
}

/* Too many shapes for branch and bound, of one GPU each, which only the dear type has. */
static void add_scarce_gpus(size_t shapes) {
    SET_TEXT(AT(root, POLICY, 0), EFFORT, "balanced");
    add_type("cpu", 1, 1000);
    scaleplan_record *dear = add_type("dear", 100, 500);
    SET_AMOUNT(dear, RESOURCES, "GPU", 8);
    SET_LABEL(dear, "model", "dear");
    for (size_t d = 0; d < shapes; d++) {
        scaleplan_record *work = add_work(ADD(root, DEMANDS), 1 + (double)d / 100, 1);
        SET_AMOUNT(work, RESOURCES, "GPU", 1);
        scaleplan_record *condition = ADD(ADD(work, SELECTOR), CONDITIONS);
        SET_TEXT(condition, KEY, "model");
        SET_TEXT(condition, VALUES, "dear");
    }
    add_work(ADD(root, DEMANDS), 1000, 1000);
}

static void expect_close_bound(double cost) {
    scaleplan_plan *plan = NULL;
    cr_assert_eq(scaleplan_solve(problem, NULL, &plan, NULL), SCALEPLAN_OK);
    double bound = NUMBER(AT(scaleplan_plan_root(plan), COST, 0), LOWER_BOUND);
    cr_expect(bound <= cost && bound > 0.99 * cost, "the bound is %g", bound);
    scaleplan_plan_free(plan);
    expect_plan(cost, 0);
}

/* In fractions, 25 GPUs are 3.125 nodes, for a bound of 1,313. */
Test(crowds, the_bound_buys_a_scarce_type_whole) {
    add_scarce_gpus(25);
    expect_close_bound(1400);
}

/* In fractions, most of the large copy could go in the room on the fourth dear node. */
Test(crowds, the_bound_puts_no_part_of_a_large_copy_in_the_room_that_is_left) {
    add_scarce_gpus(25);
    SET_AMOUNT(add_type("plain", 80, 500), RESOURCES, "GPU", 8);
    SET_AMOUNT(add_work(ADD(root, DEMANDS), 1, 1), RESOURCES, "GPU", 8);
    expect_close_bound(1480);
}

Test(crowds, pods_that_select_a_host_get_its_room_before_those_that_go_anywhere) {
    add_type("small", 1, 4);
    for (size_t n = 0; n < MANY; n++) {
        SET_LABEL(add_node("small", 3), "host", numbered("n", n).text);
        scaleplan_record *condition =
            ADD(ADD(add_work(ADD(root, DEMANDS), 1, 1), SELECTOR), CONDITIONS);
        SET_TEXT(condition, KEY, "host");
        SET_TEXT(condition, VALUES, numbered("n", n).text);
    }
    add_work(ADD(root, DEMANDS), 1, 40);
    expect_plan(10, 0);
}

/* Every other demand selects the pool by two labels, the one at `first` before the other. */
static double cost_in_one_pool(size_t first) {
    static const char *const keys[] = {"pool", "alias"};
    for (size_t t = 0; t < MANY; t++) {
        scaleplan_record *type = add_type(numbered("t", t).text, 1, 1000);
        SET_AMOUNT(type, RESOURCES, "memory", 1000);
        for (size_t k = 0; k < 2; k++)
            SET_LABEL(type, keys[k], numbered("p", t).text);
    }
    for (size_t d = 0; d < 2 * (size_t)MANY; d++) {
        scaleplan_record *work = add_work(ADD(root, DEMANDS), (double)(100 + d * 37 % 500), 1);
        SET_AMOUNT(work, RESOURCES, "memory", 100 + d * 91 % 500);
        scaleplan_record *term = ADD(work, SELECTOR);
        for (size_t k = 0; k < 2 - d % 2; k++) {
            scaleplan_record *condition = ADD(term, CONDITIONS);
            SET_TEXT(condition, KEY, keys[d % 2 ? 0 : k ^ first]);
            SET_TEXT(condition, VALUES, "p0");
        }
    }
    scaleplan_plan *plan = NULL;
    cr_assert_eq(scaleplan_solve(problem, NULL, &plan, NULL), SCALEPLAN_OK);
    double cost = NUMBER(AT(scaleplan_plan_root(plan), COST, 0), LAUNCH);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    return cost;
}

Test(crowds, the_order_of_a_selector_changes_nothing) {
    double cost = cost_in_one_pool(0);
    start();
    cr_expect_eq(cost_in_one_pool(1), cost);
}

Test(crowds, each_rare_resource_launches_its_own_type_and_other_work_fills_it) {
    for (size_t t = 0; t < MANY; t++) {
        SET_AMOUNT(add_type(numbered("t", t).text, 1, 4), RESOURCES, numbered("r", t).text, 1);
        SET_AMOUNT(add_work(ADD(root, DEMANDS), 1, 1), RESOURCES, numbered("r", t).text, 1);
    }
    add_work(ADD(root, DEMANDS), 3, MANY);
    expect_plan(MANY, 0);
}

Test(crowds, gangs_take_every_free_replica_before_any_is_launched) {
    SET_NUMBER(add_type("slice", 1, 4), HOSTS, 2);
    for (size_t n = 0; n < MANY; n++)
        SET_TEXT(add_node("slice", n < MANY / 2 ? 4 : 0), REPLICA, numbered("r", n / 2).text);
    add_gangs(MANY / 4 + 30, "replica", 4, 2);
    expect_plan(2 * 30, 0);
}

Test(crowds, small_gangs_share_new_replicas) {
    SET_NUMBER(add_type("slice", 1, 4), HOSTS, 4);
    add_gangs(MANY, "replica", 4, 2);
    expect_plan(2 * MANY, 0);
}

Test(crowds, a_rack_that_was_too_full_for_one_gang_still_takes_another_kind) {
    SET_NUMBER(add_type("racked", 1, 4), MAX, MANY);
    for (size_t n = 0; n < MANY; n++)
        SET_LABEL(add_node("racked", n % 4 ? 1 : 3), "rack", numbered("r", n / 4).text);
    add_gangs(MANY / 4 + 7, "rack", 3, 2);
    add_gangs(MANY / 4, "rack", 1, 4);
    expect_plan(0, 7);
}

Test(crowds, equal_gangs_past_a_limit_leave_room_for_smaller_work) {
    SET_NUMBER(add_type("small", 1, 4), MAX, 3 * 20 + 2);
    for (size_t g = 0; g < MANY; g++)
        add_work(ADD(ADD(root, GANGS), BUNDLES), 4, 3);
    add_work(ADD(root, DEMANDS), 4, 2);
    expect_plan(3 * 20 + 2, MANY - 20);
}
