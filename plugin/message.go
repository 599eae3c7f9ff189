package plugin

import (
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// message is anything that the host sent, with its parts still as written.
//
// jsonrpc2 does not get to decode requests: it sorts the keys of params, alters
// negative and null ids, and hangs up on whatever it cannot read.
type message struct {
	id     json.RawMessage // nil if absent
	method string
	params json.RawMessage

	// An answer to a callback has one of these.
	result  json.RawMessage
	failure json.RawMessage

	// refusal says why this is not a request.
	refusal error
}

func (m *message) isResponse() bool { return m.result != nil || m.failure != nil }

func parseMessage(f frame) *message {
	m := &message{}
	m.refusal = m.parse(f)
	return m
}

func (m *message) parse(f frame) error {
	if f.tooLarge {
		return fault.Permanent(reasonTooLarge, "the message is larger than %d MiB", maxMessageSize>>20)
	}
	if !utf8.Valid(f.text) {
		return fault.Permanent(reasonParseError, "the message is not valid UTF-8")
	}
	var members map[string]json.RawMessage
	err := json.Unmarshal(f.text, &members)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		// The decoder's own words quote the input.
		return fault.Permanent(reasonParseError,
			"the message is not valid JSON at byte %d of %d: send one complete JSON value a line", syntax.Offset, len(f.text))
	}
	if err != nil || members == nil {
		return fault.Permanent(reasonInvalidRequest, "a request must be one JSON object; send each request of a batch on a line of its own")
	}

	if id := members["id"]; id != nil && !isID(id) {
		return fault.Permanent(reasonInvalidRequest, "id must be a string or a number")
	}
	m.id, m.params = members["id"], members["params"]
	if members["method"] == nil {
		m.result = members["result"]
		if !isNull(members["error"]) {
			m.failure = members["error"]
		}
		if m.isResponse() {
			return nil
		}
	}
	if json.Unmarshal(members["method"], &m.method) != nil || m.method == "" {
		return fault.Permanent(reasonInvalidRequest, "method must be a string that names a method, such as describe")
	}
	var version string
	if json.Unmarshal(members["jsonrpc"], &version) != nil || version != "2.0" {
		return fault.Permanent(reasonInvalidRequest, `jsonrpc must be "2.0"`)
	}
	return nil
}

func isID(value json.RawMessage) bool {
	first := value[0]
	return first == '"' || first == '-' || (first >= '0' && first <= '9') || isNull(value)
}

func isNull(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

func isObject(value json.RawMessage) bool { return len(value) > 0 && value[0] == '{' }
