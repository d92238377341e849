package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"scaleplan"
)

const (
	eventsPerRound = 200
	fromEmptyEvery = 5 * time.Minute
)

// A notice is a warning that holds for an object now. It becomes an Event when it is new.
type notice struct {
	about           *object
	reason, message string
}

func (r *round) advise(ctx context.Context) {
	lastPlan.WithLabelValues().Set(float64(r.now.Unix()))
	if cost := r.advice.Cost; cost != nil {
		priceNow.WithLabelValues().Set(cost.Before)
		pricePlanned.WithLabelValues().Set(cost.After)
		priceEstimated.WithLabelValues().Set(map[bool]float64{true: 1}[cost.Estimated])
	}
	counts := map[string]int{"unknown_resource": 0, "no_match": 0, "too_large": 0, "unavailable": 0, "at_limit": 0}
	for _, unmet := range r.advice.Unmet {
		if unmet.Reason == "deferred" {
			continue // it will run, after a later plan
		}
		message := digestMark.ReplaceAllString(strings.TrimSpace(unmet.Message+" "+unmet.Hint), "")
		for _, pod := range r.unmetPods(unmet) {
			counts[unmet.Reason]++
			r.notices = append(r.notices, notice{pod, "WillNotRun", message + " [" + unmet.Reason + "]"})
		}
	}
	for reason, count := range counts {
		unmetPods.WithLabelValues(reason).Set(float64(count))
	}
	refusedPools.Reset()
	for _, n := range r.notices {
		if n.reason == poolRefused {
			refusedPools.WithLabelValues(n.about.key()).Set(1)
		}
	}
	r.tell(ctx)
}

// unmetPods gives all of a gang, or the youngest of a demand: the scheduler takes the oldest first.
func (r *round) unmetPods(unmet scaleplan.Unmet) (found []*object) {
	for _, gang := range r.problem.Gangs {
		if gang.ID == unmet.ID {
			for _, bundle := range gang.Bundles {
				found = append(found, r.podsOf(bundle.ID)...)
			}
			return found
		}
	}
	found = r.podsOf(unmet.ID)
	return found[max(0, len(found)-int(unmet.Count)):]
}

func (r *round) tell(ctx context.Context) {
	told, left := map[types.UID]string{}, eventsPerRound
	for _, n := range r.notices {
		uid := n.about.UID
		if _, isDone := told[uid]; isDone {
			continue
		}
		told[uid] = r.told[uid]
		mark := digest(uid, n.message)
		if mark == told[uid] || left == 0 {
			continue
		}
		left--
		// The first Event's name follows from its text, so a restart repeats none.
		suffix := mark
		if told[uid] != "" {
			suffix = digest(mark, r.now)
		}
		if err := r.api.create(ctx, events, r.event(n, suffix)); apierrors.IsAlreadyExists(err) || !failed("advise", err) {
			told[uid] = mark
		}
	}
	r.told = told
}

func (r *round) event(n notice, suffix string) tree {
	o, root, now := n.about, n.about.tree(), r.now.UTC().Format(time.RFC3339)
	return tree{
		"apiVersion": "v1", "kind": "Event",
		"metadata": tree{"namespace": cmp.Or(o.Namespace, "default"), "name": string(o.UID) + "." + suffix},
		"involvedObject": tree{"apiVersion": root["apiVersion"], "kind": root["kind"],
			"namespace": o.Namespace, "name": o.Name, "uid": string(o.UID)},
		"type": "Warning", "reason": n.reason, "message": n.message, "source": tree{"component": "scaleplan"},
		"firstTimestamp": now, "lastTimestamp": now, "count": int64(1),
	}
}

// priceFromEmpty is the largest search by far, so it is done seldom, and last.
func (r *round) priceFromEmpty(ctx context.Context) error {
	if !r.olderThan(r.fromEmpty, fromEmptyEvery) {
		return nil
	}
	r.fromEmpty = r.now
	snapshot, err := r.load(scaleplan.Options{"split-pools": ""})
	if err != nil {
		return err
	}
	problem, err := snapshot.Problem()
	snapshot.Close()
	if err == nil {
		problem, err = unpack(problem)
	}
	if err != nil {
		return err
	}
	plan, err := search(ctx, func(ctx context.Context) (*scaleplan.Plan, error) { return scaleplan.Solve(ctx, problem) })
	if err != nil {
		return err
	}
	// A price that leaves out more work than today's would show a saving that is not there.
	if plan.Cost == nil || countUnmet(plan) > countUnmet(r.advice) {
		priceFromEmpty.Reset()
	} else {
		priceFromEmpty.WithLabelValues().Set(plan.Cost.After)
	}
	return nil
}

func countUnmet(plan *scaleplan.Plan) (count int64) {
	for _, unmet := range plan.Unmet {
		count += unmet.Count
	}
	return count
}
