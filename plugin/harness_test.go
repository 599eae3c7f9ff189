package plugin

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/klog/v2"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/operations"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

const (
	newState    = `{"z":9007199254740993,"a":1.10}`
	sentJSON    = `{"other":18446744073709551616,"key":true}`
	validParams = `{"deployment_id":"d","node":{"id":"n","type":"t"},"instance":{"id":"i","runtime_properties":` + sentJSON + `}}`
	serveEnv    = "PLUGIN_TEST_SERVE"
)

// TestMain adds the test methods. With serveEnv set, this program is the plugin.
func TestMain(m *testing.M) {
	addTestMethods()
	if os.Getenv(serveEnv) == "" {
		os.Exit(m.Run())
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := Serve(ctx, os.Stdin, os.Stdout, Options{Version: "child"})
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type outcome = operations.Outcome

func addTestMethods() {
	add := func(name string, run func(context.Context, protocol.Params, operations.Host) (outcome, error)) {
		methods[name] = func(params protocol.Params, host operations.Host) job {
			return job{
				run:    func(ctx context.Context) (outcome, error) { return run(ctx, params, host) },
				state:  func() json.RawMessage { return json.RawMessage(newState) },
				redact: func(text string) string { return strings.ReplaceAll(text, "hunter2", "***") },
			}
		}
	}
	add("echo", func(_ context.Context, params protocol.Params, _ operations.Host) (outcome, error) {
		klog.ErrorS(errors.New("noise"), "from client-go")
		field := protocol.Field{Path: "n", Live: int64(9007199254740993)}
		return outcome{Message: string(params.Node.Properties), Result: protocol.Result{Changes: []protocol.Change{{Fields: []protocol.Field{field}}}}}, nil
	})
	add("retry", func(context.Context, protocol.Params, operations.Host) (outcome, error) {
		return outcome{Retry: true, Message: "waiting for hunter2"}, nil
	})
	add("talk", func(ctx context.Context, params protocol.Params, host operations.Host) (outcome, error) {
		host.Log(protocol.LevelInfo, fmt.Sprint(params.Host.Checkpoint, params.Host.GetResource))
		host.Progress(protocol.Progress{Phase: "apply", Done: 1, Total: 2})
		if err := host.Checkpoint(context.WithoutCancel(ctx), json.RawMessage(newState)); err != nil {
			return outcome{}, err
		}
		content, err := host.GetResource(ctx, "a.yaml")
		return outcome{Message: string(content)}, err
	})
	add("wait", func(ctx context.Context, _ protocol.Params, host operations.Host) (outcome, error) {
		host.Log(protocol.LevelInfo, "waiting")
		<-ctx.Done()
		return outcome{}, fault.Permanent(fault.Unreachable, "the request was cut short")
	})
	add("hang", func(_ context.Context, _ protocol.Params, host operations.Host) (outcome, error) {
		host.Log(protocol.LevelInfo, "waiting")
		select {}
	})
	add("panic", func(context.Context, protocol.Params, operations.Host) (outcome, error) { panic("hunter2") })
	add("unencodable", func(context.Context, protocol.Params, operations.Host) (outcome, error) {
		return outcome{Result: protocol.Result{Changes: []protocol.Change{{Fields: []protocol.Field{{Live: func() {}}}}}}}, nil
	})
	add("die", func(context.Context, protocol.Params, operations.Host) (outcome, error) {
		fmt.Fprintln(os.Stderr, strings.Repeat("earlier\n", 2000)+"last words")
		os.Exit(7)
		return outcome{}, nil
	})
	for name, err := range map[string]error{
		"permanent":    fmt.Errorf("node n: %w", fault.Permanent("Forbidden", "no hunter2")),
		"transient":    &fault.Error{Reason: "TooManyRequests", Retryable: true, RetryAfter: 1500 * time.Millisecond, Err: errors.New("later")},
		"unclassified": errors.New("odd"),
	} {
		add(name, func(context.Context, protocol.Params, operations.Host) (outcome, error) { return outcome{}, err })
	}
	methods["panic_early"] = func(protocol.Params, operations.Host) job { panic("hunter2") }
}

// sent is any line that the server writes.
type sent struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  *protocol.Reply `json:"result"`
	Error   *protocol.Error `json:"error"`
}

func request(id, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`+"\n", id, method, params)
}

// pipe serves all of input, as a shell pipe would.
func pipe(t *testing.T, input string) []sent {
	t.Helper()
	var out strings.Builder
	require.NoError(t, Serve(t.Context(), strings.NewReader(input), &out, Options{}))
	var all []sent
	for text := range strings.Lines(out.String()) {
		all = append(all, decodeSent(t, text))
	}
	return all
}

func decodeSent(t *testing.T, text string) sent {
	t.Helper()
	var m sent
	require.NoError(t, json.Unmarshal([]byte(text), &m), text)
	require.Equal(t, "2.0", m.Version)
	return m
}

// peer is a host that keeps stdin open and waits for answers.
type peer struct {
	t         *testing.T
	stdin     *io.PipeWriter
	stdout    *bufio.Reader
	interrupt context.CancelFunc
	served    chan error
}

func newPeer(t *testing.T) *peer {
	t.Helper()
	in, stdin := io.Pipe()
	stdout, out := io.Pipe()
	ctx, interrupt := context.WithCancel(t.Context())
	p := &peer{t: t, stdin: stdin, stdout: bufio.NewReader(stdout), interrupt: interrupt, served: make(chan error, 1)}
	go func() { p.served <- Serve(ctx, in, out, Options{}) }()
	watchdog := time.AfterFunc(time.Minute, func() { out.CloseWithError(errors.New("the server hangs")) })
	t.Cleanup(func() {
		watchdog.Stop()
		_ = stdin.Close()
		_ = stdout.Close()
	})
	return p
}

func (p *peer) send(text string) {
	p.t.Helper()
	_, err := io.WriteString(p.stdin, text)
	require.NoError(p.t, err)
}

func (p *peer) receive() sent {
	p.t.Helper()
	text, err := p.stdout.ReadString('\n')
	require.NoError(p.t, err)
	return decodeSent(p.t, text)
}

// until skips notifications up to the given method, or up to a reply for "".
func (p *peer) until(method string) sent {
	p.t.Helper()
	for {
		if m := p.receive(); m.Method == method || m.ID != nil {
			require.Equal(p.t, method, m.Method)
			return m
		}
	}
}

func requireFailure(t *testing.T, m sent, code int, reason, state string) {
	t.Helper()
	require.Nil(t, m.Result)
	require.NotNil(t, m.Error)
	require.Equal(t, code, m.Error.Code, m.Error.Message)
	require.Equal(t, reason, m.Error.Data.Reason, m.Error.Message)
	require.Equal(t, state, string(m.Error.Data.RuntimeProperties))
	require.NotContains(t, m.Error.Message, "hunter2")
}
