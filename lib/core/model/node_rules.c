/* Spread, affinity and anti-affinity on key `node` become sparse resources. */
#include "model/builder.h"

/* More than the copies that topology may concern. */
#define AMPLE ((int64_t)1 << 20)

/* How the running copies that a tally counts on a node change the node's amount. */
typedef enum effect {
    TAKE_FROM_IT,
    TAKE_ALL, /* if they are more than `threshold` */
    SUPPLY_IT
} effect;

typedef struct sp_node_resource {
    size_t resource;
    effect effect;
    int64_t threshold;
    size_t next; /* of the same tally, plus 1 */
} node_resource;

static size_t resource_of(sp_model *model, size_t tally, effect kind, int64_t threshold) {
    sp_vocabulary *vocabulary = model->vocabulary;
    if (!vocabulary->first_node_resource)
        vocabulary->first_node_resource =
            SP_NEW(model->arena, size_t, model->work->topology->tallies.count);
    size_t *first = &vocabulary->first_node_resource[tally];
    for (size_t r = *first; r; r = vocabulary->node_resources.at[r - 1].next) {
        const node_resource *known = &vocabulary->node_resources.at[r - 1];
        if (known->effect == kind && known->threshold == threshold)
            return known->resource;
    }
    size_t resource = vocabulary->sparse_default.count;
    SP_PUSH(model->arena, vocabulary->sparse_default,
            kind == TAKE_ALL       ? AMPLE
            : kind == TAKE_FROM_IT ? threshold
                                   : 0);
    SP_PUSH(model->arena, vocabulary->node_resources,
            (node_resource){resource, kind, threshold, *first});
    *first = vocabulary->node_resources.count;
    return resource;
}

size_t sp_model_node_terms(sp_model *model, const sp_check *check, sp_term terms[2]) {
    const sp_topology *topology = model->work->topology;
    const sp_tally *tally = &topology->tallies.at[check->tally];
    if (!model->work->levels || !topology->scopes.at[tally->scope].by_node ||
        model->work->levels[check->tally] >= SP_UNLIMITED)
        return 0;
    if (tally->kind == SP_SPREAD) {
        int64_t most = model->work->levels[check->tally] + check->max_skew;
        effect kind = check->counts_itself ? TAKE_FROM_IT : TAKE_ALL;
        terms[0] = (sp_term){resource_of(model, check->tally, kind, most), 1};
        return 1;
    }
    if (tally->kind == SP_AFFINITY) {
        terms[0] = (sp_term){resource_of(model, check->tally, SUPPLY_IT, 0), 1};
        return 1;
    }
    /* Each side uses a resource of its own, and avoids the other's. Work on both takes all. */
    terms[0] =
        (sp_term){resource_of(model, check->tally, TAKE_ALL, 0), check->counts_itself ? AMPLE : 1};
    if (!tally->profiles.count)
        return 1;
    terms[1] = (sp_term){resource_of(model, tally->opposite, TAKE_ALL, 0), 0};
    return 2;
}

static void add_overrides(sp_model *model, size_t node, size_t tally, int64_t running) {
    const sp_vocabulary *vocabulary = model->vocabulary;
    for (size_t r = vocabulary->first_node_resource[tally]; r;
         r = vocabulary->node_resources.at[r - 1].next) {
        const node_resource *own = &vocabulary->node_resources.at[r - 1];
        int64_t amount = own->effect == SUPPLY_IT      ? AMPLE
                         : own->effect == TAKE_FROM_IT ? own->threshold - running
                                                       : 0;
        if (own->effect != TAKE_ALL || running > own->threshold)
            sp_model_set_on_node(model, node, (sp_term){own->resource, amount});
    }
}

void sp_model_count_residents(sp_model *model) {
    const sp_topology *topology = model->work->topology;
    if (!model->vocabulary->first_node_resource)
        return;
    int64_t *running = SP_NEW(model->arena, int64_t, topology->tallies.count);
    for (size_t n = 0; n < model->rules->cluster->node_count; n++) {
        size_t first = topology->first_resident[n], end = topology->first_resident[n + 1];
        for (size_t r = first; r < end; r++) {
            const sp_resident *resident = &topology->residents.at[r];
            running[resident->tally] =
                SP_MIN(running[resident->tally] + resident->count, SP_UNLIMITED);
        }
        for (size_t r = first; r < end; r++) {
            size_t tally = topology->residents.at[r].tally;
            if (running[tally])
                add_overrides(model, n, tally, running[tally]);
            running[tally] = 0;
        }
    }
}
