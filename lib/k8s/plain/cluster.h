/* What is kept of each object. A List may hold 150,000 Pods, so each is boiled down as it is read,
 * and what Pods have in common is held once. */
#ifndef SCALEPLAN_K8S_PLAIN_CLUSTER_H
#define SCALEPLAN_K8S_PLAIN_CLUSTER_H

#include "k8s/findings.h"
#include "k8s/plain/findings.h"
#include "k8s/plain/gangs.h"
#include "k8s/plain/labels.h"
#include "k8s/plain/plain.h"
#include "k8s/plain/spec.h"
#include "k8s/plain/supply.h"
#include "k8s/plain/table.h"
#include "k8s/records.h"

/* The annotations that are read of a Pod. */
#define PLAIN_MIRROR "kubernetes.io/config.mirror"
#define PLAIN_SAFE_TO_EVICT "cluster-autoscaler.kubernetes.io/safe-to-evict"
#define PLAIN_LOSABLE_VOLUMES "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
#define PLAIN_DO_NOT_DISRUPT "karpenter.sh/do-not-disrupt"
#define PLAIN_DO_NOT_EVICT "karpenter.sh/do-not-evict"

/* All that a Pod's spec says about where it may go. */
struct plain_shape {
    uint64_t tag;
    plain_request *requests;
    size_t request_count;
    /* shapes.c lists these trees, and keeps a copy of each. */
    const cJSON *node_selector, *node_affinity, *anti_affinity, *tolerations, *priority_class,
        *node_name;
    const cJSON *spread, *affinity;
    const cJSON *spread_selector,
        *spread_affinity;                   /* with a spread: the Pod's own, as it states them */
    const cJSON *volumes, *claim_templates; /* until volumes.c has turned them into affinity */
    const cJSON *claims, *claim_statuses;   /* until claims.c has turned them into requests */
    const cJSON *grouping; /* the annotations and fields that tell of its gang, as one map */
    bool is_narrowed; /* it has a spread, and volumes or claims may have added to its selector */
    double slots;     /* of its node's `pods` */
    const char *space;
    double priority; /* NaN until admission has set it */
    unsigned gaps;   /* a bit for each plain_gap */
    scaleplan_record *demand;
};

typedef enum plain_role {
    PLAIN_GONE,     /* finished, or deleted before it was bound */
    PLAIN_GATED,    /* is held: counts among its controller's replicas, but asks for nothing yet */
    PLAIN_WAITING,  /* has no node */
    PLAIN_BOUND,    /* has one */
    PLAIN_DAEMON,   /* a DaemonSet's Pod or a mirror Pod */
    PLAIN_TEMPLATE, /* a controller's: waiting, for the replicas that it lacks */
    PLAIN_DAEMON_SET, /* a DaemonSet's template */
} plain_role;

/* A Pod or a controller's template. Links are numbers in the cluster's tables, or TXT_NONE. */
struct plain_pod {
    uint64_t tag;
    plain_role role;
    size_t shape, labels, owner, node, group;
    size_t member, gang; /* in cluster->gangs */
    size_t budget;       /* the one that forbids its eviction */
    size_t profile;      /* in cluster->rules; TXT_NONE if no rule concerns it */
    size_t next_on_node;
    double count;
    double changed_at;             /* when it started, since 1970; NaN if unknown */
    const char *containers;        /* "\nNAME=IMAGE" for each, and a last "\n" */
    const char *scheduler_message; /* why it is not bound, or NULL */
    const char *pin;               /* why it may not move, in words that follow its name, or NULL */
    const char *hold_words;        /* where they say more than plain_hold_in_words; else NULL */
    plain_hold hold;
    unsigned gaps;     /* beside its shape's */
    bool admitted;     /* a Pod that the API server has completed; never a template */
    bool is_what_if;   /* a template from a manifest, not from the cluster */
    bool is_part;      /* one of the templates of a kind in workloads.c */
    bool holds_node;   /* a daemon that must not be disrupted */
    bool unbound;      /* a daemon that waits for room on its Node */
    bool uses_driver;  /* a DRA driver serves one of its extended resources */
    bool is_suspended; /* a template, whether or not --queued lifts its hold */
    bool leaving, shares_claim, ready, nominated, movable, budgeted;
    size_t paced_by; /* if it is budgeted: the last budget that selects it */
};

/* The replicas that an autoscaler allows. */
typedef struct plain_range {
    uint64_t tag; /* 0 if there is no autoscaler */
    const char *name;
    double least, most;
    bool by_keda, is_applied;
} plain_range;

/* A controller, or a bare Pod itself, by "Kind namespace/name". */
typedef struct plain_owner {
    size_t parent;           /* a ReplicaSet's Deployment */
    size_t template, sample; /* among the Pods: its own, and a live one */
    double live, held, first_ordinal;
    double surge, surge_share; /* the Pods that a rollout adds; NaN if it replaces none */
    double replaced;           /* the Pods that the rollout of its manifest replaces */
    plain_range range;
    unsigned warned; /* the gaps */
    bool states_count, has_children;
    bool awaits_end; /* it replaces a deleted Pod only once that has ended */
    size_t seen_in;  /* the last turn in which it had a Pod on the node or type in hand */
    const plain_pod *last_pod;
    scaleplan_record *last_workload;
} plain_owner;

/* Like Pods that wait: one demand, or one bundle of a gang. */
typedef struct plain_group {
    const plain_pod *first;
    scaleplan_record *demand; /* while the problem is being built */
    const char *id;           /* in a plan's `unmet`: its own, or its gang's */
    unsigned gaps;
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
    double allowed; /* disruptions; with no status, NaN until its Pods are counted */
} plain_budget;

/* A workload of a kind that is not read. */
typedef struct plain_unread {
    uint64_t tag;
    size_t controller; /* among the owners */
    bool admitted;
} plain_unread;

/* A daemon that some rule concerns, and the types whose new Nodes get it. */
typedef struct plain_newcomer {
    const plain_pod *pod;
    plain_list types; /* by their place in the problem */
} plain_newcomer;

/* What rules.c, daemon_rules.c and namespaces.c know of spread and affinity. */
typedef struct plain_rules {
    txt_names keys;        /* the labels of Pods that rules test */
    plain_table profiles;  /* a demand, or NULL until it is made, for each shape with such labels */
    plain_table newcomers; /* by the name of a profile */
    txt_names spaces;
    plain_labels space_labels; /* with numbers in `spaces` for Pods */
    bool lists_spaces;         /* the input has Namespaces */
} plain_rules;

struct plain_cluster {
    scaleplan_loader *loader;
    scaleplan_problem *scratch; /* holds the records of Nodes and shapes */
    k8s_findings findings;
    txt_buffer key; /* scratch for table keys and messages */

    plain_table pods, shapes, owners, groups, nodes, types, budgets, unread;
    plain_table priorities; /* double, by PriorityClass */

    plain_table kept;     /* plain_object, with its own copy of the tree */
    plain_table arrivals; /* plain_list of the daemons that are yet to be bound, by node */

    plain_table attach_limits; /* double: the least of any Node, by the resource of a driver */

    plain_rules rules;
    plain_gangs gangs;
    plain_supply supply;
    plain_labels labels;
    plain_model *models, last_read; /* the latter has no namespace if it cannot be a model */
    size_t model_count, model_capacity;
    txt_names words;   /* namespaces and resource names */
    txt_names texts;   /* other text that outlives its tree */
    txt_names ports;   /* those that are modelled */
    txt_names limited; /* the namespaces that have a LimitRange or a ResourceQuota */

    double default_priority; /* NaN if no class gives one */
    unsigned unaliased;      /* a bit for each of plain_aliases that keeps Kubernetes' name */
    plain_tally tallies[PLAIN_SUBJECT_COUNT];
    const char *replicas; /* the option; NULL if it is not given */
    bool queued, has_work, gives_ages, lists_claims;
    size_t turn;                          /* counts the nodes and types that adjust.c has visited */
    bool has_earlier_page, has_last_page; /* of the API server's PodList */
    bool has_pods, lacks_pods, has_declared, selects_name, selects_system;
};

/* Where a call below returns false with no fault and no error on the loader, memory ran out. */

/* cluster.c */
const char *plain_keep_word(plain_cluster *cluster, const char *word);
const char *plain_keep_text(plain_cluster *cluster, const char *text);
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
bool plain_is_true(const cJSON *item);
/* Whether one of the conditions that `types` lists is True. */
bool plain_has_condition(const cJSON *status, const char *const *types);
/* Leaves *count alone if there is nothing at `path`, or that is NULL. */
bool plain_read_count(const cJSON *parent, const char *path, double *count, txt_fault *fault);
/* Whether an apiVersion is of that API group, or for NULL of Kubernetes' own. */
bool plain_is_of_group(const char *version, const char *group);

/* read.c */
/* Calls the reader. A fault in a manifest is an error, and in a cluster's object a warning. */
bool plain_run_reader(plain_cluster *cluster, plain_reader *read, const plain_object *object);
/* Reads an object that is part of `outer`. */
bool plain_read_inner(plain_cluster *cluster, const plain_object *outer, plain_object inner);
/* Whether the API server has taken it, so that it is not the user's to correct. */
bool plain_is_live(const plain_object *object);
/* For the kinds that can be understood only once all inputs are read. */
plain_reader plain_store_object;
/* NULL if there is none. `space` is NULL for a kind that has no namespaces. */
const plain_object *plain_find_object(plain_cluster *cluster, const char *kind, const char *space,
                                      const char *name);

/* unread.c */
/* For an object that no table has a row for; NULL if it has no bearing on a plan. */
plain_reader *plain_reader_of_unknown(const plain_object *object);
plain_reader plain_note_unread;
void plain_warn_of_unread(plain_cluster *cluster);

/* build.c: moves the error of the record's tree, or for NULL the scratch tree's, to the loader. */
bool plain_check_tree(plain_cluster *cluster, const scaleplan_record *record);

/* shapes.c */
/* `holder` is the Pod, or the template: it has the metadata and the spec. */
bool plain_read_shape(plain_cluster *cluster, const plain_object *object, const cJSON *holder,
                      plain_pod *pod, txt_fault *fault);
/* The number of the shape that is like `draft`, whose trees and requests are copied if it is new.
 * TXT_NONE without memory. */
size_t plain_add_shape(plain_cluster *cluster, const plain_shape *draft);
/* A shape that asks for nothing but so many of a node's `pods`. */
size_t plain_add_blank_shape(plain_cluster *cluster, const char *space, double slots);
void plain_release_shape(plain_shape *shape);

/* members.c */
bool plain_tells_of_gang(const char *key);

/* pods.c */
plain_pod *plain_add_pod(plain_cluster *cluster, const plain_object *object);
/* Takes `count` of a template's replicas out as a template of their own, unless that is all. */
size_t plain_split_pod(plain_cluster *cluster, size_t number, double count);
plain_reader plain_read_pod;

/* eviction.c */
bool plain_forbids_disruption(const cJSON *metadata);
/* Why a bound Pod may not move, as plain_pod's `pin`; NULL if it may. */
const char *plain_find_pin(const plain_object *object, const cJSON *controller);
void plain_pin(plain_pod *pod, const char *why);

/* controllers.c */
size_t plain_add_owner(plain_cluster *cluster, const char *kind, const char *space,
                       const char *name);
const cJSON *plain_controller_of(const cJSON *metadata);
size_t plain_root_owner(const plain_cluster *cluster, const plain_pod *pod);
/* Gives `pod`, which has its role, the template's labels and shape. */
bool plain_read_template(plain_cluster *cluster, const plain_object *object, const cJSON *template,
                         plain_pod *pod, txt_fault *fault);
/* Warns of an object whose managedBy is not its own controller, and so makes no Pods here. */
bool plain_runs_elsewhere(plain_cluster *cluster, const plain_object *object, const cJSON *manager);
plain_reader plain_read_controller;

/* workloads.c */
/* NULL unless the table of other projects' workloads has the kind. */
plain_reader *plain_reader_of_workload(const plain_object *object);
/* Adds the templates of the workloads that were kept. */
bool plain_expand_workloads(plain_cluster *cluster);

/* For a kind that has no templates of its own: a spec that has, for the caller to delete. It may be
 * left NULL, after a warning. */
typedef bool plain_resolver(plain_cluster *cluster, const plain_object *object, cJSON **spec,
                            txt_fault *fault);
/* trainer.c, spark.c */
plain_resolver plain_resolve_train_job, plain_resolve_spark;

/* ranges.c */
plain_reader plain_read_autoscaler, plain_read_scaled_object;
/* The count that the owner's autoscaler, if it has one, makes of `count`. */
double plain_apply_range(const plain_cluster *cluster, plain_owner *owner, double count);
/* Gives a template to each workload that must be resized, and is known only by its Pods. */
bool plain_model_targets(plain_cluster *cluster);
void plain_warn_of_ranges(plain_cluster *cluster);

/* replicas.c */
/* Leaves each template with the count of the replicas that its controller lacks. */
bool plain_count_replicas(plain_cluster *cluster);
bool plain_counts_as_live(const plain_cluster *cluster, const plain_pod *pod);
/* Takes out a Pod that its controller will delete. A bound one gives up its room, and still keeps
 * its Node. */
bool plain_retire_pod(plain_cluster *cluster, plain_pod *pod);

/* rollouts.c */
void plain_read_strategy(const plain_object *object, plain_owner *owner);
bool plain_list_containers(plain_cluster *cluster, const cJSON *spec, plain_pod *pod);
bool plain_plan_rollouts(plain_cluster *cluster);

/* claims.c */
bool plain_resolve_claims(plain_cluster *cluster);

/* daemons.c */
bool plain_expect_daemon(plain_cluster *cluster, const plain_pod *pod,
                         const scaleplan_record *node);
void plain_check_daemons(plain_cluster *cluster, const scaleplan_record *root);

/* daemon_rules.c */
/* Notes that new Nodes get the daemon. `type` is a place in the problem's list. */
bool plain_bring_daemon(plain_cluster *cluster, const plain_pod *pod, size_t type);
/* Adds a Pod of each DaemonSet that rules concern, that the input lacks, and that every Node runs.
 */
bool plain_find_common_daemons(const plain_cluster *cluster, plain_list *pods);
bool plain_keep_from_daemons(plain_cluster *cluster, const scaleplan_record *root);

/* budgets.c */
bool plain_read_budget(plain_cluster *cluster, const plain_object *object, txt_fault *fault);
void plain_apply_budgets(plain_cluster *cluster);
/* Warns where the plan's drains move more Pods than their budget allows at once. */
bool plain_check_budgets(const plain_cluster *cluster, scaleplan_record *plan);

/* domains.c */
/* Warns where the plan meets a spread in fewer domains than are on offer. */
bool plain_check_domains(const plain_cluster *cluster, const scaleplan_record *problem,
                         scaleplan_record *plan);

/* work.c */
/* The shape as a demand, made on first use; NULL on failure. */
const scaleplan_record *plain_shape_demand(plain_cluster *cluster, size_t number);
bool plain_write_demands(plain_cluster *cluster, const scaleplan_record *given,
                         scaleplan_record *built);
bool plain_write_workload(plain_cluster *cluster, const plain_pod *pod, scaleplan_record *node);

/* rules.c */
bool plain_find_profiles(plain_cluster *cluster);
/* The Pod's shape as a demand, with its labels and rules; NULL on failure. */
const scaleplan_record *plain_pod_demand(plain_cluster *cluster, const plain_pod *pod);

/* namespaces.c: adds those that an affinity term names or chooses, unless it sets *is_any. */
bool plain_select_namespaces(plain_cluster *cluster, const plain_shape *shape, const cJSON *rule,
                             txt_names *spaces, bool *is_any);

/* volumes.c */
bool plain_resolve_volumes(plain_cluster *cluster);

/* checks.c: `spec` is the Pod's, or its template's. */
void plain_check_manifest(plain_cluster *cluster, const plain_object *object, const cJSON *spec);

static inline plain_pod *plain_pod_at(const plain_cluster *cluster, size_t number) {
    return plain_at(&cluster->pods, number);
}

static inline plain_shape *plain_shape_of(const plain_cluster *cluster, const plain_pod *pod) {
    return plain_at(&cluster->shapes, pod->shape);
}

/* The Deployment, for a Pod of its ReplicaSet. */
static inline plain_owner *plain_root_of(const plain_cluster *cluster, const plain_pod *pod) {
    return plain_at(&cluster->owners, plain_root_owner(cluster, pod));
}

static inline bool plain_waits(const plain_pod *pod) {
    return pod->role == PLAIN_WAITING || pod->role == PLAIN_TEMPLATE;
}

#endif
