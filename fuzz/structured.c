/* The bytes choose a valid problem, an effort and one of the properties that must hold for it. */
#include "fuzz.h"

#include "core/property/properties.h"
#include "support/generate.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    choices from = {.bytes = data, .size = size};
    size_t count = 1;
    while (properties[count].name)
        count++;
    const property *rule = &properties[choose(&from, count)];
    /* Under the sanitizers a longer search takes seconds, so most inputs get the shortest. */
    size_t draw = choose(&from, 64);
    scaleplan_effort effort = (scaleplan_effort)((draw >= 56) + (draw == 63));
    bool tiny = one_in(&from, 2) || rule == property_named("bounds_the_optimum");
    bool topology = one_in(&from, 2);
    scaleplan_problem *problem = generate_problem(NULL, &from, tiny ? SIZE_TINY : SIZE_SMALL);
    if (topology)
        add_topology(problem, &from);
    verdict result = judge(rule, problem, effort);
    if (*result.fault) {
        char *json = NULL;
        scaleplan_json_write(scaleplan_problem_root(problem), &json, NULL);
        fprintf(stderr, "effort %d:\n%s", (int)effort, json);
        report_finding(rule->name, result.fault);
    }
    scaleplan_problem_free(problem);
    return 0;
}
