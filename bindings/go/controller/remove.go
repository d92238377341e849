package main

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"scaleplan"
)

// A removal's whole state is on its Node, so any leader can finish it or undo it.
const (
	removingMark = "scaleplan/removing" // the reason; it tells our cordons from people's
	cordonedMark = "scaleplan/cordoned-at"
	sparedMark   = "scaleplan/spared-at"
	drainReason  = "drain"
	// A Node whose drain was undone is left alone for this long.
	spareFor = time.Hour
)

// markedAt gives the zero time for a mark that is absent or unreadable.
func markedAt(o *object, mark string) time.Time {
	when, _ := time.Parse(time.RFC3339, o.Annotations[mark])
	return when
}

func stamp() string { return time.Now().UTC().Format(time.RFC3339Nano) }

func (r *round) isSpared(node *object) bool {
	return !r.olderThan(markedAt(node, sparedMark), spareFor)
}

// startRemovals cordons, and tells whether the plan's launches may go ahead in this round.
func (r *round) startRemovals(ctx context.Context) (mayLaunch bool) {
	cordon := func(name, reason string) bool {
		node := r.nodes[name]
		if !r.mayTake(r.states[name]) || isTrueAt(node.tree(), "spec", "unschedulable") {
			return false
		}
		marks := tree{removingMark: reason, cordonedMark: stamp(), sparedMark: nil}
		if failed("remove", r.api.patch(ctx, nodes, node, marks, tree{"unschedulable": true})) {
			return false
		}
		did("cordon", name, "reason", reason)
		return true
	}
	mayLaunch = true
	for _, each := range r.plan.Terminate {
		if r.states[each.Node].IdleS != nil && cordon(each.Node, each.Reason) {
			mayLaunch = false
		}
	}
	for _, each := range r.plan.Drain {
		mayLaunch = cordon(each.Node, drainReason) && mayLaunch
	}
	return mayLaunch
}

func (r *round) finishRemovals(ctx context.Context) {
	if !r.remove && !r.drain {
		return
	}
	for _, node := range r.objects[nodes] {
		if node.Annotations[removingMark] != "" && !node.leaving() {
			failed("remove", r.finishRemoval(ctx, node))
		}
	}
}

func (r *round) finishRemoval(ctx context.Context, node *object) error {
	p, state, since := r.poolOf[node.Name], r.states[node.Name], markedAt(node, cordonedMark)
	isDrain := node.Annotations[removingMark] == drainReason
	switch {
	case p == nil:
		return r.undo(ctx, node, "its pool is not ours", false)
	case p.isRemoving(node.Name):
		return nil
	case isDrain && !r.drain || !isDrain && !r.remove:
		return r.undo(ctx, node, "that step is off", false)
	case !isTrueAt(node.tree(), "spec", "unschedulable"):
		return r.undo(ctx, node, "someone uncordoned it", true)
	case r.olderThan(since, r.drainTimeout):
		return r.undo(ctx, node, "it took too long", true)
	case r.plan == nil || !r.olderThan(since, r.settle):
		return nil
	case state.Protected:
		return r.undo(ctx, node, "it is protected", false)
	case state.IdleS != nil:
		return r.removeIfEmpty(ctx, p, node)
	case !isDrain:
		return r.undo(ctx, node, "work has arrived", false)
	}
	isOurs := func(id string) bool { return strings.HasPrefix(id, node.Name+"~moving-") }
	for _, unmet := range r.plan.Unmet {
		if isOurs(unmet.ID) {
			if unmet.Reason == "deferred" {
				return nil
			}
			return r.undo(ctx, node, "its work has no other place", true)
		}
	}
	for _, placement := range r.plan.Placements {
		for id := range placement.Demands {
			if isOurs(id) && !r.isUp(placement.Node) {
				return nil
			}
		}
	}
	// A budget that is used up makes a Pod immovable for now, so this waits rather than undoes.
	if !slices.ContainsFunc(state.Workloads, func(w scaleplan.Workload) bool { return !w.Movable && !w.Daemon && !w.Terminating }) {
		r.evictFrom(ctx, node)
	}
	return nil
}

// isUp tells of a Node that takes Pods now.
func (r *round) isUp(name string) bool {
	state, isKnown := r.states[name]
	return isKnown && (state.State == "" || state.State == scaleplan.Running) &&
		r.nodes[name] != nil && condition(r.nodes[name].tree(), "Ready") == "True"
}

func isWork(pod *object) bool { return !pod.done && !pod.isDaemon() }

func (r *round) evictFrom(ctx context.Context, node *object) {
	for _, pod := range r.objects[pods] {
		if pod.node == node.Name && isWork(pod) && !pod.leaving() {
			err := r.api.evict(ctx, pod)
			if !apierrors.IsTooManyRequests(err) && !apierrors.IsNotFound(err) && !failed("drain", err) {
				did("evict", pod.key(), "node", node.Name)
			}
		}
	}
}

// removeIfEmpty asks the server, since the watch may not have brought the last Pod that was bound.
func (r *round) removeIfEmpty(ctx context.Context, p pool, node *object) error {
	live, err := r.api.get(ctx, nodes, "", node.Name)
	if err != nil || live.ResourceVersion != node.ResourceVersion {
		return err
	}
	held, err := r.api.list(ctx, pods, "", metav1.ListOptions{FieldSelector: "spec.nodeName=" + node.Name})
	if err != nil || slices.ContainsFunc(held, isWork) {
		return err
	}
	return p.remove(ctx, node.Name)
}

func (r *round) undo(ctx context.Context, node *object, why string, spare bool) error {
	if p := r.poolOf[node.Name]; p != nil {
		if err := p.spare(ctx, node.Name); err != nil {
			return err
		}
	}
	marks := tree{removingMark: nil, cordonedMark: nil}
	if spare {
		marks[sparedMark] = stamp()
	}
	err := r.api.patch(ctx, nodes, node, marks, tree{"unschedulable": nil})
	if err == nil {
		did("uncordon", node.Name, "because", why)
	}
	return err
}
