/* A cluster that only its `ray status` describes. Nothing says what could be launched, so the plan
 * is of the nodes that run. Without -v there are only totals, and one node stands for all: what
 * does not fit on that fits nowhere. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "k8s/ray/ray.h"
#include "text/number.h"

static void note_alone(ray_cluster *cluster, bool can_launch) {
    const ray_summary *summary = &cluster->summary;
    k8s_finding *finding =
        k8s_note(&cluster->findings, K8S_ASSUMED, K8S_ON_EVERY_PLAN,
                 scaleplan_record_tag(scaleplan_problem_root(cluster->status)), NULL);
    txt_buffer *out = &finding->message;
    txt_put(out, can_launch ? "A status does not say what can be launched, so any type of the "
                              "price list may be."
                            : "A status does not say what can be launched, so this plan has only "
                              "the nodes that run.");
    if (cluster->pooled && summary->running != 1)
        txt_put(out, " It gives only their totals, so they count as one node.");
    if (summary->starting)
        txt_printf(out, " Ray is starting %zu more, whose size is not given.", summary->starting);
    const scaleplan_record *status = scaleplan_problem_root(cluster->status);
    if (!scaleplan_record_count(status, SCALEPLAN_FIELD_DEMANDS) &&
        !scaleplan_record_count(status, SCALEPLAN_FIELD_GANGS) && !summary->findings.count)
        txt_put(&finding->hint, "Ray lists no work that waits for resources, so a job that hangs "
                                "waits for something else, such as its runtime_env. ");
    if (cluster->pooled && summary->running != 1)
        txt_put(&finding->hint, "`ray status -v` shows each node. ");
    txt_put(&finding->hint, "If the cluster autoscales, add its RayCluster (kubectl get "
                            "raycluster,pods -o json) or the launcher's config.");
}

bool ray_build_alone(ray_cluster *cluster, scaleplan_record *built) {
    const ray_summary *summary = &cluster->summary;
    const scaleplan_record *status = scaleplan_problem_root(cluster->status);
    size_t reported = scaleplan_record_count(status, SCALEPLAN_FIELD_NODES);
    bool can_launch = scaleplan_record_count(built, SCALEPLAN_FIELD_NODE_TYPES);
    cluster->pooled = scaleplan_record_count(summary->totals, SCALEPLAN_FIELD_RESOURCES) &&
                      (!reported || reported < summary->running);
    if (!cluster->pooled && !reported && !can_launch)
        return io_fail(cluster->source.loader, scaleplan_record_tag(status),
                       "this text does not say what the cluster has. Give all of `ray status -v`, "
                       "or add the RayCluster or the cluster launcher's config.");
    if (!can_launch)
        scaleplan_record_set_empty(built, SCALEPLAN_FIELD_NODE_TYPES);
    if (cluster->pooled) {
        scaleplan_record *node = scaleplan_record_add(built, SCALEPLAN_FIELD_NODES);
        scaleplan_record_merge(node, summary->totals);
        char name[48] = "all-nodes-as-one";
        if (summary->running > 1)
            snprintf(name, sizeof name, "%zu-nodes-as-one", summary->running);
        scaleplan_record_set_text(node, SCALEPLAN_FIELD_ID,
                                  summary->running == 1 ? RAY_NO_GROUP : name);
        scaleplan_record_set_text(node, SCALEPLAN_FIELD_TYPE,
                                  summary->running == 1 ? RAY_NO_GROUP : name);
    }
    K8S_EACH(report, cluster->pooled ? NULL : status, SCALEPLAN_FIELD_NODES) {
        scaleplan_record *node = scaleplan_record_add(built, SCALEPLAN_FIELD_NODES);
        scaleplan_record_set_text(node, SCALEPLAN_FIELD_TYPE, RAY_NO_GROUP);
        scaleplan_record_set_empty(node, SCALEPLAN_FIELD_RESOURCES);
        scaleplan_record_merge(node, report);
    }
    cluster->running = cluster->pooled ? summary->running : reported;
    note_alone(cluster, can_launch);
    return true;
}

static double copies_of(const scaleplan_record *work) {
    double copies = 0;
    const scaleplan_record *bundle;
    for (size_t i = 0; (bundle = ray_bundle_at(work, i)); i++)
        copies += scaleplan_record_number(bundle, SCALEPLAN_FIELD_COUNT);
    return copies;
}

static bool needs_more_nodes(const ray_cluster *cluster, const scaleplan_record *work) {
    return scaleplan_record_kind(work) == SCALEPLAN_KIND_GANG && cluster->running &&
           scaleplan_record_number(work, SCALEPLAN_FIELD_STRATEGY) ==
               SCALEPLAN_STRATEGY_STRICT_SPREAD &&
           copies_of(work) > (double)cluster->running;
}

/* Rules about single nodes do not hold for one that stands for many. */
static void relax(const ray_cluster *cluster, scaleplan_record *problem) {
    enum {
        MOST_DEVICES = 4096 /* that a node may have; past that they are counted as CPUs are */
    };
    K8S_EACH_RESOURCE(name, cluster->summary.totals) {
        if (k8s_amount(cluster->summary.totals, name) > MOST_DEVICES &&
            scaleplan_problem_is_device(cluster->scratch, name))
            scaleplan_record_set_empty(scaleplan_record_add(problem, SCALEPLAN_FIELD_POLICY),
                                       SCALEPLAN_FIELD_DEVICES);
    }
    K8S_EACH(demand, problem, SCALEPLAN_FIELD_DEMANDS) {
        if (scaleplan_record_has(demand, SCALEPLAN_FIELD_MAX_PER_NODE))
            scaleplan_record_set_number(
                demand, SCALEPLAN_FIELD_MAX_PER_NODE,
                fmin(scaleplan_record_number(demand, SCALEPLAN_FIELD_MAX_PER_NODE) *
                         (cluster->running ? (double)cluster->running : INFINITY),
                     1e9));
    }
    K8S_EACH(gang, problem, SCALEPLAN_FIELD_GANGS) {
        if (scaleplan_record_number(gang, SCALEPLAN_FIELD_STRATEGY) ==
                SCALEPLAN_STRATEGY_STRICT_SPREAD &&
            !needs_more_nodes(cluster, gang))
            scaleplan_record_set_number(gang, SCALEPLAN_FIELD_STRATEGY, SCALEPLAN_STRATEGY_SPREAD);
    }
}

/* No status shows the resource node:ADDRESS, and only -v shows an accelerator's kind. */
bool ray_adjust_alone(ray_cluster *cluster, scaleplan_record *problem) {
    k8s_vocabulary words = {0};
    txt_names ids = {0};
    bool ok = k8s_vocabulary_read(&words, problem) &&
              k8s_index(&ids, problem, SCALEPLAN_FIELD_NODES, SCALEPLAN_FIELD_ID);
    for (size_t i = 0; ok && i < words.missing.count; i++) {
        const char *name = words.missing.at[i];
        bool is_pin = txt_starts_with(name, "node:");
        size_t named = is_pin ? txt_names_find(&ids, name + strlen("node:")) : TXT_NONE;
        K8S_EACH(node, problem, SCALEPLAN_FIELD_NODES) {
            if (is_pin ? named == TXT_NONE || named == node_index
                       : cluster->pooled && k8s_accelerator_in(name) && ray_has_device(node))
                k8s_set(node, name, is_pin ? 1 : fmax((double)cluster->running, 1));
        }
    }
    if (cluster->pooled)
        relax(cluster, problem);
    k8s_vocabulary_free(&words);
    txt_names_free(&ids);
    return ok;
}

/* One resource of some work, against the nodes. */
typedef struct balance {
    const char *name;
    double each;   /* of the bundle that names it */
    double needed; /* by a whole gang, or by one copy of a demand */
    double offered, free, largest;
} balance;

static balance balance_of(const scaleplan_record *problem, const scaleplan_record *work,
                          const scaleplan_record *bundle, const char *name) {
    balance sums = {.name = name, .each = k8s_amount(bundle, name)};
    sums.needed = work == bundle ? sums.each : 0;
    K8S_EACH(other, work == bundle ? NULL : work, SCALEPLAN_FIELD_BUNDLES) {
        sums.needed +=
            k8s_amount(other, name) * scaleplan_record_number(other, SCALEPLAN_FIELD_COUNT);
    }
    K8S_EACH(node, problem, SCALEPLAN_FIELD_NODES) {
        sums.offered += k8s_amount(node, name);
        sums.free += k8s_amount(node, name) - ray_used(node, name);
        sums.largest = fmax(sums.largest, k8s_amount(node, name));
    }
    sums.needed = round(sums.needed * 1e4) / 1e4;
    sums.free = round(sums.free * 1e4) / 1e4;
    return sums;
}

/* The worst first. */
typedef enum shortage {
    NOT_OFFERED,
    TOO_FEW,
    NODES_TOO_SMALL,
    IN_USE,
    NO_SHORTAGE
} shortage;

static shortage shortage_of(const balance *sums, double copies) {
    if (sums->needed > sums->offered)
        return sums->offered > 0 ? TOO_FEW : NOT_OFFERED;
    return sums->each > sums->largest           ? NODES_TOO_SMALL
           : sums->needed * copies > sums->free ? IN_USE
                                                : NO_SHORTAGE;
}

static void put_how_to_add(txt_buffer *hint, const balance *sums) {
    if (!strcmp(sums->name, "GPU"))
        txt_put(hint, "Add nodes with GPUs, or ask for fewer. If a node has some that Ray does not "
                      "count, check nvidia-smi there, and start Ray with --num-gpus.");
    else if (k8s_accelerator_in(sums->name))
        txt_put(hint, "Ask for a kind that `ray status -v` shows, or add a node of this kind.");
    else if (ray_parameter_of(sums->name))
        txt_put(hint, "Add nodes, or ask for less.");
    else
        txt_printf(hint, "Start a node that declares %s in its resources, or ask for less.",
                   sums->name);
}

bool ray_explain_alone(const ray_cluster *cluster, const scaleplan_record *problem,
                       const scaleplan_record *work, txt_buffer *message, txt_buffer *hint) {
    enum {
        MOST_WEIGHED = 8
    };
    if (!work)
        return false;
    bool is_gang = scaleplan_record_kind(work) == SCALEPLAN_KIND_GANG;
    double copies = is_gang ? 1 : copies_of(work);
    shortage worst = NO_SHORTAGE;
    balance sums = {.name = ""};
    const scaleplan_record *bundle;
    for (size_t i = 0; i < MOST_WEIGHED && (bundle = ray_bundle_at(work, i)); i++) {
        K8S_EACH_RESOURCE(name, bundle) {
            balance own = balance_of(problem, work, bundle, name);
            if (shortage_of(&own, copies) < worst) {
                worst = shortage_of(&own, copies);
                sums = own;
            }
        }
    }
    for (size_t i = 0; i < cluster->summary.tally_count && !hint->size; i++)
        if (cluster->summary.tallies[i].state == SCALEPLAN_STATE_PENDING)
            txt_printf(hint,
                       "Ray is starting nodes, such as one of %s, which may hold it. If not: ",
                       cluster->summary.tallies[i].group);
    txt_digits needed = txt_format_amount(sums.name, sums.needed);
    txt_digits offered = txt_format_amount(sums.name, sums.offered);
    if (worst <= TOO_FEW) {
        txt_printf(message, "needs %s %s%s, and the whole cluster has %s.", sums.name, needed.text,
                   is_gang ? " in all" : "", worst == TOO_FEW ? offered.text : "none");
        put_how_to_add(hint, &sums);
    } else if (worst == NODES_TOO_SMALL) {
        txt_printf(message, "needs %s %s on one node, and the largest has %s.", sums.name,
                   txt_format_amount(sums.name, sums.each).text,
                   txt_format_amount(sums.name, sums.largest).text);
        txt_put(hint, "Add a larger node, or split the work: a task, an actor or a bundle never "
                      "spans nodes.");
    } else if (needs_more_nodes(cluster, work)) {
        txt_printf(message, "needs a node for each of its %s bundles, and the cluster has %zu.",
                   txt_format_number(copies_of(work)).text, cluster->running);
        txt_put(hint, "Add nodes, or use SPREAD in place of STRICT_SPREAD.");
    } else if (worst == IN_USE) {
        txt_printf(message, "needs %s %s%s, and the cluster has %s free of %s.", sums.name,
                   needed.text, is_gang ? " in all" : " each",
                   txt_format_amount(sums.name, sums.free).text, offered.text);
        txt_put(hint, "It starts when other work ends, or nodes are added. Actors and placement "
                      "groups hold their room until they are removed: ray list actors, ray list "
                      "placement-groups");
    }
    return message->size;
}
