#include "pack/packing.h"

#include <string.h>

sp_packing *sp_packing_new(sp_packer *packer) {
    const sp_instance *instance = packer->instance;
    sp_arena *arena = packer->arena;
    sp_packing *packing = SP_NEW(arena, sp_packing, 1);
    *packing = (sp_packing){
        .packer = packer,
        .wanted = SP_NEW(arena, int64_t, instance->item_count),
        .left = SP_NEW(arena, int64_t, instance->item_count),
        .open = SP_NEW(arena, size_t, instance->item_count),
        .open_position = SP_NEW(arena, size_t, instance->item_count),
        .occupied = SP_NEW(arena, int64_t, instance->most_bins),
        .bought = SP_NEW(arena, int64_t, instance->most_offers),
        .newest = SP_NEW(arena, size_t, instance->most_offers),
        .charged = SP_NEW(arena, sp_wide, instance->most_rows),
        .firmly_charged = SP_NEW(arena, sp_wide, instance->most_rows),
    };
    return packing;
}

static size_t *newest_beside(const sp_packing *packing, const sp_pattern *pattern) {
    return &packing->newest[packing->packer->instance->bins[pattern->bin].offer];
}

static void append_group(sp_packing *packing, sp_pattern *pattern, int64_t count) {
    size_t *newest = newest_beside(packing, pattern);
    SP_PUSH(packing->packer->arena, packing->groups, (sp_group){pattern, count, *newest});
    *newest = packing->groups.count;
}

#ifndef NDEBUG
/* Whether the running totals are what the groups add up to. */
static bool adds_up(const sp_packing *packing) {
    const sp_instance *instance = packing->packer->instance;
    sp_wide copies = sp_packing_missing(packing);
    sp_wide nodes = 0;
    sp_wide cost = 0;
    for (size_t g = 0; g < packing->groups.count; g++) {
        sp_group group = packing->groups.at[g];
        nodes += group.count;
        for (size_t p = 0; p < group.pattern->entry_count; p++)
            copies += (sp_wide)group.count * group.pattern->entries[p].count;
    }
    for (size_t i = 0; i < instance->item_count; i++)
        copies -= packing->wanted[i];
    for (size_t b = 0; b < instance->bin_count; b++)
        nodes -= packing->occupied[b];
    for (size_t o = 0; o < instance->offer_count; o++)
        cost += instance->offers[o].cost * packing->bought[o];
    return !copies && !nodes && cost == packing->score.cost;
}
#endif

void sp_packing_assign(sp_packing *target, const sp_packing *source) {
    sp_packer *packer = target->packer;
    const sp_instance *instance = packer->instance;
    assert(target != source && adds_up(source));
    for (size_t g = 0; g < target->groups.count; g++)
        sp_pattern_drop(packer, target->groups.at[g].pattern);
    memset(target->newest, 0, instance->most_offers * sizeof *target->newest);
    target->groups.count = target->empty_groups = target->log.count = 0;
    for (size_t g = 0; g < source->groups.count; g++) {
        sp_group group = source->groups.at[g];
        if (group.count)
            append_group(target, sp_pattern_keep(packer, group.pattern), group.count);
    }
    target->score = source->score;
    target->open_count = source->open_count;
#define COPY(field, count) memcpy(target->field, source->field, (count) * sizeof *target->field)
    COPY(wanted, instance->item_count);
    COPY(left, instance->item_count);
    COPY(open, source->open_count);
    COPY(open_position, instance->item_count);
    COPY(occupied, instance->bin_count);
    COPY(bought, instance->offer_count);
    COPY(charged, instance->row_count);
    COPY(firmly_charged, instance->row_count);
#undef COPY
    packer->ticks += 20 * source->groups.count + instance->item_count + 2 * instance->offer_count;
}

bool sp_packing_keep_better(sp_packing *best, const sp_packing *candidate) {
    if (sp_score_order(candidate->score, best->score) >= 0)
        return false;
    sp_packing_assign(best, candidate);
    return true;
}

void sp_packing_recount(sp_packing *packing) {
    const sp_instance *instance = packing->packer->instance;
    sp_packing_commit(packing);
    packing->score.cost = 0;
    for (size_t o = 0; o < instance->offer_count; o++)
        packing->score.cost += instance->offers[o].cost * packing->bought[o];
}

static void leave(sp_packing *packing, size_t item, int64_t more) {
    if (!more)
        return;
    if (!packing->left[item]) {
        packing->open_position[item] = packing->open_count;
        packing->open[packing->open_count++] = item;
    }
    packing->left[item] += more;
    assert(packing->left[item] >= 0 && packing->left[item] <= packing->wanted[item]);
    if (!packing->left[item]) {
        size_t last = packing->open[--packing->open_count];
        packing->open[packing->open_position[item]] = last;
        packing->open_position[last] = packing->open_position[item];
    }
    if (packing->packer->instance->items[item].optional)
        packing->score.optional_missing += more;
    else
        packing->score.missing += more;
}

static void update_purchases(sp_packing *packing, size_t index) {
    const sp_instance *instance = packing->packer->instance;
    const sp_offer *offer = &instance->offers[index];
    int64_t needed = 0;
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++) {
        int64_t per = instance->bins[b].per_purchase;
        needed = SP_MAX(needed,
                        per == 1 ? packing->occupied[b] : (packing->occupied[b] + per - 1) / per);
    }
    int64_t more = needed - packing->bought[index];
    packing->bought[index] = needed;
    packing->score.cost += offer->cost * more;
    for (size_t c = 0; c < offer->charge_count; c++) {
        packing->charged[offer->charges[c].row] += offer->charges[c].amount * more;
        if (!offer->may_overdraw)
            packing->firmly_charged[offer->charges[c].row] += offer->charges[c].amount * more;
    }
}

static void resize_group(sp_packing *packing, size_t index, int64_t more) {
    sp_group *group = &packing->groups.at[index];
    const sp_pattern *pattern = group->pattern;
    packing->empty_groups -= !group->count;
    group->count += more;
    assert(group->count >= 0);
    packing->empty_groups += !group->count;
    for (size_t p = 0; p < pattern->entry_count; p++)
        leave(packing, pattern->entries[p].item, -more * pattern->entries[p].count);
    packing->occupied[pattern->bin] += more;
    update_purchases(packing, packing->packer->instance->bins[pattern->bin].offer);
    packing->packer->ticks += 30 + 5 * pattern->entry_count;
}

void sp_packing_want(sp_packing *packing, size_t item, int64_t more) {
    packing->wanted[item] += more;
    leave(packing, item, more);
    SP_PUSH(packing->packer->arena, packing->log, (sp_change){SP_WANTED, item, more});
}

void sp_packing_place(sp_packing *packing, const sp_pattern *pattern, int64_t count) {
    sp_packer *packer = packing->packer;
    size_t group = packing->groups.count;
    assert(count > 0 && count <= sp_packing_slots(packing, pattern->bin));
    append_group(packing, sp_pattern_keep(packer, pattern), 0);
    packing->empty_groups++;
    resize_group(packing, group, count);
    SP_PUSH(packer->arena, packing->log, (sp_change){SP_PLACED, group, count});
}

void sp_packing_take(sp_packing *packing, size_t group, int64_t count) {
    resize_group(packing, group, -count);
    SP_PUSH(packing->packer->arena, packing->log, (sp_change){SP_TAKEN, group, count});
}

void sp_packing_empty(sp_packing *packing) {
    for (size_t g = 0; g < packing->groups.count; g++)
        if (packing->groups.at[g].count)
            sp_packing_take(packing, g, packing->groups.at[g].count);
}

void sp_packing_rollback(sp_packing *packing, size_t mark) {
    while (packing->log.count > mark) {
        sp_change change = packing->log.at[--packing->log.count];
        if (change.kind == SP_WANTED) {
            packing->wanted[change.subject] -= change.count;
            leave(packing, change.subject, -change.count);
        } else if (change.kind == SP_TAKEN) {
            resize_group(packing, change.subject, change.count);
        } else {
            resize_group(packing, change.subject, -change.count);
            sp_group last = packing->groups.at[--packing->groups.count];
            *newest_beside(packing, last.pattern) = last.earlier;
            sp_pattern_drop(packing->packer, last.pattern);
            packing->empty_groups--;
        }
    }
}

void sp_packing_commit(sp_packing *packing) {
    packing->log.count = 0;
    if (8 * packing->empty_groups <= packing->groups.count)
        return;
    size_t count = packing->groups.count;
    for (size_t g = 0; g < count; g++)
        *newest_beside(packing, packing->groups.at[g].pattern) = 0;
    packing->groups.count = 0;
    for (size_t g = 0; g < count; g++) {
        sp_group group = packing->groups.at[g];
        if (group.count)
            append_group(packing, group.pattern, group.count);
        else
            sp_pattern_drop(packing->packer, group.pattern);
    }
    packing->empty_groups = 0;
}

int64_t sp_packing_affordable(const sp_packing *packing, size_t offer) {
    const sp_instance *instance = packing->packer->instance;
    const sp_offer *terms = &instance->offers[offer];
    sp_wide most = terms->closed ? 0 : SP_ENDLESS;
    for (size_t c = 0; c < terms->charge_count && most > 0; c++) {
        sp_charge charge = terms->charges[c];
        const sp_row *row = &instance->rows[charge.row];
        if (row->lenient && terms->may_overdraw && !packing->firmly_charged[charge.row])
            continue;
        sp_wide rest = row->capacity - packing->charged[charge.row];
        most = SP_MIN(most, charge.amount == 1 ? rest : rest / charge.amount);
    }
    return (int64_t)SP_MAX(most, 0);
}

int64_t sp_packing_spare(const sp_packing *packing, size_t bin) {
    const sp_bin *terms = &packing->packer->instance->bins[bin];
    return packing->bought[terms->offer] * terms->per_purchase - packing->occupied[bin];
}

int64_t sp_packing_slots(const sp_packing *packing, size_t bin) {
    const sp_bin *terms = &packing->packer->instance->bins[bin];
    sp_wide slots = (sp_wide)sp_packing_affordable(packing, terms->offer) * terms->per_purchase;
    return (int64_t)SP_MIN(slots + sp_packing_spare(packing, bin), SP_ENDLESS);
}

int64_t sp_packing_repeats(const sp_packing *packing, const sp_pattern *pattern) {
    int64_t repeats = pattern->entry_count ? SP_ENDLESS : 0;
    for (size_t p = 0; p < pattern->entry_count; p++) {
        int64_t left = packing->left[pattern->entries[p].item];
        int64_t count = pattern->entries[p].count;
        if (left < count)
            return 0;
        repeats = SP_MIN(repeats, count == 1 ? left : left / count);
    }
    return repeats;
}

bool sp_packing_may_bind(const sp_packing *packing, sp_charge charge, int64_t copies) {
    sp_wide capacity = packing->packer->instance->rows[charge.row].capacity;
    return (double)(capacity - packing->charged[charge.row]) <
           (double)charge.amount * (double)copies;
}

double sp_packing_value_left(const sp_packing *packing, const double *values) {
    double value = 0;
    for (size_t i = 0; i < packing->open_count; i++)
        value += values[packing->open[i]] * (double)packing->left[packing->open[i]];
    return value;
}
