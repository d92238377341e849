/* The public calls of `scaleplan why`, which draw on the manifests where there are any. */
#include "k8s/api/state.h"
#include "k8s/why/pods.h"

static scaleplan_status answer(scaleplan_loader *loader, const scaleplan_problem *problem,
                               const scaleplan_plan *plan, const char *name, bool as_json,
                               char **text, scaleplan_error **error) {
    *text = NULL;
    scaleplan_status status = loader ? io_status(loader, error) : SCALEPLAN_OK;
    if (status != SCALEPLAN_OK)
        return status;
    const k8s_state *state = io_state(loader, &k8s_reader);
    const plain_cluster *cluster =
        state && state->layer == K8S_LAYER_KUBERNETES ? state->plain : NULL;
    why_source pods = k8s_why_source(cluster);
    return why_answer(cluster ? &pods : NULL, problem, plan, name, as_json, text, error);
}

scaleplan_status scaleplan_text_why(scaleplan_loader *loader, const scaleplan_problem *problem,
                                    const scaleplan_plan *plan, const char *name, char **text,
                                    scaleplan_error **error) {
    return answer(loader, problem, plan, name, false, text, error);
}

scaleplan_status scaleplan_json_why(scaleplan_loader *loader, const scaleplan_problem *problem,
                                    const scaleplan_plan *plan, const char *name, char **json,
                                    scaleplan_error **error) {
    return answer(loader, problem, plan, name, true, json, error);
}
