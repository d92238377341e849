/* SCALEPLAN_SEEDS sets how many problems each test tries. `explore` shows and shrinks a failure. */
#include "core/property/properties.h"
#include "support/generate.h"

#include <criterion/criterion.h>

#include <stdlib.h>

static uint64_t seed_count(void) {
    const char *given = getenv("SCALEPLAN_SEEDS");
    return given ? strtoull(given, NULL, 10) : 300;
}

static scaleplan_problem *generate_with_topology(uint64_t seed) {
    scaleplan_problem *problem = generate_problem(NULL, &(choices){.seed = seed}, SIZE_TINY);
    add_topology(problem, &(choices){.seed = ~seed});
    return problem;
}

static void check_seeds(const char *name, bool topology) {
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        scaleplan_problem *problem =
            topology ? generate_with_topology(seed) : generate_mixed(NULL, seed);
        /* A thorough search takes most of the time, so fewer problems get one. */
        scaleplan_effort most = seed % 7 ? SCALEPLAN_EFFORT_BALANCED : SCALEPLAN_EFFORT_THOROUGH;
        for (scaleplan_effort effort = SCALEPLAN_EFFORT_FAST; effort <= most; effort++) {
            verdict result = judge(property_named(name), problem, effort);
            if (*result.fault)
                cr_assert_fail("%s. See: explore %s-p %s -f %llu -n 1 -s", result.fault,
                               topology ? "-t -r " : "", name, (unsigned long long)seed);
        }
        scaleplan_problem_free(problem);
    }
}

#define PROPERTY(name)                                                                             \
    Test(every_plan, name) {                                                                       \
        check_seeds(#name, false);                                                                 \
    }                                                                                              \
    Test(with_topology, name) {                                                                    \
        check_seeds(#name, true);                                                                  \
    }

PROPERTY(verifies)
PROPERTY(repeats)
PROPERTY(order_changes_no_cost)
PROPERTY(keeps_busy_nodes)
PROPERTY(says_why_idle_nodes_stay)
PROPERTY(settles)
PROPERTY(holds_once_its_nodes_run)
PROPERTY(any_last_packing_gives_a_valid_plan)
PROPERTY(replaces_no_idle_node_by_its_like)
PROPERTY(leaves_no_room_unused)
PROPERTY(ignores_the_impossible)
PROPERTY(more_effort_is_no_worse)
PROPERTY(a_stopped_search_is_valid)
PROPERTY(solves_huge_counts)

/* Only these are large enough for the search under the rules to be swayed by chance. */
Test(with_topology, larger_problems_ignore_order_and_the_impossible) {
    static const char *const names[] = {"order_changes_no_cost", "ignores_the_impossible"};
    for (uint64_t seed = 0; seed < seed_count() / 3; seed++) {
        scaleplan_problem *problem = generate_mixed(NULL, seed);
        add_topology(problem, &(choices){.seed = ~seed});
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            verdict result = judge(property_named(names[i]), problem, SCALEPLAN_EFFORT_FAST);
            if (*result.fault)
                cr_assert_fail("%s. See: explore -r -e 0 -p %s -f %llu -n 1 -s", result.fault,
                               names[i], (unsigned long long)seed);
        }
        scaleplan_problem_free(problem);
    }
}

Test(crowds, verify_and_settle_in_any_order_with_no_room_unused) {
    static const char *const names[] = {"order_changes_no_cost", "settles",
                                        "leaves_no_room_unused"};
    for (uint64_t seed = 0; seed < seed_count() / 10; seed++) {
        scaleplan_problem *problem = generate_problem(NULL, &(choices){.seed = seed}, SIZE_CROWD);
        const char *name = names[seed % COUNT_OF(names)];
        verdict result = judge(property_named(name), problem, SCALEPLAN_EFFORT_FAST);
        if (*result.fault)
            cr_assert_fail("%s. See: explore -c -p %s -f %llu -n 1 -s", result.fault, name,
                           (unsigned long long)seed);
        scaleplan_problem_free(problem);
    }
}

static void compare_with_optimum(bool topology, uint64_t seeds, size_t least_searched,
                                 size_t percent) {
    size_t searched = 0, eligible = 0, optimal = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        scaleplan_problem *problem =
            topology ? generate_with_topology(seed)
                     : generate_problem(NULL, &(choices){.seed = seed}, SIZE_TINY);
        verdict result =
            judge(property_named("bounds_the_optimum"), problem, SCALEPLAN_EFFORT_THOROUGH);
        if (*result.fault)
            cr_assert_fail("%s. See: explore -t %s-p bounds_the_optimum -f %llu -n 1 -s",
                           result.fault, topology ? "-r " : "", (unsigned long long)seed);
        searched += result.standing != NOT_SEARCHED;
        eligible += result.standing != NOT_SEARCHED && is_about_cost_alone(problem);
        optimal += result.standing == OPTIMAL && is_about_cost_alone(problem);
        scaleplan_problem_free(problem);
    }
    cr_expect_geq(searched, least_searched, "too few problems can be met in full");
    cr_expect_geq(100 * optimal, percent * eligible, "optimal in only %zu of %zu", optimal,
                  eligible);
}

Test(tiny_problems, the_optimum_lies_between_bound_and_cost_and_thorough_finds_it) {
    compare_with_optimum(false, 10 * seed_count(), 3 * seed_count(), 99);
}

Test(with_topology, the_optimum_lies_between_bound_and_cost_and_thorough_finds_it) {
    compare_with_optimum(true, 4 * seed_count(), seed_count() / 2, 98);
}
