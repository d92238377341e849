/* Nodes whose amounts are made up, such as a virtual kubelet's. One of them must neither stop a
 * cluster's plan nor use up its limits. */
#include <math.h>

#include "k8s/plain/cluster.h"

/* The most devices of one kind that a problem's node may have. */
enum {
    MOST_DEVICES = 4096
};

/* What a problem file states is for validation to judge. */
static void limit_devices(const scaleplan_problem *problem, const scaleplan_record *stated,
                          scaleplan_record *record) {
    K8S_EACH_RESOURCE(name, record) {
        if (scaleplan_problem_is_device(problem, name) && k8s_amount(record, name) > MOST_DEVICES &&
            !k8s_has(stated, name))
            k8s_set(record, name, MOST_DEVICES);
    }
}

/* What the work of a list asks for, as far as it fits the node. */
static double sum_asked(const scaleplan_record *parent, scaleplan_field list,
                        const scaleplan_record *node, const char *resource) {
    double sum = 0;
    K8S_EACH(work, parent, list) {
        double amount = k8s_amount(work, resource);
        if (amount > 0 &&
            (parent == node || scaleplan_demand_fit(work, NULL, node) == SCALEPLAN_FIT_YES))
            sum += amount * scaleplan_record_number(work, SCALEPLAN_FIELD_COUNT);
    }
    return sum;
}

/* A virtual Node has no room of its own: it buys whatever is sent there. */
static void fit_to_work(const scaleplan_record *root, scaleplan_record *node) {
    K8S_EACH_RESOURCE(name, node) {
        double asked = sum_asked(node, SCALEPLAN_FIELD_WORKLOADS, node, name) +
                       sum_asked(root, SCALEPLAN_FIELD_DEMANDS, node, name) +
                       sum_asked(root, SCALEPLAN_FIELD_FLOORS, node, name);
        K8S_EACH(gang, root, SCALEPLAN_FIELD_GANGS) {
            asked += sum_asked(gang, SCALEPLAN_FIELD_BUNDLES, node, name);
        }
        k8s_set(node, name, fmin(k8s_amount(node, name), ceil(asked)));
    }
}

void plain_tame_nodes(plain_cluster *cluster, const scaleplan_problem *problem) {
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++) {
        const plain_node *node = plain_at(&cluster->nodes, i);
        limit_devices(problem, node->given, node->written);
        /* Fargate has a Node for each Pod, of that Pod's size. */
        if (node->is_virtual && !node->given &&
            !plain_label(node->record, "eks.amazonaws.com/compute-type") &&
            !((plain_type *)plain_at(&cluster->types, node->type))->record)
            fit_to_work(scaleplan_problem_root(problem), node->written);
    }
    for (size_t i = 0; i < plain_count(&cluster->types); i++) {
        const plain_type *type = plain_at(&cluster->types, i);
        if (type->sample != TXT_NONE)
            limit_devices(problem, type->stated, type->record);
    }
}
