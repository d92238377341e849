package main

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	steerGate     = "scaleplan/steer"
	steeredMark   = "scaleplan/node"
	steeredAtMark = "scaleplan/steered-at"
	// How long a steered Pod keeps its room while the scheduler has yet to look at it.
	bindWithin = time.Minute
)

func hasOnlyOurGate(pod tree) bool {
	gates := listAt(pod, "spec", "schedulingGates")
	return len(gates) == 1 && textAt(gates[0], "name") == steerGate
}

// steeredTo returns the Node that an unbound Pod is about to be bound to, or "".
func (r *round) steeredTo(pod *object, root tree) string {
	node := pod.Annotations[steeredMark]
	if r.nodes[node] == nil || r.olderThan(markedAt(pod, steeredAtMark), bindWithin) ||
		slices.ContainsFunc(listAt(root, "status", "conditions"), func(c any) bool { return textAt(c, "reason") == "Unschedulable" }) {
		return ""
	}
	return node
}

func (r *round) steerPods(ctx context.Context) {
	since := map[types.UID]time.Time{}
	for uid, pod := range r.gated {
		// Another gate may have held it until now. A new leader cannot know, and must not start the wait again.
		if known, ok := r.gatedSince[uid]; ok {
			since[uid] = known
		} else if r.gatedSince == nil {
			since[uid] = pod.CreationTimestamp.Time
		} else {
			since[uid] = r.now
		}
	}
	r.gatedSince = since
	if r.plan != nil && len(r.gated) > 0 {
		for _, placement := range r.plan.Placements {
			if len(placement.Demands) == 0 || !r.isUp(placement.Node) {
				continue
			}
			for _, id := range slices.Sorted(maps.Keys(placement.Demands)) {
				left := placement.Demands[id]
				for _, pod := range r.podsOf(id) {
					if left > 0 && r.gated[pod.UID] != nil {
						left--
						r.liftGate(ctx, pod, placement.Node)
					}
				}
			}
		}
	}
	for uid, pod := range r.gated {
		if r.olderThan(since[uid], r.steerTimeout) {
			r.liftGate(ctx, pod, "")
		}
	}
}

// liftGate steers by a preference, which cannot strand the Pod if its Node is lost or taken.
func (r *round) liftGate(ctx context.Context, pod *object, node string) {
	const preferred = "preferredDuringSchedulingIgnoredDuringExecution"
	delete(r.gated, pod.UID)
	action, spec := "release", tree{"schedulingGates": nil}
	var marks tree
	if node != "" {
		action, marks = "steer", tree{steeredMark: node, steeredAtMark: stamp()}
		terms := append(listAt(pod.tree(), "spec", "affinity", "nodeAffinity", preferred), tree{"weight": 100,
			"preference": tree{"matchFields": []any{tree{"key": "metadata.name", "operator": "In", "values": []any{node}}}}})
		spec["affinity"] = tree{"nodeAffinity": tree{preferred: terms}}
	}
	if !failed("steer", r.api.patch(ctx, pods, pod, marks, spec)) {
		actionCount.WithLabelValues(action).Inc()
	}
}
