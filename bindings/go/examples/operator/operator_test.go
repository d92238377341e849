package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"scaleplan"
)

// A fake is an API server and a provider, with the cordoned Nodes a and b and one waiting Pod.
type fake struct {
	nodes    map[string]bool
	machines map[string]bool
	started  int64
	// intercept may answer a request in the server's place.
	intercept func(w http.ResponseWriter, r *http.Request) bool
	stopFails string
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if f.intercept != nil && f.intercept(w, r) {
		return
	}
	items := []object{}
	kind := "DaemonSetList"
	switch {
	case r.Method == http.MethodDelete:
		delete(f.nodes, path.Base(r.URL.Path))
	case r.URL.Path == "/api/v1/nodes":
		kind = "NodeList"
		for name := range f.nodes {
			items = append(items, object{
				"metadata": object{"name": name, "labels": object{"pool": "cpu"}, "annotations": object{removalMark: "idle"}},
				"spec":     object{"unschedulable": true},
				"status":   object{"allocatable": object{"cpu": 4, "pods": 110}},
			})
		}
	case r.URL.Path == "/api/v1/pods":
		kind = "PodList"
		container := object{"resources": object{"requests": object{"cpu": 3}}}
		items = append(items, object{"metadata": object{"name": "p"}, "spec": object{"containers": []object{container}}})
	}
	json.NewEncoder(w).Encode(object{"kind": kind, "items": items})
}

func (f *fake) Sizes(context.Context) (map[string]int64, error) {
	return map[string]int64{"cpu": int64(len(f.machines)) + f.started}, nil
}

func (f *fake) Resize(_ context.Context, _ string, size int64) error {
	f.started = size - int64(len(f.machines))
	return nil
}

func (f *fake) Stop(_ context.Context, node string) error {
	if node == f.stopFails {
		return errors.New("the cloud refuses")
	}
	delete(f.machines, node)
	return nil
}

func start(t *testing.T, f *fake) *operator {
	f.nodes = map[string]bool{"a": true, "b": true}
	f.machines = map[string]bool{"a": true, "b": true}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	token := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(token, []byte("test"), 0o600); err != nil {
		t.Fatal(err)
	}
	return &operator{
		api:       &client{server: server.URL, tokenFile: token, http: server.Client()},
		provider:  f,
		pools:     scaleplan.Input{Name: "pools", Data: []byte("node_types: [{name: cpu, resources: {CPU: 4}, labels: {pool: cpu}}]")},
		stateFile: filepath.Join(t.TempDir(), "tracker.json"),
	}
}

func answer(method, name string, status int) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		matches := r.Method == method && path.Base(r.URL.Path) == name
		if matches {
			w.WriteHeader(status)
		}
		return matches
	}
}

func TestAFailingRemovalHoldsUpNothingElse(t *testing.T) {
	for name, f := range map[string]*fake{
		"stop":   {stopFails: "a"},
		"delete": {intercept: answer(http.MethodDelete, "a", http.StatusInternalServerError)},
	} {
		o := start(t, f)
		for round := 0; round < 3; round++ {
			if err := o.round(context.Background()); err == nil || !strings.Contains(err.Error(), "removing a") {
				t.Errorf("%s: the round gave %v", name, err)
			}
			if f.started != 1 || f.nodes["b"] || o.counters.removed.Load() != 1 {
				t.Errorf("%s: round %d leaves %+v", name, round, f)
			}
		}
	}
}

func TestANodeThatIsGoneAlreadyIsRemoved(t *testing.T) {
	f := &fake{}
	f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodDelete {
			delete(f.nodes, path.Base(r.URL.Path))
		}
		return answer(http.MethodDelete, "a", http.StatusNotFound)(w, r)
	}
	o := start(t, f)
	if err := o.round(context.Background()); err != nil || o.counters.removed.Load() != 2 || f.started != 1 {
		t.Errorf("the round gave %v, and leaves %+v", err, f)
	}
}

func TestNoCallComesBeforeRetryAfter(t *testing.T) {
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		var notBefore time.Time
		f := &fake{intercept: func(w http.ResponseWriter, r *http.Request) bool {
			if time.Now().Before(notBefore) {
				t.Errorf("%s %s came too soon", r.Method, r.URL.Path)
			}
			if r.Method != method || !notBefore.IsZero() {
				return false
			}
			notBefore = time.Now().Add(time.Second)
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		}}
		err := start(t, f).round(context.Background())
		if errors.Is(err, errBusy) != (method == http.MethodDelete) || f.started != 1 {
			t.Errorf("%s: the round gave %v, and leaves %+v", method, err, f)
		}
	}
}

func TestRetryAfterMayBeADate(t *testing.T) {
	if got := retryTime("Mon, 05 Jan 2026 12:00:00 GMT"); got.Unix() != 1767614400 {
		t.Error(got)
	}
	if got := retryTime("soon"); !got.IsZero() {
		t.Error(got)
	}
}
