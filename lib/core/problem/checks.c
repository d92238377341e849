#include "problem/checks.h"

#include "base/phrase.h"
#include "problem/fields.h"
#include "problem/selection.h"

#include <string.h>

/* Totals of copies then fit a double exactly. */
#define MOST_COPIES 1e15
/* A plan lists the shares on each device. */
#define MOST_DEVICES 4096
/* Each node that is filled keeps count of each kind. */
#define MOST_DEVICE_KINDS 256

bool scaleplan_problem_is_device(const scaleplan_problem *problem, const char *resource) {
    static const char *const usual[] = {"GPU", "TPU", "neuron_cores", "NPU", "HPU"};
    const sp_value *listed = sp_record_value(sp_problem_policy(problem), SCALEPLAN_FIELD_DEVICES);
    size_t count = listed ? listed->list.count : sizeof usual / sizeof *usual;
    for (size_t i = 0; resource && i < count; i++) {
        const char *device = listed ? listed->list.at[i].text : usual[i];
        if (*resource == *device && strcmp(resource, device) == 0)
            return true;
    }
    return false;
}

static scaleplan_error *check_demand(const scaleplan_problem *problem,
                                     const scaleplan_record *demand) {
    sp_list needs = sp_record_list(demand, SCALEPLAN_FIELD_RESOURCES);
    for (size_t i = 0; i < needs.count; i++) {
        int64_t amount = (int64_t)needs.at[i].amount;
        if (amount > SP_UNIT && amount % SP_UNIT &&
            scaleplan_problem_is_device(problem, needs.at[i].key))
            return SP_INVALID(demand, RESOURCES, needs.at[i].key,
                              "more than one device must be a whole number, not %s. Ask for %lld "
                              "or %lld, or for a share under 1.",
                              sp_number(sp_amount_to_number(amount)).text,
                              (long long)(amount / SP_UNIT), (long long)(amount / SP_UNIT + 1));
    }
    for (size_t f = 0; demand->field == SCALEPLAN_FIELD_FLOORS && f < SP_RULE_FIELD_COUNT; f++)
        if (sp_record_list(demand, sp_rule_field(f)).count)
            return sp_error_at(SCALEPLAN_ERROR_INVALID, demand, sp_rule_field(f), NULL,
                               "a floor takes no spread, affinity or anti_affinity. Give a floor "
                               "with a selector for each domain, or use max_per_node.");
    if (demand->field == SCALEPLAN_FIELD_BUNDLES &&
        sp_record_integer(demand, SCALEPLAN_FIELD_PRIORITY))
        return SP_INVALID(demand, PRIORITY, NULL,
                          "a bundle has the priority of its gang. Move it there.");
    return NULL;
}

static scaleplan_error *check_devices(const scaleplan_problem *problem,
                                      const scaleplan_record *host, scaleplan_field field) {
    sp_list offered = sp_record_list(host, field);
    for (size_t i = 0; i < offered.count; i++)
        if (offered.at[i].amount > (sp_wide)MOST_DEVICES * SP_UNIT &&
            scaleplan_problem_is_device(problem, offered.at[i].key))
            return sp_error_at(SCALEPLAN_ERROR_LIMIT, host, field, offered.at[i].key,
                               "a node may have at most %d devices of one kind. If this is no "
                               "device, leave it out of policy.devices.",
                               MOST_DEVICES);
    return NULL;
}

static scaleplan_error *check_type(const scaleplan_problem *problem, const scaleplan_record *type) {
    long long min = sp_record_integer(type, SCALEPLAN_FIELD_MIN);
    long long max = sp_record_integer(type, SCALEPLAN_FIELD_MAX);
    if (min > max)
        return SP_INVALID(type, MIN, NULL, "the min, %lld, is above the max, %lld. Change one.",
                          min, max);
    const char *field = scaleplan_record_text(type, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    const sp_entry *label =
        sp_list_find(sp_record_list(type, SCALEPLAN_FIELD_LABELS), SP_ACCELERATOR_LABEL);
    if (field && label && strcmp(field, label->text) != 0)
        return SP_INVALID(type, ACCELERATOR_TYPE, NULL,
                          "it is %s, but the label " SP_ACCELERATOR_LABEL " says %s. Keep one.",
                          field, label->text);
    scaleplan_error *error = check_devices(problem, type, SCALEPLAN_FIELD_RESOURCES);
    return error ? error : check_devices(problem, type, SCALEPLAN_FIELD_REPLICA_RESOURCES);
}

static scaleplan_error *check_node(const scaleplan_problem *problem, const scaleplan_record *node) {
    sp_list used = sp_record_list(node, SCALEPLAN_FIELD_USED);
    bool has_workloads = sp_record_list(node, SCALEPLAN_FIELD_WORKLOADS).count != 0;
    for (size_t i = 0; i < used.count; i++) {
        if (has_workloads && used.at[i].amount)
            return SP_INVALID(node, USED, NULL,
                              "the node has both used and workloads. Keep one of them.");
        if (used.at[i].by_device && !scaleplan_problem_is_device(problem, used.at[i].key))
            return SP_INVALID(node, USED, used.at[i].key,
                              "only a device has a list of amounts. Give a total, or add it to "
                              "policy.devices.");
    }
    return check_devices(problem, node, SCALEPLAN_FIELD_RESOURCES);
}

static scaleplan_error *check_condition(const scaleplan_record *condition) {
    int64_t test = sp_record_integer(condition, SCALEPLAN_FIELD_OPERATOR);
    if ((test == SCALEPLAN_OPERATOR_GT || test == SCALEPLAN_OPERATOR_LT) &&
        !scaleplan_record_has(condition, SCALEPLAN_FIELD_NUMBER))
        return SP_INVALID(condition, NUMBER, NULL, "gt and lt need a number. Give one.");
    return NULL;
}

static scaleplan_error *check_policy(const scaleplan_record *policy) {
    if (sp_record_list(policy, SCALEPLAN_FIELD_DEVICES).count > MOST_DEVICE_KINDS)
        return sp_error_at(SCALEPLAN_ERROR_LIMIT, policy, SCALEPLAN_FIELD_DEVICES, NULL,
                           "the list is past the limit of %d names. List only resources that "
                           "work takes fractions of.",
                           MOST_DEVICE_KINDS);
    return NULL;
}

static scaleplan_error *check_meaning(const scaleplan_problem *problem,
                                      const scaleplan_record *record) {
    switch (record->kind) {
    case SCALEPLAN_KIND_DEMAND:
    case SCALEPLAN_KIND_WORKLOAD:
        return check_demand(problem, record);
    case SCALEPLAN_KIND_NODE_TYPE:
        return check_type(problem, record);
    case SCALEPLAN_KIND_NODE:
        return check_node(problem, record);
    case SCALEPLAN_KIND_POLICY:
        return check_policy(record);
    case SCALEPLAN_KIND_CONDITION:
        return check_condition(record);
    default:
        return NULL;
    }
}

static scaleplan_error *check_record(const scaleplan_problem *problem,
                                     const scaleplan_record *record) {
    scaleplan_error *error = NULL;
    for (const sp_field *field = sp_fields_of(record->kind); field->key && !error; field++) {
        if (field->required && !sp_record_value(record, field->key))
            return sp_error_at(SCALEPLAN_ERROR_INVALID, record, SCALEPLAN_FIELD_NONE, NULL,
                               "a %s needs \"%s\". Add it.", scaleplan_kind_name(record->kind),
                               field->name);
        sp_list children = sp_record_list(field->child ? record : NULL, field->key);
        for (size_t i = 0; i < children.count && !error; i++)
            error = check_record(problem, children.at[i].record);
    }
    return error ? error : check_meaning(problem, record);
}

scaleplan_error *sp_check_records(const scaleplan_problem *problem) {
    return check_record(problem, problem->tree.root);
}

typedef struct work_check {
    sp_arena *arena;
    const sp_cluster *cluster;
    sp_names ids;
    double copies;
} work_check;

static scaleplan_error *check_id(work_check *check, const scaleplan_record *work) {
    const char *id = scaleplan_record_text(work, SCALEPLAN_FIELD_ID);
    size_t number = check->ids.count;
    if (sp_names_put(check->arena, &check->ids, id, number) != number)
        return SP_INVALID(work, ID, NULL,
                          "the id \"%s\" is used twice; demands, gangs, bundles and floors share "
                          "one set of ids. Give this one another.",
                          id);
    if (strncmp(id, "min:", 4) == 0 &&
        sp_names_find(&check->cluster->type_names, id + 4) != SP_NONE)
        return SP_INVALID(work, ID, NULL, "plans use the id \"%s\" for that type's min. Rename it.",
                          id);
    check->copies += (double)sp_record_integer(work, SCALEPLAN_FIELD_COUNT);
    if (check->copies > MOST_COPIES)
        return sp_error_at(SCALEPLAN_ERROR_LIMIT, work, SCALEPLAN_FIELD_COUNT, NULL,
                           "the counts add up to more than 1e15. Ask for less.");
    return NULL;
}

static scaleplan_error *check_placed(const work_check *check, const scaleplan_record *gang) {
    sp_list placed = sp_record_list(gang, SCALEPLAN_FIELD_PLACED);
    for (size_t i = 0; i < placed.count; i++)
        if (sp_names_find(&check->cluster->node_ids, placed.at[i].text) == SP_NONE)
            return SP_INVALID(gang, PLACED, NULL,
                              "there is no node \"%s\". List it under nodes, or drop it here.",
                              placed.at[i].text);
    return NULL;
}

static scaleplan_error *check_list(work_check *check, const scaleplan_record *parent,
                                   scaleplan_field field) {
    sp_list list = sp_record_list(parent, field);
    scaleplan_error *error = NULL;
    for (size_t i = 0; i < list.count && !error; i++) {
        const scaleplan_record *work = list.at[i].record;
        error = check_id(check, work);
        if (!error && field == SCALEPLAN_FIELD_GANGS)
            error = check_list(check, work, SCALEPLAN_FIELD_BUNDLES);
        if (!error)
            error = check_placed(check, work);
    }
    return error;
}

scaleplan_error *sp_check_work(sp_arena *arena, sp_cluster *cluster) {
    static const scaleplan_field lists[] = {SCALEPLAN_FIELD_DEMANDS, SCALEPLAN_FIELD_GANGS,
                                            SCALEPLAN_FIELD_FLOORS};
    sp_mark mark = sp_arena_mark(arena);
    work_check check = {.arena = arena, .cluster = cluster};
    scaleplan_error *error = NULL;
    for (size_t i = 0; i < sizeof lists / sizeof *lists && !error; i++)
        error = check_list(&check, cluster->problem->tree.root, lists[i]);
    sp_arena_rewind(arena, mark);
    return error ? error : sp_check_topology(arena, cluster, check.copies);
}
