/* Whether the input holds all of the cluster's Pods. If not, a Node that looks empty may be busy.
 */
#include <string.h>

#include "k8s/plain/cluster.h"

#define LIST_ALL "List them together: `kubectl get nodes,pods -A -o json`."

bool plain_read_pod_list(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    (void)fault;
    bool has_more = plain_filled(txt_get(object->metadata, "continue"));
    cluster->has_pods = true;
    cluster->has_earlier_page |= has_more;
    cluster->has_last_page |= !has_more;
    return true;
}

/* The namespace of all the bound Pods, or "" if there are none; NULL if there are several. */
static const char *only_namespace(const plain_cluster *cluster) {
    const char *only = NULL;
    for (size_t i = 0; i < plain_count(&cluster->pods); i++) {
        const plain_pod *pod = plain_at(&cluster->pods, i);
        if (pod->node == TXT_NONE || pod->nominated)
            continue;
        const plain_shape *shape = plain_at(&cluster->shapes, pod->shape);
        if (only && only != shape->space)
            return NULL;
        only = shape->space;
    }
    return only ? only : "";
}

/* A cluster with kubelets runs Pods in kube-system, so a listing of one other namespace lacks its
 * -A. With kube-system alone it is believed: that is what is left when all work has finished. */
static void check_pods(plain_cluster *cluster, uint64_t tag, bool has_kubelets) {
    const char *only = has_kubelets ? only_namespace(cluster) : NULL;
    bool lacks_pages = cluster->has_earlier_page && !cluster->has_last_page;
    cluster->lacks_pods = lacks_pages || (only && strcmp(only, "kube-system") != 0);
    if (lacks_pages)
        plain_warn(cluster, tag, "Add the other pages, or ask for the Pods with no limit.",
                   "The list of Pods has more pages (metadata.continue), so no Node is removed.");
    else if (only && !*only)
        plain_warn(cluster, tag, LIST_ALL,
                   "The input holds Nodes but no Pods that are bound, so no Node is removed, and "
                   "all of their room is taken to be free.");
    else if (cluster->lacks_pods)
        plain_warn(cluster, tag, LIST_ALL,
                   "All bound Pods are of the namespace %s, so no Node is removed: it may hold "
                   "others. Their room is taken to be free.",
                   only);
    else if (only && !cluster->has_last_page)
        plain_warn(cluster, tag, "If they were listed with -n, list them with -A instead.",
                   "All bound Pods are of the namespace kube-system, so the Nodes are taken to "
                   "hold nothing else.");
}

void plain_check_listing(plain_cluster *cluster) {
    const plain_node *nodes = cluster->nodes.entries, *known = NULL;
    size_t unknown = 0, first_unknown = 0;
    bool has_kubelets = false;
    for (size_t i = plain_count(&cluster->nodes); i-- > 0;) {
        has_kubelets |= nodes[i].has_kubelet;
        if (nodes[i].record && !nodes[i].is_claim) {
            known = &nodes[i];
        } else if (!nodes[i].given && nodes[i].busy) {
            unknown++;
            first_unknown = i;
        }
    }
    if (unknown) {
        const plain_pod *pod = plain_at(&cluster->pods, nodes[first_unknown].first_pod);
        plain_warn(
            cluster, pod->tag, LIST_ALL,
            "Pods are bound to %s%s, which the input does not hold, so no room there is counted.",
            cluster->nodes.names.at[first_unknown], unknown > 1 ? " and other Nodes" : "");
    }
    if (known && !has_kubelets && !cluster->has_pods)
        plain_notify(cluster, PLAIN_NOTICE_NO_LISTING, known->tag, "The input",
                     "holds Nodes but no Pods, so every Node is taken to be empty.");
    else if (known)
        check_pods(cluster, known->tag, has_kubelets);
}
