package auth

import (
	"cmp"
	"context"
	"path/filepath"

	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// fromAmbient finds the cluster that kubectl would use, if the host allows that.
func (c *connection) fromAmbient(ctx context.Context, configuration property) (*rest.Config, error) {
	const advice = "names no cluster; set blueprint_file_name, manager_file_path, file_content or api_options.host, or relate the node to a Master"
	if !c.host.Ambient {
		return nil, configuration.invalid(advice)
	}
	source, paths := property{name: "KUBECONFIG"}, filepath.SplitList(c.host.Getenv("KUBECONFIG"))
	if len(paths) == 0 {
		source.name = "~/.kube/config"
		if home := c.host.home(); home != "" {
			paths = []string{filepath.Join(home, ".kube", "config")}
		}
	}
	merged, found := newKubeconfig(), false
	for _, path := range paths {
		file := property{name: path}
		data, err := c.host.readHostFile(path)
		if fault.Is(err, fault.FileNotFound) {
			continue
		} else if err != nil {
			return nil, file.unreadable(err)
		}
		if err := merged.add(c.host, file, data, c.host.besideHostFile(path)); err != nil {
			return nil, err
		}
		found = true
	}
	if !found {
		return nil, configuration.invalid(advice+" (no file was found at %s either)", source.name)
	}
	merged.current = cmp.Or(c.host.Getenv("KUBE_CTX"), merged.current)
	return c.fromKubeconfig(ctx, source, merged)
}
