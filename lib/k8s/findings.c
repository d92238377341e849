#include "k8s/findings.h"

#include <stdlib.h>

#include "k8s/records.h"
#include "text/names.h"

static const char *const code_names[] = {
    [K8S_NEVER_FITS] = "never-fits",
    [K8S_GPU_WITHOUT_LIMIT] = "gpu-without-limit",
    [K8S_RESOURCES_QUOTING] = "resources-quoting",
    [K8S_RESOURCE_MISSPELT] = "resource-misspelt",
    [K8S_ACCELERATOR_NOT_DECLARED] = "accelerator-not-declared",
    [K8S_AUTOSCALER_HOLDS_GPU] = "autoscaler-holds-gpu",
    [K8S_AUTOSCALING_OFF] = "autoscaling-off",
    [K8S_AUTOSCALER_DISAGREES] = "autoscaler-disagrees",
    [K8S_NOT_MODELLED] = "not-modelled",
    [K8S_USAGE_UNKNOWN] = "usage-unknown",
    [K8S_OPERATOR_REJECTS] = "operator-rejects",
    [K8S_POD_STUCK] = "pod-stuck",
    [K8S_FIELD_MISSPELT] = "field-misspelt",
    [K8S_AUTOSCALER_ALSO_WRITES] = "autoscaler-also-writes",
    [K8S_PATCH_UNGUARDED] = "patch-unguarded",
    [K8S_HELD] = "held",
    [K8S_ASSUMED] = "assumed",
    [K8S_LAUNCH_FAILED] = "launch-failed",
    [K8S_PENDING_WITH_ROOM] = "pending-with-room",
};

static scaleplan_severity severity_of(k8s_code code) {
    return code == K8S_NEVER_FITS || code == K8S_GPU_WITHOUT_LIMIT || code == K8S_RESOURCES_QUOTING
               ? SCALEPLAN_SEVERITY_ERROR
               : SCALEPLAN_SEVERITY_WARNING;
}

static void free_words(k8s_finding *finding) {
    txt_buffer_free(&finding->message);
    txt_buffer_free(&finding->hint);
}

void k8s_findings_free(k8s_findings *findings) {
    for (size_t i = 0; i < findings->count; i++)
        free_words(&findings->at[i]);
    free_words(&findings->spare);
    free(findings->at);
    *findings = (k8s_findings){0};
}

k8s_finding *k8s_note(k8s_findings *findings, k8s_code code, k8s_bearing bearing, uint64_t tag,
                      const char *type) {
    k8s_finding *at = txt_grow(findings->at, &findings->capacity, findings->count, sizeof *at);
    if (!at) {
        findings->failed = true;
        return &findings->spare;
    }
    findings->at = at;
    at[findings->count] = (k8s_finding){.code = code, .bearing = bearing, .tag = tag, .type = type};
    return &at[findings->count++];
}

/* Types with nodes that are yet to start. */
static bool list_awaited(const scaleplan_record *problem, txt_names *awaited) {
    txt_names with_nodes = {0};
    bool ok = true;
    K8S_EACH(node, problem, SCALEPLAN_FIELD_NODES) {
        const char *type = scaleplan_record_text(node, SCALEPLAN_FIELD_TYPE);
        ok = ok && k8s_remember(&with_nodes, type);
        if (k8s_state_of(node) != SCALEPLAN_STATE_RUNNING)
            ok = ok && k8s_remember(awaited, type);
    }
    K8S_EACH(type, problem, SCALEPLAN_FIELD_NODE_TYPES) {
        const char *name = scaleplan_record_text(type, SCALEPLAN_FIELD_NAME);
        if (scaleplan_record_number(type, SCALEPLAN_FIELD_ORDERED) > 0 &&
            !k8s_among(&with_nodes, name))
            ok = ok && k8s_remember(awaited, name);
    }
    txt_names_free(&with_nodes);
    return ok;
}

static bool bears_on(const k8s_finding *finding, const scaleplan_record *plan,
                     const txt_names *launched, const txt_names *awaited) {
    switch (finding->bearing) {
    case K8S_ON_EVERY_PLAN:
        return true;
    case K8S_IF_UNMET:
        return scaleplan_record_count(plan, SCALEPLAN_FIELD_UNMET);
    case K8S_IF_SCALED:
        return launched->count || scaleplan_record_count(plan, SCALEPLAN_FIELD_TERMINATE);
    case K8S_IF_LAUNCHED:
        return k8s_among(launched, finding->type);
    case K8S_IF_AWAITED:
        return k8s_among(launched, finding->type) || k8s_among(awaited, finding->type);
    default:
        return false;
    }
}

bool k8s_findings_write(const k8s_findings *findings, const scaleplan_loader *loader,
                        const scaleplan_problem *problem, scaleplan_record *root) {
    bool is_plan = scaleplan_record_kind(root) == SCALEPLAN_KIND_PLAN, ok = !findings->failed;
    txt_names launched = {0}, awaited = {0};
    if (is_plan && findings->count) {
        ok = ok && list_awaited(scaleplan_problem_root(problem), &awaited) &&
             k8s_index(&launched, root, SCALEPLAN_FIELD_LAUNCH, SCALEPLAN_FIELD_TYPE);
    }
    for (size_t i = 0; ok && i < findings->count; i++) {
        const k8s_finding *finding = &findings->at[i];
        ok = !finding->message.failed && !finding->hint.failed;
        if (ok && (!is_plan || bears_on(finding, root, &launched, &awaited)))
            io_add_finding(loader, root, finding->tag, severity_of(finding->code),
                           code_names[finding->code], txt_string(&finding->message),
                           txt_string(&finding->hint));
    }
    txt_names_free(&launched);
    txt_names_free(&awaited);
    return ok && !scaleplan_record_status(root, NULL);
}
