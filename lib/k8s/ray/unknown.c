/* Kubernetes does not know what runs inside a Ray pod. One that nothing else speaks for is taken to
 * hold the most that it can: all that it offers, or all that `ray status` has in use in the whole
 * cluster. A label lists the amounts that are such bounds, so that no text gives them as facts. */
#include <math.h>

#include "io/view/unknown.h"
#include "k8s/ray/ray.h"
#include "text/number.h"

typedef struct filler {
    txt_names types;
    txt_names spoken_for; /* "TYPE/REPLICA" where some host accounts for the replica's resources */
    txt_buffer key, bounds;
    const scaleplan_record *totals; /* of the status; NULL if it has none */
    scaleplan_record *offered;      /* by all running nodes */
    scaleplan_record *sharers;      /* for each resource, how many of them may be using it */
    bool failed;
} filler;

static bool is_unknown(const ray_cluster *cluster, const scaleplan_record *node) {
    return k8s_state_of(node) == SCALEPLAN_STATE_RUNNING &&
           ray_find_member(cluster, scaleplan_record_text(node, SCALEPLAN_FIELD_ID)) &&
           !scaleplan_record_has(node, SCALEPLAN_FIELD_USED) &&
           !scaleplan_record_has(node, SCALEPLAN_FIELD_WORKLOADS) &&
           !scaleplan_record_has(node, SCALEPLAN_FIELD_IDLE_S);
}

static void use_most(filler *fill, scaleplan_record *node, const scaleplan_record *offer,
                     scaleplan_field field) {
    const char *name;
    for (size_t i = 0; (name = scaleplan_record_key_at(offer, field, i)); i++) {
        double own = scaleplan_record_amount_at(offer, field, i), most = own;
        bool exact = false;
        if (fill->totals && k8s_accelerator_in(name))
            continue;
        if (fill->totals && field == SCALEPLAN_FIELD_RESOURCES) {
            /* What Ray does not count of the nodes' offer is no room either. */
            double used = ray_used(fill->totals, name), total = k8s_amount(fill->totals, name);
            double missing = fmax(k8s_amount(fill->offered, name) - total, 0);
            most = fmin(own, round((used + missing) * 1e4) / 1e4);
            exact = missing == 0 &&
                    (used == 0 || used == total || k8s_amount(fill->sharers, name) == 1);
        }
        if (most > 0)
            scaleplan_record_set_amount(node, SCALEPLAN_FIELD_USED, name, most);
        if (most > 0 && !exact)
            txt_printf(&fill->bounds, "%s%s", fill->bounds.size ? " " : "", name);
    }
}

/* Whether this is the first host to speak for its replica. */
static bool speak_for_replica(filler *fill, const scaleplan_record *node) {
    const char *replica = scaleplan_record_text(node, SCALEPLAN_FIELD_REPLICA);
    if (!replica)
        return true;
    size_t before = fill->spoken_for.count;
    txt_truncate(&fill->key, 0);
    txt_printf(&fill->key, "%s/%s", scaleplan_record_text(node, SCALEPLAN_FIELD_TYPE), replica);
    fill->failed = fill->failed || !k8s_remember(&fill->spoken_for, txt_string(&fill->key));
    return fill->spoken_for.count > before;
}

static const scaleplan_record *type_of(const filler *fill, const scaleplan_record *problem,
                                       const scaleplan_record *node) {
    return scaleplan_record_at(
        problem, SCALEPLAN_FIELD_NODE_TYPES,
        txt_names_find(&fill->types, scaleplan_record_text(node, SCALEPLAN_FIELD_TYPE)));
}

static const scaleplan_record *offer_of(const filler *fill, const scaleplan_record *problem,
                                        const scaleplan_record *node) {
    return scaleplan_record_has(node, SCALEPLAN_FIELD_RESOURCES) ? node
                                                                 : type_of(fill, problem, node);
}

static bool is_idle(const ray_cluster *cluster, const scaleplan_record *node) {
    const ray_pod *pod = ray_find_member(cluster, scaleplan_record_text(node, SCALEPLAN_FIELD_ID));
    return pod && pod->idle;
}

static void survey(filler *fill, const ray_cluster *cluster, const scaleplan_record *problem) {
    K8S_EACH(node, problem, SCALEPLAN_FIELD_NODES) {
        const char *slice = scaleplan_record_key_at(type_of(fill, problem, node),
                                                    SCALEPLAN_FIELD_REPLICA_RESOURCES, 0);
        if (slice && scaleplan_record_find(node, SCALEPLAN_FIELD_USED, slice) != SIZE_MAX)
            speak_for_replica(fill, node);
        if (!fill->totals || k8s_state_of(node) != SCALEPLAN_STATE_RUNNING)
            continue;
        const scaleplan_record *offer = offer_of(fill, problem, node);
        K8S_EACH_RESOURCE(name, offer) {
            k8s_set(
                fill->offered, name,
                fmin(k8s_amount(fill->offered, name) + k8s_amount(offer, name), RAY_MAX_AMOUNT));
            if (k8s_amount(offer, name) > 0 && !is_idle(cluster, node))
                k8s_set(fill->sharers, name, k8s_amount(fill->sharers, name) + 1);
        }
    }
}

static void put_totals(txt_buffer *out, const scaleplan_record *totals) {
    K8S_EACH_RESOURCE(name, totals) {
        if (name_index < RAY_MAX_NOTES)
            txt_printf(out, "%s%s %s/%s", name_index ? ", " : " The status has only totals: ", name,
                       txt_format_amount(name, ray_used(totals, name)).text,
                       txt_format_amount(name, k8s_amount(totals, name)).text);
    }
    txt_put(out, totals ? "." : "");
}

static void note_unknown(ray_cluster *cluster, const filler *fill, const scaleplan_record *first,
                         size_t count) {
    k8s_finding *finding = k8s_note(&cluster->findings, K8S_USAGE_UNKNOWN, K8S_ON_EVERY_PLAN,
                                    scaleplan_record_tag(first), NULL);
    txt_printf(&finding->message, "Nothing says what runs on %s",
               scaleplan_record_text(first, SCALEPLAN_FIELD_ID));
    if (count > 1)
        txt_printf(&finding->message, " and %zu more", count - 1);
    txt_printf(&finding->message, ", so %s %s and %s never removed.",
               count > 1 ? "they offer" : "it offers",
               fill->totals ? "only the room that is certain" : "no room",
               count > 1 ? "are" : "is");
    put_totals(&finding->message, fill->totals);
    txt_put(&finding->hint, cluster->status
                                ? "Save the status again, with -v: ray status -v > status.txt"
                                : "Add Ray's own view as a further input: kubectl exec HEAD_POD -- "
                                  "ray status -v > status.txt");
}

bool ray_fill_unknown(ray_cluster *cluster, scaleplan_record *problem) {
    scaleplan_record *scratch = scaleplan_problem_root(cluster->scratch);
    filler fill = {.offered = k8s_add(scratch, SCALEPLAN_FIELD_DEMANDS, 0)};
    fill.sharers = k8s_add(scratch, SCALEPLAN_FIELD_DEMANDS, 0);
    /* A Pod that a status with -v does not list is not part of its totals. */
    if (scaleplan_record_count(cluster->summary.totals, SCALEPLAN_FIELD_RESOURCES) &&
        !(cluster->has_pods &&
          scaleplan_record_count(scaleplan_problem_root(cluster->status), SCALEPLAN_FIELD_NODES)))
        fill.totals = cluster->summary.totals;
    fill.failed =
        !k8s_index(&fill.types, problem, SCALEPLAN_FIELD_NODE_TYPES, SCALEPLAN_FIELD_NAME);
    survey(&fill, cluster, problem);
    const scaleplan_record *first = NULL;
    size_t count = 0;
    K8S_EACH(node, problem, SCALEPLAN_FIELD_NODES) {
        if (!is_unknown(cluster, node))
            continue;
        const scaleplan_record *offer = offer_of(&fill, problem, node);
        txt_truncate(&fill.bounds, 0);
        if (!fill.totals || !is_idle(cluster, node)) {
            use_most(&fill, node, offer, SCALEPLAN_FIELD_RESOURCES);
            if (offer != node && speak_for_replica(&fill, node))
                use_most(&fill, node, offer, SCALEPLAN_FIELD_REPLICA_RESOURCES);
        }
        if (fill.bounds.size)
            scaleplan_record_set_label(node, SCALEPLAN_FIELD_LABELS, VIEW_UNKNOWN_LABEL,
                                       txt_string(&fill.bounds));
        /* A head that takes no tasks is not worth a warning. */
        if (scaleplan_record_flag(node, SCALEPLAN_FIELD_HEAD) && !(k8s_amount(offer, "CPU") > 0))
            continue;
        first = count++ ? first : node;
    }
    if (count)
        note_unknown(cluster, &fill, first, count);
    bool ok = !fill.failed && !fill.key.failed && !fill.bounds.failed &&
              !scaleplan_record_status(scratch, NULL);
    txt_names_free(&fill.types);
    txt_names_free(&fill.spoken_for);
    txt_buffer_free(&fill.key);
    txt_buffer_free(&fill.bounds);
    return ok;
}
