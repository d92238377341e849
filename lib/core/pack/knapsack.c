/* The search sees dense amounts, as doubles, with devices pooled. That relaxes the bin, so its
 * bounds hold; the tray has the last word on each load. */
#include "pack/knapsack.h"

#include "base/sort.h"
#include "pack/surrogate.h"

#include <math.h>

#define SLACK 1e-10

typedef struct candidate {
    size_t item;
    double value, most;
    double weight, ratio; /* its needs at the surrogate's prices, and value over that */
    double needs[SP_DIMENSIONS];
} candidate;

struct sp_knapsack {
    sp_packer *packer;
    const size_t *items;
    size_t item_count;
    const int64_t *most;
    double (*cuts)[SP_CUTS]; /* by position in `items` */
    sp_goods goods;
    size_t *positions; /* of the goods in `items` */

    sp_question question;
    candidate *candidates;
    uint32_t *lists; /* the candidates that still fit, level after level */
    sp_portion *chosen, *best;
    size_t best_count;
    double cutoff; /* a load must be worth more than this */
    double upper;  /* the most that an unsearched load may be worth */
    bool checked;  /* the tray must see each load, since the amounts do not tell all */
};

/* Fekete and Schepers' functions: shares that fit one device have images that sum to at most 1. */
static double cut_of(int64_t amount, int cut) {
    int64_t parts = cut + 2;
    int64_t whole_parts = amount * parts / SP_UNIT;
    return amount * parts % SP_UNIT ? (double)whole_parts / (double)(parts - 1)
                                    : (double)amount / SP_UNIT;
}

sp_knapsack *sp_knapsack_new(sp_packer *packer, const size_t *items, size_t count,
                             const int64_t *most) {
    sp_arena *scratch = packer->scratch;
    sp_knapsack *knapsack = SP_NEW(scratch, sp_knapsack, 1);
    *knapsack = (sp_knapsack){
        .packer = packer,
        .items = items,
        .item_count = count,
        .most = most,
        .cuts = sp_arena_array(scratch, count, sizeof *knapsack->cuts),
        .goods = {.values = SP_NEW(scratch, double, count),
                  .most = SP_NEW(scratch, double, count),
                  .gains = SP_NEW(scratch, double, count),
                  .signs = SP_NEW(scratch, double, count)},
        .positions = SP_NEW(scratch, size_t, count),
        .candidates = SP_NEW(scratch, candidate, count),
        .lists = SP_NEW(scratch, uint32_t, count * (count + 3) / 2),
        .chosen = SP_NEW(scratch, sp_portion, count),
        .best = SP_NEW(scratch, sp_portion, count),
    };
    for (size_t d = 0; d < packer->instance->dense_count + SP_CUTS; d++)
        knapsack->goods.needs[d] = SP_NEW(scratch, double, count);
    for (size_t i = 0; i < count; i++) {
        const sp_item *item = &packer->instance->items[items[i]];
        for (size_t s = 0; s < item->share_count; s++)
            for (int cut = 0; !item->shares[s].pool && cut < SP_CUTS; cut++)
                knapsack->cuts[i][cut] +=
                    cut_of(item->shares[s].amount, cut) * (double)item->shares[s].copies;
    }
    packer->ticks += 200 + 20 * count + count * count / 16;
    return knapsack;
}

static void gather_goods(sp_knapsack *knapsack) {
    sp_packer *packer = knapsack->packer;
    sp_goods *goods = &knapsack->goods;
    size_t bin = knapsack->question.bin;
    goods->count = 0;
    knapsack->checked = false;
    for (size_t i = 0; i < knapsack->item_count; i++) {
        size_t item = knapsack->items[i];
        if (knapsack->question.values[item] > 0 && knapsack->most[item] &&
            sp_bin_holds(packer, bin, item))
            knapsack->positions[goods->count++] = i;
    }
    sp_tray_open(&packer->tray, bin);
    for (size_t j = 0; j < goods->count; j++) {
        size_t item = knapsack->items[knapsack->positions[j]];
        const sp_item *shape = &packer->instance->items[item];
        goods->values[j] = knapsack->question.values[item];
        goods->most[j] = (double)sp_tray_room_for(&packer->tray, item, knapsack->most[item]);
        knapsack->checked |= shape->term_count || shape->share_count;
    }
    packer->ticks += 30 + 4 * knapsack->item_count + 15 * goods->count;
}

/* Keeps the dimension just written only if the goods could overfill it. */
static void keep_if_binding(sp_goods *goods) {
    double total = 0;
    for (size_t j = 0; j < goods->count; j++)
        total += goods->needs[goods->dimensions][j] * goods->most[j];
    goods->dimensions += total > 1 + SLACK;
}

static void measure_goods(sp_knapsack *knapsack) {
    const sp_instance *instance = knapsack->packer->instance;
    const sp_room *room = instance->bins[knapsack->question.bin].room;
    sp_goods *goods = &knapsack->goods;
    goods->dimensions = 0;
    for (size_t d = 0; d < instance->dense_count; d++) {
        double scale = 1 / (double)SP_MAX(room->free[d], 1);
        for (size_t j = 0; j < goods->count; j++)
            goods->needs[goods->dimensions][j] =
                scale * (double)instance->items[knapsack->items[knapsack->positions[j]]].need[d];
        keep_if_binding(goods);
    }
    for (int cut = 0; instance->pool_count && knapsack->checked && cut < SP_CUTS; cut++) {
        double capacity = (double)room->pools->whole;
        for (size_t d = 0; d < room->pools->part_count; d++)
            capacity += 1 - cut_of(SP_UNIT - room->pools->parts[d], cut);
        for (size_t j = 0; j < goods->count; j++)
            goods->needs[goods->dimensions][j] =
                capacity > SLACK ? knapsack->cuts[knapsack->positions[j]][cut] / capacity : 0;
        keep_if_binding(goods);
    }
}

/* Sorts by ratio the goods that a load over the cutoff could hold. */
static size_t choose_candidates(sp_knapsack *knapsack, double bound) {
    sp_goods *goods = &knapsack->goods;
    sp_arena *scratch = knapsack->packer->scratch;
    sp_mark mark = sp_arena_mark(scratch);
    size_t *kept = SP_NEW(scratch, size_t, goods->count);
    double *ratios = goods->signs;
    size_t count = 0;
    for (size_t j = 0; j < goods->count; j++) {
        if (bound + goods->gains[j] <= knapsack->cutoff)
            continue;
        ratios[count] =
            goods->values[j] / SP_MAX(goods->values[j] - goods->gains[j], 1e-12 * goods->values[j]);
        kept[count++] = j;
    }
    const size_t *order = sp_sorted_by_key(scratch, count, ratios);
    for (size_t c = 0; c < count; c++) {
        size_t j = kept[order[c]];
        candidate *next = &knapsack->candidates[c];
        next->item = knapsack->items[knapsack->positions[j]];
        next->value = goods->values[j];
        next->most = goods->most[j];
        next->ratio = ratios[order[c]];
        next->weight = next->value / next->ratio;
        for (size_t d = 0; d < goods->dimensions; d++)
            next->needs[d] = goods->needs[d][j];
        knapsack->lists[c] = (uint32_t)c;
    }
    sp_arena_rewind(scratch, mark);
    knapsack->packer->ticks += 50 + 50 * count;
    return count;
}

/* The most that the list adds within the surrogate's one dimension, if the last may be cut. */
static double fractional_bound(const sp_knapsack *knapsack, const uint32_t *list, size_t count,
                               double room) {
    double value = 0;
    for (size_t k = 0; k < count; k++) {
        const candidate *next = &knapsack->candidates[list[k]];
        if (next->weight * next->most >= room)
            return value + next->ratio * room;
        room -= next->weight * next->most;
        value += next->value * next->most;
    }
    return value;
}

/* Whether loads that extend the chosen one are worth a search. */
static bool consider(sp_knapsack *knapsack, size_t depth, double value, double bound) {
    if (knapsack->checked) {
        sp_verdict verdict =
            sp_tray_hold(&knapsack->packer->tray, knapsack->question.bin, knapsack->chosen, depth);
        if (verdict == SP_UNDECIDED)
            knapsack->upper = SP_MAX(knapsack->upper, bound);
        knapsack->question.steps -= 2;
        if (verdict != SP_FITS)
            return false;
    }
    for (size_t p = 0; p < depth; p++)
        knapsack->best[p] = knapsack->chosen[p];
    knapsack->best_count = depth;
    knapsack->cutoff = value * (1 + knapsack->question.tolerance);
    return true;
}

static size_t filter(const sp_knapsack *knapsack, const uint32_t *list, size_t count,
                     const double *free, uint32_t *fitting) {
    size_t kept = 0;
    for (size_t k = 0; k < count; k++) {
        const double *needs = knapsack->candidates[list[k]].needs;
        bool fits = true;
        for (size_t d = 0; d < knapsack->goods.dimensions; d++)
            fits &= needs[d] <= free[d];
        fitting[kept] = list[k];
        kept += fits;
    }
    knapsack->packer->ticks += 25 + count * (1 + knapsack->goods.dimensions) / 2;
    return kept;
}

typedef struct level {
    uint32_t *list;
    size_t count, depth;
    double value, room;
    double free[SP_DIMENSIONS];
} level;

static void search(sp_knapsack *knapsack, const level *here);

/* Tries each number of copies of the level's k-th candidate, with only later ones after it. */
static void branch(sp_knapsack *knapsack, const level *here, size_t k) {
    const candidate *next = &knapsack->candidates[here->list[k]];
    const uint32_t *rest = here->list + k + 1;
    size_t rest_count = here->count - k - 1;
    double most = next->most;
    for (size_t d = 0; d < knapsack->goods.dimensions; d++)
        if (next->needs[d] * most > here->free[d])
            most = floor(here->free[d] / next->needs[d]);
    level below = {.list = here->list + here->count, .depth = here->depth + 1};
    for (int64_t copies = (int64_t)most; copies > 0 && knapsack->question.steps-- > 0; copies--) {
        below.value = here->value + next->value * (double)copies;
        below.room = SP_MAX(here->room - next->weight * (double)copies, 0);
        double bound = below.value + fractional_bound(knapsack, rest, rest_count, below.room);
        if (bound <= knapsack->cutoff)
            return;
        knapsack->chosen[here->depth] = (sp_portion){next->item, copies};
        if (below.value > knapsack->cutoff && !consider(knapsack, below.depth, below.value, bound))
            continue;
        for (size_t d = 0; d < knapsack->goods.dimensions; d++)
            below.free[d] = SP_MAX(here->free[d] - next->needs[d] * (double)copies, 0);
        below.count = filter(knapsack, rest, rest_count, below.free, below.list);
        search(knapsack, &below);
    }
}

static void search(sp_knapsack *knapsack, const level *here) {
    for (size_t k = 0; k < here->count; k++) {
        double bound =
            here->value + fractional_bound(knapsack, here->list + k, here->count - k, here->room);
        if (bound <= knapsack->cutoff)
            return;
        branch(knapsack, here, k);
        if (knapsack->question.steps <= 0) {
            knapsack->upper = SP_MAX(knapsack->upper, bound);
            return;
        }
    }
}

double sp_knapsack_solve(sp_knapsack *knapsack, sp_question question, sp_load **load) {
    sp_packer *packer = knapsack->packer;
    knapsack->question = question;
    knapsack->cutoff = question.threshold * (1 + question.tolerance);
    knapsack->upper = 0;
    knapsack->best_count = 0;
    *load = NULL;
    gather_goods(knapsack);
    if (!knapsack->goods.count)
        return 0;
    measure_goods(knapsack);
    double bound = sp_surrogate(&knapsack->goods, &packer->ticks);
    if (bound <= knapsack->cutoff || question.steps <= 0)
        return bound;
    level top = {.list = knapsack->lists, .count = choose_candidates(knapsack, bound)};
    for (size_t d = 0; d < knapsack->goods.dimensions; d++) {
        top.free[d] = 1 + SLACK;
        top.room += knapsack->goods.prices[d] * (1 + SLACK);
    }
    top.room += SLACK * bound;
    search(knapsack, &top);
    if (knapsack->best_count &&
        sp_tray_hold(&packer->tray, question.bin, knapsack->best, knapsack->best_count) == SP_FITS)
        *load = sp_tray_load(&packer->tray, packer->scratch);
    return SP_MIN(bound, SP_MAX(knapsack->upper, knapsack->cutoff));
}
