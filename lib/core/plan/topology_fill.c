/* Adds the copies that a serving lacks: on the hosts that there are, or else on launches. */
#include "base/sort.h"
#include "plan/topology_repair_state.h"

/* What a launch is for. */
typedef struct copy_request {
    size_t shape;
    size_t leader; /* a shape of which one copy must be there first, or SP_NONE */
    int64_t least; /* copies that it must hold */
} copy_request;

/* Goes round the hosts until a whole round adds nothing. Returns whether any was added. */
static bool top_up(sp_repair_state *repair, size_t shape) {
    int64_t before = repair->left[shape];
    size_t first = repair->full[shape], count = repair->hosts.count - first;
    size_t turn = repair->style.random ? sp_random_below(repair->packer, count) : 0;
    for (size_t misses = 0; repair->left[shape] && misses < count && !sp_repair_is_spent(repair);
         turn++) {
        int64_t most = repair->style.one_by_one ? 1 : repair->left[shape];
        misses = sp_repair_add_copies(repair, &repair->hosts.at[first + turn % count], shape, most)
                     ? 0
                     : misses + 1;
        if (!misses && repair->style.one_by_one)
            return true;
    }
    if (!sp_shape_has_profile(repair->work, &repair->work->shapes[shape]))
        repair->full[shape] = repair->hosts.count;
    return repair->left[shape] < before;
}

/* About how many copies the rules on key `node` allow on a new one. */
static int64_t most_on_a_node(const sp_repair_state *repair, size_t shape) {
    const sp_topology *topology = repair->map->topology;
    const sp_profile *profile =
        repair->work->members[repair->work->shapes[shape].members[0]].profile;
    int64_t most = repair->left[shape];
    for (size_t c = 0; profile && c < profile->checks.count; c++) {
        const sp_check *check = &profile->checks.at[c];
        sp_rule_kind kind = topology->tallies.at[check->tally].kind;
        if (check->counts_itself && kind >= SP_ANTI_AFFINITY)
            most = 1;
        if (check->counts_itself && kind == SP_SPREAD &&
            sp_tally_scope(topology, check->tally)->by_node)
            most = SP_MIN(most, repair->repairer->levels[check->tally] + check->max_skew);
    }
    return most;
}

static bool suits_site(sp_repair_state *repair, copy_request task, size_t site, bool launched) {
    const sp_shape *shapes = repair->work->shapes;
    sp_location where = {site, repair->next_host};
    if (launched && repair->style.cautious && sp_counts_would_lower_least(repair->counts, site))
        return false;
    if (task.leader == SP_NONE)
        return sp_repair_would_pass(repair, &shapes[task.shape], where);
    const sp_profile *leader = repair->work->members[shapes[task.leader].members[0]].profile;
    if (!sp_repair_would_pass(repair, &shapes[task.leader], where))
        return false;
    sp_counts_bind(repair->counts, leader, where, 1);
    bool passes = sp_repair_would_pass(repair, &shapes[task.shape], where);
    sp_counts_bind(repair->counts, leader, where, -1);
    return passes;
}

static int64_t fit_on(const sp_repair_state *repair, copy_request task, size_t bin) {
    int64_t fit = sp_capacity_map_fit(repair->map, bin, task.shape);
    if (!fit || task.leader == SP_NONE)
        return fit;
    if (!sp_capacity_map_fit(repair->map, bin, task.leader) ||
        !sp_open_bin_add(&repair->packer->open_bin, task.leader, 1))
        return 0;
    return sp_open_bin_fit_count(&repair->packer->open_bin, task.shape, fit);
}

/* The type on which the shape's copies cost least, or SP_NONE. */
static size_t best_type(sp_repair_state *repair, copy_request task) {
    const sp_model *model = repair->map->model;
    int64_t most = most_on_a_node(repair, task.shape);
    int64_t most_in_all =
        repair->map->model->rules->classes->multi_host.count ? repair->left[task.shape] : most;
    bool may_launch = repair->work->shapes[task.shape].priority >= repair->work->min_priority;
    /* By site, for a host that is coming and then for a launch: 1 if it suits, -1 if not. */
    int8_t *suits = SP_NEW(repair->arena, int8_t, 2 * repair->map->topology->site_examples.count);
    size_t best = SP_NONE;
    double least = 0;
    for (size_t o = 0; o < model->instance.offer_count; o++) {
        const sp_offer *offer = &model->instance.offers[o];
        size_t t = model->origins[o].type, site = sp_model_site(model, offer->first_bin);
        if ((offer->cost && !may_launch) ||
            (best != SP_NONE && (offer->tier > model->instance.offers[best].tier ||
                                 offer->weight / (double)most_in_all >= least)))
            break;
        repair->packer->ticks += 10;
        int8_t *known = &suits[2 * site + (offer->cost != 0)];
        if (*known < 0 || !sp_repair_is_next_of_type(repair, &model->origins[o]))
            continue;
        if (!*known)
            *known = suits_site(repair, task, site, offer->cost != 0) ? 1 : -1;
        int64_t fit = *known > 0 ? fit_on(repair, task, offer->first_bin) : 0;
        if (fit < task.least || !sp_usage_may_use(&repair->usage, t) ||
            !sp_repair_suits_gang(repair, task.shape, &repair->cluster->types[t].first_host))
            continue;
        sp_wide copies = (sp_wide)SP_MIN(fit, most) * repair->cluster->types[t].hosts;
        double price = offer->weight / (double)SP_MIN(copies, most_in_all);
        price *= 1 + (repair->style.random ? sp_random_fraction(repair->packer) : 0);
        if (best == SP_NONE || price < least) {
            best = o;
            least = price;
        }
    }
    return best == SP_NONE ? SP_NONE : model->origins[best].type;
}

static sp_repair_host *launch(sp_repair_state *repair, size_t type) {
    if (repair->usage.used[type] >= repair->repairer->supply->coming[type]) {
        sp_counts_add_hosts(repair->counts, sp_site_of(repair->map->topology, SP_NONE, type),
                            repair->cluster->types[type].hosts);
        repair->needs_replay = true;
    }
    sp_usage_use(&repair->usage, type, 1);
    repair->launches++;
    return sp_repair_add_batch(repair, SP_NONE, type);
}

static bool has_room(const sp_repair_state *repair, const sp_repair_host *own, copy_request task) {
    const sp_instance *instance = repair->packer->instance;
    const sp_item *item = &instance->items[task.shape];
    repair->packer->ticks += 5;
    for (size_t d = 0; d < instance->dense_count; d++) {
        int64_t beside = task.leader == SP_NONE ? 0 : instance->items[task.leader].need[d];
        if ((sp_wide)item->need[d] * task.least + beside > own->free[d])
            return false;
    }
    return sp_bin_admits(instance, &instance->bins[own->bin], item);
}

/* Returns whether a copy of the shape was added. */
static bool run_at(sp_repair_state *repair, sp_repair_host *own, copy_request task) {
    if (task.leader != SP_NONE && !sp_repair_add_copies(repair, own, task.leader, 1))
        return false;
    bool one = repair->style.one_by_one && task.least == 1;
    bool added = sp_repair_add_copies(repair, own, task.shape, one ? 1 : repair->left[task.shape]);
    if (!added && task.leader != SP_NONE)
        sp_repair_remove_copy(repair, own, task.leader);
    return added;
}

/* On a host that has room for the whole request, or else on a launch. */
static bool run_anywhere(sp_repair_state *repair, copy_request task) {
    for (size_t s = 0; s < repair->hosts.count; s++)
        if (has_room(repair, &repair->hosts.at[s], task) &&
            run_at(repair, &repair->hosts.at[s], task))
            return true;
    size_t type = best_type(repair, task);
    return type != SP_NONE && run_at(repair, launch(repair, type), task);
}

/* A shape that meets the affinity, with a copy left or taken from a host that has another. */
static size_t free_a_leader(sp_repair_state *repair, size_t shape, const sp_check *affinity) {
    sp_indices profiles = repair->map->topology->tallies.at[affinity->tally].profiles;
    for (size_t p = 0; p < profiles.count; p++) {
        sp_indices shapes = repair->map->shapes_of[profiles.at[p]];
        for (size_t k = 0; k < shapes.count; k++) {
            size_t leader = shapes.at[k];
            if (leader == shape || repair->work->shapes[leader].of_gangs)
                continue;
            for (size_t s = 0; !repair->left[leader] && s < repair->hosts.count;
                 s++, repair->packer->ticks += 20)
                if (sp_counts_count(repair->counts, affinity->tally,
                                    repair->hosts.at[s].where.host) > 1)
                    sp_repair_remove_copy(repair, &repair->hosts.at[s], leader);
            if (repair->left[leader])
                return leader;
        }
    }
    return SP_NONE;
}

/* For copies that must share a node with other waiting work, which is brought along. */
static bool bring_leader(sp_repair_state *repair, size_t shape) {
    const sp_check *affinity = sp_repair_node_check(repair, shape, SP_AFFINITY);
    size_t leader = affinity ? free_a_leader(repair, shape, affinity) : SP_NONE;
    if (leader == SP_NONE)
        return false;
    bool added = run_anywhere(repair, (copy_request){shape, leader, 1});
    if (!added)
        top_up(repair, leader);
    return added;
}

/* Under a spread over nodes, a node with room for fewer copies than this holds all others back. */
static int64_t level_to_keep(sp_repair_state *repair, size_t shape) {
    const sp_check *spread = sp_repair_node_check(repair, shape, SP_SPREAD);
    if (!spread || !spread->counts_itself)
        return 1;
    int64_t least = sp_counts_least(repair->counts, spread);
    repair->levels[shape] = SP_MAX(repair->levels[shape], least);
    return SP_MAX(SP_MIN(repair->levels[shape], repair->work->shapes[shape].count), 1);
}

static bool launch_for(sp_repair_state *repair, size_t shape, const size_t *others, size_t count) {
    copy_request task = {shape, SP_NONE, 1};
    copy_request level = {shape, SP_NONE, level_to_keep(repair, shape)};
    size_t type = level.least > 1 && !repair->style.one_by_one ? best_type(repair, level) : SP_NONE;
    type = type == SP_NONE ? best_type(repair, task) : type;
    if (type == SP_NONE)
        return bring_leader(repair, shape);
    sp_repair_host *own = launch(repair, type);
    bool added = run_at(repair, own, task);
    for (size_t k = 0; !repair->style.one_by_one && k < count; k++)
        if (repair->left[others[k]])
            sp_repair_add_copies(repair, own, others[k], repair->left[others[k]]);
    return added;
}

/* The first copy of a group fixes the node for all, so it seeks room for as many as it can. */
static void start_group(sp_repair_state *repair, size_t shape) {
    const sp_check *affinity = sp_repair_node_check(repair, shape, SP_AFFINITY);
    if (!affinity || !affinity->counts_itself || sp_counts_total(repair->counts, affinity->tally))
        return;
    for (copy_request task = {shape, SP_NONE, repair->left[shape]};
         task.least > 1 && !run_anywhere(repair, task);)
        task.least -= 1 + task.least / 8;
}

/* Launches only once no shape can add a copy to the hosts that there are. */
static void fill_level(sp_repair_state *repair, const size_t *shapes, size_t count) {
    for (size_t k = 0; !repair->style.one_by_one && k < count && !sp_repair_is_spent(repair); k++)
        start_group(repair, shapes[k]);
    for (bool progress = true; progress && !sp_repair_is_spent(repair);) {
        progress = false;
        for (size_t k = 0; k < count; k++)
            progress |= repair->left[shapes[k]] && top_up(repair, shapes[k]);
        for (size_t k = 0; !progress && k < count && !sp_repair_is_spent(repair); k++)
            progress = repair->left[shapes[k]] && launch_for(repair, shapes[k], shapes, count);
    }
}

void sp_repair_fill(sp_repair_state *repair) {
    const sp_work *work = repair->work;
    for (size_t first = 0, end = 0; first < work->shape_count; first = end) {
        sp_indices shapes = {0};
        SP_VECTOR(double) keys = {0};
        for (;
             end < work->shape_count && work->shapes[end].priority == work->shapes[first].priority;
             end++) {
            const sp_shape *shape = &work->shapes[end];
            if (!repair->left[end] || !sp_repair_may_place(work, end) ||
                (shape->of_gangs && repair->given_up[work->members[shape->members[0]].gang]))
                continue;
            const sp_profile *profile = work->members[shape->members[0]].profile;
            double noise = repair->style.random ? 4 * sp_random_fraction(repair->packer) : 0;
            SP_PUSH(repair->arena, shapes, end);
            SP_PUSH(repair->arena, keys,
                    noise + 2 * shape->of_gangs + (profile && profile->checks.count));
        }
        size_t *order = sp_sorted_by_key(repair->arena, shapes.count, keys.at);
        for (size_t k = 0; k < shapes.count; k++)
            order[k] = shapes.at[order[k]];
        fill_level(repair, order, shapes.count);
    }
}
