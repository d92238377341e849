/* When Nodes may go: how long each one's work has been unchanged, and each NodePool's delay and
 * budgets. These only hold back what the policy would do. They never turn it on. */
#include <math.h>
#include <string.h>

#include "k8s/plain/groups.h"
#include "k8s/plain/schedule.h"

/* NaN if nothing says. */
static double unchanged_for(const plain_cluster *cluster, const plain_node *node) {
    const plain_pod *pods = cluster->pods.entries;
    double changed_at = node->changed_at;
    for (size_t i = node->first_pod; i != TXT_NONE; i = pods[i].next_on_node) {
        if (pods[i].role != PLAIN_BOUND)
            continue;
        if (!pods[i].ready || pods[i].leaving || pods[i].nominated)
            return 0;
        changed_at = fmax(changed_at, pods[i].changed_at);
    }
    return isnan(changed_at) ? NAN : fmin(fmax(0, floor(cluster->supply.now_s - changed_at)), 1e9);
}

static void write_ages(const plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++) {
        const plain_node *node = plain_at(&cluster->nodes, i);
        double seconds = node->written && node->busy ? unchanged_for(cluster, node) : NAN;
        if (!isnan(seconds) && !scaleplan_record_has(node->written, SCALEPLAN_FIELD_UNCHANGED_S))
            scaleplan_record_set_number(node->written, SCALEPLAN_FIELD_UNCHANGED_S, seconds);
    }
}

/* What a pool allows now. */
typedef struct pace {
    double after_s;           /* infinite for never */
    double of_empty, of_busy; /* how many such Nodes may go */
    plain_brake on_empty, on_busy;
} pace;

static bool read_delay(const plain_kept *pool, pace *found) {
    const cJSON *after = plain_annotation(pool, "scaleplan/consolidate-after");
    after = after ? after : txt_at(pool->root, "spec.disruption.consolidateAfter");
    if (txt_equals(txt_at(pool->root, "spec.disruption.consolidationPolicy"), "WhenEmpty")) {
        found->of_busy = 0;
        found->on_busy = PLAIN_BRAKE_WHEN_EMPTY;
    }
    bool is_static = txt_at(pool->root, "spec.replicas");
    if (is_static || txt_equals(after, "Never")) {
        found->of_empty = found->of_busy = 0;
        found->on_empty = found->on_busy = is_static ? PLAIN_BRAKE_STATIC : PLAIN_BRAKE_NEVER;
    } else if (after && !plain_parse_duration(txt_text(after), &found->after_s))
        return k8s_fail_field(pool->source, after, "a duration such as 30s or 1h30m, or Never");
    return true;
}

static bool is_for(const cJSON *budget, const char *reason) {
    bool is_named = !txt_get(budget, "reasons");
    TXT_EACH(each, txt_get(budget, "reasons")) {
        is_named |= txt_equals(each, reason);
    }
    return is_named;
}

static bool read_budget(const plain_cluster *cluster, const plain_kept *pool, const cJSON *budget,
                        double total, pace *found) {
    const cJSON *nodes = txt_get(budget, "nodes"), *schedule = txt_get(budget, "schedule");
    double percent = 10, allowed = NAN, duration_s = 0;
    bool is_active = true;
    if (nodes && !plain_parse_percent(txt_text(nodes), &percent) &&
        !k8s_read_whole(pool->source, nodes, 0, &allowed))
        return false;
    if (schedule &&
        !(plain_parse_duration(txt_text(txt_get(budget, "duration")), &duration_s) &&
          plain_check_schedule(txt_text(schedule), cluster->supply.now_s, duration_s, &is_active)))
        return io_fail(cluster->loader, k8s_tag(pool->source, schedule),
                       "a budget's schedule needs five cron fields and a duration, as in "
                       "{schedule: \"0 9 * * mon-fri\", duration: 8h}.");
    allowed = isnan(allowed) ? ceil(total * percent / 100) : allowed;
    if (is_active && is_for(budget, "Empty"))
        found->of_empty = fmin(found->of_empty, allowed);
    if (is_active && is_for(budget, "Underutilized"))
        found->of_busy = fmin(found->of_busy, allowed);
    return true;
}

/* Budgets are of the Nodes that have started, and those that are leaving or broken use them up. */
static bool read_pace(const plain_cluster *cluster, const plain_kept *pool, pace *found) {
    double total = 0, disrupted = 0;
    for (size_t i = 0; i < pool->nodes.count; i++) {
        const plain_node *node = plain_at(&cluster->nodes, pool->nodes.at[i]);
        scaleplan_state state = k8s_state_of(node->written);
        bool has_started = !node->is_claim && state != SCALEPLAN_STATE_PENDING;
        total += has_started;
        disrupted += has_started && state != SCALEPLAN_STATE_RUNNING;
    }
    const cJSON *budgets = NULL;
    *found = (pace){.of_empty = INFINITY, .of_busy = INFINITY};
    if (!k8s_read_list(pool->source, pool->root, "spec.disruption.budgets", &budgets) ||
        !read_delay(pool, found) || (!budgets && !read_budget(cluster, pool, NULL, total, found)))
        return false;
    TXT_EACH(budget, budgets) {
        if (!read_budget(cluster, pool, budget, total, found))
            return false;
    }
    found->of_empty = fmax(0, found->of_empty - disrupted);
    found->of_busy = fmax(0, found->of_busy - disrupted);
    if (found->of_empty == 0 && found->on_empty == PLAIN_BRAKE_BUDGET)
        found->on_empty = PLAIN_BRAKE_CLOSED;
    if (found->of_busy == 0 && found->on_busy == PLAIN_BRAKE_BUDGET)
        found->on_busy = PLAIN_BRAKE_CLOSED;
    return true;
}

/* The longer of the pool's delay and the policy's holds, unless a file gives the type its own. */
static void delay(scaleplan_record *type, scaleplan_field field, double policy_s, double pool_s) {
    if (pool_s > policy_s && !scaleplan_record_has(type, field))
        scaleplan_record_set_number(
            type, field, fmin(pool_s, scaleplan_field_maximum(SCALEPLAN_KIND_NODE_TYPE, field)));
}

static scaleplan_record *quota_of(plain_cluster *cluster, const plain_kept *pool,
                                  scaleplan_record *root) {
    return pool->quota ? pool->quota : plain_add_quota(cluster, root, pool->name, &pool->types);
}

static void write_pace(plain_cluster *cluster, const plain_kept *pool, pace allowed,
                       scaleplan_record *root) {
    const scaleplan_record *policy = scaleplan_record_at(root, SCALEPLAN_FIELD_POLICY, 0);
    const scaleplan_record *consolidate =
        scaleplan_record_at(policy, SCALEPLAN_FIELD_CONSOLIDATE, 0);
    /* One number bounds both kinds of removal, so a kind that is ruled out is held back otherwise.
     */
    for (size_t i = 0; i < pool->types.count; i++) {
        scaleplan_record *type =
            ((plain_type *)plain_at(&cluster->types, pool->types.at[i]))->record;
        if (policy)
            delay(type, SCALEPLAN_FIELD_IDLE_TIMEOUT_S,
                  scaleplan_record_number(policy, SCALEPLAN_FIELD_IDLE_TIMEOUT_S),
                  allowed.of_empty > 0 || allowed.of_busy == 0 ? allowed.after_s : INFINITY);
        if (consolidate)
            delay(type, SCALEPLAN_FIELD_CONSOLIDATE_AFTER_S,
                  fmax(0, scaleplan_record_number(consolidate, SCALEPLAN_FIELD_AFTER_S)),
                  allowed.of_busy > 0 || allowed.of_empty == 0 ? allowed.after_s : INFINITY);
    }
    double most = !consolidate || allowed.of_busy == 0 ? allowed.of_empty
                  : allowed.of_empty == 0              ? allowed.of_busy
                                                       : fmin(allowed.of_empty, allowed.of_busy);
    if (most < (double)pool->nodes.count)
        scaleplan_record_set_number(quota_of(cluster, pool, root), SCALEPLAN_FIELD_MAX_TERMINATE,
                                    most);
}

bool plain_pace_disruption(plain_cluster *cluster, scaleplan_record *root) {
    const scaleplan_record *policy = scaleplan_record_at(root, SCALEPLAN_FIELD_POLICY, 0);
    if (scaleplan_record_has(policy, SCALEPLAN_FIELD_CONSOLIDATE))
        write_ages(cluster);
    PLAIN_EACH_KEPT(i, cluster, "NodePool") {
        plain_kept *pool = plain_kept_at(cluster, i);
        pace allowed;
        if (!read_pace(cluster, pool, &allowed))
            return false;
        pool->on_empty = allowed.on_empty;
        pool->on_busy = allowed.on_busy;
        if (pool->types.count && pool->nodes.count)
            write_pace(cluster, pool, allowed, root);
    }
    return true;
}
