/* A pool whose Nodes differ in zone or capacity type can launch any such node. Where waiting work
 * selects on the difference, the pool's type is replaced by an offering for each, named
 * POOL/ZONE/CAPACITY-TYPE. They share the pool's min, max and target. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/plain/groups.h"

/* Waiting work that selects on a dimension. */
typedef struct chooser {
    scaleplan_record *probe;  /* the work without its resources */
    unsigned selects, within; /* a bit for each dimension */
} chooser;

typedef struct splitter {
    plain_cluster *cluster;
    scaleplan_record *root;
    chooser *choosers;
    size_t chooser_count, chooser_capacity;
    unsigned repelling; /* a bit for each dimension of running work's anti-affinity */
    unsigned always;    /* a bit for each dimension that is split whatever the work */

    /* The pool in hand. */
    size_t type;
    scaleplan_record *pool;                    /* a copy of its type as it was */
    plain_table values[PLAIN_DIMENSION_COUNT]; /* the number of a Node that has each */
    unsigned split;                            /* a bit for each dimension */
    plain_list offerings;
} splitter;

static unsigned bit_of(const char *key) {
    plain_dimension dimension = plain_dimension_of(key);
    return dimension == PLAIN_DIMENSION_COUNT ? 0 : 1U << dimension;
}

static scaleplan_record *add_scratch(const splitter *it, scaleplan_field list) {
    return scaleplan_record_add(scaleplan_problem_root(it->cluster->scratch), list);
}

static unsigned bits_of_rules(const scaleplan_record *work, scaleplan_field rules) {
    unsigned bits = 0;
    K8S_EACH(rule, work, rules) {
        bits |= bit_of(scaleplan_record_text(rule, SCALEPLAN_FIELD_KEY));
    }
    return bits;
}

static unsigned find_repelling(const scaleplan_record *root) {
    unsigned bits = 0;
    K8S_EACH(node, root, SCALEPLAN_FIELD_NODES) {
        K8S_EACH(workload, node, SCALEPLAN_FIELD_WORKLOADS) {
            bits |= bits_of_rules(workload, SCALEPLAN_FIELD_ANTI_AFFINITY);
        }
    }
    return bits;
}

static bool collect(splitter *it, const scaleplan_record *parent, scaleplan_field list) {
    K8S_EACH(work, parent, list) {
        unsigned within = bit_of(scaleplan_record_text(parent, SCALEPLAN_FIELD_WITHIN)) |
                          bits_of_rules(work, SCALEPLAN_FIELD_SPREAD) |
                          bits_of_rules(work, SCALEPLAN_FIELD_AFFINITY) |
                          bits_of_rules(work, SCALEPLAN_FIELD_ANTI_AFFINITY) |
                          (scaleplan_record_has(work, SCALEPLAN_FIELD_LABELS) ? it->repelling : 0);
        chooser found = {.within = within};
        K8S_EACH(term, work, SCALEPLAN_FIELD_SELECTOR) {
            K8S_EACH(condition, term, SCALEPLAN_FIELD_CONDITIONS) {
                found.selects |= bit_of(scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY));
            }
        }
        if ((!found.selects && !within) || scaleplan_record_flag(work, SCALEPLAN_FIELD_DAEMON))
            continue;
        chooser *grown =
            txt_grow(it->choosers, &it->chooser_capacity, it->chooser_count, sizeof *grown);
        if (!grown)
            return false;
        found.probe = add_scratch(it, SCALEPLAN_FIELD_DEMANDS);
        scaleplan_record_merge(found.probe, work);
        scaleplan_record_clear(found.probe, SCALEPLAN_FIELD_RESOURCES);
        it->choosers = grown;
        it->choosers[it->chooser_count++] = found;
    }
    return true;
}

/* A Node that is not marked as spot is on demand. */
static const char *value_of(const scaleplan_record *node, plain_dimension dimension) {
    const char *value = plain_value_in(node, dimension);
    return value || dimension == PLAIN_ZONE ? value : "on-demand";
}

static bool collect_values(splitter *it, const plain_type *type) {
    const plain_node *nodes = it->cluster->nodes.entries;
    for (plain_dimension d = 0; d < PLAIN_DIMENSION_COUNT; d++) {
        plain_table_free(&it->values[d]);
        it->values[d] = (plain_table){.entry_size = sizeof(size_t)};
        for (size_t i = type->first_node; i != TXT_NONE; i = nodes[i].next_of_type) {
            const char *value = value_of(nodes[i].record, d);
            if (!value || (plain_table_find(&it->values[d], value) && nodes[i].starting))
                continue;
            size_t *example = plain_table_open(&it->values[d], value);
            if (!example)
                return false;
            *example = i;
        }
    }
    return true;
}

static unsigned varying(const splitter *it) {
    unsigned bits = 0;
    for (plain_dimension d = 0; d < PLAIN_DIMENSION_COUNT; d++)
        bits |= (unsigned)(plain_count(&it->values[d]) > 1) << d;
    return bits;
}

static size_t count_in(const splitter *it, unsigned dimensions, plain_dimension d) {
    return dimensions >> d & 1 ? plain_count(&it->values[d]) : 1;
}

/* Combinations of the values in those dimensions are numbered from 0. */
static size_t count_combinations(const splitter *it, unsigned dimensions) {
    return count_in(it, dimensions, PLAIN_ZONE) * count_in(it, dimensions, PLAIN_CAPACITY_TYPE);
}

static size_t value_at(const splitter *it, unsigned dimensions, size_t combination,
                       plain_dimension d) {
    size_t kinds = count_in(it, dimensions, PLAIN_CAPACITY_TYPE);
    return d == PLAIN_ZONE ? combination / kinds : combination % kinds;
}

static void write_labels(const splitter *it, unsigned dimensions, size_t combination,
                         scaleplan_record *record) {
    const scaleplan_field labels = SCALEPLAN_FIELD_LABELS;
    for (plain_dimension d = 0; d < PLAIN_DIMENSION_COUNT; d++) {
        if (!(dimensions >> d & 1))
            continue;
        size_t example =
            *(size_t *)plain_at(&it->values[d], value_at(it, dimensions, combination, d));
        const scaleplan_record *node =
            ((plain_node *)plain_at(&it->cluster->nodes, example))->record;
        for (size_t i = 0; i < scaleplan_record_count(node, labels); i++)
            if (plain_dimension_of(scaleplan_record_key_at(node, labels, i)) == d)
                scaleplan_record_set_label(record, labels, scaleplan_record_key_at(node, labels, i),
                                           scaleplan_record_text_at(node, labels, i));
    }
}

/* The dimensions of the work that is served otherwise by some offering than by the pool's type. */
static unsigned choose_dimensions(const splitter *it, const scaleplan_record *type) {
    unsigned dimensions = varying(it), chosen = it->always;
    for (size_t i = 0; dimensions && i < count_combinations(it, dimensions); i++) {
        scaleplan_record *node = add_scratch(it, SCALEPLAN_FIELD_NODES);
        write_labels(it, dimensions, i, node);
        for (const chooser *work = it->choosers; work < it->choosers + it->chooser_count; work++) {
            bool fits = scaleplan_demand_fit(work->probe, type, node) == SCALEPLAN_FIT_YES;
            if (fits != (scaleplan_demand_fit(work->probe, type, NULL) == SCALEPLAN_FIT_YES))
                chosen |= work->selects;
            chosen |= fits ? work->within : 0;
        }
    }
    return chosen & dimensions;
}

/* The combination that a node is of; their count for one that does not say. */
static size_t combination_of(const splitter *it, const scaleplan_record *node) {
    size_t combination = 0;
    for (plain_dimension d = 0; d < PLAIN_DIMENSION_COUNT; d++) {
        size_t value =
            it->split >> d & 1 ? txt_names_find(&it->values[d].names, value_of(node, d)) : 0;
        if (value == TXT_NONE)
            return count_combinations(it, it->split);
        combination = combination * count_in(it, it->split, d) + value;
    }
    return combination;
}

/* The dearest of its own Nodes, or else of the pool's of its capacity type; NaN if none says. */
static double price_of(const splitter *it, const plain_type *pool, size_t combination) {
    const plain_node *nodes = it->cluster->nodes.entries;
    size_t kind = value_at(it, it->split, combination, PLAIN_CAPACITY_TYPE);
    double own = NAN, alike = NAN;
    for (size_t i = pool->first_node; i != TXT_NONE; i = nodes[i].next_of_type) {
        size_t other = combination_of(it, nodes[i].record);
        if (other == combination)
            own = fmax(own, nodes[i].price);
        if (value_at(it, it->split, other, PLAIN_CAPACITY_TYPE) == kind)
            alike = fmax(alike, nodes[i].price);
    }
    return isnan(own) ? alike : own;
}

static void write_price(const splitter *it, const plain_type *pool, size_t combination,
                        plain_type *offering) {
    double shared = scaleplan_record_number(it->pool, SCALEPLAN_FIELD_PRICE);
    double own = price_of(it, pool, combination);
    bool is_spot = plain_is_spot(offering->record);
    /* A price that a file gave the pool holds for all of it. */
    if (!isnan(own) && shared == plain_highest_price(it->cluster, pool)) {
        scaleplan_record_set_number(offering->record, SCALEPLAN_FIELD_PRICE, own);
        offering->prices_spot = is_spot;
    } else if (is_spot && !pool->prices_spot && shared > 0) {
        offering->assumed |= 1U << PLAIN_ASSUMED_PRICE;
    }
}

/* The combination past the last is for nodes of unknown zone, and cannot be launched. */
static plain_type *add_offering(splitter *it, size_t combination) {
    plain_cluster *cluster = it->cluster;
    bool is_rest = combination == count_combinations(it, it->split);
    const char *name = cluster->types.names.at[it->type];
    txt_buffer *key = &cluster->key;
    txt_truncate(key, 0);
    txt_put(key, name);
    for (plain_dimension d = 0; !is_rest && d < PLAIN_DIMENSION_COUNT; d++)
        if (it->split >> d & 1)
            txt_printf(key, "/%s", it->values[d].names.at[value_at(it, it->split, combination, d)]);
    while (!key->failed && plain_table_find(&cluster->types, txt_string(key)))
        txt_put(key, "/other");
    size_t number = key->failed ? TXT_NONE : plain_add_type(cluster, txt_string(key));
    if (number == TXT_NONE || !plain_list_add(&it->offerings, number))
        return NULL;
    plain_type *pool = plain_at(&cluster->types, it->type),
               *offering = plain_at(&cluster->types, number);
    /* The first takes over the pool's record, and the others get one. */
    *offering = *pool;
    pool->record = NULL;
    scaleplan_record *record = plain_list_type(cluster, number, it->pool, it->root);
    scaleplan_record_clear(record, SCALEPLAN_FIELD_MIN);
    scaleplan_record_clear(record, SCALEPLAN_FIELD_MAX);
    scaleplan_record_clear(record, SCALEPLAN_FIELD_ORDERED);
    if (!scaleplan_record_has(record, SCALEPLAN_FIELD_POOL))
        scaleplan_record_set_text(record, SCALEPLAN_FIELD_POOL, name);
    if (is_rest) {
        scaleplan_record_set_number(record, SCALEPLAN_FIELD_AVAILABLE, 0);
    } else {
        write_labels(it, it->split, combination, record);
        write_price(it, pool, combination, offering);
    }
    return offering;
}

static const char *offering_name(const splitter *it, size_t index) {
    return it->cluster->types.names.at[it->offerings.at[index]];
}

/* Gives each node its offering, and counts those that are not leaving or broken in `live`. */
static bool move_nodes(splitter *it, double *live, double *live_rest) {
    size_t rest = count_combinations(it, it->split);
    K8S_EACH(record, it->root, SCALEPLAN_FIELD_NODES) {
        const char *type = scaleplan_record_text(record, SCALEPLAN_FIELD_TYPE);
        if (!type || strcmp(type, it->cluster->types.names.at[it->type]) != 0)
            continue;
        size_t combination = combination_of(it, record);
        if (combination == it->offerings.count && !add_offering(it, rest))
            return false;
        scaleplan_record_set_text(record, SCALEPLAN_FIELD_TYPE, offering_name(it, combination));
        plain_node *node = plain_table_find(&it->cluster->nodes,
                                            scaleplan_record_text(record, SCALEPLAN_FIELD_ID));
        if (node && node->record)
            node->type = it->offerings.at[combination];
        bool is_live = k8s_state_of(record) != SCALEPLAN_STATE_DRAINING;
        *live += is_live;
        *live_rest += is_live && combination == rest;
    }
    return true;
}

/* In a quota that names the pool's type, its offerings take its place. */
static bool rename_in(const splitter *it, scaleplan_record *quota) {
    const scaleplan_field list = SCALEPLAN_FIELD_TYPES;
    txt_names names = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < scaleplan_record_count(quota, list); i++)
        ok = k8s_remember(&names, scaleplan_record_text_at(quota, list, i));
    size_t pool = txt_names_find(&names, it->cluster->types.names.at[it->type]);
    if (ok && pool != TXT_NONE) {
        scaleplan_record_clear(quota, list);
        for (size_t i = 0; i < names.count; i++)
            if (i != pool)
                scaleplan_record_set_text(quota, list, names.at[i]);
        for (size_t i = 0; i < it->offerings.count; i++)
            scaleplan_record_set_text(quota, list, offering_name(it, i));
    }
    txt_names_free(&names);
    return ok;
}

static bool share_bounds(splitter *it) {
    double live = 0, live_rest = 0;
    size_t rest = count_combinations(it, it->split);
    if (!move_nodes(it, &live, &live_rest))
        return false;
    /* It is not known where the nodes that have been ordered will come up. */
    double coming = fmax(0, scaleplan_record_number(it->pool, SCALEPLAN_FIELD_ORDERED) - live);
    if (coming > 0 && it->offerings.count == rest && !add_offering(it, rest))
        return false;
    if (coming > 0)
        scaleplan_record_set_number(
            ((plain_type *)plain_at(&it->cluster->types, it->offerings.at[rest]))->record,
            SCALEPLAN_FIELD_ORDERED, live_rest + coming);
    K8S_EACH(quota, it->root, SCALEPLAN_FIELD_QUOTAS) {
        if (!rename_in(it, quota))
            return false;
    }
    const char *name = it->cluster->types.names.at[it->type];
    double available = scaleplan_record_number(it->pool, SCALEPLAN_FIELD_AVAILABLE);
    double most = fmin(scaleplan_record_number(it->pool, SCALEPLAN_FIELD_MAX),
                       available > 0 ? live + coming + available : INFINITY);
    if (isfinite(most))
        scaleplan_record_set_number(plain_add_quota(it->cluster, it->root, name, &it->offerings),
                                    SCALEPLAN_FIELD_MAX_NODES, most);
    return plain_add_min(it->cluster, it->root, name, &it->offerings,
                         scaleplan_record_number(it->pool, SCALEPLAN_FIELD_MIN));
}

static bool split_type(splitter *it) {
    const plain_type *type = plain_at(&it->cluster->types, it->type);
    const scaleplan_record *record = type->record;
    double max = scaleplan_record_number(record, SCALEPLAN_FIELD_MAX);
    if (!record || type->first_node == TXT_NONE || max == 0 ||
        scaleplan_record_number(record, SCALEPLAN_FIELD_MIN) > max ||
        scaleplan_record_number(record, SCALEPLAN_FIELD_HOSTS) > 1)
        return true;
    if (!collect_values(it, type))
        return false;
    it->split = choose_dimensions(it, record);
    if (!it->split)
        return true;
    it->pool = add_scratch(it, SCALEPLAN_FIELD_NODE_TYPES);
    scaleplan_record_merge(it->pool, record);
    it->offerings.count = 0;
    for (size_t i = 0; i < count_combinations(it, it->split); i++)
        if (!add_offering(it, i))
            return false;
    return share_bounds(it);
}

/* For a caller that will make running work wait again, perhaps for the loss of the nodes with some
 * labels. The option gives those, as LABEL=VALUE. */
static bool collect_running(splitter *it, const char *option) {
    cJSON *labels = plain_parse_pairs(option);
    bool ok = labels;
    TXT_EACH(label, labels) {
        it->always |= bit_of(label->string);
    }
    cJSON_Delete(labels);
    K8S_EACH(node, it->root, SCALEPLAN_FIELD_NODES) {
        ok = ok && collect(it, node, SCALEPLAN_FIELD_WORKLOADS);
    }
    return ok;
}

bool plain_split_pools(plain_cluster *cluster, scaleplan_record *root) {
    splitter it = {.cluster = cluster, .root = root};
    if (plain_count(&cluster->rules.profiles))
        it.repelling = find_repelling(root);
    bool ok =
        collect(&it, root, SCALEPLAN_FIELD_DEMANDS) && collect(&it, root, SCALEPLAN_FIELD_FLOORS);
    K8S_EACH(gang, root, SCALEPLAN_FIELD_GANGS) {
        ok = ok && collect(&it, gang, SCALEPLAN_FIELD_BUNDLES);
    }
    const char *option = io_option(cluster->loader, "split-pools");
    ok = ok && (!option || collect_running(&it, option));
    size_t count = it.chooser_count || it.always ? plain_count(&cluster->types) : 0;
    for (; ok && it.type < count; it.type++)
        ok = split_type(&it);
    for (plain_dimension d = 0; d < PLAIN_DIMENSION_COUNT; d++)
        plain_table_free(&it.values[d]);
    free(it.choosers);
    free(it.offerings.at);
    return ok;
}
