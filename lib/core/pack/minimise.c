#include "pack/minimise.h"

#include "pack/bound.h"
#include "pack/construct.h"
#include "pack/dive.h"
#include "pack/search.h"
#include "pack/tariff.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
double sp_knob(const char *name, double fallback);
double sp_knob(const char *name, double fallback) {
    static _Thread_local struct {
        const char *name;
        double value;
    } known[256];
    size_t slot = ((size_t)name * 0x9e3779b97f4a7c15U) >> 56;
    while (known[slot].name && known[slot].name != name)
        slot = (slot + 1) & 255;
    if (!known[slot].name) {
        char key[40];
        snprintf(key, sizeof key, "K_%s", name);
        const char *text = getenv(key);
        known[slot].name = name;
        known[slot].value = text ? atof(text) : -1e99;
    }
    return known[slot].value == -1e99 ? fallback : known[slot].value;
}

typedef struct run {
    sp_minimiser *tools;
    sp_packer *packer;
    sp_packing *best;
    sp_wide bound;
    sp_wide ceiling; /* the cost of some whole packing, or -1 */
    bool all_or_nothing, hopeless;
    double size; /* about the work of one greedy pass */
} run;

sp_minimiser *sp_minimiser_new(sp_packer *packer) {
    sp_minimiser *minimiser = SP_NEW(packer->arena, sp_minimiser, 1);
    *minimiser = (sp_minimiser){
        .packer = packer,
        .trial = sp_packing_new(packer),
        .empty = sp_packing_new(packer),
        .relaxation = sp_relaxation_new(packer),
        .duals = sp_duals_new(packer),
        .values = SP_NEW(packer->arena, double, packer->instance->item_count),
        .share = 1,
    };
    return minimiser;
}

static uint64_t after(const run *job, double passes, double most) {
    return sp_packer_work(job->packer) +
           (uint64_t)(job->tools->share * SP_MIN(passes * job->size, most));
}

static void note(const run *job, const char *what) {
    if (sp_knob("LOG", 0))
        fprintf(stderr, "%-10s cost %.4f missing %ld bound %.4f lp %.4f work %.3f size %.3f\n",
                what, (double)job->best->score.cost / 1e9, (long)sp_packing_missing(job->best),
                (double)job->bound / 1e9, job->tools->relaxation->cost / 1e9,
                sp_packer_work(job->packer) / 1e6, job->size / 1e6);
}

static bool is_done(const run *job) {
    const sp_watch *watch = job->packer->watch;
    if (job->tools->reports && watch->progress && !job->best->open_count)
        watch->progress(watch->progress_context, sp_price_to_number(job->best->score.cost),
                        sp_price_to_number(job->bound));
    return (!job->best->open_count && job->best->score.cost <= job->bound) || job->hopeless ||
           sp_packer_spent(job->packer, UINT64_MAX);
}

static void start(run *job, sp_minimiser *minimiser, const sp_packing *packing) {
    *job = (run){.tools = minimiser, .packer = minimiser->packer, .ceiling = -1};
    sp_packing_assign(minimiser->empty, packing);
    sp_packing_empty(minimiser->empty);
    sp_packing_commit(minimiser->empty);
    memcpy(minimiser->values, job->packer->values,
           job->packer->instance->item_count * sizeof *minimiser->values);
    job->size = 2e4 + 1500 * (double)minimiser->empty->open_count;
}

static void raise_bound(run *job, double bound) {
    sp_wide rounded = sp_bound_rounded(job->tools->empty, bound, job->ceiling);
    job->bound = SP_MAX(job->bound, rounded);
}

/* False while something is left over, since a bound needs a ceiling. */
static bool can_prove(run *job) {
    if (!job->best->open_count)
        job->ceiling = job->best->score.cost;
    return job->ceiling >= 0 && job->bound < job->ceiling;
}

/* Duals value the items better than their shares do, but may be 0. */
static void adopt(run *job, sp_duals duals) {
    const sp_packing *empty = job->tools->empty;
    for (size_t i = 0; i < empty->open_count; i++) {
        size_t item = empty->open[i];
        job->tools->values[item] = sp_knob("AD", 0.95) * duals.items[item] + (1 - sp_knob("AD", 0.95)) * job->packer->values[item];
    }
}

static void prove_by_totals(run *job) {
    if (can_prove(job))
        raise_bound(job, sp_bound_by_totals(job->tools->empty, job->ceiling));
}

static void prove_by_tariff(run *job, int rounds, double most) {
    if (!can_prove(job))
        return;
    double bound = sp_tariff_bound(job->tools->empty, job->ceiling, rounds, (uint64_t)most, job->tools->duals);
    raise_bound(job, bound);
    if (bound > 0)
        adopt(job, job->tools->duals);
    note(job, "tariff");
}

static void prove_by_knapsacks(run *job, sp_digging digging, double passes, double most) {
    if (can_prove(job))
        raise_bound(job, sp_relaxation_prove(job->tools->relaxation, job->tools->empty, job->ceiling, job->tools->duals,
                                             (sp_pricing){1000, digging, after(job, passes, most)}));
    note(job, "proof");
}

static bool relax(run *job, sp_pricing pricing) {
    sp_relaxation *relaxation = job->tools->relaxation;
    sp_relaxation_forget(relaxation);
    for (size_t g = 0; g < job->best->groups.count; g++)
        if (job->best->groups.at[g].count)
            sp_relaxation_suggest(relaxation, job->best->groups.at[g].load);
    if (is_done(job) || !sp_relaxation_solve(relaxation, job->tools->empty, pricing))
        return false;
    note(job, "relaxed");
    job->hopeless = job->all_or_nothing && job->best->open_count && relaxation->missing > 0.01 &&
                    !sp_packer_spent(job->packer, pricing.deadline);
    return !job->hopeless;
}

static void search(run *job, sp_packing *packing, double passes, double most, int64_t patience) {
    sp_search_greedily(packing, (sp_searching){job->tools->values, job->bound,
                                               after(job, passes, most), patience});
    note(job, "searched");
}

static void dive(run *job, sp_pricing pricing, double stride) {
    sp_minimiser *tools = job->tools;
    if (is_done(job))
        return;
    if (job->best->open_count || sp_knob("ALP", 0))
        adopt(job, tools->relaxation->duals);
    sp_packing_assign(tools->trial, tools->empty);
    sp_dive(tools->trial, tools->relaxation, (sp_diving){pricing, stride, 0, {1, 0, 0}});
    search(job, tools->trial, sp_knob("DS", 4), 2e7, 1000);
    sp_packing_keep_better(job->best, tools->trial);
    note(job, "dived");
}

static void relax_and_dive_quickly(run *job) {
    sp_digging digging = {1, (int64_t)sp_knob("BS", 100), sp_knob("BT", 0.004)};
    if (relax(job, (sp_pricing){(int)sp_knob("BR", 100), digging, after(job, sp_knob("BW", 300), 2.5e8)}))
        dive(job, (sp_pricing){1, digging, after(job, sp_knob("BW", 300), 2.5e8)}, sp_knob("STR", 0.15));
}

static void search_by_dives(run *job, double passes, double most, int64_t patience) {
    sp_search_by_dives(job->best, job->tools->relaxation,
                       (sp_searching){job->tools->values, job->bound, after(job, passes, most), patience});
    note(job, "dives");
}

static void construct(run *job, const double *values, int passes) {
    sp_construct(job->best, job->tools->trial, values, passes, job->bound, after(job, 3 * passes, 2e8));
    note(job, "passes");
}

static void work_fast(run *job) {
    construct(job, job->packer->values, (int)sp_knob("FP", 3));
    prove_by_totals(job);
    search(job, job->best, sp_knob("FS", 1), 2e7, 200);
    if (job->best->open_count) {
        construct(job, job->packer->values, 8);
        search(job, job->best, 10, 2e7, 200);
    }
    if (job->best->open_count)
        relax_and_dive_quickly(job);
}

static void work_balanced(run *job) {
    prove_by_tariff(job, (int)sp_knob("TR", 80), 1.5e8);
    construct(job, job->tools->values, (int)sp_knob("BP", 4));
    search(job, job->best, sp_knob("BG", 10), 5e7, 1000);
    if ((double)job->best->score.cost > (double)job->bound * sp_knob("LPGAP", 9)) { prove_by_knapsacks(job, (sp_digging){(int64_t)sp_knob("QB", 6), (int64_t)sp_knob("QS", 20), sp_knob("QT", 0.004)}, sp_knob("QW", 30), 3e7); if (sp_knob("QD", 0)) relax_and_dive_quickly(job); }
    search_by_dives(job, sp_knob("BD", 0), 5e7, 20);
}

static void work_thorough(run *job) {
    prove_by_tariff(job, 300, 2e9);
    sp_digging digging = {(int64_t)sp_knob("TB", 4), (int64_t)sp_knob("TS", 200), sp_knob("TT", 0.001)};
    if (relax(job, (sp_pricing){1000, digging, after(job, 2000, 2e9)})) {
        for (int64_t branches = (int64_t)sp_knob("PB0", 16); branches <= sp_knob("PB1", 1024); branches *= 8)
            prove_by_knapsacks(job, (sp_digging){branches, (int64_t)sp_knob("PS", 30), sp_knob("PT", 0.001)}, sp_knob("PW", 1500), 1e9);
        dive(job, (sp_pricing){5, digging, after(job, 2000, 2e9)}, 0);
    }
    for (int round = 0; round < sp_knob("TN", 5) && !is_done(job); round++) {
        sp_score before = job->best->score;
        search(job, job->best, sp_knob("TG", 100), 2e8, 2000);
        search_by_dives(job, sp_knob("TD", 500), 5e8, 100);
        if (job->tools->empty->open_count < 20 && !sp_score_order(before, job->best->score))
            break;
    }
}

sp_wide sp_minimise(sp_minimiser *minimiser, sp_packing *best, scaleplan_effort effort,
                    bool all_or_nothing) {
    run job;
    start(&job, minimiser, best);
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
    run job;
    start(&job, minimiser, packing);
    job.best = minimiser->empty;
    job.ceiling = ceiling;
    prove_by_totals(&job);
    if (effort >= SCALEPLAN_EFFORT_BALANCED)
        prove_by_tariff(&job, 80, 1.5e8);
    if (effort >= SCALEPLAN_EFFORT_THOROUGH && relax(&job, (sp_pricing){1000, {4, 200, 0.001}, after(&job, 2000, 2e9)}))
        prove_by_knapsacks(&job, (sp_digging){128, 30, 0.001}, 1500, 1e9);
    return job.bound;
}
