/* The linear relaxation of a knapsack with a few dimensions, each of capacity 1. */
#ifndef SCALEPLAN_PACK_SURROGATE_H
#define SCALEPLAN_PACK_SURROGATE_H

#include "pack/packer.h"

/* Valid inequalities for shares of devices, which act as further dimensions. */
#define SP_CUTS 3
#define SP_DIMENSIONS (SP_DENSE + SP_CUTS)

typedef struct sp_goods {
    size_t count, dimensions;
    double *needs[SP_DIMENSIONS];
    double *values, *most;
    double *gains;                /* out: each value less what its needs cost at `prices` */
    double *signs;                /* scratch */
    double prices[SP_DIMENSIONS]; /* out: not negative */
} sp_goods;

/* Finds the prices, and returns the upper bound on the value that they prove. */
double sp_surrogate(sp_goods *goods, uint64_t *ticks);

#endif
