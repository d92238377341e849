/* Gathers the findings of the inputs, for a lint report or for a plan's warnings. */
#include <stdlib.h>
#include <string.h>

#include <scaleplan/k8s.h>

#include "k8s/api/state.h"
#include "k8s/plain/plain.h"

static const ray_cluster *ray_of(const k8s_state *state) {
    return state && state->layer == K8S_LAYER_RAY ? &state->ray : NULL;
}

/* Adds to `root` what a plan shows of the work that Ray lists as waiting. */
static bool add_pending(const ray_cluster *ray, const scaleplan_loader *loader,
                        const scaleplan_problem *problem, const scaleplan_record *plan,
                        scaleplan_record *root) {
    k8s_findings findings = {0};
    bool ok = ray_check_pending(ray, scaleplan_problem_root(problem), plan, &findings) &&
              k8s_findings_write(&findings, loader, problem, root);
    k8s_findings_free(&findings);
    return ok;
}

bool k8s_add_findings(k8s_state *state, scaleplan_loader *loader, const scaleplan_problem *problem,
                      scaleplan_record *root) {
    const ray_cluster *ray = ray_of(state);
    bool ok = ray ? k8s_findings_write(&ray->summary.findings, loader, problem, root) &&
                        k8s_findings_write(&ray->findings, loader, problem, root)
                  : !state || !state->plain || plain_add_findings(state->plain, root);
    if (ray && scaleplan_record_kind(root) == SCALEPLAN_KIND_PLAN)
        ok = ok && add_pending(ray, loader, problem, root, root);
    /* Spelling bears only on what is unmet. */
    if (scaleplan_record_kind(root) != SCALEPLAN_KIND_PLAN ||
        scaleplan_record_count(root, SCALEPLAN_FIELD_UNMET))
        ok = ok && k8s_add_misspellings(ray, loader, problem, root);
    return ok && !scaleplan_record_status(root, NULL);
}

static bool is_for_ever(const scaleplan_record *unmet) {
    double reason = scaleplan_record_number(unmet, SCALEPLAN_FIELD_REASON);
    return reason == SCALEPLAN_UNMET_UNKNOWN_RESOURCE || reason == SCALEPLAN_UNMET_NO_MATCH ||
           reason == SCALEPLAN_UNMET_TOO_LARGE;
}

/* Work that only lacks what Ray may detect is no error. False if this is other work. */
static bool note_undetected(const ray_cluster *ray, const scaleplan_record *problem,
                            const scaleplan_record *work, k8s_findings *findings) {
    const ray_group *group = NULL;
    const char *unstated = ray && ray->chosen ? ray_may_detect(ray, problem, work, &group) : NULL;
    /* A worker group's accelerator has a finding of its own. */
    if (!unstated || (!group->head && !group->unsized && ray_names_accelerator(work, unstated)))
        return unstated;
    k8s_finding *finding =
        k8s_note(findings, K8S_NOT_MODELLED, K8S_ON_NO_PLAN, scaleplan_record_tag(work), NULL);
    txt_printf(&finding->message, "Whether %s can run depends on what Ray detects.",
               scaleplan_record_text(work, SCALEPLAN_FIELD_ID));
    ray_put_unstated(&finding->hint, ray, group, unstated);
    return true;
}

/* The replicas of one deployment are gangs of one line, and are noted once. */
static bool note_never_fits(const ray_cluster *ray, scaleplan_loader *loader,
                            const scaleplan_record *problem, const scaleplan_record *plan,
                            scaleplan_record *root) {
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
        const scaleplan_record *work = k8s_find_work(&ids, problem, id);
        if (note_undetected(ray, problem, work, &findings))
            continue;
        /* A status does not say what could be launched. */
        bool alone = ray && ray->status_alone;
        k8s_finding *finding = k8s_note(&findings, alone ? K8S_HELD : K8S_NEVER_FITS,
                                        K8S_ON_NO_PLAN, scaleplan_record_tag(work), NULL);
        txt_printf(&finding->message,
                   alone ? "%s cannot run on these nodes: " : "%s can never run: ", id);
        txt_put(&finding->message, scaleplan_record_text(unmet, SCALEPLAN_FIELD_MESSAGE));
        txt_put(&finding->hint, scaleplan_record_text(unmet, SCALEPLAN_FIELD_HINT));
    }
    ok = ok && k8s_findings_write(&findings, loader, NULL, root);
    txt_names_free(&ids);
    k8s_findings_free(&findings);
    return ok;
}

/* The planner knows best what never fits, and why. */
static scaleplan_status check_fit(const k8s_state *state, scaleplan_loader *loader,
                                  const scaleplan_problem *problem, scaleplan_record *root,
                                  scaleplan_error **error) {
    const ray_cluster *ray = ray_of(state);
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
    scaleplan_record *planned = scaleplan_plan_root(plan);
    if (!status) {
        bool ok = ray ? ray_reword(ray, given, planned) &&
                            add_pending(ray, loader, problem, planned, root)
                      : !state || !state->plain || plain_reword(state->plain, planned);
        if (!ok || !note_never_fits(ray, loader, given, planned, root))
            status = txt_no_memory(error);
    }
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
    status =
        found && io_add_warnings(loader, root) && k8s_add_findings(state, loader, problem, root)
            ? check_fit(state, loader, problem, root, error)
            : txt_no_memory(error);
    if (!status && !(*report = sorted(root)))
        status = txt_no_memory(error);
    if (!status && ray_of(state) &&
        !ray_merge_declarations(ray_of(state), scaleplan_report_root(*report),
                                SCALEPLAN_FIELD_FINDINGS, true)) {
        scaleplan_report_free(*report);
        *report = NULL;
        status = txt_no_memory(error);
    }
    scaleplan_report_free(found);
    return status;
}
