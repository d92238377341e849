/* Gangs: whole or not at all, and within one domain. */
#include "pack/sequential_pattern.h"
#include "pack/tuning.h"
#include "plan/domains.h"

/* A max_per_node counts workloads by id, so a gang with one is like no other. */
static uint64_t likeness(const sp_work *work, size_t index) {
    const sp_gang *gang = &work->gangs[index];
    for (size_t m = gang->first_member; m < gang->first_member + gang->member_count; m++)
        if (work->members[m].max_per_node != SP_UNLIMITED)
            return sp_fingerprint(gang->fingerprint, index);
    return gang->fingerprint;
}

void sp_gangs_open(sp_stage *stage) {
    sp_arena *arena = stage->model->arena;
    size_t count = stage->work->gang_count;
    sp_no_good *no_goods = SP_NEW(arena, sp_no_good, count);
    sp_names kinds = {0};
    stage->no_goods = SP_NEW(arena, sp_no_good *, count);
    for (size_t g = 0; g < count; g++)
        stage->no_goods[g] =
            &no_goods[sp_fingerprints_put(arena, &kinds, likeness(stage->work, g))];
    stage->vacant = count ? sp_packing_new(stage->packer) : NULL;
    stage->domain_indexes = SP_NEW(arena, struct sp_domain_index *, stage->model->labels.count + 1);
    stage->spare_clones = SP_NEW(arena, size_t, stage->model->first_clone);
}

static sp_no_good *no_good_of(const sp_stage *stage, size_t gang) {
    sp_no_good *no_good = stage->no_goods[gang];
    if (no_good->epoch != stage->epoch)
        *no_good = (sp_no_good){no_good->tried_alone, no_good->fits_alone, stage->epoch, 0, false};
    return no_good;
}

bool sp_gang_waits(const sp_stage *stage, size_t gang) {
    return stage->possible[gang] && !stage->admitted[gang] &&
           (sp_gang_chooses_domain(&stage->work->gangs[gang]) || !no_good_of(stage, gang)->refused);
}

void sp_gang_want(sp_stage *stage, size_t gang, sp_domain_choice choice, int times) {
    const sp_gang *asked = &stage->work->gangs[gang];
    if (choice.one_node && asked->copies)
        sp_packing_want(stage->packing, stage->model->item_of[asked->composite], times);
    sp_gang_confine(stage, asked, choice);
    for (size_t m = asked->first_member; m < asked->first_member + asked->member_count; m++) {
        const sp_member *member = &stage->work->members[m];
        if (!choice.one_node && member->count)
            sp_packing_want(stage->packing, stage->model->item_of[member->shape],
                            times * member->count);
    }
}

static bool place_at(sp_stage *stage, size_t gang, sp_domain_choice choice) {
    sp_packing *packing = stage->packing;
    size_t first_group = packing->groups.count;
    sp_heuristic style = {.values = stage->packer->values, .size_bias = 1};
    if (!packing->open_count)
        style.only = choice.eligible;
    sp_gang_want(stage, gang, choice, 1);
    if (style.only.offers && first_group > SP_GANG_NODES_TRIED) {
        sp_heuristic quick = style;
        quick.most_tried = SP_GANG_NODES_TRIED;
        sp_greedy(packing, quick);
    }
    sp_greedy(packing, style);
    if (!packing->open_count)
        sp_downsize(packing, first_group);
    return !packing->open_count;
}

/* The lowest priority among the types that were bought since the first group. */
static int last_tier_since(const sp_stage *stage, size_t first_group) {
    const sp_instance *instance = &stage->model->instance;
    int tier = 0;
    for (size_t g = first_group; g < stage->packing->groups.count; g++)
        if (stage->packing->groups.at[g].count)
            tier = SP_MAX(
                tier,
                instance->offers[instance->bins[stage->packing->groups.at[g].pattern->bin].offer]
                    .tier);
    return tier;
}

/* Places the gang at its cheapest domain, or with `any` at its first, and moves no other work. */
static bool place(sp_stage *stage, size_t gang, size_t *full, bool any, sp_domain_choice *best) {
    sp_packing *packing = stage->packing;
    sp_packing_commit(packing);
    sp_wide before = packing->score.cost;
    size_t first_group = packing->groups.count;
    sp_wide least = -1;
    int least_tier = 0;
    sp_domain_walk walk = sp_domains_walk(stage, &stage->work->gangs[gang], full);
    for (sp_domain_choice choice; sp_domains_next(&walk, &choice);) {
        bool placed = place_at(stage, gang, choice);
        if (placed && (any || packing->score.cost == before)) {
            *best = choice;
            return true;
        }
        int tier = last_tier_since(stage, first_group);
        if (placed && (least < 0 || tier < least_tier ||
                       (tier == least_tier && packing->score.cost < least))) {
            *best = choice;
            least = packing->score.cost;
            least_tier = tier;
        }
        sp_packing_rollback(packing, 0);
        sp_domain_leave(stage, choice);
    }
    if (least < 0 || place_at(stage, gang, *best))
        return least >= 0;
    sp_packing_rollback(packing, 0);
    sp_domain_leave(stage, *best);
    return false;
}

/* Places the gang at the first domain where other work can make room for it. */
static bool place_by_repacking(sp_stage *stage, size_t gang, sp_domain_choice *choice) {
    sp_domain_walk walk = sp_domains_walk(stage, &stage->work->gangs[gang], NULL);
    while (!sp_packer_spent(stage->packer, stage->minimiser->last_tick) &&
           sp_domains_next(&walk, choice)) {
        sp_packing_assign(stage->spare, stage->packing);
        if (!place_at(stage, gang, *choice))
            sp_minimise(stage->minimiser, stage->packing, SCALEPLAN_EFFORT_FAST, true);
        if (!stage->packing->open_count)
            return true;
        sp_packing_assign(stage->packing, stage->spare);
        sp_domain_leave(stage, *choice);
    }
    return false;
}

/* Whether the gang could be placed if no other work were. */
static bool fits_alone(sp_stage *stage, size_t gang) {
    sp_no_good *no_good = stage->no_goods[gang];
    if (no_good->tried_alone)
        return no_good->fits_alone;
    sp_packing *shared = stage->packing;
    sp_domain_choice choice = {.offer = SP_NONE};
    stage->packing = stage->vacant;
    no_good->tried_alone = true;
    no_good->fits_alone =
        place(stage, gang, NULL, true, &choice) || place_by_repacking(stage, gang, &choice);
    if (no_good->fits_alone) {
        sp_packing_empty(stage->packing);
        sp_gang_want(stage, gang, choice, -1);
        sp_domain_leave(stage, choice);
    }
    /* So that it keeps no pattern of a replica that may be dropped. */
    sp_packing_commit(stage->packing);
    stage->packing = shared;
    return no_good->fits_alone;
}

bool sp_gang_admit(sp_stage *stage, size_t gang, bool repack) {
    sp_no_good *no_good = no_good_of(stage, gang);
    sp_domain_choice *choice = &stage->choices[gang];
    bool chooses = sp_gang_chooses_domain(&stage->work->gangs[gang]);
    bool placed = !no_good->refused && place(stage, gang, &no_good->full, !chooses, choice);
    if (!placed && repack && chooses)
        stage->possible[gang] = fits_alone(stage, gang);
    if (!placed && repack && stage->possible[gang] && !no_good->refused) {
        placed = place_by_repacking(stage, gang, choice);
        stage->epoch += placed;
    }
    no_good->refused = !placed;
    if (placed)
        sp_domain_keep(stage, *choice);
    sp_packing_commit(stage->packing);
    return stage->admitted[gang] = placed;
}

static void take_apart(sp_stage *stage, size_t gang) {
    sp_packing *packing = stage->packing;
    for (size_t g = 0; g < packing->groups.count; g++) {
        const sp_pattern *pattern = packing->groups.at[g].pattern;
        for (size_t p = 0; p < pattern->entry_count && packing->groups.at[g].count; p++)
            if (stage->work->shapes[stage->model->shape_of[pattern->entries[p].item]].gang == gang)
                sp_packing_take(packing, g, packing->groups.at[g].count);
    }
}

/* A move that costs the same is kept too: it may let the next gang join this one. */
static void try_moving(sp_stage *stage, size_t index, size_t turn) {
    const sp_gang *gang = &stage->work->gangs[index];
    sp_mark mark = sp_arena_mark(stage->packer->scratch);
    sp_domain_choice old = stage->choices[index];
    SP_VECTOR(sp_domain_choice) choices = {0};
    sp_domain_walk walk = sp_domains_walk(stage, gang, NULL);
    for (sp_domain_choice next; choices.count <= turn && sp_domains_next(&walk, &next);)
        SP_PUSH(stage->packer->scratch, choices, next);
    sp_domain_choice choice = choices.count ? choices.at[turn % choices.count] : old;
    sp_arena_rewind(stage->packer->scratch, mark);
    if (choice.domain != old.domain) {
        sp_packing_assign(stage->spare, stage->packing);
        take_apart(stage, index);
        sp_gang_want(stage, index, old, -1);
        place_at(stage, index, choice);
        sp_minimise(stage->minimiser, stage->packing, stage->effort - 1, true);
        if (sp_score_order(stage->packing->score, stage->spare->score) <= 0) {
            stage->choices[index] = choice;
            sp_domain_keep(stage, choice);
            return;
        }
        sp_packing_assign(stage->packing, stage->spare);
        sp_domain_leave(stage, choice);
    }
    sp_gang_confine(stage, gang, old);
}

void sp_gangs_move(sp_stage *stage) {
    if (stage->effort == SCALEPLAN_EFFORT_FAST)
        return;
    size_t turns = stage->effort == SCALEPLAN_EFFORT_THOROUGH ? 4 * SP_GANG_MOVES : SP_GANG_MOVES;
    uint64_t work = sp_packer_work(stage->packer);
    uint64_t deadline =
        work + turns * SP_GANG_MOVE_TICKS +
        (stage->effort == SCALEPLAN_EFFORT_THOROUGH ? work : SP_MIN(work, SP_MOST_GANG_MOVE_TICKS));
    for (size_t turn = 0; turn < turns; turn++) {
        for (size_t k = 0; k < stage->work->gang_count; k++) {
            size_t gang = stage->work->gang_order[k];
            if (!stage->packing->score.cost || sp_packer_spent(stage->packer, deadline))
                return;
            if (stage->admitted[gang] && sp_gang_chooses_domain(&stage->work->gangs[gang]))
                try_moving(stage, gang, turn);
        }
    }
}
