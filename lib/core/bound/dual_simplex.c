#include "bound/dual_simplex.h"

#include <math.h>
#include <string.h>

#define LEAST_PIVOT 1e-7
#define LEVEL_SLACK 1e-7
#define COST_SLACK 1e-11
/* Far more than a sum of a few dozen doubles loses, relative to its terms. */
#define ROUNDING 1e-14
#define SURELY_POSITIVE 1e-4

void sp_dual_put(sp_dual_simplex *lp, size_t row, double value) {
    SP_PUSH(lp->packer->scratch, lp->coefficients, (sp_coefficient){row, value});
}

size_t sp_dual_add(sp_dual_simplex *lp, double high) {
    size_t index = lp->variables.count;
    SP_PUSH(lp->packer->scratch, lp->variables,
            (sp_variable){.first = index ? lp->variables.at[index - 1].end : 0,
                          .end = (uint32_t)lp->coefficients.count,
                          .high = high});
    lp->packer->ticks += 40;
    return index;
}

void sp_dual_init(sp_dual_simplex *lp, sp_packer *packer, size_t size, const double *sides) {
    size_t stride = size + SP_MOST_SET_ROWS;
    *lp = (sp_dual_simplex){.packer = packer, .first_set_row = size, .stride = stride};
    lp->sides = SP_NEW(packer->scratch, double, stride *(3 + stride));
    lp->duals = lp->sides + stride;
    lp->column = lp->duals + stride;
    lp->inverse = lp->column + stride;
    lp->basis = SP_NEW(packer->scratch, uint32_t, stride);
    for (size_t r = 0; r < stride; r++) {
        lp->sides[r] = r < size ? sides[r] : 0;
        sp_dual_put(lp, r, 1);
        sp_dual_add(lp, 0);
    }
}

/* Extends the basis by the next row's slack. The caller completes that row of the inverse. */
static void add_slack(sp_dual_simplex *lp) {
    size_t row = lp->size++;
    for (size_t r = 0; r <= row; r++)
        lp->inverse[r * lp->stride + row] = lp->inverse[row * lp->stride + r] = r == row;
    lp->basis[row] = (uint32_t)row;
    lp->duals[row] = 0;
    lp->variables.at[row].basic = true;
    lp->variables.at[row].reduced_cost = 0;
    lp->live.at[lp->live.count++] = (uint32_t)row;
}

void sp_dual_start(sp_dual_simplex *lp) {
    lp->live.at = SP_NEW(lp->packer->scratch, uint32_t, lp->variables.count);
    lp->live.count = lp->size = 0;
    while (lp->size < lp->first_set_row)
        add_slack(lp);
    for (size_t j = lp->stride; j < lp->variables.count; j++) {
        lp->variables.at[j].reduced_cost = lp->variables.at[j].cost;
        lp->live.at[lp->live.count++] = (uint32_t)j;
    }
}

void sp_dual_add_set(sp_dual_simplex *lp, const uint32_t *members, size_t count, double low,
                     double high) {
    size_t row = lp->size;
    assert(row < lp->stride && low <= high);
    uint32_t bit = (uint32_t)1 << (row - lp->first_set_row);
    for (size_t k = 0; k < count; k++)
        lp->variables.at[members[k]].sets |= bit;
    add_slack(lp);
    lp->sides[row] = high;
    lp->variables.at[row].low = 0;
    lp->variables.at[row].high = high - low;
    for (size_t r = 0; r < row; r++)
        for (size_t c = 0; lp->variables.at[lp->basis[r]].sets & bit && c < row; c++)
            lp->inverse[row * lp->stride + c] -= lp->inverse[r * lp->stride + c];
}

/* The variable's column times a vector by row. */
static inline double dot(const sp_dual_simplex *lp, const sp_variable *variable,
                         const double *vector) {
    double sum = 0;
    for (size_t c = variable->first; c < variable->end; c++)
        sum += lp->coefficients.at[c].value * vector[lp->coefficients.at[c].row];
    for (uint32_t sets = variable->sets; sets; sets &= sets - 1)
        sum += vector[lp->first_set_row + (size_t)__builtin_ctz(sets)];
    return sum;
}

/* Puts each variable outside the basis at the bound that its reduced cost favours, and solves for
 * the others. */
static void set_levels(sp_dual_simplex *lp) {
    double *rest = memcpy(lp->column, lp->sides, lp->size * sizeof *rest);
    for (size_t k = 0; k < lp->live.count; k++) {
        sp_variable *variable = &lp->variables.at[lp->live.at[k]];
        if (variable->basic)
            continue;
        bool high =
            variable->reduced_cost < (variable->level > variable->low ? 2 : -2) * COST_SLACK;
        variable->level = high ? variable->high : variable->low;
        if (variable->level == 0)
            continue;
        for (size_t c = variable->first; c < variable->end; c++)
            rest[lp->coefficients.at[c].row] -= lp->coefficients.at[c].value * variable->level;
        for (uint32_t sets = variable->sets; sets; sets &= sets - 1)
            rest[lp->first_set_row + (size_t)__builtin_ctz(sets)] -= variable->level;
    }
    for (size_t r = 0; r < lp->size; r++) {
        double level = 0;
        for (size_t c = 0; c < lp->size; c++)
            level += lp->inverse[r * lp->stride + c] * rest[c];
        lp->variables.at[lp->basis[r]].level = level;
    }
    lp->packer->ticks += 2 * lp->live.count + lp->size * lp->size;
}

/* More than rounding can have changed the reduced cost. */
static double error_of(const sp_dual_simplex *lp, const sp_variable *variable) {
    double terms = variable->cost;
    for (size_t c = variable->first; c < variable->end; c++)
        terms += fabs(lp->coefficients.at[c].value * lp->duals[lp->coefficients.at[c].row]);
    for (uint32_t sets = variable->sets; sets; sets &= sets - 1)
        terms += fabs(lp->duals[lp->first_set_row + (size_t)__builtin_ctz(sets)]);
    return ROUNDING * terms;
}

/* Computes the reduced costs anew, and returns the bound that the duals prove. */
static double proven_bound(sp_dual_simplex *lp) {
    double bound = 0;
    double terms = 0;
    for (size_t r = 0; r < lp->size; r++) {
        bound += lp->duals[r] * lp->sides[r];
        terms += fabs(lp->duals[r] * lp->sides[r]);
    }
    for (size_t k = 0; k < lp->live.count; k++) {
        sp_variable *variable = &lp->variables.at[lp->live.at[k]];
        variable->reduced_cost = variable->cost - dot(lp, variable, lp->duals);
        if (variable->low == 0 && variable->reduced_cost > SURELY_POSITIVE)
            continue;
        double least = variable->reduced_cost - error_of(lp, variable);
        double term = least * (least < 0 ? variable->high : variable->low);
        bound += term;
        terms += fabs(term);
    }
    lp->packer->ticks += 10 * lp->live.count;
    return bound - 100 * ROUNDING * terms;
}

/* How far the level is above its bounds, or below if negative. */
static double excess_of(const sp_variable *variable) {
    return variable->level - SP_MIN(SP_MAX(variable->level, variable->low), variable->high);
}

/* By dual steepest edge; SP_NONE if every level is within its bounds. */
static size_t choose_leaving(const sp_dual_simplex *lp) {
    size_t leaving = SP_NONE;
    double steepest = 0;
    for (size_t r = 0; r < lp->size; r++) {
        double excess = excess_of(&lp->variables.at[lp->basis[r]]);
        if (fabs(excess) <= LEVEL_SLACK)
            continue;
        double length = 0;
        for (size_t c = 0; c < lp->size; c++)
            length += lp->inverse[r * lp->stride + c] * lp->inverse[r * lp->stride + c];
        if (excess * excess > steepest * length) {
            steepest = excess * excess / length;
            leaving = r;
        }
    }
    return leaving;
}

/* How fast the variable's reduced cost moves toward the wrong sign, as the duals move. */
static double speed_of(const sp_variable *variable) {
    if (variable->basic || variable->low == variable->high)
        return 0;
    return variable->level > variable->low ? -variable->rate : variable->rate;
}

/* Harris's ratio test. `sign` is that of the leaving variable's excess. NULL if none blocks. */
static sp_variable *choose_entering(sp_dual_simplex *lp, const double *row, double sign) {
    double furthest = INFINITY;
    for (size_t k = 0; k < lp->live.count; k++) {
        sp_variable *variable = &lp->variables.at[lp->live.at[k]];
        variable->rate = sign * dot(lp, variable, row);
        double speed = speed_of(variable);
        if (speed > LEAST_PIVOT && fabs(variable->reduced_cost) + COST_SLACK < furthest * speed)
            furthest = (fabs(variable->reduced_cost) + COST_SLACK) / speed;
    }
    sp_variable *entering = NULL;
    double largest = LEAST_PIVOT;
    for (size_t k = 0; k < lp->live.count; k++) {
        sp_variable *variable = &lp->variables.at[lp->live.at[k]];
        if (fabs(variable->reduced_cost) <= furthest * fabs(variable->rate) &&
            speed_of(variable) > largest) {
            largest = speed_of(variable);
            entering = variable;
        }
    }
    return entering;
}

static void exchange(sp_dual_simplex *lp, size_t row, sp_variable *entering, double excess) {
    double *restrict pivot_row = lp->inverse + row * lp->stride;
    double pivot = dot(lp, entering, pivot_row);
    for (size_t c = 0; c < lp->size; c++)
        pivot_row[c] /= pivot;
    for (size_t r = 0; r < lp->size; r++) {
        double *other = lp->inverse + r * lp->stride;
        double factor = r == row ? 0 : dot(lp, entering, other);
        for (size_t c = 0; factor != 0 && c < lp->size; c++)
            other[c] -= factor * pivot_row[c];
        lp->variables.at[lp->basis[r]].level -= factor * excess / pivot;
    }
    sp_variable *leaving = &lp->variables.at[lp->basis[row]];
    leaving->level = excess > 0 ? leaving->high : leaving->low;
    leaving->basic = false;
    entering->level += excess / pivot;
    entering->basic = true;
    lp->basis[row] = (uint32_t)(entering - lp->variables.at);
}

double sp_dual_solve(sp_dual_simplex *lp, double cutoff, bool *solved) {
    set_levels(lp);
    double cost = 0;
    for (size_t k = 0; k < lp->live.count; k++)
        cost += lp->variables.at[lp->live.at[k]].cost * lp->variables.at[lp->live.at[k]].level;
    size_t row = choose_leaving(lp);
    /* Going a little past the cutoff leaves the bound something to lose to its margins. */
    double enough = cutoff + 1e-6 * (1 + fabs(cutoff));
    for (size_t pivots = 20 * lp->size; pivots && row != SP_NONE && cost < enough; pivots--) {
        const double *direction = lp->inverse + row * lp->stride;
        double excess = excess_of(&lp->variables.at[lp->basis[row]]);
        double sign = excess > 0 ? 1 : -1;
        sp_variable *entering = choose_entering(lp, direction, sign);
        /* With nothing to block it, the cost rises without end. */
        double step = entering ? SP_MAX(entering->reduced_cost / entering->rate, 0)
                               : (2 * (enough - cost) + 1) / fabs(excess);
        cost += step * fabs(excess);
        for (size_t c = 0; c < lp->size; c++)
            lp->duals[c] += step * sign * direction[c];
        lp->packer->ticks += 12 * lp->live.count + lp->size * (10 + lp->size);
        if (!entering)
            break;
        for (size_t k = 0; step > 0 && k < lp->live.count; k++)
            lp->variables.at[lp->live.at[k]].reduced_cost -=
                step * lp->variables.at[lp->live.at[k]].rate;
        exchange(lp, row, entering, excess);
        row = choose_leaving(lp);
    }
    *solved = row == SP_NONE;
    return proven_bound(lp);
}

void sp_dual_fix(sp_dual_simplex *lp, double slack) {
    size_t kept = 0;
    for (size_t k = 0; k < lp->live.count; k++) {
        sp_variable *variable = &lp->variables.at[lp->live.at[k]];
        double rate = variable->reduced_cost * (1 - 1e-6) - 1e-9;
        if (lp->live.at[k] >= lp->stride && !variable->basic &&
            rate * (variable->high - variable->low) > slack)
            variable->high = variable->low + floor(slack / rate);
        if (variable->high > 0 || variable->basic)
            lp->live.at[kept++] = lp->live.at[k];
        else
            variable->level = 0;
    }
    lp->packer->ticks += 3 * lp->live.count;
    lp->live.count = kept;
}

struct sp_dual_state {
    size_t size, live_count;
    const uint32_t *live, *basis;
    const double *numbers;  /* the sides, the duals and the inverse */
    sp_variable *variables; /* the live ones */
};

const sp_dual_state *sp_dual_save(const sp_dual_simplex *lp) {
    sp_arena *scratch = lp->packer->scratch;
    sp_dual_state *state = SP_NEW(scratch, sp_dual_state, 1);
    *state = (sp_dual_state){.size = lp->size, .live_count = lp->live.count};
    state->live = SP_COPY(scratch, uint32_t, lp->live.at, lp->live.count);
    state->basis = SP_COPY(scratch, uint32_t, lp->basis, lp->size);
    state->numbers = SP_COPY(scratch, double, lp->sides, lp->stride *(3 + lp->size));
    state->variables = SP_NEW(scratch, sp_variable, lp->live.count);
    for (size_t k = 0; k < lp->live.count; k++)
        state->variables[k] = lp->variables.at[lp->live.at[k]];
    lp->packer->ticks += 8 * lp->live.count + lp->stride * lp->size / 2;
    return state;
}

void sp_dual_restore(sp_dual_simplex *lp, const sp_dual_state *state) {
    lp->size = state->size;
    lp->live.count = state->live_count;
    memcpy(lp->live.at, state->live, state->live_count * sizeof *state->live);
    memcpy(lp->basis, state->basis, lp->size * sizeof *state->basis);
    memcpy(lp->sides, state->numbers, lp->stride * (3 + lp->size) * sizeof *state->numbers);
    for (size_t k = 0; k < lp->live.count; k++)
        lp->variables.at[lp->live.at[k]] = state->variables[k];
}
