package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// What a sandbox's folder holds.
const (
	// lockFile is locked while the sandbox runs. It stays, to mark the folder as ours.
	lockFile        = "sandbox.lock"
	descriptionFile = "sandbox.json"
	kubeconfigFile  = "kubeconfig"
	privateFolder   = "private"
	logFolder       = "logs"
)

// folder is a directory that this process has to itself.
type folder struct {
	path      string
	temporary bool
	lock      *flock.Flock
}

// markFolder makes dir a sandbox's folder. It refuses one that holds anything
// else, since a sandbox overwrites and deletes files such as "kubeconfig".
func markFolder(dir string) error {
	if err := os.MkdirAll(filepath.Clean(dir), 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if isMarked(dir) {
		return nil
	}
	if len(entries) > 0 {
		return fmt.Errorf("%s holds files that are not a sandbox's; name a new or empty folder", dir)
	}
	return os.WriteFile(filepath.Join(dir, lockFile), nil, 0o600)
}

func isMarked(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, lockFile))
	return err == nil
}

// claimFolder locks dir, or a new temporary folder, and clears what a killed sandbox left there.
func claimFolder(dir string) (*folder, error) {
	f := &folder{temporary: dir == ""}
	var err error
	if f.temporary {
		if dir, err = os.MkdirTemp("", "cfy-kube-sandbox-"); err != nil {
			return nil, err
		}
	}
	if f.path, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := markFolder(f.path); err != nil {
		return nil, err
	}
	f.lock = flock.New(f.file(lockFile))
	locked, err := f.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", f.path, err)
	}
	if !locked {
		return nil, fmt.Errorf("a sandbox is already running in %s", f.path)
	}
	if err := f.clear(); err != nil {
		return nil, errors.Join(err, f.lock.Unlock())
	}
	return f, nil
}

func folderInUse(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockFile))
	free, err := lock.TryRLock()
	if free {
		_ = lock.Unlock()
	}
	return err == nil && !free
}

func (f *folder) file(parts ...string) string {
	return filepath.Join(append([]string{f.path}, parts...)...)
}

// clear removes credentials and data. Logs stay, to explain a failure.
func (f *folder) clear() error {
	return errors.Join(
		os.RemoveAll(f.file(descriptionFile)),
		os.RemoveAll(f.file(kubeconfigFile)),
		os.RemoveAll(f.file(privateFolder)),
	)
}

func (f *folder) release() error {
	err := errors.Join(f.clear(), f.lock.Unlock())
	if f.temporary {
		return errors.Join(err, os.RemoveAll(f.path))
	}
	return err
}
