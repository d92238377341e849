#include "bound/knapsack_dfs.h"

#include "base/sort.h"

#include <math.h>

typedef struct sp_candidate {
    const sp_ware *ware;
    double value, most;
    double weight, ratio; /* its needs at the surrogate's prices, and value over that */
    double needs[SP_DIMENSIONS];
} candidate;

typedef struct walk {
    sp_hunt *hunt;
    size_t dimensions;
    int64_t steps;
} walk;

typedef struct level {
    sp_start at;
    double capacity; /* what is free, at the surrogate's prices */
    uint32_t *list;
    size_t count;
} level;

sp_hunt sp_hunt_new(sp_packer *packer, size_t count, size_t most_depth) {
    sp_hunt hunt = {.packer = packer};
    hunt.chosen = SP_NEW(packer->scratch, sp_pattern_entry, count + most_depth);
    hunt.best = SP_NEW(packer->scratch, sp_pattern_entry, count + most_depth);
    hunt.candidates = SP_NEW(packer->scratch, candidate, count);
    hunt.lists = SP_NEW(packer->scratch, uint32_t, count * (count + 3) / 2);
    packer->ticks += 200 + 10 * count + count * count / 16;
    return hunt;
}

/* Sorts by ratio the goods that a load over the cutoff could hold. */
static size_t choose_candidates(sp_hunt *hunt, const sp_goods *goods, const double *gains,
                                double bound) {
    sp_arena *scratch = hunt->packer->scratch;
    sp_mark mark = sp_arena_mark(scratch);
    size_t *kept = SP_NEW(scratch, size_t, goods->count);
    double *ratios = SP_NEW(scratch, double, goods->count);
    size_t count = 0;
    for (size_t j = 0; j < goods->count; j++) {
        if (bound + gains[j] <= hunt->cutoff)
            continue;
        ratios[count] =
            goods->values[j] / SP_MAX(goods->values[j] - gains[j], 1e-12 * goods->values[j]);
        kept[count++] = j;
    }
    const size_t *order = sp_sorted_by_key(scratch, count, ratios);
    for (size_t c = 0; c < count; c++) {
        size_t j = kept[order[c]];
        candidate *next = &hunt->candidates[c];
        next->ware = goods->wares[j];
        next->value = goods->values[j];
        next->most = goods->most[j];
        next->ratio = ratios[order[c]];
        next->weight = next->value / next->ratio;
        for (size_t d = 0; d < goods->dimensions; d++)
            next->needs[d] = goods->needs[d][j];
        hunt->lists[c] = (uint32_t)c;
    }
    sp_arena_rewind(scratch, mark);
    hunt->packer->ticks += 50 + 50 * count;
    return count;
}

/* The most that the list adds within the surrogate's one dimension, if the last may be cut. */
static double fractional_bound(const sp_hunt *hunt, const uint32_t *list, size_t count,
                               double capacity) {
    double value = 0;
    for (size_t k = 0; k < count; k++) {
        const candidate *next = &hunt->candidates[list[k]];
        if (next->weight * next->most >= capacity)
            return value + next->ratio * capacity;
        capacity -= next->weight * next->most;
        value += next->value * next->most;
    }
    return value;
}

bool sp_hunt_consider(sp_hunt *hunt, size_t depth, double value, double bound) {
    sp_verdict verdict = sp_open_bin_hold(&hunt->packer->open_bin, hunt->bin, hunt->chosen, depth);
    if (verdict == SP_UNDECIDED)
        hunt->undecided = SP_MAX(hunt->undecided, bound);
    if (verdict == SP_FITS && value > hunt->cutoff) {
        for (size_t p = 0; p < depth; p++)
            hunt->best[p] = hunt->chosen[p];
        hunt->best_count = depth;
        hunt->cutoff = value * (1 + hunt->tolerance);
    }
    return verdict == SP_FITS;
}

static size_t keep_fitting(const walk *path, const uint32_t *list, size_t count, const double *free,
                           uint32_t *kept) {
    size_t length = 0;
    for (size_t k = 0; k < count; k++) {
        const double *needs = path->hunt->candidates[list[k]].needs;
        bool fits = true;
        for (size_t d = 0; d < path->dimensions; d++)
            fits &= needs[d] <= free[d];
        kept[length] = list[k];
        length += fits;
    }
    path->hunt->packer->ticks += 30 + count * (2 + path->dimensions) / 2;
    return length;
}

/* While a copy of `spare` is left out, a good that is no smaller and worth no more is of no use. */
static size_t drop_outdone(const walk *path, uint32_t *list, size_t count, const candidate *spare) {
    if (!spare->ware->stands_in)
        return count;
    size_t length = 0;
    for (size_t k = 0; k < count; k++) {
        const candidate *other = &path->hunt->candidates[list[k]];
        bool outdone = other->value <= spare->value && other->ware->devices >= spare->ware->devices;
        for (size_t d = 0; outdone && d < path->dimensions; d++)
            outdone = other->needs[d] >= spare->needs[d];
        list[length] = list[k];
        length += !outdone;
    }
    path->hunt->packer->ticks += 10 + 3 * count;
    return length;
}

static void search(walk *path, level *here);

/* Tries each number of copies of the level's first candidate, and then takes it off the list. */
static void branch(walk *path, level *here) {
    sp_hunt *hunt = path->hunt;
    const candidate *next = &hunt->candidates[*here->list++];
    here->count--;
    double most = next->most;
    for (size_t d = 0; d < path->dimensions; d++)
        if (next->needs[d] * most > here->at.free[d])
            most = floor(here->at.free[d] / next->needs[d]);
    bool spare = false;
    for (int64_t copies = (int64_t)most; copies > 0 && path->steps-- > 0; copies--) {
        if (!spare && (double)copies < next->most) {
            here->count = drop_outdone(path, here->list, here->count, next);
            spare = true;
        }
        level below;
        below.at.depth = here->at.depth + 1;
        below.at.value = here->at.value + next->value * (double)copies;
        below.capacity = SP_MAX(here->capacity - next->weight * (double)copies, 0);
        double bound =
            below.at.value + fractional_bound(hunt, here->list, here->count, below.capacity);
        if (bound <= hunt->cutoff)
            break;
        hunt->chosen[here->at.depth] = (sp_pattern_entry){next->ware->item, copies};
        if (below.at.value > hunt->cutoff &&
            !sp_hunt_consider(hunt, below.at.depth, below.at.value, bound))
            continue;
        for (size_t d = 0; d < path->dimensions; d++)
            below.at.free[d] = SP_MAX(here->at.free[d] - next->needs[d] * (double)copies, 0);
        below.list = here->list + here->count;
        below.count = keep_fitting(path, here->list, here->count, below.at.free, below.list);
        search(path, &below);
    }
    if (!spare)
        here->count = drop_outdone(path, here->list, here->count, next);
}

static void search(walk *path, level *here) {
    while (here->count && path->steps > 0 &&
           here->at.value + fractional_bound(path->hunt, here->list, here->count, here->capacity) >
               path->hunt->cutoff)
        branch(path, here);
}

bool sp_hunt_enumerate(sp_hunt *hunt, const sp_start *start, const sp_goods *goods,
                       const sp_surrogate *surrogate, double bound, int64_t steps) {
    walk path = {hunt, goods->dimensions, steps};
    level top = {*start, SP_SLACK * bound, hunt->lists,
                 choose_candidates(hunt, goods, surrogate->gains, bound)};
    for (size_t d = 0; d < goods->dimensions; d++)
        top.capacity += surrogate->prices[d] * start->free[d];
    search(&path, &top);
    return path.steps > 0;
}
