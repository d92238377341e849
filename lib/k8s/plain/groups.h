/* The objects that say where nodes come from: Karpenter's NodePools, and Cluster API's groups of
 * Machines. They are few and refer to each other, so they are kept whole until all are read.
 * A call that returns false has left an error on the loader, or ran out of memory. */
#ifndef SCALEPLAN_K8S_PLAIN_GROUPS_H
#define SCALEPLAN_K8S_PLAIN_GROUPS_H

#include "k8s/manifest.h"
#include "k8s/plain/cluster.h"

/* What in a NodePool holds its Nodes back. */
typedef enum plain_brake {
    PLAIN_BRAKE_BUDGET, /* which may allow some */
    PLAIN_BRAKE_CLOSED, /* a budget that allows none now */
    PLAIN_BRAKE_NEVER,
    PLAIN_BRAKE_STATIC,
    PLAIN_BRAKE_WHEN_EMPTY
} plain_brake;

/* An entry of the supply's `objects`, by "Kind namespace/name". */
typedef struct plain_kept {
    cJSON *root;
    k8s_source source;
    const char *name;
    /* The rest is for a NodePool, a MachineDeployment or a MachinePool. */
    cJSON *taints;
    plain_list types, nodes;
    size_t sample;           /* its Node with the fewest daemons, of those that have started */
    size_t type;             /* the one type of a group of Machines */
    scaleplan_record *quota; /* NULL if it has no limits */
    plain_brake on_empty, on_busy;
} plain_kept;

/* groups.c */
bool plain_keep_object(plain_cluster *cluster, const plain_object *object, txt_fault *fault);
void plain_release_objects(plain_cluster *cluster);
/* The next number from `number` on of that kind, or TXT_NONE. */
size_t plain_next_kept(const plain_cluster *cluster, const char *kind, size_t number);
/* The object's number, or TXT_NONE. `space` is "" for a kind that has no namespace. */
size_t plain_find_kept(plain_cluster *cluster, const char *kind, const char *space,
                       const char *name);
/* NULL for TXT_NONE. */
plain_kept *plain_kept_at(const plain_cluster *cluster, size_t number);
const cJSON *plain_annotation(const plain_kept *object, const char *key);
/* Text such as "a=1,b=2", as a map that the caller deletes. A part with no = has the value "". */
cJSON *plain_parse_pairs(const char *text);
/* Text such as "10%", from 0 to 100. */
bool plain_parse_percent(const char *text, double *percent);
/* Lists each group's types and Nodes. */
bool plain_list_members(plain_cluster *cluster);

/* NOLINTBEGIN(bugprone-macro-parentheses): `number` is declared here */
#define PLAIN_EACH_KEPT(number, cluster, kind)                                                     \
    for (size_t number = plain_next_kept(cluster, kind, 0); number != TXT_NONE;                    \
         number = plain_next_kept(cluster, kind, number + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

/* requirements.c: a NodePool's, which all must hold. */
bool plain_check_requirements(plain_cluster *cluster, const plain_kept *pool);
const cJSON *plain_requirements_of(const plain_kept *pool);
/* The label that a requirement is about, by its present name. */
const char *plain_required_key(const cJSON *requirement);
/* `value` is NULL for a label that is absent. */
bool plain_allows(const cJSON *requirement, const char *value);
/* An older or a driver's name for a well-known label; `alias` is NULL in the last. */
typedef struct plain_label_alias {
    const char *alias, *key;
} plain_label_alias;
extern const plain_label_alias plain_label_aliases[];
const char *plain_present_key(const char *key);

/* capacity.c: limits count a machine's whole size, and not what is left of it for Pods. */
/* `resource` is Kubernetes' name. Each machine is one of `nodes`. */
double plain_capacity_of(const plain_cluster *cluster, const plain_type *type,
                         const char *resource);
/* Gives the types of each quota a capacity of what it limits, before their daemons are charged. */
void plain_state_capacities(const plain_cluster *cluster, const scaleplan_record *root);

/* nodepools.c */
/* Ties Nodes to their NodePools, and adds the NodeClaims that have no Node yet. */
bool plain_link_nodepools(plain_cluster *cluster);
/* Gives the types of each NodePool its weight and limits. */
bool plain_bound_nodepools(plain_cluster *cluster, scaleplan_record *built);

/* offerings.c: a type for each row of the price lists that each NodePool allows. */
bool plain_add_offerings(plain_cluster *cluster, scaleplan_record *built);

/* ec2_labels.c and ec2_reserves.c */
#define PLAIN_MIB 1048576.0
/* What an EC2NodeClass says of its Nodes' kubelet and disk. */
typedef struct plain_ec2_class {
    bool is_bottlerocket, is_windows, uses_instance_store;
    double max_pods, pods_per_core, disk; /* the first is NaN if it is not stated */
    /* By cpu, memory and disk; NaN where EKS's default holds. */
    double kube_reserved[3], system_reserved[3], evicts_at[3], evicts_at_percent[3];
} plain_ec2_class;
/* `class` may be NULL, for the defaults. */
bool plain_read_ec2_class(const plain_kept *class, const plain_kept *pool, plain_ec2_class *found);
/* The labels that AWS derives from one instance type. */
typedef struct plain_ec2_labels {
    struct {
        char key[64], value[64];
    } at[16];
    size_t count;
    const char *gpu_resource; /* for another maker's cards than NVIDIA's; else NULL */
} plain_ec2_labels;
/* Their keys start with `prefix`. */
void plain_label_ec2(const plain_cluster *cluster, const char *prefix, const scaleplan_record *row,
                     plain_ec2_labels *labels);
/* Turns a type's nominal amounts into what its Nodes will offer. */
void plain_reserve_ec2(const plain_cluster *cluster, const plain_ec2_class *class,
                       plain_type *type);

/* disruption.c: once the policy is final. */
bool plain_pace_disruption(plain_cluster *cluster, scaleplan_record *root);

/* machines.c */
/* Makes a type of each MachineDeployment and MachinePool, and gives it its Nodes. */
bool plain_link_machines(plain_cluster *cluster);
bool plain_add_machine_types(plain_cluster *cluster, scaleplan_record *built);
bool plain_bound_machines(plain_cluster *cluster, scaleplan_record *built);

#endif
