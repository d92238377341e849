package main

import (
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// A series appears once it is first set, so a standby exports no price of 0.
var (
	priceNow       = gauge("price_per_hour", "What the nodes cost now.")
	pricePlanned   = gauge("planned_price_per_hour", "What they would cost after the plan.")
	priceFromEmpty = gauge("from_empty_price_per_hour", "What all the work would cost on new nodes.")
	priceEstimated = gauge("price_is_estimated", "1 if no prices were given.")
	unmetPods      = gauge("unmet_pods", "Pods that no plan can serve.", "reason")
	refusedPools   = gauge("pool_refused", "1 for a pool that cannot be read, or is marked as ours but left alone.", "pool")
	lastPlan       = gauge("last_plan_timestamp_seconds", "When a round last made a plan.")
	errorCount     = counter("errors_total", "Failures, by the step that they were in.", "step")
	actionCount    = counter("actions_total", "Changes made to the cluster.", "action")
	solveSeconds   = histogram("solve_seconds", "The time of one search.")
	roundSeconds   = histogram("round_seconds", "The time of a round, with its calls to the API server.")
)

func registered[T prometheus.Collector](collector T) T {
	metrics.Registry.MustRegister(collector)
	return collector
}

func gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return registered(prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "scaleplan", Name: name, Help: help}, labels))
}

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return registered(prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: "scaleplan", Name: name, Help: help}, labels))
}

func histogram(name, help string) prometheus.Histogram {
	return registered(prometheus.NewHistogram(prometheus.HistogramOpts{Namespace: "scaleplan", Name: name, Help: help}))
}
