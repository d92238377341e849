/* A dual simplex with bounded variables (Lemke, "The dual method of solving the linear programming
 * problem", 1954), for branch and bound: after a bound is tightened or a row is added, a few pivots
 * solve the program again. It minimises cost subject to equations. Its result is computed from the
 * duals alone, so it is a true bound whatever rounding did to the pivots (Neumaier and Shcherbina,
 * "Safe bounds in linear and mixed-integer linear programming", 2004). */
#ifndef SCALEPLAN_BOUND_DUAL_SIMPLEX_H
#define SCALEPLAN_BOUND_DUAL_SIMPLEX_H

#include "bound/simplex.h"

/* Rows that may be added to a solved program. A variable's are a bit mask. */
#define SP_MOST_SET_ROWS 32

typedef struct sp_variable {
    uint32_t first, end; /* in the coefficients */
    uint32_t sets;       /* the added rows in which it has a 1 */
    bool basic;
    double cost, low, high; /* finite, and not negative */
    double level, reduced_cost;
    double rate; /* scratch: its entry in the pivot row */
} sp_variable;

/* All of it lives in the packer's scratch. */
typedef struct sp_dual_simplex {
    sp_packer *packer;
    SP_VECTOR(sp_coefficient) coefficients;
    SP_VECTOR(sp_variable) variables; /* by row, its slack; then the others */
    SP_VECTOR(uint32_t) live;         /* variables that are not fixed at 0 */
    size_t size, first_set_row, stride;
    double *sides, *duals, *column;
    double *inverse; /* row after row */
    uint32_t *basis;
} sp_dual_simplex;

/* Rows of the form sum <= side. A slack's `high` must be set to the most that it can be. */
void sp_dual_init(sp_dual_simplex *lp, sp_packer *packer, size_t size, const double *sides);
/* To add a variable, put its coefficients and then add its upper bound, which returns its index. */
void sp_dual_put(sp_dual_simplex *lp, size_t row, double value);
size_t sp_dual_add(sp_dual_simplex *lp, double high);
/* Starts from the slacks. Call it once the variables and their costs are set. */
void sp_dual_start(sp_dual_simplex *lp);
/* Adds a row: the sum of these variables is from `low` to `high`. */
void sp_dual_add_set(sp_dual_simplex *lp, const uint32_t *members, size_t count, double low,
                     double high);

/* Returns a lower bound on the cost. It stops early once that passes `cutoff`, which it does if the
 * program has no solution. *solved says whether the levels are a solution. */
double sp_dual_solve(sp_dual_simplex *lp, double cutoff, bool *solved);
/* Reduced cost fixing: lowers the bounds of variables, taken to be whole, that could only be raised
 * at a cost above `slack`. */
void sp_dual_fix(sp_dual_simplex *lp, double slack);

/* A state to come back to, with the bounds and rows that it had. */
typedef struct sp_dual_state sp_dual_state;
const sp_dual_state *sp_dual_save(const sp_dual_simplex *lp);
void sp_dual_restore(sp_dual_simplex *lp, const sp_dual_state *state);

#endif
