#include <stdlib.h>
#include <string.h>

#include "io/view/survey.h"
#include "io/view/unknown.h"

void view_usage_free(view_usage *usage) {
    txt_names_free(&usage->resources);
    free(usage->amounts);
}

static void add(view_usage *usage, const scaleplan_record *record, scaleplan_field field,
                double times, bool used) {
    const char *resource;
    for (size_t i = 0; !usage->failed && (resource = scaleplan_record_key_at(record, field, i));
         i++) {
        struct view_amounts *all =
            txt_grow(usage->amounts, &usage->capacity, usage->resources.count, sizeof *all);
        usage->amounts = all ? all : usage->amounts;
        size_t number = all ? txt_names_add(&usage->resources, resource) : TXT_NONE;
        if (number == TXT_NONE)
            usage->failed = true;
        else
            *(used ? &all[number].used : &all[number].offered) +=
                times * scaleplan_record_amount_at(record, field, i);
    }
}

void view_add_new_nodes(view_usage *usage, const scaleplan_record *type, double count) {
    usage->nodes += count;
    add(usage, type, SCALEPLAN_FIELD_RESOURCES, count, false);
    add(usage, type, SCALEPLAN_FIELD_REPLICA_RESOURCES,
        count / scaleplan_record_number(type, SCALEPLAN_FIELD_HOSTS), false);
}

static bool is_listed(const char *list, const char *name) {
    size_t size = strlen(name);
    for (const char *at = list; size && (at = strstr(at, name)); at++)
        if ((at == list || at[-1] == ' ') && (!at[size] || at[size] == ' '))
            return true;
    return false;
}

static void mark_unknown(view_usage *usage, const scaleplan_record *node) {
    const char *list = scaleplan_record_text_at(
        node, SCALEPLAN_FIELD_LABELS,
        scaleplan_record_find(node, SCALEPLAN_FIELD_LABELS, VIEW_UNKNOWN_LABEL));
    for (size_t i = 0; list && i < usage->resources.count; i++)
        usage->amounts[i].unknown |= is_listed(list, usage->resources.at[i]);
}

void view_add_node(view_usage *usage, const view_survey *survey, const view_node *node) {
    if (scaleplan_record_has(node->record, SCALEPLAN_FIELD_RESOURCES)) {
        usage->nodes++;
        add(usage, node->record, SCALEPLAN_FIELD_RESOURCES, 1, false);
    } else {
        view_add_new_nodes(usage, survey->types[node->type].record, 1);
    }
    add(usage, node->record, SCALEPLAN_FIELD_USED, 1, true);
    mark_unknown(usage, node->record);
    VIEW_EACH(workload, node->record, SCALEPLAN_FIELD_WORKLOADS) {
        add(usage, workload.at, SCALEPLAN_FIELD_RESOURCES,
            scaleplan_record_number(workload.at, SCALEPLAN_FIELD_COUNT), true);
    }
}

static const scaleplan_record *moved_workload(const view_survey *survey,
                                              const scaleplan_record *move) {
    const view_node *from = view_node_of(survey, move, SCALEPLAN_FIELD_FROM);
    const char *id = scaleplan_record_text(move, SCALEPLAN_FIELD_ID);
    if (!from || !id)
        return NULL;
    if (scaleplan_record_has(move, SCALEPLAN_FIELD_INDEX))
        return scaleplan_record_at(from->record, SCALEPLAN_FIELD_WORKLOADS,
                                   (size_t)scaleplan_record_number(move, SCALEPLAN_FIELD_INDEX));
    VIEW_EACH(workload, from->record, SCALEPLAN_FIELD_WORKLOADS) {
        const char *own = scaleplan_record_text(workload.at, SCALEPLAN_FIELD_ID);
        if (own && strcmp(own, id) == 0)
            return workload.at;
    }
    return NULL;
}

void view_add_placement(view_usage *usage, const view_survey *survey,
                        const scaleplan_record *placement) {
    double nodes = scaleplan_record_number(placement, SCALEPLAN_FIELD_COUNT);
    const char *id;
    for (size_t i = 0; (id = scaleplan_record_key_at(placement, SCALEPLAN_FIELD_DEMANDS, i)); i++) {
        const view_work *work = view_work_of(survey, id);
        add(usage, work ? work->record : NULL, SCALEPLAN_FIELD_RESOURCES,
            nodes * scaleplan_record_amount_at(placement, SCALEPLAN_FIELD_DEMANDS, i), true);
    }
    VIEW_EACH(move, placement, SCALEPLAN_FIELD_MOVED) {
        add(usage, moved_workload(survey, move.at), SCALEPLAN_FIELD_RESOURCES,
            nodes * scaleplan_record_number(move.at, SCALEPLAN_FIELD_COUNT), true);
    }
}

enum {
    HIDDEN = 5
};

/* Ray gives each node and each placement group resources of its own, which say little. */
static int rank(const view_usage *usage, const view_survey *survey, size_t number) {
    const char *resource = usage->resources.at[number];
    const struct view_amounts *amounts = &usage->amounts[number];
    if (amounts->offered <= 0 || strncmp(resource, "node:", 5) == 0 ||
        strncmp(resource, "accelerator_type:", 17) == 0)
        return HIDDEN;
    if (strcmp(resource, "CPU") == 0)
        return 0;
    if (scaleplan_problem_is_device(survey->problem, resource))
        return 1;
    if (strcmp(resource, "memory") == 0)
        return 2;
    return amounts->used > 0 ? 3 : 4;
}

size_t view_notable(const view_usage *usage, const view_survey *survey, size_t *numbers,
                    size_t most) {
    size_t count = 0;
    for (int wanted = 0; wanted < HIDDEN && !usage->failed; wanted++)
        for (size_t i = 0; i < usage->resources.count && count < most; i++)
            if (rank(usage, survey, i) == wanted)
                numbers[count++] = i;
    return count;
}
