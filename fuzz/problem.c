/* Any bytes as a problem file: what loads is written back unchanged, and solved. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_problem *problem = NULL;
    scaleplan_error *error = NULL;
    scaleplan_loader_add_bytes(loader, "input", (const char *)data, size, NULL);
    if (accepted(scaleplan_loader_finish(loader, &problem, &error), &error)) {
        scaleplan_problem *copy = scaleplan_problem_new(NULL);
        check_round_trip(scaleplan_problem_root(problem), scaleplan_problem_root(copy));
        scaleplan_problem_free(copy);
        scaleplan_plan_free(solve_briefly(problem));
    }
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return 0;
}
