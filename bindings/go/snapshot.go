package scaleplan

// #include <scaleplan/k8s.h>
import "C"

import (
	"context"
	"sync"
	"time"
)

// An Input is a problem file, manifests, a List from the API server, the output of `ray status -v`
// or a price list. Its Name is for messages.
type Input struct {
	Name string
	Data []byte
}

// Input makes a problem one of several inputs. It may be partial: a NodeType with only Name and
// Ordered adds that field to the type that an earlier input describes.
func (p *Problem) Input(name string) (Input, error) {
	data, err := marshal(p)
	return Input{name, data}, err
}

// Options are named as on the command line, without the dashes: "layer", "cluster".
type Options map[string]string

// A Snapshot is the problem that some inputs amount to, with where each part came from. It holds
// memory of the C library until it is closed. Its methods take turns.
type Snapshot struct {
	mutex   sync.Mutex
	loader  *C.scaleplan_loader
	problem *C.scaleplan_problem
}

// Load joins the inputs. Problem files override manifests, and later files earlier ones.
func Load(options Options, inputs ...Input) (*Snapshot, error) {
	// The first error sticks to the loader, and finishing reports it.
	loader := C.scaleplan_loader_new()
	for name, value := range options {
		C.scaleplan_loader_set_option(loader, terminated(name), terminated(value), nil)
	}
	for _, input := range inputs {
		C.scaleplan_loader_add_bytes(loader, terminated(input.Name), chars(input.Data),
			C.size_t(len(input.Data)), nil)
	}
	var problem *C.scaleplan_problem
	err := call(func(e failure) C.scaleplan_status {
		return C.scaleplan_loader_finish(loader, &problem, e)
	})
	if err != nil {
		C.scaleplan_loader_free(loader)
		return nil, err
	}
	return &Snapshot{loader: loader, problem: problem}, nil
}

// Close frees the snapshot. What its methods returned stays valid, and closing again does nothing.
func (s *Snapshot) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	C.scaleplan_problem_free(s.problem)
	C.scaleplan_loader_free(s.loader)
	s.problem, s.loader = nil, nil
}

func whileOpen[T any](s *Snapshot, use func() (T, error)) (T, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.problem == nil {
		return *new(T), ErrClosed
	}
	return use()
}

// Problem returns a copy of the problem.
func (s *Snapshot) Problem() (*Problem, error) {
	return whileOpen(s, func() (*Problem, error) {
		return fetch[*Problem](C.scaleplan_problem_root(s.problem))
	})
}

// Observe has the tracker amend the snapshot's problem, as Tracker.Observe does.
func (s *Snapshot) Observe(tracker *Tracker, now time.Time) error {
	_, err := whileOpen(s, func() (any, error) { return nil, tracker.observe(s.problem, now) })
	return err
}

// Remember has the tracker's next round start from a plan of this snapshot.
func (s *Snapshot) Remember(tracker *Tracker, plan *Plan) error {
	_, err := whileOpen(s, func() (any, error) { return nil, tracker.remember(s.problem, plan) })
	return err
}

// Solve is the function Solve, with the warnings and hints that only the inputs can give.
func (s *Snapshot) Solve(ctx context.Context) (*Plan, error) {
	return whileOpen(s, func() (*Plan, error) { return solve(ctx, s.problem, s.loader) })
}

// Describe writes a plan for people.
func (s *Snapshot) Describe(plan *Plan) (string, error) {
	return whileOpen(s, func() (string, error) { return describe(s.problem, plan) })
}

// Lint finds faults in the inputs. Findings are no error.
func (s *Snapshot) Lint() ([]Finding, error) {
	return whileOpen(s, func() ([]Finding, error) {
		return findings(func(report **C.scaleplan_report, e failure) C.scaleplan_status {
			return C.scaleplan_k8s_lint(s.loader, s.problem, report, e)
		})
	})
}

// A Patch carries out a plan on a RayCluster. The API server answers 409 if that has changed.
type Patch struct {
	Namespace, Name string
	JSON            []byte    // for application/json-patch+json
	Warnings        []Finding // what could undo it
}

// Patch makes the patch for a plan of this snapshot, which must hold a RayCluster.
func (s *Snapshot) Patch(plan *Plan) (*Patch, error) {
	return whileOpen(s, func() (*Patch, error) { return withPlan(plan, s.patch) })
}

func (s *Snapshot) patch(plan *C.scaleplan_plan) (*Patch, error) {
	var operations *C.char
	warnings, err := findings(func(report **C.scaleplan_report, e failure) C.scaleplan_status {
		return C.scaleplan_k8s_patch(s.loader, s.problem, plan, &operations, report, e)
	})
	defer C.scaleplan_text_free(operations)
	if err != nil {
		return nil, err
	}
	return &Patch{
		Namespace: C.GoString(C.scaleplan_k8s_cluster_namespace(s.loader)),
		Name:      C.GoString(C.scaleplan_k8s_cluster_name(s.loader)),
		JSON:      []byte(C.GoString(operations)),
		Warnings:  warnings,
	}, nil
}
