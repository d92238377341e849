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
    RAY_SERVE_CONFIG /* a file of its own, as `serve build` writes it */
} ray_kind;

/* A resource or a config that describes a cluster, or runs on one. */
typedef struct ray_object {
    ray_kind kind;
    k8s_source source;
    cJSON *tree;
    const char *name, *space;       /* "" if they are not stated */
    const struct ray_object *owner; /* of a RayCluster: its RayService or RayJob */
    bool runs_elsewhere;            /* it has no cluster of its own to plan */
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
} ray_pod;

/* A line of `ray status` that counts nodes. */
typedef struct ray_tally {
    const char *group;
    size_t count;
    uint64_t tag;
    scaleplan_state state;
} ray_tally;

typedef struct ray_group {
    const char *name;
    const cJSON *spec, *pod;         /* its entry in the cluster, and its pods' spec */
    const cJSON *declaration;        /* where it names its custom resources; NULL if it does not */
    scaleplan_record *type;          /* valid during ray_build only */
    scaleplan_record *declared;      /* those resources, in the cluster's `scratch` */
    size_t index;                    /* in workerGroupSpecs */
    double hosts, replicas;          /* the replicas that the operator keeps */
    bool head, suspended, top_level; /* top_level: `declaration` is the group's own `resources` */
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
    ray_tally *tallies;
    size_t tally_count, tally_capacity;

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
    k8s_findings findings;
    size_t bundles, running;
    bool autoscaling, conservative, suspended;
    bool has_pods;        /* the members are Pods */
    bool status_is_whole; /* the status lists nodes, and each is one of those Pods */
} ray_cluster;

static inline bool ray_is_kuberay(const ray_cluster *cluster) {
    return cluster->chosen->kind != RAY_LAUNCHER && cluster->chosen->kind != RAY_FIRST_OPERATOR;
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

/* ---- status.c, waiting.c: the text of `ray status` ---- */

bool ray_is_status(const io_input *input);
bool ray_read_status(ray_cluster *cluster, scaleplan_loader *loader, const io_input *input);
/* Adds the work of one line, which it cuts up, to `root`. *bundles counts those of all lines. */
bool ray_read_waiting(k8s_source source, char *line, scaleplan_record *root, size_t *bundles);
/* Fails with what the source's line should look like. */
bool ray_fail_line(k8s_source source, const char *example);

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
/* A field by its name in Serve's config, or in the older serveConfig's camel case. */
const cJSON *ray_option(const cJSON *map, const char *name);

/* ---- footprint.c ---- */

/* A list, to be deleted, of a Deployment for each group; empty for a live cluster. NULL without
 * memory. */
cJSON *ray_footprint(const ray_object *object);

/* ---- hints.c: advice in Ray's words ---- */

/* Rewords the hints of a plan's unmet work. False without memory. */
bool ray_reword(const ray_cluster *cluster, const scaleplan_record *problem,
                scaleplan_record *plan);
/* Notes work that asks for an accelerator that no group is known to have. */
void ray_check_accelerators(const ray_cluster *cluster, const scaleplan_record *problem,
                            const k8s_vocabulary *words, k8s_findings *findings);

#endif
