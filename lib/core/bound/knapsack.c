/* Best-first branch and bound (Land and Doig, "An automatic method of solving discrete programming
 * problems", 1960). It branches on the largest items, which the linear relaxation misjudges most.
 * Each branch gets a short depth-first search, which most often closes it. */
#include "bound/knapsack.h"

#include "bound/knapsack_items.h"

#include <math.h>

/* The patterns that have one more copy of an item than the parent fixed (`takes`), or no more. */
typedef struct branch {
    const struct branch *parent;
    size_t item;
    bool takes;
    double bound;
} branch;

struct sp_knapsack {
    sp_packer *packer;
    const sp_item_traits *traits;
    size_t item_count;
    const int64_t *most;
    sp_subproblem all, open; /* the bin's items; those that the current branch leaves a choice of */
    size_t *origins;         /* by item of `open`: its place in `all` */
    double *left;            /* by item of `all`: copies that the branch may still take */
    sp_surrogate surrogate;
    sp_incumbent found;
    SP_VECTOR(const branch *) queue;
    sp_fraction *fractions;
    size_t fraction_count;
};

sp_knapsack *sp_knapsack_new(sp_packer *packer, const size_t *items, size_t count,
                             const int64_t *most) {
    sp_knapsack *knapsack = SP_NEW(packer->scratch, sp_knapsack, 1);
    *knapsack = (sp_knapsack){.packer = packer, .item_count = count, .most = most};
    knapsack->traits = sp_item_traits_new(packer, items, count);
    knapsack->all = sp_subproblem_new(packer, count);
    knapsack->open = sp_subproblem_new(packer, count);
    knapsack->origins = SP_NEW(packer->scratch, size_t, count);
    knapsack->left = SP_NEW(packer->scratch, double, count);
    knapsack->surrogate.gains = SP_NEW(packer->scratch, double, count);
    knapsack->surrogate.signs = SP_NEW(packer->scratch, double, count);
    knapsack->found = sp_incumbent_new(packer, count, SP_KNAPSACK_DEPTH);
    knapsack->fractions = SP_NEW(packer->scratch, sp_fraction, count + SP_KNAPSACK_DEPTH);
    return knapsack;
}

/* Whether `item` is no larger than `other` and worth no less, and so could take its place. */
static bool dominates(const sp_subproblem *sub, size_t item, size_t other) {
    bool dominated = sub->traits[item]->substitutes && sub->values[other] <= sub->values[item] &&
                     sub->traits[other]->devices >= sub->traits[item]->devices;
    for (size_t d = 0; dominated && d < sub->dimensions; d++)
        dominated = sub->needs[d][other] >= sub->needs[d][item];
    return dominated;
}

/* Applies the branch's decisions, from the root down, to `start` and `left`. */
static void replay(sp_knapsack *knapsack, const branch *node, sp_partial *start) {
    const sp_subproblem *all = &knapsack->all;
    if (!node->parent) {
        *start = (sp_partial){0};
        for (size_t d = 0; d < all->dimensions; d++)
            start->free[d] = 1 + SP_SLACK;
        for (size_t j = 0; j < all->count; j++)
            knapsack->left[j] = all->most[j];
        return;
    }
    replay(knapsack, node->parent, start);
    if (node->takes) {
        knapsack->found.chosen[start->depth++] =
            (sp_pattern_entry){all->traits[node->item]->item, 1};
        knapsack->left[node->item]--;
        start->value += all->values[node->item];
        for (size_t d = 0; d < all->dimensions; d++)
            start->free[d] = SP_MAX(start->free[d] - all->needs[d][node->item], 0);
        return;
    }
    for (size_t j = 0; j < all->count; j++)
        if (j == node->item || dominates(all, node->item, j))
            knapsack->left[j] = 0;
    knapsack->packer->ticks += 2 * all->count;
}

static void restrict_to_branch(sp_knapsack *knapsack, const sp_partial *start) {
    const sp_subproblem *all = &knapsack->all;
    sp_subproblem *open = &knapsack->open;
    open->count = 0;
    open->dimensions = all->dimensions;
    for (size_t j = 0; j < all->count; j++) {
        double most = knapsack->left[j];
        for (size_t d = 0; most > 0 && d < all->dimensions; d++) {
            open->needs[d][open->count] = all->needs[d][j];
            if (all->needs[d][j] * most > start->free[d])
                most = floor(start->free[d] / all->needs[d][j]);
        }
        open->traits[open->count] = all->traits[j];
        open->values[open->count] = all->values[j];
        open->most[open->count] = most;
        knapsack->origins[open->count] = j;
        open->count += most > 0;
    }
    knapsack->packer->ticks += 30 + all->count * (2 + 2 * all->dimensions);
}

/* The largest open item that the relaxation takes, or SP_NONE. */
static size_t item_to_branch_on(const sp_knapsack *knapsack, const sp_partial *start) {
    const sp_subproblem *open = &knapsack->open;
    size_t largest = SP_NONE;
    double size = 0;
    for (size_t j = 0; j < open->count; j++) {
        for (size_t d = 0; knapsack->surrogate.signs[j] <= 0 && d < open->dimensions; d++) {
            if (open->needs[d][j] > size * start->free[d]) {
                size = open->needs[d][j] / start->free[d];
                largest = knapsack->origins[j];
            }
        }
    }
    return largest;
}

static void enqueue(sp_knapsack *knapsack, branch node) {
    sp_arena *scratch = knapsack->packer->scratch;
    const branch *kept = SP_COPY(scratch, branch, &node, 1);
    SP_PUSH(scratch, knapsack->queue, kept);
    const branch **heap = knapsack->queue.at;
    size_t slot = knapsack->queue.count - 1;
    for (; slot && heap[(slot - 1) / 2]->bound <= node.bound; slot = (slot - 1) / 2)
        heap[slot] = heap[(slot - 1) / 2];
    heap[slot] = kept;
}

static const branch *dequeue(sp_knapsack *knapsack) {
    const branch **heap = knapsack->queue.at;
    const branch *first = heap[0];
    size_t count = --knapsack->queue.count;
    size_t slot = 0;
    for (size_t child = 1; child < count; slot = child, child = 2 * slot + 1) {
        child += child + 1 < count && heap[child + 1]->bound > heap[child]->bound;
        if (heap[child]->bound <= heap[count]->bound)
            break;
        heap[slot] = heap[child];
    }
    heap[slot] = heap[count];
    return first;
}

static void explore(sp_knapsack *knapsack, const branch *node, int64_t steps) {
    sp_incumbent *found = &knapsack->found;
    sp_partial start;
    replay(knapsack, node, &start);
    if (node->takes && !sp_incumbent_consider(found, start.depth, start.value, node->bound))
        return;
    restrict_to_branch(knapsack, &start);
    double bound = start.value + sp_surrogate_solve(&knapsack->surrogate, &knapsack->open,
                                                    start.free, &knapsack->packer->ticks);
    if (bound <= found->cutoff || (steps && sp_knapsack_dfs(found, &start, &knapsack->open,
                                                            &knapsack->surrogate, bound, steps)))
        return;
    bound = SP_MIN(bound, node->bound);
    size_t item = start.depth < SP_KNAPSACK_DEPTH ? item_to_branch_on(knapsack, &start) : SP_NONE;
    if (item == SP_NONE) {
        found->undecided = SP_MAX(found->undecided, bound);
        return;
    }
    enqueue(knapsack, (branch){node, item, false, bound});
    enqueue(knapsack, (branch){node, item, true, bound});
}

static void note_fraction(sp_knapsack *knapsack, size_t item, double amount) {
    if (amount > 1e-9)
        knapsack->fractions[knapsack->fraction_count++] = (sp_fraction){item, amount};
}

static void note_fractions(sp_knapsack *knapsack, const branch *node, bool solved) {
    const sp_subproblem *open = &knapsack->open;
    const sp_surrogate *relaxed = &knapsack->surrogate;
    sp_partial start = {0};
    if (!solved) {
        replay(knapsack, node, &start);
        restrict_to_branch(knapsack, &start);
        sp_surrogate_solve(&knapsack->surrogate, open, start.free, &knapsack->packer->ticks);
    }
    for (size_t p = 0; p < start.depth; p++)
        note_fraction(knapsack, knapsack->found.chosen[p].item, 1);
    for (size_t j = 0; j < open->count; j++)
        note_fraction(knapsack, open->traits[j]->item, relaxed->signs[j] < 0 ? open->most[j] : 0);
    for (size_t d = 0; d < open->dimensions; d++)
        if (relaxed->basic[d] != SP_NONE)
            note_fraction(knapsack, open->traits[relaxed->basic[d]]->item, relaxed->levels[d]);
}

size_t sp_knapsack_fractions(sp_knapsack *knapsack, const sp_fraction **fractions) {
    *fractions = knapsack->fractions;
    return knapsack->fraction_count;
}

double sp_knapsack_solve(sp_knapsack *knapsack, sp_pricing_problem problem, sp_pattern **pattern) {
    sp_packer *packer = knapsack->packer;
    sp_incumbent *found = &knapsack->found;
    /* Half of the tolerance goes to rounding the values up, so a pattern that is found does gain.
     */
    found->tolerance = problem.limits.tolerance / 2;
    found->cutoff = problem.threshold * (1 + problem.limits.tolerance);
    found->bin = problem.bin;
    found->undecided = 0;
    found->best_count = 0;
    knapsack->fraction_count = 0;
    *pattern = NULL;
    sp_subproblem_fill(&knapsack->all, packer, problem.bin, knapsack->traits, knapsack->item_count,
                       problem.values, knapsack->most, problem.limits.tolerance / 2);
    if (!knapsack->all.count)
        return 0;
    sp_mark mark = sp_arena_mark(packer->scratch);
    knapsack->queue.count = knapsack->queue.capacity = 0;
    branch root = {.bound = INFINITY};
    explore(knapsack, &root, problem.limits.steps);
    int64_t explored = 1;
    for (; knapsack->queue.count && knapsack->queue.at[0]->bound > found->cutoff &&
           explored < problem.limits.branches;
         explored++)
        explore(knapsack, dequeue(knapsack), problem.limits.steps);
    double upper = SP_MAX(found->cutoff, found->undecided);
    if (knapsack->queue.count && knapsack->queue.at[0]->bound > upper) {
        upper = knapsack->queue.at[0]->bound;
        note_fractions(knapsack, knapsack->queue.at[0]->parent, explored == 1);
    }
    sp_arena_rewind(packer->scratch, mark);
    if (found->best_count &&
        sp_open_bin_hold(&packer->open_bin, problem.bin, found->best, found->best_count) == SP_FITS)
        *pattern = sp_open_bin_pattern(&packer->open_bin, packer->scratch);
    return upper;
}
