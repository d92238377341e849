/* Plans the problem files and manifests that its arguments name. */
#include <scaleplan/io.h>
#include <stdio.h>

int main(int count, char **arguments) {
    scaleplan_loader *loader = scaleplan_loader_new();
    for (int i = 1; i < count; i++)
        scaleplan_loader_add_file(loader, arguments[i], NULL); /* an error waits for finish */

    scaleplan_problem *problem = NULL;
    scaleplan_plan *plan = NULL;
    scaleplan_error *error = NULL;
    char *text = NULL;
    bool failed = scaleplan_loader_finish(loader, &problem, &error) ||
                  scaleplan_solve(problem, NULL, &plan, &error) ||
                  scaleplan_loader_annotate(loader, problem, plan, &error) ||
                  scaleplan_text_plan(problem, plan, &text, &error);
    if (failed)
        fprintf(stderr, "%s\n", scaleplan_error_message(error));
    else
        fputs(text, stdout);

    scaleplan_text_free(text);
    scaleplan_error_free(error);
    scaleplan_plan_free(plan);
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return failed;
}
