#include "consolidate/estimate.h"

#include "base/sort.h"
#include "pack/tuning.h"

#include <math.h>
#include <string.h>

#define MOST_RESOURCES 8

typedef struct amounts {
    double of[MOST_RESOURCES];
} amounts;

/* Copies of a workload that no running node has room for. */
typedef struct leftover {
    const struct leftover *next; /* that shares its new nodes */
    const scaleplan_record *workload;
    amounts need;
    double copies;
} leftover;

struct sp_estimator {
    const sp_consolidation *state;
    const char *resources[MOST_RESOURCES];
    size_t resource_count, looks;
    amounts *offered, *spare, *room; /* by type; by node, and the same as an estimate uses it up */
    size_t *by_id;
    bool *leaving;
};

static bool is_daemon(const scaleplan_record *workload) {
    return scaleplan_record_flag(workload, SCALEPLAN_FIELD_DAEMON);
}

static bool may_be_drained(const sp_cluster *cluster, const sp_node *node) {
    if (node->state != SCALEPLAN_STATE_RUNNING || node->head || node->is_protected ||
        node->price == 0 || cluster->types[node->type].hosts > 1)
        return false;
    sp_list workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS);
    int64_t copies = 0;
    for (size_t i = 0; i < workloads.count; i++) {
        const scaleplan_record *workload = workloads.at[i].record;
        if (is_daemon(workload))
            continue;
        if (!scaleplan_record_flag(workload, SCALEPLAN_FIELD_MOVABLE))
            return false;
        copies += sp_record_integer(workload, SCALEPLAN_FIELD_COUNT);
    }
    return copies > 0 && copies <= SP_MOST_DRAINED_COPIES;
}

/* The part of its price that pays for unused resources, each taken to cost as much as another. */
static double waste_of(const sp_node *node) {
    double fullness = 0, count = 0;
    for (size_t i = 0; i < node->host.resources.count; i++) {
        const sp_entry *offer = &node->host.resources.at[i];
        /* In thousandths, whose sum is exact in any order. */
        if (offer->amount > 0)
            fullness += floor(
                1000 * fmin(1, (double)sp_node_used(node, offer->key) / (double)offer->amount));
        count += offer->amount > 0 ? 1000 : 0;
    }
    return (double)node->price * (1 - fullness / fmax(1, count));
}

static void note_resources(sp_estimator *guess, const sp_node *node) {
    sp_list workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t i = 0; i < workloads.count; i++) {
        sp_list needs = sp_record_list(workloads.at[i].record, SCALEPLAN_FIELD_RESOURCES);
        for (size_t j = 0; j < needs.count && guess->resource_count < MOST_RESOURCES; j++) {
            size_t known = 0;
            while (known < guess->resource_count &&
                   strcmp(guess->resources[known], needs.at[j].key) != 0)
                known++;
            if (known == guess->resource_count)
                guess->resources[guess->resource_count++] = needs.at[j].key;
        }
    }
}

static void measure(sp_estimator *guess) {
    const sp_cluster *cluster = guess->state->cluster;
    guess->offered = SP_NEW(guess->state->arena, amounts, cluster->type_count);
    guess->spare = SP_NEW(guess->state->arena, amounts, cluster->node_count);
    guess->room = SP_NEW(guess->state->arena, amounts, cluster->node_count);
    for (size_t r = 0; r < guess->resource_count; r++) {
        const char *name = guess->resources[r];
        for (size_t i = 0; i < cluster->type_count; i++)
            guess->offered[i].of[r] = (double)sp_host_amount(&cluster->types[i].first_host, name);
        for (size_t i = 0; i < cluster->node_count; i++)
            guess->spare[i].of[r] = (double)(sp_host_amount(&cluster->nodes[i].host, name) -
                                             sp_node_used(&cluster->nodes[i], name));
    }
}

static double copies_in(const amounts *room, const amounts *need) {
    double copies = INFINITY;
    for (size_t r = 0; r < MOST_RESOURCES; r++)
        if (need->of[r] > 0)
            copies = fmin(copies, floor(room->of[r] / need->of[r]));
    return copies;
}

static leftover fill_spare_room(sp_estimator *guess, const scaleplan_record *workload) {
    const sp_consolidation *state = guess->state;
    leftover rest = {
        NULL, workload, {{0}}, scaleplan_record_number(workload, SCALEPLAN_FIELD_COUNT)};
    double most = scaleplan_record_number(workload, SCALEPLAN_FIELD_MAX_PER_NODE);
    for (size_t r = 0; r < guess->resource_count; r++)
        rest.need.of[r] =
            (double)sp_record_amount(workload, SCALEPLAN_FIELD_RESOURCES, guess->resources[r]);
    for (size_t i = 0; i < state->cluster->node_count && rest.copies > 0; i++, guess->looks++) {
        size_t to = guess->by_id[i];
        const sp_node *node = &state->cluster->nodes[to];
        double copies = fmin(fmin(rest.copies, most), copies_in(&guess->room[to], &rest.need));
        if (copies < 1 || guess->leaving[to] || state->base->nodes[to].action == SP_TERMINATE ||
            sp_is_expiring(state->base->nodes[to]) || !sp_node_takes_work(node) ||
            !sp_host_admits(&node->host, workload))
            continue;
        rest.copies -= copies;
        for (size_t r = 0; r < MOST_RESOURCES; r++)
            guess->room[to].of[r] -= copies * rest.need.of[r];
    }
    return rest;
}

/* The least that nodes of any one type cost, if their resources could be pooled. */
static double price_on_one_type(sp_estimator *guess, const leftover *first) {
    const sp_cluster *cluster = guess->state->cluster;
    amounts total = {{0}};
    for (const leftover *rest = first; rest; rest = rest->next, guess->looks++)
        for (size_t r = 0; r < MOST_RESOURCES; r++)
            total.of[r] += rest->copies * rest->need.of[r];
    double least = INFINITY;
    for (size_t t = 0; t < cluster->type_count; t++, guess->looks++) {
        const sp_type *type = &cluster->types[t];
        if ((double)type->price >= least)
            continue;
        double nodes = (double)type->hosts;
        for (size_t r = 0; r < guess->resource_count; r++)
            if (total.of[r] > 0)
                nodes = fmax(nodes, ceil(total.of[r] / fmax(1, guess->offered[t].of[r])));
        bool holds = type->max > 0 && type->available > 0 && nodes * (double)type->price < least;
        for (const leftover *rest = first; rest && holds; rest = rest->next, guess->looks++)
            holds = copies_in(&guess->offered[t], &rest->need) >= 1 &&
                    sp_host_admits(&type->first_host, rest->workload);
        if (holds)
            least = nodes * (double)type->price;
    }
    return least;
}

/* Leftovers that share new nodes of one type. */
typedef struct purchase {
    const leftover *first;
    double price;
} purchase;

typedef SP_VECTOR(purchase) purchases;

/* Adds the leftover to the purchase that it makes the least dearer, or as one of its own. Returns
 * what that costs. */
static double buy(sp_estimator *guess, purchases *bought, leftover *rest) {
    double least = price_on_one_type(guess, rest);
    purchase *best = NULL;
    for (size_t i = 0; i < bought->count; i++) {
        rest->next = bought->at[i].first;
        double more = price_on_one_type(guess, rest) - bought->at[i].price;
        if (more <= least) {
            least = more;
            best = &bought->at[i];
        }
    }
    rest->next = best ? best->first : NULL;
    if (best)
        *best = (purchase){rest, best->price + least};
    else
        SP_PUSH(guess->state->arena, *bought, (purchase){rest, least});
    return least;
}

/* The lesser of buying for each leftover in turn, and for all of them at once. */
static double price_of_moving(sp_estimator *guess, const size_t *nodes, size_t count) {
    sp_arena *arena = guess->state->arena;
    purchases bought = {0};
    const leftover *all = NULL;
    double price = 0;
    for (size_t n = 0; n < count; n++) {
        sp_list workloads = sp_record_list(guess->state->cluster->nodes[nodes[n]].record,
                                           SCALEPLAN_FIELD_WORKLOADS);
        for (size_t i = 0; i < workloads.count; i++) {
            if (guess->looks > SP_ESTIMATE_STEPS || isinf(price))
                return isinf(price) ? price : NAN;
            if (is_daemon(workloads.at[i].record))
                continue;
            leftover rest = fill_spare_room(guess, workloads.at[i].record);
            if (rest.copies == 0)
                continue;
            price += buy(guess, &bought, SP_COPY(arena, leftover, &rest, 1));
            rest.next = all;
            all = SP_COPY(arena, leftover, &rest, 1);
        }
    }
    return bought.count > 1 ? fmin(price, price_on_one_type(guess, all)) : price;
}

double sp_estimate_saving(sp_estimator *guess, const size_t *nodes, size_t count) {
    const sp_cluster *cluster = guess->state->cluster;
    memcpy(guess->room, guess->spare, cluster->node_count * sizeof *guess->room);
    memset(guess->leaving, 0, cluster->node_count * sizeof *guess->leaving);
    double price = 0;
    for (size_t i = 0; i < count; i++) {
        guess->leaving[nodes[i]] = true;
        price += (double)cluster->nodes[nodes[i]].price;
    }
    sp_mark mark = sp_arena_mark(guess->state->arena);
    double saving = price - price_of_moving(guess, nodes, count);
    sp_arena_rewind(guess->state->arena, mark);
    return saving;
}

static int by_id(const void *context, size_t a, size_t b) {
    const sp_node *nodes = context;
    return strcmp(nodes[a].id, nodes[b].id);
}

/* Those of `nodes` whose key is at least 0, by falling key. */
static sp_indices ranked(sp_arena *arena, const size_t *nodes, const double *keys, size_t count) {
    sp_indices list = {0};
    const size_t *order = sp_sorted_by_key(arena, count, keys);
    for (size_t i = 0; i < count && keys[order[i]] >= 0; i++)
        SP_PUSH(arena, list, nodes[order[i]]);
    return list;
}

/* A gang's `placed` nodes hold bundles that the missing ones must join. */
static bool *find_anchors(const sp_consolidation *state) {
    bool *anchors = SP_NEW(state->arena, bool, state->cluster->node_count);
    sp_list gangs =
        sp_record_list(scaleplan_problem_root(state->cluster->problem), SCALEPLAN_FIELD_GANGS);
    for (size_t i = 0; i < gangs.count; i++) {
        sp_list placed = sp_record_list(gangs.at[i].record, SCALEPLAN_FIELD_PLACED);
        for (size_t j = 0; j < placed.count; j++) {
            size_t node = sp_names_find(&state->cluster->node_ids, placed.at[j].text);
            if (node != SP_NONE)
                anchors[node] = true;
        }
    }
    return anchors;
}

sp_estimator *sp_rank_candidates(const sp_consolidation *state, sp_indices *wasteful,
                                 sp_indices *promising) {
    const sp_cluster *cluster = state->cluster;
    sp_estimator *guess = SP_NEW(state->arena, sp_estimator, 1);
    guess->state = state;
    guess->by_id = sp_sorted(state->arena, cluster->node_count, by_id, cluster->nodes);
    guess->leaving = SP_NEW(state->arena, bool, cluster->node_count);
    const bool *anchors = find_anchors(state);
    double *keys = SP_NEW(state->arena, double, cluster->node_count);
    for (size_t i = 0; i < cluster->node_count; i++) {
        const sp_node *node = &cluster->nodes[guess->by_id[i]];
        keys[i] = !anchors[guess->by_id[i]] && may_be_drained(cluster, node) ? waste_of(node) : -1;
    }
    *wasteful = ranked(state->arena, guess->by_id, keys, cluster->node_count);

    size_t count = SP_MIN(wasteful->count, SP_DRAIN_ESTIMATES);
    for (size_t i = 0; i < count; i++)
        note_resources(guess, &cluster->nodes[wasteful->at[i]]);
    measure(guess);
    for (size_t i = 0; i < count; i++) {
        double saving = sp_estimate_saving(guess, &wasteful->at[i], 1);
        double price = (double)cluster->nodes[wasteful->at[i]].price;
        keys[i] = isnan(saving) || sp_saves_too_little(state, saving, price) ? -1 : saving;
    }
    *promising = ranked(state->arena, wasteful->at, keys, count);
    return guess;
}
