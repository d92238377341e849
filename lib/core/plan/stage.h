/* One packing of one kind of work, floors or demands, onto one supply. */
#ifndef SCALEPLAN_PLAN_STAGE_H
#define SCALEPLAN_PLAN_STAGE_H

#include "plan/planner.h"
#include "search/minimise.h"

/* Where a gang is kept. */
typedef struct sp_domain_choice {
    uint64_t domain;
    bool one_node; /* as its composite */
    size_t offer;  /* that must be open for it, or SP_NONE */
    sp_eligible eligible;
} sp_domain_choice;

/* What was learnt about gangs that are alike. The last two hold until placed work moves. */
typedef struct sp_no_good {
    bool tried_alone, fits_alone;
    uint64_t epoch;
    size_t full; /* see sp_domains_walk */
    bool refused;
} sp_no_good;

typedef struct sp_stage {
    sp_model *model;
    const sp_work *work;
    sp_packer *packer;
    sp_minimiser *minimiser;
    sp_packing *packing, *spare;
    sp_packing *vacant; /* wants nothing between uses */
    scaleplan_effort effort;
    bool *possible, *admitted; /* by gang; the first until it is seen not to fit even alone */
    sp_domain_choice *choices; /* by gang */
    sp_no_good **no_goods;     /* by gang */
    uint64_t epoch;            /* goes up whenever placed work moves */
    struct sp_domain_index **domain_indexes; /* by domain key, once needed */
    size_t *spare_clones;                    /* by offer, plus 1 */
} sp_stage;

/* stage.c. It lives in the planner's model arena. NULL if nothing fits anywhere. */
sp_stage *sp_stage_open(sp_planner *planner, const sp_supply *supply, const sp_work *work,
                        scaleplan_effort effort);
/* Admits and packs. Returns a bound on the cost, or -1 if it proved none. */
sp_wide sp_stage_solve(sp_stage *stage);
/* The same from a warm start, with no bound. False if not all of the start could be kept. */
bool sp_stage_solve_from(sp_stage *stage, const sp_planner *planner, const sp_serving *start,
                         bool exact);
/* Asks for so many copies of each member, with gangs in any domain. */
void sp_stage_want(sp_stage *stage, const int64_t *served);
/* The bound for so many copies of each member. */
sp_wide sp_stage_prove(sp_stage *stage, const int64_t *served, sp_wide ceiling);
/* Whether some gang has a domain to choose. */
bool sp_stage_has_choices(const sp_stage *stage);
bool sp_stage_is_complete(const sp_stage *stage);

static inline sp_item *sp_stage_item(const sp_stage *stage, size_t shape) {
    return &stage->model->instance.items[stage->model->item_of[shape]];
}

/* gangs.c */
void sp_gangs_open(sp_stage *stage);
/* Whether it is still to be placed, and might be. */
bool sp_gang_waits(const sp_stage *stage, size_t gang);
/* Asks for the gang's items at the domain (times 1), or takes them back (times -1). */
void sp_gang_want(sp_stage *stage, size_t gang, sp_domain_choice choice, int times);
/* Places the gang whole, at its cheapest domain, or changes nothing. With `repack`, other work may
 * move to make room. */
bool sp_gang_admit(sp_stage *stage, size_t gang, bool repack);
/* Tries other domains for the gangs that were admitted. */
void sp_gangs_move(sp_stage *stage);

/* warm_start.c: false if not all of the start could be placed. With `exact` it may launch. */
bool sp_restore_packing(sp_stage *stage, const sp_planner *planner, const sp_serving *start,
                        bool exact);

/* admit.c */
/* Leaves nothing wanted or placed. */
void sp_start_over(sp_stage *stage);
/* Packs everything at once, at `effort`. If that fails, it leaves the stage empty. */
bool sp_admit_all(sp_stage *stage, scaleplan_effort effort, sp_wide *bound);
/* Adds what it can of what is not placed yet, the highest priority first. */
void sp_admit_by_priority(sp_stage *stage, bool repack);
/* Those two leave out the work below min_priority. This adds it, and ends the stage's launches. */
void sp_admit_without_launches(sp_stage *stage);

/* last_copies.c: for a plan that serves so many of each member for `cost`. The lists are in
 * `arena`. */
sp_last_copies sp_stage_find_last_copies(sp_stage *stage, sp_arena *arena, const int64_t *served,
                                         sp_wide cost);

/* spread_gangs.c: moves bundles of SPREAD gangs apart, where that costs nothing. */
void sp_spread_gangs(sp_stage *stage);

/* serving.c: reads the packing into `serving`, in `arena`. */
void sp_stage_read(const sp_stage *stage, sp_arena *arena, sp_serving *serving);
/* For one host. `node` may be SP_NONE. */
sp_host_pattern sp_host_pattern_of(const sp_model *model, sp_arena *arena,
                                   const sp_pattern *pattern, const sp_host *host, size_t node);

#endif
