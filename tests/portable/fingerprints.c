/* Prints a fingerprint of each of many plans, for comparing compilers and machines. */
#include "support/fields.h"
#include "support/generate.h"
#include "support/trees.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Enough shapes to fill the packer's vectors, and to make the LP work. */
static scaleplan_problem *generate_burst(uint64_t seed) {
    choices from = {.seed = seed};
    scaleplan_problem *problem = scaleplan_problem_new(NULL);
    scaleplan_record *root = scaleplan_problem_root(problem);
    for (size_t i = 0; i < 12; i++) {
        scaleplan_record *type = ADD(root, NODE_TYPES);
        size_t cores = 8U << choose(&from, 4), gibibytes = cores * (2 + i % 3 * 2), gpus = i % 4;
        SET_TEXT(type, NAME, ((char[]){(char)('a' + i), '\0'}));
        SET_NUMBER(type, PRICE,
                   (double)(30 * cores + 4 * gibibytes + 700 * gpus + choose(&from, 99)) / 1000);
        SET_AMOUNT(type, RESOURCES, "CPU", cores);
        SET_AMOUNT(type, RESOURCES, "memory", gibibytes << 30);
        SET_AMOUNT(type, RESOURCES, "GPU", gpus);
    }
    for (size_t i = 0; i < 50; i++) {
        scaleplan_record *demand = ADD(root, DEMANDS);
        SET_NUMBER(demand, COUNT, 1 + choose(&from, 9));
        SET_AMOUNT(demand, RESOURCES, "CPU", (double)(1 + choose(&from, 150)) / 10);
        SET_AMOUNT(demand, RESOURCES, "memory", (1 + choose(&from, 40000)) << 20);
        if (one_in(&from, 3))
            SET_AMOUNT(demand, RESOURCES, "GPU", (double)(1 + choose(&from, 10)) / 10);
    }
    return problem;
}

int main(void) {
    for (uint64_t seed = 0; seed < 303; seed++) {
        scaleplan_problem *problem = seed < 300 ? generate_mixed(NULL, seed) : generate_burst(seed);
        /* A thorough search is slow under emulation, so few problems get one. */
        int most = seed % 20 == 3 ? SCALEPLAN_EFFORT_THOROUGH : SCALEPLAN_EFFORT_BALANCED;
        for (int effort = SCALEPLAN_EFFORT_FAST; effort <= most; effort++) {
            SET_NUMBER(ADD(scaleplan_problem_root(problem), POLICY), EFFORT, effort);
            scaleplan_plan *plan = NULL;
            if (scaleplan_solve(problem, NULL, &plan, NULL) != SCALEPLAN_OK) {
                fprintf(stderr, "seed %" PRIu64 " is not solved\n", seed);
                return EXIT_FAILURE;
            }
            printf("%" PRIu64 " %d %016" PRIx64 "\n", seed, effort,
                   fingerprint(scaleplan_plan_root(plan)));
            scaleplan_plan_free(plan);
        }
        scaleplan_problem_free(problem);
    }
    return EXIT_SUCCESS;
}
