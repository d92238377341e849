#include "bound/simplex.h"

#include <math.h>

#define LEAST_PIVOT 1e-7
#define LEAST_GAIN 1e-7
#define LEVEL_SLACK 1e-9
#define NEGLIGIBLE 1e-13

void sp_simplex_put(sp_simplex *simplex, size_t row, double value) {
    SP_PUSH(simplex->packer->scratch, simplex->coefficients, (sp_coefficient){row, value});
}

size_t sp_simplex_add(sp_simplex *simplex, double cost) {
    size_t index = simplex->columns.count;
    sp_column column = {index ? simplex->columns.at[index - 1].end : 0, simplex->coefficients.count,
                        cost, 0, SP_NONE};
    double length = 1;
    for (size_t c = column.first; c < column.end; c++)
        length += simplex->coefficients.at[c].value * simplex->coefficients.at[c].value;
    column.scale = 1 / sqrt(length);
    SP_PUSH(simplex->packer->scratch, simplex->columns, column);
    return index;
}

void sp_simplex_init(sp_simplex *simplex, sp_packer *packer, size_t size, const double *sides,
                     const double *costs) {
    *simplex = (sp_simplex){
        .packer = packer,
        .size = size,
        .inverse = SP_NEW(packer->scratch, double, size *size),
        .levels = SP_COPY(packer->scratch, double, sides, size),
        .duals = SP_COPY(packer->scratch, double, costs, size),
        .direction = SP_NEW(packer->scratch, double, size),
        .basis = SP_NEW(packer->scratch, size_t, size),
    };
    for (size_t r = 0; r < size; r++) {
        sp_simplex_put(simplex, r, 1);
        simplex->basis[r] = sp_simplex_add(simplex, costs[r]);
        simplex->columns.at[r].basic_in = r;
        simplex->inverse[r * size + r] = 1;
        /* Sides that differ a little keep the pivots from stalling on ties. */
        simplex->levels[r] += 1e-6 * (1 + (double)(sp_scramble(r + 1) & 1023) / 1024);
    }
    packer->ticks += 100 + 30 * size + size * size / 4;
}

double sp_simplex_reduced_cost(const sp_simplex *simplex, size_t column) {
    const sp_column *entries = &simplex->columns.at[column];
    double cost = entries->cost;
    for (size_t c = entries->first; c < entries->end; c++)
        cost -= simplex->coefficients.at[c].value * simplex->duals[simplex->coefficients.at[c].row];
    return cost;
}

double sp_simplex_cost(const sp_simplex *simplex) {
    double cost = 0;
    for (size_t r = 0; r < simplex->size; r++)
        cost += simplex->levels[r] * simplex->columns.at[simplex->basis[r]].cost;
    return cost;
}

static inline void add_times(double *restrict target, const double *restrict source, double factor,
                             size_t size) {
    for (size_t r = 0; r < size; r++)
        target[r] += factor * source[r];
}

SP_HOT static void find_direction(sp_simplex *simplex, const sp_column *column) {
    size_t size = simplex->size;
    for (size_t r = 0; r < size; r++)
        simplex->direction[r] = 0;
    for (size_t c = column->first; c < column->end; c++) {
        sp_coefficient entry = simplex->coefficients.at[c];
        add_times(simplex->direction, simplex->inverse + entry.row * size, entry.value, size);
    }
}

/* Harris's ratio test: of the rows that block at about the same step, the one with the largest
 * pivot. */
static size_t choose_leaving(const sp_simplex *simplex) {
    double furthest = INFINITY;
    for (size_t r = 0; r < simplex->size; r++) {
        double rate = simplex->direction[r];
        if (rate > LEAST_PIVOT && simplex->levels[r] + LEVEL_SLACK < furthest * rate)
            furthest = (simplex->levels[r] + LEVEL_SLACK) / rate;
    }
    size_t leaving = SP_NONE;
    double largest = LEAST_PIVOT;
    for (size_t r = 0; r < simplex->size; r++) {
        double rate = simplex->direction[r];
        if (rate > largest && simplex->levels[r] <= furthest * rate) {
            largest = rate;
            leaving = r;
        }
    }
    return leaving;
}

SP_HOT static size_t update_inverse(sp_simplex *simplex, size_t row, double reduced_cost) {
    size_t size = simplex->size;
    size_t touched = 0;
    double inverse_pivot = 1 / simplex->direction[row];
    double distance = simplex->levels[row] * inverse_pivot;
    for (size_t r = 0; r < size; r++)
        simplex->levels[r] = SP_MAX(simplex->levels[r] - distance * simplex->direction[r], 0);
    simplex->levels[row] = distance;
    for (size_t c = 0; c < size; c++) {
        double *column = simplex->inverse + c * size;
        if (fabs(column[row]) <= NEGLIGIBLE)
            continue;
        double factor = column[row] * inverse_pivot;
        add_times(column, simplex->direction, -factor, size);
        column[row] = factor;
        simplex->duals[c] += reduced_cost * factor;
        touched++;
    }
    return touched;
}

static bool enter(sp_simplex *simplex, size_t index, double reduced_cost) {
    sp_column *column = &simplex->columns.at[index];
    find_direction(simplex, column);
    size_t row = choose_leaving(simplex);
    simplex->packer->ticks += 50 + 5 * simplex->size;
    if (row == SP_NONE)
        return false;
    simplex->packer->ticks += update_inverse(simplex, row, reduced_cost) * (4 + simplex->size / 6);
    simplex->columns.at[simplex->basis[row]].basic_in = SP_NONE;
    simplex->basis[row] = index;
    column->basic_in = row;
    return true;
}

void sp_simplex_try(sp_simplex *simplex, size_t column) {
    double reduced_cost = sp_simplex_reduced_cost(simplex, column);
    if (reduced_cost < -LEAST_GAIN && simplex->columns.at[column].basic_in == SP_NONE)
        enter(simplex, column, reduced_cost);
}

/* Partial pricing: the best of the next few columns, since all would cost more than a pivot. */
static size_t choose_entering(sp_simplex *simplex) {
    size_t count = simplex->columns.count;
    size_t enough = 32 + 2 * simplex->size;
    size_t entering = SP_NONE;
    double best = 0;
    size_t seen = 0;
    for (; seen < count && (seen < enough || entering == SP_NONE); seen++) {
        simplex->cursor = simplex->cursor + 1 < count ? simplex->cursor + 1 : 0;
        const sp_column *column = &simplex->columns.at[simplex->cursor];
        if (column->basic_in != SP_NONE)
            continue;
        double reduced_cost = sp_simplex_reduced_cost(simplex, simplex->cursor);
        if (reduced_cost < -LEAST_GAIN && reduced_cost * column->scale < best) {
            best = reduced_cost * column->scale;
            entering = simplex->cursor;
        }
    }
    simplex->packer->ticks += 5 * seen;
    return entering;
}

void sp_simplex_solve(sp_simplex *simplex, uint64_t deadline) {
    for (size_t pivots = 0; pivots < 100 + 50 * simplex->size; pivots++) {
        size_t entering = choose_entering(simplex);
        if (entering == SP_NONE || sp_packer_spent(simplex->packer, deadline) ||
            !enter(simplex, entering, sp_simplex_reduced_cost(simplex, entering)))
            return;
    }
}
