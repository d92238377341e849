/* Each rule is tested by a plan that keeps it and a like plan that breaks it. */
#ifndef SCALEPLAN_TESTS_JUDGE_H
#define SCALEPLAN_TESTS_JUDGE_H

#include "support/yaml.h"

/* Expects findings of exactly the code `code`; none if that is NULL. */
void expect_finding(const char *problem, const char *plan, const char *code);

#define ACCEPTS(problem, plan) expect_finding("{" problem "}", "{" plan "}", NULL)
#define FINDS(code, problem, plan) expect_finding("{" problem "}", "{" plan "}", code)

#endif
