/* A knapsack's view of one bin: dense amounts as fractions of it, with devices pooled. That relaxes
 * the bin, so bounds on goods hold for it; the tray has the last word on each load. */
#ifndef SCALEPLAN_BOUND_KNAPSACK_ITEMS_H
#define SCALEPLAN_BOUND_KNAPSACK_ITEMS_H

#include "pack/packer.h"

/* Valid inequalities for shares of devices, which act as further dimensions. */
#define SP_CUTS 3
#define SP_DIMENSIONS (SP_DENSE + SP_CUTS)
/* More than rounding can lose of a capacity of 1. */
#define SP_SLACK 1e-10

/* What is the same about an item in every bin. */
typedef struct sp_ware {
    size_t item;
    double cuts[SP_CUTS];
    double devices; /* the size of its one share or its whole devices; 0 without */
    /* Its amounts tell all, so that it can take the place of any ware that is no smaller. */
    bool stands_in;
} sp_ware;

typedef struct sp_goods {
    size_t count, dimensions;
    const sp_ware **wares;
    double *needs[SP_DIMENSIONS];
    double *values, *most;
} sp_goods;

/* Both live in the packer's scratch. */
sp_ware *sp_wares_new(sp_packer *packer, const size_t *items, size_t count);
sp_goods sp_goods_new(sp_packer *packer, size_t capacity);

/* Fills `goods` with the wares that have a value and fit the bin, at most `most[item]` of each.
 * Values are rounded up by less than `tolerance`, so that near ties become ties. */
void sp_goods_gather(sp_goods *goods, sp_packer *packer, size_t bin, const sp_ware *wares,
                     size_t count, const double *values, const int64_t *most, double tolerance);

/* ---- surrogate.c: the linear relaxation ---- */

typedef struct sp_surrogate {
    double prices[SP_DIMENSIONS]; /* not negative */
    double *gains;                /* each value, less what its needs cost at those prices */
    double *signs;                /* 1 for goods that it leaves out, -1 if it takes all, else 0 */
    size_t basic[SP_DIMENSIONS];  /* the last of those, or SP_NONE */
    double levels[SP_DIMENSIONS]; /* and how much it takes of each */
} sp_surrogate;

/* Returns the upper bound on the value within `free` that the prices prove. */
double sp_surrogate_solve(sp_surrogate *result, const sp_goods *goods, const double *free,
                          uint64_t *ticks);

#endif
