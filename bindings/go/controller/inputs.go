package main

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"scaleplan"
)

// A plan speaks of demands, and Events and steering are for Pods. So the owner of each waiting Pod
// is renamed OWNER~DIGEST, with one digest for Pods that are alike, and a demand's id starts with
// that. No name in Kubernetes has a tilde.
var digestMark = regexp.MustCompile(`~[0-9a-f]{12}`)

func digest(values ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(encode(values)))[:12]
}

// An input has one object on each line, from this one on.
const firstItemLine = 2

// inputs writes the cluster for the library, and fills r.waiting.
func (r *round) inputs() []scaleplan.Input {
	r.waiting = map[string][]*object{}
	var inputs []scaleplan.Input
	for _, k := range watched {
		if len(r.objects[k]) == 0 && k != pods {
			continue
		}
		size := 0
		for _, o := range r.objects[k] {
			size += len(o.text) + 32
		}
		list := "List"
		if k == pods {
			list = "PodList" // which says that these are all
		}
		text := fmt.Appendf(make([]byte, 0, size+64), `{"apiVersion":"v1","kind":%q,"items":[`, list)
		for i, o := range r.objects[k] {
			if i > 0 {
				text = append(text, ',')
			}
			text = append(append(text, '\n'), r.textOf(k, o)...)
		}
		inputs = append(inputs, scaleplan.Input{Name: string(k), Data: append(text, "]}"...)})
	}
	for _, group := range r.waiting {
		slices.SortStableFunc(group, func(a, b *object) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	}
	return inputs
}

func (r *round) textOf(k kind, o *object) []byte {
	switch {
	case k == pods && o.node == "" && !o.done && !o.leaving() && !o.isDaemon():
		return r.waitingText(o)
	case k == deployments && isMarked(o):
		return r.deploymentText(o)
	}
	return o.text
}

func (r *round) waitingText(pod *object) []byte {
	root := pod.tree()
	spec, metadata := mapAt(root, "spec"), mapAt(root, "metadata")
	if r.steer && hasOnlyOurGate(root) {
		delete(spec, "schedulingGates")
		r.gated[pod.UID] = pod
	} else if node := r.steeredTo(pod, root); node != "" && mapAt(root, "status") != nil {
		mapAt(root, "status")["nominatedNodeName"] = node
		return encode(root)
	}
	likeness := []any{spec, metadata["labels"], metadata["annotations"], at(root, "status", "nominatedNodeName"),
		at(root, "status", "resourceClaimStatuses"), r.gated[pod.UID] != nil}
	for key := range pod.Annotations {
		// Kueue's topology makes a gang of one owner's Pods, which must then keep one name.
		if strings.HasPrefix(key, "kueue.x-k8s.io/podset-") {
			likeness = nil
		}
	}
	id := pod.key()
	for _, owner := range listAt(metadata, "ownerReferences") {
		if isTrueAt(owner, "controller") {
			name := textAt(owner, "name") + "~" + digest(at(owner, "uid"), likeness)
			mapAt(owner)["name"], id = name, pod.Namespace+"/"+name
		}
	}
	r.waiting[id] = append(r.waiting[id], pod)
	return encode(root)
}

// podsOf returns the waiting Pods of a demand or a bundle, the oldest first. The reader may have
// added .PART or #NUMBER to the id.
func (r *round) podsOf(id string) []*object {
	for r.waiting[id] == nil {
		end := strings.LastIndexAny(id, ".#")
		if end < 0 {
			break
		}
		id = id[:end]
	}
	return r.waiting[id]
}

// olderThan is false for a time that is in the future.
func (r *round) olderThan(since time.Time, age time.Duration) bool { return r.now.Sub(since) > age }
