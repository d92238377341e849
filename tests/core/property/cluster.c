#include "core/property/cluster.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

scaleplan_record *entry_named(record_ref owner, scaleplan_field list, scaleplan_field key,
                              const char *name) {
    for (size_t i = 0; i < scaleplan_record_count(owner, list); i++) {
        scaleplan_record *entry = scaleplan_record_at(owner, list, i);
        const char *text = scaleplan_record_text(entry, key);
        if (text && strcmp(text, name) == 0)
            return entry;
    }
    return NULL;
}

double count_of(record_ref entry) {
    return entry ? NUMBER(entry, COUNT) : 0;
}

bool is_busy(record_ref node) {
    for (size_t i = 0; i < COUNT(node, USED); i++)
        if (scaleplan_record_amount_at(node, SCALEPLAN_FIELD_USED, i) > 0)
            return true;
    for (size_t i = 0; i < COUNT(node, WORKLOADS); i++)
        if (!FLAG(AT(node, WORKLOADS, i), DAEMON))
            return true;
    double state = NUMBER(node, STATE);
    return !HAS(node, IDLE_S) &&
           (state == SCALEPLAN_STATE_RUNNING || state == SCALEPLAN_STATE_FAILED);
}

bool same_replica(record_ref a, record_ref b) {
    return a == b ||
           (HAS(a, REPLICA) && HAS(b, REPLICA) && strcmp(TEXT(a, REPLICA), TEXT(b, REPLICA)) == 0 &&
            strcmp(TEXT(a, TYPE), TEXT(b, TYPE)) == 0);
}

bool any_host(record_ref problem, record_ref node, bool (*test)(record_ref host)) {
    for (size_t i = 0; i < COUNT(problem, NODES); i++)
        if (same_replica(node, AT(problem, NODES, i)) && test(AT(problem, NODES, i)))
            return true;
    return false;
}

bool leads_replica(record_ref problem, size_t node) {
    record_ref host = AT(problem, NODES, node);
    for (size_t i = 0; HAS(host, REPLICA) && i < node; i++)
        if (same_replica(host, AT(problem, NODES, i)))
            return false;
    return true;
}

double listed_replicas(record_ref problem, record_ref type) {
    double count = 0;
    for (size_t i = 0; i < COUNT(problem, NODES); i++) {
        record_ref node = AT(problem, NODES, i);
        count += strcmp(TEXT(node, TYPE), TEXT(type, NAME)) == 0 && !FLAG(node, HEAD) &&
                 leads_replica(problem, i);
    }
    return count;
}

double unlisted_replicas(record_ref problem, record_ref plan, record_ref type) {
    if (!HAS(type, ORDERED))
        return 0;
    return fmax(NUMBER(type, ORDERED) - listed_replicas(problem, type), 0) -
           count_of(NAMED(plan, CANCEL, TYPE, TEXT(type, NAME)));
}

static bool has_rules(record_ref record) {
    const scaleplan_field lists[] = {SCALEPLAN_FIELD_DEMANDS, SCALEPLAN_FIELD_GANGS,
                                     SCALEPLAN_FIELD_BUNDLES, SCALEPLAN_FIELD_NODES,
                                     SCALEPLAN_FIELD_WORKLOADS};
    for (size_t list = 0; list < sizeof lists / sizeof lists[0]; list++)
        for (size_t i = 0; i < scaleplan_record_count(record, lists[list]); i++)
            if (has_rules(scaleplan_record_at(record, lists[list], i)))
                return true;
    return HAS(record, SPREAD) || HAS(record, AFFINITY) || HAS(record, ANTI_AFFINITY);
}

/* As Kubernetes reports a node: with a hostname, and with its own resources, of which a daemon
 * takes some. The tests' limits count CPU, and the verifier gives no replica resources to such a
 * node. Where rules select work, a daemon that no plan could foresee would change the problem. */
static void add_real_details(scaleplan_record *node, record_ref type, bool with_daemon) {
    SET_LABEL(node, "kubernetes.io/hostname", TEXT(node, ID));
    if (HAS(type, REPLICA_RESOURCES))
        return;
    for (size_t i = 0; i < COUNT(type, RESOURCES); i++)
        SET_AMOUNT(node, RESOURCES, scaleplan_record_key_at(type, SCALEPLAN_FIELD_RESOURCES, i),
                   scaleplan_record_amount_at(type, SCALEPLAN_FIELD_RESOURCES, i));
    SET_AMOUNT(node, RESOURCES, "attachable-volumes", 25);
    if (!with_daemon)
        return;
    SET_AMOUNT(node, RESOURCES, "memory", AMOUNT(type, RESOURCES, "memory") + (1 << 28));
    scaleplan_record *daemon = ADD(node, WORKLOADS);
    SET_TEXT(daemon, ID, "kube-proxy");
    SET_AMOUNT(daemon, RESOURCES, "memory", 1 << 28);
    SET_FLAG(daemon, DAEMON);
}

static void add_pending(scaleplan_record *after, record_ref type, const char *round,
                        size_t replicas) {
    char name[96];
    size_t hosts = (size_t)NUMBER(type, HOSTS);
    bool with_daemon = !has_rules(after);
    for (size_t i = 0; i < replicas * hosts; i++) {
        scaleplan_record *node = ADD(after, NODES);
        snprintf(name, sizeof name, "%s-%s-%zu", TEXT(type, NAME), round, i);
        SET_TEXT(node, ID, name);
        SET_TEXT(node, TYPE, TEXT(type, NAME));
        SET_TEXT(node, STATE, "pending");
        add_real_details(node, type, with_daemon);
        snprintf(name, sizeof name, "%s-%zu", round, i / hosts);
        if (hosts > 1)
            SET_TEXT(node, REPLICA, name);
    }
}

static void drain(scaleplan_record *after, scaleplan_record *node, record_ref before) {
    SET_TEXT(node, STATE, "draining");
    CLEAR(node, WORKLOADS);
    for (size_t i = 0; i < COUNT(before, WORKLOADS); i++) {
        record_ref workload = AT(before, WORKLOADS, i);
        if (FLAG(workload, DAEMON)) {
            scaleplan_record_merge(ADD(node, WORKLOADS), workload);
            continue;
        }
        scaleplan_record *demand = ADD(after, DEMANDS);
        scaleplan_record_merge(demand, workload);
        char id[96];
        snprintf(id, sizeof id, "%s-moved-%zu", TEXT(node, ID), i);
        SET_TEXT(demand, ID, id);
    }
}

scaleplan_problem *applied(const scaleplan_problem *problem, const scaleplan_plan *plan) {
    record_ref before = scaleplan_problem_root(problem), actions = scaleplan_plan_root(plan);
    scaleplan_problem *next = scaleplan_problem_clone(problem);
    scaleplan_record *after = scaleplan_problem_root(next);
    /* The revision grows each round, which keeps the ids of new nodes apart. */
    char round[32];
    snprintf(round, sizeof round, "%ld",
             HAS(before, REVISION) ? strtol(TEXT(before, REVISION), NULL, 10) + 1 : 1);
    SET_TEXT(after, REVISION, round);

    CLEAR(after, NODES);
    for (size_t i = 0; i < COUNT(before, NODES); i++) {
        record_ref node = AT(before, NODES, i);
        if (NAMED(actions, TERMINATE, NODE, TEXT(node, ID)))
            continue;
        scaleplan_record *copy = ADD(after, NODES);
        scaleplan_record_merge(copy, node);
        if (NAMED(actions, DRAIN, NODE, TEXT(node, ID)))
            drain(after, copy, node);
    }
    for (size_t i = 0; i < COUNT(after, NODE_TYPES); i++) {
        scaleplan_record *type = AT(after, NODE_TYPES, i);
        double launched = count_of(NAMED(actions, LAUNCH, TYPE, TEXT(type, NAME)));
        add_pending(after, type, round, (size_t)launched);
        SET_NUMBER(type, AVAILABLE, NUMBER(type, AVAILABLE) - launched);
        if (HAS(type, ORDERED))
            SET_NUMBER(type, ORDERED,
                       listed_replicas(after, type) + unlisted_replicas(before, actions, type));
    }
    return next;
}

bool passes(const scaleplan_problem *problem, const scaleplan_plan *plan, const char *excused) {
    scaleplan_report *report = NULL;
    bool valid = scaleplan_verify(problem, plan, &report, NULL) == SCALEPLAN_OK;
    record_ref root = scaleplan_report_root(report);
    for (size_t i = 0; valid && i < COUNT(root, FINDINGS); i++) {
        const char *code = TEXT(AT(root, FINDINGS, i), CODE), *found = strstr(excused, code);
        valid = found && found[-1] == ' ' && found[strlen(code)] == ' ';
    }
    scaleplan_report_free(report);
    return valid;
}
