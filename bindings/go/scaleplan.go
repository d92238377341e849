// Package scaleplan plans the scaling of GPU clusters: node types, nodes and waiting work go in,
// and what to launch and remove comes out, with its cost and the reason for all that is unmet.
//
// Build a Problem and call Solve, or Load files and Kubernetes objects into a Snapshot. The rules
// are those of the C library, which this package finds through pkg-config. Its functions may be
// called from many goroutines at once.
package scaleplan

// #include <scaleplan/io.h>
import "C"

import "context"

// Version is the version of the C library.
func Version() string { return C.GoString(C.scaleplan_version()) }

// Solve plans. Work that cannot be served is part of the plan, not an error.
//
// If ctx ends during the search, Solve returns ctx's error together with the best valid plan so
// far, which has Stopped set. With every other error, the plan is nil.
func Solve(ctx context.Context, problem *Problem) (*Plan, error) {
	return withProblem(problem, func(native *C.scaleplan_problem) (*Plan, error) {
		return solve(ctx, native, nil)
	})
}

// Verify returns a finding for each rule that the plan breaks.
func Verify(problem *Problem, plan *Plan) ([]Finding, error) {
	return withProblem(problem, func(problem *C.scaleplan_problem) ([]Finding, error) {
		return withPlan(plan, func(plan *C.scaleplan_plan) ([]Finding, error) {
			return findings(func(report **C.scaleplan_report, e failure) C.scaleplan_status {
				return C.scaleplan_verify(problem, plan, report, e)
			})
		})
	})
}

// Describe writes a plan for people, as the command line does.
func Describe(problem *Problem, plan *Plan) (string, error) {
	return withProblem(problem, func(problem *C.scaleplan_problem) (string, error) {
		return describe(problem, plan)
	})
}

func describe(problem *C.scaleplan_problem, plan *Plan) (string, error) {
	return withPlan(plan, func(plan *C.scaleplan_plan) (string, error) {
		words, err := text(func(out **C.char, e failure) C.scaleplan_status {
			return C.scaleplan_text_plan(problem, plan, out, e)
		})
		return string(words), err
	})
}

// ParseQuantity reads a Kubernetes quantity, such as "500m" or "16Gi".
func ParseQuantity(quantity string) (float64, error) {
	var amount C.double
	err := call(func(e failure) C.scaleplan_status {
		return C.scaleplan_quantity_parse(terminated(quantity), &amount, e)
	})
	return float64(amount), err
}
