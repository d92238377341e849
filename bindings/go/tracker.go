package scaleplan

// #include <scaleplan/scaleplan.h>
import "C"

import (
	"encoding/json"
	"time"
)

// A Tracker is what a control loop remembers between rounds: since when nodes have been empty or
// starting, and which launches failed. The zero value is ready for use, and encoding/json saves
// and restores it. It belongs to one goroutine at a time.
type Tracker struct {
	state json.RawMessage
}

// Observe returns the problem as the tracker amends it. Call it once a round, before solving, with
// IdleS 0 on each empty node. After an error the tracker is unchanged.
func (t *Tracker) Observe(problem *Problem, now time.Time) (*Problem, error) {
	return withProblem(problem, func(native *C.scaleplan_problem) (*Problem, error) {
		if err := t.observe(native, now); err != nil {
			return nil, err
		}
		return fetch[*Problem](C.scaleplan_problem_root(native))
	})
}

func (t *Tracker) observe(problem *C.scaleplan_problem, now time.Time) error {
	return t.update(t, func(native *C.scaleplan_tracker, e failure) C.scaleplan_status {
		return C.scaleplan_tracker_observe(native, problem, C.double(now.UnixMilli())/1000, e)
	})
}

// Remember has the next round start from the plan. The problem is the one that Observe returned.
// After an error the tracker is unchanged.
func (t *Tracker) Remember(problem *Problem, plan *Plan) error {
	_, err := withProblem(problem, func(native *C.scaleplan_problem) (any, error) {
		return nil, t.remember(native, plan)
	})
	return err
}

func (t *Tracker) remember(problem *C.scaleplan_problem, plan *Plan) error {
	_, err := withPlan(plan, func(plan *C.scaleplan_plan) (any, error) {
		return nil, t.update(t, func(native *C.scaleplan_tracker, e failure) C.scaleplan_status {
			return C.scaleplan_tracker_remember(native, problem, plan, e)
		})
	})
	return err
}

// update restores a tracker of the library's, changes it, and keeps the result.
func (t *Tracker) update(from any, change func(*C.scaleplan_tracker, failure) C.scaleplan_status) error {
	native := C.scaleplan_tracker_new(nil)
	defer C.scaleplan_tracker_free(native)
	if err := store(C.scaleplan_tracker_root(native), "tracker", from); err != nil {
		return err
	}
	if err := call(func(e failure) C.scaleplan_status { return change(native, e) }); err != nil {
		return err
	}
	state, err := fetch[json.RawMessage](C.scaleplan_tracker_root(native))
	if err == nil {
		t.state = state
	}
	return err
}

// MarshalJSON saves the tracker, in the form of the command line's --state file.
func (t Tracker) MarshalJSON() ([]byte, error) {
	if t.state == nil {
		return []byte("{}"), nil
	}
	return t.state, nil
}

// UnmarshalJSON restores a saved tracker.
func (t *Tracker) UnmarshalJSON(data []byte) error {
	return t.update(json.RawMessage(data), func(*C.scaleplan_tracker, failure) C.scaleplan_status {
		return C.SCALEPLAN_OK
	})
}
