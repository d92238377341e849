/* Which nodes may be terminated or drained, and what that leaves of each type. */
#include "verify/check.h"

#include <math.h>

static double idle_time(const check_node *node) {
    const sp_value *idle = sp_record_value(node->record, SCALEPLAN_FIELD_IDLE_S);
    return idle ? idle->number : 0;
}

static void check_timeout(sp_check *check, const check_node *node) {
    const check_type *type = node->replica->type;
    const sp_value *timeout =
        sp_record_value(type ? type->record : NULL, SCALEPLAN_FIELD_IDLE_TIMEOUT_S);
    if (!timeout)
        timeout = sp_record_value(check->policy, SCALEPLAN_FIELD_IDLE_TIMEOUT_S);
    if (node->state == SCALEPLAN_STATE_PENDING)
        sp_check_fault(check, "terminate-reason", "Node %s is terminated as idle, but is pending.",
                       node->id);
    else if (!timeout)
        sp_check_fault(check, "idle-timeout",
                       "Node %s is terminated as idle, but it has no idle_timeout_s.", node->id);
    else if (idle_time(node) < timeout->number)
        sp_check_fault(check, "idle-timeout",
                       "Node %s is terminated after %s s idle, before its timeout of %s s.",
                       node->id, sp_number(idle_time(node)).text, sp_number(timeout->number).text);
}

static void check_termination(sp_check *check, const check_node *node) {
    if (node->busy)
        sp_check_fault(check, "busy", "Node %s is terminated, but %s.", node->id,
                       sp_record_value(node->record, SCALEPLAN_FIELD_IDLE_S)
                           ? "it holds work"
                           : "it has no idle_s to show that it holds no work");
    if (node->state == SCALEPLAN_STATE_DRAINING)
        sp_check_fault(check, "draining", "Node %s is terminated, but is already draining.",
                       node->id);
    else if (node->reason == SCALEPLAN_TERMINATE_IDLE && !node->busy)
        check_timeout(check, node);
    else if ((node->reason == SCALEPLAN_TERMINATE_OUTDATED && !node->replica->outdated) ||
             (node->reason == SCALEPLAN_TERMINATE_FAILED && !node->replica->failed))
        sp_check_fault(check, "terminate-reason", "Node %s is terminated as %s, which it is not.",
                       node->id,
                       node->reason == SCALEPLAN_TERMINATE_FAILED ? "failed" : "outdated");
}

static void check_unchanged(sp_check *check, const check_node *node) {
    const check_type *type = node->replica->type;
    const sp_value *wait =
        sp_record_value(type ? type->record : NULL, SCALEPLAN_FIELD_CONSOLIDATE_AFTER_S);
    if (!wait)
        wait = sp_record_value(scaleplan_record_at(check->policy, SCALEPLAN_FIELD_CONSOLIDATE, 0),
                               SCALEPLAN_FIELD_AFTER_S);
    const sp_value *given = sp_record_value(node->record, SCALEPLAN_FIELD_UNCHANGED_S);
    double unchanged = given ? given->number : 0;
    if (wait && unchanged < wait->number)
        sp_check_fault(check, "drain-early",
                       "Node %s is drained after %s s unchanged, and must wait for %s s.", node->id,
                       sp_number(unchanged).text, sp_number(wait->number).text);
}

static void check_drain(sp_check *check, const check_node *node) {
    check_unchanged(check, node);
    if (node->state == SCALEPLAN_STATE_DRAINING)
        sp_check_fault(check, "draining", "Node %s is drained, but is already draining.", node->id);
    sp_list workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS);
    bool lists_work = false;
    for (size_t i = 0; i < workloads.count; i++) {
        record_ref workload = workloads.at[i].record;
        if (check_flag(workload, SCALEPLAN_FIELD_DAEMON) || node->leaving[i].count == 0)
            continue;
        lists_work = true;
        if (!check_flag(workload, SCALEPLAN_FIELD_MOVABLE))
            sp_check_fault(check, "not-movable",
                           "Node %s is drained, but its workload %s is not movable.", node->id,
                           node->leaving[i].id);
    }
    if (node->busy && !lists_work)
        sp_check_fault(check, "not-movable",
                       "Node %s is drained, but it is busy with work that it does not list.",
                       node->id);
}

static bool must_stay(const check_node *node) {
    return node->busy || node->head || node->is_protected;
}

static void check_hosts(sp_check *check, const check_replica *replica) {
    const check_node *gone = NULL, *stays = NULL;
    for (const check_node *node = replica->hosts; node; node = node->next_host) {
        if (!node->terminated && !node->drained) {
            if (node->state != SCALEPLAN_STATE_DRAINING || must_stay(node))
                stays = node;
            continue;
        }
        gone = node;
        const char *verb = node->terminated ? "terminated" : "drained";
        if (node->head)
            sp_check_fault(check, "head", "Node %s is %s, but is the head.", node->id, verb);
        if (node->is_protected)
            sp_check_fault(check, "protected", "Node %s is %s, but is protected.", node->id, verb);
        if (node->terminated)
            check_termination(check, node);
        else
            check_drain(check, node);
    }
    if (gone && stays)
        sp_check_fault(check, "replica-split", "Node %s goes, but %s of the same replica stays.",
                       gone->id, stays->id);
    else if (gone && replica->terminated && replica->drained)
        sp_check_fault(check, "replica-split",
                       "Some hosts of the replica of node %s are terminated while others drain.",
                       gone->id);
}

static void tally(const check_replica *replica) {
    check_type *type = replica->type;
    bool goes = replica->terminated || replica->drained;
    type->wanted += !replica->draining;
    type->unwanted += !replica->draining && goes;
    if (check_is_out(replica) || replica->outdated)
        return;
    type->toward_min += !goes;
    type->drained_from_min += replica->drained > 0;
    if (goes && !replica->over_limit)
        type->taken_from_min = replica->hosts->id;
}

/* Higher goes sooner over a limit. NaN for a replica that cannot be ranked against its type's
 * others: it may not go, it offers something else, or it is partly pending. */
static double eagerness(const check_replica *replica) {
    if (check_is_out(replica) || replica->outdated ||
        (replica->pending && replica->pending < replica->size) ||
        replica->size != (size_t)replica->type->hosts)
        return NAN;
    double idle = INFINITY;
    for (const check_node *node = replica->hosts; node; node = node->next_host) {
        if (must_stay(node) || node->anchors ||
            sp_record_value(node->record, SCALEPLAN_FIELD_RESOURCES) ||
            sp_record_value(node->record, SCALEPLAN_FIELD_LABELS))
            return NAN;
        if (!replica->pending)
            idle = fmin(idle, idle_time(node));
    }
    return idle;
}

/* Replicas of one type add to the same limits, so the order among them is fixed. */
static void check_order(sp_check *check) {
    const check_replica **next = SP_NEW(check->arena, const check_replica *, check->type_count);
    double *next_eagerness = SP_NEW(check->arena, double, check->type_count);
    for (size_t i = 0; i < check->replica_count; i++) {
        const check_replica *replica = &check->replicas[i];
        if (!replica->type || replica->terminated)
            continue;
        size_t type = (size_t)(replica->type - check->types);
        double rank = eagerness(replica);
        if (rank > next_eagerness[type]) {
            next[type] = replica;
            next_eagerness[type] = rank;
        }
    }
    for (size_t i = 0; i < check->replica_count; i++) {
        const check_replica *replica = &check->replicas[i];
        if (!replica->type || !replica->over_limit)
            continue;
        size_t type = (size_t)(replica->type - check->types);
        double rank = eagerness(replica);
        if (!isnan(rank) && replica->type->cancelled < replica->type->unlisted)
            sp_check_fault(check, "over-limit-order",
                           "Node %s goes as over a limit, before orders of %s are cancelled.",
                           replica->hosts->id, replica->type->name);
        else if (next[type] && rank < next_eagerness[type])
            sp_check_fault(check, "over-limit-order",
                           "Node %s goes as over a limit before %s, which is %s.",
                           replica->hosts->id, next[type]->hosts->id,
                           next[type]->pending ? "pending" : "idle for longer");
    }
}

void sp_check_removals(sp_check *check) {
    bool over_limit = false;
    for (size_t i = 0; i < check->replica_count; i++) {
        const check_replica *replica = &check->replicas[i];
        if (replica->terminated || replica->drained)
            check_hosts(check, replica);
        if (replica->type && !replica->head)
            tally(replica);
        over_limit |= replica->over_limit;
    }
    if (over_limit)
        check_order(check);
}
