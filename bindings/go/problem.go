package scaleplan

import "encoding/json"

// A Problem is a cluster and its waiting work. docs/format.md says what each field means. A field
// is a pointer where zero differs from unset; Ptr makes one.
type Problem struct {
	Version        int             `json:"version,omitempty"`
	Revision       string          `json:"revision,omitempty"`
	Policy         *Policy         `json:"policy,omitempty"`
	NodeTypes      []NodeType      `json:"node_types"`
	Nodes          []Node          `json:"nodes,omitempty"`
	Demands        []Demand        `json:"demands,omitempty"`
	Gangs          []Gang          `json:"gangs,omitempty"`
	Floors         []Demand        `json:"floors,omitempty"`
	LaunchFailures []string        `json:"launch_failures,omitempty"`
	Quotas         []Quota         `json:"quotas,omitempty"`
	LastPacking    json.RawMessage `json:"last_packing,omitempty"`
	Forecast       json.RawMessage `json:"forecast,omitempty"`
}

// Ptr returns a pointer to its argument.
func Ptr[T any](value T) *T { return &value }

// Resources are amounts by name, such as {"CPU": 0.5, "memory": 16 << 30}.
type Resources map[string]float64

// A Policy holds the rules for the whole cluster.
type Policy struct {
	IdleTimeoutS   *float64     `json:"idle_timeout_s,omitempty"`
	MaxNodes       *int64       `json:"max_nodes,omitempty"`
	Limits         Resources    `json:"limits,omitempty"`
	MaxPrice       *float64     `json:"max_price,omitempty"`
	MaxLaunch      *int64       `json:"max_launch,omitempty"`
	MaxTerminate   *int64       `json:"max_terminate,omitempty"`
	Effort         string       `json:"effort,omitempty"`
	Scheduler      string       `json:"scheduler,omitempty"`
	Consolidate    *Consolidate `json:"consolidate,omitempty"`
	Devices        *[]string    `json:"devices,omitempty"`
	LaunchTimeoutS *float64     `json:"launch_timeout_s,omitempty"`
	BackoffS       *float64     `json:"backoff_s,omitempty"`
	StaleAfterS    *float64     `json:"stale_after_s,omitempty"`
	MinPriority    *int64       `json:"min_priority,omitempty"`
	Adaptive       *Adaptive    `json:"adaptive,omitempty"`
}

// Adaptive chooses slots, spare nodes and moves for the bill over time. It learns through a Tracker.
type Adaptive struct {
	WaitCost *float64 `json:"wait_cost,omitempty"`
	BootS    *float64 `json:"boot_s,omitempty"`
	RestartS *float64 `json:"restart_s,omitempty"`
}

// A Quota limits a group of types: those in Types, or all if that is nil, that match the Selector.
type Quota struct {
	Name         string    `json:"name"`
	Types        []string  `json:"types"`
	Selector     Selector  `json:"selector,omitempty"`
	MaxNodes     *int64    `json:"max_nodes,omitempty"`
	Limits       Resources `json:"limits,omitempty"`
	MaxPrice     *float64  `json:"max_price,omitempty"`
	MaxTerminate *int64    `json:"max_terminate,omitempty"`
}

// Consolidate lets a plan drain nodes to save money.
type Consolidate struct {
	MaxNodes         *int64  `json:"max_nodes,omitempty"`
	MinSaving        float64 `json:"min_saving,omitempty"`
	MinSavingPerHour float64 `json:"min_saving_per_hour,omitempty"`
	AfterS           float64 `json:"after_s,omitempty"`
}

// A NodeType is something that can be launched.
type NodeType struct {
	Name              string            `json:"name"`
	Price             *float64          `json:"price,omitempty"`
	Resources         Resources         `json:"resources"`
	AcceleratorType   string            `json:"accelerator_type,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
	Taints            []Taint           `json:"taints,omitempty"`
	Min               int64             `json:"min,omitempty"`
	Max               *int64            `json:"max,omitempty"`
	Hosts             int64             `json:"hosts,omitempty"`
	ReplicaResources  Resources         `json:"replica_resources,omitempty"`
	Ordered           *int64            `json:"ordered,omitempty"`
	Available         *int64            `json:"available,omitempty"`
	Priority          int64             `json:"priority,omitempty"`
	IdleTimeoutS      *float64          `json:"idle_timeout_s,omitempty"`
	Pool              string            `json:"pool,omitempty"`
	Capacity          Resources         `json:"capacity,omitempty"`
	ConsolidateAfterS *float64          `json:"consolidate_after_s,omitempty"`
	BootS             *float64          `json:"boot_s,omitempty"`
}

// A State says where a node is in its life. The zero value means Running.
type State string

// The states of a node.
const (
	Running  State = "running"
	Pending  State = "pending"
	Draining State = "draining"
	Failed   State = "failed"
)

// A Node exists now. Resources and Taints are its type's unless they are non-nil. A running node
// without IdleS is busy.
type Node struct {
	ID         string            `json:"id"`
	Type       string            `json:"type,omitempty"`
	State      State             `json:"state,omitempty"`
	Message    string            `json:"message,omitempty"`
	Resources  Resources         `json:"resources"`
	Labels     map[string]string `json:"labels,omitempty"`
	Taints     []Taint           `json:"taints"`
	Used       map[string]Usage  `json:"used,omitempty"`
	Workloads  []Workload        `json:"workloads,omitempty"`
	IdleS      *float64          `json:"idle_s,omitempty"`
	Head       bool              `json:"head,omitempty"`
	Protected  bool              `json:"protected,omitempty"`
	Outdated   bool              `json:"outdated,omitempty"`
	Replica    string            `json:"replica,omitempty"`
	UnchangedS *float64          `json:"unchanged_s,omitempty"`
}

// Usage is how much of a resource is in use: a total or, if ByDevice is non-nil, that.
type Usage struct {
	Total    float64
	ByDevice []float64
}

// A Demand is work that waits. A nil Count means one copy.
type Demand struct {
	ID              string            `json:"id,omitempty"`
	Resources       Resources         `json:"resources,omitempty"`
	Count           *int64            `json:"count,omitempty"`
	AcceleratorType Names             `json:"accelerator_type,omitempty"`
	Selector        Selector          `json:"selector,omitempty"`
	Tolerations     []Toleration      `json:"tolerations,omitempty"`
	MaxPerNode      int64             `json:"max_per_node,omitempty"`
	Priority        int64             `json:"priority,omitempty"`
	Labels          map[string]string `json:"labels,omitempty"`
	Spread          []Spread          `json:"spread,omitempty"`
	Affinity        []Affinity        `json:"affinity,omitempty"`
	AntiAffinity    []Affinity        `json:"anti_affinity,omitempty"`
}

// A Spread keeps the selected work level over the domains of Key.
type Spread struct {
	Key        string      `json:"key"`
	MaxSkew    int64       `json:"max_skew,omitempty"`
	MinDomains int64       `json:"min_domains,omitempty"`
	Selector   Selector    `json:"selector,omitempty"`
	Among      *NodeFilter `json:"among,omitempty"`
}

// A NodeFilter chooses the nodes that make a Spread's domains.
type NodeFilter struct {
	Selector  Selector `json:"selector,omitempty"`
	Tolerated bool     `json:"tolerated,omitempty"`
}

// An Affinity names other work that must, or must not, be in the same domain of Key.
type Affinity struct {
	Key      string   `json:"key"`
	Selector Selector `json:"selector,omitempty"`
}

// A Workload is work that runs on a node.
type Workload struct {
	Demand
	Movable     bool     `json:"movable,omitempty"`
	Daemon      bool     `json:"daemon,omitempty"`
	Terminating bool     `json:"terminating,omitempty"`
	AgeS        *float64 `json:"age_s,omitempty"`
}

// A Gang is placed whole or not at all.
type Gang struct {
	ID       string   `json:"id,omitempty"`
	Strategy string   `json:"strategy,omitempty"`
	Bundles  []Demand `json:"bundles"`
	Priority int64    `json:"priority,omitempty"`
	Within   string   `json:"within,omitempty"`
	Placed   []string `json:"placed,omitempty"`
}

// A Taint keeps out the work that does not tolerate it.
type Taint struct {
	Key   string `json:"key"`
	Value string `json:"value,omitempty"`
}

// A Toleration without a Key matches every taint, and one without a Value any value.
type Toleration struct {
	Key   string  `json:"key,omitempty"`
	Value *string `json:"value,omitempty"`
}

// Names are alternatives.
type Names []string

// A Selector holds on a node where any of its terms does.
type Selector []Term

// A Term holds on a node where all the tests on each of its labels do.
type Term map[string]Tests

// Tests are what one label must pass.
type Tests []Test

// A Test compares a label in each of the ways that is set.
type Test struct {
	In     Names    `json:"in"`
	Not    Names    `json:"not"`
	Exists *bool    `json:"exists,omitempty"`
	Gt     *float64 `json:"gt,omitempty"`
	Lt     *float64 `json:"lt,omitempty"`
}

// In is the test that a label has one of the values.
func In(values ...string) Tests { return Tests{{In: append(Names{}, values...)}} }
