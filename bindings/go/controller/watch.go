package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// A kind is named as kubectl names it: RESOURCE.GROUP.
type kind string

const (
	nodes       kind = "nodes"
	pods        kind = "pods"
	events      kind = "events"
	configMaps  kind = "configmaps"
	nodePools   kind = "nodepools.karpenter.sh"
	nodeClaims  kind = "nodeclaims.karpenter.sh"
	deployments kind = "machinedeployments.cluster.x-k8s.io"
	machines    kind = "machines.cluster.x-k8s.io"
)

// Those of these that the cluster serves are watched; the chart's ClusterRole lists the same.
// Deployments and Jobs are not: a Pod that its controller cannot create needs no node.
var watched = []kind{
	nodes, pods, "namespaces", "persistentvolumes", "persistentvolumeclaims", "daemonsets.apps",
	"poddisruptionbudgets.policy",
	"storageclasses.storage.k8s.io", "csinodes.storage.k8s.io", "csidrivers.storage.k8s.io",
	"deviceclasses.resource.k8s.io", "resourceslices.resource.k8s.io",
	"resourceclaims.resource.k8s.io", "resourceclaimtemplates.resource.k8s.io",
	"podgroups.scheduling.volcano.sh", "podgroups.scheduling.x-k8s.io", "podgroups.scheduling.run.ai",
	nodePools, nodeClaims, "ec2nodeclasses.karpenter.k8s.aws", deployments, machines,
}

const (
	discoverEvery = 5 * time.Minute
	syncTimeout   = 2 * time.Minute
)

type informer struct {
	cache.SharedIndexInformer
	resource schema.GroupVersionResource
	stop     context.CancelFunc
}

// discover finds the version in which each watched kind is served.
func (a *api) discover() (map[kind]schema.GroupVersionResource, error) {
	groups, err := a.discovery.ServerGroups()
	if err != nil {
		return nil, err
	}
	served := map[kind]schema.GroupVersionResource{}
	for _, group := range groups.Groups {
		if !slices.ContainsFunc(watched, func(k kind) bool { return k.resource().Group == group.Name }) {
			continue
		}
		list, err := a.discovery.ServerResourcesForGroupVersion(group.PreferredVersion.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, each := range list.APIResources {
			if k := kind(strings.TrimSuffix(each.Name+"."+group.Name, ".")); slices.Contains(watched, k) {
				served[k] = k.resource().WithVersion(group.PreferredVersion.Version)
			}
		}
	}
	if served[nodes].Empty() || served[pods].Empty() {
		return nil, errors.New("the API server does not list Nodes and Pods among its kinds")
	}
	return served, nil
}

func (k kind) resource() schema.GroupResource { return schema.ParseGroupResource(string(k)) }

// watchServed starts and stops watches as CRDs come and go. They end with ctx.
func (a *api) watchServed(ctx context.Context) error {
	if time.Since(a.discovered) < discoverEvery {
		return nil
	}
	served, err := a.discover()
	if err != nil {
		return err
	}
	running := map[kind]*informer{}
	for k, each := range a.informers {
		if served[k] == each.resource {
			running[k] = each
		} else {
			each.stop()
		}
	}
	a.informers = running
	for k, resource := range served {
		if running[k] == nil {
			running[k] = a.startWatch(ctx, resource)
		}
	}
	a.discovered = time.Now()
	return nil
}

func (a *api) startWatch(ctx context.Context, resource schema.GroupVersionResource) *informer {
	client := a.client.Resource(resource)
	shared := cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// The default may be answered from before the last leader's writes.
			options.ResourceVersion = ""
			return client.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return client.Watch(ctx, options)
		},
	}, &unstructured.Unstructured{}, 0, nil)
	_ = shared.SetTransform(compact) // fails only once it runs
	ctx, stop := context.WithCancel(ctx)
	go shared.RunWithContext(ctx)
	return &informer{shared, resource, stop}
}

// A listing holds the objects of each kind, in order of namespace and name.
type listing map[kind][]*object

// snapshot waits until every watch has caught up, also with our own writes.
func (a *api) snapshot(ctx context.Context) (listing, error) {
	if err := a.watchServed(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	for k, each := range a.informers {
		if !each.HasSynced() && !cache.WaitForCacheSync(ctx.Done(), each.HasSynced) {
			return nil, fmt.Errorf("cannot list and watch %s, so check the ClusterRole: %w", k, ctx.Err())
		}
	}
	for len(a.written) > 0 {
		if a.written = slices.DeleteFunc(a.written, a.isSeen); len(a.written) > 0 {
			select {
			case <-ctx.Done():
				return nil, fmt.Errorf("the watch of %s is behind: %w", a.written[0].kind, ctx.Err())
			case <-time.After(20 * time.Millisecond):
			}
		}
	}
	all := listing{}
	for k, each := range a.informers {
		for _, item := range each.GetStore().List() {
			all[k] = append(all[k], item.(*object))
		}
		slices.SortFunc(all[k], func(a, b *object) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
		})
	}
	return all, nil
}

// isSeen tells whether the watch has moved on from the version that a write replaced.
func (a *api) isSeen(w write) bool {
	each := a.informers[w.kind]
	if each == nil {
		return true
	}
	item, exists, _ := each.GetStore().GetByKey(w.key)
	return !exists || item.(*object).ResourceVersion != w.replaced
}
