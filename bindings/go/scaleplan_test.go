package scaleplan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand"
	"os"
	"reflect"
	"sort"
	"strings"
	"sync"
	"testing"
	"time"
)

var background = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func small() *Problem {
	return &Problem{
		NodeTypes: []NodeType{{Name: "a", Price: Ptr(1.0), Resources: Resources{"CPU": 4}}},
		Demands:   []Demand{{ID: "job", Count: Ptr[int64](3), Resources: Resources{"CPU": 2}}},
	}
}

func load(t *testing.T, texts ...string) *Snapshot {
	var inputs []Input
	for i, text := range texts {
		inputs = append(inputs, Input{fmt.Sprintf("input%d.yaml", i), []byte(text)})
	}
	snapshot := must(Load(nil, inputs...))
	t.Cleanup(snapshot.Close)
	return snapshot
}

func TestStructsHaveEveryFieldOfTheLibrary(t *testing.T) {
	for kind, value := range map[string]any{
		"problem": Problem{}, "policy": Policy{}, "consolidate": Consolidate{},
		"node type": NodeType{}, "node": Node{}, "demand": Demand{}, "workload": Workload{},
		"gang": Gang{}, "taint": Taint{}, "toleration": Toleration{}, "plan": Plan{},
		"launch": Launch{}, "termination": Termination{}, "drain": Drain{},
		"placement": Placement{}, "move": Move{}, "unmet": Unmet{}, "kept node": Kept{},
		"cost": Cost{}, "finding": Finding{},
	} {
		var keys []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if !field.Anonymous {
				keys = append(keys, strings.Split(field.Tag.Get("json"), ",")[0])
			}
		}
		known := fieldNames(kind)
		sort.Strings(keys)
		sort.Strings(known)
		expect(t, keys, known)
	}
}

func TestEverySpellingSurvivesTheLibrary(t *testing.T) {
	problem := &Problem{
		Version:   1,
		Policy:    &Policy{MaxLaunch: Ptr[int64](0), Limits: Resources{"GPU": 0}},
		NodeTypes: []NodeType{{Name: "a\"é", Max: Ptr[int64](0), Resources: Resources{"GPU": 2, "memory": 1 << 44}, Taints: []Taint{{Key: "k"}}}},
		Nodes: []Node{
			{ID: "bare", Type: "a\"é", Taints: []Taint{}, Used: map[string]Usage{"GPU": {ByDevice: []float64{0.5}}, "memory": {Total: 1}}},
			{ID: "plain", Type: "a\"é", State: Draining, Workloads: []Workload{{Demand: Demand{ID: "w"}, Movable: true}}},
		},
		Demands: []Demand{
			{ID: "one", Count: Ptr[int64](0), AcceleratorType: Names{"L4"}, Selector: Selector{{"zone": In("a")}}},
			{ID: "many", AcceleratorType: Names{"L4", "T4"}, Tolerations: []Toleration{{}, {Key: "k", Value: Ptr("")}},
				Selector: Selector{
					{"zone": In("a", "b"), "size": {{Gt: Ptr(0.0), Exists: Ptr(true)}}},
					{"zone": {{Not: Names{"a"}}, {Not: Names{"b", "c"}}}, "spot": {{Exists: Ptr(false)}}},
				}},
		},
	}
	snapshot := must(Load(nil, must(problem.Input("problem.json"))))
	defer snapshot.Close()
	expect(t, must(snapshot.Problem()), problem)
}

func TestPlansVerifyAndBrokenOnesDoNot(t *testing.T) {
	plan := must(Solve(background, small()))
	expect(t, plan.Targets, map[string]int64{"a": 2})
	expect(t, *plan.Cost, Cost{Launch: 2, LowerBound: 2, After: 2})
	expect(t, must(Verify(small(), plan)), []Finding{})
	expect(t, strings.Contains(must(Describe(small(), plan)), "Launch"), true)
	plan.Placements = []Placement{{Type: "a", Count: 1, Demands: map[string]int64{"job": 3}}}
	expect(t, len(must(Verify(small(), plan))) > 0, true)
}

func TestUnmetWorkIsNoError(t *testing.T) {
	problem := small()
	problem.Demands[0].Resources["CPU"] = 5
	unmet := must(Solve(background, problem)).Unmet[0]
	expect(t, []any{unmet.ID, unmet.Count, unmet.Reason, unmet.Hint != ""}, []any{"job", int64(3), "too_large", true})
}

func TestErrorsSayWhere(t *testing.T) {
	problem := small()
	problem.NodeTypes[0].Resources["CPU"] = -1
	plan, err := Solve(background, problem)
	var detail *Error
	if plan != nil || !errors.Is(err, ErrInvalid) || !errors.As(err, &detail) ||
		!strings.Contains(detail.Message, "node_types[0].resources.CPU") {
		t.Fatal(plan, err)
	}
	problem.NodeTypes[0].Resources["CPU"] = math.NaN()
	for _, bad := range []*Problem{problem, nil} {
		_, err = Solve(background, bad)
		expect(t, errors.Is(err, ErrInvalid), true)
	}
	_, err = Load(nil, Input{"typo.yaml", []byte("node_types: []\ndemnds: []\n")})
	expect(t, strings.HasPrefix(err.Error(), "typo.yaml:2:"), true)
	_, err = Load(nil, Input{Name: "empty"})
	expect(t, errors.Is(err, ErrInvalid), true)
	_, err = Load(Options{"nonsense": "1"}, must(small().Input("small.json")))
	expect(t, errors.Is(err, ErrInvalid), true)
}

func TestQuantities(t *testing.T) {
	expect(t, must(ParseQuantity("1500Mi")), float64(1500<<20))
	_, err := ParseQuantity("lots")
	expect(t, errors.Is(err, ErrInvalid), true)
}

// ending is a context that has not ended when Solve starts, and has as soon as it is watched.
type ending struct {
	context.Context
	end context.CancelFunc
}

func (e ending) Done() <-chan struct{} {
	e.end()
	return e.Context.Done()
}

func TestAContextStopsTheSearch(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	problem := &Problem{Policy: &Policy{Effort: "thorough"}}
	for i := 0; i < 400; i++ {
		cpu, memory := float64(1+random.Intn(30)), float64(1+random.Intn(120))
		problem.Demands = append(problem.Demands, Demand{Resources: Resources{"CPU": cpu, "memory": memory}})
		if i%10 == 0 {
			problem.NodeTypes = append(problem.NodeTypes, NodeType{Name: fmt.Sprint(i),
				Price: Ptr(cpu + memory/4 + 62), Resources: Resources{"CPU": 32 + cpu, "memory": 128 + memory}})
		}
	}
	ctx, cancel := context.WithCancel(background)
	plan, err := Solve(ending{ctx, cancel}, problem)
	expect(t, err, context.Canceled)
	expect(t, plan.Stopped, true)
	expect(t, must(Verify(problem, plan)), []Finding{})

	plan, err = Solve(ctx, problem)
	expect(t, []any{plan, err}, []any{(*Plan)(nil), context.Canceled})
}

func TestGoroutinesGetTheSamePlan(t *testing.T) {
	shared := load(t, string(must(small().Input("")).Data))
	plans := make([]*Plan, 16)
	var group sync.WaitGroup
	for i := range plans {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			if i%2 == 0 {
				plans[i] = must(Solve(background, small()))
			} else {
				plans[i] = must(shared.Solve(background))
			}
		}(i)
	}
	group.Wait()
	for _, plan := range plans {
		expect(t, plan, plans[0])
	}
}

func TestATrackerTimesNodesAcrossARestart(t *testing.T) {
	problem := small()
	problem.Demands, problem.Policy = nil, &Policy{IdleTimeoutS: Ptr(60.0)}
	problem.Nodes = []Node{{ID: "n", Type: "a", IdleS: Ptr(0.0)}}
	start := time.Unix(1700000000, 0)
	var before, after Tracker
	plan := must(Solve(background, must(before.Observe(problem, start))))
	expect(t, plan.Kept, []Kept{{"n", "not_yet"}})

	expect(t, json.Unmarshal(must(json.Marshal(before)), &after), nil)
	plan = must(Solve(background, must(after.Observe(problem, start.Add(time.Minute)))))
	expect(t, plan.Terminate, []Termination{{"n", "idle"}})
	expect(t, *problem.Nodes[0].IdleS, 0.0)
	expect(t, errors.Is(json.Unmarshal([]byte(`{"nodes": 3}`), &after), ErrInvalid), true)
}

func TestATrackerKeepsTheLastPacking(t *testing.T) {
	var tracker Tracker
	start := time.Unix(1700000000, 0)
	seen := must(tracker.Observe(small(), start))
	first := must(Solve(background, seen))
	expect(t, tracker.Remember(seen, first), nil)
	seen = must(tracker.Observe(small(), start.Add(time.Second)))
	expect(t, seen.LastPacking != nil, true)
	expect(t, must(Solve(background, seen)).Launch, first.Launch)
}

const deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 5
  template:
    spec:
      schedulerName: another
      containers: [{name: web, resources: {requests: {cpu: 2}}}]
`

func TestManifestsWithAPartialProblem(t *testing.T) {
	ordered := must((&Problem{NodeTypes: []NodeType{{Name: "a", Ordered: Ptr[int64](1)}}}).Input(""))
	snapshot := load(t, "node_types: [{name: a, resources: {CPU: 4}}]", deployment, string(ordered.Data))
	plan := must(snapshot.Solve(background))
	expect(t, plan.Launch, []Launch{{"a", 2}})
	warning := plan.Warnings[0]
	expect(t, []any{warning.Code, warning.File, warning.Line}, []any{"not-modelled", "input1.yaml", int64(2)})
	expect(t, must(snapshot.Lint()), plan.Warnings)
	_, err := snapshot.Patch(plan)
	expect(t, errors.Is(err, ErrInvalid), true)

	snapshot.Close()
	_, err = snapshot.Solve(background)
	expect(t, err, ErrClosed)
}

const rayCluster = `
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: c, namespace: ml, resourceVersion: "7"}
spec:
  headGroupSpec:
    template: {spec: {containers: [{name: head, resources: {limits: {cpu: 1}}}]}}
  workerGroupSpecs:
  - groupName: w
    replicas: 0
    maxReplicas: 5
    template: {spec: {containers: [{name: worker, resources: {limits: {cpu: 4}}}]}}
`

func TestAPatchForARayCluster(t *testing.T) {
	snapshot := load(t, rayCluster, "demands: [{resources: {CPU: 4}, count: 2}]")
	patch := must(snapshot.Patch(must(snapshot.Solve(background))))
	var operations []struct {
		Path  string
		Value any
	}
	expect(t, json.Unmarshal(patch.JSON, &operations), nil)
	values := map[string]any{}
	for _, operation := range operations {
		values[operation.Path] = operation.Value
	}
	expect(t, []any{patch.Namespace, patch.Name, values["/metadata/resourceVersion"], values["/spec/workerGroupSpecs/0/replicas"]},
		[]any{"ml", "c", "7", 2.0})
}

func TestTheManualShowsTheExample(t *testing.T) {
	source := string(must(os.ReadFile("example_test.go")))
	_, body, _ := strings.Cut(source, "func Example() {")
	body = strings.ReplaceAll(strings.TrimSuffix(body, "}\n"), "\n\t", "\n")
	expect(t, strings.Contains(string(must(os.ReadFile("../../docs/go.md"))), body), true)
}
