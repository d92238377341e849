/* Ray says that work waits, and the plan finds room for it. A status leaves out much that Ray's
 * scheduler knows, so this gives the likely causes, each with a way to check it. */
#include <math.h>
#include <string.h>

#include "k8s/ray/ray.h"
#include "text/number.h"

enum {
    MOST_NOTED = 8
};

typedef struct checker {
    const ray_cluster *cluster;
    const scaleplan_record *problem, *plan;
    k8s_findings *findings;
    txt_names nodes;
    txt_names on_running, on_starting, on_new; /* the ids of placed work */
    txt_names unmet;
    bool shares_devices; /* some work is placed on a node with several devices, some in use */
    size_t noted;
} checker;

static bool survey(checker *check) {
    bool ok = k8s_index(&check->nodes, check->problem, SCALEPLAN_FIELD_NODES, SCALEPLAN_FIELD_ID) &&
              k8s_index(&check->unmet, check->plan, SCALEPLAN_FIELD_UNMET, SCALEPLAN_FIELD_ID);
    K8S_EACH(placement, check->plan, SCALEPLAN_FIELD_PLACEMENTS) {
        const scaleplan_record *node = scaleplan_record_at(
            check->problem, SCALEPLAN_FIELD_NODES,
            txt_names_find(&check->nodes, scaleplan_record_text(placement, SCALEPLAN_FIELD_NODE)));
        bool is_new = !node && !scaleplan_record_flag(placement, SCALEPLAN_FIELD_ORDERED);
        bool running = node && k8s_state_of(node) == SCALEPLAN_STATE_RUNNING;
        check->shares_devices |=
            running && ray_used(node, "GPU") > 0 && k8s_amount(node, "GPU") != 1;
        const char *id;
        for (size_t i = 0; (id = scaleplan_record_key_at(placement, SCALEPLAN_FIELD_DEMANDS, i));
             i++)
            ok = ok && k8s_remember(running  ? &check->on_running
                                    : is_new ? &check->on_new
                                             : &check->on_starting,
                                    id);
    }
    return ok;
}

/* Whether any copy of the work is. */
static bool is_placed(const txt_names *placed, const scaleplan_record *work) {
    const scaleplan_record *bundle;
    for (size_t i = 0; (bundle = ray_bundle_at(work, i)); i++)
        if (k8s_among(placed, scaleplan_record_text(bundle, SCALEPLAN_FIELD_ID)))
            return true;
    return false;
}

/* A gang starts whole, so one that needs another node is right to wait. */
static bool could_start(const checker *check, const scaleplan_record *work) {
    return is_placed(&check->on_running, work) &&
           (scaleplan_record_kind(work) != SCALEPLAN_KIND_GANG ||
            !(is_placed(&check->on_new, work) || is_placed(&check->on_starting, work)));
}

/* The first resource of the work whose name begins so, or NULL. */
static const char *asks_for(const scaleplan_record *work, const char *prefix) {
    const scaleplan_record *bundle;
    for (size_t i = 0; (bundle = ray_bundle_at(work, i)); i++) {
        K8S_EACH_RESOURCE(name, bundle) {
            if (txt_starts_with(name, prefix))
                return name;
        }
    }
    return NULL;
}

/* Of a node that stands for all: work that is larger than their mean may fit on none. */
static void put_spread(txt_buffer *hint, const checker *check, const scaleplan_record *work) {
    const ray_cluster *cluster = check->cluster;
    const scaleplan_record *totals = cluster->summary.totals, *bundle;
    if (!cluster->pooled || cluster->running == 1)
        return;
    for (size_t i = 0; cluster->running && (bundle = ray_bundle_at(work, i)); i++) {
        K8S_EACH_RESOURCE(name, bundle) {
            double mean = k8s_amount(totals, name) / (double)cluster->running;
            if (!(mean > 0) || k8s_amount(bundle, name) <= ceil(mean))
                continue;
            txt_printf(hint,
                       "It needs %s %s on one node, and the %zu nodes have %s together: see "
                       "whether any is large enough, with `ray status -v`. ",
                       name, txt_format_amount(name, k8s_amount(bundle, name)).text,
                       cluster->running, txt_format_amount(name, k8s_amount(totals, name)).text);
            return;
        }
    }
    txt_put(hint, "The free room may be spread over nodes: `ray status -v` shows each. ");
}

static void put_causes(txt_buffer *hint, const checker *check, const scaleplan_record *work) {
    const ray_cluster *cluster = check->cluster;
    const scaleplan_record *first = ray_bundle_at(work, 0);
    const char *pin = asks_for(work, "node:");
    const char *accelerator = asks_for(work, K8S_ACCELERATOR_PREFIX);
    if (pin)
        txt_printf(hint,
                   "It is pinned by %s, which no status shows: check that `ray list nodes` "
                   "has that very name on a live node with room. ",
                   pin);
    if (accelerator && (cluster->pooled || !cluster->status_alone) &&
        !scaleplan_record_count(scaleplan_problem_root(cluster->status), SCALEPLAN_FIELD_NODES))
        txt_printf(hint, "No node may offer %s: `ray status -v` shows the kinds that Ray found. ",
                   accelerator);
    if (scaleplan_record_has(first, SCALEPLAN_FIELD_MAX_PER_NODE))
        txt_put(hint,
                "Its max_replicas_per_node may be reached by replicas that already run: "
                "count them on each node with `ray list actors`, and raise it or add a node. ");
    if (asks_for(work, "GPU") && check->shares_devices)
        txt_put(hint, "What is free may be split over GPUs, and a share must fit on one: compare "
                      "the num_gpus of what runs there (ray list actors --detail), and use shares "
                      "that add up to 1. ");
    put_spread(hint, check, work);
    if (cluster->chosen && !cluster->autoscaling)
        txt_put(hint, "Autoscaling is off, so no node comes if it does not fit. ");
    if (cluster->summary.failed_groups.count)
        txt_printf(hint, "The status lists a recent failure of %s. ",
                   cluster->summary.failed_groups.at[0]);
    txt_printf(hint,
               "%s have a label selector or a node affinity, which no status shows, or be "
               "about to start: run `ray status` again.",
               hint->size ? "Or it may" : "It may");
}

static void note_room(checker *check, const scaleplan_record *work) {
    k8s_finding *finding = k8s_note(check->findings, K8S_PENDING_WITH_ROOM, K8S_ON_EVERY_PLAN,
                                    scaleplan_record_tag(work), NULL);
    txt_printf(&finding->message,
               "Ray says that %s waits, though by its figures running nodes have room%s.",
               scaleplan_record_text(work, SCALEPLAN_FIELD_ID),
               scaleplan_record_kind(work) == SCALEPLAN_KIND_GANG ||
                       scaleplan_record_number(work, SCALEPLAN_FIELD_COUNT) == 1
                   ? " for it"
                   : " for some or all of it");
    put_causes(&finding->hint, check, work);
}

static void note_starting(checker *check, const scaleplan_record *work) {
    k8s_finding *finding = k8s_note(check->findings, K8S_PENDING_WITH_ROOM, K8S_ON_EVERY_PLAN,
                                    scaleplan_record_tag(work), NULL);
    txt_printf(&finding->message,
               "%s waits for a node that has been asked for, and has yet to join.",
               scaleplan_record_text(work, SCALEPLAN_FIELD_ID));
    txt_put(&finding->hint, !check->cluster->chosen || !ray_is_kuberay(check->cluster)
                                ? "If it does not come, see the autoscaler's monitor.log."
                            : check->cluster->has_pods
                                ? "If it does not come, see why: kubectl describe pod POD"
                                : "To learn why it does not come, add the output of `kubectl get "
                                  "pods -o json`.");
}

/* A reservation that waits for work, while work waits for it, is a common deadlock. */
static bool note_reserved(checker *check, const scaleplan_record *work) {
    const scaleplan_record *reserved = check->cluster->summary.reserved;
    K8S_EACH_RESOURCE(name, reserved) {
        if (!asks_for(work, name))
            continue;
        k8s_finding *finding = k8s_note(check->findings, K8S_PENDING_WITH_ROOM, K8S_ON_EVERY_PLAN,
                                        scaleplan_record_tag(work), NULL);
        txt_printf(&finding->message,
                   "%s %s looks free, but placement groups reserve it, and %s cannot use it.", name,
                   txt_format_amount(name, k8s_amount(reserved, name)).text,
                   scaleplan_record_text(work, SCALEPLAN_FIELD_ID));
        txt_put(&finding->hint, "If their owner waits for this work, neither ever ends: reserve "
                                "less, or run the work in the group. To see them: ray list "
                                "placement-groups --detail");
        return true;
    }
    return false;
}

static bool is_from_status(const ray_cluster *cluster, const scaleplan_record *work) {
    uint64_t status = scaleplan_record_tag(scaleplan_problem_root(cluster->status));
    return io_tag_at(scaleplan_record_tag(work), 0) == io_tag_at(status, 0);
}

bool ray_check_pending(const ray_cluster *cluster, const scaleplan_record *problem,
                       const scaleplan_record *plan, k8s_findings *findings) {
    static const scaleplan_field lists[] = {SCALEPLAN_FIELD_DEMANDS, SCALEPLAN_FIELD_GANGS};
    if (!cluster->status)
        return true;
    checker check = {.cluster = cluster, .problem = problem, .plan = plan, .findings = findings};
    bool ok = survey(&check), told_starting = false, told_reserved = false;
    uint64_t previous = 0; /* the gangs of one line are noted once */
    for (size_t i = 0; ok && i < K8S_COUNT(lists); i++) {
        K8S_EACH(work, problem, lists[i]) {
            if (!is_from_status(cluster, work) || scaleplan_record_tag(work) == previous)
                continue;
            if (could_start(&check, work)) {
                previous = scaleplan_record_tag(work);
                if (check.noted++ < MOST_NOTED)
                    note_room(&check, work);
            } else if (k8s_among(&check.unmet, scaleplan_record_text(work, SCALEPLAN_FIELD_ID))) {
                told_reserved = told_reserved || note_reserved(&check, work);
            } else if (!told_starting && is_placed(&check.on_starting, work)) {
                note_starting(&check, work);
                told_starting = true;
            }
        }
    }
    txt_names_free(&check.nodes);
    txt_names_free(&check.on_running);
    txt_names_free(&check.on_starting);
    txt_names_free(&check.on_new);
    txt_names_free(&check.unmet);
    return ok;
}
