/* What a node has free, resource by resource and device by device. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/state.h"

#define ACCELERATOR_PREFIX "accelerator_type:"

/* The whole part is scaled as an integer: bytes of memory times the unit outgrow a double. */
int64_t sim_to_units(double amount) {
    double whole = floor(amount);
    return (int64_t)whole * SIM_UNIT + llround((amount - whole) * SIM_UNIT);
}

double sim_from_units(int64_t units) {
    int64_t whole = units / SIM_UNIT;
    return units % SIM_UNIT ? (double)units / SIM_UNIT : (double)whole;
}

sim_stock *sim_stock_of(const sim_node *node, size_t resource) {
    for (size_t i = 0; i < node->stock_count; i++)
        if (node->stocks[i].resource == resource)
            return &node->stocks[i];
    return NULL;
}

static bool offer(scaleplan_sim *sim, sim_node *node, const char *name, int64_t amount) {
    size_t resource = txt_names_add(&sim->resources, name);
    if (resource == TXT_NONE)
        return sim_fail_memory(sim);
    sim_stock *stock = sim_stock_of(node, resource);
    if (!stock && amount) {
        stock = &node->stocks[node->stock_count++];
        stock->resource = resource;
    }
    if (stock)
        stock->total += amount;
    return true;
}

static bool offer_all(scaleplan_sim *sim, sim_node *node, const scaleplan_record *record,
                      scaleplan_field field) {
    for (size_t i = 0; i < scaleplan_record_count(record, field); i++)
        if (!offer(sim, node, scaleplan_record_key_at(record, field, i),
                   sim_to_units(scaleplan_record_amount_at(record, field, i))))
            return false;
    return true;
}

static const char *accelerator_label(const scaleplan_record *record) {
    return scaleplan_record_text_at(
        record, SCALEPLAN_FIELD_LABELS,
        scaleplan_record_find(record, SCALEPLAN_FIELD_LABELS, "ray.io/accelerator-type"));
}

/* An accelerator implies one of the resource that is named after it. */
static bool offer_accelerator(scaleplan_sim *sim, sim_node *node) {
    const char *accelerator = accelerator_label(node->record);
    if (!accelerator)
        accelerator = scaleplan_record_text(node->type->record, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    if (!accelerator)
        accelerator = accelerator_label(node->type->record);
    if (!accelerator)
        return true;
    txt_buffer name = {0};
    txt_printf(&name, ACCELERATOR_PREFIX "%s", accelerator);
    bool ok = name.failed ? sim_fail_memory(sim)
                          : sim_stock_of(node, txt_names_find(&sim->resources, name.data)) ||
                                offer(sim, node, name.data, SIM_UNIT);
    txt_buffer_free(&name);
    return ok;
}

static bool split_into_devices(scaleplan_sim *sim, const sim_node *node, sim_stock *stock) {
    const char *name = sim->resources.at[stock->resource];
    if (!scaleplan_problem_is_device(sim->given, name))
        return true;
    if (stock->total > (int64_t)SIM_MAX_DEVICES * SIM_UNIT)
        return sim_fail(sim, SCALEPLAN_ERROR_LIMIT,
                        "%s: the simulator takes at most %d of %s on a node. Leave it out of "
                        "policy.devices.",
                        node->type->name, SIM_MAX_DEVICES, name);
    stock->device_count = (size_t)((stock->total + SIM_UNIT - 1) / SIM_UNIT);
    stock->shares = sim_allocate(sim, stock->device_count, sizeof *stock->shares);
    return stock->shares != NULL;
}

bool sim_stock_node(scaleplan_sim *sim, sim_node *node) {
    bool own = scaleplan_record_has(node->record, SCALEPLAN_FIELD_RESOURCES);
    const scaleplan_record *source = own ? node->record : node->type->record;
    const scaleplan_record *replica = !own && node->first_host == node ? source : NULL;
    size_t most = 1 + scaleplan_record_count(source, SCALEPLAN_FIELD_RESOURCES) +
                  scaleplan_record_count(replica, SCALEPLAN_FIELD_REPLICA_RESOURCES);
    node->stocks = sim_allocate(sim, most, sizeof *node->stocks);
    bool ok = node->stocks && offer_all(sim, node, source, SCALEPLAN_FIELD_RESOURCES) &&
              offer_all(sim, node, replica, SCALEPLAN_FIELD_REPLICA_RESOURCES) &&
              offer_accelerator(sim, node);
    for (size_t i = 0; ok && i < node->stock_count; i++)
        ok = split_into_devices(sim, node, &node->stocks[i]);
    return ok;
}

void sim_unstock_node(sim_node *node) {
    for (size_t i = 0; i < node->stock_count; i++)
        free(node->stocks[i].shares);
    free(node->stocks);
}

static int64_t device_size(const sim_stock *stock, size_t device) {
    int64_t rest = stock->total - (int64_t)device * SIM_UNIT;
    return rest < SIM_UNIT ? rest : SIM_UNIT;
}

static bool is_unshared(const sim_stock *stock, size_t device) {
    return !stock->shares[device] && device_size(stock, device) == SIM_UNIT;
}

static int64_t untouched_devices(const sim_stock *stock) {
    int64_t count = -stock->whole;
    for (size_t device = 0; device < stock->device_count; device++)
        count += is_unshared(stock, device);
    return count;
}

static bool device_holds(const sim_stock *stock, size_t device, int64_t share, bool any_untouched) {
    return device < stock->device_count && (any_untouched || !is_unshared(stock, device)) &&
           stock->shares[device] + share <= device_size(stock, device);
}

/* The fullest device that holds the share; device_count if there is none. */
static size_t best_device(const sim_stock *stock, int64_t share) {
    bool any_untouched = untouched_devices(stock) > 0;
    size_t best = stock->device_count;
    for (size_t device = 0; device < stock->device_count; device++)
        if (device_holds(stock, device, share, any_untouched) &&
            (best == stock->device_count || stock->shares[device] > stock->shares[best]))
            best = device;
    return best;
}

static bool has_room(const sim_stock *stock, const sim_need *need) {
    if (!stock || need->amount > stock->total - stock->used)
        return false;
    if (!stock->device_count)
        return true;
    return need->share < 0 ? untouched_devices(stock) >= need->amount / SIM_UNIT
                           : best_device(stock, need->amount) < stock->device_count;
}

static bool is_under_cap(const sim_node *node, const sim_shape *shape) {
    if (isinf(shape->max_per_node))
        return true;
    double copies = 0;
    for (const sim_task *task = node->tasks.first; task; task = task->links[SIM_ON_NODE].after)
        copies += task->shape == shape;
    return copies < shape->max_per_node;
}

bool sim_fits(const sim_node *node, const sim_shape *shape) {
    if (node->phase != SIM_RUNNING || node->draining || node->barred)
        return false;
    for (const sim_need *need = shape->needs; need < shape->needs + shape->need_count; need++)
        if (!has_room(sim_stock_of(node, need->resource), need))
            return false;
    return !scaleplan_record_flag(node->record, SCALEPLAN_FIELD_OUTDATED) &&
           scaleplan_demand_fit(shape->record, node->type->record, node->record) ==
               SCALEPLAN_FIT_YES &&
           is_under_cap(node, shape);
}

static void shift(sim_node *node, const sim_task *task, int sign) {
    const sim_shape *shape = task->shape;
    for (const sim_need *need = shape->needs; need < shape->needs + shape->need_count; need++) {
        sim_stock *stock = sim_stock_of(node, need->resource);
        if (!stock)
            continue;
        stock->used += sign * need->amount;
        if (need->share >= 0)
            stock->shares[task->devices[need->share]] += sign * need->amount;
        else if (stock->device_count)
            stock->whole += sign * (need->amount / SIM_UNIT);
    }
}

void sim_take_room(sim_node *node, sim_task *task, const uint16_t *devices) {
    const sim_shape *shape = task->shape;
    for (const sim_need *need = shape->needs; need < shape->needs + shape->need_count; need++) {
        const sim_stock *stock = need->share < 0 ? NULL : sim_stock_of(node, need->resource);
        if (!stock)
            continue;
        size_t best = devices && device_holds(stock, devices[need->share], need->amount,
                                              untouched_devices(stock) > 0)
                          ? devices[need->share]
                          : best_device(stock, need->amount);
        /* Only a problem's own workloads can be more than their node holds. */
        task->devices[need->share] = best < stock->device_count ? (uint16_t)best : 0;
    }
    shift(node, task, 1);
    task->node = node;
    sim_link_task(&node->tasks, task, SIM_ON_NODE, false);
}

void sim_give_room(sim_task *task) {
    shift(task->node, task, -1);
    sim_unlink_task(&task->node->tasks, task, SIM_ON_NODE);
    task->node = NULL;
}

void sim_device_use(const sim_stock *stock, double *amounts) {
    int64_t whole = stock->whole;
    for (size_t device = 0; device < stock->device_count; device++) {
        bool taken = whole > 0 && is_unshared(stock, device);
        whole -= taken;
        amounts[device] = taken ? 1 : fmin(1, sim_from_units(stock->shares[device]));
    }
}

/* The largest share of the resource on the node that is under `ceiling`, and how many there are. */
static int64_t next_share(const sim_node *node, size_t resource, int64_t ceiling, size_t *count) {
    int64_t largest = 0;
    for (const sim_task *task = node->tasks.first; task; task = task->links[SIM_ON_NODE].after)
        for (size_t i = 0; i < task->shape->need_count; i++) {
            const sim_need *need = &task->shape->needs[i];
            if (need->resource != resource || need->amount >= ceiling || need->amount < largest)
                continue;
            *count = need->amount == largest ? *count + 1 : 1;
            largest = need->amount;
        }
    return largest;
}

static int by_amount(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

/* A planner seats a node's shares largest first, each on the fullest device that holds it. */
static bool can_be_inferred(const sim_node *node, const sim_stock *stock) {
    int64_t inferred[SIM_MAX_DEVICES], actual[SIM_MAX_DEVICES];
    size_t size = stock->device_count * sizeof *actual, count = 0;
    memcpy(actual, stock->shares, size);
    memset(inferred, 0, size);
    sim_stock trial = *stock;
    trial.shares = inferred;
    for (int64_t share = SIM_UNIT; (share = next_share(node, stock->resource, share, &count));)
        for (; count; count--) {
            size_t device = best_device(&trial, share);
            if (device == trial.device_count)
                return false;
            inferred[device] += share;
        }
    qsort(actual, stock->device_count, sizeof *actual, by_amount);
    qsort(inferred, stock->device_count, sizeof *inferred, by_amount);
    return memcmp(actual, inferred, size) == 0;
}

bool sim_shares_can_be_inferred(const sim_node *node) {
    for (const sim_stock *stock = node->stocks; stock < node->stocks + node->stock_count; stock++)
        if (stock->device_count > 1 && !can_be_inferred(node, stock))
            return false;
    return true;
}
