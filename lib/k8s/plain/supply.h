/* The supply: Nodes, their types, and what each offers. Include it through cluster.h. */
#ifndef SCALEPLAN_K8S_PLAIN_SUPPLY_H
#define SCALEPLAN_K8S_PLAIN_SUPPLY_H

#include "k8s/plain/object.h"
#include "k8s/plain/requests.h"
#include "k8s/plain/table.h"

typedef struct plain_shape plain_shape;
typedef struct plain_pod plain_pod;

/* Stands for a Node's name in selectors. No real Node has this label. */
#define PLAIN_NAME_LABEL "metadata.name"
#define PLAIN_HOST_LABEL "kubernetes.io/hostname"
#define PLAIN_SYSTEM_LABEL "kubernetes.io/os"
/* A pool of GKE's whose TPUs span several hosts is one slice. */
#define PLAIN_GKE_POOL_LABEL "cloud.google.com/gke-nodepool"
/* A host port is a resource of which each node has one. */
#define PLAIN_PORT_PREFIX "hostPort:"

typedef enum plain_readiness {
    PLAIN_NO_CONDITION,
    PLAIN_READY,
    PLAIN_NOT_READY,
    PLAIN_SILENT
} plain_readiness;

typedef struct plain_node {
    uint64_t tag;
    scaleplan_record *record; /* labels, allocatable and message; NULL if only Pods name the Node */
    cJSON *taints;
    plain_readiness readiness;
    double price, changed_after_s, age_s; /* NaN if unknown */
    bool leaving, kept, control_plane, has_kubelet, starting, busy;
    const scaleplan_record *given; /* what problem files say of it */
    size_t type, next_of_type, first_pod, daemon_count;
} plain_node;

typedef struct plain_type {
    const scaleplan_record *declared; /* NULL for one that is derived from its Nodes */
    scaleplan_record *derived;
    size_t sample; /* the Node that a new one is taken to resemble */
    size_t first_node;
    bool named, is_pool; /* by a file; by its Nodes' labels */
} plain_type;

typedef struct plain_supply {
    plain_table effects; /* unsigned, by taint key */
} plain_supply;

/* supply.c */
extern const plain_kind plain_supply_kinds[];
void plain_init_supply(plain_cluster *cluster);
void plain_release_supply(plain_cluster *cluster);
bool plain_has_supply(const plain_cluster *cluster);
bool plain_build_types(plain_cluster *cluster, const scaleplan_record *given,
                       scaleplan_record *built);

/* taints.c */
bool plain_is_startup_taint(const char *key);
bool plain_is_leaving_taint(const char *key);
/* Whether the taint tells of a Node's state, and so is no part of its type. */
bool plain_is_passing_taint(const char *key);
/* Whether a toleration is one that every Pod is given, for taints that no problem holds. */
bool plain_is_default_toleration(const cJSON *toleration);
bool plain_collect_taints(plain_cluster *cluster, const scaleplan_record *given);
bool plain_write_taint(plain_cluster *cluster, const cJSON *taint, scaleplan_record *record);
/* Whether it asks for an extended resource that is also a taint's key, and does not name that. */
bool plain_lacks_device_toleration(const plain_cluster *cluster, const plain_shape *shape);
bool plain_write_tolerations(plain_cluster *cluster, plain_shape *shape, txt_fault *fault);

/* resources.c */
void plain_choose_names(plain_cluster *cluster);
const char *plain_resource_name(const plain_cluster *cluster, const char *theirs);
/* What a request is called in the problem; NULL for a host port that is not modelled. */
const char *plain_request_name(const plain_cluster *cluster, const plain_request *request);
bool plain_choose_ports(plain_cluster *cluster);
void plain_write_allocatable(const plain_cluster *cluster, const plain_node *node,
                             scaleplan_record *record);
/* The amount of a resource that a Node offers, by the problem's name for it. */
double plain_offered(const plain_cluster *cluster, const plain_node *node, const char *resource);
const char *plain_label(const scaleplan_record *record, const char *key);

/* nodes.c */
size_t plain_add_node(plain_cluster *cluster, const char *name);
/* A Node that is written by hand need not state its condition. */
bool plain_is_ready(const plain_node *node);
bool plain_read_node(plain_cluster *cluster, const plain_object *object, txt_fault *fault);

/* listing.c */
bool plain_read_pod_list(plain_cluster *cluster, const plain_object *object, txt_fault *fault);
/* Warns of Nodes or Pods that seem to be missing, and sets lacks_pods. */
void plain_check_listing(plain_cluster *cluster);

/* states.c */
bool plain_write_nodes(plain_cluster *cluster, const scaleplan_record *given,
                       scaleplan_record *built);

/* types.c */
size_t plain_add_type(plain_cluster *cluster, const char *name);
bool plain_declare_types(plain_cluster *cluster, const scaleplan_record *root);
bool plain_assign_types(plain_cluster *cluster);

/* pools.c */
const char *plain_pool_of(const plain_node *node);
const char *plain_instance_of(const plain_node *node);
/* Gives a type to each Node that belongs to no declared one. */
bool plain_name_pools(plain_cluster *cluster);
bool plain_derive_types(plain_cluster *cluster, scaleplan_record *built);

#endif
