/* Kubernetes and KubeRay. Part of libscaleplan-adapters; it opens no connection.
 *
 * Manifests, the output of `kubectl get` and that of `ray status -v` go into the loader of io.h,
 * which takes these options for them:
 *
 *     cluster          NAMESPACE/NAME or NAME, where the inputs hold several Ray clusters
 *     layer            "ray" plans a Ray cluster's pods; "kubernetes" plans Nodes
 *     serve-replicas   "min", or "max" to ask whether Serve's peak would fit
 *     replicas         "min" or "max": that end of each HPA's or ScaledObject's range
 *     queued           with any value, plans gated and suspended work as if it were admitted
 *     now              seconds since 1970, by which a pod is stuck; by default the clock's
 *
 * The calls below take that loader and the problem that it finished with. Ownership, errors and
 * threads are as in io.h. */
#ifndef SCALEPLAN_K8S_H
#define SCALEPLAN_K8S_H

#include <scaleplan/io.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Finds the faults that docs/lint.md lists, in the order of the inputs. Findings are no error.
 * Inputs that hold no manifest are still checked for work that never fits. */
scaleplan_status scaleplan_k8s_lint(scaleplan_loader *loader, const scaleplan_problem *problem,
                                    scaleplan_report **report, scaleplan_error **error);

/* A JSON Patch that carries out the plan on the RayCluster: "[]" if there is nothing to do. The API
 * server answers 409 if the RayCluster has changed since it was read. *warnings, which may be NULL,
 * says what could undo the patch. It is an error if the inputs hold no RayCluster, or if the plan
 * is of another revision. */
scaleplan_status scaleplan_k8s_patch(scaleplan_loader *loader, const scaleplan_problem *problem,
                                     const scaleplan_plan *plan, char **patch,
                                     scaleplan_report **warnings, scaleplan_error **error);

/* The RayCluster that the patch is for. The text lives as long as the loader. NULL if there is no
 * RayCluster, or if it states no namespace. */
const char *scaleplan_k8s_cluster_name(const scaleplan_loader *loader);
const char *scaleplan_k8s_cluster_namespace(const scaleplan_loader *loader);

#ifdef __cplusplus
}
#endif

#endif
