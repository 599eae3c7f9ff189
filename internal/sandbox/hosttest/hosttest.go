// Package hosttest plays an orchestrator for tests: it keeps one node instance's
// state, and launches the built executable for each operation.
package hosttest

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// ManifestFile is the file that WithManifest writes.
const ManifestFile = "app.yaml"

// Instance is one node instance. Tests may change its fields between calls.
type Instance struct {
	Params     protocol.Params
	Properties *ordered.Map
	Inputs     *ordered.Map
	// Checkpoint, if set, runs before a checkpoint is stored; an error refuses it.
	Checkpoint func(runtimeProperties json.RawMessage) error
	// NoCheckpoints plays a host that does not offer them.
	NoCheckpoints bool
	// Progress, if set, hears each progress notification.
	Progress func(protocol.Progress)

	t     testing.TB
	mutex sync.Mutex
	said  strings.Builder
}

// New returns an instance of cloudify.kubernetes.resources.<shortType>, in a
// deployment of its own, connected as the cluster's administrator.
func New(t testing.TB, cluster *sandboxtest.Cluster, namespace, shortType string) *Instance {
	t.Helper()
	instance := &Instance{t: t, Properties: ordered.NewMap(), Params: protocol.Params{
		DeploymentID: sandboxtest.UniqueName("shop"),
		Node:         protocol.Node{ID: "web", Type: "cloudify.kubernetes.resources." + shortType},
		Instance:     protocol.Instance{ID: "web_a1b2c3"},
		BlueprintDir: t.TempDir(),
	}}
	return instance.Connect(cluster.Config).Set("options: {namespace: " + namespace + "}").Wait(60)
}

// WithManifest returns a FileDefinedResource instance for a manifest. It does not wait for readiness.
func WithManifest(t testing.TB, cluster *sandboxtest.Cluster, namespace, manifest string) *Instance {
	t.Helper()
	return New(t, cluster, namespace, "FileDefinedResource").Write(ManifestFile, manifest).
		Set("{file: {resource_path: " + ManifestFile + "}, validate_resource_status: false}")
}

func (i *Instance) parse(yamlText string) *ordered.Map {
	i.t.Helper()
	value, err := yamltext.Parse("test", []byte(yamlText), yamltext.Cloudify)
	require.NoError(i.t, err)
	parsed, _ := value.(*ordered.Map)
	return parsed
}

// Set replaces the top-level properties that yamlText holds.
func (i *Instance) Set(yamlText string) *Instance {
	i.t.Helper()
	for key, value := range i.parse(yamlText).All() {
		i.Properties.Set(key, value)
	}
	return i
}

// Input replaces the operation inputs.
func (i *Instance) Input(yamlText string) *Instance {
	i.t.Helper()
	i.Inputs = i.parse(yamlText)
	return i
}

// Connect points client_config at a server, with a token.
func (i *Instance) Connect(config *rest.Config) *Instance {
	options := map[string]any{"host": config.Host, "api_key": config.BearerToken, "ssl_ca_cert": string(config.CAData)}
	i.Properties.Set("client_config", ordered.FromPlain(map[string]any{"configuration": map[string]any{"api_options": options}}))
	return i
}

// Wait sets host.wait_seconds.
func (i *Instance) Wait(seconds float64) *Instance {
	i.Params.Host.WaitSeconds = &seconds
	return i
}

// Write puts a file into the blueprint.
func (i *Instance) Write(name, content string) *Instance {
	i.t.Helper()
	path := filepath.Join(i.Params.BlueprintDir, name)
	require.NoError(i.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(i.t, os.WriteFile(path, []byte(content), 0o600))
	return i
}

// Request returns the params of the next call.
func (i *Instance) Request() (protocol.Params, error) {
	params := i.Params
	properties, propertiesErr := ordered.Encode(i.Properties)
	inputs, inputsErr := ordered.Encode(i.Inputs)
	params.Node.Properties, params.Inputs = properties, inputs
	return params, errors.Join(propertiesErr, inputsErr)
}

// Call runs one operation and stores the state that it returns, as a host must.
// It never fails the test, so any goroutine may use it.
func (i *Instance) Call(ctx context.Context, method string) (*protocol.Reply, error) {
	return i.CallWith(ctx, []string{sandboxtest.Executable(i.t), "rpc"}, method)
}

// CallWith is Call through another command line.
func (i *Instance) CallWith(ctx context.Context, command []string, method string) (*protocol.Reply, error) {
	params, err := i.Request()
	if err != nil {
		return nil, err
	}
	client := protocol.Client{Command: command, Stderr: transcript{i}, Callbacks: i.callbacks()}
	reply, err := client.Call(ctx, method, params)
	if failure, ok := errors.AsType[*protocol.Error](err); ok {
		i.hear(failure.Message)
		if len(failure.Data.RuntimeProperties) > 0 {
			i.Params.Instance.RuntimeProperties = failure.Data.RuntimeProperties
		}
	} else if err == nil {
		result, _ := json.Marshal(reply.Result)
		i.hear(reply.Message + " " + string(result))
		i.Params.Instance.RuntimeProperties = reply.RuntimeProperties
	}
	return reply, err
}

func (i *Instance) callbacks() protocol.Callbacks {
	callbacks := protocol.Callbacks{
		Log: func(line protocol.Log) { i.hear(line.Level + ": " + line.Message) },
		Progress: func(progress protocol.Progress) {
			i.hear("progress: " + progress.Message)
			if i.Progress != nil {
				i.Progress(progress)
			}
		},
	}
	if !i.NoCheckpoints {
		callbacks.Checkpoint = func(runtimeProperties json.RawMessage) error {
			if i.Checkpoint != nil {
				if err := i.Checkpoint(runtimeProperties); err != nil {
					return err
				}
			}
			i.Params.Instance.RuntimeProperties = runtimeProperties
			return nil
		}
	}
	return callbacks
}

type transcript struct{ instance *Instance }

func (t transcript) Write(text []byte) (int, error) {
	t.instance.hear("stderr: " + string(text))
	return len(text), nil
}

func (i *Instance) hear(line string) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.said.WriteString(line + "\n")
}

// Said returns every log line, progress message, error and result so far.
func (i *Instance) Said() string {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return i.said.String()
}
