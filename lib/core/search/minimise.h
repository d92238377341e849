/* The packer's entry: runs the heuristics and the bounds in order, as far as an effort pays for
 * them. */
#ifndef SCALEPLAN_SEARCH_MINIMISE_H
#define SCALEPLAN_SEARCH_MINIMISE_H

#include "bound/column_generation.h"

typedef struct sp_minimiser {
    sp_packer *packer;
    sp_packing *trial, *empty;

    sp_relaxation *relaxation;
    sp_duals duals;       /* of the best bound */
    sp_instance weighted; /* the instance, with the limits' duals added to the offers' weights */
    double *values;       /* by item: what guides the greedy */
    double share;         /* of the effort's usual work */
    uint64_t last_tick;   /* no search goes on past it */
    bool only_refines;    /* skips construction, which would not match the given packing */
    bool reports;         /* calls the progress callback */
    bool infeasible;      /* the last sp_minimise proved that no packing holds all that it must */
} sp_minimiser;

sp_minimiser *sp_minimiser_new(sp_packer *packer);

/* Improves the packing, placed or not, and commits it. A higher effort first does all that a lower
 * one does. Returns a proven bound if all that is wanted is placed, else 0. If `all_or_nothing`, it
 * gives up as soon as the relaxation cannot place everything. */
sp_wide sp_minimise(sp_minimiser *minimiser, sp_packing *best, scaleplan_effort effort,
                    bool all_or_nothing);
/* Only the bound, for what `packing` wants, given a packing that costs `ceiling`. */
sp_wide sp_prove(sp_minimiser *minimiser, const sp_packing *packing, sp_wide ceiling,
                 scaleplan_effort effort);

#endif
