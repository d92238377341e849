/* Pods that start together. Operators mark their Pods with labels and annotations, and workloads.c
 * marks its templates alike, so a manifest and its waiting Pods make the same gangs. Include this
 * through cluster.h. */
#ifndef SCALEPLAN_K8S_PLAIN_GANGS_H
#define SCALEPLAN_K8S_PLAIN_GANGS_H

#include "k8s/plain/supply.h"

#define PLAIN_LWS "leaderworkerset.sigs.k8s.io/"
#define PLAIN_LWS_EXCLUSIVE PLAIN_LWS "exclusive-topology"
#define PLAIN_JOBSET "jobset.sigs.k8s.io/"
#define PLAIN_JOBSET_EXCLUSIVE "alpha." PLAIN_JOBSET "exclusive-topology"
#define PLAIN_KUEUE "kueue.x-k8s.io/"
#define PLAIN_CONSUMES "autoscaling.x-k8s.io/consume-provisioning-request"
#define PLAIN_POD_GROUP_FIELD "schedulingGroup.podGroupName"
#define PLAIN_WORKLOAD_FIELD "workloadRef.name"
#define PLAIN_WORKLOAD_GROUP_FIELD "workloadRef.podGroup"
#define PLAIN_WORKLOAD_REPLICA_FIELD "workloadRef.podGroupReplicaKey"

/* So that a large count of replicas cannot take the problem past its limit of gangs. */
#define PLAIN_MAX_GANGS 20000

/* How one project marks its Pods. Each text but the first is the key of a label, or of a shape's
 * `grouping`, or NULL. */
typedef struct plain_family {
    const char *kind;
    const char *name;      /* of the object */
    const char *index;     /* which of the object's replicas */
    const char *part;      /* which of its templates */
    const char *size;      /* the Pods of a gang */
    const char *exclusive; /* the topology key of which each replica has a domain to itself */
    const char *replica;   /* the label that is unique to a replica, for that */
    bool leader_is_0;      /* `part` is a number, and all but 0 are workers */
    bool gang_per_index, has_no_gang;
    bool is_declared; /* by an object that gives the minimum, and makes no Pods */
} plain_family;

enum {
    PLAIN_OF_LWS,
    PLAIN_OF_JOBSET,
    PLAIN_OF_KUBEFLOW,
    PLAIN_OF_VOLCANO,
    PLAIN_OF_SPARK,
    PLAIN_OF_REQUEST
};
extern const plain_family plain_families[];

/* What a Pod's marks say in one family. Text is "" where they are silent. */
typedef struct plain_marks {
    const plain_family *family; /* NULL if it has none */
    const char *name, *index, *part;
    size_t job;
} plain_marks;

typedef struct plain_member {
    plain_marks maker, declared;
    size_t part;  /* in `parts`, or TXT_NONE */
    size_t whole; /* the gang of all that must start with it, or TXT_NONE */
} plain_member;

/* An object that marks name. */
typedef struct plain_job {
    double minimum;          /* of its Pods; NaN for all */
    const cJSON *least;      /* for each part: a map of numbers, or a list with minAvailable */
    bool is_read;            /* workloads.c has made its templates */
    bool yields, has_others; /* whether what it has made speaks for it, and is in the input */
} plain_job;

typedef struct plain_gang {
    const char *name, *index, *within; /* "namespace/name"; the last two may be NULL */
    size_t whole;                      /* itself, or the gang that it is a piece of */
    plain_list pods;
    bool is_whole;            /* Pods were put there by their marks */
    const char *id;           /* NULL unless it is in the problem */
    scaleplan_record *record; /* while that is being built */
} plain_gang;

typedef struct plain_gangs {
    plain_member *members;
    size_t member_count, member_capacity;
    plain_table jobs, all;
    plain_table parts; /* double: the live Pods of one template of one replica */
    size_t replicas;   /* that workloads.c has written out */
} plain_gangs;

static inline plain_gang *plain_gang_at(const plain_gangs *gangs, size_t number) {
    return plain_at(&gangs->all, number);
}

/* families.c */
plain_gangs plain_gangs_make(void);
void plain_gangs_free(plain_gangs *gangs);
/* TXT_NONE without memory. */
size_t plain_add_job(plain_cluster *cluster, const plain_family *family, const char *space,
                     const char *name);
/* An annotation or a field from a shape's `grouping`; NULL if it is absent, as for a NULL key. */
const char *plain_grouping(const plain_cluster *cluster, const plain_pod *pod, const char *key);
bool plain_find_families(plain_cluster *cluster);
/* These are NULL, "" and TXT_NONE for a Pod with no marks. */
const plain_family *plain_family_of(const plain_gangs *gangs, const plain_pod *pod);
const char *plain_part_of(const plain_gangs *gangs, const plain_pod *pod);
/* The same, or else the task that a Pod of no job names for Volcano. NULL without memory. */
const char *plain_task_of(plain_cluster *cluster, const plain_pod *pod);
size_t plain_whole_of(const plain_gangs *gangs, const plain_pod *pod);
/* How many of a template's Pods are accounted for by others with its marks. */
double plain_live_in_family(const plain_cluster *cluster, const plain_pod *template);
/* Drops queued templates that a ProvisioningRequest asks for already. */
void plain_yield_to_requests(plain_cluster *cluster);

/* gangs.c */
plain_reader plain_read_pod_group;
/* The gang whose key is in cluster->key. `whole` is TXT_NONE for one that is no piece of another.
 * TXT_NONE without memory. */
size_t plain_add_gang(plain_cluster *cluster, const char *space, const char *name, size_t whole);
/* Sets the `gang` of each waiting Pod that must start with others. */
bool plain_form_gangs(plain_cluster *cluster);
/* Whether a bound Pod must share a domain with others. */
bool plain_is_tied_to_gang(const plain_cluster *cluster, const plain_pod *pod);
void plain_write_topology(const plain_cluster *cluster, const plain_gang *gang);

#endif
