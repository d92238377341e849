/* Puts an earlier packing back: each node's pattern on that node, and the patterns of new nodes on
 * the nodes that they have since become. Whatever no longer fits is left out. */
#include "pack/sequential_pattern.h"
#include "plan/domains.h"

typedef struct restorer {
    sp_stage *stage;
    const sp_planner *planner;
    const sp_serving *start;
    int64_t *copies;         /* by shape: in the start, and not yet wanted */
    const sp_host **hosts;   /* by shape: one that holds some */
    size_t *bin_of;          /* by node, plus 1; 0 once it has a pattern */
    sp_indices *stand_ins;   /* by type: nodes */
    size_t *coming, *launch; /* by type: an offer, plus 1 */
} restorer;

static void count_copies(restorer *work, const sp_batch *batch, const sp_host_pattern *pattern) {
    const sp_cluster *cluster = work->planner->cluster;
    for (const sp_pattern_entry *entry = pattern->entries;
         entry < pattern->entries + pattern->entry_count; entry++) {
        sp_wide total =
            work->copies[entry->item] + (sp_wide)entry->count * (pattern->count * batch->replicas);
        work->copies[entry->item] = (int64_t)SP_MIN(total, SP_ENDLESS);
        work->hosts[entry->item] =
            sp_host_at(cluster, (sp_host_id){pattern->node, batch->type, true});
    }
}

/* A gang keeps its place if the start holds all of it. One that must join its placed bundles, or
 * stay within a replica, chooses again. */
static void want_gang(restorer *work, size_t index) {
    sp_stage *stage = work->stage;
    const sp_gang *gang = &stage->work->gangs[index];
    const sp_member *members = &stage->work->members[gang->first_member];
    sp_domain_choice choice = sp_gang_anywhere(gang);
    bool chooses = sp_gang_chooses_domain(gang);
    if (!stage->possible[index] || !gang->copies ||
        (chooses &&
         (gang->within_replica || sp_record_list(gang->record, SCALEPLAN_FIELD_PLACED).count)) ||
        !sp_gang_take_copies(stage->work, gang, work->copies))
        return;
    for (size_t m = 0; chooses && m < gang->member_count; m++)
        if (members[m].count)
            choice.domain = sp_label_domain(work->hosts[members[m].shape], gang->label);
    if (chooses && !choice.domain)
        return;
    sp_gang_want(stage, index, choice, 1);
    stage->choices[index] = choice;
    stage->admitted[index] = true;
}

static void index_offers(restorer *work) {
    const sp_model *model = work->stage->model;
    for (size_t o = 0; o < model->instance.offer_count; o++) {
        const sp_origin *origin = &model->origins[o];
        const sp_offer *offer = &model->instance.offers[o];
        if (origin->type != SP_NONE) {
            (origin->role == SP_COMING ? work->coming : work->launch)[origin->type] = o + 1;
            continue;
        }
        for (const size_t *node = origin->nodes.at; node < SP_END(origin->nodes);)
            for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
                for (int64_t h = 0; h < model->instance.bins[b].per_purchase; h++)
                    work->bin_of[*node++] = b + 1;
    }
    const sp_cluster *cluster = work->planner->cluster;
    for (size_t n = cluster->node_count; n--;)
        if (work->planner->statuses[cluster->nodes[n].replica].stands_in)
            SP_PUSH(model->arena, work->stand_ins[cluster->nodes[n].type], n);
}

/* Leaves in the open bin as much of the pattern as is wanted and fits. */
static void fill(sp_stage *stage, size_t bin, const sp_host_pattern *pattern) {
    const sp_instance *instance = &stage->model->instance;
    sp_open_bin *open = &stage->packer->open_bin;
    sp_pattern_entry *entries =
        SP_NEW(stage->packer->scratch, sp_pattern_entry, pattern->entry_count);
    size_t count = 0;
    for (size_t e = 0; e < pattern->entry_count; e++) {
        size_t item = stage->model->item_of[pattern->entries[e].item];
        if (item != SP_NONE && stage->packing->left[item] &&
            sp_bin_admits(instance, &instance->bins[bin], &instance->items[item]))
            entries[count++] = (sp_pattern_entry){
                item, SP_MIN(pattern->entries[e].count, stage->packing->left[item])};
    }
    if (sp_open_bin_hold(open, bin, entries, count) == SP_FITS)
        return;
    sp_open_bin_reset(open, bin);
    for (size_t e = 0; e < count; e++)
        sp_open_bin_add(open, entries[e].item, entries[e].count);
}

/* On up to `nodes` nodes of the bin. Returns how many it takes. */
static int64_t place(sp_stage *stage, size_t bin, const sp_host_pattern *pattern, int64_t nodes) {
    int64_t placed = 0;
    for (int64_t times = 1; times && placed < nodes; placed += times) {
        sp_mark mark = sp_arena_mark(stage->packer->scratch);
        fill(stage, bin, pattern);
        const sp_pattern *filled =
            sp_open_bin_pattern(&stage->packer->open_bin, stage->packer->scratch);
        int64_t slots = sp_packing_slots(stage->packing, bin),
                repeats = sp_packing_repeats(stage->packing, filled);
        times = SP_MIN(nodes - placed, SP_MIN(slots, repeats));
        if (times)
            sp_packing_place(stage->packing, filled, times);
        sp_arena_rewind(stage->packer->scratch, mark);
    }
    return placed;
}

static bool place_on_node(restorer *work, size_t node, const sp_host_pattern *pattern) {
    size_t bin = work->bin_of[node];
    if (!bin || !place(work->stage, bin - 1, pattern, 1))
        return false;
    work->bin_of[node] = 0;
    return true;
}

/* `offer` is plus 1. Its last bin is for the other hosts, whose patterns also fit the first. */
static int64_t place_on_offer(sp_stage *stage, size_t offer, const sp_host_pattern *pattern,
                              int64_t nodes) {
    const sp_offer *own = offer ? &stage->model->instance.offers[offer - 1] : NULL;
    int64_t placed = 0;
    for (size_t b = !own ? 0 : pattern->first_host ? 1 : own->bin_count; b--;)
        placed += place(stage, own->first_bin + b, pattern, nodes - placed);
    return placed;
}

static void place_on_type(restorer *work, size_t t, const sp_host_pattern *pattern, int64_t nodes,
                          bool exact) {
    nodes -= place_on_offer(work->stage, work->coming[t], pattern, nodes);
    if (exact)
        nodes -= place_on_offer(work->stage, work->launch[t], pattern, nodes);
    for (sp_indices *empty = &work->stand_ins[t]; nodes && empty->count; empty->count--) {
        size_t node = empty->at[empty->count - 1];
        if (!work->bin_of[node])
            continue;
        if (!place_on_node(work, node, pattern))
            break;
        nodes--;
    }
}

/* Nodes that the start names come first, so that no other pattern takes them. */
static void place_patterns(restorer *work, bool named, bool exact) {
    const sp_cluster *cluster = work->planner->cluster;
    for (const sp_batch *batch = work->start->batches.at; batch < SP_END(work->start->batches);
         batch++) {
        for (size_t p = 0; p < batch->host_pattern_count; p++) {
            sp_host_pattern pattern = batch->host_patterns[p];
            const sp_node *node = pattern.node == SP_NONE ? NULL : &cluster->nodes[pattern.node];
            bool counted = node && work->planner->statuses[node->replica].like_new;
            pattern.first_host |= counted && node->host.replica_resources.count;
            if (named && node && !counted)
                place_on_node(work, pattern.node, &pattern);
            else if (!named && (!node || counted))
                place_on_type(work, node ? node->type : batch->type, &pattern,
                              pattern.count * batch->replicas, exact);
        }
    }
}

bool sp_restore_packing(sp_stage *stage, const sp_planner *planner, const sp_serving *start,
                        bool exact) {
    sp_arena *arena = stage->model->arena;
    const sp_work *asked = stage->work;
    sp_packing *packing = stage->packing;
    restorer work = {.stage = stage, .planner = planner, .start = start};
    work.copies = SP_NEW(arena, int64_t, asked->shape_count);
    work.hosts = SP_NEW(arena, const sp_host *, asked->shape_count);
    work.bin_of = SP_NEW(arena, size_t, planner->cluster->node_count);
    work.stand_ins = SP_NEW(arena, sp_indices, planner->cluster->type_count);
    work.coming = SP_NEW(arena, size_t, planner->cluster->type_count);
    work.launch = SP_NEW(arena, size_t, planner->cluster->type_count);
    index_offers(&work);
    for (size_t b = 0; b < start->batches.count; b++)
        for (size_t p = 0; p < start->batches.at[b].host_pattern_count; p++)
            count_copies(&work, &start->batches.at[b], &start->batches.at[b].host_patterns[p]);
    for (size_t k = 0; k < asked->gang_count; k++)
        want_gang(&work, asked->gang_order[k]);
    bool whole = true;
    for (size_t s = 0; s < asked->shape_count; s++) {
        size_t item = stage->model->item_of[s];
        int64_t wanted = item == SP_NONE || asked->shapes[s].of_gangs
                             ? 0
                             : SP_MIN(work.copies[s], asked->shapes[s].count);
        if (wanted)
            sp_packing_want(packing, item, wanted);
        whole &= wanted == work.copies[s];
    }
    place_patterns(&work, true, exact);
    place_patterns(&work, false, exact);
    whole &= !packing->open_count;
    /* Demands that were left out wait their turn by priority, but a gang must be whole. */
    for (size_t i = 0; i < stage->model->instance.item_count; i++)
        if (packing->left[i] && !asked->shapes[stage->model->shape_of[i]].of_gangs)
            sp_packing_want(packing, i, -packing->left[i]);
    sp_greedy(packing, (sp_heuristic){.values = stage->packer->values, .size_bias = 1});
    if (packing->open_count)
        sp_start_over(stage);
    sp_packing_commit(packing);
    return whole;
}
