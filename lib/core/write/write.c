#include "write/write.h"

#include "base/phrase.h"

#include <math.h>

static void write_orders(const sp_rules *rules, const int64_t *counts, scaleplan_record *plan,
                         scaleplan_field field) {
    for (size_t k = 0; k < rules->cluster->type_count; k++) {
        size_t t = rules->type_order[k];
        if (!counts[t])
            continue;
        scaleplan_record *entry = scaleplan_record_add(plan, field);
        scaleplan_record_set_text(entry, SCALEPLAN_FIELD_TYPE, rules->cluster->types[t].name);
        scaleplan_record_set_number(entry, SCALEPLAN_FIELD_COUNT, (double)counts[t]);
    }
}

static void write_nodes(const sp_cluster *cluster, const sp_result *result,
                        scaleplan_record *plan) {
    for (size_t n = 0; n < cluster->node_count; n++) {
        sp_node_result node = result->nodes[n];
        if (node.action == SP_NO_ACTION)
            continue;
        scaleplan_record *entry = scaleplan_record_add(
            plan, node.action == SP_KEEP ? SCALEPLAN_FIELD_KEPT : SCALEPLAN_FIELD_TERMINATE);
        scaleplan_record_set_text(entry, SCALEPLAN_FIELD_NODE, cluster->nodes[n].id);
        scaleplan_record_set_number(entry, SCALEPLAN_FIELD_REASON, node.reason);
    }
    for (size_t i = 0; i < result->drained.count; i++)
        scaleplan_record_set_text(scaleplan_record_add(plan, SCALEPLAN_FIELD_DRAIN),
                                  SCALEPLAN_FIELD_NODE, cluster->nodes[result->drained.at[i]].id);
    for (size_t i = 0; i < result->not_drained.count; i++) {
        const sp_not_drained *stays = &result->not_drained.at[i];
        scaleplan_record *entry = scaleplan_record_add(plan, SCALEPLAN_FIELD_NOT_DRAINED);
        scaleplan_record_set_text(entry, SCALEPLAN_FIELD_NODE, cluster->nodes[stays->node].id);
        scaleplan_record_set_number(entry, SCALEPLAN_FIELD_REASON, stays->reason);
        scaleplan_record_set_text(entry, SCALEPLAN_FIELD_MESSAGE, stays->message);
    }
}

static void write_warning(scaleplan_record *plan, const char *code, const char *message,
                          const char *hint) {
    scaleplan_record *entry = scaleplan_record_add(plan, SCALEPLAN_FIELD_WARNINGS);
    scaleplan_record_set_text(entry, SCALEPLAN_FIELD_CODE, code);
    scaleplan_record_set_number(entry, SCALEPLAN_FIELD_SEVERITY, SCALEPLAN_SEVERITY_WARNING);
    scaleplan_record_set_text(entry, SCALEPLAN_FIELD_MESSAGE, message);
    scaleplan_record_set_text(entry, SCALEPLAN_FIELD_HINT, hint);
}

static void write_unmet(sp_arena *arena, const sp_unmet *unmet, scaleplan_record *plan) {
    scaleplan_record *entry = scaleplan_record_add(plan, SCALEPLAN_FIELD_UNMET);
    scaleplan_record_set_text(entry, SCALEPLAN_FIELD_ID, unmet->id);
    scaleplan_record_set_number(entry, SCALEPLAN_FIELD_COUNT, (double)unmet->count);
    scaleplan_record_set_number(entry, SCALEPLAN_FIELD_REASON, unmet->reason);
    scaleplan_record_set_text(entry, SCALEPLAN_FIELD_MESSAGE, unmet->message);
    scaleplan_record_set_text(entry, SCALEPLAN_FIELD_HINT, unmet->hint);
    if (!unmet->held)
        return;
    sp_phrase message = {.arena = arena};
    sp_phrase_add(&message, "%s %s", unmet->id, unmet->message);
    write_warning(plan, "held", message.text, unmet->hint);
}

/* A node that the plan terminates or drains. */
static bool leaves(const sp_cluster *cluster, const sp_result *result, size_t node) {
    return result->nodes[node].action == SP_TERMINATE ||
           result->rules->cluster->nodes[node].state != cluster->nodes[node].state;
}

static void write_cost(const sp_cluster *cluster, const sp_result *result, scaleplan_record *plan) {
    sp_wide before = 0, saved = 0;
    for (size_t t = 0; t < cluster->type_count; t++) {
        sp_wide price = (sp_wide)cluster->types[t].price * cluster->types[t].hosts;
        before += price * cluster->types[t].unlisted;
        saved += price * result->cancel[t];
    }
    for (size_t n = 0; n < cluster->node_count; n++) {
        before += cluster->nodes[n].price;
        saved += leaves(cluster, result, n) ? cluster->nodes[n].price : 0;
    }
    scaleplan_record *cost = scaleplan_record_add(plan, SCALEPLAN_FIELD_COST);
    scaleplan_record_set_number(cost, SCALEPLAN_FIELD_LAUNCH, sp_price_to_number(result->cost));
    scaleplan_record_set_number(cost, SCALEPLAN_FIELD_LOWER_BOUND,
                                sp_price_to_number(result->bound));
    scaleplan_record_set_number(cost, SCALEPLAN_FIELD_BEFORE, sp_price_to_number(before));
    scaleplan_record_set_number(cost, SCALEPLAN_FIELD_AFTER,
                                sp_price_to_number(before + result->cost - saved));
    scaleplan_record_set_flag(cost, SCALEPLAN_FIELD_ESTIMATED, cluster->estimated);
}

/* Types of one pool add up under the first of them. */
static void write_targets(sp_arena *arena, const sp_cluster *cluster, const sp_result *result,
                          scaleplan_record *plan) {
    int64_t *replicas = SP_NEW(arena, int64_t, cluster->type_count);
    bool *changed = SP_NEW(arena, bool, cluster->type_count);
    for (size_t t = 0; t < cluster->type_count; t++) {
        const sp_type *type = &cluster->types[t];
        replicas[type->first_of_pool] += type->unlisted + result->launch[t] - result->cancel[t];
        changed[type->first_of_pool] |= result->launch[t] || result->cancel[t];
    }
    for (const sp_replica *replica = cluster->replicas;
         replica < cluster->replicas + cluster->replica_count; replica++) {
        bool leaving = false;
        for (size_t h = 0; h < replica->node_count; h++)
            leaving |= leaves(cluster, result, replica->nodes[h]);
        if (replica->type == SP_NONE)
            continue;
        size_t first = cluster->types[replica->type].first_of_pool;
        changed[first] |= leaving;
        replicas[first] += !leaving && !replica->head && !replica->draining;
    }
    for (size_t t = 0; t < cluster->type_count; t++)
        if (changed[t])
            scaleplan_record_set_amount(plan, SCALEPLAN_FIELD_TARGETS, cluster->types[t].pool,
                                        (double)replicas[t]);
}

/* Messages are left out: their figures move with every task that starts or ends. */
static void write_digest(sp_arena *arena, scaleplan_record *plan) {
    uint64_t fingerprint = sp_field_fingerprint(plan, SCALEPLAN_FIELD_LAUNCH) +
                           sp_field_fingerprint(plan, SCALEPLAN_FIELD_CANCEL) +
                           sp_field_fingerprint(plan, SCALEPLAN_FIELD_TERMINATE) +
                           sp_field_fingerprint(plan, SCALEPLAN_FIELD_DRAIN);
    sp_list unmet = sp_record_list(plan, SCALEPLAN_FIELD_UNMET);
    for (size_t i = 0; i < unmet.count; i++)
        fingerprint +=
            sp_scramble(sp_field_fingerprint(unmet.at[i].record, SCALEPLAN_FIELD_ID) +
                        sp_field_fingerprint(unmet.at[i].record, SCALEPLAN_FIELD_COUNT) +
                        sp_field_fingerprint(unmet.at[i].record, SCALEPLAN_FIELD_REASON));
    sp_phrase digest = {.arena = arena};
    sp_phrase_add(&digest, "%016llx", (unsigned long long)fingerprint);
    scaleplan_record_set_text(plan, SCALEPLAN_FIELD_DIGEST, digest.text);
}

void sp_write_plan(sp_arena *arena, const sp_cluster *cluster, const sp_result *result,
                   scaleplan_record *plan) {
    const sp_rules *rules = result->rules;
    const char *revision =
        scaleplan_record_text(cluster->problem->tree.root, SCALEPLAN_FIELD_REVISION);
    scaleplan_record_set_number(plan, SCALEPLAN_FIELD_VERSION, 1);
    if (revision)
        scaleplan_record_set_text(plan, SCALEPLAN_FIELD_REVISION, revision);
    write_orders(rules, result->launch, plan, SCALEPLAN_FIELD_LAUNCH);
    write_orders(rules, result->cancel, plan, SCALEPLAN_FIELD_CANCEL);
    write_nodes(cluster, result, plan);
    write_targets(arena, cluster, result, plan);
    sp_write_placements(rules, &rules->demands, result->placements, plan);
    sp_write_placements(rules, &rules->floors, result->floor_placements, plan);
    for (size_t i = 0; i < result->unmet.count; i++)
        write_unmet(arena, &result->unmet.at[i], plan);
    if (result->last_copies.count)
        write_warning(plan, "costly-last-copies", result->last_copies.message,
                      result->last_copies.hint);
    write_cost(cluster, result, plan);
    if (isfinite(result->next_change_s))
        scaleplan_record_set_number(plan, SCALEPLAN_FIELD_NEXT_CHANGE_S, result->next_change_s);
    write_digest(arena, plan);
}
