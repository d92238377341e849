/* Faults in a manifest that the API server would find, and that would leave the plan wrong. */
#include <string.h>

#include "k8s/plain/cluster.h"
#include "k8s/spelling.h"

static void check_limit(plain_cluster *cluster, const plain_object *object, const cJSON *request,
                        const cJSON *limits) {
    double asked = 0, limit = -1;
    txt_fault fault;
    const cJSON *stated = txt_get(limits, request->string);
    if (!strchr(request->string, '/') || strstr(request->string, "kubernetes.io/") ||
        !plain_read_quantity(request, &asked, &fault) || asked == 0 ||
        (stated && plain_read_quantity(stated, &limit, &fault) && limit == asked))
        return;
    k8s_finding *finding = k8s_note(&cluster->findings, K8S_GPU_WITHOUT_LIMIT, K8S_ON_EVERY_PLAN,
                                    io_tag_at(object->tag, txt_line(request)), NULL);
    txt_printf(&finding->message,
               "%s %s requests %s with no equal limit, so Kubernetes refuses the Pod.",
               object->kind, object->name, request->string);
    txt_printf(&finding->hint, "Under limits, write `%s: %s`.", request->string, txt_text(request));
}

static void check_spelling(plain_cluster *cluster, const plain_object *object, const cJSON *map,
                           const char *const *known) {
    TXT_EACH(entry, txt_is_map(map) ? map : NULL) {
        const char *meant = k8s_meant_key(entry->string, known);
        if (!meant)
            continue;
        k8s_finding *finding = k8s_note(&cluster->findings, K8S_FIELD_MISSPELT, K8S_ON_EVERY_PLAN,
                                        io_tag_at(object->tag, txt_line(entry)), NULL);
        txt_printf(&finding->message, "%s is no known field, so the plan leaves it out.",
                   entry->string);
        txt_printf(&finding->hint, "Rename it to %s.", meant);
    }
}

/* Wrong indentation puts a Pod's fields in a container, or beside the template. */
static void check_strays(plain_cluster *cluster, const plain_object *object, const cJSON *map) {
    static const char *const of_pods[] = {"nodeSelector", "affinity", "tolerations"};
    for (size_t i = 0; i < K8S_COUNT(of_pods); i++) {
        const cJSON *stray = txt_get(map, of_pods[i]);
        if (!stray)
            continue;
        k8s_finding *finding = k8s_note(&cluster->findings, K8S_FIELD_MISSPELT, K8S_ON_EVERY_PLAN,
                                        io_tag_at(object->tag, txt_line(stray)), NULL);
        txt_printf(&finding->message, "%s is no field here, so the plan leaves it out.",
                   of_pods[i]);
        txt_put(&finding->hint, "Move it to the Pod's spec, beside containers.");
    }
}

void plain_check_manifest(plain_cluster *cluster, const plain_object *object, const cJSON *spec) {
    static const char *const of_controllers[] = {"replicas", "parallelism", "completions", NULL};
    static const char *const of_pods[] = {"containers",   "initContainers", "nodeName", "affinity",
                                          "nodeSelector", "tolerations",    NULL};
    static const char *const of_containers[] = {"resources", NULL};
    if (spec == txt_at(object->spec, "template.spec")) {
        check_spelling(cluster, object, object->spec, of_controllers);
        check_strays(cluster, object, object->spec);
        check_strays(cluster, object, txt_get(object->spec, "template"));
    }
    check_spelling(cluster, object, spec, of_pods);
    for (int init = 0; init < 2; init++) {
        TXT_EACH(container, txt_get(spec, init ? "initContainers" : "containers")) {
            check_spelling(cluster, object, container, of_containers);
            check_strays(cluster, object, container);
            TXT_EACH(request, txt_at(container, "resources.requests")) {
                check_limit(cluster, object, request, txt_at(container, "resources.limits"));
            }
        }
    }
}
