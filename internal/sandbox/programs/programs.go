// Package programs finds or installs the executables of a control plane.
package programs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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

// names starts with the API server, whose release the others must share.
var names = []string{APIServer, ControllerManager, Scheduler, Kubectl, Etcd}

// Set maps the name of each program to its absolute path.
type Set map[string]string

func (s Set) missing() []string {
	var missing []string
	for _, name := range names {
		if s[name] == "" {
			missing = append(missing, name)
		}
	}
	return missing
}

// Finder says where programs may come from, in the order in which it tries.
type Finder struct {
	// Folders are searched for the programs, and then for a conda installer.
	Folders []string
	// Cache keeps what is installed.
	Cache string
	// KubernetesURL and EtcdURL are the roots of the projects' official releases.
	KubernetesURL, EtcdURL string
	// Progress, if set, is told when an installation starts.
	Progress io.Writer
}

// NewFinder returns the Finder that the environment describes.
func NewFinder(getenv func(string) string, progress io.Writer) Finder {
	f := Finder{
		Folders:       append([]string{getenv("KUBEBUILDER_ASSETS")}, filepath.SplitList(getenv("PATH"))...),
		KubernetesURL: "https://dl.k8s.io/release",
		EtcdURL:       "https://github.com/etcd-io/etcd/releases/download",
		Progress:      progress,
	}
	if cache, err := os.UserCacheDir(); err == nil {
		f.Cache = filepath.Join(cache, "cfy-kube", "control-plane")
	}
	return f
}

// Find returns all five programs, for the wanted release; see Matches. It
// installs that release when the folders lack any of them.
func (f Finder) Find(ctx context.Context, wanted string) (Set, error) {
	wanted = strings.TrimPrefix(wanted, "v")
	if wanted != "" && !regexp.MustCompile(`^\d+\.\d+(\.\d+)?$`).MatchString(wanted) {
		return nil, fmt.Errorf("%q is not a Kubernetes release; write one like %s", wanted, DefaultVersion)
	}
	set := f.search(ctx, wanted)
	missing := set.missing()
	if len(missing) == 0 {
		return set, nil
	}
	folder, err := f.install(ctx, cmp.Or(wanted, DefaultVersion))
	if err != nil {
		return nil, fmt.Errorf("KUBEBUILDER_ASSETS and PATH lack %s, and installing failed: %w", strings.Join(missing, ", "), err)
	}
	// What was found stays, unless it would be paired with an API server of another release.
	f.Folders = append(append([]string{}, f.Folders...), folder)
	if set = f.search(ctx, cmp.Or(wanted, DefaultVersion)); len(set.missing()) > 0 {
		return nil, fmt.Errorf("%s has no working %s; delete it and try again", folder, strings.Join(set.missing(), ", "))
	}
	return set, nil
}

// search takes each program from the first folder that has it in a fitting release.
func (f Finder) search(ctx context.Context, wanted string) Set {
	set := Set{}
	for _, name := range names {
		for _, path := range f.candidates(name) {
			if name != Etcd {
				release, err := VersionOf(ctx, path)
				if err != nil || !Matches(release.String(), wanted) {
					continue
				}
				wanted = fmt.Sprintf("%d.%d", release.Major(), release.Minor())
			}
			set[name] = path
			break
		}
	}
	return set
}

func (f Finder) candidates(name string) []string {
	var paths []string
	for _, folder := range f.Folders {
		path, err := filepath.Abs(filepath.Join(folder, name))
		if folder == "" || err != nil {
			continue
		}
		if path, err = exec.LookPath(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// VersionOf asks a Kubernetes program for its release.
func VersionOf(ctx context.Context, path string) (*version.Version, error) {
	args := []string{"--version"}
	if strings.HasPrefix(filepath.Base(path), Kubectl) {
		args = []string{"version", "--client"}
	}
	out, err := exec.CommandContext(ctx, path, args...).Output()
	found := regexp.MustCompile(`v\d+\.\d+\.\d+`).Find(out)
	if err == nil && found == nil {
		err = errors.New("it printed none")
	}
	if err != nil {
		return nil, fmt.Errorf("ask %s for its version: %w", path, err)
	}
	return version.ParseGeneric(string(found))
}

// Matches reports whether a release such as "1.34.3" is the wanted one: "1.34.3", "1.34", or "" for any.
func Matches(release, wanted string) bool {
	wanted = strings.TrimPrefix(wanted, "v")
	return wanted == "" || release == wanted || strings.HasPrefix(release, wanted+".")
}
