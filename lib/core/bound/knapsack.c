/* Best-first branching on the large goods, which is what the linear relaxation misjudges. Each
 * branch gets a short enumeration, which most often closes it. */
#include "bound/knapsack.h"

#include "bound/knapsack_dfs.h"

#include <math.h>

#define MOST_DEPTH 32

/* The loads that have one more copy of a good than its parent's do, or else no more. */
typedef struct branch {
    const struct branch *parent;
    size_t good;
    bool takes;
    double bound;
} branch;

struct sp_knapsack {
    sp_packer *packer;
    const sp_ware *wares;
    size_t ware_count;
    const int64_t *most;
    sp_goods all, open; /* of the bin; and those that the current branch leaves a choice of */
    size_t *origins;    /* of the open goods among all */
    double *left;       /* copies of each of all that the current branch may still take */
    sp_surrogate surrogate;
    sp_hunt hunt;
    SP_VECTOR(const branch *) queue;
    sp_fraction *fractions;
    size_t fraction_count;
};

sp_knapsack *sp_knapsack_new(sp_packer *packer, const size_t *items, size_t count,
                             const int64_t *most) {
    sp_knapsack *knapsack = SP_NEW(packer->scratch, sp_knapsack, 1);
    *knapsack = (sp_knapsack){.packer = packer, .ware_count = count, .most = most};
    knapsack->wares = sp_wares_new(packer, items, count);
    knapsack->all = sp_goods_new(packer, count);
    knapsack->open = sp_goods_new(packer, count);
    knapsack->origins = SP_NEW(packer->scratch, size_t, count);
    knapsack->left = SP_NEW(packer->scratch, double, count);
    knapsack->surrogate.gains = SP_NEW(packer->scratch, double, count);
    knapsack->surrogate.signs = SP_NEW(packer->scratch, double, count);
    knapsack->hunt = sp_hunt_new(packer, count, MOST_DEPTH);
    knapsack->fractions = SP_NEW(packer->scratch, sp_fraction, count + MOST_DEPTH);
    return knapsack;
}

static bool outdoes(const sp_goods *goods, size_t good, size_t other) {
    bool outdone = goods->wares[good]->stands_in && goods->values[other] <= goods->values[good] &&
                   goods->wares[other]->devices >= goods->wares[good]->devices;
    for (size_t d = 0; outdone && d < goods->dimensions; d++)
        outdone = goods->needs[d][other] >= goods->needs[d][good];
    return outdone;
}

/* Fills `start` and `left` from the root down. */
static void replay(sp_knapsack *knapsack, const branch *node, sp_start *start) {
    const sp_goods *all = &knapsack->all;
    if (!node->parent) {
        *start = (sp_start){0};
        for (size_t d = 0; d < all->dimensions; d++)
            start->free[d] = 1 + SP_SLACK;
        for (size_t j = 0; j < all->count; j++)
            knapsack->left[j] = all->most[j];
        return;
    }
    replay(knapsack, node->parent, start);
    if (node->takes) {
        knapsack->hunt.chosen[start->depth++] = (sp_pattern_entry){all->wares[node->good]->item, 1};
        knapsack->left[node->good]--;
        start->value += all->values[node->good];
        for (size_t d = 0; d < all->dimensions; d++)
            start->free[d] = SP_MAX(start->free[d] - all->needs[d][node->good], 0);
        return;
    }
    for (size_t j = 0; j < all->count; j++)
        if (j == node->good || outdoes(all, node->good, j))
            knapsack->left[j] = 0;
    knapsack->packer->ticks += 2 * all->count;
}

static void open_goods(sp_knapsack *knapsack, const sp_start *start) {
    const sp_goods *all = &knapsack->all;
    sp_goods *open = &knapsack->open;
    open->count = 0;
    open->dimensions = all->dimensions;
    for (size_t j = 0; j < all->count; j++) {
        double most = knapsack->left[j];
        for (size_t d = 0; most > 0 && d < all->dimensions; d++) {
            open->needs[d][open->count] = all->needs[d][j];
            if (all->needs[d][j] * most > start->free[d])
                most = floor(start->free[d] / all->needs[d][j]);
        }
        open->wares[open->count] = all->wares[j];
        open->values[open->count] = all->values[j];
        open->most[open->count] = most;
        knapsack->origins[open->count] = j;
        open->count += most > 0;
    }
    knapsack->packer->ticks += 30 + all->count * (2 + 2 * all->dimensions);
}

/* The largest of the open goods that the relaxation takes, or SP_NONE. */
static size_t good_to_branch_on(const sp_knapsack *knapsack, const sp_start *start) {
    const sp_goods *open = &knapsack->open;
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
    sp_hunt *hunt = &knapsack->hunt;
    sp_start start;
    replay(knapsack, node, &start);
    if (node->takes && !sp_hunt_consider(hunt, start.depth, start.value, node->bound))
        return;
    open_goods(knapsack, &start);
    double bound = start.value + sp_surrogate_solve(&knapsack->surrogate, &knapsack->open,
                                                    start.free, &knapsack->packer->ticks);
    if (bound <= hunt->cutoff || (steps && sp_hunt_enumerate(hunt, &start, &knapsack->open,
                                                             &knapsack->surrogate, bound, steps)))
        return;
    bound = SP_MIN(bound, node->bound);
    size_t good = start.depth < MOST_DEPTH ? good_to_branch_on(knapsack, &start) : SP_NONE;
    if (good == SP_NONE) {
        hunt->undecided = SP_MAX(hunt->undecided, bound);
        return;
    }
    enqueue(knapsack, (branch){node, good, false, bound});
    enqueue(knapsack, (branch){node, good, true, bound});
}

static void note_fraction(sp_knapsack *knapsack, size_t item, double amount) {
    if (amount > 1e-9)
        knapsack->fractions[knapsack->fraction_count++] = (sp_fraction){item, amount};
}

static void note_fractions(sp_knapsack *knapsack, const branch *node, bool solved) {
    const sp_goods *open = &knapsack->open;
    const sp_surrogate *relaxed = &knapsack->surrogate;
    sp_start start = {0};
    if (!solved) {
        replay(knapsack, node, &start);
        open_goods(knapsack, &start);
        sp_surrogate_solve(&knapsack->surrogate, open, start.free, &knapsack->packer->ticks);
    }
    for (size_t p = 0; p < start.depth; p++)
        note_fraction(knapsack, knapsack->hunt.chosen[p].item, 1);
    for (size_t j = 0; j < open->count; j++)
        note_fraction(knapsack, open->wares[j]->item, relaxed->signs[j] < 0 ? open->most[j] : 0);
    for (size_t d = 0; d < open->dimensions; d++)
        if (relaxed->basic[d] != SP_NONE)
            note_fraction(knapsack, open->wares[relaxed->basic[d]]->item, relaxed->levels[d]);
}

size_t sp_knapsack_fractions(sp_knapsack *knapsack, const sp_fraction **fractions) {
    *fractions = knapsack->fractions;
    return knapsack->fraction_count;
}

double sp_knapsack_solve(sp_knapsack *knapsack, sp_question question, sp_pattern **pattern) {
    sp_packer *packer = knapsack->packer;
    sp_hunt *hunt = &knapsack->hunt;
    /* Half of the tolerance goes to rounding the values up, so a load that is found does gain. */
    hunt->tolerance = question.digging.tolerance / 2;
    hunt->cutoff = question.threshold * (1 + question.digging.tolerance);
    hunt->bin = question.bin;
    hunt->undecided = 0;
    hunt->best_count = 0;
    knapsack->fraction_count = 0;
    *pattern = NULL;
    sp_goods_gather(&knapsack->all, packer, question.bin, knapsack->wares, knapsack->ware_count,
                    question.values, knapsack->most, question.digging.tolerance / 2);
    if (!knapsack->all.count)
        return 0;
    sp_mark mark = sp_arena_mark(packer->scratch);
    knapsack->queue.count = knapsack->queue.capacity = 0;
    branch root = {.bound = INFINITY};
    explore(knapsack, &root, question.digging.steps);
    int64_t explored = 1;
    for (; knapsack->queue.count && knapsack->queue.at[0]->bound > hunt->cutoff &&
           explored < question.digging.branches;
         explored++)
        explore(knapsack, dequeue(knapsack), question.digging.steps);
    double upper = SP_MAX(hunt->cutoff, hunt->undecided);
    if (knapsack->queue.count && knapsack->queue.at[0]->bound > upper) {
        upper = knapsack->queue.at[0]->bound;
        note_fractions(knapsack, knapsack->queue.at[0]->parent, explored == 1);
    }
    sp_arena_rewind(packer->scratch, mark);
    if (hunt->best_count &&
        sp_open_bin_hold(&packer->open_bin, question.bin, hunt->best, hunt->best_count) == SP_FITS)
        *pattern = sp_open_bin_pattern(&packer->open_bin, packer->scratch);
    return upper;
}
