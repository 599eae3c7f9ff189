package programs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const helmVersion = "4.2.0"

// Helm returns the helm program, against which tests check our releases. It installs one if the folders have none.
func (f Finder) Helm(ctx context.Context) (string, error) {
	if found := f.candidates("helm"); len(found) > 0 {
		return found[0], nil
	}
	prefix := filepath.Join(f.Cache, "helm-"+helmVersion)
	path, installer := filepath.Join(prefix, "bin", "helm"), f.condaInstaller()
	if f.Cache != "" && exists(path) {
		return path, nil
	}
	if f.Cache == "" || installer == "" {
		return "", errors.New("PATH has no helm; install it, or micromamba, which can fetch it")
	}
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	if err := os.MkdirAll(f.Cache, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(f.Cache, "install.lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("wait for another installation in %s: %w", f.Cache, err)
	}
	defer lock.Close()
	if exists(path) {
		return path, nil
	}
	draft := prefix + ".partial"
	if err := os.RemoveAll(draft); err != nil {
		return "", err
	}
	if err := condaCreate(ctx, installer, draft, "kubernetes-helm="+helmVersion); err != nil {
		return "", fmt.Errorf("PATH has no helm, and installing it failed: %w", err)
	}
	return path, os.Rename(draft, prefix)
}

func (f Finder) condaInstaller() string {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if installers := f.candidates(name); len(installers) > 0 {
			return installers[0]
		}
	}
	return ""
}

func condaCreate(ctx context.Context, installer, prefix string, packages ...string) error {
	args := append([]string{"create", "--yes", "--quiet", "--prefix", prefix, "-c", "conda-forge", "--override-channels"}, packages...)
	if out, err := exec.CommandContext(ctx, installer, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(installer), err, out)
	}
	return nil
}
