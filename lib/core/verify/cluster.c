/* Indexes the problem: its types, its nodes and their replicas, and its work. */
#include "verify/check.h"

#include <string.h>

static void read_types(sp_check *check) {
    sp_list types = sp_record_list(check->problem, SCALEPLAN_FIELD_NODE_TYPES);
    check->types = SP_NEW(check->arena, check_type, types.count);
    check->type_count = types.count;
    bool some_priced = false, all_priced = true;
    for (size_t i = 0; i < types.count; i++) {
        check_type *type = &check->types[i];
        type->record = types.at[i].record;
        type->name = check_text(type->record, SCALEPLAN_FIELD_NAME);
        type->hosts = (int64_t)check_integer(type->record, SCALEPLAN_FIELD_HOSTS, 1);
        type->offer = sp_check_offer(type->record, NULL);
        const sp_value *price = sp_record_value(type->record, SCALEPLAN_FIELD_PRICE);
        if (price) {
            type->price = sp_price_from_number(price->number);
            some_priced = true;
        } else if (check_integer(type->record, SCALEPLAN_FIELD_MAX, 1) != 0) {
            all_priced = false;
        }
        sp_names_put(check->arena, &check->type_names, type->name, i);
    }
    check->priced = some_priced && all_priced;
}

static void read_quotas(sp_check *check) {
    sp_list quotas = sp_record_list(check->problem, SCALEPLAN_FIELD_QUOTAS);
    for (size_t q = 0; q < quotas.count; q++) {
        const sp_value *named = sp_record_value(quotas.at[q].record, SCALEPLAN_FIELD_TYPES);
        sp_list terms = sp_record_list(quotas.at[q].record, SCALEPLAN_FIELD_SELECTOR);
        for (size_t i = 0; i < (named ? named->list.count : check->type_count); i++) {
            check_type *type =
                &check
                     ->types[named ? sp_names_find(&check->type_names, named->list.at[i].text) : i];
            bool known = type->quotas.count && type->quotas.at[type->quotas.count - 1] == q;
            if (!known && sp_check_selected(&type->offer, terms))
                SP_PUSH(check->arena, type->quotas, q);
        }
    }
}

static bool holds_work(record_ref node) {
    sp_list used = sp_record_list(node, SCALEPLAN_FIELD_USED);
    for (size_t i = 0; i < used.count; i++)
        if (used.at[i].amount > 0)
            return true;
    sp_list workloads = sp_record_list(node, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t i = 0; i < workloads.count; i++)
        if (!check_flag(workloads.at[i].record, SCALEPLAN_FIELD_DAEMON) &&
            check_integer(workloads.at[i].record, SCALEPLAN_FIELD_COUNT, 1) > 0)
            return true;
    return false;
}

static check_replica *replica_of(sp_check *check, record_ref node) {
    const char *type_name = check_text(node, SCALEPLAN_FIELD_TYPE);
    size_t known = sp_names_find(&check->type_names, type_name);
    check_type *type = known == SP_NONE ? NULL : &check->types[known];
    const char *name = !type || type->hosts > 1 ? check_text(node, SCALEPLAN_FIELD_REPLICA) : NULL;
    size_t index = check->replica_count;
    if (name) {
        /* Names are scoped by type, and the NUL keeps the two apart. */
        size_t type_size = strlen(type_name) + 1, name_size = strlen(name) + 1;
        char *key = SP_NEW(check->arena, char, type_size + name_size);
        memcpy(key, type_name, type_size);
        memcpy(key + type_size, name, name_size);
        index = sp_names_put_bytes(check->arena, &check->replica_names, key, type_size + name_size,
                                   index);
    }
    check->replica_count += index == check->replica_count;
    check->replicas[index].type = type;
    return &check->replicas[index];
}

static void read_node(sp_check *check, check_node *node, record_ref record) {
    node->record = record;
    node->id = check_text(record, SCALEPLAN_FIELD_ID);
    node->state = (scaleplan_state)check_integer(record, SCALEPLAN_FIELD_STATE, 0);
    node->head = check_flag(record, SCALEPLAN_FIELD_HEAD);
    node->is_protected = check_flag(record, SCALEPLAN_FIELD_PROTECTED);
    node->outdated = check_flag(record, SCALEPLAN_FIELD_OUTDATED);
    bool needs_idle_time =
        node->state == SCALEPLAN_STATE_RUNNING || node->state == SCALEPLAN_STATE_FAILED;
    node->busy =
        (needs_idle_time && !sp_record_value(record, SCALEPLAN_FIELD_IDLE_S)) || holds_work(record);

    check_replica *replica = node->replica = replica_of(check, record);
    node->next_host = replica->hosts;
    replica->hosts = node;
    replica->size++;
    replica->pending += node->state == SCALEPLAN_STATE_PENDING;
    replica->draining += node->state == SCALEPLAN_STATE_DRAINING;
    replica->failed |= node->state == SCALEPLAN_STATE_FAILED;
    replica->outdated |= node->outdated;
    replica->head |= node->head;
}

static bool names_any(sp_list amounts, sp_list offered) {
    for (size_t i = 0; i < amounts.count; i++) {
        const sp_entry *entry = sp_list_find(offered, amounts.at[i].key);
        if (entry && entry->amount > 0 && amounts.at[i].amount > 0)
            return true;
    }
    return false;
}

static bool uses_any(record_ref node, sp_list offered) {
    sp_list workloads = sp_record_list(node, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t i = 0; i < workloads.count; i++)
        if (names_any(sp_record_list(workloads.at[i].record, SCALEPLAN_FIELD_RESOURCES), offered))
            return true;
    return names_any(sp_record_list(node, SCALEPLAN_FIELD_USED), offered);
}

static void find_first_host(const check_replica *replica) {
    sp_list offered = replica->type->offer.replica_resources;
    check_node *first = replica->hosts;
    bool first_uses = uses_any(first->record, offered);
    for (check_node *host = first->next_host; host; host = host->next_host) {
        bool uses = uses_any(host->record, offered);
        if (uses != first_uses ? uses : strcmp(host->id, first->id) < 0) {
            first = host;
            first_uses = uses;
        }
    }
    first->first_host = !sp_record_value(first->record, SCALEPLAN_FIELD_RESOURCES);
}

static void read_nodes(sp_check *check) {
    sp_list nodes = sp_record_list(check->problem, SCALEPLAN_FIELD_NODES);
    check->nodes = SP_NEW(check->arena, check_node, nodes.count);
    check->replicas = SP_NEW(check->arena, check_replica, nodes.count);
    check->node_count = nodes.count;
    for (size_t i = 0; i < nodes.count; i++) {
        read_node(check, &check->nodes[i], nodes.at[i].record);
        sp_names_put(check->arena, &check->node_ids, check->nodes[i].id, i);
    }
    for (size_t i = 0; i < check->replica_count; i++) {
        const check_replica *replica = &check->replicas[i];
        if (!replica->type)
            continue;
        replica->type->listed += !replica->head;
        if (replica->type->offer.replica_resources.count)
            find_first_host(replica);
    }
    for (size_t i = 0; i < check->type_count; i++) {
        check_type *type = &check->types[i];
        sp_wide ordered = check_integer(type->record, SCALEPLAN_FIELD_ORDERED, 0);
        type->unlisted = SP_MAX(ordered - type->listed, 0);
    }
}

/* Most work lists the same resources in the same order, so `guess` spares most of the hashing. */
static check_resource *resource_named(sp_check *check, const char *name, size_t guess) {
    if (guess < check->resources.count && strcmp(check->resources.at[guess]->name, name) == 0)
        return check->resources.at[guess];
    size_t index = sp_names_put(check->arena, &check->resource_names, name, check->resources.count);
    if (index == check->resources.count) {
        check_resource *resource = SP_NEW(check->arena, check_resource, 1);
        resource->name = name;
        resource->device = scaleplan_problem_is_device(check->source, name);
        SP_PUSH(check->arena, check->resources, resource);
    }
    return check->resources.at[index];
}

void sp_check_read_work(sp_check *check, check_work *work, record_ref record) {
    work->record = record;
    work->count = 1;
    work->max_per_node = CHECK_HUGE;
    sp_list resources = {0};
    for (const sp_value *value = record->values; value; value = value->next) {
        switch (value->field) {
        case SCALEPLAN_FIELD_ID:
            work->id = value->text;
            break;
        case SCALEPLAN_FIELD_COUNT:
            work->count = (int64_t)value->number;
            break;
        case SCALEPLAN_FIELD_MAX_PER_NODE:
            work->max_per_node = (int64_t)value->number;
            break;
        case SCALEPLAN_FIELD_RESOURCES:
            resources = value->list;
            break;
        case SCALEPLAN_FIELD_ACCELERATOR_TYPE:
        case SCALEPLAN_FIELD_SELECTOR:
            work->choosy = true;
            break;
        default:
            break;
        }
    }
    if (!work->id)
        work->id = scaleplan_record_text(record, SCALEPLAN_FIELD_ID);
    work->needs = SP_NEW(check->arena, check_need, resources.count);
    for (size_t i = 0; i < resources.count; i++)
        if (resources.at[i].amount > 0)
            work->needs[work->need_count++] =
                (check_need){resource_named(check, resources.at[i].key, i), resources.at[i].amount};
}

static void read_works(sp_check *check, sp_list records, check_gang *gang, bool floor) {
    for (size_t i = 0; i < records.count; i++) {
        check_work *work = &check->works[check->work_count];
        sp_check_read_work(check, work, records.at[i].record);
        work->gang = gang;
        work->floor = floor;
        sp_names_put(check->arena, &check->work_ids, work->id, check->work_count++);
    }
}

static void read_gang(sp_check *check, check_gang *gang, record_ref record) {
    gang->record = record;
    gang->id = scaleplan_record_text(record, SCALEPLAN_FIELD_ID);
    gang->within = check_text(record, SCALEPLAN_FIELD_WITHIN);
    gang->strategy = (scaleplan_strategy)check_integer(record, SCALEPLAN_FIELD_STRATEGY, 0);
    read_works(check, sp_record_list(record, SCALEPLAN_FIELD_BUNDLES), gang, false);
    sp_list placed = sp_record_list(record, SCALEPLAN_FIELD_PLACED);
    for (size_t i = 0; i < placed.count; i++) {
        size_t index = sp_names_find(&check->node_ids, placed.at[i].text);
        if (index == SP_NONE)
            continue;
        check_anchor *anchor = SP_NEW(check->arena, check_anchor, 1);
        *anchor = (check_anchor){check->nodes[index].anchors, gang};
        check->nodes[index].anchors = anchor;
        gang->anchored = true;
    }
}

static void read_all_work(sp_check *check) {
    sp_list demands = sp_record_list(check->problem, SCALEPLAN_FIELD_DEMANDS);
    sp_list floors = sp_record_list(check->problem, SCALEPLAN_FIELD_FLOORS);
    sp_list gangs = sp_record_list(check->problem, SCALEPLAN_FIELD_GANGS);
    size_t count = demands.count + floors.count;
    for (size_t i = 0; i < gangs.count; i++)
        count += sp_record_list(gangs.at[i].record, SCALEPLAN_FIELD_BUNDLES).count;
    check->works = SP_NEW(check->arena, check_work, count);
    check->gangs = SP_NEW(check->arena, check_gang, gangs.count);
    check->gang_count = gangs.count;
    read_works(check, demands, NULL, false);
    read_works(check, floors, NULL, true);
    for (size_t i = 0; i < gangs.count; i++) {
        read_gang(check, &check->gangs[i], gangs.at[i].record);
        sp_names_put(check->arena, &check->gang_ids, check->gangs[i].id, i);
    }
}

void sp_check_read_problem(sp_check *check) {
    read_types(check);
    read_quotas(check);
    read_nodes(check);
    read_all_work(check);
}

static size_t look_up(sp_check *check, const sp_names *names, const char *name, const char *where,
                      const char *code, const char *noun) {
    size_t index = name ? sp_names_find(names, name) : SP_NONE;
    if (!name)
        sp_check_fault(check, "incomplete", "An entry of %s names no %s.", where, noun);
    else if (index == SP_NONE)
        sp_check_fault(check, code, "%s names the %s %s, which the problem does not list.", where,
                       noun, name);
    return index;
}

check_type *sp_check_type(sp_check *check, const char *name, const char *where) {
    size_t index = look_up(check, &check->type_names, name, where, "unknown-type", "type");
    return index == SP_NONE ? NULL : &check->types[index];
}

check_node *sp_check_node(sp_check *check, const char *id, const char *where) {
    size_t index = look_up(check, &check->node_ids, id, where, "unknown-node", "node");
    return index == SP_NONE ? NULL : &check->nodes[index];
}
