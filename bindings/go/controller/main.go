// Scaleplan-controller advises on a Kubernetes cluster's Nodes and, step by step, scales them.
// docs/controller.md is its manual. Every rule of planning is the library's.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"scaleplan"
)

type settings struct {
	launch, remove, drain, steer                 bool
	interval, settle, drainTimeout, steerTimeout time.Duration
	lease                                        time.Duration
	namespace, name, metrics, probes             string
	listOptions                                  scaleplan.Options
	files                                        []string
}

func parseFlags() (settings, error) {
	s := settings{listOptions: scaleplan.Options{}}
	for name, help := range map[string]string{
		"reserve": "what the system takes of each row of a price list, as in CPU=100m,memory=10%",
		"where":   "keep only the rows of a price list that pass this test",
	} {
		flag.Func(name, help, func(value string) error {
			if _, isGiven := s.listOptions[name]; isGiven {
				return errors.New("it may be given once")
			}
			s.listOptions[name] = value
			return nil
		})
	}
	flag.BoolVar(&s.launch, "launch", false, "launch nodes in the pools that are marked as ours")
	flag.BoolVar(&s.remove, "remove", false, "remove the empty Nodes of those pools")
	flag.BoolVar(&s.drain, "drain", false, "drain their busy Nodes where that saves money; needs -launch")
	flag.BoolVar(&s.steer, "steer", false, "point Pods that have the gate "+steerGate+" at their planned Nodes")
	flag.DurationVar(&s.interval, "interval", 10*time.Second, "the time between rounds")
	flag.DurationVar(&s.settle, "settle", 10*time.Second, "how long the scheduler may take to see a cordon")
	flag.DurationVar(&s.drainTimeout, "drain-timeout", 20*time.Minute, "when a removal or a drain is undone")
	flag.DurationVar(&s.steerTimeout, "steer-timeout", 10*time.Minute, "when a gate is lifted unsteered")
	flag.DurationVar(&s.lease, "lease", 15*time.Second, "how long after a leader's death another takes over")
	flag.StringVar(&s.namespace, "namespace", "scaleplan", "the namespace of its Lease and its state")
	flag.StringVar(&s.name, "name", "scaleplan", "the name of its Lease, and of the ConfigMap NAME-state")
	flag.StringVar(&s.metrics, "metrics", "127.0.0.1:8080", "the `address` that serves /metrics")
	flag.StringVar(&s.probes, "probes", "127.0.0.1:8081", "the `address` that serves /healthz and /readyz")
	flag.Usage = func() {
		fmt.Fprintln(flag.CommandLine.Output(), "usage: scaleplan-controller [FLAG...] [FILE...]\n"+
			"Each FILE is a price list or a problem file. With no flag it only advises.")
		flag.PrintDefaults()
	}
	flag.Parse()
	s.files = flag.Args()
	switch {
	case s.drain && !s.launch:
		return s, errors.New("-drain needs -launch, since drained work may need a new node")
	case min(s.interval, s.settle, s.steerTimeout) <= 0 || s.lease < time.Second:
		return s, errors.New("-interval, -settle and -steer-timeout must be above 0, and -lease at least 1s")
	case s.drainTimeout <= s.settle:
		return s, errors.New("-drain-timeout must be longer than -settle")
	}
	_, err := readFiles(s.files)
	return s, err
}

func readFiles(paths []string) ([]scaleplan.Input, error) {
	var inputs []scaleplan.Input
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, scaleplan.Input{Name: path, Data: data})
	}
	return inputs, nil
}

func run() error {
	s, err := parseFlags()
	if err != nil {
		return err
	}
	logger := logr.FromSlogHandler(slog.Default().Handler())
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	config.QPS, config.Burst = 100, 200
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Metrics:                       metricsserver.Options{BindAddress: s.metrics},
		HealthProbeBindAddress:        s.probes,
		LeaderElection:                true,
		LeaderElectionNamespace:       s.namespace,
		LeaderElectionID:              s.name,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &s.lease,
		RenewDeadline:                 new(s.lease * 2 / 3),
		RetryPeriod:                   new(s.lease / 8),
	})
	if err != nil {
		return err
	}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	served, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	c := &controller{settings: s, api: &api{client: client, discovery: served}}
	if err := errors.Join(manager.Add(c), manager.AddHealthzCheck("rounds", c.isAlive),
		manager.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "scaleplan-controller:", err)
		os.Exit(1)
	}
}
