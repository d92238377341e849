#include <scaleplan/scaleplan.h>
#include <stdio.h>

int main(void) {
    scaleplan_problem *problem = scaleplan_problem_new(NULL);
    scaleplan_record *root = scaleplan_problem_root(problem);
    scaleplan_record *type = scaleplan_record_add(root, SCALEPLAN_FIELD_NODE_TYPES);
    scaleplan_record_set_text(type, SCALEPLAN_FIELD_NAME, "a10g");
    scaleplan_record_set_amount(type, SCALEPLAN_FIELD_RESOURCES, "GPU", 1);
    scaleplan_record *work = scaleplan_record_add(root, SCALEPLAN_FIELD_DEMANDS);
    scaleplan_record_set_amount(work, SCALEPLAN_FIELD_RESOURCES, "GPU", 0.5);
    scaleplan_record_set_number(work, SCALEPLAN_FIELD_COUNT, 3);
    scaleplan_plan *plan;
    scaleplan_status status = scaleplan_solve(problem, NULL, &plan, NULL);
    scaleplan_record *answer = scaleplan_plan_root(plan), *launch;
    for (size_t i = 0; (launch = scaleplan_record_at(answer, SCALEPLAN_FIELD_LAUNCH, i)); i++)
        printf("launch %g of %s\n", scaleplan_record_number(launch, SCALEPLAN_FIELD_COUNT),
               scaleplan_record_text(launch, SCALEPLAN_FIELD_TYPE));
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    return status != SCALEPLAN_OK;
}
