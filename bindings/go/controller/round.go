package main

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"scaleplan"
)

const (
	solveTimeout = 30 * time.Second
	stuckAfter   = 15 * time.Minute
)

// A controller runs rounds while it is the leader.
type controller struct {
	settings
	api   *api
	state *state
	saved []byte

	// These may be lost.
	told       map[types.UID]string    // the digest of each object's last Event
	gatedSince map[types.UID]time.Time // nil before the first round
	logged     string                  // the digest of the last plan
	fromEmpty  time.Time               // when that price was last found
	roundBegan atomic.Pointer[time.Time]
}

// A round is the cluster at one moment, and what is decided on it.
type round struct {
	*controller
	now     time.Time
	objects listing
	cluster []scaleplan.Input // the objects, for the library
	nodes   map[string]*object
	pools   []pool               // those that we may act on
	poolOf  map[string]pool      // by the name of a Node
	waiting map[string][]*object // Pods, by the id of their demand
	gated   map[types.UID]*object
	notices []notice
	created map[string]bool // the NodeClaims of this round

	isDraining bool // the plan holds work that a drain has yet to evict
	problem    *scaleplan.Problem
	states     map[string]scaleplan.Node // as the library reads the Nodes
	advice     *scaleplan.Plan           // for the whole cluster
	plan       *scaleplan.Plan           // of what we may do
}

// Start is called by the manager once this process leads.
func (c *controller) Start(ctx context.Context) error {
	for ctx.Err() == nil {
		began := time.Now()
		c.roundBegan.Store(&began)
		c.runRound(ctx)
		c.roundBegan.Store(nil)
		roundSeconds.Observe(time.Since(began).Seconds())
		select {
		case <-ctx.Done():
		case <-time.After(c.interval):
		}
	}
	return nil
}

func (c *controller) isAlive(*http.Request) error {
	if began := c.roundBegan.Load(); began != nil && time.Since(*began) > stuckAfter {
		return errors.New("a round is stuck")
	}
	return nil
}

// failed logs and counts an error. Whatever failed is tried again in the next round.
func failed(step string, err error) bool {
	if err != nil && !errors.Is(err, context.Canceled) {
		errorCount.WithLabelValues(step).Inc()
		slog.Error(digestMark.ReplaceAllString(err.Error(), ""), "step", step)
	}
	return err != nil
}

func did(action, subject string, details ...any) {
	actionCount.WithLabelValues(action).Inc()
	slog.Info(action+" "+subject, details...)
}

func (c *controller) newRound(objects listing) *round {
	r := &round{controller: c, now: time.Now(), objects: objects, nodes: map[string]*object{},
		gated: map[types.UID]*object{}, created: map[string]bool{}}
	for _, node := range objects[nodes] {
		r.nodes[node.Name] = node
	}
	r.findPools()
	return r
}

func (c *controller) runRound(ctx context.Context) {
	objects, err := c.api.snapshot(ctx)
	if failed("watch", err) {
		return
	}
	r := c.newRound(objects)
	r.cluster = r.inputs()
	if c.state != nil || !failed("state", c.restore(ctx)) {
		if c.launch {
			r.findFailures(ctx)
		}
		failed("plan", r.solve(ctx))
	}
	// Even with no plan, gates and cordons time out.
	r.steerPods(ctx)
	r.finishRemovals(ctx)
	if r.plan != nil {
		// A launch may need the share of a limit that a removal frees, or be for a drain.
		if r.startRemovals(ctx) && c.launch {
			r.launchNodes(ctx)
		}
		failed("state", c.save(ctx))
		r.advise(ctx)
		failed("from-empty", r.priceFromEmpty(ctx))
	}
}

func (r *round) load(options scaleplan.Options, last ...scaleplan.Input) (*scaleplan.Snapshot, error) {
	// The kubelet renews the files when their ConfigMap changes.
	files, err := readFiles(r.files)
	if err != nil {
		return nil, err
	}
	options["layer"] = "kubernetes"
	maps.Copy(options, r.listOptions)
	for {
		snapshot, err := scaleplan.Load(options, slices.Concat(files, r.cluster, last)...)
		if err == nil || !r.leaveOutPool(err) {
			return snapshot, err
		}
		r.cluster = r.inputs()
	}
}

// search takes a plan that was cut short, since that is valid too.
func search(ctx context.Context, solve func(context.Context) (*scaleplan.Plan, error)) (*scaleplan.Plan, error) {
	defer func(began time.Time) { solveSeconds.Observe(time.Since(began).Seconds()) }(time.Now())
	limited, cancel := context.WithTimeout(ctx, solveTimeout)
	defer cancel()
	plan, err := solve(limited)
	if plan != nil {
		err = ctx.Err()
	}
	return plan, err
}

// solve sets r.plan only if all went well.
func (r *round) solve(ctx context.Context) error {
	var failures []scaleplan.Input
	if len(r.state.Failures) > 0 {
		failures = []scaleplan.Input{{Name: "failed launches", Data: encode(tree{"launch_failures": r.state.Failures})}}
		// They are told once, so one that names a type which has gone spoils only this round.
		r.state.Failures = nil
	}
	snapshot, err := r.load(scaleplan.Options{}, failures...)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if err := snapshot.Observe(&r.state.Tracker, r.now); err != nil {
		return err
	}
	if r.advice, err = search(ctx, snapshot.Solve); err != nil {
		return err
	}
	plan, acts := r.advice, r.launch || r.remove || r.steer
	if acts || len(plan.Unmet) > 0 {
		if r.problem, err = snapshot.Problem(); err != nil {
			return err
		}
	}
	if acts {
		r.states = map[string]scaleplan.Node{}
		for _, node := range r.problem.Nodes {
			r.states[node.ID] = node
		}
		if plan, err = r.planOurs(ctx); err != nil {
			return err
		}
	}
	// The next round starts from the packing that was launched for, unless that has a drain's demands.
	packing := r.advice
	if r.launch && !r.isDraining {
		packing = plan
	}
	if err := snapshot.Remember(&r.state.Tracker, packing); err != nil {
		return err
	}
	if r.advice.Digest != r.logged {
		r.logged = r.advice.Digest
		words, err := snapshot.Describe(r.advice)
		if !failed("plan", err) {
			slog.Info("a new plan for the whole cluster:\n" + digestMark.ReplaceAllString(words, ""))
		}
	}
	r.plan = plan
	return nil
}
