/* What PersistentVolumeClaims, their volumes and their classes say of where a Pod may go. */
#ifndef SCALEPLAN_K8S_PLAIN_STORAGE_H
#define SCALEPLAN_K8S_PLAIN_STORAGE_H

#include "k8s/plain/cluster.h"

/* A driver's attachments are a resource of each node. */
#define PLAIN_ATTACH_PREFIX "volumes:"

typedef struct plain_storage {
    plain_cluster *cluster;
    const plain_object *default_class;
    plain_list free_volumes; /* among the stored objects; TXT_NONE once one is taken */
    bool has_claims, has_limits;
} plain_storage;

/* What one claim amounts to. All is NULL or 0 where it sets no condition. */
typedef struct plain_mount {
    const char *obstacle; /* why no Node will do, in words that follow the claim's name */
    const char *driver;   /* of the attachment that it takes */
    const char *node;     /* the one Node that will do */
    const cJSON *terms;   /* a volume's nodeSelectorTerms, or a class's allowedTopologies */
    const cJSON *labels;  /* an older volume's, which may name its zones */
    unsigned gaps;
    bool is_unplaced; /* its first Pod decides where its volume will be */
    bool is_static;   /* it has taken a free volume, which no other claim can have */
    bool is_for_one_pod, is_for_one_node;
} plain_mount;

/* storage.c. False without memory; free `free_volumes` either way. */
bool plain_read_storage(plain_cluster *cluster, plain_storage *storage);
/* `claim` is a PersistentVolumeClaim, or a template of one. `exists` says that the cluster has it,
 * so that it would be bound by now if its class binds at once. */
plain_mount plain_judge_claim(plain_storage *storage, const cJSON *claim, const char *space,
                              bool exists);
/* Narrows `terms`, a list of nodeSelectorTerms or NULL for any Node, to where the volume can be
 * mounted. It may replace the list. False without memory. */
bool plain_narrow_terms(const plain_cluster *cluster, const plain_mount *mount, cJSON **terms,
                        unsigned *gaps);

/* attachments.c */
/* Gives Nodes the limits of their CSINodes, and notes the drivers that have any. */
bool plain_read_attach_limits(plain_storage *storage);
/* The resource for a driver's attachments; NULL if no Node limits them. */
const char *plain_attach_resource(plain_cluster *cluster, const char *driver);

#endif
