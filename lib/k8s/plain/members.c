/* All that is read of a Pod. In a JSON List, a member that is not named here is never parsed. */
#include <string.h>

#include "k8s/plain/cluster.h"

static const txt_member owner[] = {
    TXT_MEMBER("kind", NULL),
    TXT_MEMBER("name", NULL),
    TXT_MEMBER("controller", NULL),
    {0},
};

/* Those that tell of a gang come first. */
static const txt_member annotation[] = {
    TXT_MEMBER("scheduling.k8s.io/group-name", NULL),
    TXT_MEMBER("pod-group-name", NULL),
    TXT_MEMBER("volcano.sh/task-spec", NULL),
    TXT_MEMBER(PLAIN_CONSUMES, NULL),
    TXT_MEMBER(PLAIN_LWS "size", NULL),
    TXT_MEMBER(PLAIN_LWS_EXCLUSIVE, NULL),
    TXT_MEMBER(PLAIN_LWS "subgroup-exclusive-topology", NULL),
    TXT_MEMBER(PLAIN_JOBSET_EXCLUSIVE, NULL),
    TXT_MEMBER(PLAIN_KUEUE "pod-group-total-count", NULL),
    TXT_MEMBER(PLAIN_KUEUE "podset-required-topology", NULL),
    TXT_MEMBER(PLAIN_KUEUE "podset-group-name", NULL),
    TXT_MEMBER(PLAIN_KUEUE "podset-slice-required-topology", NULL),
    TXT_MEMBER(PLAIN_KUEUE "podset-slice-required-topology-constraints", NULL),
    TXT_MEMBER(PLAIN_KUEUE "podset-slice-size", NULL),
    TXT_MEMBER(PLAIN_MIRROR, NULL),
    TXT_MEMBER(PLAIN_SAFE_TO_EVICT, NULL),
    TXT_MEMBER(PLAIN_LOSABLE_VOLUMES, NULL),
    TXT_MEMBER(PLAIN_DO_NOT_DISRUPT, NULL),
    TXT_MEMBER(PLAIN_DO_NOT_EVICT, NULL),
    {0},
};

bool plain_tells_of_gang(const char *key) {
    for (const txt_member *row = annotation; strcmp(row->key, PLAIN_MIRROR) != 0; row++)
        if (strcmp(row->key, key) == 0)
            return true;
    return false;
}

static const txt_member metadata[] = {
    TXT_VARYING("name"),
    TXT_MEMBER("generateName", NULL),
    TXT_MEMBER("namespace", NULL),
    TXT_SKIPPED("uid"),
    TXT_VARYING("labels"),
    TXT_MEMBER("annotations", annotation),
    TXT_MEMBER("ownerReferences", owner),
    TXT_MEMBER("deletionTimestamp", NULL),
    {0},
};

static const txt_member port[] = {
    TXT_MEMBER("containerPort", NULL),
    TXT_MEMBER("hostPort", NULL),
    TXT_MEMBER("hostIP", NULL),
    TXT_MEMBER("protocol", NULL),
    {0},
};

static const txt_member container[] = {
    TXT_MEMBER("name", NULL),  TXT_MEMBER("image", NULL),         TXT_MEMBER("resources", NULL),
    TXT_MEMBER("ports", port), TXT_MEMBER("restartPolicy", NULL), {0},
};

static const txt_member volume[] = {
    TXT_MEMBER("hostPath", NULL),
    TXT_MEMBER("emptyDir", NULL),
    TXT_MEMBER("persistentVolumeClaim", NULL),
    TXT_MEMBER("ephemeral", NULL),
    TXT_MEMBER("awsElasticBlockStore", NULL),
    TXT_MEMBER("gcePersistentDisk", NULL),
    TXT_MEMBER("azureDisk", NULL),
    TXT_MEMBER("cinder", NULL),
    TXT_MEMBER("rbd", NULL),
    TXT_MEMBER("iscsi", NULL),
    {0},
};

static const txt_member toleration[] = {
    TXT_MEMBER("key", NULL),
    TXT_MEMBER("operator", NULL),
    TXT_MEMBER("value", NULL),
    TXT_MEMBER("effect", NULL),
    {0},
};

static const txt_member spec[] = {
    TXT_MEMBER("containers", container),
    TXT_MEMBER("initContainers", container),
    TXT_VARYING("nodeName"),
    TXT_MEMBER("nodeSelector", NULL),
    TXT_MEMBER("affinity", NULL),
    TXT_MEMBER("tolerations", toleration),
    TXT_MEMBER("priority", NULL),
    TXT_MEMBER("priorityClassName", NULL),
    TXT_MEMBER("schedulerName", NULL),
    TXT_MEMBER("schedulingGates", NULL),
    TXT_MEMBER("schedulingGroup", NULL),
    TXT_MEMBER("workloadRef", NULL),
    TXT_MEMBER("hostNetwork", NULL),
    TXT_MEMBER("overhead", NULL),
    TXT_MEMBER("resources", NULL),
    TXT_MEMBER("resourceClaims", NULL),
    TXT_MEMBER("runtimeClassName", NULL),
    TXT_MEMBER("topologySpreadConstraints", NULL),
    TXT_MEMBER("volumes", volume),
    {0},
};

static const txt_member condition[] = {
    TXT_MEMBER("type", NULL),
    TXT_MEMBER("status", NULL),
    TXT_MEMBER("reason", NULL),
    TXT_MEMBER("message", NULL),
    {0},
};

static const txt_member held[] = {
    TXT_MEMBER("requests", NULL),
    {0},
};

static const txt_member container_status[] = {
    TXT_MEMBER("name", NULL),
    TXT_MEMBER("resources", held),
    TXT_MEMBER("allocatedResources", NULL),
    {0},
};

static const txt_member status[] = {
    TXT_MEMBER("phase", NULL),
    TXT_MEMBER("nominatedNodeName", NULL),
    TXT_MEMBER("conditions", condition),
    TXT_VARYING("startTime"),
    TXT_MEMBER("resourceClaimStatuses", NULL),
    TXT_MEMBER("extendedResourceClaimStatus", NULL),
    TXT_MEMBER("resize", NULL),
    TXT_MEMBER("resources", held),
    TXT_MEMBER("allocatedResources", NULL),
    TXT_MEMBER("containerStatuses", container_status),
    TXT_MEMBER("initContainerStatuses", container_status),
    {0},
};

const txt_member plain_pod_members[] = {
    TXT_MEMBER("apiVersion", NULL), TXT_MEMBER("kind", NULL),     TXT_MEMBER("metadata", metadata),
    TXT_MEMBER("spec", spec),       TXT_MEMBER("status", status), {0},
};

/* Volumes' names are left out, since every Pod has one with a random name, for its token. */
bool plain_members_suffice(const cJSON *pod) {
    TXT_EACH(entry, txt_get(txt_get(pod, "spec"), "volumes")) {
        if (txt_get(entry, "ephemeral"))
            return false;
    }
    return !txt_get(txt_get(txt_get(pod, "metadata"), "annotations"), PLAIN_LOSABLE_VOLUMES);
}
