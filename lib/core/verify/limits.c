/* The upper limits: no launch may pass one, and only one that is passed excuses `over_limit`. */
#include "verify/check.h"

/* The rows are each type's max, then those of the policy, then those of each quota. */
typedef struct row {
    sp_wide most, total;
    record_ref owner; /* the type, the policy or the quota */
    scaleplan_field field;
    const char *resource;
    bool marked;
} row;

/* The rows of the policy or of a quota, from its first. */
enum {
    ROW_NODES,
    ROW_PRICE,
    ROW_LIMITS
};

typedef struct ledger {
    sp_check *check;
    SP_VECTOR(row) rows;
    size_t *quota_rows; /* by quota, its first */
    bool mark;          /* whether to mark the rows that are added to */
    bool passed;        /* set when a row that is added to ends up past its limit */
} ledger;

static void add(ledger *books, size_t index, sp_wide amount, sp_wide times) {
    row *limit = &books->rows.at[index];
    if (amount == 0)
        return;
    if (times < 0)
        limit->total -= check_product(amount, -times);
    else
        limit->total = check_sum(limit->total, check_product(amount, times));
    limit->marked |= books->mark;
    books->passed |= limit->total > limit->most;
}

/* Like hosts, to be counted. */
typedef struct hosts {
    const check_type *type; /* NULL if it is not listed */
    check_offer offer;
    bool first_host, head;
    sp_wide times;
} hosts;

static void add_to_owner(ledger *books, size_t first, const hosts *some, sp_list capacity) {
    add(books, first + ROW_NODES, !some->head, some->times);
    add(books, first + ROW_PRICE, some->type ? some->type->price : 0, some->times);
    for (size_t i = first + ROW_LIMITS; i < books->rows.count && books->rows.at[i].resource; i++) {
        const char *resource = books->rows.at[i].resource;
        const sp_entry *stated = sp_list_find(capacity, resource);
        add(books, i,
            stated ? stated->amount : sp_check_offered(&some->offer, resource, some->first_host),
            some->times);
    }
}

static void add_hosts(ledger *books, const hosts *some) {
    add_to_owner(books, books->check->type_count, some, (sp_list){0});
    for (size_t i = 0; some->type && i < some->type->quotas.count; i++)
        add_to_owner(books, books->quota_rows[some->type->quotas.at[i]], some,
                     sp_record_list(some->type->record, SCALEPLAN_FIELD_CAPACITY));
}

static void add_new(ledger *books, const check_type *type, sp_wide replicas) {
    if (replicas == 0)
        return;
    add(books, (size_t)(type - books->check->types), 1, replicas);
    add_hosts(books, &(hosts){type, type->offer, true, false, replicas});
    if (type->hosts > 1)
        add_hosts(books, &(hosts){type, type->offer, false, false, replicas * (type->hosts - 1)});
}

/* `times` is 1, -1 to take it out again, or 0 only to look at its rows. */
static void add_replica(ledger *books, const check_replica *replica, bool with_terminated,
                        sp_wide times) {
    bool any = false;
    for (const check_node *node = replica->hosts; node; node = node->next_host) {
        if (node->terminated && !with_terminated)
            continue;
        any = true;
        add_hosts(books, &(hosts){replica->type, sp_check_node_offer(node), node->first_host,
                                  node->head, times});
    }
    if (any && replica->type && !replica->head)
        add(books, (size_t)(replica->type - books->check->types), 1, times);
}

static void add_row(ledger *books, record_ref owner, scaleplan_field field, const char *resource,
                    sp_wide most) {
    SP_PUSH(books->check->arena, books->rows, (row){most, 0, owner, field, resource, false});
}

static size_t add_rows(ledger *books, record_ref owner) {
    size_t first = books->rows.count;
    const sp_value *price = sp_record_value(owner, SCALEPLAN_FIELD_MAX_PRICE);
    add_row(books, owner, SCALEPLAN_FIELD_MAX_NODES, NULL,
            check_integer(owner, SCALEPLAN_FIELD_MAX_NODES, CHECK_HUGE));
    add_row(books, owner, SCALEPLAN_FIELD_MAX_PRICE, NULL,
            price ? sp_price_from_number(price->number) : CHECK_HUGE);
    sp_list limits = sp_record_list(owner, SCALEPLAN_FIELD_LIMITS);
    for (size_t i = 0; i < limits.count; i++)
        add_row(books, owner, SCALEPLAN_FIELD_LIMITS, limits.at[i].key, limits.at[i].amount);
    return first;
}

static ledger open_ledger(sp_check *check) {
    sp_list quotas = sp_record_list(check->problem, SCALEPLAN_FIELD_QUOTAS);
    ledger books = {.check = check, .quota_rows = SP_NEW(check->arena, size_t, quotas.count)};
    for (size_t i = 0; i < check->type_count; i++)
        add_row(&books, check->types[i].record, SCALEPLAN_FIELD_MAX, NULL,
                check_integer(check->types[i].record, SCALEPLAN_FIELD_MAX, CHECK_HUGE));
    add_rows(&books, check->policy);
    for (size_t i = 0; i < quotas.count; i++)
        books.quota_rows[i] = add_rows(&books, quotas.at[i].record);
    return books;
}

static void report_passed(sp_check *check, const row *limit) {
    const char *name = check_text(limit->owner, SCALEPLAN_FIELD_NAME);
    sp_phrase where = {.arena = check->arena};
    sp_phrase_add(&where, "%s%s", name ? " in the quota " : "", name ? name : "");
    if (limit->field == SCALEPLAN_FIELD_MAX)
        sp_check_fault(check, "max", "The launches make %s of %s, and its max is %s.",
                       sp_check_count(limit->total).text, name, sp_check_count(limit->most).text);
    else if (limit->field == SCALEPLAN_FIELD_MAX_NODES)
        sp_check_fault(check, "max-nodes", "The launches make %s nodes%s, and max_nodes is %s.",
                       sp_check_count(limit->total).text, where.text,
                       sp_check_count(limit->most).text);
    else if (limit->field == SCALEPLAN_FIELD_MAX_PRICE)
        sp_check_fault(check, "max-price",
                       "The launches bring the price%s to %s an hour, and max_price is %s.",
                       where.text, sp_check_price(limit->total).text,
                       sp_check_price(limit->most).text);
    else
        sp_check_fault(check, "limits", "The launches bring %s%s to %s, and its limit is %s.",
                       limit->resource, where.text, sp_check_amount(limit->total).text,
                       sp_check_amount(limit->most).text);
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
    for (size_t i = 0; i < books.rows.count; i++)
        if (books.rows.at[i].marked && books.rows.at[i].total > books.rows.at[i].most)
            report_passed(check, &books.rows.at[i]);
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
