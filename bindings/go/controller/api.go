package main

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
)

// One slow object holds up the others for this long at most.
const callTimeout = 15 * time.Second

// An api is the cluster. Every change to an object names the version that it was decided on, so
// one that is based on a stale watch fails.
type api struct {
	client     dynamic.Interface
	discovery  discovery.DiscoveryInterface
	informers  map[kind]*informer
	discovered time.Time
	written    []write
}

type write struct {
	kind          kind
	key, replaced string
}

// call bounds the time of a request, and names it in its error.
func (a *api) call(ctx context.Context, verb string, k kind, namespace, name string,
	request func(context.Context, dynamic.ResourceInterface) error) error {
	resource := k.resource().WithVersion("v1")
	if each := a.informers[k]; each != nil {
		resource = each.resource
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := request(ctx, a.client.Resource(resource).Namespace(namespace)); err != nil {
		return fmt.Errorf("%s %s %s: %w", verb, k, name, err)
	}
	return nil
}

// get and list ask the server, for the look that comes just before an action.
func (a *api) get(ctx context.Context, k kind, namespace, name string) (found *object, err error) {
	err = a.call(ctx, "get", k, namespace, name, func(ctx context.Context, client dynamic.ResourceInterface) error {
		full, err := client.Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			found = newObject(full)
		}
		return err
	})
	return found, err
}

func (a *api) list(ctx context.Context, k kind, namespace string, options metav1.ListOptions) (found []*object, err error) {
	err = a.call(ctx, "list", k, namespace, "", func(ctx context.Context, client dynamic.ResourceInterface) error {
		list, err := client.List(ctx, options)
		for i := 0; err == nil && i < len(list.Items); i++ {
			found = append(found, newObject(&list.Items[i]))
		}
		return err
	})
	return found, err
}

func (a *api) create(ctx context.Context, k kind, root tree, subresource ...string) error {
	full := &unstructured.Unstructured{Object: root}
	return a.call(ctx, "create", k, full.GetNamespace(), full.GetName(), func(ctx context.Context, client dynamic.ResourceInterface) error {
		_, err := client.Create(ctx, full, metav1.CreateOptions{}, subresource...)
		return err
	})
}

// patch merges annotations and a spec, either of which may be nil, into the object.
func (a *api) patch(ctx context.Context, k kind, o *object, annotations, spec tree, subresource ...string) error {
	metadata := tree{"resourceVersion": o.ResourceVersion}
	change := tree{"metadata": metadata}
	if annotations != nil {
		metadata["annotations"] = annotations
	}
	if spec != nil {
		change["spec"] = spec
	}
	return a.call(ctx, "patch", k, o.Namespace, o.Name, func(ctx context.Context, client dynamic.ResourceInterface) error {
		after, err := client.Patch(ctx, o.Name, types.MergePatchType, encode(change), metav1.PatchOptions{}, subresource...)
		if err == nil && after.GetResourceVersion() != o.ResourceVersion {
			a.written = append(a.written, write{k, o.key(), o.ResourceVersion})
		}
		return err
	})
}

func (a *api) delete(ctx context.Context, k kind, o *object) error {
	return a.call(ctx, "delete", k, o.Namespace, o.Name, func(ctx context.Context, client dynamic.ResourceInterface) error {
		return client.Delete(ctx, o.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &o.UID}})
	})
}

// evict is refused by the server where it would break a PodDisruptionBudget.
func (a *api) evict(ctx context.Context, pod *object) error {
	return a.create(ctx, pods, tree{
		"apiVersion": "policy/v1", "kind": "Eviction",
		"metadata":      tree{"namespace": pod.Namespace, "name": pod.Name},
		"deleteOptions": tree{"preconditions": tree{"uid": string(pod.UID), "resourceVersion": pod.ResourceVersion}},
	}, "eviction")
}
