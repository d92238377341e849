/* Records as the core sees them. The public getters serve for the rest. */
#ifndef SCALEPLAN_PROBLEM_RECORD_H
#define SCALEPLAN_PROBLEM_RECORD_H

#include "base/amount.h"
#include "base/names.h"

/* One entry of a list or map. */
typedef struct sp_entry {
    union {
        sp_wide amount;           /* AMOUNTS and COUNTS, both in 1/SP_UNIT; may be 0 */
        const char *text;         /* TEXTS, LABELS */
        scaleplan_record *record; /* RECORD, RECORDS */
    };
    const char *key;
    const struct sp_by_device *by_device;
} sp_entry;

typedef struct sp_by_device {
    size_t count;
    double amounts[];
} sp_by_device;

typedef struct sp_list {
    sp_entry *at;
    size_t count, capacity;
    sp_names *index; /* only for long maps */
} sp_list;

typedef struct sp_value {
    struct sp_value *next;
    scaleplan_field field;
    scaleplan_form form;
    union {
        double number;
        const char *text;
        sp_list list;
    };
} sp_value;

typedef struct sp_tree {
    sp_arena arena;
    scaleplan_record *root;
    scaleplan_error *error;
} sp_tree;

struct scaleplan_record {
    sp_tree *tree;
    scaleplan_record *parent;
    sp_value *values;
    const char *default_id;
    uint64_t tag;
    uint32_t index;        /* in its parent's list */
    scaleplan_field field; /* of its parent */
    scaleplan_kind kind;
};

struct scaleplan_problem {
    sp_tree tree;
};
struct scaleplan_plan {
    sp_tree tree;
};
struct scaleplan_report {
    sp_tree tree;
};
struct scaleplan_tracker {
    sp_tree tree;
};

static inline sp_value *sp_record_value(const scaleplan_record *record, scaleplan_field field) {
    sp_value *value = record ? record->values : NULL;
    while (value && value->field != field)
        value = value->next;
    return value;
}

/* A list or map field of the record's kind; empty if it is unset or `record` is NULL. */
static inline sp_list sp_record_list(const scaleplan_record *record, scaleplan_field field) {
    const sp_value *value = sp_record_value(record, field);
    return value ? value->list : (sp_list){0};
}

/* Gives each tree the other's records and memory. Afterwards `other` is fit only to be freed. */
void sp_tree_swap(sp_tree *tree, sp_tree *other);
/* A map's entry, or NULL. */
sp_entry *sp_list_find(sp_list map, const char *key);
/* A map's amount, or 0. */
sp_wide sp_record_amount(const scaleplan_record *record, scaleplan_field field, const char *key);
/* An INTEGER or CHOICE field, with "no limit" as SP_UNLIMITED and no default as 0. */
#define SP_UNLIMITED ((int64_t)1 << 60)
int64_t sp_record_integer(const scaleplan_record *record, scaleplan_field field);
/* The problem's policy; an empty one, which reads as the defaults, if it has none. */
const scaleplan_record *sp_problem_policy(const scaleplan_problem *problem);

#endif
