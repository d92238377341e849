/* Fails each allocation of our own code in turn, from reading files to printing results. A run must
 * report it or give the very same output. The sanitized build also finds any leak.
 *
 * The linker sends these calls here from the static libraries; cJSON and libyaml are untouched. */
#include <scaleplan/k8s.h>
#include <scaleplan/sim.h>

#include <criterion/criterion.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static long until_failure = -1;

#define WRAP(type, name, parameters, arguments)                                                    \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type wrap_##name parameters __asm__("__wrap_" #name);                                          \
    type wrap_##name parameters {                                                                  \
        return until_failure-- == 0 ? NULL : real_##name arguments;                                \
    }

// NOLINTBEGIN(bugprone-macro-parentheses)
WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *old, size_t size), (old, size))
WRAP(char *, strdup, (const char *text), (text))
WRAP(char *, strndup, (const char *text, size_t size), (text, size))
// NOLINTEND(bugprone-macro-parentheses)

/* The first failure, and a hash of all that was printed before it. */
typedef struct outcome {
    scaleplan_status status;
    uint64_t printed;
    char *text;
} outcome;

static bool step(outcome *run, scaleplan_status status) {
    run->status = status;
    for (const char *c = run->text; c && *c; c++)
        run->printed = run->printed * 31 + (unsigned char)*c;
    scaleplan_text_free(run->text);
    run->text = NULL;
    return status == SCALEPLAN_OK;
}

static void fail_each(void (*body)(outcome *run, const char *const *files),
                      const char *const *files) {
    outcome clean = {0};
    body(&clean, files);
    cr_assert_eq(clean.status, SCALEPLAN_OK, "%s", files[0]);
    bool failed = true;
    /* Past the first few hundred, a long run is sampled. */
    for (long failure = 0; failed; failure += 1 + failure / 300) {
        outcome run = {0};
        until_failure = failure;
        body(&run, files);
        failed = until_failure < 0;
        until_failure = -1;
        if (run.status != SCALEPLAN_ERROR_MEMORY && (run.status || run.printed != clean.printed))
            cr_assert_fail("%s, allocation %ld: status %d, or other output", files[0], failure,
                           run.status);
    }
}

static scaleplan_problem *load(outcome *run, scaleplan_loader *loader, const char *const *files) {
    scaleplan_loader_set_option(loader, "now", "1700000000", NULL);
    for (; *files; files++)
        scaleplan_loader_add_file(loader, *files, NULL);
    scaleplan_loader_add_spec(loader, SCALEPLAN_FIELD_DEMANDS, "CPU=1,count=3", NULL);
    scaleplan_loader_set(loader, "policy.effort=fast", NULL);
    scaleplan_problem *problem = NULL;
    step(run, scaleplan_loader_finish(loader, &problem, NULL));
    return problem;
}

static bool write_and_read(outcome *run, const scaleplan_plan *plan) {
    scaleplan_plan *copy = scaleplan_plan_new(NULL);
    scaleplan_status status = scaleplan_json_write(scaleplan_plan_root(plan), &run->text, NULL);
    if (status == SCALEPLAN_OK)
        status = scaleplan_json_read(scaleplan_plan_root(copy), "plan", run->text,
                                     strlen(run->text), NULL);
    scaleplan_plan_free(copy);
    return step(run, status);
}

static void plan_files(outcome *run, const char *const *files) {
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_problem *problem = load(run, loader, files);
    scaleplan_plan *plan = NULL;
    scaleplan_report *findings = NULL, *warnings = NULL;
    if (problem &&
        step(run, scaleplan_json_write(scaleplan_problem_root(problem), &run->text, NULL)) &&
        step(run, scaleplan_k8s_lint(loader, problem, &findings, NULL)) &&
        step(run, scaleplan_text_report(findings, &run->text, NULL)) &&
        step(run, scaleplan_solve(problem, NULL, &plan, NULL)) &&
        step(run, scaleplan_loader_annotate(loader, problem, plan, NULL)) &&
        write_and_read(run, plan) &&
        step(run, scaleplan_text_plan(problem, plan, &run->text, NULL)) &&
        step(run, scaleplan_text_status(problem, plan, &run->text, NULL)) &&
        scaleplan_k8s_cluster_name(loader))
        step(run, scaleplan_k8s_patch(loader, problem, plan, &run->text, &warnings, NULL));
    scaleplan_report_free(warnings);
    scaleplan_report_free(findings);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
}

static void simulate(outcome *run, const char *const *files) {
    static const char trace[] =
        "id,submit_s,duration_s,count,gang,CPU\na,0,100,2,,2\nb,5,50,1,j,1\nc,5,50,1,j,3\n";
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_problem *problem = load(run, loader, files);
    scaleplan_sim *sim = NULL;
    if (problem && step(run, scaleplan_sim_new(problem, &sim, NULL)) &&
        step(run, scaleplan_sim_read_trace(sim, "trace", trace, sizeof trace - 1, NULL)) &&
        step(run, scaleplan_sim_advance(sim, INFINITY, NULL)) &&
        step(run, scaleplan_sim_write(&sim, 1, SCALEPLAN_SIM_TEXT, &run->text, NULL)) &&
        step(run, scaleplan_sim_write(&sim, 1, SCALEPLAN_SIM_JSON, &run->text, NULL)))
        step(run, scaleplan_sim_write(&sim, 1, SCALEPLAN_SIM_HTML, &run->text, NULL));
    scaleplan_sim_free(sim);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
}

#define FILES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define PROBLEM(name) "fuzz/corpus/problem/" name
#define MANIFEST(name) "tests/cases/manifests/" name ".yaml"

Test(allocation, problem_files) {
    fail_each(plan_files, FILES(PROBLEM("everything.yaml")));
    fail_each(plan_files, FILES(PROBLEM("large-counts.json")));
}

Test(allocation, ray_manifests) {
    fail_each(plan_files, FILES(MANIFEST("cluster-live"), MANIFEST("usage-full")));
    fail_each(plan_files, FILES(MANIFEST("cluster-misspelt")));
    fail_each(plan_files, FILES(MANIFEST("service-sharded-model")));
}

Test(allocation, nodes_and_pods) {
    fail_each(plan_files,
              FILES(MANIFEST("pools"), MANIFEST("nodes-nearly-empty"), MANIFEST("daemons"),
                    MANIFEST("deployment-apart"), MANIFEST("pod-with-sidecar")));
}

Test(allocation, simulation) {
    fail_each(simulate, FILES(PROBLEM("prices.csv")));
}
