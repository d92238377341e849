// Operator is an example of a node autoscaler for Kubernetes. docs/go.md walks through it.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"scaleplan"
)

func main() {
	server := flag.String("server", "", "the API server's `URL`")
	caFile := flag.String("ca-file", "", "the `file` of its certificate authority")
	tokenFile := flag.String("token-file", "", "a `file` that holds the bearer token")
	poolsFile := flag.String("pools", "", "a problem `file` with the node types and the policy")
	stateFile := flag.String("state", "tracker.json", "the `file` in which the tracker is saved")
	interval := flag.Duration("interval", 10*time.Second, "the time between rounds")
	metrics := flag.String("metrics", "127.0.0.1:9464", "the `address` that serves /metrics")
	machinesFile := flag.String("machines", "machines.json", "the test provider's `file`")
	boot := flag.Duration("boot", 30*time.Second, "how long the test provider's machines take to start")
	flag.Parse()
	if *server == "" || *caFile == "" || *tokenFile == "" || *poolsFile == "" {
		log.Fatal("-server, -ca-file, -token-file and -pools are needed; -h explains them")
	}

	api := orExit(newClient(*server, *caFile, *tokenFile))
	pools := scaleplan.Input{Name: *poolsFile, Data: orExit(os.ReadFile(*poolsFile))}
	o := &operator{
		api:       api,
		provider:  orExit(newTestProvider(api, pools, *machinesFile, *boot)),
		pools:     pools,
		stateFile: *stateFile,
	}
	if err := restore(*stateFile, &o.tracker); err != nil {
		log.Fatal(err)
	}
	listener := orExit(net.Listen("tcp", *metrics))
	http.Handle("/metrics", &o.counters)
	go func() { log.Fatal(http.Serve(listener, nil)) }()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for ctx.Err() == nil {
		o.counters.rounds.Add(1)
		if err := o.round(ctx); err != nil && ctx.Err() == nil {
			o.counters.errors.Add(1)
			log.Print(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(*interval):
		}
	}
}

func orExit[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
