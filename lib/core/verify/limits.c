/* The upper limits: no launch may pass one, and only one that is passed excuses `over_limit`. */
#include "verify/check.h"

#include <string.h>

/* The rows are max_nodes, max_price, each type's max, then each of policy.limits. */
enum {
    ROW_NODES,
    ROW_PRICE,
    ROW_TYPES
};

typedef struct row {
    sp_wide most, total;
    bool marked;
} row;

typedef struct ledger {
    sp_check *check;
    sp_list limits;
    row *rows;
    size_t count;
    sp_names accelerators; /* the rows of the limits on accelerator_type:X, by X */
    bool mark;             /* whether to mark the rows that are added to */
    bool passed;           /* set when a row that is added to ends up past its limit */
} ledger;

static void add(ledger *books, size_t index, sp_wide amount, sp_wide times) {
    row *limit = &books->rows[index];
    if (amount == 0)
        return;
    if (times < 0)
        limit->total -= check_product(amount, -times);
    else
        limit->total = check_sum(limit->total, check_product(amount, times));
    limit->marked |= books->mark;
    books->passed |= limit->total > limit->most;
}

static void add_amounts(ledger *books, sp_list amounts, sp_wide times) {
    for (size_t i = 0; i < amounts.count; i++) {
        const sp_entry *limit = sp_list_find(books->limits, amounts.at[i].key);
        if (limit)
            add(books, ROW_TYPES + books->check->type_count + (size_t)(limit - books->limits.at),
                amounts.at[i].amount, times);
    }
}

static void add_offer(ledger *books, const check_offer *offer, sp_wide nodes) {
    add_amounts(books, offer->resources, nodes);
    size_t implied =
        offer->accelerator ? sp_names_find(&books->accelerators, offer->accelerator) : SP_NONE;
    if (implied == SP_NONE)
        return;
    const sp_entry *own = sp_list_find(offer->resources, books->limits.at[implied].key);
    if (!own || own->amount == 0)
        add(books, ROW_TYPES + books->check->type_count + implied, SP_UNIT, nodes);
}

static size_t row_of(const ledger *books, const check_type *type) {
    return ROW_TYPES + (size_t)(type - books->check->types);
}

static void add_new(ledger *books, const check_type *type, sp_wide replicas) {
    if (replicas == 0)
        return;
    sp_wide nodes = replicas * type->hosts;
    add(books, row_of(books, type), 1, replicas);
    add(books, ROW_NODES, 1, nodes);
    add(books, ROW_PRICE, type->price, nodes);
    if (books->limits.count) {
        add_offer(books, &type->offer, nodes);
        add_amounts(books, type->offer.replica_resources, replicas);
    }
}

/* `times` is 1, -1 to take it out again, or 0 only to look at its rows. */
static void add_replica(ledger *books, const check_replica *replica, bool with_terminated,
                        sp_wide times) {
    bool any = false;
    for (const check_node *node = replica->hosts; node; node = node->next_host) {
        if (node->terminated && !with_terminated)
            continue;
        any = true;
        add(books, ROW_NODES, !node->head, times);
        add(books, ROW_PRICE, replica->type ? replica->type->price : 0, times);
        if (books->limits.count) {
            check_offer offer = sp_check_node_offer(node);
            add_offer(books, &offer, times);
            if (node->first_host)
                add_amounts(books, offer.replica_resources, times);
        }
    }
    if (any && replica->type && !replica->head)
        add(books, row_of(books, replica->type), 1, times);
}

static ledger open_ledger(sp_check *check) {
    static const char prefix[] = "accelerator_type:";
    ledger books = {.check = check,
                    .limits = sp_record_list(check->policy, SCALEPLAN_FIELD_LIMITS)};
    books.count = ROW_TYPES + check->type_count + books.limits.count;
    row *rows = books.rows = SP_NEW(check->arena, row, books.count);
    const sp_value *max_price = sp_record_value(check->policy, SCALEPLAN_FIELD_MAX_PRICE);
    rows[ROW_NODES].most = check_integer(check->policy, SCALEPLAN_FIELD_MAX_NODES, CHECK_HUGE);
    rows[ROW_PRICE].most = max_price ? sp_price_from_number(max_price->number) : CHECK_HUGE;
    for (size_t i = 0; i < check->type_count; i++)
        rows[ROW_TYPES + i].most =
            check_integer(check->types[i].record, SCALEPLAN_FIELD_MAX, CHECK_HUGE);
    for (size_t i = 0; i < books.limits.count; i++) {
        const sp_entry *limit = &books.limits.at[i];
        rows[ROW_TYPES + check->type_count + i].most = limit->amount;
        if (strncmp(limit->key, prefix, sizeof prefix - 1) == 0)
            sp_names_put(check->arena, &books.accelerators, limit->key + sizeof prefix - 1, i);
    }
    return books;
}

static void report_passed(const ledger *books, size_t index) {
    sp_check *check = books->check;
    const row *limit = &books->rows[index];
    if (index == ROW_NODES)
        sp_check_fault(check, "max-nodes", "The launches make %s nodes, and max_nodes is %s.",
                       sp_check_count(limit->total).text, sp_check_count(limit->most).text);
    else if (index == ROW_PRICE)
        sp_check_fault(check, "max-price",
                       "The launches bring the price to %s an hour, and max_price is %s.",
                       sp_check_price(limit->total).text, sp_check_price(limit->most).text);
    else if (index < ROW_TYPES + check->type_count)
        sp_check_fault(check, "max", "The launches make %s of %s, and its max is %s.",
                       sp_check_count(limit->total).text, check->types[index - ROW_TYPES].name,
                       sp_check_count(limit->most).text);
    else
        sp_check_fault(check, "limits", "The launches bring %s to %s, and its limit is %s.",
                       books->limits.at[index - ROW_TYPES - check->type_count].key,
                       sp_check_amount(limit->total).text, sp_check_amount(limit->most).text);
}

static void check_launches(sp_check *check) {
    ledger books = open_ledger(check);
    for (size_t i = 0; i < check->replica_count; i++)
        add_replica(&books, &check->replicas[i], false, 1);
    for (size_t i = 0; i < check->type_count; i++)
        add_new(&books, &check->types[i], check->types[i].unlisted - check->types[i].cancelled);
    books.mark = true;
    for (size_t i = 0; i < check->type_count; i++)
        add_new(&books, &check->types[i], check->types[i].launched);
    for (size_t i = 0; i < books.count; i++)
        if (books.rows[i].marked && books.rows[i].total > books.rows[i].most)
            report_passed(&books, i);
}

/* A replica, or the cancelled orders of a type, that goes as over a limit. */
typedef struct excess {
    const check_replica *replica;
    const check_type *type;
} excess;

/* Puts it back if a limit is then passed, which shows that it had to go at that point. */
static bool put_back(ledger *books, excess gone) {
    books->passed = false;
    if (gone.replica)
        add_replica(books, gone.replica, true, check_is_out(gone.replica) ? 0 : 1);
    else
        add_new(books, gone.type, 1);
    if (books->passed && gone.type)
        add_new(books, gone.type, gone.type->cancelled - 1);
    if (books->passed)
        return true;
    if (gone.replica)
        add_replica(books, gone.replica, true, check_is_out(gone.replica) ? 0 : -1);
    else
        add_new(books, gone.type, -1);
    return false;
}

/* Undoes the removals, last first. Putting one back only raises totals, so any order finds all
 * that had to go; each further pass follows a limit that was newly passed. */
static void check_excess(sp_check *check, excess *gone, size_t count) {
    ledger books = open_ledger(check);
    for (size_t i = 0; i < check->replica_count; i++)
        if (!check->replicas[i].over_limit && !check_is_out(&check->replicas[i]))
            add_replica(&books, &check->replicas[i], true, 1);
    for (size_t i = 0; i < check->type_count; i++)
        add_new(&books, &check->types[i], check->types[i].unlisted - check->types[i].cancelled);
    for (size_t before = SIZE_MAX; count < before;) {
        before = count;
        count = 0;
        for (size_t i = 0; i < before; i++)
            if (!put_back(&books, gone[i]))
                gone[count++] = gone[i];
    }
    for (size_t i = 0; i < count; i++) {
        if (gone[i].replica)
            sp_check_fault(check, "not-over-limit",
                           "Node %s goes as over a limit, but no limit needs it to.",
                           gone[i].replica->hosts->id);
        else
            sp_check_fault(check, "not-over-limit",
                           "The plan cancels %s of %s, which is more than any limit needs.",
                           sp_check_count(gone[i].type->cancelled).text, gone[i].type->name);
    }
}

void sp_check_limits(sp_check *check) {
    SP_VECTOR(excess) gone = {0};
    bool launches = false;
    for (size_t i = 0; i < check->type_count; i++) {
        launches |= check->types[i].launched > 0;
        if (check->types[i].cancelled)
            SP_PUSH(check->arena, gone, (excess){.type = &check->types[i]});
    }
    for (size_t i = 0; i < check->replica_count; i++)
        if (check->replicas[i].over_limit)
            SP_PUSH(check->arena, gone, (excess){.replica = &check->replicas[i]});
    if (launches)
        check_launches(check);
    if (gone.count)
        check_excess(check, gone.at, gone.count);
}
