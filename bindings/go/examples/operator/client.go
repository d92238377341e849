package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"scaleplan"
)

// removalMark tells our cordons from those of people, also after a restart.
const removalMark = "scaleplan/removing"

var (
	errConflict = errors.New("it exists, or has changed since it was read")
	errNotFound = errors.New("it does not exist")
	errBusy     = errors.New("the server asks to be called later")
)

// A client makes the few calls to the API server that the operator needs.
type client struct {
	server, tokenFile string
	http              *http.Client
	notBefore         time.Time // by the last Retry-After
}

type metadata struct {
	Name, ResourceVersion string
	Annotations           map[string]string
}

type object = map[string]any

func newClient(server, caFile, tokenFile string) (*client, error) {
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no certificate", caFile)
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	return &client{server: server, tokenFile: tokenFile, http: &http.Client{Transport: transport, Timeout: time.Minute}}, nil
}

func (c *client) call(ctx context.Context, method, path string, body object) ([]byte, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(time.Until(c.notBefore)):
	}
	// The kubelet renews a Pod's token in place.
	token, err := os.ReadFile(c.tokenFile)
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.server+path, &content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if response.StatusCode < 300 {
		return data, err
	}
	c.notBefore = retryTime(response.Header.Get("Retry-After"))
	switch {
	case response.StatusCode == http.StatusConflict:
		err = errConflict
	case response.StatusCode == http.StatusNotFound:
		err = errNotFound
	case !c.notBefore.IsZero():
		err = errBusy
	default:
		err = fmt.Errorf("%.300q", data)
	}
	return nil, fmt.Errorf("%s %s: %s: %w", method, path, response.Status, err)
}

// retryTime reads a Retry-After, which is seconds or a date. Anything else gives the zero time.
func retryTime(header string) time.Time {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Now().Add(time.Duration(seconds) * time.Second)
	}
	date, _ := http.ParseTime(header)
	return date
}

// list tries again when it is told to, since a round needs every list. Writes wait for the next round.
func (c *client) list(ctx context.Context, path string) (scaleplan.Input, error) {
	data, err := c.call(ctx, http.MethodGet, path, nil)
	for retries := 3; retries > 0 && errors.Is(err, errBusy); retries-- {
		data, err = c.call(ctx, http.MethodGet, path, nil)
	}
	return scaleplan.Input{Name: path, Data: data}, err
}

func (c *client) listNodes(ctx context.Context) (scaleplan.Input, map[string]metadata, error) {
	input, err := c.list(ctx, "/api/v1/nodes")
	var nodes struct{ Items []struct{ Metadata metadata } }
	if err == nil {
		err = json.Unmarshal(input.Data, &nodes)
	}
	byName := map[string]metadata{}
	for _, node := range nodes.Items {
		byName[node.Metadata.Name] = node.Metadata
	}
	return input, byName, err
}

func (c *client) cordon(ctx context.Context, node metadata, reason string) error {
	return c.mark(ctx, node, reason, true)
}

func (c *client) uncordon(ctx context.Context, node metadata) error {
	return c.mark(ctx, node, nil, false)
}

// mark fails if the Node has changed, as when someone has just cordoned it for their own ends.
func (c *client) mark(ctx context.Context, node metadata, mark any, unschedulable bool) error {
	_, err := c.call(ctx, http.MethodPatch, "/api/v1/nodes/"+node.Name, object{
		"metadata": object{"resourceVersion": node.ResourceVersion, "annotations": object{removalMark: mark}},
		"spec":     object{"unschedulable": unschedulable},
	})
	return err
}

func (c *client) deleteNode(ctx context.Context, name string) error {
	_, err := c.call(ctx, http.MethodDelete, "/api/v1/nodes/"+name, nil)
	// A cloud's own controller deletes the Node of a machine that has stopped, and may be first.
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}
