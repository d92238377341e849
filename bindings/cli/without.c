/* --without: the cluster after the loss of a zone, or of any nodes that share a label. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* Not those that only mark a lost node's domains. */
static size_t count_nodes(const scaleplan_problem *problem) {
    const scaleplan_record *root = scaleplan_problem_root(problem), *node;
    size_t count = 0;
    for (size_t i = 0; (node = scaleplan_record_at(root, SCALEPLAN_FIELD_NODES, i)); i++)
        count += strcmp(scaleplan_record_text(node, SCALEPLAN_FIELD_TYPE), "(lost)") != 0;
    return count;
}

static int lose(const char *pair, scaleplan_problem **problem, cli_loss *loss) {
    const char *equals = strchr(pair, '=');
    if (!equals || equals == pair)
        return cli_complain(
            "--without takes a label and its value, as in topology.kubernetes.io/zone=a.");
    char *label = strndup(pair, (size_t)(equals - pair));
    if (!label)
        return cli_complain("out of memory.");
    scaleplan_problem *rest = NULL;
    scaleplan_error *error = NULL;
    double price = 0;
    int status = cli_check(
        scaleplan_problem_without(*problem, label, equals + 1, &rest, &price, &error), &error);
    free(label);
    if (status)
        return status;
    loss->nodes += count_nodes(*problem) - count_nodes(rest);
    loss->price += price;
    scaleplan_problem_free(*problem);
    *problem = rest;
    return CLI_OK;
}

int cli_lose_nodes(const cli_arguments *arguments, scaleplan_problem **problem, cli_loss *loss) {
    if (cli_value(arguments, "without") &&
        (cli_output_is(arguments, "patch") || cli_value(arguments, "state")))
        return cli_complain(
            "--without only asks what if, so it takes neither -o patch nor --state.");
    int status = CLI_OK;
    for (int i = 0; i < arguments->given_count && !status; i++)
        if (strcmp(arguments->given[i].name, "without") == 0)
            status = lose(arguments->given[i].value, problem, loss);
    return status;
}

/* The type's value for the label of "LABEL=VALUE", or NULL. */
static const char *label_named_in(const scaleplan_record *type, const char *pair) {
    const char *key;
    for (size_t i = 0; (key = scaleplan_record_key_at(type, SCALEPLAN_FIELD_LABELS, i)); i++)
        if (strncmp(key, pair, strlen(key)) == 0 && pair[strlen(key)] == '=')
            return scaleplan_record_text_at(type, SCALEPLAN_FIELD_LABELS, i);
    return NULL;
}

void cli_keep_types_lost(const cli_arguments *arguments, scaleplan_problem *problem) {
    const scaleplan_record *root = scaleplan_problem_root(problem);
    scaleplan_record *type;
    for (size_t i = 0; (type = scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, i)); i++) {
        for (int j = 0; j < arguments->given_count; j++) {
            const char *value = strcmp(arguments->given[j].name, "without") == 0
                                    ? label_named_in(type, arguments->given[j].value)
                                    : NULL;
            if (value && strcmp(value, strchr(arguments->given[j].value, '=') + 1) == 0)
                scaleplan_record_set_number(type, SCALEPLAN_FIELD_AVAILABLE, 0);
        }
    }
}

static bool is_launched(const scaleplan_record *plan, const char *name) {
    for (size_t i = 0; i < scaleplan_record_count(plan, SCALEPLAN_FIELD_LAUNCH); i++)
        if (strcmp(name, scaleplan_record_text(scaleplan_record_at(plan, SCALEPLAN_FIELD_LAUNCH, i),
                                               SCALEPLAN_FIELD_TYPE)) == 0)
            return true;
    return false;
}

static void warn_if_unstated(const char *pair, const scaleplan_record *problem,
                             scaleplan_record *plan) {
    const scaleplan_record *type;
    for (size_t i = 0; (type = scaleplan_record_at(problem, SCALEPLAN_FIELD_NODE_TYPES, i)); i++) {
        if (label_named_in(type, pair) ||
            !is_launched(plan, scaleplan_record_text(type, SCALEPLAN_FIELD_NAME)))
            continue;
        scaleplan_record *warning = scaleplan_record_add(plan, SCALEPLAN_FIELD_WARNINGS);
        scaleplan_record_set_text(warning, SCALEPLAN_FIELD_CODE, "assumed");
        scaleplan_record_set_number(warning, SCALEPLAN_FIELD_SEVERITY, SCALEPLAN_SEVERITY_WARNING);
        scaleplan_record_set_text(warning, SCALEPLAN_FIELD_MESSAGE,
                                  "A type that is launched does not state a label of --without, so "
                                  "it is taken to be spared.");
        scaleplan_record_set_text(warning, SCALEPLAN_FIELD_HINT,
                                  "Give each type that label, with a type for each value.");
        return;
    }
}

void cli_warn_of_loss(const cli_arguments *arguments, const scaleplan_problem *problem,
                      scaleplan_plan *plan) {
    for (int i = 0; i < arguments->given_count; i++)
        if (strcmp(arguments->given[i].name, "without") == 0)
            warn_if_unstated(arguments->given[i].value, scaleplan_problem_root(problem),
                             scaleplan_plan_root(plan));
}

void cli_print_loss(const cli_loss *loss, const scaleplan_plan *plan) {
    const scaleplan_record *root = scaleplan_plan_root(plan);
    const scaleplan_record *cost = scaleplan_record_at(root, SCALEPLAN_FIELD_COST, 0);
    printf("After the loss of %zu node%s, ", loss->nodes, loss->nodes == 1 ? "" : "s");
    if (scaleplan_record_count(root, SCALEPLAN_FIELD_UNMET))
        fputs("some work is unmet", stdout);
    else if (scaleplan_record_count(root, SCALEPLAN_FIELD_WARNINGS))
        fputs("the work that was planned has a place, but see the warnings", stdout);
    else
        fputs("all work has a place", stdout);
    printf(
        ". The cluster would cost %s/h, against %s/h before the loss.\n\n",
        cli_format_price(scaleplan_record_number(cost, SCALEPLAN_FIELD_AFTER)).text,
        cli_format_price(scaleplan_record_number(cost, SCALEPLAN_FIELD_BEFORE) + loss->price).text);
}
