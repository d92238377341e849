/* What the well-known labels of a Node or a type say, however each cloud spells them. */
#include <string.h>
#include <strings.h>

#include "k8s/accelerators.h"
#include "k8s/plain/cluster.h"

const char *plain_label(const scaleplan_record *record, const char *key) {
    size_t index = scaleplan_record_find(record, SCALEPLAN_FIELD_LABELS, key);
    return scaleplan_record_text_at(record, SCALEPLAN_FIELD_LABELS, index);
}

static const char *first_label(const scaleplan_record *record, const char *const *keys) {
    for (; *keys; keys++) {
        const char *value = plain_label(record, *keys);
        if (value && *value)
            return value;
    }
    return NULL;
}

const char *plain_pool_label(const scaleplan_record *record) {
    static const char *const keys[] = {"eks.amazonaws.com/nodegroup",
                                       "alpha.eksctl.io/nodegroup-name",
                                       PLAIN_GKE_POOL_LABEL,
                                       "kubernetes.azure.com/agentpool",
                                       "agentpool",
                                       PLAIN_NODEPOOL_LABEL,
                                       "karpenter.sh/provisioner-name",
                                       "kops.k8s.io/instancegroup",
                                       "doks.digitalocean.com/node-pool",
                                       "lke.linode.com/pool-id",
                                       "k8s.scaleway.com/pool-name",
                                       "worker.gardener.cloud/pool",
                                       "nodepool",
                                       NULL};
    return first_label(record, keys);
}

const char *plain_instance_of(const scaleplan_record *record) {
    static const char *const keys[] = {PLAIN_INSTANCE_LABEL, "beta.kubernetes.io/instance-type",
                                       NULL};
    return first_label(record, keys);
}

static const char *const zone_keys[] = {PLAIN_ZONE_LABEL,
                                        "failure-domain.beta.kubernetes.io/zone",
                                        "topology.ebs.csi.aws.com/zone",
                                        "topology.gke.io/zone",
                                        "topology.disk.csi.azure.com/zone",
                                        "topology.k8s.aws/zone-id",
                                        NULL};

/* With the value that marks a spot Node. */
static const struct {
    const char *key, *spot;
} capacity_keys[] = {
    {PLAIN_CAPACITY_TYPE_LABEL, "spot"},
    {"eks.amazonaws.com/capacityType", "spot"},
    {"cloud.google.com/gke-spot", "true"},
    {"cloud.google.com/gke-preemptible", "true"},
    {"cloud.google.com/gke-provisioning", "spot"},
    {"kubernetes.azure.com/scalesetpriority", "spot"},
    {"kubernetes.azure.com/priority", "spot"},
    {"node.kubernetes.io/lifecycle", "spot"},
    {"node-lifecycle", "spot"},
};

const char *plain_value_in(const scaleplan_record *record, plain_dimension dimension) {
    if (dimension == PLAIN_ZONE)
        return first_label(record, zone_keys);
    const char *found = NULL;
    for (size_t i = 0; i < K8S_COUNT(capacity_keys); i++) {
        const char *value = plain_label(record, capacity_keys[i].key);
        if (value && strcasecmp(value, capacity_keys[i].spot) == 0)
            return "spot";
        if (value && !found)
            found = strcmp(value, "reserved") == 0 ? "reserved" : "on-demand";
    }
    return found;
}

bool plain_is_spot(const scaleplan_record *record) {
    const char *value = plain_value_in(record, PLAIN_CAPACITY_TYPE);
    return value && strcmp(value, "spot") == 0;
}

plain_dimension plain_dimension_of(const char *key) {
    for (size_t i = 0; key && i < K8S_COUNT(capacity_keys); i++)
        if (strcmp(key, capacity_keys[i].key) == 0)
            return PLAIN_CAPACITY_TYPE;
    return plain_is_among(key, zone_keys) ? PLAIN_ZONE : PLAIN_DIMENSION_COUNT;
}

bool plain_is_machine_label(const char *key) {
    static const char *const keys[] = {PLAIN_ARCH_LABEL, PLAIN_INSTANCE_LABEL,
                                       "topology.k8s.aws/zone-id", NULL};
    static const char *const starts[] = {"karpenter.k8s.aws/", "eks.amazonaws.com/instance-",
                                         "karpenter.azure.com/", "karpenter.kwok.sh/"};
    for (size_t i = 0; i < K8S_COUNT(starts); i++)
        if (txt_starts_with(key, starts[i]))
            return true;
    return plain_is_among(key, keys);
}

const char *plain_accelerator_of(const scaleplan_record *record) {
    const scaleplan_field labels = SCALEPLAN_FIELD_LABELS;
    const char *found = NULL;
    for (size_t i = 0; i < scaleplan_record_count(record, labels); i++) {
        const char *name = k8s_accelerator_of_label(scaleplan_record_key_at(record, labels, i),
                                                    scaleplan_record_text_at(record, labels, i));
        found = name ? name : found;
    }
    return found;
}
