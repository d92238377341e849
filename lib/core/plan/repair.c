/* Each copy that is added passes its checks at that moment, so the result is valid for as long as
 * the nodes stay the same. Where they change, it is replayed and topped up again. */
#include "plan/repair.h"

#include "base/sort.h"
#include "pack/tuning.h"
#include "plan/stage.h"
#include "plan/trim.h"

#include <string.h>

/* A single host, whose pattern may change. */
typedef struct slot {
    size_t batch, bin;
    sp_host_pattern *pattern;
    sp_location where;
    int64_t free[SP_DENSE];
    bool changed;
} slot;

typedef struct mender {
    const sp_repairer *repairer;
    const sp_terrain *terrain;
    const sp_work *work;
    const sp_cluster *cluster;
    sp_packer *packer;
    sp_arena *arena;
    sp_repair_style style;
    uint64_t deadline;
    sp_serving serving;
    sp_ledger *ledger;
    sp_purse purse;
    SP_VECTOR(slot) slots;
    size_t next_host;
    int64_t *left;         /* by shape */
    size_t *cursors;       /* by shape: the slot to try first */
    uint64_t *gang_domain; /* by gang: of its `within`, once it has one */
    bool *given_up;        /* by gang */
    bool fleet_changed;
} mender;

bool sp_repair_may_place(const sp_work *work, size_t shape) {
    const sp_shape *own = &work->shapes[shape];
    const sp_gang *gang = own->gang == SP_NONE ? NULL : &work->gangs[own->gang];
    if (!gang || gang->strategy == SCALEPLAN_STRATEGY_STRICT_PACK)
        return true;
    return !gang->within_replica &&
           !(gang->label && sp_record_list(gang->record, SCALEPLAN_FIELD_PLACED).count);
}

static const sp_host *host_of(const mender *mend, const sp_batch *batch,
                              const sp_host_pattern *pattern) {
    if (batch->type == SP_NONE)
        return &mend->cluster->nodes[pattern->node].host;
    const sp_type *type = &mend->cluster->types[batch->type];
    return pattern->first_host || type->hosts == 1 ? &type->first_host : &type->other_host;
}

/* The domain that the shape's gang would have on that host; 0 if it needs none. */
static uint64_t domain_for(const mender *mend, size_t shape, const sp_host *host) {
    size_t gang = mend->work->shapes[shape].gang;
    const char *label = gang == SP_NONE ? NULL : mend->work->gangs[gang].label;
    return label ? sp_label_domain(host, label) : 0;
}

static bool keeps_gang_together(const mender *mend, size_t shape, const sp_host *host) {
    size_t gang = mend->work->shapes[shape].gang;
    return gang == SP_NONE || !mend->gang_domain[gang] ||
           mend->gang_domain[gang] == domain_for(mend, shape, host);
}

static void note_gang_domain(mender *mend, size_t shape, const sp_host *host) {
    if (mend->work->shapes[shape].gang != SP_NONE)
        mend->gang_domain[mend->work->shapes[shape].gang] = domain_for(mend, shape, host);
}

/* ---- Slots ---- */

static size_t bin_of(const mender *mend, const sp_batch *batch, const sp_host_pattern *pattern) {
    if (batch->type == SP_NONE)
        return mend->terrain->bin_of[pattern->node];
    const sp_offer *offer = &mend->packer->instance->offers[mend->terrain->offer_of[batch->type]];
    return offer->first_bin + (pattern->first_host ? 0 : offer->bin_count - 1);
}

static void add_slot(mender *mend, size_t b, sp_host_pattern *pattern) {
    const sp_batch *batch = &mend->serving.batches.at[b];
    const sp_instance *instance = mend->packer->instance;
    slot own = {.batch = b, .bin = bin_of(mend, batch, pattern), .pattern = pattern};
    own.where = (sp_location){sp_site_of(mend->terrain->topology, pattern->node, batch->type),
                              batch->type == SP_NONE ? pattern->node : mend->next_host};
    mend->next_host++;
    memcpy(own.free, instance->bins[own.bin].capacity->free, sizeof own.free);
    for (size_t e = 0; e < pattern->entry_count; e++) {
        sp_pattern_entry entry = pattern->entries[e];
        for (size_t d = 0; d < instance->dense_count; d++)
            own.free[d] -= instance->items[entry.item].need[d] * entry.count;
        mend->left[entry.item] -= entry.count * pattern->count * batch->replicas;
        note_gang_domain(mend, entry.item, host_of(mend, batch, pattern));
    }
    mend->packer->ticks += 30 + 10 * pattern->entry_count;
    if (batch->replicas == 1 && pattern->count == 1)
        SP_PUSH(mend->arena, mend->slots, own);
}

static void add_empty_batch(mender *mend, size_t node, size_t type) {
    sp_host_pattern *pattern = SP_NEW(mend->arena, sp_host_pattern, 1);
    *pattern = (sp_host_pattern){.node = node, .count = 1};
    SP_PUSH(mend->arena, mend->serving.batches, (sp_batch){type, 1, 0, pattern, 1});
    add_slot(mend, mend->serving.batches.count - 1, pattern);
}

static int in_filling_order(const void *context, size_t a, size_t b) {
    const mender *mend = context;
    const slot *slots = mend->slots.at;
    bool a_free = slots[a].pattern->node != SP_NONE, b_free = slots[b].pattern->node != SP_NONE;
    if (a_free != b_free)
        return a_free ? -1 : 1;
    return a_free ? SP_ORDER(slots[a].bin, slots[b].bin) : 0;
}

static void list_slots(mender *mend) {
    const sp_cluster *cluster = mend->cluster;
    bool *listed = SP_NEW(mend->arena, bool, cluster->node_count);
    mend->slots.count = 0;
    mend->next_host = cluster->node_count;
    mend->gang_domain = SP_NEW(mend->arena, uint64_t, mend->work->gang_count);
    for (size_t s = 0; s < mend->work->shape_count; s++)
        mend->left[s] = mend->work->shapes[s].count;
    for (size_t b = 0; b < mend->serving.batches.count; b++) {
        const sp_batch *batch = &mend->serving.batches.at[b];
        for (size_t p = 0; p < batch->host_pattern_count; p++)
            add_slot(mend, b, &batch->host_patterns[p]);
        if (batch->type == SP_NONE)
            listed[batch->host_patterns->node] = true;
    }
    for (size_t k = 0; k < cluster->replica_count; k++) {
        const sp_replica *replica = &cluster->replicas[mend->repairer->supply->replica_order[k]];
        for (const size_t *n = replica->nodes; n < replica->nodes + replica->node_count; n++)
            if (!listed[*n] && mend->terrain->bin_of[*n] != SP_NONE)
                add_empty_batch(mend, *n, SP_NONE);
    }
    const size_t *order = sp_sorted(mend->arena, mend->slots.count, in_filling_order, mend);
    const slot *unsorted = SP_COPY(mend->arena, slot, mend->slots.at, mend->slots.count);
    for (size_t k = 0; k < mend->slots.count; k++)
        mend->slots.at[k] = unsorted[order[k]];
}

/* Leaves the pattern in the open bin. */
static bool holds(const mender *mend, size_t bin, const sp_host_pattern *pattern) {
    return sp_open_bin_hold(&mend->packer->open_bin, bin, pattern->entries, pattern->entry_count) ==
           SP_FITS;
}

static void take_open_bin(mender *mend, slot *own) {
    const sp_host *host = host_of(mend, &mend->serving.batches.at[own->batch], own->pattern);
    const sp_pattern *filled = sp_open_bin_pattern(&mend->packer->open_bin, mend->arena);
    sp_host_pattern pattern =
        sp_host_pattern_of(mend->terrain->model, mend->arena, filled, host, own->pattern->node);
    pattern.first_host = own->pattern->first_host;
    *own->pattern = pattern;
    memcpy(own->free, filled->free, sizeof own->free);
    own->changed = true;
}

/* ---- Adding copies ---- */

static void unbind_members(mender *mend, const sp_shape *shape, size_t count, sp_location where) {
    for (size_t m = 0; m < count; m++) {
        const sp_member *member = &mend->work->members[shape->members[m]];
        if (member->profile)
            sp_ledger_bind(mend->ledger, member->profile, where,
                           shape->composite ? -member->count : -1);
    }
}

/* Binds one copy of the shape, which may be a whole gang, or else changes nothing. */
static bool bind_copy(mender *mend, const sp_shape *shape, sp_location where) {
    for (size_t m = 0; m < sp_shape_askers(shape); m++) {
        const sp_member *member = &mend->work->members[shape->members[m]];
        for (int64_t c = 0; member->profile && c < (shape->composite ? member->count : 1); c++) {
            mend->packer->ticks += 60;
            if (sp_ledger_refusal(mend->ledger, member->profile, where)) {
                if (c)
                    sp_ledger_bind(mend->ledger, member->profile, where, -c);
                unbind_members(mend, shape, m, where);
                return false;
            }
            sp_ledger_bind(mend->ledger, member->profile, where, 1);
        }
    }
    return true;
}

static bool would_pass(mender *mend, const sp_shape *shape, sp_location where) {
    const sp_profile *profile = mend->work->members[shape->members[0]].profile;
    mend->packer->ticks += 30;
    if (!shape->composite)
        return !profile || !sp_ledger_refusal(mend->ledger, profile, where);
    bool passes = bind_copy(mend, shape, where);
    if (passes)
        unbind_members(mend, shape, shape->member_count, where);
    return passes;
}

/* Returns how many it added. */
static int64_t add_copies(mender *mend, slot *own, size_t shape, int64_t most) {
    const sp_instance *instance = mend->packer->instance;
    const sp_shape *kind = &mend->work->shapes[shape];
    size_t node = own->pattern->node;
    mend->packer->ticks += 4;
    if (!sp_dense_fits(instance, instance->items[shape].need, own->free) ||
        !sp_bin_admits(instance, &instance->bins[own->bin], &instance->items[shape]) ||
        (node != SP_NONE && !sp_purse_may_keep(&mend->purse, mend->cluster->nodes[node].replica)))
        return 0;
    const sp_host *host = host_of(mend, &mend->serving.batches.at[own->batch], own->pattern);
    bool checked = sp_shape_has_profile(mend->work, kind);
    if (!keeps_gang_together(mend, shape, host) || !would_pass(mend, kind, own->where) ||
        !holds(mend, own->bin, own->pattern))
        return 0;
    int64_t added = checked ? 0 : sp_open_bin_add(&mend->packer->open_bin, shape, most);
    while (checked && added < most && (!added || would_pass(mend, kind, own->where)) &&
           sp_open_bin_add(&mend->packer->open_bin, shape, 1))
        added += bind_copy(mend, kind, own->where);
    if (!added)
        return 0;
    take_open_bin(mend, own);
    note_gang_domain(mend, shape, host);
    mend->left[shape] -= added;
    size_t replica = node == SP_NONE ? SP_NONE : mend->cluster->nodes[node].replica;
    if (replica != SP_NONE && mend->repairer->supply->roles[replica] == SP_RELEASABLE) {
        mend->fleet_changed |= !mend->purse.kept[replica];
        sp_purse_keep(&mend->purse, replica);
    }
    return added;
}

static bool is_spent(const mender *mend) {
    return sp_packer_work(mend->packer) > mend->deadline;
}

/* Goes round the slots until a whole round adds nothing. Returns whether any was added. */
static bool top_up(mender *mend, size_t shape) {
    int64_t before = mend->left[shape];
    size_t *cursor = &mend->cursors[shape];
    if (mend->style.random)
        *cursor = sp_random_below(mend->packer, mend->slots.count);
    for (size_t misses = 0; mend->left[shape] && misses < mend->slots.count && !is_spent(mend);
         ++*cursor) {
        *cursor %= mend->slots.count;
        int64_t most = mend->style.one_by_one ? 1 : mend->left[shape];
        misses = add_copies(mend, &mend->slots.at[*cursor], shape, most) ? 0 : misses + 1;
        if (!misses && mend->style.one_by_one)
            break;
    }
    *cursor = 0;
    return mend->left[shape] < before;
}

/* About how many copies the rules on key `node` allow on a new one. */
static int64_t most_on_a_node(const mender *mend, size_t shape) {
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

/* The single-host type on which the shape's copies cost least, or SP_NONE. */
static size_t best_type(mender *mend, size_t shape) {
    const sp_model *model = mend->terrain->model;
    int64_t most = most_on_a_node(mend, shape);
    int8_t *passes = SP_NEW(mend->arena, int8_t, mend->terrain->topology->site_examples.count);
    size_t best = SP_NONE;
    double least = 0;
    for (size_t o = 0; o < model->instance.offer_count; o++) {
        const sp_offer *offer = &model->instance.offers[o];
        size_t t = model->origins[o].type;
        if (best != SP_NONE && (offer->tier > model->instance.offers[best].tier ||
                                offer->weight / (double)most >= least))
            break;
        mend->packer->ticks += 5;
        if (t == SP_NONE || mend->cluster->types[t].hosts > 1 ||
            (model->origins[o].role == SP_COMING) !=
                (mend->purse.used[t] < mend->repairer->supply->coming[t]) ||
            (offer->cost && mend->work->shapes[shape].priority < mend->work->min_priority))
            continue;
        sp_location where = {sp_model_site(model, offer->first_bin), mend->next_host};
        if (!passes[where.site])
            passes[where.site] = would_pass(mend, &mend->work->shapes[shape], where) ? 1 : -1;
        int64_t fit =
            passes[where.site] > 0 ? sp_terrain_fit(mend->terrain, offer->first_bin, shape) : 0;
        if (!fit || !sp_purse_may_use(&mend->purse, t) ||
            !keeps_gang_together(mend, shape, &mend->cluster->types[t].first_host))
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

static bool launch_for(mender *mend, size_t shape, const size_t *others, size_t count) {
    size_t type = best_type(mend, shape);
    if (type == SP_NONE)
        return false;
    if (mend->purse.used[type] >= mend->repairer->supply->coming[type]) {
        sp_ledger_add_hosts(mend->ledger, sp_site_of(mend->terrain->topology, SP_NONE, type), 1);
        mend->fleet_changed = true;
    }
    sp_purse_use(&mend->purse, type, 1);
    add_empty_batch(mend, SP_NONE, type);
    slot *own = &mend->slots.at[mend->slots.count - 1];
    bool added = add_copies(mend, own, shape, mend->style.one_by_one ? 1 : mend->left[shape]);
    for (size_t k = 0; !mend->style.one_by_one && k < count; k++)
        if (mend->left[others[k]])
            add_copies(mend, own, others[k], mend->left[others[k]]);
    return added;
}

/* Launches only once no shape can add a copy to the hosts that there are. */
static void fill_level(mender *mend, const size_t *shapes, size_t count) {
    for (bool progress = true; progress && !is_spent(mend);) {
        progress = false;
        for (size_t k = 0; k < count; k++)
            progress |= mend->left[shapes[k]] && top_up(mend, shapes[k]);
        for (size_t k = 0; !progress && k < count && !is_spent(mend); k++)
            progress = mend->left[shapes[k]] && launch_for(mend, shapes[k], shapes, count);
    }
}

static void fill(mender *mend) {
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

/* ---- Tidying ---- */

static bool admits_all(const mender *mend, const slot *own, size_t type, size_t bin) {
    const sp_instance *instance = mend->packer->instance;
    for (size_t e = 0; e < own->pattern->entry_count; e++) {
        size_t shape = own->pattern->entries[e].item;
        if (!sp_bin_admits(instance, &instance->bins[bin], &instance->items[shape]) ||
            !keeps_gang_together(mend, shape, &mend->cluster->types[type].first_host))
            return false;
    }
    return true;
}

/* To the cheapest type on the same site, which no rule can tell from this one. */
static void downsize(mender *mend, slot *own) {
    const sp_model *model = mend->terrain->model;
    const sp_instance *instance = &model->instance;
    sp_batch *batch = &mend->serving.batches.at[own->batch];
    if (batch->type == SP_NONE || mend->cluster->types[batch->type].hosts > 1 ||
        mend->purse.used[batch->type] <= mend->repairer->supply->coming[batch->type])
        return;
    int64_t used[SP_DENSE];
    for (size_t d = 0; d < instance->dense_count; d++)
        used[d] = instance->bins[own->bin].capacity->free[d] - own->free[d];
    sp_purse_use(&mend->purse, batch->type, -1);
    for (size_t o = 0, end = mend->terrain->offer_of[batch->type]; o < end; o++) {
        size_t t = model->origins[o].type, bin = instance->offers[o].first_bin;
        mend->packer->ticks += 3;
        if (model->origins[o].role != SP_LAUNCHABLE || mend->cluster->types[t].hosts > 1 ||
            !sp_dense_fits(instance, used, instance->bins[bin].capacity->free) ||
            sp_model_site(model, bin) != own->where.site || !sp_purse_may_use(&mend->purse, t) ||
            !admits_all(mend, own, t, bin) || !holds(mend, bin, own->pattern))
            continue;
        batch->type = t;
        own->bin = bin;
        take_open_bin(mend, own);
        break;
    }
    sp_purse_use(&mend->purse, batch->type, 1);
}

static int64_t priority_of(const sp_work *work, const sp_batch *batch) {
    int64_t priority = INT64_MIN;
    for (size_t p = 0; p < batch->host_pattern_count; p++)
        for (size_t e = 0; e < batch->host_patterns[p].entry_count; e++)
            priority =
                SP_MAX(priority, work->shapes[batch->host_patterns[p].entries[e].item].priority);
    return priority;
}

/* Gives up launches that are empty, or hold only work that nothing is launched for. */
static void drop_needless(mender *mend) {
    for (size_t b = 0; b < mend->serving.batches.count; b++) {
        sp_batch *batch = &mend->serving.batches.at[b];
        if (batch->type == SP_NONE)
            continue;
        batch->priority = priority_of(mend->work, batch);
        int64_t launched =
            mend->purse.used[batch->type] - mend->repairer->supply->coming[batch->type];
        if (batch->priority == INT64_MIN ||
            (batch->priority < mend->work->min_priority && launched >= batch->replicas)) {
            sp_purse_use(&mend->purse, batch->type, -batch->replicas);
            batch->host_pattern_count = 0;
            mend->fleet_changed |= launched > 0;
        }
    }
    sp_drop_empty_batches(&mend->serving);
}

/* Returns whether every gang that has copies is whole. The others are not tried again. */
static bool count_served(mender *mend) {
    const sp_work *work = mend->work;
    int64_t *copies = SP_NEW(mend->arena, int64_t, work->shape_count);
    for (size_t b = 0; b < mend->serving.batches.count; b++)
        sp_count_copies(&mend->serving.batches.at[b], copies);
    mend->serving.served = SP_NEW(mend->arena, int64_t, work->member_count);
    sp_share_out(work, mend->repairer->counts, copies, mend->serving.served);
    bool whole = true;
    for (size_t m = 0; m < work->member_count; m++) {
        const sp_member *member = &work->members[m];
        if (member->gang == SP_NONE || member->shape == SP_NONE || !copies[member->shape])
            continue;
        mend->given_up[member->gang] = true;
        whole = false;
    }
    return whole;
}

/* Returns whether all could bind. */
static bool bind_all(mender *mend) {
    const sp_supply *supply = mend->repairer->supply;
    mend->serving.served = mend->repairer->counts;
    sp_bound_serving bound =
        sp_bind(mend->arena, supply->rules, sp_fleet_for(mend->arena, supply, &mend->serving),
                &mend->serving);
    mend->packer->ticks += bound.ticks;
    mend->serving = bound.serving;
    mend->ledger = bound.ledger;
    mend->purse = sp_purse_of(mend->arena, supply, &mend->serving);
    mend->fleet_changed = false;
    return !bound.dropped;
}

sp_serving sp_repair(const sp_repairer *repairer, sp_arena *arena, const sp_serving *serving,
                     sp_repair_style style, bool *intact) {
    const sp_terrain *terrain = &repairer->terrain;
    mender mend = {repairer,        terrain, terrain->work, repairer->planner->cluster,
                   terrain->packer, arena,   style,         .serving = *serving};
    mend.deadline = sp_packer_work(mend.packer) + SP_REPAIR_TICKS;
    mend.left = SP_NEW(arena, int64_t, mend.work->shape_count);
    mend.cursors = SP_NEW(arena, size_t, mend.work->shape_count);
    mend.given_up = SP_NEW(arena, bool, mend.work->gang_count);
    *intact = bind_all(&mend);
    for (int round = 0; round < SP_REPAIR_ROUNDS; round++) {
        list_slots(&mend);
        fill(&mend);
        for (slot *own = mend.slots.at; own && own < mend.slots.at + mend.slots.count; own++)
            if (own->pattern->entry_count && (own->changed || !*intact) && !is_spent(&mend))
                downsize(&mend, own);
        drop_needless(&mend);
        if (count_served(&mend) && !mend.fleet_changed)
            return mend.serving;
        bind_all(&mend);
    }
    drop_needless(&mend);
    return mend.serving;
}
