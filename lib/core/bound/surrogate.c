/* A simplex with bounded variables. Any prices give a valid bound, so it may stop at any time. */
#include "bound/knapsack_items.h"

#define TOLERANCE 1e-9
#define MOST_STEPS 200

typedef struct tableau {
    const sp_goods *goods;
    sp_surrogate *result;
    size_t size;
    double inverse[SP_DIMENSIONS][SP_DIMENSIONS];
} tableau;

SP_HOT static void compute_gains(sp_surrogate *result, const sp_goods *goods) {
    double *restrict gains = result->gains;
    size_t count = goods->count;
    for (size_t j = 0; j < count; j++)
        gains[j] = goods->values[j];
    for (size_t d = 0; d < goods->dimensions; d++) {
        const double *restrict needs = goods->needs[d];
        double price = result->prices[d];
        for (size_t j = 0; price != 0 && j < count; j++)
            gains[j] -= price * needs[j];
    }
}

/* A good to raise from 0 (sign 1) or lower from its most (sign -1); past them, the slacks. */
static size_t choose_entering(const sp_surrogate *result, const sp_goods *goods, double least) {
    size_t entering = SP_NONE;
    for (size_t j = 0; j < goods->count; j++) {
        double gain = result->gains[j] * result->signs[j];
        if (gain > least) {
            least = gain;
            entering = j;
        }
    }
    for (size_t d = 0; d < goods->dimensions; d++) {
        if (-result->prices[d] > least) {
            least = -result->prices[d];
            entering = goods->count + d;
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
    compute_gains(result, table->goods);
}

static void step(tableau *table, size_t entering) {
    const sp_goods *goods = table->goods;
    sp_surrogate *result = table->result;
    bool slack = entering >= goods->count;
    double sign = slack ? 1 : result->signs[entering];
    double column[SP_DIMENSIONS] = {0};
    double distance = slack ? 1e30 : goods->most[entering];
    size_t row = SP_NONE;
    for (size_t r = 0; r < table->size; r++) {
        for (size_t d = 0; d < table->size; d++)
            column[r] += table->inverse[r][d] * (slack ? (double)(d + goods->count == entering)
                                                       : goods->needs[d][entering]);
        double rate = sign * column[r];
        double capacity = rate > 0 ? result->levels[r]
                          : result->basic[r] == SP_NONE
                              ? 1e60
                              : goods->most[result->basic[r]] - result->levels[r];
        rate = rate < 0 ? -rate : rate;
        if (rate > TOLERANCE && capacity < distance * rate) {
            distance = SP_MAX(capacity, 0) / rate;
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
    result->levels[row] = sign > 0 ? distance : goods->most[entering] - distance;
    if (!slack)
        result->signs[entering] = 0;
    pivot(table, row, column,
          slack ? -result->prices[entering - goods->count] : result->gains[entering]);
}

double sp_surrogate_solve(sp_surrogate *result, const sp_goods *goods, const double *free,
                          uint64_t *ticks) {
    tableau table = {.goods = goods, .result = result, .size = goods->dimensions};
    for (size_t d = 0; d < table.size; d++) {
        table.inverse[d][d] = 1;
        result->levels[d] = free[d];
        result->basic[d] = SP_NONE;
        result->prices[d] = 0;
    }
    double largest = 0;
    for (size_t j = 0; j < goods->count; j++) {
        result->signs[j] = 1;
        largest = SP_MAX(largest, goods->values[j]);
    }
    compute_gains(result, goods);
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        size_t entering = choose_entering(result, goods, 1e-6 * largest);
        *ticks += 40 + goods->count;
        if (entering == SP_NONE)
            break;
        step(&table, entering);
    }
    double bound = 0;
    for (size_t d = 0; d < table.size; d++) {
        /* A trace of a price puts the smaller of two like goods first. */
        result->prices[d] = result->prices[d] > 1e-7 * largest ? result->prices[d] : 1e-7 * largest;
        bound += result->prices[d] * free[d];
    }
    compute_gains(result, goods);
    for (size_t j = 0; j < goods->count; j++)
        bound += result->gains[j] > 0 ? result->gains[j] * goods->most[j] : 0;
    return bound;
}
