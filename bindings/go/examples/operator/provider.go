package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"scaleplan"
)

// A testProvider stands in for a cloud. Its machines are entries in a file, and each registers a
// Node with no kubelet behind it once it has had time to start. Use it on a test cluster only.
type testProvider struct {
	api   *client
	types map[string]scaleplan.NodeType
	file  string
	boot  time.Duration
	fleet struct {
		Started  int // ever
		Machines []machine
	}
}

type machine struct {
	Name, Type string
	UpAt       time.Time
	Registered bool
}

func newTestProvider(api *client, pools scaleplan.Input, file string, boot time.Duration) (*testProvider, error) {
	snapshot, err := scaleplan.Load(nil, pools)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	problem, err := snapshot.Problem()
	if err != nil {
		return nil, err
	}
	p := &testProvider{api: api, types: map[string]scaleplan.NodeType{}, file: file, boot: boot}
	for _, nodeType := range problem.NodeTypes {
		p.types[nodeType.Name] = nodeType
	}
	return p, restore(file, &p.fleet)
}

func (p *testProvider) Sizes(ctx context.Context) (map[string]int64, error) {
	sizes := map[string]int64{}
	for i, m := range p.fleet.Machines {
		sizes[m.Type]++
		if !m.Registered && time.Now().After(m.UpAt) {
			if err := p.register(ctx, m); err != nil && !errors.Is(err, errConflict) {
				return nil, err
			}
			p.fleet.Machines[i].Registered = true
		}
	}
	return sizes, save(p.file, p.fleet)
}

func (p *testProvider) Resize(_ context.Context, nodeType string, size int64) error {
	// Older machines come first, so those that are withdrawn are the newest.
	p.keep(func(m machine) bool {
		if m.Type == nodeType {
			size--
		}
		return m.Type != nodeType || m.Registered || size >= 0
	})
	for ; size > 0; size-- {
		p.fleet.Started++
		name := fmt.Sprintf("machine-%d", p.fleet.Started)
		p.fleet.Machines = append(p.fleet.Machines, machine{name, nodeType, time.Now().Add(p.boot), false})
	}
	return save(p.file, p.fleet)
}

func (p *testProvider) Stop(_ context.Context, node string) error {
	p.keep(func(m machine) bool { return m.Name != node })
	return save(p.file, p.fleet)
}

func (p *testProvider) keep(stays func(machine) bool) {
	var kept []machine
	for _, m := range p.fleet.Machines {
		if stays(m) {
			kept = append(kept, m)
		}
	}
	p.fleet.Machines = kept
}

func (p *testProvider) register(ctx context.Context, m machine) error {
	nodeType := p.types[m.Type]
	labels := object{"kubernetes.io/hostname": m.Name}
	for key, value := range nodeType.Labels {
		labels[key] = value
	}
	var taints []object
	for _, taint := range nodeType.Taints {
		taints = append(taints, object{"key": taint.Key, "value": taint.Value, "effect": "NoSchedule"})
	}
	offers := object{"pods": 110, "cpu": nodeType.Resources["CPU"], "memory": nodeType.Resources["memory"],
		"nvidia.com/gpu": nodeType.Resources["GPU"]}
	_, err := p.api.call(ctx, http.MethodPost, "/api/v1/nodes", object{
		"metadata": object{"name": m.Name, "labels": labels},
		"spec":     object{"taints": taints},
		"status": object{"capacity": offers, "allocatable": offers,
			"conditions": []object{{"type": "Ready", "status": "True"}}},
	})
	return err
}
