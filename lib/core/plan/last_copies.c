/* A plan serves all that the limits allow, whatever the last copies cost. To see whether they cost
 * far more than the rest, the greedy packs the same work twice: with the limits lifted, and by
 * price alone within them, leaving a few copies out. Both are packings, not estimates. */
#include "base/sort.h"
#include "model/objective.h"
#include "pack/sequential_pattern.h"
#include "plan/stage.h"

typedef struct launches {
    sp_wide price;
    int64_t copies;
} launches;

static const sp_origin *origin_of(const sp_stage *stage, const sp_pattern *pattern) {
    return &stage->model->origins[stage->model->instance.bins[pattern->bin].offer];
}

static const sp_shape *shape_of(const sp_stage *stage, size_t item) {
    return &stage->work->shapes[stage->model->shape_of[item]];
}

static int64_t copies_in(const sp_pattern *pattern) {
    int64_t copies = 0;
    for (size_t p = 0; p < pattern->entry_count; p++)
        copies += pattern->entries[p].count;
    return copies;
}

static launches launches_of(const sp_stage *stage, const sp_packing *packing) {
    launches sum = {0};
    for (size_t o = 0; o < stage->model->instance.offer_count; o++)
        if (stage->model->origins[o].role == SP_LAUNCHABLE)
            sum.price += stage->model->origins[o].price * packing->bought[o];
    for (size_t g = 0; g < packing->groups.count; g++) {
        sp_group group = packing->groups.at[g];
        if (group.count && origin_of(stage, group.pattern)->role == SP_LAUNCHABLE)
            sum.copies += group.count * copies_in(group.pattern);
    }
    return sum;
}

static void pack(sp_packing *packing) {
    sp_greedy(packing,
              (sp_heuristic){.values = packing->packer->values, .size_bias = SP_PLAIN_BIAS});
    sp_downsize(packing, 0);
    sp_packing_commit(packing);
}

/* The limits that the packing passes, and by how much. */
static void list_passed(const sp_stage *stage, const sp_packing *packing, sp_arena *arena,
                        sp_last_copies *found) {
    const sp_model *model = stage->model;
    const sp_limits *limits = &model->rules->limits;
    sp_wide *charged = SP_COPY(model->arena, sp_wide, packing->charged, limits->count);
    bool *added_to = SP_NEW(model->arena, bool, limits->count);
    for (size_t o = 0; o < model->instance.offer_count; o++) {
        if (!packing->bought[o] || model->origins[o].role != SP_LAUNCHABLE)
            continue;
        size_t t = model->origins[o].type;
        for (size_t c = 0; c < limits->of_types[t].count; c++) {
            size_t row = limits->of_types[t].at[c].row;
            added_to[row] = true;
            /* The model counts a max that only launches add to in the offer's own row. */
            charged[row] = charged[row] ? charged[row] : packing->bought[o];
        }
        sp_limit stock = {.kind = SP_LIMIT_AVAILABLE, .name = model->rules->cluster->types[t].name};
        if (packing->bought[o] > model->supply->available[t])
            SP_PUSH(arena, found->raises,
                    (sp_raise){stock, packing->bought[o] - model->supply->available[t]});
    }
    for (size_t row = 0; row < limits->count; row++) {
        sp_wide more = charged[row] - model->instance.rows[row].capacity;
        if (added_to[row] && more > 0)
            SP_PUSH(arena, found->raises, (sp_raise){limits->at[row], more});
    }
}

/* False unless it places all the work. */
static bool pack_without_limits(sp_stage *stage, sp_arena *arena, sp_last_copies *found) {
    sp_packing_assign(stage->spare, stage->packing);
    stage->packer->instance = sp_objective_without_limits(stage->model);
    pack(stage->spare);
    stage->packer->instance = &stage->model->instance;
    found->cost_if_raised = launches_of(stage, stage->spare).price;
    list_passed(stage, stage->spare, arena, found);
    return !stage->spare->open_count && found->raises.count;
}

/* Only demands of the lowest priorities may be left out: as few priorities as hold the allowed
 * share of the copies. Marks those as optional, and packs them after the rest. */
static bool pack_lowest_last(sp_stage *stage) {
    sp_packing *packing = stage->packing;
    sp_instance *instance = &stage->model->instance;
    int64_t *wanted = SP_COPY(stage->model->arena, int64_t, packing->wanted, instance->item_count);
    int64_t lacking = sp_packing_missing(packing) / SP_LAST_COPIES_SHARE;
    size_t first = instance->item_count;
    while (first && (lacking > 0 || first == instance->item_count ||
                     shape_of(stage, first - 1)->priority == shape_of(stage, first)->priority)) {
        if (shape_of(stage, --first)->of_gangs)
            continue;
        lacking -= wanted[first];
        sp_packing_want(packing, first, -wanted[first]);
        instance->items[first].optional = true;
    }
    pack(packing);
    for (size_t i = first; i < instance->item_count; i++)
        if (instance->items[i].optional)
            sp_packing_want(packing, i, wanted[i]);
    if (!packing->score.missing)
        pack(packing);
    return !packing->score.missing;
}

/* 0 unless the node may go, and costs far more than its copies would on the types that suit them.
 */
static double price_per_copy(const sp_stage *stage, const sp_pattern *pattern) {
    const sp_instance *instance = &stage->model->instance;
    const sp_offer *offer = sp_offer_of(instance, pattern->bin);
    bool goes = origin_of(stage, pattern)->role == SP_LAUNCHABLE &&
                sp_offer_is_single(instance, offer) &&
                offer->weight > SP_WASTEFUL_NODE * sp_pattern_value(pattern, stage->packer->values);
    for (size_t p = 0; p < pattern->entry_count; p++)
        goes &= instance->items[pattern->entries[p].item].optional;
    return goes ? (double)origin_of(stage, pattern)->price / (double)copies_in(pattern) : 0;
}

/* Whether the copies beyond `rest` are few and dear, and the limits are the main cause. */
static bool stands_out(launches rest, int64_t last, sp_wide cost, sp_wide cost_if_raised) {
    double extra = (double)(cost - rest.price);
    return last > 0 && last * SP_LAST_COPIES_SHARE <= rest.copies && rest.price > 0 &&
           extra >= SP_LAST_COPIES_EXTRA * (double)rest.price &&
           extra * (double)rest.copies >=
               SP_LAST_COPIES_RATIO * (double)rest.price * (double)last &&
           2 * (double)(cost - cost_if_raised) >= extra;
}

/* Takes wasteful nodes away, the dearest for each copy first, as far as the rest stands out. */
static bool leave_out_dearest(sp_stage *stage, sp_wide cost, sp_wide cost_if_raised) {
    sp_packing *packing = stage->packing;
    size_t count = packing->groups.count;
    double *keys = SP_NEW(stage->model->arena, double, count);
    for (size_t g = 0; g < count; g++)
        if (packing->groups.at[g].count)
            keys[g] = price_per_copy(stage, packing->groups.at[g].pattern);
    const size_t *order = sp_sorted_by_key(stage->model->arena, count, keys);
    launches rest = launches_of(stage, packing);
    size_t mark = SP_NONE;
    for (size_t k = 0;; k++) {
        if (stands_out(rest, sp_packing_missing(packing), cost, cost_if_raised))
            mark = sp_packing_mark(packing);
        if (k == count || !(keys[order[k]] > 0))
            break;
        sp_group group = packing->groups.at[order[k]];
        if (keys[order[k]] * (double)rest.copies < SP_WASTEFUL_NODE * (double)rest.price)
            break;
        rest.price -= origin_of(stage, group.pattern)->price * group.count;
        rest.copies -= copies_in(group.pattern) * group.count;
        sp_packing_take(packing, order[k], group.count);
    }
    if (mark != SP_NONE)
        sp_packing_rollback(packing, mark);
    return mark != SP_NONE;
}

/* Members of one shape are alike, so the last of them are the ones left out. */
static void list_left_out(const sp_stage *stage, const int64_t *served, sp_arena *arena,
                          sp_last_copies *found) {
    for (size_t i = 0; i < stage->model->instance.item_count; i++) {
        const sp_shape *shape = shape_of(stage, i);
        int64_t left = stage->packing->left[i];
        for (size_t m = shape->member_count; left && m--;) {
            int64_t count = SP_MIN(left, served[shape->members[m]]);
            if (count)
                SP_PUSH(arena, found->left_out, (sp_copies){shape->members[m], count});
            left -= count;
        }
    }
}

sp_last_copies sp_stage_find_last_copies(sp_stage *stage, sp_arena *arena, const int64_t *served,
                                         sp_wide cost) {
    const sp_work *work = stage->work;
    sp_last_copies found = {0};
    int64_t *paid_for = SP_COPY(stage->model->arena, int64_t, served, work->member_count);
    for (size_t m = 0; m < work->member_count; m++)
        paid_for[m] *= work->members[m].priority >= work->min_priority;
    sp_stage_want(stage, paid_for);
    if (sp_stage_has_choices(stage) || !pack_without_limits(stage, arena, &found) ||
        (double)found.cost_if_raised * (1 + SP_LAST_COPIES_EXTRA / 3) > (double)cost ||
        !pack_lowest_last(stage) || !leave_out_dearest(stage, cost, found.cost_if_raised))
        return (sp_last_copies){0};
    launches rest = launches_of(stage, stage->packing);
    found.count = sp_packing_missing(stage->packing);
    found.others = rest.copies;
    found.extra = cost - rest.price;
    found.cost_of_others = rest.price;
    list_left_out(stage, paid_for, arena, &found);
    return found;
}
