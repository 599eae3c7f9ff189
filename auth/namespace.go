package auth

import (
	"cmp"
	"path/filepath"
	"strings"
)

// AmbientNamespace returns the namespace that kubectl would use with the
// environment's cluster, or "" if nothing names one.
func AmbientNamespace(host Host) (string, error) {
	c := &connection{host: host.withDefaults()}
	source, paths := c.host.ambientFiles()
	if c.host.variable("KUBE_HOST").given() && !strings.HasPrefix(source.name, "KUBE_CONFIG_PATH") || isKubeconfigText(c.host.Getenv(source.name)) {
		return "", nil
	}
	merged, err := c.mergeFiles(paths)
	if err != nil {
		return "", err
	}
	if merged != nil {
		// Connecting reports a missing context, if it needs one.
		context, _ := merged.chooseContext(source, c.host.variable("KUBE_CTX"))
		return context.value.Namespace, nil
	}
	if c.host.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return "", nil
	}
	own, _ := c.host.readHostFile(filepath.Join(cmp.Or(c.host.ServiceAccountDir, serviceAccountDir), "namespace"))
	return strings.TrimSpace(string(own)), nil
}
