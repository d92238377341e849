package scaleplan

/*
#cgo pkg-config: scaleplan-adapters
#include <stdatomic.h>
#include <stdlib.h>
#include <scaleplan/io.h>

static bool is_raised(void *flag) { return atomic_load((atomic_bool *)flag); }
static void raise_flag(void *flag) { atomic_store((atomic_bool *)flag, true); }
static void *new_flag(void) { return calloc(1, sizeof(atomic_bool)); }
static void stop_on(scaleplan_options *options, void *flag) {
    scaleplan_options_set_stop(options, is_raised, flag);
}
*/
import "C"

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"unsafe"
)

// The kinds of failure, for errors.Is.
var (
	ErrInvalid  = errors.New("scaleplan: invalid input")
	ErrMemory   = errors.New("scaleplan: out of memory")
	ErrLimit    = errors.New("scaleplan: input past a limit")
	ErrInternal = errors.New("scaleplan: internal fault")
	ErrClosed   = errors.New("scaleplan: the snapshot is closed")
)

// An Error is the library's account of a failed call.
type Error struct {
	Kind    error  // one of the Err values
	Path    string // the field at fault, if there is one
	Message string // where, what is wrong, and what to do
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Kind }

type failure = **C.scaleplan_error

// call runs one function of the library, and turns its error into ours.
func call(function func(failure) C.scaleplan_status) error {
	var native *C.scaleplan_error
	status := function(&native)
	if status == C.SCALEPLAN_OK {
		return nil
	}
	defer C.scaleplan_error_free(native)
	kind := ErrInternal
	switch status {
	case C.SCALEPLAN_ERROR_INVALID:
		kind = ErrInvalid
	case C.SCALEPLAN_ERROR_MEMORY:
		kind = ErrMemory
	case C.SCALEPLAN_ERROR_LIMIT:
		kind = ErrLimit
	}
	return &Error{kind, C.GoString(C.scaleplan_error_path(native)),
		C.GoString(C.scaleplan_error_message(native))}
}

// text is call for a function that hands over text.
func text(function func(**C.char, failure) C.scaleplan_status) ([]byte, error) {
	var native *C.char
	err := call(func(e failure) C.scaleplan_status { return function(&native, e) })
	defer C.scaleplan_text_free(native)
	return []byte(C.GoString(native)), err
}

// chars lends bytes to C for the length of one call. It is never nil.
func chars(data []byte) *C.char {
	if len(data) == 0 {
		data = []byte{0}
	}
	return (*C.char)(unsafe.Pointer(&data[0]))
}

func terminated(value string) *C.char { return chars(append([]byte(value), 0)) }

func marshal(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("%w: %v", ErrInvalid, err)
	}
	return data, nil
}

// store fills a new tree from a Go value.
func store(root *C.scaleplan_record, name string, value any) error {
	data, err := marshal(value)
	if err != nil {
		return err
	}
	return call(func(e failure) C.scaleplan_status {
		return C.scaleplan_json_read(root, terminated(name), chars(data), C.size_t(len(data)), e)
	})
}

// fetch reads a tree as a Go value.
func fetch[T any](root *C.scaleplan_record) (T, error) {
	var value T
	data, err := text(func(out **C.char, e failure) C.scaleplan_status {
		return C.scaleplan_json_write(root, out, e)
	})
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

// withProblem lends the problem in the library's form.
func withProblem[T any](problem *Problem, use func(*C.scaleplan_problem) (T, error)) (T, error) {
	native := C.scaleplan_problem_new(nil)
	defer C.scaleplan_problem_free(native)
	if err := store(C.scaleplan_problem_root(native), "problem", problem); err != nil {
		return *new(T), err
	}
	return use(native)
}

// withPlan lends the plan in the library's form.
func withPlan[T any](plan *Plan, use func(*C.scaleplan_plan) (T, error)) (T, error) {
	native := C.scaleplan_plan_new(nil)
	defer C.scaleplan_plan_free(native)
	if err := store(C.scaleplan_plan_root(native), "plan", plan); err != nil {
		return *new(T), err
	}
	return use(native)
}

// findings is call for a function that hands over a report.
func findings(function func(**C.scaleplan_report, failure) C.scaleplan_status) ([]Finding, error) {
	var report *C.scaleplan_report
	if err := call(func(e failure) C.scaleplan_status { return function(&report, e) }); err != nil {
		return nil, err
	}
	defer C.scaleplan_report_free(report)
	return fetch[[]Finding](C.scaleplan_report_root(report))
}

// search solves until ctx ends. The flag is in C's memory, so the search never calls into Go.
func search(ctx context.Context, problem *C.scaleplan_problem) (*C.scaleplan_plan, error) {
	options, flag := C.scaleplan_options_new(), C.new_flag()
	defer C.free(flag)
	defer C.scaleplan_options_free(options)
	if options == nil || flag == nil {
		return nil, ErrMemory
	}
	C.stop_on(options, flag)
	solved := make(chan struct{})
	go func() {
		select {
		case <-ctx.Done():
			C.raise_flag(flag)
			<-solved
		case <-solved:
		}
	}()
	// Once this is received, the goroutine has done with the flag.
	defer func() { solved <- struct{}{} }()
	var plan *C.scaleplan_plan
	err := call(func(e failure) C.scaleplan_status {
		return C.scaleplan_solve(problem, options, &plan, e)
	})
	return plan, err
}

// solve has the loader, if there is one, add its warnings to the plan.
func solve(ctx context.Context, problem *C.scaleplan_problem, loader *C.scaleplan_loader) (*Plan, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	native, err := search(ctx, problem)
	defer C.scaleplan_plan_free(native)
	if err == nil && loader != nil {
		err = call(func(e failure) C.scaleplan_status {
			return C.scaleplan_loader_annotate(loader, problem, native, e)
		})
	}
	if err != nil {
		return nil, err
	}
	plan, err := fetch[*Plan](C.scaleplan_plan_root(native))
	if err == nil && plan.Stopped {
		err = ctx.Err()
	}
	return plan, err
}

// fieldNames lists the keys that the library knows for a kind of record, such as "node type".
// It is for the tests, which cannot use cgo themselves.
func fieldNames(kindName string) []string {
	var names []string
	for kind := C.scaleplan_kind(1); C.scaleplan_kind_name(kind) != nil; kind++ {
		for i := C.size_t(0); C.GoString(C.scaleplan_kind_name(kind)) == kindName; i++ {
			field := C.scaleplan_kind_field_at(kind, i)
			if field == C.SCALEPLAN_FIELD_NONE {
				break
			}
			names = append(names, C.GoString(C.scaleplan_field_name(kind, field)))
		}
	}
	return names
}
