/* Runs the properties over many seeds, and prints a failing problem cut down to what matters. */
#define _POSIX_C_SOURCE 200809L

#include "core/property/properties.h"
#include "support/fields.h"
#include "support/generate.h"
#include "support/trees.h"

#include <scaleplan/io.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char usage[] = "usage: explore [-p PROPERTY] [-e EFFORT] [-f FIRST_SEED] [-n SEEDS] "
                            "[-t|-c] [-r] [-o] [-s] [-d]\n"
                            "  -e  0 for fast to 2 for thorough; all by default\n"
                            "  -t  tiny problems only, as the exhaustive search needs\n"
                            "  -c  crowds: large problems of tied work and many gangs\n"
                            "  -r  with rules of spread and affinity\n"
                            "  -o  a plan that is not the optimum fails too\n"
                            "  -s  shrink the first failure of each property, and print it\n"
                            "  -d  print each problem, and check nothing\n";

typedef struct settings {
    const property *only;
    unsigned long long first, count;
    scaleplan_effort least, most;
    bool tiny, crowd, topology, optimal, shrink, dump;
} settings;

static scaleplan_problem *problem_for(const settings *asked, uint64_t seed) {
    scaleplan_problem *problem = asked->crowd || asked->tiny
                                     ? generate_problem(NULL, &(choices){.seed = seed},
                                                        asked->crowd ? SIZE_CROWD : SIZE_TINY)
                                     : generate_mixed(NULL, seed);
    if (asked->topology)
        add_topology(problem, &(choices){.seed = ~seed});
    return problem;
}

static void print_problem(const scaleplan_problem *problem) {
    char *json = NULL;
    if (scaleplan_json_write(scaleplan_problem_root(problem), &json, NULL) == SCALEPLAN_OK)
        fputs(json, stdout);
    scaleplan_text_free(json);
}

static verdict judge_as_asked(const settings *asked, const property *rule,
                              const scaleplan_problem *problem, scaleplan_effort effort) {
    verdict result = judge(rule, problem, effort);
    if (asked->optimal && !*result.fault && result.standing == NOT_OPTIMAL &&
        is_about_cost_alone(problem))
        snprintf(result.fault, sizeof result.fault, "a better plan serves everything");
    return result;
}

static void print_shrunk(const settings *asked, const property *rule,
                         const scaleplan_problem *failing, scaleplan_effort effort) {
    scaleplan_problem *problem = scaleplan_problem_clone(failing), *smaller;
    for (bool shrank = true; shrank;) {
        shrank = false;
        for (size_t cut = 0; (smaller = cut_copy(problem, cut));) {
            bool fails = scaleplan_problem_validate(smaller, NULL) == SCALEPLAN_OK &&
                         *judge_as_asked(asked, rule, smaller, effort).fault;
            scaleplan_problem_free(fails ? problem : smaller);
            problem = fails ? smaller : problem;
            shrank |= fails;
            cut += !fails;
        }
    }
    printf("  shrunk: %s\n", judge_as_asked(asked, rule, problem, effort).fault);
    SET_NUMBER(ADD(scaleplan_problem_root(problem), POLICY), EFFORT, effort);
    print_problem(problem);
    scaleplan_problem_free(problem);
}

static size_t explore(const settings *asked, const property *rule) {
    size_t failures = 0, searched = 0, eligible = 0, optimal = 0;
    for (unsigned long long seed = asked->first; seed < asked->first + asked->count; seed++) {
        scaleplan_problem *problem = problem_for(asked, seed);
        for (scaleplan_effort effort = asked->least; effort <= asked->most; effort++) {
            verdict result = judge_as_asked(asked, rule, problem, effort);
            searched += result.standing != NOT_SEARCHED;
            eligible += result.standing != NOT_SEARCHED && is_about_cost_alone(problem);
            optimal += result.standing == OPTIMAL && is_about_cost_alone(problem);
            if (!*result.fault)
                continue;
            if (failures < 5)
                printf("%s, seed %llu, effort %d: %s\n", rule->name, seed, (int)effort,
                       result.fault);
            if (failures++ == 0 && asked->shrink)
                print_shrunk(asked, rule, problem, effort);
            break;
        }
        scaleplan_problem_free(problem);
    }
    printf("%s: %zu of %llu fail\n", rule->name, failures, asked->count);
    if (searched)
        printf("  %zu plans compared with the optimum; without floors or type priorities, %zu of "
               "%zu reach it\n",
               searched, optimal, eligible);
    fflush(stdout);
    return failures;
}

static bool read_settings(int argc, char **argv, settings *asked) {
    for (int option; (option = getopt(argc, argv, "p:e:f:n:tcrosd")) != -1;) {
        if (option == '?' || (option == 'p' && !property_named(optarg)))
            return false;
        if (option == 'p')
            asked->only = property_named(optarg);
        if (option == 'e')
            asked->least = asked->most = (scaleplan_effort)strtoul(optarg, NULL, 10);
        if (option == 'f' || option == 'n')
            *(option == 'f' ? &asked->first : &asked->count) = strtoull(optarg, NULL, 10);
        asked->tiny |= option == 't';
        asked->crowd |= option == 'c';
        asked->topology |= option == 'r';
        asked->optimal |= option == 'o';
        asked->shrink |= option == 's';
        asked->dump |= option == 'd';
    }
    return optind == argc;
}

int main(int argc, char **argv) {
    settings asked = {.count = 1000, .most = SCALEPLAN_EFFORT_THOROUGH};
    if (!read_settings(argc, argv, &asked)) {
        fputs(usage, stderr);
        for (const property *rule = properties; rule->name; rule++)
            fprintf(stderr, "  -p %s\n", rule->name);
        return 2;
    }
    for (unsigned long long i = 0; asked.dump && i < asked.count; i++) {
        scaleplan_problem *problem = problem_for(&asked, asked.first + i);
        print_problem(problem);
        scaleplan_problem_free(problem);
    }
    size_t failures = 0;
    for (const property *rule = properties; rule->name && !asked.dump; rule++)
        if (!asked.only || asked.only == rule)
            failures += explore(&asked, rule);
    return failures > 0;
}
