/* Replicas and types become offers, with like replicas merged, and limits become rows. */
#include "base/sort.h"
#include "model/builder.h"

typedef struct host {
    size_t capacity, node;
} host;

/* An offer before it has its place among the others. */
typedef struct offer_spec {
    sp_origin origin;
    SP_VECTOR(sp_bin) bins;
    sp_charges charges;
    int64_t count, priority;
    size_t replica; /* if it has a domain of its own */
    double size;
    int64_t running_price; /* of a node that stays, if the work prefers cheap ones */
    int rank;              /* of its role */
} offer_spec;

typedef struct builder {
    sp_model *model;
    const sp_supply *supply;
    SP_VECTOR(offer_spec) offer_specs;
    sp_names fingerprints;
    SP_VECTOR(size_t) offer_spec_of; /* by fingerprint */
    size_t replica_gangs;
} builder;

static void add_bin(builder *build, offer_spec *offer, size_t capacity_number, int64_t hosts) {
    const sp_capacity *capacity = build->model->vocabulary->capacities.at[capacity_number];
    if (offer->bins.count && offer->bins.at[offer->bins.count - 1].capacity == capacity)
        offer->bins.at[offer->bins.count - 1].per_purchase += hosts;
    else if (hosts)
        SP_PUSH(build->model->arena, offer->bins,
                (sp_bin){.capacity = capacity, .per_purchase = hosts});
}

static void add_type(builder *build, size_t t) {
    const sp_type *type = &build->supply->rules->cluster->types[t];
    offer_spec offer = {
        .origin = {.role = SP_LAUNCHABLE,
                   .type = t,
                   .price = (sp_wide)type->price * type->hosts,
                   .cloneable = type->hosts > 1},
        .charges = build->supply->rules->limits.of_types[t],
        .count = build->supply->available[t],
        .priority = type->priority,
        .replica = SP_NONE,
    };
    add_bin(build, &offer, sp_model_capacity(build->model, (sp_host_id){SP_NONE, t, true}), 1);
    if (type->hosts > 1)
        add_bin(build, &offer, sp_model_capacity(build->model, (sp_host_id){SP_NONE, t, false}),
                type->hosts - 1);
    SP_PUSH(build->model->arena, build->offer_specs, offer);
    offer.origin.role = SP_COMING;
    offer.charges.count = 0;
    offer.count = build->supply->coming[t];
    if (offer.count)
        SP_PUSH(build->model->arena, build->offer_specs, offer);
}

static uint64_t fingerprint_of(const offer_spec *offer, const host *hosts, size_t count) {
    uint64_t fingerprint = sp_fingerprint(sp_fingerprint(offer->origin.role, offer->replica),
                                          (uint64_t)(offer->origin.price + offer->running_price));
    for (size_t h = 0; h < count; h++)
        fingerprint = sp_fingerprint(fingerprint, hosts[h].capacity);
    for (size_t c = 0; c < offer->charges.count; c++)
        fingerprint = sp_fingerprint(sp_fingerprint(fingerprint, offer->charges.at[c].row),
                                     (uint64_t)offer->charges.at[c].amount);
    return fingerprint;
}

/* `hosts` are sorted by capacity. */
static void add_hosts(builder *build, offer_spec offer, const host *hosts, size_t count) {
    sp_arena *arena = build->model->arena;
    size_t fingerprint =
        sp_fingerprints_put(arena, &build->fingerprints, fingerprint_of(&offer, hosts, count));
    if (fingerprint == build->offer_spec_of.count) {
        for (size_t h = 0; h < count; h++)
            add_bin(build, &offer, hosts[h].capacity, 1);
        SP_PUSH(arena, build->offer_spec_of, build->offer_specs.count);
        SP_PUSH(arena, build->offer_specs, offer);
    }
    offer_spec *merged = &build->offer_specs.at[build->offer_spec_of.at[fingerprint]];
    merged->count++;
    for (size_t h = 0; h < count; h++)
        SP_PUSH(arena, merged->origin.nodes, hosts[h].node);
}

static int by_capacity(const void *context, size_t a, size_t b) {
    const host *hosts = context;
    return SP_ORDER(hosts[a].capacity, hosts[b].capacity);
}

static void add_replica(builder *build, size_t r) {
    sp_model *model = build->model;
    const sp_replica *replica = &build->supply->rules->cluster->replicas[r];
    sp_role role = build->supply->roles[r];
    offer_spec offer = {
        .origin = {.role = role, .type = SP_NONE},
        .charges =
            role == SP_RELEASABLE ? build->supply->rules->limits.of_replicas[r] : (sp_charges){0},
        .replica = build->replica_gangs && replica->node_count > 1 ? r : SP_NONE,
    };
    sp_mark mark = sp_arena_mark(model->scratch);
    host *hosts = SP_NEW(model->scratch, host, 2 * replica->node_count);
    size_t count = 0;
    for (size_t h = 0; h < replica->node_count; h++) {
        const sp_node *node = &build->supply->rules->cluster->nodes[replica->nodes[h]];
        if (role == SP_STAYING && model->work->prefers_cheap)
            offer.running_price = node->price;
        offer.origin.price += role == SP_STAYING ? 0 : node->price;
        if (sp_node_takes_work(node))
            hosts[count++] =
                (host){sp_model_capacity(model, (sp_host_id){.node = replica->nodes[h]}),
                       replica->nodes[h]};
    }
    if (role == SP_STAYING && offer.replica == SP_NONE) {
        for (size_t h = 0; h < count; h++)
            add_hosts(build, offer, &hosts[h], 1);
    } else if (count) {
        const size_t *order = sp_sorted(model->scratch, count, by_capacity, hosts);
        for (size_t h = 0; h < count; h++)
            hosts[count + h] = hosts[order[h]];
        add_hosts(build, offer, hosts + count, count);
    }
    sp_arena_rewind(model->scratch, mark);
}

/* Small capacities are filled first, and so leave the large ones for what needs them. */
static void measure_offer_specs(builder *build) {
    const sp_instance *instance = &build->model->instance;
    double largest[SP_DENSE] = {0};
    for (size_t i = 0; i < instance->item_count; i++)
        for (size_t d = 0; d < instance->dense_count; d++)
            largest[d] = SP_MAX(largest[d], (double)instance->items[i].need[d]);
    for (size_t o = 0; o < build->offer_specs.count; o++)
        for (size_t d = 0; d < instance->dense_count; d++)
            build->offer_specs.at[o].size +=
                (double)build->offer_specs.at[o].bins.at->capacity->free[d] / SP_MAX(largest[d], 1);
}

static int filling_rank(const sp_model *model, sp_role role) {
    return role == SP_COMING && model->work->prefers_running ? 2 * SP_LAUNCHABLE - 1
                                                             : 2 * (int)role;
}

static int in_filling_order(const void *context, size_t first, size_t second) {
    const offer_spec *a = (const offer_spec *)context + first;
    const offer_spec *b = (const offer_spec *)context + second;
    if (a->rank != b->rank)
        return SP_ORDER(a->rank, b->rank);
    if (a->origin.role == SP_LAUNCHABLE && a->priority != b->priority)
        return SP_ORDER(b->priority, a->priority);
    if (a->origin.role > SP_COMING && a->origin.price != b->origin.price)
        return SP_ORDER(a->origin.price, b->origin.price);
    if (a->running_price != b->running_price)
        return SP_ORDER(a->running_price, b->running_price);
    return SP_ORDER(a->size, b->size);
}

/* Returns, by limit, what the releasable replicas would take if all stayed. */
static sp_wide *add_limit_rows(builder *build) {
    const sp_supply *supply = build->supply;
    sp_instance *instance = &build->model->instance;
    sp_wide *releasable = SP_NEW(build->model->arena, sp_wide, supply->rules->limits.count);
    for (size_t o = 0; o < build->offer_specs.count; o++)
        if (build->offer_specs.at[o].origin.role == SP_RELEASABLE)
            sp_charges_add(releasable, build->offer_specs.at[o].charges,
                           build->offer_specs.at[o].count);
    for (size_t row = 0; row < supply->rules->limits.count; row++) {
        sp_wide capacity = supply->rules->limits.at[row].most - supply->charged[row];
        /* A limit blocks launches, but takes no node from work that it could serve. */
        instance->rows[instance->row_count++] = (sp_row){
            .capacity = capacity,
            .lenient = !supply->launched[row] && releasable[row] > capacity,
            .unproven = supply->more_could_go,
        };
    }
    return releasable;
}

static size_t add_offer(sp_model *model, sp_offer offer, const sp_bin *bins, sp_row own,
                        sp_charges charges) {
    sp_instance *instance = &model->instance;
    sp_charge *all = SP_NEW(model->arena, sp_charge, 1 + charges.count);
    all[0] = (sp_charge){instance->row_count, 1};
    for (size_t c = 0; c < charges.count; c++)
        all[1 + c] = charges.at[c];
    instance->rows[instance->row_count++] = own;
    offer.charges = all;
    offer.charge_count = 1 + charges.count;
    offer.first_bin = instance->bin_count;
    for (size_t b = 0; b < offer.bin_count; b++) {
        instance->bins[instance->bin_count] = bins[b];
        instance->bins[instance->bin_count++].offer = instance->offer_count;
    }
    instance->offers[instance->offer_count] = offer;
    model->offer_numbers[instance->offer_count] = instance->offer_count;
    return instance->offer_count++;
}

static void give_domain(sp_instance *instance, size_t index) {
    const sp_offer *offer = &instance->offers[index];
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++)
        instance->bins[b].domain = sp_offer_domain(index);
}

size_t sp_model_clone_offer(sp_model *model, size_t parent) {
    sp_offer offer = model->instance.offers[parent];
    offer.closed = true;
    size_t clone =
        add_offer(model, offer, &model->instance.bins[offer.first_bin], (sp_row){.capacity = 1},
                  (sp_charges){offer.charges, offer.charge_count});
    give_domain(&model->instance, clone);
    model->origins[clone] = model->origins[parent];
    model->origins[clone].cloneable = false;
    return clone;
}

void sp_model_drop_clones(sp_model *model) {
    sp_instance *instance = &model->instance;
    for (; instance->offer_count > model->first_clone; instance->row_count--)
        instance->bin_count = instance->offers[--instance->offer_count].first_bin;
}

static void place_offer_spec(builder *build, offer_spec *offer, const sp_wide *releasable,
                             int tier) {
    sp_model *model = build->model;
    sp_row own = {.capacity = offer->count};
    bool launch = offer->origin.role == SP_LAUNCHABLE;
    size_t max_row;
    sp_charges shared = sp_shared_charges(&model->rules->limits, offer->charges, &max_row);
    /* A max that nothing else is charged to is just a count. */
    if (launch && max_row != SP_NONE && !releasable[max_row]) {
        own.capacity = SP_MAX(SP_MIN(own.capacity, model->instance.rows[max_row].capacity), 0);
        own.unproven = model->instance.rows[max_row].unproven;
        offer->charges = shared;
    }
    /* Even a free launch should not be made for nothing. */
    sp_wide cost = launch ? SP_MAX(offer->origin.price, 1) : 0;
    sp_wide worth = offer->origin.role == SP_COMING ? SP_MAX(offer->origin.price, 1) : 0;
    size_t index = add_offer(model,
                             (sp_offer){.bin_count = offer->bins.count,
                                        .cost = cost,
                                        .weight = sp_price_to_number(cost) * SP_PRICE_UNIT,
                                        .worth = sp_price_to_number(worth) * SP_PRICE_UNIT,
                                        .tier = tier,
                                        .may_overdraw = !launch},
                             offer->bins.at, own, offer->charges);
    model->origins[index] = offer->origin;
    if (offer->replica != SP_NONE) {
        model->offer_of[offer->replica] = index;
        give_domain(&model->instance, index);
    }
}

static void reserve_offers(builder *build) {
    sp_model *model = build->model;
    sp_instance *instance = &model->instance;
    size_t clones = 0;
    for (size_t o = 0; o < build->offer_specs.count; o++) {
        instance->most_bins += build->offer_specs.at[o].bins.count;
        clones += build->offer_specs.at[o].origin.cloneable;
    }
    clones = clones && build->replica_gangs ? clones + 2 * build->replica_gangs : 0;
    instance->most_bins += 2 * clones;
    instance->most_offers = build->offer_specs.count + clones;
    instance->most_rows = build->supply->rules->limits.count + instance->most_offers;
    instance->bins = SP_NEW(model->arena, sp_bin, instance->most_bins);
    instance->offers = SP_NEW(model->arena, sp_offer, instance->most_offers);
    instance->rows = SP_NEW(model->arena, sp_row, instance->most_rows);
    model->origins = SP_NEW(model->arena, sp_origin, instance->most_offers);
    model->offer_numbers = SP_NEW(model->arena, size_t, instance->most_offers);
    model->first_clone = build->offer_specs.count;
}

void sp_model_add_offers(sp_model *model) {
    const sp_supply *supply = model->supply;
    builder build = {.model = model, .supply = supply};
    for (size_t i = 0; i < model->instance.item_count; i++) {
        const sp_shape *shape = &model->work->shapes[model->shape_of[i]];
        build.replica_gangs +=
            shape->gang != SP_NONE && model->work->gangs[shape->gang].within_replica;
    }
    for (size_t k = 0; k < supply->rules->cluster->type_count; k++)
        add_type(&build, supply->rules->type_order[k]);
    model->offer_of = SP_NEW(model->arena, size_t, supply->rules->cluster->replica_count);
    for (size_t k = 0; k < supply->rules->cluster->replica_count; k++) {
        size_t r = supply->replica_order[k];
        model->offer_of[r] = SP_NONE;
        if (supply->roles[r] != SP_ABSENT && supply->roles[r] != SP_COMING)
            add_replica(&build, r);
    }
    measure_offer_specs(&build);
    for (size_t o = 0; o < build.offer_specs.count; o++)
        build.offer_specs.at[o].rank = filling_rank(model, build.offer_specs.at[o].origin.role);
    reserve_offers(&build);
    const sp_wide *releasable = add_limit_rows(&build);
    const size_t *order =
        sp_sorted(model->arena, build.offer_specs.count, in_filling_order, build.offer_specs.at);
    const offer_spec *previous = NULL;
    for (size_t k = 0, tier = 0; k < build.offer_specs.count; k++) {
        offer_spec *offer = &build.offer_specs.at[order[k]];
        if (offer->origin.role == SP_LAUNCHABLE) {
            tier += !previous || previous->priority != offer->priority;
            previous = offer;
        }
        place_offer_spec(&build, offer, releasable, (int)tier);
    }
}
