package programs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// installTimeout covers a few hundred megabytes on a slow line.
const installTimeout = 30 * time.Minute

// install returns the cache's folder of programs for a release, filling it if need be.
// The folder appears whole or not at all, and parallel callers install once.
func (f Finder) install(ctx context.Context, release string) (string, error) {
	if f.Cache == "" {
		return "", errors.New("there is no cache folder; set HOME or XDG_CACHE_HOME")
	}
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	if err := os.MkdirAll(f.Cache, 0o700); err != nil {
		return "", err
	}
	// One lock serves all releases, since they share conda's package cache.
	lock := flock.New(filepath.Join(f.Cache, "install.lock"))
	prefix := filepath.Join(f.Cache, release)
	bin := filepath.Join(prefix, "bin")
	if exists(prefix) {
		return bin, nil
	}
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("wait for another installation in %s: %w", f.Cache, err)
	}
	defer lock.Close()
	if exists(prefix) {
		return bin, nil
	}

	draft := prefix + ".partial"
	defer os.RemoveAll(draft)
	var failures []error
	for _, from := range f.sources() {
		if f.Progress != nil {
			fmt.Fprintf(f.Progress, "Installing Kubernetes %s and etcd from %s into %s\n", release, from.name, prefix)
		}
		err := from.fill(ctx, release, draft)
		if err == nil {
			return bin, os.Rename(draft, prefix)
		}
		failures = append(failures, fmt.Errorf("from %s: %w", from.name, err))
	}
	return "", errors.Join(failures...)
}

// source can put a release's programs in prefix/bin.
type source struct {
	name    string
	install func(ctx context.Context, release, prefix string) error
}

func (f Finder) sources() []source {
	official := source{"the official releases", f.download}
	if installer := f.condaInstaller(); installer != "" {
		return []source{condaForge(installer), official}
	}
	return []source{official}
}

func (s source) fill(ctx context.Context, release, prefix string) error {
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	if err := s.install(ctx, release, prefix); err != nil {
		return err
	}
	for _, name := range names {
		if !exists(filepath.Join(prefix, "bin", name)) {
			return fmt.Errorf("%s is not included", name)
		}
	}
	return nil
}

// condaForge's programs find their libraries by relative path, so their folder may be renamed.
func condaForge(installer string) source {
	return source{"conda-forge", func(ctx context.Context, release, prefix string) error {
		return condaCreate(ctx, installer, prefix, "kubernetes-server="+release, "kubernetes-client="+release, "etcd>=3.4.10")
	}}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
