/* Seeded runs with failures, interruptions and lag. An observer keeps books of its own. */
#include "runs.h"
#include "support/choices.h"

#include <stdlib.h>

enum {
    RUNS = 1000,
    MOST_NODES = 4096,
    MOST_JOBS = 24
};

static const struct {
    double price;
    int cpu, gpu;
} types[] = {{1, 4, 0}, {3.5, 16, 0}, {6, 8, 2}, {20, 32, 8}};

typedef struct job {
    int cpu, gpu_tenths;
    double owed_s, ran_s; /* over all its copies */
    bool endless;
} job;

typedef struct books {
    uint64_t seed;
    bool adaptive;
    struct node {
        int tasks, cpu, gpu_tenths;
        bool ready;
    } nodes[MOST_NODES];
    job jobs[MOST_JOBS];
    double cost, rate, last_s, changed_s;
    size_t copies, endless_copies, running, spares;
} books;

#define CHECK(books, condition)                                                                    \
    do {                                                                                           \
        if (!(condition))                                                                          \
            cr_assert_fail("seed %llu: %s", (unsigned long long)(books)->seed, #condition);        \
    } while (0)

/* Nodes are named TYPE-NUMBER, types t0 and so on, and jobs j0 and so on. */
static void observe(void *context, scaleplan_sim_event event, double time_s, const char *id,
                    const char *name) {
    books *own = context;
    size_t type = (size_t)(id[1] - '0'), number = strtoul(id + 3, NULL, 10);
    CHECK(own, number < MOST_NODES && time_s >= own->last_s);
    struct node *node = &own->nodes[number];
    own->cost += own->rate * (time_s - own->last_s) / 3600;
    own->last_s = own->changed_s = time_s;
    if (!name) {
        bool goes = event == SCALEPLAN_SIM_TERMINATED || event == SCALEPLAN_SIM_INTERRUPTED;
        own->rate += types[type].price * ((event == SCALEPLAN_SIM_LAUNCHED) - goes);
        node->ready = event == SCALEPLAN_SIM_READY;
        CHECK(own, event != SCALEPLAN_SIM_TERMINATED || node->tasks == 0);
        return;
    }
    job *work = &own->jobs[strtoul(name + 1, NULL, 10)];
    int sign = event == SCALEPLAN_SIM_STARTED ? 1 : -1;
    node->tasks += sign;
    node->cpu += sign * work->cpu;
    node->gpu_tenths += sign * work->gpu_tenths;
    work->ran_s -= sign * time_s;
    own->running += (size_t)sign;
    CHECK(own, sign < 0 || node->ready);
    CHECK(own, node->cpu <= types[type].cpu && node->gpu_tenths <= 10 * types[type].gpu);
}

/* The simulator looks again before it removes a node, so the plans are checked apart. */
static scaleplan_status plan_and_check(void *context, const scaleplan_problem *problem,
                                       scaleplan_plan *plan) {
    books *own = context;
    scaleplan_plan *made = NULL;
    scaleplan_error *error = NULL;
    if (scaleplan_solve(problem, NULL, &made, &error) != SCALEPLAN_OK)
        cr_assert_fail("seed %llu: %s", (unsigned long long)own->seed,
                       scaleplan_error_message(error));
    const scaleplan_record *root = scaleplan_problem_root(problem),
                           *actions = scaleplan_plan_root(made);
    for (size_t i = 0; i < scaleplan_record_count(actions, SCALEPLAN_FIELD_TERMINATE); i++)
        for (size_t j = 0; j < scaleplan_record_count(root, SCALEPLAN_FIELD_NODES); j++) {
            const scaleplan_record *node = scaleplan_record_at(root, SCALEPLAN_FIELD_NODES, j);
            const char *id = scaleplan_record_text(
                scaleplan_record_at(actions, SCALEPLAN_FIELD_TERMINATE, i), SCALEPLAN_FIELD_NODE);
            CHECK(own, strcmp(id, scaleplan_record_text(node, SCALEPLAN_FIELD_ID)) != 0 ||
                           !(scaleplan_record_count(node, SCALEPLAN_FIELD_USED) ||
                             scaleplan_record_count(node, SCALEPLAN_FIELD_WORKLOADS)));
        }
    for (size_t i = 0; i < scaleplan_record_count(actions, SCALEPLAN_FIELD_KEPT); i++)
        own->spares +=
            scaleplan_record_number(scaleplan_record_at(actions, SCALEPLAN_FIELD_KEPT, i),
                                    SCALEPLAN_FIELD_REASON) == SCALEPLAN_KEPT_SPARE;
    scaleplan_status status = scaleplan_record_merge(scaleplan_plan_root(plan), actions);
    scaleplan_plan_free(made);
    return status;
}

static scaleplan_problem *random_problem(choices *from, bool capped) {
    scaleplan_problem *problem = scaleplan_problem_new(NULL);
    scaleplan_record *root = scaleplan_problem_root(problem);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        scaleplan_record *type = scaleplan_record_add(root, SCALEPLAN_FIELD_NODE_TYPES);
        scaleplan_record_set_text(type, SCALEPLAN_FIELD_NAME, (char[]){'t', (char)('0' + i), 0});
        scaleplan_record_set_number(type, SCALEPLAN_FIELD_PRICE, types[i].price);
        scaleplan_record_set_amount(type, SCALEPLAN_FIELD_RESOURCES, "CPU", types[i].cpu);
        scaleplan_record_set_amount(type, SCALEPLAN_FIELD_RESOURCES, "GPU", types[i].gpu);
        scaleplan_record_set_number(type, SCALEPLAN_FIELD_MIN, one_in(from, 6));
        if (capped)
            scaleplan_record_set_number(type, SCALEPLAN_FIELD_MAX, 3 + (double)choose(from, 2));
    }
    scaleplan_record *policy = scaleplan_record_add(root, SCALEPLAN_FIELD_POLICY);
    scaleplan_record_set_number(policy, SCALEPLAN_FIELD_IDLE_TIMEOUT_S,
                                30 * (double)choose(from, 6));
    scaleplan_record_set_number(policy, SCALEPLAN_FIELD_SCHEDULER, one_in(from, 3));
    if (one_in(from, 4))
        scaleplan_record_set_number(policy, SCALEPLAN_FIELD_MAX_LAUNCH, 2);
    if (one_in(from, 4))
        scaleplan_record_set_number(policy, SCALEPLAN_FIELD_MAX_TERMINATE, 1);
    if (one_in(from, 2))
        scaleplan_record_set_number(scaleplan_record_add(policy, SCALEPLAN_FIELD_CONSOLIDATE),
                                    SCALEPLAN_FIELD_MAX_NODES, 1 + (double)choose(from, 4));
    return problem;
}

static void set_randomly(scaleplan_sim *sim, choices *from) {
    static const char *const settings[][4] = {{"boot_s", "0", "45", "200"},
                                              {"interval_s", "5", "10", "60"},
                                              {"lag_s", "5", "25", "120"},
                                              {"launch_failure_rate", "0.05", "0.2", "0.4"},
                                              {"stock_out_rate", "0", "0.1", "0.4"},
                                              {"interruptions_per_hour", "0", "1", "6"},
                                              {"placer", "plan", "spread", "first-fit"},
                                              {"seed", "1", "2", "3"}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        MUST(scaleplan_sim_set(sim, settings[i][0], settings[i][1 + choose(from, 3)], &error));
}

/* Any one job fits an empty cluster within its limits, but for those that ask for 64 cores. */
static void submit_randomly(scaleplan_sim *sim, choices *from, books *own, size_t index,
                            bool steady) {
    static const int cpus[] = {1, 1, 2, 3, 4, 7, 12, 64}, gpus[] = {0, 0, 0, 3, 5, 7, 10, 20};
    job *work = &own->jobs[index];
    work->cpu = PICK(from, cpus);
    work->gpu_tenths = PICK(from, gpus);
    work->endless = steady && one_in(from, 2);
    bool is_gang = one_in(from, 5);
    size_t count = 1 + choose(from, is_gang ? 3 : 6);
    scaleplan_problem *holder = scaleplan_problem_new(NULL);
    scaleplan_record *record = scaleplan_record_add(
        scaleplan_problem_root(holder), is_gang ? SCALEPLAN_FIELD_GANGS : SCALEPLAN_FIELD_DEMANDS);
    scaleplan_record *demand =
        is_gang ? scaleplan_record_add(record, SCALEPLAN_FIELD_BUNDLES) : record;
    char id[32];
    snprintf(id, sizeof id, "j%zu", index);
    scaleplan_record_set_text(record, SCALEPLAN_FIELD_ID, id);
    scaleplan_record_set_number(record, SCALEPLAN_FIELD_PRIORITY, one_in(from, 4));
    if (is_gang)
        scaleplan_record_set_number(record, SCALEPLAN_FIELD_STRATEGY, (double)choose(from, 4));
    if (is_gang && work->cpu == 12)
        work->cpu = 10;
    scaleplan_record_set_number(demand, SCALEPLAN_FIELD_COUNT, (double)count);
    scaleplan_record_set_amount(demand, SCALEPLAN_FIELD_RESOURCES, "CPU", work->cpu);
    scaleplan_record_set_amount(demand, SCALEPLAN_FIELD_RESOURCES, "GPU", work->gpu_tenths / 10.0);
    /* Spares are held only after an hour. */
    double submit_s = (double)choose(from, own->adaptive ? 7000 : 1500),
           duration_s = (double)choose(from, 900);
    MUST(
        scaleplan_sim_submit(sim, record, submit_s, work->endless ? INFINITY : duration_s, &error));
    scaleplan_problem_free(holder);
    if (work->cpu <= 32) {
        *(work->endless ? &own->endless_copies : &own->copies) += count;
        work->owed_s = duration_s * (double)count;
    }
}

/* As work ages, a move may begin to pay even after days. */
static double end_s(const books *own) {
    return own->adaptive ? 1e6 : 2e5;
}

static scaleplan_sim *run(books *own, bool watch_plans) {
    choices from = {.seed = own->seed};
    bool steady = one_in(&from, 2);
    scaleplan_problem *problem = random_problem(&from, !steady);
    if (own->adaptive)
        scaleplan_record_set_number(
            scaleplan_record_add(
                scaleplan_record_add(scaleplan_problem_root(problem), SCALEPLAN_FIELD_POLICY),
                SCALEPLAN_FIELD_ADAPTIVE),
            SCALEPLAN_FIELD_WAIT_COST, one_in(&from, 2) ? 45 : 500);
    scaleplan_sim *sim = NULL;
    MUST(scaleplan_sim_new(problem, &sim, &error));
    scaleplan_problem_free(problem);
    set_randomly(sim, &from);
    scaleplan_sim_set_observer(sim, observe, own);
    if (watch_plans)
        scaleplan_sim_set_planner(sim, plan_and_check, own);
    for (size_t i = 0, count = 1 + choose(&from, MOST_JOBS / 2); i < count; i++)
        submit_randomly(sim, &from, own, i, steady);
    scaleplan_error *error = NULL;
    if (scaleplan_sim_advance(sim, end_s(own), &error) != SCALEPLAN_OK)
        cr_assert_fail("seed %llu: %s", (unsigned long long)own->seed,
                       scaleplan_error_message(error));
    return sim;
}

/* With a planner in the seat, a round follows every change, so one that flapped would not stop. */
static void check_runs(bool adaptive) {
    static books own;
    const char *const mishaps[] = {"launch_failures", "interruptions", "stale_terminations",
                                   "moves"};
    double seen[COUNT_OF(mishaps)] = {0};
    size_t with_spares = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        own = (books){.seed = seed, .adaptive = adaptive};
        scaleplan_sim *sim = run(&own, true);
        CHECK(&own, isinf(scaleplan_sim_next_s(sim)) && own.changed_s < end_s(&own) / 2);
        CHECK(&own, scaleplan_sim_figure(sim, "finished") == (double)own.copies);
        CHECK(&own, own.running == own.endless_copies);
        for (const job *work = own.jobs; work < own.jobs + MOST_JOBS; work++)
            CHECK(&own, work->endless || fabs(work->ran_s - work->owed_s) < 1e-6);
        double cost = own.cost + own.rate * (end_s(&own) - own.last_s) / 3600;
        CHECK(&own, fabs(scaleplan_sim_figure(sim, "cost") - cost) < 1e-6);
        for (size_t i = 0; i < COUNT_OF(mishaps); i++)
            seen[i] += scaleplan_sim_figure(sim, mishaps[i]);
        with_spares += own.spares > 0;
        scaleplan_sim_free(sim);
    }
    for (size_t i = 0; i < COUNT_OF(mishaps); i++)
        cr_expect_gt(seen[i], 20, "too few %s to tell", mishaps[i]);
    cr_expect(adaptive ? with_spares > 100 : with_spares == 0, "%zu runs had spares", with_spares);
}

Test(chaos, work_is_safe_and_finishes_and_the_cluster_settles, .timeout = 600) {
    check_runs(false);
}

Test(chaos, the_same_holds_with_adaptive, .timeout = 600) {
    check_runs(true);
}

Test(chaos, a_seed_repeats_its_run, .timeout = 600) {
    static books own;
    for (uint64_t seed = 0; seed < 40; seed++) {
        char *pages[2];
        for (size_t i = 0; i < 2; i++) {
            own = (books){.seed = seed, .adaptive = seed % 2};
            scaleplan_sim *sim = run(&own, false);
            CHECK(&own, scaleplan_sim_figure(sim, "finished") == (double)own.copies);
            pages[i] = written(sim, SCALEPLAN_SIM_HTML);
            scaleplan_sim_free(sim);
        }
        cr_expect_str_eq(pages[0], pages[1]);
        scaleplan_text_free(pages[0]);
        scaleplan_text_free(pages[1]);
    }
}
