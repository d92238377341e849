package scaleplan

// A Plan says what to launch and remove, where the work goes, and what cannot be served.
// docs/format.md says what each field means.
type Plan struct {
	Version         int              `json:"version,omitempty"`
	Revision        string           `json:"revision,omitempty"`
	Launch          []Launch         `json:"launch,omitempty"`
	Terminate       []Termination    `json:"terminate,omitempty"`
	Cancel          []Launch         `json:"cancel,omitempty"`
	Drain           []Drain          `json:"drain,omitempty"`
	Targets         map[string]int64 `json:"targets,omitempty"`
	Placements      []Placement      `json:"placements,omitempty"`
	FloorPlacements []Placement      `json:"floor_placements,omitempty"`
	Unmet           []Unmet          `json:"unmet,omitempty"`
	Kept            []Kept           `json:"kept,omitempty"`
	Warnings        []Finding        `json:"warnings,omitempty"`
	Cost            *Cost            `json:"cost,omitempty"`
	NextChangeS     *float64         `json:"next_change_s,omitempty"`
	Stopped         bool             `json:"stopped,omitempty"`
	Digest          string           `json:"digest,omitempty"`
	NotDrained      []NotDrained     `json:"not_drained,omitempty"`
	Choices         []Choice         `json:"choices,omitempty"`
}

// A Launch is a number of replicas of one type.
type Launch struct {
	Type  string `json:"type"`
	Count int64  `json:"count"`
}

// A Termination names a node to remove. Cordon it and look again first: a snapshot can be stale.
type Termination struct {
	Node   string `json:"node"`
	Reason string `json:"reason"`
}

// A Drain names a busy node to empty once the launches are up.
type Drain struct {
	Node string `json:"node"`
}

// A Placement is the load on an existing Node, or on each of Count new nodes of a Type.
type Placement struct {
	Node      string                        `json:"node,omitempty"`
	Type      string                        `json:"type,omitempty"`
	Count     int64                         `json:"count,omitempty"`
	Ordered   bool                          `json:"ordered,omitempty"`
	Replica   string                        `json:"replica,omitempty"`
	Replicas  int64                         `json:"replicas,omitempty"`
	FirstHost bool                          `json:"first_host,omitempty"`
	Demands   map[string]int64              `json:"demands,omitempty"`
	Devices   map[string][]map[string]int64 `json:"devices,omitempty"`
	Moved     []Move                        `json:"moved,omitempty"`
}

// A Move is work that comes from a drained node.
type Move struct {
	From    string           `json:"from"`
	ID      string           `json:"id"`
	Count   int64            `json:"count,omitempty"`
	Index   *int64           `json:"index,omitempty"`
	Devices map[string]int64 `json:"devices,omitempty"`
}

// Unmet is work that is not served, with the cause and the smallest change that would serve it.
type Unmet struct {
	ID      string `json:"id"`
	Count   int64  `json:"count,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	Hint    string `json:"hint,omitempty"`
}

// Kept is an idle node that stays.
type Kept struct {
	Node   string `json:"node"`
	Reason string `json:"reason"`
}

// NotDrained is an under-used node that consolidation leaves, with the cause.
type NotDrained struct {
	Node    string `json:"node"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

// A Choice is something that Policy.Adaptive chose, with its figures.
type Choice struct {
	Reason  string `json:"reason"`
	Type    string `json:"type,omitempty"`
	Node    string `json:"node,omitempty"`
	ID      string `json:"id,omitempty"`
	Message string `json:"message,omitempty"`
}

// Cost holds prices per hour. No plan that serves the same demands launches below LowerBound.
type Cost struct {
	Launch     float64 `json:"launch"`
	LowerBound float64 `json:"lower_bound"`
	Before     float64 `json:"before"`
	After      float64 `json:"after"`
	Estimated  bool    `json:"estimated"`
}

// A Finding comes from Verify or Lint, or is a plan's warning.
type Finding struct {
	Code     string `json:"code"`
	Severity string `json:"severity,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int64  `json:"line,omitempty"`
	Message  string `json:"message,omitempty"`
	Hint     string `json:"hint,omitempty"`
}
