// Package programs finds or installs the executables of a control plane.
package programs

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// DefaultVersion is the Kubernetes release that is installed when none is named.
const DefaultVersion = "1.34.3"

// Names of the programs.
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	Kubectl           = "kubectl"
)

var names = []string{Etcd, APIServer, ControllerManager, Scheduler, Kubectl}

// Set maps the name of each program to its absolute path.
type Set map[string]string

// Finder says where programs may come from.
type Finder struct {
	// Folders are searched first, in order.
	Folders []string
	// Progress is told when an installation starts.
	Progress io.Writer
}

// NewFinder returns the Finder that the environment describes.
func NewFinder(getenv func(string) string, progress io.Writer) Finder {
	return Finder{Folders: append([]string{getenv("KUBEBUILDER_ASSETS")}, filepath.SplitList(getenv("PATH"))...), Progress: progress}
}

// Find returns all five programs.
func (f Finder) Find(_ context.Context, _ string) (Set, error) {
	set := Set{}
	for _, name := range names {
		for _, folder := range f.Folders {
			if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && folder != "" && set[name] == "" {
				set[name] = path
			}
		}
		if set[name] == "" {
			return nil, fmt.Errorf("%s is in neither KUBEBUILDER_ASSETS nor PATH", name)
		}
	}
	return set, nil
}

// VersionOf asks a Kubernetes server program for its release.
func VersionOf(ctx context.Context, path string) (*version.Version, error) {
	out, err := exec.CommandContext(ctx, path, "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("%s --version: %w", path, err)
	}
	release, err := version.ParseGeneric(strings.TrimPrefix(strings.TrimSpace(string(out)), "Kubernetes "))
	if err != nil {
		return nil, fmt.Errorf("%s --version: %w", path, err)
	}
	return release, nil
}

// Matches reports whether a release such as "1.34.3" is the wanted one: "1.34.3", "1.34", or "" for any.
func Matches(release, wanted string) bool {
	wanted = strings.TrimPrefix(wanted, "v")
	return wanted == "" || release == wanted || strings.HasPrefix(release, wanted+".")
}
