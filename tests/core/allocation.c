/* Fails each allocation in turn: the call must say so, and all memory must come back. */
#include "support/fields.h"
#include "support/generate.h"
#include "support/trees.h"

#include <criterion/criterion.h>

#include <stdlib.h>

typedef struct heap {
    long live, until_failure; /* negative: none is due */
} heap;

static void *allocate(void *context, size_t size) {
    heap *memory = context;
    if (memory->until_failure-- == 0)
        return NULL;
    memory->live++;
    return malloc(size);
}

static void release(void *context, void *block) {
    ((heap *)context)->live--;
    free(block);
}

/* Does what it needs to with a sound heap, then calls `arm` and the function under test. */
typedef struct attempt {
    heap memory;
    const scaleplan_allocator *allocator;
    uint64_t seed;
    long failure;
} attempt;

static void arm(attempt *run) {
    run->memory.until_failure = run->failure;
}

static void fail_each(scaleplan_status (*body)(attempt *run), uint64_t seeds) {
    attempt run = {.memory = {0}};
    scaleplan_allocator *allocator = scaleplan_allocator_new(allocate, release, &run.memory);
    run.allocator = allocator;
    for (run.seed = 0; run.seed < seeds; run.seed++) {
        bool failed = true;
        /* Arenas make few allocations. Where each is given its own block, they are sampled. */
        for (run.failure = 0; failed; run.failure += 1 + run.failure / 50) {
            run.memory.until_failure = -1;
            scaleplan_status status = body(&run);
            failed = run.memory.until_failure < 0;
            if (status != (failed ? SCALEPLAN_ERROR_MEMORY : SCALEPLAN_OK) || run.memory.live != 0)
                cr_assert_fail("seed %d, allocation %ld: status %d, %ld blocks left", (int)run.seed,
                               run.failure, status, run.memory.live);
        }
    }
    scaleplan_allocator_free(allocator);
}

static scaleplan_problem *small_problem(const attempt *run) {
    return generate_problem(run->allocator, &(choices){.seed = run->seed}, SIZE_SMALL);
}

static scaleplan_status build(attempt *run) {
    arm(run);
    scaleplan_problem *problem = small_problem(run);
    scaleplan_status status = scaleplan_problem_validate(problem, NULL);
    scaleplan_problem *clone = status == SCALEPLAN_OK ? scaleplan_problem_clone(problem) : NULL;
    if (status == SCALEPLAN_OK && !clone)
        status = SCALEPLAN_ERROR_MEMORY;
    scaleplan_problem_free(clone);
    scaleplan_problem_free(problem);
    return status;
}

static scaleplan_status solve(attempt *run) {
    scaleplan_problem *problem = small_problem(run);
    scaleplan_plan *plan = NULL;
    arm(run);
    scaleplan_status status = scaleplan_solve(problem, NULL, &plan, NULL);
    if ((plan != NULL) != (status == SCALEPLAN_OK))
        cr_assert_fail("a plan comes with an error, or none without");
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    return status;
}

/* Another problem's plan has many findings. */
static scaleplan_status verify(attempt *run) {
    scaleplan_problem *problem = small_problem(run), *other = generate_mixed(NULL, run->seed + 1);
    scaleplan_plan *plan = NULL;
    SET_TEXT(ADD(scaleplan_problem_root(other), POLICY), EFFORT, "fast");
    scaleplan_solve(other, NULL, &plan, NULL);
    scaleplan_report *report = NULL;
    arm(run);
    scaleplan_status status = scaleplan_verify(problem, plan, &report, NULL);
    if ((report != NULL) != (status == SCALEPLAN_OK))
        cr_assert_fail("a report comes with an error, or none without");
    scaleplan_report_free(report);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(other);
    scaleplan_problem_free(problem);
    return status;
}

static scaleplan_status track(attempt *run) {
    scaleplan_tracker *tracker = scaleplan_tracker_new(run->allocator);
    scaleplan_problem *first = small_problem(run), *second = small_problem(run);
    SET_TEXT(scaleplan_problem_root(second), LAUNCH_FAILURES, "t0");
    scaleplan_tracker_observe(tracker, first, 0, NULL);
    uint64_t before = fingerprint(scaleplan_tracker_root(tracker));
    arm(run);
    scaleplan_status status = scaleplan_tracker_observe(tracker, second, 1000, NULL);
    if ((fingerprint(scaleplan_tracker_root(tracker)) != before) != (status == SCALEPLAN_OK))
        cr_assert_fail("the tracker must change only when it succeeds");
    scaleplan_problem_free(first);
    scaleplan_problem_free(second);
    scaleplan_tracker_free(tracker);
    return status;
}

static scaleplan_status remember(attempt *run) {
    scaleplan_tracker *tracker = scaleplan_tracker_new(run->allocator);
    scaleplan_problem *problem = small_problem(run);
    scaleplan_plan *plan = NULL;
    scaleplan_solve(problem, NULL, &plan, NULL);
    arm(run);
    scaleplan_status status = scaleplan_tracker_remember(tracker, problem, plan, NULL);
    if (HAS(scaleplan_tracker_root(tracker), LAST_PACKING) != (status == SCALEPLAN_OK))
        cr_assert_fail("the tracker must change only when it succeeds");
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    scaleplan_tracker_free(tracker);
    return status;
}

Test(allocation, remembering) {
    fail_each(remember, 12);
}

Test(allocation, building) {
    fail_each(build, 12);
}

Test(allocation, solving) {
    fail_each(solve, 30);
}

Test(allocation, verifying) {
    fail_each(verify, 12);
}

Test(allocation, tracking) {
    fail_each(track, 12);
}
