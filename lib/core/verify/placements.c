/* Resolves each placement, and checks that the nodes which it uses will be there. */
#include "verify/check.h"

#include <string.h>

/* The entries that share a `replica` name, which stand for `replicas` like replicas. */
typedef struct replica_group {
    check_load first;
    check_pool *pool;
    sp_wide replicas, nodes, first_hosts;
} replica_group;

typedef struct pass {
    sp_check *check;
    bool floors;
    const char *list;
    SP_VECTOR(check_item) items;
    SP_VECTOR(replica_group *) groups;
    sp_names group_names;
} pass;

static bool read_node(pass *walk, check_load *load, const char *id) {
    sp_check *check = walk->check;
    check_node *node = load->node = sp_check_node(check, id, walk->list);
    if (!node)
        return false;
    if (node->loaded_by[walk->floors]) {
        sp_check_load_fault(check, load, "repeated", "%s[%u] is for the same node.", walk->list,
                            (unsigned)node->loaded_by[walk->floors]->index);
        return false;
    }
    node->loaded_by[walk->floors] = load->record;
    if (load->count != 1)
        sp_check_load_fault(check, load, "incomplete", "an existing node takes no count.");
    load->count = 1;
    const char *why = node->terminated                          ? "terminated by this plan"
                      : node->drained                           ? "drained by this plan"
                      : node->state == SCALEPLAN_STATE_DRAINING ? "draining"
                      : node->state == SCALEPLAN_STATE_FAILED   ? "failed"
                      : node->outdated                          ? "outdated"
                                                                : NULL;
    if (why)
        sp_check_load_fault(check, load, "node-unusable", "the node is %s, so it takes no work.",
                            why);
    check_offer offer = sp_check_node_offer(node);
    load->offer = SP_COPY(check->arena, check_offer, &offer, 1);
    load->type = node->replica->type;
    load->replica = node->replica;
    load->first_host = node->first_host;
    return true;
}

static check_work *work_named(pass *walk, const check_load *load, const char *id) {
    sp_check *check = walk->check;
    size_t index = sp_names_find(&check->work_ids, id);
    if (index != SP_NONE && check->works[index].floor == walk->floors)
        return &check->works[index];
    sp_check_load_fault(check, load, "unknown-id", "the problem has no %s with the id %s.",
                        walk->floors ? "floor" : "demand or bundle", id);
    return NULL;
}

static check_work *moved_work(pass *walk, const check_load *load, record_ref move) {
    sp_check *check = walk->check;
    check_node *from = sp_check_node(check, check_text(move, SCALEPLAN_FIELD_FROM), "moved");
    if (!from)
        return NULL;
    if (!from->drained || walk->floors) {
        sp_check_load_fault(check, load, "moved", "work is moved from %s, %s.", from->id,
                            walk->floors ? "which a floor never does" : "which is not drained");
        return NULL;
    }
    const char *id = check_text(move, SCALEPLAN_FIELD_ID);
    size_t unique = id ? sp_names_find(&from->leaving_ids, id) : SP_NONE;
    sp_wide index = check_integer(move, SCALEPLAN_FIELD_INDEX, (sp_wide)unique);
    sp_list workloads = sp_record_list(from->record, SCALEPLAN_FIELD_WORKLOADS);
    check_work *work = id && index < (sp_wide)workloads.count ? &from->leaving[index] : NULL;
    if (work && strcmp(work->id, id) == 0 && !check_flag(work->record, SCALEPLAN_FIELD_DAEMON))
        return work;
    sp_check_load_fault(check, load, "moved",
                        "%s is not one workload of node %s that can move. Where ids repeat, give "
                        "its index.",
                        id ? id : "an entry without an id", from->id);
    return NULL;
}

static void add_item(pass *walk, check_load *load, check_work *work, sp_wide copies,
                     record_ref move) {
    if (!work)
        return;
    if (copies == 0) {
        sp_check_load_fault(walk->check, load, "incomplete", "%s has a count of 0.", work->id);
        return;
    }
    work->placed = check_sum(work->placed, check_product(copies, load->count));
    SP_PUSH(walk->check->arena, walk->items, (check_item){work, move, copies});
}

static void read_items(pass *walk, check_load *load) {
    walk->items.count = 0;
    sp_list demands = sp_record_list(load->record, SCALEPLAN_FIELD_DEMANDS);
    for (size_t i = 0; i < demands.count; i++)
        add_item(walk, load, work_named(walk, load, demands.at[i].key),
                 check_units(demands.at[i].amount), NULL);
    sp_list moves = sp_record_list(load->record, SCALEPLAN_FIELD_MOVED);
    for (size_t i = 0; i < moves.count; i++) {
        record_ref move = moves.at[i].record;
        add_item(walk, load, moved_work(walk, load, move),
                 check_integer(move, SCALEPLAN_FIELD_COUNT, 1), move);
    }
    load->items = walk->items.at;
    load->item_count = walk->items.count;
    if (demands.count && !load->node)
        walk->check->launches_serve_only_moves = false;
    if (walk->check->has_topology && !walk->floors) {
        check_load kept = *load;
        kept.items = SP_COPY(walk->check->arena, check_item, load->items, load->item_count);
        SP_PUSH(walk->check->arena, walk->check->loads, kept);
    }
}

static sp_wide pool_size(const check_type *type, bool ordered) {
    return ordered ? type->unlisted - type->cancelled : type->launched;
}

static replica_group *group_of(pass *walk, const check_load *load, bool ordered) {
    sp_check *check = walk->check;
    const char *name = check_text(load->record, SCALEPLAN_FIELD_REPLICA);
    if (!name || load->type->hosts == 1)
        return NULL;
    sp_phrase key = {.arena = check->arena};
    sp_phrase_add(&key, "%zu %d %s", (size_t)(load->type - check->types), ordered, name);
    size_t index = sp_names_put(check->arena, &walk->group_names, key.text, walk->groups.count);
    sp_wide replicas = check_integer(load->record, SCALEPLAN_FIELD_REPLICAS, 1);
    if (index == walk->groups.count) {
        replica_group group = {*load, &load->type->pools[ordered], replicas, 0, 0};
        SP_PUSH(check->arena, walk->groups, SP_COPY(check->arena, replica_group, &group, 1));
    }
    replica_group *group = walk->groups.at[index];
    if (replicas != group->replicas || load->count % replicas != 0)
        sp_check_load_fault(check, load, "replica-hosts",
                            "the entries of replica %s must agree on `replicas`, and each count "
                            "must be a multiple of it.",
                            name);
    return group;
}

static void check_new_nodes(pass *walk, check_load *load) {
    check_type *type = load->type;
    bool ordered = check_flag(load->record, SCALEPLAN_FIELD_ORDERED);
    check_pool *pool = &type->pools[ordered];
    replica_group *group = group_of(walk, load, ordered);
    if (type->hosts > 1 && pool_size(type, ordered) == 1)
        load->replica = pool;
    else if (group)
        load->replica = group->replicas == 1 ? group : NULL;
    else
        load->replica = load->count == 1 ? load->record : NULL;
    /* A load that needs the replica's resources is on a first host, whether it says so or not. */
    load->offer = &type->offer;
    load->first_host = true;
    read_items(walk, load);
    sp_check_load(walk->check, load);

    bool first = load->needs_first_host || check_flag(load->record, SCALEPLAN_FIELD_FIRST_HOST);
    pool->nodes += load->count;
    if (group) {
        group->nodes += load->count;
        group->first_hosts += first ? load->count : 0;
    } else {
        pool->first_hosts += first ? load->count : 0;
    }
}

static void check_placement(pass *walk, record_ref record) {
    sp_check *check = walk->check;
    check_load load = {.record = record,
                       .floors = walk->floors,
                       .count = check_integer(record, SCALEPLAN_FIELD_COUNT, 1)};
    const char *node = check_text(record, SCALEPLAN_FIELD_NODE);
    const char *type = check_text(record, SCALEPLAN_FIELD_TYPE);
    if (!node == !type || load.count == 0) {
        sp_check_load_fault(check, &load, "incomplete",
                            "give either a node, or a type and a count above 0.");
    } else if (type) {
        load.type = sp_check_type(check, type, walk->list);
        if (load.type)
            check_new_nodes(walk, &load);
    } else if (read_node(walk, &load, node)) {
        read_items(walk, &load);
        sp_check_load(check, &load);
    }
}

static void check_group(sp_check *check, const replica_group *group) {
    const char *name = check_text(group->first.record, SCALEPLAN_FIELD_REPLICA);
    sp_wide hosts = group->replicas * group->first.type->hosts;
    if (group->nodes > hosts)
        sp_check_load_fault(check, &group->first, "replica-hosts",
                            "replica %s has work on %s hosts, and there are %s.", name,
                            sp_check_count(group->nodes).text, sp_check_count(hosts).text);
    if (group->first_hosts > group->replicas)
        sp_check_load_fault(check, &group->first, "replica-hosts",
                            "replica %s has more than one load for its first host.", name);
    group->pool->grouped_replicas += group->replicas;
    if (group->first_hosts || group->nodes >= hosts)
        group->pool->first_hosts += group->replicas;
}

static void check_pool_use(const pass *walk, check_type *type, bool ordered) {
    const check_pool *pool = &type->pools[ordered];
    sp_wide size = pool_size(type, ordered);
    const char *source = ordered ? "ordered" : "launched";
    if (pool->nodes > size * type->hosts)
        sp_check_fault(walk->check, "not-launched", "%s use %s new nodes of %s, and %s are %s.",
                       walk->list, sp_check_count(pool->nodes).text, type->name,
                       sp_check_count(size * type->hosts).text, source);
    else if (SP_MAX(pool->grouped_replicas, pool->first_hosts) > size)
        sp_check_fault(walk->check, "not-launched", "%s use %s new replicas of %s, and %s are %s.",
                       walk->list,
                       sp_check_count(SP_MAX(pool->grouped_replicas, pool->first_hosts)).text,
                       type->name, sp_check_count(size).text, source);
    type->pools[ordered] = (check_pool){0};
}

static void check_list(sp_check *check, scaleplan_field field) {
    sp_list placements = sp_record_list(check->plan, field);
    if (placements.count == 0)
        return;
    pass walk = {.check = check,
                 .floors = field == SCALEPLAN_FIELD_FLOOR_PLACEMENTS,
                 .list = scaleplan_field_name(SCALEPLAN_KIND_PLAN, field)};
    for (size_t i = 0; i < placements.count; i++)
        check_placement(&walk, placements.at[i].record);
    for (size_t i = 0; i < walk.groups.count; i++)
        check_group(check, walk.groups.at[i]);
    for (size_t i = 0; i < check->type_count; i++) {
        check_pool_use(&walk, &check->types[i], false);
        check_pool_use(&walk, &check->types[i], true);
    }
}

void sp_check_placements(sp_check *check) {
    check->launches_serve_only_moves = true;
    check->has_topology = sp_check_has_topology(check);
    check_list(check, SCALEPLAN_FIELD_PLACEMENTS);
    check_list(check, SCALEPLAN_FIELD_FLOOR_PLACEMENTS);
}
