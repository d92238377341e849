/* Warm spares: the empty replicas that the forecast finds worth their price. They are added to a
 * finished plan, from what its limits leave, so a spare never stands in the way of work. */
#include "adaptive/adaptive.h"

#include "base/sort.h"

#include <math.h>
#include <string.h>

typedef struct stock {
    sp_adaptive *adaptive;
    sp_result *result;
    int64_t *held;    /* by type: the empty replicas that the plan leaves, or has coming */
    int64_t *running; /* by type: those of them that are up */
    sp_indices going; /* empty replicas of types with spares that go as idle, the newest first */
    sp_indices empty; /* the others, in the same order */
    sp_wide *charged; /* by limit, once the plan is carried out */
} stock;

static int64_t wanted(const sp_adaptive *adaptive, size_t type) {
    const scaleplan_record *spares = type == SP_NONE ? NULL : adaptive->spares[type];
    return spares ? sp_record_integer(spares, SCALEPLAN_FIELD_COUNT) : 0;
}

static const sp_node *first_host(const sp_cluster *cluster, size_t replica) {
    return &cluster->nodes[cluster->replicas[replica].nodes[0]];
}

static int by_idleness(const void *context, size_t first, size_t second) {
    const sp_node *a = first_host(context, first), *b = first_host(context, second);
    int order = SP_ORDER(fmax(a->idle_s, 0), fmax(b->idle_s, 0));
    return order ? order : strcmp(a->id, b->id);
}

static sp_node_result fate_of(const stock *have, size_t replica) {
    return have->result->nodes[have->adaptive->cluster->replicas[replica].nodes[0]];
}

/* By replica. New replicas that take work are taken off `held`. */
static bool *find_taken(stock *have) {
    const sp_cluster *cluster = have->adaptive->cluster;
    bool *taken = SP_NEW(have->adaptive->arena, bool, cluster->replica_count);
    for (size_t n = 0; n < cluster->node_count; n++) {
        const sp_node *node = &cluster->nodes[n];
        taken[node->replica] |= node->busy || node->head || !sp_node_takes_work(node);
    }
    for (size_t p = 0, group = SP_NONE; p < have->result->placements.count; p++) {
        const sp_placement *placement = &have->result->placements.at[p];
        if (placement->node != SP_NONE) {
            taken[cluster->nodes[placement->node].replica] = true;
        } else if (cluster->types[placement->type].hosts == 1) {
            have->held[placement->type] -= placement->count;
        } else if (placement->group != group) {
            have->held[placement->type] -= placement->replicas;
            group = placement->group;
        }
    }
    return taken;
}

static stock take_stock(sp_adaptive *adaptive, sp_result *result) {
    const sp_cluster *cluster = adaptive->cluster;
    const sp_limits *limits = &result->rules->limits;
    stock have = {.adaptive = adaptive,
                  .result = result,
                  .held = SP_NEW(adaptive->arena, int64_t, cluster->type_count),
                  .running = SP_NEW(adaptive->arena, int64_t, cluster->type_count),
                  .charged = SP_NEW(adaptive->arena, sp_wide, limits->count)};
    for (size_t t = 0; t < cluster->type_count; t++) {
        have.held[t] = cluster->types[t].unlisted - result->cancel[t] + result->launch[t];
        sp_charges_add(have.charged, limits->of_types[t], have.held[t]);
    }
    const bool *taken = find_taken(&have);
    const size_t *order = sp_sorted(adaptive->arena, cluster->replica_count, by_idleness, cluster);
    for (size_t k = 0; k < cluster->replica_count; k++) {
        size_t r = order[k], t = cluster->replicas[r].type;
        sp_node_result fate = fate_of(&have, r);
        bool goes = fate.action == SP_TERMINATE;
        sp_charges_add(have.charged, limits->of_draining[r], 1);
        sp_charges_add(have.charged, limits->of_replicas[r], !goes);
        if (taken[r] || !wanted(adaptive, t))
            continue;
        if (!goes) {
            have.held[t]++;
            have.running[t] += fate.action == SP_KEEP;
            SP_PUSH(adaptive->arena, have.empty, r);
        } else if (fate.reason == SCALEPLAN_TERMINATE_IDLE) {
            SP_PUSH(adaptive->arena, have.going, r);
        }
    }
    return have;
}

/* Charges as many of `count` as the limits allow, and returns how many. */
static int64_t afford(stock *have, sp_charges charges, int64_t count) {
    sp_wide most = SP_MAX(count, 0);
    for (const sp_charge *charge = charges.at; charge < SP_END(charges); charge++) {
        sp_wide left =
            have->result->rules->limits.at[charge->row].most - have->charged[charge->row];
        most = SP_MIN(most, SP_MAX(left, 0) / charge->amount);
    }
    sp_charges_add(have->charged, charges, (int64_t)most);
    return (int64_t)most;
}

/* The replicas that would go as idle, but are needed as spares. One that is still booting does not
 * stand in for them. */
static sp_indices reprieve(stock *have) {
    sp_indices kept = {0};
    for (size_t i = 0; i < have->going.count; i++) {
        size_t r = have->going.at[i], t = have->adaptive->cluster->replicas[r].type;
        if (have->running[t] < wanted(have->adaptive, t) &&
            afford(have, have->result->rules->limits.of_replicas[r], 1)) {
            have->held[t]++;
            have->running[t]++;
            SP_PUSH(have->adaptive->arena, kept, r);
        }
    }
    return kept;
}

static bool is_deferred(sp_node_result fate) {
    return fate.action == SP_KEEP && fate.reason == SCALEPLAN_KEPT_DEFERRED;
}

/* A spare must not use up max_terminate round after round, while other idle nodes wait to go. */
void sp_terminate_others_first(sp_adaptive *adaptive, sp_result *result) {
    bool any = false;
    for (size_t n = 0; n < adaptive->cluster->node_count; n++)
        any |= is_deferred(result->nodes[n]);
    if (!any)
        return;
    stock have = take_stock(adaptive, result);
    sp_indices kept = reprieve(&have);
    if (!kept.count)
        return;
    for (size_t i = 0; i < have.empty.count; i++) {
        size_t r = have.empty.at[i], t = adaptive->cluster->replicas[r].type;
        if (have.running[t] <= wanted(adaptive, t))
            SP_PUSH(adaptive->arena, kept, r);
    }
    sp_rules rules = *result->rules;
    sp_cluster *cluster = SP_COPY(adaptive->arena, sp_cluster, rules.cluster, 1);
    cluster->nodes = SP_COPY(adaptive->arena, sp_node, cluster->nodes, cluster->node_count);
    for (size_t i = 0; i < kept.count; i++)
        for (size_t h = 0; h < cluster->replicas[kept.at[i]].node_count; h++)
            cluster->nodes[cluster->replicas[kept.at[i]].nodes[h]].idle_timeout_s = INFINITY;
    rules.cluster = cluster;
    sp_replan(adaptive, rules, result);
}

static void keep_as_spare(stock *have, size_t replica) {
    const sp_replica *kept = &have->adaptive->cluster->replicas[replica];
    for (size_t h = 0; h < kept->node_count; h++)
        if (have->result->nodes[kept->nodes[h]].action != SP_NO_ACTION)
            have->result->nodes[kept->nodes[h]] = (sp_node_result){SP_KEEP, SCALEPLAN_KEPT_SPARE};
}

/* A further node is a further domain, which could make the plan's own placements uneven. */
static bool spreads_work(const sp_result *result) {
    const sp_work *work = &result->rules->demands;
    for (size_t m = 0; m < work->member_count && result->placements.count; m++)
        if (sp_record_list(work->members[m].record, SCALEPLAN_FIELD_SPREAD).count)
            return true;
    return false;
}

/* In nodes. A plan that drains launches only what the moves need, so that its saving shows. */
static int64_t launches_left(const sp_cluster *cluster, const sp_result *result) {
    int64_t left = sp_record_integer(cluster->policy, SCALEPLAN_FIELD_MAX_LAUNCH);
    for (size_t t = 0; t < cluster->type_count; t++)
        left -= result->launch[t] * cluster->types[t].hosts;
    return result->drained.count ? 0 : left;
}

static void explain(stock *have, size_t t, int64_t launched) {
    const scaleplan_record *spares = have->adaptive->spares[t];
    const char *name = have->adaptive->cluster->types[t].name;
    int64_t count = wanted(have->adaptive, t), lacking = count - have->held[t];
    sp_phrase message = {.arena = have->adaptive->arena};
    sp_phrase_add(&message, "%lld spare %s: %s arrivals an hour needed %s.", (long long)count, name,
                  sp_rough(scaleplan_record_number(spares, SCALEPLAN_FIELD_ARRIVALS)).text,
                  count == 1 ? "one" : "them");
    if (launched)
        sp_phrase_add(&message, " This plan launches %lld.", (long long)launched);
    if (lacking > 0)
        sp_phrase_add(&message, " Limits, or other work, leave %lld for later.",
                      (long long)lacking);
    SP_PUSH(have->adaptive->arena, have->adaptive->choices,
            (sp_choice){SCALEPLAN_CHOICE_SPARE, name, NULL, NULL, message.text});
    have->result->next_change_s =
        fmin(have->result->next_change_s,
             scaleplan_record_number(spares, SCALEPLAN_FIELD_NEXT_CHANGE_S));
}

void sp_hold_spares(sp_adaptive *adaptive, sp_result *result) {
    const sp_cluster *cluster = adaptive->cluster;
    if (!sp_record_list(adaptive->forecast, SCALEPLAN_FIELD_SPARES).count)
        return;
    stock have = take_stock(adaptive, result);
    int64_t *named = SP_NEW(adaptive->arena, int64_t, cluster->type_count);
    for (size_t i = 0; i < have.empty.count; i++) {
        size_t r = have.empty.at[i], t = cluster->replicas[r].type;
        sp_node_result fate = fate_of(&have, r);
        if (fate.action == SP_KEEP && named[t]++ < wanted(adaptive, t) &&
            (is_deferred(fate) || fate.reason == SCALEPLAN_KEPT_NO_TIMEOUT))
            keep_as_spare(&have, r);
    }
    bool may_add = !spreads_work(result) && !sp_has_held_work(cluster);
    sp_indices kept = may_add ? reprieve(&have) : (sp_indices){0};
    for (size_t i = 0; i < kept.count; i++)
        keep_as_spare(&have, kept.at[i]);
    int64_t left = may_add ? launches_left(cluster, result) : 0;
    for (size_t k = 0; k < cluster->type_count; k++) {
        size_t t = result->rules->type_order[k];
        const sp_type *type = &cluster->types[t];
        if (!wanted(adaptive, t))
            continue;
        int64_t most = SP_MIN(left / type->hosts, type->available - result->launch[t]);
        int64_t launched = afford(&have, result->rules->limits.of_types[t],
                                  SP_MIN(wanted(adaptive, t) - have.held[t], most));
        have.held[t] += launched;
        left -= launched * type->hosts;
        result->launch[t] += launched;
        result->cost += (sp_wide)type->price * type->hosts * launched;
        explain(&have, t, launched);
    }
}
