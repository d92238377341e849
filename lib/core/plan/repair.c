/* Each copy that is added passes its checks at that moment, so the result is valid for as long as
 * the nodes stay the same. Where they change, it is replayed and topped up again. */
#include "pack/tuning.h"
#include "plan/mender.h"
#include "plan/trim.h"

static bool admits_all(const sp_mender *mend, const sp_slot *own, size_t type, size_t bin) {
    const sp_instance *instance = mend->packer->instance;
    for (size_t e = 0; e < own->pattern->entry_count; e++) {
        size_t shape = own->pattern->entries[e].item;
        if (!sp_bin_admits(instance, &instance->bins[bin], &instance->items[shape]) ||
            !sp_mender_suits_gang(mend, shape, &mend->cluster->types[type].first_host))
            return false;
    }
    return true;
}

/* To the cheapest type on the same site, which no rule can tell from this one. */
static void downsize(sp_mender *mend, sp_slot *own) {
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
            !admits_all(mend, own, t, bin) || !sp_mender_holds(mend, bin, own->pattern))
            continue;
        batch->type = t;
        own->bin = bin;
        sp_mender_take_open_bin(mend, own);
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
static void drop_needless(sp_mender *mend) {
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
            mend->needs_replay |= launched > 0;
        }
    }
    sp_drop_empty_batches(&mend->serving);
}

/* Returns whether every gang that has copies is whole. The others are not tried again. */
static bool count_served(sp_mender *mend) {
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
static bool bind_all(sp_mender *mend) {
    const sp_supply *supply = mend->repairer->supply;
    mend->serving.served = mend->repairer->counts;
    sp_bound_serving bound =
        sp_bind(mend->arena, supply->rules, sp_fleet_for(mend->arena, supply, &mend->serving),
                &mend->serving);
    mend->packer->ticks += bound.ticks;
    mend->serving = bound.serving;
    mend->ledger = bound.ledger;
    mend->purse = sp_purse_of(mend->arena, supply, &mend->serving);
    mend->needs_replay = false;
    return !bound.dropped;
}

sp_serving sp_repair(const sp_repairer *repairer, sp_arena *arena, const sp_serving *serving,
                     sp_repair_style style, bool *intact) {
    const sp_terrain *terrain = &repairer->terrain;
    sp_mender mend = {repairer,        terrain, terrain->work, repairer->planner->cluster,
                      terrain->packer, arena,   style,         .serving = *serving};
    mend.deadline = sp_packer_work(mend.packer) + SP_REPAIR_TICKS;
    mend.left = SP_NEW(arena, int64_t, mend.work->shape_count);
    mend.given_up = SP_NEW(arena, bool, mend.work->gang_count);
    *intact = bind_all(&mend);
    for (int round = 0; round < SP_REPAIR_ROUNDS; round++) {
        sp_mender_list_slots(&mend);
        sp_mender_fill(&mend);
        for (sp_slot *own = mend.slots.at; own && own < mend.slots.at + mend.slots.count; own++)
            if (own->pattern->entry_count && (own->changed || !*intact) &&
                !sp_mender_is_spent(&mend))
                downsize(&mend, own);
        drop_needless(&mend);
        if (count_served(&mend) && !mend.needs_replay)
            return mend.serving;
        bind_all(&mend);
    }
    drop_needless(&mend);
    return mend.serving;
}
