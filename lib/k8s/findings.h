/* Findings that wait for a lint report, or for the plans that they bear on. */
#ifndef SCALEPLAN_K8S_FINDINGS_H
#define SCALEPLAN_K8S_FINDINGS_H

#include "io/reader.h"

/* docs/lint.md describes each. */
typedef enum k8s_code {
    K8S_NEVER_FITS,
    K8S_GPU_WITHOUT_LIMIT,
    K8S_RESOURCES_QUOTING,
    K8S_RESOURCE_MISSPELT,
    K8S_ACCELERATOR_NOT_DECLARED,
    K8S_AUTOSCALER_HOLDS_GPU,
    K8S_AUTOSCALING_OFF,
    K8S_AUTOSCALER_DISAGREES,
    K8S_NOT_MODELLED,
    K8S_USAGE_UNKNOWN,
    K8S_OPERATOR_REJECTS,
    K8S_POD_STUCK,
    K8S_FIELD_MISSPELT,
    K8S_AUTOSCALER_ALSO_WRITES,
    K8S_PATCH_UNGUARDED,
    K8S_HELD,
    K8S_ASSUMED,
    K8S_LAUNCH_FAILED,
    K8S_PENDING_WITH_ROOM
} k8s_code;

/* The plans that lead with a finding. */
typedef enum k8s_bearing {
    K8S_ON_EVERY_PLAN,
    K8S_ON_NO_PLAN,
    K8S_IF_UNMET,    /* something is unmet */
    K8S_IF_SCALED,   /* anything is launched or removed */
    K8S_IF_LAUNCHED, /* its type is launched */
    K8S_IF_AWAITED   /* its type is launched, or has nodes that are ordered and not running */
} k8s_bearing;

typedef struct k8s_finding {
    k8s_code code;
    k8s_bearing bearing;
    uint64_t tag;
    const char *type; /* outlives the list */
    txt_buffer message, hint;
} k8s_finding;

/* Start from {0}. */
typedef struct k8s_findings {
    k8s_finding *at;
    size_t count, capacity;
    k8s_finding spare; /* takes the words once memory has run out */
    bool failed;
} k8s_findings;

void k8s_findings_free(k8s_findings *findings);
/* Never NULL; write its message and hint before the next call. A failure sticks to the list. */
k8s_finding *k8s_note(k8s_findings *findings, k8s_code code, k8s_bearing bearing, uint64_t tag,
                      const char *type);
/* Appends them all to a report's root, or those that bear on a plan to that plan's root. `problem`
 * is needed for a plan only. False without memory. */
bool k8s_findings_write(const k8s_findings *findings, const scaleplan_loader *loader,
                        const scaleplan_problem *problem, scaleplan_record *root);

#endif
