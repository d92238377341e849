package main

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"scaleplan"
)

const (
	deploymentLabel = "cluster.x-k8s.io/deployment-name"
	autoscalerSize  = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-"
	deleteMark      = "cluster.x-k8s.io/delete-machine"
	markedByUs      = "scaleplan"
	// As long as Karpenter waits for a Node.
	machineTimeout = 15 * time.Minute
)

// A deployment is a MachineDeployment, which is changed through its scale alone.
type deployment struct {
	*object
	r        *round
	machines []*object
}

func newDeployment(r *round, o *object) *deployment {
	d := &deployment{object: o, r: r}
	for _, machine := range r.objects[machines] {
		if machine.Namespace == o.Namespace && machine.Labels[deploymentLabel] == o.Name {
			d.machines = append(d.machines, machine)
		}
	}
	return d
}

func replicasOf(o *object) int64 { return wholeAt(o.tree(), "spec", "replicas") }

// deploymentText gives the reader our bounds under the names that it knows, and counts the Machines
// that have left the replicas but still have a Node, which would otherwise hide a new order.
func (r *round) deploymentText(o *object) []byte {
	root, d := o.tree(), newDeployment(r, o)
	if d.refusal() != "" {
		return o.text
	}
	for _, bound := range []string{"min-size", "max-size"} {
		if value, ok := o.Annotations["scaleplan/"+bound]; ok {
			mapAt(root, "metadata", "annotations")[autoscalerSize+bound] = value
		}
	}
	replicas := replicasOf(o)
	for _, machine := range d.machines {
		if machine.leaving() && r.nodes[machine.node] != nil {
			replicas++
		}
	}
	mapAt(root, "spec")["replicas"] = replicas
	return encode(root)
}

func (d *deployment) refusal() string {
	_, hasMin := d.Annotations[autoscalerSize+"min-size"]
	_, hasMax := d.Annotations[autoscalerSize+"max-size"]
	switch {
	case hasMin || hasMax:
		return "Cluster Autoscaler may still scale this group. Replace its annotations " + autoscalerSize +
			"min-size and -max-size by scaleplan/min-size and scaleplan/max-size."
	case d.Annotations["scaleplan/max-size"] == "":
		return "This group does not state its bounds. Annotate it with scaleplan/max-size."
	}
	return ""
}

func (d *deployment) nodeNames() (names []string) {
	for _, machine := range d.machines {
		if machine.node != "" {
			names = append(names, machine.node)
		}
	}
	return names
}

// typeName is the reader's: the first group of a name has it, and later ones have NAMESPACE/NAME.
func (d *deployment) typeName() string {
	all := d.r.objects[deployments]
	if all[slices.IndexFunc(all, func(o *object) bool { return o.Name == d.Name })] == d.object {
		return d.Name
	}
	return d.key()
}

func (d *deployment) offers(nodeType scaleplan.NodeType) bool {
	return nodeType.Labels[nodePoolLabel] == "" && (nodeType.Name == d.typeName() || nodeType.Pool == d.typeName())
}

// A Machine that has failed or never got a Node is taken out, so that it is no longer counted on.
func (d *deployment) findFailures(ctx context.Context) ([]string, error) {
	for _, machine := range d.machines {
		if machine.node == "" && !machine.leaving() &&
			(textAt(machine.tree(), "status", "phase") == "Failed" || d.r.olderThan(machine.CreationTimestamp.Time, machineTimeout)) {
			shrunk, err := d.shrink(ctx, machine)
			if !shrunk {
				return nil, err
			}
			return []string{d.typeName()}, nil
		}
	}
	return nil, nil
}

func (d *deployment) scale(ctx context.Context, from *object, change int64) error {
	return d.r.api.patch(ctx, deployments, from, nil, tree{"replicas": replicasOf(from) + change}, "scale")
}

func (d *deployment) launch(ctx context.Context, orders []order) error {
	// Until Cluster API has acted on a lower scale, a higher one would only cancel that.
	if int64(len(staying(d.machines))) > replicasOf(d.object) && slices.ContainsFunc(staying(d.machines), isDoomed) {
		return nil
	}
	var count int64
	for _, each := range orders {
		count += each.count
	}
	err := d.scale(ctx, d.object, count)
	for ; err == nil && count > 0; count-- {
		did("launch", d.key())
	}
	return err
}

func staying(all []*object) []*object {
	return slices.DeleteFunc(slices.Clone(all), (*object).leaving)
}

func isDoomed(machine *object) bool {
	_, ok := machine.Annotations[deleteMark]
	return ok
}

// shrink marks a Machine and lowers the scale by one. The mark is only a priority, so the scale is
// lowered only while no other Machine could be chosen, and a second call does not lower it again.
func (d *deployment) shrink(ctx context.Context, machine *object) (shrunk bool, err error) {
	group, err := d.r.api.get(ctx, deployments, d.Namespace, d.Name)
	if err != nil {
		return false, err
	}
	live, err := d.r.api.list(ctx, machines, d.Namespace, metav1.ListOptions{LabelSelector: deploymentLabel + "=" + d.Name})
	live = staying(live)
	index := slices.IndexFunc(live, func(o *object) bool { return o.UID == machine.UID })
	if err != nil || index < 0 || int64(len(live)) != replicasOf(group) {
		return false, err
	}
	machine = live[index]
	for _, other := range live {
		const set = "cluster.x-k8s.io/set-name"
		if other != machine && (isDoomed(other) || other.Labels[set] != machine.Labels[set]) {
			return false, nil
		}
	}
	if !isDoomed(machine) {
		if err := d.r.api.patch(ctx, machines, machine, tree{deleteMark: markedByUs}, nil); err != nil {
			return false, err
		}
	}
	err = d.scale(ctx, group, -1)
	return err == nil, err
}

func (d *deployment) isRemoving(node string) bool {
	machine := holding(d.machines, node)
	return machine.leaving() || isDoomed(machine) && int64(len(staying(d.machines))) > replicasOf(d.object)
}

func (d *deployment) remove(ctx context.Context, node string) error {
	shrunk, err := d.shrink(ctx, holding(d.machines, node))
	if shrunk {
		did("remove", node)
	}
	return err
}

func (d *deployment) spare(ctx context.Context, node string) error {
	machine := holding(d.machines, node)
	if machine.Annotations[deleteMark] != markedByUs {
		return nil
	}
	// With the scale lowered and the mark gone, Cluster API would choose any Machine.
	group, err := d.r.api.get(ctx, deployments, d.Namespace, d.Name)
	if err != nil || replicasOf(group) != replicasOf(d.object) {
		return errors.Join(err, errors.New(d.key()+" may have been scaled since it was read"))
	}
	return d.r.api.patch(ctx, machines, machine, tree{deleteMark: nil}, nil)
}
