/* Simulations from text, for Criterion tests. Whatever fails here fails the test. */
#ifndef SCALEPLAN_TESTS_SIM_RUNS_H
#define SCALEPLAN_TESTS_SIM_RUNS_H

#include "support/yaml.h"

#include <scaleplan/sim.h>

#include <math.h>
#include <stdio.h>

#define MUST(call)                                                                                 \
    do {                                                                                           \
        scaleplan_error *error = NULL;                                                             \
        scaleplan_status status = (call);                                                          \
        cr_assert_eq(status, SCALEPLAN_OK, "%s", scaleplan_error_message(error));                  \
    } while (0)

#define EXPECT_FIGURE(sim, name, expected)                                                         \
    cr_expect_float_eq(scaleplan_sim_figure(sim, name), expected, 1e-6, "%s is %.9g, not %.9g",    \
                       name, scaleplan_sim_figure(sim, name), (double)(expected))

/* `settings` is as in "boot_s=30 placer=spread". */
static inline scaleplan_sim *sim_from(const char *yaml, const char *settings) {
    scaleplan_problem *problem = problem_from(yaml);
    scaleplan_sim *sim = NULL;
    MUST(scaleplan_sim_new(problem, &sim, &error));
    scaleplan_problem_free(problem);
    char name[64], value[64];
    for (int used = 0; sscanf(settings, " %63[^=]=%63s%n", name, value, &used) == 2;
         settings += used)
        MUST(scaleplan_sim_set(sim, name, value, &error));
    return sim;
}

static inline void add_trace(scaleplan_sim *sim, const char *trace) {
    MUST(scaleplan_sim_read_trace(sim, "trace", trace, strlen(trace), &error));
}

static inline scaleplan_sim *replayed(const char *yaml, const char *settings, const char *trace) {
    scaleplan_sim *sim = sim_from(yaml, settings);
    add_trace(sim, trace);
    MUST(scaleplan_sim_advance(sim, INFINITY, &error));
    return sim;
}

static inline char *written(scaleplan_sim *sim, scaleplan_sim_format format) {
    char *text = NULL;
    MUST(scaleplan_sim_write(&sim, 1, format, &text, &error));
    return text;
}

static inline void expect_written(scaleplan_sim *sim, scaleplan_sim_format format,
                                  const char *part) {
    char *text = written(sim, format);
    cr_expect(strstr(text, part), "no %s in:\n%s", part, text);
    scaleplan_text_free(text);
}

#endif
