package main

import (
	"fmt"
	"net/http"
	"sync/atomic"

	"scaleplan"
)

// counters serves Prometheus' text format.
type counters struct {
	rounds, errors, launched, removed, spared, unmet atomic.Int64
}

func (c *counters) describe(plan *scaleplan.Plan) {
	var unmet int64
	for _, entry := range plan.Unmet {
		unmet += entry.Count
	}
	c.unmet.Store(unmet)
}

func (c *counters) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	write := func(name, kind, help string, value *atomic.Int64) {
		fmt.Fprintf(w, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n%[1]s %[4]d\n", name, help, kind, value.Load())
	}
	write("scaleplan_rounds_total", "counter", "Rounds begun.", &c.rounds)
	write("scaleplan_errors_total", "counter", "Rounds that failed.", &c.errors)
	write("scaleplan_launched_total", "counter", "Machines asked for.", &c.launched)
	write("scaleplan_removed_total", "counter", "Nodes removed.", &c.removed)
	write("scaleplan_spared_total", "counter", "Removals called off at the second look.", &c.spared)
	write("scaleplan_unmet_pods", "gauge", "Pods that the last plan does not serve.", &c.unmet)
}
