package plugin

import (
	"encoding/json"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// Reasons that only the protocol gives. docs/protocol.md lists them.
const (
	reasonParseError     fault.Reason = "ParseError"
	reasonInvalidRequest fault.Reason = "InvalidRequest"
	reasonTooLarge       fault.Reason = "MessageTooLarge"
	reasonMethodNotFound fault.Reason = "MethodNotFound"
	reasonHostFailed     fault.Reason = "HostFailed"
)

// toWire is the one place where an error gets its code.
func toWire(err error, runtimeProperties json.RawMessage) *protocol.Error {
	class := fault.Of(err)
	failure := &protocol.Error{
		Code:    codeOf(class),
		Message: err.Error(),
		Data:    protocol.ErrorData{Reason: string(class.Reason), RuntimeProperties: runtimeProperties},
	}
	if class.Retryable {
		failure.Data.RetryAfter = class.RetryAfter.Seconds()
	}
	return failure
}

func codeOf(class *fault.Error) int {
	if class.Retryable {
		return protocol.CodeRetryable
	}
	switch class.Reason {
	case reasonParseError:
		return jsonrpc2.CodeParseError
	case reasonInvalidRequest, reasonTooLarge:
		return jsonrpc2.CodeInvalidRequest
	case reasonMethodNotFound:
		return jsonrpc2.CodeMethodNotFound
	case fault.InvalidParams:
		return jsonrpc2.CodeInvalidParams
	case fault.Internal:
		return jsonrpc2.CodeInternalError
	default:
		return protocol.CodePermanent
	}
}
