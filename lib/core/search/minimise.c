#include "search/minimise.h"

#include "bound/dual_ascent.h"
#include "bound/integer_rounding.h"
#include "pack/construct.h"
#include "search/diving.h"
#include "search/ruin_recreate.h"

#include <string.h>

/* `balanced` turns to linear programs only while its cost is more than this fraction above its
 * bound. */
#define CONTENT_GAP 0.06
/* Among so many offers its steps are slow, and not worth a gap this slight. */
#define MANY_OFFERS 1000
#define SLIGHT_GAP 0.005
#define BALANCED_TARIFF_WORK 50000000
#define THOROUGH_ROUNDS 5
/* With fewer items, a round that gains nothing has most likely found the best. */
#define FEW_ITEMS 20

/* Work as a number of greedy passes over the items, but no more than so many ticks. */
typedef struct budget {
    double passes, most;
} budget;

typedef struct run {
    sp_minimiser *tools;
    sp_packer *packer;
    sp_packing *best;
    sp_wide bound;
    sp_wide ceiling; /* the cost of some whole packing, or -1 */
    int rounding_steps;
    bool all_or_nothing, hopeless;
} run;

static const sp_digging quick_digging = {1, 100, 0.004};
static const sp_digging careful_digging = {4, 200, 0.001};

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
    return (run){.tools = minimiser, .packer = minimiser->packer, .ceiling = -1};
}

static uint64_t deadline(const run *job, budget work) {
    double pass = 2e4 + 1500 * (double)job->tools->empty->open_count;
    uint64_t end = sp_packer_work(job->packer) +
                   (uint64_t)(job->tools->share * SP_MIN(work.passes * pass, work.most));
    return SP_MIN(end, job->tools->last_tick);
}

static bool is_done(const run *job) {
    const sp_callbacks *callbacks = job->packer->callbacks;
    if (job->tools->reports && callbacks->progress && !job->best->open_count)
        callbacks->progress(callbacks->progress_context, sp_price_to_number(job->best->score.cost),
                            sp_price_to_number(SP_MIN(job->bound, job->best->score.cost)));
    return (!job->best->open_count && job->best->score.cost <= job->bound) || job->hopeless ||
           sp_packer_spent(job->packer, UINT64_MAX);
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

/* Duals value the items better than their shares do, but may be 0. */
static void adopt(run *job, sp_duals duals) {
    const sp_packing *empty = job->tools->empty;
    for (size_t i = 0; i < empty->open_count; i++) {
        size_t item = empty->open[i];
        job->tools->values[item] = 0.95 * duals.items[item] + 0.05 * job->packer->values[item];
    }
}

static void prove_by_totals(run *job) {
    if (can_prove(job))
        raise_bound(job, sp_bound_by_totals(job->tools->empty, job->ceiling));
}

static void prove_by_dual_ascent(run *job, int rounds, uint64_t most_work) {
    if (!can_prove(job) || is_done(job))
        return;
    double bound =
        sp_dual_ascent_bound(job->tools->empty, job->ceiling, rounds, most_work, job->tools->duals);
    raise_bound(job, bound);
    if (bound > 0)
        adopt(job, job->tools->duals);
}

static void prove_by_knapsacks(run *job, sp_digging digging, budget work) {
    sp_pricing pricing = {1000, digging, deadline(job, work)};
    if (can_prove(job) && !is_done(job))
        raise_bound(job, sp_relaxation_prove(job->tools->relaxation, job->tools->empty,
                                             job->ceiling, job->tools->duals, pricing));
}

/* False if there is no solution to dive from. */
static bool relax(run *job, sp_digging digging, budget work) {
    sp_relaxation *relaxation = job->tools->relaxation;
    sp_pricing pricing = {1000, digging, deadline(job, work)};
    sp_relaxation_forget(relaxation);
    for (size_t g = 0; g < job->best->groups.count; g++)
        if (job->best->groups.at[g].count)
            sp_relaxation_suggest(relaxation, job->best->groups.at[g].pattern);
    if (is_done(job) || !sp_relaxation_solve(relaxation, job->tools->empty, pricing))
        return false;
    job->hopeless = job->all_or_nothing && job->best->open_count && relaxation->missing > 0.01 &&
                    !sp_packer_spent(job->packer, pricing.deadline);
    return !job->hopeless;
}

static sp_searching searching(const run *job, budget work, int64_t patience) {
    return (sp_searching){job->tools->values, job->bound, deadline(job, work), patience};
}

static void search(run *job, budget work, int64_t patience) {
    if (!is_done(job))
        sp_search_greedily(job->best, searching(job, work, patience));
}

static void dive(run *job, sp_pricing pricing, double stride) {
    sp_minimiser *tools = job->tools;
    if (is_done(job))
        return;
    if (job->best->open_count)
        adopt(job, tools->relaxation->duals);
    sp_packing_assign(tools->trial, tools->empty);
    sp_dive(tools->trial, tools->relaxation, (sp_diving){pricing, stride, 0, {1, 0, 0}});
    sp_search_greedily(tools->trial, searching(job, (budget){4, 2e7}, 1000));
    sp_packing_keep_better(job->best, tools->trial);
}

static void dive_quickly(run *job) {
    budget work = {200, 1.5e8};
    if (relax(job, quick_digging, work))
        dive(job, (sp_pricing){1, quick_digging, deadline(job, work)}, 0.15);
}

static void construct(run *job, int passes, budget work) {
    sp_construct(job->best, job->tools->empty, job->tools->trial, job->tools->values, passes,
                 job->bound, deadline(job, work));
}

static double value_of(const run *job, const sp_packing *packing) {
    double value = 0;
    for (size_t i = 0; i < packing->open_count; i++)
        value += job->packer->values[packing->open[i]] * (double)packing->left[packing->open[i]];
    return value;
}

/* Whether so much is left over that a better packing would not place it all. */
static bool is_far_short(const run *job) {
    int64_t missing = sp_packing_missing(job->best);
    return missing > FEW_ITEMS && 8 * missing > sp_packing_missing(job->tools->empty);
}

static void work_fast(run *job) {
    construct(job, job->tools->only_refines ? 0 : 10, (budget){3, 6e4});
    job->rounding_steps = job->tools->empty->open_count < 12 ? 1000 : 0;
    prove_by_totals(job);
    search(job, (budget){job->tools->empty->open_count < FEW_ITEMS ? 0.6 : 0.12, 2e7}, 200);
    /* Leaving work unmet is worse than any delay that these add. */
    if (job->best->open_count && !is_done(job)) {
        construct(job, 8, (budget){24, 2e8});
        job->hopeless = job->all_or_nothing && is_far_short(job);
        search(job, (budget){10, 2e7}, 200);
    }
    if (job->best->open_count)
        dive_quickly(job);
}

/* Where free room takes most of much work, the gap is measured against the value of all of it. */
static bool is_content(const run *job) {
    double scale = (double)job->bound;
    if (job->tools->empty->open_count > 2 * (size_t)FEW_ITEMS)
        scale = SP_MAX(scale, value_of(job, job->tools->empty) / 2);
    return !job->best->open_count &&
           (double)(job->best->score.cost - job->bound) <= scale * CONTENT_GAP;
}

static void work_balanced(run *job) {
    if (job->packer->instance->offer_count > MANY_OFFERS && !job->best->open_count &&
        (double)(job->best->score.cost - job->bound) <= (double)job->bound * SLIGHT_GAP)
        return;
    job->rounding_steps = 10000;
    prove_by_dual_ascent(job, 80, BALANCED_TARIFF_WORK);
    if (!is_done(job))
        construct(job, 12, (budget){24, 6e7});
    search(job, (budget){8, 4e7}, 1000);
    if (is_content(job))
        return;
    dive_quickly(job);
    if (!is_content(job))
        prove_by_knapsacks(job, (sp_digging){6, 20, 0.004}, (budget){30, 3e7});
}

static void work_thorough(run *job) {
    budget long_work = {2000, 2e9};
    job->rounding_steps = 500000;
    prove_by_dual_ascent(job, 300, 2000000000);
    if (relax(job, careful_digging, long_work)) {
        for (int64_t branches = 16; branches <= 1024; branches *= 8)
            prove_by_knapsacks(job, (sp_digging){branches, 30, 0.001}, (budget){1500, 1e9});
        dive(job, (sp_pricing){5, careful_digging, deadline(job, long_work)}, 0);
    }
    for (int round = 0; round < THOROUGH_ROUNDS && !is_done(job); round++) {
        sp_score before = job->best->score;
        bool few = job->tools->empty->open_count < FEW_ITEMS;
        search(job, (budget){100, 2e8}, few ? 500 : 2000);
        sp_search_by_dives(job->best, job->tools->relaxation,
                           searching(job, (budget){500, 5e8}, few ? 50 : 200));
        if (few && !sp_score_order(before, job->best->score))
            break;
    }
}

sp_wide sp_minimise(sp_minimiser *minimiser, sp_packing *best, scaleplan_effort effort,
                    bool all_or_nothing) {
    run job = start(minimiser, best);
    job.best = best;
    job.all_or_nothing = all_or_nothing;
    work_fast(&job);
    if (effort >= SCALEPLAN_EFFORT_BALANCED && !is_done(&job))
        work_balanced(&job);
    if (effort >= SCALEPLAN_EFFORT_THOROUGH && !is_done(&job))
        work_thorough(&job);
    sp_packing_commit(best);
    if (!job.bound)
        prove_by_totals(&job);
    return best->open_count ? 0 : SP_MIN(job.bound, best->score.cost);
}

sp_wide sp_prove(sp_minimiser *minimiser, const sp_packing *packing, sp_wide ceiling,
                 scaleplan_effort effort) {
    run job = start(minimiser, packing);
    job.best = minimiser->empty;
    job.ceiling = ceiling;
    job.rounding_steps = effort == SCALEPLAN_EFFORT_FAST ? 1000 : 10000;
    prove_by_totals(&job);
    if (effort >= SCALEPLAN_EFFORT_BALANCED)
        prove_by_dual_ascent(&job, 80, BALANCED_TARIFF_WORK);
    if (effort >= SCALEPLAN_EFFORT_THOROUGH && can_prove(&job) &&
        relax(&job, careful_digging, (budget){2000, 2e9}))
        prove_by_knapsacks(&job, (sp_digging){128, 30, 0.001}, (budget){1500, 1e9});
    return job.bound;
}
