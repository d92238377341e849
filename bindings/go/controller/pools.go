package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"scaleplan"
)

// managedMark, set to "true", hands a pool to us.
const managedMark = "scaleplan/managed"

const poolRefused = "PoolRefused"

// A pool is a NodePool or a MachineDeployment, for one round.
type pool interface {
	// refusal says why we must leave it alone, with the fix, or is "".
	refusal() string
	nodeNames() []string
	offers(scaleplan.NodeType) bool
	// findFailures returns the types whose launches have failed since it was last called.
	findFailures(context.Context) ([]string, error)
	// launch orders nothing if the pool has changed since the snapshot.
	launch(context.Context, []order) error
	// isRemoving tells whether a Node is past the point at which its removal can be undone.
	isRemoving(node string) bool
	// remove is called in each round until isRemoving is true.
	remove(ctx context.Context, node string) error
	// spare undoes what remove has begun.
	spare(ctx context.Context, node string) error
}

type order struct {
	scaleplan.NodeType
	count int64
}

func isMarked(o *object) bool { return o.Annotations[managedMark] == "true" && !o.leaving() }

func (r *round) findPools() {
	r.pools, r.poolOf = nil, map[string]pool{}
	consider := func(o *object, p pool) {
		if why := p.refusal(); why != "" {
			r.notices = append(r.notices, notice{o, poolRefused, why})
			return
		}
		r.pools = append(r.pools, p)
		for _, name := range p.nodeNames() {
			r.poolOf[name] = p
		}
	}
	for _, o := range r.objects[nodePools] {
		if isMarked(o) {
			consider(o, newNodePool(r, o))
		}
	}
	for _, o := range r.objects[deployments] {
		if isMarked(o) {
			consider(o, newDeployment(r, o))
		}
	}
}

var faultAt = regexp.MustCompile(`(?s)^([a-z0-9.-]+):(\d+): (.*)`)

// leaveOutPool drops the pool that the reader's error is about, so that a slip in one annotation
// stops no other pool. Leaving out any other kind could make a busy Node look free to go.
func (r *round) leaveOutPool(err error) bool {
	parts := faultAt.FindStringSubmatch(err.Error())
	if parts == nil {
		return false
	}
	k := kind(parts[1])
	line, _ := strconv.Atoi(parts[2])
	index := line - firstItemLine
	if k != nodePools && k != deployments || index < 0 || index >= len(r.objects[k]) {
		return false
	}
	r.notices = append(r.notices, notice{r.objects[k][index], poolRefused, "This pool cannot be read: " + parts[3]})
	r.objects[k] = slices.Delete(r.objects[k], index, index+1)
	r.findPools()
	return true
}

func (r *round) findFailures(ctx context.Context) {
	for _, p := range r.pools {
		names, err := p.findFailures(ctx)
		failed("launch", err)
		for _, name := range names {
			if !slices.Contains(r.state.Failures, name) {
				did("fall-back", name)
				r.state.Failures = append(r.state.Failures, name)
			}
		}
	}
}

// poolOffering returns nil for a type that we may not launch.
func (r *round) poolOffering(nodeType scaleplan.NodeType) pool {
	for _, p := range r.pools {
		if r.launch && p.offers(nodeType) {
			return p
		}
	}
	return nil
}

func (r *round) typeNamed(name string) scaleplan.NodeType {
	return r.problem.NodeTypes[slices.IndexFunc(r.problem.NodeTypes, func(t scaleplan.NodeType) bool { return t.Name == name })]
}

func (r *round) launchNodes(ctx context.Context) {
	orders := map[pool][]order{}
	for _, launch := range r.plan.Launch {
		nodeType := r.typeNamed(launch.Type)
		p := r.poolOffering(nodeType)
		orders[p] = append(orders[p], order{nodeType, launch.Count})
	}
	for _, p := range r.pools {
		if len(orders[p]) > 0 {
			failed("launch", p.launch(ctx, orders[p]))
		}
	}
}

// mayTake tells whether the steps that are on let us remove the node, or drain it if it is busy.
func (r *round) mayTake(node scaleplan.Node) bool {
	if r.poolOf[node.ID] == nil || r.nodes[node.ID] == nil || r.isSpared(r.nodes[node.ID]) {
		return false
	}
	return node.IdleS != nil && r.remove || node.IdleS == nil && r.drain
}

// movingID names the demand for a workload that a drain has yet to evict.
func movingID(node string, index int) string { return fmt.Sprintf("%s~moving-%d", node, index) }

// planOurs returns the advice if all of it is ours to do. Otherwise it plans again, with other
// pools fixed as they are and the work of our drains waiting for a place.
func (r *round) planOurs(ctx context.Context) (*scaleplan.Plan, error) {
	ours := *r.problem
	ours.NodeTypes, ours.Nodes, ours.Demands = slices.Clone(ours.NodeTypes), slices.Clone(ours.Nodes), slices.Clone(ours.Demands)
	for i, nodeType := range ours.NodeTypes {
		if r.poolOffering(nodeType) == nil {
			ours.NodeTypes[i].Available = new(int64(0))
		}
	}
	for i, node := range ours.Nodes {
		ours.Nodes[i].Protected = node.Protected || !r.mayTake(node)
		if o := r.nodes[node.ID]; !r.drain || o == nil || o.Annotations[removingMark] != drainReason {
			continue
		}
		ours.Nodes[i].Workloads = nil
		for index, work := range node.Workloads {
			if work.Daemon || work.Terminating {
				ours.Nodes[i].Workloads = append(ours.Nodes[i].Workloads, work)
			} else {
				work.ID = movingID(node.ID, index)
				ours.Demands = append(ours.Demands, work.Demand)
			}
		}
	}
	r.isDraining = len(ours.Demands) > len(r.problem.Demands)
	if !r.isDraining &&
		!slices.ContainsFunc(r.advice.Launch, func(l scaleplan.Launch) bool { return r.poolOffering(r.typeNamed(l.Type)) == nil }) &&
		!slices.ContainsFunc(r.advice.Terminate, func(t scaleplan.Termination) bool { return !r.mayTake(r.states[t.Node]) }) &&
		!slices.ContainsFunc(r.advice.Drain, func(d scaleplan.Drain) bool { return !r.mayTake(r.states[d.Node]) }) {
		return r.advice, nil
	}
	return search(ctx, func(ctx context.Context) (*scaleplan.Plan, error) { return scaleplan.Solve(ctx, &ours) })
}
