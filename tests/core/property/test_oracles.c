/* The properties are only as good as their oracles, so these get plans that are known to be poor.
 */
#include "core/property/optimum.h"
#include "core/property/spare_room.h"
#include "support/fields.h"

#include <criterion/criterion.h>

#include <math.h>

static scaleplan_problem *problem;
static scaleplan_plan *plan;
static scaleplan_record *small, *large, *demand;

static scaleplan_record *add_type(const char *name, double price, double gpus) {
    scaleplan_record *type = ADD(scaleplan_problem_root(problem), NODE_TYPES);
    SET_TEXT(type, NAME, name);
    SET_NUMBER(type, PRICE, price);
    SET_AMOUNT(type, RESOURCES, "GPU", gpus);
    return type;
}

/* Five shares, of which a device holds two. */
static void start(void) {
    problem = scaleplan_problem_new(NULL);
    plan = scaleplan_plan_new(NULL);
    small = add_type("small", 2, 1);
    large = add_type("large", 3, 2);
    demand = ADD(scaleplan_problem_root(problem), DEMANDS);
    SET_NUMBER(demand, COUNT, 5);
    SET_AMOUNT(demand, RESOURCES, "GPU", 0.4);
}

static void finish(void) {
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
}

TestSuite(oracles, .init = start, .fini = finish);

Test(oracles, the_exhaustive_search_finds_optima_worked_out_by_hand) {
    cr_expect_float_eq(cheapest_cost(problem, plan, INFINITY), 2 + 3, 1e-6);
    SET_NUMBER(large, MIN, 2);
    cr_expect_float_eq(cheapest_cost(problem, plan, INFINITY), 2 * 3, 1e-6);
    SET_NUMBER(demand, MAX_PER_NODE, 1);
    cr_expect_float_eq(cheapest_cost(problem, plan, INFINITY), 2 * 3 + 3 * 2, 1e-6);
    SET_NUMBER(ADD(scaleplan_problem_root(problem), POLICY), MAX_NODES, 4);
    cr_expect(isinf(cheapest_cost(problem, plan, INFINITY)));
}

Test(oracles, spare_room_is_found_on_a_device_or_by_a_launch) {
    scaleplan_record *launch = ADD(scaleplan_plan_root(plan), LAUNCH);
    SET_TEXT(launch, TYPE, "small");
    SET_NUMBER(launch, COUNT, 1);
    scaleplan_record *placement = ADD(scaleplan_plan_root(plan), PLACEMENTS);
    scaleplan_record *device = ADD(placement, DEVICES);
    SET_TEXT(placement, TYPE, "small");
    SET_TEXT(device, RESOURCE, "GPU");
    SET_NUMBER(device, INDEX, 0);
    SET_NUMBER(small, MAX, 1);
    for (int copies = 1; copies <= 2; copies++) {
        SET_AMOUNT(placement, DEMANDS, "d0", copies);
        SET_AMOUNT(device, DEMANDS, "d0", copies);
        cr_expect_str_eq(spare_room_for(problem, plan, "d0"), copies == 1 ? "small" : "large");
    }
    SET_NUMBER(large, MAX, 0);
    cr_expect_null(spare_room_for(problem, plan, "d0"));
}
