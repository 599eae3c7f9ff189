package protocol

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/sourcegraph/jsonrpc2"
)

var errOutputEnded = errors.New("its output ended")

// incoming is any message from the plugin. jsonrpc2's own decoder would sort
// the keys of a checkpoint, and cannot tell a null id from 0.
type incoming struct {
	ID     *jsonrpc2.ID    `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *Error          `json:"error"`
}

func encodeRequest(method string, params any) ([]byte, error) {
	request := jsonrpc2.Request{ID: jsonrpc2.ID{Num: 1}, Method: method}
	if params != nil {
		if err := request.SetParams(params); err != nil {
			return nil, err
		}
	}
	line, err := request.MarshalJSON()
	return append(line, '\n'), err
}

// converse sends one request and serves the plugin's callbacks until it answers.
//
// Failed writes are ignored: a plugin that has stopped reading may still have
// left its reply, and one that has not shows as the end of its output.
func (c Callbacks) converse(plugin io.ReadWriter, request []byte, result any) error {
	_, _ = plugin.Write(request)
	lines := bufio.NewReader(plugin)
	for {
		line, readErr := lines.ReadBytes('\n')
		var message incoming
		switch err := json.Unmarshal(line, &message); {
		case err != nil && readErr != nil:
			return errOutputEnded
		case err != nil:
			return errors.New("it wrote a line that is not JSON-RPC")
		case message.Error != nil:
			return message.Error
		case message.Method == "":
			return decodeResult(message.Result, result)
		}
		value, failure := c.serve(message.Method, message.Params)
		if message.ID == nil {
			continue
		}
		response := jsonrpc2.Response{ID: *message.ID, Error: failure}
		if failure == nil {
			if err := response.SetResult(value); err != nil {
				return fmt.Errorf("answer its %s: %w", message.Method, err)
			}
		}
		_ = json.NewEncoder(plugin).Encode(response)
	}
}

func decodeResult(raw json.RawMessage, result any) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber() // The values of a Field stay exact.
	if decoder.Decode(result) != nil {
		return errors.New("it wrote a message with no usable method, result or error")
	}
	return nil
}

func (c Callbacks) serve(method string, params json.RawMessage) (any, *jsonrpc2.Error) {
	switch {
	case method == MethodLog && c.Log != nil:
		return invoke(params, func(log Log) (any, error) {
			c.Log(log)
			return struct{}{}, nil
		})
	case method == MethodProgress && c.Progress != nil:
		return invoke(params, func(progress Progress) (any, error) {
			c.Progress(progress)
			return struct{}{}, nil
		})
	case method == MethodCheckpoint && c.Checkpoint != nil:
		return invoke(params, func(checkpoint Checkpoint) (any, error) {
			return struct{}{}, c.Checkpoint(checkpoint.RuntimeProperties)
		})
	case method == MethodGetResource && c.GetResource != nil:
		return invoke(params, func(request ResourceRequest) (any, error) {
			content, err := c.GetResource(request.Path)
			if content == nil {
				content = []byte{} // An empty file is "", not null.
			}
			return ResourceContent{Content: content}, err
		})
	case method == MethodListResources && c.ListResources != nil:
		return invoke(params, func(request ResourceRequest) (any, error) {
			paths, err := c.ListResources(request.Path)
			return ResourceList{Paths: append([]string{}, paths...)}, err
		})
	}
	return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "the host does not offer " + method}
}

func invoke[P any](raw json.RawMessage, callback func(P) (any, error)) (any, *jsonrpc2.Error) {
	var params P
	if json.Unmarshal(raw, &params) != nil {
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: "the host cannot read the params"}
	}
	value, err := callback(params)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Code == CodeRetryable {
		return nil, &jsonrpc2.Error{Code: CodeRetryable, Message: err.Error()}
	}
	if err != nil {
		return nil, &jsonrpc2.Error{Code: CodePermanent, Message: err.Error()}
	}
	return value, nil
}
