#include "support/fields.h"
#include "support/generate.h"
#include "support/trees.h"

#include <criterion/criterion.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

static scaleplan_problem *problem;
static scaleplan_record *root, *type, *node;

static void start(void) {
    problem = scaleplan_problem_new(NULL);
    root = scaleplan_problem_root(problem);
    type = ADD(root, NODE_TYPES);
    SET_TEXT(type, NAME, "small");
    SET_AMOUNT(type, RESOURCES, "CPU", 4);
    node = ADD(root, NODES);
    SET_TEXT(node, ID, "a");
    SET_TEXT(node, TYPE, "small");
}

static void finish(void) {
    scaleplan_problem_free(problem);
}

TestSuite(records, .init = start, .fini = finish);
TestSuite(validation, .init = start, .fini = finish);

/* Expects that error from the problem, then starts a new one. */
static void expect_error(scaleplan_status status, const char *path, const char *words) {
    scaleplan_error *error = NULL;
    cr_expect_eq(scaleplan_problem_validate(problem, &error), status, "%s: %s", path, words);
    cr_expect_str_eq(scaleplan_error_path(error), path, "%s", scaleplan_error_message(error));
    cr_expect(strstr(scaleplan_error_message(error), words), "%s", scaleplan_error_message(error));
    scaleplan_error_free(error);
    finish();
    start();
}

static void expect_invalid(const char *path, const char *words) {
    expect_error(SCALEPLAN_ERROR_INVALID, path, words);
}

Test(records, unset_differs_from_zero) {
    cr_expect(isinf(NUMBER(type, MAX)) && isnan(NUMBER(type, PRICE)) && NUMBER(type, HOSTS) == 1);
    SET_NUMBER(type, MAX, 0);
    cr_expect(HAS(type, MAX) && NUMBER(type, MAX) == 0);
    SET_NUMBER(type, MAX, INFINITY);
    cr_expect_not(HAS(type, MAX));
    scaleplan_record_set_empty(node, SCALEPLAN_FIELD_TAINTS);
    cr_expect(HAS(node, TAINTS) && COUNT(node, TAINTS) == 0);
}

Test(records, the_wrong_field_reads_as_unset) {
    cr_expect(!TEXT(type, RESOURCES) && isnan(NUMBER(type, NAME)) &&
              isnan(NUMBER(type, RESOURCES)));
    cr_expect(!FLAG(type, NAME) && COUNT(type, NAME) == 0 && !AT(type, RESOURCES, 0) &&
              !AT(root, NODES, 1));
    cr_expect_null(scaleplan_record_key_at(type, SCALEPLAN_FIELD_RESOURCES, 1));
    cr_expect_eq(scaleplan_record_find(root, SCALEPLAN_FIELD_NODES, "a"), SIZE_MAX);
    cr_expect_eq(scaleplan_record_find(type, SCALEPLAN_FIELD_RESOURCES, NULL), SIZE_MAX);
}

Test(records, default_ids_follow_the_list_and_the_gang) {
    for (int i = 0; i < 11; i++)
        ADD(root, DEMANDS);
    cr_expect_str_eq(TEXT(AT(root, DEMANDS, 10), ID), "d10");
    cr_expect_str_eq(TEXT(ADD(root, FLOORS), ID), "f0");
    scaleplan_record *gang = ADD(root, GANGS), *bundle = ADD(gang, BUNDLES);
    cr_expect_str_eq(TEXT(bundle, ID), "g0.0");
    SET_TEXT(gang, ID, "job");
    cr_expect_str_eq(TEXT(bundle, ID), "job.0");
    CLEAR(gang, ID);
    cr_expect_str_eq(TEXT(bundle, ID), "g0.0");
}

Test(records, a_long_map_keeps_its_order_and_its_keys_apart) {
    char key[16];
    for (int i = 0; i < 400; i++) {
        snprintf(key, sizeof key, "r%d", i % 200);
        SET_AMOUNT(node, USED, key, i);
    }
    cr_expect_eq(COUNT(node, USED), 200);
    cr_expect_eq(AMOUNT(node, USED, "r150"), 350);
    cr_expect_str_eq(scaleplan_record_key_at(node, SCALEPLAN_FIELD_USED, 150), "r150");
    cr_expect_eq(scaleplan_record_find(node, SCALEPLAN_FIELD_USED, "r200"), SIZE_MAX);
}

Test(records, merging_joins_maps_and_replaces_lists) {
    scaleplan_record *other = ADD(root, NODE_TYPES);
    SET_AMOUNT(other, RESOURCES, "GPU", 1);
    SET_TEXT(ADD(other, TAINTS), KEY, "new");
    SET_TEXT(ADD(type, TAINTS), KEY, "old");
    scaleplan_record_set_tag(other, 7);
    cr_assert_eq(scaleplan_record_merge(type, other), SCALEPLAN_OK);
    cr_expect(AMOUNT(type, RESOURCES, "CPU") == 4 && AMOUNT(type, RESOURCES, "GPU") == 1);
    cr_expect(COUNT(type, TAINTS) == 1 && scaleplan_record_tag(type) == 7);
    cr_expect_str_eq(TEXT(AT(type, TAINTS, 0), KEY), "new");
}

Test(records, a_clone_is_equal_and_stands_alone) {
    for (uint64_t seed = 0; seed < 200; seed++) {
        scaleplan_problem *original = generate_mixed(NULL, seed);
        scaleplan_problem *clone = scaleplan_problem_clone(original);
        uint64_t print = fingerprint(scaleplan_problem_root(original));
        scaleplan_problem_free(original);
        cr_assert_eq(fingerprint(scaleplan_problem_root(clone)), print);
        scaleplan_problem_free(clone);
    }
}

Test(records, the_first_error_sticks_with_its_path_and_tag) {
    scaleplan_record_set_tag(type, 42);
    cr_expect_eq(SET_TEXT(ADD(type, TAINTS), KEY, ""), SCALEPLAN_ERROR_INVALID);
    cr_expect_eq(SET_NUMBER(type, MAX, 1e17), SCALEPLAN_ERROR_INVALID);
    scaleplan_error *error = NULL;
    scaleplan_record_status(node, &error);
    cr_expect_eq(scaleplan_error_tag(error), 42);
    scaleplan_error_free(error);
    expect_invalid("node_types[0].taints[0].key", "empty");
}

Test(records, values_are_checked_as_they_are_set) {
    SET_NUMBER(type, MIN, 1.5);
    expect_invalid("node_types[0].min", "whole");
    SET_NUMBER(type, PRICE, NAN);
    expect_invalid("node_types[0].price", "not a number");
    SET_AMOUNT(type, RESOURCES, "CPU", -1);
    expect_invalid("node_types[0].resources.CPU", "too small");
    SET_AMOUNT(type, RESOURCES, "CPU", INFINITY);
    expect_error(SCALEPLAN_ERROR_LIMIT, "node_types[0].resources.CPU", "at most");
    scaleplan_record_set_quantity(type, SCALEPLAN_FIELD_RESOURCES, "memory", "16GB");
    expect_invalid("node_types[0].resources.memory", "Gi");
    char cyrillic[128] = "x";
    for (size_t i = 0; i < 60; i++)
        memcpy(cyrillic + 1 + 2 * i, "ж", 3);
    scaleplan_record_set_quantity(type, SCALEPLAN_FIELD_RESOURCES, "memory", cyrillic);
    expect_invalid("node_types[0].resources.memory", "жж\" is not a quantity");
    SET_TEXT(node, STATE, "asleep");
    expect_invalid("nodes[0].state", "running, pending");
    SET_NUMBER(node, STATE, 9);
    expect_invalid("nodes[0].state", "running, pending");
    SET_LABEL(node, "zone", "\xff");
    expect_invalid("nodes[0].labels", "UTF-8");
    SET_NUMBER(root, VERSION, 2);
    expect_invalid("version", "Upgrade");
    SET_TEXT(type, MIN, "1");
    expect_invalid("node_types[0].min", "Use scaleplan_record_set_number");
    SET_FLAG(type, HEAD);
    expect_invalid("node_types[0]", "no field");
    scaleplan_record_set_device_amounts(node, SCALEPLAN_FIELD_USED, "GPU", (double[]){0.5, 1.5}, 2);
    expect_invalid("nodes[0].used.GPU", "0 to 1");
    scaleplan_record_set_device_amounts(node, SCALEPLAN_FIELD_RESOURCES, "GPU", (double[]){1}, 1);
    expect_invalid("nodes[0].resources.GPU", "total");
}

Test(records, lists_and_names_have_limits) {
    while (ADD(type, TAINTS))
        continue;
    expect_error(SCALEPLAN_ERROR_LIMIT, "node_types[0].taints", "1000");
    static char name[5000];
    memset(name, 'x', sizeof name - 1);
    SET_AMOUNT(type, RESOURCES, name, 1);
    expect_error(SCALEPLAN_ERROR_LIMIT, "node_types[0].resources", "Shorten");
    for (int i = 0; i <= 256; i++)
        SET_TEXT(ADD(root, POLICY), DEVICES, "GPU");
    expect_error(SCALEPLAN_ERROR_LIMIT, "policy.devices", "256");
}

Test(validation, types) {
    ADD(root, NODE_TYPES);
    expect_invalid("node_types[1]", "name");
    scaleplan_record_merge(ADD(root, NODE_TYPES), type);
    expect_invalid("node_types[1].name", "two types");
    SET_NUMBER(type, MIN, 2);
    SET_NUMBER(type, MAX, 1);
    expect_invalid("node_types[0].min", "above the max");
    SET_TEXT(type, ACCELERATOR_TYPE, "T4");
    SET_LABEL(type, "ray.io/accelerator-type", "L4");
    expect_invalid("node_types[0].accelerator_type", "L4");
}

Test(validation, prices_are_for_all_that_can_be_launched_or_none) {
    scaleplan_record *other = ADD(root, NODE_TYPES);
    SET_TEXT(other, NAME, "gpu");
    SET_AMOUNT(other, RESOURCES, "GPU", 1);
    double prices[2];
    bool estimated = false;
    cr_assert_eq(scaleplan_problem_prices(problem, prices, &estimated, NULL), SCALEPLAN_OK);
    cr_expect(estimated && prices[0] > 0 && prices[1] > 10 * prices[0]);
    SET_NUMBER(type, PRICE, 0.25);
    SET_NUMBER(other, MAX, 0);
    cr_assert_eq(scaleplan_problem_prices(problem, prices, &estimated, NULL), SCALEPLAN_OK);
    cr_expect(!estimated && prices[0] == 0.25);
    CLEAR(other, MAX);
    expect_invalid("node_types[1].price", "no price");
    SET_NUMBER(ADD(root, POLICY), MAX_PRICE, 10);
    expect_invalid("policy.max_price", "real prices");
}

Test(validation, nodes) {
    SET_TEXT(node, TYPE, "smal");
    expect_invalid("nodes[0].type", "\"small\"");
    SET_TEXT(node, TYPE, "enormous");
    expect_invalid("nodes[0].type", "its own resources");
    scaleplan_record_merge(ADD(root, NODES), node);
    expect_invalid("nodes[1].id", "two nodes");
    SET_NUMBER(type, HOSTS, 2);
    expect_invalid("nodes[0].replica", "2 hosts");
    SET_AMOUNT(node, USED, "CPU", 1);
    ADD(node, WORKLOADS);
    expect_invalid("nodes[0].used", "both");
    scaleplan_record_set_device_amounts(node, SCALEPLAN_FIELD_USED, "CPU", (double[]){1}, 1);
    expect_invalid("nodes[0].used.CPU", "only a device");
}

Test(validation, work) {
    SET_AMOUNT(ADD(root, DEMANDS), RESOURCES, "GPU", 1.5);
    expect_invalid("demands[0].resources.GPU", "1 or 2");
    ADD(root, DEMANDS);
    SET_TEXT(ADD(root, FLOORS), ID, "d0");
    expect_invalid("floors[0].id", "twice");
    SET_TEXT(ADD(root, DEMANDS), ID, "min:small");
    expect_invalid("demands[0].id", "Rename");
    SET_NUMBER(ADD(ADD(root, GANGS), BUNDLES), PRIORITY, 1);
    expect_invalid("gangs[0].bundles[0].priority", "its gang");
    ADD(ADD(root, GANGS), BUNDLES);
    SET_TEXT(AT(root, GANGS, 0), PLACED, "nowhere");
    expect_invalid("gangs[0].placed", "nowhere");
    scaleplan_record *condition = ADD(ADD(ADD(root, DEMANDS), SELECTOR), CONDITIONS);
    SET_TEXT(condition, KEY, "generation");
    SET_TEXT(condition, OPERATOR, "GT");
    expect_invalid("demands[0].selector[0].conditions[0].number", "need a number");
}

Test(validation, the_field_table_is_whole) {
    for (scaleplan_kind kind = SCALEPLAN_KIND_PROBLEM; scaleplan_kind_name(kind); kind++) {
        scaleplan_field field;
        for (size_t i = 0; (field = scaleplan_kind_field_at(kind, i)) != SCALEPLAN_FIELD_NONE;
             i++) {
            scaleplan_form form = scaleplan_field_form(kind, field);
            const char *name = scaleplan_field_name(kind, field);
            double fallback = scaleplan_field_default(kind, field);
            cr_assert(name && *scaleplan_field_help(kind, field));
            cr_expect_eq(scaleplan_field_child(kind, field) != SCALEPLAN_KIND_NONE,
                         form >= SCALEPLAN_FORM_RECORD, "%s", name);
            cr_expect_eq(scaleplan_field_choice(kind, field, 0) != NULL,
                         form == SCALEPLAN_FORM_CHOICE, "%s", name);
            cr_expect(isnan(fallback) || !scaleplan_field_required(kind, field), "%s", name);
            cr_expect(scaleplan_field_minimum(kind, field) <= scaleplan_field_maximum(kind, field),
                      "%s", name);
        }
        cr_expect_null(scaleplan_field_name(kind, SCALEPLAN_FIELD_NONE));
        cr_expect_eq(scaleplan_field_form(kind, (scaleplan_field)9999), SCALEPLAN_FORM_NONE);
    }
}

Test(records, a_wrong_key_or_call_is_named_with_the_right_one) {
    SET_TEXT(type, RESOURCES, "CPU");
    expect_invalid("node_types[0].resources", "Use scaleplan_record_set_amount");
    SET_TEXT(root, NAME, "cpu");
    expect_invalid("", "no field \"name\". Set it on the node type that scaleplan_record_add gives "
                       "for \"node_types\"");
    SET_TEXT(node, NAME, "n1");
    expect_invalid("nodes[0]", "a node has no field \"name\", but a node type has");
    scaleplan_record_set_text(node, (scaleplan_field)9999, "n1");
    expect_invalid("nodes[0]", "9999 is no SCALEPLAN_FIELD_ constant");
}
