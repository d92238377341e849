package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"scaleplan"
)

const (
	nodePoolLabel     = "karpenter.sh/nodepool"
	instanceTypeLabel = "node.kubernetes.io/instance-type"
	typeMark          = "scaleplan/type"
)

// A nodePool launches a NodeClaim for each planned node, and removes a Node by deleting its claim.
type nodePool struct {
	*object
	r      *round
	claims []*object
}

func newNodePool(r *round, o *object) *nodePool {
	p := &nodePool{object: o, r: r}
	for _, claim := range r.objects[nodeClaims] {
		if claim.Labels[nodePoolLabel] == o.Name {
			p.claims = append(p.claims, claim)
		}
	}
	return p
}

func (p *nodePool) refusal() string {
	spec := mapAt(p.tree(), "spec")
	limit, err := scaleplan.ParseQuantity(fmt.Sprint(at(spec, "limits", "cpu")))
	switch {
	case spec["replicas"] != nil:
		return "Karpenter keeps this pool at its replicas. Use a pool without them."
	case err != nil || limit != 0:
		return "Karpenter still launches for this pool. Set its limits.cpu to 0."
	case textAt(spec, "disruption", "consolidateAfter") != "Never":
		return "Karpenter still consolidates this pool. Set its disruption.consolidateAfter to Never."
	case p.Annotations["scaleplan/limits"] == "":
		return "This pool does not state its real limits. Annotate it, as in scaleplan/limits: cpu=1000."
	}
	return ""
}

func (p *nodePool) nodeNames() (names []string) {
	for _, claim := range p.claims {
		if claim.node != "" {
			names = append(names, claim.node)
		}
	}
	return names
}

func (p *nodePool) offers(nodeType scaleplan.NodeType) bool {
	return nodeType.Labels[nodePoolLabel] == p.Name && nodeType.Labels[instanceTypeLabel] != ""
}

// Karpenter deletes a claim for which there is no capacity, or whose Node never comes.
func (p *nodePool) findFailures(ctx context.Context) (names []string, failures error) {
	launches, present := p.r.state.Launches, map[string]bool{}
	for _, claim := range p.claims {
		key := p.Name + "/" + claim.Name
		if claim.node != "" {
			delete(launches, key)
		} else if name := claim.Annotations[typeMark]; name != "" && !claim.leaving() {
			launches[key], present[key] = name, true
		}
	}
	for key, name := range launches {
		claimName, isOurs := strings.CutPrefix(key, p.Name+"/")
		if !isOurs || present[key] {
			continue
		}
		// The watch may not have brought it yet.
		claim, err := p.r.api.get(ctx, nodeClaims, "", claimName)
		if apierrors.IsNotFound(err) || err == nil && claim.leaving() && claim.node == "" {
			names = append(names, name)
			delete(launches, key)
		} else {
			failures = errors.Join(failures, err)
		}
	}
	return names, failures
}

// isCurrent tells whether the plan has counted every claim: also one that the watch has not brought,
// or whose creation seemed to fail, and one that counts through a Node which has only just come.
func (p *nodePool) isCurrent(ctx context.Context) (bool, error) {
	seen := map[string]bool{}
	for _, claim := range p.r.objects[nodeClaims] {
		seen[claim.Name] = true
		if claim.node != "" && p.r.nodes[claim.node] == nil && !claim.leaving() {
			if _, err := p.r.api.get(ctx, nodes, "", claim.node); !apierrors.IsNotFound(err) {
				return false, err
			}
		}
	}
	live, err := p.r.api.list(ctx, nodeClaims, "", metav1.ListOptions{})
	return err == nil && !slices.ContainsFunc(live, func(claim *object) bool {
		return !seen[claim.Name] && !p.r.created[claim.Name]
	}), err
}

func (p *nodePool) launch(ctx context.Context, orders []order) (failures error) {
	if isCurrent, err := p.isCurrent(ctx); !isCurrent {
		return err
	}
	for _, each := range orders {
		for range each.count {
			name := fmt.Sprintf("%s-%s", strings.TrimRight(p.Name[:min(len(p.Name), 54)], "."), rand.String(8))
			p.r.created[name] = true
			err := p.r.api.create(ctx, nodeClaims, p.claim(name, each.NodeType))
			if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
				p.r.state.Failures = append(p.r.state.Failures, each.Name)
			}
			if failures = errors.Join(failures, err); err != nil {
				break
			}
			p.r.state.Launches[p.Name+"/"+name] = each.Name
			did("launch", name, "type", each.Name)
		}
	}
	return failures
}

// claim fills in the pool's template, which Karpenter does only for claims of its own.
func (p *nodePool) claim(name string, nodeType scaleplan.NodeType) tree {
	root := p.tree()
	template := mapAt(root, "spec", "template")
	spec, class := mapAt(template, "spec"), mapAt(template, "spec", "nodeClassRef")
	labels := tree{nodePoolLabel: p.Name, textAt(class, "group") + "/" + strings.ToLower(textAt(class, "kind")): class["name"]}
	maps.Copy(labels, mapAt(template, "metadata", "labels"))
	annotations := tree{typeMark: nodeType.Name}
	maps.Copy(annotations, mapAt(template, "metadata", "annotations"))
	// By these Karpenter finds that the template has changed since.
	for _, key := range []string{"karpenter.sh/nodepool-hash", "karpenter.sh/nodepool-hash-version"} {
		if value, ok := p.Annotations[key]; ok {
			annotations[key] = value
		}
	}
	var requirements []any
	keys := []string{instanceTypeLabel, "topology.kubernetes.io/zone", "karpenter.sh/capacity-type"}
	for _, requirement := range listAt(spec, "requirements") {
		delete(mapAt(requirement), "minValues")
		// The instance type settles the facts about it, which a price list may spell differently.
		if key := textAt(requirement, "key"); nodeType.Labels[key] == "" || key != instanceTypeLabel && strings.Contains(key, "/instance-") {
			requirements = append(requirements, requirement)
		} else if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		if value := nodeType.Labels[key]; value != "" {
			labels[key] = value
			requirements = append(requirements, tree{"key": key, "operator": "In", "values": []any{value}})
		}
	}
	spec["requirements"] = requirements
	return tree{"apiVersion": root["apiVersion"], "kind": "NodeClaim", "spec": spec, "metadata": tree{
		"name": name, "labels": labels, "annotations": annotations,
		"ownerReferences": []any{tree{"apiVersion": root["apiVersion"], "kind": "NodePool", "name": p.Name, "uid": string(p.UID)}},
	}}
}

// holding returns the NodeClaim or the Machine of a Node that has one.
func holding(owners []*object, node string) *object {
	return owners[slices.IndexFunc(owners, func(o *object) bool { return o.node == node })]
}

func (p *nodePool) isRemoving(node string) bool { return holding(p.claims, node).leaving() }

func (p *nodePool) remove(ctx context.Context, node string) error {
	err := p.r.api.delete(ctx, nodeClaims, holding(p.claims, node))
	if err == nil {
		did("remove", node)
	}
	return err
}

func (p *nodePool) spare(context.Context, string) error { return nil }
