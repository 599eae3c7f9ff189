package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// commands are the executables that users get. The sandbox is for development only.
var commands = []string{"./cmd/cfy-kube", "./cmd/cfy-kube-render"}

// compile builds the commands as static executables that hold no trace of the
// checkout's path or state.
func compile(ctx context.Context, target platform, version string, log io.Writer) ([]file, error) {
	dir, err := os.MkdirTemp("", "cfy-kube-dist-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	args := []string{"build", "-trimpath", "-buildvcs=false", "-ldflags", "-s -w -X main.version=" + version, "-o", dir}
	build := exec.CommandContext(ctx, "go", append(args, commands...)...)
	// The oldest instruction sets, whatever the builder has chosen for itself.
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+target.os, "GOARCH="+target.arch, "GOAMD64=v1", "GOARM64=v8.0")
	build.Stdout, build.Stderr = log, log
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("go build: %w", err)
	}

	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var executables []file
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		executables = append(executables, file{name: entry.Name(), data: data, executable: true})
	}
	return executables, nil
}
