package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// host is the operations.Host of one call.
type host struct {
	server *server
	// call ends with the call. A callback made on a detached context still ends with it.
	call   context.Context
	cancel context.CancelFunc

	mu       sync.RWMutex
	answered bool
}

func (s *server) newHost(ctx context.Context) *host {
	ctx, cancel := context.WithCancel(ctx)
	return &host{server: s, call: ctx, cancel: cancel}
}

// close silences goroutines that outlive the call, whose messages the host
// would take for the next call's.
func (h *host) close() {
	h.cancel()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answered = true
}

func (h *host) Getenv(name string) string { return h.server.options.Getenv(name) }

func (h *host) Log(level, message string) {
	h.notify(protocol.MethodLog, protocol.Log{Level: level, Message: message})
}

func (h *host) Progress(progress protocol.Progress) { h.notify(protocol.MethodProgress, progress) }

func (h *host) notify(method string, params any) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if !h.answered {
		h.server.output.notify(method, params)
	}
}

func (h *host) Checkpoint(ctx context.Context, runtimeProperties json.RawMessage) error {
	_, err := h.ask(ctx, protocol.MethodCheckpoint, protocol.Checkpoint{RuntimeProperties: runtimeProperties})
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return fault.Transient(fault.CheckpointFailed, "the host did not store the checkpoint: %s", refusal.Message)
	}
	if err != nil {
		return fault.Transient(fault.CheckpointFailed, "the checkpoint was not confirmed: %w", err)
	}
	return nil
}

func (h *host) askForResource(ctx context.Context, method, path string) (json.RawMessage, error) {
	result, err := h.ask(ctx, method, protocol.ResourceRequest{Path: path})
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		if refusal.Code == protocol.CodeRetryable {
			return nil, fault.Transient(reasonHostFailed, "the host cannot give %q at present: %s", path, refusal.Message)
		}
		return nil, fault.Permanent(fault.FileNotFound, "the host cannot give %q: %s", path, refusal.Message)
	}
	if err != nil {
		return nil, fault.Transient(reasonHostFailed, "ask the host for %q: %w", path, err)
	}
	return result, nil
}

func (h *host) ListResources(ctx context.Context, folder string) ([]string, error) {
	result, err := h.askForResource(ctx, protocol.MethodListResources, folder)
	if err != nil {
		return nil, err
	}
	// A missing member must not pass for an empty folder.
	var list protocol.ResourceList
	if json.Unmarshal(result, &list) != nil || list.Paths == nil {
		return nil, fault.Permanent(reasonHostFailed, "the host's answer for %q needs paths, a list of strings", folder)
	}
	return list.Paths, nil
}

func (h *host) GetResource(ctx context.Context, path string) ([]byte, error) {
	result, err := h.askForResource(ctx, protocol.MethodGetResource, path)
	if err != nil {
		return nil, err
	}
	// A missing member must not pass for an empty file.
	var content protocol.ResourceContent
	if json.Unmarshal(result, &content) != nil || content.Content == nil {
		return nil, fault.Permanent(reasonHostFailed, "the host's answer for %q needs content_base64, in standard base64 with padding", path)
	}
	return content.Content, nil
}

func (h *host) ask(ctx context.Context, method string, params any) (json.RawMessage, error) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if err := h.call.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.call, cancel)()
	return h.server.callbacks.call(ctx, method, params)
}
