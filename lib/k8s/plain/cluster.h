/* What is kept of each object. A List may hold 150,000 Pods, so each is boiled down as it is read,
 * and what Pods have in common is held once. */
#ifndef SCALEPLAN_K8S_PLAIN_CLUSTER_H
#define SCALEPLAN_K8S_PLAIN_CLUSTER_H

#include "k8s/findings.h"
#include "k8s/plain/labels.h"
#include "k8s/plain/plain.h"
#include "k8s/plain/requests.h"
#include "k8s/plain/supply.h"
#include "k8s/plain/table.h"
#include "k8s/records.h"

/* The annotations that are read of a Pod. */
#define PLAIN_MIRROR "kubernetes.io/config.mirror"
#define PLAIN_SAFE_TO_EVICT "cluster-autoscaler.kubernetes.io/safe-to-evict"
#define PLAIN_DO_NOT_DISRUPT "karpenter.sh/do-not-disrupt"
#define PLAIN_DO_NOT_EVICT "karpenter.sh/do-not-evict"

/* A gap affects scheduling, but a problem cannot express it. findings.c has the words for each. */
typedef enum plain_gap {
    PLAIN_GAP_SPREAD,
    PLAIN_GAP_AFFINITY,
    PLAIN_GAP_DOMAIN,
    PLAIN_GAP_NAMESPACES,
    PLAIN_GAP_MISMATCH,
    PLAIN_GAP_OTHERS,
    PLAIN_GAP_VOLUMES,
    PLAIN_GAP_CLAIMS,
    PLAIN_GAP_SCHEDULER,
    PLAIN_GAP_GANG,
    PLAIN_GAP_RUNTIME,
    PLAIN_GAP_HOST_IP,
    PLAIN_GAP_PORTS,
    PLAIN_GAP_PRIORITY,
    PLAIN_GAP_TOLERATION,
    PLAIN_GAP_ADMISSION,
    PLAIN_GAP_DEVICE_TAINT,
    PLAIN_GAP_ROLLOUT,
    PLAIN_GAP_UNSTATED,
    PLAIN_GAP_KIND,
    PLAIN_GAP_COUNT
} plain_gap;

/* All that a Pod's spec says about where it may go. */
struct plain_shape {
    uint64_t tag;
    plain_request *requests;
    size_t request_count;
    cJSON *node_selector, *node_affinity, *anti_affinity, *tolerations, *priority_class, *node_name;
    const char *space;
    double priority; /* NaN until admission has set it */
    unsigned gaps;   /* a bit for each plain_gap */
    scaleplan_record *demand;
};

typedef enum plain_role {
    PLAIN_GONE,       /* finished, or deleted before it was bound */
    PLAIN_GATED,      /* counts among its controller's replicas, but asks for nothing yet */
    PLAIN_WAITING,    /* has no node */
    PLAIN_BOUND,      /* has one */
    PLAIN_DAEMON,     /* a DaemonSet's Pod or a mirror Pod */
    PLAIN_TEMPLATE,   /* a controller's: waiting, for the replicas that it lacks */
    PLAIN_DAEMON_SET, /* a DaemonSet's template */
} plain_role;

/* A Pod or a controller's template. Links are numbers in the cluster's tables, or TXT_NONE. */
struct plain_pod {
    uint64_t tag;
    plain_role role;
    size_t shape, labels, owner, node, group;
    size_t next_on_node;
    double count;
    bool admitted;   /* a Pod that the API server has completed; never a template */
    bool is_what_if; /* a template from a manifest, not from the cluster */
    bool rolls_out;  /* such a template, where it asks for more than its Pods do */
    bool holds_node; /* a daemon that must not be disrupted */
    bool apart;      /* bound, and shares no node with another Pod of its controller */
    bool leaving, ready, nominated, movable, budgeted;
};

/* A controller, or a bare Pod itself, by "Kind namespace/name". */
typedef struct plain_owner {
    size_t parent; /* a ReplicaSet's Deployment */
    double live;
    const plain_pod *sample; /* one of its live Pods */
    size_t seen_in;          /* the last turn in which it had a Pod on the node or type in hand */
    const plain_pod *last_pod;
    scaleplan_record *last_workload;
} plain_owner;

/* Like Pods that wait: one demand. */
typedef struct plain_group {
    const plain_pod *first;
    scaleplan_record *demand;
    unsigned gaps;
    size_t holds, matches; /* the anti-affinity term that it was last seen to hold, and to match */
} plain_group;

/* A Pod that stands for those that differ from it only in their names, uids, labels and Nodes. */
typedef struct plain_model {
    plain_pod pod;
    const char *space;
    bool is_bound, owns_itself;
} plain_model;

typedef struct plain_budget {
    const char *space;
    cJSON *spec;
    double allowed; /* NaN if it has no status */
} plain_budget;

/* A workload of a kind that is not read. */
typedef struct plain_unread {
    uint64_t tag;
    bool admitted;
} plain_unread;

struct plain_cluster {
    scaleplan_loader *loader;
    scaleplan_problem *scratch; /* holds the records of Nodes and shapes */
    k8s_findings findings;
    txt_buffer key; /* scratch for table keys and messages */

    plain_table pods, shapes, owners, groups, nodes, types, budgets, unread;
    plain_table priorities; /* double, by PriorityClass */

    plain_supply supply;
    plain_labels labels;
    plain_model *models, last_read; /* the latter has no namespace if it cannot be a model */
    size_t model_count, model_capacity;
    txt_names words;   /* namespaces and resource names */
    txt_names ports;   /* those that are modelled */
    txt_names limited; /* the namespaces that have a LimitRange or a ResourceQuota */

    double default_priority; /* NaN if no class gives one */
    unsigned unaliased;      /* a bit for each of plain_aliases that keeps Kubernetes' name */
    size_t warned[PLAIN_GAP_COUNT];
    size_t turn;                          /* counts the nodes and types that adjust.c has visited */
    bool has_earlier_page, has_last_page; /* of the API server's PodList */
    bool has_pods, lacks_pods, has_declared, selects_name, selects_system;
};

/* Where a call below returns false with no fault and no error on the loader, memory ran out. */

/* cluster.c */
const char *plain_keep_word(plain_cluster *cluster, const char *word);
bool plain_keep_tree(cJSON **copy, const cJSON *tree);
/* Appends text that is equal only for equal trees. */
void plain_put_tree(txt_buffer *key, const cJSON *tree);
/* "Kind namespace/name", in the cluster's key; NULL without memory. */
const char *plain_key(plain_cluster *cluster, const char *kind, const char *space,
                      const char *name);
/* The "namespace/name" of an entry that has such a key. */
const char *plain_id(const plain_table *table, size_t number);
bool plain_is_kind(const plain_table *table, size_t number, const char *kind);
/* A scalar's text; NULL if it is empty. */
const char *plain_filled(const cJSON *item);
bool plain_is_annotated(const cJSON *metadata, const char *key, bool value);
bool plain_is_among(const char *text, const char *const *list);

/* build.c: moves the error of the record's tree, or for NULL the scratch tree's, to the loader. */
bool plain_check_tree(plain_cluster *cluster, const scaleplan_record *record);

/* shapes.c */
bool plain_read_shape(plain_cluster *cluster, const plain_object *object, const cJSON *spec,
                      plain_pod *pod, txt_fault *fault);
void plain_release_shape(plain_shape *shape);

/* pods.c */
plain_pod *plain_add_pod(plain_cluster *cluster, const plain_object *object);
bool plain_read_pod(plain_cluster *cluster, const plain_object *object, txt_fault *fault);

/* controllers.c */
size_t plain_add_owner(plain_cluster *cluster, const char *kind, const char *space,
                       const char *name);
const cJSON *plain_controller_of(const cJSON *metadata);
bool plain_read_controller(plain_cluster *cluster, const plain_object *object, txt_fault *fault);
/* Leaves each template with the count of the replicas that its controller lacks. */
bool plain_count_replicas(plain_cluster *cluster);
size_t plain_root_owner(const plain_cluster *cluster, const plain_pod *pod);

/* budgets.c */
bool plain_read_budget(plain_cluster *cluster, const plain_object *object, txt_fault *fault);
void plain_apply_budgets(plain_cluster *cluster);

/* selectors.c */
bool plain_write_selector(plain_cluster *cluster, const plain_shape *shape, txt_fault *fault);
scaleplan_record *plain_add_condition(scaleplan_record *term, const char *key,
                                      scaleplan_operator test);

/* work.c */
/* The shape as a demand, made on first use; NULL on failure. */
const scaleplan_record *plain_shape_demand(plain_cluster *cluster, size_t number);
bool plain_write_demands(plain_cluster *cluster, const scaleplan_record *given,
                         scaleplan_record *built);
bool plain_write_workload(plain_cluster *cluster, const plain_pod *pod, scaleplan_record *node);

/* apart.c */
bool plain_keep_apart(plain_cluster *cluster);

/* checks.c: `spec` is the Pod's, or its template's. */
void plain_check_manifest(plain_cluster *cluster, const plain_object *object, const cJSON *spec);

/* findings.c */
void plain_warn(plain_cluster *cluster, uint64_t tag, const char *hint, const char *format, ...)
    TXT_PRINTF(4, 5);
void plain_warn_of_work(plain_cluster *cluster, const scaleplan_record *root);

#endif
