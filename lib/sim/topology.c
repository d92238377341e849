/* Which nodes spread, affinity and anti-affinity bar a task from, as a scheduler judges it now. */
#include <math.h>
#include <stdlib.h>

#include "sim/state.h"

/* The planner matches selectors only against nodes. So a rule's selectors are kept as demands that
 * need nothing, and a shape's labels as a node. */
struct sim_rule {
    scaleplan_field kind;
    const scaleplan_record *record;
    const char *key;
    scaleplan_record *work, *among;
};

static void copy_list(scaleplan_record *to, const scaleplan_record *from, scaleplan_field list) {
    for (size_t i = 0; i < scaleplan_record_count(from, list); i++)
        scaleplan_record_merge(scaleplan_record_add(to, list), scaleplan_record_at(from, list, i));
}

static scaleplan_record *keep_selector(scaleplan_sim *sim, const scaleplan_record *owner) {
    scaleplan_record *demand =
        scaleplan_record_add(scaleplan_problem_root(sim->store), SCALEPLAN_FIELD_FLOORS);
    copy_list(demand, owner, SCALEPLAN_FIELD_SELECTOR);
    return demand;
}

static void read_rule(scaleplan_sim *sim, sim_shape *shape, scaleplan_field kind,
                      const scaleplan_record *record) {
    sim_rule *rule = &shape->rules[shape->rule_count++];
    *rule = (sim_rule){kind, record, scaleplan_record_text(record, SCALEPLAN_FIELD_KEY),
                       keep_selector(sim, record), NULL};
    if (kind != SCALEPLAN_FIELD_SPREAD)
        return;
    const scaleplan_record *among = scaleplan_record_at(record, SCALEPLAN_FIELD_AMONG, 0);
    rule->among = keep_selector(sim, among ? among : shape->record);
    if (scaleplan_record_flag(among, SCALEPLAN_FIELD_TOLERATED))
        copy_list(rule->among, shape->record, SCALEPLAN_FIELD_TOLERATIONS);
    else
        scaleplan_record_add(rule->among, SCALEPLAN_FIELD_TOLERATIONS);
}

bool sim_read_rules(scaleplan_sim *sim, sim_shape *shape) {
    static const scaleplan_field kinds[] = {SCALEPLAN_FIELD_SPREAD, SCALEPLAN_FIELD_AFFINITY,
                                            SCALEPLAN_FIELD_ANTI_AFFINITY};
    const scaleplan_record *work = shape->record;
    shape->labels = scaleplan_record_add(scaleplan_problem_root(sim->store), SCALEPLAN_FIELD_NODES);
    for (size_t i = 0; i < scaleplan_record_count(work, SCALEPLAN_FIELD_LABELS); i++)
        scaleplan_record_set_label(shape->labels, SCALEPLAN_FIELD_LABELS,
                                   scaleplan_record_key_at(work, SCALEPLAN_FIELD_LABELS, i),
                                   scaleplan_record_text_at(work, SCALEPLAN_FIELD_LABELS, i));
    size_t count = 0;
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++)
        count += scaleplan_record_count(work, kinds[k]);
    if (count && !(shape->rules = sim_allocate(sim, count, sizeof *shape->rules)))
        return false;
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++)
        for (size_t i = 0; i < scaleplan_record_count(work, kinds[k]); i++)
            read_rule(sim, shape, kinds[k], scaleplan_record_at(work, kinds[k], i));
    sim->has_rules |= count > 0;
    return sim_check(sim, work);
}

static const char *label_of(const scaleplan_record *record, const char *key) {
    return scaleplan_record_text_at(record, SCALEPLAN_FIELD_LABELS,
                                    scaleplan_record_find(record, SCALEPLAN_FIELD_LABELS, key));
}

static const char *value_of(const sim_node *node, const char *key) {
    if (strcmp(key, "node") == 0)
        return node->id;
    const char *value = label_of(node->record, key);
    value = value ? value : label_of(node->type->record, key);
    return value || strcmp(key, "ray.io/accelerator-type") != 0
               ? value
               : scaleplan_record_text(node->type->record, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
}

static bool matches(const sim_rule *rule, const sim_shape *shape) {
    return scaleplan_demand_fit(rule->work, NULL, shape->labels) == SCALEPLAN_FIT_YES;
}

/* Affinity terms act together. */
static bool selects(const sim_shape *owner, const sim_rule *rule, const sim_shape *shape) {
    if (rule->kind != SCALEPLAN_FIELD_AFFINITY)
        return !(rule->among && shape->terminating) && matches(rule, shape);
    for (size_t i = 0; i < owner->rule_count; i++)
        if (owner->rules[i].kind == rule->kind && !matches(&owner->rules[i], shape))
            return false;
    return true;
}

static const char *domain_of(const sim_node *node, const sim_shape *owner, const sim_rule *rule) {
    for (size_t i = 0; rule->among && i < owner->rule_count; i++)
        if (owner->rules[i].among && !value_of(node, owner->rules[i].key))
            return NULL;
    if (rule->among &&
        scaleplan_demand_fit(rule->among, node->type->record, node->record) != SCALEPLAN_FIT_YES)
        return NULL;
    return value_of(node, rule->key);
}

/* Work that is being moved counts only where it goes. */
static bool stays(const sim_task *task) {
    return !task->node->draining || task->shape->daemon;
}

/* The work that one rule selects, by domain. */
typedef struct census {
    txt_names domains;
    double *counts, total, least;
} census;

static bool take_census(scaleplan_sim *sim, const sim_shape *owner, const sim_rule *rule,
                        census *found) {
    if (!(found->counts = sim_allocate(sim, sim->live_count, sizeof *found->counts)))
        return false;
    for (const sim_node *node = sim->oldest; node; node = node->after) {
        const char *name = domain_of(node, owner, rule);
        if (!name)
            continue;
        size_t domain = txt_names_add(&found->domains, name);
        if (domain == TXT_NONE)
            return sim_fail_memory(sim);
        for (const sim_task *task = node->tasks.first; task; task = task->links[SIM_ON_NODE].after)
            found->counts[domain] += stays(task) && selects(owner, rule, task->shape);
    }
    bool too_few =
        rule->among && (double)found->domains.count <
                           scaleplan_record_number(rule->record, SCALEPLAN_FIELD_MIN_DOMAINS);
    found->least = too_few ? 0 : INFINITY;
    for (size_t i = 0; i < found->domains.count; i++) {
        found->total += found->counts[i];
        found->least = fmin(found->least, found->counts[i]);
    }
    return true;
}

static bool passes(const sim_rule *rule, const census *found, const char *name, bool self,
                   bool first) {
    if (!name)
        return rule->kind == SCALEPLAN_FIELD_ANTI_AFFINITY;
    double count = found->counts[txt_names_find(&found->domains, name)];
    if (rule->kind == SCALEPLAN_FIELD_SPREAD)
        return count + self - found->least <=
               scaleplan_record_number(rule->record, SCALEPLAN_FIELD_MAX_SKEW);
    return rule->kind == SCALEPLAN_FIELD_AFFINITY ? count > 0 || (first && self) : count == 0;
}

static bool bar_by_own_rules(scaleplan_sim *sim, const sim_shape *shape) {
    census *found = sim_allocate(sim, shape->rule_count, sizeof *found);
    bool ok = found != NULL, first = true;
    for (size_t i = 0; ok && i < shape->rule_count; i++) {
        ok = take_census(sim, shape, &shape->rules[i], &found[i]);
        first &= shape->rules[i].kind != SCALEPLAN_FIELD_AFFINITY || found[i].total == 0;
    }
    for (size_t i = 0; found && i < shape->rule_count; i++) {
        const sim_rule *rule = &shape->rules[i];
        bool self = selects(shape, rule, shape);
        for (sim_node *node = sim->oldest; ok && node; node = node->after)
            node->barred |= !passes(rule, &found[i], domain_of(node, shape, rule), self, first);
        txt_names_free(&found[i].domains);
        free(found[i].counts);
    }
    free(found);
    return ok;
}

static void bar_domain(scaleplan_sim *sim, sim_node *member, const char *key) {
    const char *name = value_of(member, key);
    if (name == member->id) {
        member->barred = true;
        return;
    }
    for (sim_node *node = sim->oldest; name && node; node = node->after) {
        const char *other = node->barred ? NULL : value_of(node, key);
        node->barred |= other && strcmp(other, name) == 0;
    }
}

bool sim_bar_nodes(scaleplan_sim *sim, const sim_shape *shape) {
    if (!sim->has_rules)
        return true;
    for (sim_node *node = sim->oldest; node; node = node->after)
        node->barred = false;
    for (sim_node *node = sim->oldest; node; node = node->after)
        for (const sim_task *task = node->tasks.first; task; task = task->links[SIM_ON_NODE].after)
            for (size_t i = 0; stays(task) && i < task->shape->rule_count; i++) {
                const sim_rule *rule = &task->shape->rules[i];
                if (rule->kind == SCALEPLAN_FIELD_ANTI_AFFINITY && matches(rule, shape))
                    bar_domain(sim, node, rule->key);
            }
    return !shape->rule_count || bar_by_own_rules(sim, shape);
}
