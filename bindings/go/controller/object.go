package main

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

type tree = map[string]any

// An object is kept as JSON text, which is what the library reads and a fraction of the size of a
// tree. It is shared with the watches, so it never changes.
type object struct {
	metav1.ObjectMeta
	text []byte
	node string // the Node of a Pod, a NodeClaim or a Machine
	done bool   // a Pod that has finished
}

// compact is the watches' transform. It uses up its argument.
func compact(value any) (any, error) {
	if full, ok := value.(*unstructured.Unstructured); ok {
		return newObject(full), nil
	}
	return value, nil
}

func newObject(full *unstructured.Unstructured) *object {
	root := full.Object
	delete(mapAt(root, "metadata"), "managedFields")
	delete(mapAt(root, "metadata", "annotations"), "kubectl.kubernetes.io/last-applied-configuration")
	o := &object{ObjectMeta: metav1.ObjectMeta{
		Name: full.GetName(), Namespace: full.GetNamespace(), UID: full.GetUID(),
		ResourceVersion: full.GetResourceVersion(), OwnerReferences: full.GetOwnerReferences(),
		CreationTimestamp: full.GetCreationTimestamp(), DeletionTimestamp: full.GetDeletionTimestamp(),
		Annotations: full.GetAnnotations(),
	}}
	if full.GetKind() == "Pod" {
		phase := textAt(root, "status", "phase")
		o.node, o.done = textAt(root, "spec", "nodeName"), phase == "Succeeded" || phase == "Failed"
		trimPod(mapAt(root, "spec"))
	} else {
		o.Labels = full.GetLabels()
		o.node = textAt(root, "status", "nodeName") + textAt(root, "status", "nodeRef", "name")
		delete(mapAt(root, "status"), "images")
	}
	o.text = encode(root)
	return o
}

// trimPod drops what is large, may be secret or differs between like Pods, and bears on no plan.
func trimPod(spec tree) {
	for _, container := range slices.Concat(listAt(spec, "containers"), listAt(spec, "initContainers")) {
		for _, key := range []string{"env", "envFrom", "command", "args", "volumeMounts", "lifecycle",
			"livenessProbe", "readinessProbe", "startupProbe", "securityContext"} {
			delete(mapAt(container), key)
		}
	}
	if volumes := listAt(spec, "volumes"); volumes != nil {
		spec["volumes"] = slices.DeleteFunc(volumes, func(v any) bool { return at(v, "projected") != nil })
	}
}

// tree returns a copy that the caller may change.
func (o *object) tree() tree {
	var root tree
	if err := json.Unmarshal(o.text, &root); err != nil {
		panic(err) // encode wrote it
	}
	return root
}

func (o *object) key() string {
	if o.Namespace == "" {
		return o.Name
	}
	return o.Namespace + "/" + o.Name
}

func (o *object) leaving() bool { return o.DeletionTimestamp != nil }

// isDaemon tells of a Pod that goes with its Node.
func (o *object) isDaemon() bool {
	owner := metav1.GetControllerOfNoCopy(o)
	_, isMirror := o.Annotations["kubernetes.io/config.mirror"]
	return isMirror || owner != nil && owner.Kind == "DaemonSet"
}

// encode is for values that JSON can always hold.
func encode(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// at returns nil for a path that is not there, and the functions after it their zero values.
func at(value any, path ...string) any {
	for _, key := range path {
		parent, _ := value.(tree)
		value = parent[key]
	}
	return value
}

func typedAt[T any](value any, path []string) T {
	found, _ := at(value, path...).(T)
	return found
}

func mapAt(value any, path ...string) tree    { return typedAt[tree](value, path) }
func listAt(value any, path ...string) []any  { return typedAt[[]any](value, path) }
func textAt(value any, path ...string) string { return typedAt[string](value, path) }
func wholeAt(value any, path ...string) int64 { return int64(typedAt[float64](value, path)) }
func isTrueAt(value any, path ...string) bool { return typedAt[bool](value, path) }

// condition returns the status of one of an object's conditions.
func condition(root tree, kind string) string {
	for _, each := range listAt(root, "status", "conditions") {
		if textAt(each, "type") == kind {
			return textAt(each, "status")
		}
	}
	return ""
}
