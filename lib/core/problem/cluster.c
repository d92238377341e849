#include "problem/cluster.h"

#include "base/phrase.h"
#include "base/sort.h"
#include "problem/checks.h"
#include "problem/fields.h"

#include <math.h>
#include <string.h>

/* Sums of prices and of amounts over so many nodes fit sp_wide with room to spare. */
#define MOST_ORDERED_NODES 1e15

static scaleplan_error *read_types(sp_arena *arena, sp_cluster *cluster) {
    sp_list list = sp_record_list(cluster->problem->tree.root, SCALEPLAN_FIELD_NODE_TYPES);
    cluster->types = SP_NEW(arena, sp_type, list.count);
    cluster->type_count = list.count;
    double ordered_nodes = 0;
    sp_names pools = {0};
    for (size_t t = 0; t < list.count; t++) {
        const scaleplan_record *record = list.at[t].record;
        sp_type *type = &cluster->types[t];
        *type = (sp_type){
            .record = record,
            .name = scaleplan_record_text(record, SCALEPLAN_FIELD_NAME),
            .first_host = sp_host_of(record, NULL, true),
            .min = sp_record_integer(record, SCALEPLAN_FIELD_MIN),
            .max = sp_record_integer(record, SCALEPLAN_FIELD_MAX),
            .hosts = sp_record_integer(record, SCALEPLAN_FIELD_HOSTS),
            .available = sp_record_integer(record, SCALEPLAN_FIELD_AVAILABLE),
            .priority = sp_record_integer(record, SCALEPLAN_FIELD_PRIORITY),
            .unlisted = sp_record_integer(record, SCALEPLAN_FIELD_ORDERED),
        };
        const char *pool = scaleplan_record_text(record, SCALEPLAN_FIELD_POOL);
        type->pool = pool ? pool : type->name;
        type->first_of_pool = sp_names_put(arena, &pools, type->pool, t);
        type->other_host = type->first_host;
        type->other_host.replica_resources = (sp_list){0};
        if (sp_names_put(arena, &cluster->type_names, type->name, t) != t)
            return SP_INVALID(record, NAME, NULL, "two types are named \"%s\". Rename one.",
                              type->name);
        ordered_nodes += (double)SP_MAX(type->unlisted, type->min) * (double)type->hosts;
        if (ordered_nodes > MOST_ORDERED_NODES)
            return sp_error_at(SCALEPLAN_ERROR_LIMIT, record, SCALEPLAN_FIELD_NONE, NULL,
                               "min and ordered add up to more than 1e15 nodes. Lower them.");
    }
    return sp_price_types(arena, cluster);
}

sp_wide sp_node_used(const sp_node *node, const char *resource) {
    sp_wide used = sp_record_amount(node->record, SCALEPLAN_FIELD_USED, resource);
    sp_list workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t i = 0; i < workloads.count; i++)
        used += sp_record_amount(workloads.at[i].record, SCALEPLAN_FIELD_RESOURCES, resource) *
                sp_record_integer(workloads.at[i].record, SCALEPLAN_FIELD_COUNT);
    return used;
}

bool sp_node_holds_work(const scaleplan_record *node) {
    sp_list used = sp_record_list(node, SCALEPLAN_FIELD_USED);
    for (size_t i = 0; i < used.count; i++)
        if (used.at[i].amount)
            return true;
    sp_list workloads = sp_record_list(node, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t i = 0; i < workloads.count; i++)
        if (!scaleplan_record_flag(workloads.at[i].record, SCALEPLAN_FIELD_DAEMON) &&
            sp_record_integer(workloads.at[i].record, SCALEPLAN_FIELD_COUNT))
            return true;
    return false;
}

const char *sp_nearest_type(const sp_cluster *cluster, const char *name) {
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (size_t t = 0; t < cluster->type_count; t++) {
        size_t distance = scaleplan_spelling_distance(name, cluster->types[t].name);
        if (distance < least) {
            least = distance;
            nearest = cluster->types[t].name;
        }
    }
    return nearest;
}

static scaleplan_error *refuse_type(const sp_cluster *cluster, const scaleplan_record *node,
                                    const char *name) {
    const char *nearest = sp_nearest_type(cluster, name);
    if (nearest)
        return SP_INVALID(node, TYPE, NULL,
                          "there is no type \"%s\". Did you mean \"%s\"? If its type was deleted, "
                          "give the node its own resources.",
                          name, nearest);
    return SP_INVALID(node, TYPE, NULL,
                      "there is no type \"%s\". List it, or give the node its own resources.",
                      name);
}

static scaleplan_error *read_node(const sp_cluster *cluster, const scaleplan_record *record,
                                  sp_node *node) {
    const char *type_name = scaleplan_record_text(record, SCALEPLAN_FIELD_TYPE);
    size_t t = sp_names_find(&cluster->type_names, type_name);
    if (t == SP_NONE && !scaleplan_record_has(record, SCALEPLAN_FIELD_RESOURCES))
        return refuse_type(cluster, record, type_name);
    const sp_type *type = t == SP_NONE ? NULL : &cluster->types[t];
    bool own_timeout = type && sp_record_value(type->record, SCALEPLAN_FIELD_IDLE_TIMEOUT_S);
    *node = (sp_node){
        .record = record,
        .id = scaleplan_record_text(record, SCALEPLAN_FIELD_ID),
        .host = sp_host_of(type ? type->record : NULL, record, false),
        .type = t,
        .price = type ? type->price : 0,
        .idle_s = scaleplan_record_number(record, SCALEPLAN_FIELD_IDLE_S),
        .idle_timeout_s = scaleplan_record_number(own_timeout ? type->record : cluster->policy,
                                                  SCALEPLAN_FIELD_IDLE_TIMEOUT_S),
        .state = (scaleplan_state)sp_record_integer(record, SCALEPLAN_FIELD_STATE),
        .head = scaleplan_record_flag(record, SCALEPLAN_FIELD_HEAD),
        .is_protected = scaleplan_record_flag(record, SCALEPLAN_FIELD_PROTECTED),
        .outdated = scaleplan_record_flag(record, SCALEPLAN_FIELD_OUTDATED),
    };
    if (node->idle_timeout_s >= SP_MOST_SECONDS)
        node->idle_timeout_s = INFINITY;
    node->busy = sp_node_holds_work(record) ||
                 (node->state == SCALEPLAN_STATE_RUNNING && isnan(node->idle_s));
    if (type && type->hosts > 1 && !node->head && !sp_record_value(record, SCALEPLAN_FIELD_REPLICA))
        return SP_INVALID(record, REPLICA, NULL,
                          "the type \"%s\" has %lld hosts in a replica, and this node does not say "
                          "which replica it is in. Give the hosts of each the same replica name.",
                          type->name, (long long)type->hosts);
    return NULL;
}

/* Names mean nothing where a type says that each node is a replica. */
static size_t replica_of(sp_arena *arena, sp_cluster *cluster, sp_names *names,
                         const sp_node *node) {
    const sp_value *name = sp_record_value(node->record, SCALEPLAN_FIELD_REPLICA);
    size_t replica = cluster->replica_count;
    if (name && (node->type == SP_NONE || cluster->types[node->type].hosts > 1)) {
        const char *type = scaleplan_record_text(node->record, SCALEPLAN_FIELD_TYPE);
        sp_phrase key = {.arena = arena};
        sp_phrase_add(&key, "%zu:%s%s", strlen(type), type, name->text);
        replica = sp_names_put(arena, names, key.text, replica);
    }
    cluster->replica_count += replica == cluster->replica_count;
    return replica;
}

static scaleplan_error *read_nodes(sp_arena *arena, sp_cluster *cluster) {
    sp_list list = sp_record_list(cluster->problem->tree.root, SCALEPLAN_FIELD_NODES);
    cluster->nodes = SP_NEW(arena, sp_node, list.count);
    cluster->node_count = list.count;
    sp_names replica_names = {0};
    for (size_t n = 0; n < list.count; n++) {
        sp_node *node = &cluster->nodes[n];
        scaleplan_error *error = read_node(cluster, list.at[n].record, node);
        if (error)
            return error;
        if (sp_names_put(arena, &cluster->node_ids, node->id, n) != n)
            return SP_INVALID(node->record, ID, NULL, "two nodes have the id \"%s\". Rename one.",
                              node->id);
        node->replica = replica_of(arena, cluster, &replica_names, node);
    }
    return NULL;
}

static int by_replica_and_id(const void *context, size_t a, size_t b) {
    const sp_node *nodes = context;
    int order = SP_ORDER(nodes[a].replica, nodes[b].replica);
    return order ? order : strcmp(nodes[a].id, nodes[b].id);
}

static sp_node *first_host_of(sp_cluster *cluster, const sp_replica *replica) {
    sp_list resources = cluster->types[replica->type].first_host.replica_resources;
    for (size_t h = 0; h < replica->node_count; h++)
        for (size_t i = 0; i < resources.count; i++)
            if (resources.at[i].amount &&
                sp_node_used(&cluster->nodes[replica->nodes[h]], resources.at[i].key))
                return &cluster->nodes[replica->nodes[h]];
    return &cluster->nodes[replica->nodes[0]];
}

static void read_replicas(sp_arena *arena, sp_cluster *cluster) {
    cluster->replicas = SP_NEW(arena, sp_replica, cluster->replica_count);
    size_t *order = sp_sorted(arena, cluster->node_count, by_replica_and_id, cluster->nodes);
    for (size_t i = 0; i < cluster->node_count; i++) {
        const sp_node *node = &cluster->nodes[order[i]];
        sp_replica *replica = &cluster->replicas[node->replica];
        if (!replica->node_count++)
            replica->nodes = &order[i];
        replica->type = node->type;
        replica->head |= node->head;
        replica->outdated |= node->outdated;
        replica->draining |= node->state == SCALEPLAN_STATE_DRAINING;
        replica->failed |= node->state == SCALEPLAN_STATE_FAILED;
    }
    for (size_t r = 0; r < cluster->replica_count; r++) {
        const sp_replica *replica = &cluster->replicas[r];
        if (replica->type == SP_NONE)
            continue;
        sp_type *type = &cluster->types[replica->type];
        type->unlisted -= type->unlisted && !replica->head;
        if (type->first_host.replica_resources.count) {
            sp_node *first = first_host_of(cluster, replica);
            first->host = sp_host_of(type->record, first->record, true);
        }
    }
}

scaleplan_error *sp_cluster_read(sp_arena *arena, const scaleplan_problem *problem,
                                 sp_cluster *cluster) {
    *cluster = (sp_cluster){.problem = problem, .policy = sp_problem_policy(problem)};
    if (!problem)
        return sp_error_memory();
    scaleplan_error *error = sp_error_copy(problem->tree.error);
    if (!error)
        error = sp_check_records(problem);
    if (!error)
        error = read_types(arena, cluster);
    if (!error)
        error = sp_read_quotas(arena, cluster);
    if (!error)
        error = read_nodes(arena, cluster);
    if (!error)
        read_replicas(arena, cluster);
    return error ? error : sp_check_work(arena, cluster);
}

typedef struct price_query {
    const scaleplan_problem *problem;
    double *prices;
    bool estimated;
    scaleplan_error *error;
} price_query;

static scaleplan_status inquire(sp_arena *arena, void *context) {
    price_query *asked = context;
    sp_cluster cluster;
    asked->error = sp_cluster_read(arena, asked->problem, &cluster);
    asked->estimated = cluster.estimated;
    for (size_t t = 0; !asked->error && asked->prices && t < cluster.type_count; t++)
        asked->prices[t] = sp_price_to_number(cluster.types[t].price);
    return SCALEPLAN_OK;
}

scaleplan_status scaleplan_problem_prices(const scaleplan_problem *problem, double *prices,
                                          bool *estimated, scaleplan_error **error) {
    price_query asked = {.problem = problem};
    asked.prices = prices;
    if (!problem || sp_with_arena(problem->tree.arena.allocator, inquire, &asked) != SCALEPLAN_OK)
        asked.error = sp_error_memory();
    if (estimated)
        *estimated = asked.estimated;
    return sp_error_give(asked.error, error);
}

scaleplan_status scaleplan_problem_validate(const scaleplan_problem *problem,
                                            scaleplan_error **error) {
    return scaleplan_problem_prices(problem, NULL, NULL, error);
}
