/* Tries to bind unmet copies on further launches, to see which rules stop them and where. */
#include "explain/obstacles.h"

#include "base/sort.h"
#include "explain/misfit.h"
#include "explain/wording.h"
#include "pack/tuning.h"

#include <string.h>

/* Where further copies of one request could be launched. */
typedef struct launch_option {
    sp_final_node place;
    sp_set classes;
    int64_t copies, on_host, per_node;
} launch_option;

typedef struct obstacle_search {
    sp_explainer *explainer;
    sp_final_state *state;
    const sp_profile *profile;
    sp_set holders;
    SP_VECTOR(launch_option) options;
    SP_VECTOR(sp_location) trail; /* of the copies that were bound to try */
    sp_obstacle obstacles[SP_SHOWN];
    size_t obstacle_count;
    const sp_final_node *full; /* a node where a copy would pass, had it room */
} obstacle_search;

static void bind_placement(const sp_explainer *explainer, sp_final_state *state,
                           sp_final_node place) {
    for (size_t c = 0; place.placement && c < place.placement->copies.count; c++) {
        sp_copies copies = place.placement->copies.at[c];
        const sp_profile *profile = explainer->rules->demands.members[copies.member].profile;
        if (profile)
            sp_counts_bind(state->counts, profile, place.where, copies.count);
    }
    SP_PUSH(explainer->arena, state->nodes, place);
}

/* Like nodes with no profile on them count as one. */
static void add_new_nodes(const sp_explainer *explainer, sp_final_state *state, size_t t) {
    const sp_type_usage *type = &explainer->usage.types[t];
    size_t site = sp_site_of(state->topology, SP_NONE, t);
    sp_wide hosts = (sp_wide)type->new_replicas * explainer->cluster->types[t].hosts;
    sp_counts_add_hosts(state->counts, site, (int64_t)SP_MIN(hosts, SP_UNLIMITED));
    for (size_t p = 0; p < type->placements.count; p++) {
        const sp_placement *placement = type->placements.at[p];
        int64_t count = 0;
        for (size_t c = 0; c < placement->copies.count; c++)
            if (explainer->rules->demands.members[placement->copies.at[c].member].profile)
                count = placement->count;
        for (hosts -= count; count; count--)
            bind_placement(explainer, state,
                           (sp_final_node){{site, state->next_host++}, SP_NONE, t, placement});
    }
    if (hosts > 0)
        bind_placement(explainer, state,
                       (sp_final_node){{site, state->next_host++}, SP_NONE, t, NULL});
}

static int by_id(const void *context, size_t a, size_t b) {
    const sp_node *nodes = context;
    return strcmp(nodes[a].id, nodes[b].id);
}

static sp_final_state *final_state(sp_explainer *explainer) {
    if (explainer->final_state)
        return explainer->final_state;
    const sp_cluster *cluster = explainer->cluster;
    sp_final_state *state = explainer->final_state = SP_NEW(explainer->arena, sp_final_state, 1);
    state->topology = explainer->rules->demands.topology;
    state->counts = sp_counts_new(explainer->arena, state->topology);
    state->next_host = cluster->node_count;
    state->steps_left = SP_OBSTACLE_STEPS;
    const size_t *order = sp_sorted(explainer->arena, cluster->node_count, by_id, cluster->nodes);
    for (const size_t *n = order; n < order + cluster->node_count; n++) {
        if (explainer->result->nodes[*n].action == SP_TERMINATE ||
            sp_node_is_drained_now(&explainer->rules->cluster->nodes[*n]))
            continue;
        sp_counts_add_node(state->counts, *n);
        bind_placement(explainer, state,
                       (sp_final_node){{sp_site_of(state->topology, *n, SP_NONE), *n},
                                       *n,
                                       SP_NONE,
                                       explainer->usage.placements[*n]});
    }
    for (size_t k = 0; k < cluster->type_count; k++)
        add_new_nodes(explainer, state, explainer->rules->type_order[k]);
    sp_counts_end_hosts(state->counts, state->next_host);
    return state;
}

static void note_obstacle(obstacle_search *ask, const sp_check *check, sp_final_node place) {
    size_t index = 0;
    while (index < ask->obstacle_count && ask->obstacles[index].check != check)
        index++;
    if (index == SP_SHOWN)
        return;
    sp_obstacle *obstacle = &ask->obstacles[index];
    if (index == ask->obstacle_count)
        ask->obstacles[ask->obstacle_count++] = (sp_obstacle){.check = check, .example = place};
    if (obstacle->domains > SP_SHOWN ||
        sp_counts_domain(ask->state->counts, check->tally, place.where) == SP_NONE)
        return;
    const char *name = sp_domain_name(ask->explainer, check->tally, place);
    for (size_t d = 0; d < obstacle->domains; d++)
        if (strcmp(obstacle->names[d], name) == 0)
            return;
    if (!obstacle->domains)
        obstacle->example = place;
    if (obstacle->domains < SP_SHOWN)
        obstacle->names[obstacle->domains] = name;
    obstacle->domains++;
}

static bool passes(obstacle_search *ask, sp_final_node place) {
    const sp_check *check = sp_counts_refusal(ask->state->counts, ask->profile, place.where);
    if (check)
        note_obstacle(ask, check, place);
    ask->state->steps_left--;
    return !check;
}

static int by_price(const void *context, size_t a, size_t b) {
    const obstacle_search *ask = context;
    const sp_class *classes = ask->explainer->classes->list.at;
    return SP_ORDER(classes[ask->options.at[a].place.type].price_rank,
                    classes[ask->options.at[b].place.type].price_rank);
}

/* One for each site, the cheapest first. */
static void list_options(obstacle_search *ask) {
    const sp_classes *classes = ask->explainer->classes;
    sp_arena *arena = ask->explainer->arena;
    size_t *of_site = SP_NEW(arena, size_t, ask->state->topology->site_examples.count);
    SP_EACH_MEMBER (t, ask->holders) {
        size_t site = ask->state->topology->site_of[t];
        /* Types come first, and nodes only add to the room of a site that has one. */
        if (!of_site[site] && !sp_set_has(classes->types, t))
            continue;
        if (!of_site[site]) {
            SP_PUSH(arena, ask->options,
                    (launch_option){{{site, ask->state->next_host++}, SP_NONE, t, NULL},
                                    .per_node = SP_UNLIMITED});
            of_site[site] = ask->options.count;
        }
        launch_option *own = &ask->options.at[of_site[site] - 1];
        sp_set_append(arena, &own->classes, t);
        if (sp_set_has(classes->types, t) &&
            classes->list.at[t].price_rank < classes->list.at[own->place.type].price_rank)
            own->place.type = t;
    }
    const size_t *order = sp_sorted(arena, ask->options.count, by_price, ask);
    const launch_option *unsorted =
        SP_COPY(arena, launch_option, ask->options.at, ask->options.count);
    for (size_t k = 0; k < ask->options.count; k++)
        ask->options.at[k] = unsorted[order[k]];
}

/* On the option's last new node, or else on one more. */
static bool bind_at(obstacle_search *ask, launch_option *own) {
    sp_domain_counts *counts = ask->state->counts;
    ask->state->steps_left--;
    if (sp_counts_refusal(counts, ask->profile, own->place.where)) {
        sp_location next = {own->place.where.site, ask->state->next_host};
        if (!own->on_host || sp_counts_refusal(counts, ask->profile, next))
            return false;
        own->per_node = SP_MIN(own->per_node, own->on_host);
        own->on_host = 0;
        own->place.where.host = ask->state->next_host++;
    }
    sp_counts_bind(counts, ask->profile, own->place.where, 1);
    SP_PUSH(ask->explainer->arena, ask->trail, own->place.where);
    own->on_host++;
    own->copies++;
    return true;
}

/* Returns how many of the copies no launch would let bind. */
static int64_t bind_on_launches(obstacle_search *ask, int64_t copies) {
    for (size_t k = 0; copies && k < ask->options.count;) {
        bool bound = bind_at(ask, &ask->options.at[k]);
        copies -= bound;
        k = bound ? 0 : k + 1;
        if (bound && ask->state->steps_left < 0) {
            ask->options.at[0].copies += copies;
            return 0;
        }
    }
    return copies;
}

static void find_obstacles(obstacle_search *ask) {
    const sp_explainer *explainer = ask->explainer;
    ask->obstacle_count = 0;
    for (size_t k = 0; k < ask->options.count; k++) {
        sp_final_node place = ask->options.at[k].place;
        place.where.host = ask->state->next_host++;
        passes(ask, place);
    }
    for (size_t s = 0; s < ask->state->nodes.count && (ask->state->steps_left > 0 || s < SP_SHOWN);
         s++) {
        const sp_final_node *place = &ask->state->nodes.at[s];
        if (sp_set_has(ask->holders, sp_class_of(explainer->classes, place->node, place->type)) &&
            passes(ask, *place) && !ask->full)
            ask->full = place;
    }
}

static void say_obstacles(obstacle_search *ask) {
    for (size_t i = 0; i < ask->obstacle_count; i++)
        sp_say_obstacle(ask->explainer, &ask->obstacles[i]);
}

static void say_blocked(obstacle_search *ask, const sp_subject *subject,
                        const sp_request *request) {
    sp_explainer *explainer = ask->explainer;
    const sp_final_node *full = ask->full;
    sp_misfit_say_bundle(explainer, subject, request);
    if (!full) {
        sp_say(&explainer->message, "has no node that the rules allow.");
    } else if (full->node != SP_NONE) {
        sp_say(&explainer->message, "may go on no new node, and node %s has no room for it.",
               explainer->cluster->nodes[full->node].id);
        sp_say(&explainer->hint, "Free room on node %s.", explainer->cluster->nodes[full->node].id);
    } else {
        sp_say(&explainer->message, "may go on no further node, and the new %s has no room for it.",
               explainer->cluster->types[full->type].name);
        sp_say(&explainer->hint, "Add a larger node type.");
    }
    say_obstacles(ask);
}

typedef SP_VECTOR(sp_request) request_list;

static bool looks_at_nodes(const obstacle_search *ask) {
    for (size_t c = 0; c < ask->profile->checks.count; c++)
        if (sp_tally_scope(ask->state->topology, ask->profile->checks.at[c].tally)->by_node)
            return true;
    return false;
}

static void add_requests(const obstacle_search *ask, sp_request request, request_list *requests) {
    for (size_t k = 0; k < ask->options.count; k++) {
        const launch_option *own = &ask->options.at[k];
        sp_request part = request;
        part.count = part.left = own->copies;
        part.per_node = SP_MIN(part.per_node, own->per_node);
        part.among = &own->classes;
        part.takes_spare = !looks_at_nodes(ask);
        if (own->copies)
            SP_PUSH(ask->explainer->arena, *requests, part);
    }
}

static void take_back(const obstacle_search *ask) {
    for (size_t c = 0; c < ask->trail.count; c++)
        sp_counts_bind(ask->state->counts, ask->profile, ask->trail.at[c], -1);
}

/* The copies stay bound, so that a gang's later bundles see them. Returns whether it is blocked. */
static bool inquire(obstacle_search *ask, const sp_subject *subject, const sp_request *request,
                    request_list *requests) {
    sp_explainer *explainer = ask->explainer;
    sp_holders(explainer, subject, request, sp_match_scope(&explainer->matcher), &ask->holders);
    list_options(ask);
    find_obstacles(ask);
    if (!ask->obstacle_count && !ask->options.count) {
        SP_PUSH(explainer->arena, *requests, *request);
        return false;
    }
    if (!subject->gang)
        say_obstacles(ask);
    int64_t stuck = bind_on_launches(ask, request->count);
    if (!stuck || (stuck < request->count && !subject->gang)) {
        add_requests(ask, *request, requests);
        if (stuck)
            sp_say(&explainer->message, "Even so, the rules leave no node for %s cop%s.",
                   sp_count_text(stuck).text, stuck == 1 ? "y" : "ies");
        return false;
    }
    explainer->message.length = explainer->hint.length = 0;
    find_obstacles(ask);
    say_blocked(ask, subject, request);
    return true;
}

/* Binds the gang's bundles on one new node or replica, or else notes what stops the first that
 * cannot bind, and returns that bundle. */
static const sp_request *first_refused(obstacle_search *ask, const sp_subject *subject,
                                       sp_final_node place) {
    const sp_request *refused = NULL;
    obstacle_search *parts = SP_NEW(ask->explainer->arena, obstacle_search, subject->part_count);
    size_t count = 0;
    for (; count < subject->part_count && !refused; count++) {
        const sp_request *part = &subject->parts[count];
        ask->profile = sp_profile_of(ask->state->topology, part->demands.at->record);
        parts[count] = (obstacle_search){ask->explainer, ask->state, .profile = ask->profile};
        for (int64_t c = 0; ask->profile && c < part->count && !refused; c++) {
            place.where.host = subject->one_replica ? ask->state->next_host++ : place.where.host;
            if (!passes(ask, place)) {
                refused = part;
                break;
            }
            sp_counts_bind(ask->state->counts, ask->profile, place.where, 1);
            SP_PUSH(ask->explainer->arena, parts[count].trail, place.where);
        }
    }
    while (count)
        take_back(&parts[--count]);
    return refused;
}

/* For a gang that must share a node or a replica. Returns whether no launch would let it bind. */
static bool inquire_whole(sp_explainer *explainer, sp_subject *subject) {
    obstacle_search ask = {.explainer = explainer, .state = final_state(explainer)};
    sp_set *allowed = SP_NEW(explainer->arena, sp_set, 1);
    const sp_request *refused = NULL;
    sp_holders(explainer, subject, subject->whole, explainer->classes->types, &ask.holders);
    list_options(&ask);
    for (size_t k = 0; k < ask.options.count; k++) {
        const sp_request *own = ask.state->steps_left > 0
                                    ? first_refused(&ask, subject, ask.options.at[k].place)
                                    : NULL;
        refused = refused ? refused : own;
        if (!own)
            sp_set_unite(explainer->arena, allowed, ask.options.at[k].classes);
    }
    if (refused && !allowed->count) {
        say_blocked(&ask, subject, refused);
        explainer->hint.length = 0;
        sp_say(&explainer->message,
               "The gang's bundles must share a %s, and count against each other.",
               subject->one_replica ? "replica" : "node");
        sp_say(&explainer->hint, "Loosen that rule, or let the bundles go apart.");
        return true;
    }
    subject->whole->among = refused ? allowed : NULL;
    return false;
}

bool sp_obstacles_explain(sp_explainer *explainer, sp_subject *subject,
                          scaleplan_unmet_reason *reason, const char *aside[2]) {
    const sp_topology *topology = explainer->rules->demands.topology;
    if (!topology || subject->kind != SP_WORK_DEMAND)
        return false;
    *reason = SCALEPLAN_UNMET_NO_MATCH;
    if (subject->whole)
        return !sp_subject_is_pinned(subject) && inquire_whole(explainer, subject);
    obstacle_search *asked = SP_NEW(explainer->arena, obstacle_search, subject->part_count);
    request_list requests = {0};
    bool blocked = false;
    size_t count = 0;
    for (; count < subject->part_count && !blocked; count++) {
        const sp_request *request = &subject->parts[count];
        obstacle_search *ask = &asked[count];
        *ask = (obstacle_search){explainer, final_state(explainer),
                                 .profile = sp_profile_of(topology, request->demands.at->record)};
        if (ask->profile)
            blocked = inquire(ask, subject, request, &requests);
        else
            SP_PUSH(explainer->arena, requests, *request);
        *reason = ask->full ? SCALEPLAN_UNMET_AT_LIMIT : SCALEPLAN_UNMET_NO_MATCH;
    }
    while (count)
        take_back(&asked[--count]);
    if (blocked)
        return true;
    subject->parts = requests.at;
    subject->part_count = requests.count;
    if (explainer->message.length) {
        aside[0] = sp_arena_text(explainer->arena, explainer->message.text);
        aside[1] =
            explainer->hint.length ? sp_arena_text(explainer->arena, explainer->hint.text) : NULL;
    }
    explainer->message.length = explainer->hint.length = 0;
    return false;
}

/* A spread that the copies there would break, if a node on `site` made the least count 0. */
static const sp_check *broken_by(const sp_final_state *state, const sp_profile *profile,
                                 sp_location where, size_t site) {
    for (size_t c = 0; profile && c < profile->checks.count; c++) {
        const sp_check *check = &profile->checks.at[c];
        const sp_scope *scope = sp_tally_scope(state->topology, check->tally);
        size_t opened = scope->domain_of[site];
        if (scope->spread && opened != SP_NONE &&
            (scope->by_node || !sp_counts_has_domain(state->counts, check->tally, opened)) &&
            sp_counts_count(state->counts, check->tally,
                            sp_counts_domain(state->counts, check->tally, where)) > check->max_skew)
            return check;
    }
    return NULL;
}

static bool say_held_back_by(sp_explainer *explainer, size_t type) {
    sp_final_state *state = final_state(explainer);
    sp_final_node launch = {
        {sp_site_of(state->topology, SP_NONE, type), SP_NONE}, SP_NONE, type, NULL};
    for (size_t n = 0; n < state->nodes.count && state->steps_left-- > 0; n++) {
        sp_final_node place = state->nodes.at[n];
        for (size_t c = 0; place.placement && c < place.placement->copies.count; c++) {
            const sp_member *held =
                &explainer->rules->demands.members[place.placement->copies.at[c].member];
            const sp_check *check = broken_by(state, held->profile, place.where, launch.where.site);
            if (check) {
                sp_say_opened_domain(explainer, &(sp_obstacle){check, .example = place}, held,
                                     launch);
                return true;
            }
        }
    }
    return false;
}

bool sp_obstacles_say_held_back(sp_explainer *explainer, const sp_subject *subject) {
    size_t count = 0;
    const sp_request *requests = sp_subject_requests(subject, &count);
    for (size_t i = 0; explainer->rules->demands.topology && i < count; i++)
        if (requests[i].type != SP_NONE && say_held_back_by(explainer, requests[i].type))
            return true;
    return false;
}
