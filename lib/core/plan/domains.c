#include "plan/domains.h"

#include "pack/eligible_offers.h"

/* One value of a label, one replica, or a type from which new replicas are split. */
typedef struct topology_domain {
    uint64_t domain; /* 0 for such a type */
    SP_VECTOR(size_t) offers;
    bool grows;
} topology_domain;

/* The domains of one label, or of the replicas, in the order in which they are filled. */
typedef struct sp_domain_index {
    size_t key; /* as an item's domain_key */
    SP_VECTOR(topology_domain) domains;
    SP_VECTOR(size_t) growing; /* the domains that launches can add to, in order */
    sp_names by_id;            /* into `domains` */
} domain_index;

bool sp_gang_chooses_domain(const sp_gang *gang) {
    return gang->copies && gang->strategy != SCALEPLAN_STRATEGY_STRICT_PACK &&
           (gang->label || gang->within_replica);
}

sp_domain_choice sp_gang_anywhere(const sp_gang *gang) {
    return (sp_domain_choice){.domain = gang->label ? SP_ANY_DOMAIN : 0,
                              .one_node = gang->strategy == SCALEPLAN_STRATEGY_STRICT_PACK,
                              .offer = SP_NONE};
}

void sp_gang_confine(const sp_stage *stage, const sp_gang *gang, sp_domain_choice choice) {
    sp_model *model = stage->model;
    for (size_t m = gang->first_member; m < gang->first_member + gang->member_count; m++) {
        if (choice.one_node || !stage->work->members[m].count)
            continue;
        size_t item = model->item_of[stage->work->members[m].shape];
        model->instance.items[item].domain = choice.domain;
        model->instance.items[item].eligible =
            sp_eligible_shorter(model->eligible[item], choice.eligible);
    }
    if (choice.offer != SP_NONE)
        model->instance.offers[choice.offer].closed = false;
}

/* ---- Domain indexes ---- */

static void add_to_domain(const sp_model *model, domain_index *map, uint64_t domain, size_t offer) {
    size_t index = sp_fingerprints_put(model->arena, &map->by_id, domain ? domain : ~offer);
    if (index == map->domains.count)
        SP_PUSH(model->arena, map->domains, (topology_domain){.domain = domain});
    topology_domain *own = &map->domains.at[index];
    if (!own->offers.count || own->offers.at[own->offers.count - 1] < offer)
        SP_PUSH(model->arena, own->offers, offer);
    own->grows |= map->key ? model->origins[offer].role == SP_LAUNCHABLE : !domain;
}

static void add_offer(const sp_model *model, domain_index *map, size_t index) {
    const sp_offer *offer = &model->instance.offers[index];
    for (size_t b = offer->first_bin; b < offer->first_bin + offer->bin_count; b++) {
        const sp_bin *bin = &model->instance.bins[b];
        uint64_t domain = map->key ? bin->capacity->domains[map->key] : bin->domain;
        if (domain || (!map->key && model->origins[index].cloneable))
            add_to_domain(model, map, domain, index);
    }
}

static domain_index *domain_index_of(sp_stage *stage, size_t key) {
    const sp_model *model = stage->model;
    if (stage->domain_indexes[key])
        return stage->domain_indexes[key];
    domain_index *map = stage->domain_indexes[key] = SP_NEW(model->arena, domain_index, 1);
    map->key = key;
    for (size_t o = 0; o < model->instance.offer_count; o++)
        if (!model->instance.offers[o].closed)
            add_offer(model, map, o);
    for (size_t a = 0; a < map->domains.count; a++)
        if (map->domains.at[a].grows)
            SP_PUSH(model->arena, map->growing, a);
    return map;
}

void sp_domain_keep(sp_stage *stage, sp_domain_choice choice) {
    for (size_t key = 0; choice.offer != SP_NONE && key <= stage->model->labels.count; key++)
        if (stage->domain_indexes[key])
            add_offer(stage->model, stage->domain_indexes[key], choice.offer);
}

void sp_domain_leave(sp_stage *stage, sp_domain_choice choice) {
    if (choice.offer != SP_NONE)
        stage->model->instance.offers[choice.offer].closed = true;
}

void sp_domains_forget(sp_stage *stage) {
    for (size_t g = 0; g < stage->work->gang_count; g++)
        if (stage->work->gangs[g].copies && stage->possible[g])
            sp_gang_confine(stage, &stage->work->gangs[g],
                            sp_gang_anywhere(&stage->work->gangs[g]));
    sp_model_drop_clones(stage->model);
    for (size_t o = 0; o < stage->model->instance.offer_count; o++)
        stage->spare_clones[o] = 0;
    for (size_t key = 0; key <= stage->model->labels.count; key++)
        stage->domain_indexes[key] = NULL;
}

/* ---- Walking ---- */

static size_t some_item(const sp_stage *stage, const sp_gang *gang) {
    const sp_member *member = &stage->work->members[gang->first_member];
    while (!member->count)
        member++;
    return stage->model->item_of[member->shape];
}

/* The domain that all the gang's placed nodes share, or 0. */
static uint64_t placed_domain(const sp_model *model, const sp_gang *gang, sp_list placed) {
    const sp_cluster *cluster = model->rules->cluster;
    uint64_t shared = 0;
    for (size_t p = 0; p < placed.count; p++) {
        const sp_node *node = &cluster->nodes[sp_names_find(&cluster->node_ids, placed.at[p].text)];
        size_t offer = model->offer_of[node->replica];
        uint64_t domain = offer == SP_NONE ? 0 : sp_offer_domain(offer);
        domain = gang->label ? sp_label_domain(&node->host, gang->label) : domain;
        if (p && domain != shared)
            return 0;
        shared = domain;
    }
    return shared;
}

sp_domain_walk sp_domains_walk(sp_stage *stage, const sp_gang *gang, size_t *full) {
    sp_domain_walk walk = {.stage = stage, .gang = gang, .offers_own_choice = true};
    if (!sp_gang_chooses_domain(gang))
        return walk;
    const sp_model *model = stage->model;
    walk.offers_own_choice = gang->within_replica && model->item_of[gang->composite] != SP_NONE;
    walk.domain_index =
        domain_index_of(stage, model->instance.items[some_item(stage, gang)].domain_key);
    walk.full = full;
    walk.first = walk.next = full ? *full : 0;
    walk.end = walk.domain_index->domains.count;
    sp_list placed = sp_record_list(gang->record, SCALEPLAN_FIELD_PLACED);
    if (placed.count) {
        uint64_t domain = placed_domain(model, gang, placed);
        size_t only = sp_names_find_bytes(&walk.domain_index->by_id, &domain, sizeof domain);
        walk.first = 0;
        walk.next = only;
        walk.end = only == SP_NONE ? 0 : only + 1;
    }
    return walk;
}

static bool holds_a_bundle(const sp_domain_walk *walk, const topology_domain *own) {
    sp_packer *packer = walk->stage->packer;
    size_t item = some_item(walk->stage, walk->gang);
    for (size_t i = 0; i < own->offers.count; i++) {
        const sp_offer *offer = &packer->instance->offers[own->offers.at[i]];
        packer->ticks += 20;
        if (sp_offer_holds(packer, offer, item))
            return true;
    }
    return false;
}

/* Whether one replica of the offer has as much in total as the gang needs. */
static bool has_enough(const sp_domain_walk *walk, size_t index, bool as_if_empty) {
    const sp_stage *stage = walk->stage;
    const sp_instance *instance = &stage->model->instance;
    const sp_member *members = &stage->work->members[walk->gang->first_member];
    for (size_t d = 0; d < instance->dense_count; d++) {
        double needed = 0;
        for (const sp_member *member = members; member < members + walk->gang->member_count;
             member++)
            if (member->count)
                needed +=
                    (double)sp_stage_item(stage, member->shape)->need[d] * (double)member->count;
        for (size_t g = as_if_empty ? 0 : stage->packing->newest[index]; g;
             g = stage->packing->groups.at[g - 1].earlier) {
            sp_group group = stage->packing->groups.at[g - 1];
            needed += (double)group.count *
                      (double)(instance->bins[group.pattern->bin].capacity->free[d] -
                               group.pattern->free[d]);
        }
        if (needed * (1 - 1e-9) > sp_offer_total(instance, &instance->offers[index], d))
            return false;
    }
    return true;
}

/* One replica of the offer that no gang has yet, or SP_NONE. */
static size_t spare_clone(sp_stage *stage, size_t parent) {
    const sp_instance *instance = &stage->model->instance;
    size_t *spare = &stage->spare_clones[parent];
    if (*spare && instance->offers[*spare - 1].closed)
        return *spare - 1;
    if (instance->offer_count == instance->most_offers)
        return SP_NONE;
    *spare = sp_model_clone_offer(stage->model, parent) + 1;
    return *spare - 1;
}

static bool choice_in(const sp_domain_walk *walk, const topology_domain *own,
                      sp_domain_choice *choice) {
    *choice = (sp_domain_choice){own->domain, false, SP_NONE, {own->offers.at, own->offers.count}};
    if (!holds_a_bundle(walk, own) ||
        (!walk->domain_index->key && !has_enough(walk, *own->offers.at, !walk->full || own->grows)))
        return false;
    if (own->domain)
        return true;
    choice->offer = spare_clone(walk->stage, *own->offers.at);
    if (choice->offer == SP_NONE)
        return false;
    choice->domain = sp_offer_domain(choice->offer);
    choice->eligible = sp_model_offers(walk->stage->model, choice->offer, 1);
    return true;
}

bool sp_domains_next(sp_domain_walk *walk, sp_domain_choice *choice) {
    const sp_model *model = walk->stage->model;
    const domain_index *map = walk->domain_index;
    *choice = sp_gang_anywhere(walk->gang);
    sp_gang_confine(walk->stage, walk->gang, *choice);
    if (walk->offers_own_choice) {
        walk->offers_own_choice = false;
        /* The hosts of new replicas are tried as their replicas are. */
        if (map)
            *choice =
                (sp_domain_choice){0, true, SP_NONE, sp_model_offers(model, 0, model->first_clone)};
        return true;
    }
    while (map && walk->next_growing < map->growing.count &&
           map->growing.at[walk->next_growing] < walk->first)
        if (choice_in(walk, &map->domains.at[map->growing.at[walk->next_growing++]], choice))
            return true;
    while (map && walk->next < walk->end) {
        if (walk->full)
            *walk->full = walk->next;
        if (choice_in(walk, &map->domains.at[walk->next++], choice))
            return true;
    }
    return false;
}
