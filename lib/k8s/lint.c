#include <stdlib.h>
#include <string.h>

#include <scaleplan/k8s.h>

#include "k8s/plain/plain.h"
#include "k8s/spelling.h"
#include "k8s/state.h"

typedef struct linter {
    const ray_cluster *ray; /* NULL on other layers */
    const scaleplan_record *problem;
    k8s_vocabulary words;
    k8s_findings findings;
} linter;

static void check_offers(linter *lint, const scaleplan_record *type) {
    const char *type_name = scaleplan_record_text(type, SCALEPLAN_FIELD_NAME);
    const ray_group *group = lint->ray ? ray_find_group(lint->ray, type_name) : NULL;
    size_t noted = 0;
    K8S_EACH_RESOURCE(name, type) {
        const char *meant = k8s_meant_offer(&lint->words, name);
        /* A group may well declare both "A10G" and "accelerator_type:A10G". */
        if (!meant || k8s_has(type, meant) || noted++ >= RAY_MAX_NOTES)
            continue;
        bool declared = group && k8s_has(group->declared, name);
        uint64_t tag =
            declared ? k8s_tag(lint->ray->source, group->declaration) : scaleplan_record_tag(type);
        k8s_finding *finding =
            k8s_note(&lint->findings, K8S_RESOURCE_MISSPELT, K8S_IF_UNMET, tag, NULL);
        txt_printf(&finding->message, "%s offers %s, which is of no use to work that asks for %s.",
                   type_name, name, meant);
        if (declared)
            ray_put_renaming(&finding->hint, lint->ray, group, name, meant);
        else
            txt_printf(&finding->hint, "Rename it to %s.", meant);
    }
}

static void note_ask(linter *lint, const scaleplan_record *work, const char *id, const char *typed,
                     const char *meant) {
    k8s_finding *finding = k8s_note(&lint->findings, K8S_RESOURCE_MISSPELT, K8S_IF_UNMET,
                                    scaleplan_record_tag(work), NULL);
    txt_printf(&finding->message, "%s asks for %s, which looks like a misspelling of %s.", id,
               typed, meant);
    txt_printf(&finding->hint, "Ask for %s.", meant);
}

/* Each name is noted once, where it is first asked for. */
static bool check_asks(linter *lint, const scaleplan_record *parent, scaleplan_field list,
                       txt_names *seen) {
    bool ok = true;
    txt_buffer typed = {0};
    K8S_EACH(work, parent, list) {
        size_t resources = scaleplan_record_count(work, SCALEPLAN_FIELD_RESOURCES);
        size_t names = resources + scaleplan_record_count(work, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
        for (size_t i = 0; i < names; i++) {
            txt_truncate(&typed, 0);
            txt_put(&typed, i < resources ? "" : K8S_ACCELERATOR_PREFIX);
            txt_put(&typed, i < resources
                                ? scaleplan_record_key_at(work, SCALEPLAN_FIELD_RESOURCES, i)
                                : scaleplan_record_text_at(work, SCALEPLAN_FIELD_ACCELERATOR_TYPE,
                                                           i - resources));
            if (k8s_among(seen, txt_string(&typed)))
                continue;
            ok = ok && k8s_remember(seen, txt_string(&typed));
            const char *meant = k8s_meant_ask(&lint->words, txt_string(&typed));
            if (meant)
                note_ask(lint, work, scaleplan_record_text(work, SCALEPLAN_FIELD_ID),
                         txt_string(&typed), meant);
        }
        ok = ok && check_asks(lint, work, SCALEPLAN_FIELD_BUNDLES, seen);
    }
    ok = ok && !typed.failed;
    txt_buffer_free(&typed);
    return ok;
}

static bool check_spelling(linter *lint) {
    if (!k8s_vocabulary_read(&lint->words, lint->problem))
        return false;
    K8S_EACH(type, lint->problem, SCALEPLAN_FIELD_NODE_TYPES) {
        check_offers(lint, type);
    }
    txt_names seen = {0};
    bool ok = check_asks(lint, lint->problem, SCALEPLAN_FIELD_DEMANDS, &seen) &&
              check_asks(lint, lint->problem, SCALEPLAN_FIELD_GANGS, &seen) &&
              check_asks(lint, lint->problem, SCALEPLAN_FIELD_FLOORS, &seen);
    txt_names_free(&seen);
    if (lint->ray)
        ray_check_accelerators(lint->ray, lint->problem, &lint->words, &lint->findings);
    return ok && !lint->words.text.failed;
}

static const ray_cluster *ray_of(const k8s_state *state) {
    return state && state->layer == K8S_LAYER_RAY ? &state->ray : NULL;
}

bool k8s_add_findings(k8s_state *state, scaleplan_loader *loader, const scaleplan_problem *problem,
                      scaleplan_record *root) {
    linter lint = {.ray = ray_of(state), .problem = scaleplan_problem_root(problem)};
    bool ok = !lint.ray || k8s_findings_write(&lint.ray->findings, loader, problem, root);
    if (state && state->plain && !lint.ray)
        ok = plain_add_findings(state->plain, root);
    /* Spelling bears only on what is unmet. */
    if (scaleplan_record_kind(root) != SCALEPLAN_KIND_PLAN ||
        scaleplan_record_count(root, SCALEPLAN_FIELD_UNMET))
        ok = ok && check_spelling(&lint) &&
             k8s_findings_write(&lint.findings, loader, problem, root);
    k8s_vocabulary_free(&lint.words);
    k8s_findings_free(&lint.findings);
    return ok && !scaleplan_record_status(root, NULL);
}

static bool is_for_ever(const scaleplan_record *unmet) {
    double reason = scaleplan_record_number(unmet, SCALEPLAN_FIELD_REASON);
    return reason == SCALEPLAN_UNMET_UNKNOWN_RESOURCE || reason == SCALEPLAN_UNMET_NO_MATCH ||
           reason == SCALEPLAN_UNMET_TOO_LARGE;
}

/* The replicas of one deployment are gangs of one line, and are noted once. */
static bool note_never_fits(scaleplan_loader *loader, const scaleplan_record *problem,
                            const scaleplan_record *plan, scaleplan_record *root) {
    k8s_findings findings = {0};
    txt_names ids = {0};
    const char *previous = "";
    bool ok = k8s_index_work(&ids, problem);
    K8S_EACH(unmet, plan, SCALEPLAN_FIELD_UNMET) {
        const char *id = scaleplan_record_text(unmet, SCALEPLAN_FIELD_ID);
        size_t stem = strcspn(id, "#");
        if (!is_for_ever(unmet) || (id[stem] && !strncmp(id, previous, stem + 1)))
            continue;
        previous = id;
        uint64_t tag = scaleplan_record_tag(k8s_find_work(&ids, problem, id));
        k8s_finding *finding = k8s_note(&findings, K8S_NEVER_FITS, K8S_ON_NO_PLAN, tag, NULL);
        txt_printf(&finding->message, "%s can never run: it ", id);
        txt_put(&finding->message, scaleplan_record_text(unmet, SCALEPLAN_FIELD_MESSAGE));
        txt_put(&finding->hint, scaleplan_record_text(unmet, SCALEPLAN_FIELD_HINT));
    }
    ok = ok && k8s_findings_write(&findings, loader, NULL, root);
    txt_names_free(&ids);
    k8s_findings_free(&findings);
    return ok;
}

/* The planner knows best what never fits, and why. */
static scaleplan_status check_fit(const ray_cluster *ray, scaleplan_loader *loader,
                                  const scaleplan_problem *problem, scaleplan_record *root,
                                  scaleplan_error **error) {
    const scaleplan_record *given = scaleplan_problem_root(problem);
    /* Workloads with no cluster beside them have nothing to be measured against. */
    if (!scaleplan_record_count(given, SCALEPLAN_FIELD_NODE_TYPES) &&
        !scaleplan_record_count(given, SCALEPLAN_FIELD_NODES))
        return SCALEPLAN_OK;
    scaleplan_problem *quick = scaleplan_problem_clone(problem);
    if (!quick)
        return txt_no_memory(error);
    scaleplan_record *policy =
        scaleplan_record_add(scaleplan_problem_root(quick), SCALEPLAN_FIELD_POLICY);
    scaleplan_record_set_number(policy, SCALEPLAN_FIELD_EFFORT, SCALEPLAN_EFFORT_FAST);
    scaleplan_record_clear(policy, SCALEPLAN_FIELD_CONSOLIDATE);
    scaleplan_plan *plan = NULL;
    scaleplan_status status = scaleplan_solve(quick, NULL, &plan, error);
    if (!status && !((!ray || ray_reword(ray, given, scaleplan_plan_root(plan))) &&
                     note_never_fits(loader, given, scaleplan_plan_root(plan), root)))
        status = txt_no_memory(error);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(quick);
    return status;
}

typedef struct ranked {
    size_t file, index;
    double line;
} ranked;

static int compare_places(const void *left, const void *right) {
    const ranked *one = left, *other = right;
    if (one->file != other->file)
        return one->file < other->file ? -1 : 1;
    if (one->line != other->line)
        return one->line < other->line ? -1 : 1;
    return one->index < other->index ? -1 : one->index > other->index;
}

/* A copy with each file's findings together, by line. NULL without memory. */
static scaleplan_report *sorted(const scaleplan_record *found) {
    size_t count = scaleplan_record_count(found, SCALEPLAN_FIELD_FINDINGS);
    ranked *order = calloc(count + 1, sizeof *order);
    scaleplan_report *report = scaleplan_report_new(NULL);
    scaleplan_record *root = scaleplan_report_root(report);
    txt_names files = {0};
    bool ok = order && report;
    for (size_t i = 0; ok && i < count; i++) {
        const scaleplan_record *finding = scaleplan_record_at(found, SCALEPLAN_FIELD_FINDINGS, i);
        const char *file = scaleplan_record_text(finding, SCALEPLAN_FIELD_FILE);
        bool has_line = scaleplan_record_has(finding, SCALEPLAN_FIELD_LINE);
        order[i] = (ranked){txt_names_add(&files, file ? file : ""), i,
                            has_line ? scaleplan_record_number(finding, SCALEPLAN_FIELD_LINE) : 0};
        ok = order[i].file != TXT_NONE;
    }
    if (ok)
        qsort(order, count, sizeof *order, compare_places);
    for (size_t i = 0; ok && i < count; i++)
        ok = !scaleplan_record_merge(
            scaleplan_record_add(root, SCALEPLAN_FIELD_FINDINGS),
            scaleplan_record_at(found, SCALEPLAN_FIELD_FINDINGS, order[i].index));
    free(order);
    txt_names_free(&files);
    if (!ok)
        scaleplan_report_free(report);
    return ok ? report : NULL;
}

scaleplan_status scaleplan_k8s_lint(scaleplan_loader *loader, const scaleplan_problem *problem,
                                    scaleplan_report **report, scaleplan_error **error) {
    if (report)
        *report = NULL;
    scaleplan_status status = io_status(loader, error);
    if (status)
        return status;
    if (!problem || !report)
        return txt_error(error, SCALEPLAN_ERROR_INVALID,
                         "lint needs the loader's problem, and a place for the report.");
    k8s_state *state = io_state(loader, &k8s_reader);
    scaleplan_report *found = scaleplan_report_new(NULL);
    scaleplan_record *root = scaleplan_report_root(found);
    status = found && k8s_add_findings(state, loader, problem, root)
                 ? check_fit(ray_of(state), loader, problem, root, error)
                 : txt_no_memory(error);
    if (!status && !(*report = sorted(root)))
        status = txt_no_memory(error);
    scaleplan_report_free(found);
    return status;
}
