package auth

import (
	"cmp"
	"context"
	"net"
	"path/filepath"

	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

const (
	noCluster         = "names no cluster; set blueprint_file_name, manager_file_path, file_content or api_options.host, or relate the node to a Master"
	serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"
)

func (h Host) variable(name string) property { return property{name, h.Getenv(name)} }

// fromAmbient finds the cluster that Terraform's provider would use, or else
// kubectl, if the host allows that.
func (c *connection) fromAmbient(ctx context.Context, configuration property) (*rest.Config, error) {
	if !c.host.Ambient {
		return nil, configuration.invalid(noCluster)
	}
	override, err := c.overridingVariable()
	if err != nil {
		return nil, err
	}
	c.selection = c.selection.or(selection{c.host.variable("KUBE_CTX"), c.host.variable("KUBE_CTX_CLUSTER"), c.host.variable("KUBE_CTX_AUTH_INFO")})
	selector, selects := c.selection.first()
	_, forTerraform := firstGiven(c.host.variable("KUBE_CONFIG_PATH"), c.host.variable("KUBE_CONFIG_PATHS"))
	if override.given() && !forTerraform {
		if !c.host.variable("KUBE_HOST").given() {
			return nil, override.invalid("is set without KUBE_HOST or KUBE_CONFIG_PATH, so its cluster is unknown; set one of them, or unset it")
		}
		if selects {
			c.host.Warn(selector.name + " is ignored, because KUBE_HOST names the cluster")
		}
		return c.fromVariables(ctx, nil)
	}
	source, paths := c.host.ambientFiles()
	if isKubeconfigText(c.host.Getenv(source.name)) {
		return nil, source.invalid("must be a path, not a kubeconfig's text; write that to a file, or give it as file_content")
	}
	merged, err := c.mergeFiles(paths)
	switch {
	case err != nil:
		return nil, err
	case merged == nil && !source.given() && !selects && c.method == nil && c.host.Getenv("KUBERNETES_SERVICE_HOST") != "":
		return c.fromPod(ctx)
	case merged == nil:
		return nil, configuration.invalid("names no cluster, and no file was found at %s; set KUBECONFIG or --kubeconfig to the path of a kubeconfig, "+
			"or give the node a connection or a Master", source.name)
	}
	chosen, err := merged.choose(source, c.selection)
	switch {
	case err != nil:
		return nil, err
	case !selects && !c.host.variable("KUBE_HOST").given() && c.isForAnotherAccount(chosen.user.value):
		return nil, configuration.invalid("names no cluster, and the current context of %s logs in another way, so the account under "+
			"authentication is not sent there; give the cluster's kubeconfig, or choose its context", source.name)
	case override.given():
		return c.fromVariables(ctx, &chosen)
	}
	return c.fromChoice(ctx, chosen)
}

// ambientFiles returns the environment's kubeconfig files, and what names them.
func (h Host) ambientFiles() (source property, paths []string) {
	source, given := firstGiven(h.variable("KUBE_CONFIG_PATH"), h.variable("KUBE_CONFIG_PATHS"), h.variable("KUBECONFIG"))
	switch {
	case source.name == "KUBE_CONFIG_PATH":
		return source, []string{h.Getenv(source.name)}
	case given:
		return source, filepath.SplitList(h.Getenv(source.name))
	}
	if source.name = "~/.kube/config"; h.home() != "" {
		paths = []string{h.expandHome(source.name)}
	}
	return source, paths
}

// isForAnotherAccount keeps a password or a cloud's token from whichever cluster
// happens to be current, as when the secret with the kubeconfig is empty.
func (c *connection) isForAnotherAccount(user clientcmdv1.AuthInfo) bool {
	logsIn := hasTokenOrCertificate(user) || user.Username != "" || user.Exec != nil || user.AuthProvider != nil
	return logsIn && c.method != nil && c.method.recognizes != nil && !c.method.recognizes(user)
}

// mergeFiles skips missing files, as kubectl does. It returns nil if all are missing.
func (c *connection) mergeFiles(paths []string) (merged *kubeconfig, err error) {
	for _, path := range paths {
		file := property{name: path}
		data, err := c.host.readHostFile(path)
		if fault.Is(err, fault.FileNotFound) {
			continue
		} else if err != nil {
			return nil, file.unreadable(err)
		}
		if merged == nil {
			merged = newKubeconfig()
		}
		if err := merged.add(c.host, file, data, c.host.hostOrigin(path)); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// fromPod uses the service account of the Pod that this process runs in.
func (c *connection) fromPod(ctx context.Context) (config *rest.Config, err error) {
	address := net.JoinHostPort(c.host.Getenv("KUBERNETES_SERVICE_HOST"), cmp.Or(c.host.Getenv("KUBERNETES_SERVICE_PORT"), "443"))
	config, c.serverName = &rest.Config{Host: "https://" + address}, "KUBERNETES_SERVICE_HOST"
	path := filepath.Join(cmp.Or(c.host.ServiceAccountDir, serviceAccountDir), "token")
	from := c.host.hostOrigin(path)
	if err := c.useTokenFile(ctx, config, property{name: "the Pod's service account token (" + path + ")"}, "token", from); err != nil {
		return nil, err
	}
	config.CAData, err = loadCA(ctx, pemSource{property{"the Pod's ca.crt", "ca.crt"}, from.read})
	c.host.Debug("using the Pod's own cluster and service account")
	return config, err
}
