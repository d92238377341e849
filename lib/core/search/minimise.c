#include "search/minimise.h"

#include "pack/construct.h"
#include "search/search.h"

#include <string.h>

/* The work of one step; see tuning.h. */
typedef struct budget {
    double passes, most;
    int tries;
} budget;

typedef struct run {
    sp_minimiser *tools;
    sp_packer *packer;
    const sp_instance *instance; /* as given */
    sp_packing *best;
    sp_wide bound;
    sp_wide ceiling; /* the cost of some whole packing, or -1 */
    int rounding_steps;
    double slack; /* the heuristics stop within this share of the bound */
    bool all_or_nothing, has_duals, dived;
    bool over; /* the best packing is found, or is not worth finding */
} run;

static const sp_node_limits quick_limits = SP_QUICK_PRICING;
static const sp_node_limits careful_limits = SP_CAREFUL_PRICING;
static const int rounding_steps[] = SP_ROUNDING_STEPS;

sp_minimiser *sp_minimiser_new(sp_packer *packer) {
    sp_minimiser *minimiser = SP_NEW(packer->arena, sp_minimiser, 1);
    *minimiser = (sp_minimiser){.packer = packer, .share = 1, .last_tick = UINT64_MAX};
    minimiser->trial = sp_packing_new(packer);
    minimiser->empty = sp_packing_new(packer);
    minimiser->relaxation = sp_relaxation_new(packer);
    minimiser->duals = sp_duals_new(packer);
    minimiser->values = SP_NEW(packer->arena, double, packer->instance->item_count);
    return minimiser;
}

static run start(sp_minimiser *minimiser, const sp_packing *packing) {
    sp_packing_assign(minimiser->empty, packing);
    sp_packing_empty(minimiser->empty);
    sp_packing_commit(minimiser->empty);
    memcpy(minimiser->values, minimiser->packer->values,
           minimiser->packer->instance->item_count * sizeof *minimiser->values);
    return (run){.tools = minimiser,
                 .packer = minimiser->packer,
                 .instance = minimiser->packer->instance,
                 .ceiling = -1};
}

static uint64_t deadline(const run *job, budget work) {
    double pass = SP_PASS_TICKS(job->tools->empty->open_count);
    uint64_t end = sp_packer_work(job->packer) +
                   (uint64_t)(job->tools->share * SP_MIN(work.passes * pass, work.most));
    return SP_MIN(end, job->tools->last_tick);
}

static bool is_done(const run *job) {
    const sp_callbacks *callbacks = job->packer->callbacks;
    if (job->tools->reports && callbacks->progress && !job->best->open_count)
        callbacks->progress(
            callbacks->progress_context, sp_price_to_number(job->best->score.cost),
            sp_price_to_number(sp_checked_bound(job->bound, job->best->score.cost)));
    return sp_packer_spent(job->packer, UINT64_MAX) || sp_packing_meets(job->best, job->bound) ||
           job->over;
}

/* False while something is left over, since a bound needs a ceiling. */
static bool can_prove(run *job) {
    if (!job->best->open_count)
        job->ceiling = job->best->score.cost;
    return job->bound < job->ceiling;
}

static void raise_bound(run *job, double bound) {
    sp_wide lifted = sp_integer_rounding_bound(job->tools->empty,
                                               SP_MAX(bound, (double)job->bound * (1 - 1e-12)),
                                               job->ceiling, job->rounding_steps);
    job->bound = SP_MAX(job->bound, lifted);
}

/* The items' duals include what their nodes take of the limits, so the offers' weights must too. */
static void reweigh(run *job, const double *row_duals) {
    const sp_instance *given = job->instance;
    sp_instance *weighted = &job->tools->weighted;
    sp_offer *offers = weighted->offers;
    size_t row = 0;
    while (row < given->row_count && row_duals[row] == 0)
        row++;
    job->packer->instance = given;
    if (row == given->row_count)
        return;
    *weighted = *given;
    weighted->offers = offers ? offers : SP_NEW(job->packer->arena, sp_offer, given->most_offers);
    for (size_t o = 0; o < given->offer_count; o++) {
        sp_offer *offer = &weighted->offers[o];
        *offer = given->offers[o];
        for (size_t c = 1; c < offer->charge_count && offer->weight > 0; c++)
            offer->weight += row_duals[offer->charges[c].row] * (double)offer->charges[c].amount;
    }
    job->packer->ticks += 10 * given->offer_count;
    job->packer->instance = weighted;
}

/* Guides the greedy by the duals, which value the items better than their shares do, but may be 0.
 */
static void adopt(run *job, sp_duals duals, double weight) {
    const sp_packing *empty = job->tools->empty;
    reweigh(job, duals.rows);
    job->has_duals = true;
    for (size_t i = 0; i < empty->open_count; i++) {
        size_t item = empty->open[i];
        job->tools->values[item] =
            weight * duals.items[item] + (1 - weight) * job->packer->values[item];
    }
}

static void prove_by_totals(run *job) {
    if (can_prove(job))
        raise_bound(job, sp_bound_by_totals(job->tools->empty, job->ceiling));
}

static void prove_by_dual_ascent(run *job, budget work) {
    if (!can_prove(job) || is_done(job))
        return;
    double bound = sp_dual_ascent_bound(job->tools->empty, job->ceiling, work.tries,
                                        (uint64_t)work.most, job->tools->duals);
    raise_bound(job, bound);
    if (bound > 0)
        adopt(job, job->tools->duals, SP_DUAL_WEIGHT);
}

static void prove_by_knapsacks(run *job, sp_node_limits limits, budget work) {
    sp_pricing pricing = {work.tries, limits, deadline(job, work)};
    if (can_prove(job) && !is_done(job))
        raise_bound(job, sp_relaxation_prove(job->tools->relaxation, job->tools->empty,
                                             job->ceiling, job->tools->duals, pricing));
}

/* False if there is no solution to dive from. */
static bool relax(run *job, sp_node_limits limits, budget work) {
    sp_relaxation *relaxation = job->tools->relaxation;
    sp_pricing pricing = {work.tries, limits, deadline(job, work)};
    sp_relaxation_forget(relaxation);
    for (size_t g = 0; g < job->best->groups.count; g++)
        if (job->best->groups.at[g].count)
            sp_relaxation_suggest(relaxation, job->best->groups.at[g].pattern);
    if (is_done(job) || !sp_relaxation_solve(relaxation, job->tools->empty, pricing))
        return false;
    job->over = job->all_or_nothing && job->best->open_count && relaxation->missing > 0.01 &&
                !sp_packer_spent(job->packer, pricing.deadline);
    return !job->over;
}

static sp_wide good_enough(const run *job) {
    return job->bound + (sp_wide)((double)job->bound * job->slack);
}

static sp_search_limits searching(const run *job, budget work) {
    return (sp_search_limits){job->tools->values, good_enough(job), deadline(job, work),
                              work.tries};
}

static void search(run *job, budget work) {
    if (!is_done(job))
        sp_search_greedily(job->best, searching(job, work));
}

static void dive(run *job, sp_node_limits limits, budget work, double stride) {
    sp_pricing pricing = {work.tries, limits, deadline(job, work)};
    sp_minimiser *tools = job->tools;
    if (is_done(job))
        return;
    if (job->best->open_count)
        adopt(job, tools->relaxation->duals, SP_DUAL_WEIGHT);
    sp_packing_assign(tools->trial, tools->empty);
    sp_dive(tools->trial, tools->relaxation, (sp_diving){pricing, stride, 0, {1, 0, 0}});
    sp_search_greedily(tools->trial, searching(job, (budget)SP_SEARCH_AFTER_DIVE));
    sp_packing_keep_better(job->best, tools->trial);
}

static void dive_quickly(run *job) {
    if (relax(job, quick_limits, (budget)SP_QUICK_LP))
        dive(job, quick_limits, (budget)SP_QUICK_DIVE, SP_QUICK_STRIDE);
}

static void construct(run *job, budget work) {
    sp_construct(job->best, job->tools->empty, job->tools->trial, job->tools->values,
                 job->has_duals, work.tries, good_enough(job), deadline(job, work));
}

static void solve_exactly(run *job, scaleplan_effort effort) {
    static const size_t items[] = SP_EXACT_ITEMS;
    static const budget budgets[] = {SP_RESCUE_EXACT, SP_BALANCED_EXACT, SP_THOROUGH_EXACT};
    if (is_done(job))
        return;
    can_prove(job);
    sp_packing *empty = job->tools->empty;
    budget work = budgets[effort];
    if (empty->open_count > SP_EXACT_FEW_ITEMS)
        work = (budget){work.passes / SP_EXACT_DISCOUNT, work.most / SP_EXACT_DISCOUNT,
                        work.tries / SP_EXACT_DISCOUNT};
    sp_exact result = sp_solve_exactly(
        empty, job->best == empty ? NULL : job->best, job->tools->trial, job->ceiling,
        (sp_exact_limits){items[effort], work.tries, deadline(job, work)});
    job->bound = SP_MAX(job->bound, result.bound);
    job->over = result.finished;
    job->tools->infeasible = result.infeasible;
}

static void serve_more(run *job, budget work) {
    if (job->best->open_count && !is_done(job))
        sp_serve_more(job->best, job->tools->empty, job->tools->trial, work.tries,
                      deadline(job, work));
}

/* Whether a limit on several offers is tight, or was used up before this packing. */
static bool is_at_shared_limit(const run *job) {
    for (size_t o = 0; o < job->instance->offer_count; o++) {
        const sp_offer *offer = &job->instance->offers[o];
        for (size_t c = 1; c < offer->charge_count && !offer->closed; c++)
            if (sp_limit_is_tight(job->best, o, offer->charges[c]) ||
                offer->charges[c].amount > job->instance->rows[offer->charges[c].row].capacity)
                return true;
    }
    return false;
}

static bool is_short_of_many(const run *job) {
    return sp_packing_missing(job->best) > SP_FEW_ITEMS;
}

/* Whether so much is left over that a better packing would not place it all. */
static bool is_far_short(const run *job) {
    return is_short_of_many(job) &&
           SP_FAR_SHORT * sp_packing_missing(job->best) > sp_packing_missing(job->tools->empty);
}

static void work_fast(run *job) {
    bool few = job->tools->empty->open_count < SP_FEW_ITEMS;
    if (!job->tools->only_refines)
        construct(job, (budget)SP_FAST_CONSTRUCT);
    job->rounding_steps =
        job->tools->empty->open_count < SP_ROUNDING_FAST_ITEMS ? *rounding_steps : 0;
    prove_by_totals(job);
    search(job, few ? (budget)SP_FAST_SEARCH_FEW : (budget)SP_FAST_SEARCH);
    /* Leaving work unmet is worse than any delay that these add. */
    if (job->best->open_count)
        solve_exactly(job, SCALEPLAN_EFFORT_FAST);
    if (!job->best->open_count || is_done(job))
        return;
    construct(job, (budget)SP_RESCUE_CONSTRUCT);
    job->over = job->all_or_nothing && is_far_short(job);
    serve_more(job, (budget)SP_RESCUE_SURROGATE);
    search(job, (budget)SP_RESCUE_SEARCH);
    /* A dive costs several times all of that, and after it gains only a few copies. */
    if (job->best->open_count && !(is_short_of_many(job) && is_at_shared_limit(job))) {
        dive_quickly(job);
        job->dived = true;
    }
    job->over |= job->all_or_nothing && is_short_of_many(job);
}

/* Whether the gap is too small to pay for LPs. Where free capacity takes most of the work, the cost
 * is small beside it, so the gap is measured against the value of all the work. */
static bool is_content(const run *job) {
    double scale = (double)job->bound;
    if (job->tools->empty->open_count > 2 * (size_t)SP_FEW_ITEMS)
        scale = SP_MAX(scale, sp_packing_value_left(job->tools->empty, job->packer->values) / 2);
    return !job->best->open_count &&
           (double)(job->best->score.cost - job->bound) <= scale * SP_CONTENT_GAP;
}

static void work_balanced(run *job) {
    job->slack = SP_SLIGHT_GAP;
    if (job->instance->offer_count > SP_MANY_OFFERS &&
        sp_packing_meets(job->best, good_enough(job)))
        return;
    job->rounding_steps = rounding_steps[SCALEPLAN_EFFORT_BALANCED];
    solve_exactly(job, SCALEPLAN_EFFORT_BALANCED);
    /* Where free capacity is enough in total, duals would be near 0, and no guide. */
    if (job->bound || job->instance->offer_count <= SP_MANY_OFFERS)
        prove_by_dual_ascent(job, (budget)SP_BALANCED_ASCENT);
    if (!is_done(job))
        construct(job, (budget)SP_BALANCED_CONSTRUCT);
    bool few = job->tools->empty->open_count <= 2 * (size_t)SP_FEW_ITEMS;
    search(job, few ? (budget)SP_BALANCED_SEARCH_FEW : (budget)SP_BALANCED_SEARCH);
    if (is_content(job) || (job->dived && is_short_of_many(job)))
        return;
    /* What only just fits the limits, so that the greedy left some of it over, a quick dive among
     * many offers does not make cheaper. */
    if (job->instance->offer_count > SP_MANY_OFFERS && !job->best->open_count &&
        job->tools->trial->open_count)
        return;
    dive_quickly(job);
    if (!is_content(job))
        prove_by_knapsacks(job, (sp_node_limits)SP_QUICK_PROVING, (budget)SP_BALANCED_PROOF);
}

static void work_thorough(run *job) {
    sp_node_limits limits = SP_CAREFUL_PROVING;
    job->slack = 0;
    job->rounding_steps = rounding_steps[SCALEPLAN_EFFORT_THOROUGH];
    solve_exactly(job, SCALEPLAN_EFFORT_THOROUGH);
    prove_by_dual_ascent(job, (budget)SP_THOROUGH_ASCENT);
    if (relax(job, careful_limits, (budget)SP_THOROUGH_LP)) {
        limits.branches /= 8;
        for (int round = 0; round < 3; round++, limits.branches *= 8)
            prove_by_knapsacks(job, limits, (budget)SP_THOROUGH_PROOF);
        /* By the LP's duals, a node's waste is its reduced cost: the best guide to what to ruin. */
        adopt(job, job->tools->relaxation->duals, SP_LP_DUAL_WEIGHT);
        dive(job, careful_limits, (budget)SP_THOROUGH_DIVE, 0);
    }
    bool few = job->tools->empty->open_count < SP_FEW_ITEMS;
    budget greedy = SP_THOROUGH_SEARCH;
    budget diving = SP_THOROUGH_DIVE_SEARCH;
    greedy.tries /= few ? 4 : 1;
    diving.tries /= few ? 4 : 1;
    for (int round = 0; round < SP_THOROUGH_ROUNDS && !is_done(job); round++) {
        sp_score before = job->best->score;
        search(job, greedy);
        sp_search_by_dives(job->best, job->tools->relaxation, searching(job, diving));
        if (few && !sp_score_order(before, job->best->score))
            break;
    }
}

sp_wide sp_minimise(sp_minimiser *minimiser, sp_packing *best, scaleplan_effort effort,
                    bool all_or_nothing) {
    run job = start(minimiser, best);
    minimiser->infeasible = false;
    job.best = best;
    job.all_or_nothing = all_or_nothing;
    work_fast(&job);
    if (effort >= SCALEPLAN_EFFORT_BALANCED && !is_done(&job))
        work_balanced(&job);
    if (effort >= SCALEPLAN_EFFORT_THOROUGH && !is_done(&job))
        work_thorough(&job);
    job.packer->instance = job.instance;
    sp_packing_commit(best);
    if (!job.bound)
        prove_by_totals(&job);
    return best->open_count ? 0 : sp_checked_bound(job.bound, best->score.cost);
}

sp_wide sp_prove(sp_minimiser *minimiser, const sp_packing *packing, sp_wide ceiling,
                 scaleplan_effort effort) {
    run job = start(minimiser, packing);
    job.best = minimiser->empty;
    job.ceiling = ceiling;
    job.rounding_steps = rounding_steps[SP_MIN(effort, SCALEPLAN_EFFORT_BALANCED)];
    prove_by_totals(&job);
    if (effort >= SCALEPLAN_EFFORT_BALANCED && can_prove(&job))
        solve_exactly(&job, effort);
    if (effort >= SCALEPLAN_EFFORT_BALANCED)
        prove_by_dual_ascent(&job, (budget)SP_BALANCED_ASCENT);
    if (effort >= SCALEPLAN_EFFORT_THOROUGH && can_prove(&job) &&
        relax(&job, careful_limits, (budget)SP_THOROUGH_LP))
        prove_by_knapsacks(&job, (sp_node_limits)SP_CAREFUL_PROVING, (budget)SP_THOROUGH_PROOF);
    job.packer->instance = job.instance;
    return job.bound;
}
