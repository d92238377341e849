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
#define PLAIN_ARCH_LABEL "kubernetes.io/arch"
#define PLAIN_INSTANCE_LABEL "node.kubernetes.io/instance-type"
#define PLAIN_ZONE_LABEL "topology.kubernetes.io/zone"
#define PLAIN_REGION_LABEL "topology.kubernetes.io/region"
#define PLAIN_NODEPOOL_LABEL "karpenter.sh/nodepool"
#define PLAIN_CAPACITY_TYPE_LABEL "karpenter.sh/capacity-type"
#define PLAIN_DISK "ephemeral-storage"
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

/* Why a Node is kept although it might be removed. assumptions.c has the words for each. */
typedef enum plain_doubt {
    PLAIN_NO_DOUBT,
    PLAIN_DOUBT_NO_TYPE,
    PLAIN_DOUBT_TWO_TYPES,
    PLAIN_DOUBT_TWO_POOLS,
    PLAIN_DOUBT_SIZE,
    PLAIN_DOUBT_DEVICE,
    PLAIN_DOUBT_NO_PRICE,
    PLAIN_DOUBT_PRICE,
    PLAIN_DOUBT_COUNT
} plain_doubt;

/* A default that stands in for what no input says of a type. */
typedef enum plain_assumption {
    PLAIN_ASSUMED_DISK,
    PLAIN_ASSUMED_NO_TAINT,
    PLAIN_ASSUMED_PRICE,
    PLAIN_ASSUMED_PODS,
    PLAIN_ASSUMED_CLASS,
    PLAIN_ASSUMED_RESERVES,
    PLAIN_ASSUMPTION_COUNT
} plain_assumption;

/* The amounts by which machines are told apart. */
typedef struct plain_size {
    double cpu, memory, gpus;
} plain_size;

/* The ways in which the Nodes of one pool may differ. */
typedef enum plain_dimension {
    PLAIN_ZONE,
    PLAIN_CAPACITY_TYPE,
    PLAIN_DIMENSION_COUNT
} plain_dimension;

typedef struct plain_node {
    uint64_t tag;
    scaleplan_record *record; /* labels, allocatable and message; NULL if only Pods name the Node */
    scaleplan_record *capacity; /* status.capacity as resources, or else `record` */
    scaleplan_record *written;  /* the problem's node, once the files are joined */
    cJSON *taints;
    const cJSON *startup_taints;     /* its NodePool's */
    const char *owner, *owner_space; /* its MachineSet or MachinePool, by its annotations */
    size_t group;                    /* its NodePool or group of Machines among the objects */
    double changed_at;               /* when it joined or its Pods last changed; NaN if unknown */
    const char *kept_by;             /* the annotation that forbids its removal, or NULL */
    bool is_claim;                   /* a NodeClaim whose Node is yet to join */
    plain_readiness readiness;
    double price, changed_after_s, age_s; /* NaN if unknown */
    bool leaving, kept, control_plane, is_virtual, has_kubelet, starting, busy;
    const scaleplan_record *given; /* what problem files say of it */
    size_t type, next_of_type, first_pod, daemon_count;
    bool is_known_by_size; /* no name or label ties it to its type */
    plain_doubt doubt;
    size_t nearest;    /* the other type that the doubt is about, or TXT_NONE */
    const char *clash; /* the label or resource in which it differs, or NULL */
} plain_node;

typedef struct plain_type {
    uint64_t tag;                   /* for warnings, which outlive the problem */
    scaleplan_record *record;       /* the problem's type; NULL if it cannot be launched */
    const scaleplan_record *stated; /* what problem files say of it */
    bool is_described;              /* a file or a price list gives its resources */
    bool is_nominal;                /* a price list does, so its Nodes know better */
    bool is_pool;                   /* its name comes from its Nodes' labels */
    bool prices_spot;               /* its price is known to be that of a spot Node */
    plain_size size;
    double disk;   /* the whole of the one that its EC2NodeClass gives it, or 0 */
    size_t sample; /* the Node that a new one is taken to resemble */
    size_t first_node;
    size_t group;      /* as for a Node */
    size_t next_alike; /* of the same instance type, or like it of none */
    unsigned assumed;  /* a bit for each plain_assumption */
} plain_type;

typedef struct plain_supply {
    plain_table effects;   /* unsigned, by taint key */
    plain_table instances; /* the first described type, by instance type; "" for those of none */
    plain_table objects;   /* plain_kept; see groups.h */
    plain_table providers; /* a Node's number, by its providerID */
    bool has_groups;       /* NodePools or groups of Machines, which alone launch a list's rows */
    const scaleplan_record *rows; /* with those, the price lists' types; else NULL */
    double now_s;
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
bool plain_is_passing_taint(const plain_node *node, const char *key);
/* Whether a toleration is one that every Pod is given, for taints that no problem holds. */
bool plain_is_default_toleration(const cJSON *toleration);
bool plain_note_taints(plain_cluster *cluster, const cJSON *taints);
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
/* Whether the resource, by the problem's name for it, is an accelerator or a slice of one. */
bool plain_is_device(const plain_cluster *cluster, const char *resource);
bool plain_has_devices(const plain_cluster *cluster, const plain_node *node);
/* The amount of a resource that a Node offers, by the problem's name for it. */
double plain_offered(const plain_cluster *cluster, const plain_node *node, const char *resource);

/* nodes.c */
size_t plain_add_node(plain_cluster *cluster, const char *name);
/* A Node that is written by hand need not state its condition. */
bool plain_is_ready(const plain_node *node);
/* A NodeClaim that does not know its instance type yet. */
bool plain_is_unlaunched(const plain_node *node);
/* A date as seconds since 1970; NaN if it is none. */
double plain_time_of(const cJSON *parent, const char *key);
bool plain_read_amounts(plain_cluster *cluster, const cJSON *parent, const char *key,
                        scaleplan_record *record, txt_fault *fault);
bool plain_read_node(plain_cluster *cluster, const plain_object *object, txt_fault *fault);

/* listing.c */
bool plain_read_pod_list(plain_cluster *cluster, const plain_object *object, txt_fault *fault);
/* Warns of Nodes or Pods that seem to be missing, and sets lacks_pods. */
void plain_check_listing(plain_cluster *cluster);

/* states.c */
bool plain_write_nodes(plain_cluster *cluster, const scaleplan_record *given,
                       scaleplan_record *built);

/* wellknown.c: each takes a Node's record or a type, and gives NULL where that does not say. */
const char *plain_label(const scaleplan_record *record, const char *key);
const char *plain_pool_label(const scaleplan_record *record);
const char *plain_instance_of(const scaleplan_record *record);
/* The zone; or "spot", "on-demand" or "reserved", however the cloud spells it. */
const char *plain_value_in(const scaleplan_record *record, plain_dimension dimension);
bool plain_is_spot(const scaleplan_record *record);
/* PLAIN_DIMENSION_COUNT for a label that tells of none. */
plain_dimension plain_dimension_of(const char *key);
/* Whether it tells of the machine itself, so that no pool can choose it. */
bool plain_is_machine_label(const char *key);
/* The accelerator that its labels name, by Ray's name for it. */
const char *plain_accelerator_of(const scaleplan_record *record);

/* types.c */
size_t plain_add_type(plain_cluster *cluster, const char *name);
/* Gives the type a record in `built`, which starts as a copy of `like` if there is one. */
scaleplan_record *plain_list_type(plain_cluster *cluster, size_t number,
                                  const scaleplan_record *like, scaleplan_record *built);
bool plain_declare_types(plain_cluster *cluster, const scaleplan_record *given,
                         scaleplan_record *built);
/* Whether it is a row of a price list, as a NodePool launches it. */
bool plain_is_offering(const plain_cluster *cluster, const plain_type *type);
void plain_retire_rows(const plain_cluster *cluster, const scaleplan_record *root);
/* Lists each type's Nodes, and chooses its sample. */
void plain_group_nodes(plain_cluster *cluster);

/* matching.c */
/* Gives each Node the described type that it belongs to, if there is one. */
bool plain_match_nodes(plain_cluster *cluster);
/* The first described type of an instance type, or TXT_NONE; `next_alike` leads to the rest. */
size_t plain_first_of_instance(const plain_cluster *cluster, const char *instance);
/* The resource in which the Node is clearly of another size, by Kubernetes' name; or NULL. */
const char *plain_size_clash(const plain_node *node, plain_size size);
/* Before anything was reserved. `theirs` is Kubernetes' name for the resource. */
double plain_whole_amount(const plain_cluster *cluster, const scaleplan_record *type,
                          const char *theirs);
plain_size plain_size_of_type(const plain_cluster *cluster, const scaleplan_record *type);
plain_size plain_size_of(const scaleplan_record *allocatable);

/* pools.c */
const char *plain_pool_of(const plain_node *node);
/* Gives a type to each Node that belongs to no described one. */
bool plain_name_pools(plain_cluster *cluster);
/* The highest of its Nodes' annotations; NaN if they have none. */
double plain_highest_price(const plain_cluster *cluster, const plain_type *type);
bool plain_derive_types(plain_cluster *cluster, scaleplan_record *built);

/* learning.c */
/* Completes each listed type from its Nodes. */
bool plain_learn_types(plain_cluster *cluster);

/* splitting.c */
bool plain_split_pools(plain_cluster *cluster, scaleplan_record *root);

/* bounds.c: `types` are the pool's, by number. */
scaleplan_record *plain_add_quota(plain_cluster *cluster, scaleplan_record *root, const char *pool,
                                  const plain_list *types);
bool plain_add_min(plain_cluster *cluster, scaleplan_record *root, const char *pool,
                   const plain_list *types, double min);

/* odd.c */
void plain_tame_nodes(plain_cluster *cluster, const scaleplan_problem *problem);

/* assumptions.c */
void plain_assume_disks(plain_cluster *cluster, const scaleplan_record *root);
/* Keeps the Nodes that are in doubt, and warns of them. */
void plain_settle_doubts(plain_cluster *cluster);
/* Warns of what was assumed of the types that a plan launches, or for a report of any type. */
bool plain_add_assumptions(const plain_cluster *cluster, scaleplan_record *root);

#endif
