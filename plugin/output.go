package plugin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

var errUnencodable = errors.New("internal error, please report it: a message for the host has no JSON form")

// response differs from jsonrpc2.Response in its id, which may be null or any number.
type response struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  any             `json:"result,omitempty"`
	Error   *protocol.Error `json:"error,omitempty"`
}

// output writes whole lines to the host, from any goroutine.
type output struct {
	writer    io.Writer
	onFailure func()

	mu  sync.Mutex
	err error
}

func (o *output) respond(id json.RawMessage, result any, failure *protocol.Error) error {
	if failure != nil {
		result = nil
	}
	return o.send(response{Version: "2.0", ID: id, Result: result, Error: failure})
}

// notify has no error to give: a failed write stops the server by itself.
func (o *output) notify(method string, params any) {
	request := jsonrpc2.Request{Method: method, Notif: true}
	if request.SetParams(params) == nil {
		_ = o.send(request)
	}
}

func (o *output) send(value any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return errUnencodable
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err != nil {
		return o.err
	}
	if _, err := o.writer.Write(text.Bytes()); err != nil {
		o.err = fmt.Errorf("write to the host: %w", err)
		o.onFailure()
	}
	return o.err
}
