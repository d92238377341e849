/* The domains of the gangs of a small problem, chosen together by branch and bound. Each level of
 * the tree confines one more gang, and the gangs below it may spread over all domains, which is a
 * relaxation: if that packing fails or costs too much, so does every choice below. */
#include "plan/domains.h"

typedef struct domain_tree {
    sp_stage *stage;
    SP_VECTOR(size_t) gangs;
    sp_domain_choice *path; /* by level */
    uint64_t deadline;
    sp_wide bound; /* the least of the closed branches'; -1 before the first */
} domain_tree;

bool sp_domains_are_searched(const sp_stage *stage) {
    bool any = false;
    for (size_t g = 0; g < stage->work->gang_count; g++) {
        const sp_gang *gang = &stage->work->gangs[g];
        if (!stage->possible[g] || !sp_gang_chooses_domain(gang))
            continue;
        if (!gang->label)
            return false;
        any = true;
    }
    return any && stage->model->instance.item_count <= SP_DOMAIN_SEARCH_ITEMS;
}

static void close_branch(domain_tree *tree, sp_wide bound) {
    tree->bound = tree->bound < 0 ? bound : SP_MIN(tree->bound, bound);
}

/* `bound` is the parent's. */
static void explore(domain_tree *tree, size_t level, sp_wide bound) {
    sp_stage *stage = tree->stage;
    sp_packing *best = stage->packing;
    sp_packing *trial = stage->spare;
    bool enough = stage->effort == SCALEPLAN_EFFORT_FAST && !best->open_count;
    if (enough || sp_packing_meets(best, bound) || sp_packer_spent(stage->packer, tree->deadline)) {
        close_branch(tree, bound);
        return;
    }
    sp_packing_assign(trial, best);
    sp_packing_empty(trial);
    sp_wide own = sp_minimise(stage->minimiser, trial,
                              SP_MIN(stage->effort, SCALEPLAN_EFFORT_BALANCED), true);
    bound = SP_MAX(bound, own);
    if (trial->open_count && stage->minimiser->infeasible)
        return;
    if (trial->open_count || sp_score_order(trial->score, best->score) >= 0 ||
        level == tree->gangs.count) {
        if (!trial->open_count && sp_packing_keep_better(best, trial))
            for (size_t k = 0; k < level; k++)
                stage->choices[tree->gangs.at[k]] = tree->path[k];
        close_branch(tree, bound);
        return;
    }
    const sp_gang *gang = &stage->work->gangs[tree->gangs.at[level]];
    sp_domain_walk walk = sp_domains_walk(stage, gang, NULL);
    while (sp_domains_next(&walk, &tree->path[level])) {
        sp_gang_confine(stage, gang, tree->path[level]);
        explore(tree, level + 1, bound);
    }
}

sp_wide sp_search_domains(sp_stage *stage) {
    sp_arena *arena = stage->model->arena;
    const sp_gang *gangs = stage->work->gangs;
    domain_tree tree = {.stage = stage, .bound = -1};
    tree.deadline =
        sp_packer_work(stage->packer) +
        (uint64_t)SP_DOMAIN_SEARCH_TICKS * (stage->effort == SCALEPLAN_EFFORT_THOROUGH ? 10 : 1);
    tree.path = SP_NEW(arena, sp_domain_choice, stage->work->gang_count);
    for (size_t k = 0; k < stage->work->gang_count; k++) {
        size_t g = stage->work->gang_order[k];
        if (!stage->admitted[g] || !sp_gang_chooses_domain(&gangs[g]))
            continue;
        SP_PUSH(arena, tree.gangs, g);
        sp_gang_confine(stage, &gangs[g], sp_gang_anywhere(&gangs[g]));
    }
    explore(&tree, 0, 0);
    if (stage->packing->open_count)
        return -1;
    for (size_t k = 0; k < tree.gangs.count; k++)
        sp_gang_confine(stage, &gangs[tree.gangs.at[k]], stage->choices[tree.gangs.at[k]]);
    stage->epoch++;
    /* Some branch holds the packing, so none closed is as much a fault as too high a bound. */
    assert(tree.bound >= 0);
    return sp_checked_bound(tree.bound, stage->packing->score.cost);
}
