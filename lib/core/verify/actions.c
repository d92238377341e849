/* Reads what the plan does, and checks how much of it one plan may do. */
#include "verify/check.h"

static check_type *read_order(sp_check *check, record_ref entry, const char *list, sp_wide *count) {
    check_type *type = sp_check_type(check, check_text(entry, SCALEPLAN_FIELD_TYPE), list);
    *count = check_integer(entry, SCALEPLAN_FIELD_COUNT, 0);
    if (type && *count == 0)
        sp_check_fault(check, "incomplete", "%s gives %s no count above 0.", list, type->name);
    return type;
}

static void read_orders(sp_check *check) {
    sp_wide count;
    sp_list launches = sp_record_list(check->plan, SCALEPLAN_FIELD_LAUNCH);
    for (size_t i = 0; i < launches.count; i++) {
        check_type *type = read_order(check, launches.at[i].record, "launch", &count);
        if (type)
            type->launched += count;
    }
    sp_list cancellations = sp_record_list(check->plan, SCALEPLAN_FIELD_CANCEL);
    for (size_t i = 0; i < cancellations.count; i++) {
        check_type *type = read_order(check, cancellations.at[i].record, "cancel", &count);
        if (!type)
            continue;
        if (type->cancelled + count > type->unlisted)
            sp_check_fault(check, "cancel",
                           "The plan cancels %s of %s, but only %s are ordered and not yet listed.",
                           sp_check_count(type->cancelled + count).text, type->name,
                           sp_check_count(type->unlisted).text);
        type->cancelled = SP_MIN(type->cancelled + count, type->unlisted);
    }
}

static check_node *read_removal(sp_check *check, record_ref entry, const char *list) {
    check_node *node = sp_check_node(check, check_text(entry, SCALEPLAN_FIELD_NODE), list);
    if (!node || !(node->terminated || node->drained))
        return node;
    sp_check_fault(check, "repeated", "Node %s is terminated or drained more than once.", node->id);
    return NULL;
}

static void read_terminations(sp_check *check) {
    sp_list entries = sp_record_list(check->plan, SCALEPLAN_FIELD_TERMINATE);
    for (size_t i = 0; i < entries.count; i++) {
        record_ref entry = entries.at[i].record;
        check_node *node = read_removal(check, entry, "terminate");
        if (!node)
            continue;
        if (!sp_record_value(entry, SCALEPLAN_FIELD_REASON))
            sp_check_fault(check, "incomplete", "terminate gives node %s no reason.", node->id);
        node->terminated = true;
        node->reason = (scaleplan_terminate_reason)check_integer(entry, SCALEPLAN_FIELD_REASON, 0);
        node->replica->terminated++;
        node->replica->over_limit |= node->reason == SCALEPLAN_TERMINATE_OVER_LIMIT;
    }
}

static void read_leaving_work(sp_check *check, check_node *node) {
    sp_list workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS);
    node->leaving = SP_NEW(check->arena, check_work, workloads.count);
    sp_names seen = {0}, repeated = {0};
    for (size_t i = 0; i < workloads.count; i++) {
        check_work *work = &node->leaving[i];
        sp_check_read_work(check, work, workloads.at[i].record);
        if (sp_names_put(check->arena, &seen, work->id, i) != i)
            sp_names_put(check->arena, &repeated, work->id, i);
    }
    for (size_t i = 0; i < workloads.count; i++)
        if (sp_names_find(&repeated, node->leaving[i].id) == SP_NONE)
            sp_names_put(check->arena, &node->leaving_ids, node->leaving[i].id, i);
}

static void read_drains(sp_check *check) {
    sp_list entries = sp_record_list(check->plan, SCALEPLAN_FIELD_DRAIN);
    for (size_t i = 0; i < entries.count; i++) {
        check_node *node = read_removal(check, entries.at[i].record, "drain");
        if (!node)
            continue;
        node->drained = true;
        node->replica->drained++;
        read_leaving_work(check, node);
    }
}

static void check_pace(sp_check *check, scaleplan_field field, const char *code, const char *verb,
                       sp_wide nodes, sp_wide replicas) {
    sp_wide most = check_integer(check->policy, field, CHECK_HUGE);
    if (nodes > most && (replicas > 1 || most == 0))
        sp_check_fault(
            check, code, "The plan %s %s nodes, and %s is %s.", verb, sp_check_count(nodes).text,
            scaleplan_field_name(SCALEPLAN_KIND_POLICY, field), sp_check_count(most).text);
}

static void check_launches(sp_check *check) {
    sp_wide nodes = 0, replicas = 0;
    for (size_t i = 0; i < check->type_count; i++) {
        const check_type *type = &check->types[i];
        if (type->launched == 0)
            continue;
        replicas += type->launched;
        nodes += type->launched * type->hosts;
        sp_wide available = check_integer(type->record, SCALEPLAN_FIELD_AVAILABLE, CHECK_HUGE);
        if (type->launched > available)
            sp_check_fault(check, "available", "The plan launches %s of %s, and %s can be had.",
                           sp_check_count(type->launched).text, type->name,
                           sp_check_count(available).text);
    }
    check_pace(check, SCALEPLAN_FIELD_MAX_LAUNCH, "max-launch", "launches", nodes, replicas);
}

static void check_quota_budgets(sp_check *check) {
    sp_list quotas = sp_record_list(check->problem, SCALEPLAN_FIELD_QUOTAS);
    size_t *nodes = SP_NEW(check->arena, size_t, quotas.count);
    size_t *replicas = SP_NEW(check->arena, size_t, quotas.count);
    for (const check_replica *replica = check->replicas;
         replica < check->replicas + check->replica_count; replica++) {
        for (size_t i = 0; replica->type && i < replica->type->quotas.count; i++) {
            nodes[replica->type->quotas.at[i]] += replica->terminated + replica->drained;
            replicas[replica->type->quotas.at[i]] += replica->terminated || replica->drained;
        }
    }
    for (size_t q = 0; q < quotas.count; q++) {
        sp_wide most =
            check_integer(quotas.at[q].record, SCALEPLAN_FIELD_MAX_TERMINATE, CHECK_HUGE);
        if ((sp_wide)nodes[q] > most && (replicas[q] > 1 || most == 0))
            sp_check_fault(
                check, "max-terminate",
                "The plan removes or drains %zu nodes of the quota %s, whose max_terminate is %s.",
                nodes[q], check_text(quotas.at[q].record, SCALEPLAN_FIELD_NAME),
                sp_check_count(most).text);
    }
}

static void check_removal_budgets(sp_check *check) {
    size_t terminated = 0, replicas = 0, drained = 0;
    for (size_t i = 0; i < check->replica_count; i++) {
        terminated += check->replicas[i].terminated;
        replicas += check->replicas[i].terminated > 0;
        drained += check->replicas[i].drained;
    }
    check_pace(check, SCALEPLAN_FIELD_MAX_TERMINATE, "max-terminate", "terminates",
               (sp_wide)terminated, (sp_wide)replicas);
    if (drained == 0)
        return;
    record_ref consolidate = scaleplan_record_at(check->policy, SCALEPLAN_FIELD_CONSOLIDATE, 0);
    sp_wide most = check_integer(consolidate, SCALEPLAN_FIELD_MAX_NODES, 1);
    if (!consolidate)
        sp_check_fault(check, "drain-budget", "The plan drains nodes without policy.consolidate.");
    else if ((sp_wide)drained > most)
        sp_check_fault(check, "drain-budget",
                       "The plan drains %zu nodes, and consolidate.max_nodes is %s.", drained,
                       sp_check_count(most).text);
}

void sp_check_actions(sp_check *check) {
    read_orders(check);
    read_terminations(check);
    read_drains(check);
    check_launches(check);
    check_removal_budgets(check);
    check_quota_budgets(check);
}
