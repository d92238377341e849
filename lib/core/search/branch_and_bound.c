/* Small problems, solved exactly: an integer program over all maximal patterns (Gilmore and
 * Gomory's model), by depth-first branch and bound. Cost depends only on the purchases of each
 * offer, so it branches on those first. Then it branches on how many nodes of a bin hold at least
 * so many of an item (Vanderbeck, "On Dantzig-Wolfe decomposition in integer programming and ways
 * to perform branching in a branch-and-price algorithm", 2000), and last on single patterns. */
#include "bound/dual_simplex.h"
#include "pack/maximal.h"
#include "pack/sequential_pattern.h"
#include "search/search.h"

#include <math.h>

#define NEARLY 1e-5
/* Doubles cannot tell costs apart more finely than this fraction, after the bound's margins. */
#define RESOLUTION 1e-7

/* An offer that holds something. */
typedef struct purchase {
    const sp_offer *offer;
    double most;
    size_t variable;
} purchase;

typedef struct tree {
    const sp_packing *empty;
    sp_packer *packer;
    sp_packing *best, *trial; /* `best` may be NULL */
    uint64_t deadline;

    SP_VECTOR(purchase) purchases;
    sp_pattern_list patterns; /* bin after bin */
    SP_VECTOR(double) sides;
    size_t *item_row, *bin_row, *limit_row; /* the last two plus 1 */
    size_t missing_row;
    size_t first_missing, first_pattern; /* among the variables */
    sp_dual_simplex lp;

    bool counts_missing;       /* the objective is the optional copies left over, not the cost */
    sp_wide unit, grain;       /* of the objective: 1 in the LP; the least difference */
    sp_wide incumbent, proven; /* the best so far; the least that a closed branch may hold */
    bool finished;             /* no branch was given up */
} tree;

/* ---- The program ---- */

static size_t add_row(tree *t, double side) {
    SP_PUSH(t->packer->scratch, t->sides, side);
    return t->sides.count;
}

/* Returns false if there are too many. */
static bool list_patterns(tree *t, sp_wide ceiling, sp_exact_limits limits) {
    const sp_instance *instance = t->packer->instance;
    for (size_t o = 0; o < instance->offer_count; o++) {
        const sp_offer *offer = &instance->offers[o];
        double most = SP_MIN(sp_most_purchases(t->empty, offer, ceiling),
                             (double)sp_packing_affordable(t->empty, o));
        size_t first = t->patterns.count;
        for (size_t b = offer->first_bin; most > 0 && b < offer->first_bin + offer->bin_count;
             b++) {
            size_t before = t->patterns.count;
            if (!sp_list_maximal(t->empty, b, &limits.patterns, &t->patterns) ||
                t->sides.count > SP_MOST_EXACT_ROWS || sp_packer_spent(t->packer, t->deadline))
                return false;
            t->bin_row[b] = t->patterns.count > before ? add_row(t, 0) : 0;
        }
        if (t->patterns.count > first)
            SP_PUSH(t->packer->scratch, t->purchases, (purchase){offer, most, 0});
    }
    return true;
}

/* A limit that only one offer is charged to is part of that offer's `most` already. */
static void add_limit_rows(tree *t) {
    const sp_instance *instance = t->packer->instance;
    double *use = SP_NEW(t->packer->scratch, double, instance->row_count);
    for (const purchase *p = t->purchases.at; p < SP_END(t->purchases); p++) {
        for (size_t c = 0; c < p->offer->charge_count; c++) {
            sp_charge charge = p->offer->charges[c];
            if (!sp_row_binds_offer(instance, p->offer, charge.row))
                continue;
            use[charge.row] += (double)charge.amount * p->most;
            /* Scaled to a capacity of 1. That rounds, so it is given a little more. */
            if (!t->limit_row[charge.row] &&
                use[charge.row] > (double)instance->rows[charge.row].capacity)
                t->limit_row[charge.row] = add_row(t, 1 + 1e-12);
        }
    }
}

static void add_purchase(tree *t, purchase *p) {
    const sp_instance *instance = t->packer->instance;
    for (size_t b = p->offer->first_bin; b < p->offer->first_bin + p->offer->bin_count; b++) {
        if (!t->bin_row[b])
            continue;
        double per_purchase = (double)instance->bins[b].per_purchase;
        sp_dual_put(&t->lp, t->bin_row[b] - 1, -per_purchase);
        /* Patterns may hold more than is wanted, so no node needs to be empty. */
        t->lp.variables.at[t->bin_row[b] - 1].high = 0;
    }
    for (size_t c = 0; c < p->offer->charge_count; c++) {
        sp_charge charge = p->offer->charges[c];
        if (!t->limit_row[charge.row] || !sp_row_binds_offer(instance, p->offer, charge.row))
            continue;
        sp_dual_put(&t->lp, t->limit_row[charge.row] - 1,
                    (double)charge.amount / (double)instance->rows[charge.row].capacity);
        t->lp.variables.at[t->limit_row[charge.row] - 1].high = 2;
    }
    p->variable = sp_dual_add(&t->lp, p->most);
}

static void add_variables(tree *t) {
    const sp_instance *instance = t->packer->instance;
    double *nodes = SP_NEW(t->packer->scratch, double, t->sides.count); /* the most, by bin's row */
    for (purchase *p = t->purchases.at; p < SP_END(t->purchases); p++) {
        add_purchase(t, p);
        for (size_t b = p->offer->first_bin; b < p->offer->first_bin + p->offer->bin_count; b++)
            if (t->bin_row[b])
                nodes[t->bin_row[b] - 1] = p->most * (double)instance->bins[b].per_purchase;
    }
    t->first_missing = t->lp.variables.count;
    for (size_t i = 0; i < t->empty->open_count; i++) {
        size_t item = t->empty->open[i];
        sp_dual_put(&t->lp, i, -1);
        sp_dual_put(&t->lp, t->missing_row, 1);
        sp_dual_add(&t->lp, instance->items[item].optional ? (double)t->empty->left[item] : 0);
    }
    t->first_pattern = t->lp.variables.count;
    double all_nodes = 1;
    for (size_t r = 0; r < t->sides.count; r++)
        all_nodes += nodes[r];
    for (size_t i = 0; i < t->empty->open_count; i++)
        t->lp.variables.at[i].high = all_nodes * -t->sides.at[i];
    for (size_t p = 0; p < t->patterns.count; p++) {
        const sp_pattern *pattern = t->patterns.at[p];
        for (size_t e = 0; e < pattern->entry_count; e++)
            sp_dual_put(&t->lp, t->item_row[pattern->entries[e].item],
                        -(double)pattern->entries[e].count);
        sp_dual_put(&t->lp, t->bin_row[pattern->bin] - 1, 1);
        sp_dual_add(&t->lp, nodes[t->bin_row[pattern->bin] - 1]);
    }
}

/* The rows are the open items in their order, the copies left over, the bins and the limits. */
static bool choose_rows(tree *t, sp_wide ceiling, sp_exact_limits limits) {
    const sp_instance *instance = t->packer->instance;
    t->item_row = SP_NEW(t->packer->scratch, size_t, instance->item_count);
    t->bin_row = SP_NEW(t->packer->scratch, size_t, instance->bin_count);
    t->limit_row = SP_NEW(t->packer->scratch, size_t, instance->row_count);
    for (size_t i = 0; i < t->empty->open_count; i++)
        t->item_row[t->empty->open[i]] = add_row(t, -(double)t->empty->left[t->empty->open[i]]) - 1;
    t->missing_row = add_row(t, 0) - 1;
    if (!list_patterns(t, ceiling, limits))
        return false;
    add_limit_rows(t);
    return true;
}

/* ---- Solutions ---- */

static sp_wide objective_of(const tree *t, sp_score score) {
    return t->counts_missing ? score.optional_missing : score.cost;
}

/* Places the LP's solution, which is whole, less the copies that it holds beyond those wanted. The
 * packing checks every limit again in exact integers. */
static void take_solution(tree *t) {
    sp_packing *trial = t->trial;
    sp_packer *packer = t->packer;
    sp_packing_assign(trial, t->empty);
    for (size_t k = 0; k < t->lp.live.count; k++) {
        size_t j = t->lp.live.at[k];
        int64_t nodes = j < t->first_pattern ? 0 : (int64_t)(t->lp.variables.at[j].level + 0.5);
        for (int64_t count = 1; nodes > 0 && count; nodes -= count) {
            sp_open_bin_restore(&packer->open_bin, t->patterns.at[j - t->first_pattern],
                                trial->left);
            const sp_pattern *pattern = sp_open_bin_pattern(&packer->open_bin, packer->scratch);
            count =
                SP_MIN(sp_packing_repeats(trial, pattern), sp_packing_slots(trial, pattern->bin));
            count = SP_MIN(count, nodes);
            if (count)
                sp_packing_place(trial, pattern, count);
        }
    }
    sp_downsize(trial, 0);
    if (!trial->score.missing &&
        (double)trial->score.optional_missing <= t->sides.at[t->missing_row])
        t->incumbent = SP_MIN(t->incumbent, objective_of(t, trial->score));
    if (t->best)
        sp_packing_keep_better(t->best, trial);
}

/* ---- Branching ---- */

/* Splits a variable, or with `item` the sum of its bin's patterns that hold `copies` or more. */
typedef struct split {
    size_t variable, item;
    int64_t copies;
    double level, merit;
} split;

static double fraction_of(double level) {
    return fabs(level - floor(level + 0.5));
}

static void consider(split *best, split next, double weight) {
    next.merit = fraction_of(next.level) * weight;
    if (fraction_of(next.level) > NEARLY && next.merit > best->merit)
        *best = next;
}

static bool is_member(const tree *t, split set, size_t variable) {
    if (variable < t->first_pattern)
        return false;
    const sp_pattern *pattern = t->patterns.at[variable - t->first_pattern];
    if (pattern->bin != t->patterns.at[set.variable - t->first_pattern]->bin)
        return false;
    for (size_t e = 0; e < pattern->entry_count; e++)
        if (pattern->entries[e].item == set.item)
            return pattern->entries[e].count >= set.copies;
    return false;
}

/* Only basic variables can be fractional, so only they are added up. */
static void consider_sets(const tree *t, size_t variable, split *best) {
    const sp_pattern *pattern = t->patterns.at[variable - t->first_pattern];
    for (size_t e = 0; e < pattern->entry_count; e++) {
        split set = {variable, pattern->entries[e].item, pattern->entries[e].count, 0, 0};
        for (size_t r = 0; r < t->lp.size; r++)
            if (is_member(t, set, t->lp.basis[r]))
                set.level += t->lp.variables.at[t->lp.basis[r]].level;
        consider(best, set, 1e-9 + t->packer->values[set.item]);
    }
    t->packer->ticks += 4 * pattern->entry_count * t->lp.size;
}

/* Its merit is 0 if the solution is whole. */
static split choose_split(const tree *t) {
    const sp_dual_simplex *lp = &t->lp;
    split best = {0};
    for (const purchase *p = t->purchases.at; p < SP_END(t->purchases); p++) {
        double level = lp->variables.at[p->variable].level;
        consider(&best, (split){p->variable, SP_NONE, 0, level, 0},
                 (1 + p->offer->weight) / (fraction_of(level) + 0.1));
    }
    for (int sets = lp->size < lp->stride; sets >= 0 && best.merit == 0; sets--) {
        for (size_t r = 0; r < lp->size; r++) {
            size_t j = lp->basis[r];
            if (j < t->first_pattern || fraction_of(lp->variables.at[j].level) <= NEARLY)
                continue;
            if (sets)
                consider_sets(t, j, &best);
            else
                consider(&best, (split){j, SP_NONE, 0, lp->variables.at[j].level, 0}, 1);
        }
    }
    return best;
}

/* With no purchase of an offer, its patterns need not be looked at again. */
static void drop_patterns(tree *t, const sp_offer *offer) {
    for (size_t k = 0; k < t->lp.live.count; k++) {
        size_t j = t->lp.live.at[k];
        if (j >= t->first_pattern &&
            t->patterns.at[j - t->first_pattern]->bin - offer->first_bin < offer->bin_count)
            t->lp.variables.at[j].high = t->lp.variables.at[j].low;
    }
}

static void restrict_to(tree *t, split at, bool up) {
    sp_dual_simplex *lp = &t->lp;
    if (at.item == SP_NONE) {
        sp_variable *variable = &lp->variables.at[at.variable];
        *(up ? &variable->low : &variable->high) = floor(at.level) + up;
        if (variable->high == 0 && at.variable < t->first_missing)
            drop_patterns(t, t->purchases.at[at.variable - lp->stride].offer);
        return;
    }
    uint32_t *members = SP_NEW(t->packer->scratch, uint32_t, lp->live.count);
    size_t count = 0;
    double level = 0;
    double most = 0;
    for (size_t k = 0; k < lp->live.count; k++) {
        if (!is_member(t, at, lp->live.at[k]))
            continue;
        members[count++] = lp->live.at[k];
        level += lp->variables.at[lp->live.at[k]].level;
        most += lp->variables.at[lp->live.at[k]].high;
    }
    t->packer->ticks += 5 * lp->live.count;
    if (up || level > 1)
        sp_dual_add_set(lp, members, count, up ? ceil(level) : 0,
                        up ? SP_MAX(most, ceil(level)) : floor(level));
    for (size_t k = 0; !up && level <= 1 && k < count; k++)
        lp->variables.at[members[k]].high = 0;
}

/* In the LP's units: a branch whose bound is above this holds nothing better. */
static double cutoff_of(const tree *t) {
    double incumbent = (double)t->incumbent;
    return (incumbent - SP_MAX(0.99 * (double)t->grain, RESOLUTION * incumbent)) / (double)t->unit;
}

static void close_branch(tree *t, double bound) {
    double grains = ceil(SP_MAX(bound, 0) * (double)t->unit / (double)t->grain * (1 - 1e-15));
    if (grains * (double)t->grain < 2 * (double)t->proven)
        t->proven = SP_MIN(t->proven, (sp_wide)grains * t->grain);
}

static void explore(tree *t, double bound, int depth) {
    bool solved = false;
    if (bound <= cutoff_of(t) && depth < SP_MOST_EXACT_DEPTH &&
        !sp_packer_spent(t->packer, t->deadline)) {
        double own = sp_dual_solve(&t->lp, cutoff_of(t), &solved);
        if (solved && own <= cutoff_of(t))
            sp_dual_fix(&t->lp, (double)t->incumbent / (double)t->unit - own);
        bound = SP_MAX(bound, own);
    }
    split at = solved && bound <= cutoff_of(t) ? choose_split(t) : (split){0};
    if (at.merit == 0) {
        if (solved && bound <= cutoff_of(t))
            take_solution(t);
        t->finished &= bound > cutoff_of(t);
        close_branch(t, bound);
        return;
    }
    sp_mark mark = sp_arena_mark(t->packer->scratch);
    const sp_dual_state *state = sp_dual_save(&t->lp);
    bool up = at.variable >= t->first_pattern || at.level - floor(at.level) > 0.5;
    for (int side = 0; side < 2; side++, up = !up) {
        if (side)
            sp_dual_restore(&t->lp, state);
        restrict_to(t, at, up);
        explore(t, bound, depth + 1);
    }
    sp_arena_rewind(t->packer->scratch, mark);
}

/* Looks for a packing below `incumbent` that leaves over at most `missing` optional copies. */
static void minimise(tree *t, bool counts_missing, int64_t missing, sp_wide incumbent) {
    sp_mark mark = sp_arena_mark(t->packer->scratch);
    t->counts_missing = counts_missing;
    t->sides.at[t->missing_row] = (double)missing;
    sp_dual_init(&t->lp, t->packer, t->sides.count, t->sides.at);
    add_variables(t);
    t->lp.variables.at[t->missing_row].high = (double)missing;
    t->unit = 1;
    t->grain = 0;
    sp_wide dearest_packing = 0;
    for (size_t p = 0; p < t->purchases.count && !counts_missing; p++) {
        t->unit = SP_MAX(t->unit, t->purchases.at[p].offer->cost);
        t->grain = sp_common_divisor(t->purchases.at[p].offer->cost, t->grain);
        dearest_packing += t->purchases.at[p].offer->cost * (sp_wide)t->purchases.at[p].most;
    }
    t->grain = SP_MAX(t->grain, 1);
    for (size_t p = 0; p < t->purchases.count && !counts_missing; p++)
        t->lp.variables.at[t->purchases.at[p].variable].cost =
            (double)t->purchases.at[p].offer->cost / (double)t->unit;
    for (size_t j = t->first_missing; j < t->first_pattern; j++)
        t->lp.variables.at[j].cost = counts_missing;
    t->incumbent = t->proven =
        counts_missing ? incumbent : SP_MIN(incumbent, 2 * dearest_packing + t->grain);
    sp_dual_start(&t->lp);
    explore(t, 0, 0);
    t->proven = SP_MIN(t->proven, t->incumbent);
    sp_arena_rewind(t->packer->scratch, mark);
}

sp_exact sp_solve_exactly(const sp_packing *empty, sp_packing *best, sp_packing *trial,
                          sp_wide ceiling, sp_exact_limits limits) {
    sp_packer *packer = empty->packer;
    if (empty->open_count > limits.items || sp_packing_missing(empty) > SP_MOST_EXACT_COPIES)
        return (sp_exact){0};
    sp_mark mark = sp_arena_mark(packer->scratch);
    tree t = {.empty = empty,
              .packer = packer,
              .best = best,
              .trial = trial,
              .deadline = limits.deadline};
    assert(best || ceiling >= 0);
    bool whole = !best || !best->open_count;
    ceiling = whole ? ceiling : (sp_wide)1 << 120;
    bool listed = t.finished = choose_rows(&t, ceiling, limits);
    int64_t optional = empty->score.optional_missing;
    if (listed && !whole && optional)
        minimise(&t, true, optional,
                 best->score.missing ? optional + 1 : best->score.optional_missing);
    /* The best score so far, if its packing places all that it must. */
    sp_score known = best ? best->score : (sp_score){.cost = ceiling};
    if (listed && !(known.missing && optional))
        minimise(&t, false, known.optional_missing, known.missing ? ceiling : known.cost);
    known = best ? best->score : known;
    bool proves = listed;
    for (size_t row = 0; row < packer->instance->row_count; row++)
        proves &= !packer->instance->rows[row].unproven;
    sp_arena_rewind(packer->scratch, mark);
    return (sp_exact){.bound = proves && !known.missing && !known.optional_missing ? t.proven : 0,
                      .finished = t.finished,
                      .infeasible = proves && t.finished && known.missing};
}
