#include "pack/minimise.h"

#include "pack/bound.h"
#include "pack/construct.h"
#include "pack/dive.h"
#include "pack/search.h"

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
    *job = (run){.tools = minimiser, .packer = minimiser->packer};
    sp_packing_assign(minimiser->empty, packing);
    sp_packing_empty(minimiser->empty);
    sp_packing_commit(minimiser->empty);
    memcpy(minimiser->values, job->packer->values,
           job->packer->instance->item_count * sizeof *minimiser->values);
    job->size = 2e4 + 1500 * (double)minimiser->empty->open_count;
}

static bool relax(run *job, const sp_packing *known, sp_pricing pricing) {
    sp_relaxation *relaxation = job->tools->relaxation;
    sp_relaxation_forget(relaxation);
    for (size_t g = 0; g < known->groups.count; g++)
        if (known->groups.at[g].count)
            sp_relaxation_suggest(relaxation, known->groups.at[g].load);
    return sp_relaxation_solve(relaxation, job->tools->empty, pricing);
}

static sp_pricing root_pricing(const run *job, scaleplan_effort effort) {
    if (effort == SCALEPLAN_EFFORT_THOROUGH)
        return (sp_pricing){1000, (int64_t)sp_knob("TS", 5000), sp_knob("TT", 0.0003),
                            after(job, 4000, 3e9)};
    return (sp_pricing){(int)sp_knob("BR", 100), (int64_t)sp_knob("BS", 150), sp_knob("BT", 0.004),
                        after(job, sp_knob("BW", 300), 2.5e8)};
}

static void raise_bound(run *job, sp_wide ceiling, scaleplan_effort effort) {
    sp_pricing pricing = root_pricing(job, effort);
    pricing.steps *= (int64_t)sp_knob("BSM", 10);
    sp_wide bound = sp_bound_by_duals(job->tools->empty, ceiling, job->tools->relaxation, pricing);
    job->bound = SP_MAX(job->bound, bound);
}

/* Duals value the items better than their shares do, but may be 0. */
static void adopt_duals(run *job) {
    const sp_packing *empty = job->tools->empty;
    for (size_t i = 0; i < empty->open_count; i++) {
        size_t item = empty->open[i];
        job->tools->values[item] =
            0.95 * job->tools->relaxation->item_duals[item] + 0.05 * job->packer->values[item];
    }
}

static void relax_and_dive(run *job, scaleplan_effort effort) {
    sp_minimiser *tools = job->tools;
    if (!relax(job, job->best, root_pricing(job, effort)))
        return;
    note(job, "relaxed");
    adopt_duals(job);
    job->hopeless =
        job->all_or_nothing && job->best->open_count && tools->relaxation->missing > 0.01;
    if (!job->best->open_count)
        raise_bound(job, job->best->score.cost, effort);
    note(job, "bound");
    if (is_done(job))
        return;
    sp_diving diving = {
        .pricing = root_pricing(job, effort), .stride = sp_knob("STR", 0.15), .rival = {1, 0, 0}};
    diving.pricing.rounds = (int)sp_knob("DR", 1);
    if (effort == SCALEPLAN_EFFORT_THOROUGH) {
        diving.stride = 0;
        diving.pricing.rounds = 5;
        diving.pricing.steps /= 10;
    }
    sp_packing_assign(tools->trial, tools->empty);
    sp_dive(tools->trial, tools->relaxation, diving);
    if (sp_knob("LOG", 0))
        fprintf(stderr, "  dive gave %.4f\n", (double)tools->trial->score.cost / 1e9);
    sp_search_greedily(tools->trial, (sp_searching){tools->values, job->bound,
                                                    after(job, sp_knob("DS", 4), 2e7), 1000});
    sp_packing_keep_better(job->best, tools->trial);
    note(job, "dived");
}

static void search(run *job, double passes, double most, int64_t patience) {
    sp_search_greedily(job->best, (sp_searching){job->tools->values, job->bound,
                                                 after(job, passes, most), patience});
    note(job, "searched");
}

static void work_fast(run *job) {
    sp_construct(job->best, job->tools->trial, 1, 0, 0);
    note(job, "greedy");
    if (!job->best->open_count)
        job->bound = sp_bound_by_totals(job->tools->empty, job->best->score.cost);
    sp_construct(job->best, job->tools->trial, (int)sp_knob("FP", 3), job->bound,
                 after(job, 8, 1e9));
    note(job, "passes");
    search(job, sp_knob("FS", 1), 2e7, 200);
    if (job->best->open_count && !is_done(job))
        relax_and_dive(job, SCALEPLAN_EFFORT_FAST);
}

static void work_balanced(run *job) {
    relax_and_dive(job, SCALEPLAN_EFFORT_BALANCED);
    search(job, sp_knob("BG", 20), 5e7, 1000);
    sp_search_by_dives(
        job->best, job->tools->relaxation,
        (sp_searching){job->tools->values, job->bound, after(job, sp_knob("BD", 30), 5e7), 20});
    note(job, "dives");
}

static void work_thorough(run *job) {
    relax_and_dive(job, SCALEPLAN_EFFORT_THOROUGH);
    for (int round = 0; round < 10 && !is_done(job); round++) {
        sp_score before = job->best->score;
        search(job, sp_knob("TG", 100), 2e8, 2000);
        sp_search_by_dives(job->best, job->tools->relaxation,
                           (sp_searching){job->tools->values, job->bound,
                                          after(job, sp_knob("TD", 500), 5e8), 100});
        note(job, "dives");
        if (job->tools->empty->open_count < 10 && !sp_score_order(before, job->best->score))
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
    if (!best->open_count && !job.bound)
        job.bound = sp_bound_by_totals(minimiser->empty, best->score.cost);
    return best->open_count ? 0 : SP_MIN(job.bound, best->score.cost);
}

sp_wide sp_prove(sp_minimiser *minimiser, const sp_packing *packing, sp_wide ceiling,
                 scaleplan_effort effort) {
    run job;
    start(&job, minimiser, packing);
    job.bound = sp_bound_by_totals(minimiser->empty, ceiling);
    if (effort == SCALEPLAN_EFFORT_FAST || job.bound >= ceiling)
        return job.bound;
    job.best = sp_packing_new(job.packer);
    sp_packing_assign(job.best, minimiser->empty);
    sp_construct(job.best, minimiser->trial, 1, 0, 0);
    if (relax(&job, job.best, root_pricing(&job, effort)))
        raise_bound(&job, ceiling, effort);
    return job.bound;
}
