#include "plan/repair.h"

static int64_t launched(const sp_purse *purse, size_t type) {
    return SP_MAX(purse->used[type] - purse->supply->coming[type], 0);
}

void sp_purse_use(sp_purse *purse, size_t type, int64_t replicas) {
    sp_charges charges = purse->supply->rules->limits.of_types[type];
    int64_t more = -launched(purse, type);
    purse->used[type] += replicas;
    more += launched(purse, type);
    sp_charges_add(purse->charged, charges, more);
    for (size_t c = 0; c < charges.count; c++)
        purse->launches[charges.at[c].row] += more;
}

static bool has_room(const sp_purse *purse, sp_charge charge) {
    return purse->charged[charge.row] + charge.amount <=
           purse->supply->rules->limits.at[charge.row].most;
}

bool sp_purse_may_use(const sp_purse *purse, size_t type) {
    sp_charges charges = purse->supply->rules->limits.of_types[type];
    if (purse->used[type] < purse->supply->coming[type])
        return true;
    for (size_t c = 0; c < charges.count; c++)
        if (!has_room(purse, charges.at[c]))
            return false;
    return launched(purse, type) < purse->supply->available[type];
}

static bool would_go(const sp_purse *purse, size_t replica) {
    return purse->supply->roles[replica] == SP_RELEASABLE && !purse->kept[replica];
}

void sp_purse_keep(sp_purse *purse, size_t replica) {
    if (!would_go(purse, replica))
        return;
    sp_charges_add(purse->charged, purse->supply->rules->limits.of_replicas[replica], 1);
    purse->kept[replica] = true;
}

/* A limit blocks launches, but takes no node from work that it could serve. */
bool sp_purse_may_keep(const sp_purse *purse, size_t replica) {
    sp_charges charges = purse->supply->rules->limits.of_replicas[replica];
    for (size_t c = 0; would_go(purse, replica) && c < charges.count; c++)
        if (!has_room(purse, charges.at[c]) &&
            (purse->launches[charges.at[c].row] || purse->supply->launched[charges.at[c].row]))
            return false;
    return true;
}

sp_purse sp_purse_of(sp_arena *arena, const sp_supply *supply, const sp_serving *serving) {
    const sp_rules *rules = supply->rules;
    sp_purse purse = {.supply = supply};
    purse.used = SP_NEW(arena, int64_t, rules->cluster->type_count);
    purse.kept = SP_NEW(arena, bool, rules->cluster->replica_count);
    purse.charged = SP_COPY(arena, sp_wide, supply->charged, rules->limits.count);
    purse.launches = SP_NEW(arena, int64_t, rules->limits.count);
    for (size_t b = 0; b < serving->batches.count; b++) {
        const sp_batch *batch = &serving->batches.at[b];
        if (batch->type != SP_NONE)
            sp_purse_use(&purse, batch->type, batch->replicas);
        else if (batch->host_patterns->entry_count)
            sp_purse_keep(&purse, rules->cluster->nodes[batch->host_patterns->node].replica);
    }
    return purse;
}

sp_fleet sp_fleet_for(sp_arena *arena, const sp_supply *supply, const sp_serving *serving) {
    const sp_cluster *cluster = supply->rules->cluster;
    sp_purse purse = sp_purse_of(arena, supply, serving);
    sp_fleet fleet = {SP_NEW(arena, bool, cluster->replica_count), purse.used};
    for (size_t r = 0; r < cluster->replica_count; r++)
        fleet.absent[r] =
            supply->roles[r] == SP_ABSENT || supply->roles[r] == SP_COMING || would_go(&purse, r);
    for (size_t t = 0; t < cluster->type_count; t++)
        fleet.fresh[t] = SP_MAX(fleet.fresh[t], supply->coming[t]);
    return fleet;
}
