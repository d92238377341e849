/* A problem with its nodes taken away, and their work waiting. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <scaleplan/sim.h>

#include "io/what_if/id_label.h"
#include "sim/key.h"
#include "text/names.h"

typedef struct unpacking {
    const scaleplan_problem *from;
    scaleplan_record *root;
    scaleplan_record *as_demand; /* scratch: a workload without what only workloads have */
    txt_names types, ids, keys;
    txt_buffer text;
    bool failed;
} unpacking;

static void reserve_ids(unpacking *work, const scaleplan_record *owner, scaleplan_field list) {
    for (size_t i = 0; i < scaleplan_record_count(owner, list); i++) {
        const scaleplan_record *record = scaleplan_record_at(owner, list, i);
        work->failed |=
            txt_names_add(&work->ids, scaleplan_record_text(record, SCALEPLAN_FIELD_ID)) ==
            TXT_NONE;
        reserve_ids(work, record, SCALEPLAN_FIELD_BUNDLES);
    }
}

/* Workloads may repeat an id, and demands may not. */
static void name_demand(unpacking *work, scaleplan_record *demand, const char *id) {
    txt_truncate(&work->text, 0);
    txt_put(&work->text, id);
    while (!work->text.failed && txt_names_find(&work->ids, txt_string(&work->text)) != TXT_NONE)
        txt_printf(&work->text, "#%zu", work->ids.count);
    work->failed |= txt_names_add(&work->ids, txt_string(&work->text)) == TXT_NONE;
    scaleplan_record_set_text(demand, SCALEPLAN_FIELD_ID, txt_string(&work->text));
}

/* The index of the demand that has this id and shape, or that is to have them. Running and waiting
 * copies must be one demand, or its max_per_node would not keep them apart. */
static size_t index_of(unpacking *work, const scaleplan_record *record) {
    scaleplan_field field = SCALEPLAN_FIELD_NONE;
    for (size_t i = 0; (field = scaleplan_kind_field_at(SCALEPLAN_KIND_DEMAND, i)); i++)
        scaleplan_record_clear(work->as_demand, field);
    work->failed |= scaleplan_record_merge(work->as_demand, record) != SCALEPLAN_OK;
    txt_truncate(&work->text, 0);
    sim_put_shape_key(&work->text, work->as_demand);
    txt_put(&work->text, scaleplan_record_text(record, SCALEPLAN_FIELD_ID));
    size_t index = txt_names_add(&work->keys, txt_string(&work->text));
    work->failed |= index == TXT_NONE;
    return index;
}

static void add_workload(unpacking *work, const scaleplan_record *workload) {
    const char *id = scaleplan_record_text(workload, SCALEPLAN_FIELD_ID);
    size_t known = work->keys.count, number = index_of(work, workload);
    if (number == known) {
        scaleplan_record *demand = scaleplan_record_add(work->root, SCALEPLAN_FIELD_DEMANDS);
        scaleplan_record_merge(demand, workload);
        name_demand(work, demand, id ? id : "workload");
    } else if (number < known) {
        scaleplan_record *demand = scaleplan_record_at(work->root, SCALEPLAN_FIELD_DEMANDS, number);
        scaleplan_record_set_number(demand, SCALEPLAN_FIELD_COUNT,
                                    scaleplan_record_number(demand, SCALEPLAN_FIELD_COUNT) +
                                        scaleplan_record_number(workload, SCALEPLAN_FIELD_COUNT));
    }
}

/* Shares on several devices become that many whole devices, since a demand holds only one share. */
static double lump_amount(const unpacking *work, const scaleplan_record *record,
                          scaleplan_field field, size_t index) {
    double amount = scaleplan_record_amount_at(record, field, index), touched = 0;
    if (!scaleplan_problem_is_device(work->from, scaleplan_record_key_at(record, field, index)))
        return amount;
    size_t count = 0;
    const double *each = scaleplan_record_device_amounts_at(record, field, index, &count);
    for (size_t device = 0; device < count; device++)
        touched += each[device] > 0;
    touched = fmax(touched, ceil(amount));
    return touched > 1 ? touched : amount;
}

/* Work that is known only by its total stays together, on a node of the same kind. */
static void add_lump(unpacking *work, const scaleplan_record *node, const scaleplan_record *amounts,
                     scaleplan_field field, const scaleplan_record *type) {
    scaleplan_record *demand = scaleplan_record_add(work->root, SCALEPLAN_FIELD_DEMANDS);
    name_demand(work, demand, scaleplan_record_text(node, SCALEPLAN_FIELD_ID));
    bool uses_device = false;
    for (size_t i = 0; i < scaleplan_record_count(amounts, field); i++) {
        const char *resource = scaleplan_record_key_at(amounts, field, i);
        double amount = lump_amount(work, amounts, field, i);
        scaleplan_record_set_amount(demand, SCALEPLAN_FIELD_RESOURCES, resource, amount);
        uses_device |= amount > 0 && scaleplan_problem_is_device(work->from, resource);
    }
    if (uses_device && scaleplan_record_has(type, SCALEPLAN_FIELD_ACCELERATOR_TYPE))
        scaleplan_record_set_text(demand, SCALEPLAN_FIELD_ACCELERATOR_TYPE,
                                  scaleplan_record_text(type, SCALEPLAN_FIELD_ACCELERATOR_TYPE));
    const scaleplan_record *tainted =
        scaleplan_record_has(node, SCALEPLAN_FIELD_TAINTS) ? node : type;
    for (size_t i = 0; i < scaleplan_record_count(tainted, SCALEPLAN_FIELD_TAINTS); i++)
        scaleplan_record_merge(scaleplan_record_add(demand, SCALEPLAN_FIELD_TOLERATIONS),
                               scaleplan_record_at(tainted, SCALEPLAN_FIELD_TAINTS, i));
}

static bool stays(const scaleplan_record *node) {
    return scaleplan_record_flag(node, SCALEPLAN_FIELD_HEAD) ||
           scaleplan_record_flag(node, SCALEPLAN_FIELD_PROTECTED);
}

static void add_workloads_of(unpacking *work, const scaleplan_record *node) {
    for (size_t i = 0; i < scaleplan_record_count(node, SCALEPLAN_FIELD_WORKLOADS); i++) {
        const scaleplan_record *workload = scaleplan_record_at(node, SCALEPLAN_FIELD_WORKLOADS, i);
        if (!scaleplan_record_flag(workload, SCALEPLAN_FIELD_DAEMON) &&
            !scaleplan_record_flag(workload, SCALEPLAN_FIELD_TERMINATING))
            add_workload(work, workload);
    }
}

/* A busy node that says nothing of its work is taken to be full. */
static void add_rest_of(unpacking *work, const scaleplan_record *node) {
    const scaleplan_record *type = scaleplan_record_at(
        work->root, SCALEPLAN_FIELD_NODE_TYPES,
        txt_names_find(&work->types, scaleplan_record_text(node, SCALEPLAN_FIELD_TYPE)));
    double used = 0;
    for (size_t i = 0; i < scaleplan_record_count(node, SCALEPLAN_FIELD_USED); i++)
        used += scaleplan_record_amount_at(node, SCALEPLAN_FIELD_USED, i);
    if (used > 0)
        add_lump(work, node, node, SCALEPLAN_FIELD_USED, type);
    else if (!scaleplan_record_has(node, SCALEPLAN_FIELD_USED) &&
             !scaleplan_record_has(node, SCALEPLAN_FIELD_WORKLOADS) &&
             !scaleplan_record_has(node, SCALEPLAN_FIELD_IDLE_S) &&
             scaleplan_record_number(node, SCALEPLAN_FIELD_STATE) == SCALEPLAN_STATE_RUNNING)
        add_lump(work, node, scaleplan_record_has(node, SCALEPLAN_FIELD_RESOURCES) ? node : type,
                 SCALEPLAN_FIELD_RESOURCES, type);
}

/* What paces one round, or ties work to today's nodes, has no place in a fresh start. */
static void forget_today(unpacking *work) {
    scaleplan_record *policy = scaleplan_record_add(work->root, SCALEPLAN_FIELD_POLICY);
    scaleplan_record_clear(policy, SCALEPLAN_FIELD_MAX_LAUNCH);
    scaleplan_record_clear(policy, SCALEPLAN_FIELD_SCHEDULER);
    scaleplan_record_clear(policy, SCALEPLAN_FIELD_CONSOLIDATE);
    scaleplan_record_clear(work->root, SCALEPLAN_FIELD_NODES);
    for (size_t i = 0; i < scaleplan_record_count(work->root, SCALEPLAN_FIELD_NODE_TYPES); i++) {
        scaleplan_record *type = scaleplan_record_at(work->root, SCALEPLAN_FIELD_NODE_TYPES, i);
        scaleplan_record_clear(type, SCALEPLAN_FIELD_ORDERED);
        scaleplan_record_clear(type, SCALEPLAN_FIELD_AVAILABLE);
        work->failed |=
            txt_names_add(&work->types, scaleplan_record_text(type, SCALEPLAN_FIELD_NAME)) ==
            TXT_NONE;
    }
    for (size_t i = 0; i < scaleplan_record_count(work->root, SCALEPLAN_FIELD_GANGS); i++)
        scaleplan_record_clear(scaleplan_record_at(work->root, SCALEPLAN_FIELD_GANGS, i),
                               SCALEPLAN_FIELD_PLACED);
}

static const char *label_of(const scaleplan_record *record, const char *key) {
    return scaleplan_record_text_at(record, SCALEPLAN_FIELD_LABELS,
                                    scaleplan_record_find(record, SCALEPLAN_FIELD_LABELS, key));
}

/* The values of `key` on today's nodes for which there is a type that could hold the demand. */
static size_t count_domains(unpacking *work, const scaleplan_record *demand, const char *key) {
    const scaleplan_record *from = scaleplan_problem_root(work->from), *each;
    txt_names offered = {0}, today = {0};
    for (size_t i = 0; (each = scaleplan_record_at(from, SCALEPLAN_FIELD_NODE_TYPES, i)); i++) {
        const char *value = label_of(each, key);
        if (value && txt_names_find(&offered, value) == TXT_NONE &&
            scaleplan_record_number(each, SCALEPLAN_FIELD_MAX) != 0 &&
            scaleplan_demand_fit(demand, each, NULL) == SCALEPLAN_FIT_YES)
            work->failed |= txt_names_add(&offered, value) == TXT_NONE;
    }
    for (size_t i = 0; today.count < offered.count &&
                       (each = scaleplan_record_at(from, SCALEPLAN_FIELD_NODES, i));
         i++) {
        const scaleplan_record *type = scaleplan_record_at(
            from, SCALEPLAN_FIELD_NODE_TYPES,
            txt_names_find(&work->types, scaleplan_record_text(each, SCALEPLAN_FIELD_TYPE)));
        const char *value = label_of(each, key) ? label_of(each, key) : label_of(type, key);
        if (type && value && txt_names_find(&offered, value) != TXT_NONE)
            work->failed |= txt_names_add(&today, value) == TXT_NONE;
    }
    size_t count = today.count;
    txt_names_free(&offered);
    txt_names_free(&today);
    return count;
}

/* A domain exists only while it has a node, so with none left one zone would satisfy any spread. */
static void keep_domains(unpacking *work, const scaleplan_record *owner, scaleplan_field list) {
    scaleplan_record *demand, *rule;
    for (size_t i = 0; (demand = scaleplan_record_at(owner, list, i)); i++) {
        keep_domains(work, demand, SCALEPLAN_FIELD_BUNDLES);
        for (size_t j = 0; (rule = scaleplan_record_at(demand, SCALEPLAN_FIELD_SPREAD, j)); j++) {
            double count = (double)count_domains(work, demand,
                                                 scaleplan_record_text(rule, SCALEPLAN_FIELD_KEY));
            if (count > scaleplan_record_number(rule, SCALEPLAN_FIELD_MIN_DOMAINS))
                scaleplan_record_set_number(rule, SCALEPLAN_FIELD_MIN_DOMAINS, count);
        }
    }
}

static void unpack(unpacking *work) {
    const scaleplan_record *from = scaleplan_problem_root(work->from);
    size_t count = scaleplan_record_count(from, SCALEPLAN_FIELD_NODES);
    forget_today(work);
    reserve_ids(work, from, SCALEPLAN_FIELD_DEMANDS);
    reserve_ids(work, from, SCALEPLAN_FIELD_GANGS);
    reserve_ids(work, from, SCALEPLAN_FIELD_FLOORS);
    for (size_t i = 0; i < scaleplan_record_count(from, SCALEPLAN_FIELD_DEMANDS); i++)
        index_of(work, scaleplan_record_at(from, SCALEPLAN_FIELD_DEMANDS, i));
    for (size_t i = 0; i < count; i++) {
        const scaleplan_record *node = scaleplan_record_at(from, SCALEPLAN_FIELD_NODES, i);
        if (stays(node))
            scaleplan_record_merge(scaleplan_record_add(work->root, SCALEPLAN_FIELD_NODES), node);
        else
            add_workloads_of(work, node);
    }
    for (size_t i = 0; i < count; i++)
        if (!stays(scaleplan_record_at(from, SCALEPLAN_FIELD_NODES, i)))
            add_rest_of(work, scaleplan_record_at(from, SCALEPLAN_FIELD_NODES, i));
    keep_domains(work, work->root, SCALEPLAN_FIELD_DEMANDS);
    keep_domains(work, work->root, SCALEPLAN_FIELD_GANGS);
}

static double price_today(unpacking *work, scaleplan_status *status, scaleplan_error **error) {
    const scaleplan_record *from = scaleplan_problem_root(work->from);
    double *prices = calloc(work->types.count + 1, sizeof *prices), total = 0;
    bool estimated = false;
    *status = prices ? scaleplan_problem_prices(work->from, prices, &estimated, error)
                     : txt_no_memory(error);
    for (size_t i = 0; prices && i < scaleplan_record_count(from, SCALEPLAN_FIELD_NODES); i++) {
        const scaleplan_record *node = scaleplan_record_at(from, SCALEPLAN_FIELD_NODES, i);
        size_t type =
            txt_names_find(&work->types, scaleplan_record_text(node, SCALEPLAN_FIELD_TYPE));
        total += type == TXT_NONE ? 0 : prices[type];
    }
    free(prices);
    return round(total * 1e9) / 1e9;
}

scaleplan_status scaleplan_problem_unpack(const scaleplan_problem *problem,
                                          scaleplan_problem **unpacked, double *price,
                                          scaleplan_error **error) {
    *unpacked = NULL;
    scaleplan_status status = scaleplan_problem_validate(problem, error);
    if (status != SCALEPLAN_OK)
        return status;
    /* Workloads of one id that differ become demands of several. */
    scaleplan_problem *labelled = scaleplan_problem_clone(problem);
    bool ready = labelled && io_label_with_ids(scaleplan_problem_root(labelled)) &&
                 scaleplan_record_status(scaleplan_problem_root(labelled), NULL) == SCALEPLAN_OK;
    scaleplan_problem *result = ready ? scaleplan_problem_clone(labelled) : NULL;
    unpacking work = {.from = ready ? labelled : problem,
                      .root = scaleplan_problem_root(result),
                      .failed = !result};
    scaleplan_problem *scratch = scaleplan_problem_new(NULL);
    work.as_demand = scaleplan_record_add(scaleplan_problem_root(scratch), SCALEPLAN_FIELD_DEMANDS);
    unpack(&work);
    scaleplan_problem_free(scratch);
    status = work.failed || work.text.failed ? txt_no_memory(error)
                                             : scaleplan_record_status(work.root, error);
    if (status == SCALEPLAN_OK && price)
        *price = price_today(&work, &status, error);
    scaleplan_problem_free(labelled);
    txt_names_free(&work.types);
    txt_names_free(&work.ids);
    txt_names_free(&work.keys);
    txt_buffer_free(&work.text);
    if (status == SCALEPLAN_OK)
        *unpacked = result;
    else
        scaleplan_problem_free(result);
    return status;
}
