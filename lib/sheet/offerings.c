/* Node types from the rows of all price lists. An instance type may have several offerings, in
 * different zones or as spot, and one list may give its size and another its prices. */
#include <stdlib.h>

#include "sheet/lists.h"

#define NAMED_IN_NOTE 3

/* What is known of all the rows with one name. */
typedef struct instance_type {
    const scaleplan_record *size; /* the first that has resources */
    bool lends_size;              /* to one that has only a price */
    bool is_given;                /* a problem file adds to it, and may give what it lacks */
    size_t naming;                /* in `namings` */
} instance_type;

typedef struct joiner {
    sheet_lists *lists;
    scaleplan_loader *loader;
    txt_names names;
    instance_type *instances; /* by the number of their name */
    bool any_price, any_size, any_spot;
} joiner;

/* The labels that follow a name, in the order that they are tried until its rows differ. */
static const char *const namings[][3] = {
    {NULL},
    {SHEET_ZONE},
    {SHEET_CAPACITY_TYPE},
    {SHEET_REGION},
    {SHEET_ZONE, SHEET_CAPACITY_TYPE},
    {SHEET_REGION, SHEET_CAPACITY_TYPE},
    {SHEET_REGION, SHEET_ZONE},
    {SHEET_REGION, SHEET_ZONE, SHEET_CAPACITY_TYPE},
};
#define NAMING_COUNT (sizeof namings / sizeof *namings)

bool sheet_leave_out(sheet_lists *lists, sheet_lack lack, const char *name, uint64_t tag) {
    sheet_left_out *left = &lists->left_out[lack];
    left->tag = left->count++ ? left->tag : tag;
    return !name || left->names.count == NAMED_IN_NOTE ||
           txt_names_add(&left->names, name) != TXT_NONE;
}

static scaleplan_record *type_at(const scaleplan_record *root, size_t index) {
    return scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, index);
}

static const char *name_of(const scaleplan_record *type) {
    return scaleplan_record_text(type, SCALEPLAN_FIELD_NAME);
}

static bool is_priced(const scaleplan_record *type) {
    return scaleplan_record_has(type, SCALEPLAN_FIELD_PRICE);
}

static bool is_sized(const scaleplan_record *type) {
    return scaleplan_record_count(type, SCALEPLAN_FIELD_RESOURCES) > 0;
}

static instance_type *instance_of(const joiner *in, const scaleplan_record *type) {
    size_t index = txt_names_find(&in->names, name_of(type));
    return index == TXT_NONE ? NULL : &in->instances[index];
}

static bool survey(joiner *in, const scaleplan_record *rows, const scaleplan_record *given) {
    const scaleplan_record *row;
    for (size_t i = 0; (row = type_at(rows, i)); i++) {
        size_t index = txt_names_add(&in->names, name_of(row));
        if (index == TXT_NONE)
            return false;
        if (is_sized(row) && !in->instances[index].size)
            in->instances[index].size = row;
        in->instances[index].lends_size |= !is_sized(row) && is_priced(row);
        const char *capacity = sheet_label(row, SHEET_CAPACITY_TYPE);
        in->any_spot |= capacity && strcmp(capacity, "spot") == 0;
        in->any_price |= is_priced(row);
        in->any_size |= is_sized(row);
    }
    for (size_t i = 0; (row = type_at(given, i)); i++) {
        if (instance_of(in, row))
            instance_of(in, row)->is_given = true;
        in->any_price |= is_priced(row);
    }
    return true;
}

static void copy_size(scaleplan_record *type, const scaleplan_record *size) {
    const scaleplan_field resources = SCALEPLAN_FIELD_RESOURCES;
    for (size_t i = 0; i < scaleplan_record_count(size, resources); i++)
        scaleplan_record_set_amount(type, resources, scaleplan_record_key_at(size, resources, i),
                                    scaleplan_record_amount_at(size, resources, i));
    if (scaleplan_record_has(size, SCALEPLAN_FIELD_ACCELERATOR_TYPE))
        scaleplan_record_set_text(type, SCALEPLAN_FIELD_ACCELERATOR_TYPE,
                                  scaleplan_record_text(size, SCALEPLAN_FIELD_ACCELERATOR_TYPE));
    if (sheet_label(size, SHEET_ARCH))
        scaleplan_record_set_label(type, SCALEPLAN_FIELD_LABELS, SHEET_ARCH,
                                   sheet_label(size, SHEET_ARCH));
}

static bool take_row(joiner *in, const scaleplan_record *row, scaleplan_record *root) {
    const instance_type *instance = instance_of(in, row);
    uint64_t tag = scaleplan_record_tag(row);
    if (!is_priced(row) && instance->lends_size && row == instance->size)
        return true;
    if (!is_priced(row) && in->any_price && !instance->is_given)
        return sheet_leave_out(in->lists, SHEET_LACKS_PRICE, name_of(row), tag);
    if (!instance->size && in->any_size && !instance->is_given)
        return sheet_leave_out(in->lists, SHEET_LACKS_SIZE, name_of(row), tag);
    scaleplan_record *type = scaleplan_record_add(root, SCALEPLAN_FIELD_NODE_TYPES);
    if (!is_sized(row) && instance->size)
        copy_size(type, instance->size);
    if (in->any_spot && !sheet_label(row, SHEET_CAPACITY_TYPE))
        scaleplan_record_set_label(type, SCALEPLAN_FIELD_LABELS, SHEET_CAPACITY_TYPE, "on-demand");
    return scaleplan_record_merge(type, row) == SCALEPLAN_OK;
}

static bool write_name(txt_buffer *name, const scaleplan_record *type, size_t naming) {
    txt_truncate(name, 0);
    txt_put(name, name_of(type));
    for (size_t i = 0; i < 3 && namings[naming][i]; i++)
        if (sheet_label(type, namings[naming][i]))
            txt_printf(name, "/%s", sheet_label(type, namings[naming][i]));
    return !name->failed;
}

/* Moves on each instance type whose rows this naming does not tell apart. */
static bool try_naming(joiner *in, const scaleplan_record *root, size_t naming, txt_buffer *name) {
    txt_names seen = {0};
    const scaleplan_record *type;
    bool ok = true;
    for (size_t i = 0; ok && (type = type_at(root, i)); i++) {
        size_t before = seen.count;
        if (instance_of(in, type)->naming != naming)
            continue;
        ok = write_name(name, type, naming) && txt_names_add(&seen, name->data) != TXT_NONE;
        if (ok && seen.count == before && ++instance_of(in, type)->naming == NAMING_COUNT)
            ok = io_fail(in->loader, scaleplan_record_tag(type),
                         "%.80s is listed twice, and no zone, region or capacity type tells the "
                         "rows apart. Keep one, as with --where COLUMN=VALUE.",
                         name_of(type));
    }
    txt_names_free(&seen);
    return ok;
}

static bool name_types(joiner *in, scaleplan_record *root) {
    txt_buffer name = {0};
    bool ok = true;
    for (size_t naming = 0; ok && naming < NAMING_COUNT; naming++)
        ok = try_naming(in, root, naming, &name);
    scaleplan_record *type;
    for (size_t i = 0; ok && (type = type_at(root, i)); i++)
        ok = write_name(&name, type, instance_of(in, type)->naming) &&
             txt_names_add(&in->lists->names, name.data) != TXT_NONE &&
             scaleplan_record_set_text(type, SCALEPLAN_FIELD_NAME, name.data) == SCALEPLAN_OK;
    txt_buffer_free(&name);
    return ok;
}

bool sheet_join_rows(sheet_lists *lists, scaleplan_loader *loader, const scaleplan_record *given) {
    const scaleplan_record *rows = scaleplan_problem_root(lists->rows);
    size_t count = scaleplan_record_count(rows, SCALEPLAN_FIELD_NODE_TYPES);
    joiner in = {.lists = lists, .loader = loader};
    in.instances = calloc(count + 1, sizeof *in.instances);
    lists->types = scaleplan_problem_new(NULL);
    scaleplan_record *root = scaleplan_problem_root(lists->types);
    bool ok = in.instances && root && survey(&in, rows, given);
    if (ok && lists->has_spot_history && !in.any_size && !type_at(given, 0))
        ok = io_fail(loader, scaleplan_record_tag(type_at(rows, 0)),
                     "has spot prices, but no sizes. Give the output of `aws ec2 "
                     "describe-instance-types`, or a price list, beside it.");
    for (size_t i = 0; ok && i < count; i++)
        ok = take_row(&in, type_at(rows, i), root);
    if (ok && !type_at(root, 0) && !type_at(given, 0))
        ok = io_fail(loader, io_tag_at(scaleplan_record_tag(type_at(rows, 0)), 0),
                     "no row has a name, a price and a size. Check that the lists name the same "
                     "instance types.");
    ok = ok && name_types(&in, root);
    free(in.instances);
    txt_names_free(&in.names);
    return ok;
}
