// Package companion joins cfy-kube to cfy-kube-render: the same plugin, with
// Helm, kustomize and git linked in. They would slow the start of every
// operation, so cfy-kube passes on the whole of a call that turns out to need one.
package companion

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

const name = "cfy-kube-render"

// ErrNeeded ends an operation that the companion must run instead. It must come before any write.
var ErrNeeded = errors.New("this needs " + name)

type key[Tool any] struct{}

type insideKey struct{}

// Provide offers a tool, under its type, to the operations that run on the returned context.
func Provide[Tool any](ctx context.Context, tool Tool) context.Context {
	return context.WithValue(Inside(ctx), key[Tool]{}, tool)
}

// Inside marks a context as the companion's own, which has nobody to pass a call to.
func Inside(ctx context.Context) context.Context { return context.WithValue(ctx, insideKey{}, true) }

// Need returns the tool of that type, or ErrNeeded.
func Need[Tool any](ctx context.Context) (Tool, error) {
	tool, provided := ctx.Value(key[Tool]{}).(Tool)
	switch {
	case provided:
		return tool, nil
	case ctx.Value(insideKey{}) != nil:
		return tool, fault.Permanent(fault.Internal, "internal error, please report it: %s lacks a %T", name, &tool)
	}
	return tool, ErrNeeded
}

// Path finds the companion beside this program. PATH is not searched: it could hold another release.
func Path() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", fault.Permanent(fault.RenderMissing, "find this program, to start %s beside it: %w", name, err)
	}
	path := filepath.Join(filepath.Dir(self), name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if _, err := os.Stat(path); err != nil {
		return "", fault.Permanent(fault.RenderMissing, "Helm, kustomize and git need %s; install it beside cfy-kube: %w", name, err)
	}
	return path, nil
}
