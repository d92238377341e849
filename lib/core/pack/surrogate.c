/* A simplex with bounded variables. Any prices give a valid bound, so it may stop at any time. */
#include "pack/surrogate.h"

#define TOLERANCE 1e-9
#define MOST_STEPS 200

typedef struct tableau {
    size_t size;
    double inverse[SP_DIMENSIONS][SP_DIMENSIONS];
    double level[SP_DIMENSIONS];
    size_t basic[SP_DIMENSIONS]; /* a good, or SP_NONE for a slack */
} tableau;

SP_HOT static void compute_gains(sp_goods *goods) {
    double *restrict gains = goods->gains;
    size_t count = goods->count;
    for (size_t j = 0; j < count; j++)
        gains[j] = goods->values[j];
    for (size_t d = 0; d < goods->dimensions; d++) {
        const double *restrict needs = goods->needs[d];
        double price = goods->prices[d];
        for (size_t j = 0; price != 0 && j < count; j++)
            gains[j] -= price * needs[j];
    }
}

/* A good to raise from 0 (sign 1) or lower from its most (sign -1); past them, the slacks. */
static size_t choose_entering(const sp_goods *goods, double least) {
    size_t entering = SP_NONE;
    for (size_t j = 0; j < goods->count; j++) {
        double gain = goods->gains[j] * goods->signs[j];
        if (gain > least) {
            least = gain;
            entering = j;
        }
    }
    for (size_t d = 0; d < goods->dimensions; d++) {
        if (-goods->prices[d] > least) {
            least = -goods->prices[d];
            entering = goods->count + d;
        }
    }
    return entering;
}

static void pivot(tableau *table, sp_goods *goods, size_t row, const double *column, double gain) {
    for (size_t d = 0; d < table->size; d++) {
        double scaled = table->inverse[row][d] / column[row];
        for (size_t r = 0; r < table->size; r++)
            table->inverse[r][d] -= scaled * column[r];
        table->inverse[row][d] = scaled;
        goods->prices[d] += gain * scaled;
    }
    compute_gains(goods);
}

static void step(tableau *table, sp_goods *goods, size_t entering) {
    bool slack = entering >= goods->count;
    double sign = slack ? 1 : goods->signs[entering];
    double column[SP_DIMENSIONS] = {0};
    double distance = slack ? 1e30 : goods->most[entering];
    size_t row = SP_NONE;
    for (size_t r = 0; r < table->size; r++) {
        for (size_t d = 0; d < table->size; d++)
            column[r] += table->inverse[r][d] * (slack ? (double)(d + goods->count == entering)
                                                       : goods->needs[d][entering]);
        double rate = sign * column[r];
        double room = rate > 0                     ? table->level[r]
                      : table->basic[r] == SP_NONE ? 1e60
                                                   : goods->most[table->basic[r]] - table->level[r];
        rate = rate < 0 ? -rate : rate;
        if (rate > TOLERANCE && room < distance * rate) {
            distance = SP_MAX(room, 0) / rate;
            row = r;
        }
    }
    for (size_t r = 0; r < table->size; r++)
        table->level[r] -= sign * column[r] * distance;
    if (row == SP_NONE) {
        if (!slack)
            goods->signs[entering] = -sign;
        return;
    }
    if (table->basic[row] != SP_NONE)
        goods->signs[table->basic[row]] = sign * column[row] > 0 ? 1 : -1;
    table->basic[row] = slack ? SP_NONE : entering;
    table->level[row] = sign > 0 ? distance : goods->most[entering] - distance;
    if (!slack)
        goods->signs[entering] = 0;
    pivot(table, goods, row, column,
          slack ? -goods->prices[entering - goods->count] : goods->gains[entering]);
}

double sp_surrogate(sp_goods *goods, uint64_t *ticks) {
    tableau table = {.size = goods->dimensions};
    for (size_t d = 0; d < table.size; d++) {
        table.inverse[d][d] = table.level[d] = 1;
        table.basic[d] = SP_NONE;
        goods->prices[d] = 0;
    }
    double largest = 0;
    for (size_t j = 0; j < goods->count; j++) {
        goods->signs[j] = 1;
        largest = SP_MAX(largest, goods->values[j]);
    }
    compute_gains(goods);
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        size_t entering = choose_entering(goods, 1e-6 * largest);
        *ticks += 40 + goods->count;
        if (entering == SP_NONE)
            break;
        step(&table, goods, entering);
    }
    double bound = 0;
    for (size_t d = 0; d < table.size; d++) {
        goods->prices[d] = goods->prices[d] > 0 ? goods->prices[d] : 0;
        bound += goods->prices[d];
    }
    compute_gains(goods);
    for (size_t j = 0; j < goods->count; j++)
        bound += goods->gains[j] > 0 ? goods->gains[j] * goods->most[j] : 0;
    return bound;
}
