/* Adds spread, affinity and anti-affinity to a generated problem. */
#include "support/generate.h"

#include "support/fields.h"

#include <string.h>

static const char *const apps[] = {"web", "db", "cache"};
static const char *const keys[] = {"zone", "node", "zone", "node", "zone", "generation"};
static const char *const zones[] = {"a", "b", "c"};

static void add_test(scaleplan_record *owner, const char *key, scaleplan_operator test,
                     const char *value) {
    scaleplan_record *condition = ADD(ADD(owner, SELECTOR), CONDITIONS);
    SET_TEXT(condition, KEY, key);
    SET_NUMBER(condition, OPERATOR, test);
    if (test <= SCALEPLAN_OPERATOR_NOT)
        SET_TEXT(condition, VALUES, value);
}

/* Most rules are about the work's own kind, by its id or by its label. */
static scaleplan_record *add_rule(choices *from, scaleplan_record *work, scaleplan_field list,
                                  const char *app) {
    scaleplan_record *rule = scaleplan_record_add(work, list);
    SET_TEXT(rule, KEY, PICK(from, keys));
    size_t about = choose(from, 10);
    if (about == 9)
        add_test(rule, "app", (scaleplan_operator)choose(from, 4), app);
    else if (about >= (list == SCALEPLAN_FIELD_AFFINITY ? 5 : 7))
        add_test(rule, "app", SCALEPLAN_OPERATOR_IN, PICK(from, apps));
    else if (about >= 3)
        add_test(rule, "app", SCALEPLAN_OPERATOR_IN, app);
    return rule;
}

static void add_spread(choices *from, scaleplan_record *work, const char *app) {
    scaleplan_record *rule = add_rule(from, work, SCALEPLAN_FIELD_SPREAD, app);
    if (one_in(from, 4))
        SET_NUMBER(rule, MAX_SKEW, 2);
    if (one_in(from, 4))
        SET_NUMBER(rule, MIN_DOMAINS, 2 + choose(from, 2));
    if (!one_in(from, 5))
        return;
    scaleplan_record *among = ADD(rule, AMONG);
    if (one_in(from, 2))
        SET_FLAG(among, TOLERATED);
    if (one_in(from, 3))
        add_test(among, "zone", SCALEPLAN_OPERATOR_NOT, PICK(from, zones));
}

static void add_rules(choices *from, scaleplan_record *work, size_t rarity) {
    /* Work of one id mostly has one label, whether it runs or waits. */
    const char *id = TEXT(work, ID);
    size_t usual = id && *id ? (size_t)id[strlen(id) - 1] % COUNT_OF(apps) : 0;
    const char *app = one_in(from, 4) ? PICK(from, apps) : apps[usual];
    if (!one_in(from, 8))
        SET_LABEL(work, "app", app);
    for (size_t n = one_in(from, rarity) ? 1 + one_in(from, 4) : 0; n > 0; n--) {
        size_t kind = choose(from, 4);
        if (kind < 2)
            add_spread(from, work, app);
        else
            add_rule(from, work,
                     kind == 2 ? SCALEPLAN_FIELD_ANTI_AFFINITY : SCALEPLAN_FIELD_AFFINITY, app);
    }
}

void add_topology(scaleplan_problem *problem, choices *from) {
    const scaleplan_record *root = scaleplan_problem_root(problem);
    for (size_t i = 0; i < COUNT(root, NODE_TYPES); i++) {
        scaleplan_record *type = AT(root, NODE_TYPES, i);
        if (!one_in(from, 8))
            SET_LABEL(type, "zone", PICK(from, zones));
    }
    for (size_t i = 0; i < COUNT(root, DEMANDS); i++)
        add_rules(from, AT(root, DEMANDS, i), i == 0 ? 1 : 2);
    for (size_t i = 0; i < COUNT(root, GANGS); i++)
        for (size_t j = 0; j < COUNT(AT(root, GANGS, i), BUNDLES); j++)
            add_rules(from, AT(AT(root, GANGS, i), BUNDLES, j), 4);
    for (size_t i = 0; i < COUNT(root, NODES); i++) {
        for (size_t j = 0; j < COUNT(AT(root, NODES, i), WORKLOADS); j++) {
            scaleplan_record *workload = AT(AT(root, NODES, i), WORKLOADS, j);
            add_rules(from, workload, 3);
            if (one_in(from, 10))
                SET_FLAG(workload, TERMINATING);
        }
    }
}
