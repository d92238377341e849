#include "core/property/optimum.h"

#include "core/property/cluster.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_COPIES = 10,
    MOST_TYPES = 4,
    MOST_NODES = 12,
    MOST_SPOTS = 96,
    MOST_STEPS = 50000
};

/* An existing node, or one host of a new replica. */
typedef struct spot {
    record_ref node, type;
    size_t replica;
    bool first_host, ordered;
} spot;

typedef struct copy {
    const char *id;
    bool floor;
    size_t spot;
} copy;

typedef struct search {
    const scaleplan_problem *problem;
    record_ref root, given;
    double prices[MOST_TYPES], launched[MOST_TYPES], best;
    const char *removed[MOST_NODES]; /* the reason, or NULL */
    copy copies[MOST_COPIES];
    spot spots[MOST_SPOTS];
    size_t copy_count, spot_count, steps;
    bool found, too_large;
} search;

static void list_copies(search *state, record_ref owner, scaleplan_field list) {
    for (size_t i = 0; i < scaleplan_record_count(owner, list); i++) {
        record_ref work = scaleplan_record_at(owner, list, i);
        state->too_large |= (double)state->copy_count + NUMBER(work, COUNT) > MOST_COPIES;
        for (size_t n = 0; !state->too_large && n < (size_t)NUMBER(work, COUNT); n++)
            state->copies[state->copy_count++] =
                (copy){TEXT(work, ID), list == SCALEPLAN_FIELD_FLOORS, 0};
    }
}

static scaleplan_record *add_placement(scaleplan_record *plan, const spot *where, bool floor) {
    scaleplan_record *placement = floor ? ADD(plan, FLOOR_PLACEMENTS) : ADD(plan, PLACEMENTS);
    if (where->node) {
        SET_TEXT(placement, NODE, TEXT(where->node, ID));
        return placement;
    }
    char replica[24];
    snprintf(replica, sizeof replica, "%zu", where->replica);
    SET_TEXT(placement, TYPE, TEXT(where->type, NAME));
    SET_TEXT(placement, REPLICA, replica);
    scaleplan_record_set_flag(placement, SCALEPLAN_FIELD_ORDERED, where->ordered);
    scaleplan_record_set_flag(placement, SCALEPLAN_FIELD_FIRST_HOST, where->first_host);
    return placement;
}

static void add_actions(const search *state, scaleplan_record *plan) {
    for (size_t t = 0; t < COUNT(state->root, NODE_TYPES); t++) {
        if (state->launched[t] == 0)
            continue;
        scaleplan_record *launch = ADD(plan, LAUNCH);
        SET_TEXT(launch, TYPE, TEXT(AT(state->root, NODE_TYPES, t), NAME));
        SET_NUMBER(launch, COUNT, state->launched[t]);
    }
    for (size_t n = 0; n < COUNT(state->root, NODES); n++) {
        if (!state->removed[n])
            continue;
        scaleplan_record *termination = ADD(plan, TERMINATE);
        SET_TEXT(termination, NODE, TEXT(AT(state->root, NODES, n), ID));
        SET_TEXT(termination, REASON, state->removed[n]);
    }
    for (size_t i = 0; i < COUNT(state->given, CANCEL); i++)
        scaleplan_record_merge(ADD(plan, CANCEL), AT(state->given, CANCEL, i));
}

/* Copies that come later can mend a spread or an affinity, so those are judged at the end. */
static bool holds(search *state, size_t placed) {
    state->too_large |= ++state->steps > MOST_STEPS;
    scaleplan_plan *plan = scaleplan_plan_new(NULL);
    add_actions(state, scaleplan_plan_root(plan));
    scaleplan_record *placements[2][MOST_SPOTS] = {{0}};
    for (const copy *work = state->copies; work < state->copies + placed; work++) {
        scaleplan_record **load = &placements[work->floor][work->spot];
        if (!*load)
            *load =
                add_placement(scaleplan_plan_root(plan), &state->spots[work->spot], work->floor);
        SET_AMOUNT(*load, DEMANDS, work->id, AMOUNT(*load, DEMANDS, work->id) + 1);
    }
    bool valid = passes(
        state->problem, plan,
        placed < state->copy_count ? " count gang-partial spread affinity binding-order " : "");
    scaleplan_plan_free(plan);
    return valid;
}

/* Returns the replica's price. */
static double add_replica(search *state, size_t t, bool ordered) {
    record_ref type = AT(state->root, NODE_TYPES, t);
    size_t first = state->spot_count, hosts = (size_t)NUMBER(type, HOSTS);
    state->too_large |= first + hosts > MOST_SPOTS;
    for (size_t host = 0; host < hosts && !state->too_large; host++)
        state->spots[state->spot_count++] = (spot){NULL, type, first, host == 0, ordered};
    state->launched[t] += !ordered;
    return state->prices[t] * (double)hosts;
}

static void place(search *state, size_t next, double cost);

static void try_spots(search *state, size_t next, size_t first, double cost) {
    for (size_t i = first; i < state->spot_count && cost < state->best && !state->too_large; i++) {
        state->copies[next].spot = i;
        if (holds(state, next + 1))
            place(state, next + 1, cost);
    }
}

static void place(search *state, size_t next, double cost) {
    if (next == state->copy_count) {
        state->best = cost - 1e-9;
        state->found = true;
        return;
    }
    /* Like copies take their spots in order, which loses no plan. */
    bool like_last = next > 0 && state->copies[next - 1].id == state->copies[next].id;
    try_spots(state, next, like_last ? state->copies[next - 1].spot : 0, cost);
    for (size_t t = 0, first = state->spot_count; t < COUNT(state->root, NODE_TYPES); t++) {
        try_spots(state, next, first, cost + add_replica(state, t, false));
        state->launched[t]--;
        state->spot_count = first;
    }
}

static bool is_unsound(record_ref node) {
    return NUMBER(node, STATE) >= SCALEPLAN_STATE_DRAINING || FLAG(node, OUTDATED);
}

static double short_of_min(const search *state, record_ref type) {
    double missing = NUMBER(type, MIN) - unlisted_replicas(state->root, state->given, type);
    for (size_t n = 0; n < COUNT(state->root, NODES); n++) {
        record_ref node = AT(state->root, NODES, n);
        missing -= strcmp(TEXT(node, TYPE), TEXT(type, NAME)) == 0 && !FLAG(node, HEAD) &&
                   leads_replica(state->root, n) && !state->removed[n] &&
                   !any_host(state->root, node, is_unsound);
    }
    return fmax(missing, 0);
}

static void search_placements(search *state) {
    state->spot_count = 0;
    for (size_t n = 0; n < COUNT(state->root, NODES); n++)
        if (!state->removed[n] && !is_unsound(AT(state->root, NODES, n)))
            state->spots[state->spot_count++] = (spot){.node = AT(state->root, NODES, n)};
    double cost = 0;
    for (size_t t = 0; t < COUNT(state->root, NODE_TYPES); t++) {
        record_ref type = AT(state->root, NODE_TYPES, t);
        state->launched[t] = 0;
        for (size_t n = (size_t)unlisted_replicas(state->root, state->given, type); n > 0; n--)
            add_replica(state, t, true);
        for (size_t n = (size_t)short_of_min(state, type); n > 0; n--)
            cost += add_replica(state, t, false);
    }
    if (cost < state->best && holds(state, 0))
        place(state, 0, cost);
}

static bool has_failed(record_ref node) {
    return NUMBER(node, STATE) == SCALEPLAN_STATE_FAILED;
}

static bool is_outdated(record_ref node) {
    return FLAG(node, OUTDATED);
}

static void mark_replica(search *state, record_ref node, const char *reason) {
    for (size_t n = 0; n < COUNT(state->root, NODES); n++) {
        record_ref host = AT(state->root, NODES, n);
        if (same_replica(node, host) && NUMBER(host, STATE) != SCALEPLAN_STATE_DRAINING)
            state->removed[n] = reason;
    }
}

/* What is terminated makes room under the limits, so each replica is tried with and without. */
static void search_removals(search *state, size_t next) {
    record_ref node = AT(state->root, NODES, next);
    if (!node) {
        search_placements(state);
        return;
    }
    search_removals(state, next + 1);
    if (state->removed[next] || !leads_replica(state->root, next) ||
        any_host(state->root, node, is_busy))
        return;
    const char *before[MOST_NODES];
    memcpy(before, state->removed, sizeof before);
    mark_replica(state, node,
                 any_host(state->root, node, has_failed)    ? "failed"
                 : any_host(state->root, node, is_outdated) ? "outdated"
                                                            : "idle");
    search_removals(state, next + 1);
    memcpy(state->removed, before, sizeof before);
}

double cheapest_cost(const scaleplan_problem *problem, const scaleplan_plan *plan, double ceiling) {
    search state = {.problem = problem,
                    .root = scaleplan_problem_root(problem),
                    .given = scaleplan_plan_root(plan),
                    .best = ceiling};
    if (COUNT(state.root, NODE_TYPES) > MOST_TYPES || COUNT(state.root, NODES) > MOST_NODES ||
        scaleplan_problem_prices(problem, state.prices, NULL, NULL) != SCALEPLAN_OK)
        return NAN;
    for (size_t i = 0; i < COUNT(state.root, GANGS); i++)
        list_copies(&state, AT(state.root, GANGS, i), SCALEPLAN_FIELD_BUNDLES);
    list_copies(&state, state.root, SCALEPLAN_FIELD_DEMANDS);
    list_copies(&state, state.root, SCALEPLAN_FIELD_FLOORS);
    for (size_t n = 0; n < COUNT(state.root, NODES); n++) {
        record_ref gone = NAMED(state.given, TERMINATE, NODE, TEXT(AT(state.root, NODES, n), ID));
        if (gone && NUMBER(gone, REASON) != SCALEPLAN_TERMINATE_IDLE)
            state.removed[n] = TEXT(gone, REASON);
    }
    if (!state.too_large)
        search_removals(&state, 0);
    return state.too_large ? NAN : state.found ? state.best + 1e-9 : INFINITY;
}
