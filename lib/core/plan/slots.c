/* The hosts of a serving one by one, and copies added to them. */
#include "base/sort.h"
#include "plan/mender.h"
#include "plan/stage.h"

#include <string.h>

bool sp_repair_may_place(const sp_work *work, size_t shape) {
    const sp_shape *own = &work->shapes[shape];
    const sp_gang *gang = own->gang == SP_NONE ? NULL : &work->gangs[own->gang];
    if (!gang || gang->strategy == SCALEPLAN_STRATEGY_STRICT_PACK)
        return true;
    return !gang->within_replica &&
           !(gang->label && sp_record_list(gang->record, SCALEPLAN_FIELD_PLACED).count);
}

static const sp_host *host_of(const sp_mender *mend, const sp_batch *batch,
                              const sp_host_pattern *pattern) {
    if (batch->type == SP_NONE)
        return &mend->cluster->nodes[pattern->node].host;
    const sp_type *type = &mend->cluster->types[batch->type];
    return pattern->first_host || type->hosts == 1 ? &type->first_host : &type->other_host;
}

/* The domain that the shape's gang would have on that host; 0 if it needs none. */
static uint64_t domain_for(const sp_mender *mend, size_t shape, const sp_host *host) {
    size_t gang = mend->work->shapes[shape].gang;
    const char *label = gang == SP_NONE ? NULL : mend->work->gangs[gang].label;
    return label ? sp_label_domain(host, label) : 0;
}

bool sp_mender_suits_gang(const sp_mender *mend, size_t shape, const sp_host *host) {
    size_t gang = mend->work->shapes[shape].gang;
    return gang == SP_NONE || !mend->gang_domain[gang] ||
           mend->gang_domain[gang] == domain_for(mend, shape, host);
}

static void note_gang_domain(sp_mender *mend, size_t shape, const sp_host *host) {
    if (mend->work->shapes[shape].gang != SP_NONE)
        mend->gang_domain[mend->work->shapes[shape].gang] = domain_for(mend, shape, host);
}

/* ---- Slots ---- */

static size_t bin_of(const sp_mender *mend, const sp_batch *batch, const sp_host_pattern *pattern) {
    if (batch->type == SP_NONE)
        return mend->terrain->bin_of[pattern->node];
    const sp_offer *offer = &mend->packer->instance->offers[mend->terrain->offer_of[batch->type]];
    return offer->first_bin + (pattern->first_host ? 0 : offer->bin_count - 1);
}

static void add_slot(sp_mender *mend, size_t b, sp_host_pattern *pattern) {
    const sp_batch *batch = &mend->serving.batches.at[b];
    const sp_instance *instance = mend->packer->instance;
    sp_slot own = {.batch = b, .bin = bin_of(mend, batch, pattern), .pattern = pattern};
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

void sp_mender_add_batch(sp_mender *mend, size_t node, size_t type) {
    sp_host_pattern *pattern = SP_NEW(mend->arena, sp_host_pattern, 1);
    *pattern = (sp_host_pattern){.node = node, .count = 1};
    SP_PUSH(mend->arena, mend->serving.batches, (sp_batch){type, 1, 0, pattern, 1});
    add_slot(mend, mend->serving.batches.count - 1, pattern);
}

static int in_filling_order(const void *context, size_t a, size_t b) {
    const sp_mender *mend = context;
    const sp_slot *slots = mend->slots.at;
    bool a_free = slots[a].pattern->node != SP_NONE, b_free = slots[b].pattern->node != SP_NONE;
    if (a_free != b_free)
        return a_free ? -1 : 1;
    return a_free ? SP_ORDER(slots[a].bin, slots[b].bin) : 0;
}

void sp_mender_list_slots(sp_mender *mend) {
    const sp_cluster *cluster = mend->cluster;
    bool *listed = SP_NEW(mend->arena, bool, cluster->node_count);
    mend->slots.count = 0;
    mend->full = SP_NEW(mend->arena, size_t, mend->work->shape_count);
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
                sp_mender_add_batch(mend, *n, SP_NONE);
    }
    const size_t *order = sp_sorted(mend->arena, mend->slots.count, in_filling_order, mend);
    const sp_slot *unsorted = SP_COPY(mend->arena, sp_slot, mend->slots.at, mend->slots.count);
    for (size_t k = 0; k < mend->slots.count; k++)
        mend->slots.at[k] = unsorted[order[k]];
}

bool sp_mender_holds(const sp_mender *mend, size_t bin, const sp_host_pattern *pattern) {
    return sp_open_bin_hold(&mend->packer->open_bin, bin, pattern->entries, pattern->entry_count) ==
           SP_FITS;
}

void sp_mender_take_open_bin(sp_mender *mend, sp_slot *own) {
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

static void unbind_members(sp_mender *mend, const sp_shape *shape, size_t count,
                           sp_location where) {
    for (size_t m = 0; m < count; m++) {
        const sp_member *member = &mend->work->members[shape->members[m]];
        if (member->profile)
            sp_ledger_bind(mend->ledger, member->profile, where,
                           shape->composite ? -member->count : -1);
    }
}

/* Binds one copy of the shape, which may be a whole gang, or else changes nothing. */
static bool bind_copy(sp_mender *mend, const sp_shape *shape, sp_location where) {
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

bool sp_mender_would_pass(sp_mender *mend, const sp_shape *shape, sp_location where) {
    const sp_profile *profile = mend->work->members[shape->members[0]].profile;
    mend->packer->ticks += 30;
    if (!shape->composite)
        return !profile || !sp_ledger_refusal(mend->ledger, profile, where);
    bool passes = bind_copy(mend, shape, where);
    if (passes)
        unbind_members(mend, shape, shape->member_count, where);
    return passes;
}

int64_t sp_mender_add_copies(sp_mender *mend, sp_slot *own, size_t shape, int64_t most) {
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
    if (!sp_mender_suits_gang(mend, shape, host) || !sp_mender_would_pass(mend, kind, own->where) ||
        !sp_mender_holds(mend, own->bin, own->pattern))
        return 0;
    int64_t added = checked ? 0 : sp_open_bin_add(&mend->packer->open_bin, shape, most);
    while (checked && added < most && (!added || sp_mender_would_pass(mend, kind, own->where)) &&
           sp_open_bin_add(&mend->packer->open_bin, shape, 1))
        added += bind_copy(mend, kind, own->where);
    if (!added)
        return 0;
    sp_mender_take_open_bin(mend, own);
    note_gang_domain(mend, shape, host);
    mend->left[shape] -= added;
    size_t replica = node == SP_NONE ? SP_NONE : mend->cluster->nodes[node].replica;
    if (replica != SP_NONE && mend->repairer->supply->roles[replica] == SP_RELEASABLE) {
        mend->needs_replay |= !mend->purse.kept[replica];
        sp_purse_keep(&mend->purse, replica);
    }
    return added;
}

bool sp_mender_remove_copy(sp_mender *mend, sp_slot *own, size_t shape) {
    sp_host_pattern less = *own->pattern;
    size_t e = 0;
    while (e < less.entry_count && less.entries[e].item != shape)
        e++;
    if (e == less.entry_count)
        return false;
    less.entries = SP_COPY(mend->arena, sp_pattern_entry, less.entries, less.entry_count);
    if (!--less.entries[e].count)
        less.entries[e] = less.entries[--less.entry_count];
    if (!sp_mender_holds(mend, own->bin, &less))
        return false;
    sp_mender_take_open_bin(mend, own);
    unbind_members(mend, &mend->work->shapes[shape], 1, own->where);
    mend->left[shape]++;
    mend->needs_replay = true;
    return true;
}
