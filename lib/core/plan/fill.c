/* Adds the copies that a serving lacks: on the hosts that there are, or else on launches. */
#include "base/sort.h"
#include "plan/mender.h"

/* What a launch is for. */
typedef struct errand {
    size_t shape;
    size_t leader; /* a shape of which one copy must be there first, or SP_NONE */
    int64_t least; /* copies that it must hold */
} errand;

/* The shape's affinity on key `node`, or NULL. */
static const sp_check *node_affinity(const sp_mender *mend, size_t shape) {
    const sp_shape *own = &mend->work->shapes[shape];
    return own->composite ? NULL
                          : sp_node_affinity(mend->terrain->topology,
                                             mend->work->members[own->members[0]].profile);
}

/* Goes round the slots until a whole round adds nothing. Returns whether any was added. */
static bool top_up(sp_mender *mend, size_t shape) {
    int64_t before = mend->left[shape];
    size_t first = mend->full[shape], count = mend->slots.count - first;
    size_t turn = mend->style.random ? sp_random_below(mend->packer, count) : 0;
    for (size_t misses = 0; mend->left[shape] && misses < count && !sp_mender_is_spent(mend);
         turn++) {
        int64_t most = mend->style.one_by_one ? 1 : mend->left[shape];
        misses = sp_mender_add_copies(mend, &mend->slots.at[first + turn % count], shape, most)
                     ? 0
                     : misses + 1;
        if (!misses && mend->style.one_by_one)
            return true;
    }
    if (!sp_shape_has_profile(mend->work, &mend->work->shapes[shape]))
        mend->full[shape] = mend->slots.count;
    return mend->left[shape] < before;
}

/* About how many copies the rules on key `node` allow on a new one. */
static int64_t most_on_a_node(const sp_mender *mend, size_t shape) {
    const sp_topology *topology = mend->terrain->topology;
    const sp_profile *profile = mend->work->members[mend->work->shapes[shape].members[0]].profile;
    int64_t most = mend->left[shape];
    for (size_t c = 0; profile && c < profile->checks.count; c++) {
        const sp_check *check = &profile->checks.at[c];
        sp_rule_kind kind = topology->tallies.at[check->tally].kind;
        if (check->counts_itself && kind >= SP_ANTI_AFFINITY)
            most = 1;
        if (check->counts_itself && kind == SP_SPREAD &&
            sp_tally_scope(topology, check->tally)->by_node)
            most = SP_MIN(most, mend->repairer->levels[check->tally] + check->max_skew);
    }
    return most;
}

static bool suits_site(sp_mender *mend, errand task, size_t site, bool launched) {
    const sp_shape *shapes = mend->work->shapes;
    sp_location where = {site, mend->next_host};
    if (launched && mend->style.cautious && sp_ledger_would_lower_least(mend->ledger, site))
        return false;
    if (task.leader == SP_NONE)
        return sp_mender_would_pass(mend, &shapes[task.shape], where);
    const sp_profile *leader = mend->work->members[shapes[task.leader].members[0]].profile;
    if (!sp_mender_would_pass(mend, &shapes[task.leader], where))
        return false;
    sp_ledger_bind(mend->ledger, leader, where, 1);
    bool passes = sp_mender_would_pass(mend, &shapes[task.shape], where);
    sp_ledger_bind(mend->ledger, leader, where, -1);
    return passes;
}

static int64_t fit_on(const sp_mender *mend, errand task, size_t bin) {
    int64_t fit = sp_terrain_fit(mend->terrain, bin, task.shape);
    if (!fit || task.leader == SP_NONE)
        return fit;
    if (!sp_terrain_fit(mend->terrain, bin, task.leader) ||
        !sp_open_bin_add(&mend->packer->open_bin, task.leader, 1))
        return 0;
    return sp_open_bin_fit_count(&mend->packer->open_bin, task.shape, fit);
}

/* Whether the offer is a single host, and the next that its type would give. */
static bool is_next_of_type(const sp_mender *mend, const sp_origin *origin) {
    return origin->type != SP_NONE && mend->cluster->types[origin->type].hosts == 1 &&
           (origin->role == SP_COMING) ==
               (mend->purse.used[origin->type] < mend->repairer->supply->coming[origin->type]);
}

/* The type on which the shape's copies cost least, or SP_NONE. */
static size_t best_type(sp_mender *mend, errand task) {
    const sp_model *model = mend->terrain->model;
    int64_t most = most_on_a_node(mend, task.shape);
    bool may_launch = mend->work->shapes[task.shape].priority >= mend->work->min_priority;
    /* By site, for a host that is coming and then for a launch: 1 if it suits, -1 if not. */
    int8_t *suits = SP_NEW(mend->arena, int8_t, 2 * mend->terrain->topology->site_examples.count);
    size_t best = SP_NONE;
    double least = 0;
    for (size_t o = 0; o < model->instance.offer_count; o++) {
        const sp_offer *offer = &model->instance.offers[o];
        size_t t = model->origins[o].type, site = sp_model_site(model, offer->first_bin);
        if ((offer->cost && !may_launch) ||
            (best != SP_NONE && (offer->tier > model->instance.offers[best].tier ||
                                 offer->weight / (double)most >= least)))
            break;
        mend->packer->ticks += 10;
        int8_t *known = &suits[2 * site + (offer->cost != 0)];
        if (*known < 0 || !is_next_of_type(mend, &model->origins[o]))
            continue;
        if (!*known)
            *known = suits_site(mend, task, site, offer->cost != 0) ? 1 : -1;
        int64_t fit = *known > 0 ? fit_on(mend, task, offer->first_bin) : 0;
        if (fit < task.least || !sp_purse_may_use(&mend->purse, t) ||
            !sp_mender_suits_gang(mend, task.shape, &mend->cluster->types[t].first_host))
            continue;
        double price = offer->weight / (double)SP_MIN(fit, most);
        price *= 1 + (mend->style.random ? sp_random_fraction(mend->packer) : 0);
        if (best == SP_NONE || price < least) {
            best = o;
            least = price;
        }
    }
    return best == SP_NONE ? SP_NONE : model->origins[best].type;
}

static sp_slot *launch(sp_mender *mend, size_t type) {
    if (mend->purse.used[type] >= mend->repairer->supply->coming[type]) {
        sp_ledger_add_hosts(mend->ledger, sp_site_of(mend->terrain->topology, SP_NONE, type), 1);
        mend->needs_replay = true;
    }
    sp_purse_use(&mend->purse, type, 1);
    sp_mender_add_batch(mend, SP_NONE, type);
    return &mend->slots.at[mend->slots.count - 1];
}

static bool has_room(const sp_mender *mend, const sp_slot *own, errand task) {
    const sp_instance *instance = mend->packer->instance;
    const sp_item *item = &instance->items[task.shape];
    mend->packer->ticks += 5;
    for (size_t d = 0; d < instance->dense_count; d++) {
        int64_t beside = task.leader == SP_NONE ? 0 : instance->items[task.leader].need[d];
        if ((sp_wide)item->need[d] * task.least + beside > own->free[d])
            return false;
    }
    return sp_bin_admits(instance, &instance->bins[own->bin], item);
}

/* Returns whether a copy of the shape was added. */
static bool run_at(sp_mender *mend, sp_slot *own, errand task) {
    if (task.leader != SP_NONE && !sp_mender_add_copies(mend, own, task.leader, 1))
        return false;
    bool one = mend->style.one_by_one && task.least == 1;
    bool added = sp_mender_add_copies(mend, own, task.shape, one ? 1 : mend->left[task.shape]);
    if (!added && task.leader != SP_NONE)
        sp_mender_remove_copy(mend, own, task.leader);
    return added;
}

/* On a host that has room for the whole errand, or else on a launch. */
static bool run_anywhere(sp_mender *mend, errand task) {
    for (size_t s = 0; s < mend->slots.count; s++)
        if (has_room(mend, &mend->slots.at[s], task) && run_at(mend, &mend->slots.at[s], task))
            return true;
    size_t type = best_type(mend, task);
    return type != SP_NONE && run_at(mend, launch(mend, type), task);
}

/* A shape that meets the affinity, with a copy left or taken from a host that has another. */
static size_t free_a_leader(sp_mender *mend, size_t shape, const sp_check *affinity) {
    sp_indices profiles = mend->terrain->topology->tallies.at[affinity->tally].profiles;
    for (size_t p = 0; p < profiles.count; p++) {
        sp_indices shapes = mend->terrain->shapes_of[profiles.at[p]];
        for (size_t k = 0; k < shapes.count; k++) {
            size_t leader = shapes.at[k];
            if (leader == shape || mend->work->shapes[leader].of_gangs)
                continue;
            for (size_t s = 0; !mend->left[leader] && s < mend->slots.count;
                 s++, mend->packer->ticks += 20)
                if (sp_ledger_count(mend->ledger, affinity->tally, mend->slots.at[s].where.host) >
                    1)
                    sp_mender_remove_copy(mend, &mend->slots.at[s], leader);
            if (mend->left[leader])
                return leader;
        }
    }
    return SP_NONE;
}

/* For copies that must share a node with other waiting work, which is brought along. */
static bool bring_leader(sp_mender *mend, size_t shape) {
    const sp_check *affinity = node_affinity(mend, shape);
    size_t leader = affinity ? free_a_leader(mend, shape, affinity) : SP_NONE;
    if (leader == SP_NONE)
        return false;
    bool added = run_anywhere(mend, (errand){shape, leader, 1});
    if (!added)
        top_up(mend, leader);
    return added;
}

static bool launch_for(sp_mender *mend, size_t shape, const size_t *others, size_t count) {
    errand task = {shape, SP_NONE, 1};
    size_t type = best_type(mend, task);
    if (type == SP_NONE)
        return bring_leader(mend, shape);
    sp_slot *own = launch(mend, type);
    bool added = run_at(mend, own, task);
    for (size_t k = 0; !mend->style.one_by_one && k < count; k++)
        if (mend->left[others[k]])
            sp_mender_add_copies(mend, own, others[k], mend->left[others[k]]);
    return added;
}

/* The first copy of a group fixes the node for all, so it seeks room for as many as it can. */
static void start_group(sp_mender *mend, size_t shape) {
    const sp_check *affinity = node_affinity(mend, shape);
    if (!affinity || !affinity->counts_itself || sp_ledger_total(mend->ledger, affinity->tally))
        return;
    for (errand task = {shape, SP_NONE, mend->left[shape]};
         task.least > 1 && !run_anywhere(mend, task);)
        task.least -= 1 + task.least / 8;
}

/* Launches only once no shape can add a copy to the hosts that there are. */
static void fill_level(sp_mender *mend, const size_t *shapes, size_t count) {
    for (size_t k = 0; !mend->style.one_by_one && k < count && !sp_mender_is_spent(mend); k++)
        start_group(mend, shapes[k]);
    for (bool progress = true; progress && !sp_mender_is_spent(mend);) {
        progress = false;
        for (size_t k = 0; k < count; k++)
            progress |= mend->left[shapes[k]] && top_up(mend, shapes[k]);
        for (size_t k = 0; !progress && k < count && !sp_mender_is_spent(mend); k++)
            progress = mend->left[shapes[k]] && launch_for(mend, shapes[k], shapes, count);
    }
}

void sp_mender_fill(sp_mender *mend) {
    const sp_work *work = mend->work;
    for (size_t first = 0, end = 0; first < work->shape_count; first = end) {
        sp_indices shapes = {0};
        SP_VECTOR(double) keys = {0};
        for (;
             end < work->shape_count && work->shapes[end].priority == work->shapes[first].priority;
             end++) {
            const sp_shape *shape = &work->shapes[end];
            if (!mend->left[end] || !sp_repair_may_place(work, end) ||
                (shape->of_gangs && mend->given_up[work->members[shape->members[0]].gang]))
                continue;
            const sp_profile *profile = work->members[shape->members[0]].profile;
            double noise = mend->style.random ? 4 * sp_random_fraction(mend->packer) : 0;
            SP_PUSH(mend->arena, shapes, end);
            SP_PUSH(mend->arena, keys,
                    noise + 2 * shape->of_gangs + (profile && profile->checks.count));
        }
        size_t *order = sp_sorted_by_key(mend->arena, shapes.count, keys.at);
        for (size_t k = 0; k < shapes.count; k++)
            order[k] = shapes.at[order[k]];
        fill_level(mend, order, shapes.count);
    }
}
