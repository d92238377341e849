/* A baseline: first-fit decreasing that prices its nodes afterwards.
 *
 * A new node starts as every type that holds its first pod. Each further pod narrows that set, and
 * the node is bought as the cheapest type that is left. This is a model of the method in
 * Karpenter's design, not Karpenter. It pools a node's GPUs, and only its packing is timed. */
#include <scaleplan/io.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MAX_RESOURCES 16
#define NONE SIZE_MAX

typedef struct vector {
    double of[MAX_RESOURCES];
} vector;

typedef struct type {
    const scaleplan_record *record;
    vector capacity;
    double price, stock;
} type;

typedef struct pod {
    vector need;
    vector rank; /* the same for all of a gang, which keeps its bundles side by side */
    double count, per_node;
    size_t order;
    size_t apart; /* its STRICT_SPREAD gang, or NONE */
    bool *matches;
} pod;

typedef struct node {
    vector used;
    size_t *options, option_count; /* types, the cheapest first */
    size_t bought;                 /* the option whose stock it holds, or NONE */
    size_t apart;
    bool existing;
} node;

typedef struct packing {
    const char *names[MAX_RESOURCES];
    type *types;
    pod *pods;
    node *nodes;
    size_t name_count, type_count, pod_count, node_count, node_capacity;
    double unmet;
} packing;

static _Noreturn void fail(const char *message) {
    fprintf(stderr, "first-fit: %s\n", message);
    exit(2);
}

static void *resize(void *memory, size_t count, size_t size) {
    memory = realloc(memory, (count + 1) * size);
    if (!memory)
        fail("out of memory");
    return memory;
}

/* In units of 1/10,000, so that sums are exact. */
static vector amounts(const packing *all, const scaleplan_record *record, scaleplan_field field) {
    vector result = {{0}};
    for (size_t r = 0; r < all->name_count; r++) {
        size_t index = scaleplan_record_find(record, field, all->names[r]);
        result.of[r] = round(scaleplan_record_amount_at(record, field, index) * 10000);
    }
    return result;
}

static void note_resources(packing *all, const scaleplan_record *demand) {
    const char *name;
    for (size_t i = 0; (name = scaleplan_record_key_at(demand, SCALEPLAN_FIELD_RESOURCES, i));
         i++) {
        size_t r = 0;
        while (r < all->name_count && strcmp(all->names[r], name) != 0)
            r++;
        if (r == MAX_RESOURCES)
            fail("the demands name more than 16 resources");
        if (r == all->name_count)
            all->names[all->name_count++] = name;
    }
}

static int compare_sizes(const vector *a, const vector *b) {
    for (size_t r = 0; r < MAX_RESOURCES; r++)
        if (a->of[r] != b->of[r])
            return a->of[r] > b->of[r] ? -1 : 1;
    return 0;
}

static int largest_first(const void *left, const void *right) {
    const pod *a = left, *b = right;
    int order = compare_sizes(&a->rank, &b->rank);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

static const char *name_of(const type *kind) {
    return scaleplan_record_text(kind->record, SCALEPLAN_FIELD_NAME);
}

static int cheapest_first(const void *left, const void *right) {
    const type *a = left, *b = right;
    if (a->price != b->price)
        return a->price < b->price ? -1 : 1;
    return strcmp(name_of(a), name_of(b));
}

static pod *new_pod(packing *all) {
    pod *made = &all->pods[all->pod_count];
    *made = (pod){.count = 1, .per_node = INFINITY, .order = all->pod_count++, .apart = NONE};
    made->matches = resize(NULL, all->type_count, sizeof(bool));
    for (size_t t = 0; t < all->type_count; t++)
        made->matches[t] = true;
    return made;
}

static void add_to_pod(const packing *all, pod *to, const scaleplan_record *demand, double copies) {
    vector need = amounts(all, demand, SCALEPLAN_FIELD_RESOURCES);
    for (size_t r = 0; r < all->name_count; r++)
        to->rank.of[r] = to->need.of[r] += copies * need.of[r];
    for (size_t t = 0; t < all->type_count; t++)
        if (scaleplan_demand_fit(demand, all->types[t].record, NULL) != SCALEPLAN_FIT_YES)
            to->matches[t] = false;
}

static pod *read_demand(packing *all, const scaleplan_record *demand) {
    pod *made = new_pod(all);
    add_to_pod(all, made, demand, 1);
    made->count = scaleplan_record_number(demand, SCALEPLAN_FIELD_COUNT);
    made->per_node = scaleplan_record_number(demand, SCALEPLAN_FIELD_MAX_PER_NODE);
    return made;
}

static void read_gang(packing *all, const scaleplan_record *gang) {
    double strategy = scaleplan_record_number(gang, SCALEPLAN_FIELD_STRATEGY);
    size_t first = all->pod_count;
    pod *whole = strategy == SCALEPLAN_STRATEGY_STRICT_PACK ? new_pod(all) : NULL;
    const scaleplan_record *bundle;
    for (size_t b = 0; (bundle = scaleplan_record_at(gang, SCALEPLAN_FIELD_BUNDLES, b)); b++) {
        if (whole) {
            add_to_pod(all, whole, bundle, scaleplan_record_number(bundle, SCALEPLAN_FIELD_COUNT));
            continue;
        }
        pod *made = read_demand(all, bundle);
        if (strategy == SCALEPLAN_STRATEGY_STRICT_SPREAD) {
            made->apart = first;
            made->rank = all->pods[first].rank;
        }
    }
}

static node *new_node(packing *all, size_t option_count) {
    if (all->node_count == all->node_capacity) {
        all->node_capacity = 2 * all->node_capacity + 64;
        all->nodes = resize(all->nodes, all->node_capacity, sizeof(node));
    }
    node *made = &all->nodes[all->node_count++];
    *made = (node){.option_count = option_count, .bought = NONE, .apart = NONE};
    made->options = resize(NULL, option_count, sizeof(size_t));
    for (size_t t = 0; t < made->option_count; t++)
        made->options[t] = t;
    return made;
}

static void read_node(packing *all, const scaleplan_record *record) {
    const char *name = scaleplan_record_text(record, SCALEPLAN_FIELD_TYPE);
    size_t t = 0;
    while (t < all->type_count && strcmp(name_of(&all->types[t]), name) != 0)
        t++;
    if (t == all->type_count)
        fail("a node's type is not listed");
    node *made = new_node(all, 1);
    made->used = amounts(all, record, SCALEPLAN_FIELD_USED);
    made->options[0] = made->bought = t;
    made->existing = true;
    all->types[t].stock--;
}

static void read_types(packing *all, const scaleplan_record *root) {
    all->type_count = scaleplan_record_count(root, SCALEPLAN_FIELD_NODE_TYPES);
    all->types = resize(NULL, all->type_count, sizeof(type));
    for (size_t t = 0; t < all->type_count; t++) {
        const scaleplan_record *record = scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, t);
        all->types[t] = (type){record, amounts(all, record, SCALEPLAN_FIELD_RESOURCES),
                               scaleplan_record_number(record, SCALEPLAN_FIELD_PRICE),
                               scaleplan_record_number(record, SCALEPLAN_FIELD_MAX)};
    }
    qsort(all->types, all->type_count, sizeof(type), cheapest_first);
}

static void read_problem(packing *all, const scaleplan_record *root) {
    const scaleplan_record *record, *bundle;
    size_t pods = 0;
    for (size_t i = 0; (record = scaleplan_record_at(root, SCALEPLAN_FIELD_DEMANDS, i));
         i++, pods++)
        note_resources(all, record);
    for (size_t i = 0; (record = scaleplan_record_at(root, SCALEPLAN_FIELD_GANGS, i)); i++, pods++)
        for (size_t b = 0; (bundle = scaleplan_record_at(record, SCALEPLAN_FIELD_BUNDLES, b));
             b++, pods++)
            note_resources(all, bundle);
    read_types(all, root);
    all->pods = resize(NULL, pods, sizeof(pod));
    for (size_t i = 0; (record = scaleplan_record_at(root, SCALEPLAN_FIELD_DEMANDS, i)); i++)
        read_demand(all, record);
    for (size_t i = 0; (record = scaleplan_record_at(root, SCALEPLAN_FIELD_GANGS, i)); i++)
        read_gang(all, record);
    for (size_t i = 0; (record = scaleplan_record_at(root, SCALEPLAN_FIELD_NODES, i)); i++)
        read_node(all, record);
}

static bool still_holds(const packing *all, const node *on, const pod *next, size_t t) {
    const type *kind = &all->types[t];
    if (!next->matches[t] || (t != on->bought && kind->stock < 1))
        return false;
    for (size_t r = 0; r < all->name_count; r++)
        if (next->need.of[r] > 0 && on->used.of[r] + next->need.of[r] > kind->capacity.of[r])
            return false;
    return true;
}

static bool add_copy(packing *all, node *on, const pod *next) {
    if (next->apart != NONE && on->apart == next->apart)
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < on->option_count; i++)
        if (still_holds(all, on, next, on->options[i]))
            on->options[kept++] = on->options[i];
    if (kept == 0)
        return false;
    on->option_count = kept;
    on->apart = next->apart;
    if (on->bought != NONE)
        all->types[on->bought].stock++;
    on->bought = on->options[0];
    all->types[on->bought].stock--;
    for (size_t r = 0; r < all->name_count; r++)
        on->used.of[r] += next->need.of[r];
    return true;
}

/* A node that refuses one copy refuses the next too, so one pass over the nodes places them all. */
static void place(packing *all, const pod *next) {
    double left = next->count;
    for (size_t n = 0; left > 0; n++) {
        if (n == all->node_count)
            new_node(all, all->type_count);
        size_t copies = 0;
        while (copies < fmin(left, next->per_node) && add_copy(all, &all->nodes[n], next))
            copies++;
        left -= copies;
        if (all->nodes[n].bought == NONE) {
            free(all->nodes[--all->node_count].options);
            break;
        }
    }
    all->unmet += left;
}

static void release(packing *all) {
    for (size_t n = 0; n < all->node_count; n++)
        free(all->nodes[n].options);
    for (size_t p = 0; p < all->pod_count; p++)
        free(all->pods[p].matches);
    free(all->nodes);
    free(all->pods);
    free(all->types);
}

int main(int argc, char **argv) {
    if (argc != 2)
        fail("usage: first-fit PROBLEM.json");
    scaleplan_problem *problem = scaleplan_problem_new(NULL);
    scaleplan_error *error = NULL;
    if (scaleplan_json_read_file(scaleplan_problem_root(problem), argv[1], &error))
        fail(scaleplan_error_message(error));
    packing all = {.names = {"CPU", "memory"}, .name_count = 2};
    read_problem(&all, scaleplan_problem_root(problem));

    clock_t start = clock();
    qsort(all.pods, all.pod_count, sizeof(pod), largest_first);
    for (size_t p = 0; p < all.pod_count; p++)
        place(&all, &all.pods[p]);
    double cost = 0;
    for (size_t n = 0; n < all.node_count; n++)
        cost += all.nodes[n].existing ? 0 : all.types[all.nodes[n].bought].price;
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;

    printf("{\"cost\": %.6f, \"unmet\": %.0f}\n", cost, all.unmet);
    fprintf(stderr, "{\"solve_s\": %.6f}\n", seconds);
    release(&all);
    scaleplan_problem_free(problem);
    return 0;
}
