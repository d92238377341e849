/* Kubernetes does not know what runs inside a Ray pod. One that nothing else speaks for is full. */
#include "k8s/ray/ray.h"

typedef struct filler {
    txt_names types;
    txt_names spoken_for; /* "TYPE/REPLICA" where some host accounts for the replica's resources */
    txt_buffer key;
    bool failed;
} filler;

static bool is_unknown(const ray_cluster *cluster, const scaleplan_record *node) {
    return k8s_state_of(node) == SCALEPLAN_STATE_RUNNING &&
           ray_find_member(cluster, scaleplan_record_text(node, SCALEPLAN_FIELD_ID)) &&
           !scaleplan_record_has(node, SCALEPLAN_FIELD_USED) &&
           !scaleplan_record_has(node, SCALEPLAN_FIELD_WORKLOADS) &&
           !scaleplan_record_has(node, SCALEPLAN_FIELD_IDLE_S);
}

static void use_all(scaleplan_record *node, const scaleplan_record *offer, scaleplan_field field) {
    for (size_t i = 0; i < scaleplan_record_count(offer, field); i++)
        scaleplan_record_set_amount(node, SCALEPLAN_FIELD_USED,
                                    scaleplan_record_key_at(offer, field, i),
                                    scaleplan_record_amount_at(offer, field, i));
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

static void note_unknown(ray_cluster *cluster, const scaleplan_record *first, size_t count) {
    k8s_finding *finding = k8s_note(&cluster->findings, K8S_USAGE_UNKNOWN, K8S_ON_EVERY_PLAN,
                                    scaleplan_record_tag(first), NULL);
    txt_printf(&finding->message, "Nothing says what runs on %s",
               scaleplan_record_text(first, SCALEPLAN_FIELD_ID));
    if (count > 1)
        txt_printf(&finding->message, " and %zu more, so they offer no room and are", count - 1);
    else
        txt_put(&finding->message, ", so it offers no room and is");
    txt_put(&finding->message, " never removed.");
    txt_put(&finding->hint, cluster->status
                                ? "Save the status again, with -v: ray status -v > status.txt"
                                : "Add Ray's own view as a further input: kubectl exec HEAD_POD -- "
                                  "ray status -v > status.txt");
}

bool ray_fill_unknown(ray_cluster *cluster, scaleplan_record *problem) {
    filler fill = {0};
    fill.failed =
        !k8s_index(&fill.types, problem, SCALEPLAN_FIELD_NODE_TYPES, SCALEPLAN_FIELD_NAME);
    K8S_EACH(node, problem, SCALEPLAN_FIELD_NODES) {
        const char *slice = scaleplan_record_key_at(type_of(&fill, problem, node),
                                                    SCALEPLAN_FIELD_REPLICA_RESOURCES, 0);
        if (slice && scaleplan_record_find(node, SCALEPLAN_FIELD_USED, slice) != SIZE_MAX)
            speak_for_replica(&fill, node);
    }
    const scaleplan_record *first = NULL;
    size_t count = 0;
    K8S_EACH(node, problem, SCALEPLAN_FIELD_NODES) {
        if (!is_unknown(cluster, node))
            continue;
        const scaleplan_record *type = type_of(&fill, problem, node);
        const scaleplan_record *offer =
            scaleplan_record_has(node, SCALEPLAN_FIELD_RESOURCES) ? node : type;
        use_all(node, offer, SCALEPLAN_FIELD_RESOURCES);
        if (offer == type && speak_for_replica(&fill, node))
            use_all(node, type, SCALEPLAN_FIELD_REPLICA_RESOURCES);
        /* A head that takes no tasks is not worth a warning. */
        if (scaleplan_record_flag(node, SCALEPLAN_FIELD_HEAD) && !(k8s_amount(offer, "CPU") > 0))
            continue;
        first = count++ ? first : node;
    }
    if (count)
        note_unknown(cluster, first, count);
    bool ok = !fill.failed && !fill.key.failed;
    txt_names_free(&fill.types);
    txt_names_free(&fill.spoken_for);
    txt_buffer_free(&fill.key);
    return ok;
}
