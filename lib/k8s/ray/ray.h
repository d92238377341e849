/* The Ray layer: a Ray cluster's groups are the node types, and its pods the nodes.
 *
 * Calls that return bool fail as the hooks of io/reader.h do. */
#ifndef SCALEPLAN_K8S_RAY_RAY_H
#define SCALEPLAN_K8S_RAY_RAY_H

#include "k8s/accelerators.h"
#include "k8s/findings.h"
#include "k8s/manifest.h"
#include "k8s/records.h"
#include "k8s/spelling.h"

#define RAY_HEAD_GROUP "headgroup"
/* The type of a node that the status gives none. */
#define RAY_NO_GROUP "node"
/* How the autoscaler's two complaints about work begin. */
#define RAY_INFEASIBLE "No available node types can fulfill"
#define RAY_BLOCKED "resource request cannot be scheduled right now"
#define RAY_TASKS_LINE "{'CPU': 1.0}: 2+ pending tasks/actors"
/* The most of a resource that a record takes; a large cluster has more memory than that in all. */
#define RAY_MAX_AMOUNT 4e14
/* The most nodes that a status may count, since one short line can ask for a record for each. */
#define RAY_MAX_COUNTED 100000
/* The most bundles that the placement groups of one input may be expanded to. */
#define RAY_MAX_BUNDLES 100000
/* The most findings of one code about a group's resources, since each hint lists them all. */
#define RAY_MAX_NOTES 8

typedef enum ray_kind {
    RAY_NONE,
    RAY_CLUSTER,
    RAY_SERVICE,
    RAY_JOB,
    RAY_FIRST_OPERATOR,
    RAY_LAUNCHER,
    RAY_SERVE_CONFIG, /* a file of its own, as `serve build` writes it */
    RAY_FRAGMENT,     /* groups without the RayCluster around them; kept as one */
    RAY_HELM_VALUES   /* refused */
} ray_kind;

/* A resource or a config that describes a cluster, or runs on one. */
typedef struct ray_object {
    ray_kind kind;
    k8s_source source;
    cJSON *tree;
    const char *name, *space;       /* "" if they are not stated */
    const struct ray_object *owner; /* of a RayCluster: its RayService or RayJob */
    bool runs_elsewhere;            /* it has no cluster of its own to plan */
    bool is_fragment;
} ray_object;

/* All that is kept of a Pod, or of a node that only `ray status` tells of. */
typedef struct ray_pod {
    const char *name, *space, *cluster, *group, *replica, *address;
    const char *trouble; /* Kubernetes' reason why it does not run; NULL if there is none */
    const scaleplan_record *report; /* of a member: its node in the status, or NULL */
    double unschedulable_since;     /* NaN unless it is */
    uint64_t tag;
    scaleplan_state state;
    bool head, unready;
    bool ended;    /* for good, so the operator replaces it */
    bool empty;    /* Ray has never started there, or has ended */
    bool nameless; /* its name is made up */
    bool idle;     /* the status counts it as idle, though it does not say for how long */
} ray_pod;

/* A line of `ray status` that counts nodes. */
typedef struct ray_tally {
    const char *group;
    size_t count;
    uint64_t tag;
    scaleplan_state state;
    bool idle;
} ray_tally;

/* What "Recent failures" says of one group: its latest failed launch, or else a lost node. */
typedef struct ray_failure {
    txt_buffer quote;
    uint64_t tag;
    double age_s; /* of a launch; 0 if the status has no time */
    bool of_launch;
} ray_failure;

/* What `ray status` says of the cluster as a whole. */
typedef struct ray_summary {
    ray_tally *tallies;
    size_t tally_count, tally_capacity;
    size_t running, starting; /* their sums */
    ray_failure *failures;    /* numbered as their groups are */
    size_t failure_capacity;
    txt_names failed_groups;
    scaleplan_problem *records; /* holds the next two */
    scaleplan_record *totals;   /* a node with the resources and the use of all */
    scaleplan_record *reserved; /* its resources are what placement groups hold and do not use */
    k8s_findings findings;      /* about the text itself */
} ray_summary;

typedef struct ray_group {
    const char *name;
    const cJSON *spec, *pod; /* its entry in the cluster, and its pods' spec */
    const cJSON *node_selector;
    const cJSON *declaration;   /* where it names its custom resources; NULL if it does not */
    scaleplan_record *type;     /* valid during ray_build only */
    scaleplan_record *declared; /* those resources, in the cluster's `scratch` */
    scaleplan_record *added, *dropped; /* what hints have changed in them so far */
    const scaleplan_record *listed;    /* its row of the price list, or NULL */
    size_t index;                      /* in workerGroupSpecs */
    double hosts, replicas;            /* the replicas that the operator keeps */
    bool head, suspended, top_level;   /* top_level: `declaration` is the group's own `resources` */
    bool unsized; /* its instance may have devices that nothing here tells of */
} ray_group;

/* Start from {0}. */
typedef struct ray_cluster {
    /* What the inputs hold. */
    ray_object *objects; /* numbered as their keys are */
    size_t object_capacity;
    txt_names object_keys;
    txt_names words; /* the text of pods and tallies */
    ray_pod *pods;
    size_t pod_count, pod_capacity;
    scaleplan_problem *status; /* the nodes and the work of `ray status` */
    ray_summary summary;

    /* What ray_build makes of them. */
    const ray_object *chosen; /* NULL if the inputs describe no cluster */
    k8s_source source;
    const cJSON *spec;
    ray_group *groups; /* numbered as their names are */
    size_t group_capacity;
    ray_pod *members; /* the chosen cluster's pods, numbered as their names are */
    size_t member_capacity;
    txt_names group_names, member_names;
    scaleplan_problem *scratch;
    scaleplan_problem *price_list; /* its types describe the groups, and cannot be launched */
    cJSON *default_types;          /* of a launcher's config that lists none */
    txt_names with_fallbacks;      /* work whose selector's terms are in order of preference */
    k8s_findings findings;
    size_t bundles, running;
    bool autoscaling, conservative, suspended;
    bool status_alone;    /* no input but the status describes the cluster */
    bool pooled;          /* and it gives only totals, so one node stands for all */
    bool has_pods;        /* the members are Pods */
    bool status_is_whole; /* the status lists nodes, and each is one of those Pods */
} ray_cluster;

static inline bool ray_is_kuberay(const ray_cluster *cluster) {
    return cluster->chosen->kind != RAY_LAUNCHER && cluster->chosen->kind != RAY_FIRST_OPERATOR;
}

static inline double ray_used(const scaleplan_record *node, const char *resource) {
    return scaleplan_record_amount_at(node, SCALEPLAN_FIELD_USED,
                                      scaleplan_record_find(node, SCALEPLAN_FIELD_USED, resource));
}

static inline bool ray_has_device(const scaleplan_record *host) {
    return k8s_amount(host, "GPU") > 0 || k8s_amount(host, "TPU") > 0 ||
           k8s_amount(host, "neuron_cores") > 0;
}

/* A gang's bundles by number, or a demand itself as the only one; NULL after the last. */
static inline const scaleplan_record *ray_bundle_at(const scaleplan_record *work, size_t index) {
    if (work && scaleplan_record_kind(work) == SCALEPLAN_KIND_GANG)
        return scaleplan_record_at(work, SCALEPLAN_FIELD_BUNDLES, index);
    return index ? NULL : work;
}

/* ---- objects.c: which cluster the inputs are about ---- */

/* `kind` is given apart, since the items of a typed list have none. */
ray_kind ray_kind_of(const char *kind, const cJSON *object);
bool ray_keep_object(ray_cluster *cluster, k8s_source source, ray_kind kind, const cJSON *object);
/* Makes a service or a job one with its RayCluster. False without memory. */
bool ray_link_owners(ray_cluster *cluster);
/* Whether the object is a cluster that --cluster names; for NULL, whether it is one at all. */
bool ray_is_wanted(const ray_object *object, const char *wanted);
const char *ray_spec_path(ray_kind kind);
/* Chooses none if the inputs describe none and --cluster names none. */
bool ray_choose(ray_cluster *cluster, scaleplan_loader *loader);
/* Whether a RayJob has run to its end, or never will run. */
bool ray_is_finished(const ray_object *job);
/* Whether a RayService's or RayJob's work runs on the chosen cluster. */
bool ray_runs_on_chosen(const ray_cluster *cluster, const ray_object *object);
/* The name that the chosen cluster's Pods carry. */
const char *ray_live_name(const ray_cluster *cluster);

/* ---- cluster.c: the layer as a whole ---- */

bool ray_build(ray_cluster *cluster, scaleplan_loader *loader, const scaleplan_record *given,
               scaleplan_record *built);
bool ray_adjust(ray_cluster *cluster, scaleplan_record *problem);
void ray_free(ray_cluster *cluster);
/* NULL if there is none of that name. */
const ray_group *ray_find_group(const ray_cluster *cluster, const char *name);
const ray_group *ray_head_group(const ray_cluster *cluster);
/* Adds a group and its type. NULL on failure. */
ray_group *ray_add_group(ray_cluster *cluster, scaleplan_record *built, const char *name,
                         const cJSON *spec);

/* ---- groups.c, older.c: groups to node types ---- */

bool ray_build_kuberay(ray_cluster *cluster, scaleplan_record *built);
bool ray_build_launcher(ray_cluster *cluster, const scaleplan_record *given,
                        scaleplan_record *built);
bool ray_build_first_operator(ray_cluster *cluster, scaleplan_record *built);
/* Reads a pod template: its spec, its price and the accelerator that it selects. Resources come
 * from ray_derive_resources, which it calls. */
bool ray_read_template(ray_cluster *cluster, ray_group *group, const cJSON *template);
bool ray_read_labels(k8s_source source, const cJSON *group, scaleplan_record *type);

/* ---- resources.c, declaration.c: what a pod offers, and how that is written ---- */

bool ray_derive_resources(ray_cluster *cluster, ray_group *group);
/* Copies a map of amounts to a record's resources. */
bool ray_read_amounts(k8s_source source, const cJSON *map, scaleplan_record *record);
/* Reads the group's top-level `resources`, or else its resources string. *detects says whether the
 * operator will still look for devices in the container's limits. */
bool ray_read_declaration(ray_cluster *cluster, ray_group *group, bool *detects);
/* Writes the sentence that has the group declare `name`, in place of `wrong`. Either may be NULL,
 * and a group of {0} stands for any. */
void ray_put_declaration(txt_buffer *out, const ray_cluster *cluster, const ray_group *group,
                         const char *name, double amount, const char *wrong);
void ray_put_renaming(txt_buffer *out, const ray_cluster *cluster, const ray_group *group,
                      const char *wrong, const char *name);
void ray_put_accelerator(txt_buffer *out, const ray_cluster *cluster, const ray_group *group,
                         const char *accelerator);
/* Gives all hints in a list of findings or of unmet work that rewrite one group's resources the
 * same line, with every change in it. With `once`, only the first of them has it. False without
 * memory. */
bool ray_merge_declarations(const ray_cluster *cluster, scaleplan_record *root,
                            scaleplan_field list, bool once);
/* The key in rayStartParams that sets a built-in resource, or NULL. */
const char *ray_parameter_of(const char *resource);

/* ---- checks.c: faults in a manifest ---- */

/* Notes the keys of a map that are near misses for `known` ones, which end in NULL. */
void ray_check_fields(ray_cluster *cluster, k8s_source source, const cJSON *map,
                      const char *const *known);
void ray_check_pod(ray_cluster *cluster, const ray_group *group);
void ray_check_group(ray_cluster *cluster, const ray_group *group);
void ray_check_cluster(ray_cluster *cluster);

/* ---- pods.c, members.c, nodes.c, unknown.c, implied.c: what runs ---- */

/* Keeps a Pod if it is a node of some Ray cluster. False without memory. */
bool ray_keep_pod(ray_cluster *cluster, k8s_source source, const cJSON *object);
/* The name of the Ray cluster that a Pod is of, or NULL. */
const char *ray_cluster_of(const cJSON *pod);
bool ray_gather_members(ray_cluster *cluster, const scaleplan_record *given);
/* NULL if there is none of that name. */
const ray_pod *ray_find_member(const ray_cluster *cluster, const char *name);
bool ray_build_nodes(ray_cluster *cluster, const scaleplan_record *given, scaleplan_record *built);
/* Leaves no room on the running pods whose use no input has given. */
bool ray_fill_unknown(ray_cluster *cluster, scaleplan_record *problem);
bool ray_add_implied(ray_cluster *cluster, scaleplan_record *problem);

/* ---- paste.c, status.c, waiting.c, failures.c: the text of `ray status` ---- */

/* The waiting work of one status. */
typedef struct ray_queue {
    scaleplan_record *root;
    k8s_findings *findings;
    txt_names complaints; /* those that have been read */
    size_t bundles;
} ray_queue;

bool ray_is_status(const io_input *input);
bool ray_read_status(ray_cluster *cluster, scaleplan_loader *loader, const io_input *input);
void ray_forget_status(ray_cluster *cluster);
bool ray_is_waiting(const char *line);
/* Each adds the work of one line, which it cuts up: of a status, and of any line of a log. */
bool ray_read_waiting(ray_queue *queue, k8s_source source, char *line);
bool ray_read_complaint(ray_queue *queue, k8s_source source, char *line);
/* The seconds since midnight of text that begins with HH:MM:SS; else NaN. */
double ray_time_of_day(const char *text);
/* `clock` is the status's own time of day. False without memory. */
bool ray_read_failure(ray_summary *summary, uint64_t tag, char *line, double clock);
void ray_free_failures(ray_summary *summary);
/* Makes a type whose launch has just failed unavailable, and quotes each failure. */
void ray_apply_failures(ray_cluster *cluster, scaleplan_record *problem);
/* Fails with what the source's line should look like. */
bool ray_fail_line(k8s_source source, const char *example);

/* ---- alone.c, pending.c: answers from a status ---- */

/* Builds the nodes of a cluster that only its status describes. */
bool ray_build_alone(ray_cluster *cluster, scaleplan_record *built);
/* Grants what such a status hides, so that no work is refused for it. */
bool ray_adjust_alone(ray_cluster *cluster, scaleplan_record *problem);
/* Words an unmet entry for such a cluster. False if the planner's words should stand. */
bool ray_explain_alone(const ray_cluster *cluster, const scaleplan_record *problem,
                       const scaleplan_record *work, txt_buffer *message, txt_buffer *hint);
/* Notes the work that Ray lists as waiting, and that the plan needs no launch for. False without
 * memory. */
bool ray_check_pending(const ray_cluster *cluster, const scaleplan_record *problem,
                       const scaleplan_record *plan, k8s_findings *findings);

/* ---- serve.c, bundles.c, work.c: what waits ---- */

typedef enum ray_ask {
    RAY_ASK_MINIMUM, /* each deployment's fewest replicas, as waiting work */
    RAY_ASK_PEAK,    /* its most */
    RAY_ASK_FLOOR    /* its most, as floors, since some of them already run */
} ray_ask;

/* Work in the making: `bundles` is a gang in the cluster's scratch, which each replica needs. */
typedef struct ray_work {
    k8s_source source;
    const char *id;
    scaleplan_record *bundles;
    double replicas;
    ray_ask ask;
} ray_work;

bool ray_build_service(ray_cluster *cluster, const ray_object *service, ray_ask ask,
                       scaleplan_record *built);
bool ray_build_job(ray_cluster *cluster, const ray_object *job, scaleplan_record *built);
/* Each adds the bundles of one replica: of a deployment, and of an entry of llm_configs. */
bool ray_read_replica(const ray_work *work, const cJSON *deployment);
bool ray_read_model_replica(const ray_cluster *cluster, const ray_work *work, const cJSON *model);
bool ray_fail_bundles(scaleplan_loader *loader, uint64_t tag);
/* Adds the replicas as a demand, as gangs or as floors. */
bool ray_add_work(ray_cluster *cluster, const ray_work *work, scaleplan_record *built);
/* Reads ray_actor_options into a demand. */
bool ray_read_actor(k8s_source source, const cJSON *options, scaleplan_record *demand);
/* Adds one of Ray's label selectors to a demand's alternatives. */
bool ray_read_selector(k8s_source source, const cJSON *selector, scaleplan_record *demand);
/* Leaves work with a fallback_strategy the first of its selectors that some node could meet. */
bool ray_choose_fallbacks(const ray_cluster *cluster, scaleplan_record *problem);
/* A field by its name in Serve's config, or in the older serveConfig's camel case. */
const cJSON *ray_option(const cJSON *map, const char *name);

/* ---- footprint.c ---- */

/* A list, to be deleted, of a Deployment for each group; empty for a live cluster. NULL without
 * memory. */
cJSON *ray_footprint(const ray_cluster *cluster, const ray_object *object, const char *wanted);

/* ---- hints.c: advice in Ray's words ---- */

/* Rewords the hints of a plan's unmet work. False without memory. */
bool ray_reword(const ray_cluster *cluster, const scaleplan_record *problem,
                scaleplan_record *plan);

/* ---- detected.c: what Ray finds out only once a node runs ---- */

/* Gives a group with devices the accelerator that `where` shows it to have, and notes that Ray's
 * autoscaler does not know. `how` goes between the group and the accelerator. */
void ray_learn_accelerator(ray_cluster *cluster, const ray_group *group, const char *accelerator,
                           uint64_t where, const char *how);
/* Does that for each group whose nodes in the status agree. False without memory. */
bool ray_learn_from_status(ray_cluster *cluster);
/* Says which groups may have an accelerator that none declares, and what to write. Returns the
 * first of them; with NULL it has written nothing. */
const ray_group *ray_put_candidates(txt_buffer *out, const ray_cluster *cluster,
                                    const scaleplan_record *problem, const k8s_vocabulary *words,
                                    const char *accelerator);
/* Notes work that asks for an accelerator that no group is known to have. */
void ray_check_accelerators(const ray_cluster *cluster, const scaleplan_record *problem,
                            const k8s_vocabulary *words, k8s_findings *findings);
/* A resource that the work lacks, where a group would hold it if Ray detects what is not stated;
 * else NULL. */
const char *ray_may_detect(const ray_cluster *cluster, const scaleplan_record *problem,
                           const scaleplan_record *work, const ray_group **group);
/* Whether what that call found is asked for as an accelerator_type. */
bool ray_names_accelerator(const scaleplan_record *work, const char *unstated);
/* The advice for it. */
void ray_put_unstated(txt_buffer *out, const ray_cluster *cluster, const ray_group *group,
                      const char *unstated);

/* ---- instances.c: what a cloud's instance has ---- */

/* Moves a price list's types out of `built`. False without memory. */
bool ray_take_price_list(ray_cluster *cluster, scaleplan_record *built);
/* The row for a group: that of its own name, or else of `instance`, which may be NULL. */
const scaleplan_record *ray_find_listed(const ray_cluster *cluster, const ray_group *group,
                                        const char *instance, bool spot);
/* Adds what a launcher's node type leaves to its instance. `sized` says that another input does. */
bool ray_fill_instance(ray_cluster *cluster, ray_group *group, bool sized);
/* Prices the types by their rows, if that leaves none that can be launched without a price. */
void ray_apply_price_list(ray_cluster *cluster, scaleplan_record *problem);

/* ---- fragments.c ---- */

/* RAY_FRAGMENT, RAY_HELM_VALUES or RAY_NONE, for a document with no kind. */
ray_kind ray_kind_of_part(const cJSON *document);
/* Puts a fragment's groups in a RayCluster: in `cluster`, or in a new one for NULL. NULL without
 * memory, and `cluster` is then deleted. */
cJSON *ray_wrap_fragment(cJSON *cluster, const cJSON *fragment);

#endif
