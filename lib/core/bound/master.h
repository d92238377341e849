/* The restricted master problem of column generation: a row for each open item, in their order, and
 * for each limit that may bind; a column for each pattern. An offer of several nodes has a column
 * for its purchase, which supplies a row for each of its bins. */
#ifndef SCALEPLAN_BOUND_MASTER_H
#define SCALEPLAN_BOUND_MASTER_H

#include "bound/bound.h"
#include "bound/knapsack.h"
#include "bound/simplex.h"

typedef struct sp_master {
    const sp_packing *packing;
    sp_packer *packer;
    sp_simplex simplex;
    double cost_unit;
    SP_VECTOR(size_t) bins;                 /* those that can take something */
    size_t *item_row, *limit_row, *bin_row; /* each plus 1; 0 for none */
    double *limit_unit;                     /* by the instance's row */
    SP_VECTOR(double) sides;                /* right-hand */
    SP_VECTOR(sp_pattern *) patterns;       /* by column; NULL for columns of other kinds */
    sp_names fingerprints;
    double *values; /* by item, for the knapsacks */
} sp_master;

/* For what the packing has left. It lives in the packer's scratch. False if that is too much. */
bool sp_master_open(sp_master *lp, const sp_packing *packing);
/* The pattern must last as long as the scratch. False if it has a column already. */
bool sp_master_add_pattern(sp_master *lp, sp_pattern *pattern);
/* Adds a copy of the pattern, cut down to what is left, and (with `enter`) pivots it in if it
 * gains. */
void sp_master_add_known(sp_master *lp, const sp_pattern *pattern, bool enter);
void sp_master_add_fractions(sp_master *lp, size_t bin, const sp_fraction *fractions, size_t count);
/* The knapsack whose solutions have a negative reduced cost at these duals, which are by row. */
sp_pricing_problem sp_master_pricing_problem(sp_master *lp, size_t bin, const double *duals,
                                             sp_node_limits limits);
/* Converts duals by row into items and rows in the offers' costs, and back. */
void sp_master_export(const sp_master *lp, const double *duals, sp_duals to);
void sp_master_import(const sp_master *lp, sp_duals from, double *duals);

#endif
