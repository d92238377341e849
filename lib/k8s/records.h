/* Short forms of what this folder often asks of records. */
#ifndef SCALEPLAN_K8S_RECORDS_H
#define SCALEPLAN_K8S_RECORDS_H

#include <scaleplan/scaleplan.h>

#include "text/names.h"

#define K8S_COUNT(array) (sizeof(array) / sizeof *(array))

/* NOLINTBEGIN(bugprone-macro-parentheses): `entry` and `key` are declared here */
/* Each record of a list. Leave these loops by `return`, never by `break`. */
#define K8S_EACH(entry, record, field)                                                             \
    for (size_t entry##_index = 0; entry##_index < scaleplan_record_count(record, field);          \
         entry##_index++)                                                                          \
        for (scaleplan_record *entry = scaleplan_record_at(record, field, entry##_index); entry;   \
             entry = NULL)
/* The name of each of a record's resources. */
#define K8S_EACH_RESOURCE(key, record)                                                             \
    for (size_t key##_index = 0;                                                                   \
         key##_index < scaleplan_record_count(record, SCALEPLAN_FIELD_RESOURCES); key##_index++)   \
        for (const char *key =                                                                     \
                 scaleplan_record_key_at(record, SCALEPLAN_FIELD_RESOURCES, key##_index);          \
             key; key = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool k8s_has(const scaleplan_record *record, const char *resource) {
    return scaleplan_record_find(record, SCALEPLAN_FIELD_RESOURCES, resource) != SIZE_MAX;
}

/* 0 if it is absent. */
static inline double k8s_amount(const scaleplan_record *record, const char *resource) {
    size_t index = scaleplan_record_find(record, SCALEPLAN_FIELD_RESOURCES, resource);
    return scaleplan_record_amount_at(record, SCALEPLAN_FIELD_RESOURCES, index);
}

static inline void k8s_set(scaleplan_record *record, const char *resource, double amount) {
    scaleplan_record_set_amount(record, SCALEPLAN_FIELD_RESOURCES, resource, amount);
}

static inline scaleplan_state k8s_state_of(const scaleplan_record *node) {
    return (scaleplan_state)scaleplan_record_number(node, SCALEPLAN_FIELD_STATE);
}

/* Appends a record that knows where it came from. */
static inline scaleplan_record *k8s_add(scaleplan_record *parent, scaleplan_field list,
                                        uint64_t tag) {
    scaleplan_record *record = scaleplan_record_add(parent, list);
    scaleplan_record_set_tag(record, tag);
    return record;
}

/* False without memory. */
static inline bool k8s_remember(txt_names *names, const char *name) {
    return txt_names_add(names, name ? name : "") != TXT_NONE;
}

static inline bool k8s_among(const txt_names *names, const char *name) {
    return txt_names_find(names, name) != TXT_NONE;
}

/* Adds the `key` of each record of a list. Where those are distinct, each one's number is then its
 * index in the list. False without memory. */
static inline bool k8s_index(txt_names *names, const scaleplan_record *root, scaleplan_field list,
                             scaleplan_field key) {
    K8S_EACH(entry, root, list) {
        if (!k8s_remember(names, scaleplan_record_text(entry, key)))
            return false;
    }
    return true;
}

/* Numbers the ids of a valid problem's demands, then gangs, then floors. False without memory. */
static inline bool k8s_index_work(txt_names *ids, const scaleplan_record *problem) {
    return k8s_index(ids, problem, SCALEPLAN_FIELD_DEMANDS, SCALEPLAN_FIELD_ID) &&
           k8s_index(ids, problem, SCALEPLAN_FIELD_GANGS, SCALEPLAN_FIELD_ID) &&
           k8s_index(ids, problem, SCALEPLAN_FIELD_FLOORS, SCALEPLAN_FIELD_ID);
}

/* NULL if none of them has that id. */
static inline const scaleplan_record *
k8s_find_work(const txt_names *ids, const scaleplan_record *problem, const char *id) {
    size_t index = txt_names_find(ids, id);
    size_t demands = scaleplan_record_count(problem, SCALEPLAN_FIELD_DEMANDS);
    size_t gangs = scaleplan_record_count(problem, SCALEPLAN_FIELD_GANGS);
    if (index < demands)
        return scaleplan_record_at(problem, SCALEPLAN_FIELD_DEMANDS, index);
    if (index - demands < gangs)
        return scaleplan_record_at(problem, SCALEPLAN_FIELD_GANGS, index - demands);
    return scaleplan_record_at(problem, SCALEPLAN_FIELD_FLOORS, index - demands - gangs);
}

#endif
