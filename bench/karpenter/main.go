// Runs one pass of Karpenter's scheduler on the objects that bench/karpenter_objects.py writes, and
// prints what it would launch. Its client is a fake one, so it opens no socket.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/log"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	provisioning "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

type nodeType struct {
	Name     string
	NodePool string
	Price    float64
	Capacity corev1.ResourceList
	// A label with no values is one that the type lacks.
	Labels map[string][]string
}

type objects struct {
	Types     []nodeType
	NodePools []*v1.NodePool // in the order that they are tried
	Nodes     []*corev1.Node
	Running   []*corev1.Pod
	Pending   []*corev1.Pod
}

type answer struct {
	Cost   float64        `json:"cost"`
	Unmet  int            `json:"unmet"`
	Launch map[string]int `json:"launch"`
}

func instanceType(kind nodeType) *cloudprovider.InstanceType {
	offered := scheduling.NewLabelRequirements(map[string]string{
		v1.CapacityTypeLabelKey:  v1.CapacityTypeOnDemand,
		corev1.LabelTopologyZone: "a",
	})
	requirements := scheduling.NewRequirements(offered.Values()...)
	for key, values := range kind.Labels {
		// As a cloud provider does, so that Pods may select by it.
		v1.WellKnownLabels.Insert(key)
		operator := corev1.NodeSelectorOpIn
		if len(values) == 0 {
			operator = corev1.NodeSelectorOpDoesNotExist
		}
		requirements.Add(scheduling.NewRequirement(key, operator, values...))
	}
	return &cloudprovider.InstanceType{
		Name:         kind.Name,
		Requirements: requirements,
		Offerings:    cloudprovider.Offerings{{Requirements: offered, Price: kind.Price, Available: true}},
		Capacity:     kind.Capacity,
		Overhead:     &cloudprovider.InstanceTypeOverhead{},
	}
}

func newScheduler(ctx context.Context, given objects) (*provisioning.Scheduler, error) {
	types := map[string][]*cloudprovider.InstanceType{}
	for _, kind := range given.Types {
		types[kind.NodePool] = append(types[kind.NodePool], instanceType(kind))
	}
	nodeName := func(pod client.Object) []string { return []string{pod.(*corev1.Pod).Spec.NodeName} }
	kube := fake.NewClientBuilder().WithIndex(&corev1.Pod{}, "spec.nodeName", nodeName).Build()
	cluster := state.NewCluster(clock.RealClock{}, kube, nil)
	for _, node := range given.Nodes {
		if err := cluster.UpdateNode(ctx, node); err != nil {
			return nil, err
		}
	}
	for _, pod := range given.Running {
		if err := cluster.UpdatePod(ctx, pod); err != nil {
			return nil, err
		}
	}
	nodes := cluster.DeepCopyNodes()
	topology, err := provisioning.NewTopology(ctx, kube, cluster, nodes, given.NodePools, types, given.Pending)
	if err != nil {
		return nil, err
	}
	return provisioning.NewScheduler(ctx, kube, given.NodePools, cluster, nodes, topology, types, nil,
		events.NewRecorder(&record.FakeRecorder{}), clock.RealClock{}, nil, nil), nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func run() error {
	if len(os.Args) != 2 {
		return errors.New("usage: karpenter OBJECTS.json")
	}
	text, err := os.ReadFile(os.Args[1])
	if err != nil {
		return err
	}
	var given objects
	if err := json.Unmarshal(text, &given); err != nil {
		return err
	}
	log.SetLogger(logr.Discard())
	ctx := options.ToContext(context.Background(), &options.Options{IgnoreDRARequests: true})
	scheduler, err := newScheduler(ctx, given)
	if err != nil {
		return err
	}

	runtime.GC() // the garbage of reading is not Karpenter's
	start := cpuTime()
	results, err := scheduler.Solve(ctx, given.Pending)
	seconds := (cpuTime() - start).Seconds()
	if err != nil {
		return err
	}

	found := answer{Unmet: len(results.PodErrors), Launch: map[string]int{}}
	for _, claim := range results.NewNodeClaims {
		cheapest := claim.InstanceTypeOptions.OrderByPrice(claim.Requirements)[0]
		found.Cost += cheapest.Offerings[0].Price
		found.Launch[cheapest.Name]++
	}
	fmt.Fprintf(os.Stderr, "{\"solve_s\": %g}\n", seconds)
	return json.NewEncoder(os.Stdout).Encode(found)
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
