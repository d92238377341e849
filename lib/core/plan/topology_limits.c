/* What a serving takes of the limits, as launches are added and given up one by one. */
#include "plan/topology_repair.h"

static int64_t launched(const sp_limit_usage *usage, size_t type) {
    return SP_MAX(usage->used[type] - usage->supply->coming[type], 0);
}

void sp_usage_use(sp_limit_usage *usage, size_t type, int64_t replicas) {
    sp_charges charges = usage->supply->rules->limits.of_types[type];
    int64_t more = -launched(usage, type);
    usage->used[type] += replicas;
    more += launched(usage, type);
    sp_charges_add(usage->charged, charges, more);
    for (size_t c = 0; c < charges.count; c++)
        usage->launches[charges.at[c].row] += more;
}

static bool has_room(const sp_limit_usage *usage, sp_charge charge) {
    return usage->charged[charge.row] + charge.amount <=
           usage->supply->rules->limits.at[charge.row].most;
}

bool sp_usage_may_use(const sp_limit_usage *usage, size_t type) {
    sp_charges charges = usage->supply->rules->limits.of_types[type];
    if (usage->used[type] < usage->supply->coming[type])
        return true;
    for (size_t c = 0; c < charges.count; c++)
        if (!has_room(usage, charges.at[c]))
            return false;
    return launched(usage, type) < usage->supply->available[type];
}

static bool would_go(const sp_limit_usage *usage, size_t replica) {
    return usage->supply->roles[replica] == SP_RELEASABLE && !usage->kept[replica];
}

void sp_usage_keep(sp_limit_usage *usage, size_t replica) {
    if (!would_go(usage, replica))
        return;
    sp_charges_add(usage->charged, usage->supply->rules->limits.of_replicas[replica], 1);
    usage->kept[replica] = true;
}

/* A limit blocks launches, but takes no node from work that it could serve. */
bool sp_usage_may_keep(const sp_limit_usage *usage, size_t replica) {
    sp_charges charges = usage->supply->rules->limits.of_replicas[replica];
    for (size_t c = 0; would_go(usage, replica) && c < charges.count; c++)
        if (!has_room(usage, charges.at[c]) &&
            (usage->launches[charges.at[c].row] || usage->supply->launched[charges.at[c].row]))
            return false;
    return true;
}

sp_limit_usage sp_usage_of(sp_arena *arena, const sp_supply *supply, const sp_serving *serving) {
    const sp_rules *rules = supply->rules;
    sp_limit_usage usage = {.supply = supply};
    usage.used = SP_NEW(arena, int64_t, rules->cluster->type_count);
    usage.kept = SP_NEW(arena, bool, rules->cluster->replica_count);
    usage.charged = SP_COPY(arena, sp_wide, supply->charged, rules->limits.count);
    usage.launches = SP_NEW(arena, int64_t, rules->limits.count);
    for (size_t b = 0; b < serving->batches.count; b++) {
        const sp_batch *batch = &serving->batches.at[b];
        if (batch->type != SP_NONE)
            sp_usage_use(&usage, batch->type, batch->replicas);
        else if (batch->host_patterns->entry_count)
            sp_usage_keep(&usage, rules->cluster->nodes[batch->host_patterns->node].replica);
    }
    return usage;
}

sp_fleet sp_fleet_for(sp_arena *arena, const sp_supply *supply, const sp_serving *serving) {
    const sp_cluster *cluster = supply->rules->cluster;
    sp_limit_usage usage = sp_usage_of(arena, supply, serving);
    sp_fleet fleet = {SP_NEW(arena, bool, cluster->replica_count), usage.used};
    for (size_t r = 0; r < cluster->replica_count; r++)
        fleet.absent[r] =
            supply->roles[r] == SP_ABSENT || supply->roles[r] == SP_COMING || would_go(&usage, r);
    for (size_t t = 0; t < cluster->type_count; t++)
        fleet.fresh[t] = SP_MAX(fleet.fresh[t], supply->coming[t]);
    return fleet;
}
