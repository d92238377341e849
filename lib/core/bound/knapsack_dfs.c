/* Depth-first branch and bound for a knapsack (Horowitz and Sahni, "Computing partitions with
 * applications to the knapsack problem", 1974). The surrogate's prices merge all dimensions into
 * one, in which Dantzig's fractional bound prunes the search. */
#include "bound/knapsack_items.h"

#include "base/sort.h"

#include <math.h>

typedef struct sp_candidate {
    const sp_item_traits *traits;
    double value, most;
    double weight, ratio; /* its needs at the surrogate's prices, and value over that */
    double needs[SP_DIMENSIONS];
} candidate;

typedef struct walk {
    sp_incumbent *found;
    size_t dimensions;
    int64_t steps;
} walk;

typedef struct level {
    sp_partial at;
    double capacity; /* what is free, at the surrogate's prices */
    uint32_t *list;
    size_t count;
} level;

sp_incumbent sp_incumbent_new(sp_packer *packer, size_t count, size_t most_depth) {
    sp_incumbent found = {.packer = packer};
    found.chosen = SP_NEW(packer->scratch, sp_pattern_entry, count + most_depth);
    found.best = SP_NEW(packer->scratch, sp_pattern_entry, count + most_depth);
    found.candidates = SP_NEW(packer->scratch, candidate, count);
    found.lists = SP_NEW(packer->scratch, uint32_t, count * (count + 3) / 2);
    packer->ticks += 200 + 10 * count + count * count / 16;
    return found;
}

/* Sorts the items by ratio, less those whose reduced cost keeps them out of any better pattern. */
static size_t choose_candidates(sp_incumbent *found, const sp_subproblem *sub, const double *gains,
                                double bound) {
    sp_arena *scratch = found->packer->scratch;
    sp_mark mark = sp_arena_mark(scratch);
    size_t *kept = SP_NEW(scratch, size_t, sub->count);
    double *ratios = SP_NEW(scratch, double, sub->count);
    size_t count = 0;
    for (size_t j = 0; j < sub->count; j++) {
        if (bound + gains[j] <= found->cutoff)
            continue;
        ratios[count] = sub->values[j] / SP_MAX(sub->values[j] - gains[j], 1e-12 * sub->values[j]);
        kept[count++] = j;
    }
    const size_t *order = sp_sorted_by_key(scratch, count, ratios);
    for (size_t c = 0; c < count; c++) {
        size_t j = kept[order[c]];
        candidate *next = &found->candidates[c];
        next->traits = sub->traits[j];
        next->value = sub->values[j];
        next->most = sub->most[j];
        next->ratio = ratios[order[c]];
        next->weight = next->value / next->ratio;
        for (size_t d = 0; d < sub->dimensions; d++)
            next->needs[d] = sub->needs[d][j];
        found->lists[c] = (uint32_t)c;
    }
    sp_arena_rewind(scratch, mark);
    found->packer->ticks += 50 + 50 * count;
    return count;
}

/* Dantzig's bound: takes the list in order until the capacity is full, the last item in part. */
static double fractional_bound(const sp_incumbent *found, const uint32_t *list, size_t count,
                               double capacity) {
    double value = 0;
    for (size_t k = 0; k < count; k++) {
        const candidate *next = &found->candidates[list[k]];
        if (next->weight * next->most >= capacity)
            return value + next->ratio * capacity;
        capacity -= next->weight * next->most;
        value += next->value * next->most;
    }
    return value;
}

bool sp_incumbent_consider(sp_incumbent *found, size_t depth, double value, double bound) {
    sp_verdict verdict =
        sp_open_bin_hold(&found->packer->open_bin, found->bin, found->chosen, depth);
    if (verdict == SP_UNDECIDED)
        found->undecided = SP_MAX(found->undecided, bound);
    if (verdict == SP_FITS && value > found->cutoff) {
        for (size_t p = 0; p < depth; p++)
            found->best[p] = found->chosen[p];
        found->best_count = depth;
        found->cutoff = value * (1 + found->tolerance);
    }
    return verdict == SP_FITS;
}

static size_t keep_fitting(const walk *path, const uint32_t *list, size_t count, const double *free,
                           uint32_t *kept) {
    size_t length = 0;
    for (size_t k = 0; k < count; k++) {
        const double *needs = path->found->candidates[list[k]].needs;
        bool fits = true;
        for (size_t d = 0; d < path->dimensions; d++)
            fits &= needs[d] <= free[d];
        kept[length] = list[k];
        length += fits;
    }
    path->found->packer->ticks += 30 + count * (2 + path->dimensions) / 2;
    return length;
}

/* While a copy of `spare` is left out, an item that is no smaller and worth no more is of no use.
 */
static size_t drop_dominated(const walk *path, uint32_t *list, size_t count,
                             const candidate *spare) {
    if (!spare->traits->substitutes)
        return count;
    size_t length = 0;
    for (size_t k = 0; k < count; k++) {
        const candidate *other = &path->found->candidates[list[k]];
        bool dominated =
            other->value <= spare->value && other->traits->devices >= spare->traits->devices;
        for (size_t d = 0; dominated && d < path->dimensions; d++)
            dominated = other->needs[d] >= spare->needs[d];
        list[length] = list[k];
        length += !dominated;
    }
    path->found->packer->ticks += 10 + 3 * count;
    return length;
}

static void search(walk *path, level *here);

/* Tries each number of copies of the level's first candidate, and then takes it off the list. */
static void branch(walk *path, level *here) {
    sp_incumbent *found = path->found;
    const candidate *next = &found->candidates[*here->list++];
    here->count--;
    double most = next->most;
    for (size_t d = 0; d < path->dimensions; d++)
        if (next->needs[d] * most > here->at.free[d])
            most = floor(here->at.free[d] / next->needs[d]);
    bool spare = false;
    for (int64_t copies = (int64_t)most; copies > 0 && path->steps-- > 0; copies--) {
        if (!spare && (double)copies < next->most) {
            here->count = drop_dominated(path, here->list, here->count, next);
            spare = true;
        }
        level below;
        below.at.depth = here->at.depth + 1;
        below.at.value = here->at.value + next->value * (double)copies;
        below.capacity = SP_MAX(here->capacity - next->weight * (double)copies, 0);
        double bound =
            below.at.value + fractional_bound(found, here->list, here->count, below.capacity);
        if (bound <= found->cutoff)
            break;
        found->chosen[here->at.depth] = (sp_pattern_entry){next->traits->item, copies};
        if (below.at.value > found->cutoff &&
            !sp_incumbent_consider(found, below.at.depth, below.at.value, bound))
            continue;
        for (size_t d = 0; d < path->dimensions; d++)
            below.at.free[d] = SP_MAX(here->at.free[d] - next->needs[d] * (double)copies, 0);
        below.list = here->list + here->count;
        below.count = keep_fitting(path, here->list, here->count, below.at.free, below.list);
        search(path, &below);
    }
    if (!spare)
        here->count = drop_dominated(path, here->list, here->count, next);
}

static void search(walk *path, level *here) {
    while (here->count && path->steps > 0 &&
           here->at.value + fractional_bound(path->found, here->list, here->count, here->capacity) >
               path->found->cutoff)
        branch(path, here);
}

bool sp_knapsack_dfs(sp_incumbent *found, const sp_partial *start, const sp_subproblem *sub,
                     const sp_surrogate *surrogate, double bound, int64_t steps) {
    walk path = {found, sub->dimensions, steps};
    level top = {*start, SP_SLACK * bound, found->lists,
                 choose_candidates(found, sub, surrogate->gains, bound)};
    for (size_t d = 0; d < sub->dimensions; d++)
        top.capacity += surrogate->prices[d] * start->free[d];
    search(&path, &top);
    return path.steps > 0;
}
