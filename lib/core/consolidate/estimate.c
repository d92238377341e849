#include "consolidate/estimate.h"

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
    sp_indices receivers;            /* the nodes whose room is free, by id */
    bool *leaving;
};

static bool is_daemon(const scaleplan_record *workload) {
    return scaleplan_record_flag(workload, SCALEPLAN_FIELD_DAEMON);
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
    for (size_t i = 0; i < guess->receivers.count && rest.copies > 0; i++, guess->looks++) {
        size_t to = guess->receivers.at[i];
        const sp_node *node = &state->cluster->nodes[to];
        double copies = fmin(fmin(rest.copies, most), copies_in(&guess->room[to], &rest.need));
        if (copies < 1 || guess->leaving[to] || !sp_host_admits(&node->host, workload))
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

double sp_estimate_saving(sp_estimator *guess, const size_t *replicas, size_t count) {
    const sp_consolidation *state = guess->state;
    const sp_cluster *cluster = state->cluster;
    memcpy(guess->room, guess->spare, cluster->node_count * sizeof *guess->room);
    memset(guess->leaving, 0, cluster->node_count * sizeof *guess->leaving);
    sp_mark mark = sp_arena_mark(state->arena);
    sp_indices nodes = {0};
    double price = 0;
    for (size_t i = 0; i < count; i++) {
        const sp_replica *replica = &cluster->replicas[replicas[i]];
        for (size_t h = 0; h < replica->node_count; h++) {
            guess->leaving[replica->nodes[h]] = true;
            SP_PUSH(state->arena, nodes, replica->nodes[h]);
        }
        price += (double)state->candidates[replicas[i]].price;
    }
    double saving = price - price_of_moving(guess, nodes.at, nodes.count);
    sp_arena_rewind(state->arena, mark);
    return saving;
}

sp_estimator *sp_estimator_new(const sp_consolidation *state) {
    const sp_cluster *cluster = state->cluster;
    sp_estimator *guess = SP_NEW(state->arena, sp_estimator, 1);
    guess->state = state;
    guess->leaving = SP_NEW(state->arena, bool, cluster->node_count);
    for (size_t i = 0; i < cluster->replica_count; i++) {
        const sp_replica *replica = &cluster->replicas[state->by_id[i]];
        for (size_t h = 0; h < replica->node_count; h++) {
            const sp_node *node = &cluster->nodes[replica->nodes[h]];
            if (node->state == SCALEPLAN_STATE_RUNNING && sp_node_takes_work(node) &&
                !sp_room_has_a_price(state, replica->nodes[h]))
                SP_PUSH(state->arena, guess->receivers, replica->nodes[h]);
        }
    }
    for (size_t i = 0; i < SP_MIN(state->wasteful.count, SP_DRAIN_ESTIMATES); i++) {
        const sp_replica *replica = &cluster->replicas[state->wasteful.at[i]];
        for (size_t h = 0; h < replica->node_count; h++)
            note_resources(guess, &cluster->nodes[replica->nodes[h]]);
    }
    measure(guess);
    return guess;
}

sp_indices sp_promising_replicas(sp_estimator *guess) {
    const sp_consolidation *state = guess->state;
    size_t count = SP_MIN(state->wasteful.count, SP_DRAIN_ESTIMATES);
    double *keys = SP_NEW(state->arena, double, count);
    for (size_t i = 0; i < count; i++) {
        const sp_candidate *candidate = &state->candidates[state->wasteful.at[i]];
        double saving = sp_estimate_saving(guess, &state->wasteful.at[i], 1);
        double move_cost = (double)candidate->move_cost;
        bool hopeless = isnan(saving) ||
                        sp_saves_too_little(state, saving, (double)candidate->price, move_cost);
        keys[i] = hopeless ? -1 : saving - move_cost;
    }
    return sp_ranked(state->arena, state->wasteful.at, keys, count);
}
