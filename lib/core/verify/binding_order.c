/* Looks for an order in which the copies bind one at a time, each passing its spread and affinity.
 * It reports a fault only once it has tried every order that could differ. */
#include "verify/topology.h"

#include "base/sort.h"

/* A step tries one batch. Each group of batches has steps of its own, and all share a reserve. */
enum {
    STEPS_PER_COPY = 16,
    RESERVE_STEPS = 1 << 20,
    MOST_FROM_RESERVE = 1 << 18
};

static bool passes(const check_batch *batch) {
    bool accompanied = true, may_be_first = true;
    for (size_t i = 0; i < batch->occupant->rules.count; i++) {
        const check_test *test = &batch->tests[i];
        const check_counter *counter = test->rule->counter;
        if (counter->kind == CHECK_ANTI_AFFINITY)
            continue;
        sp_wide held = test->domain->running + test->domain->bound;
        if (counter->kind == CHECK_AFFINITY) {
            accompanied &= held > 0;
            may_be_first &= counter->total == 0 && test->rule->selects_self;
        } else if (held + test->rule->selects_self >
                   test->max_skew + (test->too_few_domains ? 0 : counter->least)) {
            return false;
        }
    }
    return accompanied || may_be_first;
}

/* Whether binding a copy now can keep no other batch from binding, so that no order is better. */
static bool is_harmless(const check_batch *batch) {
    for (size_t i = 0; i < batch->counted_count; i++) {
        const check_domain *domain = batch->counted_in[i];
        bool own = false;
        for (size_t j = 0; j < batch->occupant->rules.count; j++)
            own |= batch->tests[j].domain == domain;
        if (domain->counter->kind == CHECK_SPREAD ? domain->askers > own
                                                  : domain->counter->total == 0)
            return false;
    }
    return true;
}

/* Binds one copy, or with -1 takes it back. */
static void bind_copy(check_batch *batch, int change) {
    batch->left -= change;
    for (size_t i = 0; i < batch->counted_count; i++) {
        check_domain *domain = batch->counted_in[i];
        check_counter *counter = domain->counter;
        sp_wide before = domain->running + domain->bound, after = before + change;
        domain->bound += change;
        counter->total += change;
        if (!counter->levels)
            continue;
        if (before <= counter->last_least)
            counter->levels[before - counter->first_least]--;
        if (after <= counter->last_least)
            counter->levels[after - counter->first_least]++;
        if (after < counter->least || counter->levels[counter->least - counter->first_least] == 0)
            counter->least = after;
    }
}

/* The choice of the next copy. Batches are tried in a circle, from the one that was bound last. */
typedef struct choice {
    size_t batch, untried;
} choice;

/* Returns a batch that got stuck if there is no order; NULL if there is one, or steps ran out. */
static const check_batch *search(sp_arena *arena, check_batch **batches, size_t count,
                                 size_t copies, size_t *steps) {
    choice *path = SP_NEW(arena, choice, copies + 1);
    sp_names dead_ends = {0};
    uint64_t state = 0; /* a fingerprint of the copies that are bound */
    const check_batch *stuck = NULL;
    size_t depth = 0;
    path[0] = (choice){0, count};
    for (; depth<copies && * steps> 0; --*steps) {
        choice *now = &path[depth];
        if (now->untried == 0) {
            for (size_t i = 0; !stuck; i++)
                stuck = batches[i]->left ? batches[i] : NULL;
            if (depth == 0)
                return stuck;
            sp_fingerprints_put(arena, &dead_ends, state);
            now = &path[--depth];
            bind_copy(batches[now->batch], -1);
            state -= sp_fingerprint(0, now->batch);
            now->untried = is_harmless(batches[now->batch]) ? 1 : now->untried;
        } else if (batches[now->batch]->left && passes(batches[now->batch])) {
            bind_copy(batches[now->batch], 1);
            state += sp_fingerprint(0, now->batch);
            bool known = sp_names_find_bytes(&dead_ends, &state, sizeof state) != SP_NONE;
            path[++depth] = (choice){now->batch, known ? 0 : count};
            continue;
        }
        now->batch = (now->batch + 1) % count;
        now->untried--;
    }
    return NULL;
}

/* ---- Batches that share no counter are searched apart ---- */

static size_t group_of(size_t *groups, size_t batch) {
    while (groups[batch] != batch)
        batch = groups[batch] = groups[groups[batch]];
    return batch;
}

static void join(size_t *groups, size_t batch, check_counter *counter) {
    if (counter->batch == SP_NONE)
        counter->batch = batch;
    size_t other = group_of(groups, counter->batch);
    groups[group_of(groups, batch)] = other;
}

static size_t *find_groups(const check_topology *topology) {
    size_t count = topology->batches.count, *groups = SP_NEW(topology->check->arena, size_t, count);
    for (size_t b = 0; b < count; b++) {
        const check_batch *batch = &topology->batches.at[b];
        groups[b] = b;
        for (size_t i = 0; i < batch->counted_count; i++)
            join(groups, b, batch->counted_in[i]->counter);
        for (size_t i = 0; i < batch->occupant->rules.count; i++)
            if (batch->tests[i].rule->counter->kind != CHECK_ANTI_AFFINITY)
                join(groups, b, batch->tests[i].rule->counter);
    }
    for (size_t b = 0; b < count; b++)
        groups[b] = group_of(groups, b);
    return groups;
}

static int by_group(const void *context, size_t a, size_t b) {
    const size_t *groups = context;
    return (groups[a] > groups[b]) - (groups[a] < groups[b]);
}

void sp_check_binding_order(check_topology *topology) {
    sp_check *check = topology->check;
    size_t count = topology->batches.count, reserve = RESERVE_STEPS;
    const size_t *groups = find_groups(topology);
    const size_t *order = sp_sorted(check->arena, count, by_group, groups);
    check_batch **batches = SP_NEW(check->arena, check_batch *, count);
    for (size_t next = 0; next < count;) {
        size_t group = groups[order[next]], size = 0, copies = 0;
        for (; next < count && groups[order[next]] == group; next++) {
            batches[size] = &topology->batches.at[order[next]];
            copies += (size_t)batches[size++]->left;
        }
        size_t lent = SP_MIN(reserve, (size_t)MOST_FROM_RESERVE);
        size_t steps = copies * STEPS_PER_COPY + lent;
        sp_mark mark = sp_arena_mark(check->arena);
        const check_batch *stuck = search(check->arena, batches, size, copies, &steps);
        sp_arena_rewind(check->arena, mark);
        reserve -= lent - SP_MIN(lent, steps);
        if (stuck)
            sp_check_load_fault(check, stuck->occupant->site->load, "binding-order",
                                "in no order do %s and the work that it depends on all pass their "
                                "spread and affinity, bound one copy at a time.",
                                stuck->occupant->id);
    }
}
