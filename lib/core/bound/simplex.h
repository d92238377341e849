/* A small revised primal simplex with a dense inverse (Chvatal, "Linear Programming", 1983), to
 * which columns are added between solves. It minimises cost subject to equations, over levels that
 * are not negative. */
#ifndef SCALEPLAN_BOUND_SIMPLEX_H
#define SCALEPLAN_BOUND_SIMPLEX_H

#include "pack/packer.h"

typedef struct sp_coefficient {
    size_t row;
    double value;
} sp_coefficient;

typedef struct sp_column {
    size_t first, end; /* in the coefficients */
    double cost;
    double scale;    /* makes reduced costs comparable */
    size_t basic_in; /* its row, or SP_NONE */
} sp_column;

typedef struct sp_simplex {
    sp_packer *packer;
    size_t size;
    SP_VECTOR(sp_column) columns;
    SP_VECTOR(sp_coefficient) coefficients;
    double *inverse; /* column after column */
    double *levels, *duals;
    double *direction;
    size_t *basis;
    size_t cursor;
} sp_simplex;

/* The first `size` columns are the identity, at `costs`. `sides` must not be negative. It lives in
 * the packer's scratch. */
void sp_simplex_init(sp_simplex *simplex, sp_packer *packer, size_t size, const double *sides,
                     const double *costs);
/* To add a column, put its coefficients and then add its cost, which returns its index. */
void sp_simplex_put(sp_simplex *simplex, size_t row, double value);
size_t sp_simplex_add(sp_simplex *simplex, double cost);
/* Brings the column in if that lowers the cost. */
void sp_simplex_try(sp_simplex *simplex, size_t column);
void sp_simplex_solve(sp_simplex *simplex, uint64_t deadline);

double sp_simplex_reduced_cost(const sp_simplex *simplex, size_t column);
double sp_simplex_cost(const sp_simplex *simplex);

static inline double sp_simplex_level(const sp_simplex *simplex, size_t column) {
    size_t row = simplex->columns.at[column].basic_in;
    return row == SP_NONE ? 0 : simplex->levels[row];
}

#endif
