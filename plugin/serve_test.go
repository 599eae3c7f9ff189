package plugin

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestResults(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	require.NoError(t, Serve(t.Context(), strings.NewReader(request("1", "retry", validParams)), &out, Options{}))
	//nolint:testifylint // JSONEq would ignore the order of keys and round the digits.
	require.Equal(t, `{"jsonrpc":"2.0","id":1,"result":{"status":"retry","message":"waiting for ***","retry_after":1,`+
		`"runtime_properties":`+newState+`,"result":{}}}`+"\n", out.String())
}

func TestErrorsCarryTheirCodeAndTheState(t *testing.T) {
	t.Parallel()
	tests := []struct {
		method, reason, state string
		code                  int
	}{
		{"permanent", "Forbidden", newState, -32002},
		{"transient", "TooManyRequests", newState, -32001},
		{"panic", "Internal", newState, -32603},
		{"panic_early", "Internal", sentJSON, -32603},
		{"unencodable", "Internal", newState, -32603},
		{"unclassified", "Internal", newState, -32603},
	}
	input := ""
	for _, test := range tests {
		input += request("1", test.method, validParams)
	}
	replies := pipe(t, input)
	require.Len(t, replies, len(tests))
	for i, test := range tests {
		requireFailure(t, replies[i], test.code, test.reason, test.state)
	}
	require.Equal(t, "node n: no ***", replies[0].Error.Message)
	require.InDelta(t, 1.5, replies[1].Error.Data.RetryAfter, 0)
}

func TestAnOperationWithNoIDIsNotRun(t *testing.T) {
	t.Parallel()
	all := pipe(t, `{"jsonrpc":"2.0","method":"talk","params":`+validParams+"}\n"+
		`{"jsonrpc":"2.0","method":"unknown"}`+"\n"+`{"jsonrpc":"2.0","id":8,"result":{}}`)
	require.Len(t, all, 1)
	require.Equal(t, "log", all[0].Method)
	require.Contains(t, string(all[0].Params), "talk was not run")
}

func TestCallbacksAreAnsweredFromBehindQueuedRequests(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	p.send(request("1", "talk", validParams) + request("2", "retry", validParams))
	checkpoint := p.until("checkpoint")
	require.Equal(t, "1", string(checkpoint.ID))
	//nolint:testifylint // JSONEq would ignore the order of keys and round the digits.
	require.Equal(t, `{"runtime_properties":`+newState+`}`, string(checkpoint.Params))
	p.send(`{"jsonrpc":"2.0","id":1,"result":null,"error":null}` + "\n")
	require.Equal(t, "2", string(p.until("get_resource").ID))
	p.send(`{"jsonrpc":"2.0","id":2,"result":{"content_base64":"aGk="}}`)
	require.NoError(t, p.stdin.Close())

	require.Equal(t, "hi", p.receive().Result.Message)
	require.Equal(t, "2", string(p.receive().ID))
	require.NoError(t, <-p.served)
}

func TestACheckpointFailsRatherThanHangs(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]string{
		"refused":       `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"disk full"}}`,
		"odd error":     `{"jsonrpc":"2.0","id":1,"error":"disk full"}`,
		"no result":     `{"jsonrpc":"2.0","id":1}`,
		"null id":       `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"what?"}}`,
		"unknown id":    `{"jsonrpc":"2.0","id":"1","result":{}}`,
		"garbage":       `ok`,
		"stdin ends":    "",
		"odd number":    `{"jsonrpc":"2.0","id":1,"result":1e999}`,
		"empty message": `{"jsonrpc":"2.0","id":1,"error":{}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPeer(t)
			p.send(request("1", "talk", validParams))
			p.until("checkpoint")
			p.send(answer + "\n")
			if answer == "" {
				require.NoError(t, p.stdin.Close())
			}
			requireFailure(t, p.receive(), -32001, "CheckpointFailed", newState)
		})
	}
	all := pipe(t, request("1", "talk", validParams))
	requireFailure(t, all[len(all)-1], -32001, "CheckpointFailed", newState)
}

func TestBadAnswersToGetResource(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		answer, reason string
		code           int
	}{
		{`"error":{"code":-32002,"message":"no such file"}`, "FileNotFound", -32002},
		{`"error":{"code":-32001,"message":"busy"}`, "HostFailed", -32001},
		{`"result":{}`, "HostFailed", -32002},
		{`"result":null`, "HostFailed", -32002},
		{`"result":{"content_base64":"hunter2!"}`, "HostFailed", -32002},
	} {
		p := newPeer(t)
		p.send(request("1", "talk", validParams))
		p.until("checkpoint")
		p.send(`{"jsonrpc":"2.0","id":1,"result":{}}` + "\n")
		p.until("get_resource")
		p.send(`{"jsonrpc":"2.0","id":2,` + test.answer + "}\n")
		reply := p.receive()
		requireFailure(t, reply, test.code, test.reason, newState)
		require.Contains(t, reply.Error.Message, "a.yaml")
	}
}

func TestInterruptAnswersEveryRequestWithStdinOpen(t *testing.T) {
	t.Parallel()
	for method, underWay := range map[string]string{"wait": "log", "hang": "log", "talk": "checkpoint"} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			p := newPeer(t)
			p.send(request("1", method, validParams) + request("2", "panic", validParams))
			p.until(underWay)
			p.interrupt()
			requireFailure(t, p.receive(), -32001, "Interrupted", newState)
			requireFailure(t, p.receive(), -32001, "Interrupted", sentJSON)
			require.NoError(t, <-p.served)
		})
	}
}

func TestInterruptEndsAnIdleServer(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	p.interrupt()
	require.NoError(t, <-p.served)
}

func TestInterruptEndsAServerThatNobodyReads(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	p.send(request("1", "talk", validParams))
	p.until("log")
	p.interrupt()
	require.ErrorContains(t, <-p.served, "before the host had read")
}

func TestALostHostStopsTheOperation(t *testing.T) {
	t.Parallel()
	stdout, out := io.Pipe()
	require.NoError(t, stdout.Close())
	require.ErrorIs(t, Serve(t.Context(), strings.NewReader(request("1", "wait", validParams)), out, Options{}), io.ErrClosedPipe)
}
