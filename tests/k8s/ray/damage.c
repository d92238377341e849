/* Whatever is wrong with an input, and whichever allocation fails, the answer is a result or an
 * error. The sanitized build sees the rest. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include <scaleplan/k8s.h>

#include "failing_malloc.h"
#include "text/tree.h"

#define EVERYTHING ROOT "/tests/k8s/ray/everything.yaml"
#define PASTED ROOT "/tests/cases/inputs/misread-ray/"
#define LOG ROOT "/tests/k8s/ray/autoscaler.log"
#define STATUS ROOT "/docs/examples/ray/status.txt"
#define MANIFESTS ROOT "/tests/cases/manifests/"

typedef struct inputs {
    const char *paths[2];
    const char *text; /* a further input */
    const char *option, *value;
} inputs;

/* Lints, plans and patches; *text is all three results. */
static scaleplan_status use(scaleplan_loader *loader, const scaleplan_problem *problem, char **text,
                            scaleplan_error **error) {
    scaleplan_report *report = NULL;
    scaleplan_plan *plan = NULL;
    scaleplan_status status = scaleplan_k8s_lint(loader, problem, &report, error);
    status = status ? status : scaleplan_solve(problem, NULL, &plan, error);
    status = status ? status : scaleplan_loader_annotate(loader, problem, plan, error);
    char *patch = NULL;
    if (!status && scaleplan_k8s_cluster_name(loader))
        status = scaleplan_k8s_patch(loader, problem, plan, &patch, NULL, error);
    char *findings = NULL, *actions = NULL;
    status =
        status ? status : scaleplan_json_write(scaleplan_report_root(report), &findings, error);
    status = status ? status : scaleplan_json_write(scaleplan_plan_root(plan), &actions, error);
    txt_buffer all = {0};
    if (!status) {
        txt_printf(&all, "%s%s%s", findings, actions, patch ? patch : "");
        status = txt_deliver(&all, text, error);
    }
    scaleplan_text_free(findings);
    scaleplan_text_free(actions);
    scaleplan_text_free(patch);
    scaleplan_plan_free(plan);
    scaleplan_report_free(report);
    return status;
}

static scaleplan_status run(const void *context, char **text) {
    const inputs *given = context;
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_loader_set(loader, "policy.effort=fast", NULL);
    if (given->option)
        scaleplan_loader_set_option(loader, given->option, given->value, NULL);
    for (size_t i = 0; i < 2 && given->paths[i]; i++)
        scaleplan_loader_add_file(loader, given->paths[i], NULL);
    if (given->text)
        scaleplan_loader_add_bytes(loader, "damaged", given->text, strlen(given->text), NULL);
    scaleplan_problem *problem = NULL;
    scaleplan_error *error = NULL;
    scaleplan_status status = scaleplan_loader_finish(loader, &problem, &error);
    status = status ? status : use(loader, problem, text, &error);
    if (status && !(*text = strdup(scaleplan_error_message(error))))
        status = SCALEPLAN_ERROR_MEMORY;
    scaleplan_error_free(error);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return status;
}

typedef struct tally {
    size_t planned, refused;
} tally;

static void try_text(inputs given, const char *text, tally *count) {
    char *answer = NULL;
    given.text = text;
    scaleplan_status status = run(&given, &answer);
    bool refused = status == SCALEPLAN_ERROR_INVALID || status == SCALEPLAN_ERROR_LIMIT;
    if (status && !refused)
        cr_assert_fail("%s\nfor %s", answer, text);
    count->planned += !refused;
    count->refused += refused;
    free(answer);
}

static void try_tree(inputs given, const cJSON *root, tally *count) {
    char *text = cJSON_PrintUnformatted(root);
    try_text(given, text, count);
    cJSON_free(text);
}

static void damage_each(inputs given, const cJSON *root, cJSON *parent, tally *count) {
    static const char *const values[] = {"null", "\"\"",          "\"text\"",
                                         "-1",   "0.5",           "1e300",
                                         "[]",   "[null,[1],{}]", "{\"x\":null,\"\":[1]}"};
    for (cJSON *item = parent->child; item; item = item->next) {
        damage_each(given, root, item, count);
        cJSON whole = *item;
        for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
            item->type = cJSON_Raw;
            item->valuestring = (char *)values[i];
            try_tree(given, root, count);
        }
        *item = whole;
        /* Under another key, it is missing. */
        item->string = whole.string ? "other" : NULL;
        try_tree(given, root, count);
        *item = whole;
    }
}

static tally damage_file(inputs given, const char *path) {
    txt_source source;
    txt_fault fault = {0};
    cr_assert(txt_source_from_file(&source, path, &fault));
    cJSON *documents = txt_parse_yaml(source.text, source.size, 1, &fault);
    tally count = {0};
    try_tree(given, documents->child, &count);
    cr_assert(count.planned == 1, "%s", path);
    damage_each(given, documents->child, documents->child, &count);
    cJSON_Delete(documents);
    txt_source_free(&source);
    return count;
}

Test(damage, every_field_of_a_live_service) {
    tally count = damage_file((inputs){0}, EVERYTHING);
    cr_assert(count.planned > 1000 && count.refused > 500);
}

Test(damage, every_field_of_the_older_forms) {
    static const char *const paths[] = {MANIFESTS "launcher.yaml", MANIFESTS "old-operator.yaml",
                                        MANIFESTS "service-v1alpha1.yaml"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        cr_assert(damage_file((inputs){0}, paths[i]).refused > 50);
}

Test(damage, every_field_on_the_kubernetes_layer) {
    inputs given = {{MANIFESTS "pools.yaml"}, .option = "layer", .value = "kubernetes"};
    cr_assert(damage_file(given, MANIFESTS "cluster-devices.yaml").planned > 100);
}

static tally damage_bytes(inputs given, const char *path) {
    txt_source source;
    txt_fault fault = {0};
    cr_assert(txt_source_from_file(&source, path, &fault));
    char *text = strndup(source.text, source.size);
    tally count = {0};
    for (size_t i = 0; i < source.size; i++) {
        /* The last is the NUL, which cuts the text short. */
        for (size_t other = 0; other < 3; other++) {
            text[i] = "\n("[other];
            try_text(given, text, &count);
        }
        text[i] = source.text[i];
    }
    free(text);
    txt_source_free(&source);
    return count;
}

Test(damage, every_byte_of_a_status) {
    tally count = damage_bytes((inputs){.paths = {ROOT "/docs/examples/ray/live.yaml"}}, STATUS);
    cr_assert(count.planned > 500 && count.refused > 100);
    count = damage_bytes((inputs){0}, LOG);
    cr_assert(count.planned > 500 && count.refused > 100);
}

Test(damage, every_field_of_a_lone_group) {
    cr_assert(damage_file((inputs){0}, PASTED "lone-group.yaml").refused > 50);
}

Test(allocation, each_may_fail) {
    const inputs all[] = {
        {.paths = {EVERYTHING}},
        {.paths = {EVERYTHING, STATUS}, .option = "serve-replicas", .value = "max"},
        {.paths = {MANIFESTS "launcher.yaml", STATUS}},
        {.paths = {LOG}},
        {.paths = {STATUS}},
        {.paths = {PASTED "one-gpu-group.yaml", LOG}},
        {.paths = {PASTED "one-gpu-group.yaml", PASTED "status-accelerator.txt"}},
        {.paths = {PASTED "two-gpu-groups.yaml", PASTED "serve-t4.yaml"}},
        {.paths = {PASTED "lone-group.yaml", PASTED "flat-prices.yaml"}},
        {.paths = {PASTED "service-first-choice.yaml"}},
        {.paths = {PASTED "launcher-no-resources.yaml"},
         .text = "name,vcpu,memory_gib,price\nm5.xlarge,4,16,0.2\n"},
        {.text = "provider: {type: aws}"},
        {.paths = {MANIFESTS "old-operator.yaml"}},
        {.paths = {MANIFESTS "service-v1alpha1.yaml"}},
        {.paths = {MANIFESTS "pools.yaml", MANIFESTS "cluster-devices.yaml"},
         .option = "layer",
         .value = "kubernetes"},
        {.paths = {MANIFESTS "cluster-live.yaml", MANIFESTS "cluster-devices.yaml"}},
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        cr_assert(fail_each_allocation(run, &all[i]) > 100);
}

Test(api, misuse_is_an_error) {
    scaleplan_report *report;
    char *patch;
    cr_assert(scaleplan_k8s_lint(NULL, NULL, &report, NULL) == SCALEPLAN_ERROR_MEMORY && !report);
    cr_assert(!scaleplan_k8s_cluster_name(NULL) && !scaleplan_k8s_cluster_namespace(NULL));
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_problem *problem;
    scaleplan_loader_add_file(loader, EVERYTHING, NULL);
    cr_assert(!scaleplan_loader_finish(loader, &problem, NULL));
    cr_assert_str_eq(scaleplan_k8s_cluster_name(loader), "train");
    cr_assert_str_eq(scaleplan_k8s_cluster_namespace(loader), "ml");
    cr_assert(scaleplan_k8s_lint(loader, NULL, &report, NULL) == SCALEPLAN_ERROR_INVALID);
    scaleplan_plan *stale = scaleplan_plan_new(NULL);
    scaleplan_record_set_text(scaleplan_plan_root(stale), SCALEPLAN_FIELD_REVISION, "6");
    cr_assert(scaleplan_k8s_patch(loader, problem, stale, &patch, NULL, NULL) ==
                  SCALEPLAN_ERROR_INVALID &&
              !patch);
    scaleplan_plan_free(stale);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
}
