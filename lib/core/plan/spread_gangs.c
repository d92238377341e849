/* SPREAD is a preference: its bundles move apart only onto nodes that are there anyway. */
#include "pack/tuning.h"
#include "plan/stage.h"

static int64_t bundles_in(const sp_stage *stage, const sp_pattern *pattern, size_t gang,
                          size_t *item) {
    int64_t count = 0;
    for (size_t p = 0; p < pattern->entry_count; p++) {
        const sp_shape *shape =
            &stage->work->shapes[stage->model->shape_of[pattern->entries[p].item]];
        if (shape->gang == gang && !shape->composite) {
            count += pattern->entries[p].count;
            *item = pattern->entries[p].item;
        }
    }
    stage->packer->ticks += 10;
    return count;
}

static bool joins(sp_stage *stage, size_t item) {
    sp_open_bin *open_bin = &stage->packer->open_bin;
    const sp_instance *instance = open_bin->instance;
    return sp_bin_admits(instance, &instance->bins[open_bin->bin], &instance->items[item]) &&
           sp_open_bin_add(open_bin, item, 1);
}

/* Leaves the open bin holding a node without the gang, plus the item. Returns the group that the
 * node is taken from, which is the number of groups for an empty node, or SP_NONE. */
static size_t find_other_node(sp_stage *stage, size_t gang, size_t item) {
    sp_packing *packing = stage->packing;
    const sp_instance *instance = &stage->model->instance;
    for (size_t b = 0; b < instance->bin_count; b++) {
        bool free = stage->model->origins[instance->bins[b].offer].role <= SP_COMING;
        stage->packer->ticks += 10;
        if (!(free ? sp_packing_slots(packing, b) : sp_packing_spare(packing, b)))
            continue;
        sp_open_bin_reset(&stage->packer->open_bin, b);
        if (joins(stage, item))
            return packing->groups.count;
    }
    for (size_t g = 0, unused = 0; g < packing->groups.count; g++) {
        const sp_pattern *pattern = packing->groups.at[g].pattern;
        if (!packing->groups.at[g].count || bundles_in(stage, pattern, gang, &unused) ||
            !sp_dense_fits(instance, instance->items[item].need, pattern->free))
            continue;
        sp_open_bin_restore(&stage->packer->open_bin, pattern, NULL);
        if (joins(stage, item))
            return g;
    }
    return SP_NONE;
}

static void move_one(sp_stage *stage, size_t group, size_t gang, uint64_t deadline) {
    sp_packing *packing = stage->packing;
    sp_packer *packer = stage->packer;
    const sp_pattern *pattern = packing->groups.at[group].pattern;
    size_t item = 0;
    while (packing->groups.at[group].count && bundles_in(stage, pattern, gang, &item) > 1 &&
           !sp_packer_spent(packer, deadline)) {
        size_t other = find_other_node(stage, gang, item);
        if (other == SP_NONE)
            return;
        sp_mark mark = sp_arena_mark(packer->scratch);
        const sp_pattern *joined = sp_open_bin_pattern(&packer->open_bin, packer->scratch);
        if (other < packing->groups.count)
            sp_packing_take(packing, other, 1);
        sp_packing_take(packing, group, 1);
        sp_packing_place(packing, joined, 1);
        sp_open_bin_restore(&packer->open_bin, pattern, packing->left);
        sp_packing_place(packing, sp_open_bin_pattern(&packer->open_bin, packer->scratch), 1);
        sp_arena_rewind(packer->scratch, mark);
    }
}

void sp_spread_gangs(sp_stage *stage) {
    sp_packing *packing = stage->packing;
    uint64_t deadline = sp_packer_work(stage->packer) + SP_SPREAD_GANG_TICKS;
    for (size_t g = 0; stage->work->gang_count && g < packing->groups.count; g++) {
        const sp_pattern *pattern = packing->groups.at[g].pattern;
        for (size_t p = 0; p < pattern->entry_count; p++) {
            size_t gang =
                stage->work->shapes[stage->model->shape_of[pattern->entries[p].item]].gang;
            if (gang != SP_NONE && stage->work->gangs[gang].strategy == SCALEPLAN_STRATEGY_SPREAD)
                move_one(stage, g, gang, deadline);
        }
    }
    sp_packing_commit(packing);
}
