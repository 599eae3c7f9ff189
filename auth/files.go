package auth

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

const maxFileBytes = 8 << 20

// readFile finds a path that a setting names.
type readFile func(ctx context.Context, name string) ([]byte, error)

func (h Host) home() string { return cmp.Or(h.Getenv("HOME"), h.Getenv("USERPROFILE")) }

func (h Host) expandHome(name string) string {
	if below, ok := strings.CutPrefix(name, "~/"); ok && h.home() != "" {
		return filepath.Join(h.home(), below)
	}
	return name
}

func isOnHost(name string) bool {
	return filepath.IsAbs(name) || path.IsAbs(name) || strings.HasPrefix(name, "~/")
}

// readHostFile leaves the name out of its errors: it may be a mangled credential.
func (h Host) readHostFile(name string) ([]byte, error) {
	name = h.expandHome(name)
	info, err := os.Stat(name)
	if err != nil {
		return nil, hostFileError(err)
	}
	// Opening a pipe would block.
	if !info.Mode().IsRegular() {
		return nil, fault.Permanent(fault.InvalidCredentials, "not a regular file")
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, hostFileError(err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, hostFileError(err)
	}
	if len(data) > maxFileBytes {
		return nil, fault.Permanent(fault.LimitExceeded, "the file is larger than %d MiB", maxFileBytes>>20)
	}
	return data, nil
}

func hostFileError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Permanent(fault.FileNotFound, "no such file on this host")
	}
	return fault.Permanent(fault.InvalidCredentials, "the file cannot be read: %w", err)
}

func (h Host) readBlueprintFile(ctx context.Context, name string) ([]byte, error) {
	if h.ReadBlueprintFile == nil {
		return nil, fault.Permanent(fault.FileNotFound, "there is no blueprint to read the file from")
	}
	return h.ReadBlueprintFile(ctx, name)
}

// readAnywhere looks for a relative path in the blueprint, then on the host.
func (h Host) readAnywhere(ctx context.Context, name string) ([]byte, error) {
	if !isOnHost(name) {
		if data, err := h.readBlueprintFile(ctx, name); !fault.Is(err, fault.FileNotFound) {
			return data, err
		}
	}
	data, err := h.readHostFile(name)
	if fault.Is(err, fault.FileNotFound) {
		return nil, fault.Permanent(fault.FileNotFound, "no such file in the blueprint or on this host")
	}
	return data, err
}

// origin is where a kubeconfig's relative paths lead.
type origin struct {
	read readFile
	// folder is absolute, and is set only for a file on this host.
	folder string
}

func (h Host) hostOrigin(file string) origin {
	folder := filepath.Dir(h.expandHome(file))
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	return origin{folder: folder, read: func(_ context.Context, name string) ([]byte, error) {
		if !isOnHost(name) {
			name = filepath.Join(folder, name)
		}
		return h.readHostFile(name)
	}}
}

func (h Host) blueprintOrigin(file string) origin {
	return origin{read: func(ctx context.Context, name string) ([]byte, error) {
		if isOnHost(name) {
			return h.readHostFile(name)
		}
		return h.readBlueprintFile(ctx, path.Join(path.Dir(file), name))
	}}
}
