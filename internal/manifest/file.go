package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// CheckPath refuses a path whose spelling leaves the blueprint's folder, on any
// system: the host that reads it need not run on ours.
func CheckPath(path string) error {
	slashed := strings.ReplaceAll(path, `\`, "/")
	hasDrive := len(slashed) > 2 && slashed[1:3] == ":/"
	switch {
	case path == "" || strings.ContainsRune(path, 0):
		return fault.Permanent(fault.InvalidProperty, "%q is no file path; name a file in the blueprint's folder", path)
	case hasDrive || !filepath.IsLocal(path) || !filepath.IsLocal(slashed):
		return fault.Permanent(fault.InvalidProperty, "the path %q leaves the blueprint's folder; give a relative path inside it", path)
	}
	return nil
}

// ReadFile reads a regular file under dir. Symbolic links must be relative and stay under dir.
func ReadFile(dir, path string) ([]byte, error) {
	if err := CheckPath(path); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fault.Permanent(fault.FileNotFound, "read %s: the blueprint's folder cannot be opened: %w", path, err)
	}
	defer func() { _ = root.Close() }()
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	file, err := root.OpenFile(filepath.Clean(path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, readError(path, err)
	}
	defer func() { _ = file.Close() }()
	switch info, err := file.Stat(); {
	case err != nil:
		return nil, readError(path, err)
	case !info.Mode().IsRegular():
		return nil, fault.Permanent(fault.InvalidProperty, "%s is not a regular file", path)
	case info.Size() > MaxFileSize:
		return nil, tooLarge(path)
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err != nil {
		return nil, readError(path, err)
	}
	if len(data) > MaxFileSize {
		return nil, tooLarge(path)
	}
	return data, nil
}

func readError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return fault.Permanent(fault.FileNotFound, "%s is not in the blueprint's folder: %w", path, err)
	case strings.Contains(err.Error(), "escapes"): // package os does not export this error
		return fault.Permanent(fault.InvalidProperty, "the path %q leaves the blueprint's folder through a symbolic link; copy the file into it", path)
	}
	return fault.Permanent(fault.InvalidProperty, "read %s: %w", path, err)
}
