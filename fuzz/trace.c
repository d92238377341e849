/* Any bytes as a trace: the start of what loads is simulated, and reported. */
#include "fuzz.h"

#include <scaleplan/sim.h>

#include <math.h>

static const char cluster[] = "policy: {idle_timeout_s: 60, max_nodes: 6, effort: fast}\n"
                              "node_types:\n"
                              "- {name: c, price: 1, resources: {CPU: 8, memory: 32Gi}}\n"
                              "- {name: g, price: 4, resources: {CPU: 8, memory: 32Gi, GPU: 2},\n"
                              "   accelerator_type: T4}\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static scaleplan_problem *problem;
    if (!problem)
        problem = problem_from(cluster);
    scaleplan_sim *sim = NULL;
    scaleplan_error *error = NULL;
    REQUIRE(scaleplan_sim_new(problem, &sim, NULL) == SCALEPLAN_OK);
    bool running = accepted(scaleplan_sim_read_trace(sim, "input", data, size, &error), &error);
    for (int step = 0; running && step < 30 && isfinite(scaleplan_sim_next_s(sim)); step++)
        running = accepted(scaleplan_sim_advance(sim, scaleplan_sim_next_s(sim), &error), &error);
    char *text = NULL;
    for (scaleplan_sim_format format = SCALEPLAN_SIM_TEXT; running && format <= SCALEPLAN_SIM_HTML;
         format++)
        check_text(scaleplan_sim_write(&sim, 1, format, &text, NULL), &text);
    scaleplan_sim_free(sim);
    return 0;
}
