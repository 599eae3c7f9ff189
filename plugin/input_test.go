package plugin

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
	"golang.org/x/text/encoding/unicode"
)

func TestInputFormsGiveTheSameReplies(t *testing.T) {
	t.Parallel()
	params := strings.Replace(validParams, `"type":"t"`, `"type":"t","properties":{"é":"}\"{[","l":[{"a":1}]}`, 1)
	first, second := request("1", "retry", params), request("2", "retry", params)
	var pretty bytes.Buffer
	require.NoError(t, json.Indent(&pretty, []byte(first), "", "  "))
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(first + second)
		require.NoError(t, err)
		return text
	}
	want := pipe(t, first+second)
	require.Len(t, want, 2)
	for name, input := range map[string]string{
		"CRLF":           strings.ReplaceAll(first+second, "\n", "\r\n"),
		"BOM":            "\uFEFF" + first + "\uFEFF" + second,
		"blank lines":    "\n \t\r\n" + first + "\n\n  " + second + "\n",
		"no last LF":     first + strings.TrimSpace(second),
		"pretty":         pretty.String() + second,
		"broken in half": strings.Replace(first, `"params":`, "\"params\":\n", 1) + second,
		"UTF-16LE":       utf16(unicode.LittleEndian),
		"UTF-16BE":       utf16(unicode.BigEndian),
	} {
		require.Equal(t, want, pipe(t, input), name)
	}
	require.Empty(t, pipe(t, ""))
}

func TestBadMessagesAreAnsweredAndTheServerCarriesOn(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		input, id, reason string
		code              int
	}{
		{`hunter2`, "null", "ParseError", -32700},
		{`{hunter2`, "null", "ParseError", -32700},
		{`{`, "null", "ParseError", -32700},
		{`}`, "null", "ParseError", -32700},
		{`{"jsonrpc":"2.0","id":1,"method":"create","params":`, "null", "ParseError", -32700},
		{`{"jsonrpc":"2.0","id":1,"method":"hunter2`, "null", "ParseError", -32700},
		{"{\n  \"a\": hunter2,\n  \"b\": 1\n}", "null", "ParseError", -32700},
		{"{\"a\":\"\xff\"}", "null", "ParseError", -32700},
		{"\xff", "null", "ParseError", -32700},
		{strings.Repeat("[", 100000), "null", "ParseError", -32700},
		{`{} {}`, "null", "ParseError", -32700},
		{`[]`, "null", "InvalidRequest", -32600},
		{`[{"jsonrpc":"2.0","id":1,"method":"describe"}]`, "null", "InvalidRequest", -32600},
		{`null`, "null", "InvalidRequest", -32600},
		{`"hunter2"`, "null", "InvalidRequest", -32600},
		{`{}`, "null", "InvalidRequest", -32600},
		{`{"jsonrpc":"2.0","id":4}`, "4", "InvalidRequest", -32600},
		{`{"jsonrpc":"2.0","id":4,"method":5}`, "4", "InvalidRequest", -32600},
		{`{"jsonrpc":"1.0","id":4,"method":"describe"}`, "4", "InvalidRequest", -32600},
		{`{"id":4,"method":"describe"}`, "4", "InvalidRequest", -32600},
		{`{"jsonrpc":"2.0","id":[4],"method":"describe"}`, "null", "InvalidRequest", -32600},
		{`{"jsonrpc":"2.0","id":4,"method":"explode"}`, "4", "MethodNotFound", -32601},
		{`{"jsonrpc":"2.0","id":4,"method":"create"}`, "4", "InvalidParams", -32602},
		{`{"jsonrpc":"2.0","id":4,"method":"create","params":["hunter2"]}`, "4", "InvalidParams", -32602},
	} {
		replies := pipe(t, test.input+"\n"+request("9", "retry", validParams))
		require.Len(t, replies, 2, test.input)
		requireFailure(t, replies[0], test.code, test.reason, "")
		require.Equal(t, test.id, string(replies[0].ID), test.input)
		require.Equal(t, "retry", replies[1].Result.Status, test.input)
	}
}

func TestAHostThatWaitsAfterATruncatedLineIsAnswered(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	p.send("{\n")
	requireFailure(t, p.receive(), -32700, "ParseError", "")
	p.send(request("1", "retry", validParams))
	require.NotNil(t, p.receive().Result)
}

func TestIDsAreEchoedExactly(t *testing.T) {
	t.Parallel()
	ids := []string{`0`, `-1`, `1.50`, `1e3`, `18446744073709551617`, `""`, `"7"`, `"<\u00e9>"`, `null`, `0`}
	input := ""
	for _, id := range ids {
		input += request(id, "retry", validParams)
	}
	var echoed []string
	for _, reply := range pipe(t, input) {
		echoed = append(echoed, string(reply.ID))
	}
	require.Equal(t, ids, echoed)
}

func TestBadParamsNameTheFieldAndKeepTheState(t *testing.T) {
	t.Parallel()
	for _, test := range [][3]string{
		{`"deployment_id":"d",`, ``, "params.deployment_id is required"},
		{`"id":"n"`, `"id":""`, "params.node.id is required"},
		{`"type":"t"`, `"type":null`, "params.node.type is required"},
		{`"id":"i",`, ``, "params.instance.id is required"},
		{`"id":"i"`, `"id":4242`, "params.instance.id must be a string"},
		{`"type":"t"`, `"type":"t","properties":"hunter2"`, "params.node.properties must be an object"},
		{`{`, `{"inputs":["hunter2"],`, "params.inputs must be an object"},
		{`{`, `{"relationships":{},`, "params.relationships must be a list"},
		{`{`, `{"relationships":[{},{"target":{"node":{"properties":1}}}],`, "params.relationships[1].target.node.properties must be an object"},
		{`{`, `{"retry_number":42.42,`, "params.retry_number must be a whole number"},
		{`{`, `{"retry_number":-1,`, "params.retry_number must not be negative"},
		{`{`, `{"host":{"wait_seconds":"hunter2"},`, "params.host.wait_seconds must be a number"},
		{`{`, `{"host":{"wait_seconds":-1},`, "params.host.wait_seconds must not be negative"},
		{`{`, `{"host":{"checkpoint":1},`, "params.host.checkpoint must be true or false"},
	} {
		reply := pipe(t, request("1", "create", strings.Replace(validParams, test[0], test[1], 1)))[0]
		requireFailure(t, reply, -32602, "InvalidParams", sentJSON)
		require.Equal(t, test[2], reply.Error.Message)
	}
	reply := pipe(t, request("1", "create", strings.Replace(validParams, sentJSON, `"hunter2"`, 1)))[0]
	requireFailure(t, reply, -32602, "InvalidParams", "")
	requireFailure(t, pipe(t, request("1", "explode", validParams))[0], -32601, "MethodNotFound", sentJSON)
}

func TestMessagesPastTheLimitAreSkipped(t *testing.T) {
	t.Parallel()
	limittest.Pin(t, "Size of a request", maxMessageSize)
	const limit = 100_000
	exact := `"` + strings.Repeat("x", limit-2) + `"`
	input := exact + "\r\n" + strings.Repeat(" [", 2*limit) + "\n1\n[\n" + strings.Repeat("12345,\n", limit/2) + "0]\n2"
	var frames []frame
	require.NoError(t, readFrames(strings.NewReader(input), limit, func(f frame) { frames = append(frames, f) }))
	require.Equal(t, []frame{{text: []byte(exact)}, {tooLarge: true}, {text: []byte("1")}, {tooLarge: true}, {text: []byte("2")}}, frames)

	refusal := toWire(parseMessage(frames[1]).refusal, nil)
	requireFailure(t, sent{Error: refusal}, -32600, "MessageTooLarge", "")
	require.Contains(t, refusal.Message, "256 MiB")
}

func TestAFailedReadIsReportedAfterTheReplies(t *testing.T) {
	t.Parallel()
	broken := errors.New("broken")
	var out strings.Builder
	in := io.MultiReader(strings.NewReader(request("1", "retry", validParams)), iotest.ErrReader(broken))
	require.ErrorIs(t, Serve(t.Context(), in, &out, Options{}), broken)
	require.NotNil(t, decodeSent(t, out.String()).Result)
}
