package runner

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const scriptedCommand = "scripted-plugin"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == scriptedCommand {
		scriptedPlugin()
		return
	}
	os.Exit(m.Run())
}

// call is a request as the scripted plugin saw it.
type call struct {
	ID     json.RawMessage
	Method string
	Params protocol.Params
}

// scriptedPlugin injects faults: the operation's input "script" lists its
// answers by retry number. It logs each request, for the test to see.
func scriptedPlugin() {
	in, out := bufio.NewReader(os.Stdin), json.NewEncoder(os.Stdout)
	line, _ := in.ReadBytes('\n')
	var request call
	var inputs struct{ Script []string }
	_ = json.Unmarshal(line, &request)
	_ = json.Unmarshal(request.Params.Inputs, &inputs)
	send := func(message map[string]any) {
		message["jsonrpc"] = "2.0"
		_ = out.Encode(message)
	}
	send(map[string]any{"method": protocol.MethodLog, "params": protocol.Log{Level: protocol.LevelInfo, Message: string(line)}})

	answer := protocol.StatusDone
	if count := len(inputs.Script); count > 0 {
		answer = inputs.Script[min(request.Params.RetryNumber, count-1)]
	}
	state := json.RawMessage(fmt.Sprintf(`{"last":"%s %d"}`, answer, request.Params.RetryNumber))
	message := fmt.Sprintf("answer %d is %s", request.Params.RetryNumber, answer)
	switch answer {
	case protocol.StatusDone, protocol.StatusRetry:
		send(map[string]any{"id": request.ID, "result": protocol.Reply{Status: answer, Message: message, RuntimeProperties: state}})
	case "crash":
		send(map[string]any{"id": "c", "method": protocol.MethodCheckpoint, "params": protocol.Checkpoint{RuntimeProperties: state}})
		_, _ = in.ReadBytes('\n')
	default:
		failure := protocol.Error{Code: protocol.CodeRetryable, Message: message, Data: protocol.ErrorData{Reason: answer, RuntimeProperties: state}}
		if answer == "Forbidden" {
			failure.Code = protocol.CodePermanent
		}
		send(map[string]any{"id": request.ID, "error": failure})
	}
}

// scripted is a runner on the scripted plugin.
type scripted struct {
	Runner
	t     *testing.T
	dir   string
	mutex sync.Mutex
	calls []call
}

func newScripted(t *testing.T) *scripted {
	t.Helper()
	executable, err := os.Executable()
	require.NoError(t, err)
	s := &scripted{t: t, dir: t.TempDir()}
	s.Runner = Runner{
		Store: store.Folder(t.TempDir()), Plugin: []string{executable, scriptedCommand}, Reporter: s,
		Env:      []string{"GORACE=atexit_sleep_ms=0"},
		Parallel: 4, Timeout: time.Minute, UnreachableTimeout: time.Minute,
	}
	return s
}

func (s *scripted) Report(event Event) {
	var request call
	if event.Kind == EventLog && json.Unmarshal([]byte(event.Message), &request) == nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.calls = append(s.calls, request)
	}
}

// seen returns "node method retry" for each call since it was last asked.
func (s *scripted) seen() []string {
	var lines []string
	for _, request := range s.calls {
		lines = append(lines, fmt.Sprintf("%s %s %d", request.Params.Node.ID, request.Method, request.Params.RetryNumber))
	}
	s.calls = nil
	return lines
}

func (s *scripted) install(request Request, nodes ...string) error {
	s.t.Helper()
	path := filepath.Join(s.dir, "blueprint.yaml")
	text := "tosca_definitions_version: cloudify_dsl_1_4\nimports: [cloudify/types/types.yaml, 'plugin:cloudify-kubernetes-plugin']\nnode_templates:\n"
	require.NoError(s.t, os.WriteFile(path, []byte(text+strings.Join(nodes, "")), 0o600))
	source, err := blueprint.Load(s.t.Context(), path)
	require.NoError(s.t, err)
	_, err = s.Install(s.t.Context(), request, InstallOptions{Blueprint: source})
	return err
}

// states returns "node state runtime-properties" for each stored instance.
func (s *scripted) states() []string {
	s.t.Helper()
	instances, err := s.Instances(s.t.Context(), shop.DeploymentID)
	require.NoError(s.t, err)
	var lines []string
	for _, instance := range instances {
		lines = append(lines, fmt.Sprintf("%s %s %s", instance.NodeID, instance.State, instance.RuntimeProperties))
	}
	return lines
}

var shop = Request{DeploymentID: "shop"}

func node(id string, entries ...string) string {
	text := strings.Join(append(entries, "type: cloudify.nodes.kubernetes.resources.ConfigMap"), ", ")
	if !strings.Contains(text, "properties: {") {
		text += ", properties: {}"
	}
	if !strings.Contains(text, "definition: ") {
		text = strings.Replace(text, "properties: {", "properties: {definition: {metadata: {name: a}}, ", 1)
	}
	return fmt.Sprintf("  %s: {%s}\n", id, text)
}

func after(target string) string {
	return "relationships: [{type: cloudify.relationships.depends_on, target: " + target + "}]"
}

func lifecycle(operations ...string) string {
	return "interfaces: {cloudify.interfaces.lifecycle: {" + strings.Join(operations, ", ") + "}}"
}

func answers(operation, script string) string {
	return fmt.Sprintf("%s: {implementation: kubernetes.cloudify_kubernetes.tasks.resource_%s, inputs: {script: [%s]}}", operation, operation, script)
}
