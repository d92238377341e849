/* A problem after the loss of a zone, a pool or any nodes that share a label. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <scaleplan/io.h>
#include <scaleplan/sim.h>

#include "io/view/survey.h"
#include "io/what_if/id_label.h"

/* The type of what is left of a lost node. It is not listed, so it has no price. */
#define LOST_TYPE "(lost)"

typedef struct loss {
    const char *label, *value;
    view_survey before;
    bool *lost; /* by node */
    double *lost_of_type;
    size_t matches;
} loss;

static const char *label_of(const scaleplan_record *record, const char *label) {
    return scaleplan_record_text_at(record, SCALEPLAN_FIELD_LABELS,
                                    scaleplan_record_find(record, SCALEPLAN_FIELD_LABELS, label));
}

/* A node's label overrides its type's. Either may be NULL. */
static bool is_hit(loss *event, const scaleplan_record *node, const scaleplan_record *type) {
    const char *value = label_of(node, event->label);
    value = value ? value : label_of(type, event->label);
    bool hit = value && strcmp(value, event->value) == 0;
    event->matches += hit;
    return hit;
}

/* Leaves the problem with the lost nodes, or with the others. */
static void keep_nodes(const loss *event, scaleplan_record *root, bool lost) {
    const view_survey *before = &event->before;
    scaleplan_record_clear(root, SCALEPLAN_FIELD_NODES);
    for (size_t i = 0; i < before->node_ids.count; i++) {
        if (event->lost[i] != lost)
            continue;
        scaleplan_record *node = scaleplan_record_add(root, SCALEPLAN_FIELD_NODES);
        scaleplan_record_merge(node, before->nodes[i].record);
        if (lost) {
            scaleplan_record_clear(node, SCALEPLAN_FIELD_HEAD);
            scaleplan_record_clear(node, SCALEPLAN_FIELD_PROTECTED);
        }
    }
    VIEW_EACH(gang, before->root, SCALEPLAN_FIELD_GANGS) {
        scaleplan_record *copy = scaleplan_record_at(root, SCALEPLAN_FIELD_GANGS, gang.index);
        scaleplan_record_clear(copy, SCALEPLAN_FIELD_PLACED);
        const char *id;
        for (size_t i = 0;
             !lost && (id = scaleplan_record_text_at(gang.at, SCALEPLAN_FIELD_PLACED, i)); i++)
            if (!event->lost[txt_names_find(&before->node_ids, id)])
                scaleplan_record_set_text(copy, SCALEPLAN_FIELD_PLACED, id);
    }
}

static void update_types(loss *event, scaleplan_record *root) {
    for (size_t i = 0; i < scaleplan_record_count(root, SCALEPLAN_FIELD_NODE_TYPES); i++) {
        scaleplan_record *type = scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, i);
        /* A lost node would otherwise be taken for one that is still on order. */
        double replicas =
            ceil(event->lost_of_type[i] / scaleplan_record_number(type, SCALEPLAN_FIELD_HOSTS));
        if (scaleplan_record_has(type, SCALEPLAN_FIELD_ORDERED))
            scaleplan_record_set_number(
                type, SCALEPLAN_FIELD_ORDERED,
                fmax(0, scaleplan_record_number(type, SCALEPLAN_FIELD_ORDERED) - replicas));
        if (is_hit(event, NULL, type)) {
            scaleplan_record_set_number(type, SCALEPLAN_FIELD_AVAILABLE, 0);
            scaleplan_record_clear(type, SCALEPLAN_FIELD_ORDERED);
            scaleplan_record_clear(type, SCALEPLAN_FIELD_MIN);
        }
    }
}

static bool has_spread(const scaleplan_record *record) {
    static const scaleplan_field lists[] = {SCALEPLAN_FIELD_DEMANDS, SCALEPLAN_FIELD_GANGS,
                                            SCALEPLAN_FIELD_BUNDLES, SCALEPLAN_FIELD_NODES,
                                            SCALEPLAN_FIELD_WORKLOADS};
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++) {
        VIEW_EACH(inner, record, lists[list]) {
            if (has_spread(inner.at))
                return true;
        }
    }
    return scaleplan_record_count(record, SCALEPLAN_FIELD_SPREAD) > 0;
}

static void copy_labels(scaleplan_record *to, const scaleplan_record *from) {
    const char *key;
    for (size_t i = 0; (key = scaleplan_record_key_at(from, SCALEPLAN_FIELD_LABELS, i)); i++)
        scaleplan_record_set_label(to, SCALEPLAN_FIELD_LABELS, key,
                                   scaleplan_record_text_at(from, SCALEPLAN_FIELD_LABELS, i));
}

/* In an outage the lost nodes stay listed, and a spread still counts their empty domains, unless it
 * heeds the taint that Kubernetes gives them. Their ids are new, so that readers see them gone. */
static bool leave_domains(const loss *event, scaleplan_record *root) {
    const view_survey *before = &event->before;
    txt_buffer id = {0};
    for (size_t i = 0; i < before->node_ids.count; i++) {
        if (!event->lost[i])
            continue;
        scaleplan_record *node = scaleplan_record_add(root, SCALEPLAN_FIELD_NODES);
        txt_truncate(&id, 0);
        txt_printf(&id, "%s " LOST_TYPE, before->node_ids.at[i]);
        scaleplan_record_set_text(node, SCALEPLAN_FIELD_ID, txt_string(&id));
        scaleplan_record_set_text(node, SCALEPLAN_FIELD_TYPE, LOST_TYPE);
        scaleplan_record_set_number(node, SCALEPLAN_FIELD_STATE, SCALEPLAN_STATE_FAILED);
        scaleplan_record_set_text(node, SCALEPLAN_FIELD_MESSAGE,
                                  "a spread counts its domain until the node is deleted, unless "
                                  "it has nodeTaintsPolicy: Honor");
        scaleplan_record_set_empty(node, SCALEPLAN_FIELD_RESOURCES);
        copy_labels(node, before->types[before->nodes[i].type].record);
        copy_labels(node, before->nodes[i].record);
        scaleplan_record_set_text(scaleplan_record_add(node, SCALEPLAN_FIELD_TAINTS),
                                  SCALEPLAN_FIELD_KEY, "node.kubernetes.io/unreachable");
    }
    bool ok = !id.failed;
    txt_buffer_free(&id);
    return ok;
}

/* The work of the lost nodes waits as it would after a fresh start of those nodes alone. */
static scaleplan_status requeue(const loss *event, scaleplan_record *root, double *price,
                                scaleplan_error **error) {
    scaleplan_problem *lost = scaleplan_problem_clone(event->before.problem), *unpacked = NULL;
    if (!lost)
        return txt_no_memory(error);
    keep_nodes(event, scaleplan_problem_root(lost), true);
    /* With no type to launch, the unpacking leaves each spread as it is. */
    for (size_t i = 0; i < scaleplan_record_count(root, SCALEPLAN_FIELD_NODE_TYPES); i++) {
        scaleplan_record *type =
            scaleplan_record_at(scaleplan_problem_root(lost), SCALEPLAN_FIELD_NODE_TYPES, i);
        scaleplan_record_clear(type, SCALEPLAN_FIELD_MIN);
        scaleplan_record_set_number(type, SCALEPLAN_FIELD_MAX, 0);
    }
    scaleplan_status status = scaleplan_problem_unpack(lost, &unpacked, price, error);
    scaleplan_record_clear(root, SCALEPLAN_FIELD_DEMANDS);
    VIEW_EACH(demand, scaleplan_problem_root(unpacked), SCALEPLAN_FIELD_DEMANDS) {
        scaleplan_record_merge(scaleplan_record_add(root, SCALEPLAN_FIELD_DEMANDS), demand.at);
    }
    scaleplan_problem_free(unpacked);
    scaleplan_problem_free(lost);
    return status;
}

static scaleplan_status lose(loss *event, scaleplan_record *root, double *price,
                             scaleplan_error **error) {
    const view_survey *before = &event->before;
    for (size_t i = 0; i < before->node_ids.count; i++) {
        const view_node *node = &before->nodes[i];
        event->lost[i] = is_hit(event, node->record, before->types[node->type].record) &&
                         strcmp(before->type_names.at[node->type], LOST_TYPE) != 0;
        event->lost_of_type[node->type] += event->lost[i];
    }
    update_types(event, root);
    if (!event->matches)
        return txt_error(error, SCALEPLAN_ERROR_INVALID,
                         "no node or type has the label %.200s=%.200s, so nothing would be lost. "
                         "Check its spelling.",
                         event->label, event->value);
    keep_nodes(event, root, false);
    if (has_spread(before->root) && !leave_domains(event, root))
        return txt_no_memory(error);
    scaleplan_status status = requeue(event, root, price, error);
    /* The rules of lost work are still about its namesakes on the nodes that are left. */
    if (status == SCALEPLAN_OK && !io_label_with_ids(root))
        return txt_no_memory(error);
    return status == SCALEPLAN_OK ? scaleplan_record_status(root, error) : status;
}

scaleplan_status scaleplan_problem_without(const scaleplan_problem *problem, const char *label,
                                           const char *value, scaleplan_problem **rest,
                                           double *price, scaleplan_error **error) {
    loss event = {.label = label ? label : "", .value = value ? value : ""};
    *rest = NULL;
    scaleplan_status status = view_survey_make(&event.before, problem, NULL, error);
    if (status == SCALEPLAN_OK) {
        *rest = scaleplan_problem_clone(problem);
        event.lost = calloc(event.before.node_ids.count + 1, sizeof *event.lost);
        event.lost_of_type = calloc(event.before.type_names.count + 1, sizeof *event.lost_of_type);
        status = *rest && event.lost && event.lost_of_type
                     ? lose(&event, scaleplan_problem_root(*rest), price, error)
                     : txt_no_memory(error);
    }
    if (status != SCALEPLAN_OK) {
        scaleplan_problem_free(*rest);
        *rest = NULL;
    }
    free(event.lost);
    free(event.lost_of_type);
    view_survey_free(&event.before);
    return status;
}
