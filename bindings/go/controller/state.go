package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"scaleplan"
)

const stateKey = "state.json.gz"

// A state is all that outlives the process, beside the marks on the objects themselves. Losing it
// delays removals and repeats a failed launch, and no more.
type state struct {
	Tracker  scaleplan.Tracker `json:"tracker"`
	Launches map[string]string `json:"launches"`           // the type of each NodeClaim with no Node yet
	Failures []string          `json:"failures,omitempty"` // types that the tracker has yet to hear of
}

func (c *controller) restore(ctx context.Context) error {
	saved, err := c.api.get(ctx, configMaps, c.namespace, c.name+"-state")
	if err != nil {
		return err
	}
	c.state = &state{Launches: map[string]string{}}
	text := textAt(saved.tree(), "binaryData", stateKey)
	if text == "" {
		return nil
	}
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)))
	if err == nil {
		err = json.NewDecoder(reader).Decode(c.state)
	}
	if err != nil || c.state.Launches == nil {
		slog.Warn("the saved state cannot be read, so idle times start again", "error", err)
		c.state = &state{Launches: map[string]string{}}
	}
	return nil
}

func (c *controller) save(ctx context.Context) error {
	text := encode(c.state)
	if bytes.Equal(text, c.saved) {
		return nil
	}
	// A ConfigMap holds 1 MiB. Writing to a buffer cannot fail.
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(text)
	_ = writer.Close()
	name, change := c.name+"-state", encode(tree{"binaryData": tree{stateKey: packed.Bytes()}})
	return c.api.call(ctx, "patch", configMaps, c.namespace, name, func(ctx context.Context, client dynamic.ResourceInterface) error {
		_, err := client.Patch(ctx, name, types.MergePatchType, change, metav1.PatchOptions{})
		if err == nil {
			c.saved = text
		}
		return err
	})
}
