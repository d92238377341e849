#include <scaleplan/k8s.h>

#include "cli.h"

int cli_print_patch(scaleplan_loader *loader, const scaleplan_problem *problem,
                    const scaleplan_plan *plan) {
    scaleplan_report *warnings = NULL;
    scaleplan_error *error = NULL;
    char *patch = NULL;
    if (cli_check(scaleplan_k8s_patch(loader, problem, plan, &patch, &warnings, &error), &error))
        return CLI_BAD_INPUT;
    const scaleplan_record *root = scaleplan_plan_root(plan);
    scaleplan_record *all = scaleplan_report_root(warnings);
    for (size_t i = 0; i < scaleplan_record_count(root, SCALEPLAN_FIELD_WARNINGS); i++)
        scaleplan_record_merge(scaleplan_record_add(all, SCALEPLAN_FIELD_FINDINGS),
                               scaleplan_record_at(root, SCALEPLAN_FIELD_WARNINGS, i));
    int status = cli_check(scaleplan_record_status(all, &error), &error);
    if (!status)
        status = cli_print_report(stderr, warnings);
    if (!status && scaleplan_record_count(root, SCALEPLAN_FIELD_UNMET))
        fputs("Some work stays unmet; without -o patch, the plan says why.\n", stderr);
    if (!status)
        fputs(patch, stdout);
    scaleplan_text_free(patch);
    scaleplan_report_free(warnings);
    return status;
}
