// Command recorder installs a blueprint with the real runner, and prints the
// properties that each instance was sent. It plays the plugin too, so that no
// cluster takes part: `recorder < request.json`.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

type request struct {
	ID, Blueprint, Folder string
	Inputs                json.RawMessage
	Secrets               map[string]string
	// Attributes become every instance's runtime properties.
	Attributes json.RawMessage
}

type instance struct {
	ID         string          `json:"id"`
	Node       string          `json:"node"`
	Properties json.RawMessage `json:"properties"`
}

type silence struct{}

func (silence) Report(runner.Event) {}

func main() {
	var err error
	if len(os.Args) == 3 {
		err = answer(os.Args[1], json.RawMessage(os.Args[2]))
	} else {
		err = install(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func install(ctx context.Context) error {
	var asked request
	if err := json.NewDecoder(os.Stdin).Decode(&asked); err != nil {
		return err
	}
	source, err := blueprint.Load(ctx, asked.Blueprint)
	if err != nil {
		return err
	}
	inputs, err := ordered.DecodeMap(asked.Inputs)
	if err != nil {
		return err
	}
	given := runner.Request{DeploymentID: asked.ID, Secrets: asked.Secrets}
	for name, value := range inputs.All() {
		given.Inputs = append(given.Inputs, runner.Input{Name: name, Value: value})
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	host := runner.Runner{
		Store:    store.Folder(filepath.Join(asked.Folder, "state")),
		Plugin:   []string{self, asked.Folder, string(asked.Attributes)},
		Env:      []string{},
		Reporter: silence{},
		Parallel: 1, Timeout: 5 * time.Minute, UnreachableTimeout: time.Second,
	}
	if _, err := host.Install(ctx, given, runner.InstallOptions{Blueprint: source}); err != nil {
		return err
	}
	records, err := host.Instances(ctx, asked.ID)
	if err != nil {
		return err
	}
	var instances []instance
	for _, record := range records {
		// An instance that no operation saw has no file, and gets null.
		sent, err := os.ReadFile(filepath.Join(asked.Folder, record.ID))
		if err != nil && !os.IsNotExist(err) {
			return err
		}
		instances = append(instances, instance{record.ID, record.NodeID, sent})
	}
	return json.NewEncoder(os.Stdout).Encode(instances)
}

// answer serves one call, and keeps the first properties that it sees of each instance.
func answer(folder string, attributes json.RawMessage) error {
	var call struct {
		ID     json.RawMessage
		Params protocol.Params
	}
	if err := json.NewDecoder(os.Stdin).Decode(&call); err != nil {
		return err
	}
	seen := []protocol.Target{{Node: call.Params.Node, Instance: call.Params.Instance}}
	for _, relationship := range call.Params.Relationships {
		seen = append(seen, relationship.Target)
	}
	for _, target := range seen {
		file := filepath.Join(folder, target.Instance.ID)
		if _, err := os.Stat(file); err == nil {
			continue
		}
		if err := os.WriteFile(file, target.Node.Properties, 0o600); err != nil {
			return err
		}
	}
	result := map[string]any{"status": protocol.StatusDone, "runtime_properties": attributes}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{"jsonrpc": "2.0", "id": call.ID, "result": result})
}
