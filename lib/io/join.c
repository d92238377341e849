#include "io/join.h"

#include <stdlib.h>

static void index_free(io_index *index) {
    txt_names_free(&index->names);
    free(index->at);
}

void io_joined_free(io_joined *joined) {
    scaleplan_problem_free(joined->problem);
    index_free(&joined->types);
    index_free(&joined->nodes);
    *joined = (io_joined){0};
}

static const char *name_of(const scaleplan_record *record) {
    bool type = scaleplan_record_kind(record) == SCALEPLAN_KIND_NODE_TYPE;
    return scaleplan_record_text(record, type ? SCALEPLAN_FIELD_NAME : SCALEPLAN_FIELD_ID);
}

static bool catch_up(io_index *index, const scaleplan_record *root, scaleplan_field list,
                     size_t layer) {
    for (scaleplan_record *record; (record = scaleplan_record_at(root, list, index->listed));
         index->listed++) {
        if (!name_of(record))
            continue;
        struct io_indexed *at =
            txt_grow(index->at, &index->capacity, index->names.count, sizeof *at);
        if (!at)
            return false;
        index->at = at;
        size_t number = txt_names_add(&index->names, name_of(record));
        if (number == TXT_NONE)
            return false;
        at[number] = (struct io_indexed){record, layer};
    }
    return true;
}

static void override(scaleplan_record *record, const scaleplan_record *later) {
    /* These two say the same thing in different ways, so the later way replaces the other. */
    if (scaleplan_record_has(later, SCALEPLAN_FIELD_USED))
        scaleplan_record_clear(record, SCALEPLAN_FIELD_WORKLOADS);
    if (scaleplan_record_has(later, SCALEPLAN_FIELD_WORKLOADS))
        scaleplan_record_clear(record, SCALEPLAN_FIELD_USED);
    uint64_t first_named = scaleplan_record_tag(record);
    scaleplan_record_merge(record, later);
    if (first_named)
        scaleplan_record_set_tag(record, first_named);
}

static bool join_named(scaleplan_loader *loader, io_joined *joined, io_index *index,
                       const scaleplan_record *layer, scaleplan_field list) {
    scaleplan_record *root = scaleplan_problem_root(joined->problem);
    const scaleplan_record *later;
    for (size_t i = 0; (later = scaleplan_record_at(layer, list, i)); i++) {
        if (!catch_up(index, root, list, i ? joined->layers : 0))
            return io_fail_memory(loader);
        size_t number = txt_names_find(&index->names, name_of(later));
        if (number == TXT_NONE) {
            scaleplan_record_merge(scaleplan_record_add(root, list), later);
        } else if (index->at[number].layer == joined->layers) {
            return io_fail(loader, scaleplan_record_tag(later),
                           "%s[%zu]: \"%.80s\" is repeated. Give each %s its own name.",
                           scaleplan_field_name(SCALEPLAN_KIND_PROBLEM, list), i, name_of(later),
                           scaleplan_kind_name(scaleplan_record_kind(later)));
        } else {
            index->at[number].layer = joined->layers;
            override(index->at[number].record, later);
        }
    }
    return true;
}

static void join_field(scaleplan_record *root, const scaleplan_record *layer,
                       scaleplan_field field) {
    size_t count = scaleplan_record_count(layer, field);
    switch (scaleplan_field_form(SCALEPLAN_KIND_PROBLEM, field)) {
    case SCALEPLAN_FORM_RECORD:
    case SCALEPLAN_FORM_RECORDS:
        for (size_t i = 0; i < count; i++)
            scaleplan_record_merge(scaleplan_record_add(root, field),
                                   scaleplan_record_at(layer, field, i));
        break;
    case SCALEPLAN_FORM_TEXTS:
        for (size_t i = 0; i < count; i++)
            scaleplan_record_set_text(root, field, scaleplan_record_text_at(layer, field, i));
        break;
    case SCALEPLAN_FORM_TEXT:
        scaleplan_record_set_text(root, field, scaleplan_record_text(layer, field));
        break;
    default:
        scaleplan_record_set_number(root, field, scaleplan_record_number(layer, field));
    }
}

static bool join_fields(scaleplan_loader *loader, io_joined *joined,
                        const scaleplan_record *layer) {
    scaleplan_record *root = scaleplan_problem_root(joined->problem);
    scaleplan_field field;
    for (size_t i = 0; (field = scaleplan_kind_field_at(SCALEPLAN_KIND_PROBLEM, i)); i++) {
        if (!scaleplan_record_has(layer, field))
            continue;
        io_index *index = field == SCALEPLAN_FIELD_NODE_TYPES ? &joined->types
                          : field == SCALEPLAN_FIELD_NODES    ? &joined->nodes
                                                              : NULL;
        if (index && !scaleplan_record_has(root, field))
            scaleplan_record_set_empty(root, field);
        if (!index)
            join_field(root, layer, field);
        else if (!join_named(loader, joined, index, layer, field))
            return false;
    }
    scaleplan_error *error = NULL;
    return !scaleplan_record_status(root, &error) ||
           io_fail_error(loader, scaleplan_record_tag(layer), error);
}

bool io_join(scaleplan_loader *loader, io_joined *joined, scaleplan_problem *layer) {
    if (!joined->problem) {
        joined->problem = layer;
        return true;
    }
    joined->layers++;
    bool done = join_fields(loader, joined, scaleplan_problem_root(layer));
    scaleplan_problem_free(layer);
    return done;
}

static const char *nearest_name(const scaleplan_record *root, scaleplan_field list,
                                scaleplan_field required, const char *name) {
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    const scaleplan_record *other;
    for (size_t i = 0; (other = scaleplan_record_at(root, list, i)); i++) {
        if (!name_of(other) || !scaleplan_record_has(other, required))
            continue;
        size_t distance = scaleplan_spelling_distance(name, name_of(other));
        if (distance < least) {
            least = distance;
            nearest = name_of(other);
        }
    }
    return nearest;
}

static bool check_complete(scaleplan_loader *loader, const scaleplan_record *root,
                           scaleplan_field list, scaleplan_field required) {
    const scaleplan_record *record;
    for (size_t i = 0; (record = scaleplan_record_at(root, list, i)); i++) {
        if (!name_of(record) || scaleplan_record_has(record, required))
            continue;
        scaleplan_kind kind = scaleplan_record_kind(record);
        const char *nearest = nearest_name(root, list, required, name_of(record));
        return io_fail(loader, scaleplan_record_tag(record),
                       "no input gives \"%s\" for the %s \"%.80s\". %s%.80s%s",
                       scaleplan_field_name(kind, required), scaleplan_kind_name(kind),
                       name_of(record),
                       nearest ? "Did you mean " : "Add it, or use a name that another input has.",
                       nearest ? nearest : "", nearest ? "?" : "");
    }
    return true;
}

bool io_check_joined(scaleplan_loader *loader, const scaleplan_record *root) {
    return check_complete(loader, root, SCALEPLAN_FIELD_NODE_TYPES, SCALEPLAN_FIELD_RESOURCES) &&
           check_complete(loader, root, SCALEPLAN_FIELD_NODES, SCALEPLAN_FIELD_TYPE);
}
