/* The linear relaxation of a knapsack, by a simplex with bounded variables. Its duals serve as
 * surrogate multipliers (Glover, "Surrogate constraint duality in mathematical programming", 1975).
 * Any prices give a valid bound, so it may stop at any time. */
#include "bound/knapsack_items.h"

#define TOLERANCE 1e-9

typedef struct tableau {
    const sp_subproblem *sub;
    sp_surrogate *result;
    size_t size;
    double inverse[SP_DIMENSIONS][SP_DIMENSIONS];
} tableau;

SP_HOT static void compute_gains(sp_surrogate *result, const sp_subproblem *sub) {
    double *restrict gains = result->gains;
    size_t count = sub->count;
    for (size_t j = 0; j < count; j++)
        gains[j] = sub->values[j];
    for (size_t d = 0; d < sub->dimensions; d++) {
        const double *restrict needs = sub->needs[d];
        double price = result->prices[d];
        for (size_t j = 0; price != 0 && j < count; j++)
            gains[j] -= price * needs[j];
    }
}

/* An item to raise from 0 (sign 1) or lower from its most (sign -1). Slacks are numbered after the
 * items. */
static size_t choose_entering(const sp_surrogate *result, const sp_subproblem *sub, double least) {
    size_t entering = SP_NONE;
    for (size_t j = 0; j < sub->count; j++) {
        double gain = result->gains[j] * result->signs[j];
        if (gain > least) {
            least = gain;
            entering = j;
        }
    }
    for (size_t d = 0; d < sub->dimensions; d++) {
        if (-result->prices[d] > least) {
            least = -result->prices[d];
            entering = sub->count + d;
        }
    }
    return entering;
}

static void pivot(tableau *table, size_t row, const double *column, double gain) {
    sp_surrogate *result = table->result;
    for (size_t d = 0; d < table->size; d++) {
        double scaled = table->inverse[row][d] / column[row];
        for (size_t r = 0; r < table->size; r++)
            table->inverse[r][d] -= scaled * column[r];
        table->inverse[row][d] = scaled;
        result->prices[d] += gain * scaled;
    }
    compute_gains(result, table->sub);
}

static void step(tableau *table, size_t entering) {
    const sp_subproblem *sub = table->sub;
    sp_surrogate *result = table->result;
    bool slack = entering >= sub->count;
    double sign = slack ? 1 : result->signs[entering];
    double column[SP_DIMENSIONS] = {0};
    double distance = slack ? 1e30 : sub->most[entering];
    size_t row = SP_NONE;
    for (size_t r = 0; r < table->size; r++) {
        for (size_t d = 0; d < table->size; d++)
            column[r] += table->inverse[r][d] *
                         (slack ? (double)(d + sub->count == entering) : sub->needs[d][entering]);
        double rate = sign * column[r];
        double slack_left = rate > 0 ? result->levels[r]
                            : result->basic[r] == SP_NONE
                                ? 1e60
                                : sub->most[result->basic[r]] - result->levels[r];
        rate = rate < 0 ? -rate : rate;
        if (rate > TOLERANCE && slack_left < distance * rate) {
            distance = SP_MAX(slack_left, 0) / rate;
            row = r;
        }
    }
    for (size_t r = 0; r < table->size; r++)
        result->levels[r] -= sign * column[r] * distance;
    if (row == SP_NONE) {
        if (!slack)
            result->signs[entering] = -sign;
        return;
    }
    if (result->basic[row] != SP_NONE)
        result->signs[result->basic[row]] = sign * column[row] > 0 ? 1 : -1;
    result->basic[row] = slack ? SP_NONE : entering;
    result->levels[row] = sign > 0 ? distance : sub->most[entering] - distance;
    if (!slack)
        result->signs[entering] = 0;
    pivot(table, row, column,
          slack ? -result->prices[entering - sub->count] : result->gains[entering]);
}

double sp_surrogate_solve(sp_surrogate *result, const sp_subproblem *sub, const double *free,
                          uint64_t *ticks) {
    tableau table = {.sub = sub, .result = result, .size = sub->dimensions};
    for (size_t d = 0; d < table.size; d++) {
        table.inverse[d][d] = 1;
        result->levels[d] = free[d];
        result->basic[d] = SP_NONE;
        result->prices[d] = 0;
    }
    double largest = 0;
    for (size_t j = 0; j < sub->count; j++) {
        result->signs[j] = 1;
        largest = SP_MAX(largest, sub->values[j]);
    }
    compute_gains(result, sub);
    for (int steps = 0; steps < SP_SURROGATE_STEPS; steps++) {
        size_t entering = choose_entering(result, sub, 1e-6 * largest);
        *ticks += 40 + sub->count;
        if (entering == SP_NONE)
            break;
        step(&table, entering);
    }
    double bound = 0;
    for (size_t d = 0; d < table.size; d++) {
        /* A tiny price puts the smaller of two like items first. */
        result->prices[d] = result->prices[d] > 1e-7 * largest ? result->prices[d] : 1e-7 * largest;
        bound += result->prices[d] * free[d];
    }
    compute_gains(result, sub);
    for (size_t j = 0; j < sub->count; j++)
        bound += result->gains[j] > 0 ? result->gains[j] * sub->most[j] : 0;
    return bound;
}
