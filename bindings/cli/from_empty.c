/* plan --from-empty: today's cluster against the cheapest that holds the same work. */
#include <math.h>

#include <scaleplan/sim.h>

#include "cli.h"

static double count_copies(const scaleplan_record *owner, scaleplan_field list) {
    double count = 0;
    for (size_t i = 0; i < scaleplan_record_count(owner, list); i++)
        count +=
            scaleplan_record_number(scaleplan_record_at(owner, list, i), SCALEPLAN_FIELD_COUNT);
    return count;
}

static double count_waiting(const scaleplan_record *root) {
    double count = count_copies(root, SCALEPLAN_FIELD_DEMANDS);
    const scaleplan_record *gang;
    for (size_t i = 0; (gang = scaleplan_record_at(root, SCALEPLAN_FIELD_GANGS, i)); i++)
        count += count_copies(gang, SCALEPLAN_FIELD_BUNDLES);
    return count;
}

int cli_unpack(const cli_arguments *arguments, scaleplan_problem **problem, cli_today *today) {
    if (cli_output_is(arguments, "patch"))
        return cli_complain("--from-empty only asks what if, so it has no patch. Use -o json.");
    scaleplan_problem *unpacked = NULL;
    scaleplan_error *error = NULL;
    if (cli_check(scaleplan_problem_unpack(*problem, &unpacked, &today->price, &error), &error))
        return CLI_BAD_INPUT;
    today->waiting = count_waiting(scaleplan_problem_root(*problem));
    cli_keep_types_lost(arguments, unpacked);
    scaleplan_problem_free(*problem);
    *problem = unpacked;
    return CLI_OK;
}

void cli_compare_with_today(const cli_arguments *arguments, scaleplan_plan *plan, cli_today today) {
    double price = today.price;
    scaleplan_record *root = scaleplan_plan_root(plan);
    scaleplan_record *cost = scaleplan_record_at(root, SCALEPLAN_FIELD_COST, 0);
    double after = scaleplan_record_number(cost, SCALEPLAN_FIELD_AFTER);
    scaleplan_record_set_number(cost, SCALEPLAN_FIELD_BEFORE, price);
    if (!cli_output_is(arguments, "text"))
        return;
    printf("Today's cluster costs %s/h, and the cheapest found from empty %s/h",
           cli_format_price(price).text, cli_format_price(after).text);
    bool any_unmet = scaleplan_record_count(root, SCALEPLAN_FIELD_UNMET);
    if (any_unmet)
        fputs(", but that leaves work unmet", stdout);
    else if (scaleplan_record_count(root, SCALEPLAN_FIELD_WARNINGS))
        fputs(", but see the warnings, which may make that comparison false", stdout);
    else if (scaleplan_record_flag(cost, SCALEPLAN_FIELD_ESTIMATED))
        fputs(", but those prices are estimated from resources", stdout);
    else if (price > 0 && after != price)
        printf(": %.0f%% %s", fabs(after / price - 1) * 100, after < price ? "less" : "more");
    puts(".");
    if (today.waiting > 0 && !cli_value(arguments, "without"))
        printf("Today's figure leaves %.0f %s of work waiting, which the new one includes%s.\n",
               today.waiting, today.waiting == 1 ? "copy" : "copies",
               any_unmet ? " unless unmet" : "");
    putchar('\n');
}
