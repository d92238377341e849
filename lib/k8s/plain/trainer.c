/* Kubeflow's TrainJob: its runtime's JobSet, with the job's count and resources laid over it. */
#include <string.h>

#include "k8s/edit.h"
#include "k8s/manifest.h"
#include "k8s/plain/cluster.h"

/* The name of both the trainer's Job and its container. */
#define TRAINER "node"

static const plain_object *find_runtime(plain_cluster *cluster, const plain_object *job) {
    const char *name = plain_filled(txt_at(job->spec, "runtimeRef.name"));
    if (txt_equals(txt_at(job->spec, "runtimeRef.kind"), "TrainingRuntime"))
        return plain_find_object(cluster, "TrainingRuntime", job->space, name);
    return plain_find_object(cluster, "ClusterTrainingRuntime", NULL, name);
}

/* The entry of that name, which is added if it is missing. */
static cJSON *open_named(cJSON *list, const char *name) {
    cJSON *entry = (cJSON *)k8s_find(list, "name", name);
    if (entry)
        return entry;
    entry = k8s_open_map(list, NULL);
    return k8s_put_text(entry, "name", name) ? entry : NULL;
}

static cJSON *open_trainer(cJSON *spec) {
    cJSON *jobs = k8s_open_list(spec, "replicatedJobs");
    TXT_EACH(job, jobs) {
        if (txt_equals(txt_get(txt_at(job, "template.metadata.labels"),
                               "trainer.kubeflow.org/trainjob-ancestor-step"),
                       "trainer"))
            return (cJSON *)job;
    }
    return open_named(jobs, TRAINER);
}

bool plain_resolve_train_job(plain_cluster *cluster, const plain_object *job, cJSON **spec,
                             txt_fault *fault) {
    const plain_object *runtime = find_runtime(cluster, job);
    const cJSON *base = runtime ? txt_at(runtime->spec, "template.spec") : NULL;
    const cJSON *resources = txt_at(job->spec, "trainer.resourcesPerNode");
    double nodes = 1;
    if (!plain_read_count(runtime ? runtime->spec : NULL, "mlPolicy.numNodes", &nodes, fault) ||
        !plain_read_count(job->spec, "trainer.numNodes", &nodes, fault))
        return false;
    if (!txt_is_map(base) && !resources) {
        plain_notify_of(cluster, PLAIN_NOTICE_NO_TEMPLATE, job,
                        "states no resourcesPerNode, and its runtime is not in the input, so its "
                        "Pods are left out.");
        return true;
    }
    if (!txt_is_map(base))
        plain_notify_of(cluster, PLAIN_NOTICE_NO_RUNTIME, job,
                        "names a runtime that is not in the input, so it is taken to be numNodes "
                        "Pods of resourcesPerNode.");
    if (txt_get(job->spec, "podTemplateOverrides") || txt_get(job->spec, "podSpecOverrides") ||
        txt_get(job->spec, "runtimePatches"))
        plain_warn(
            cluster, job->tag,
            "Make the same changes in the runtime, or plan from its Pods once they exist.",
            "TrainJob %s overrides its runtime's Pods. The plan does not take that into account.",
            job->name);
    *spec = txt_is_map(base) ? cJSON_Duplicate(base, true) : cJSON_CreateObject();
    cJSON *of_job = k8s_open_map(k8s_open_map(open_trainer(*spec), "template"), "spec");
    cJSON *of_pod = k8s_open_map(k8s_open_map(of_job, "template"), "spec");
    return of_pod && k8s_put_number(of_job, "parallelism", nodes) &&
           k8s_put_number(of_job, "completions", nodes) &&
           (!resources || k8s_put_copy(open_named(k8s_open_list(of_pod, "containers"), TRAINER),
                                       "resources", resources));
}
