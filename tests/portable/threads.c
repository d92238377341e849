/* Does at once all that the headers allow to be done at once, for ThreadSanitizer to watch. */
#include "support/generate.h"
#include "support/trees.h"

#include <scaleplan/k8s.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    THREADS = 4,
    PROBLEMS = 24
};

typedef struct worker {
    pthread_t thread;
    scaleplan_problem *const *shared;
    char **files;
    uint64_t answers;
    bool failed;
} worker;

static void plan_and_print(worker *self, const scaleplan_problem *problem) {
    scaleplan_plan *plan = NULL;
    scaleplan_report *report = NULL;
    char *text = NULL;
    self->failed |= scaleplan_solve(problem, NULL, &plan, NULL) ||
                    scaleplan_verify(problem, plan, &report, NULL) ||
                    scaleplan_text_plan(problem, plan, &text, NULL);
    self->answers = 31 * self->answers + fingerprint(scaleplan_plan_root(plan));
    scaleplan_text_free(text);
    scaleplan_report_free(report);
    scaleplan_plan_free(plan);
}

/* Frees the loader. */
static void finish_and_plan(worker *self, scaleplan_loader *loader) {
    scaleplan_problem *problem = NULL;
    scaleplan_report *report = NULL;
    if (scaleplan_loader_finish(loader, &problem, NULL) == SCALEPLAN_OK) {
        plan_and_print(self, problem);
        self->failed |= scaleplan_k8s_lint(loader, problem, &report, NULL) != SCALEPLAN_OK;
    }
    scaleplan_report_free(report);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
}

static void *work(void *context) {
    worker *self = context;
    for (size_t i = 0; i < PROBLEMS; i++) {
        plan_and_print(self, self->shared[i]);
        char *json = NULL;
        scaleplan_loader *loader = scaleplan_loader_new();
        self->failed |=
            scaleplan_json_write(scaleplan_problem_root(self->shared[i]), &json, NULL) ||
            scaleplan_loader_add_bytes(loader, "copy", json, strlen(json), NULL);
        scaleplan_text_free(json);
        finish_and_plan(self, loader);
    }
    /* Some of these are refused alone, which tries the error paths too. */
    for (char **file = self->files; *file; file++) {
        scaleplan_loader *loader = scaleplan_loader_new();
        scaleplan_loader_set_option(loader, "now", "1700000000", NULL);
        scaleplan_loader_add_file(loader, *file, NULL);
        finish_and_plan(self, loader);
    }
    return NULL;
}

int main(int argc, char **argv) {
    scaleplan_problem *shared[PROBLEMS];
    for (size_t i = 0; i < PROBLEMS; i++)
        shared[i] = generate_mixed(NULL, i);
    worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (worker){.shared = shared, .files = argv + (argc > 0)};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            return EXIT_FAILURE;
    }
    bool failed = false;
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        failed |= workers[i].failed || workers[i].answers != workers[0].answers;
    }
    for (size_t i = 0; i < PROBLEMS; i++)
        scaleplan_problem_free(shared[i]);
    if (failed)
        fputs("a call failed, or the threads' plans differ\n", stderr);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
