#include "support/generate.h"

#include "support/fields.h"

#include <stdio.h>

/* Each problem has some of these, so that plain problems are tested as well as crowded ones. */
typedef enum feature {
    DEVICES,
    MATCHING,
    CAPS,
    QUOTAS,
    REPLICAS,
    LIFECYCLE,
    WORKLOADS,
    GANGS,
    FLOORS,
    PRIORITIES,
    PACING,
    ODDITIES,
    FEATURE_COUNT
} feature;

typedef struct extent {
    size_t types, replicas, demands, copies, gangs, bundle_copies, cap;
} extent;

static const extent extents[] = {
    [SIZE_TINY] = {3, 3, 3, 3, 1, 2, 3},
    [SIZE_SMALL] = {4, 6, 5, 8, 2, 3, 6},
    [SIZE_MEDIUM] = {9, 25, 16, 40, 5, 6, 40},
    [SIZE_CROWD] = {5, 120, 120, 3, 30, 4, 80},
};

enum {
    MOST_TINY_COPIES = 7,
    MOST_BUSY_NODES = 8
};

typedef struct generator {
    choices *from;
    scaleplan_record *root;
    extent most;
    bool with[FEATURE_COUNT], priced, crowded;
    size_t copies_left;
    const char *busy_nodes[MOST_BUSY_NODES];
    size_t busy_count;
} generator;

static const char *const zones[] = {"a", "b", "c"};
static const char *const extras[] = {"TPU", "disk", "pods",  "ports",
                                     "nic", "ssd",  "pages", "slots"};
static const char *const accelerators[] = {"T4", "A100"};

static bool sometimes(generator *make, feature needed, size_t times) {
    return make->with[needed] && one_in(make->from, times);
}

static void set_name(scaleplan_record *record, scaleplan_field field, const char *stem,
                     size_t number) {
    char name[32];
    snprintf(name, sizeof name, "%s%zu", stem, number);
    scaleplan_record_set_text(record, field, name);
}

static void add_accelerator(generator *make, scaleplan_record *type) {
    const char *name = PICK(make->from, accelerators);
    char resource[32];
    snprintf(resource, sizeof resource, "accelerator_type:%s", name);
    size_t spelling = choose(make->from, 4);
    if (spelling == 3)
        SET_AMOUNT(type, RESOURCES, resource, 1);
    else if (spelling == 2)
        SET_LABEL(type, "ray.io/accelerator-type", name);
    else
        SET_TEXT(type, ACCELERATOR_TYPE, name);
}

static void add_taint(generator *make, scaleplan_record *owner) {
    scaleplan_record *taint = ADD(owner, TAINTS);
    SET_TEXT(taint, KEY, "reserved");
    if (one_in(make->from, 2))
        SET_TEXT(taint, VALUE, "team");
}

static void add_offer(generator *make, scaleplan_record *type) {
    static const double cores[] = {4, 8, 2, 16, 6, 3.5}, gpus[] = {1, 2, 4, 2.4, 8};
    double cpu = PICK(make->from, cores), gpu = 0;
    double memory = cpu * (double)(1 + choose(make->from, 4));
    SET_AMOUNT(type, RESOURCES, "CPU", cpu);
    SET_AMOUNT(type, RESOURCES, "memory", memory * (1 << 30));
    if (make->with[DEVICES] && !one_in(make->from, 3)) {
        gpu = PICK(make->from, gpus);
        SET_AMOUNT(type, RESOURCES, "GPU", gpu);
        if (make->with[MATCHING])
            add_accelerator(make, type);
    }
    if (sometimes(make, MATCHING, 3))
        SET_AMOUNT(type, RESOURCES, "licence", 1 + choose(make->from, 3));
    for (size_t i = 0; make->with[ODDITIES] && i < COUNT_OF(extras); i++)
        if (!one_in(make->from, 6))
            SET_AMOUNT(type, RESOURCES, extras[i], 1 + choose(make->from, 3));
    double spread = (double)(70 + choose(make->from, 60));
    if (make->priced)
        SET_NUMBER(type, PRICE,
                   one_in(make->from, 40)
                       ? 0
                       : (double)(long)((4 * cpu + memory / 2 + 30 * gpu) * spread) / 1e4);
}

static void add_type_rules(generator *make, scaleplan_record *type) {
    size_t min = sometimes(make, CAPS, 4) ? 1 + choose(make->from, 2) : 0;
    if (min)
        SET_NUMBER(type, MIN, min);
    if (sometimes(make, CAPS, 2))
        SET_NUMBER(type, MAX, min + choose(make->from, make->most.cap + 1));
    if (sometimes(make, CAPS, 6))
        SET_NUMBER(type, AVAILABLE, choose(make->from, make->most.cap));
    if (sometimes(make, LIFECYCLE, 5))
        SET_NUMBER(type, ORDERED, choose(make->from, 4));
    if (sometimes(make, LIFECYCLE, 5))
        SET_NUMBER(type, IDLE_TIMEOUT_S, 100 * choose(make->from, 3));
    if (sometimes(make, PRIORITIES, 5))
        SET_NUMBER(type, PRIORITY, choose(make->from, 3));
    if (sometimes(make, REPLICAS, 2))
        SET_NUMBER(type, HOSTS, one_in(make->from, 4) ? 3 : 2);
    if (sometimes(make, REPLICAS, 2))
        SET_AMOUNT(type, REPLICA_RESOURCES, "lead", 1);
}

static void add_type(generator *make, size_t index) {
    scaleplan_record *type = ADD(make->root, NODE_TYPES);
    set_name(type, SCALEPLAN_FIELD_NAME, "t", index);
    add_offer(make, type);
    add_type_rules(make, type);
    if ((make->with[MATCHING] || make->with[GANGS]) && !one_in(make->from, 5))
        SET_LABEL(type, "zone", PICK(make->from, zones));
    if (sometimes(make, MATCHING, 2))
        SET_LABEL(type, "generation", one_in(make->from, 2) ? "6" : "4");
    if (sometimes(make, MATCHING, 5))
        add_taint(make, type);
}

static void add_condition(generator *make, scaleplan_record *term) {
    scaleplan_record *condition = ADD(term, CONDITIONS);
    size_t test = choose(make->from, 6);
    bool numeric = test == SCALEPLAN_OPERATOR_GT || test == SCALEPLAN_OPERATOR_LT;
    SET_TEXT(condition, KEY, numeric ? "generation" : "zone");
    SET_NUMBER(condition, OPERATOR, test);
    if (numeric)
        SET_NUMBER(condition, NUMBER, 5);
    for (size_t n = test <= SCALEPLAN_OPERATOR_NOT ? 1 + choose(make->from, 2) : 0; n > 0; n--)
        SET_TEXT(condition, VALUES, PICK(make->from, zones));
}

static void add_matching(generator *make, scaleplan_record *work) {
    if (AMOUNT(work, RESOURCES, "GPU") > 0 && one_in(make->from, 3))
        for (size_t n = 1 + choose(make->from, 2); n > 0; n--)
            SET_TEXT(work, ACCELERATOR_TYPE, PICK(make->from, accelerators));
    if (make->with[DEVICES] && one_in(make->from, 15))
        SET_AMOUNT(work, RESOURCES, "accelerator_type:T4", 0.001);
    if (one_in(make->from, 8))
        SET_AMOUNT(work, RESOURCES, "licence", 1);
    if (one_in(make->from, 4))
        for (size_t n = 1 + choose(make->from, 2); n > 0; n--)
            add_condition(make, ADD(work, SELECTOR));
    if (one_in(make->from, 2)) {
        scaleplan_record *toleration = ADD(work, TOLERATIONS);
        size_t detail = choose(make->from, 3);
        if (detail > 0)
            SET_TEXT(toleration, KEY, "reserved");
        if (detail > 1)
            SET_TEXT(toleration, VALUE, "team");
    }
    if (one_in(make->from, 4))
        SET_NUMBER(work, MAX_PER_NODE, 1 + choose(make->from, 2));
}

static void add_request(generator *make, scaleplan_record *work) {
    static const double cores[] = {1, 2, 0.5, 3, 4, 1.5, 0.1, 0, 5, 7};
    static const double gpus[] = {1, 0.5, 0.25, 0.6, 0.3, 0.4, 2, 0.7};
    SET_AMOUNT(work, RESOURCES, "CPU", PICK(make->from, cores));
    if (one_in(make->from, 2))
        SET_AMOUNT(work, RESOURCES, "memory", (double)(1 + choose(make->from, 10)) * (1 << 30));
    if (sometimes(make, DEVICES, 2))
        SET_AMOUNT(work, RESOURCES, "GPU", PICK(make->from, gpus));
    if (sometimes(make, REPLICAS, 8))
        SET_AMOUNT(work, RESOURCES, "lead", 1);
    for (size_t i = 0; i < COUNT_OF(extras); i++)
        if (sometimes(make, ODDITIES, 5))
            SET_AMOUNT(work, RESOURCES, extras[i], PICK(make->from, gpus));
    if (make->with[MATCHING])
        add_matching(make, work);
}

/* As a DaemonSet's pods select a host, or Ray's tasks ask for a node's own resource. */
static void tie_to_nodes(generator *make, scaleplan_record *work) {
    size_t nodes = 1 + COUNT(make->root, NODES);
    char name[32];
    if (one_in(make->from, 3)) {
        snprintf(name, sizeof name, "n%zu", choose(make->from, nodes));
        SET_AMOUNT(work, RESOURCES, name, 0.25);
        return;
    }
    scaleplan_record *term = HAS(work, SELECTOR) ? AT(work, SELECTOR, 0) : ADD(work, SELECTOR);
    scaleplan_record *condition = ADD(term, CONDITIONS);
    SET_TEXT(condition, KEY, "host");
    for (size_t n = 1 + choose(make->from, 3); n > 0; n--)
        set_name(condition, SCALEPLAN_FIELD_VALUES, "n", choose(make->from, nodes));
}

static void set_apart(generator *make, scaleplan_record *node, const scaleplan_record *type) {
    char rack[32];
    snprintf(rack, sizeof rack, "r%zu", COUNT(make->root, NODES) / 4);
    SET_LABEL(node, "rack", rack);
    SET_LABEL(node, "host", TEXT(node, ID));
    if (!type || one_in(make->from, 2))
        return;
    for (size_t i = 0; i < COUNT(type, RESOURCES); i++)
        SET_AMOUNT(node, RESOURCES, scaleplan_record_key_at(type, SCALEPLAN_FIELD_RESOURCES, i),
                   scaleplan_record_amount_at(type, SCALEPLAN_FIELD_RESOURCES, i));
    SET_AMOUNT(node, RESOURCES, TEXT(node, ID), 1);
}

static scaleplan_record *add_work(generator *make, scaleplan_record *owner, scaleplan_field list,
                                  const char *stem, size_t most_copies) {
    scaleplan_record *work = scaleplan_record_add(owner, list);
    set_name(work, SCALEPLAN_FIELD_ID, stem, scaleplan_record_count(owner, list) - 1);
    size_t copies =
        1 + choose(make->from, most_copies < make->copies_left ? most_copies : make->copies_left);
    make->copies_left -= copies;
    SET_NUMBER(work, COUNT, sometimes(make, ODDITIES, 15) ? 0 : copies);
    add_request(make, work);
    if (make->crowded && one_in(make->from, list == SCALEPLAN_FIELD_BUNDLES ? 8 : 2))
        tie_to_nodes(make, work);
    return work;
}

static void add_workloads(generator *make, scaleplan_record *node, bool busy) {
    for (size_t n = busy ? 1 + choose(make->from, 3) : 0; n > 0; n--) {
        scaleplan_record *workload = ADD(node, WORKLOADS);
        set_name(workload, SCALEPLAN_FIELD_ID, "d", choose(make->from, 6));
        add_request(make, workload);
        if (one_in(make->from, 4))
            SET_NUMBER(workload, COUNT, 2);
        if (!one_in(make->from, 5))
            SET_FLAG(workload, MOVABLE);
    }
    if (one_in(make->from, 3)) {
        scaleplan_record *daemon = ADD(node, WORKLOADS);
        SET_TEXT(daemon, ID, "agent");
        SET_AMOUNT(daemon, RESOURCES, "CPU", 0.5);
        SET_FLAG(daemon, DAEMON);
    }
}

static void add_usage(generator *make, scaleplan_record *node, const scaleplan_record *type) {
    static const double parts[] = {0, 1, 0.5, 0.3, 0.6};
    SET_AMOUNT(node, USED, "CPU",
               AMOUNT(type, RESOURCES, "CPU") * (double)choose(make->from, 10) / 8);
    double gpus = AMOUNT(type, RESOURCES, "GPU");
    if (gpus >= 2 && !HAS(AT(make->root, POLICY, 0), DEVICES) && one_in(make->from, 2)) {
        double by_device[2];
        by_device[0] = PICK(make->from, parts);
        by_device[1] = PICK(make->from, parts);
        scaleplan_record_set_device_amounts(node, SCALEPLAN_FIELD_USED, "GPU", by_device, 2);
    } else if (gpus > 0) {
        SET_AMOUNT(node, USED, "GPU", gpus * PICK(make->from, parts));
    }
    if (HAS(type, REPLICA_RESOURCES) && one_in(make->from, 3))
        SET_AMOUNT(node, USED, "lead", 1);
}

static void add_differences(generator *make, scaleplan_record *node, bool listed) {
    if (!listed || sometimes(make, LIFECYCLE, 10))
        SET_AMOUNT(node, RESOURCES, "CPU", 1 + choose(make->from, 8));
    if (sometimes(make, MATCHING, 6))
        SET_LABEL(node, "zone", PICK(make->from, zones));
    if (sometimes(make, MATCHING, 10))
        add_taint(make, node);
    else if (sometimes(make, MATCHING, 10))
        scaleplan_record_set_empty(node, SCALEPLAN_FIELD_TAINTS);
    if (make->with[MATCHING] && sometimes(make, ODDITIES, 6))
        SET_LABEL(node, "ray.io/accelerator-type", PICK(make->from, accelerators));
    if (sometimes(make, LIFECYCLE, 10))
        SET_FLAG(node, PROTECTED);
    if (sometimes(make, LIFECYCLE, 10))
        SET_FLAG(node, OUTDATED);
}

static scaleplan_record *add_node(generator *make, const scaleplan_record *type, bool pending,
                                  bool idle) {
    static const double idle_times[] = {0, 30, 60, 150, 900};
    scaleplan_record *node = ADD(make->root, NODES);
    set_name(node, SCALEPLAN_FIELD_ID, "n", COUNT(make->root, NODES) - 1);
    SET_TEXT(node, TYPE, type ? TEXT(type, NAME) : "deleted");
    if (make->crowded && !pending)
        set_apart(make, node, type);
    add_differences(make, node, type != NULL);
    if (pending) {
        SET_TEXT(node, STATE, "pending");
        if (sometimes(make, ODDITIES, 3))
            SET_NUMBER(node, IDLE_S, PICK(make->from, idle_times));
        if (sometimes(make, ODDITIES, 3))
            add_workloads(make, node, one_in(make->from, 3));
        return node;
    }
    if (sometimes(make, LIFECYCLE, 6))
        SET_TEXT(node, STATE, one_in(make->from, 2) ? "draining" : "failed");
    /* Now and then a busy node claims to be idle, which must not cost it its place. */
    if (idle || one_in(make->from, 10))
        SET_NUMBER(node, IDLE_S, PICK(make->from, idle_times));
    if (make->with[WORKLOADS] && !one_in(make->from, 4))
        add_workloads(make, node, !idle);
    else if (!idle)
        add_usage(make, node, type);
    if (!HAS(node, IDLE_S) && make->busy_count < MOST_BUSY_NODES)
        make->busy_nodes[make->busy_count++] = TEXT(node, ID);
    return node;
}

static void add_replica(generator *make, size_t index, size_t type_count) {
    size_t which = choose(make->from, type_count);
    const scaleplan_record *type =
        sometimes(make, LIFECYCLE, 12) ? NULL : AT(make->root, NODE_TYPES, which);
    bool grouped = NUMBER(type, HOSTS) > 1;
    size_t hosts = grouped ? (size_t)NUMBER(type, HOSTS) - one_in(make->from, 8) : 1;
    if (!type && make->with[REPLICAS]) {
        grouped = true;
        hosts = 2;
    }
    bool pending = one_in(make->from, 5);
    bool idle = one_in(make->from, 2);
    for (size_t host = 0; host < hosts; host++) {
        bool odd = grouped && one_in(make->from, 6);
        scaleplan_record *node = add_node(make, type, pending && !odd, idle != odd);
        if (grouped)
            set_name(node, SCALEPLAN_FIELD_REPLICA, "r", index);
        else if (index == 0 && !pending && one_in(make->from, 3))
            SET_FLAG(node, HEAD);
    }
}

static void add_twin(generator *make, const scaleplan_record *gang) {
    scaleplan_record *twin = ADD(make->root, GANGS);
    scaleplan_record_merge(twin, gang);
    set_name(twin, SCALEPLAN_FIELD_ID, "twin", COUNT(make->root, GANGS));
    for (size_t b = 0; b < COUNT(twin, BUNDLES); b++)
        scaleplan_record_clear(AT(twin, BUNDLES, b), SCALEPLAN_FIELD_ID);
}

static void add_gang(generator *make, size_t index) {
    scaleplan_record *gang = ADD(make->root, GANGS);
    set_name(gang, SCALEPLAN_FIELD_ID, "g", index);
    SET_NUMBER(gang, STRATEGY, choose(make->from, 4));
    char stem[32];
    snprintf(stem, sizeof stem, "g%zu.", index);
    for (size_t n = 1 + choose(make->from, 2); n > 0 && make->copies_left; n--)
        add_work(make, gang, SCALEPLAN_FIELD_BUNDLES, stem, make->most.bundle_copies);
    if (one_in(make->from, 3))
        SET_TEXT(gang, WITHIN, make->with[REPLICAS] || one_in(make->from, 4) ? "replica" : "zone");
    else if (sometimes(make, REPLICAS, 6))
        SET_TEXT(gang, WITHIN, "zone");
    for (size_t n = make->busy_count && one_in(make->from, 5) ? 1 + sometimes(make, ODDITIES, 2)
                                                              : 0;
         n > 0; n--)
        SET_TEXT(gang, PLACED, make->busy_nodes[choose(make->from, make->busy_count)]);
    if (sometimes(make, PRIORITIES, 2))
        SET_NUMBER(gang, PRIORITY, choose(make->from, 3));
    if (make->crowded && one_in(make->from, 3))
        SET_TEXT(gang, WITHIN, "rack");
    for (size_t twins = make->crowded ? choose(make->from, 4) : 0; twins > 0; twins--)
        add_twin(make, gang);
}

static void add_policy(generator *make) {
    scaleplan_record *policy = ADD(make->root, POLICY);
    size_t cap = make->most.cap;
    if (!one_in(make->from, 4))
        SET_NUMBER(policy, IDLE_TIMEOUT_S, 60);
    if (sometimes(make, QUOTAS, 2))
        SET_NUMBER(policy, MAX_NODES, choose(make->from, 2 * cap + 2));
    if (sometimes(make, QUOTAS, 3))
        SET_AMOUNT(policy, LIMITS, "CPU", 8 * choose(make->from, 2 * cap + 2));
    if (sometimes(make, QUOTAS, 3))
        SET_AMOUNT(policy, LIMITS, "GPU", 2 * choose(make->from, 2 * cap));
    if (make->priced && sometimes(make, QUOTAS, 3))
        SET_NUMBER(policy, MAX_PRICE, (double)choose(make->from, 4 * cap + 2) / 2);
    if (sometimes(make, PACING, 3))
        SET_NUMBER(policy, MAX_LAUNCH, choose(make->from, cap + 1));
    if (sometimes(make, PACING, 3))
        SET_NUMBER(policy, MAX_TERMINATE, choose(make->from, 3));
    if (sometimes(make, PACING, 8))
        SET_TEXT(policy, SCHEDULER, "blind");
    if (sometimes(make, WORKLOADS, 2)) {
        scaleplan_record *consolidate = ADD(policy, CONSOLIDATE);
        SET_NUMBER(consolidate, MAX_NODES, 1 + choose(make->from, 4));
        SET_NUMBER(consolidate, MIN_SAVING, (double)choose(make->from, 3) / 4);
    }
    if (sometimes(make, DEVICES, 12))
        SET_TEXT(policy, DEVICES, "licence");
}

static void add_quota(generator *make, size_t index) {
    scaleplan_record *quota = ADD(make->root, QUOTAS);
    set_name(quota, SCALEPLAN_FIELD_NAME, "q", index);
    for (size_t t = 0; t < COUNT(make->root, NODE_TYPES); t++) {
        scaleplan_record *type = AT(make->root, NODE_TYPES, t);
        if (one_in(make->from, 2))
            SET_TEXT(quota, TYPES, TEXT(type, NAME));
        if (one_in(make->from, 4))
            SET_AMOUNT(type, CAPACITY, "CPU", AMOUNT(type, RESOURCES, "CPU") + 0.5);
        if (one_in(make->from, 3))
            SET_TEXT(type, POOL, TEXT(quota, NAME));
    }
    if (sometimes(make, MATCHING, 3))
        add_condition(make, ADD(quota, SELECTOR));
    if (one_in(make->from, 2))
        SET_NUMBER(quota, MAX_NODES, choose(make->from, make->most.cap + 2));
    if (one_in(make->from, 2))
        SET_AMOUNT(quota, LIMITS, "CPU", 8 * choose(make->from, make->most.cap + 2));
    if (make->priced && one_in(make->from, 3))
        SET_NUMBER(quota, MAX_PRICE, (double)choose(make->from, 2 * make->most.cap + 2) / 2);
    if (sometimes(make, PACING, 3))
        SET_NUMBER(quota, MAX_TERMINATE, choose(make->from, 3));
}

static void add_all_work(generator *make) {
    for (size_t i = 0, n = make->with[GANGS] ? 1 + choose(make->from, make->most.gangs) : 0; i < n;
         i++)
        add_gang(make, i);
    for (size_t n = make->with[FLOORS] ? 1 + choose(make->from, make->most.gangs) : 0; n > 0; n--)
        add_work(make, make->root, SCALEPLAN_FIELD_FLOORS, "f", (make->most.copies + 1) / 2);
    size_t demands = one_in(make->from, 12) ? 0 : 1 + choose(make->from, make->most.demands);
    for (; demands > 0 && make->copies_left; demands--) {
        scaleplan_record *demand =
            add_work(make, make->root, SCALEPLAN_FIELD_DEMANDS, "d", make->most.copies);
        if (sometimes(make, PRIORITIES, 2))
            SET_NUMBER(demand, PRIORITY, (double)choose(make->from, 4) - 1);
    }
}

scaleplan_problem *generate_problem(const scaleplan_allocator *allocator, choices *from,
                                    problem_size size) {
    scaleplan_problem *problem = scaleplan_problem_new(allocator);
    generator make = {.from = from,
                      .root = scaleplan_problem_root(problem),
                      .most = extents[size],
                      .crowded = size == SIZE_CROWD,
                      .copies_left = size == SIZE_TINY ? MOST_TINY_COPIES : SIZE_MAX};
    size_t rarity = 2 + choose(from, 2);
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        make.with[i] = one_in(from, rarity);
    make.priced = !one_in(from, 6);
    add_policy(&make);
    size_t types = 1 + choose(from, make.most.types);
    for (size_t i = 0; i < types; i++)
        add_type(&make, i);
    for (size_t i = 0, n = choose(from, make.most.replicas + 1); i < n; i++)
        add_replica(&make, i, types);
    add_all_work(&make);
    for (size_t i = 0; i < 2 && sometimes(&make, QUOTAS, 2); i++)
        add_quota(&make, i);
    if (sometimes(&make, PRIORITIES, 4))
        SET_NUMBER(ADD(make.root, POLICY), MIN_PRIORITY, choose(from, 2));
    return problem;
}

scaleplan_problem *generate_mixed(const scaleplan_allocator *allocator, uint64_t seed) {
    choices from = {.seed = seed};
    return generate_problem(allocator, &from,
                            seed % 8 == 7  ? SIZE_MEDIUM
                            : seed % 8 < 2 ? SIZE_TINY
                                           : SIZE_SMALL);
}
