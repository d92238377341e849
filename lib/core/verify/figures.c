/* What the plan says of itself: that its counts add up, and its targets, kept nodes and costs. */
#include "verify/check.h"

#include <math.h>
#include <string.h>

static sp_wide *unmet_count_of(sp_check *check, const char *id) {
    static const char min_prefix[] = "min:";
    size_t index = sp_names_find(&check->work_ids, id);
    if (index != SP_NONE && !check->works[index].gang)
        return &check->works[index].unmet;
    index = sp_names_find(&check->gang_ids, id);
    if (index != SP_NONE)
        return &check->gangs[index].unmet;
    if (strncmp(id, min_prefix, sizeof min_prefix - 1) != 0)
        return NULL;
    index = sp_names_find(&check->type_names, id + sizeof min_prefix - 1);
    return index == SP_NONE ? NULL : &check->types[index].unmet_min;
}

static void read_unmet(sp_check *check) {
    sp_list entries = sp_record_list(check->plan, SCALEPLAN_FIELD_UNMET);
    for (size_t i = 0; i < entries.count; i++) {
        record_ref entry = entries.at[i].record;
        const char *id = check_text(entry, SCALEPLAN_FIELD_ID);
        sp_wide count = check_integer(entry, SCALEPLAN_FIELD_COUNT, 1);
        sp_wide *unmet = id ? unmet_count_of(check, id) : NULL;
        if (!id || count == 0)
            sp_check_fault(check, "incomplete", "unmet[%zu] needs an id, and a count above 0.", i);
        else if (!unmet)
            sp_check_fault(check, "unknown-id",
                           "unmet names %s, which is no demand, gang, floor or min:TYPE.", id);
        else
            *unmet += count;
        if (check_integer(entry, SCALEPLAN_FIELD_REASON, 0) == SCALEPLAN_UNMET_DEFERRED)
            check->launches_serve_only_moves = false;
    }
}

static void check_counts(sp_check *check) {
    for (size_t i = 0; i < check->work_count; i++) {
        const check_work *work = &check->works[i];
        if (work->gang && work->placed != (work->gang->unmet ? 0 : work->count))
            sp_check_fault(check, "gang-partial",
                           "Gang %s is %s as unmet, and %s of its %s bundles %s are placed.",
                           work->gang->id, work->gang->unmet ? "listed" : "not listed",
                           sp_check_count(work->placed).text, sp_check_count(work->count).text,
                           work->id);
        else if (!work->gang && work->placed + work->unmet != work->count)
            sp_check_fault(check, "count", "%s has a count of %s, but %s are placed and %s unmet.",
                           work->id, sp_check_count(work->count).text,
                           sp_check_count(work->placed).text, sp_check_count(work->unmet).text);
    }
    for (size_t i = 0; i < check->gang_count; i++)
        if (check->gangs[i].unmet > 1)
            sp_check_fault(check, "count", "Gang %s is unmet with a count other than 1.",
                           check->gangs[i].id);
}

static void check_moves(sp_check *check, const check_node *node) {
    size_t count = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS).count;
    for (size_t i = 0; i < count; i++) {
        const check_work *work = &node->leaving[i];
        if (work->placed != work->count && !check_flag(work->record, SCALEPLAN_FIELD_DAEMON))
            sp_check_fault(check, "moved", "Node %s is drained of %s of %s, and %s are moved.",
                           node->id, sp_check_count(work->count).text, work->id,
                           sp_check_count(work->placed).text);
    }
}

/* How far a type is below its min, with no launches. Negative above it. */
static sp_wide short_of_min(const check_type *type) {
    return check_integer(type->record, SCALEPLAN_FIELD_MIN, 0) -
           (type->toward_min + type->unlisted - type->cancelled);
}

static void check_min(sp_check *check, const check_type *type) {
    sp_wide missing = SP_MAX(short_of_min(type) - type->launched, 0);
    if (missing > 0 && type->taken_from_min)
        sp_check_fault(check, "min", "Node %s goes, which leaves %s below its min.",
                       type->taken_from_min, type->name);
    else if (missing != type->unmet_min)
        sp_check_fault(check, "min", "%s ends %s below its min, and unmet gives %s for min:%s.",
                       type->name, sp_check_count(missing).text,
                       sp_check_count(type->unmet_min).text, type->name);
}

/* The replicas of one pool, or of a type that is in none. */
typedef struct target {
    const char *name;
    sp_wide after, change;
    bool given;
} target;

static void check_targets(sp_check *check) {
    sp_list given = sp_record_list(check->plan, SCALEPLAN_FIELD_TARGETS);
    target *targets = SP_NEW(check->arena, target, given.count ? check->type_count : 0);
    sp_names names = {0};
    for (size_t i = 0; given.count && i < check->type_count; i++) {
        const check_type *type = &check->types[i];
        const char *pool = check_text(type->record, SCALEPLAN_FIELD_POOL);
        const char *name = pool ? pool : type->name;
        target *own = &targets[sp_names_put(check->arena, &names, name, names.count)];
        own->name = name;
        own->change += type->launched - type->unwanted - type->cancelled;
        own->after +=
            type->wanted - type->unwanted + type->unlisted - type->cancelled + type->launched;
    }
    for (size_t i = 0; i < given.count; i++) {
        size_t index = sp_names_find(&names, given.at[i].key);
        if (index == SP_NONE) {
            if (sp_check_type(check, given.at[i].key, "targets"))
                sp_check_fault(check, "targets", "%s is in a pool, and only the pool has a target.",
                               given.at[i].key);
            continue;
        }
        targets[index].given = true;
        if (check_units(given.at[i].amount) != targets[index].after)
            sp_check_fault(check, "targets", "The target of %s is %s, but the plan leaves %s.",
                           given.at[i].key, sp_check_amount(given.at[i].amount).text,
                           sp_check_count(targets[index].after).text);
    }
    for (size_t i = 0; i < names.count; i++)
        if (!targets[i].given && targets[i].change)
            sp_check_fault(check, "targets", "The plan changes %s, but gives it no target.",
                           targets[i].name);
}

static void check_kept(sp_check *check) {
    sp_list entries = sp_record_list(check->plan, SCALEPLAN_FIELD_KEPT);
    for (size_t i = 0; i < entries.count; i++) {
        const check_node *node =
            sp_check_node(check, check_text(entries.at[i].record, SCALEPLAN_FIELD_NODE), "kept");
        if (node && (node->terminated || node->drained))
            sp_check_fault(check, "kept", "Node %s is listed as kept, but goes.", node->id);
        else if (node && (node->busy || node->state != SCALEPLAN_STATE_RUNNING))
            sp_check_fault(check, "kept", "Node %s is listed as kept, but is not idle.", node->id);
    }
}

typedef struct bill {
    sp_wide launch, before, after, drained, for_moves;
} bill;

static void charge(sp_wide *total, const check_type *type, sp_wide replicas) {
    if (replicas > 0)
        *total = check_sum(*total, check_product(type->price, replicas * type->hosts));
}

static bill add_up(const sp_check *check) {
    bill sum = {0};
    for (size_t i = 0; i < check->node_count; i++) {
        const check_node *node = &check->nodes[i];
        sp_wide price = node->replica->type ? node->replica->type->price : 0;
        sum.before += price;
        sum.after += node->terminated || node->drained ? 0 : price;
        sum.drained += node->drained ? price : 0;
    }
    for (size_t i = 0; i < check->type_count; i++) {
        const check_type *type = &check->types[i];
        charge(&sum.launch, type, type->launched);
        charge(&sum.before, type, type->unlisted);
        charge(&sum.after, type, type->unlisted - type->cancelled + type->launched);
        if (sum.drained)
            charge(&sum.for_moves, type,
                   type->launched - SP_MAX(short_of_min(type) - type->drained_from_min, 0));
    }
    return sum;
}

/* Files hold prices as rounded decimals. */
static double slack(double price) {
    return 1e-6 + 1e-9 * price;
}

static void check_cost(sp_check *check, record_ref cost, scaleplan_field field, sp_wide actual) {
    const sp_value *given = sp_record_value(cost, field);
    double price = sp_price_to_number(actual);
    if (given && fabs(given->number - price) > slack(price))
        sp_check_fault(check, "cost", "cost.%s is %s, but the prices add up to %s.",
                       scaleplan_field_name(SCALEPLAN_KIND_COST, field),
                       sp_number(given->number).text, sp_number(price).text);
}

/* Where launches serve other work too, the share of the moves cannot be told. */
static void check_saving(sp_check *check, const bill *sum) {
    record_ref consolidate = scaleplan_record_at(check->policy, SCALEPLAN_FIELD_CONSOLIDATE, 0);
    if (!consolidate || sum->drained == 0 || !check->launches_serve_only_moves)
        return;
    double fraction = scaleplan_record_number(consolidate, SCALEPLAN_FIELD_MIN_SAVING);
    double least = fmax(fraction * sp_price_to_number(sum->drained),
                        scaleplan_record_number(consolidate, SCALEPLAN_FIELD_MIN_SAVING_PER_HOUR));
    if (sum->for_moves >= sum->drained ||
        sp_price_to_number(sum->drained - sum->for_moves) < least - slack(least))
        sp_check_fault(
            check, "saving", "Nodes that cost %s give way to launches that cost %s, which %s.",
            sp_check_price(sum->drained).text, sp_check_price(sum->for_moves).text,
            sum->for_moves >= sum->drained ? "saves nothing" : "saves less than the policy asks");
}

static void check_costs(sp_check *check) {
    record_ref cost = scaleplan_record_at(check->plan, SCALEPLAN_FIELD_COST, 0);
    double launch = scaleplan_record_number(cost, SCALEPLAN_FIELD_LAUNCH);
    if (check->priced) {
        bill sum = add_up(check);
        check_cost(check, cost, SCALEPLAN_FIELD_LAUNCH, sum.launch);
        check_cost(check, cost, SCALEPLAN_FIELD_BEFORE, sum.before);
        check_cost(check, cost, SCALEPLAN_FIELD_AFTER, sum.after);
        check_saving(check, &sum);
        launch = sp_price_to_number(sum.launch);
    }
    double bound = scaleplan_record_number(cost, SCALEPLAN_FIELD_LOWER_BOUND);
    if (bound > launch + slack(launch))
        sp_check_fault(check, "bound", "cost.lower_bound is %s, above the plan's own cost of %s.",
                       sp_number(bound).text, sp_number(launch).text);
}

void sp_check_figures(sp_check *check) {
    read_unmet(check);
    check_counts(check);
    for (size_t i = 0; i < check->node_count; i++)
        if (check->nodes[i].drained)
            check_moves(check, &check->nodes[i]);
    for (size_t i = 0; i < check->type_count; i++)
        check_min(check, &check->types[i]);
    check_targets(check);
    check_kept(check);
    check_costs(check);
}
