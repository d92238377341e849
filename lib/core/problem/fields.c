#include "problem/fields.h"

#include <math.h>

#define PLAIN .required = false
#define REQUIRED .required = true
#define MAY_BE_EMPTY .may_be_empty = true
#define RANGE(least, most) .minimum = (least), .maximum = (most)
#define DEFAULT(value) .has_fallback = true, .fallback = (value)
#define UNLIMITED DEFAULT(INFINITY)
#define OF(kind) .child = SCALEPLAN_KIND_##kind
#define LIST(kind, most) .child = SCALEPLAN_KIND_##kind, .maximum = (most)
#define ONE_OF(...)                                                                                \
    .choices = (const char *const[]) {                                                             \
        __VA_ARGS__, NULL                                                                          \
    }
#define AMOUNT RANGE(0, 4e14)
#define COUNT RANGE(0, 1e9)
#define CAP RANGE(0, 9e15)
#define TOTAL RANGE(0, 9e15)
#define RANK RANGE(-2147483648.0, 2147483647.0)
#define SECONDS RANGE(0, SP_MOST_SECONDS)
#define INSTANT RANGE(-1e16, 1e16)
#define MONEY RANGE(0, 1e30)

#define FIELD(key_, name_, form_, help_, ...)                                                      \
    {.key = SCALEPLAN_FIELD_##key_,                                                                \
     .name = (name_),                                                                              \
     .form = SCALEPLAN_FORM_##form_,                                                               \
     .help = (help_),                                                                              \
     __VA_ARGS__},
#define KIND(kind, name, ...) [SCALEPLAN_KIND_##kind] = {name, (const sp_field[]){__VA_ARGS__{0}}},

static const struct {
    const char *name;
    const sp_field *fields;
} kinds[] = {
    [SCALEPLAN_KIND_NONE] = {NULL, (const sp_field[]){{0}}},
#include "problem/fields.def"
};

static size_t known(scaleplan_kind kind) {
    return (size_t)kind < sizeof kinds / sizeof *kinds ? (size_t)kind : 0;
}

const sp_field *sp_fields_of(scaleplan_kind kind) {
    return kinds[known(kind)].fields;
}

/* The end marker stands in for an unknown field, and reads as all zeros. */
static const sp_field *find_or_end(scaleplan_kind kind, scaleplan_field key) {
    const sp_field *field = sp_fields_of(kind);
    while (field->key && field->key != key)
        field++;
    return field;
}

const sp_field *sp_field_find(scaleplan_kind kind, scaleplan_field key) {
    const sp_field *field = find_or_end(kind, key);
    return field->key ? field : NULL;
}

scaleplan_field scaleplan_kind_field_at(scaleplan_kind kind, size_t index) {
    const sp_field *field = sp_fields_of(kind);
    for (; field->key && index; index--)
        field++;
    return field->key;
}

const char *scaleplan_kind_name(scaleplan_kind kind) {
    return kinds[known(kind)].name;
}

const char *scaleplan_field_name(scaleplan_kind kind, scaleplan_field field) {
    return find_or_end(kind, field)->name;
}

const char *scaleplan_field_help(scaleplan_kind kind, scaleplan_field field) {
    return find_or_end(kind, field)->help;
}

scaleplan_form scaleplan_field_form(scaleplan_kind kind, scaleplan_field field) {
    return find_or_end(kind, field)->form;
}

bool scaleplan_field_required(scaleplan_kind kind, scaleplan_field field) {
    return find_or_end(kind, field)->required;
}

scaleplan_kind scaleplan_field_child(scaleplan_kind kind, scaleplan_field field) {
    return find_or_end(kind, field)->child;
}

const char *scaleplan_field_choice(scaleplan_kind kind, scaleplan_field field, size_t value) {
    const char *const *choice = find_or_end(kind, field)->choices;
    for (; choice && *choice && value; value--)
        choice++;
    return choice ? *choice : NULL;
}

double scaleplan_field_minimum(scaleplan_kind kind, scaleplan_field field) {
    return find_or_end(kind, field)->minimum;
}

double scaleplan_field_maximum(scaleplan_kind kind, scaleplan_field field) {
    return find_or_end(kind, field)->maximum;
}

double scaleplan_field_default(scaleplan_kind kind, scaleplan_field field) {
    const sp_field *found = find_or_end(kind, field);
    return found->has_fallback ? found->fallback : NAN;
}
