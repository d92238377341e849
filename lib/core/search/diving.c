/* A diving heuristic (Sadykov, Vanderbeck, Pessoa, Tahiri and Uchoa, "Primal heuristics for branch
 * and price: the assets of diving methods", 2019): place the whole nodes of the LP's solution, or
 * else round its largest fractions up, and solve again for the rest. */
#include "base/sort.h"
#include "pack/sequential_pattern.h"
#include "search/search.h"

#include <math.h>

#define NEARLY 1e-3

static int64_t place_up_to(sp_packing *packing, const sp_pattern *pattern, double most) {
    int64_t count =
        SP_MIN(sp_packing_repeats(packing, pattern), sp_packing_slots(packing, pattern->bin));
    count = (double)count > most ? (int64_t)most : count;
    if (count)
        sp_packing_place(packing, pattern, count);
    return count;
}

static bool fix_whole(sp_packing *packing, const sp_relaxation *relaxation) {
    bool any = false;
    for (size_t p = 0; p < relaxation->patterns.count; p++) {
        const sp_lp_pattern *pattern = &relaxation->patterns.at[p];
        if (pattern->level >= 1 - NEARLY)
            any |= place_up_to(packing, pattern->pattern, floor(pattern->level + NEARLY)) != 0;
    }
    return any;
}

static bool round_up(sp_packing *packing, const sp_relaxation *relaxation, sp_diving diving) {
    sp_packer *packer = packing->packer;
    sp_mark mark = sp_arena_mark(packer->scratch);
    size_t count = 0;
    double nodes = 0;
    for (; count < relaxation->patterns.count && relaxation->patterns.at[count].level > NEARLY;
         count++)
        nodes += relaxation->patterns.at[count].level;
    double *keys = SP_NEW(packer->scratch, double, count);
    for (size_t p = 0; p < count; p++)
        keys[p] = relaxation->patterns.at[p].level + diving.noise * sp_random_fraction(packer);
    const size_t *order = sp_sorted_by_key(packer->scratch, count, keys);
    int64_t placed = 0;
    for (size_t k = 0; k < count && (double)placed <= diving.stride * nodes; k++) {
        const sp_lp_pattern *pattern = &relaxation->patterns.at[order[k]];
        if (placed && pattern->level < 0.5)
            break;
        placed += place_up_to(packing, pattern->pattern, 1);
    }
    sp_arena_rewind(packer->scratch, mark);
    return placed != 0;
}

static bool is_beaten(const sp_packing *packing, const sp_relaxation *relaxation, sp_score rival) {
    double rival_missing = (double)(rival.missing + rival.optional_missing);
    if (rival_missing > 0)
        return false;
    return relaxation->missing > 0.5 ||
           (double)packing->score.cost + relaxation->cost > (double)rival.cost * (1 + 1e-5) + 1;
}

bool sp_dive(sp_packing *packing, sp_relaxation *relaxation, sp_diving diving) {
    size_t first_group = packing->groups.count;
    while (packing->open_count) {
        if (is_beaten(packing, relaxation, diving.rival))
            return false;
        if (!fix_whole(packing, relaxation) && !round_up(packing, relaxation, diving))
            break;
        if (!packing->open_count || sp_packer_spent(packing->packer, diving.pricing.deadline) ||
            !sp_relaxation_solve(relaxation, packing, diving.pricing))
            break;
    }
    sp_greedy(packing, (sp_heuristic){.values = packing->packer->values, .size_bias = 1});
    sp_downsize(packing, first_group);
    return true;
}
