package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"scaleplan"
)

// A Provider starts and stops machines. Each call is safe to repeat.
type Provider interface {
	// Sizes counts the machines of each type, whether or not their Nodes have registered.
	Sizes(ctx context.Context) (map[string]int64, error)
	// Resize starts machines, or withdraws ones that have not registered. It stops no other.
	Resize(ctx context.Context, nodeType string, size int64) error
	// Stop ends one Node's machine, which lowers its type's size.
	Stop(ctx context.Context, node string) error
}

type operator struct {
	api       *client
	provider  Provider
	pools     scaleplan.Input
	stateFile string
	tracker   scaleplan.Tracker
	digest    string
	counters  counters
}

// A view is the cluster at one moment.
type view struct {
	*scaleplan.Snapshot
	nodes   map[string]scaleplan.Node
	objects map[string]metadata
	stopped map[string]int64 // by type: Nodes that could not be deleted, though their machines are gone
}

// round keeps nothing but the tracker, so the operator may be killed at any point.
func (o *operator) round(ctx context.Context) error {
	cluster, err := o.look(ctx, nil)
	if err != nil {
		return err
	}
	// A removal that fails is tried again in the next round, and holds up no launch.
	changed, stopped, failures := o.finishRemovals(ctx, cluster)
	if changed {
		cluster.Close()
		if cluster, err = o.look(ctx, stopped); err != nil {
			return join(failures, err)
		}
	}
	defer cluster.Close()
	plan, err := o.plan(ctx, cluster)
	if err == nil {
		err = o.apply(ctx, cluster, plan)
	}
	return join(failures, err)
}

func (o *operator) look(ctx context.Context, stopped map[string]int64) (*view, error) {
	sizes, err := o.provider.Sizes(ctx)
	if err != nil {
		return nil, err
	}
	// Machines that are on their way count as capacity, so none is launched twice.
	var orders scaleplan.Problem
	for name, size := range sizes {
		orders.NodeTypes = append(orders.NodeTypes, scaleplan.NodeType{Name: name, Ordered: scaleplan.Ptr(size + stopped[name])})
	}
	ordered, err := orders.Input("the provider's sizes")
	if err != nil {
		return nil, err
	}
	// Nodes come first: if one is cordoned there, the Pods are listed after that.
	nodes, objects, err := o.api.listNodes(ctx)
	if err != nil {
		return nil, err
	}
	pods, err := o.api.list(ctx, "/api/v1/pods")
	if err != nil {
		return nil, err
	}
	daemons, err := o.api.list(ctx, "/apis/apps/v1/daemonsets")
	if err != nil {
		return nil, err
	}
	snapshot, err := scaleplan.Load(scaleplan.Options{"layer": "kubernetes"}, o.pools, nodes, pods, daemons, ordered)
	if err != nil {
		return nil, err
	}
	problem, err := snapshot.Problem()
	if err != nil {
		snapshot.Close()
		return nil, err
	}
	cluster := &view{snapshot, map[string]scaleplan.Node{}, objects, stopped}
	for _, node := range problem.Nodes {
		cluster.nodes[node.ID] = node
	}
	return cluster, nil
}

// finishRemovals takes the second look at the Nodes that an earlier round cordoned. The scheduler
// may have bound a Pod there before it saw the cordon.
func (o *operator) finishRemovals(ctx context.Context, cluster *view) (changed bool, stopped map[string]int64, failures error) {
	stopped = map[string]int64{}
	for name, object := range cluster.objects {
		if object.Annotations[removalMark] == "" {
			continue
		}
		changed = true
		node := cluster.nodes[name]
		var err error
		if node.IdleS == nil || node.Protected || node.State != scaleplan.Draining {
			if err = o.api.uncordon(ctx, object); err == nil {
				o.counters.spared.Add(1)
			}
		} else if err = o.provider.Stop(ctx, name); err == nil {
			if err = o.api.deleteNode(ctx, name); err == nil {
				o.counters.removed.Add(1)
			} else {
				stopped[node.Type]++
			}
		}
		if err != nil {
			failures = join(failures, fmt.Errorf("removing %s: %w", name, err))
		}
	}
	return changed, stopped, failures
}

func (o *operator) plan(ctx context.Context, cluster *view) (*scaleplan.Plan, error) {
	if err := cluster.Observe(&o.tracker, time.Now()); err != nil {
		return nil, err
	}
	plan, err := cluster.Solve(ctx)
	if err == nil {
		// The next round starts from this packing, so it does not change its mind for nothing.
		err = cluster.Remember(&o.tracker, plan)
	}
	err = join(err, save(o.stateFile, o.tracker))
	if err != nil || plan.Digest == o.digest {
		return plan, err
	}
	o.digest = plan.Digest
	o.counters.describe(plan)
	words, err := cluster.Describe(plan)
	log.Printf("plan %s\n%s", plan.Digest, words)
	return plan, err
}

func (o *operator) apply(ctx context.Context, cluster *view, plan *scaleplan.Plan) error {
	// A target leaves out the nodes that are leaving, whose machines the provider still has.
	leaving := map[string]int64{}
	for _, node := range cluster.nodes {
		if node.State == scaleplan.Draining {
			leaving[node.Type]++
		}
	}
	for _, termination := range plan.Terminate {
		leaving[cluster.nodes[termination.Node].Type]++
	}
	// One type that is sold out, or one Node that has changed, holds up no other.
	failures := map[string]error{}
	var all error
	for name, target := range plan.Targets {
		failures[name] = o.provider.Resize(ctx, name, target+leaving[name]-cluster.stopped[name])
		all = join(all, failures[name])
	}
	for _, launch := range plan.Launch {
		if failures[launch.Type] == nil {
			o.counters.launched.Add(launch.Count)
		}
	}
	for _, termination := range plan.Terminate {
		all = join(all, o.api.cordon(ctx, cluster.objects[termination.Node], termination.Reason))
	}
	return all
}

// join stands in for errors.Join, which Go 1.19 lacks.
func join(first, second error) error {
	if first == nil {
		return second
	}
	if second == nil {
		return first
	}
	return fmt.Errorf("%w\n%v", first, second)
}
